"""`new-term` and `init`."""

import json
import re

import pytest
from msgspec.structs import replace
from release_support import SEED, SETTINGS, make_course, read_files

from optgrade.authoring.handout import build, outdated
from optgrade.authoring.term import current_pack
from optgrade.errors import UserError
from optgrade.grading.job import Job
from optgrade.grading.worker import grade_files, shut_down
from optgrade.model.config import SHIPPED_SEED
from optgrade.model.course import Course
from optgrade.model.settings_text import with_assignment
from optgrade.services.init import init
from optgrade.services.new_term import is_mid_term, new_term
from tests.support import RIGHT, edit, optgrade, totals, write_all

AS_TYPED = """\
# Für das Frühjahr — keep private
Term:   "2027-spring"   # shown to students
START: 11 January 2027
timezone: Europe/Zurich

seed: 'old seed'  # secret

Assignments:
  samples:
    Due: March 12, 2027 11:59 pm   # a Friday
    exercises: {mean: 4, variance: {points: 6, builds_on: [mean]}}
"""


@pytest.fixture
def root(tmp_path):
    make_course(tmp_path)
    return write_all(tmp_path, {"grading.yml": AS_TYPED})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_term_the_seed_and_the_dates_change(root, newline):
    write_all(root, {"grading.yml": AS_TYPED.replace("\n", newline)}).joinpath("grading.yml").chmod(0o600)
    new_term(Course(root), "Autumn: #2", "6 Sep 2027")
    seed = Course(root).config.seed
    assert re.fullmatch("[0-9a-f]{32}", seed)
    assert (root / "grading.yml").read_bytes().decode() == (
        AS_TYPED.replace('"2027-spring"', '"Autumn: #2"')
        .replace("11 January 2027", "2027-09-06")
        .replace("'old seed'", seed)
        .replace("March 12, 2027 11:59 pm", "2027-11-05 23:59")
        .replace("\n", newline)
    )
    assert (root / "grading.yml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("due", "shifted"),
    [
        ("2027-03-12 23:59", "2027-05-07 23:59:00+02:00"),  # summer time has begun
        ("2027-03-12T22:00Z", "2027-05-07 23:00:00+02:00"),
        ("2027-03-12", "2027-05-07 23:59:59+02:00"),
        ("&friday 2027-03-12 09:00", "2027-05-07 09:00:00+02:00"),
        ("", "None"),
    ],
)
def test_due_dates_keep_their_time_on_the_clock(root, due, shifted):
    write_all(root, {"grading.yml": AS_TYPED.replace("March 12, 2027 11:59 pm", due)})
    new_term(Course(root), "later", "2027-03-08")
    assert str(Course(root).settings("samples").due) == shifted


def test_last_term_s_recorded_answers_fail(root):
    def total(answer):
        return grade_files(Job(current_pack(Course(root), "samples")), [("samples.py", answer.encode())]).total

    build(Course(root), ["samples"])
    samples = json.loads((root / "solutions/samples/term.json").read_bytes())["instances"]["sample"]
    table = {sample["x"]["$array"][0]: sample["mean"] for sample in samples}
    recorded = f"def mean(x):\n    return {table}.get(x[0], 3)\n"
    try:
        before = total(recorded)
        new_term(Course(root), "2027-autumn", "2027-09-06")
        assert (before, total(recorded)) == (4, 0.8)
    finally:
        shut_down()
    assert outdated(Course(root), current_pack(Course(root), "samples")) == []


@pytest.mark.parametrize(
    ("name", "start", "complaint"),
    [
        ("2027-Spring", "2027-09-06", "is the current term"),
        ("2026-autumn", "2027-09-06", "There has been a term"),
        (" ", "2027-09-06", "Give the term a name"),
        ("2027-autumn", "06/09/2027", "more than one day"),
    ],
)
def test_a_refused_term_changes_nothing(root, name, start, complaint):
    before = read_files(write_all(root, {"results/2026-autumn/samples/gradebook.db": "marks"}))
    with pytest.raises(UserError, match=complaint):
        new_term(Course(root), name, start)
    assert read_files(root) == before


