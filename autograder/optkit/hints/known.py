"""Known mistakes, and recognising them by how they behave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from optkit.hints.symptoms import Symptom, alike, has_values

Fingerprint = Mapping[str, Symptom]  # for each case that fails
Known = Sequence[tuple[str, Fingerprint]]  # an exercise's known mistakes, by their hints
Edits = Mapping[str, str]
UNSTABLE = 1 / 6  # the share of failing cases that may differ: in a run that blows up, rounding decides how
ENOUGH = 3  # cases that must agree, where others do not


@dataclass(frozen=True)
class Mistake:
    """A way to get an exercise wrong: replacements in the text of the master's answer, and its hint.

    `verify` proves that it earns from `at_least` to `at_most` percent of the exercise's points.

    Mistake("mean", "The sum is never divided.", {" / len(x)": ""}, at_most=40)
    """

    exercise: str
    hint: str
    edits: Edits
    at_most: float = 100
    at_least: float = 0


def mistakes_in(
    exercise: str, table: Mapping[str, Edits | list[Edits]], *, at_most: float = 100, at_least: float = 0
) -> list[Mistake]:
    """From a table of each hint's edits. A list holds several ways to make the same mistake."""
    mistakes = []
    for hint, ways in table.items():
        for edits in ways if isinstance(ways, list) else [ways]:
            mistakes.append(Mistake(exercise, hint, edits, at_most, at_least))
    return mistakes


def public_part(known: Known) -> list[tuple[str, Fingerprint]]:
    """The known mistakes as the public checks see them, without those that they do not catch."""
    parts: list[tuple[str, Fingerprint]] = []
    for hint, fingerprint in known:
        if public := {case: symptom for case, symptom in fingerprint.items() if case.startswith("public:")}:
            parts.append((hint, public))
    return parts


class Match(NamedTuple):
    hint: str
    fails: set[str]  # the cases that the known mistake fails
    agreed: set[str]  # those of them that the answer fails in the same way, with the same values


def recognise(seen: Fingerprint, known: Known) -> list[Match]:
    """The known mistakes that an answer makes. Crashes and endless loops have too many causes to be evidence."""
    failed, possible, crashes_alike = set(seen), [], False
    for hint, fingerprint in known:
        agreed = {case for case in fingerprint if case in seen and alike(seen[case], fingerprint[case])}
        match = Match(hint, set(fingerprint), agreed)
        if agreed and may_have(seen, fingerprint):
            if 2 * sum(has_values(seen[case]) for case in agreed) >= len(agreed):
                possible.append(match)
            else:
                crashes_alike |= is_whole(match, failed)
    found = _whole(possible, failed)
    # A mistake that crashes alike cannot be named, but it accounts for the few values that fit some other.
    if crashes_alike or (found and found[0].agreed == failed):
        return found
    solid = [match for match in possible if _is_solid(match, seen)]
    found = _pair(solid, failed) or found or _parts([match for match in solid if _is_singular(match, seen, known)])
    return found or _apart_from_crashes(possible, seen)


def is_whole(match: Match, failed: set[str]) -> bool:
    return len((failed | match.fails) - match.agreed) <= UNSTABLE * len(failed)


def may_have(seen: Fingerprint, mistake: Fingerprint) -> bool:
    """A second mistake adds failures and changes values, but it seldom makes a case pass."""
    return len(mistake.keys() - seen.keys()) <= UNSTABLE * len(mistake)


def is_twin(ours: Fingerprint, theirs: Fingerprint) -> bool:
    return ours.keys() == theirs.keys() and all(alike(ours[case], theirs[case]) for case in ours)


def _is_solid(match: Match, seen: Fingerprint) -> bool:
    """Where only some cases agree, whole checks must: the same cases of them fail, with the same values.

    One check is enough if its values are varied. Values such as "one step more" need all of the mistake's checks.
    """
    checks = {_check_of(case) for case in match.fails}
    others = {_check_of(case) for case in (match.fails | seen.keys()) - match.agreed}
    is_varied = len({tuple(seen[case]) for case in match.agreed}) >= ENOUGH
    return bool(checks - others) if is_varied else checks.isdisjoint(others)


def _is_singular(match: Match, seen: Fingerprint, known: Known) -> bool:
    """Values that other mistakes give too, as a step of ½ may be, say little unless every case agrees."""
    others = [fingerprint for hint, fingerprint in known if hint != match.hint]
    shared = {case for case in match.agreed for other in others if case in other and alike(seen[case], other[case])}
    return match.agreed == match.fails or len(match.agreed - shared) >= ENOUGH


def _check_of(case: str) -> str:
    return case.partition("[")[0]


def _whole(possible: list[Match], failed: set[str]) -> list[Match]:
    """The mistake that behaves like the answer on nearly all cases. Two, if the checks cannot tell them apart."""
    distances = [len((failed | match.fails) - match.agreed) for match in possible]
    least = min(distances, default=0)
    nearest = {
        match.hint: match
        for match, distance in zip(possible, distances, strict=True)
        if distance == least and is_whole(match, failed)
    }
    return list(nearest.values()) if len(nearest) == 1 or (len(nearest) == 2 and least == 0) else []


def _pair(possible: list[Match], failed: set[str]) -> list[Match]:
    """Two mistakes that cover the failures, each behaving as it does alone wherever the other has no effect."""
    pairs = []
    for first, second in combinations(possible, 2):
        if first.hint == second.hint or not (first.agreed - second.agreed and second.agreed - first.agreed):
            continue
        agreed = first.agreed | second.agreed
        misfits = (failed | first.fails | second.fails) - agreed - (first.fails & second.fails & failed)
        if len(misfits) <= UNSTABLE * len(agreed) / 2:
            pairs.append(((len(misfits), -len(agreed), len(first.fails) + len(second.fails)), first, second))
    best = [pair for fit, *pair in pairs if fit == min(fit for fit, *_ in pairs)]
    certain = [match for match in (best[0] if best else []) if all(match.hint in (a.hint, b.hint) for a, b in best)]
    return sorted(certain, key=lambda match: -len(match.agreed))


def _apart_from_crashes(possible: list[Match], seen: Fingerprint) -> list[Match]:
    """The one mistake that gives the same values on all cases on which the answer gives any."""
    with_values = {case for case in seen if has_values(seen[case])}
    fitting = {match.hint: match for match in possible if match.agreed & with_values == with_values}
    is_varied = len({tuple(seen[case]) for case in with_values}) >= ENOUGH
    return list(fitting.values()) if len(fitting) == 1 and is_varied else []


def _parts(possible: list[Match]) -> list[Match]:
    """Mistakes that show on most of their own cases, beside another mistake that is not known."""
    strong = [m for m in possible if m.agreed == m.fails or len(m.agreed) >= max(ENOUGH, len(m.fails) / 2)]
    found: list[Match] = []
    explained: set[str] = set()
    for match in sorted(strong, key=lambda match: (-len(match.agreed), len(match.fails))):
        rivals = [m for m in strong if m.hint != match.hint and (m.agreed, m.fails) == (match.agreed, match.fails)]
        if explained.isdisjoint(match.agreed) and not rivals and match.hint not in [each.hint for each in found]:
            found.append(match)
        explained |= match.agreed
    return found
