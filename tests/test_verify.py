"""verify fails, with the remedy, for each way in which an assignment can be unsound."""

import pytest

from optgrade.authoring import verify
from optgrade.authoring.term import current_pack
from optgrade.model.course import Course
from tests.support import edit, optgrade


def test_a_sound_assignment_passes(small_course):
    assert "2 known mistakes each lose marks" in optgrade("verify", cwd=small_course)


def test_each_fault_is_found(own_course):
    solutions = own_course / "solutions/samples"
    edit(solutions / "right_answers.py", "ddof=1", "ddof=0")
    harmless = 'Mistake("mean", "Harmless.", {"np.sum": "sum"}), Mistake("mean", "Twin.", {" / len(x)": " / 1"}),'
    edit(solutions / "mistakes.py", "MISTAKES = [", f"MISTAKES = [{harmless}")
    edit(own_course / "assignments/samples/samples.py", "Describing", "Edited")
    edit(
        solutions / "hidden_checks.py",
        'assert_close(number(variance(sample.x), "the variance"), sample.variance, "the variance")',
        "variance(sample.x)",
    )
    output = optgrade("verify", cwd=own_course, succeeds=False)
    for remedy in (
        "variance__by_numpy scores",
        "'Harmless.': loses no marks",
        "give them all one hint",
        "samples.py is not current. Run `optgrade build samples`",
        "returning None: variance earns",
    ):
        assert remedy in output


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("hidden_checks.py", "def test_mean(mean, sample)", "def test_mean(maen, sample)", "named after an exercise"),
        ("problems.py", "rng.normal", "rng.nromal", "problems.py, line"),
        ("mistakes.py", '" / len(x)"', '"nowhere"', "match exactly once"),
    ],
)
def test_a_slip_in_the_sources_is_named(own_course, file, old, new, message):
    edit(own_course / "solutions/samples" / file, old, new)
    assert message in optgrade("verify", "samples", cwd=own_course, succeeds=False)


@pytest.mark.parametrize(("bound", "remedy"), [("at_least=50", "below its 50%"), ("at_most=10", "above its 10%")])
def test_a_mistake_states_what_it_may_earn(own_course, bound, remedy):
    mistake = 'Mistake("mean", "Long samples.", {"np.sum(x)": "np.sum(x[:3])"}, ' + bound + "),"
    edit(own_course / "solutions/samples/mistakes.py", "MISTAKES = [", f"MISTAKES = [{mistake}")
    course = Course(own_course)
    [problem] = verify.verify(course, current_pack(course, "samples")).problems
    assert remedy in problem


def test_only_what_has_changed_is_tried_again(own_course, monkeypatch):
    course, graded, tried = Course(own_course), verify._graded, []

    def labels():
        tried.clear()
        problems = verify.verify(course, current_pack(course, "samples")).problems
        return problems, [label.partition(" with the hint")[0] for label in tried if "mistake" in label]

    def noting(job, samples):
        tried.extend(sample.label for sample in samples)
        return graded(job, samples)

    monkeypatch.setattr(verify, "_graded", noting)
    labels()
    assert labels() == ([], []) and not tried
    checks = own_course / "solutions/samples/hidden_checks.py"
    edit(checks, 'sample.mean, "the mean")', 'sample.mean, "the mean", tol=1e-8)')
    assert labels() == ([], ["the mistake in mean"])
    edit(checks, "sample.variance,", "sample.variance + 1,")
    assert labels()[0] and labels()[0]  # a fault is found every time
