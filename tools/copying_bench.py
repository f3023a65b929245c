"""Measures `optgrade similar`: where it ranks planted copies, and how long it takes at 100 and 1,000 students.

The made-up answers are put straight into a gradebook, ungraded, so shared mistakes give it no help.
"""

import random
import tempfile
from pathlib import Path

from optgrade.authoring.pack import read_pack
from optgrade.model.course import Course
from optgrade.model.results import Result, Status
from optgrade.model.submissions import Submission
from optgrade.services.matching import match_class
from optgrade.services.similar import similar
from optgrade.services.term import open_term
from tools.made_up_answers import disguised, independent
from tools.timing import ROOT, optgrade

COPIES, TOP, CLASSES = 10, 15, 10
DISGUISES = {  # whether it is rewritten too, and how many of the nine exercises are copied
    "renamed, reordered, new comments": (False, 9),
    "and rewritten": (True, 9),
    "rewritten, six exercises of nine": (True, 6),
}


def made_up_class(size: int, seed: int, rewrite: bool, copied: int) -> dict[str, dict[str, str]]:
    """`size` independent students, and then `copy of s3` and the like."""
    rng = random.Random(seed)
    students = {f"s{number}": independent(rng) for number in range(size)}
    for source in rng.sample(sorted(students), COPIES):
        answers = independent(rng)
        for exercise in rng.sample(sorted(answers), copied):
            answers[exercise] = disguised(students[source][exercise], rng, rewrite=rewrite)
        students[f"copy of {source}"] = dict(rng.sample(sorted(answers.items()), len(answers)))
    return students


def store(course: Course, students: dict[str, dict[str, str]], out: Path) -> None:
    """Each as a whole notebook, with the lesson's own cells."""
    given = [cell for notebook in read_pack(course, "descent").notebooks for cell in notebook.given]
    with open_term(course, "descent", out=out, create=True) as term:
        term.start("descent")
        submissions = term.book.submissions
        for student, answers in students.items():
            lesson = [cell for cell in given if not any(cell.startswith(f"def {name}(") for name in answers)]
            code = "\n\n".join(f"# %% cell {n}\n{cell}" for n, cell in enumerate([*lesson, *answers.values()], 1))
            submissions.add("descent", Submission(student, ""), [("descent.py", code.encode())])
            (stored,) = submissions.histories("descent", student)[student]
            submissions.add_result("descent", stored.digest, "", Result(Status.GRADED, code=code))
        match_class(term.book, "descent")


def copies_found(course: Course, out: Path) -> int:
    with open_term(course, "descent", out=out) as term:
        pairs = similar(term, "descent", top=TOP).pairs
    return sum(pair.first.student == f"copy of {pair.second.student}" for pair in pairs)


def main() -> None:
    course = Course(ROOT)
    with tempfile.TemporaryDirectory() as folder:
        print(f"Of {COPIES} copies among 200 independent answers, those in the top {TOP}, in {CLASSES} classes:")
        for name, (rewrite, copied) in DISGUISES.items():
            found = []
            for seed in range(CLASSES):
                out = Path(folder, f"{name} {seed}")
                store(course, made_up_class(200, seed, rewrite, copied), out)
                found.append(copies_found(course, out))
            print(f"  {name}: {found}", flush=True)
        for size in (100, 1000):
            out = Path(folder, str(size))
            store(course, made_up_class(size - COPIES, 0, True, 9), out)
            cost = optgrade("similar", "descent", "--out", out)
            print(f"{size} students: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
