from dataclasses import replace
from datetime import UTC

import made_up
import pytest
from lms_steps import ANSWER, WORK, lines, matches, read
from made_up import CLASS, IDA, NORA, OMAR, SYSTEMS, ZOE, Student, zipped

NAMESAKE = Student("Nora", "Quill", "nquill2", 5)


def owners(found):
    """By student's key: the id of their submission, and the first id of their row."""
    return {
        key: (match.submission and match.submission.id, match.row and match.row.ids[0]) for key, match in found.items()
    }


def with_column(export, title, cells):
    rows = export.decode().splitlines()
    return "\n".join(f"{line},{cell}" for line, cell in zip(rows, [title, *cells], strict=True)).encode()


@pytest.mark.parametrize("lms", SYSTEMS)
def test_everybody_is_matched(tmp_path, lms):
    download, export, id = SYSTEMS[lms]
    path = zipped(tmp_path / "d.zip", download({NORA: WORK, OMAR: WORK, ZOE: WORK}))
    found = matches(path, export([OMAR, ZOE, IDA]))
    assert set(matches(path, None)) < set(found)
    stranger, omar, zoe = (found.pop(getattr(student, id)) for student in (NORA, OMAR, ZOE))
    assert stranger.row is None
    assert "Matches no student" in stranger.problems[0]
    assert ("Omar" in omar.name, "Zoë" in zoe.name, omar.problems) == (True, True, ())
    exported = {OMAR.login, OMAR.email, OMAR.sid} & {
        cell.lstrip("#") for line in lines(export([OMAR])) for cell in line
    }
    assert exported and exported <= set(omar.aliases)
    assert [("Ida" in match.name, match.submission) for match in found.values()] == [(True, None)]


@pytest.mark.parametrize("language", made_up.MOODLE_HEADERS)
def test_moodle_times_come_from_the_worksheet(tmp_path, language):
    path = zipped(tmp_path / "d.zip", made_up.moodle_download({NORA: WORK, OMAR: WORK}))
    found = matches(path, made_up.moodle_export(CLASS, absent=[IDA], language=language))
    assert [found[s.moodle_id].submitted for s in (NORA, OMAR)] == [s.time.replace(tzinfo=UTC) for s in (NORA, OMAR)]
    assert "shows a submission" in found[ZOE.moodle_id].problems[0]
    assert found[IDA.moodle_id].problems == ()


def test_a_moodle_group_number_is_not_a_participant(tmp_path):
    download = {
        "Team A_52803_assignsubmission_file/a.py": ANSWER,
        "Team B_52804_assignsubmission_file/a.py": ANSWER,
    }
    export = made_up.moodle_export([replace(NORA, group="Team_A"), replace(OMAR, group="Team_A"), ZOE, IDA])
    assert owners(matches(zipped(tmp_path / "d.zip", download), export)) == {
        "52801": ("52803", "52801"),
        "52802": ("52803", "52802"),
        "52803": (None, "52803"),
        "52804": ("52804", None),
        "52804 (roster)": (None, "52804"),
    }


def test_anonymous_moodle(tmp_path):
    path = zipped(tmp_path / "d.zip", {"Teilnehmerin_7_assignsubmission_file/a.py": ANSWER})
    export = b"ID,Status,Bewertung,Bestwertung,Zuletzt (Abgabe),Zuletzt (Bewertung)\nTeilnehmer/in7,Da,,10,-,-\n"
    found = matches(path, export)
    assert owners(found) == {"7": ("7", "7")}
    assert found["7"].name == "Teilnehmerin"


def test_brightspace_namesakes_wait_for_the_ta(tmp_path):
    path = zipped(tmp_path / "d.zip", made_up.brightspace_download({NORA: WORK, NAMESAKE: WORK}))
    export = made_up.brightspace_export([NORA, NAMESAKE])
    found = matches(path, export)
    assert [found[id].row for id in ("31801", "31805")] == [None, None]
    assert "add a column Handin to the roster and put 31801" in found["31801"].problems[0]
    settled = matches(path, with_column(export, "Handin", ["31801", "31805"]))
    assert owners(settled) == {"31801": ("31801", NORA.sid), "31805": ("31805", NAMESAKE.sid)}


