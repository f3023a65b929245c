"""The term's rosters as one, for an assignment."""

import dataclasses
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct, msgpack

from optgrade import lms
from optgrade.gradebook.store import Gradebook
from optgrade.lms.records import RosterRow
from optgrade.model.keys import code_digest, digest
from optgrade.model.policy import Policy

_read_roster = lru_cache(maxsize=64)(lms.read_roster)  # every assignment reads all of the term's


class _Merged(Struct):
    """The merged rows. They are stored, since reading and merging a term of rosters would slow down every command."""

    rows: list[RosterRow]
    form: int  # the position of the roster whose columns the rows have
    is_own: bool  # that one was given with this assignment


def merged_roster(book: Gradebook, policy: Policy, submitters: Collection[str]) -> tuple[lms.Roster | None, str | None]:
    """The roster, and the column that the TA chose. Those that came with this assignment have the last word."""
    name, given = policy.assignment, book.rosters()
    column = book.setting(name, "column", str)
    if not given:
        return None, column
    key = digest(len(given), sorted(submitters), _code())
    stored = book.setting(name, "roster", tuple[str, bytes])
    if stored and stored[0] == key:
        merged = msgpack.decode(stored[1], type=_Merged)
    else:
        merged = _merge(given, name, submitters)
        book.set(name, "roster", (key, msgpack.encode(merged)))
    if not merged.rows:
        return None, column
    form = _read_roster(*given[merged.form][1:])
    if merged.is_own:
        return dataclasses.replace(form, rows=merged.rows), column
    roster = dataclasses.replace(lms.for_another_assignment(form, ()), rows=merged.rows)
    # Another assignment's export takes these marks only in a column that is named after this one.
    wanted = {lms.squashed(title) for title in ([column] if column else [name, policy.title])}
    columns = roster.grades.columns if roster.grades else ()
    named = [each.header for each in columns if wanted & {lms.squashed(each.title), lms.squashed(each.header)}]
    if len(named) != 1:
        return dataclasses.replace(roster, grades=None), None
    return roster, named[0]


def _merge(given: list[tuple[str, str, bytes]], name: str, submitters: Collection[str]) -> _Merged:
    own, others = {}, {}
    for position, (assignment, file, content) in enumerate(given):
        if assignment == name:
            own[position] = _read_roster(file, content)
        else:
            others[position] = lms.for_another_assignment(_read_roster(file, content), submitters)
    rosters = others | own
    merged = lms.merge_rosters(list(rosters.values()))
    if merged is None:  # there are only another assignment's pseudonyms
        return _Merged([], 0, False)
    form = [position for position, roster in rosters.items() if roster.rows and roster.grades is merged.grades][-1]
    return _Merged(merged.rows, form, form in own)


@cache
def _code() -> str:
    return code_digest(Path(lms.__file__).parent.rglob("*.py"))
