"""A student's notebook in a real kernel: nothing runs away, and the last cell speaks of the right file."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from jupyter_client.manager import start_new_kernel

from optkit import MANIFEST
from optkit.student.versions import differences
from tests.support import BIASED, MEAN, RIGHT, VARIANCE, edit, notebook

OPENING = "import numpy as np\nfrom optkit.student import check, check_saved_file, when_ready"
STUBBORN = "while True:\n        try:\n            while True: pass\n        except: pass"


def bundle(course, folder, **changes):
    shutil.copytree(course / "assignments/samples", folder)
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["limits"] |= {"load_seconds": 1, "memory_mb": 100}
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))
    return folder


@contextmanager
def kernel_in(folder):
    """A function that runs a cell and returns its output. The kernel takes its notebook for samples.ipynb."""
    environment = os.environ | {"JPY_SESSION_NAME": str(folder / "samples.ipynb")}
    manager, client = start_new_kernel(cwd=str(folder), env=environment)

    def run(cell):
        messages = []
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=60)
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(message["content"].get("text", "") for message in messages)

    try:
        run(OPENING)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def folder(small_course, tmp_path_factory):
    return bundle(small_course, tmp_path_factory.mktemp("student") / "samples")


@pytest.fixture(scope="module")
def run(folder):
    with kernel_in(folder) as run:
        yield run


@pytest.mark.parametrize("loop", ["while True: print('step', x)", STUBBORN])
def test_an_experiment_on_an_endless_answer_is_stopped(run, loop):
    run(f"def mean(x):\n    {loop}")
    output = run("with when_ready():\n    mean(np.ones(3))")
    assert "Stopped after 1 seconds, in mean, line" in output and len(output) < 25_000
    assert run("import sys; print(sys.gettrace())") == "None\n"


@pytest.mark.parametrize("cell", ['check("mean")', "with when_ready():\n    mean(np.ones(3))"])
def test_an_answer_that_appends_for_ever_is_stopped(run, cell):
    run("def mean(x):\n    rows = []\n    while True: rows.append(np.ones(10_000))")
    assert "memory" in run(cell)


def test_a_stopped_loop_shows_its_prints_and_its_line(run):
    run("def mean(x):\n    print('starting on', len(x))\n    while True: x = x + 0")
    output = run('check("mean")')
    assert "starting on 3" in output and "line 3: while True: x = x + 0" in output


def test_a_placeholder_left_below_an_answer_is_named(run):
    run("def mean(x):\n    result = np.mean(x)\n    raise NotImplementedError()")
    assert "raise NotImplementedError()`" in run('check("mean")')


def test_the_last_cell_checks_the_notebook_that_is_running(run, folder):
    (folder / "my copy.ipynb").write_text(notebook(OPENING, MEAN, VARIANCE))
    os.utime(folder / "samples.ipynb")  # the old file may well be the newer
    run(RIGHT)
    output = run("check_saved_file()")
    assert "Every public check passes." in output and "upload this one file: my copy.ipynb" in output

    run(BIASED)
    output = run("check_saved_file()")
    assert "differs from the code that you last ran, in variance." in output and "Every public" not in output


def test_other_versions_are_mentioned_once(small_course, tmp_path):
    versions = {"python": "3.9.2", "numpy": "9.1.0"}
    with kernel_in(bundle(small_course, tmp_path / "samples", versions=versions)) as run:
        first, second = run('check("mean")'), run('check("mean")')
    assert "the grader has 3.9" in first and "(the grader has 9.1.0)" in first and "grader has" not in second


def test_the_graders_own_versions_draw_no_note(small_course):
    versions = json.loads((small_course / "assignments/samples" / MANIFEST).read_text())["versions"]
    assert "numpy" in versions and differences(versions) == []


def test_a_console_without_greek_letters_is_no_error(small_course, tmp_path):
    folder = bundle(small_course, tmp_path / "samples")
    edit(folder / "samples.py", "raise NotImplementedError()", "print('θ'); return 0")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for command, status in (["samples.py"], 0), (["-m", "pytest"], 1):
        done = subprocess.run([sys.executable, *command], cwd=folder, env=environment, capture_output=True)
        assert (done.returncode, done.stderr) == (status, b"") and b"0 of 1 public checks passed" in done.stdout


def test_a_folder_above_need_not_be_listable(small_course, tmp_path_factory):
    """Modes mean nothing to root, who runs these tests in a container, so the refusal is put into os.scandir."""
    code = (
        "import os, pytest; from pathlib import Path; from optkit.student import check; import sys\n"
        "listing = os.scandir\n"
        "def scandir(path):\n"
        "    if Path(path) in Path.cwd().parents: raise PermissionError(path)\n"
        "    return listing(path)\n"
        f"os.scandir = scandir\n{MEAN}check('mean')"
    )
    folder = bundle(small_course, tmp_path_factory.mktemp("locked") / "samples")
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert "1 of 1 public checks passed" in done.stdout, done.stderr
