"""The names that checks, problems and tables of mistakes are written with."""

from optkit.compare import assert_close
from optkit.functions import Counted, Portable
from optkit.hints import Mistake, mistakes_in
from optkit.pictures import circle, contours, frame_around, illustrated, layer
from optkit.records import Picture
from optkit.values import mask, matrix, number, parts, show, vector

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
