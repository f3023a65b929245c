"""Students who can be dealt with at once: those with one mistake, and those with nearly the same written answer."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from msgspec.structs import replace

from optgrade.model.decisions import EVERYONE, Decision, Kind, in_force
from optgrade.model.keys import digest
from optgrade.model.results import WrittenAnswer
from optgrade.services.desk.answers import Question, written_answer
from optgrade.services.desk.classes import Class, Entry
from optgrade.services.term import Term

ALIKE = 0.7  # the share of their pairs of words that two answers have in common
WORD = re.compile(r"(\w+|\S)")  # a sign counts as a word


@dataclass(frozen=True)
class Mistake:
    exercise: str
    cause: str
    entries: list[Entry]
    adjustment: Decision | None

    @property
    def mean(self) -> float:
        return fmean(entry.mark.scores.get(self.exercise, 0) for entry in self.entries)


@dataclass(frozen=True)
class Variant:
    """One answer, with all who gave exactly that."""

    digest: str
    written: WrittenAnswer  # its pictures are there, but empty
    entries: list[Entry]


def mistakes(term: Term, students: Class, only: str = "") -> list[Mistake]:
    """The commonest first. One that has an adjustment is listed even if nobody makes it any more."""
    decided = in_force(term.book.decisions(students.name, [EVERYONE]))
    adjustments = {(each.subject, each.work): each for each in decided if each.kind is Kind.ADJUSTMENT}
    made: dict[tuple[str, str], list[Entry]] = defaultdict(list, {key: [] for key in adjustments})
    for entry in students.entries.values():
        for exercise, causes in entry.marking.summary.mistakes.items():
            for cause in causes:
                made[exercise, cause].append(entry)
    found = [Mistake(*key, entries, adjustments.get(key)) for key, entries in made.items() if only in ("", key[0])]
    return sorted(found, key=lambda mistake: (-len(mistake.entries), mistake.exercise, mistake.cause))


class AlikeAnswers:
    """It keeps the texts that it has read, and each question's last grouping."""

    def __init__(self) -> None:
        self._read: dict[str, WrittenAnswer] = {}
        self._grouped: dict[tuple[str, str], tuple[set[str], list[list[str]]]] = {}

    def groups(self, term: Term, name: str, question: Question) -> list[list[Variant]]:
        """Those of two or more students, the largest first."""
        exercise, givers = question.exercise, defaultdict(list)
        for entry in question.answers:
            givers[entry.marking.answer(exercise)].append(entry)
        for key in givers.keys() - self._read.keys():
            written = written_answer(term, givers[key][0], exercise)
            self._read[key] = replace(written, images=tuple((kind, b"") for kind, _ in written.images))
        known, groups = self._grouped.get((name, exercise), (set(), []))
        if not givers.keys() <= known:
            commonest_first = sorted(givers, key=lambda key: (-len(givers[key]), key))
            groups = group_texts({key: _gist(self._read[key], key) for key in commonest_first})
            self._grouped[name, exercise] = set(givers), groups
        found = [[Variant(key, self._read[key], givers[key]) for key in group if key in givers] for group in groups]
        return sorted((group for group in found if size(group) > 1), key=size, reverse=True)


def size(group: list[Variant]) -> int:
    return sum(len(variant.entries) for variant in group)


def unmarked_in(group: list[Variant], exercise: str) -> int:
    return sum(entry.awaits(exercise) for variant in group for entry in variant.entries)


def unmarked_first(group: list[Variant], exercise: str) -> list[Variant]:
    """Those who gave one answer are split into the marked and the unmarked, so that each can be chosen apart."""
    parts = []
    for waiting in (True, False):
        for variant in group:
            if entries := [entry for entry in variant.entries if entry.awaits(exercise) == waiting]:
                parts.append(Variant(variant.digest, variant.written, entries))
    return parts


def _gist(written: WrittenAnswer, key: str) -> str:
    """Code must be the same but for its spacing, as one name changes a plot. A picture alone is like no other."""
    if written.is_code:
        return digest(WORD.findall(written.text))
    return written.text or (key if written.images else "")


def group_texts(texts: Mapping[str, str]) -> list[list[str]]:
    """Their keys. Each text joins the first group whose first text is like it, so no group drifts."""
    pairs = {key: _word_pairs(text) for key, text in texts.items()}
    uses = Counter(pair for own in pairs.values() for pair in own)
    groups: list[list[str]] = []
    # Two texts that are alike share one of the rarest pairs of each, so only those are looked up.
    groups_with: dict[tuple[str, str], list[int]] = defaultdict(list)
    for key, own in pairs.items():
        rarest = sorted(own, key=lambda pair: (uses[pair], pair))[: len(own) - math.floor(ALIKE * len(own)) + 1]
        for number in sorted({number for pair in rarest for number in groups_with[pair]}):
            first = pairs[groups[number][0]]
            common = len(own & first)
            if common >= ALIKE * (len(own) + len(first) - common):
                groups[number].append(key)
                break
        else:
            for pair in rarest:
                groups_with[pair].append(len(groups))
            groups.append([key])
    return groups


def differences(text: str, first: str) -> list[tuple[str, bool]]:
    """A text in parts, each with whether it differs from the group's first. One "not" or sign can change a mark."""
    known, parts, previous = _word_pairs(first), [], ""
    for position, part in enumerate(WORD.split(text)):
        is_word = position % 2 == 1
        parts.append((part, is_word and (previous, part.casefold()) not in known))
        previous = part.casefold() if is_word else previous
    return parts if (previous, "") in known else [*parts, (" [ends here]", True)]


def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(["", *WORD.findall(text.casefold()), ""]))
