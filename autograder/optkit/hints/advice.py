"""What an exception in a student's code usually means. A course adds the advice for its own libraries."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Advice(NamedTuple):
    """A row of ADVICE in public_checks.py. Its patterns are regular expressions, and the first row that fits counts.

    ADVICE = [Advice(r"NoneType|is None", "Nothing has been fitted yet.", without=r"\\.fit\\(")]
    """

    error: str  # in "Kind: message" for a crash, or in a check's complaint
    text: str
    line: str = ""  # in the line that crashed
    cause: str = ""  # in some line of the answer, which is then marked too
    without: str = ""  # nowhere in the answer


GENERAL = [
    Advice(
        r"is an empty array\)$",
        "This function was called with nothing to work on. Look at the test that picks its input: did it drop it all?",
    ),
    Advice(r"bitwise_xor|for \^", "In Python, ^ is not a power. Write x**2."),
    Advice(
        r"too many values to unpack",
        "The right side gives more things than the left side has names. Count what it returns or holds.",
    ),
    Advice(
        r"not enough values to unpack",
        "The right side gives fewer things than the left side has names. Count what it returns or holds.",
    ),
    Advice(r"NoneType", "Something in this line is None. Follow it back to where it was set or returned."),
    Advice(r"only 0-dimensional arrays|only (length|size)-1 arrays", "One number is needed here, and it got an array."),
    Advice(
        r"Cannot cast ufunc",
        "An in-place operation such as += or -= tried to put fractions into an array of integers. "
        "Start from a copy made with np.array(x, dtype=float).",
    ),
    Advice(r"is read-only", "This line changes an array that is not its own. Make a new one: x = x * 2, not x *= 2."),
    Advice(r"Integers to negative integer powers", "NumPy takes no negative power of integers. Make them floats."),
    Advice(
        r"broadcast|Incompatible dimensions|mismatch in its core dimension|not aligned|cannot reshape|did not match",
        "Two shapes do not fit. Print the shape of each thing in this line, for the call below.",
    ),
    Advice(r"inhomogeneous shape", "The items put into one array differ in shape. Print each one's."),
    Advice(r"can't multiply sequence|for -: 'list'|unary -: 'list'", "Lists do no arithmetic. Make it an array."),
    Advice(r"Singular matrix", "That matrix has an eigenvalue of 0, so it has no inverse."),
    Advice(r"truth value of an array", "A condition compares a whole array. Reduce it to one number first."),
    Advice(
        r"object is not callable", "Something in this line is called but is no function. Is a * missing before a (?"
    ),
    Advice(
        r"unexpected keyword argument|positional argument", "A call's arguments do not fit the function's signature."
    ),
    Advice(r"^UnboundLocalError", "On this path through the function, that variable is used before it is set."),
    Advice(
        r"^NameError",
        "That name is not defined. Check its spelling. If it works in your notebook, restart that and run all "
        "cells: it remembers deleted ones.",
    ),
    Advice(r"^IndexError", "An index does not fit what it is applied to. Print both, for the call below."),
    Advice(r"^ModuleNotFoundError", "The grader does not have that module. Use what requirements.txt lists."),
    Advice(r"^MemoryError", "It used more memory than the limit allows. Does a list or an array grow without end?"),
    Advice(r"^RecursionError", "The function calls itself too deeply. Use a loop."),
    Advice(r"^SystemExit", "It ends the program instead of returning. Use `return` or `raise`."),
    Advice(r"^PermissionError|^FileNotFoundError", "The grader gives your code no files, programs or network."),
    Advice(
        r"^AssertionError",
        "An `assert` raises AssertionError. Either the exercise asks for another error here, or for none.",
        line=r"^\s*assert\b",
    ),
    Advice(
        r"",
        "Your own code raises this error, where the exercise asks for a result or another error. Check the condition.",
        line=r"^\s*raise\b",
    ),
]


def fitting(table: Sequence[Advice], error: str, line: str, code: str) -> Advice | None:
    """`code` is the answer's, without comments."""
    for row in table:
        is_ruled_out = row.without and re.search(row.without, code)
        if (
            re.search(row.error, error, re.S)
            and re.search(row.line, line)
            and re.search(row.cause, code)
            and not is_ruled_out
        ):
            return row
    return None
