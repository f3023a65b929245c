"""The same submissions get the same marks from `optgrade import` as from otter itself."""

import json
import sys

import pytest
from import_support import code, filled_in, imported, markdown, question, raw, results, saved, scores, shows
from release_support import read_files, run

from optgrade.errors import UserError
from optgrade.notebooks import identifier, read_ipynb
from tests.support import write_all

SETTINGS = """# ASSIGNMENT CONFIG
requirements: [numpy>=2, otter-grader]
files: [data/sizes.csv, tools.py]
run_tests: false
export_cell: {pdf: false}
seed: {variable: rng_seed, autograder_value: 42, student_value: 7}
generate: {pdf: false}"""
STACK = """class Stack:
    def __init__(self):
        self.items = []  # SOLUTION

    def push(self, item):
        # BEGIN SOLUTION
        self.items.append(item)
        print("pushed", item)
        # END SOLUTION

stack = Stack()"""
CLIP = '''def clip(values, top):
    """ # BEGIN PROMPT
    for i in ...:
        ...
    """ # END PROMPT
    # BEGIN SOLUTION NO PROMPT
    for i in range(len(values)):
        values[i] = min(values[i], top)
    # END SOLUTION'''
MASTER = [
    raw(SETTINGS),
    code("import numpy as np\nimport pandas as pd\nfrom tools import double\nrng_seed = 42\nprint('draft')  # IGNORE"),
    code("## Ignore ##\nnotes = 'for staff only'"),
    *question(
        "name: q1.1\npoints: 3",
        "Load the sizes, and find twice their mean.",
        code("table = pd.read_csv('data/sizes.csv')  # SOLUTION\ntwice = double(table['size'].mean()) # SOLUTION"),
        [
            shows("twice is not None", "True"),
            shows('""" # BEGIN TEST CONFIG\npoints: 2\nhidden: true\n""" # END TEST CONFIG\nfloat(twice)', "8.0"),
            shows("# HIDDEN\ntable.head(2)", "   size\n0     1\n1     4"),
        ],
    ),
    code("twice = 'used again further down'"),
    *question(
        "name: q2",
        "Write a stack.",
        code(STACK),
        [
            shows("stack.push(1) or len(stack.items)", "1", printed="pushed 1\n"),
            shows("# HIDDEN\nstack.push(2) or stack.items", "[1, 2]", printed="pushed 2\n"),
            shows("other = Stack()\ntype(other) == Stack and isinstance(other, Stack)", "True"),
            shows("# HIDDEN\n'other' in globals()", "False"),
        ],
    ),
    *question(
        "name: clip\npoints: 2\nall_or_nothing: true\ncheck_cell: false",
        "Clip in place.",
        code(CLIP),
        [
            shows("a = [1, 5]\nclip(a, 3)\nassert a == [1, 3]"),
            shows("# HIDDEN\nb = np.array([-9.0, 9.0])\nclip(b, 3)\nbool(np.allclose(b, [-9, 3]))", "True"),
        ],
    ),
    *question(
        "name: q4\npoints: [0.5, 1.5]",
        "Roll a die.",
        code("roll = int(np.random.default_rng(rng_seed).integers(1000))  # SOLUTION"),
        [shows("type(roll) is int", "True"), shows("# HIDDEN\nroll", "89")],
    ),
    *question("name: why\npoints: 4\nmanual: true", "Why a stack?", markdown("**SOLUTION:** It unwinds last first.")),
    *question("name: plot\npoints: 1\nmanual: true", "Show the sizes.", code("table['size'].describe()  # SOLUTION")),
]
FILES = {"data/sizes.csv": "size\n1\n4\n7\n", "tools.py": "def double(x):\n    return 2 * x\n"}
RIGHT = {
    "table = ": "table = pd.read_csv('data/sizes.csv')\ntwice = 2 * table['size'].mean()",
    "class Stack": STACK,
    "def clip": "def clip(values, top):\n    values[:] = [min(v, top) for v in values]",
    "roll = ": "roll = int(np.random.default_rng(rng_seed).integers(0, 1000))",
    "_Type your answer": "To undo things.",
}
WRONG = {
    "table = ": "table = pd.read_csv('data/sizes.csv')\ntwice = table['size'].mean()",
    "class Stack": STACK.replace("append(item)", "insert(0, item)"),
    "def clip": "def clip(values, top):\n    values[:] = [min(abs(v), top) for v in values]",
    "roll = ": "roll = int(np.random.default_rng(7).integers(1000))",
}
GRADE = """\
import json, sys
from otter.api import grade_submission
marks = [grade_submission(path, sys.argv[1], quiet=True).to_dict() for path in sys.argv[2:]]
print(json.dumps([{name: test["score"] for name, test in mark.items()} for mark in marks]))
"""


def by_otter(folder, cells, students):
    """Has otter make its student notebook, answers in that, and has otter grade the answers."""
    write_all(folder, {"lab.ipynb": saved(*cells), **FILES})
    run("otter", "assign", "lab.ipynb", "dist", "--no-pdfs", "--no-run-tests", cwd=folder)
    stub = (folder / "dist/student/lab.ipynb").read_text()
    write_all(folder / "class", {f"{name}/lab.ipynb": filled_in(stub, answers) for name, answers in students.items()})
    [package] = (folder / "dist/autograder").glob("*.zip")
    printed = run(sys.executable, "-c", GRADE, package, *(folder / "class" / name / "lab.ipynb" for name in students))
    marks = json.loads(printed.splitlines()[-1])
    return {name: {identifier(q): s for q, s in mark.items()} for name, mark in zip(students, marks, strict=True)}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("otter")
    theirs = by_otter(folder, MASTER, {"right": RIGHT, "wrong": WRONG, "blank": {}})
    assert imported(folder / "course", folder / "lab.ipynb") == []
    return folder, theirs, results(folder / "course", (folder / "class").iterdir())


