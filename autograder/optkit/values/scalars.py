"""NumPy refuses `float(array)` in the same words for any array, though until lately it took one of a single element."""

import ast
import linecache
from contextlib import suppress
from traceback import FrameSummary
from types import FrameType

import numpy as np

from optkit.values.functions import OverBudget

NOT_A_SCALAR = "only 0-dimensional arrays can be converted to Python scalars"


def size_note(frame: FrameType, place: FrameSummary) -> str:
    """Says so if no NumPy would have taken the array. That is gone by now, so the argument is worked out again."""
    with suppress(Exception, OverBudget):
        span = ast.expr(
            lineno=place.lineno or 0,
            col_offset=place.colno or 0,
            end_lineno=place.end_lineno,
            end_col_offset=place.end_colno,
        )
        text = ast.get_source_segment("".join(linecache.getlines(place.filename)), span)
        match ast.parse(f"({text})", mode="eval").body:
            case ast.Call(args=[argument], keywords=[]):
                array = eval(ast.unparse(argument), frame.f_globals | dict(frame.f_locals))
                if isinstance(array, np.ndarray) and array.size != 1:
                    return f" (this one has {array.size} elements)"
    return ""
