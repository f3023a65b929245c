"""A resubmission is spared some checks, and gets the very result that it would get from nothing."""

import random
from contextlib import closing
from textwrap import indent
from unittest.mock import patch

import pytest

from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optkit.checks.attempt import Attempt
from tests.support import BIASED, RIGHT, ROOT, edit, notebook, optgrade, totals, write_all
from tools import habits
from tools.classroom import Classroom
from tools.resubmission_bench import resubmission

ALONE = "np.var(x, ddof=1)"  # a variance that does not call mean


@pytest.fixture(scope="module")
def grader(small_course):
    with closing(Grader(Job(current_pack(Course(small_course), "samples")))) as grader:
        yield grader


def resubmit(grader, first, second):
    """The two results, and the exercises that the second was spared. Each file is a text, or texts by name."""

    def files(work):
        texts = work if isinstance(work, dict) else {"work.ipynb": work}
        return [(name, text.encode()) for name, text in texts.items()]

    earlier = grader.grade(files(first))
    with patch.object(Attempt, "trial", autospec=True, side_effect=Attempt.trial) as trial:
        result = grader.grade(files(second), passes=earlier.passes)
    assert result.encode() == grader.grade(files(second)).encode()
    run = {call.args[0].suite.name for call in trial.call_args_list}
    return earlier, result, {exercise.name for exercise in result.exercises} - run


def answers(above="", in_mean="", variance=ALONE, mean="np.mean(x)"):
    first = f"def mean(x):\n{indent(in_mean, '    ')}\n    return {mean}"
    return notebook("import numpy as np", above, first, f"def variance(x):\n    return {variance}")


@pytest.mark.parametrize(
    ("first", "second", "spared"),
    [
        (answers(), answers(mean="np.sum(x) / len(x)"), {"variance"}),
        (answers(), answers(variance="np.var(x)"), {"mean"}),
        (answers(variance="np.var(x)"), answers(), {"mean"}),
        (answers(), answers("import time\ntime.sleep(1)\nnp.random.seed(1)"), {"mean", "variance"}),
        (answers("K = 1", variance=f"{ALONE} * K"), answers("K = 1", "print(x)", f"{ALONE} * K"), {"variance"}),
        (answers(), answers("seen = []", "seen.append(x)"), {"variance"}),
        (answers(), answers("import numpy as np", mean="np.average(x)"), {"variance"}),
        (answers(), answers(in_mean="np.random.rand()"), {"variance"}),
        ({"a.py": RIGHT}, {"b.py": f"# Once more\n{BIASED}"}, {"mean"}),
    ],
    ids=[
        "right",
        "broken",
        "mended",
        "an experiment",
        "a constant",
        "another's own list",
        "an import",
        "random",
        "a script",
    ],
)
def test_what_has_not_changed_is_spared(grader, first, second, spared):
    assert resubmit(grader, first, second)[2] == spared


# What stands above the answers, a line that the resubmission adds to `mean`, and a variance that it could reach.
INTERFERENCE = {
    "a global": ("K = 1", "global K\nK = 2", f"{ALONE} * K"),
    "globals()": ("K = 1", "globals()['K'] = 2", f"{ALONE} * K"),
    "exec": ("K = 1", "exec('global K; K = 2')", f"{ALONE} * K"),
    "a function's globals": ("K = 1", "mean.__globals__['K'] = 2", f"{ALONE} * K"),
    "a list": ("K = [1]", "same = K\nsame[0] = 2", f"{ALONE} * K[0]"),
    "a list in a tuple": ("K = ([1],)", "same = K[0]\nsame[0] = 2", f"{ALONE} * K[0][0]"),
    "an array": ("K = np.ones(1)", "np.add(K, 1, K)", f"{ALONE} * K[0]"),
    "a default": ("def box(k=[1]):\n    return k", "box()[0] = 2", f"{ALONE} * box()[0]"),
    "a cache": (
        "import functools\n@functools.cache\ndef box():\n    return [1]",
        "box()[0] = 2",
        f"{ALONE} * box()[0]",
    ),
    "a closure": ("box = (lambda k: lambda: k)([1])", "box()[0] = 2", f"{ALONE} * box()[0]"),
    "a class's list": ("class Box:\n    k = [1]", "Box().k[0] = 2", f"{ALONE} * Box.k[0]"),
    "a class's attribute": ("class Box:\n    k = 1", "type(Box()).k = 2", f"{ALONE} * Box.k"),
    "a module's attribute": ("", "np.var = np.std", ALONE),
    "a module called self": ("", "self = np\nself.var = np.std", ALONE),
    "setattr": ("", "setattr(np, 'var', np.std)", ALONE),
    "the builtins": ("", "import builtins\nvars(builtins)", ALONE),
    "a library's table": ("", "np.typecodes['k'] = 2", f"{ALONE} * np.typecodes.get('k', 1)"),
    "NumPy's settings": ("", "np.seterr(all='raise')", f"{ALONE} + 1 / (np.ones(1) / 0)[0]"),
    "an imported setting": ("", "from numpy import seterr as s\ns(all='raise')", f"{ALONE} + 1 / (np.ones(1) / 0)[0]"),
    "another library": ("", "import warnings\nwarnings.simplefilter('error')", f"{ALONE} + 1 / (np.ones(1) / 0)[0]"),
    "random state": ("", "np.random.seed(4)", f"{ALONE} * (1 + (np.random.get_state()[1][0] == 4))"),
    "imported random state": ("from numpy import random as r", "r.seed(4)", f"{ALONE} + 0 * r.rand()"),
    "unset memory": ("", "np.empty(3)", ALONE),
    "a file": ("", "open('k.txt', 'w').close()", ALONE),
    "NumPy's file": ("", "np.savetxt('k.txt', x)", ALONE),
}