def test_otter_s_own_student_notebooks_get_otter_s_marks(lab):
    _, theirs, ours = lab
    assert {name: scores(result) for name, result in ours.items()} == theirs
    assert theirs["right"] == {"q1_1": 3, "q2": 1, "clip": 2, "q4": 2}
    assert theirs["wrong"] == {"q1_1": 1, "q2": 0.75, "clip": 0, "q4": 0.5}


def test_written_answers_are_found_in_them(lab):
    assert [answer.text for answer in lab[2]["right"].written] == ["To undo things.", ""]
    assert [answer.text for answer in lab[2]["blank"].written] == ["", ""]


def test_students_get_otter_s_stubs_and_nothing_hidden(lab):
    def code_of(path):
        cells = [cell.source for cell in read_ipynb(path.read_text()) if cell.kind == "code"]
        return [source for source in cells if "grader" not in source and "check" not in source]

    handout = lab[0] / "course/assignments/lab"
    assert code_of(handout / "lab.ipynb") == code_of(lab[0] / "dist/student/lab.ipynb")
    everything = b"".join(read_files(handout).values()).decode()
    assert [text for text in ("unwinds", "for staff", "= 42", "pushed 2", "describe()") if text in everything] == []
    assert (handout / "data/sizes.csv").is_file()


def test_it_can_be_released(lab):
    assert "student.zip" in run("optgrade", "release", "lab", cwd=lab[0] / "course")


def test_tests_as_functions_and_a_global_seed(tmp_path):
    cells = [
        markdown("```otter\n# ASSIGNMENT CONFIG\ntests: {ok_format: false}\ngenerate: {seed: 5, pdf: false}\n```"),
        code("import numpy as np"),
        *question(
            "name: noise\npoints: 2",
            "Draw twice.",
            code("first = np.random.rand()  # SOLUTION\ndef noisy(x):\n    return x + np.random.rand()  # SOLUTION"),
            [
                code("def test_first(first, np):\n    assert np.isclose(first, 0.22199317)\n\ntest_first(first, np)"),
                code(
                    "# HIDDEN\ndef test_noisy(env):\n    env['np'].random.seed(1)\n"
                    "    assert abs(env['noisy'](1) - 1.417022) < 1e-5"
                ),
            ],
        ),
    ]
    students = {"right": {"first": "first = np.random.random()\nnoisy = lambda x: x + np.random.random()"}}
    students["wrong"] = {"first": "np.random.rand()\nfirst = np.random.rand()\nnoisy = lambda x: x + np.random.rand()"}
    theirs = by_otter(tmp_path, cells, students)
    assert imported(tmp_path / "course", tmp_path / "lab.ipynb") == []
    ours = results(tmp_path / "course", (tmp_path / "class").iterdir())
    assert (
        {name: scores(result) for name, result in ours.items()}
        == theirs
        == {"right": {"noise": 2}, "wrong": {"noise": 1}}
    )


def test_what_cannot_be_carried_over_is_listed(tmp_path):
    settings = "# ASSIGNMENT CONFIG\nfiles: [gone.csv]\nautograder_files: [key.csv]\ngenerate: {points_possible: 10}"
    equal = code("class Point:\n    def __eq__(self, other):\n        return other == 3  # SOLUTION")
    cells = question("name: q1", "Compare.", equal, [shows("Point() == 3", "True")])
    cells += question("name: q3\nmanual: true\npoints: 1", "Why?", markdown("As it is."), prompt=markdown("Since\n..."))
    cells += question("name: q2\npoints: 1", "Think.", code("x = 1  # SOLUTION"))
    write_all(tmp_path, {"lab.ipynb": saved(raw(settings), *cells)})
    notes = "\n".join(imported(tmp_path / "course", tmp_path))
    for told in ("gone.csv", "key.csv", "points_possible", "q2 has no tests", "q1: the master itself fails"):
        assert told in notes
    stub = read_ipynb((tmp_path / "course/assignments/lab/lab.ipynb").read_text())
    assert [cell.source for cell in stub if cell.answer] == ["Since\n..."]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([markdown("```\nBEGIN QUESTION\nname: q1\n```")], "format of otter 3"),
        ([raw("# BEGIN QUESTION\nname: q1")], "no `# END QUESTION`"),
        ([raw("# BEGIN QUESTION\nname: [")], "YAML"),
        (question("name: q\npoints: [1, 2]", "", code(""), [code("1")]), "one for each test"),
        (question("name: q", "", code("# BEGIN SOLUTION\nx = 1"), [code("1")]), "`# END SOLUTION` is missing"),
        ([code("x = 1")], "no graded cell"),
    ],
)
def test_a_master_that_cannot_be_read_changes_nothing(tmp_path, cells, cause):
    write_all(tmp_path, {"lab.ipynb": saved(*cells)})
    with pytest.raises(UserError, match=cause):
        imported(tmp_path / "course", tmp_path / "lab.ipynb")
    assert list(read_files(tmp_path / "course")) == ["grading.yml"]
    assert "lab" not in (tmp_path / "course/grading.yml").read_text()
