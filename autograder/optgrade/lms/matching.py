"""Matches submissions to students. In any doubt a submission is nobody's, and the TA is told how to settle it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from optgrade.lms.candidates import Candidates, RosterIndex
from optgrade.lms.names import grouped, listed
from optgrade.lms.records import Match, RosterRow
from optgrade.lms.roster import Roster
from optgrade.lms.sheet import PIN
from optgrade.lms.systems import SYSTEMS
from optgrade.lms.times import doubts_of_time, read_wall_time
from optgrade.model.submissions import Submission, supersedes


def match_students(submissions: Sequence[Submission], roster: Roster | None, *, zone: ZoneInfo) -> list[Match]:
    """A match for every student in the roster and for every submission that matches none."""
    if roster is None:
        return _distinct([_unmatched(submission) for submission in submissions if not submission.pulled])
    index = RosterIndex(roster)
    candidates = _without_replaced([index.candidates(submission) for submission in submissions], zone)
    candidates = _latest_of_each_group(candidates)
    # A student's own work comes before their group's.
    claims = grouped((row, found) for found in candidates for row in found.members)
    claims |= grouped((row, found) for found in candidates for row in found.owners)
    matches = []
    for found in candidates:
        won = [row for row in found.rows if claims[row] == [found]]
        matches += [_matched(found, row, roster, zone) for row in won]
        if not won:
            rivals = claims[found.rows[0]][:20] if found.rows else []
            matches.append(_in_doubt(found, [other.submission.id for other in rivals if other is not found]))
    expected = [row for row in roster.rows if not row.placeholder and not row.dropped]
    matches += [_without_work(row) for row in expected if len(claims.get(row, ())) != 1]
    return _distinct(matches)


def _without_replaced(candidates: list[Candidates], zone: ZoneInfo) -> list[Candidates]:
    """Work may have come from one LMS both by a pull and by a download. The pulled counts unless it is older."""
    pulled = {row: found for found in candidates if found.submission.pulled for row in found.owners}
    # What was pulled for a group since dissolved, or under a pseudonym, is no longer anybody's.
    replaced = {found for found in candidates if found.submission.pulled and not found.owners}
    for found in candidates:
        for row in found.rows:
            other = pulled.get(row, found)
            if other is not found and other.submission.lms == found.submission.lms:
                replaced.add(other if _is_newer(found.submission, row, other.submission, zone) else found)
    return [found for found in candidates if found not in replaced]


def _is_newer(downloaded: Submission, row: RosterRow, pulled: Submission, zone: ZoneInfo) -> bool:
    time = read_wall_time(row.state.submitted, zone)
    if time and pulled.submitted:
        return time > pulled.submitted + timedelta(minutes=1)
    return downloaded.attempt > pulled.attempt


def _latest_of_each_group(candidates: list[Candidates]) -> list[Candidates]:
    """A group's attempts may be filed under different members."""
    attempts = grouped((tuple(found.members), found.submission) for found in candidates if found.members)
    latest = []
    for found in candidates:
        others = [other for other in attempts.get(tuple(found.members), ()) if other is not found.submission]
        if all(supersedes(found.submission, other) for other in others):
            latest.append(found)
    return latest


def _unmatched(submission: Submission, *problems: str) -> Match:
    ids = (submission.id, *submission.aliases)
    return Match(submission.id, submission.name, ids, submission, submission.submitted, problems)


def _in_doubt(found: Candidates, rivals: list[str]) -> Match:
    doubt = f"Is for the same student as {listed(rivals)}" if rivals else found.doubt
    remedy = (
        f"match it in `optgrade serve`, or add a column {PIN} to the roster "
        f"and put {found.submission.id} in the right student's row"
    )
    return _unmatched(found.submission, f"{doubt}, so its mark is not uploaded. To settle it, {remedy}.")


def _matched(found: Candidates, row: RosterRow, roster: Roster, zone: ZoneInfo) -> Match:
    submission, state = found.submission, row.state
    shared = len(found.rows) > 1 or bool(found.members)
    student = row.ids[0] if shared or submission.pulled else submission.id
    system = SYSTEMS.get(submission.lms)
    downloaded_as_one = system is not None and system.one_mark_per_group and submission.lms == roster.lms
    match = Match(
        student,
        row.name or submission.name,
        (student, submission.id, *submission.aliases, *row.ids),
        submission,
        submission.submitted,
        state.notes,
        row,
        holds=state.holds if submission.lms == state.lms else (),
        due=state.due or read_wall_time(state.due_text, zone),
        one_mark_per_group=shared and (state.one_mark_per_group if submission.pulled else downloaded_as_one),
    )
    if submission.submitted or submission.pulled:
        return match
    time = read_wall_time(state.submitted, zone)
    holds = (*match.holds, *doubts_of_time(state.submitted, time))
    return replace(match, submitted=time, lateness=state.lateness, holds=holds)


def _without_work(row: RosterRow) -> Match:
    problems = list(row.state.notes)
    if row.pin:
        problems.append(f"The roster's {PIN} column says {row.pin}, but no submission has that id.")
    if row.state.submitted:
        problems.append(f"The roster shows a submission ({row.state.submitted}), but no file was matched to it.")
    return Match(row.ids[0], row.name, row.ids, None, None, tuple(problems), row)


def _distinct(matches: list[Match]) -> list[Match]:
    """No key or alias names two students. A submission keeps its id, as the gradebook knows it by that."""
    named_by_work_first = sorted(
        matches, key=lambda match: not match.submission or match.submission.id != match.student
    )
    by_key: dict[str, Match] = {}
    for match in named_by_work_first:
        key = match.student
        while key in by_key:
            key += " (roster)"
        by_key[key] = match
    uses = Counter(alias for match in matches for alias in set(match.aliases))
    distinct = []
    for key, match in sorted(by_key.items()):
        own = [alias for alias in match.aliases if uses[alias] == 1]
        distinct.append(replace(match, student=key, aliases=tuple(dict.fromkeys([key, *own]))))
    return distinct
