"""Downloads and grade exports of made-up students, as each LMS writes them.

A download builder takes {student: {file name: bytes}} and gives {name in the download: bytes}, for `zipped`
or `unzipped`. An export builder takes the students and gives the bytes of the roster.
"""

import csv
import io
import re
from dataclasses import dataclass
from datetime import datetime
from html import escape

from ruamel.yaml import YAML

from tests.support import zipped as zip_bytes


@dataclass(frozen=True)
class Student:
    given: str
    family: str
    login: str
    number: int  # the ids that an LMS gives them are made from it
    time: datetime = datetime(2027, 2, 3, 13, 15)  # of their attempt, in UTC
    late: bool = False
    grade: str = ""  # already in the LMS
    group: str = ""

    name = property(lambda self: f"{self.given} {self.family}")
    email = property(lambda self: f"{self.login}@example.edu")
    sid = property(lambda self: f"{20260000 + self.number:010}")
    canvas_id = property(lambda self: str(4100 + self.number))
    moodle_id = property(lambda self: str(52800 + self.number))
    brightspace_id = property(lambda self: str(31800 + self.number))


NORA = Student("Nora", "Quill", "nquill", 1)
OMAR = Student("Omar", "Vex", "o_vex", 2, datetime(2027, 2, 7, 9, 5), late=True)
ZOE = Student("Zoë", "Ångström-Li", "zoe.al", 3)
IDA = Student("Ida", "O'Marsh", "imarsh", 4)
CLASS = (NORA, OMAR, ZOE, IDA)


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zip_bytes(files))
    return path


