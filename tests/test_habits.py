"""Right answers among the things that students do, and the doubts that hold a mark. In the real sandbox."""

import json
import threading
from contextlib import closing, suppress
from textwrap import indent

import psutil
import pytest
from msgspec.structs import replace

from optgrade.authoring.term import current_pack
from optgrade.grading import worker
from optgrade.grading.job import Job
from optgrade.model.course import Course
from optgrade.model.results import Status
from optkit.settings import Limits
from optkit.text import describe
from tests.support import BIASED, MEAN, RIGHT, VARIANCE, notebook, zipped

TIMES_K = "def mean(x):\n    return np.mean(x) * K\n" + VARIANCE
CHECKS = 'check("mean")\ncheck("variance")'


def job_with(course, **limits):
    return Job(replace(current_pack(Course(course), "samples"), limits=Limits(**limits)))


@pytest.fixture(scope="module")
def grade(small_course):
    with closing(worker.Grader(job_with(small_course, cpu_seconds=0.6, load_seconds=4))) as grader:
        yield lambda content, name="samples.ipynb": grader.grade(
            [(name, content if isinstance(content, bytes) else content.encode())]
        )


def burning(seconds):
    return f"import time\nend = time.process_time() + {seconds}\nwhile time.process_time() < end: pass"


def in_mean(code):
    return notebook(f"import os, threading\ndef mean(x):\n{indent(code, '    ')}\n    return np.mean(x)", VARIANCE)


def text_cell(kind, source):
    return json.dumps({"cells": [{"cell_type": kind, "source": source}, {"cell_type": "code", "source": VARIANCE}]})


def conflict(ours, theirs):
    lines = json.dumps({"cells": [{"source": ["MARK", VARIANCE]}]}, indent=1)
    return lines.replace('    "MARK",', f"<<<<<<< HEAD\n{json.dumps(ours)},\n=======\n{json.dumps(theirs)},\n>>>>>>> b")


