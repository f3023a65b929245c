"""Merges the rosters of a term into one: late joiners and other sections are added, and drops are marked."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from optgrade.lms.names import grouped, id_key, indexed, squashed
from optgrade.lms.records import LmsState, RosterRow
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import ABSENT, PIN
from optgrade.lms.systems import SYSTEMS


def for_another_assignment(roster: Roster, submitters: Collection[str]) -> Roster:
    """What still holds of a roster that was given with another assignment. `submitters` handed in this one."""
    if roster.anonymous:
        return Roster("", [])
    system = SYSTEMS.get(roster.lms)
    ids_last = system is None or system.ids_last
    handed_in = set(map(id_key, submitters))
    pins = Counter(row.pin for row in roster.rows)
    rows = []
    for row in roster.rows:
        # A pin that several rows share stood for one piece of joint work.
        pin = row.pin if ids_last and pins[row.pin] == 1 and id_key(row.pin) in handed_in else ""
        kept = replace(row, pin=pin, state=LmsState())
        if not ids_last:
            kept = replace(kept, ids=row.public_ids or (row.name,), internal_ids=0)
        if kept.ids[0]:
            rows.append(kept)
    return replace(roster, rows=rows, pulled=False) if ids_last else Roster("", rows)


def merge_rosters(rosters: Sequence[Roster]) -> Roster | None:
    """The rosters come oldest first. The latest export of an LMS gives the form of the grade file."""
    merged = None
    last_pull = next((roster for roster in reversed(rosters) if roster.pulled), None)
    for listing, roster in enumerate(rosters):
        if roster.rows and (roster is last_pull or not roster.anonymous):  # pseudonyms last until the names are shown
            new = replace(roster, rows=[replace(row, listing=listing) for row in roster.rows])
            merged = _merge(merged, new) if merged else new
    return merged


def _merge(old: Roster, new: Roster) -> Roster:
    form = old if old.grades and not new.grades else new
    earlier = _earlier_rows(old, new)
    rows = []
    for row in new.rows:
        if before := earlier.get(row):
            rows.append(_merge_rows(before, row, new, keeps_form=form is old))
        else:
            rows.append(row if form is new else replace(row, cells=[]))
    listed = set(earlier.values())
    relisted = _relisted_sections(old, listed) if form is new else set()
    places = _places(old, form)
    for row in old.rows:
        if row not in listed:
            cells = [row.cells[place] for place in places] if row.cells else []
            dropped = row.dropped or new.pulled or _section(row) in relisted
            state = LmsState() if new.anonymous else row.state  # or their work would show under both names
            rows.append(replace(row, cells=cells, dropped=dropped, state=state))
    return replace(form, rows=rows)


def _merge_rows(before: RosterRow, row: RosterRow, new: Roster, keeps_form: bool) -> RosterRow:
    first, second = (before, row) if keeps_form else (row, before)
    has_pins = squashed(PIN) in map(squashed, new.header)
    return replace(
        first,
        ids=tuple(dict.fromkeys(first.ids + second.public_ids)),
        account=row.account or before.account,
        name=row.name or before.name,
        group=row.group if new.pulled else row.group or before.group,
        section=row.section or before.section,
        pin=row.pin if has_pins else row.pin or before.pin,
        state=row.state if new.pulled else _merge_states(before.state, row.state),
        listing=row.listing,
        dropped=False,
    )


def _merge_states(before: LmsState, now: LmsState) -> LmsState:
    """A file says less than a pull, and once an attempt is reopened it no longer has the time of the work."""
    if not now.lms or (now.reopened and (before.submitted or before.work)):
        return before
    if before.work:
        return replace(before, submitted=now.submitted, lateness=now.lateness, holds=now.holds)
    return now


def _earlier_rows(old: Roster, new: Roster) -> dict[RosterRow, RosterRow]:
    """For each new row, the same student's row in the old roster, where exactly one fits."""
    same_export = bool(new.lms) and new.lms == old.lms

    def ids(row: RosterRow) -> list[str]:
        return [id_key(id) for id in (row.ids[:1] if same_export and row.internal_ids else row.public_ids)]

    by_account = grouped((row.account, row) for row in old.rows if row.account)
    by_id = indexed(old.rows, ids)
    by_name = indexed(old.rows, lambda row: [squashed(row.name)])
    pairs = []
    for row in new.rows:
        fitting = set(by_account.get(row.account, [])) if row.account else set()
        fitting = fitting or {before for id in ids(row) for before in by_id.get(id, [])}
        if not fitting and not same_export:
            namesakes = by_name.get(squashed(row.name), [])
            same_columns = bool(new.header) and old.header == new.header
            fitting = {before for before in namesakes if not _told_apart(before, row, same_columns)}
        if len(fitting) == 1:
            pairs.append((fitting.pop(), row))
    return {rows[0]: before for before, rows in grouped(pairs).items() if len(rows) == 1}


def _told_apart(one: RosterRow, other: RosterRow, same_columns: bool) -> bool:
    """Whether two rows with one name and no id in common are two people."""
    if one.account and other.account and one.account[0] == other.account[0]:
        return True
    return same_columns or all(any("@" in id for id in row.ids) for row in (one, other))


def _section(row: RosterRow) -> str | int:
    """With no section named, each file counts as one: Moodle's worksheet for one group does not name the group."""
    return row.section or row.group or row.listing


def _relisted_sections(old: Roster, listed: Collection[RosterRow]) -> set[str | int]:
    """The sections of which the new roster repeats at least half. It is silent about the others."""
    sections = grouped((_section(row), row in listed) for row in old.rows if not row.dropped)
    return {section for section, repeated in sections.items() if 2 * sum(repeated) >= len(repeated)}


def _places(old: Roster, form: Roster) -> list[int]:
    """Where each of the form's columns is in the old roster. Empty if that was no export of the same LMS."""
    if old.lms != form.lms:
        return []
    places = [old.header.index(title) if title in old.header else ABSENT for title in form.header]
    translated = len(old.header) == len(form.header) and 2 * places.count(ABSENT) > len(places)
    return list(range(len(places))) if translated or old.header == form.header else places
