"""An exception, as it is told to the other side and raised there."""

import builtins
import traceback
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from optkit.values.functions import OverBudget
from optkit.values.scalars import NOT_A_SCALAR, size_note

MAIN = "__main__"  # every module of a student's has this name: that is how their frames are told from ours
KNOWN: dict[str, type[BaseException]] = {"LinAlgError": np.linalg.LinAlgError, "OverBudget": OverBudget}
for _name, _kind in vars(builtins).items():
    if isinstance(_kind, type) and issubclass(_kind, Exception):
        KNOWN[_name] = _kind


class Fault(NamedTuple):
    kinds: str  # the exception's class and its bases, with spaces between
    message: str = ""
    filename: str = ""  # of the innermost line of the student's own
    line: int = 0
    function: str = ""
    empty: str = ""  # an argument of that function that is an empty array
    in_library: bool = False  # it was raised by something that this line called

    @property
    def kind(self) -> str:
        return self.kinds.partition(" ")[0]

    @property
    def text(self) -> str:
        """As Python's last line of a traceback would have it."""
        note = f" ({self.empty} is an empty array)" if self.empty else ""  # the fault then lies with the caller
        return f"{self.kind}: {self.message}".removesuffix(": ") + note

    def is_a(self, kind: str) -> bool:
        return kind in self.kinds.split()

    def wordless(self) -> "Fault":
        """Only its built-in classes, with nothing that the student's code could have chosen to say."""
        return Fault(" ".join(kind for kind in self.kinds.split()[:4] if kind in KNOWN) or "Exception")

    @property
    def is_placeholder(self) -> bool:
        """Whether a `raise NotImplementedError()` was reached. A library's own does not count."""
        return self.is_a("NotImplementedError") and not self.in_library


def describe(error: BaseException) -> Fault:
    message = ""
    with suppress(Exception):  # the student's own __str__ may fail
        message = str(error).strip()[:600]
    kinds = [kind.__name__ for kind in type(error).__mro__]
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == MAIN]
    if not own:
        return Fault(" ".join(kinds), message)
    frame, line = own[-1]
    if message == NOT_A_SCALAR:
        message += size_note(frames[-1][0], traceback.extract_tb(error.__traceback__)[-1])
    code = frame.f_code
    empty = [name for name in code.co_varnames[: code.co_argcount] if _is_empty(frame.f_locals.get(name))]
    place = code.co_filename, line or 0, code.co_qualname
    return Fault(" ".join(kinds), message, *place, "".join(empty[:1]), frame is not frames[-1][0])


def _is_empty(value: Any) -> bool:
    return type(value) is np.ndarray and value.size == 0


def read_fault(fields: Any) -> Fault:
    """From what the other side sent. Raises ValueError if that is no fault."""
    if type(fields) is not tuple or tuple(map(type, fields)) != (str, str, str, int, str, str, bool):
        raise ValueError("not a fault")
    fault = Fault._make(field[:1000] if isinstance(field, str) else field for field in fields)
    return fault._replace(line=min(max(fault.line, 0), 10**9))


def as_exception(fault: Fault) -> BaseException:
    """The nearest built-in exception. `fault_of` tells it from one that was raised on this side."""
    error: BaseException = RuntimeError(fault.text)
    for name in reversed(fault.kinds.split()):
        with suppress(KeyError, TypeError):  # not built in, or it takes more than a message
            error = KNOWN[name](fault.message.strip("'") if name == "KeyError" else fault.message)
    vars(error)["fault"] = fault
    return error


def fault_of(error: BaseException) -> Fault | None:
    return vars(error).get("fault")