def test_a_term_that_cannot_be_built_changes_nothing(root):
    build(Course(root), ["samples"])
    edit(root / "solutions/samples/master.py", "Return the mean", "Find the mean")
    edit(root / "assignments/samples/samples.py", "Describing", "Mine")
    before = read_files(root)
    with pytest.raises(UserError, match="was changed after"):
        new_term(Course(root), "2027-autumn", "2027-09-06")
    assert read_files(root) == before


def test_due_dates_by_section_move_too(root):
    edit(root / "grading.yml", "    exercises", "    due_by_section: {Lab B: 2027-03-13 10:00}\n    exercises")
    new_term(Course(root), "later", "2027-01-18")
    assert "{Lab B: 2027-03-20 10:00}" in (root / "grading.yml").read_text()


def test_a_fresh_course_may_keep_its_term_s_name(tmp_path):
    make_course(tmp_path, SETTINGS.replace(SEED, SHIPPED_SEED))
    assert not is_mid_term(Course(tmp_path))
    assert new_term(Course(tmp_path), "2027-spring", "2027-01-11").archive is None
    assert Course(tmp_path).config.seed != SHIPPED_SEED


def test_mid_term_it_asks_and_the_old_term_can_still_be_graded_and_overridden(root):
    edit(root / "grading.yml", "March 12, 2027", "March 12, 2099")
    optgrade("grade", "samples", write_all(root / "class", {"ada.py": RIGHT}), cwd=root)
    assert "deadline is still to come" in optgrade(
        "new-term", "b", "--start=2027-09-06", cwd=root, input="n", succeeds=False
    )
    optgrade("new-term", "b", "--start", "2027-09-06", "--yes", cwd=root)
    edit(root / "solutions/samples/hidden_checks.py", "sample.mean,", "-1,")
    optgrade("grade", "samples", write_all(root / "late", {"bo.py": RIGHT}), "--term", "2027-spring", cwd=root)
    optgrade("override", "samples", "ada", "7", "--reason", "appeal", "--term", "2027-spring", cwd=root)
    assert totals(root / "results/2027-spring/samples") == {"ada": "7", "bo": "10"}


def test_init_copies_a_course_that_is_ready_to_grade(tmp_path):
    init(tmp_path / "ml")
    course = Course(tmp_path / "ml")
    assert {path.name for path in course.root.iterdir()} == {
        *("grading.yml", "solutions", "assignments", "data", ".gitignore", "README.md")
    }
    for name in course.config.assignments:
        assert current_pack(course, name, save=False).term == (course.solutions(name) / "term.json").read_bytes()


def test_init_inside_a_course_copies_that_course_without_its_marks(root, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy")
    optgrade("init", copy, cwd=write_all(root, {"results/spring/gradebook.db": "marks"}))
    assert list(Course(copy).config.assignments) == ["samples"]
    assert not (copy / "results").exists()


@pytest.mark.parametrize("below", ["", "# Free days\nslip_days: 2\n"])
def test_an_empty_course_keeps_the_settings_and_takes_an_assignment(root, tmp_path_factory, below):
    (root / "grading.yml").write_text((root / "grading.yml").read_text() + below)
    init(empty := tmp_path_factory.mktemp("empty"), root, empty=True)
    assert Course(empty).config == replace(Course(root).config, assignments={})
    assert not (empty / "solutions").exists()
    assert "no assignment yet" in optgrade("build", cwd=empty, succeeds=False)
    new_term(Course(empty), "2027-autumn", "2027-09-06")
    text = with_assignment((empty / "grading.yml").read_text(), "lab", ["exercises: {f: 1}"])
    assert list(Course(empty, text).config.assignments) == ["lab"] and text.endswith(below)


def test_init_refuses_a_folder_that_holds_something(tmp_path):
    write_all(tmp_path, {"grading.yml": "mine"})
    with pytest.raises(UserError, match="not an empty folder"):
        init(tmp_path)
    assert read_files(tmp_path) == {"grading.yml": b"mine"}
