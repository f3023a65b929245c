"""The ids by which a student is recognised from one assignment to the next."""

from optgrade.lms.records import Match
from optgrade.lms.systems import SYSTEMS
from optgrade.model.submissions import Submission


def lasting_ids(match: Match) -> list[tuple[str, str]]:
    """Pairs of an LMS and an id in it, the surest first. The LMS is "" for a login, an email or a name."""
    ids = []
    if match.row:
        if match.row.account:
            ids.append(match.row.account)
        ids += [("", id) for id in match.row.public_ids]
    submission = match.submission
    if submission and submission.id == match.student and not submission.pulled:  # not a group's, and no made-up id
        system = SYSTEMS.get(submission.lms)
        if system is None or system.ids_last:
            ids.append((system.name if system and system.internal_ids else "", submission.id))
            ids += [("", alias) for alias in submission.aliases]
    if match.name and not ids:
        ids.append(("", match.name))
    return list(dict.fromkeys(ids))


def joint_work(submission: Submission) -> object:
    """Equal for the copies of a group's work, where a download has one for each member."""
    system = SYSTEMS.get(submission.lms)
    return submission.lms, system.joint_id(submission) if system else submission.id
