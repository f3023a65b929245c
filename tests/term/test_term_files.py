"""Nothing is lost: others' files, old gradebooks, damaged ones, and commands that fail."""

import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest

from optgrade.errors import UserError
from tests.lms import made_up
from tests.support import BIASED, RIGHT, ROOT, grades, totals, write_all

OLD_PAGE = "<!doctype html><!--optgrade 0123-->\n"
MOODLE_MARKS = {"52801": "9", "52802": "7", "52803": "9", "52804": "6"}


def format_1(folder, fixture="gradebook-1-moodle.sql"):
    """A gradebook that the first release wrote, with stand-ins for the outputs beside it."""
    old = {"grades.csv": "old", "report.html": "old", "upload/moodle-grades.csv": "old"}
    write_all(folder, old | {"feedback/gone.html": OLD_PAGE, "public/52801.html": OLD_PAGE, "feedback/mine.html": "!"})
    with closing(sqlite3.connect(folder / "gradebook.db")) as db:
        db.executescript((ROOT / "tests/formats" / fixture).read_text())
    return folder


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


@pytest.mark.parametrize(
    ("place", "named", "kept"),
    [
        ("results/spring/samples", False, "gradebook.db"),
        ("results/spring/samples", True, "gradebook.db"),
        ("marks", True, "gradebook-format-1.db"),
    ],
)
def test_format_1_migrates_whole_and_its_file_is_kept(staff, place, named, kept):
    folder = format_1(staff.root / place)
    before, out = dump(folder / "gradebook.db"), ["--out", folder] * named
    staff.run("grade", "samples", "--dry-run", *out)
    staff.refused("override", "samples", "nobody", 1, "--reason", "r", *out)
    assert dump(folder / "gradebook.db") == before and len(list(staff.root.rglob("*.db"))) == 1

    output = staff.run("report", "samples", *out)
    assert "moved" not in output and "notes.txt" in output and "is for later, who is not" in output
    assert totals(folder) == MOODLE_MARKS and dump(folder / kept) == before
    assert grades(folder)["52802"]["submitted"] == "2027-03-12 10:00:00+01:00"  # not that of the PDF after it
    assert "Participant 52802,Omar Vex,14" in (folder / "upload/moodle-grades.csv").read_text()
    assert "variance was set to 3 by a TA" in (folder / "feedback/52802.html").read_text()
    assert [(folder / f"feedback/{name}.html").exists() for name in ("gone", "mine")] == [False, True]
    assert "public checks only" in (folder / "public/52801.html").read_text()

    assert "3 of 3" in staff.run("grade", "samples", *out)  # from the files that it holds
    assert totals(folder) == MOODLE_MARKS


def test_an_earlier_term_of_format_1_gets_its_totals(staff):
    format_1(staff.results / "samples")
    staff.settings["term"] = "autumn"
    staff.settings["assignments"]["samples"]["due"] = "2027-10-12"
    staff.run("report", "--term", "spring")
    assert sorted(staff.term_totals().values()) == [60, 70, 90, 90]


@pytest.mark.parametrize("name", ["grades.csv", "report.html", "feedback/ann.html"])
def test_a_file_that_is_not_ours_is_never_replaced(staff, name):
    folder = write_all(staff.root / "results/mine", {name: "the TA's own"})
    download = staff.download({"ann.py": RIGHT})
    assert "not written by optgrade" in staff.refused("grade", "samples", download, "--out", folder)


def test_other_files_beside_ours_stay_and_an_edited_output_is_not_lost(staff):
    folder = write_all(staff.results / "samples", {".draft-notes.txt": "mine", "upload/notes.txt": "mine"})
    staff.grade("samples", ann=RIGHT)
    assert (folder / ".draft-notes.txt").exists() and (folder / "upload/notes.txt").exists()
    (folder / "grades.csv").write_text("edited by hand")
    assert "was changed" in staff.refused("override", "samples", "ann", 1, "--reason", "r")
    assert "was changed" in staff.refused("grade", "samples", staff.download({"bo.py": RIGHT}))