COLAB = "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n"
VENV = {f"venv/lib/python3.12/site-packages/p/{n}.py": "" for n in range(2500)} | {"venv/pyvenv.cfg": "home = /"}
FULL_MARKS = {
    "a lambda below": notebook(RIGHT, CHECKS, "mean = lambda t: 2 * t"),
    "a second definition below": notebook(RIGHT, "def variance(t):\n    return t"),
    "a variation between two tries": notebook(BIASED, VARIANCE, CHECKS, "def variance(t):\n    return t"),
    "a constant that an experiment changes": notebook("K = 1", TIMES_K, CHECKS, "K = 5"),
    "a constant set through another name": notebook("a = {}\nb = a\nb['k'] = 1", TIMES_K.replace("K", "a['k']")),
    "a constant set as a second argument": notebook(
        "def put(v, box):\n    box.append(v)\nbox = []\nput(1, box)", TIMES_K.replace("K", "box[0]")
    ),
    "two installers of one name": notebook(
        "K = 1",
        f"def install():\n    global mean\n{indent(TIMES_K.removesuffix(VARIANCE), '    ')}ok = install()",
        f"def install():\n    global variance\n{indent(VARIANCE, '    ')}ok = install()",
        CHECKS,
        "K = 0",
    ),
    "an answer and its check in one block": notebook(
        "K = 1", f"try:\n{indent(TIMES_K + CHECKS, '    ')}\nexcept KeyError:\n    pass", "K = 5"
    ),
    "a module that is run in a block": notebook(
        "%%writefile mine.py\nK = 1", "try:\n    %run mine.py\nexcept OSError:\n    pass", TIMES_K
    ),
    "a ClassVar": notebook(
        "from dataclasses import dataclass\nfrom typing import ClassVar\n"
        "@dataclass\nclass Log:\n    seen: ClassVar[list] = []\n    k: int = 1",
        TIMES_K.replace("K", "Log().k"),
    ),
    "a remainder beside a magic": notebook("%matplotlib inline\nn = 2\nK = (4\n%n == 0)", TIMES_K),
    "pylab": notebook("%pylab inline", TIMES_K.replace("K", "sqrt(1)")),
    "half a tuple": notebook("K, data = 1, np.load('C:/mine.npy')", TIMES_K),
    "a Markdown cell": text_cell("markdown", f"My answer:\n```python\n{MEAN}```"),
    "a raw cell": text_cell("raw", MEAN),
    "slow training": notebook(f"def train():\n{indent(burning(2.3), '    ')}\n    return 1\nK = train()", TIMES_K),
    "many statements": notebook("K = -9999\n" + "K += 1\n" * 10_000, TIMES_K),
    "text after the JSON": notebook(RIGHT) + "\nSent from my phone",
    "format 3": json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": RIGHT.splitlines(True)}]}]}),
    "conflict markers": conflict("def mean(x): pass\n", MEAN),
    "60 threads": in_mean(
        "gate = threading.Barrier(60)\nthreads = [threading.Thread(target=gate.wait) for _ in range(60)]\n"
        "[t.start() for t in threads]\n[t.join() for t in threads]"
    ),
    "nbconvert.py": f"get_ipython().run_cell_magic('time', '', {MEAN!r})\n{VARIANCE}",
    "colab.py": f"import math\n{COLAB}{indent(MEAN, '# ')}\n{VARIANCE}",
    "jupytext.md": f"# Notes\n```python\n{MEAN}```\n```{{code-cell}} ipython3\n{VARIANCE}```\n",
    "marimo.py": "import marimo\napp = marimo.App()\n"
    f"@app.cell\ndef _():\n{indent(MEAN, '    ')}    return (mean, np)\n"
    f"@app.function\n{VARIANCE}",
    "venv.zip": zipped(VENV | {"samples.py": RIGHT}),
}
HELD = {
    "an f-string of Python 3.12": (
        notebook(RIGHT.replace("return np.mean", 'print(f"{d["k"]}"); return np.mean')),
        "version",
        "3.12",
    ),
    "type parameters": (notebook(RIGHT.replace("mean(x):", "mean[T](x: T):")), "version", "3.12"),
    "np.Inf": (in_mean("best = np.Inf"), "version", "np.Inf"),
    "float of a vector": (in_mean("float(x[:1])"), "version", "0-dimensional"),
    "a library at the top": (
        notebook("from numba import njit", RIGHT.replace("def mean", "@njit\ndef mean")),
        "library",
        "numba",
    ),
    "a library within": (in_mean("import numba; numba.jit"), "library", "numba"),
    "a file of their own": (notebook("K = np.load('weights.npy')", TIMES_K), "loading", "weights.npy"),
    "training past the limit": (notebook("K = 0\nwhile not K: K = 0", TIMES_K), "loading", "ran too long"),
    "nearly all its time": (in_mean(burning(0.24)), "time", "cpu_seconds"),
    "the clock": (in_mean("import time\nif len(x) > 3: assert time.time_ns() // 1000 % 2"), "varies", "on another"),
}


@pytest.mark.parametrize("name", FULL_MARKS)
def test_right_code_keeps_its_marks(grade, name):
    result = grade(FULL_MARKS[name], name if "." in name else "samples.ipynb")
    assert (result.total, result.holds) == (10, ())


@pytest.mark.parametrize(
    "line", ["float(x)", "import math; é = 1 + math.sqrt(np.abs(x)[:2])", "[int(x * k) for k in (1, 2)]"]
)
def test_what_no_numpy_allows_is_not_held(grade, line):
    result = grade(in_mean(f"x = np.tile(x, 2); {line}"))
    assert result.total < 10
    assert result.holds == ()


def test_the_student_is_told_which_definition_counted(grade):
    result = grade(FULL_MARKS["a second definition below"])
    assert "variance is defined 2 times." in result.repairs
    assert any(repair.startswith("variance was marked") for repair in result.repairs)


@pytest.mark.parametrize("name", HELD)
def test_a_doubt_holds_the_mark(grade, name):
    content, cause, words = HELD[name]
    holds = (hold for _ in range(30 if cause == "varies" else 1) for hold in grade(content).holds)
    hold = next(holds)
    assert hold.cause == cause and words in hold.reason


@pytest.mark.parametrize(
    "beside",
    [
        "import torch",
        "from no_such_library import *",
        "x = np.load('C:/mine.npy')",
        "while True: pass",
        "print(f'{x'",
        "def plot(:\n    pass",
    ],
)
def test_a_plain_mistake_is_not_held_for_what_lies_beside_it(grade, beside):
    result = grade(notebook(beside, BIASED))
    assert (result.total, result.holds) == (4, ())


