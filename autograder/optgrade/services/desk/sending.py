"""What is about to go out: the upload files, and what they would change in the LMS."""

from dataclasses import dataclass

from optgrade.errors import UserError
from optgrade.lms.scores import same_score
from optgrade.services.assignment_files import GRADES, UPLOAD, Upload
from optgrade.services.desk.classes import Class, Entry
from optgrade.services.desk.desk import Desk
from optgrade.services.term import Term


@dataclass(frozen=True)
class Change:
    entry: Entry
    before: float | None  # in the LMS's export
    after: float


@dataclass(frozen=True)
class Outgoing:
    current: bool  # the files have every change; until then the rest is not to be shown
    upload: Upload
    changes: list[Change]
    unchanged: int


def outgoing(term: Term, students: Class) -> Outgoing:
    upload = term.book.setting(students.name, UPLOAD, Upload)
    if upload is None or students.name in term.book.unwritten():
        return Outgoing(False, Upload(), [], 0)
    changes = []
    for entry in students.entries.values():
        before, after = upload.before.get(entry.mark.student), upload.after.get(entry.mark.student)
        if after is not None and not same_score(before, after):
            changes.append(Change(entry, before, after))
    changes.sort(key=lambda change: change.before is None)  # a mark that is replaced matters most
    return Outgoing(True, upload, changes, len(upload.after) - len(changes))


def download(desk: Desk, name: str, file: str) -> bytes:
    """grades.csv or one of the upload files, once it has every change."""
    desk.write_files()
    with desk.reading() as term:
        upload = term.book.setting(name, UPLOAD, Upload) or Upload()
    if file not in (GRADES, *upload.files):
        raise UserError(f"There is no {file} any more. Reload the page.")
    return (term.outputs(name) / (file if file == GRADES else f"upload/{file}")).read_bytes()
