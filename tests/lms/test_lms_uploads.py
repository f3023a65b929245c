import ast
import re
from dataclasses import replace

import made_up
import nbformat
import pytest
from lms_steps import ANSWER, WORK, lines, members, upload
from made_up import CLASS, NORA, OMAR, SYSTEMS, ZOE, zipped

from optgrade.errors import UserError


@pytest.fixture
def week(tmp_path):
    """Nora scores 85 and Omar 0. Zoë's work has no mark, and Ida handed nothing in."""

    def run(lms, export=None, **options):
        download, usual, id = SYSTEMS[lms]
        path = zipped(tmp_path / "d.zip", download({NORA: WORK, OMAR: WORK, ZOE: WORK}))
        totals = {getattr(OMAR, id): 0, getattr(ZOE, id): None} | options.pop("totals", {})
        return upload(path, export or usual(CLASS), totals, **options)

    return run


def test_canvas_grades(week):
    files, notes = week("canvas")
    assert files["canvas-grades.csv"].decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Descent (7002)",
        '"Quill, Nora",4101,0020260001,nquill,A,8.5',
        '"Vex, Omar",4102,0020260002,o_vex,A,0',
    ]
    assert "they have no mark: Ångström-Li, Zoë (4103)" in notes


@pytest.mark.parametrize("cell", ["EX", "N/A"])
def test_canvas_keeps_an_excuse(week, cell):
    files, notes = week("canvas", made_up.canvas_export([replace(NORA, grade=cell), OMAR]))
    assert [line[1] for line in lines(files["canvas-grades.csv"])] == ["ID", "4102"]
    assert re.search(r"Canvas.*: Quill, Nora \(4101\)", notes)


def test_canvas_title_that_reads_as_a_total(week):
    files, _ = week("canvas", made_up.canvas_export(CLASS, "Final Score"), column="7002")
    assert lines(files["canvas-grades.csv"])[0][-1] == "Final-Score (7002)"


def test_canvas_feedback_opens_as_the_submitted_file(tmp_path):
    names = [
        "quill_4101_880210_report.pdf",
        "quill_4101_880211_hw.ipynb",
        "vex_LATE_4102_880212_linkedlist.py",
        "lab_7_4103_880213_all.zip",
        "anon_aB3x9_880214_hw.ipynb.txt",
        "marsh_4104_text.html",
        "li_4105_880215_scan.pdf",
    ]
    files, notes = upload(zipped(tmp_path / "d.zip", dict.fromkeys(names, ANSWER)), None)
    feedback = members(files["canvas-feedback.zip"])
    notebook = nbformat.reads(feedback.pop("quill_4101_880211_feedback.ipynb").decode(), 4)
    nbformat.validate(notebook)
    assert notebook.cells[0].outputs[0].data["text/html"] == "<p>For 4101</p>"
    script = feedback.pop("vex_4102_880212_feedback.py")
    assert (ast.parse(script).body, b"# For 4102" in script) == ([], True)
    assert members(feedback.pop("lab7_4103_880213_feedback.zip")) == {"feedback.html": b"<p>For 4103</p>"}
    assert list(feedback) == ["anon_aB3x9_880214_feedback.txt"]
    assert "could open: marsh (4104), li (4105)" in notes


def test_the_roster_settles_a_canvas_name_with_two_readings(tmp_path):
    path = zipped(tmp_path / "d.zip", {"team_2027_4101_880213_a.py": ANSWER})
    files, _ = upload(path, made_up.canvas_export(CLASS))
    assert lines(files["canvas-grades.csv"])[1][1] == "4101"
    assert list(members(files["canvas-feedback.zip"])) == ["team2027_4101_880213_feedback.py"]


@pytest.mark.parametrize(
    ("language", "header", "word"),
    [
        ("en", ["Identifier", "Full name", "Grade", "Last modified (grade)"], "Participant "),
        ("de", ["ID", "Vollständiger Name", "Bewertung", "Zuletzt geändert (Bewertung)"], "Teilnehmer/in"),
        ("fr", ["Identifiant", "Nom complet", "Note", "Dernière modification (note)"], "Participant"),
    ],
)
def test_moodle_worksheet_and_feedback(week, language, header, word):
    files, notes = week("moodle", made_up.moodle_export(CLASS, language=language), totals={"52802": 110})
    assert lines(files["moodle-grades.csv"]) == [
        header,
        [f"{word}52801", "Nora Quill", "8.5", "-"],
        [f"{word}52802", "Omar Vex", "10", "-"],
    ]
    assert members(files["moodle-feedback.zip"]) == {
        f"{s.name}_{s.moodle_id}_assignsubmission_file_/feedback.html": f"<p>For {s.moodle_id}</p>".encode()
        for s in (NORA, OMAR, ZOE)
    }
    assert notes.index("moodle-grades.csv") < notes.index("Lowered to 10") < notes.index("moodle-feedback.zip")


