"""Results as plain text, for a notebook, a terminal, and the LMS routes."""

from textwrap import indent

from optkit.records import CheckResult, Excerpt, ExerciseResult, Failure, Outcome, Source

OPENINGS = {
    Source.FAMILY: "Likely mistake: ",
    Source.REPAIR: "Likely mistake: ",
    Source.GUESS: "Likely mistake, going only by which cases fail: ",
}


def borrowing_note(result: ExerciseResult) -> str:
    names = " and ".join(result.borrowed)
    return f"Marked with the reference {names} in place of yours, so that one mistake is charged once."


def cap_note(result: ExerciseResult) -> str:
    caps = [check for check in result.checks if check.caps_the_mark]
    if not caps:
        return ""
    lowest = min(caps, key=lambda check: check.cap)
    return f"An answer that does not do this earns at most {lowest.cap:g}%: {lowest.title}"


def hints(result: ExerciseResult) -> list[tuple[str, Excerpt | None]]:
    """In order of certainty, each worded by how sure it is, and with the student's own code if it marks a line."""
    crashes = [finding for finding in result.findings if finding.source is Source.CRASH]
    others = [finding for finding in result.findings if finding not in crashes]
    worded: list[tuple[str, Excerpt | None]] = [(finding.text, finding.code) for finding in crashes]
    worded += [(f"Likely mistake: {hint}", None) for hint in result.mistakes]
    worded += [(OPENINGS.get(finding.source, "") + finding.text, finding.code) for finding in others]
    return [*worded, (result.pattern, None)] if result.pattern else worded


def hint_lines(result: ExerciseResult) -> list[str]:
    lines = []
    for text, code in hints(result):
        lines.append(text)
        if code:
            lines += [f"    {code.label}, line {line}: {code.lines[line - code.first].strip()}" for line in code.marked]
    return lines


def causes(result: ExerciseResult) -> list[str]:
    """What a class report counts a failed exercise under: each mistake that is named, or else how it behaves."""
    named = [*result.mistakes, *(finding.group for finding in result.findings if finding.group)]
    if named:
        return list(dict.fromkeys(named))
    failed = [check for check in result.checks if check.passed < check.cases]
    passed = [check for check in result.checks if check.passed == check.cases]
    if not passed:
        behaviour = "It fails every check."
    elif len(failed) <= len(passed):
        behaviour = "It fails only: " + " ".join(f"“{check.title}”" for check in failed)
    else:
        behaviour = "It passes only: " + " ".join(f"“{check.title}”" for check in passed)
    return [f"Unexplained. {behaviour} {result.pattern}".strip()]


def unsaid_advice(failure: Failure, result: ExerciseResult) -> str:
    """A failure's advice, unless a hint gives it already."""
    return "" if any(failure.advice in finding.text for finding in result.findings) else failure.advice


def describe(result: ExerciseResult) -> str:
    if result.outcome is Outcome.NOT_ATTEMPTED:
        return f"{result.name}: not attempted yet."
    if not result.checks:
        return f"{result.name}: answered. It has no public checks."
    failed = result.failed_checks
    checks = "public checks" if all(check.public for check in result.checks) else "checks"
    lines = [f"{result.name}: {len(result.checks) - len(failed)} of {len(result.checks)} {checks} passed."]
    lines += [borrowing_note(result)] if result.borrowed else []
    for position, check in enumerate(failed):
        lines.append(f"✗ {check.title} ({check.passed} of {check.cases} cases)")
        if position == 0:
            lines.append(indent(_details(check, result), "    "))
    return "\n".join(filter(None, [*lines, cap_note(result), *hint_lines(result)]))


def _details(check: CheckResult, result: ExerciseResult) -> str:
    failure = check.failure
    assert failure is not None
    rows = {
        "Call:     ": failure.call,
        "Returned: ": failure.returned,
        "Problem:  ": failure.message,
        "Where:    ": failure.where,
        "Advice:   ": unsaid_advice(failure, result),
        "Printed:  ": failure.printed.rstrip(),
    }
    return "\n".join(label + text.replace("\n", "\n" + " " * len(label)) for label, text in rows.items() if text)
