"""Runs made-up notebooks in a real Jupyter kernel. Whatever passes `check` there must get its marks in the grader.

python -m tools.kernel_truth 1000
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import jupytext
import nbformat
from jupyter_client.manager import start_new_kernel
from nbconvert import PythonExporter

from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from tests.support import make_small_course
from tools import habits

NOTEBOOKS_A_KERNEL = 50
EXPORTER = PythonExporter()
# Starting a kernel takes far longer than a notebook, so it is wiped in between.
WIPE = """\
import contextlib, gc, os, sys, warnings, numpy
gc.freeze()
numpy.seterr(divide="warn", over="warn", under="ignore", invalid="warn"); warnings.resetwarnings()
sys.modules.pop("mine", None); os.environ.pop("K", None); vars(numpy).pop("ONE", None)
sys.dont_write_bytecode = True
get_ipython().compile.reset_compiler_flags()
for name in ("mine.py", "k.txt", "k.npy"):
    with contextlib.suppress(OSError): os.remove(name)
%xmode minimal
%reset -f
"""


@dataclass
class Tally:
    passed_in_kernel: int = 0
    failed_in_both: int = 0
    differences: list[str] = field(default_factory=list)


def in_a_kernel(notebooks: list[list[str]], folder: Path) -> Iterator[set[str]]:
    """For each notebook, the exercises that passed a check when it was run top to bottom, going on after errors."""
    for start in range(0, len(notebooks), NOTEBOOKS_A_KERNEL):
        manager, client = start_new_kernel(cwd=str(folder), stderr=subprocess.DEVNULL)
        try:
            for cells in notebooks[start : start + NOTEBOOKS_A_KERNEL]:
                messages: list[dict] = []
                for cell in (WIPE, *cells):
                    client.execute_interactive(cell, stop_on_error=False, output_hook=messages.append, timeout=120)
                printed = "".join(message["content"].get("text", "") for message in messages)
                yield set(re.findall(r"^(\w+): 1 of 1 public checks passed", printed, re.M))
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def as_handed_in(cells: list[str], number: int) -> dict[str, str]:
    """The notebook, and one of its exports."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    files = {"samples.ipynb": json.dumps(notebook)}
    if number % 2:
        return files | {"nbconvert.py": EXPORTER.from_notebook_node(notebook)[0]}
    return files | {"jupytext.md": jupytext.writes(notebook, "md")}


def compare(course: Path, numbers: range) -> Tally:
    tally, notebooks = Tally(), [habits.notebook(number) for number in numbers]
    with tempfile.TemporaryDirectory() as work, closing(Grader(Job(current_pack(Course(course), "samples")))) as grader:
        folder = shutil.copytree(course / "assignments/samples", Path(work, "samples"))
        for number, cells, passed in zip(numbers, notebooks, in_a_kernel(notebooks, folder), strict=True):
            tally.passed_in_kernel += len(passed)
            for name, text in as_handed_in(cells, number).items():
                result = grader.grade([(name, text.encode())])
                full = {exercise.name for exercise in result.exercises if exercise.score == exercise.points}
                tally.failed_in_both += len(habits.RIGHT.keys() - passed - full) * name.endswith(".ipynb")
                if passed - full:
                    listing = "\n# %%\n".join(cells[1:])
                    tally.differences.append(f"### {number} as {name} loses {sorted(passed - full)}\n{listing}")
    return tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        found = compare(make_small_course(Path(root)), range(*map(int, sys.argv[1:])))
    print(*found.differences, sep="\n\n")
    print(f"{found.passed_in_kernel} answers passed in the kernel, and {found.failed_in_both} failed there and here.")
    print(f"{len(found.differences)} files lost marks that the kernel gave.")
