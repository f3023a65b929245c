"""The grader against the truth: a seeded sample of made-up notebooks, each run in a real Jupyter kernel."""

from tools.kernel_truth import compare


def test_what_passes_its_check_in_a_kernel_gets_its_marks(small_course):
    tally = compare(small_course, range(2000, 2040))
    assert tally.differences == []
    assert tally.passed_in_kernel > 40 and tally.failed_in_both > 5
