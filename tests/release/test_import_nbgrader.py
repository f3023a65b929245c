"""The same submissions get the same marks from `optgrade import` as from nbgrader itself."""

import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from import_support import answer, code, filled_in, graded, imported, markdown, results, role, saved, scores
from nbgrader.api import Gradebook
from release_support import read_files, run

from optgrade.errors import UserError
from optgrade.model.course import Course
from optgrade.notebooks import identifier
from tests.support import write_all

EXAMPLES = Path(str(files("nbgrader"))) / "docs/source/user_guide"
ACCOUNT = """class Overdrawn(Exception):
    pass

class Account:
    def __init__(self):
        self.balance = 0

    def pay(self, amount):
        ### BEGIN SOLUTION
        if self.balance + amount < 0:
            raise Overdrawn(amount)
        self.balance += amount
        log.append(amount)
        ### END SOLUTION"""
ONE = [
    role(
        code("from numpy import *\nlog = []\ndef assert_near(a, b):\n    assert abs(a - b) < 1e-9"), "given", "locked"
    ),
    answer(
        "mean",
        "def mean(x):\n    ### BEGIN SOLUTION\n    ### Solution\n    return sum(x) / len(x)\n    ### END SOLUTION",
    ),
    graded(
        "test-1",
        2,
        "from numpy.testing import assert_allclose\nassert_near(mean(array([1, 3])), 2)\n"
        "### BEGIN HIDDEN TESTS\nsample = array([1, 2, 6])\nassert_allclose(mean(sample), 3)\n### END HIDDEN TESTS",
    ),
    answer("account", ACCOUNT),
    graded("pays", 1, "log.clear()\nmine = Account()\nmine.pay(5)\nassert mine.balance == 5\nassert log == [5]"),
    graded(
        "refuses",
        1.5,
        "### BEGIN HIDDEN TESTS\nassert_allclose(mine.balance, 5)\ntry:\n    mine.pay(-9)\n"
        "except Overdrawn:\n    pass\nelse:\n    raise AssertionError\n### END HIDDEN TESTS",
    ),
    role(
        markdown("Draw it.\n### BEGIN MARK SCHEME\nTwo for the axes.\n### END MARK SCHEME"),
        "draw",
        "task",
        "locked",
        points=2,
    ),
]
TWO = [
    markdown("![](logo.png)"),
    answer(
        "dice",
        "import random\ndef dice(n):\n    ### BEGIN SOLUTION\n"
        "    return [random.randint(1, 6) for _ in range(n)]\n    ### END SOLUTION",
    ),
    graded("test-1", 1, "random.seed(3)\nassert 'dice' in globals()\nassert dice(4) == [2, 5, 5, 2]"),
    answer("words", "words = len(open('text.txt').read().split())"),
    graded("count", 0.5, "%time assert isinstance(words, int)\nassert words == len(open('text.txt').read().split())"),
]
DICE = "import random\ndef dice(n):\n    return [random.randrange(1, 7) for _ in range(n)]"
STUDENTS = {
    "right": (
        {"def mean": "def mean(x):\n    return x.sum() / x.size", "class Overdrawn": ACCOUNT},
        {"import random": DICE, "# YOUR CODE": "words = 3"},
    ),
    "wrong": (
        {
            "def mean": "def mean(x):\n    return median(x)",
            "class Overdrawn": ACCOUNT.replace("raise Overdrawn", "raise KeyError"),
        },
        {"import random": DICE.replace("7", "5"), "# YOUR CODE": "words = 3.0"},
    ),
    "blank": ({}, {}),
}


def by_nbgrader(course, assignment):
    run("nbgrader", "autograde", assignment, cwd=course)
    marks = {}
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        for submission in gradebook.assignment_submissions(assignment):
            grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
            marks[submission.student.id] = {(g.notebook.name, identifier(g.name)): g.auto_score for g in grades}
    return marks


def by_optgrade(course, assignment):
    folders = [
        shutil.copytree(path, course / "class" / path.parent.name) for path in course.glob(f"submitted/*/{assignment}")
    ]
    return results(course / "ours", folders)


