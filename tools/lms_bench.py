"""Times pull and push against the stand-in servers, which wait 100 ms before each answer.

The course is the tests' small one, and the class hands in only two different files, so that grading takes no time.
"""

import argparse
import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.lms.made_up import Student
from tests.lms.stand_ins.canvas import Canvas
from tests.lms.stand_ins.moodle import Moodle
from tests.lms.stand_ins.server import TOKEN
from tests.support import BIASED, RIGHT, edit, make_small_course
from tools.timing import optgrade

DUE = datetime(2027, 3, 12, 22, 59, tzinfo=UTC)
LATENCY = 0.1
STEPS = {"pull": ["pull"], "pull again": ["pull"], "push": ["push", "--yes"], "push again": ["push", "--yes"]}


def measure(lms: Canvas | Moodle, size: int, folder: Path) -> None:
    for number in range(size):
        lms.enrol(Student("Student", str(number), f"s{number}", number))
        handed_in = DUE + timedelta(hours=5 if number % 10 == 0 else -5)
        lms.hand_in(f"s{number}", {"samples.py": (RIGHT, BIASED)[number % 2].encode()}, handed_in)
    lms.latency = lms.storage.latency = LATENCY
    course = make_small_course(folder)
    site = f'lms: {{kind: {lms.kind}, url: "{lms.url}", course: 7}}'
    edit(course / "grading.yml", "assignments:\n  samples:\n", f"{site}\nassignments:\n  samples:\n    lms_id: 31\n")
    for step, command in STEPS.items():
        lms.log.clear()
        lms.storage.log.clear()
        cost = optgrade(*command, "samples", "--course", course)
        requests = len(lms.log) + len(lms.storage.log)
        print(
            f"{lms.kind:7}{size:5} {step:11}{cost.wall:6.1f} s {cost.cpu:6.1f} s CPU {requests:5} requests", flush=True
        )
    assert len(lms.marks()) == size
    assert all(len(lms.feedback(login)) == 1 for login in lms.rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000])
    os.environ["OPTGRADE_LMS_TOKEN"] = TOKEN
    for size in parser.parse_args().sizes:
        for kind in (Canvas, Moodle):
            with tempfile.TemporaryDirectory() as folder:
                measure(lms := kind(DUE), size, Path(folder))
                lms.close()


if __name__ == "__main__":
    main()
