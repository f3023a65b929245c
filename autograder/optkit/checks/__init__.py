"""The names that checks, problems and tables of mistakes are written with."""

from optkit.checks.compare import assert_close
from optkit.checks.pictures import circle, contours, frame_around, illustrated, layer
from optkit.checks.shapes import mask, matrix, number, parts, vector
from optkit.checks.trial import forgive
from optkit.hints.advice import Advice
from optkit.hints.known import Mistake, mistakes_in
from optkit.hints.symptoms import judged_by, suspecting
from optkit.records import Picture
from optkit.values import show
from optkit.values.functions import Counted
from optkit.values.portable import Portable

__all__ = [
    "Advice",
    "Counted",
    "Mistake",
    "Picture",
    "Portable",
    "assert_close",
    "circle",
    "contours",
    "forgive",
    "frame_around",
    "illustrated",
    "judged_by",
    "layer",
    "mask",
    "matrix",
    "mistakes_in",
    "number",
    "parts",
    "show",
    "suspecting",
    "vector",
]
