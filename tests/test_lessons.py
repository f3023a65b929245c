"""The notebooks in a real kernel, and the student's own commands."""

import shutil
import subprocess
import sys

import nbclient
import nbformat
import pytest

from optgrade.model.course import Course
from tests.support import ROOT, edit
from tools.classroom import Classroom


def run_notebook(text, folder, name):
    """Saves it, runs it, and returns all that it printed and the number of its plots."""
    (folder / f"{name}.ipynb").write_text(text)
    notebook = nbclient.execute(nbformat.reads(text, 4), cwd=str(folder), timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr" and "Warning" in output.text]
    plots = sum("image/png" in output.get("data", {}) for output in outputs)
    return "".join(output.get("text", "") for output in outputs), plots


@pytest.fixture(params=["descent", "duality", "training"])
def room(request, tmp_path):
    shutil.copytree(ROOT / "assignments" / request.param, tmp_path, dirs_exist_ok=True)
    return Classroom(Course(ROOT), request.param)


def test_the_blank_notebook_runs_and_says_what_is_to_do(room, tmp_path):
    printed, _ = run_notebook(room.stub, tmp_path, room.name)
    assert f"Still to do: {', '.join(room.exercises)}." in printed


def test_the_solved_notebook_passes_and_plots(room, tmp_path):
    printed, plots = run_notebook(room.notebook(room.cells(room.solutions)), tmp_path, room.name)
    assert "Every public check passes." in printed and f"upload this one file: {room.name}.ipynb" in printed
    assert "Still to do" not in printed and "✗" not in printed
    assert plots >= 2


def test_pytest_beside_the_script_gives_hints_and_survives_an_endless_loop(small_course, tmp_path):
    folder = shutil.copytree(small_course / "assignments/samples", tmp_path / "work")
    stub = '"""\n    # YOUR CODE HERE\n    raise NotImplementedError()'
    edit(
        folder / "samples.py",
        f"mean of x.{stub}",
        '"""\n    while 1:\n        try:\n            while 1: pass\n        except: pass',
    )
    edit(folder / "samples.py", f"variance of x.{stub}", '"""\n    return np.var(x)')
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    for told in ("time was up", "Likely mistake: A sample's variance divides by n - 1", "Hidden checks follow"):
        assert told in done.stdout
