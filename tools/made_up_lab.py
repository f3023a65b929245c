"""A made-up lab of twelve NumPy questions, as an otter master and as an nbgrader source notebook, and its class."""

import json
import random
from typing import NamedTuple

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

NAME, DATA = "lab", "flats.csv"
KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
WRONG_SHARE = 0.15  # of the answers of the half of the class that makes mistakes


class Question(NamedTuple):
    name: str
    head: str  # a function's first line, or the start of an assignment to a variable
    right: list[str]  # ways to go on; the first is the instructor's
    wrong: list[str]
    public: list[str]  # each test's last line is a condition
    hidden: list[str]
    then: str = ""  # the lesson's next cell


SETUP = f"""import matplotlib.pyplot as plt
import numpy as np

flats = np.loadtxt("{DATA}", delimiter=",", skiprows=1)
features, rents = flats[:, :3], flats[:, 3]
plt.scatter(features[:, 0], rents)
plt.xlabel("floor area");"""
LINE = "A, b = np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([1.0, 3, 5])\n"
QUESTIONS = [
    Question(
        "typical",
        "typical_rent = ",
        ["np.median(rents)", "float(np.percentile(rents, 50))"],
        ["np.mean(rents)", "np.median(flats)"],
        ["500 < typical_rent < 2000"],
        ["np.isclose(typical_rent, np.median(rents))"],
    ),
    Question(
        "large",
        "large_flats = ",
        ["flats[flats[:, 0] > 80]", "flats[np.where(features[:, 0] > 80)[0], :]"],
        ["flats[flats[:, 0] < 80]", "flats[flats[0] > 80]"],
        ["large_flats.shape[1] == 4"],
        ["large_flats[:, 0].min() > 80", "len(large_flats) == (flats[:, 0] > 80).sum()"],
    ),
    Question(
        "standardise",
        "def standardise(X):",
        ["return (X - X.mean(axis=0)) / X.std(axis=0)", "centred = X - np.mean(X, 0)\nreturn centred / np.std(X, 0)"],
        ["return (X - X.mean()) / X.std()", "return (X - X.mean(axis=0)) / X.var(axis=0)"],
        ["standardise(features).shape == features.shape"],
        ["np.allclose(standardise(features).mean(axis=0), 0)", "np.allclose(standardise(features).std(axis=0), 1)"],
    ),
    Question(
        "intercept",
        "def with_intercept(X):",
        ["return np.column_stack([np.ones(len(X)), X])", "return np.hstack((np.ones((X.shape[0], 1)), X))"],
        ["return np.column_stack([X, np.ones(len(X))])", "return np.hstack((np.ones(len(X)), X))"],
        ["with_intercept(np.zeros((4, 2))).shape == (4, 3)"],
        ["np.array_equal(with_intercept(np.array([[5.0], [7.0]])), [[1, 5], [1, 7]])"],
    ),
    Question(
        "mse",
        "def mse(y, predicted):",
        ["return np.mean((y - predicted) ** 2)", "errors = y - predicted\nreturn errors @ errors / len(y)"],
        ["return np.sum((y - predicted) ** 2)", "return np.mean(y - predicted) ** 2"],
        ["mse(np.ones(3), np.ones(3)) == 0"],
        ["np.isclose(mse(np.array([1.0, 2, 3]), np.array([2.0, 2, 1])), 5 / 3)"],
    ),
    Question(
        "fit",
        "def fit(A, b):",
        ["return np.linalg.solve(A.T @ A, A.T @ b)", "return np.linalg.lstsq(A, b, rcond=None)[0]"],
        ["return np.linalg.solve(A, b)", "return A.T @ b / len(b)"],
        [LINE + "np.allclose(fit(A, b), [1, 2])"],
        ["np.allclose(features.T @ (features @ fit(features, rents) - rents), 0, atol=1e-3)"],
        "design = with_intercept(standardise(features))\nplt.plot(design @ fit(design, rents), rents, '.');",
    ),
    Question(
        "gradient",
        "def gradient(w, A, b):",
        ["return 2 * A.T @ (A @ w - b) / len(b)", "residual = A.dot(w) - b\nreturn 2 / len(b) * residual.dot(A)"],
        ["return A.T @ (A @ w - b) / len(b)", "return 2 * A.T @ (b - A @ w) / len(b)"],
        [LINE + "np.allclose(gradient(np.array([1.0, 2]), A, b), 0)"],
        [LINE + "np.allclose(gradient(np.zeros(2), A, b), [-6, -26 / 3])"],
    ),
    Question(
        "descend",
        "def descend(A, b, rate, steps):",
        [
            "w = np.zeros(A.shape[1])\nfor _ in range(steps):\n    w = w - rate * gradient(w, A, b)\nreturn w",
            "w = np.zeros(len(A[0]))\nfor step in range(steps):\n    w -= rate * gradient(w, A, b)\nreturn w",
        ],
        ["w = np.zeros(A.shape[1])\nfor _ in range(steps - 1):\n    w = w - rate * gradient(w, A, b)\nreturn w"],
        [LINE + "np.allclose(descend(A, b, 0.1, 500), [1, 2], atol=1e-3)"],
        [LINE + "np.allclose(descend(A, b, 0.1, 1), [0.6, 13 / 15])"],
        "plt.semilogy([mse(rents, design @ descend(design, rents, 0.1, steps)) for steps in range(40)]);",
    ),
    Question(
        "ridge",
        "def ridge(A, b, penalty):",
        [
            "return np.linalg.solve(A.T @ A + penalty * np.eye(A.shape[1]), A.T @ b)",
            "gram = A.T @ A\nreturn np.linalg.inv(gram + penalty * np.identity(len(gram))) @ A.T @ b",
        ],
        ["return np.linalg.solve(A.T @ A + penalty, A.T @ b)"],
        [LINE + "np.allclose(ridge(A, b, 0), [1, 2])"],
        [LINE + "np.allclose(ridge(A, b, 1), [1, 5 / 3])", "np.abs(ridge(features, rents, 1e12)).max() < 1e-3"],
    ),
    Question(
        "folds",
        "def folds(n, k):",
        ["return np.array_split(np.arange(n), k)", "return [part for part in np.array_split(range(n), k)]"],
        ["return np.split(np.arange(n), k)", "return [np.arange(start, n, k) for start in range(k)]"],
        ["len(folds(6, 3)) == 3"],
        ["[list(part) for part in folds(7, 3)] == [[0, 1, 2], [3, 4], [5, 6]]"],
    ),
    Question(
        "nearest",
        "def nearest(X, x, k):",
        ["return np.argsort(np.linalg.norm(X - x, axis=1))[:k]", "return ((X - x) ** 2).sum(1).argsort()[:k]"],
        ["return np.argsort(np.linalg.norm(X - x, axis=1))[-k:]", "return np.argsort(np.sum(X - x, axis=1))[:k]"],
        ["len(nearest(features, features[0], 5)) == 5"],
        ["all(nearest(features, features[row], 3)[0] == row for row in range(20))"],
    ),
    Question(
        "explained",
        "explained = ",
        ["np.corrcoef(features[:, 0], rents)[0, 1] ** 2", "np.corrcoef(flats.T)[0, 3] ** 2"],
        ["np.corrcoef(features[:, 0], rents)[0, 1]"],
        ["0 <= explained <= 1"],
        ["np.isclose(explained, np.corrcoef(flats[:, 0], flats[:, 3])[0, 1] ** 2)"],
    ),
]


