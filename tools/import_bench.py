"""Times an imported assignment against the tool that it came from, on one made-up class, in one run."""

import argparse
import csv
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tools import made_up_lab, peers
from tools.made_up_lab import DATA, NAME
from tools.timing import Cost, measure, optgrade

NOTEBOOK = f"{NAME}.ipynb"
COURSE = "term: made-up\nstart: 2027-01-11\nseed: a-made-up-seed\nlimits:\n  search_cases: {}\nassignments:\n"
Totals = dict[str, float]


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def by_otter(folder: Path, size: int) -> tuple[Path, Path, Cost, Totals]:
    """Returns what to import, the class, and what the tool took to give which totals."""
    master = write(folder / "source" / NOTEBOOK, made_up_lab.otter_master())
    write(master.with_name(DATA), made_up_lab.data())
    measure([peers.BIN / "otter", "assign", NOTEBOOK, "../dist", "--no-pdfs", "--no-run-tests"], master.parent)
    [package] = (folder / "dist/autograder").glob("*.zip")
    shutil.copy(package, folder / "autograder.zip")
    stub = (folder / "dist/student" / NOTEBOOK).read_text()
    for student in range(size):
        write(folder / "class" / f"student{student}.ipynb", made_up_lab.submission(stub, student))
    cost = measure([sys.executable, "-m", "tools.peers"], folder)
    return master, folder / "class", cost, json.loads((folder / "totals.json").read_text())


def by_nbgrader(folder: Path, size: int) -> tuple[Path, Path, Cost, Totals]:
    source = write(folder / "source" / NAME / NOTEBOOK, made_up_lab.nbgrader_source()).parent
    write(source / DATA, made_up_lab.data())
    measure([peers.BIN / "nbgrader", "generate_assignment", NAME], folder)
    stub = (folder / "release" / NAME / NOTEBOOK).read_text()
    for student in range(size):
        text = made_up_lab.submission(stub, student)
        write(folder / "submitted" / f"student{student}" / NAME / NOTEBOOK, text)
    cost = measure([peers.BIN / "nbgrader", "autograde", NAME], folder)
    return source, folder / "submitted", cost, peers.nbgrader_totals(folder, NAME)


def by_optgrade(course: Path, source: Path, students: Path, search_cases: int) -> tuple[Cost, Totals]:
    write(course / "grading.yml", COURSE.format(search_cases))
    optgrade("import", NAME, source, "--course", course)
    cost = optgrade("grade", NAME, students, "--course", course, "--out", course / "out")
    with (course / "out/grades.csv").open() as file:
        return cost, {row["student"]: float(row["total"] or "nan") for row in csv.DictReader(file)}


def imported(work: Path, size: int) -> None:
    """Prints a table for each tool."""
    os.environ["PATH"] = f"{peers.BIN}:{os.environ['PATH']}"  # nbgrader and otter start their tools by name
    for tool, by_tool in {"otter": by_otter, "nbgrader": by_nbgrader}.items():
        source, students, theirs, expected = by_tool(work / tool, size)
        print(f"\n## A lab imported from {tool}: {size} submissions, {os.cpu_count()} cores\n")
        print(f"| | wall, s | CPU each, s | rate against {tool} | same total as {tool} |\n|---|---:|---:|---:|---:|")
        print(f"| {tool} | {theirs.wall:.1f} | {theirs.cpu / size:.3f} | | |")
        for label, search_cases in {"optgrade": 0, "with the repair search": 1000}.items():
            ours, totals = by_optgrade(work / f"{tool}-{search_cases}", source, students, search_cases)
            agreed = sum(totals.get(student) == total for student, total in expected.items())
            ratio = theirs.wall / ours.wall
            print(f"| {label} | {ours.wall:.1f} | {ours.cpu / size:.3f} | {ratio:.1f}× | {agreed} of {size} |")
        print(f"\n{sum(total < max(expected.values()) for total in expected.values())} of the {size} lose marks.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30)
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as folder:
        imported(Path(folder), parser.parse_args().students)
