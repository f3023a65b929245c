"""Explaining a crash from its exception and the student's own line. It is never taken for a known mistake's."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from optkit.hints.advice import GENERAL, Advice, advise
from optkit.hints.code import Code
from optkit.hints.families import wrong_functions
from optkit.records import Finding, Source, printable
from optkit.values.faults import Fault, fault_of

MAX_CRASHES = 2  # different lines that are marked
PLACEHOLDER = "The stub's `raise NotImplementedError()` is still there. Take it out, and `return` your result."


def advice_for(error: BaseException, code: Code, course: Sequence[Advice]) -> str:
    """For a crash, or for a check's complaint. The course's own advice comes first."""
    fault = fault_of(error)
    if fault is None:
        return advise(str(error) if all(type(part) is str for part in error.args) else "", course, code=code.calls)
    function = fault.function.partition(".")[0]
    for finding in wrong_functions(code):
        if f"the notebook's {function}." in finding.text:
            return finding.text
    if fault.is_placeholder:
        is_begun = any(function in each.binds and not each.is_stub for each in code.plan.statements)
        return PLACEHOLDER if is_begun else f"It needs {printable(function, 60)}, which is not written yet."
    excerpt = code.excerpt(fault.filename, [fault.line])
    line = excerpt.lines[fault.line - excerpt.first] if excerpt else ""
    return advise(fault.text, [*course, *GENERAL], line, code.calls)


def crashes(errors: Iterable[BaseException], code: Code, course: Sequence[Advice]) -> Iterator[Finding]:
    """The exception's own words are left to the failed check: in this process they could quote hidden cases."""
    by_line: dict[tuple[str, int], tuple[BaseException, Fault]] = {}
    for error in errors:
        if (fault := fault_of(error)) and fault.line:
            by_line.setdefault((fault.filename, fault.line), (error, fault))
    named = [finding.text for finding in wrong_functions(code)]
    for error, fault in list(by_line.values())[:MAX_CRASHES]:
        advice, kind = advice_for(error, code, course), type(error).__name__
        if advice not in named:
            text = f"It crashes in line {fault.line}. {advice}".strip()
            yield Finding(
                Source.CRASH, text, f"A crash ({kind}). {advice}".strip(), code.excerpt(fault.filename, [fault.line])
            )


def endless_loop(code: Code) -> Finding:
    """It marks the loop if there is only one that could go on for ever."""
    loops = [(each, node) for each in code.definitions for node in ast.walk(each.node) if isinstance(node, ast.While)]
    text = "On some inputs it does not end, or runs far longer than it needs to."
    if len(loops) != 1:
        return Finding(Source.CRASH, text, text)
    statement, loop = loops[0]
    excerpt = code.excerpt(statement.code.co_filename, [loop.lineno])
    return Finding(Source.CRASH, f"{text} What makes the loop in line {loop.lineno} stop?", text, excerpt)
