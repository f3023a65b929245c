"""Downloads and grade exports of learning management systems in, and their upload files out."""

from optgrade.lms.downloads import read_downloads
from optgrade.lms.identity import joint_work, lasting_ids
from optgrade.lms.matching import match_students
from optgrade.lms.merge import for_another_assignment, merge_rosters
from optgrade.lms.names import squashed
from optgrade.lms.records import Download, Match, UploadMark, Uploads
from optgrade.lms.roster import Roster
from optgrade.lms.systems import read_roster
from optgrade.lms.uploads import build_uploads

__all__ = [
    "Download",
    "Match",
    "Roster",
    "UploadMark",
    "Uploads",
    "build_uploads",
    "for_another_assignment",
    "joint_work",
    "lasting_ids",
    "match_students",
    "merge_rosters",
    "read_downloads",
    "read_roster",
    "squashed",
]
