"""A right and a wrong answer of every kind, marked alike by optgrade, `otter run`, Gradescope's script and nbgrader."""

import base64
import json
import shutil
import sys

import nbclient
import nbformat
import pytest
from import_support import answer, filled_in, graded, saved
from nbgrader.api import Gradebook
from release_support import SETTINGS, THIRD, on_gradescope, otter_run, read_files, run, scores, shown_at_once, unzipped

from tests.support import grades, write_all

PLOT = base64.b64encode(b"\x89PNG a made-up plot").decode()
COUNTER = (
    "class Counter:\n    count = 10\n    def add(self, step):\n        {}\n        self.count += step\ncheck('Counter')"
)
FUNCTIONS = """\
def scaler(factor):
    return lambda x: x * factor
def draws(rng, n):
    return ({"value": rng.integers(100)} for _ in range(n))
def totals(table, matrix):
    return table.sum(axis=0), matrix.toarray().sum()
def halve(x):
    x *= 0.5
def dot(a, b):
    return a @ b
"""
WRONG_FUNCTIONS = """\
class Yes:
    __eq__ = lambda self, other: True
def scaler(factor):
    return lambda x: Yes()
def draws(rng, n):
    return ({"value": np.random.default_rng(2).integers(100)} for _ in range(n))
def totals(table, matrix):
    return table.sum(axis=1), matrix.sum()
def halve(x):
    return x / 2
product = np.dot
def dot(a, b):
    return product(a, b)
"""
VALUES = "sizes = np.loadtxt('sizes.txt')\nmiddle = np.{}(sizes)"
ANSWERS = {
    "right": {
        "functions": {"class Counter": COUNTER.format("if step < 0: raise ValueError"), "def scaler": FUNCTIONS},
        "values": {
            "sizes =": VALUES.format("median"),
            "steadier": "steadier = 'a'",
            "YOUR ANS": "It <b>ranks</b>.",
            "# YOUR CODE": "pass",
        },
    },
    "wrong": {
        "functions": {"class Counter": COUNTER.format("pass"), "def scaler": WRONG_FUNCTIONS},
        "values": {"sizes =": VALUES.format("mean"), "steadier": "steadier = 'b'"},
    },
    "held": {
        "functions": {
            "def scaler": FUNCTIONS.replace("return a @ b", "from a_rare_library import inner\n    return inner(a, b)")
        },
        "values": {},
    },
}
RIGHT = {"Counter": 2} | dict.fromkeys(["scaler", "draws", "totals", "halve", "dot", "middle", "steadier"], 1)
MARKS = {"right": RIGHT, "wrong": dict.fromkeys(RIGHT, 0) | {"Counter": 1}}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("kinds")
    shutil.copytree(THIRD / "kinds", root / "solutions/kinds")
    write_all(root, {"grading.yml": SETTINGS.replace("0.5", "5") + (THIRD / "kinds.yml").read_text()})
    run("optgrade", "build", cwd=root)
    run("optgrade", "release", cwd=root)
    run("nbgrader", "generate_assignment", "kinds", cwd=root / "release/nbgrader")
    return root


@pytest.fixture(scope="module")
def uploads(root):
    bundle = unzipped(root / "release/kinds/student.zip")
    uploads = {
        student: {f"{name}.ipynb": filled_in(bundle[f"{name}.ipynb"], own).encode() for name, own in notebooks.items()}
        for student, notebooks in ANSWERS.items()
    }
    values = json.loads(uploads["right"]["values.ipynb"])
    values["cells"][-1]["outputs"] = [{"output_type": "display_data", "data": {"image/png": PLOT}, "metadata": {}}]
    uploads["right"]["values.ipynb"] = json.dumps(values).encode()
    return uploads


def test_optgrade_gives_the_marks_and_holds_the_total_for_the_written_answers(root, uploads):
    for student, files in uploads.items():
        write_all(root / "class" / student, files)
    run("optgrade", "grade", "kinds", root / "class", "--out", root / "out", cwd=root)
    rows = grades(root / "out")
    assert {student: {name: float(rows[student][name]) for name in RIGHT} for student in MARKS} == MARKS
    assert (rows["right"]["status"], rows["right"]["total"]) == ("held", "")


