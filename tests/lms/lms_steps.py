"""The steps from a download to the upload files, with a stand-in for grading."""

import csv
import io
import zipfile
from zoneinfo import ZoneInfo

import msgspec

from optgrade import lms

ZONE = ZoneInfo("UTC")
ANSWER = b"def grad(theta): ..."
WORK = {"descent.ipynb": ANSWER}


def read(*paths, zone=ZONE, ignore=()):
    """The handins by id, the files of each, and the strays."""
    options = {"assignment": "descent", "holds_answers": lambda entry: b"def grad" in entry.read()}
    with lms.read_downloads(paths, zone=zone, ignore=ignore, **options) as download:
        stored = msgspec.json.encode({handin.id: handin for handin, _ in download.handins})
        files = {one.id: {e.name: e.unsafe or e.read() for e in own} for one, own in download.handins}
        assert len(files) == len(download.handins)
        return msgspec.json.decode(stored, type=dict[str, lms.Handin]), files, download.strays


def seats(path, export):
    roster = None if export is None else lms.read_roster("roster.csv", export)
    found = lms.seat(list(read(path)[0].values()), roster, zone=ZONE)
    assert len({seat.student for seat in found}) == len(found)
    return {seat.student: seat for seat in found}


def upload(path, export, totals=None, column=None):
    """The files as bytes, and the notes as one text. Work gets 85 of 100 unless `totals` says otherwise."""
    marks = [
        lms.Mark(
            seat,
            (totals or {}).get(student, 85 if seat.handin else None),
            lambda student=student: f"<p>For {student}</p>",
            lambda student=student: f"For {student}\nρ < 1",
        )
        for student, seat in seats(path, export).items()
    ]
    roster = None if export is None else lms.read_roster("roster.csv", export)
    uploads = lms.build_uploads(roster, marks, assignment="descent", title="Going down", out_of=100, column=column)
    files = {}
    for name, write in uploads.files.items():
        write(buffer := io.BytesIO())
        files[name] = buffer.getvalue()
    return files, "\n".join(uploads.notes)


def lines(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
