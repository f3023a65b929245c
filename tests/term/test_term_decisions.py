"""Held marks, and what staff decide in the middle of a term."""

import os
import shutil
import zipfile

import pytest

from optgrade.errors import UserError
from tests.lms import made_up
from tests.support import BIASED, RIGHT, edit
from tests.term.staff import DOUBTFUL, STUB

REASON = ("--reason", "r")


def exercises(staff):
    return staff.settings["assignments"]["samples"]["exercises"]


def on_canvas(staff, **code):
    people = {"nora": made_up.NORA, "omar": made_up.OMAR, "zoe": made_up.ZOE}
    download = made_up.canvas_download({people[name]: {"a.py": text.encode()} for name, text in code.items()})
    roster = staff.roster(made_up.canvas_export(made_up.CLASS, "Samples"))
    return staff.run("grade", "samples", staff.download(download), *roster)


def in_uploads(staff):
    """The Canvas ids in the grade file, and in the feedback."""
    ids = [line.split(",")[2] for line in staff.text("samples/upload/canvas-grades.csv").splitlines()[1:]]
    with zipfile.ZipFile(staff.results / "samples/upload/canvas-feedback.zip") as archive:
        assert sorted(name.split("_")[1] for name in archive.namelist()) == ids
    return ids


def test_a_held_mark_is_in_no_upload_until_it_is_accepted(staff):
    assert "1 for library" in on_canvas(staff, nora=DOUBTFUL, zoe=BIASED)
    nora = staff.rows("samples")["4101"]
    assert (nora["status"], nora["total"], nora["provisional"]) == ("held", "", "10")
    assert "imports what the grader lacks" in nora["attention"] and in_uploads(staff) == ["4103"]
    assert "is not held" in staff.refused("accept", "samples", "nquill", "zoe.al", *REASON)
    assert "held → 10" in staff.decide("accept", "samples", "nquill")
    assert in_uploads(staff) == ["4101", "4103"]


def test_all_with_one_cause_are_accepted_at_once_but_only_for_that_work(staff):
    staff.grade("samples", ann=DOUBTFUL, bo=DOUBTFUL + "!", cy=RIGHT)
    assert "Marks are held for: library" in staff.refused("accept", "samples", *REASON)
    staff.decide("accept", "samples", "--cause", "library")
    staff.grade("samples", bo=DOUBTFUL + " again")
    assert staff.marks("samples") == {"ann": 10, "bo": "held", "cy": 10}


def test_late_with_no_time_is_held_unless_the_lms_deals_with_lateness(staff):
    on_canvas(staff, omar=RIGHT)
    assert staff.marks("samples")["4102"] == "held"
    staff.settings["late"]["by_lms"] = True
    staff.hand_in("samples", ann=(RIGHT, "2027-03-20 10:00"))
    assert (staff.marks("samples")["4102"], staff.marks("samples")["ann"]) == (10, 10)


def test_a_written_answer_holds_the_total_and_keeps_its_mark_while_it_is_unchanged(staff):
    exercises(staff)["why"] = {"points": 5, "manual": True}
    with (staff.root / "solutions/samples/master.py").open("a") as master:
        master.write("\n# %% [markdown]\n# ### BEGIN SOLUTION why\n# It removes the bias.\n# ### END SOLUTION\n")
    staff.run("build", "samples")
    staff.grade("samples", ann=BIASED + "# essay one")
    ann = staff.rows("samples")["ann"]
    assert (ann["status"], ann["mean"], ann["why"]) == ("held", "4", "")
    assert "cannot be accepted" in staff.refused("accept", "samples", "ann", *REASON)
    assert "to be marked by hand" in staff.text("samples/feedback/ann.html")
    staff.decide("override", "samples", "ann", 3, "--exercise", "why")
    for code, mark in [(RIGHT + "# essay one", 13), (RIGHT + "# essay two", "held"), (RIGHT + "## essay one", 13)]:
        staff.grade("samples", ann=code)
        assert staff.marks("samples") == {"ann": mark}
    assert staff.rows("samples")["ann"]["attention"] == ""


def test_overrides_are_held_when_the_points_under_them_change(staff):
    staff.grade("samples", ann=BIASED, bo=BIASED, cy=BIASED)
    staff.decide("override", "samples", "ann", 5, "--exercise", "variance")
    staff.decide("override", "samples", "bo", 9.8)
    staff.decide("override", "samples", "cy", 6)
    exercises(staff)["variance"]["points"] = 3
    staff.grade("samples")
    assert set(staff.marks("samples").values()) == {"held"}
    assert "now out of 7" in staff.refused("accept", "samples", "bo", *REASON)
    staff.decide("accept", "samples", "cy")
    staff.decide("override", "samples", "ann", 2.5, "--exercise", "variance")
    assert staff.marks("samples") == {"ann": 6.5, "bo": "held", "cy": 6}


