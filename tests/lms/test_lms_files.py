"""From a download and an export to the upload files, in the situations where a mark or a page could go astray."""

import unicodedata
from dataclasses import replace
from datetime import datetime

import made_up
import pytest
from lms_steps import lines, members
from made_up import CLASS, IDA, NORA, OMAR, ZOE
from week import GOOD, POOR, by_name

from tests.support import BIASED, RIGHT, zipped

CODE = GOOD["samples.py"]
SUBMITTED = "Submitted for grading"


def grade(staff, download, export=None, *options):
    paths = [staff.download(download)] if download else []
    return staff.run("grade", "samples", *paths, *(staff.roster(export) if export else ()), *options)


def uploaded(staff, name):
    path = staff.results / "samples/upload" / name
    if not path.exists():
        return None
    return members(path.read_bytes()) if name.endswith(".zip") else lines(path.read_bytes())


def worksheet(*rows, header=None):
    """Each row is a student, their status, the time of their work, and any more cells by header."""
    extra = list(rows[0][3]) if len(rows[0]) > 3 else []
    usual = ["Grade", "Maximum grade", "Last modified (submission)", "Last modified (grade)"]
    table = [header or ["Identifier", "Full name", "Email address", "Status", *extra, *usual]]
    for student, status, time, *more in rows:
        identity = [f"Participant {student.moodle_id}", student.name, student.email, status]
        table.append([*identity, *(more[0].values() if more else ()), student.grade, "20.00", time, "-"])
    return made_up.table(table)


def march(day, hour):
    return f"{datetime(2027, 3, day, hour):%A, %d %B %Y, %I:%M %p}"


@pytest.mark.parametrize("with_worksheet", [True, False])
def test_moodle_group_feedback_bears_the_groups_id_and_nothing_personal(staff, with_worksheet):
    groups = {NORA: "A/B", OMAR: "A/B", ZOE: "R&D", IDA: "Default group"}
    download = {  # each group's id is that of a participant in the other
        "AB_52803_assignsubmission_file/a.py": CODE,
        "Ramp;D_52801_assignsubmission_file/a.py": POOR["samples.py"],
        "Default group_assignsubmission_file/a.py": CODE,
    }
    export = worksheet(*((student, SUBMITTED, march(1, 9), {"Group": group}) for student, group in groups.items()))
    assert "no place for a file" in grade(staff, download, export if with_worksheet else None)
    staff.decide("override", "samples", "Omar Vex" if with_worksheet else "52803", "3")
    pages = uploaded(staff, "moodle-feedback.zip")
    assert [name.partition("_assign")[0] for name in pages] == ["AB_52803", "Ramp;D_52801"]
    assert [b"It is biased" in page for page in pages.values()] == [False, True]
    assert not any(word in page for page in pages.values() for word in (b"agreed", b"Omar", b"Nora"))
    if with_worksheet:
        assert [line[2] for line in uploaded(staff, "moodle-grades.csv")[1:]] == ["20", "6", "8", "20"]


def test_a_decision_on_a_moodle_group_misses_the_student_who_has_its_number(staff):
    download = {"A_7_assignsubmission_file/a.py": CODE, "B_52801_assignsubmission_file/a.py": POOR["samples.py"]}
    export = worksheet(*((s, SUBMITTED, march(1, 9), {"Group": group}) for s, group in [(NORA, "A"), (OMAR, "B")]))
    grade(staff, download)
    staff.decide("override", "samples", NORA.moodle_id, "3")
    assert "is for 52801, who is not in the gradebook" in grade(staff, {}, export)
    assert by_name(staff)["Nora"] == 10


def test_a_groups_withdrawal_is_not_in_the_history_of_the_student_who_has_its_number(staff):
    download = {"A_7_assignsubmission_file/a.py": CODE, "B_52801_assignsubmission_file/a.py": POOR["samples.py"]}
    export = worksheet(*((s, SUBMITTED, march(1, 9), {"Group": group}) for s, group in [(NORA, "A"), (OMAR, "B")]))
    grade(staff, download, export)
    staff.decide("withdraw", "samples", OMAR.name)
    staff.run("report")
    assert by_name(staff) == {"Nora": 10, "Omar": "no submission"}
    assert "withdrawn" not in staff.text("report.html")


