"""Finds the rows of a roster that a submission could belong to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from optgrade.lms.names import id_key, indexed, listed, name_keys, squashed
from optgrade.lms.records import RosterRow
from optgrade.lms.roster import Roster
from optgrade.lms.systems import SYSTEMS
from optgrade.model.submissions import Submission

NOT_IN_FILE_NAMES = re.compile(r"""[`&<>"|':\\/]""")


@dataclass(frozen=True, eq=False)
class Candidates:
    submission: Submission
    owners: list[RosterRow] = field(default_factory=list)
    members: list[RosterRow] = field(default_factory=list)  # of the group that it is named after
    doubt: str = ""  # why it has no owner, if it has none

    @property
    def rows(self) -> list[RosterRow]:
        return list(dict.fromkeys(self.owners + self.members))


class RosterIndex:
    def __init__(self, roster: Roster) -> None:
        self.rows = rows = roster.rows
        self.lms = roster.lms
        self.pins = indexed(rows, lambda row: [id_key(row.pin)])
        self.pulled = indexed(rows, lambda row: [row.state.work])
        self.first_ids = indexed(rows, lambda row: [id_key(row.ids[0])])
        self.ids = indexed(rows, lambda row: map(id_key, row.ids))
        self.groups = indexed(rows, lambda row: [squashed(row.group)])

    # These two are the slowest to make, and needed only where an id matches nobody.
    @cached_property
    def mailboxes(self) -> dict[str, list[RosterRow]]:
        return indexed(self.rows, lambda row: (id_key(id.rpartition("@")[0]) for id in row.ids if "@" in id))

    @cached_property
    def names(self) -> dict[str, list[RosterRow]]:
        return indexed(self.rows, lambda row: name_keys(row.name))

    def candidates(self, submission: Submission) -> Candidates:
        pinned = self.pins.get(id_key(submission.id), [])
        if submission.pulled:  # the LMS has said whose it is
            return Candidates(submission, pinned + _unpinned(self.pulled.get(submission.id, [])))
        members = _unpinned(self._members(submission))
        by_id = [row for row in _unpinned(self._by_id(submission)) if not members or row in members]
        if pinned or members:
            return Candidates(submission, pinned + (by_id if len(by_id) == 1 else []), members)
        fitting = by_id or self._by_name(submission)
        if len(fitting) > 1:
            who = listed([f"{row.name} ({row.ids[0]})".strip() for row in fitting[:20]])
            return Candidates(submission, doubt=f"Could belong to any of {who}")
        if owners := _unpinned(fitting):
            return Candidates(submission, owners)
        if taken := fitting or self._by_id(submission):
            return Candidates(submission, doubt=f"Is set aside for {taken[0].pin}")
        return Candidates(submission, doubt="Matches no student in the roster")

    def _by_id(self, submission: Submission) -> list[RosterRow]:
        system = SYSTEMS.get(submission.lms)
        ids = (submission.id, *submission.aliases, *submission.readings)
        if system and submission.lms == self.lms and system.ids_exported:
            rows = [row for row in _look_up(self.first_ids, ids) if system.same_student(submission, row)]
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
        rows = list(dict.fromkeys(self._by_id_beside_name(name))) or self.names.get(squashed(name), [])
        if system and not rows:  # the site adds a number that the export does not have
            rows = self.names.get(squashed(re.sub(r"\w*\d{5}\w*", "", name)), [])
        return rows

    def _by_id_beside_name(self, name: str) -> Iterator[RosterRow]:
        """Some sites put a username or a student number beside the name."""
        parts = name.split()
        for position, part in enumerate(parts):
            rest = squashed("".join(parts[:position] + parts[position + 1 :]))
            unmistakable = len(part) > 4 and any(map(str.isdigit, part))
            for row in self.ids.get(id_key(part), []):
                fits = rest in name_keys(row.name) if row.name else unmistakable
                if fits:
                    yield row

    def _members(self, submission: Submission) -> list[RosterRow]:
        """Of the one group that the submission is named after."""
        label = submission.name or submission.id
        for name in (label, *label.split(" - ")):
            rows = self.groups.get(squashed(name), [])
            if len({row.group for row in rows}) > 1:  # such as "1.11" and "11.1"
                rows = [row for row in rows if NOT_IN_FILE_NAMES.sub("", row.group) == name]
            if len({row.group for row in rows}) == 1:
                return rows
        return []


def _unpinned(rows: list[RosterRow]) -> list[RosterRow]:
    return [row for row in rows if not row.pin]


def _look_up(index: dict[str, list[RosterRow]], ids: Sequence[str]) -> list[RosterRow]:
    return list(dict.fromkeys(row for id in ids for row in index.get(id_key(id), [])))