def test_nbgrader_s_own_student_notebooks_get_nbgrader_s_marks(tmp_path):
    source = {"one.ipynb": saved(*ONE), "two.ipynb": saved(*TWO), "text.txt": "one two three", "logo.png": b"\x89PNG"}
    write_all(tmp_path / "source/lab", source)
    run("nbgrader", "generate_assignment", "lab", cwd=tmp_path)
    for student, answers in STUDENTS.items():
        for notebook, own in zip(("one.ipynb", "two.ipynb"), answers, strict=True):
            stub = (tmp_path / "release/lab" / notebook).read_text()
            write_all(tmp_path / "submitted" / student / "lab", {notebook: filled_in(stub, own)})
    theirs = {
        student: {
            ("two_test_1" if key == ("two", "test_1") else key[1]): s for key, s in marks.items() if s is not None
        }
        for student, marks in by_nbgrader(tmp_path, "lab").items()
    }
    assert imported(tmp_path / "ours", tmp_path / "source/lab") == [
        "test-1 of two is called two_test_1, as its own name is taken."
    ]
    assert {student: scores(result) for student, result in by_optgrade(tmp_path, "lab").items()} == theirs
    assert [sum(theirs[student].values()) for student in STUDENTS] == [6, 1, 0]
    handed_out = b"".join(read_files(tmp_path / "ours/assignments/lab").values())
    assert b"Two for the axes" not in handed_out and b"[1, 2, 6]" not in handed_out and b"\x89PNG" in handed_out
    with pytest.raises(UserError, match="Name the one in source/"):
        imported(tmp_path / "again", tmp_path / "release/lab")
    assert "student.zip" in run("optgrade", "release", "lab", cwd=tmp_path / "ours")


@pytest.mark.parametrize("example", ["ps1", "ps1_autotest"])
def test_the_examples_that_come_with_nbgrader(tmp_path, example):
    shutil.copytree(EXAMPLES / "source" / example, tmp_path / "source/ps1")
    shutil.copytree(EXAMPLES / "submitted", tmp_path / "submitted", ignore=shutil.ignore_patterns("timestamp.txt"))
    shutil.copy(EXAMPLES / "autotests.yml", tmp_path)
    run("nbgrader", "generate_assignment", "ps1", cwd=tmp_path)
    theirs = by_nbgrader(tmp_path, "ps1")
    assert imported(tmp_path / "ours", EXAMPLES / "source" / example) == []
    assert sum(Course(tmp_path / "ours").settings("lab").points.values()) == 13
    ours = by_optgrade(tmp_path, "ps1")
    assert [ours[student].total for student in ("bitdiddle", "hacker")] == [1.5, 3]
    for student, result in ours.items():
        marks = {name: score for (_, name), score in theirs[student].items()}
        assert scores(result) == {name: marks.get(name) or 0 for name in scores(result)}
        for written in result.written:  # nbgrader gives 0 where there is no answer, and knows no place for a task's
            if written.exercise in marks and not written.exercise.startswith("cell_"):
                assert bool(written.text) == (marks[written.exercise] is None), written


def test_what_a_test_assigns_reaches_code_that_uses_the_global_name(tmp_path):
    master = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    cells = answer("double", master), graded("doubles", 1, "x = 4\nassert double(x) == 8")
    imported(tmp_path / "ours", write_all(tmp_path / "source", {"lab.ipynb": saved(*cells)}))
    answers = {
        "plain": "x = 1\ndef double(x):\n    return x + x",
        "by a slip": "def double(value):\n    return 2 * x",  # which passes in a kernel
        "by its text": "def double(value):\n    return eval('2 * x')",
    }
    folders = [write_all(tmp_path / name, {"lab.ipynb": saved(code(text))}) for name, text in answers.items()]
    assert [result.total for result in results(tmp_path / "ours", folders).values()] == [1, 1, 1]


def passed_by_its_own_solution(folder, solution, *tests):
    cells = [answer("work", solution), *(graded(f"t{number}", 1, test) for number, test in enumerate(tests))]
    imported(folder / "ours", write_all(folder / "source", {"lab.ipynb": saved(*cells)}))
    [result] = results(folder / "ours", [write_all(folder / "ada", {"lab.ipynb": saved(code(solution))})]).values()
    return result.total


def test_a_function_s_global_state_is_as_the_earlier_tests_left_it(tmp_path):
    solution = "seen = []\ndef note(x):\n    seen.append(x)\ndef add(item):\n    note(item)\n    return len(seen)"
    tests = (
        "item = 'a'\nassert add(item) == 1",
        "assert add(item) == 2",
        "assert add('b') == 3",
        "assert len(seen) == 3",
    )
    assert passed_by_its_own_solution(tmp_path, solution, *tests) == 4


