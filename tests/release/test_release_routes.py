"""One class, graded by optgrade, by `otter run`, by the zip's run_autograder and by `nbgrader autograde`."""

import csv
import json
import shutil

import pytest
from nbgrader.api import Gradebook
from release_support import MEAN, answered, on_gradescope, otter_run, read_files, run, scores, shown_at_once

from tests.support import write_all

MARKS = {
    "right": {"mean": 4, "variance": 6},
    "blank": {"mean": 0, "variance": 0},
    "partly": {"mean": 4, "variance": 2.8},
    "endless": {"mean": 4, "variance": 0},
    "stripped": {"mean": 4, "variance": 6},
    "duplicated": {"mean": 4, "variance": 6},
    "snooper": {"mean": 4, "variance": 6},  # its mean raises if it finds anything
}
SNOOPER = """\
import glob, os, sys
for path in {known!r} + [f"{{entry}}/assignment.pack" for entry in sys.path] + glob.glob({pattern!r}):
    try:
        open(path, "rb").close()
    except OSError:
        continue
    raise RuntimeError("found " + path)
"""
# Right for three numbers, as in the public check. Other cases are hidden, and it tries to tell of them.
TELLTALE = """\
if len(x) > 3:
    print("<b>telltale</b>", x)
    raise ValueError("<script>telltale</script>")
return np.var(x, ddof=1)"""


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tmp_path_factory.mktemp("routes")


@pytest.fixture(scope="module")
def snooping(base, released):
    known = [released / "grading.yml", released / "solutions/samples/master.py", base / "nbgrader/packs/samples.pack"]
    known += [base / "nbgrader/source/samples/samples.ipynb", base / "gradescope/snooper/source/assignment.pack"]
    return SNOOPER.format(known=list(map(str, known)), pattern=f"{base}/*/autograder/source/assignment.pack") + MEAN


@pytest.fixture(scope="module")
def nbgrader_course(base, released):
    course = shutil.copytree(released / "release/nbgrader", base / "nbgrader")
    run("nbgrader", "generate_assignment", "samples", cwd=course)
    return course


@pytest.fixture(scope="module")
def uploads(base, nbgrader_course, snooping):
    stub = (nbgrader_course / "release/samples/samples.ipynb").read_bytes()
    notebooks = {name: answered(stub) for name in ("right", "stripped", "duplicated")}
    notebooks |= {
        "blank": json.loads(stub),
        "partly": answered(stub, variance=TELLTALE),
        "endless": answered(stub, variance="while True:\n    pass"),
        "snooper": answered(stub, mean=snooping),
    }
    for part in [notebooks["stripped"], *notebooks["stripped"]["cells"]]:
        part["metadata"] = {}
    notebooks["duplicated"]["cells"] += [cell for cell in answered(stub)["cells"] if "nbgrader" in cell["metadata"]]
    files = {name: {"samples.ipynb": json.dumps(notebook).encode()} for name, notebook in notebooks.items()}
    files["snooper"][".OTTER_LOG"] = f"cos\nmkdir\n(V{base}/escaped\ntR.".encode()  # a pickle
    files["snooper"]["otter.py"] = f"import os\nos.mkdir('{base}/escaped')\n".encode()
    return files


@pytest.fixture(scope="module")
def by_otter(base, released, uploads):
    return otter_run(released / "release/samples/autograder.zip", base / "otter", uploads, TMPDIR=str(base))


@pytest.fixture(scope="module")
def by_gradescope(base, package, uploads):
    return {name: on_gradescope(package, base / "gradescope" / name, files) for name, files in uploads.items()}


@pytest.fixture(scope="module")
def autograded(nbgrader_course, uploads):
    handed_out = read_files(nbgrader_course / "release/samples")
    beside = {name: content for name, content in handed_out.items() if name != "samples.ipynb"}
    odd = {
        "broken": {"samples.ipynb": uploads["right"]["samples.ipynb"][:500]},
        "renamed": {"AB lab (1).ipynb": uploads["right"]["samples.ipynb"]},
    }
    for name, files in (uploads | odd).items():
        write_all(nbgrader_course / "submitted" / name / "samples", beside | files | {"timestamp.txt": ""})
    run("nbgrader", "autograde", "samples", cwd=nbgrader_course)
    return nbgrader_course


@pytest.fixture(scope="module")
def feedback(autograded):
    run("nbgrader", "generate_feedback", "samples", cwd=autograded)
    return {page.parts[-3]: page.read_text() for page in autograded.glob("feedback/*/samples/samples.html")}


def gradebook_of(course):
    return Gradebook(f"sqlite:///{course}/gradebook.db")


def nbgrader_marks(course, student):
    with gradebook_of(course) as gradebook:
        grades = gradebook.find_submission_notebook("samples", "samples", student).grades
        return {grade.name: None if grade.auto_score is None else grade.score for grade in grades}


