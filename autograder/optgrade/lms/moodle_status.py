"""What a Moodle worksheet says about each student's work.

Its times are in the time zone of whoever downloaded it, and it names none. But its Status, such as
`Submitted for grading - 2 days 3 hours late - Graded`, has Moodle's own account of lateness to check them by.
"""

import re
from collections import Counter
from dataclasses import replace

from optgrade.lms.records import LmsState
from optgrade.lms.sheet import ABSENT
from optgrade.lms.times import CLOCK, read_duration
from optgrade.model.results import Hold
from optgrade.model.students import StatedLateness
from optgrade.model.submissions import LATENESS

DRAFT = Hold("draft", "Moodle shows this as a draft that was never submitted.")
WITHDRAWN = Hold("withdrawn", "Moodle shows no submission: it was withdrawn, or the roster is older than the work.")
REOPENED = Hold(LATENESS, "The attempt was reopened, so the worksheet no longer has the time of this work.")

IS_SUBMITTED = re.compile(r"submitted|zur bewertung abgegeben|remis pour|enviado para|ingestuurd|consegnato", re.I)
IS_DRAFT = re.compile(r"draft|entwurf|brouillon|borrador|concept|bozza|rascunho", re.I)
IS_REOPENED = re.compile(r"reopened|erneut geöffnet|wieder ?(er|ge)öffnet|r[ée]?ouvert|reab[i]?ert|heropend", re.I)
IS_ABSENT = re.compile(r"no submission|no attempt|keine abgabe|pas de travail|sin entrega", re.I)
IS_EARLY = re.compile(r"early|zu früh|vor dem|en avance|antes", re.I)


def read_states(lines: list[list[str]], *, status: int, submitted: int, due: int) -> list[LmsState]:
    """One for each line. The other arguments are columns."""
    times = [line[submitted].strip("-") for line in lines]
    phrases = [line[status].split(" - ") for line in lines]
    usual = _usual_status([own[0] for own, time in zip(phrases, times, strict=True) if time])
    has_deadline = due != ABSENT or any(_amount_late(own) or _extension(own) for own in phrases)
    states = []
    for line, own, time in zip(lines, phrases, times, strict=True):
        state = LmsState("moodle", time, _extension(own) or line[due].strip("-"), _lateness(own, has_deadline))
        if IS_REOPENED.match(own[0]):
            state = replace(state, submitted="", reopened=True, holds=(REOPENED,))
        elif IS_DRAFT.match(own[0]):
            state = replace(state, holds=(DRAFT,))
        elif IS_ABSENT.match(own[0]) or (not time and not IS_SUBMITTED.match(own[0])):
            state = replace(state, submitted="", holds=(WITHDRAWN,))
        elif own[0] != usual and not IS_SUBMITTED.match(own[0]):
            reason = f"Moodle shows {own[0][:80]!r} where most have {usual[:80]!r}. Is it a draft, or reopened?"
            state = replace(state, holds=(Hold("status", reason),))
        states.append(state)
    return states


def _usual_status(statuses: list[str]) -> str:
    """In a language that is not known, most students' status is taken to mean "submitted"."""
    known = [status for status in statuses if IS_SUBMITTED.match(status)]
    unknown = [
        status for status in statuses if not any(sign.match(status) for sign in (IS_DRAFT, IS_REOPENED, IS_ABSENT))
    ]
    return next((status for status, _ in Counter(known or unknown).most_common(1)), "")


def _extension(phrases: list[str]) -> str:
    """The date in `Extension granted until: Friday, 5 March 2027, 11:59 PM`."""
    dated = next((phrase for phrase in phrases if CLOCK.search(phrase)), "")
    return re.sub(r"^\D*?[:：]\s*", "", dated)


def _amount_late(phrases: list[str]) -> str:
    amounts = [phrase for phrase in phrases if re.search(r"\d", phrase) and not CLOCK.search(phrase)]
    return next((amount for amount in amounts if not IS_EARLY.search(amount)), "")


def _lateness(phrases: list[str], has_deadline: bool) -> StatedLateness:
    amount = _amount_late(phrases)
    if not amount:
        return StatedLateness("not late", (0, 0), has_deadline)
    span = read_duration(amount)
    # Moodle rounds down, so "2 days" is in the third day.
    seconds = (span[0].total_seconds() + 1, span[1].total_seconds()) if span else None
    return StatedLateness(amount[:80], seconds, has_deadline)
