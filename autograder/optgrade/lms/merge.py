"""Merges the rosters of a term into one: late joiners and other sections are added, and drops are marked."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from optgrade.lms.names import grouped, id_key, indexed, squashed
from optgrade.lms.records import RosterRow
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import ABSENT, PIN
from optgrade.lms.systems import SYSTEMS


def for_another_assignment(roster: Roster, submitters: Collection[str]) -> Roster:
    """What still holds of a roster that was given with another assignment. `submitters` handed in this one."""
    system = SYSTEMS.get(roster.lms)
    ids_last = system is None or system.ids_last
    handed_in = set(map(id_key, submitters))
    pins = Counter(row.pin for row in roster.rows)
    rows = []
    for row in roster.rows:
        # A pin that several rows share stood for one piece of joint work.
        pin = row.pin if ids_last and pins[row.pin] == 1 and id_key(row.pin) in handed_in else ""
        ids = row.ids if ids_last else row.ids[2:] or (row.name,)  # the first two are the participant's number
        if ids[0]:
            kept = RosterRow(ids, row.name, row.cells, row.group, pin, section=row.section)
            rows.append(replace(kept, placeholder=row.placeholder))
    return replace(roster, rows=rows) if ids_last else Roster("", rows)


def merge_rosters(rosters: Sequence[Roster]) -> Roster | None:
    """The rosters come oldest first. The latest export of an LMS gives the form of the grade file."""
    merged = None
    for roster in rosters:
        merged = _merge(merged, roster) if merged else roster
    return merged


def _merge(old: Roster, new: Roster) -> Roster:
    form = old if old.grades and not new.grades else new
    earlier = _earlier_rows(old, new)
    has_pins = squashed(PIN) in map(squashed, new.header)
    rows = []
    for row in new.rows:
        before = earlier.get(row)
        if before is None:
            rows.append(row if form is new else replace(row, cells=[]))
            continue
        rows.append(
            replace(
                row if form is new else before,
                ids=tuple(dict.fromkeys(row.ids + before.ids if form is new else before.ids + row.ids)),
                name=row.name or before.name,
                group=row.group or before.group,
                section=row.section or before.section,
                pin=row.pin if has_pins else row.pin or before.pin,
                dropped=False,
            )
        )
    listed = set(earlier.values())
    relisted = _relisted_parts(old, listed)
    places = _places(old, form)
    for row in old.rows:
        if row not in listed:
            cells = [row.cells[place] for place in places] if row.cells else []
            rows.append(replace(row, cells=cells, dropped=row.dropped or (form is new and _part(row) in relisted)))
    return replace(form, rows=rows)


def _earlier_rows(old: Roster, new: Roster) -> dict[RosterRow, RosterRow]:
    """For each new row, the same student's row in the old roster, where exactly one fits."""
    same_export = bool(new.lms) and new.lms == old.lms
    by_id = indexed(old.rows, lambda row: map(id_key, row.ids[:1] if same_export else _public_ids(row, old)))
    by_name = indexed(old.rows, lambda row: [squashed(row.name)])
    pairs = []
    for row in new.rows:
        ids = row.ids[:1] if same_export else _public_ids(row, new)
        fitting = {before for id in ids for before in by_id.get(id_key(id), [])}
        if not fitting and not same_export:
            namesakes = by_name.get(squashed(row.name), [])
            fitting = {before for before in namesakes if not _told_apart(before, row, old.header == new.header)}
        if len(fitting) == 1:
            pairs.append((fitting.pop(), row))
    return {rows[0]: before for before, rows in grouped(pairs).items() if len(rows) == 1}


def _public_ids(row: RosterRow, roster: Roster) -> Sequence[str]:
    """An LMS's own number could equal one in another list by chance."""
    system = SYSTEMS.get(roster.lms)
    return row.ids[1:] if system and system.internal_ids and system.ids_exported else row.ids


def _told_apart(one: RosterRow, other: RosterRow, same_columns: bool) -> bool:
    """Whether two rows with one name and no id in common are two people."""
    return same_columns or all(any("@" in id for id in row.ids) for row in (one, other))


def _part(row: RosterRow) -> str:
    return row.section or row.group


def _relisted_parts(old: Roster, listed: Collection[RosterRow]) -> set[str]:
    """The sections of which the new roster repeats at least half. It is silent about the others."""
    parts = grouped((_part(row), row in listed) for row in old.rows if not row.dropped)
    return {part for part, repeated in parts.items() if 2 * sum(repeated) >= len(repeated)}


def _places(old: Roster, form: Roster) -> list[int]:
    """Where each of the form's columns is in the old roster. Empty if that was no export of the same LMS."""
    if old.lms != form.lms:
        return []
    places = [old.header.index(title) if title in old.header else ABSENT for title in form.header]
    translated = len(old.header) == len(form.header) and 2 * places.count(ABSENT) > len(places)
    return list(range(len(places))) if translated or old.header == form.header else places
