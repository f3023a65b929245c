"""Results as plain text, for a notebook, a terminal, and the LMS routes."""

from textwrap import indent

from optkit.records import CheckResult, ExerciseResult, Outcome


def borrowing_note(result: ExerciseResult) -> str:
    names = " and ".join(result.borrowed)
    return f"Marked with the reference {names} in place of yours, so that one mistake is charged once."


def hint_lines(result: ExerciseResult) -> list[str]:
    likely = [f"{'Or: ' if n else 'Likely mistake: '}{hint}" for n, hint in enumerate(result.mistakes)]
    return [result.pattern, *likely] if result.pattern else likely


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
            lines.append(indent(_details(check), "    "))
    return "\n".join([*lines, *hint_lines(result)])


def _details(check: CheckResult) -> str:
    failure = check.failure
    assert failure is not None
    rows = {
        "Call:     ": failure.call,
        "Returned: ": failure.returned,
        "Problem:  ": failure.message,
        "Where:    ": failure.where,
        "Advice:   ": failure.advice,
        "Printed:  ": failure.printed.rstrip(),
    }
    return "\n".join(label + text.replace("\n", "\n" + " " * len(label)) for label, text in rows.items() if text)
