"""Times the marking desk's pages and saves over HTTP, on a large made-up term.

It has the ten assignments of `tools.term_bench`, and then `training`, with a written answer and a plot from
every student, and a Canvas export. A small class is really graded, and its results are dealt out to the large one.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from msgspec.structs import replace
from ruamel.yaml import YAML

from optgrade.gradebook.database import open_gradebook
from optgrade.gradebook.marks import Marks, full_result
from optgrade.model.course import Course
from optgrade.model.results import Result
from optgrade.model.submissions import Submission
from optgrade.services import hand_marking
from optgrade.services.hand_marking import Verdict
from optgrade.services.publish import publish
from optgrade.services.term import open_term
from tools import term_bench
from tools.desk_class import ESSAY, PLOT, Training, essay
from tools.timing import ROOT, optgrade

NAME, GRADED, ROUNDS = "training", 12, 20
BASE = f"assignments/{NAME}"
QUESTION = f"{BASE}/questions/{ESSAY}"
PAGES = {
    "the term": "",
    "the students": "students",
    "a student's history": "students/{student}",
    "an assignment": BASE,
    "what needs you": f"{BASE}/needs",
    "a student's work": BASE + "/students/{student}",
    "the questions": f"{BASE}/questions",
    "alike answers": f"{QUESTION}/alike",
    "mistakes": f"{BASE}/mistakes",
    "before sending": f"{BASE}/send",
}


def real_results(folder: Path) -> list[Result]:
    Training(Course(ROOT)).write(folder, GRADED)
    optgrade("grade", NAME, folder / "training-class.zip", "--out", folder / "out")
    with open_gradebook(folder / "out") as book:
        results = [full_result(book, mark) for mark in Marks(book, NAME).all()]
    return [result for result in results if result and result.written]


def add_training(root: Path, size: int, results: list[Result]) -> None:
    """Every plot is marked already, and every essay is different."""
    settings = json.loads((root / "grading.yml").read_text())
    settings["assignments"][NAME] = YAML(typ="base").load(ROOT / "grading.yml")["assignments"][NAME] | {
        "due": "2027-06-01"
    }
    (root / "grading.yml").write_text(json.dumps(settings, indent=1))
    for folder in (f"solutions/{NAME}", "data"):
        shutil.copytree(ROOT / folder, root / folder)
    export = [f"Student,ID,SIS User ID,SIS Login ID,Section,{NAME} (31)", "    Points Possible,,,,,100"]
    export += [f"Student {number},{1000 + number},,s{number},{'ABCD'[number % 4]}," for number in range(size)]
    rng = random.Random(0)
    with open_term(Course(root)) as term:
        book = term.book
        book.add_roster(NAME, "export.csv", "\n".join(export).encode())
        term.start(NAME)
        book.set_assignment(replace(book.assignment(NAME), stamp="made-up"))
        for number in range(size):
            label = f"student{number}_{1000 + number}_{880000 + number}_{NAME}.ipynb"
            submission = Submission(str(1000 + number), "canvas", marked_late=number % 50 == 1, label=label)
            book.submissions.add(NAME, submission, [("answers.py", f"# {number}".encode())])
        for number, (stored,) in enumerate(book.submissions.histories(NAME).values()):
            result = rng.choice(results)
            text = f"{essay(number)} That is my answer number {number}."
            written = tuple(replace(each, text=text) if each.exercise == ESSAY else each for each in result.written)
            book.submissions.add_result(
                NAME, stored.digest, "made-up", replace(result, written=written, code=f"{result.code}# {number}")
            )
        publish(term, NAME)
        plots = [(each.participant.student, each.answer(PLOT)) for each in Marks(book, NAME).markings()]
        item = hand_marking.rubric_of(term, NAME, PLOT).items[0].id
        hand_marking.mark_answers(term, NAME, PLOT, plots, Verdict([item]), "A made-up marker")
        publish(term, None)


@contextmanager
def desk(root: Path) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "optgrade", "serve", "--port", "0", "--course", str(root)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            with httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=120) as client:
                client.post("name", data={"name": "Bench"})
                yield client
        finally:
            server.terminate()
            server.communicate()


def grade_again(root: Path) -> None:
    """Stores a result as a run would. It is in the first assignment, whose slip days bear on all the others."""
    name = min(term_bench.DUE)
    with open_term(Course(root)) as term:
        submissions = term.book.submissions
        [stored] = next(iter(submissions.histories(name).values()))
        submissions.add_result(name, stored.digest, "made-up", submissions.result(stored.result))


def measure(client: httpx.Client, root: Path) -> dict[str, list[float]]:
    """Each round marks an answer and opens every page. The pauses vary, so that some saves meet the files' writer."""
    times: dict[str, list[float]] = defaultdict(list)

    def timed(step: str, path: str, **form: object) -> httpx.Response:
        start = time.perf_counter()
        response = client.post(path, data=form, follow_redirects=False) if form else client.get(path)
        times[step].append(1000 * (time.perf_counter() - start))
        assert not response.is_error, response.text
        return response

    def values(field: str) -> list[str]:
        return re.findall(rf'name="{field}" value="([^"]*)"', page.text)

    for number in range(ROUNDS):
        page = timed("next unmarked answer", f"{QUESTION}/next")
        [answer], seen = values("answer"), values("seen")[0]
        timed("**saving a mark**", f"{QUESTION}/marks", answer=answer, item=values("item")[0], seen=seen)
        for step, path in PAGES.items():
            timed(step, path.format(student=answer.split()[1]))
        if number % 4 == 3:
            rubric = {"id": values("id"), "text": values("text"), "points": [f"1.{number}", *values("points")[1:]]}
            timed("saving a rubric", f"{QUESTION}/rubric", **rubric, start="zero", seen=seen)
            timed("the first page after a rubric's edit", str(page.url))
        time.sleep(number % 5 * 0.6)
    timed("a download, with the wait for the files", f"{BASE}/send/canvas-grades.csv")
    for _ in range(3):
        grade_again(root)
        timed("the term, the instant that a grading run's last result is stored", "")
        time.sleep(2)
        grade_again(root)
        time.sleep(2)  # at 1,000 students, a run takes about as long to write its files
        timed("the term, 2 s after that", "")
        timed("an assignment, 2 s after that", BASE)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000])
    sizes = parser.parse_args().sizes
    rows: dict[str, list[str]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as work:
        coded, written = term_bench.real_results(Path(work)), real_results(Path(work) / NAME)
        for size in sizes:
            term_bench.make_term(root := Path(work) / str(size), size, coded)
            add_training(root, size, written)
            started = time.perf_counter()
            with desk(root) as client:
                client.get("")
                rows["starting, up to the first page"].append(f"{1000 * (time.perf_counter() - started):.0f}")
                for step, times in measure(client, root).items():
                    rows[step].append(f"{statistics.median(times):.0f} ({max(times):.0f})")
    term_bench.print_table("Milliseconds: median (slowest)", sizes, rows)


if __name__ == "__main__":
    main()
