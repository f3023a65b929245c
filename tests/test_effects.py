"""Another way to load a file, or to do without a stand-in, is left untried only where it could gain nothing."""

from contextlib import closing
from textwrap import indent
from unittest.mock import patch

import pytest

from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optkit.checks.attempt import Attempt
from tests.support import notebook

BIASED = "np.var(x)"
RIGHT = "np.var(x, ddof=1)"


@pytest.fixture(scope="module")
def grader(small_course):
    with closing(Grader(Job(current_pack(Course(small_course), "samples")))) as grader:
        yield grader


def grade(grader, above, variance, *below):
    """The total, and how often another plan was probed."""
    answers = ["def mean(x):\n    return np.mean(x)", f"def variance(x):\n    return {variance}"]
    work = notebook("import numpy as np", above, *answers, *below)
    with patch.object(Attempt, "passes_any", autospec=True, side_effect=Attempt.passes_any) as probe:
        result = grader.grade([("samples.ipynb", work.encode())])
    return result.total, probe.call_count


@pytest.mark.parametrize(
    "experiment",
    [
        "print(variance([1, 2, 3]))",
        "import matplotlib.pyplot as plt\nplt.plot([variance(np.arange(n)) for n in range(2, 9)])",
        "import numpy as np\nrows = np.random.normal(size=(5, 3))\nfor row in rows:\n    print(mean(row))",
        "while True:\n    variance([1, 2])",
    ],
)
def test_an_experiment_that_cannot_reach_the_answer_is_not_run(grader, experiment):
    alone, _ = grade(grader, "", BIASED)
    assert alone < 10 and grade(grader, "", BIASED, experiment) == (alone, 0)


# What stands above the answers, a variance, and the line without which that is wrong.
SET_UPS = {
    "a global": ("K = 0", "np.var(x, ddof=K)", "globals()['K'] = 1"),
    "a list": ("K = [0]", "np.var(x, ddof=K[0])", "same = K\nsame[0] = 1"),
    "a default": ("def box(k=[0]):\n    return k", "np.var(x, ddof=box()[0])", "k = box()\nk[0] = 1"),
    "a function's attribute": ("", "np.var(x, ddof=getattr(mean, 'k', 0))", "f = mean\nf.k = 1"),
    "a class's attribute": ("class Box:\n    k = 0", "np.var(x, ddof=Box.k)", "kind = Box\nkind.k = 1"),
    "a module's attribute": ("", "np.var(x, ddof=np.k)", "library = np\nlibrary.k = 1"),
    "the builtins": ("", "np.var(x, ddof=K)", "import builtins\nvars(builtins).update(K=1)"),
    "NumPy's settings": ("", "np.var(x, ddof=np.get_printoptions()['precision'] - 8)", "np.set_printoptions(9)"),
    "another library": ("import os", "np.var(x, ddof=int(os.getenv('K', 0)))", "import os as o\no.environ['K'] = '1'"),
    "a file": ("", "np.var(x, ddof=int(np.loadtxt('k.txt')))", "np.savetxt('k.txt', [1])"),
    "a set-up that reads a list": (
        "box = [0]\ndef install():\n    global K\n    K = box\nok = install()",
        "np.var(x, ddof=K[0])",
        "same = box\nsame[0] = 1",
    ),
    "a default that sets up": ("", "np.var(x, ddof=np.k)", "def f(k=setattr(np, 'k', 1)):\n    pass"),
    "a name in eval": ("", "np.var(x, ddof=eval('K'))", "K = 1"),
    "a name in a module": ("import sys", "np.var(x, ddof=sys.modules['__main__'].K)", "K = 1"),
    "a name in a query": ("import pandas as pd", "np.var(x, ddof=pd.eval('K'))", "K = 1"),
    "random state": ("", "np.var(x, ddof=int(np.random.get_state()[1][0] == 4))", "np.random.seed(4)"),
}


@pytest.mark.parametrize("hidden", [False, True], ids=["at the top level", "in a function"])
@pytest.mark.parametrize(("above", "variance", "line"), SET_UPS.values(), ids=SET_UPS)
def test_a_set_up_that_can_reach_it_is_run(grader, above, variance, line, hidden):
    in_a_function = f"def set_up():\n{indent(line.replace('K = 1', 'global K; K = 1'), '    ')}\ndone = set_up()"
    set_up = in_a_function if hidden else line
    assert grade(grader, above, variance)[0] < 10
    assert grade(grader, above, variance, set_up)[0] == 10


@pytest.mark.parametrize(("above", "name"), [("K = 1", "K"), ("", "abs")], ids=["its own", "a built-in"])
def test_a_name_that_the_kernel_never_got_to_replace(grader, above, name):
    variance = f"np.var(x, ddof={'K' if name == 'K' else 'abs(1)'})"
    assert grade(grader, above, variance, f"1 / 0\n{name} = 0", 'check("variance")')[0] == 10


def test_a_case_is_probed_once_on_each_plan(grader):
    probed = []

    def passes_any(attempt, failed, original=Attempt.passes_any):
        probed.extend((attempt.session.plan, each.case) for each in failed)
        return original(attempt, failed)

    work = notebook("import numpy as np\nnp.seterr(all='ignore')", f"def variance(x):\n    return {BIASED}")
    with patch.object(Attempt, "passes_any", passes_any):
        grader.grade([("samples.ipynb", work.encode())])
    assert {case.partition(":")[0] for _, case in probed} == {"public", "hidden"}
    assert len(set(probed)) == len(probed)


def test_what_a_fuller_plan_did_to_a_library_does_not_reach_the_next_exercise(grader):
    """`mean` is wrong, so the line that spoils `np.var` is tried for it."""
    cells = [
        "def mean(x):\n    return np.sum(x)",
        f"def variance(x):\n    return {RIGHT}",
        "lib = np\nlib.var = np.std",
    ]
    result = grader.grade([("samples.ipynb", notebook("import numpy as np", *cells).encode())])
    assert [each.score == each.points for each in result.exercises] == [False, True]


def test_an_answer_that_fits_its_own_faulty_helper_is_marked_with_that(grader):
    """It also changes its input, so it passes no case outright."""
    mean = "def mean(x):\n    return {'mean': np.mean(x)}"
    variance = "def variance(x):\n    v = np.sum((x - mean(x)['mean']) ** 2) / (len(x) - 1)\n    x += 1\n    return v"
    result = grader.grade([("samples.ipynb", notebook("import numpy as np", mean, variance).encode())])
    assert (result.exercises[1].score, result.exercises[1].borrowed) == (4.2, ())


def test_an_endless_loop_is_not_run_out_a_second_time_without_the_reference(grader):
    cells = ["def mean(x):\n    return 0", "def variance(x):\n    mean(x)\n    while True:\n        pass"]
    with patch.object(Attempt, "run", autospec=True, side_effect=Attempt.run) as run:
        grader.grade([("samples.ipynb", notebook(*cells).encode())])
    attempts = [call.args[0] for call in run.call_args_list if call.args[0].suite.name == "variance"]
    assert attempts and all(attempt.borrowed == ("mean",) for attempt in attempts)
