"""The names that checks, problems and tables of mistakes are written with."""

from optkit.checks.compare import assert_close
from optkit.checks.pictures import circle, contours, frame_around, illustrated, layer
from optkit.checks.shapes import mask, matrix, number, parts, vector
from optkit.hints.known import Mistake, mistakes_in
from optkit.records import Picture
from optkit.values import show
from optkit.values.functions import Counted, Portable

__all__ = [
    "Counted",
    "Mistake",
    "Picture",
    "Portable",
    "assert_close",
    "circle",
    "contours",
    "frame_around",
    "illustrated",
    "layer",
    "mask",
    "matrix",
    "mistakes_in",
    "number",
    "parts",
    "show",
    "vector",
]
