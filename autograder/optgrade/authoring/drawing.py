"""Draws a term's instances, and records how the known mistakes behave on them.

A seed gives a numbered series of draws. Each exercise takes its instances from the first draw that is fair to it, so
bad luck with one exercise, or an edit to it, costs the others nothing.
"""

import logging
from collections.abc import Iterable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from optgrade.authoring.screening import Findings, Instances, Screening
from optgrade.authoring.stamps import arguments_of
from optgrade.grading.assignment import Assignment
from optgrade.grading.pool import Pool
from optgrade.model.course import Pack
from optgrade.model.keys import digest

log = logging.getLogger(__name__)
MAX_DRAWS = 6
BEYOND_LUCK = 3  # draws with the same fault

Term = dict[str, Any]  # as the term file holds it
Group = tuple[str, ...]  # exercises that share a list of instances, and so a draw


class Choice(NamedTuple):
    number: int  # of the draw
    findings: dict[str, Findings]  # for each exercise of the group

    @property
    def faults(self) -> list[str]:
        return [fault for each in self.findings.values() for fault in each.faults]


def recorded(pack: Pack, instances: Instances, old: Term, pool: Pool) -> Term:
    """The term with these instances. Only the exercises that have changed since `old` are run."""
    screening = Screening(pack, instances)
    changed = [name for name in screening.stamps if _has_changed(name, screening, old)]
    findings = screening.run(changed, pool, right_too=False)
    mistakes = {name: findings[name].known if name in changed else old["mistakes"][name] for name in screening.stamps}
    draws = {name: old.get("draws", {}).get(name, 0) for name in screening.stamps}
    return {"instances": instances, "mistakes": mistakes, "exercise_stamps": screening.stamps, "draws": draws}


def drawn(pack: Pack, seed: str, old: Term, pool: Pool) -> Term:
    """The term with new instances. An exercise that comes out as it is in `old` keeps its draw, and is not run."""
    draws, old_numbers = Draws(pack, seed, pool), old.get("draws", {})
    draws.make({0, *old_numbers.values()})
    groups, chosen = _groups(draws[0]), {}
    for group in groups:
        number = old_numbers.get(group[0], 0)
        if not any(_has_changed(name, draws[number], old) for name in group):
            chosen[group] = Choice(number, {name: Findings(old["mistakes"][name], []) for name in group})
    chosen |= _fairest([group for group in groups if group not in chosen], draws)

    term: Term = {"instances": dict(draws[0].instances), "mistakes": {}, "exercise_stamps": {}, "draws": {}}
    for choice in chosen.values():
        draw = draws[choice.number]
        for name, findings in choice.findings.items():
            term["instances"] |= {key: draw.instances[key] for key in _lists_of(name, draw)}
            term["mistakes"][name] = findings.known
            term["exercise_stamps"][name] = draw.stamps[name]
            term["draws"][name] = choice.number
    return term


class Draws:
    """The seed's draws by their number. Each is made once, in a worker, when it is first wanted."""

    def __init__(self, pack: Pack, seed: str, pool: Pool) -> None:
        self.pack, self.seed, self.pool = pack, seed, pool
        self._made: dict[int, Screening] = {}

    def make(self, numbers: Iterable[int]) -> None:
        missing = [number for number in numbers if number not in self._made]
        futures = [self.pool.executor.submit(_draw, self.pack, self.seed, number) for number in missing]
        for number, future in zip(missing, futures, strict=True):
            self._made[number] = Screening(self.pack, future.result())

    def __getitem__(self, number: int) -> Screening:
        self.make([number])
        return self._made[number]


def _draw(pack: Pack, seed: str, number: int) -> Any:
    rng = np.random.default_rng([int(digest(seed, pack.settings.name), 16), number])
    with closing(Assignment(pack)) as assignment:
        return assignment.draw(rng)


def _fairest(groups: list[Group], draws: Draws) -> dict[Group, Choice]:
    """For each group, the first fair draw. If none is, the checks are at fault and not luck: `verify` says where."""
    tried: dict[Group, list[Choice]] = {group: [] for group in groups}
    for number in range(MAX_DRAWS):
        if not groups:
            break
        findings = draws[number].run([name for group in groups for name in group], draws.pool, right_too=True)
        for group in groups:
            choice = Choice(number, {name: findings[name] for name in group})
            tried[group].append(choice)
            if choice.faults:
                log.info("%s: on draw %d, %s", draws.pack.settings.name, number + 1, choice.faults[0])
        groups = [group for group in groups if _may_improve(tried[group])]
    return {group: min(choices, key=lambda choice: len(choice.faults)) for group, choices in tried.items()}


def _may_improve(choices: list[Choice]) -> bool:
    in_every_draw = set.intersection(*(set(choice.faults) for choice in choices))
    return bool(choices[-1].faults) and not (in_every_draw and len(choices) >= BEYOND_LUCK)


def _groups(draw: Screening) -> list[Group]:
    groups: list[Group] = []
    for name in draw.stamps:
        lists = _lists_of(name, draw)
        sharing = [group for group in groups if any(lists & _lists_of(other, draw) for other in group)]
        joined = (*(other for group in sharing for other in group), name)
        groups = [*(group for group in groups if group not in sharing), joined]
    return groups


def _lists_of(name: str, draw: Screening) -> set[str]:
    return arguments_of(draw.assignment.suites[name]) & draw.instances.keys()


def _has_changed(name: str, draw: Screening, old: Term) -> bool:
    return bool(old.get("exercise_stamps", {}).get(name) != draw.stamps[name])