def test_students_may_be_named_from_a_list_that_was_saved_on_windows(staff):
    staff.grade("samples", ann=RIGHT, bo=RIGHT)
    staff.decide("excuse", "samples", "\ufeffann\r", "bo\r")
    assert staff.marks("samples") == {"ann": "excused", "bo": "excused"}


def test_work_from_elsewhere_sends_no_page_to_a_moodle_group(staff):
    export = worksheet((NORA, SUBMITTED, march(1, 9), {"Group": "One"}))
    grade(staff, {f"{NORA.email}.py": CODE}, export)
    assert uploaded(staff, "moodle-feedback.zip") is None
    assert uploaded(staff, "moodle-grades.csv")[1][2] == "20"


def test_moodle_groups_with_one_name_in_the_download_are_not_guessed(staff):
    export = worksheet(*((s, SUBMITTED, march(1, 9), {"Group": group}) for s, group in [(NORA, "A/B"), (OMAR, "AB")]))
    assert "Matches no student" in grade(staff, {"AB_7_assignsubmission_file/a.py": CODE}, export)


def dates(due):
    return {"Allow submissions from": march(1, 0), "Due date": due, "Cut-off date": ""}


@pytest.mark.parametrize(
    ("status", "time", "more", "mark"),
    [
        (f"{SUBMITTED} - 1 day 9 hours late", march(14, 9), {}, 8),
        (f"{SUBMITTED} - 9 hours 1 min late - Graded", march(13, 9), {}, 9),
        (SUBMITTED, march(12, 20), {}, 10),
        (SUBMITTED, march(16, 20), {}, 6),  # Moodle has no deadline
        # The TA's profile is six hours ahead of the course, or behind it.
        (SUBMITTED, march(13, 2), {}, "held"),
        (f"{SUBMITTED} - 20 hours 1 min late", march(14, 2), {}, "held"),
        (f"{SUBMITTED} - 2 hours 1 min late", march(12, 20), {}, "held"),
        (f"{SUBMITTED} - 1 day late", march(13, 18), {}, "held"),
        (f"{SUBMITTED} - 2 hours 1 min late", march(13, 8), {}, 9),
        (SUBMITTED, march(13, 2), dates("Saturday, 13 March 2027, 5:59 AM"), 10),
        # A deadline of their own
        (SUBMITTED, march(16, 9), dates(march(17, 9)), 10),
        (f"{SUBMITTED} - 1 hour late", march(16, 9), dates(march(16, 8)), 9),
        (SUBMITTED, march(16, 9), dates(""), "held"),
        (f"{SUBMITTED} - Extension granted until: {march(17, 9)}", march(16, 9), {}, 10),
        # The time is not that of a submission.
        ("Reopened", march(16, 9), {}, "held"),
        ("Draft (not submitted)", march(1, 9), {}, "held"),
        ("No submission", "-", {}, "held"),
        (SUBMITTED, "03/04/2027 09:00", {}, "held"),
    ],
)
def test_a_moodle_time_gives_the_right_penalty_or_a_hold(staff, status, time, more, mark):
    grade(staff, made_up.moodle_download({NORA: GOOD}), worksheet((NORA, status, time, more)))
    assert by_name(staff) == {"Nora": mark}
    assert (uploaded(staff, "moodle-grades.csv") is None) == (mark == "held")
    assert (uploaded(staff, "moodle-feedback.zip") is None) == (mark == "held")


