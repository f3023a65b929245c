"""Tries instances on the instructor's own right and wrong answers, before a term is committed to them."""

import json
import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from msgspec.structs import replace

from optgrade.authoring.environment import libraries_in
from optgrade.authoring.families import family_mistakes
from optgrade.authoring.master import code_cells, right_answers, with_mistake, with_right_answers
from optgrade.authoring.stamps import exercise_stamps
from optgrade.errors import UserError
from optgrade.grading.assignment import Assignment
from optgrade.grading.pool import Pool, cores, local_workers
from optgrade.model.course import Pack
from optgrade.sandbox.ahead import import_ahead
from optkit.checks.attempt import Attempt
from optkit.checks.suite import BrokenCheck
from optkit.hints.diagnosis import diagnose, fingerprint
from optkit.hints.known import Fingerprint, is_twin, recognise
from optkit.hints.symptoms import has_values
from optkit.loading.cells import Cell
from optkit.loading.local import LocalHost
from optkit.loading.session import Session

Instances = dict[str, Any]  # each list of instances by its name, as data for JSON
MAX_WORKERS = 8  # each imports the lesson's libraries for itself


class Kind(Enum):
    RIGHT = auto()
    LISTED = auto()  # a mistake from mistakes.py
    FAMILY = auto()  # a mistake that is made from the master, and may do no harm


@dataclass(frozen=True)
class Answer:
    exercise: str
    kind: Kind
    name: str  # a mistake's name is its hint
    master: str  # with this answer in it
    at_least: float = 0  # percent
    at_most: float = 100

    @property
    def label(self) -> str:
        return self.name if self.kind is Kind.RIGHT else f"{self.exercise}'s mistake {self.name!r}"


class Behaviour(NamedTuple):
    passed: bool
    percent: float
    fingerprint: Fingerprint
    is_explained: bool  # without the table of known mistakes, as a crash is


class Findings(NamedTuple):
    """What an exercise's answers do on one set of instances."""

    known: list[tuple[str, Fingerprint]]  # each mistake's hint, and how it behaves
    faults: list[str]  # a sentence for each answer that is misjudged


def workers() -> AbstractContextManager[Pool]:
    if not hasattr(os, "fork"):  # Windows cannot grade, but it can build
        return nullcontext(Pool(ThreadPoolExecutor(1), 1))
    return local_workers(min(cores(), MAX_WORKERS))


class Screening:
    def __init__(self, pack: Pack, instances: Instances) -> None:
        self.instances = instances
        self.assignment = Assignment(replace(pack, term=json.dumps({"instances": instances}, sort_keys=True).encode()))
        self.stamps = exercise_stamps(self.assignment)

    def run(self, exercises: Collection[str], pool: Pool, *, right_too: bool) -> dict[str, Findings]:
        answers = [answer for name in exercises for answer in self._wrong_answers(name)]
        if right_too:
            answers += [answer for name in exercises for answer in self._right_answers(name)]
        shares = [answers[first :: pool.width] for first in range(min(pool.width, len(answers)))]
        futures = [pool.executor.submit(_behaviours, self.assignment.pack, share) for share in shares]
        behaviours: dict[Answer, Behaviour] = {}
        for future in futures:
            behaviours |= future.result()
        tried: dict[str, list[tuple[Answer, Behaviour]]] = {name: [] for name in exercises}
        for answer in answers:
            tried[answer.exercise].append((answer, behaviours[answer]))
        return {name: _findings(tried[name]) for name in exercises}

    def _wrong_answers(self, name: str) -> Iterator[Answer]:
        master = self.assignment.pack.sources["master.py"]
        for each in self.assignment.mistakes:
            if each.exercise == name:
                yield Answer(name, Kind.LISTED, each.hint, with_mistake(master, each), each.at_least, each.at_most)
        if name not in self.assignment.free_form:
            for hint, edited in family_mistakes(master, name):
                yield Answer(name, Kind.FAMILY, hint, edited)

    def _right_answers(self, name: str) -> Iterator[Answer]:
        pack = self.assignment.pack
        master, others = pack.sources["master.py"], pack.sources["right_answers.py"]
        yield Answer(name, Kind.RIGHT, f"the master's {name}", master)
        for other in right_answers(others, pack.settings.exercises).get(name, []):
            yield Answer(name, Kind.RIGHT, other, with_right_answers(master, others, {name: other}))


def _behaviours(pack: Pack, answers: list[Answer]) -> dict[Answer, Behaviour]:
    """Runs in a worker. The answers are the instructor's own, so they need no sandbox."""
    with closing(Assignment(pack)) as assignment:
        _warm_up(assignment, answers)
        return {answer: _behaviour(assignment, answer) for answer in answers}


def _warm_up(assignment: Assignment, answers: list[Answer]) -> None:
    """On a slow machine an import would use up the first answer's time, and that would be taken for its behaviour."""
    pack = assignment.pack
    try:
        with assignment.in_its_folder():
            import_ahead(libraries_in(pack, {answer.master for answer in answers}), pack.sources.get("warm_up.py", ""))
    except Exception as error:
        raise UserError(f"solutions/{pack.settings.name}: an import, or warm_up.py, raised {error!r}.") from None


def _behaviour(assignment: Assignment, answer: Answer) -> Behaviour:
    work = assignment.work([Cell("master.py", cell.source) for cell in code_cells(answer.master)])
    session = Session(LocalHost(limits=assignment.pack.limits), next(work.plans(answer.exercise)))
    attempt = Attempt(assignment.suites[answer.exercise], work, session, pictures=False)
    try:
        with assignment.in_its_folder():
            attempt.run(public=True)
            attempt.run(public=False)
            is_explained = answer.kind is Kind.LISTED and bool(diagnose(attempt, []).findings)
    except BrokenCheck as error:
        raise UserError(f"solutions/{assignment.settings.name}: {error}, on {answer.label}.") from None
    return Behaviour(attempt.passed, float(100 * attempt.share), fingerprint(attempt.failed), is_explained)


def _findings(tried: list[tuple[Answer, Behaviour]]) -> Findings:
    known: list[tuple[str, Fingerprint]] = []
    for answer, behaviour in tried:
        seen = behaviour.fingerprint
        if seen and (answer.kind is Kind.LISTED or (answer.kind is Kind.FAMILY and _is_new(seen, known))):
            known.append((answer.name, seen))
    faults = [f"{answer.label} {fault}" for answer, behaviour in tried if (fault := _fault(answer, behaviour, known))]
    return Findings(known, faults)


def _is_new(seen: Fingerprint, known: list[tuple[str, Fingerprint]]) -> bool:
    with_values = [other for _, other in known if any(map(has_values, other.values()))]
    return not any(is_twin(seen, other) for other in with_values)


def _fault(answer: Answer, behaviour: Behaviour, known: list[tuple[str, Fingerprint]]) -> str:
    """How the answer is misjudged, if it is. Whatever `verify` refuses of one answer must show here."""
    if answer.kind is Kind.FAMILY:
        return ""
    if answer.kind is Kind.RIGHT:
        return "" if behaviour.passed else "loses marks"
    if behaviour.passed:
        return "loses no marks"
    if not answer.at_least <= behaviour.percent <= answer.at_most:
        return f"does not earn from {answer.at_least:g}% to {answer.at_most:g}%"
    hints = [match.hint for match in recognise(behaviour.fingerprint, known)]
    if others := [hint for hint in hints if hint != answer.name]:
        return f"is taken for {others[0]!r}"
    return "" if hints or behaviour.is_explained else "gets no hint"
