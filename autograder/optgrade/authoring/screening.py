"""Tries instances on the instructor's own right and wrong answers, before a term is committed to them."""

import json
import logging
from collections import defaultdict
from typing import Any

import numpy as np
from msgspec.structs import replace

from optgrade.authoring.master import right_answers, with_mistake, with_right_answers
from optgrade.errors import UserError
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Pack
from optgrade.model.keys import digest
from optkit.checks.attempt import Attempt
from optkit.checks.suite import BrokenCheck
from optkit.hints.known import Fingerprint, recognise
from optkit.loading.cells import script_cells
from optkit.loading.local import LocalHost
from optkit.loading.session import Session

log = logging.getLogger(__name__)
MAX_DRAWS = 6


def draw(pack: Pack, seed: str) -> dict[str, Any]:
    """The first fair draw. If none is, the checks are at fault and not the luck: `verify` says where."""
    rng, unfair = np.random.default_rng(int(digest(seed, pack.settings.name), 16)), []
    for _ in range(MAX_DRAWS):
        screening = Screening(pack, Assignment(pack).draw(rng))
        if not (faults := screening.faults()):
            return screening.term
        log.info("%s: these instances misjudge %s", pack.settings.name, faults[0])
        unfair.append((faults, screening.term))
        if len(unfair) >= 3 and set.intersection(*(set(each) for each, _ in unfair)):
            break  # one fault in every draw
    return min(unfair, key=lambda each: len(each[0]))[1]


class Screening:
    def __init__(self, pack: Pack, instances: Any) -> None:
        self.pack = pack
        self.assignment = Assignment(replace(pack, term=json.dumps({"instances": instances}, sort_keys=True).encode()))
        self.mistakes: dict[str, list[tuple[str, Fingerprint]]] = defaultdict(list)
        for mistake in self.assignment.mistakes:
            source = with_mistake(pack.sources["master.py"], mistake)
            attempt = self._attempt(mistake.exercise, source, f"the mistake {mistake.hint!r}")
            self.mistakes[mistake.exercise].append((mistake.hint, attempt.fingerprint))
        self.term = {"instances": instances, "mistakes": self.mistakes}

    def faults(self) -> list[str]:
        """The mistakes that get no hint of their own, and the right answers that lose marks."""
        master, others = self.pack.sources["master.py"], self.pack.sources["right_answers.py"]
        faults = []
        for exercise, known in self.mistakes.items():
            suite = self.assignment.suites[exercise]
            cases = sum(len(check.cases) for check in (*suite.public, *suite.hidden))
            faults += [
                f"{exercise}'s mistake {hint!r}" for hint, seen in known if recognise(seen, known, cases) != (hint,)
            ]
        for exercise, names in right_answers(others, self.pack.settings.exercises).items():
            for name in names:
                if not self._attempt(exercise, with_right_answers(master, others, {exercise: name}), name).passed:
                    faults.append(name)
        return faults

    def _attempt(self, exercise: str, source: str, label: str) -> Attempt:
        work = self.assignment.work(script_cells("master.py", source))
        session = Session(LocalHost(limits=self.pack.limits), next(work.plans(exercise)))
        attempt = Attempt(self.assignment.suites[exercise], work, session, pictures=False)
        try:
            with self.assignment.in_its_folder():
                attempt.run(public=True)
                attempt.run(public=False)
        except BrokenCheck as error:
            raise UserError(f"solutions/{self.pack.settings.name}: {error}, on {label}.") from None
        return attempt
