"""verify fails, with the remedy, for each way in which an assignment can be unsound."""

import pytest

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
