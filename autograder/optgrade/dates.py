"""Dates as staff type them."""

import re
import warnings
from datetime import datetime, tzinfo

from dateutil import parser

EXAMPLE = "write it like 2027-02-05 23:59"


def parse_date(text: str, zone: tzinfo) -> datetime:
    """A day with no time means its end. Raises ValueError, with the remedy, rather than guess."""
    year_first = bool(re.match(r"\s*\d{4}\D", text))
    try:
        with warnings.catch_warnings(action="error"):  # a zone's name that is unknown must not be dropped
            readings = {
                parser.parse(text, default=datetime(year, month, day), dayfirst=day_first and not year_first)
                for year, month, day, day_first in [(2000, 1, 1, False), (2004, 3, 2, True)]
            }
            timeless = parser.parse(text, default=datetime(2000, 1, 1, 1)).hour != min(readings).hour
    except (ValueError, OverflowError, Warning):
        raise ValueError(f"{text!r} is not a date with a known time zone: {EXAMPLE}") from None
    if len(readings) > 1:
        raise ValueError(f"{text!r} could mean more than one day: {EXAMPLE}")
    moment: datetime = readings.pop()
    if timeless:
        moment = moment.replace(hour=23, minute=59, second=59)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
