"""The rubric of an exercise that is marked by hand, and how grading.yml starts one."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from optgrade.model.keys import digest
from optgrade.model.section import Section, parse_signed_points

EXAMPLE = "such as `Names the cause: 3`"


class Item(Struct, frozen=True):
    id: str  # it stays when the text or the points are edited
    text: str
    points: float  # negative if they are taken off


class Rubric(Struct, frozen=True):
    items: tuple[Item, ...] = ()
    from_full: bool = False  # an answer starts with all the points, and not with 0

    def chosen(self, ids: Collection[str]) -> list[Item]:
        return [item for item in self.items if item.id in ids]

    def score(self, ids: Collection[str], out_of: float) -> float:
        start = out_of if self.from_full else 0
        return within(start + sum(item.points for item in self.chosen(ids)), out_of)


def within(score: float, out_of: float) -> float:
    return round(float(min(max(0, score), out_of)), 2)


def only_deducts(items: Collection[Item]) -> bool:
    return any(item.points < 0 for item in items) and not any(item.points > 0 for item in items)


def read_rubric(exercise: Section) -> Rubric:
    listed = Section(_as_one_mapping(exercise.items["rubric"], exercise), f"{exercise.path}.rubric")
    items = tuple(Item(digest(text), text, listed.value(text, parse_signed_points)) for text in listed.items)
    return Rubric(items, from_full=only_deducts(items))


def _as_one_mapping(given: Any, entry: Section) -> dict[str, Any]:
    """The items may be written with a dash before each."""
    parts = given if isinstance(given, list) else [given]
    if not all(isinstance(part, dict) for part in parts):
        entry.fail("rubric", f"should have a line for each item, with its text and its points, {EXAMPLE}")
    merged = {text: points for part in parts for text, points in part.items()}
    if len(merged) < sum(map(len, parts)):
        entry.fail("rubric", f"has one text twice. Write each item as its text and its points, {EXAMPLE}")
    return merged
