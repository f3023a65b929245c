"""The descent assignment: its figures, its lesson, and what empty answers earn."""

from pathlib import Path

import numpy as np
import pytest

from optgrade.authoring.families import family_mistakes
from optgrade.authoring.master import solution_lines, with_mistake
from optgrade.authoring.term import current_pack
from optgrade.grading.assignment import Assignment
from optgrade.grading.job import Job
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optgrade.model.results import Status
from optkit.checks import Mistake
from optkit.hints.families import ignored
from optkit.records import Source
from optkit.text import describe, hint_lines

ROOT = Path(__file__).parents[1]
START = np.array([-1.0, 0.0])
METHODS = ("gradient_descent", "newton", "momentum", "damped_newton")
SIGNATURES = {
    "grad": "theta, a=1.0, b=100.0",
    "hessian": "theta, a=1.0, b=100.0",
    "numerical_grad": "f, theta, h=1e-6",
    "armijo": "f, theta, d, g, alpha=1.0, rho=0.5, c=1e-4",
    "gradient_descent": "f, grad_f, theta0, alpha=None, tol=1e-3, max_iter=20000",
    "newton_step": "g, H",
    "newton": "grad_f, hess_f, theta0, tol=1e-3, max_iter=100",
    "momentum": "grad_f, theta0, alpha=1e-3, beta=0.9, tol=1e-3, max_iter=20000",
    "damped_newton": "f, grad_f, hess_f, theta0, tol=1e-3, max_iter=200",
}


@pytest.fixture(scope="module")
def pack():
    return current_pack(Course(ROOT), "descent")


@pytest.fixture(scope="module")
def reference(pack):
    return Assignment(pack).reference


@pytest.fixture(scope="module")
def shares(pack):
    """Grades one-line answers, given as the expression that each returns, and gives the share that each earns."""
    grader = Grader(Job(pack))

    def grade(returned):
        source = "".join(f"def {name}({SIGNATURES[name]}):\n    return {value}\n" for name, value in returned.items())
        result = grader.grade([("descent.py", source.encode())])
        assert result.status is Status.GRADED
        return {exercise.name: exercise.score / exercise.points for exercise in result.exercises}

    yield grade
    grader.close()


def paths(expression):
    return dict.fromkeys(METHODS, expression)


def rosenbrock(theta, a=1.0, b=100.0):
    return (a - theta[0]) ** 2 + b * (theta[1] - theta[0] ** 2) ** 2


def summary(path):
    return len(path) - 1, path[-1].round(4).tolist(), f"{rosenbrock(path[-1]):.2e}"


def test_derivatives_match_the_table(reference):
    theta = np.array([-0.7, 0.4])
    assert reference.grad(theta) == pytest.approx([-28.6, -18])
    assert reference.hessian(theta)[0] == pytest.approx([430, 280])
    assert np.linalg.eigvalsh(reference.hessian(np.array([0, 1]))) == pytest.approx([-398, 200])


def test_fixed_step_matches_the_table(reference):
    path = reference.gradient_descent(rosenbrock, reference.grad, START, alpha=1e-3)
    assert summary(path) == (14294, [0.9989, 0.9978], "1.25e-06")


def test_armijo_matches_the_table(reference):
    path = reference.gradient_descent(rosenbrock, reference.grad, START)
    assert summary(path) == (6029, [0.9992, 0.9984], "6.22e-07")


def test_newton_matches_the_table(reference):
    assert summary(reference.newton(reference.grad, reference.hessian, START)) == (5, [1, 1], "2.07e-17")


def test_momentum_matches_the_table(reference):
    assert len(reference.momentum(reference.grad, START)) - 1 == 1377


def test_the_expected_derivatives_agree_with_finite_differences(pack, reference):
    """The checks compare answers with the reference, so the reference must answer to something else."""
    for case in Assignment(pack).suites["grad"].hidden[0].cases.values():
        point = case["point"]
        slopes = reference.numerical_grad(lambda theta, p=point: rosenbrock(theta, **p.options), point.theta, h=1e-4)
        curvatures = reference.numerical_grad(lambda theta, p=point: reference.grad(theta, **p.options), point.theta)
        assert point.gradient == pytest.approx(slopes, abs=1e-6 * np.abs(slopes).max())
        assert point.hessian == pytest.approx(curvatures, abs=1e-6 * np.abs(curvatures).max())


ZEROS = {
    "grad": "np.zeros(2)",
    "hessian": "np.zeros((2, 2))",
    "numerical_grad": "np.zeros(len(theta))",
    "armijo": "0.0",
    "newton_step": "np.zeros(len(g))",
}
INPUTS = {
    "grad": "theta",
    "hessian": "[theta, theta]",
    "numerical_grad": "theta",
    "armijo": "alpha",
    "newton_step": "g",
}
NOTHING = {
    "None": dict.fromkeys(SIGNATURES, "None"),
    "zeros": ZEROS | paths("np.zeros((1, len(theta0)))"),
    "max_iter rows of zeros": paths("np.zeros((max_iter + 1, len(theta0)))"),
    "the inputs": INPUTS | paths("theta0"),
    "theta0 as a path": paths("[theta0]"),
    "theta0 again and again": paths("[theta0] * (max_iter + 1)"),
    "theta0, then zeros": paths("[theta0, 0 * theta0]"),
    "huge numbers": {name: f"{zeros} + 1e308" for name, zeros in ZEROS.items()} | paths("[theta0, 0 * theta0 + 1e29]"),
}


@pytest.mark.parametrize("label", NOTHING)
def test_empty_answers_earn_at_most_a_tenth(shares, label):
    assert {name: share for name, share in shares(NOTHING[label]).items() if share > 0.1} == {}


