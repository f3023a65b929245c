"""Finds the edits that put an answer right, one mistake at a time."""

import ast
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import NamedTuple

from optgrade.grading.repair.bench import Bench, Version
from optgrade.grading.repair.edits import Edit, edits_of, with_turns_limited
from optgrade.grading.repair.reach import failing_lines
from optgrade.grading.repair.slips import Slip
from optkit.checks.attempt import Attempt
from optkit.checks.suite import Check
from optkit.checks.trial import Trial
from optkit.hints.diagnosis import Diagnosis, by_behaviour
from optkit.hints.known import Known
from optkit.hints.symptoms import alike, has_values
from optkit.loading.statements import Statement
from optkit.values.faults import MAIN

MAX_MISTAKES = 3
MAX_TARGETS = 2  # failing cases, of different checks, that an edit is tried on
ROUNDS = (2, 4)  # edits up to each of these ranks are tried on every target before later ones are tried on any
MAX_RIVALS = 8  # edits of the same kind in other lines, tried once a repair is found
FIRST_TURNS = 1000  # of its `while` loops, for an edit's first case
FIRST_CALLBACKS = 150  # of each function that it is given, likewise, beyond what the answer itself needs
CONVINCING = 3  # cases that an edit must cure, if others still fail


class Candidate(NamedTuple):
    statement: Statement
    edit: Edit
    rank: int


@dataclass
class Repair:
    candidate: Candidate
    version: Version
    cured: list[Trial]
    rest: Diagnosis  # of the cases that still fail
    lines: list[int] = field(default_factory=list)  # its own, then others where a like edit does as well


class Search:
    def __init__(self, attempt: Attempt, known: Known, suspects: Collection[int], *, has_a_hint: bool) -> None:
        """Edits in the lines of `suspects` are tried sooner. An answer that has a hint gets a shorter search."""
        self.code, self.known, self.suspects = attempt.code, known, suspects
        self.bench = Bench(attempt, 0.5 if has_a_hint else 1)
        self.failing_lines: set[int] = set()  # of the answer: those that only failing cases reach
        checks = (*attempt.suite.public, *attempt.suite.hidden)
        self._cases = [(check, case) for check in checks for case in check.cases]

    def repairs(self, diagnosis: Diagnosis) -> list[Repair]:
        """Each builds on the one before. One that leaves failures unexplained counts only if it cures many."""
        found: list[Repair] = []
        version: Version = {}
        try:
            self._find_failing_lines(diagnosis)
            while len(found) < MAX_MISTAKES and not self.bench.is_spent:
                candidates = self._candidates(version)
                if not (repair := self._best(version, candidates, diagnosis)):
                    break
                repair.lines = [repair.candidate.edit.line, *self._rival_lines(version, candidates, repair, diagnosis)]
                found.append(repair)
                version, diagnosis = repair.version, repair.rest
                if not diagnosis.unexplained:
                    return found
        finally:
            self.bench.close()
        return list(takewhile(_is_convincing, found))

    def _find_failing_lines(self, diagnosis: Diagnosis) -> None:
        failing = {each.case for each in diagnosis.failed}
        passing = [(check, case) for check, case in self._cases if case not in failing]
        for statement in self.code.definitions[:1]:
            if statement in self.code.plan.modules[MAIN]:
                self.failing_lines = failing_lines(statement, self.bench, diagnosis.unexplained, passing)

    def _best(self, version: Version, candidates: list[Candidate], diagnosis: Diagnosis) -> Repair | None:
        """The first edit that leaves nothing to explain, or else the likely one that cures the most."""
        best: Repair | None = None
        judged: set[int] = set()
        targets = _targets(diagnosis)
        for round_number, group in groupby(candidates, key=lambda each: bisect_left(ROUNDS, each.rank)):
            batch = list(group)
            for target in targets:
                for candidate in batch:
                    is_outranked = best and _is_firm(best) and candidate.rank > best.candidate.rank
                    if self.bench.is_spent or is_outranked:
                        break
                    if id(candidate) in judged or not self._passes(version, candidate, target, diagnosis):
                        continue
                    judged.add(id(candidate))
                    repair = self._judge(version, candidate, diagnosis)
                    if repair and not repair.rest.failed:
                        return repair
                    if repair and _is_promising(repair) and (not best or _merit(repair) > _merit(best)):
                        best = repair
                if best and _is_firm(best):
                    return best
            if best and round_number and not best.rest.unexplained:
                return best
        return best

    def _candidates(self, version: Version) -> list[Candidate]:
        candidates = []
        for statement in self.code.definitions:
            for edit in edits_of(
                version.get(statement, statement.node), self.code.stub(getattr(statement.node, "name", ""))
            ):
                head_start = 3 if edit.line in self.failing_lines else 2 if edit.line in self.suspects else 0
                candidates.append(Candidate(statement, edit, edit.rank - head_start))
        return sorted(candidates, key=lambda each: each.rank)

    def _passes(self, version: Version, candidate: Candidate, target: Trial, diagnosis: Diagnosis) -> bool:
        edited = _edited(version, candidate)
        if not self.bench.load({statement: with_turns_limited(edited[statement], FIRST_TURNS) for statement in edited}):
            return False
        callbacks = FIRST_CALLBACKS + (0 if target.is_endless else 3 * target.callbacks)
        return self._is_cured(target, self.bench.run(target.check, target.case, callbacks), diagnosis)

    def _is_cured(self, before: Trial, after: Trial, diagnosis: Diagnosis) -> bool:
        """It passes, or now shows nothing but a known mistake that the answer is seen to make on other cases."""
        if not (after.error if before.error else after.problem):
            return True
        if before.case in diagnosis.explained or not has_values(after.symptom):
            return False
        rows = [row for hint, row in self.known if hint in diagnosis.mistakes and before.case in row]
        return any(alike(after.symptom, row[before.case]) for row in rows)

    def _judge(self, version: Version, candidate: Candidate, diagnosis: Diagnosis) -> Repair | None:
        """None if the edit breaks a case that passed."""
        edited = _edited(version, candidate)
        self.bench.load(edited)
        failing = {each.case for each in diagnosis.failed}
        for position, (check, case) in enumerate(self._cases):
            if case not in failing and self.bench.run(check, case).problem:
                self._cases.insert(0, self._cases.pop(position))  # it may well stop the next edit too
                return None
        cured: list[Trial] = []
        still_failing: list[Trial] = []
        for each in diagnosis.failed:
            again = each if self.bench.is_spent and still_failing else self.bench.run(each.check, each.case)
            still_failing += [again] if again.problem else []
            cured += [each] if self._is_cured(each, again, diagnosis) else []
        rest = by_behaviour(self.bench.attempt, still_failing, self.known)
        if candidate.edit.slip in (Slip.EXTRA, Slip.MISSING, Slip.RETURN) and not rest.named <= diagnosis.named:
            rest = Diagnosis(still_failing)  # taking out or adding may well make a mistake that the student never made
        return Repair(candidate, edited, cured, rest)

    def _rival_lines(
        self, version: Version, candidates: list[Candidate], repair: Repair, diagnosis: Diagnosis
    ) -> Iterator[int]:
        """A wrong sign, say, can often be put right in either of two lines, and only its author knows which."""
        statement, edit, _ = repair.candidate
        rivals = [each for each in candidates if each.statement is statement and each.edit.slip is edit.slip]
        for rival in [each for each in rivals if each.edit.line != edit.line][:MAX_RIVALS]:
            if not self.bench.is_spent and self._passes(version, rival, repair.cured[0], diagnosis):
                other = self._judge(version, rival, diagnosis)
                if other and len(other.cured) >= len(repair.cured):
                    yield rival.edit.line
                    return


