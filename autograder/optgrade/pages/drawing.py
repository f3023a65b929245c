"""A picture's coordinates on the page. Plain SVG costs far less than a plotting library."""

import math
from dataclasses import dataclass
from typing import ClassVar

from optkit.records import Layer, Picture, Point

LEFT, RIGHT, TOP, BOTTOM = 48, 350, 8, 232
FAR = 20_000  # browsers draw lines badly from further out


@dataclass(frozen=True)
class Shape:
    kind: str
    role: str
    path: str
    label: str  # for the legend, which must not promise what the picture lacks


@dataclass(frozen=True)
class Drawing:
    picture: Picture
    shapes: list[Shape]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    box: ClassVar = {"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM}


def draw(picture: Picture) -> Drawing | None:
    """None if the frame is unusable, as one fitted to wild values may be."""
    left, right, bottom, top = picture.frame
    if not (1e-12 < right - left < 1e15 and 1e-12 < top - bottom < 1e15):
        return None
    x_scale, y_scale = (RIGHT - LEFT) / (right - left), (BOTTOM - TOP) / (top - bottom)
    if picture.same_scale:
        x_scale = y_scale = min(x_scale, y_scale)
    x_middle, y_middle = (left + right) / 2, (bottom + top) / 2

    def place(point: Point) -> Point:
        x, y = (point[0] - x_middle) * x_scale, (y_middle - point[1]) * y_scale
        shrink = FAR / max(abs(x), abs(y), FAR)
        return round((LEFT + RIGHT) / 2 + x * shrink, 1), round((TOP + BOTTOM) / 2 + y * shrink, 1)

    def path(layer: Layer) -> str:
        runs = [[f"{x:g} {y:g}" for x, y in map(place, run)] for run in layer.runs if run]
        if layer.kind == "dots":
            return "".join(f"M{point}h0" for run in runs for point in run)
        return "".join(f"M{' '.join(run)}{'z' if layer.kind == 'area' else 'h0'}" for run in runs)

    def label(layer: Layer) -> str:
        points = [place(point) for run in layer.runs for point in run]
        seen = sum(LEFT <= x <= RIGHT and TOP <= y <= BOTTOM for x, y in points)
        if not layer.label or not points:
            return ""
        if seen == len(points) or layer.role == "background":
            return layer.label
        hidden = seen == 0 and (layer.kind == "dots" or len(points) == 1)
        return f"{layer.label} ({'outside' if hidden else 'reaches beyond'} the picture)"

    x_ticks = _ticks(x_middle, (RIGHT - LEFT) / x_scale, whole=False)
    y_ticks = _ticks(y_middle, (BOTTOM - TOP) / y_scale, whole=picture.log_y)
    return Drawing(
        picture,
        [Shape(layer.kind, layer.role, path(layer), label(layer)) for layer in picture.layers],
        [(place((x, y_middle))[0], f"{x:g}") for x in x_ticks],
        [(place((x_middle, y))[1], f"1e{y:g}" if picture.log_y else f"{y:g}") for y in y_ticks],
    )


def _ticks(middle: float, span: float, whole: bool) -> list[float]:
    unit = 10.0 ** math.floor(math.log10(span / 6))
    step = max(next(unit * factor for factor in (1, 2, 5, 10, 20) if span / (unit * factor) <= 6), float(whole))
    return [step * n for n in range(math.ceil((middle - span / 2) / step), math.floor((middle + span / 2) / step) + 1)]
