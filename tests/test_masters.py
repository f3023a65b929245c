"""What students get of a master, and what `build` refuses."""

import json
import re

import jupytext
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optgrade.authoring.handout import build
from optgrade.authoring.master import with_mistake, with_right_answers
from optgrade.authoring.pack import read_pack
from optgrade.authoring.term import current_pack
from optgrade.errors import UserError
from optgrade.model.course import Course
from optgrade.notebooks import NotebookCell, as_ipynb, as_script, read_ipynb, read_script
from optgrade.packaging.nbgrader.source_notebook import source_cells
from optgrade.services import verify
from optkit.checks import Mistake
from tests.support import ROOT, edit, write_all

COURSE = "term: t\nstart: 2027-01-11\nseed: a-secret-seed\nassignments:\n  lab:\n    exercises: {%s}\n"
F = "def f(x):\n    ### BEGIN SOLUTION\n    return x + 1\n    ### END SOLUTION\n"
CHECK = "# %%\n### BEGIN HIDDEN CHECKS\ndef test_f(f):\n    assert f(1) == 2\n### END HIDDEN CHECKS\n"


def course_of(root, master, exercises="f: 1", **files):
    files = {f"solutions/lab/{name}": text for name, text in ({"master.py": master} | files).items() if text}
    return Course(write_all(root, {"grading.yml": COURSE % exercises, **files}))


@pytest.mark.parametrize(
    ("master", "stub"),
    [
        ("x = 0.03  # SOLUTION", "x = ..."),
        ("x, y[0] = 1, g(a=2)  #SOLUTION\nprint(x == 1)  # SOLUTION", "x, y[0] = ...\n..."),
        ("### BEGIN SOLUTION\nhalf = 2\nx = 2 * half\n### END SOLUTION", "# YOUR CODE HERE\nx = ..."),
        ("### BEGIN SOLUTION\ndef x():\n    pass\n### END SOLUTION", "# YOUR CODE HERE\nraise NotImplementedError()"),
        (
            "total = 0\nfor n in [1]:\n    ### BEGIN SOLUTION\n    total += n\n    ### END SOLUTION\nx = total",
            "total = 0\nfor n in [1]:\n    # YOUR CODE HERE\n    raise NotImplementedError()\nx = total",
        ),
        ("### BEGIN SOLUTION\nx = [1]\n### END SOLUTION\n### BEGIN PROMPT\n# x = [...]\n### END PROMPT", "x = [...]"),
    ],
)
def test_stubs(tmp_path, master, stub):
    assert read_pack(course_of(tmp_path, master, "x: 1"), "lab").notebooks[0].given == (stub,)