def test_otter_and_gradescope_give_the_marks_and_none_that_is_held(root, uploads):
    package = root / "release/kinds/autograder.zip"
    results = {name: on_gradescope(unzipped(package), root / "gradescope" / name, own) for name, own in uploads.items()}
    assert {student: scores(results[student]) for student in uploads} == MARKS | {"held": {}}
    [notice] = shown_at_once(results["held"])["tests"]
    assert "held: library" in notice["output"] and "Provisional" not in notice["output"]
    assert "a_rare_library" in results["held"]["tests"][1]["output"]
    assert "Provisional mark: 4 " in results["held"]["tests"][1]["output"]
    nested = {
        student: {"functions.ipynb": files["functions.ipynb"], "more/values.ipynb": files["values.ipynb"]}
        for student, files in uploads.items()
    }
    assert {student: scores(each) for student, each in otter_run(package, root / "otter", nested).items()} == MARKS | {
        "held": {}
    }


def test_nbgrader_gives_the_marks_and_shows_the_written_answers(root, uploads):
    course = root / "release/nbgrader"
    for student, files in uploads.items():
        write_all(course / "submitted" / student / "kinds", files)
    log = run("nbgrader", "autograde", "kinds", cwd=course)
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        marks = {
            each.student.id: {grade.name: grade.auto_score for notebook in each.notebooks for grade in notebook.grades}
            for each in gradebook.assignment_submissions("kinds")
        }
    assert marks["right"] == MARKS["right"] | {"why": None, "picture": None}
    assert marks["wrong"] == MARKS["wrong"] | {"why": 0, "picture": 0}
    assert set(marks["held"].values()) == {None} and "Provisional mark: 4 " in log
    shown = (course / "autograded/right/kinds/values.ipynb").read_text()
    assert "It &lt;b&gt;ranks" in shown and PLOT in shown


def test_nbgrader_hands_out_the_same_stubs_and_files(root):
    def content(files):
        notebooks = {name: json.loads(files[name])["cells"] for name in files if name.endswith(".ipynb")}
        stubs = {name: ["".join(cell["source"]) for cell in cells] for name, cells in notebooks.items()}
        return files | {
            name: [text for text in texts if "import check\n\ncheck(" not in text] for name, texts in stubs.items()
        }

    released = read_files(root / "release/nbgrader/release/kinds")
    assert content(released) == content(unzipped(root / "release/kinds/student.zip"))
    assert {"img/dot.svg", "helpers.py", "sizes.txt"} <= released.keys()
    assert not [
        text for text in (b"np.median", b"order of the values", b"test_middle") if text in b"".join(released.values())
    ]


def test_a_student_s_own_check_agrees(root, uploads, tmp_path):
    write_all(tmp_path, unzipped(root / "release/kinds/student.zip"))
    notebook = nbformat.reads(uploads["wrong"]["functions.ipynb"].decode(), 4)
    notebook.cells.append(nbformat.v4.new_code_cell("check('dot')"))
    printed = "".join(
        out.get("text", "")
        for cell in nbclient.execute(notebook, cwd=str(tmp_path)).cells
        for out in cell.get("outputs", [])
    )
    assert "Counter: 1 of 1 public checks passed" in printed and "numpy.dot" in printed
    assert "8 failed" in run(sys.executable, "-m", "pytest", cwd=tmp_path, status=1)


def test_an_ordinary_nbgrader_assignment_is_graded_as_ever_in_the_same_course(root, tmp_path):
    course = shutil.copytree(root / "release/nbgrader", tmp_path / "course")
    write_all(
        course,
        {
            "source/ps0/p.ipynb": saved(
                answer("x", "x = 1"), graded("one", 2, "assert x == 1"), graded("two", 3, "assert x == 2")
            )
        },
    )
    run("nbgrader", "generate_assignment", "ps0", cwd=course)
    stub = (course / "release/ps0/p.ipynb").read_text()
    write_all(course, {"submitted/ada/ps0/p.ipynb": filled_in(stub, {"# YOUR": "x = 1", "assert x == 2": "pass"})})
    run("nbgrader", "autograde", "ps0", cwd=course)
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        assert gradebook.find_submission("ps0", "ada").score == 2
