"""Finds the edits that put an answer right, one mistake at a time."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from optgrade.grading.repair.bench import Bench, Version
from optgrade.grading.repair.edits import Edit, edits_of, with_turns_limited
from optgrade.grading.repair.slips import Slip
from optkit.checks.attempt import Attempt
from optkit.checks.suite import Check
from optkit.checks.trial import Trial
from optkit.hints.diagnosis import Diagnosis, by_behaviour
from optkit.hints.known import Known
from optkit.loading.statements import Statement

MAX_MISTAKES = 3
MAX_TARGETS = 3  # failing cases, of different checks, that an edit is tried on
LIKELY = 4  # edits up to this rank are tried on every target before the others are tried on any
MAX_RIVALS = 12  # edits of the same kind in other lines, tried once a repair is found
FIRST_TURNS = 1000  # of its `while` loops, for an edit's first case
FIRST_CALLBACKS = 150  # of each function that it is given, likewise, beyond what the answer itself needs
CONVINCING = 3  # cases that an edit must cure, if others still fail


class Candidate(NamedTuple):
    statement: Statement
    edit: Edit


@dataclass
class Repair:
    candidate: Candidate
    version: Version
    cured: list[Trial]
    rest: Diagnosis  # of the cases that still fail
    lines: list[int] = field(default_factory=list)  # its own, then others where a like edit does as well


class Search:
    def __init__(self, attempt: Attempt, known: Known) -> None:
        self.code, self.known, self.bench = attempt.code, known, Bench(attempt)
        checks = (*attempt.suite.public, *attempt.suite.hidden)
        self._cases = [(check, case) for check in checks for case in check.cases]

    def repairs(self, failed: Sequence[Trial]) -> list[Repair]:
        """Each builds on the one before. One that leaves failures unexplained counts only if it cures many."""
        found: list[Repair] = []
        version: Version = {}
        try:
            while len(found) < MAX_MISTAKES and (repair := self._best(version, failed)):
                repair.lines = [repair.candidate.edit.line, *self._rival_lines(version, repair, failed)]
                found.append(repair)
                version, failed = repair.version, repair.rest.failed
                if not repair.rest.unexplained:
                    return found
        finally:
            self.bench.close()
        return [repair for repair in found if _is_convincing(repair)]

    def _best(self, version: Version, failed: Sequence[Trial]) -> Repair | None:
        """The first edit that leaves nothing to explain, or else the likely one that cures the most."""
        candidates, targets = self._candidates(version), _targets(failed)
        likely = [each for each in candidates if each.edit.rank <= LIKELY]
        best: Repair | None = None
        judged: set[int] = set()
        for batch in (likely, candidates[len(likely) :]):
            for target in targets:
                if best and target.case in [each.case for each in best.cured]:
                    continue
                for candidate in batch:
                    if self.bench.is_spent or (best and candidate.edit.rank > best.candidate.edit.rank + 1):
                        break
                    if id(candidate) in judged or not self._passes(version, candidate, target):
                        continue
                    judged.add(id(candidate))
                    repair = self._judge(version, candidate, failed)
                    if repair and not repair.rest.failed:
                        return repair
                    if repair and (not best or _merit(repair) > _merit(best)):
                        best = repair
                if best and (_is_convincing(best) or not best.rest.unexplained):
                    return best
        return best

    def _candidates(self, version: Version) -> list[Candidate]:
        candidates = []
        for statement in self.code.definitions:
            for function, stub in self.code.functions(statement, version.get(statement)):
                candidates += [Candidate(statement, edit) for edit in edits_of(function, stub)]
        return sorted(candidates, key=lambda each: each.edit.rank)

    def _passes(self, version: Version, candidate: Candidate, target: Trial) -> bool:
        limited = {
            statement: with_turns_limited(node, FIRST_TURNS) for statement, node in _edited(version, candidate).items()
        }
        if not self.bench.load(limited):
            return False
        callbacks = FIRST_CALLBACKS + (0 if target.is_endless else 3 * target.callbacks)
        again = self.bench.run(target.check, target.case, callbacks)
        return not (again.error if target.error else again.problem)

    def _judge(self, version: Version, candidate: Candidate, failed: Sequence[Trial]) -> Repair | None:
        """None if the edit breaks a case that passed."""
        edited = _edited(version, candidate)
        self.bench.load(edited)
        failing = {each.case for each in failed}
        for position, (check, case) in enumerate(self._cases):
            if case not in failing and (self.bench.is_spent or self.bench.run(check, case).problem):
                self._cases.insert(0, self._cases.pop(position))  # it may well stop the next edit too
                return None
        cured, still_failing = [], []
        for each in failed:
            again = each if self.bench.is_spent else self.bench.run(each.check, each.case)
            if again.problem:
                still_failing.append(again)
            if not again.problem or (each.error and not again.error):
                cured.append(each)
        # Taking something out may well make a known mistake that the student never made.
        rest = by_behaviour(self.bench.attempt, still_failing, () if candidate.edit.slip is Slip.EXTRA else self.known)
        return Repair(candidate, edited, cured, rest) if cured else None

    def _rival_lines(self, version: Version, repair: Repair, failed: Sequence[Trial]) -> Iterator[int]:
        """A wrong sign, say, can often be put right in either of two lines, and only its author knows which."""
        statement, edit = repair.candidate
        alike = [
            each
            for each in self._candidates(version)
            if (each.statement, each.edit.slip) == (statement, edit.slip) and each.edit.line != edit.line
        ]
        for rival in alike[:MAX_RIVALS]:
            if not self.bench.is_spent and self._passes(version, rival, _targets(repair.cured)[0]):
                other = self._judge(version, rival, failed)
                if other and len(other.cured) >= len(repair.cured):
                    yield rival.edit.line
                    return


def _edited(version: Version, candidate: Candidate) -> dict[Statement, ast.stmt]:
    statement, edit = candidate
    return {**version, statement: edit.applied_to(version.get(statement, statement.node))}


def _targets(failed: Sequence[Trial]) -> list[Trial]:
    """The cheapest case of each of a few checks: with two mistakes, some check may show only one of them."""
    by_check: dict[int, Trial] = {}
    for each in sorted(failed, key=lambda each: (each.is_endless, each.callbacks // 20)):
        by_check.setdefault(id(each.check), each)
    first, *others = by_check.values()
    others.sort(key=lambda each: each.check.public)  # public checks tend to test the same thing
    return [first, *others][:MAX_TARGETS]


def _merit(repair: Repair) -> tuple[bool, int]:
    return not repair.rest.unexplained, len(repair.cured)


def _is_convincing(repair: Repair) -> bool:
    """It cures most of the failures, or all those of one check."""
    still_failing = [each.check for each in repair.rest.failed]
    checks: list[Check] = [each.check for each in repair.cured]
    cures_a_check = any(checks.count(check) >= CONVINCING and check not in still_failing for check in checks)
    return cures_a_check or len(repair.cured) >= max(CONVINCING, len(still_failing))
