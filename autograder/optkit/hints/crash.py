"""Explaining a crash from its exception and the student's own line. It is never taken for a known mistake's."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence

from optkit.hints.advice import GENERAL, Advice, fitting
from optkit.hints.code import Code
from optkit.hints.families import wrong_functions
from optkit.records import Finding, Source, printable
from optkit.values.faults import Fault, fault_of

MAX_CRASHES = 2  # different lines that are marked
NO_ADVICE = Advice("", "")
PLACEHOLDER = "The stub's `raise NotImplementedError()` is still there. Take it out, and `return` your result."


def advice_for(error: BaseException, code: Code, course: Sequence[Advice]) -> Advice:
    """For a crash, or for a check's complaint. The course's own advice comes first."""
    fault, text = fault_of(error), "\n".join(line for _, _, line in code.lines)
    if fault is None:
        complaint = str(error) if all(type(part) is str for part in error.args) else ""
        return fitting(course, complaint, "", text) or NO_ADVICE
    function = fault.function.partition(".")[0]
    for finding in wrong_functions(code):
        if f"the notebook's {function}." in finding.text:
            return Advice("", finding.text)
    if fault.is_placeholder:
        is_begun = any(function in each.binds and not each.is_stub for each in code.plan.statements)
        needed = printable(function, 60) if function in code.setters else "a function"
        return Advice("", PLACEHOLDER if is_begun else f"It needs {needed}, which is not written yet.")
    excerpt = code.excerpt(fault.filename, [fault.line])
    line = excerpt.lines[fault.line - excerpt.first] if excerpt else ""
    if function in code.other_answers and line.lstrip().startswith("raise"):
        return Advice("", f"{function} refuses what it is given. Look at how its arguments are worked out.")
    return fitting([*course, *GENERAL], fault.text, line, text) or NO_ADVICE


def crashes(errors: Iterable[BaseException], code: Code, course: Sequence[Advice]) -> Iterator[Finding]:
    """The exception's own words are left to the failed check: in this process they could quote hidden cases."""
    by_line: dict[tuple[str, int], tuple[BaseException, Fault]] = {}
    for error in errors:
        if (fault := fault_of(error)) and fault.line:
            by_line.setdefault((fault.filename, fault.line), (error, fault))
    named = [finding.text for finding in wrong_functions(code)]
    for error, fault in list(by_line.values())[:MAX_CRASHES]:
        advice, function = advice_for(error, code, course), fault.function.partition(".")[0]
        calls = [each for each in code.lines if function in code.other_answers and f"{function}(" in each[2]]
        if advice.text in named:
            continue
        if len(calls) == 1:  # the other answer has checks of its own, so the fault is likelier in what it is given
            filename, line, _ = calls[0]
            opening, marked = f"It crashes within {function}, which it calls in line {line}.", {line}
        else:
            filename, opening = fault.filename, f"It crashes in line {fault.line}."
            marked = {fault.line, *_conditions_for(fault, code)}
        if advice.cause:
            marked |= {line for name, line, text in code.lines if name == filename and re.search(advice.cause, text)}
        group = f"A crash ({type(error).__name__}). {advice.text}".strip()
        yield Finding(Source.CRASH, f"{opening} {advice.text}".strip(), group, code.excerpt(filename, marked))


def _conditions_for(fault: Fault, code: Code) -> Iterator[int]:
    """The line of the `if` above a `raise`."""
    for statement in code.definitions:
        for node in statement.nodes if statement.code.co_filename == fault.filename else ():
            if isinstance(node, ast.If) and isinstance(last := node.body[-1], ast.Raise) and last.lineno == fault.line:
                yield node.lineno


def endless_loop(code: Code) -> Finding:
    """It marks the loop if there is only one that could go on for ever."""
    loops = [(each, node) for each in code.definitions for node in each.nodes if isinstance(node, ast.While)]
    text = "On some inputs it does not end, or runs far longer than it needs to."
    if len(loops) != 1:
        return Finding(Source.CRASH, text, text)
    statement, loop = loops[0]
    excerpt = code.excerpt(statement.code.co_filename, [loop.lineno])
    return Finding(Source.CRASH, f"{text} What makes the loop in line {loop.lineno} stop?", text, excerpt)
