"""What a student is told, by source. Most run on the small course, which has two known mistakes."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.repair.edits import edits_of, with_turns_limited
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optkit.checks import marks
from optkit.hints.known import recognise
from optkit.hints.symptoms import symptom
from optkit.records import CheckResult, Source
from optkit.text import causes, hint_lines
from tests.support import MEAN, RIGHT, ROOT, VARIANCE, edit, optgrade, write_all


@pytest.fixture(scope="module")
def grader(small_course):
    grader = Grader(Job(current_pack(Course(small_course), "samples")))
    yield grader
    grader.close()


def graded(grader, source):
    return {exercise.name: exercise for exercise in grader.grade([("samples.py", source.encode())]).exercises}


def marked(exercise):
    excerpts = [finding.code for finding in exercise.findings if finding.code]
    return [code.lines[line - code.first].strip() for code in excerpts for line in code.marked]


LOOP = """def variance(x):
    centre = mean(x)
    total = 0.0
    for value in x:
        total += (value - centre) ** 2
    return total / (len(x) - 1)
"""


@pytest.mark.parametrize(
    ("right", "wrong", "slip"),
    [
        ("value - centre", "value + centre", "a wrong sign"),
        ("** 2", "** 3", "a wrong number"),
        ("total = 0.0", "total = 1.0", "a wrong number"),
        ("total += ", "total = ", "a wrong operator"),
        ("total / (len(x) - 1)", "total / len(x) - 1", "brackets"),
        ("    return total", "        return total", "a statement in the wrong place"),
    ],
)
def test_the_search_marks_the_line_and_keeps_the_edit_to_itself(grader, right, wrong, slip):
    variance = graded(grader, MEAN + LOOP.replace(right, wrong))["variance"]
    assert any(wrong.strip() in line for line in marked(variance))
    told = hint_lines(variance)[0]
    assert told.startswith("Likely mistake") and slip in told and right.strip() not in told


def test_the_search_repeats_and_changes_no_mark(grader, own_course):
    source = MEAN + LOOP.replace("value - centre", "value + centre")
    first, second = (graded(grader, source)["variance"] for _ in range(2))
    assert first == second
    edit(own_course / "grading.yml", "cpu_seconds: 1", "cpu_seconds: 1, search_cases: 0")
    without = Grader(Job(current_pack(Course(own_course), "samples")))
    unsearched = graded(without, source)["variance"]
    without.close()
    assert (unsearched.score, unsearched.checks) == (first.score, first.checks)
    assert first.findings and not unsearched.findings
    assert causes(unsearched) == ["Unexplained. It fails every check."]


def test_a_slip_in_a_helper_is_found(grader):
    source = (
        MEAN + "def square(v):\n    return v * 2\n" + LOOP.replace("(value - centre) ** 2", "square(value - centre)")
    )
    assert marked(graded(grader, source)["variance"]) == ["return v * 2"]


def test_a_known_mistake_needs_no_search(grader):
    variance = graded(grader, MEAN + LOOP.replace("(len(x) - 1)", "len(x)"))["variance"]
    assert hint_lines(variance)[0] == "Likely mistake: A sample's variance divides by n - 1, not by n."
    assert not variance.findings


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("return np.sum((x - 0.5) ^ 2)", "^ is not a power"),
        ("low, high = x\n    return low", "more things than the left side has names"),
        ("result = np.var(x, ddof=1)\n    raise NotImplementedError()", "is still there"),
    ],
)
def test_a_crash_is_explained_by_its_own_line(grader, body, advice):
    variance = graded(grader, f"{MEAN}def variance(x):\n    {body}\n")["variance"]
    crash = variance.findings[0]
    assert crash.source is Source.CRASH and advice in crash.text
    assert not variance.mistakes


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("np.var(x, ddof=1)", "It returns None"),
        ("d = np.zeros_like(x)\n    d[:] = x - 3.5\n    return np.var(d, ddof=1)", "arrays of integers"),
        ("return 7", "The argument x is ignored"),
    ],
)
def test_families_need_no_table(grader, body, told):
    assert told in " ".join(hint_lines(graded(grader, f"{MEAN}def variance(x):\n    {body}\n")["variance"]))


def test_a_changed_input_is_charged_once(grader):
    variance = graded(grader, MEAN + "def variance(x):\n    x *= -1\n    return np.var(x, ddof=1)\n")["variance"]
    assert variance.score == 4.2
    assert len(variance.failed_checks) == 1 and "it changes x" in hint_lines(variance)[0]


def test_a_mistake_is_charged_once_without_builds_on(own_course):
    edit(own_course / "grading.yml", ", builds_on: [mean]", "")
    grader = Grader(Job(current_pack(Course(own_course), "samples")))
    results = graded(grader, RIGHT.replace("np.mean(x)", "np.sum(x)"))
    grader.close()
    assert (results["mean"].score, results["variance"].score, results["variance"].borrowed) == (0, 6, ("mean",))


def test_a_later_answer_stands_in_too_unless_it_would_do_the_work(grader):
    wrong_variance = "import numpy as np\ndef variance(x):\n    return 0.0\n"
    uses_it = graded(grader, wrong_variance + "def mean(x):\n    return np.mean(x) * variance(x) / np.var(x, ddof=1)\n")
    assert (uses_it["mean"].score, uses_it["mean"].borrowed) == (4, ("variance",))
    hands_it_on = graded(grader, wrong_variance + "def mean(x):\n    return variance(x)\n")
    assert hands_it_on["mean"].borrowed == ()


def test_answers_that_call_each_other_are_marked(grader):
    results = graded(grader, "def mean(x):\n    return variance(x)\n" + VARIANCE)
    assert [exercise.score for exercise in results.values()] == [0, 6]


def failing(value, message="wrong"):
    try:
        raise AssertionError(message)
    except AssertionError as error:
        return symptom(error, value)


def test_two_mistakes_are_both_found_whatever_the_wording():
    first = {f"a[{n}]": failing(n + 1.0) for n in range(3)} | {"both[0]": failing(8.0)}
    second = {f"b[{n}]": failing(-n - 1.0) for n in range(3)} | {"both[0]": failing(9.0)}
    seen = {f"a[{n}]": failing(n + 1.0, "reworded") for n in range(3)} | second | {"both[0]": failing(10.0)}
    assert {match.hint for match in recognise(seen, [("first", first), ("second", second)])} == {"first", "second"}


def test_the_same_crash_on_the_same_cases_is_no_evidence():
    crashes = {f"a[{n}]": symptom(ValueError("too many values"), None) for n in range(3)}
    assert recognise(crashes, [("a known mistake", crashes)]) == []


def test_an_answer_that_crashes_like_one_mistake_is_not_given_another_that_fits_its_few_values():
    small = {"a[0]": failing(1.0)}
    crashing = {f"b[{n}]": symptom(ValueError("no points"), None) for n in range(8)} | small
    assert [match.hint for match in recognise(crashing, [("small", small)])] == ["small"]
    assert recognise(crashing, [("small", small), ("crashing", crashing)]) == []


@given(st.integers(0, 6), st.integers(0, 99))
def test_a_cap_holds_just_where_most_of_its_cases_fail(passed, cap):
    checks = [CheckResult("", True, 1, 1, 1), CheckResult("", False, 1000, 1, 1)]
    share = marks.share([*checks, CheckResult("", False, 0.01, 6, passed, cap=cap)], marks.exact(0.2))
    assert share == marks.exact(cap) / 100 if passed < 3 else share > 0.99


@pytest.mark.parametrize("lesson", ["descent", "duality", "training"])
def test_edits_compile_and_leave_the_original_alone(lesson):
    master = ast.parse((ROOT / "solutions" / lesson / "master.py").read_text(encoding="utf-8"))
    *_, definition = (node for node in master.body if getattr(node, "name", "") in ("armijo", "soft_ball", "Adam"))
    before, edits = ast.dump(definition), edits_of(definition)
    for each in edits[::5]:
        compile(ast.Module([with_turns_limited(each.applied_to(definition), 10)], []), "edited", "exec")
    assert len(edits) > 100 and ast.dump(definition) == before


def test_a_forged_name_does_not_reach_the_page(grader):
    forger = """
import inspect
def variance(x):
    name = "seen_" + str(len(x))
    variance.__signature__ = inspect.Signature([inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY)])
    x *= -1
    return np.var(x, ddof=1)
"""
    assert "it changes one of them" in hint_lines(graded(grader, MEAN + forger)["variance"])[0]


def test_the_page_marks_the_line_and_the_report_groups_by_mistake(small_course, tmp_path):
    wrong = MEAN + LOOP.replace("value - centre", "value + centre")
    work = write_all(tmp_path / "in", {"ann.py": wrong, "bob.py": wrong + "# mine", "cy.py": RIGHT})
    optgrade("grade", "samples", work, "--out", tmp_path / "out", cwd=small_course)
    page, report = (next((tmp_path / "out").rglob(name)).read_text() for name in ("feedback/ann.html", "report.html"))
    assert "<mark>        total += (value + centre) ** 2</mark>" in page
    group = report.partition("A wrong sign.")[2].partition("</details>")[0]
    assert "ann.html" in group and "bob.html" in group and "cy.html" not in group
