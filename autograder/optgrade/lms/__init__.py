"""Downloads and grade exports of learning management systems in, and their upload files out."""

from optgrade.lms.downloads import read_downloads
from optgrade.lms.names import name_keys, squashed
from optgrade.lms.records import Download, Handin, Mark, Seat, Uploads, supersedes
from optgrade.lms.roster import Roster
from optgrade.lms.seating import seat
from optgrade.lms.systems import read_roster
from optgrade.lms.uploads import build_uploads

__all__ = [
    "Download",
    "Handin",
    "Mark",
    "Roster",
    "Seat",
    "Uploads",
    "build_uploads",
    "name_keys",
    "read_downloads",
    "read_roster",
    "seat",
    "squashed",
    "supersedes",
]