def test_a_locked_moodle_grade_is_pointed_out(week):
    files, notes = week("moodle", made_up.moodle_export(CLASS).replace(b"Yes", b"No", 1))
    assert [line[0] for line in lines(files["moodle-grades.csv"])[1:]] == ["Participant 52802"]
    assert "locked the grade: Nora Quill (52801)" in notes


def test_moodle_course_gradebook(week):
    header = ["First name", "Last name", "ID number", "Email address", "Assignment: Descent (Real)"]
    rows = ([s.given, s.family, "", s.email, "-", "1800000000"] for s in CLASS)
    files, notes = week("moodle", made_up.table([[*header, "Last downloaded from this course"], *rows]))
    assert lines(files["moodle-gradebook-grades.csv"]) == [header[3:], [NORA.email, "85"], [OMAR.email, "0"]]
    assert "no maximum" in notes


def test_blackboard_grades(week):
    files, _ = week("blackboard")
    assert list(files) == ["blackboard-grades.csv"]
    assert files["blackboard-grades.csv"].decode("utf-8-sig").splitlines() == [
        '"Last Name","First Name","Username","Student ID","Descent [Total Pts: 10 Score] |700123"',
        '"Quill","Nora","nquill","0020260001","8.5"',
        '"Vex","Omar","o_vex","0020260002","0"',
    ]


def test_blackboard_feedback_follows_a_comment_and_replaces_its_own(week):
    def cells(comment):
        files, _ = week("blackboard", made_up.blackboard_export(CLASS, comment=comment))
        return lines(files["blackboard-grades.csv"])[1][-4:]

    notes, _, feedback, form = cells("See me")
    assert (notes, form) == ("staff only", "HTML")
    assert feedback.startswith("See me")
    assert "ρ &lt; 1" in feedback
    assert cells(feedback)[2] == feedback


def test_blackboard_translated_and_without_leading_zeros(tmp_path):
    path = zipped(tmp_path / "d.zip", made_up.blackboard_download({replace(NORA, login="0042"): WORK}))
    header = ["Nachname", "Vorname", "Benutzername", "Descent [Gesamtpunkte: 10 Punktzahl] |7"]
    files, _ = upload(
        path, made_up.table([header, ["Quill", "Nora", "42", ""], ["Vex", "Omar", "43", "1,50"]], delimiter=";")
    )
    assert lines(files["blackboard-grades.csv"]) == [header, ["Quill", "Nora", "0042", "8,5"]]


def test_brightspace_grades_and_feedback(week):
    files, _ = week("brightspace")
    header, *rows = lines(files["brightspace-grades.csv"])
    assert header[:2] + header[3:] == ["OrgDefinedId", "Username", "End-of-Line Indicator"]
    assert header[2].startswith("Descent Points Grade <Numeric MaxPoints:10")
    assert rows == [["#0020260001", "#nquill", "8.5", "#"], ["#0020260002", "#o_vex", "0", "#"]]
    feedback = members(files["brightspace-feedback.zip"])
    assert feedback["31801-90412 - Nora Quill - Feb 3, 2027 115 PM/feedback.html"] == b"<p>For 31801</p>"
    assert len(feedback) == 3


def test_nbgrader_feedback_can_be_released(week):
    feedback = members(week("nbgrader")[0]["nbgrader-feedback.zip"])
    assert {name: data for name, data in feedback.items() if "/nquill/" in name} == {
        "feedback/nquill/descent/descent.html": b"<p>For nquill</p>",
        "feedback/nquill/descent/submission_secret.txt": b"c0ffee",
        "feedback/nquill/descent/timestamp.txt": b"2027-02-03 13:15:00.000000 UTC",
    }


def test_gradescope_marks_go_to_another_lms(week):
    assert week("gradescope")[0] == {}
    files, _ = week("gradescope", made_up.canvas_export(CLASS))
    assert [(line[1], line[-1]) for line in lines(files["canvas-grades.csv"])[1:]] == [("4101", "8.5"), ("4102", "0")]


@pytest.mark.parametrize("lms", ["canvas", "moodle", "blackboard"])
def test_a_name_is_never_a_formula(tmp_path, lms):
    download, export, _ = SYSTEMS[lms]
    student = replace(NORA, given="=1+1", family="@SUM(A1)")
    files, _ = upload(zipped(tmp_path / "d.zip", download({student: WORK})), export([student]))
    assert [cell for cell in lines(files[f"{lms}-grades.csv"])[1] if cell.startswith(("=", "@"))] == []


def test_choosing_the_column(week):
    export = made_up.canvas_export(CLASS, "Lab 1")
    with pytest.raises(UserError, match=r"--column.*\n  Quiz 1 \(7001\)\n  Lab 1 \(7002\)"):
        week("canvas", export)
    for title, column in [("Lab 1", "lab 1"), ("HW 2: Going down", None), ("Lab 1 (descent)", None)]:
        files, _ = week("canvas", made_up.canvas_export(CLASS, title), column=column)
        assert lines(files["canvas-grades.csv"])[0][-1] == f"{title} (7002)"
