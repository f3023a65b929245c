"""What many tests need: the real command, and a small course that grades in milliseconds."""

import csv
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "optgrade"]
MEAN = "import numpy as np\ndef mean(x):\n    return np.mean(x)\n"
VARIANCE = "def variance(x):\n    return np.sum((x - mean(x)) ** 2) / (len(x) - 1)\n"
RIGHT = MEAN + VARIANCE
BIASED = RIGHT.replace("(len(x) - 1)", "len(x)")  # scores 4 of 10


def optgrade(*args, under=(), succeeds=True, **options):
    """Runs the command and returns all that it printed. `under` holds options for restricted.py."""
    launcher = [sys.executable, Path(__file__).with_name("restricted.py"), *under, "--"] if under else []
    done = subprocess.run([*launcher, *COMMAND, *map(str, args)], capture_output=True, text=True, **options)
    output = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds, output
    assert "Traceback" not in output, output
    return output


@contextmanager
def chromium():
    import pytest
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path and not os.environ.get("CI"):
        pytest.skip("install Chromium to test the pages in a browser")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


def grades(folder):
    with (folder / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def totals(folder):
    return {student: row["total"] for student, row in grades(folder).items()}


def write_all(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})


def make_small_course(folder):
    from optgrade.authoring.handout import build
    from optgrade.model.course import Course

    shutil.copytree(ROOT / "tests/third/samples", folder / "solutions/samples")
    settings = (ROOT / "tests/small_course.yml").read_text() + (ROOT / "tests/third/entry.yml").read_text()
    write_all(folder, {"grading.yml": settings + "    data: [note.txt]\n", "data/note.txt": "given"})
    build(Course(folder), ["samples"])
    return folder


def slow_class(folder, size):
    slow = "import numpy as np\ndef mean(x):\n    sum(range(400_000))\n    return np.mean(x)\n"
    return write_all(folder, {f"s{n}.py": (BIASED, RIGHT)[n % 2].replace(MEAN, slow) + f"# {n}" for n in range(size)})


def stored_results(out):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{out}/gradebook.db?mode=rw", uri=True)) as db:
        return db.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0
