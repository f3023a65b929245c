"""Matches submissions to students. In any doubt a submission is nobody's, and the TA is told how to settle it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from zoneinfo import ZoneInfo

from optgrade.lms.names import grouped, id_key, indexed, name_keys, some, squashed
from optgrade.lms.records import Match, RosterRow
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import PIN
from optgrade.lms.systems import SYSTEMS
from optgrade.lms.times import read_wall_time, unread
from optgrade.model.submissions import Submission, supersedes


def match_students(submissions: Sequence[Submission], roster: Roster | None, *, zone: ZoneInfo) -> list[Match]:
    """A match for every student in the roster and for every submission that matches none."""
    if roster is None:
        return _distinct([_alone(submission) for submission in submissions])
    index = _Index(roster)
    candidates = _latest_of_each_group([index.match(submission) for submission in submissions])
    # A student's own work comes before their group's.
    claims = grouped((row, found) for found in candidates for row in found.members)
    claims |= grouped((row, found) for found in candidates for row in found.owners)
    matches = []
    for found in candidates:
        rows = list(dict.fromkeys(found.owners + found.members))
        won = [row for row in rows if claims[row] == [found]]
        shared = len(rows) > 1 or bool(found.members)
        matches += [_matched(found.submission, row, shared, zone) for row in won]
        if not won:
            rivals = [other.submission.id for row in rows[:1] for other in claims[row][:20] if other is not found]
            doubt = f"Is for the same student as {some(rivals)}" if rivals else found.doubt
            remedy = f"add a column {PIN} to the roster and put {found.submission.id} in the right student's row"
            matches.append(_alone(found.submission, f"{doubt}, so its mark is not uploaded. To settle it, {remedy}."))
    expected = [row for row in roster.rows if not row.placeholder and not row.dropped]
    matches += [_empty(row) for row in expected if len(claims.get(row, ())) != 1]
    return _distinct(matches)


@dataclass(frozen=True, eq=False)
class _Candidates:
    submission: Submission
    owners: list[RosterRow] = field(default_factory=list)
    members: list[RosterRow] = field(default_factory=list)  # of the group that it is named after
    doubt: str = ""  # why it has no owner, if it has none


def _latest_of_each_group(candidates: list[_Candidates]) -> list[_Candidates]:
    """A group's attempts may be filed under different members."""
    groups = grouped((tuple(found.members), found.submission) for found in candidates if found.members)
    return [m for m in candidates if all(supersedes(m.submission, other) for other in groups.get(tuple(m.members), ()))]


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

    def match(self, submission: Submission) -> _Candidates:
        pinned = self.pins.get(id_key(submission.id), [])
        members = [row for row in self._members(submission) if not row.pin]
        by_id = [row for row in self._by_id(submission) if not row.pin and (not members or row in members)]
        if pinned or members:
            return _Candidates(submission, pinned + (by_id if len(by_id) == 1 else []), members)
        fitting = by_id or self._by_name(submission)
        if len(fitting) > 1:
            who = some([f"{row.name} ({row.ids[0]})".strip() for row in fitting[:20]])
            return _Candidates(submission, doubt=f"Could belong to any of {who}")
        if owners := [row for row in fitting if not row.pin]:
            return _Candidates(submission, owners)
        taken = fitting or self._by_id(submission)
        return _Candidates(
            submission, doubt=f"Is set aside for {taken[0].pin}" if taken else "Matches no student in the roster"
        )

    def _by_id(self, submission: Submission) -> list[RosterRow]:
        system = SYSTEMS.get(submission.lms)
        ids = (submission.id, *submission.aliases, *submission.readings)
        if system and submission.lms == self.lms and system.ids_exported:
            rows = [row for row in _look_up(self.first_ids, ids) if system.confirms(submission, row)]
        elif system and system.internal_ids:
            rows = []  # an equal number in another list would be chance
        else:
            rows = _look_up(self.ids, ids) or _look_up(self.mailboxes, ids)
        exact = [row for row in rows if not set(ids).isdisjoint(row.ids)]
        return exact or rows

    def _by_name(self, submission: Submission) -> list[RosterRow]:
        """Only where the roster cannot hold the submission's id: otherwise this is somebody else of that name."""
        system = SYSTEMS.get(submission.lms)
        if system and (not system.internal_ids or (submission.lms == self.lms and system.ids_exported)):
            return []
        name = submission.name or submission.id
        return list(dict.fromkeys(self._by_id_in(name))) or self.names.get(squashed(name), [])

    def _by_id_in(self, name: str) -> Iterator[RosterRow]:
        """Some sites put a username or a student number beside the name."""
        parts = name.split()
        for position, part in enumerate(parts):
            rest = squashed("".join(parts[:position] + parts[position + 1 :]))
            unmistakable = len(part) > 4 and any(map(str.isdigit, part))
            for row in self.ids.get(id_key(part), []):
                if rest in name_keys(row.name) if row.name else unmistakable:
                    yield row

    def _members(self, submission: Submission) -> list[RosterRow]:
        label = submission.name or submission.id
        for name in (label, *label.split(" - ")):
            rows = self.groups.get(squashed(name), [])
            if len({row.group for row in rows}) > 1:  # such as "1.11" and "11.1"
                rows = [row for row in rows if row.group == name]
            if rows:
                return rows
        return []


def _look_up(index: dict[str, list[RosterRow]], ids: Sequence[str]) -> list[RosterRow]:
    return list(dict.fromkeys(row for id in ids for row in index.get(id_key(id), [])))


def _alone(submission: Submission, *problems: str) -> Match:
    return Match(
        submission.id, submission.name, (submission.id, *submission.aliases), submission, submission.submitted, problems
    )


def _matched(submission: Submission, row: RosterRow, shared: bool, zone: ZoneInfo) -> Match:
    submitted = submission.submitted or read_wall_time(row.submitted, zone)
    student = row.ids[0] if shared else submission.id
    aliases = (student, submission.id, *submission.aliases, *row.ids)
    problems = (*row.notes, *unread(row.submitted, submitted))
    return Match(student, row.name or submission.name, aliases, submission, submitted, problems, row)


def _empty(row: RosterRow) -> Match:
    problems = []
    if row.pin:
        problems.append(f"The roster's {PIN} column says {row.pin}, but no submission has that id.")
    if row.submitted:
        problems.append(f"The roster shows a submission ({row.submitted}), but no file was matched to it.")
    return Match(row.ids[0], row.name, row.ids, None, None, tuple(problems), row)


def _distinct(matches: list[Match]) -> list[Match]:
    """No key or alias names two students. A submission keeps its id, as the gradebook knows it by that."""
    matches = sorted(matches, key=lambda match: not (match.submission and match.submission.id == match.student))
    keyed: dict[str, Match] = {}
    for each in matches:
        key = each.student
        while key in keyed:
            key += " (roster)"
        keyed[key] = each
    uses = Counter(alias for each in matches for alias in set(each.aliases))
    distinct = []
    for key, each in sorted(keyed.items()):
        own = (alias for alias in each.aliases if uses[alias] == 1)
        distinct.append(replace(each, student=key, aliases=tuple(dict.fromkeys((key, *own)))))
    return distinct