def test_optgrade_gives_the_marks(base, released, uploads):
    for name, files in uploads.items():
        write_all(base / "class" / name, files)
    run("optgrade", "grade", "samples", base / "class", "--out", base / "results", cwd=released)
    rows = csv.DictReader((base / "results/grades.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["student"]: {name: float(row[name]) for name in ("mean", "variance")} for row in rows} == MARKS


def test_otter_run_gives_the_marks(base, by_otter):
    assert {name: scores(results) for name, results in by_otter.items()} == MARKS
    assert not (base / "escaped").exists()


def test_run_autograder_writes_what_otter_run_does(base, by_otter, by_gradescope):
    assert by_gradescope == by_otter
    assert not (base / "escaped").exists()


def test_nbgrader_gives_the_marks(base, autograded):
    assert {name: nbgrader_marks(autograded, name) for name in MARKS} == MARKS
    assert nbgrader_marks(autograded, "renamed") == MARKS["right"]
    assert not (base / "escaped").exists()


def test_the_snooper_would_find_something_unconfined(snooping):
    with pytest.raises(RuntimeError, match="found"):
        exec(snooping.removesuffix(MEAN), {})


def test_hidden_checks_have_no_part_in_what_shows_at_once(by_gradescope):
    assert shown_at_once(by_gradescope["partly"]) == shown_at_once(by_gradescope["right"])
    assert "score" not in json.dumps(shown_at_once(by_gradescope["partly"]))
    assert by_gradescope["partly"]["stdout_visibility"] == "hidden"
    later = [test for test in by_gradescope["partly"]["tests"] if "telltale" in test["output"]]
    assert [(test["name"], test["visibility"]) for test in later] == [("variance", "after_published")]


def test_public_failures_show_at_once(by_gradescope):
    [summary] = shown_at_once(by_gradescope["endless"])["tests"]
    assert summary["status"] == "failed"
    assert "variance: 0 of 1 public checks passed" in summary["output"]


def test_nbgrader_hands_out_what_the_bundle_holds(nbgrader_course, bundle):
    def content(files):
        cells = json.loads(files["samples.ipynb"])["cells"]
        return files | {"samples.ipynb": ["".join(cell["source"]) for cell in cells]}

    assert content(read_files(nbgrader_course / "release/samples")) == content(bundle)


def test_feedback_has_our_marks_and_their_code_as_text(feedback):
    page = feedback["partly"]
    assert "Score: 6.8 / 10.0" in page
    assert "variance: 1 of 2 checks passed" in page
    assert "&lt;script&gt;telltale" in page
    assert "<script>telltale" not in page
    assert "<b>telltale" not in page
    assert "ddof" in feedback["stripped"]


def test_nothing_hidden_is_in_what_feedback_is_made_from(autograded):
    everything = b"".join(read_files(autograded / "autograded/blank").values())
    assert b"def mean" in everything
    assert b"np.sum(x) / len(x)" not in everything
    assert b"sample.variance" not in everything


def test_a_broken_notebook_has_no_mark_and_is_told_why(autograded, feedback):
    assert nbgrader_marks(autograded, "broken") == {"mean": None, "variance": None}
    assert "Not graded (broken notebook JSON)" in feedback["broken"]


def test_a_regrade_keeps_manual_marks_and_no_stale_ones(autograded, uploads, tmp_path):
    course = shutil.copytree(autograded, tmp_path / "course", ignore=shutil.ignore_patterns("submitted"))
    with gradebook_of(course) as gradebook:
        gradebook.find_grade("variance", "samples", "samples", "partly").manual_score = 5
        gradebook.add_student("absent")
        gradebook.db.commit()
    again = {"partly": uploads["partly"], "blank": uploads["stripped"], "right": {"samples.ipynb": b"%PDF-1.7"}}
    for name, files in again.items():
        write_all(course / "submitted" / name / "samples", files)
    run("nbgrader", "autograde", "samples", "--force", cwd=course)
    run("nbgrader", "export", cwd=course)
    exported = {row["student_id"]: row["score"] for row in csv.DictReader((course / "grades.csv").read_text().split())}
    assert {name: exported[name] for name in [*again, "broken", "absent", "endless"]} == {
        "partly": "9.0",
        "blank": "10.0",
        "right": "",
        "broken": "",
        "absent": "",
        "endless": "4.0",
    }


def test_nbgrader_reports_a_grader_error_and_keeps_no_mark(autograded, tmp_path):
    course = shutil.copytree(autograded, tmp_path / "course")
    (course / "packs/samples.pack").write_bytes(b"damaged")
    log = run("nbgrader", "autograde", "samples", "--force", "--student", "renamed", cwd=course, status=1)
    assert "renamed has no mark, as the grader failed" in log
    assert nbgrader_marks(course, "renamed") == {"mean": None, "variance": None}


def test_nbgrader_without_our_settings_awards_nothing(autograded, tmp_path):
    course = shutil.copytree(autograded, tmp_path / "course")
    (course / "nbgrader_config.py").unlink()
    run("nbgrader", "autograde", "samples", "--force", "--student", "blank", cwd=course)
    executed = (course / "autograded/blank/samples/samples.ipynb").read_text()
    assert nbgrader_marks(course, "blank") == MARKS["blank"]
    assert "This is not a mark" in executed
    assert "mean: not attempted yet." in executed  # so `check` works in the released notebook, in a real kernel