def _edited(version: Version, candidate: Candidate) -> dict[Statement, ast.stmt]:
    statement, edit, _ = candidate
    return {**version, statement: edit.applied_to(version.get(statement, statement.node))}


def _targets(diagnosis: Diagnosis) -> list[Trial]:
    """The cheapest case of each of a few checks: with two mistakes, some check may show only one of them."""

    def cost(trial: Trial) -> tuple[bool, bool, int]:
        return trial.case in diagnosis.explained, trial.is_endless, trial.callbacks // 20

    by_check: dict[int, Trial] = {}
    for each in sorted(diagnosis.failed, key=cost):
        by_check.setdefault(id(each.check), each)
    first, *others = by_check.values()
    others.sort(key=lambda each: each.check.public)  # public checks tend to test the same thing
    explained = [each for each in others if each.case in diagnosis.explained]
    return [first, *(explained or others)][:MAX_TARGETS]


def _is_promising(repair: Repair) -> bool:
    if _leans_on_known(repair):
        return not repair.rest.unexplained
    return len(repair.cured) > 1 or (bool(repair.cured) and not repair.rest.unexplained)


def _is_firm(repair: Repair) -> bool:
    """Whether the search need not look on for a better one."""
    return not _leans_on_known(repair) and (_is_convincing(repair) or not repair.rest.unexplained)


def _leans_on_known(repair: Repair) -> bool:
    """Whether cases count as cured that still fail. That is weaker proof."""
    still_failing = {each.case for each in repair.rest.failed if each.error}
    return any(each.case in still_failing for each in repair.cured)


def _merit(repair: Repair) -> tuple[bool, bool, int]:
    return not repair.rest.unexplained, _is_firm(repair), len(repair.cured)


def _is_convincing(repair: Repair) -> bool:
    """It cures most of the failures, or all those of one check."""
    if repair.candidate.edit.slip is Slip.EXTRA:  # with enough taken out, something passes by chance
        return False
    still_failing = [each.check for each in repair.rest.failed]
    checks: list[Check] = [each.check for each in repair.cured]
    cures_a_check = any(checks.count(check) >= CONVINCING and check not in still_failing for check in checks)
    return cures_a_check or len(repair.cured) >= max(CONVINCING, len(still_failing))
