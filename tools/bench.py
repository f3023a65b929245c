"""Times optgrade, nbgrader and otter on one made-up class, in one run. docs/measurements.md explains the rows."""

import argparse
import csv
import json
import os
import shutil
import tempfile
import time
import warnings
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for all three graders alike


from optgrade.grading.stand_in import lent_for
from optgrade.model.course import Course
from optkit.checks.attempt import Attempt
from optkit.loading.cells import notebook_cells
from tools import peers
from tools.classroom import Classroom
from tools.import_bench import imported
from tools.in_process import DirectHost, DirectSession, within_memory
from tools.resubmission_bench import resubmissions
from tools.timing import ROOT, Cost, measure, optgrade
from tools.verify_bench import authors_loop


def floor(room: Classroom, students: Path) -> float:
    """CPU seconds for the checks alone: no start-up, files, parsing, pictures or pages."""
    seconds, assignment = [], room.assignment
    for path in [first := min(students.iterdir()), first, *students.iterdir()]:  # the first two warm it up
        work, host, failed = assignment.work(notebook_cells(path.read_text())), DirectHost(), set()
        with warnings.catch_warnings(action="ignore"), assignment.in_its_folder(), within_memory():
            _ = assignment.reference
            started = time.process_time()
            for name, suite in assignment.suites.items():
                # As in the grader. On top of a wrong answer, a right one may run away and make the floor seem high.
                lent = {each: lent_for(assignment, each) for each in suite.exercise.builds_on if each in failed}
                attempt = Attempt(suite, work, DirectSession(host, next(work.plans(name))), lent, pictures=False)
                attempt.run(public=True)
                attempt.run(public=False)
                failed |= set() if attempt.passed else {name}
            seconds.append(time.process_time() - started)
    return sum(seconds[2:])


def without_search(work: Path) -> Path:
    """A copy of the course with the repair search turned off. The peers give no hints at all."""
    for folder in ("solutions", "assignments", "data"):
        shutil.copytree(ROOT / folder, work / folder)
    settings = (ROOT / "grading.yml").read_text()
    (work / "grading.yml").write_text(settings.replace("\nlimits:\n", "\nlimits:\n  search_cases: 0\n"))
    return work


def against_peers(room: Classroom, work: Path, size: int) -> None:
    name, students = room.name, room.write(work / "class", size)
    commands = {
        peer: getattr(peers, peer)(room, students, ROOT / "data", work / peer) for peer in ("nbgrader", "otter")
    }
    one, plain = min(students.iterdir()), without_search(work / "course")
    optgrade("grade", name, one, "--out", work / "first", "--course", plain)  # so that the copy is up to date
    theirs: dict[str, Cost] = {}
    plain_runs, searching_runs, floors = [], [], []
    for peer in (*commands, None):  # a few seconds may fall in a slow spell, so ours are timed around each peer
        for out in ("out", "searched"):
            shutil.rmtree(work / out, ignore_errors=True)
        plain_runs.append(optgrade("grade", name, students, "--out", work / "out", "--course", plain))
        searching_runs.append(optgrade("grade", name, students, "--out", work / "searched"))
        floors.append(floor(room, students))
        if peer:
            theirs[peer] = measure(commands[peer], work / peer)
    ours, searching, least = sorted(plain_runs)[1], sorted(searching_runs)[1], sorted(floors)[1]  # the medians
    print(f"\n## {name}: {size} submissions, {os.cpu_count()} cores\n")
    print("| | wall, s | a second | CPU each, s | peak memory, MB |\n|---|---|---|---|---|")
    for grader, cost in {"optgrade": ours, "with the repair search": searching, **theirs}.items():
        print(f"| {grader} | {cost.wall:.1f} | {size / cost.wall:.2f} | {cost.cpu / size:.3f} | {cost.megabytes:.0f} |")
    print(f"| floor | | | {least / size:.3f} | |\n")
    fastest = min(cost.wall for cost in theirs.values())
    print(
        f"- Rate against the faster peer: {fastest / ours.wall:.1f}×; with the search, {fastest / searching.wall:.1f}×"
    )
    print(f"- The search's share of CPU: {1 - ours.cpu / searching.cpu:.0%}")
    print(f"- CPU against the cheaper peer: {min(cost.cpu for cost in theirs.values()) / ours.cpu:.1f}× less")
    print(f"- CPU against the floor: {ours.cpu / least:.2f}×")
    report_agreement(room, work)

    cold = min(optgrade("grade", name, one, "--out", work / f"one-{n}").wall for n in range(3))
    run = min(measure([peers.BIN / "otter", "run", f"class/{one.name}"], work / "otter").wall for _ in range(3))
    print(f"- One submission from a cold start, best of 3: {cold:.2f} s, `otter run` {run:.2f} s: {run / cold:.1f}×")
    resubmissions(room, work / "resubmissions", size)


def report_agreement(room: Classroom, work: Path) -> None:
    full = sum(room.points.values())
    with (work / "out/grades.csv").open() as file:
        rows = list(csv.DictReader(file))
    has_full_marks = {row["student"]: sum(float(row[name]) for name in room.points) == full for row in rows}
    totals = {"nbgrader": peers.nbgrader_totals(work / "nbgrader", room.name)}
    totals["otter"] = json.loads((work / "otter/totals.json").read_text())
    for peer, theirs in totals.items():
        agreed = sum((theirs[student] == full) == has for student, has in has_full_marks.items())
        print(f"- {peer} agrees on who has full marks for {agreed} of {len(rows)}")


def at_scale(room: Classroom, work: Path) -> None:
    print(f"\n## {room.name}: large classes\n")
    costs = {}
    for size in (500, 1000, 5000):
        command = ["grade", room.name, room.write(work / f"class-{size}", size), "--out", work / f"out-{size}"]
        costs[size] = cost = optgrade(*command)
        print(f"- {size} submissions: {cost.wall:.1f} s, CPU each {cost.cpu / size:.3f} s, {cost.megabytes:.0f} MB")
        if size == 1000:
            out, reason = command[-2:], ["--reason", "timing"]
            steps = {
                "again": command,
                "`override`": ["override", room.name, "ada0000", 1, *reason, *out],
                "`extend`": ["extend", room.name, "bo0001", "2027-12-01", *reason, *out],
                "`regrade` of one student": ["regrade", room.name, "cyra0002", *reason, *out],
                "again after those": command,
            }
            for what, step in steps.items():
                wall = optgrade(*step).wall
                print(f"  - {what}: {wall:.2f} s, {wall / cost.wall:.1%} of the first run")
    time_ratio, memory_ratio = costs[5000].wall / costs[500].wall, costs[5000].megabytes / costs[500].megabytes
    print(f"- 5,000 against 500: time {time_ratio:.1f}×, peak memory {memory_ratio:.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--scale", action="store_true", help="time 500, 1,000 and 5,000 submissions instead")
    options, course = parser.parse_args(), Course(ROOT)
    os.environ["PATH"] = f"{peers.BIN}:{os.environ['PATH']}"  # nbgrader and otter start their tools by name
    for name in options.assignments or course.config.assignments:
        with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as work:
            if options.scale:
                at_scale(Classroom(course, name), Path(work))
            else:
                against_peers(Classroom(course, name), Path(work), options.students)
    if not (options.assignments or options.scale):
        with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as work:
            imported(Path(work), options.students // 2)
            authors_loop(Path(work))


if __name__ == "__main__":
    main()
