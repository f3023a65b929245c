"""`optgrade similar`."""

import random
import re

import pytest

from optgrade.copying.fingerprints import statements
from optgrade.copying.pairs import Comparison, Work
from optgrade.model.course import Course
from optgrade.services.similar import similar
from optgrade.services.term import open_term
from tests.lms import made_up
from tests.support import BIASED, RIGHT, ROOT
from tools.copying_bench import made_up_class, store
from tools.made_up_answers import independent

ODD = """def mean(x):
    total, count = 0.0, 0
    for value in sorted(x, key=abs):
        count += 1
        total = total + (value - total) / count
    return total
def variance(x):
    centre = mean(x)
    squares = [(value - centre) ** 2 for value in x]
    return sum(reversed(squares)) / (len(x) - 1)
"""
DISGUISED = """%matplotlib inline
def variance(x):
    "The spread."
    m = mean(x)  # my own idea
    s = [(v - m) ** 2
         for v in x]
    return sum(reversed(s)) / (len(x) - 1)
print("done"
def mean(x):
    a, n = 0, 0
    for v in sorted(x, key=abs):
        n = 1 + n
        a += (v - a) / n
    return a
"""
USUAL = {f"s{number}": f"{RIGHT}# {number}" for number in range(8)}


def pairs(staff, *options):
    return [tuple(line.split("  ")[1:3]) for line in staff.run("similar", "samples", *options).splitlines()]


def test_a_disguised_copy_is_found_and_what_most_share_is_not(staff):
    staff.grade("samples", ann=ODD, bob=DISGUISED, **USUAL)
    before = staff.snapshot()
    assert pairs(staff) == [("ann", "bob")]
    assert staff.snapshot() == before
    with open_term(Course(staff.root), "samples") as term:
        (pair,) = similar(term, "samples").pairs
    lines = {passage.name: (passage.first_lines, passage.second_lines) for passage in pair.passages}
    assert lines == {"mean": ([2, 3, 4, 5, 6], [10, 11, 12, 13, 14]), "variance": ([8, 9, 10], [4, 5, 6, 7])}
    assert (pair.second.code, pair.second.lines[:2]) == (DISGUISED, [4, 5])


def test_a_class_of_two(staff):
    staff.grade("samples", ann=ODD, bob=ODD)
    assert pairs(staff) == [("ann", "bob")]


def test_given_code_is_ignored(tmp_path):
    course = Course(ROOT)
    script = re.sub(r"(?m)^# %%.*", "", (ROOT / "assignments/descent/descent.py").read_text())
    store(course, {"ann": {}, "bob": {"": "# mine"}, "cy": {"": script}, "di": {"": f"{script}# mine"}}, tmp_path)
    with open_term(course, "descent", out=tmp_path) as term:
        found = similar(term, "descent")
    assert (found.submissions, found.pairs) == (4, [])


def test_a_shared_rare_mistake_counts(staff):
    short = "def mean(x):\n    return sum(x) / len(x) {}\n"
    staff.grade("samples", ann=short.format("# - 1)"), bob=short.format("# a"), cy=short.format("# b"), **USUAL)
    first, *others = staff.run("similar", "samples").splitlines()
    assert first.split("  ")[1:] == ["bob", "cy", "alike in mean; the same rare mistake in variance"]
    assert not any("mistake" in line for line in others)
    staff.grade("samples", **{name: f"{BIASED}# {name}" for name in ("s0", "s1", "s2")})
    assert "mistake" not in staff.run("similar", "samples")


@pytest.mark.parametrize("route", ["roster", "gradescope", "canvas"])
def test_members_of_one_group_are_left_out(staff, route):
    if route == "roster":
        staff.grade("samples", *staff.roster("id,group\nann,A\nbob,A\ncy,B"), ann=ODD, bob=ODD, cy=DISGUISED)
    elif route == "gradescope":
        work = {(made_up.NORA, made_up.OMAR): {"a.py": ODD}, made_up.ZOE: {"a.py": DISGUISED}}
        staff.run("grade", "samples", staff.download(made_up.gradescope_download(work)))
    else:
        files = {"ann_4101_880_a.py": ODD, "bob_4102_880_a.py": ODD, "cy_4103_881_a.py": DISGUISED}
        staff.run("grade", "samples", staff.download(files))
    found = pairs(staff)
    assert len(found) == (2 if route == "roster" else 1)
    assert all("cy" in second or "Zoë" in second for _, second in found)


def test_an_earlier_term_is_a_source_but_not_a_suspect(staff):
    staff.grade("samples", ann=ODD, bob=ODD, **USUAL)
    staff.settings["term"] = "autumn"
    staff.grade("samples", cy=DISGUISED, di=RIGHT)
    assert pairs(staff, "--against", "spring") == [("cy", "ann in spring"), ("cy", "bob in spring")]
    assert pairs(staff, "--against", staff.results, "--top", 1) == [("cy", "ann in spring")]
    assert "no gradebook" in staff.refused("similar", "samples", "--against", "winter")
    assert "Name an earlier" in staff.refused("similar", "samples", "--against", "autumn")


def test_nine_of_ten_copies_among_200_are_in_the_top_15():
    students = made_up_class(200, seed=0, rewrite=True, copied=9)
    names = list(students)
    works = [Work(statements("\n".join(answers.values())), frozenset()) for answers in students.values()]
    top = Comparison(works, given=[]).likeliest(15, lambda first, second: True)
    assert sum(names[second] == f"copy of {names[first]}" for _, first, second in top) >= 9


def test_any_text_can_be_read():
    rng = random.Random(0)
    code = "\n".join(independent(rng).values())
    damaged = [code[: rng.randrange(len(code))] + code[rng.randrange(len(code)) :] for _ in range(40)]
    for text in [*damaged, "x = " + "1 + " * 900 + "1", "x = " + "(" * 5000, "x = 1e999j\0", "# %%"]:
        assert all(0 < line <= text.count("\n") + 1 for statement in statements(text) for line in statement.lines)