def data() -> str:
    rng = np.random.default_rng(0)
    features = rng.uniform([25, 1, 0.5], [130, 6, 15], (300, 3))
    rents = 300 + features @ [11, 40, -18] + rng.normal(0, 90, 300)
    rows = [",".join(f"{value:.2f}" for value in row) for row in np.column_stack([features, rents])]
    return "\n".join(["area,rooms,distance,rent", *rows]) + "\n"


def _code(question: Question, body: str, marker: str = "") -> str:
    """With a `marker`, the body is marked as the solution."""
    is_function = question.head.startswith("def")
    lines = body.split("\n") if is_function else [question.head + body]
    if marker:
        lines = [f"{marker} BEGIN SOLUTION", *lines, f"{marker} END SOLUTION"]
    if is_function:
        lines = [question.head, *(f"    {line}" for line in lines)]
    return "\n".join([f"# {question.name}", *lines])


def _assertion(test: str) -> str:
    *setup, condition = test.split("\n")
    return "\n".join([*setup, f"assert {condition}"])


def _doctest(test: str, comment: str = "") -> nbformat.NotebookNode:
    *setup, condition = test.split("\n")
    source = comment + "\n".join([*setup, f"bool({condition})"])
    return new_code_cell(source, outputs=[new_output("execute_result", {"text/plain": "True"})])


def otter_master() -> str:
    settings = f"# ASSIGNMENT CONFIG\nfiles: [{DATA}]\nexport_cell: false\ngenerate: {{pdf: false}}"
    cells = [new_raw_cell(settings), new_code_cell(SETUP)]
    for each in QUESTIONS:
        tests = [*map(_doctest, each.public), *(_doctest(test, "# HIDDEN\n") for test in each.hidden)]
        cells += [new_raw_cell(f"# BEGIN QUESTION\nname: {each.name}\npoints: {len(tests)}")]
        cells += [new_markdown_cell(f"Complete `{each.head}`."), new_raw_cell("# BEGIN SOLUTION")]
        cells += [new_code_cell(_code(each, each.right[0], "#")), new_raw_cell("# END SOLUTION")]
        cells += [new_raw_cell("# BEGIN TESTS"), *tests, new_raw_cell("# END TESTS"), new_raw_cell("# END QUESTION")]
        cells += [new_code_cell(each.then)] if each.then else []
    return nbformat.writes(new_notebook(cells=cells, metadata=KERNEL))


def nbgrader_source() -> str:
    def with_role(source: str, name: str, **role: object) -> nbformat.NotebookNode:
        flags = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
        return new_code_cell(source, metadata={"nbgrader": flags | role | {"grade_id": name}})

    cells = [new_code_cell(SETUP)]
    for each in QUESTIONS:
        hidden = ["### BEGIN HIDDEN TESTS", *map(_assertion, each.hidden), "### END HIDDEN TESTS"]
        tests = "\n".join([*map(_assertion, each.public), *hidden])
        cells += [new_markdown_cell(f"Complete `{each.head}`.")]
        cells += [with_role(_code(each, each.right[0], "###"), f"{each.name}_answer", solution=True)]
        cells += [with_role(tests, f"{each.name}_tests", grade=True, locked=True, points=2)]
        cells += [new_code_cell(each.then)] if each.then else []
    return nbformat.writes(new_notebook(cells=cells, metadata=KERNEL))


def submission(stub: str, student: int) -> str:
    """The tool's own student notebook, filled in. Every second student makes mistakes, and no two files are alike."""
    rng, notebook = random.Random(student), json.loads(stub)
    by_first_line = {f"# {each.name}": each for each in QUESTIONS}
    for cell in notebook["cells"]:
        if question := by_first_line.get("".join(cell["source"]).partition("\n")[0]):
            is_wrong = student % 2 and rng.random() < WRONG_SHARE
            answer = _code(question, rng.choice(question.wrong if is_wrong else question.right))
            cell["source"] = f"{answer}\n\nprint('student {student} has done {question.name}')"
    return json.dumps(notebook)