def test_a_grade_that_fails_before_its_first_result_changes_nothing(staff):
    staff.grade("samples", ann=RIGHT)
    staff.settings["assignments"]["samples"]["exercises"]["variance"]["points"] = 1
    with patch("tests.term.staff.stand_in", side_effect=UserError("The checks do not load.")):
        staff.refused("grade", "samples", staff.download({"bo.py": RIGHT}), *staff.roster("login\ncy\n"))


def test_a_changed_seed_is_refused_once_grading_has_begun(staff):
    staff.grade("samples", ann=RIGHT)
    term_file = (staff.root / "solutions/second/term.json").read_bytes()
    staff.settings["seed"] += "!"
    assert "Put the old seed back" in staff.refused("grade", "second", staff.download({"ann.py": RIGHT}))
    assert (staff.root / "solutions/second/term.json").read_bytes() == term_file
    assert "1 of 1" in staff.grade("samples", "--new-seed")


def test_public_pages_stay_current_and_a_stray_file_is_remembered(staff):
    def download(code, attachment, **others):
        return staff.download(made_up.canvas_download({made_up.NORA: {"a.py": code.encode()}}, attachment) | others)

    staff.run("grade", "samples", download("x = 1", 880000, notes="whose?"))
    staff.run("report", "samples", "--public")
    assert "no answers found" in staff.text("samples/public/4101.html")
    assert "belongs to no student: notes" in staff.run("grade", "samples", download(RIGHT, 990000))
    assert "no answers found" not in staff.text("samples/public/4101.html")
    staff.decide("withdraw", "samples", "notes")
    assert "belongs to no student" not in staff.run("report", "samples")


@pytest.mark.parametrize("column", ["summary", "result"])
@pytest.mark.parametrize("reported_first", [True, False])
def test_a_damaged_result_gives_no_mark_and_is_made_again(staff, column, reported_first):
    staff.grade("samples", ann=RIGHT, bo=BIASED)
    with closing(sqlite3.connect(staff.results / "gradebook.db")) as db, db:
        blob = bytearray(db.execute(f"SELECT {column} FROM results WHERE id = 1").fetchone()[0])
        blob[len(blob) // 2] ^= 1
        db.execute(f"UPDATE results SET {column} = ? WHERE id = 1", [blob])
    if reported_first:
        staff.run("report", "samples")
        assert staff.marks("samples") == {"ann": "not graded yet", "bo": 4}
    assert "1 of 2" in staff.grade("samples")
    assert staff.marks("samples") == {"ann": 10, "bo": 4}


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
@pytest.mark.parametrize(("script", "cause"), [("", "is empty"), ("CREATE TABLE grade (x)", "another program's")])
def test_an_empty_or_foreign_gradebook_is_refused(staff, script, cause, dry_run):
    staff.grade("samples", ann=RIGHT)
    (staff.results / "gradebook.db").write_bytes(b"")
    with closing(sqlite3.connect(staff.results / "gradebook.db")) as db:
        db.executescript(script)
    assert cause in staff.refused("grade", "samples", staff.download({"bo.py": RIGHT}), *dry_run)


def test_ids_that_differ_only_in_case_get_a_page_each_on_any_system(staff):
    staff.grade("samples", Ann=RIGHT, ann=BIASED)
    assert len({path.name.casefold() for path in (staff.results / "samples/feedback").iterdir()}) == 2
    staff.grade("second", ann=BIASED, Ann=RIGHT)
    staff.run("report")
    assert staff.term_totals() == {"Ann": 100, "ann": 40}


def test_a_gradebook_that_was_cut_short_is_called_damaged(staff):
    staff.grade("samples", ann=RIGHT)
    path = staff.results / "gradebook.db"
    path.write_bytes(path.read_bytes()[:10_000])
    assert "is damaged" in staff.refused("report", "samples")
