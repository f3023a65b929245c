"""verify fails, with the remedy, for each way in which an assignment can be unsound."""

import json
import shutil

import pytest

from optgrade.authoring import verify
from optgrade.authoring.pack import read_pack
from optgrade.authoring.screening import Screening
from optgrade.authoring.stamps import exercise_stamps
from optgrade.authoring.term import current_pack
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Course
from tests.support import edit, optgrade, write_all


def test_a_sound_assignment_passes(small_course):
    assert "every known mistake (2) loses marks" in optgrade("verify", cwd=small_course)


def test_several_assignments_can_be_named(staff):
    assert [line.split()[1] for line in staff.run("verify", "third", "samples").splitlines()] == ["third:", "samples:"]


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


EDITS = {
    "a solution": ("master.py", "np.sum((x - mean(x)) ** 2)", "(x - mean(x)) @ (x - mean(x))"),
    "a wrong solution": ("master.py", "(x - mean(x)) ** 2", "(x - mean(x)) ** 4"),
    "a check": ("hidden_checks.py", 'sample.variance, "the variance")', 'sample.variance, "the variance", tol=1e-8)'),
    "a mistake": ("mistakes.py", '"(len(x) - 1)": "len(x)"', '"(len(x) - 1)": "(len(x) + 1)"'),
    "a harmless mistake": ("mistakes.py", '"(len(x) - 1)": "len(x)"', '"(len(x) - 1)": "(x.size - 1)"'),
    "the prose": ("master.py", "Return the sample variance", "Return the variance"),
}


@pytest.mark.parametrize("change", EDITS)
def test_after_an_edit_the_term_and_the_verdict_are_those_from_nothing(own_course, change):
    def outcome():
        pack = current_pack(Course(own_course), "samples")
        return pack.term, verify.verify(Course(own_course), pack)

    file, old, new = EDITS[change]
    outcome()
    edit(own_course / "solutions/samples" / file, old, new)
    cached = outcome()
    (own_course / "solutions/samples/term.json").unlink()
    shutil.rmtree(own_course / verify.CACHE)
    assert cached == outcome()
    assert bool(cached[1].problems) == (change in ("a wrong solution", "a harmless mistake"))


def test_bad_luck_with_one_exercise_or_an_edit_to_it_costs_the_others_nothing(own_course, monkeypatch):
    solutions, screened, run = own_course / "solutions/samples", [], Screening.run

    def noting(self, exercises, *arguments, **options):
        screened.append(list(exercises))
        return run(self, exercises, *arguments, **options)

    monkeypatch.setattr(Screening, "run", noting)
    # This mistake shows only on two values. The first draw has one, and the second two.
    short = "np.full(1 + rng.bit_generator.seed_seq.entropy[-1], 3.0)"
    edit(solutions / "problems.py", '{"sample": [', f'{{"short": [Sample({short}, 3.0, 0.0)], "sample": [')
    edit(solutions / "hidden_checks.py", "def test_mean(mean, sample):", "def test_mean(mean, short):")
    edit(solutions / "hidden_checks.py", 'mean(sample.x), "the mean"), sample.', 'mean(short.x), "the mean"), short.')
    edit(solutions / "mistakes.py", '{" / len(x)": ""}', '{" / len(x)": " / (len(x) != 2 and len(x) or 1)"}')
    before = json.loads(current_pack(Course(own_course), "samples").term)
    assert before["draws"] == {"mean": 1, "variance": 0}
    assert before["instances"]["short"][0]["x"]["$array"] == [3, 3]
    assert screened == [["mean", "variance"], ["mean"]]

    screened.clear()
    edit(solutions / "master.py", *EDITS["a solution"][1:])
    after = json.loads(current_pack(Course(own_course), "samples").term)
    assert screened == [["variance"]]
    assert (after["draws"], after["instances"]["short"]) == (before["draws"], before["instances"]["short"])


@pytest.mark.parametrize("parameter", ["rng", "\n    rng: 'np.random.Generator',\n"])
def test_instances_that_need_no_reference_outlast_an_edit_to_a_solution(own_course, caplog, parameter):
    solutions = own_course / "solutions/samples"
    draw = (
        f"def draw({parameter}):\n    reference = SimpleNamespace(mean=np.mean, variance=lambda x: np.var(x, ddof=1))"
    )
    edit(solutions / "problems.py", "def draw(rng, reference):", f"from types import SimpleNamespace\n{draw}")
    before = json.loads(current_pack(Course(own_course), "samples").term)
    edit(solutions / "master.py", *EDITS["a wrong solution"][1:])
    with caplog.at_level("INFO", "optgrade"):
        caplog.clear()
        pack = current_pack(Course(own_course), "samples")
    assert caplog.messages == ["samples: recording how the known mistakes behave"]
    assert json.loads(pack.term)["instances"] == before["instances"]
    assert verify.verify(Course(own_course), pack).problems


def test_a_new_import_reaches_the_list_of_libraries(own_course):
    def libraries():
        return json.loads(current_pack(Course(own_course), "samples").term)["libraries"]["students"]

    assert "scipy" not in libraries()
    edit(own_course / "solutions/samples/master.py", "import numpy as np", "import numpy as np\nimport scipy")
    assert "scipy" in libraries()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("hidden_checks.py", "test_mean(mean, sample)", "test_mean(mean, sample, variance)"),
        ("mistakes.py", '" / len(x)": ""', '" / len(x)": " + variance(x[:2])"'),
        ("right_answers.py", "np.mean(x)", "np.mean(x) + 0 * variance(x)"),
    ],
)
def test_an_exercise_is_tried_again_with_any_other_that_it_can_reach(own_course, file, old, new):
    def stamps_around_an_edit(source, *change):
        before = exercise_stamps(Assignment(read_pack(Course(own_course), "samples")))
        edit(own_course / "solutions/samples" / source, *change)
        return before["mean"], exercise_stamps(Assignment(read_pack(Course(own_course), "samples")))["mean"]

    before, after = stamps_around_an_edit("master.py", "** 2", "** 2.0")
    assert before == after
    edit(own_course / "solutions/samples" / file, old, new)
    for change in [("master.py", "** 2.0", "** 2"), ("right_answers.py", "ddof=1", "ddof=1.0")]:
        before, after = stamps_around_an_edit(*change)
        assert before != after


def test_a_library_that_is_slow_to_import_has_no_part_in_the_record(own_course, tmp_path, monkeypatch):
    def recorded():
        return json.loads(current_pack(Course(own_course), "samples").term)["mistakes"]

    before = recorded()
    monkeypatch.syspath_prepend(write_all(tmp_path / "site", {"slow.py": "import time\ntime.sleep(1)\nZERO = 0"}))
    edit(own_course / "grading.yml", "    exercises:", "    limits: {load_seconds: 0.5}\n    exercises:")
    edit(own_course / "solutions/samples/master.py", "import numpy as np\n", "import numpy as np\nimport slow\n")
    edit(own_course / "solutions/samples/master.py", "return np.sum(x) /", "return slow.ZERO + np.sum(x) /")
    assert recorded() == before


def test_a_failure_is_reported_once(own_course):
    edit(own_course / "solutions/samples/hidden_checks.py", "sample.variance,", "sample.variance + 1,")
    [problem] = verify.verify(Course(own_course), current_pack(Course(own_course), "samples")).problems
    assert problem.startswith("the master: variance scores 1.2 of 6")
