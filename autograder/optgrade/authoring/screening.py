"""Tries instances on the instructor's own right and wrong answers, before a term is committed to them."""

import json
import logging
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from optgrade.authoring.families import family_mistakes
from optgrade.authoring.master import code_cells, right_answers, with_mistake, with_right_answers
from optgrade.authoring.stamps import exercise_stamps
from optgrade.errors import UserError
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Pack
from optgrade.model.keys import digest
from optkit.checks.attempt import Attempt
from optkit.checks.suite import BrokenCheck
from optkit.hints.diagnosis import fingerprint
from optkit.hints.known import Fingerprint, is_twin, recognise
from optkit.hints.symptoms import has_values
from optkit.loading.cells import Cell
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
    """Records how each known mistake behaves. What the pack's term file holds is kept where it still holds."""

    def __init__(self, pack: Pack, instances: Any) -> None:
        self.pack = pack
        self.assignment = Assignment(replace(pack, term=json.dumps({"instances": instances}, sort_keys=True).encode()))
        stamps, earlier = exercise_stamps(self.assignment), _earlier(pack)
        self.changed = [name for name in stamps if earlier.get("exercise_stamps", {}).get(name) != stamps[name]]
        self.mistakes = {name: earlier["mistakes"][name] for name in stamps if name not in self.changed}
        self._confused: list[str] = []
        for name in self.changed:
            self.mistakes[name] = self._record(name)
        self.term = {"instances": instances, "mistakes": self.mistakes, "exercise_stamps": stamps}

    def faults(self) -> list[str]:
        """The mistakes that are misjudged, and the right answers that lose marks."""
        master, others = self.pack.sources["master.py"], self.pack.sources["right_answers.py"]
        faults = list(self._confused)
        for exercise, names in right_answers(others, self.pack.settings.exercises).items():
            for name in names if exercise in self.changed else ():
                if not self._attempt(exercise, with_right_answers(master, others, {exercise: name}), name).passed:
                    faults.append(name)
        return faults

    def _record(self, name: str) -> list[tuple[str, Fingerprint]]:
        master, suite = self.pack.sources["master.py"], self.assignment.suites[name]
        own = []
        for mistake in self.assignment.mistakes:
            if mistake.exercise == name:
                attempt = self._attempt(name, with_mistake(master, mistake), f"the mistake {mistake.hint!r}")
                own.append((mistake.hint, fingerprint(attempt.failed)))
                if attempt.passed or not mistake.at_least <= 100 * attempt.share <= mistake.at_most:
                    self._confused.append(f"{name}'s mistake {mistake.hint!r}")
        known = [(hint, seen) for hint, seen in own if seen]
        for hint, source in () if suite.is_free_form else family_mistakes(master, name):
            seen = fingerprint(self._attempt(name, source, f"the mistake {hint!r}").failed)
            if seen and not any(is_twin(seen, other) for _, other in known if any(map(has_values, other.values()))):
                known.append((hint, seen))
        for hint, seen in own:
            if [match.hint for match in recognise(seen, known)] not in ([hint], []):
                self._confused.append(f"{name}'s mistake {hint!r}")
        return known

    def _attempt(self, exercise: str, source: str, label: str) -> Attempt:
        work = self.assignment.work([Cell("master.py", cell.source) for cell in code_cells(source)])
        session = Session(LocalHost(limits=self.pack.limits), next(work.plans(exercise)))
        attempt = Attempt(self.assignment.suites[exercise], work, session, pictures=False)
        try:
            with self.assignment.in_its_folder():
                attempt.run(public=True)
                attempt.run(public=False)
        except BrokenCheck as error:
            raise UserError(f"solutions/{self.pack.settings.name}: {error}, on {label}.") from None
        return attempt


def _earlier(pack: Pack) -> dict[str, Any]:
    with suppress(ValueError, TypeError):  # damaged, by a merge perhaps
        return dict(json.loads(pack.term))
    return {}
