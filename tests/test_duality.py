"""The duality assignment: the lesson's figures, and the marks for answers that solve nothing."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from optgrade.authoring.master import solution_lines
from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optgrade.model.results import Status
from optkit.records import Outcome
from optkit.student.bundle import Bundle
from optkit.text import describe

ROOT = Path(__file__).parents[1]
DIAMOND = np.array([3, 1]), np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), np.ones(4)
HOUSES = np.loadtxt(ROOT / "data/houses.csv", delimiter=",")
ADDRESSES = np.vstack([HOUSES, [[3, -3], [2.5, 2.5]]])
SIGNATURES = {
    "project": "c, A, b",
    "project_dual": "c, A, b",
    "enclosing_ball": "X",
    "soft_ball": "X, C",
    "robust_ball": "X, C",
}


@pytest.fixture(scope="module")
def grader():
    grader = Grader(Job(current_pack(Course(ROOT), "duality")))
    yield grader
    grader.close()


@pytest.fixture(scope="module")
def reference(grader):
    return grader.assignment.reference


def shares(grader, source):
    """By exercise, the fraction of its points that this file earns."""
    result = grader.grade([("duality.py", source.encode())])
    assert result.status is Status.GRADED
    return {exercise.name: exercise.score / exercise.points for exercise in result.exercises}


def returning(*values):
    """A file whose five functions return these expressions."""
    functions = zip(SIGNATURES.items(), values, strict=True)
    return "".join(f"def {name}({arguments}):\n    return {value}\n" for (name, arguments), value in functions)


def filled_with(number):
    z, n = f"np.full(X.shape[1], {number})", f"np.full(len(X), {number})"
    projection = f"np.full(len(c), {number}), np.full(len(b), {number})"
    ball = f"{z}, {number}"
    return returning(
        projection, f"{projection}, {number}", f"{ball}, {n}", f"{ball}, {n}, {n}", f"{ball}, {n}.astype(bool)"
    )


def test_projection_onto_the_diamond(reference):
    t, mu = reference.project(*DIAMOND)
    dual_t, dual_mu, value = reference.project_dual(*DIAMOND)
    assert_allclose([t, dual_t], [[1, 0]] * 2, atol=1e-6)
    assert_allclose([mu, dual_mu], [[1.5, 0.5, 0, 0]] * 2, atol=1e-6)
    assert_allclose([np.sum((t - DIAMOND[0]) ** 2) / 2, value], 2.5, atol=1e-6)


def test_ball_of_the_houses(reference):
    z, r, _ = reference.enclosing_ball(HOUSES)
    assert HOUSES.shape == (18, 2)
    assert_allclose([*z, r], [0, 0, 1.4142], atol=5e-5)
    assert np.isclose(np.linalg.norm(HOUSES - z, axis=1), r).sum() == 4


def test_ball_with_outliers(reference):
    z, r, mu = reference.enclosing_ball(ADDRESSES)
    assert_allclose([*z, r], [1.65, -0.35, 2.9741], atol=5e-5)
    assert np.sum(mu > 1e-5) == 3


def test_soft_ball_with_outliers(reference):
    z, r, xi, _ = reference.soft_ball(ADDRESSES, 0.3)
    assert_allclose([*z, r], [1.25, 0, 2.4622], atol=1e-4)
    assert np.flatnonzero(xi > 1e-3).tolist() == [18, 19]


def test_robust_ball_is_the_houses_own(reference):
    z, r, kept = reference.robust_ball(ADDRESSES, 0.3)
    assert_allclose([*z, r], [0, 0, 1.4142], atol=5e-5)
    assert np.flatnonzero(~kept).tolist() == [18, 19]


@pytest.mark.parametrize(("C", "dropped"), [(0.6, []), (0.12, [0, 2, 3, 15, 17, 18, 19])])
def test_the_lessons_answers_about_other_fines(reference, C, dropped):
    assert np.flatnonzero(~reference.robust_ball(ADDRESSES, C)[2]).tolist() == dropped


NOTHING = {
    "None": returning(*["None"] * 5),
    "zeros": filled_with(0.0),
    "ones": filled_with(1.0),
    "huge numbers": filled_with(1e308),
    "huge negative numbers": filled_with(-1e308),
    "the inputs": returning("c, b", "c, b, 0", "X", "X, C", "X, C"),
    "the inputs, padded": returning(
        "c, 0 * b",
        "c, 0 * b, 0",
        "X[0], 0, 0 * X[:, 0]",
        "X[0], C, 0 * X[:, 0], 0 * X[:, 0]",
        "X[0], C, np.ones(len(X), bool)",
    ),
}


@pytest.mark.parametrize("source", NOTHING.values(), ids=list(NOTHING))
def test_solving_nothing_earns_at_most_a_tenth(grader, source):
    assert max(shares(grader, source).values()) <= 0.1


def test_the_printed_answers_earn_at_most_a_quarter(grader, reference):
    _, _, xi, mu = reference.soft_ball(ADDRESSES, 0.3)
    printed = returning(
        "[1, 0], [1.5, 0.5, 0, 0]",
        "[1, 0], [1.5, 0.5, 0, 0], 2.5",
        "[0, 0], 1.4142, (np.arange(len(X)) < 4) / 4",
        f"[1.25, 0], 2.4622, {xi.tolist()}, {mu.tolist()}",
        "[0, 0], 1.4142, np.arange(len(X)) < 18",
    )
    assert all(0 < share <= 0.25 for share in shares(grader, printed).values())


def test_one_missing_part_leaves_credit_for_the_others(grader):
    master = grader.job.pack.sources["master.py"]
    earned = shares(grader, master.replace("walls.dual_value", "None").replace("within.dual_value", "None"))
    assert 0.35 < earned["project"] < 0.6
    assert 0.6 < earned["soft_ball"] < 0.8


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [
        ("A @ t <= b", "A @ t < b", "but not < or >"),  # CVXPY raises NotImplementedError, as a stub does
        ("cp.sum_squares(t - c)", "-cp.sum_squares(t - c)", "could not see that the problem is convex"),
        ("cp.sum_squares(t - c)", "np.sum((t - c) ** 2)", "Use CVXPY's own"),
        ("cp.sum_squares(t - c)", "cp.square(t - c)", "of a single number"),
        ("[walls]", "walls", "one flat list"),
        ("walls.dual_value", "t.dual_value", "belong to a constraint"),
        ("return t.value", "return A @ cp.Variable(len(c)).value", "Something here is None"),
        ("solver=cp.CLARABEL", "solver=cp.MOSEK", "does not come with CVXPY"),
    ],
)
def test_cvxpys_usual_errors_are_explained(grader, right, wrong, advice):
    source = grader.job.pack.sources["master.py"].replace(right, wrong, 1)
    project = grader.grade([("duality.py", source.encode())]).exercises[0]
    assert project.outcome is Outcome.FAILED
    assert advice in project.failed_checks[0].failure.advice


def test_students_get_no_line_of_a_solution(grader):
    lines = {line.strip() for line in solution_lines(grader.job.pack.sources["master.py"])}
    files = [path for path in (ROOT / "assignments/duality").rglob("*") if path.suffix in (".py", ".ipynb", ".json")]
    handed_out = "\n".join(path.read_text(encoding="utf-8") for path in files)
    assert files
    assert [line for line in lines if line in handed_out] == []


def test_dropping_every_point_is_blamed_on_the_threshold(grader):
    source = grader.job.pack.sources["master.py"].replace("np.ravel(xi) <= 1e-3", "np.ravel(xi) < -1")
    failure = grader.grade([("duality.py", source.encode())]).exercises[-1].failed_checks[0].failure
    assert "X is an empty array" in failure.message
    assert "small threshold" in failure.advice


@pytest.mark.parametrize(
    ("exercise", "right", "wrong", "told"),
    [
        ("robust_ball", "z, r, _ = enclosing_ball(X[kept])", "z, r = enclosing_ball(X[kept])", "more things than"),
        ("enclosing_ball", "1])\n    problem.solve(solver=cp.CLARABEL)", "1])", "never solved"),
        ("project", "cp.sum_squares(t - c)", "(t - c) @ (t - c)", "cp.sum_squares(x)"),
    ],
)
def test_a_crash_gets_its_cause_and_no_known_mistake(grader, exercise, right, wrong, told):
    source = grader.job.pack.sources["master.py"].replace(right, wrong, 1)
    [result] = grader.grade([("duality.py", source.encode())], (exercise,)).exercises
    assert told in result.findings[0].text and not result.mistakes


def test_the_dual_earns_nothing_by_calling_a_blank_project(grader):
    source = "def project_dual(c, A, b):\n    t, mu = project(c, A, b)\n    return t, mu, (t - c) @ (t - c) / 2\n"
    assert shares(grader, source)["project_dual"] == 0


def test_the_courses_advice_reaches_a_students_check(tmp_path):
    bundle = Bundle(ROOT / "assignments/duality")
    (tmp_path / "duality.py").write_text("import cvxpy as cp\ndef project(c, A, b):\n    return cp.Variable() < 1\n")
    assert "CVXPY takes <=" in describe(bundle.load(tmp_path / "duality.py").check("project"))