def unzipped(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path


def table(lines, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(lines)
    return text.getvalue().encode(encoding)


def canvas_download(work, first_attachment=880000):
    files = {}
    for student, own in work.items():
        name = "".join(filter(str.isalnum, (student.family + student.given).lower())) + "_LATE" * student.late
        for file, data in own.items():
            files[f"{name}_{student.canvas_id}_{first_attachment + len(files)}_{file}"] = data
    return files


def canvas_export(students, title="Descent", maximum=10):
    identity = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    lines = [
        [*identity, "Quiz 1 (7001)", f"{title} (7002)", "Current Score"],
        ["", "", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", "5.00", f"{maximum:.2f}", "(read only)"],
        *([f"{s.family}, {s.given}", s.canvas_id, s.sid, s.login, "A", "4.50", s.grade, "90.00"] for s in students),
        ["Student, Test", "99999", "", "5f3c9a", "A", "", "", ""],
    ]
    return table(lines)


def moodle_download(work, separator="/"):
    """The separator is "/" since Moodle 4.1, "_/" before it, and "_" with folders turned off."""
    return {
        f"{student.name}_{student.moodle_id}_assignsubmission_file{separator}{file}": data
        for student, own in work.items()
        for file, data in own.items()
    }


MOODLE_HEADERS = {
    "en": "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments",
    "de": "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert "
    "werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar",
    "fr": "Identifiant,Nom complet,Adresse de courriel,Statut,Groupe,Note,Note maximale,La note peut être "
    "modifiée,Dernière modification (travail remis),Dernière modification (note),Feedback par commentaires",
}
MOODLE_CELLS = {  # the translated dates are all in February
    "en": ("Participant ", "Submitted for grading", ".", "Yes", "{0:%A}, {0.day} {0:%B %Y, %I:%M %p}"),
    "de": ("Teilnehmer/in", "Zur Bewertung abgegeben", ",", "Ja", "{0.day}. Februar {0:%Y, %H:%M}"),
    "fr": ("Participant", "Remis pour évaluation", ",", "Oui", "{0.day} février {0:%Y, %H:%M}"),
}


def moodle_export(students, title="Descent", maximum=10, absent=(), language="en", late=""):
    """`late` is what the status adds, as "2 days late"."""
    word, status, mark, yes, date = MOODLE_CELLS[language]
    lines = [MOODLE_HEADERS[language].split(",")]
    for s in students:
        time = "-" if s in absent else date.format(s.time)
        identity = [word + s.moodle_id, s.name, s.email, f"{status} - {late}" if late else status, s.group]
        lines.append([*identity, s.grade, f"{maximum}{mark}00", yes, time, "-", "See me"])
    return table(lines, "utf-8-sig")


def blackboard_download(work, title="Lab_1 descent"):
    files = {}
    for student, own in work.items():
        prefix = f"{title}_{student.login}_attempt_{student.time:%Y-%m-%d-%H-%M-%S}"
        sidecar = f"Name: {student.name} ({student.login})\nAssignment: {title}\n\nComments:\nNone.\n\nFiles:\n"
        for file, data in own.items():
            stored = f"{prefix}_{file.encode('ascii', 'backslashreplace').decode().replace(chr(92), '')}"
            sidecar += f"\tOriginal filename: {file}\n\tFilename: {stored}\n\n"
            files[stored] = data
        files[f"{prefix}.txt"] = sidecar.encode()
    return files


def blackboard_export(students, title="Descent", maximum=10, comment=None):
    """With a comment, the export of one column with its feedback."""
    header = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]
    header.append(f"{title} [Total Pts: {maximum} Score] |700123")
    if comment is None:
        header.append("Total [Total Pts: up to 15 Score] |700100")
    else:
        header += ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]
    rest = ["4.50"] if comment is None else ["staff only", "SMART_TEXT", comment, "HTML"]
    lines = ([s.family, s.given, s.login, s.sid, "2027-02-03 09:00:00", "Yes", s.grade, *rest] for s in students)
    return table([header, *lines], "utf-8-sig", quoting=csv.QUOTE_ALL)


def brightspace_download(work):
    files = {"index.html": b"<html>Comments</html>"}
    for s, own in work.items():
        time = f"{s.time:%b} {s.time.day}, {s.time.year} {int(f'{s.time:%I%M}')} {s.time:%p}"
        files |= {f"{s.brightspace_id}-90412 - {s.name} - {time}/{file}": data for file, data in own.items()}
    return files


def brightspace_export(students, title="Descent", maximum=10):
    grade = f"{title} Points Grade <Numeric MaxPoints:{maximum} Weight:5 Category:Labs CategoryWeight:20>"
    header = ["OrgDefinedId", "Username", "Last Name", "First Name", "Email", grade, "End-of-Line Indicator"]
    lines = ([f"#{s.sid}", f"#{s.login}", s.family, s.given, s.email, s.grade, "#"] for s in students)
    return table([header, *lines])


def gradescope_download(work):
    """A key of `work` may be a tuple of students: a group."""
    files, metadata = {}, {}
    for number, (key, own) in enumerate(work.items(), 9000):
        group = key if isinstance(key, tuple) else (key,)
        metadata[f"submission_{number}"] = {
            ":submitters": [{":name": s.name, ":sid": s.sid, ":email": s.email} for s in group],
            ":created_at": f"{group[0].time:%Y-%m-%d %H:%M:%S}.000000000 Z",
            ":results": {"score": 1, "tests": [{"name": "grad", "output": ":submitters:\n\n"}]},
            ":history": [{":created_at": "2027-01-01 00:00:00 Z"}],
        }
        files |= {f"submission_{number}/{file}": data for file, data in own.items()}
    YAML().dump(metadata, text := io.BytesIO())
    files["submission_metadata.yml"] = text.getvalue()
    return {f"assignment_55_export/{name}": data for name, data in files.items()}


def nbgrader_download(work, assignment="descent"):
    files = {}
    for s, own in work.items():
        sidecars = {"timestamp.txt": f"{s.time}.000000 UTC".encode(), "submission_secret.txt": b"c0ffee"}
        files |= {f"submitted/{s.login}/{assignment}/{name}": data for name, data in (own | sidecars).items()}
    return files


def class_list(students, title="", maximum=0):
    return table([["id", "name", "email"], *([s.sid, s.name, s.email] for s in students)])


# By LMS: its download, its export, and the attribute of Student that is a submission's id.
SYSTEMS = {
    "canvas": (canvas_download, canvas_export, "canvas_id"),
    "moodle": (moodle_download, moodle_export, "moodle_id"),
    "blackboard": (blackboard_download, blackboard_export, "login"),
    "brightspace": (brightspace_download, brightspace_export, "brightspace_id"),
    "gradescope": (gradescope_download, class_list, "sid"),
    "nbgrader": (nbgrader_download, class_list, "login"),
}
TIMED = ("blackboard", "brightspace", "gradescope", "nbgrader")  # their downloads say when work was handed in


def workbook(kind, *sheets):
    """The least that makes an "xlsx" or "ods" file. Each sheet is a table, whose numbers become numeric cells."""

    def rows(sheet, row, number, text):
        def cell(value):
            return (
                number.format(float(value)) if re.fullmatch(r"[1-9]\d*(\.\d+)?", value) else text.format(escape(value))
            )

        return "".join(f"<{row}>{''.join(map(cell, line))}</{row}>" for line in sheet)

    if kind == "ods":
        number = '<table:table-cell office:value-type="float" office:value="{}"/>'
        text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        tables = [
            f'<table:table table:name="S{n}">{rows(sheet, "table:table-row", number, text)}</table:table>'
            for n, sheet in enumerate(sheets)
        ]
        content = f"<office:document-content><office:body>{''.join(tables)}</office:body></office:document-content>"
        mimetype = "application/vnd.oasis.opendocument.spreadsheet"
        return zip_bytes({"mimetype": mimetype, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})
    space = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    files, listed, links = {}, "", ""
    for n, sheet in enumerate(sheets):
        data = rows(sheet, "row", "<c><v>{}</v></c>", '<c t="inlineStr"><is><t>{}</t></is></c>')
        files[f"xl/worksheets/s{n}.xml"] = f"<worksheet><sheetData>{data}</sheetData></worksheet>"
        listed += f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>'
        links += f'<Relationship Id="r{n}" Type="{space}/worksheet" Target="worksheets/s{n}.xml"/>'
    root = f'<Relationship Id="r" Type="{space}/officeDocument" Target="xl/workbook.xml"/>'
    files["_rels/.rels"] = f"<Relationships>{root}</Relationships>"
    files["xl/workbook.xml"] = f'<workbook xmlns:r="{space}"><sheets>{listed}</sheets></workbook>'
    files["xl/_rels/workbook.xml.rels"] = f"<Relationships>{links}</Relationships>"
    return zip_bytes(files)
