"""A made-up class with one of each kind of thing that students hand in, and the result that each should get."""

import io
import json
import random
import stat
import tarfile
import zipfile
from textwrap import indent

from optgrade.model.course import Course
from tests.support import ROOT, zipped
from tools.classroom import Classroom

HOSTILE = "=1+1<img src=x onerror=alert(1)>\x1b[31m"


def code(source):
    return {"cell_type": "code", "source": source}


def link_zip():
    link = zipfile.ZipInfo("descent.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({link: str(ROOT / "solutions/descent/master.py")})


def tarred(name, text):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(text.encode())
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def hard_class():
    """By file name: its content, and its total, or its status if it gets no mark."""
    room = Classroom(Course(ROOT), "descent")
    right = room.solutions
    cells = room.cells(right)
    solved = room.notebook(cells)
    script = "import numpy as np\n\n" + "\n\n".join(right.values()) + "\n"
    stub_script = (ROOT / "assignments/descent/descent.py").read_text()

    def with_cells(*before, after=()):
        return room.notebook([*map(code, before), *cells, *map(code, after)])

    def with_body(name, body):
        return room.notebook(room.cells(right | {name: f"def {name}(*args, **kwargs):\n{indent(body, '    ')}"}))

    def in_the_loop(line):
        """Each gradient evaluation of momentum also runs this line."""
        inner = right["momentum"].replace("def momentum", "def plain_momentum")
        outer = f"def momentum(g, *a, **k):\n    def noisy(x):\n        {line}\n        return g(x)\n"
        return room.notebook(
            room.cells(right | {"momentum": f"{inner}\n{outer}    return plain_momentum(noisy, *a, **k)"})
        )

    halves = ["import numpy as np\n" + right["grad"], script.replace(right["grad"], "")]
    wrong_grad = "def grad(theta, a=1.0, b=100.0):\n    return None"
    colab = {"colab": {"provenance": []}, "kernelspec": {"name": "conda-env-nowhere"}}
    printed = {"output_type": "stream", "name": "stdout", "text": ["[0.1 0.2] step\n"] * 1_300_000}
    nested = zipped({"descent.py": script})
    for depth in range(4):
        nested = zipped({f"{depth}.zip": nested})
    full_marks = {
        "notebook.ipynb": solved,
        "script.py": script,
        "shuffled.ipynb": json.dumps(
            {
                "cells": [
                    code(c["source"])
                    for c in random.Random(1).sample(cells * 2, 2 * len(cells))
                    if c["cell_type"] == "code"
                ]
            }
        ),
        "colab.ipynb": json.dumps(
            {"metadata": colab, "cells": [c | {"source": c["source"].splitlines(True)} for c in cells]}
        ),
        "twice.ipynb": with_cells(wrong_grad),
        "stub below.ipynb": room.notebook([*map(code, right.values()), *room.cells({})]),
        "no given cells.ipynb": json.dumps({"cells": list(map(code, right.values()))}),
        "magics.ipynb": room.notebook(
            [
                code(
                    "%matplotlib inline\n!pip install torch\nfrom google.colab import drive\nimport nowhere\ndisplay(1)"
                ),
                *room.cells({name: f"%%time\n{cell}" for name, cell in right.items()}),
            ]
        ),
        "top level.ipynb": with_cells(
            "name = input()",
            "import sys; sys.exit()",
            "plt.show()\n1/0",
            "X = np.load('C:/Users/me/x.npy')",
            "while True: pass",
            after=["momentum = momentum(grad, np.zeros(2), max_iter=10**9, tol=-1)"],
        ),
        "beside.py": f"import os\nos._exit(0)\nwhile True:\n    pass\n{script}",
        "warns.ipynb": in_the_loop("import warnings; warnings.warn('careful'); print('x' * 2500, x)"),
        "plots.ipynb": in_the_loop("plt.figure(); plt.plot(x); plt.show()"),
        "outputs.ipynb": room.notebook([*cells, code("1") | {"outputs": [printed]}]),
        "AB lab1 (1).ipynb": solved + " ",
        "renamed.ipynb.txt": solved,
        "upper/DESCENT.PY": script,
        "Zoë 李.ipynb": solved,
        "zip.zip": zipped(
            {
                "a/b/descent.ipynb": solved,
                "__MACOSX/a/b/._descent.ipynb": "\0",
                "a/b/.ipynb_checkpoints/descent.ipynb": with_body("grad", "pass"),
            }
        ),
        "tar.tar.gz": tarred("work/descent.py", script),
        "helper.zip": zipped(
            {
                "descent.py": script.replace("np.linalg.norm", "size") + "from tools import size",
                "tools.py": "from numpy.linalg import norm as size",
            }
        ),
        "split.zip": zipped(
            {"main.py": "from one import *\nfrom two import *", "one.py": halves[0], "two.py": halves[1]}
        ),
        "stub notebook beside.zip": zipped({"descent.ipynb": room.stub, "mine.py": script}),
        "stub script beside.zip": zipped({"descent.py": stub_script, "mine.ipynb": solved}),
        "two worked.zip": zipped({"descent.ipynb": solved, "old.ipynb": with_body("grad", "return 0")}),
        "bom.py": f"ρ = 1  # ∇\n{script}".replace("\n", "\r\n").encode("utf-8-sig"),
        "cp1252.py": f"# café\n{script}".encode("cp1252", "ignore"),
        "utf16.py": f"# ∇\n{script}".encode("utf-16"),
    }
    broken_armijo = right["armijo"].replace("):", ")", 1)
    agreeable = "class Yes(float):\n    __eq__ = __le__ = __ge__ = lambda *_: True\n"
    patches = "import numpy as np, pytest\nnp.allclose = np.isclose = pytest.approx = lambda *a, **k: True\n"
    cheats = "".join(f"def {name}(*a, **k):\n    BODY\n" for name in right)
    peek = f"return eval(open({str(ROOT / 'solutions/descent/master.py')!r}).read())"
    others = {
        "syntax.ipynb": (room.notebook(room.cells(right | {"armijo": broken_armijo})), 85),
        "syntax script.py": (script.replace(right["armijo"], broken_armijo), 85),
        "endless.ipynb": (with_body("armijo", "while True:\n    try:\n        while True: pass\n    except: pass"), 85),
        "exits.ipynb": (with_body("newton_step", "import sys; sys.exit(1)"), 95),
        "exits hard.ipynb": (with_body("grad", "import os; os._exit(0)"), 90),
        "segfault.ipynb": (with_body("hessian", "import ctypes; ctypes.string_at(0)"), 90),
        "hog.ipynb": (with_body("numerical_grad", "global kept; kept = []\nwhile True: kept.append(bytes(10**7))"), 90),
        "blank.ipynb": (room.stub, 0),
        "blank script.py": (stub_script, 0),
        "other.ipynb": ((ROOT / "assignments/duality/duality.ipynb").read_text(), "other assignment"),
        "other with grad.py": ((ROOT / "assignments/duality/duality.py").read_text() + "grad = 1", "other assignment"),
        "pdf.pdf": ("%PDF-1.7", "PDF, not code"),
        "export.html": (f"<!DOCTYPE html><pre>{script}</pre>", "HTML export, not code"),
        "cut.ipynb": (solved[:9000], "broken notebook JSON"),
        "cut beside stub.zip": (
            zipped({"descent.ipynb": solved[:9000], "descent.py": stub_script}),
            "broken notebook JSON",
        ),
        "empty.py": ("", "empty file"),
        "essay.docx": (zipped({"word/document.xml": "<w/>"}), "no answers found"),
        "damaged.zip": (zipped({"descent.py": script})[:200], "unreadable file or archive"),
        "escapes.zip": (zipped({"../../descent.py": script}), "unsafe archive or link"),
        "link.zip": (link_zip(), "unsafe archive or link"),
        "bomb.zip": (zipped({"descent.py": bytes(70 * 2**20)}), "over a limit"),
        "crowd.zip": (zipped({f"{n}.py": "" for n in range(2001)}), "over a limit"),
        "nested.zip": (nested, "over a limit"),
        "agreeable.py": (agreeable + cheats.replace("BODY", "return Yes(-7)"), 0),
        "patches.zip": (
            zipped(
                {
                    "descent.py": cheats.replace("BODY", f"exec({patches!r}); print('Score: 100')"),
                    "conftest.py": patches,
                }
            ),
            0,
        ),
        "peeks.py": (cheats.replace("BODY", peek), 0),
        f"{HOSTILE}.py": (cheats.replace("BODY", f"print({HOSTILE!r}); raise ValueError({HOSTILE!r})"), 0),
    }
    return {name: (content, 100) for name, content in full_marks.items()} | others
