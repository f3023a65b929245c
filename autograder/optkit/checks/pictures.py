"""Pictures for feedback, as plain coordinates. They are made only for a check that failed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optkit.records import Layer, Picture, Point
from optkit.values import Array

Frame = tuple[float, float, float, float]
MAX_POINTS = 200


@contextmanager
def illustrated(draw: Callable[..., list[Picture]], *args: Any) -> Iterator[None]:
    """If an assertion in the block fails, the feedback may show `draw(*args)`."""
    try:
        yield
    except AssertionError as failure:
        vars(failure).setdefault("draw", lambda: draw(*args))
        raise


def layer(kind: Any, role: Any, label: str, *runs: ArrayLike) -> Layer:
    """A layer from arrays of shape (n, 2). A long run is thinned, least at its start."""
    return Layer(kind, role, label, [_points(np.asarray(run, float).reshape(-1, 2)) for run in runs])


def _points(run: Array) -> list[Point]:
    run = run[np.isfinite(run).all(axis=1)].clip(-1e15, 1e15)
    if len(run) > MAX_POINTS:
        run = run[np.unique(np.geomspace(1, len(run), MAX_POINTS).round().astype(int) - 1)]
    return [(float(f"{x:.8g}"), float(f"{y:.8g}")) for x, y in run.tolist()]  # whatever the scale


def frame_around(*runs: ArrayLike, margin: float = 0.12) -> Frame:
    points = np.vstack([np.asarray(run, float).reshape(-1, 2) for run in runs])
    low, high = points.min(axis=0), points.max(axis=0)
    pad = margin * np.where(high > low, high - low, 1.0)
    (left, bottom), (right, top) = (low - pad).tolist(), (high + pad).tolist()
    return left, right, bottom, top


def circle(centre: ArrayLike, radius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 73)
    return np.asarray(np.asarray(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def contours(f: Callable[[Array], Any], frame: Frame) -> Layer:
    """Level lines of f, which is given all grid points at once, as an array of shape (2, rows, columns)."""
    import contourpy  # comes with matplotlib

    x, y = np.meshgrid(np.linspace(*frame[:2], 40), np.linspace(*frame[2:], 40))
    heights = f(np.array([x, y]))
    tracer = contourpy.contour_generator(x, y, heights, line_type="Separate")
    levels = np.quantile(heights, [0.02, 0.07, 0.16, 0.3, 0.47, 0.66, 0.85])
    lines: list[Any] = [line for level in levels for line in tracer.lines(level)]
    return layer("lines", "background", "", *lines)
