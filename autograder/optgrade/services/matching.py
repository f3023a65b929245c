"""Matches an assignment's submissions to the rosters and to the term's students, and stores who is who."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from optgrade import lms
from optgrade.gradebook.format_1 import OLD_TIMES
from optgrade.gradebook.history import History, counting, histories
from optgrade.gradebook.marks import matter_without_work
from optgrade.gradebook.store import Gradebook
from optgrade.gradebook.students import Id
from optgrade.model.decisions import EVERYONE, Decision, Kind
from optgrade.model.results import Hold
from optgrade.model.students import Participant
from optgrade.model.submissions import LATENESS
from optgrade.services.rosters import merged_roster

Times = dict[str, dict[str, datetime]]  # by student, then by the digest of their work: the time that a roster gave
STALE_TIME = Hold(LATENESS, "The work is new, but the roster's time is not. Pass a new export as --roster.")
DROPPED = "Not in the latest roster, so left out of the grade file. Have they dropped the course?"


@dataclass(frozen=True)
class Matched:
    """What the upload files are made from."""

    roster: lms.Roster | None
    column: str | None
    matches: dict[str, lms.Match]  # by the participant's key


def match_class(book: Gradebook, name: str) -> Matched:
    assignment = book.assignment(name)
    policy, submitted = assignment.policy, histories(book, name)
    roster, column = merged_roster(book, policy, set(submitted))
    decisions = book.decisions(name)
    roster = roster and _with_staff_matches(roster, decisions)
    submissions = [counting(history).submission for history in submitted.values()]
    matches = lms.match_students(submissions, roster, zone=policy.timezone)
    overridden = {(each.student, each.work) for each in decisions if each.kind is Kind.OVERRIDE}
    matches = [_apart_from_group(match, submitted, overridden) for match in matches]

    times = book.setting(name, "times", Times) or {}
    settled = book.setting(name, OLD_TIMES, dict[str, datetime]) or {}
    excused = roster.excused(assignment=name, title=policy.title, column=column) if roster else set()
    participants = []
    for match in matches:
        participant = replace(_participant(match), unmatched=bool(roster) and match.row is None)
        if match.lateness and not match.lateness.has_deadline and settled.get(match.student) == match.submitted:
            participant = replace(participant, stated_lateness=None)  # the LMS's silence does not reopen an old mark
        if match.submission and match.submitted and not match.submission.submitted:
            seen = times.setdefault(match.student, {})
            participant = _with_roster_time(participant, match.submitted, submitted[match.submission.id], seen)
        if match.row in excused:
            participant = replace(participant, excused=True)
        participants.append(participant)
    book.set(name, "times", times)

    ids = [lms.lasting_ids(match) for match in matches]
    students = book.students.recognise(name, ids)
    # One whom no id tells apart, such as a namesake, keeps the number that they had here.
    taken = set(students)
    before = {each.key: each.student for each in book.students.participants(name) if each.student not in taken}
    known = []
    for participant, student in zip(participants, students, strict=True):
        known.append(replace(participant, student=student or before.get(participant.key, 0)))
    book.students.set_participants(name, _with_decided(book, name, list(zip(known, ids, strict=True))))

    timed = any(participant.submitted for participant in participants)
    unknown = [section for section in policy.due_by_section if not any(each.is_in(section) for each in participants)]
    book.set_assignment(replace(assignment, timed=timed, unknown_sections=tuple(unknown)))
    return Matched(roster, column, {match.student: match for match in matches})


def _with_staff_matches(roster: lms.Roster, decisions: list[Decision]) -> lms.Roster:
    """A match that staff decided works as an entry in the roster's Handin column does."""
    latest = {decision.student: decision for decision in decisions if decision.kind is Kind.MATCH}
    pins = {student: decision.work for student, decision in latest.items() if not decision.undoes}
    rows = [dataclasses.replace(row, pin=pins[row.ids[0]]) if row.ids[0] in pins else row for row in roster.rows]
    return dataclasses.replace(roster, rows=rows)


def _apart_from_group(match: lms.Match, submitted: dict[str, History], overridden: set[tuple[str, str]]) -> lms.Match:
    """A Moodle group may have a student's number. An override that it got before there was a roster is not theirs."""
    if match.student not in submitted:
        return match
    own = {stored.digest for stored in submitted[match.submission.id]} if match.submission else set()
    others = {stored.digest for stored in submitted[match.student]} - own
    if not any((match.student, work) in overridden for work in others):
        return match
    key = f"{match.student} (roster)"
    return dataclasses.replace(match, student=key, aliases=(key, *match.aliases[1:]))


def _participant(match: lms.Match) -> Participant:
    participant = Participant(
        key=match.student,
        name=match.name,
        ids=match.aliases,
        submitter=match.submission.id if match.submission else None,
        submitted=match.submitted,
        problems=match.problems,
        holds=match.holds,
        due=match.due,
        stated_lateness=match.lateness,
        one_mark_per_group=match.one_mark_per_group,
    )
    if (row := match.row) is None:
        return participant
    return replace(
        participant,
        section=row.section,
        group=row.group,
        excused=row.state.excused,
        problems=(*match.problems, DROPPED) if row.dropped else match.problems,
    )


def _with_roster_time(
    participant: Participant, time: datetime, history: History, seen: dict[str, datetime]
) -> Participant:
    """A roster has the time of the student's last upload only, and may be older than the download."""
    counts = counting(history)
    is_last = counts is history[0]
    if counts.digest in seen and not (is_last and counts.digest == list(seen)[-1]):
        return replace(participant, submitted=seen[counts.digest], stated_lateness=None)
    if counts.digest not in seen and (not is_last or any(time <= earlier for earlier in seen.values())):
        return replace(participant, submitted=None, holds=(*participant.holds, STALE_TIME))
    seen[counts.digest] = time
    return participant


def _with_decided(
    book: Gradebook, name: str, participants: list[tuple[Participant, list[Id]]]
) -> list[tuple[Participant, list[Id]]]:
    """A decision may name a student by an id that only another assignment knows, or who has handed nothing in."""
    claimed = {EVERYONE, *(id for participant, _ in participants for id in participant.ids)}
    positions = {participant.student: position for position, (participant, _) in enumerate(participants)}
    for id in sorted({decision.student for decision in book.decisions(name)} - claimed):
        known = book.students.known_by(id)
        if known is None or not matter_without_work(book.decisions(name, [id])):
            continue
        student, lasting = known
        if student.number not in positions:
            positions[student.number] = len(participants)
            participants.append((Participant(id, student.name, (), student.number, section=student.section), lasting))
        participant, lasting = participants[positions[student.number]]
        participants[positions[student.number]] = replace(participant, ids=(*participant.ids, id)), lasting
    return participants