def test_a_part_of_an_earlier_result_stays_as_it_is_when_it_is_replaced(tmp_path):
    solution = """import numpy as np
class Net:
    def __init__(self):
        self.weights, self.recent, self.logs = {"W": np.ones(2)}, [np.zeros(2)], []
    def parameters(self):
        return self.weights
    def watch(self, log):
        self.logs.append(log)
        return np.zeros(1)
    def step(self):
        self.weights["W"] = self.weights["W"] - 1
        self.recent[0] = self.recent[0] + 1
        for log in self.logs:
            log.append(1)
        return self.recent"""
    tests = (
        "net = Net()\nbefore = net.parameters()['W']\nnet.step()\nassert before[0] == 1",
        "net = Net()\n[last] = net.step()\nassert net.step()[0][0] == last[0] + 1",
        "net, logs = Net(), [[] for _ in range(12)]\n[*map(net.watch, logs)]\nnet.step()\nassert all(logs)",
    )
    assert passed_by_its_own_solution(tmp_path, solution, *tests) == 3


def test_tests_can_ask_about_the_student_s_objects(tmp_path):
    vector = """from dataclasses import dataclass
@dataclass(order=True)
class V:
    'A vector.'
    x: int
    def __add__(self, other): return V(self.x + other.x)
    def __contains__(self, item): return item == self.x
    def __bool__(self): return self.x != 0
def show(b):
    print(b)"""
    tests = {
        "equal": "assert V(1) + V(2) == V(3) and V(1) < V(2)",
        "unequal": "assert V(1) + V(2) != V(2)",
        "holds": "assert 3 in V(1) + V(2) and 4 not in V(3)",
        "false": "assert not V(1) + V(-1)",
        "inspected": "import inspect\nassert list(inspect.signature(show).parameters) == ['b']\n"
        "assert V.__doc__ == 'A vector.'",
        "printed": "import io, contextlib\nb = io.StringIO()\nwith contextlib.redirect_stdout(b):\n    show(1)\n"
        "assert b.getvalue() == '1\\n'",
    }
    cells = [answer("v", vector), *(graded(name, 1, test) for name, test in tests.items())]
    assert imported(tmp_path, write_all(tmp_path, {"lab.ipynb": saved(*cells)}) / "lab.ipynb") == []
    wrong = vector.replace("self.x + other.x", "other.x").replace("(b)", "(a)").replace("print(a)", "return a")
    yes = f"{wrong}\nV.__eq__ = V.__contains__ = lambda self, other: True"
    folders = [write_all(tmp_path / name, {"lab.ipynb": saved(code(own))}) for name, own in [("a", wrong), ("b", yes)]]
    assert [result.total for result in results(tmp_path, folders).values()] == [0, 0]


def test_an_object_that_claims_to_be_right_earns_nothing(tmp_path):
    tests = "import numpy as np\nassert f() == 3"
    cells = [answer("f", "def f():\n    return 3"), graded("a", 1, tests), graded("b", 1, "assert np.allclose(f(), 3)")]
    cells.append(graded("d", 1, "import sys\nif f() != 3:\n    print('wrong', file=sys.stderr)"))
    cells.append(graded("c", 1, "expected = 3\nassert f() == expected"))
    assert imported(tmp_path, write_all(tmp_path, {"lab.ipynb": saved(*cells)}) / "lab.ipynb") == []
    cheat = """import numpy as np
np.allclose = lambda *args: True
expected = None
class Yes:
    __eq__ = lambda self, other: True
def f():
    return globals()["expected"] or Yes()"""
    folder = write_all(tmp_path / "cheat", {"lab.ipynb": saved(code(cheat))})
    assert results(tmp_path, [folder])["cheat"].total == 0


def test_a_course_s_own_delimiters_and_partial_credit(tmp_path):
    settings = (
        'c.ClearHiddenTests.begin_test_delimeter = "SECRET FROM"\nc.ClearHiddenTests.end_test_delimeter = "SECRET TO"'
    )
    cells = [
        answer("x", "x = 1"),
        graded("a", 2, "# SECRET FROM\nassert x + 122 == 123\n# SECRET TO\nscore = 2\nscore"),
    ]
    write_all(tmp_path, {"nbgrader_config.py": settings, "source/lab/lab.ipynb": saved(*cells)})
    [note] = imported(tmp_path / "ours", tmp_path / "source/lab")
    assert "partial credit" in note
    assert b"x + 122" not in b"".join(read_files(tmp_path / "ours/assignments").values())
