"""Which work is whose. In any doubt it is nobody's, and the TA is told how to settle it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from zoneinfo import ZoneInfo

from optgrade.lms.names import grouped, id_key, indexed, name_keys, some, squashed
from optgrade.lms.records import Handin, Row, Seat, supersedes
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import PIN
from optgrade.lms.systems import SYSTEMS
from optgrade.lms.times import read_wall_time, unread


def seat(handins: Sequence[Handin], roster: Roster | None, *, zone: ZoneInfo) -> list[Seat]:
    """A seat for every student in the roster and for every handin that matches none."""
    if roster is None:
        return _distinct([_alone(handin) for handin in handins])
    index = _Index(roster)
    matches = _latest_of_each_group([index.match(handin) for handin in handins])
    # A student's own work comes before their group's.
    claims = grouped((row, match) for match in matches for row in match.members)
    claims |= grouped((row, match) for match in matches for row in match.owners)
    seats = []
    for match in matches:
        rows = list(dict.fromkeys(match.owners + match.members))
        won = [row for row in rows if claims[row] == [match]]
        shared = len(rows) > 1 or bool(match.members)
        seats += [_seated(match.handin, row, shared, zone) for row in won]
        if not won:
            rivals = [other.handin.id for row in rows[:1] for other in claims[row][:20] if other is not match]
            doubt = f"Is for the same student as {some(rivals)}" if rivals else match.doubt
            remedy = f"add a column {PIN} to the roster and put {match.handin.id} in the right student's row"
            seats.append(_alone(match.handin, f"{doubt}, so its mark is not uploaded. To settle it, {remedy}."))
    seats += [_empty(row) for row in roster.rows if len(claims.get(row, ())) != 1 and not row.placeholder]
    return _distinct(seats)


@dataclass(frozen=True, eq=False)
class _Match:
    handin: Handin
    owners: list[Row] = field(default_factory=list)
    members: list[Row] = field(default_factory=list)  # of the group that it is named after
    doubt: str = ""  # why it has no owner, if it has none


def _latest_of_each_group(matches: list[_Match]) -> list[_Match]:
    """A group's attempts may be filed under different members."""
    groups = grouped((tuple(match.members), match.handin) for match in matches if match.members)
    return [m for m in matches if all(supersedes(m.handin, other) for other in groups.get(tuple(m.members), ()))]


class _Index:
    def __init__(self, roster: Roster) -> None:
        rows = roster.rows
        self.lms = roster.lms
        self.pins = indexed(rows, lambda row: [id_key(row.pin)])
        self.first_ids = indexed(rows, lambda row: [id_key(row.ids[0])])
        self.ids = indexed(rows, lambda row: map(id_key, row.ids))
        self.mailboxes = indexed(rows, lambda row: (id_key(id.rpartition("@")[0]) for id in row.ids))
        self.names = indexed(rows, lambda row: name_keys(row.name))
        self.groups = indexed(rows, lambda row: [squashed(row.group)])

    def match(self, handin: Handin) -> _Match:
        pinned = self.pins.get(id_key(handin.id), [])
        members = [row for row in self._members(handin) if not row.pin]
        by_id = [row for row in self._by_id(handin) if not row.pin and (not members or row in members)]
        if pinned or members:
            return _Match(handin, pinned + (by_id if len(by_id) == 1 else []), members)
        fitting = by_id or self._by_name(handin)
        if len(fitting) > 1:
            who = some([f"{row.name} ({row.ids[0]})".strip() for row in fitting[:20]])
            return _Match(handin, doubt=f"Could belong to any of {who}")
        if owners := [row for row in fitting if not row.pin]:
            return _Match(handin, owners)
        taken = fitting or self._by_id(handin)
        return _Match(handin, doubt=f"Is set aside for {taken[0].pin}" if taken else "Matches no student in the roster")

    def _by_id(self, handin: Handin) -> list[Row]:
        system = SYSTEMS.get(handin.lms)
        ids = (handin.id, *handin.aliases, *handin.readings)
        if system and handin.lms == self.lms and system.ids_exported:
            rows = [row for row in _look_up(self.first_ids, ids) if system.confirms(handin, row)]
        elif system and system.internal_ids:
            rows = []  # an equal number in another list would be chance
        else:
            rows = _look_up(self.ids, ids) or _look_up(self.mailboxes, ids)
        exact = [row for row in rows if not set(ids).isdisjoint(row.ids)]
        return exact or rows

    def _by_name(self, handin: Handin) -> list[Row]:
        """Only where the roster cannot hold the handin's id: otherwise this is somebody else of that name."""
        system = SYSTEMS.get(handin.lms)
        if system and (not system.internal_ids or (handin.lms == self.lms and system.ids_exported)):
            return []
        name = handin.name or handin.id
        return list(dict.fromkeys(self._by_id_in(name))) or self.names.get(squashed(name), [])

    def _by_id_in(self, name: str) -> Iterator[Row]:
        """Some sites put a username or a student number beside the name."""
        parts = name.split()
        for position, part in enumerate(parts):
            rest = squashed("".join(parts[:position] + parts[position + 1 :]))
            unmistakable = len(part) > 4 and any(map(str.isdigit, part))
            for row in self.ids.get(id_key(part), []):
                if rest in name_keys(row.name) if row.name else unmistakable:
                    yield row

    def _members(self, handin: Handin) -> list[Row]:
        label = handin.name or handin.id
        for name in (label, *label.split(" - ")):
            rows = self.groups.get(squashed(name), [])
            if len({row.group for row in rows}) > 1:  # such as "1.11" and "11.1"
                rows = [row for row in rows if row.group == name]
            if rows:
                return rows
        return []


def _look_up(index: dict[str, list[Row]], ids: Sequence[str]) -> list[Row]:
    return list(dict.fromkeys(row for id in ids for row in index.get(id_key(id), [])))


def _alone(handin: Handin, *problems: str) -> Seat:
    return Seat(handin.id, handin.name, (handin.id, *handin.aliases), handin, handin.submitted, problems)


def _seated(handin: Handin, row: Row, shared: bool, zone: ZoneInfo) -> Seat:
    submitted = handin.submitted or read_wall_time(row.submitted, zone)
    student = row.ids[0] if shared else handin.id
    aliases = (student, handin.id, *handin.aliases, *row.ids)
    problems = (*row.notes, *unread(row.submitted, submitted))
    return Seat(student, row.name or handin.name, aliases, handin, submitted, problems, row)


def _empty(row: Row) -> Seat:
    problems = []
    if row.pin:
        problems.append(f"The roster's {PIN} column says {row.pin}, but no submission has that id.")
    if row.submitted:
        problems.append(f"The roster shows a submission ({row.submitted}), but no file was matched to it.")
    return Seat(row.ids[0], row.name, row.ids, None, None, tuple(problems), row)


def _distinct(seats: list[Seat]) -> list[Seat]:
    """No key or alias names two students. A handin keeps its id, as the gradebook knows it by that."""
    seats = sorted(seats, key=lambda seat: not (seat.handin and seat.handin.id == seat.student))
    keyed: dict[str, Seat] = {}
    for each in seats:
        key = each.student
        while key in keyed:
            key += " (roster)"
        keyed[key] = each
    uses = Counter(alias for each in seats for alias in set(each.aliases))
    distinct = []
    for key, each in sorted(keyed.items()):
        own = (alias for alias in each.aliases if uses[alias] == 1)
        distinct.append(replace(each, student=key, aliases=tuple(dict.fromkeys((key, *own)))))
    return distinct
