"""Adds the hints to marks that are settled: the kit's cheap ones, then the repair search, then the trace."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from optgrade.grading.assess import Assessment
from optgrade.grading.repair.search import Repair, Search
from optgrade.grading.trace import trace
from optgrade.sandbox.launch import Disturbed
from optkit.checks.attempt import Attempt
from optkit.hints.diagnosis import Diagnosis, diagnose
from optkit.hints.known import Known, public_part
from optkit.records import ExerciseResult, Finding, Outcome, Source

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
                except Exception:  # a mark must not be withheld for want of a hint
                    log.debug("no hints for %s", name, exc_info=True)
                    assessment.host.discard()
    return tuple(by_name.values())


def _diagnose(attempt: Attempt, assessment: Assessment, depth: Depth) -> Diagnosis:
    known = assessment.assignment.fingerprints.get(attempt.suite.name, [])
    if depth is Depth.PUBLIC:
        return diagnose(attempt, public_part(known), may_run=False)
    diagnosis = diagnose(attempt, known)
    is_value = attempt.suite.name in attempt.work.notebook.values and not attempt.suite.is_free_form
    if depth is Depth.SEARCH and diagnosis.unexplained and not is_value:
        _search(attempt, known, diagnosis)
        if not (diagnosis.mistakes or diagnosis.findings):
            diagnosis.findings += trace(attempt, assessment.assignment)
    return diagnosis


def _search(attempt: Attempt, known: Known, diagnosis: Diagnosis) -> None:
    repairs = Search(attempt, known).repairs(diagnosis.failed) if attempt.code.definitions else []
    if len(repairs) == 1 and not repairs[0].rest.failed and diagnosis.in_part:  # so there is only one mistake
        diagnosis.mistakes = [hint for hint in diagnosis.mistakes if hint not in diagnosis.in_part]
        diagnosis.explained.clear()
    for repair in repairs:
        diagnosis.findings.append(_finding(repair, attempt, diagnosis, alone=len(repairs) == 1))
    last = repairs[-1].rest if repairs else diagnosis
    last.add_resemblance(known, attempt.cases_run)
    if repairs:
        told = [finding.text for finding in diagnosis.findings]
        diagnosis.mistakes += [hint for hint in last.mistakes if hint not in told]
        diagnosis.findings += [finding for finding in last.findings if finding.text not in told]


def _finding(repair: Repair, attempt: Attempt, diagnosis: Diagnosis, *, alone: bool) -> Finding:
    statement, edit = repair.candidate
    code = attempt.code.excerpt(statement.code.co_filename, repair.lines)
    place = " or ".join(f"line {line}" for line in sorted(repair.lines))
    effect = "makes every check pass" if alone and not repair.rest.failed else "makes more of the checks pass"
    proof = f"One small change there {effect}."
    is_named = 2 * sum(each.case in diagnosis.explained for each in repair.cured) > len(repair.cured)
    for position, earlier in enumerate(diagnosis.findings):
        if earlier.source is Source.FAMILY and earlier.code and code and set(earlier.code.marked) & set(code.marked):
            is_named = True
            diagnosis.findings[position] = replace(earlier, code=None)
    if is_named:
        return Finding(Source.PLACE, f"Look at {place}. {proof}", code=code)
    return Finding(Source.REPAIR, f"{edit.slip}, in {place}. {proof}", edit.slip.capitalize() + ".", code)
