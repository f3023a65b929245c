"""Downloads and grade exports of learning management systems in, and their upload files out.

    read_downloads(paths, *, assignment, holds_answers, zone, ignore=())  # a context manager: Download
    read_roster(name, data) -> Roster
    Roster.column(*, assignment, title, column) -> Column | None  # UserError if it cannot tell which
    seat(handins, roster, *, zone) -> list[Seat]
    build_uploads(roster, marks, *, assignment, title, out_of, column) -> Uploads
"""

from optgrade.lms.records import Download, Handin, Mark, Seat, Uploads, supersedes

__all__ = ["Download", "Handin", "Mark", "Seat", "Uploads", "supersedes"]