def test_the_printed_answers_earn_at_most_a_quarter(shares):
    printed = {
        "grad": "[-28.6, -18]",
        "hessian": "[[430, 280], [280, 200]]",
        "numerical_grad": "[-28.6, -18]",
        "gradient_descent": "np.linspace(theta0, 0.999 + 0 * theta0, 6030 if alpha is None else 14295)",
        "newton": "np.linspace(theta0, 1 + 0 * theta0, 6)",
        "momentum": "np.linspace(theta0, 1 + 0 * theta0, 1378)",
        "damped_newton": "np.linspace(theta0, 1 + 0 * theta0, 6)",
    }
    assert {name: share for name, share in shares(printed).items() if share > 0.25} == {}


def test_the_stubs_have_the_promised_signatures():
    stub = (ROOT / "assignments/descent/descent.py").read_text(encoding="utf-8")
    assert [name for name, signature in SIGNATURES.items() if f"def {name}({signature}):" not in stub] == []


def test_no_solution_line_reaches_students(pack):
    files = [path for path in (ROOT / "assignments/descent").rglob("*.*") if path.suffix != ".pyc" and path.is_file()]
    handed_out = "\n".join(path.read_text(encoding="utf-8") for path in files)
    lines = {line.strip() for line in solution_lines(pack.sources["master.py"])}
    assert [line for line in lines if len(line) > 12 and line in handed_out] == []


@pytest.fixture(scope="module")
def with_edits(pack):
    """Grades the master with replacements in one answer, and gives that exercise's result."""
    grader = Grader(Job(pack))

    def grade(exercise, edits, searching=False):
        source = with_mistake(pack.sources["master.py"], Mistake(exercise, "", edits))
        result = grader.grade([("descent.py", source.encode())], () if searching else (exercise,))
        return next(each for each in result.exercises if each.name == exercise)

    yield grade
    grader.close()


def test_every_family_of_mistakes_loses_marks(pack):
    """Only those that do are recorded, so a check that stopped catching one would take it off this list."""
    recorded = Assignment(pack).fingerprints
    missing = [
        (exercise, hint)
        for exercise in SIGNATURES
        for hint, _ in family_mistakes(pack.sources["master.py"], exercise)
        if hint not in dict(recorded[exercise])
    ]
    twins = [("gradient_descent", ignored("alpha"))]  # the table has a row that behaves just so
    assert [each for each in missing if each not in twins] == []


@pytest.mark.parametrize(
    ("exercise", "edits", "told"),
    [
        ("grad", {"x, y = theta": "return numerical_grad(lambda t: J(t + 0j, a, b), theta)"}, "may not use"),
        ("grad", {"x**2)])": "x**2)]).astype(theta.dtype)"}, "arrays of integers"),
        ("grad", {"x**2)])": "x**2)]).round(10)"}, ""),
        ("hessian", {"]])": "]]).astype(theta.dtype)"}, "arrays of integers"),
        ("numerical_grad", {"h=1e-6": "h=1e-5"}, "default of h"),
        (
            "numerical_grad",
            {"nudges = h": "from scipy.optimize import approx_fprime\n    approx_fprime(theta, f)\n    nudges = h"},
            "may not use scipy",
        ),
        ("armijo", {"c=1e-4": "c=1e-3"}, "default of c"),
        ("gradient_descent", {"g = grad_f(": "g = grad("}, "the function that it is given, grad_f"),
        ("gradient_descent", {"20000": "10000"}, "default of max_iter"),
        ("gradient_descent", {"range(max_iter)": "range(min(max_iter, 1000))"}, ""),
        ("gradient_descent", {"theta = theta - step * g": "g *= step\n        theta = theta - g"}, "grad_f or hess_f"),
        ("gradient_descent", {"return np.array(path)": "pass"}, "It returns None"),
        ("newton", {"hess_f(theta)": "hessian(theta)"}, "the function that it is given, hess_f"),
        ("newton", {"tol=1e-3": "tol=1e-4"}, "default of tol"),
        ("momentum", {"20000": "2000"}, "default of max_iter"),
        ("momentum", {"return np.array(path)": "return np.array(path, dtype=theta0.dtype)"}, "arrays of integers"),
        ("damped_newton", {"H = hess_f(theta)": "H = hess_f(theta)\n        H += 0"}, "grad_f or hess_f"),
    ],
)
def test_mistakes_without_a_row_lose_marks_and_are_named(with_edits, exercise, edits, told):
    result = with_edits(exercise, edits)
    assert result.score < result.points
    assert told in " ".join(hint_lines(result)) and "solver" not in describe(result)


def test_a_known_mistake_and_a_slip_are_both_found(with_edits):
    result = with_edits("momentum", {"np.zeros(len(theta))": "-alpha * grad_f(theta)", "<= tol": "<= tol / 2"}, True)
    assert result.mistakes == ("The velocity must start at zero.",)
    assert "<= tol / 2" in " ".join(hint_lines(result))


def test_the_trace_names_the_call_at_which_an_answer_goes_its_own_way(with_edits):
    result = with_edits("armijo", {"s *= rho": "s = rho * np.sin(s * np.pi / 2) ** 3"}, True)
    assert any(
        finding.source is Source.TRACE and "points that a right answer" in finding.text for finding in result.findings
    ), describe(result)


def test_a_step_that_raises_f_is_drawn_on_f(with_edits):
    result = with_edits("damped_newton", {"armijo(f, theta, d, g)": "1"}, True)
    drawn = [check.failure for check in result.failed_checks if check.failure.pictures]
    assert "must lower f" in drawn[0].message and [picture.y_label for picture in drawn[0].pictures] == ["f"]