def test_top_level_code_may_call_an_answer_that_the_reference_stands_in_for(grade):
    variance = "ONE = mean(np.ones(2))\n" + VARIANCE.replace("- 1)", "- ONE)")
    assert [each.score for each in grade(notebook("def mean(x):\n    return None", variance)).exercises] == [0, 6]


def test_rich_text_gets_no_mark(grade):
    result = grade("{\\rtf1\\ansi\\\n" + RIGHT.replace("\n", "\\\n") + "}", "samples.py")
    assert result.status is Status.RICH_TEXT and "word processor" in result.detail


def test_unseeded_randomness_gives_the_same_result(grade):
    chance = (
        "import random\nraise ValueError(np.random.default_rng().random(), random.Random().random(), os.urandom(4))"
    )
    assert len({grade(in_mean(chance)).encode() for _ in range(3)}) == 1


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("for name in 'ab': open(name, 'wb').write(bytes(5 * 2**20))", "more than 8 MB"),
        (
            "import tempfile\nglobal kept\nkept = [tempfile.TemporaryFile() for _ in range(3)]\n"
            "for file in kept: file.write(bytes(5 * 2**20))",
            "more than 8 MB",
        ),
        ("while True: threading.Event().wait(0.04)", "time was up"),
        ("for _ in range(99): threading.Thread(target=threading.Event().wait).start()", "allows 64 threads"),
        ("return np.zeros(5 * 2**20)", "limit of 32 MB"),
    ],
)
def test_a_limit_costs_only_its_own_exercise(grade, code, told):
    result = grade(in_mean(code))
    assert [exercise.score for exercise in result.exercises] == [0, 6] and not result.holds
    assert told in describe(result.exercises[0])


def test_waiting_between_calls_to_the_grader_counts(grade):
    drip = "def variance(x):\n    while True:\n        threading.Event().wait(0.004)\n        mean(x)"
    result = grade(notebook("import threading", drip))  # the reference stands in for the blank mean
    assert "time was up" in describe(result.exercises[1]) and not result.holds


def test_an_answer_that_is_slow_to_fail_is_not_held(grade):
    result = grade(in_mean(f"{burning(0.35)}\nreturn 0"))
    assert (result.total, result.holds) == (6, ())


def test_an_endless_loop_on_one_input_spares_the_others(grade):
    assert grade(in_mean("while len(x) == 8: pass")).exercises[0].score == 2.93


def test_a_whole_submission_has_a_wall_time(small_course):
    with closing(worker.Grader(job_with(small_course, cpu_seconds=1000, wall_seconds=0.5))) as grader:
        result = grader.grade([("samples.ipynb", in_mean("while True: pass").encode())])
        assert "wall_seconds" in result.holds[0].reason


def test_no_page_can_quote_the_hidden_cases_that_it_does_not_show(grade):
    spy = "seen = []\ndef mean(x):\n    seen.append(len(x))\n    return x.mean()\n"
    for telling in ("raise ValueError(seen)", "print(seen)", "return seen"):
        result = grade(notebook(spy, f"def variance(x):\n    seen.append(len(x))\n    {telling}"))
        shown = str([check.failure for check in result.exercises[1].checks])
        assert "[3, 3]" in shown and "8, 20" not in shown


@pytest.mark.parametrize(("kills", "status"), [(1, Status.GRADED), (99, Status.GRADER_ERROR)])
def test_a_process_that_is_killed_from_outside_is_tried_again(small_course, kills, status):
    job, done, killed = job_with(small_course), threading.Event(), []
    others = set(psutil.Process().children(recursive=True))

    def kill_guests():
        while len(killed) < kills and not done.wait(0.02):
            for each in set(psutil.Process().children(recursive=True)) - others - set(killed):
                with suppress(psutil.NoSuchProcess, ValueError):
                    is_guest = each.parents().index(psutil.Process()) == 2  # below the warm process and its sandbox
                    if is_guest and each.cpu_times().user > 0.1:
                        each.kill()
                        killed.append(each)

    worker.shut_down()
    (killer := threading.Thread(target=kill_guests)).start()
    try:
        result = worker.grade_files(job, [("samples.ipynb", in_mean("sum(range(10**7))").encode())])
    finally:
        done.set()
        killer.join()
        worker.shut_down()
    assert killed and (result.status, result.total) == (status, 10 if kills == 1 else None)
