"""Times `report` and the decisions on a made-up term of ten assignments, at 100 and at 1,000 students.

A small class of `descent` is really graded. Its results are then dealt out to the term's submissions,
as grading 10,000 would take far longer than what is measured.
"""

import argparse
import json
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from optgrade.gradebook.database import open_gradebook
from optgrade.gradebook.marks import Marks, full_result
from optgrade.model.course import Course
from optgrade.model.results import Result
from optgrade.model.submissions import Submission
from optgrade.services.publish import publish
from optgrade.services.term import open_term
from tools.classroom import Classroom
from tools.timing import ROOT, optgrade

FIRST_DUE = datetime(2027, 2, 5, 23, 59, tzinfo=UTC)
DUE = {f"week{week:02}": FIRST_DUE + timedelta(weeks=week) for week in range(10)}
GRADED = 24
REASON = ["--reason", "timing"]
STEPS = {  # each also keeps the term's files current
    "`report`": ["report"],
    "`report` of one assignment": ["report", "week04"],
    "`override`": ["override", "week04", "s7", 50, *REASON],
    "`extend` for a section": ["extend", "week00", "--section", "A", "2027-09-01", *REASON],
    "`excuse`": ["excuse", "week04", "s9", *REASON],
    "`award`": ["award", "week04", "grad", *REASON],
    "`withdraw`": ["withdraw", "week04", "s11", *REASON],
}


def real_results(folder: Path) -> list[Result]:
    students = Classroom(Course(ROOT), "descent").write(folder / "class", GRADED)
    optgrade("grade", "descent", students, "--out", folder / "out")
    with open_gradebook(folder / "out") as book:
        return [result for mark in Marks(book, "descent").all() if (result := full_result(book, mark))]


def make_term(root: Path, size: int, results: list[Result]) -> None:
    """With a Canvas export each week, four sections, slip days, one in ten late and one in twenty absent."""
    points = Course(ROOT).settings("descent").points
    settings = {
        **{"term": "made-up", "start": "2027-01-11", "seed": "none", "slip_days": 3, "drop_lowest": 1},
        "late": {"percent_per_day": 10},
        "assignments": {name: {"due": due.isoformat(), "exercises": points} for name, due in DUE.items()},
    }
    root.mkdir()
    (root / "grading.yml").write_text(json.dumps(settings, indent=1))
    roster = ["Student,ID,SIS User ID,SIS Login ID,Section," + ",".join(f"{name} ({name[4:]})" for name in DUE)]
    roster += [f"Student {number},{1000 + number},,s{number},{'ABCD'[number % 4]}" for number in range(size)]
    rng = random.Random(0)
    with open_term(Course(root), create=True) as term:
        book = term.book
        for name, due in DUE.items():
            book.add_roster(name, "export.csv", "\n".join(roster).encode())
            term.start(name)
            book.set_assignment(replace(book.assignment(name), stamp="made-up"))
            for number in rng.sample(range(size), size * 19 // 20):
                submission = Submission(f"s{number}", "", submitted=due + timedelta(hours=rng.uniform(-450, 50)))
                book.submissions.add(name, submission, [("answers.py", f"# {name} {number}".encode())])
            for (stored,) in book.submissions.histories(name).values():
                book.submissions.add_result(name, stored.digest, "made-up", rng.choice(results))
            publish(term, name)
        publish(term, None)


def print_table(heading: str, sizes: list[int], rows: dict[str, list[str]]) -> None:
    print(f"| {heading} |", " | ".join(f"{size:,} students" for size in sizes), "|")
    print("|---" * (len(sizes) + 1) + "|")
    for step, row in rows.items():
        print(f"| {step} |", " | ".join(row), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000])
    sizes = parser.parse_args().sizes
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as work:
        results = real_results(Path(work))
        costs: dict[str, list[str]] = {step: [] for step in STEPS}
        for size in sizes:
            make_term(root := Path(work) / str(size), size, results)
            for step, command in STEPS.items():
                cost = optgrade(*command, "--course", root)
                costs[step].append(f"{cost.wall:.2f} s (CPU {cost.cpu:.2f} s)")
    print_table("Ten assignments", sizes, costs)


if __name__ == "__main__":
    main()