def test_an_exercise_with_no_points_is_dropped_and_all_else_is_kept(staff):
    staff.grade("samples", ann=BIASED, bo=RIGHT)
    staff.decide("override", "samples", "ann", 5, "--exercise", "variance")
    staff.decide("override", "samples", "bo", 3, "--exercise", "mean")
    exercises(staff)["variance"]["points"] = 0
    assert "ann: 9 → 4" in staff.grade("samples", "--dry-run")
    staff.grade("samples")
    assert staff.marks("samples") == {"ann": 4, "bo": 3}
    assert "The points of variance went from 6 to 0" in staff.text("samples/report.html")
    exercises(staff)["mean"]["points"] = 0
    staff.grade("samples")
    staff.run("report")
    assert staff.term_totals() == {"ann": None, "bo": None}


@pytest.mark.parametrize(
    ("command", "marks", "record"),
    [
        (["award", "samples", "variance"], {"ann": 10, "bo": 10}, "Everyone was given the points of variance by Tam"),
        (["excuse", "samples", "ann"], {"ann": "excused", "bo": 10}, "Excused by Tam"),
        (["withdraw", "samples", "bo"], {"ann": 4}, "A submission was withdrawn by Tam"),
    ],
)
def test_a_decision_has_a_preview_a_record_and_a_way_back(staff, command, marks, record):
    staff.grade("samples", ann=BIASED, bo=RIGHT)
    before = staff.snapshot()
    assert "Marks that would move (1)" in staff.decide(*command, "--dry-run")
    assert staff.snapshot() == before
    staff.decide(*command)
    staff.grade("samples", ann=BIASED, bo=RIGHT)
    assert staff.marks("samples") == marks and record in staff.text("samples/report.html")
    staff.decide(*command, "--undo")
    assert staff.marks("samples") == {"ann": 4, "bo": 10}
    staff.refused(*command, "--undo", *REASON)


def test_one_student_is_graded_again_and_nobody_else_is_held(staff):
    staff.grade("samples", ann=BIASED, bo=RIGHT)
    edit(staff.root / "solutions/samples/hidden_checks.py", "def test_", "# mended\ndef test_")
    assert "Graded again by Tam" in staff.decide("regrade", "samples", "ann")
    assert staff.marks("samples") == {"ann": 4, "bo": 10}
    assert "1 of 2 submissions" in staff.grade("samples")
    exercises(staff)["mean"]["points"] = 5
    assert "the whole class" in staff.refused("regrade", "samples", "ann", *REASON)


def test_marks_that_a_killed_regrade_did_not_reach_are_held(staff):
    on_canvas(staff, nora=RIGHT, zoe=BIASED)
    exercises(staff)["variance"]["points"] = 1
    staff.killed_after = 1
    with pytest.raises(UserError, match="Interrupted"):
        staff.grade("samples")
    staff.decide("extend", "samples", "nquill", "2027-04-01")
    assert in_uploads(staff) == ["4101"] and staff.marks("samples")["4103"] == "held"
    assert "finish the regrade" in staff.refused("accept", "samples", "4103", *REASON)


def test_a_later_stub_or_an_older_download_does_not_replace_real_work(staff):
    staff.grade("samples", ann=BIASED, bo=RIGHT)
    staff.grade("samples", ann=RIGHT, bo=STUB, cy=RIGHT)
    old = staff.download({"ann.py": BIASED, "cy.py": BIASED})
    os.utime(old / "cy.py", (1e9, 1e9))
    staff.run("grade", "samples", old)
    assert staff.marks("samples") == {"ann": "held", "bo": 10, "cy": "held"}
    staff.decide("withdraw", "samples", "cy")
    staff.grade("samples", ann=RIGHT)
    assert staff.marks("samples") == {"ann": 10, "bo": 10, "cy": 10}


def test_a_large_drop_and_a_zero_from_crashes_are_pointed_out(staff):
    staff.grade("samples", ann=RIGHT)
    staff.grade("samples", ann=BIASED, bo=RIGHT + "# crash")
    assert staff.marks("samples") == {"ann": 4, "bo": 0}
    ann, bo = (row["attention"] for row in staff.rows("samples").values())
    assert "earlier submission scored 10" in ann and "Every answer crashes" in bo


def test_an_appeal_from_last_term_is_settled_with_that_terms_settings(staff):
    staff.hand_in("samples", ann=(BIASED, "2027-03-13 10:00"), bo=(BIASED + "#", "2027-03-12 10:00"))
    archive = shutil.copytree(staff.root, staff.root.parent / "archive", ignore=shutil.ignore_patterns("results"))
    staff.settings |= {"term": "autumn", "seed": "another"}
    staff.settings["assignments"] = {"second": staff.settings["assignments"]["second"]}
    staff.decide("override", "samples", "ann", 6, "--exercise", "variance", "--term", "spring")
    staff.decide("override", "samples", "bo", 7, "--out", staff.results / "samples")
    assert staff.marks("samples") == {"ann": 9, "bo": 7}
    assert "put the course folder as it was" in staff.refused("grade", "samples", "--term", "spring")
    shutil.copytree(archive, staff.root / "terms/spring")
    assert "0 of 2 submissions" in staff.run("grade", "samples", "--term", "spring")
    staff.decide("regrade", "samples", "ann", "--term", "spring")
    staff.run("report", "--term", "spring")
    assert staff.term_totals() == {"ann": 90, "bo": 70} and not (staff.root / "results/autumn").exists()
