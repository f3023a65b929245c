"""Each LMS's download and export through the real command. tests/lms has the rules of each format."""

import csv
import io
import zipfile
from dataclasses import replace
from datetime import datetime

import pytest

from optgrade.files import to_text
from tests.lms import made_up
from tests.support import BIASED, RIGHT, ROOT, grades, notebook, optgrade, write_all


@pytest.mark.parametrize("lms", made_up.SYSTEMS)
def test_download_in_upload_out(lms, small_course, tmp_path):
    download, export, id_of = made_up.SYSTEMS[lms]
    work = {
        made_up.NORA: {"samples.ipynb": notebook(RIGHT).encode()},
        made_up.ZOE: {"samples.py": BIASED.encode()},
        made_up.OMAR: {"samples.pdf": b"%PDF"},
    }
    files = download(work, "samples") if lms == "nbgrader" else download(work)
    roster = write_all(tmp_path, {"export.csv": export(made_up.CLASS, "Samples", 20)}) / "export.csv"
    path, out = made_up.zipped(tmp_path / "download.zip", files), tmp_path / "out"
    optgrade("grade", "samples", path, "--roster", roster, "--out", out, cwd=small_course)

    rows = grades(out)
    assert [rows.pop(str(getattr(student, id_of)))["total"] for student in work] == ["10", "4", ""]
    assert [row["status"] for row in rows.values()] == ["no submission"]
    if lms in ("canvas", "moodle", "blackboard", "brightspace"):
        text = to_text(next(out.glob("upload/*grades*")).read_bytes())
        lines = list(csv.reader(io.StringIO(text), delimiter="\t" if "\t" in text else ","))
        people = [line for line in lines[1:] if "Points Possible" not in line[0]]
        assert [{"20", "20.00", "8", "8.00"} & set(line) != set() for line in people] == [True, True]
        assert sum("8" in line or "8.00" in line for line in people) == 1
    if lms in ("canvas", "moodle", "brightspace"):
        archive = zipfile.ZipFile(out / f"upload/{lms}-feedback.zip")
        assert any(b"divides by n - 1" in archive.read(name) for name in archive.namelist())


def test_an_old_worksheet_gives_new_work_no_time(small_course, tmp_path):
    def graded(code, time, status=""):
        path = made_up.zipped(tmp_path / "d.zip", made_up.moodle_download({made_up.NORA: {"a.py": code.encode()}}))
        write_all(tmp_path, {"export.csv": made_up.moodle_export([replace(made_up.NORA, time=time)], late=status)})
        optgrade("grade", "samples", path, "--roster", tmp_path / "export.csv", "--out", out, cwd=small_course)
        (row,) = grades(out).values()
        return row

    out, on_time, late = tmp_path / "out", datetime(2027, 3, 12, 10), datetime(2027, 3, 13, 10)
    assert graded(BIASED, on_time)["attention"] == ""
    stale = graded(RIGHT, on_time)
    assert stale["submitted"] == "" and "Pass a new export" in stale["attention"]
    fresh = graded(RIGHT, late, "10 hours 1 min late")
    assert (fresh["total"], fresh["attention"]) == ("9", "")
    assert graded("# only a note", datetime(2027, 3, 20, 10), "7 days 10 hours late")["total"] == "9"


def test_another_assignments_column_is_not_taken_unasked(tmp_path):
    export = b"Student,ID,SIS User ID,SIS Login ID,Section,Duality (502)\nPoints Possible,,,,,20\nAnn,1,,ann,A,19\n"
    write_all(tmp_path, {"export.csv": export, "class/ann.py": "def grad(theta): return 0"})
    command = ["grade", "descent", "class", "--roster", "export.csv", "--out", "out", "--course", ROOT]
    assert "Pass --column" in optgrade(*command, cwd=tmp_path, succeeds=False)
    assert "(19 there, 0 here)" in optgrade(*command, "--column", "Duality", cwd=tmp_path)