def test_two_submissions_for_one_row_get_no_row(tmp_path):
    path = zipped(tmp_path / "d.zip", made_up.brightspace_download({NORA: WORK, NAMESAKE: WORK}))
    found = matches(path, made_up.brightspace_export([NORA]))
    assert owners(found) == {"31801": ("31801", None), "31805": ("31805", None), NORA.sid: (None, NORA.sid)}
    assert "same student as 31805" in found["31801"].problems[0]


@pytest.mark.parametrize("name", ["nquill2 Nora Quill", "Quill, Nora - 0020260005"])
def test_a_brightspace_name_with_an_id_beside_it(tmp_path, name):
    path = zipped(tmp_path / "d.zip", {f"1-2 - {name} - Feb 3, 2027 115 PM/a.py": ANSWER})
    assert owners(matches(path, made_up.brightspace_export([NORA, NAMESAKE])))["1"] == ("1", NAMESAKE.sid)


def test_canvas_ids_are_not_student_numbers(tmp_path):
    path = zipped(tmp_path / "d.zip", made_up.canvas_download({NORA: WORK}))
    assert owners(matches(path, b"id,name\n4101,Omar Vex\n17,Nora Quill\n"))["4101"] == ("4101", "17")
    assert matches(path, made_up.canvas_export([NAMESAKE]))["4101"].row is None


def test_a_canvas_group_reaches_the_members_that_the_roster_names(tmp_path):
    path = zipped(tmp_path / "d.zip", {"lab_7_4101_880213_a.py": ANSWER})
    export = with_column(made_up.canvas_export([NORA, OMAR]), "Group", ["", "", "Lab 7", "Lab 7", ""])
    found = matches(path, export)
    assert owners(found) == {"4101": ("4101", "4101"), "4102": ("4101", "4102")}
    assert "4101" not in found["4102"].aliases


def test_a_groups_later_attempt_counts_for_all_whoever_handed_it_in(tmp_path):
    path = zipped(tmp_path / "d.zip", {"lab_7_4101_880213_a.py": ANSWER, "lab_7_4102_990000_a.py": ANSWER})
    export = with_column(made_up.canvas_export([NORA, OMAR]), "Group", ["", "", "Lab 7", "Lab 7", ""])
    assert owners(matches(path, export)) == {"4101": ("4102", "4101"), "4102": ("4102", "4102")}


def test_plain_files_by_any_id(tmp_path):
    names = ["4101.py", "O_VEX.py", "20260003.py", "Ida O'Marsh.py"]
    found = matches(zipped(tmp_path / "d.zip", dict.fromkeys(names, ANSWER)), made_up.canvas_export(CLASS))
    rows = {key: match.row.ids[0] for key, match in found.items()}
    assert rows == {"4101": "4101", "O_VEX": "4102", "20260003": "4103", "Ida O'Marsh": "4104"}


@pytest.mark.parametrize(
    "shape",
    [
        "Nora Quill - Feb 3, 2027 115 PM - hw_1 - a.ipynb",
        "nquill Nora Quill - Feb 3, 2027 115 PM/hw_1 - a.ipynb",
        "Quill, Nora - Feb 3, 2027 115 PM - hw_1 - a.ipynb",
        "Quill Nora 101234567- Feb 3, 2027 115 PM - hw_1 - a.ipynb",
        "N0123456 - Nora Quill- 3 February, 2027 115 PM - hw_1 - a.ipynb",
        "Nora Quill - 3 February, 2027 115PM/hw_1 - a.ipynb",
        "0020260001_Nora_Quill_Feb 3, 2027 115 PM_hw_1 - a.ipynb",
        "Quill-Nora-Feb 3, 2027 115 PM-hw_1 - a.ipynb",
        "Quill-Nora-Feb 3, 2027 115 PM/hw_1 - a.ipynb",
    ],
)
def test_brightspace_name_shapes(tmp_path, shape):
    path = zipped(tmp_path / "d.zip", {f"31801-90412 - {shape}": ANSWER})
    match = matches(path, made_up.brightspace_export(CLASS))["31801"]
    assert (match.row.ids[0], match.submitted) == (NORA.sid, NORA.time.replace(tzinfo=UTC))
    assert list(read(path)[1]["31801"]) == ["hw_1 - a.ipynb"]
