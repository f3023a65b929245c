"""Running one case of a check, and putting its failure into words."""

import re
import traceback
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from optkit.checks.answer import Answer, StudentNames
from optkit.checks.calls import Calls
from optkit.checks.suite import NOTEBOOK, BrokenCheck, Check
from optkit.loading.local import Runaway
from optkit.loading.plan import Plan
from optkit.loading.session import Reply
from optkit.records import Failure, printable
from optkit.values import show
from optkit.values.faults import Fault, fault_of
from optkit.values.functions import Stopped

PRINTED_LINES = 12


def run_case(check: Check, arguments: Mapping[str, Any], calls: Calls, values: Collection[str]) -> BaseException | None:
    """Why the answer fails this case, or None. `values` are the exercises whose answer is a value.

    The result is an AssertionError, a Stopped, or an exception of the student's, for which `fault_of` has the details.
    """
    try:
        with ExitStack() as teardown, np.errstate(all="ignore"):
            teardown.callback(calls.close)
            given = {name: _answer(name, calls, values) for name in check.answers}
            check.call({**arguments, **given}, teardown)
    except (AssertionError, Stopped) as error:
        return error
    except BaseException as error:
        return _blamed(error, check, calls)
    return None


def _answer(name: str, calls: Calls, values: Collection[str]) -> Any:
    if name == NOTEBOOK:
        return StudentNames(calls)
    return calls.perform(name, "get", (), {}) if name in values else Answer(name, calls)


def _blamed(error: BaseException, check: Check, calls: Calls) -> BaseException:
    """A check that trips over what came back has found the student's fault. Anything else is the check's own."""
    if fault_of(error):
        return error
    if type(error).__name__ == "Failed":  # pytest.fail and pytest.raises
        return AssertionError(re.sub(r"DID NOT RAISE (?:<class ')?([\w.]+)('>)?", r"It should raise \1.", str(error)))
    if not isinstance(error, Exception) and type(error).__name__ not in ("Skipped", "XFailed", "SystemExit"):
        raise error
    is_ours = not isinstance(error, Exception) or isinstance(error, NameError | ImportError | OSError)
    if calls.history and (not is_ours or NOTEBOOK in check.answers):
        return AssertionError(f"The check cannot use what came back: {type(error).__name__}: {_message(error)}")
    frames, folder = traceback.extract_tb(error.__traceback__), Path(check.function.__code__.co_filename).parent
    last = next((frame for frame in reversed(frames) if Path(frame.filename).parent == folder), frames[-1])
    place = f"{Path(last.filename).name}, line {last.lineno}"
    raise BrokenCheck(f"{check.function.__name__} ended with {error!r} in {place}") from error


def explain(error: BaseException, check: Check, calls: Calls) -> Failure:
    """The latest call, and what is wrong with what it did."""
    plan, call, reply = calls.session.plan, calls.describe(), calls.reply or Reply()
    printed = _start_of(reply.printed)
    if fault := fault_of(error):
        return _explain_fault(fault, check, plan, call, printed)
    if isinstance(error, Runaway):
        return Failure(str(error), call, where=plan.where(error.place), printed=_start_of(error.printed))
    returned = printable(show(reply.value), 900) if calls.reply and not reply.fault else ""
    where = plan.where(reply.fault) if reply.fault else ""
    return Failure(complaint(error) or _bare_assertion(error, check), call, returned, where, printed=printed)


def _start_of(printed: str) -> str:
    lines = printed.split("\n", PRINTED_LINES)
    return printable("\n".join([*lines[:-1], "…"]) if any(lines[PRINTED_LINES:]) else printed, 2000)


def complaint(error: BaseException) -> str:
    return printable(_message(error), 1500)


def _message(error: BaseException) -> str:
    """An assertion's message may be a value that came back, which is shown like any other."""
    if all(type(argument) is str for argument in error.args):
        return str(error).strip()
    return ", ".join(map(show, error.args))


def _bare_assertion(error: BaseException, check: Check) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == check.function.__code__.co_filename]
    text = "".join(check.source[lines[-1] - 1 : lines[-1]]).strip() if lines else ""
    return f"This does not hold: {text}" if text else "That is not the right result."


def _explain_fault(fault: Fault, check: Check, plan: Plan, call: str, printed: str) -> Failure:
    if cause := plan.why_missing(missing_name(fault, check.exercise)):
        return Failure(cause, call, advice="Without that, your answer cannot be used.")
    if fault.is_a("TooLarge"):
        return Failure(f"Its result cannot be checked: {printable(fault.message, 200)}.", call, printed=printed)
    if fault.is_placeholder and not fault.function:
        return Failure(f"{check.exercise} is not defined.", advice="Run the cell that defines it, and keep its name.")
    return Failure(f"It raised {printable(fault.text, 600)}", call, where=plan.where(fault), printed=printed)


def missing_name(fault: Fault, exercise: str) -> str:
    """The name whose definition the student's code lacked, if that is why it failed."""
    if fault.is_placeholder:
        return fault.function.partition(".")[0] or exercise
    undefined = re.match(r"name '(\w+)'", fault.message) if fault.is_a("NameError") else None
    return undefined[1] if undefined else ""
