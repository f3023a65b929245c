"""Ranks pairs of submissions by how much they share that few others have."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from optgrade.copying.fingerprints import Statement

SMALLEST_CLASS = 10  # a smaller one is weighed as if it had this many, or nothing in it would be rare
# In units of one fingerprint that only two submissions have:
SHORT_ANSWER = 12  # added to the size of each, so that sharing all of very little counts for little
LONG_PASSAGE = 60  # so much that hardly anyone else has makes a pair likely, however different the rest is
MISTAKE = 10
FEW = 3  # submissions: what no more than these have is all but exclusive


@dataclass(frozen=True)
class Work:
    statements: Sequence[Statement]
    mistakes: frozenset[Hashable]  # each is equal to that of a submission with the very same wrong results


@dataclass(frozen=True)
class Passage:
    """The lines that match in one function of each submission. They are numbered from 1."""

    name: str  # of the first submission's function; "" for code outside of any
    first_lines: list[int]
    second_lines: list[int]


class Comparison:
    """Submissions are known by their position in `works`."""

    def __init__(self, works: Sequence[Work], given: Sequence[Statement]) -> None:
        self.works = works
        ignored = {each for statement in given for each in statement.fingerprints}
        self._prints = [
            {each for statement in work.statements for each in statement.fingerprints} - ignored for work in works
        ]
        holders: dict[Hashable, list[int]] = defaultdict(list)
        for position, work in enumerate(works):
            for trait in (*self._prints[position], *work.mistakes):
                holders[trait].append(position)
        self._weights = {trait: self._rarity(len(having)) for trait, having in holders.items()}
        self._holders = {trait: np.array(having) for trait, having in holders.items() if len(having) > 1}
        self._sizes = np.array([math.fsum(self._weights[each] for each in prints) for prints in self._prints])

    def _rarity(self, holders: int) -> float:
        """From 1, for what at most two have, down to 0 for what half the class has."""
        half = max(len(self.works), SMALLEST_CLASS) / 2
        return max(0, math.log(half / max(holders, 2)) / math.log(half / 2))

    def likeliest(self, count: int, wanted: Callable[[int, int], bool]) -> list[tuple[float, int, int]]:
        """Each score, from 0 to 1, with its two submissions."""
        return heapq.nlargest(count, self._best_of_each(count, wanted), key=lambda pair: pair[0])

    def _best_of_each(self, count: int, wanted: Callable[[int, int], bool]) -> Iterator[tuple[float, int, int]]:
        for first in range(len(self.works)):
            scores, found = self._scores(first), 0
            for second in (first + 1 + np.argsort(-scores[first + 1 :], kind="stable")).tolist():
                if found == count or scores[second] == 0:
                    break
                if wanted(first, second):
                    found += 1
                    yield float(scores[second]), first, second

    def _scores(self, first: int) -> np.ndarray:
        """Against every submission. Either of two things makes a pair likely.

        Most of the smaller one is in the other, which code added to a copy does not hide. Or they have a lot, of
        code or of mistakes, that hardly anyone else has, which is how one copied exercise shows.
        """
        shared, exclusive = np.zeros(len(self.works)), np.zeros(len(self.works))
        for each in self._prints[first]:
            if (having := self._holders.get(each)) is not None and self._weights[each]:
                shared[having] += self._weights[each]
                if len(having) <= FEW:
                    exclusive[having] += self._weights[each]
        for mistake in self.works[first].mistakes:
            if self._is_rare(mistake):
                exclusive[self._holders[mistake]] += MISTAKE * self._weights[mistake]
        contained = shared / (np.minimum(self._sizes, self._sizes[first]) + SHORT_ANSWER)
        scores: np.ndarray = np.round(1 - (1 - contained) * np.exp(-exclusive / LONG_PASSAGE), 6)
        return scores

    def _is_rare(self, mistake: Hashable) -> bool:
        return mistake in self._holders and len(self._holders[mistake]) <= max(FEW, len(self.works) // 50)

    def shared_mistakes(self, first: int, second: int) -> set[Hashable]:
        return set(filter(self._is_rare, self.works[first].mistakes & self.works[second].mistakes))

    def passages(self, first: int, second: int) -> list[Passage]:
        """Each function of the first with the one of the second that is most like it, the most telling first."""
        shared = {each for each in self._prints[first] & self._prints[second] if self._weights[each]}
        ours, theirs = (_by_block(self.works[position].statements, shared) for position in (first, second))
        weighed = []
        for name, prints in ours.items():
            overlaps = {other: prints & other_prints for other, other_prints in theirs.items()}
            weights = {other: math.fsum(self._weights[each] for each in both) for other, both in overlaps.items()}
            other = max(weights, key=lambda block: weights[block])
            first_lines = _lines(self.works[first].statements, name, overlaps[other])
            second_lines = _lines(self.works[second].statements, other, overlaps[other])
            weighed.append((weights[other], Passage(name, first_lines, second_lines)))
        return [passage for _, passage in sorted(weighed, key=lambda item: -item[0])]


def _by_block(statements: Sequence[Statement], shared: set[int]) -> dict[str, set[int]]:
    blocks: dict[str, set[int]] = defaultdict(set)
    for statement in statements:
        if prints := statement.fingerprints & shared:
            blocks[statement.block] |= prints
    return blocks


def _lines(statements: Sequence[Statement], block: str, shared: set[int]) -> list[int]:
    matching = [each for each in statements if each.block == block and not shared.isdisjoint(each.fingerprints)]
    return sorted({line for statement in matching for line in statement.lines})
