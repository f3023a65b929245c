"""What students really hand in, graded in one run of the real command, and the pages that come of it."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from optgrade.lms.plain import student_id
from optgrade.model.config import Late
from optgrade.model.course import Course
from optgrade.model.marks import Mark
from optgrade.model.policy import Policy
from optgrade.model.results import Result, Status
from optgrade.pages.overview import Overview
from optgrade.pages.tables import as_text
from tests.hard_class import HOSTILE, hard_class
from tests.support import ROOT, grades, optgrade, write_all
from tools.classroom import Classroom


@pytest.fixture(scope="module")
def handed_in():
    return hard_class()


@pytest.fixture(scope="module")
def work(handed_in, tmp_path_factory):
    work = write_all(tmp_path_factory.mktemp("hard"), {f"class/{name}": each[0] for name, each in handed_in.items()})
    scratch = os.environ | {"TMPDIR": str(write_all(work / "tmp", {}))}
    output = optgrade("grade", "descent", work / "class", "--out", work / "out", cwd=ROOT, env=scratch)
    return write_all(work, {"output": output})


def feedback(work, student):
    return (work / f"out/feedback/{student}.html").read_text()


def test_each_gets_its_result(handed_in, work):
    got = {
        student: float(row["total"]) if row["total"] else row["status"] for student, row in grades(work / "out").items()
    }
    assert got == {as_text(student_id(name.partition("/")[0])): each[1] for name, each in handed_in.items()}


def test_nothing_is_left_behind(work):
    assert sorted(path.name for path in work.iterdir()) == ["class", "out", "output", "tmp"]
    assert not list((work / "tmp").iterdir())
    assert not [p for p in psutil.process_iter(["cwd", "cmdline"]) if str(work) in f"{p.info}"]


def test_a_fully_loaded_machine_gives_the_same_marks(work, tmp_path):
    with ExitStack() as stack:
        for _ in range(os.cpu_count()):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        optgrade("grade", "descent", work / "class", "--out", tmp_path, cwd=ROOT)
    assert (tmp_path / "grades.csv").read_text() == (work / "out/grades.csv").read_text()


@pytest.mark.parametrize(
    ("student", "told"),
    [
        ("syntax", r"Syntax error \(expected &#39;:&#39;\) in cell \d+, line 1: def armijo"),
        ("syntax", "Marked with the reference armijo"),
        ("endless", "time was up"),
        ("segfault", "Segmentation fault"),
        ("hog", "more memory than the limit"),
        ("exits", r"cell \d+, line 2: import sys; sys.exit"),
        ("twice", "grad is defined 2 times"),
        ("stub below", "The empty grad below your answer was ignored"),
        ("no given cells", "The lesson&#39;s own np"),
        ("magics", "Notebook commands"),
        ("top level", "ran too long|would replace momentum"),
        ("helper", "tools.py was loaded too"),
        ("blank", "(not attempted.*){9}"),
        ("bomb", "64 MB"),
        ("crowd", "2000 files"),
        ("nested", "archive_depth"),
    ],
)
def test_the_student_is_told(work, student, told):
    assert re.search(told, feedback(work, student), re.S)


def test_the_ta_is_told(work):
    rows = grades(work / "out")
    assert "old.ipynb holds different work" in rows["two worked"]["attention"]
    assert rows["stub script beside"]["attention"] == ""
    assert "defined 2 times" in rows["twice"]["notes"]


def test_no_page_holds_a_secret_or_a_frame_of_ours(work):
    pages = "".join(path.read_text() for path in (work / "out/feedback").iterdir())
    for secret in (Course(ROOT).config.seed, "BEGIN SOLUTION", "def test_", "assert_close", "optkit/", "optgrade/"):
        assert secret not in pages


def test_hostile_text_stays_text(work, page):
    assert "\x1b" not in (work / "output").read_text() + (work / "out/grades.csv").read_text()
    assert not any(cell.startswith("=") for row in grades(work / "out").values() for cell in row.values())
    page.goto((work / "out/report.html").as_uri())
    page.fill("#search", "onerror")
    for position in (0, 1):  # the feedback, then the code
        page.locator("#students tbody a").nth(position).click()
        assert HOSTILE.removesuffix("\x1b[31m") in page.inner_text("body")
        assert page.locator("img").count() == 0
        page.goto((work / "out/report.html").as_uri())
        page.fill("#search", "onerror")


def test_the_report_sorts_and_searches(work, page):
    page.goto((work / "out/report.html").as_uri())
    assert page.locator("h2").first.inner_text().startswith("Needs attention")
    assert "pdf.pdf is a PDF" in page.inner_text("#attention")
    for lowest_first in (True, False):
        page.get_by_role("button", name="Total").click()
        marks = [float(text) for text in page.locator("#students tbody td:nth-child(3)").all_inner_texts() if text]
        assert marks == sorted(marks, reverse=not lowest_first) and len(set(marks)) > 3
    page.fill("#search", "zoë")
    page.get_by_role("link", name="Zoë 李").click()
    assert page.inner_text(".total") == "100 of 100"


def test_the_report_of_5000_draws_only_a_page_of_rows(page, tmp_path):
    overview = Overview(Policy("term", "a", "A", {"x": 100}, None, Late(), "UTC"), [])
    for number in range(5000):
        overview.add(Mark(f"s{number}", "", "graded", number % 101), Result(Status.GRADED), f"s{number}.html")
    page.goto((write_all(tmp_path, {"report.html": overview.page()}) / "report.html").as_uri())
    assert page.inner_text("#count") == "200 of 5000 shown"
    page.fill("#search", "s4999")
    assert page.locator("#students tbody tr").count() == 1


@pytest.mark.parametrize("name", ["descent", "duality"])
def test_feedback_has_hints_and_pictures_and_fits_a_phone(name, page, tmp_path):
    room = Classroom(Course(ROOT), name)
    folder = write_all(tmp_path / "class", {"ann.ipynb": room.notebook(room.cells(dict(reversed(room.wrong))))})
    optgrade("grade", name, folder, "--out", tmp_path, cwd=ROOT)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "feedback/ann.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.get_by_text("Likely mistake").count() == page.get_by_text("checks failed").count() >= 5
    assert page.locator("figure path.yours").count() > 0