def test_later_moodle_worksheets(staff):
    """A second section is merged, a reopened attempt keeps its time, and withdrawn work is held."""
    first = worksheet((NORA, SUBMITTED, march(1, 9)), (OMAR, SUBMITTED, march(1, 9)))
    grade(staff, made_up.moodle_download({NORA: GOOD, OMAR: GOOD}), first)
    grade(staff, made_up.moodle_download({ZOE: POOR}), worksheet((ZOE, SUBMITTED, march(1, 9))))
    assert len(uploaded(staff, "moodle-grades.csv")) == 4
    grade(staff, {}, worksheet((NORA, "Reopened", march(16, 9)), (OMAR, "No submission", "-")))
    assert by_name(staff) == {"Nora": 10, "Omar": "held", "Zoë": 4}


def test_a_sections_worksheet_drops_nobody_of_another_section(staff):
    def section(*students):
        return worksheet(*((student, SUBMITTED, march(1, 9)) for student in students))

    grade(staff, made_up.moodle_download(dict.fromkeys(CLASS, GOOD)), section(NORA, OMAR, ZOE))
    grade(staff, {}, section(IDA))
    grade(staff, {}, section(NORA, OMAR))
    assert {line[1] for line in uploaded(staff, "moodle-grades.csv")[1:]} == {NORA.name, OMAR.name, IDA.name}


def test_a_group_gets_its_page_although_a_member_is_excused(staff):
    export = worksheet(*((student, SUBMITTED, march(1, 9), {"Group": "One"}) for student in (NORA, OMAR)))
    grade(staff, {"One_7_assignsubmission_file/a.py": CODE}, export)
    staff.decide("excuse", "samples", NORA.name)
    (page,) = uploaded(staff, "moodle-feedback.zip").values()
    assert not any(word in page for word in (b"agreed", b"xcused", b"Omar", b"Nora"))
    staff.decide("excuse", "samples", OMAR.name)
    assert uploaded(staff, "moodle-feedback.zip") is None


def test_an_excuse_in_the_canvas_export_is_no_zero_in_the_term(staff):
    export = made_up.canvas_export([NORA, replace(OMAR, grade="EX"), ZOE], "samples")
    grade(staff, made_up.canvas_download({NORA: GOOD}), export)
    staff.grade("second", nquill=RIGHT, o_vex=RIGHT)
    staff.run("report")
    assert staff.marks("samples") == {"4101": 10, "4102": "excused", "4103": "no submission"}
    assert staff.term_totals() == {"4101": 100, "o_vex": 100, "4103": 0}


def test_an_excuse_in_the_canvas_export_covers_work_that_was_handed_in(staff):
    export = made_up.canvas_export([NORA, replace(ZOE, grade="EX")], "samples")
    grade(staff, made_up.canvas_download({NORA: GOOD, ZOE: GOOD}), export)
    staff.grade("second", **{"nquill": RIGHT, "zoe.al": BIASED})
    staff.run("report")
    assert staff.marks("samples") == {"4101": 10, "4103": "excused"}
    assert sorted(staff.term_totals().values()) == [40, 100]
    assert "4103" not in staff.text("samples/upload/canvas-grades.csv")
    assert not any("4103" in name for name in uploaded(staff, "canvas-feedback.zip"))

    assert "excused in the LMS" in staff.refused("excuse", "samples", "4103", "--undo", "--reason", "r")
    staff.run("grade", "samples", *staff.roster(made_up.canvas_export([NORA, ZOE], "samples")))
    assert staff.marks("samples") == {"4101": 10, "4103": 10}


def test_a_moodle_site_in_another_script(staff):
    identifier = "م\u0651\u064fعرف "  # its marks are not in Unicode's normal order
    assert unicodedata.normalize("NFC", identifier) != identifier
    header = [
        identifier,
        "الاسم الكامل",
        "البريد",
        "الحالة",
        "الدرجة",
        "أقصى درجة",
        "آخر تعديل (تسليم)",
        "آخر تعديل (الدرجة)\u200f",
    ]
    rows = [(NORA, "مسلمة", "1 مارس 2027، 9:00 ص"), (OMAR, "مسلمة - متأخر 1 يوم 9 ساعات", "14 مارس 2027، 9:00 ص")]
    rows.append((ZOE, "مسودة", "1 مارس 2027، 9:00 ص"))
    export = worksheet(*rows, header=header).replace(b"Participant ", identifier.encode())
    grade(staff, made_up.moodle_download({NORA: GOOD, OMAR: GOOD, ZOE: GOOD}), export)
    assert by_name(staff) == {"Nora": 10, "Omar": 8, "Zoë": "held"}
    returned, nora, _ = uploaded(staff, "moodle-grades.csv")
    assert (returned, nora[0]) == ([header[index] for index in (0, 1, 4, 7)], identifier + NORA.moodle_id)


