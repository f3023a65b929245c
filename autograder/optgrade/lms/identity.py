"""The ids by which a student is recognised from one assignment to the next."""

from optgrade.lms.records import Match
from optgrade.lms.systems import SYSTEMS


def lasting_ids(match: Match, roster_lms: str) -> list[tuple[str, str]]:
    """Each id after the LMS that it belongs to, which is "" for one that anybody may use. The surest come first."""
    ids = []
    if match.row:
        system = SYSTEMS.get(roster_lms)
        public = match.row.ids
        if system and not system.ids_last:
            public = public[2:]  # the first two are the participant's number
        elif system and system.internal_ids and system.ids_exported and match.row.cells:
            ids.append((system.name, public[0]))
            public = public[1:]
        ids += [("", id) for id in public]
    submission = match.submission
    if submission and submission.id == match.student:  # otherwise it is a group's
        system = SYSTEMS.get(submission.lms)
        if system is None or system.ids_last:
            ids.append((system.name if system and system.internal_ids else "", submission.id))
            ids += [("", alias) for alias in submission.aliases]
    if match.name and not ids:
        ids.append(("", match.name))
    return list(dict.fromkeys(ids))