@pytest.mark.parametrize(
    ("master", "exercises", "cause"),
    [
        (F + CHECK + "# %% [markdown]\n# **SOLUTION:** Since it is convex.", "f: 1", "line 11: .* marker of otter"),
        (F + CHECK + "# %%\n# HIDDEN\nf(2)", "f: 1", "optgrade import"),
        (F + CHECK + "# %%\n### BEGIN HIDDEN TESTS\nf(2)\n### END HIDDEN TESTS", "f: 1", "optgrade import"),
        (F.replace("###", "#") + CHECK, "f: 1", "line 2: .* misspelt"),
        (F + CHECK.replace("HIDDEN CHECKS", "HIDEN CHECK"), "f: 1", "misspelt"),
        (F + CHECK.replace("### BEGIN HIDDEN CHECKS", "# begin hidden checks"), "f: 1", "misspelt"),
        (F + "x = 1  # SOLUTION NO PROMPT\n" + CHECK, "f: 1", "misspelt"),
        (
            F + "x = g(1,\n  2)  # SOLUTION\n" + CHECK,
            "f: 1",
            "line 1: what this cell leaves for students is not Python",
        ),
        (F + "if x\n" + CHECK, "f: 1", "master.py, line 5: expected ':'"),
        ("def f(x):\n    return x + 1\n" + CHECK, "f: 1", "no solution of f"),
        ("async " + F + CHECK, "f: 1", "f is an async function"),
        (F, "f: 1", "has no check of f"),
        (F + CHECK + CHECK, "f: 1", "two of the hidden checks are called test_f"),
        (F + CHECK.replace("test_f(f)", "test_f()"), "f: 1", "use f, which neither"),
        (F + CHECK.replace("test_f(f)", "test_f(f, tmp_path)"), "f: 1", "has the argument tmp_path"),
        (F + CHECK, "f: 1, why: {points: 1, manual: true}", "### BEGIN SOLUTION why"),
        (F.replace("BEGIN SOLUTION", "BEGIN SOLUTION f") + CHECK, "f: 1", "manual: true"),
        (F + "from optkit.student import check\ncheck('g')\n" + CHECK, "f: 1", "names no exercise"),
        (F + CHECK + "# %% [markdown]\n# ![](img/a.png)", "f: 1", "shows img/a.png"),
        ("import a_rare_library\n" + F + CHECK, "f: 1", "needs a_rare_library"),
    ],
)
def test_what_cannot_be_supported_is_refused_by_name(tmp_path, master, exercises, cause):
    with pytest.raises(UserError, match=cause):
        build(course_of(tmp_path, master, exercises), ["lab"])
    assert not (tmp_path / "assignments").exists()


def test_a_notebook_may_not_hide_a_module(tmp_path):
    with pytest.raises(UserError, match="would hide the module random"):
        build(course_of(tmp_path, "", **{"masters/random.py": F + CHECK}), ["lab"])


