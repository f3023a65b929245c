"""Submission times. One that can be read in two ways is not read at all."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from optgrade.model.results import Hold
from optgrade.model.submissions import LATENESS

CLOCK = re.compile(r"(?<!\d)(\d\d?):(\d\d)")
NUMERIC_DATE = re.compile(r"(?<![\d:])(\d\d?)([-/.])(\d\d?)\2\d\d")
AMOUNT = re.compile(r"(\d{1,6})\s*([^\s\d,.]+)")
STAMP = re.compile(r"(\d{4}-\d\d-\d\d[ T][\d:.]+) ?(Z|[+-][\d:]+)? ?([\w/+-]*)")

_zone_names = cache(available_timezones)


def read_wall_time(text: str, zone: ZoneInfo) -> datetime | None:
    """A date and time of day in any language, such as `Dienstag, 3. März 2026, 14:05`."""
    clock, date = CLOCK.search(text), NUMERIC_DATE.search(text)
    if not clock or int(clock[2]) > 59:
        return None
    dotted = date is not None and date[2] == "."  # nobody puts the month first with dots
    if date and not dotted and _either_could_be_the_month(int(date[1]), int(date[3])):
        return None
    # A class has thousands of minutes but few hours, and each parse takes milliseconds.
    hour = _parse(f"{text[: clock.start(2)]}00{text[clock.end(2) :]}", dotted)
    return hour and hour.replace(minute=int(clock[2]), tzinfo=hour.tzinfo or zone)


def _either_could_be_the_month(first: int, second: int) -> bool:
    return first != second and max(first, second) <= 12


@cache
def _parse(text: str, day_first: bool) -> datetime | None:
    import dateparser

    order = {"DATE_ORDER": "DMY"} if day_first else {}
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], **order}
    parsed: datetime | None = dateparser.parse(text, settings=settings)
    return parsed


def read_stamp(text: str, zone: ZoneInfo) -> datetime | None:
    """A time written by a program, such as `2026-03-03 14:05:09.123 UTC`. Without a zone it is in UTC."""
    if not (stamp := STAMP.fullmatch(text.strip())):
        return None
    try:
        time = datetime.fromisoformat(stamp[1] + (stamp[2] or ""))
    except ValueError:
        return None
    if time.tzinfo or stamp[3] in ("", "UTC", "GMT"):
        return time.replace(tzinfo=time.tzinfo or UTC)
    if "/" in stamp[3] and stamp[3] in _zone_names():
        return time.replace(tzinfo=ZoneInfo(stamp[3]))
    # An abbreviation such as CST names several zones, so only the course's own is understood.
    local = (time.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    return next((time for time in local if time.tzname() == stamp[3]), None)


def read_duration(text: str) -> tuple[timedelta, timedelta] | None:
    """The least and the most that words such as `2 days 3 hours late` can mean, in any language."""
    parts = [(int(number), _unit(word)) for number, word in AMOUNT.findall(text)]
    total, smallest = timedelta(), None
    for number, unit in parts:
        if unit is None:
            return None
        total, smallest = total + number * unit, unit
    return (total, total + smallest) if smallest else None


@cache
def _unit(word: str) -> timedelta | None:
    import dateparser

    base = datetime(2001, 6, 1)
    moved = dateparser.parse(f"1 {word}", settings={"RELATIVE_BASE": base, "PARSERS": ["relative-time"]})
    return abs(base - moved) if moved else None


def doubts_of_time(text: str, time: datetime | None) -> tuple[Hold, ...]:
    """The hold for a time that was there but could not be read."""
    if time or not text.strip():
        return ()
    return (Hold(LATENESS, f"The submission time {text.strip()[:60]!r} is unclear, so lateness was not judged."),)
