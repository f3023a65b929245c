"""What the lesson `training` states as fact, and that it can be released."""

from contextlib import closing

import numpy as np
import pytest

from optgrade.authoring.handout import student_files
from optgrade.authoring.leaks import find_leaks
from optgrade.authoring.term import current_pack
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Course
from tests.support import ROOT


@pytest.fixture(scope="module")
def pack():
    return current_pack(Course(ROOT), "training", save=False)


@pytest.fixture(scope="module")
def lesson(pack):
    """Its data and its functions, and the hidden check's own final_loss."""
    names, hidden = {}, {}
    with closing(Assignment(pack)) as assignment, assignment.in_its_folder():
        for cell in pack.lessons[0].solved:
            if cell.kind == "code" and cell.source.startswith(("import", "pumps", "def ")):
                exec(cell.source.partition("\nwith when_ready")[0].partition("\ndef draw_pumps")[0], names)
        exec(pack.sources["tuning.py"], hidden)
    return names | {"hidden_final_loss": hidden["final_loss"]}


@pytest.mark.parametrize(("rate", "is_good"), [(0.03, False), (0.11, True), (0.3, False)])
def test_a_rate_is_judged_by_the_lesson_s_own_final_loss(lesson, rate, is_good):
    assert lesson["hidden_final_loss"](rate) == pytest.approx(lesson["final_loss"](rate))
    assert (lesson["final_loss"](rate) <= 0.36) == is_good


def test_newton_s_five_steps_and_the_hessian_s_eigenvalues(lesson):
    X, y, w = lesson["FEATURES"], lesson["FAILED"], np.zeros(3)
    for _ in range(5):
        p = 1 / (1 + np.exp(-X @ w))
        H = X.T @ (X * (p * (1 - p))[:, None]) / len(y)
        w -= np.linalg.solve(H, lesson["loss_and_grad"](w, X, y)[1])
    assert lesson["loss_and_grad"](w, X, y)[0] == pytest.approx(lesson["LOWEST_LOSS"], abs=1e-7)
    assert np.linalg.eigvalsh(H)[[0, -1]] == pytest.approx([0.026, 9.3], rel=0.05)


def test_students_get_nothing_private(pack):
    assert find_leaks(student_files(pack), pack, "a-secret-seed") == []