def test_a_master_saved_as_a_notebook_loses_its_outputs_and_its_solution_s_images(tmp_path):
    images = {"given.png": {"image/png": "AAAA"}, "answer.png": {"image/png": "BBBB"}}
    text = "![](attachment:given.png)\n### BEGIN SOLUTION why\n![](attachment:answer.png)\n### END SOLUTION"
    notebook = json.loads(as_ipynb([*read_script(F + CHECK), NotebookCell("markdown", text, attachments=images)]))
    notebook["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "the answer is 2"}]
    course = course_of(tmp_path, "", "f: 1, why: {points: 1, manual: true}", **{"master.ipynb": json.dumps(notebook)})
    build(course, ["lab"])
    stub = (tmp_path / "assignments/lab/lab.ipynb").read_text()
    assert "AAAA" in stub and not re.search("BBBB|answer is|test_f", stub)
    assert "attachment:answer.png" in read_pack(course, "lab").model_answer("why")


def test_a_cell_whose_nbgrader_id_is_an_exercise_s_name_gets_another(tmp_path):
    pack = read_pack(course_of(tmp_path, '# %% nbgrader={"grade_id": "f", "solution": true}\n' + F + CHECK), "lab")
    assert [cell.role["grade_id"] for cell in source_cells(pack.lessons[0], pack)] == ["f-answer", "f"]


def test_mistakes_and_right_answers_of_classes_and_values():
    master = (
        '# %%\nclass C:\n    def m(self):\n        """Is 1."""\n        return 1  # SOLUTION\n# %%\nx = 1  # SOLUTION\n'
    )

    def outcome(script):
        exec(script, names := {})
        return names["C"]().m(), names["x"]

    assert outcome(with_mistake(master, Mistake("C", "", {"1": "2"}))) == (2, 1)
    assert outcome(with_mistake(master, Mistake("x", "", {"1": "2"}))) == (1, 2)
    others = "THREE = 3\nclass C__other:\n    m = lambda self: THREE\nx__other = THREE + 1"
    assert outcome(with_right_answers(master, others, {"C": "C__other", "x": "x__other"})) == (3, 4)


def test_the_term_file_follows_a_constant_in_the_master_and_a_dry_run_leaves_it(own_course):
    master, term = own_course / "solutions/samples/master.py", own_course / "solutions/samples/term.json"
    edit(master, "import numpy as np\n", "import numpy as np\nSHIFT = 0\n")
    edit(master, "np.sum(x) / len(x)", "SHIFT + np.sum(x) / len(x)")
    before = current_pack(Course(own_course), "samples").term
    edit(master, "SHIFT = 0", "SHIFT = 100")
    after = current_pack(Course(own_course), "samples", save=False).term
    means = [json.loads(each)["instances"]["sample"][0]["mean"] for each in (before, after)]
    assert means[1] == pytest.approx(means[0] + 100)
    assert term.read_bytes() == before


@pytest.mark.parametrize(
    ("required", "cause"), [("a-rare-library", "needs a-rare-library"), ("numpy<1", "this is 2"), ("a b", "as for pip")]
)
def test_grading_is_refused_without_a_requirement(own_course, required, cause):
    edit(own_course / "grading.yml", "    exercises:", f"    requirements: [{required}]\n    exercises:")
    with pytest.raises(UserError, match=cause):
        verify.pack_for_grading(Course(own_course), "samples", confined=True, save=True)


def test_students_get_the_verified_versions_and_a_change_is_verified_again(own_course):
    edit(own_course / "grading.yml", "    exercises:", "    requirements: [pandas]\n    exercises:")
    course, record = Course(own_course), own_course / "solutions/samples/verified.json"
    record.write_text('{"numpy": "1.0"}')
    build(course, ["samples"])
    assert re.search(r"numpy==1\.0\npandas==", (own_course / "assignments/samples/requirements.txt").read_text())
    assert (
        json.loads((own_course / "assignments/samples/checks/assignment.json").read_text())["versions"]["numpy"]
        == "1.0"
    )

    edit(own_course / "solutions/samples/right_answers.py", "ddof=1", "ddof=0")
    with pytest.raises(UserError, match=r"(?s)numpy 1\.0 → 2.*variance__by_numpy scores"):
        verify.pack_for_grading(course, "samples", confined=True, save=True)
    edit(own_course / "solutions/samples/right_answers.py", "ddof=0", "ddof=1")
    pack = verify.pack_for_grading(course, "samples", confined=True, save=True)
    assert json.loads(record.read_text()) == pack.versions


LINES = st.sampled_from(["x = 1", "    y", "", "# a comment", "%time x", "!ls", "θ = '# %'", "## Title", "- a"])
CELLS = st.builds(
    NotebookCell,
    st.sampled_from(["code", "markdown", "raw"]),
    st.lists(LINES, max_size=5).map(lambda lines: "\n".join(["a", *lines, "z"])),
    metadata=st.sampled_from([{}, {"answer": "why"}]),
)


@settings(max_examples=60)
@given(st.lists(CELLS, min_size=1, max_size=4))
def test_cells_come_back_from_both_formats(cells):
    def plain(cells):
        return [(cell.kind, cell.source, cell.metadata) for cell in cells]

    assert plain(read_script(as_script(cells))) == plain(read_ipynb(as_ipynb(cells).decode())) == plain(cells)


@pytest.mark.parametrize(
    "script",
    [
        (ROOT / "solutions/training/master.py").read_text(),
        "# ---\n# jupyter:\n#   kernelspec:\n#     name: python3\n"
        '#     display_name: P\n#     language: python\n# ---\n\n# %% A title tags=["a b"]\n'
        '# %matplotlib inline\n\n# %% [md]\n"""\nQuoted\n"""\n\n#%%\nx = 1\n',
    ],
    ids=["a lesson", "other spellings"],
)
def test_scripts_are_read_as_jupytext_reads_them(script):
    theirs = jupytext.reads(script, fmt="py:percent").cells
    ours = [(cell.kind, cell.source, cell.metadata.get("tags")) for cell in read_script(script)]
    assert ours == [(cell.cell_type, cell.source.rstrip("\n"), cell.metadata.get("tags")) for cell in theirs]