@pytest.mark.parametrize("lms", ["canvas", "moodle", "blackboard", "brightspace"])
def test_a_mark_changed_in_the_lms_is_kept_but_our_own_is_replaced(staff, lms):
    download, export, _ = made_up.SYSTEMS[lms]
    grade(staff, download({NORA: GOOD, ZOE: POOR}), export([NORA, ZOE], "samples"))
    staff.decide("override", "samples", "Nora Quill", "9")
    output = grade(staff, {}, export([replace(NORA, grade="10.00"), replace(ZOE, grade="6.50")], "samples"))
    assert "(6.5 there, 4 here)" in output
    (nora,) = uploaded(staff, f"{lms}-grades.csv")[1:]
    assert "9" in nora


def with_groups(export):
    cells = ["Group", "", "", "Lab 7", "Lab 7", ""]
    return "\n".join(f"{line},{cell}" for line, cell in zip(export.decode().splitlines(), cells, strict=True)).encode()


def test_a_canvas_group_has_one_mark(staff):
    export = with_groups(made_up.canvas_export([NORA, OMAR], "samples"))
    grade(staff, {"lab_7_4101_880213_a.py": CODE}, export)
    staff.decide("override", "samples", "4102", "3")
    assert by_name(staff) == {"Nora": "held", "Omar": "held"}
    assert (uploaded(staff, "canvas-grades.csv"), uploaded(staff, "canvas-feedback.zip")) == (None, None)
    staff.decide("override", "samples", "4101", "3")
    assert [line[-1] for line in uploaded(staff, "canvas-grades.csv")[1:]] == ["3", "3"]
    (page,) = uploaded(staff, "canvas-feedback.zip").values()
    assert b"agreed" not in page
    grade(staff, {}, with_groups(made_up.canvas_export([NORA, replace(OMAR, grade="5")], "samples")))
    assert uploaded(staff, "canvas-grades.csv") is None


@pytest.mark.parametrize(
    ("names", "roster", "personal"),
    [
        (["quillnora_4101_880213_a.py", "vexomar_4102_880213_a.py"], True, False),  # a group, graded individually
        (["lab7_4101_880213_a.py"], True, False),  # a group whose members the roster does not name
        (["lab7_4101_880213_a.py"], False, False),
        (["quillnora_4101_880213_a.py"], True, True),
    ],
)
def test_canvas_feedback_that_others_may_see_has_nothing_personal(staff, names, roster, personal):
    grade(staff, dict.fromkeys(names, CODE), made_up.canvas_export(CLASS, "samples") if roster else None)
    staff.decide("override", "samples", "4101", "3")
    (page,) = uploaded(staff, "canvas-feedback.zip").values()
    assert (b"agreed" in page, b"3 of 10" in page) == (personal, personal)


@pytest.mark.parametrize(("by_lms", "mark"), [(False, "held"), (True, 10)])
def test_canvas_calls_it_late_but_gives_no_time(staff, by_lms, mark):
    staff.settings["late"]["by_lms"] = by_lms
    grade(staff, made_up.canvas_download({OMAR: GOOD}), made_up.canvas_export([OMAR], "samples"))
    assert by_name(staff) == {"Omar": mark}


