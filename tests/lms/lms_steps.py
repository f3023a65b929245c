"""The steps from a download to the upload files, with a stand-in for grading."""

import csv
import io
import zipfile
from zoneinfo import ZoneInfo

import msgspec

from optgrade import lms
from optgrade.model.submissions import Submission

ZONE = ZoneInfo("UTC")
ANSWER = b"def grad(theta): ..."
WORK = {"descent.ipynb": ANSWER}


def read(*paths, zone=ZONE, ignore=()):
    """The submissions by id, the files of each, and the strays."""
    options = {"assignment": "descent", "holds_answers": lambda entry: b"def grad" in entry.read()}
    with lms.read_downloads(paths, zone=zone, ignore=ignore, **options) as download:
        stored = msgspec.json.encode({submission.id: submission for submission, _ in download.submissions})
        files = {one.id: {e.name: e.unsafe or e.read() for e in own} for one, own in download.submissions}
        assert len(files) == len(download.submissions)
        return msgspec.json.decode(stored, type=dict[str, Submission]), files, download.strays


def matches(path, export):
    roster = None if export is None else lms.read_roster("roster.csv", export)
    found = lms.match_students(list(read(path)[0].values()), roster, zone=ZONE)
    assert len({match.student for match in found}) == len(found)
    return {match.student: match for match in found}


def upload(path, export, totals=None, column=None):
    """The files as bytes, and the notes as one text. Work gets 85 of 100 unless `totals` says otherwise."""
    marks = [
        lms.UploadMark(
            match,
            (totals or {}).get(student, 85 if match.submission else None),
            lambda student=student: f"<p>For {student}</p>",
            lambda student=student: f"For {student}\nρ < 1",
            lambda match=match: f"<p>On the work {match.submission.id}</p>",
            lambda match=match: f"On the work {match.submission.id}",
        )
        for student, match in matches(path, export).items()
    ]
    roster = None if export is None else lms.read_roster("roster.csv", export)
    uploads = lms.build_uploads(roster, marks, assignment="descent", title="Going down", out_of=100, column=column)
    files = {}
    for name, write in uploads.files.items():
        write(buffer := io.BytesIO())
        files[name] = buffer.getvalue()
    return files, "\n".join(uploads.notes)


def lines(data):
    text = data.decode("utf-8-sig")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
