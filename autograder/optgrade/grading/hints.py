"""Adds the hints to marks that are settled: the kit's cheap ones, then the repair search, then the trace."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from optgrade.grading.assess import Assessment
from optgrade.grading.parts import wrong_parts
from optgrade.grading.repair.search import Repair, Search
from optgrade.grading.repair.slips import Slip
from optgrade.grading.trace import trace
from optgrade.sandbox.launch import Disturbed
from optkit.checks.attempt import Attempt
from optkit.hints.diagnosis import Diagnosis, diagnose, suspicions
from optkit.hints.known import Known, public_part
from optkit.records import Excerpt, ExerciseResult, Finding, Outcome, Source
from optkit.values.functions import Stopped

SURE = 2  # the rank of edits up to which the kind is as sure as the line: a rarer edit may only make up for the slip
log = logging.getLogger(__name__)


class Depth(Enum):
    PUBLIC = auto()  # for the public checks alone, before the hidden ones run: no code is called again
    PROBES = auto()  # a few cases may be run again
    SEARCH = auto()


def with_hints(
    results: Sequence[ExerciseResult], assessments: Sequence[Assessment], depth: Depth
) -> tuple[ExerciseResult, ...]:
    by_name = {result.name: result for result in results}
    for assessment in assessments:
        for name, attempt in assessment.telling.items():
            if by_name[name].outcome is Outcome.FAILED:
                try:
                    by_name[name] = _diagnose(attempt, assessment, depth).added_to(by_name[name])
                except Disturbed:
                    raise
                except (Exception, Stopped):  # a mark must not be withheld for want of a hint
                    log.debug("no hints for %s", name, exc_info=True)
                    assessment.host.discard()
    return tuple(by_name.values())


def _diagnose(attempt: Attempt, assessment: Assessment, depth: Depth) -> Diagnosis:
    known = assessment.assignment.fingerprints.get(attempt.suite.name, [])
    if depth is Depth.PUBLIC:
        return diagnose(attempt, public_part(known), may_run=False)
    diagnosis = diagnose(attempt, known)
    is_value = attempt.suite.name in attempt.work.notebook.values and not attempt.suite.is_free_form
    if (
        depth is Depth.SEARCH
        and diagnosis.leaves_something_open
        and not is_value
        and assessment.host.limits.search_cases
    ):
        _search(attempt, known, diagnosis)
        if not diagnosis.mistakes and all(each.source is Source.TRACE for each in diagnosis.findings):
            diagnosis.findings += trace(attempt, assessment.assignment)
    return diagnosis


def _search(attempt: Attempt, known: Known, diagnosis: Diagnosis) -> None:
    """Adds the repairs, and where they leave something open, what can be said short of proof."""
    wrong_part = wrong_parts(attempt, diagnosis.unexplained)
    marked = [each.code for each in (*diagnosis.findings, wrong_part) if each and each.code]
    suspects = {line for code in marked for line in code.marked}
    search = Search(attempt, known, suspects, has_a_hint=bool(diagnosis.mistakes or diagnosis.findings))
    repairs = search.repairs(diagnosis)
    _add_repairs(repairs, attempt, diagnosis)
    diagnosis.findings += suspicions(repairs[-1].rest if repairs else diagnosis, attempt.cases_run)
    if not repairs and search.failing_lines and not search.failing_lines <= suspects:
        code = attempt.code.excerpt(attempt.code.definitions[0].code.co_filename, search.failing_lines)
        diagnosis.findings.append(Finding(Source.TRACE, "It fails where it runs the marked code.", code=code))
    elif wrong_part and not (repairs or diagnosis.named):  # beside another mistake, the wrong results may be its doing
        diagnosis.findings.append(wrong_part)


def _add_repairs(repairs: list[Repair], attempt: Attempt, diagnosis: Diagnosis) -> None:
    is_only_mistake = len(repairs) == 1 and not repairs[0].rest.failed
    if is_only_mistake and diagnosis.in_part:
        diagnosis.mistakes = [hint for hint in diagnosis.mistakes if hint not in diagnosis.in_part]
        diagnosis.explained.clear()
    if is_only_mistake:
        diagnosis.findings = [finding for finding in diagnosis.findings if finding.source is not Source.GUESS]
    unplaced = len(diagnosis.mistakes) + sum(each.source is Source.FAMILY for each in diagnosis.findings)
    for hint in repairs[-1].rest.mistakes if repairs else ():
        if hint not in diagnosis.named:
            diagnosis.mistakes.append(hint)
    for repair in {(each.candidate.statement, each.lines[0]): each for each in repairs}.values():
        statement, edit, _ = repair.candidate
        code = attempt.code.excerpt(statement.code.co_filename, repair.lines)
        place = " or ".join(f"line {line}" for line in sorted(repair.lines))
        proof = f"One small change there {'makes every check pass' if is_only_mistake else 'puts part of it right'}."
        is_explained = 2 * sum(each.case in diagnosis.explained for each in repair.cured) > len(repair.cured)
        if _takes_over_marking(code, diagnosis.findings) or (is_explained and unplaced > 0):
            diagnosis.findings.append(Finding(Source.PLACE, f"Look at {place}. {proof}", code=code))
            unplaced -= 1
        elif _stands_alone(repair, repairs, diagnosis):
            group = f"{edit.slip[0].upper()}{edit.slip[1:]}."
            slip = (
                f"{edit.slip}, in {place}"
                if is_only_mistake and edit.rank <= SURE
                else f"in {place}, perhaps {edit.slip}"
            )
            diagnosis.findings.append(Finding(Source.REPAIR, f"{slip}. {proof}", group, code))
    if repairs:
        diagnosis.findings += [each for each in repairs[-1].rest.findings if each.text not in diagnosis.named]


def _stands_alone(repair: Repair, repairs: list[Repair], diagnosis: Diagnosis) -> bool:
    """Beside two known mistakes, or as a removal after another repair, an edit is likelier to make up for those."""
    is_later_removal = repair is not repairs[0] and repair.candidate.edit.slip is Slip.EXTRA
    return len(diagnosis.mistakes) < 2 and not is_later_removal


def _takes_over_marking(code: Excerpt | None, findings: list[Finding]) -> bool:
    """Whether a family has named the mistake in this line. The same code is not shown twice."""
    is_named = False
    for position, earlier in enumerate(findings):
        if code and earlier.code and earlier.code.lines == code.lines and set(earlier.code.marked) <= set(code.marked):
            findings[position] = replace(earlier, code=None)
            is_named |= earlier.source is Source.FAMILY
    return is_named
