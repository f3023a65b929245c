"""The loader's rules, one at a time, in this process. test_submissions.py has whole files in the sandbox."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optkit.checks.calls import Calls
from optkit.loading.cells import Cell, notebook_cells, script_cells
from optkit.loading.local import LocalHost
from optkit.loading.session import Session
from optkit.loading.work import Work
from optkit.settings import Notebook

LESSON = Notebook("lesson", ("import numpy as np\ndef f():\n    raise NotImplementedError()",), ("f",))
ANSWER = "def f():\n    return 1\n"
USES_A = "def f():\n    return A\n"


def run(*sources, **helpers):
    cells = [Cell(f"cell {number}", source) for number, source in enumerate(sources, 1)]
    modules = {f"lib/{name}.py": script_cells(name, text) for name, text in helpers.items()}
    work, host = Work(cells, LESSON, modules), LocalHost()
    host.seconds_left = 5
    return Calls(Session(host, work.first), {}, {}, in_place=False).perform("f", "call", (), {}), work.repairs


@pytest.mark.parametrize(
    "cells",
    [
        [USES_A, "A = B", "B = 1"],
        ["A = 0", "A += 1", USES_A],
        ["A = later", "A = 1", "later = 2", USES_A],
        ["T = {}", "T['k'] = []", "T['k'].append(1)", "def f():\n    return T['k'][0]"],
        ["def setup():\n    global A\n    A = 1", "setup()", USES_A],
        ["A = 1", "A = float(input())", USES_A],
        ["A = 1", "if __name__ == '__main__':\n    A = 2", USES_A],
        ["if __name__ == '__main__':\n    A = 1\n    while True: pass", USES_A],
        ["try:\n    import no_such_module as A\nexcept ImportError:\n    A = 1", USES_A],
        ["import no_such_module, math", "def f():\n    import nor_this\n    return math.floor(1.5)"],
        ["from math import *", "def f():\n    return floor(1.5)"],
        ["f = lambda: 1"],
        ["if __name__ == '__main__':\n    def f():\n        return 1"],
        ["M = np.zeros((1, 1))", "np.fill_diagonal(M, 1)", "def f():\n    return M.item()"],
        ["class C: pass", "setattr(C, 'a', 1)", "def f():\n    return C.a"],
        ["globals().update(A=1)", USES_A],
        [
            "import functools\n@functools.singledispatch\ndef g(x): pass",
            "@g.register(int)\ndef _(x): return x",
            "def f():\n    return g(1)",
        ],
        ["from math import floor", "def f():\n    return floor(1.5)", "for floor in range(3): pass"],
        ["def A(): pass", "A = 1", USES_A],
        ["A = 2 if input('More?') == 'y' else 1", USES_A],
        ["import os\nif os.name:\n    os.chdir('/no/such/folder')\n    A = 1", USES_A],
        [">>> def f():\n...     return 1\n..."],
        ["def f(x: Missing = None) -> AlsoMissing:\n    return 1"],
        ["    def f():\n        return 1"],
        ["%time A = 1", "x = !ls", "f?", "%%bash\nA=2", USES_A],
        ["pip install cvxpy\n" + ANSWER],
        [ANSWER, "f = f()"],
        [ANSWER, "from math import floor as f"],
        [ANSWER, "del f"],
        [ANSWER, "def f(:\n    return 2"],
        ["def g(:\n    pass\nA = [\n1,\n][0]\ns = '''\ndef f():\n'''\n" + USES_A + "x = (\n"],
        ["return 3\n" + ANSWER],
        ["x = " + "(" * 5000 + "\n" + ANSWER],
        ["from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int = 1", "def f():\n    return P().x"],
        ["%%writefile mine.py\nA = 1", "from mine import A", USES_A],
        ["from tqdm.notebook import tqdm", "def f():\n    return sum(tqdm(range(2)))"],
        [
            "import matplotlib.pyplot as plt\nfrom IPython.display import clear_output",
            "def f():\n    fig, (a, b) = plt.subplots(1, 2)\n    line, = a.plot([1])\n    clear_output()\n    return 1",
        ],
    ],
    ids=lambda cells: " | ".join(cells)[:50],
)
def test_the_answer_is_found(cells):
    assert run(*cells)[0] == 1


@pytest.mark.parametrize(
    "main",
    [
        "from helper import f",
        "from helper import *\ndef f():\n    pass",
        "%run lib/helper.py",
        "import lib.helper\nf = lib.helper.f",
        "from lib import helper\ndef f():\n    return helper.f()",
    ],
)
def test_a_helper_module_is_loaded_as_tolerantly(main):
    value, repairs = run(main, helper="from inner import A\nwhile True: pass\n" + USES_A, inner="input()\nA = 1")
    assert value == 1
    assert "Your module lib/helper.py was loaded too." in repairs


def test_only_what_the_answer_needs_is_run():
    source = "x = 1\nvalue = slow()\nA = 2\nslow(A)\nslow(f)\ndef f(x):\n    return x.value + A"
    plan = Work([Cell("", source)], Notebook("", (), ("f",))).first
    assert [sorted(statement.binds) for statement in plan.statements] == [["A"], ["f"]]


def test_checks_in_a_row_share_the_answer_above_them():
    cells = [Cell("", source) for source in ("x = 1", "check('a')", "check('b')", "y = ...", "check('c')")]
    work = Work(cells, Notebook("", ("y = ...",), tuple("abc"), tuple("abc")), free_form="abc")
    assert [work.is_answered(name) for name in "abc"] == [True, True, False]


FRAGMENTS = [
    "def g(",
    "):",
    "\n",
    "    ",
    "'''",
    "'",
    "[",
    "]",
    "%",
    "!",
    "@",
    "\\",
    "x",
    "=",
    "1",
    "else:",
    "\x0c",
    "\0",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join) | st.text())
def test_no_other_cell_can_cost_the_answer(junk):
    cells = notebook_cells(json.dumps({"cells": [{"source": junk}, {"source": ANSWER}, {"source": junk}]}))
    assert any("f" in statement.binds for statement in Work(cells, Notebook("", (), ("f",))).first.statements)


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "x = 1"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["cells", "source", "cell_type"]), inner),
)


@given(JSON)
def test_any_json_is_a_notebook_or_a_value_error(document):
    try:
        assert all(isinstance(cell.source, str) for cell in notebook_cells(json.dumps(document)))
    except ValueError as error:
        assert "cells" in str(error)