@pytest.mark.parametrize(("above", "line", "variance"), INTERFERENCE.values(), ids=INTERFERENCE)
def test_an_exercise_that_another_can_affect_is_run(grader, above, line, variance):
    quiet, interfering = (answers(above, code, variance) for code in ("", line))
    earlier, _, spared = resubmit(grader, quiet, interfering)
    assert earlier.total == 10 and not spared
    assert "variance" not in resubmit(grader, interfering, quiet)[2]


TIMES_ONE = f"{ALONE} * one()"
WITH_HELPER = f"from helper import one\n{RIGHT.replace('(len(x) - 1)', '(len(x) - one())')}"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        [answers(f"def one():\n    return {k}", variance=TIMES_ONE) for k in (1, 2)],
        [answers(f"K = {k}\none = lambda: K", variance=TIMES_ONE) for k in (1, 2)],
        [answers(above, variance=f"{ALONE} * abs(1)") for above in ("", "abs = np.sin")],
        [{"samples.py": WITH_HELPER, "helper.py": f"def one():\n    return {k}"} for k in (1, 2)],
        [notebook(RIGHT.replace("np.mean(x)", mean)) for mean in ("np.mean(x)", "[np.mean(x), 0][: len(x) < 2 or 1]")],
    ],
    ids=["a function", "a constant", "a built-in", "a module", "an exercise"],
)
def test_a_change_to_what_it_needs_runs_it(grader, first, second):
    earlier, _, spared = resubmit(grader, first, second)
    assert earlier.total == 10 and "variance" not in spared


def test_a_pass_with_the_reference_s_help_is_not_kept(grader):
    wrong_mean = RIGHT.replace("np.mean(x)", "np.sum(x)")
    earlier, _, spared = resubmit(grader, notebook(wrong_mean), notebook(wrong_mean, "# once more"))
    assert earlier.exercises[1].borrowed and not spared


def test_all_is_run_once_a_fuller_plan_has_an_effect(grader):
    """`mean` is spared at first. Then `variance` fails, and the top-level code that is tried for it changes NumPy."""
    second = answers("for library in [np]:\n    library.mean = np.sum", variance="np.var(x)")
    assert resubmit(grader, answers(), second)[2] == set()


def test_a_slow_pass_is_not_kept(grader):
    with patch.object(Attempt, "run", autospec=True, side_effect=slowly):
        assert grader.grade([("work.ipynb", answers().encode())]).passes == ()


def slowly(attempt, public, run=Attempt.run):
    run(attempt, public=public)
    attempt.is_slow = True


def with_a_habit(name, one, rng):
    result = rng.choice([*habits.RIGHT[name], *habits.RIGHT[name], habits.WRONG[name]]).format(k=rng.choice([one, 1]))
    form = rng.choice(habits.FORMS) if rng.random() < 0.3 else habits.FORMS[0]
    return form.format(f=name, F=name.title(), e=result)


def test_students_habits(grader):
    spared = 0
    for number, (setup, one) in enumerate(habits.CONSTANTS):
        rng = random.Random(number)
        first = {name: with_a_habit(name, one, rng) for name in habits.RIGHT}
        name = rng.choice(list(first))
        second = first | {name: with_a_habit(name, one, rng)}
        other = rng.choice(habits.OTHER).format(f=name)
        versions = [notebook(habits.OPENING, *setup, *cells.values(), other) for cells in (first, second)]
        spared += len(resubmit(grader, *versions)[2])
    assert spared >= 10


@pytest.mark.parametrize("name", ["descent", "training"])
def test_a_made_up_class(name):
    room, spared = Classroom(Course(ROOT), name), 0
    with closing(Grader(Job(room.assignment.pack))) as grader:
        for number in range(4):
            first = room.student(number)
            spared += len(resubmit(grader, first, resubmission(room, first, random.Random(number)))[2])
    assert spared >= 4


def test_grade_spares_only_a_student_s_own_passes_of_the_same_checks(own_course, tmp_path):
    """The checks here note each time that they run."""
    log, checks = tmp_path / "log", own_course / "solutions/samples/hidden_checks.py"
    edit(
        checks,
        "    assert_close(number(mean(",
        f"    open({str(log)!r}, 'a').write('.')\n    assert_close(number(mean(",
    )
    optgrade("build", "--course", own_course)

    def checks_mean(files):
        log.write_text("")
        folder = write_all(tmp_path / "class", files)
        optgrade("grade", "samples", folder, "--course", own_course, "--out", tmp_path / "out")
        return bool(log.read_text())

    assert checks_mean({"ada.py": BIASED})
    assert not checks_mean({"ada.py": RIGHT})
    assert checks_mean({"bo.py": f"{RIGHT}# mine"})
    edit(own_course / "grading.yml", "cpu_seconds: 1", "cpu_seconds: 2")
    assert checks_mean({"ada.py": f"{RIGHT}# again", "bo.py": f"{RIGHT}# mine again"})
    assert totals(tmp_path / "out") == {"ada": "10", "bo": "10"}