def test_a_grade_file_leaves_a_penalised_mark_to_push_where_canvas_deducts(staff, canvas):
    canvas.deduction = 25
    canvas.hand_in("nquill", GOOD, canvas.due)
    canvas.hand_in("o_vex", GOOD, canvas.due.replace(day=14))
    staff.run("pull", "samples")
    assert "charge their lateness again" in grade(staff, {}, made_up.canvas_export(CLASS, "samples"))
    assert by_name(staff)["Omar"] == 8
    assert [line[1] for line in uploaded(staff, "canvas-grades.csv")] == ["ID", "4101"]


@pytest.mark.parametrize(
    ("old", "new", "score"),
    [
        ("    Points Possible", "Mögliche Punkte", "20"),
        ("    Points Possible", "\xa0\xa0Points\xa0Possible", "20"),
        ("20.00", "", None),
        ("4.50,,90.00", "4.50,complete,90.00", None),
    ],
)
def test_a_canvas_column_gets_marks_on_its_own_scale_or_none(staff, old, new, score):
    export = made_up.canvas_export([NORA], "samples", 20).replace(old.encode(), new.encode())
    output = grade(staff, made_up.canvas_download({NORA: GOOD}), export)
    table = uploaded(staff, "canvas-grades.csv")
    assert (table and table[1][-1]) == score
    assert ("There is no canvas-grades.csv" in output) == (score is None)


@pytest.mark.parametrize(
    ("lms", "title"), [("canvas", "samples quiz"), ("blackboard", "samples again"), ("blackboard", "Quiz 2")]
)
def test_a_column_that_may_be_other_work_is_not_chosen(staff, lms, title):
    download, export, _ = made_up.SYSTEMS[lms]
    given = [staff.download(download({NORA: GOOD})), *staff.roster(export(CLASS, title))]
    assert "--column" in staff.refused("grade", "samples", *given)
    staff.run("grade", "samples", *given, "--column", title)
    assert len(uploaded(staff, f"{lms}-grades.csv")) == 2


def test_a_gradescope_submission_that_is_active_again(staff):
    def export(code, day, history):
        attempts = "".join(f"  - :id: {n}\n    :submitters: []\n    :results:\n      a: b\n" for n in range(history))
        metadata = f"""submission_{day}:
  :submitters:
  - :name: Nora Quill
    :email: n@example.edu
  :created_at: 2027-03-0{day} 10:00:00.000000000 Z
  :results:
    output: "never closed [
{"  :history:" if history else "  :history: []"}
{attempts}"""
        return {f"submission_{day}/a.py": code, "submission_metadata.yml": metadata}

    for code, day, history, mark in [(POOR, 1, 0, 4), (GOOD, 2, 1, 10), (POOR, 1, 0, 10), (POOR, 1, 1, 4)]:
        grade(staff, export(code["samples.py"], day, history))
        assert by_name(staff) == {"Nora": mark}


@pytest.mark.parametrize(
    ("archive", "inside", "student"),
    [
        ("late.zip", "ann.py", "ann"),
        ("from mail.zip", "bob.py", "bob"),
        ("from mail.zip", "bob/samples.py", "bob"),
    ],
)
def test_a_zip_with_one_students_work(staff, archive, inside, student):
    staff.grade("samples", bob="def mean(x): 0")
    staff.run("grade", "samples", staff.download({archive: zipped({inside: RIGHT})}) / archive)
    assert staff.marks("samples") == {"bob": 4, student: 10}


@pytest.mark.parametrize("title", ["samples", "homework", "HW 1", "my_answers"])
def test_files_named_after_the_work_are_told_apart_by_their_folders(staff, title):
    folder = staff.download({f"a/{title}.py": CODE, f"b/{title}.py": POOR["samples.py"]})
    for name in "abab":
        staff.run("grade", "samples", folder / name / f"{title}.py")
    assert staff.marks("samples") == {title: 10, f"{title} (b)": 4}


def test_paperwork_is_no_student(staff):
    output = grade(staff, {"ann.py": CODE, "README.txt": "Hello", "roster.csv": "id\nann", "notes.py": CODE})
    assert staff.marks("samples") == {"ann": 10, "notes": 10}
    assert "belongs to no student: README.txt" in output
