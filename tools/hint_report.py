"""Grades a labelled set of answers, and writes each one's mistakes beside its hints, for someone else to judge.

python -m tools.hint_report FOLDER OUT.md

FOLDER holds the answers, a file each, and labels.json: a list of
{"file", "assignment", "exercise", "right": true or false, "mistakes": [{"description", "lines"}]}.
"""

import json
import logging
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from optgrade.authoring.term import current_pack
from optgrade.grading.job import Job
from optgrade.grading.repair.search import Repair, Search
from optgrade.grading.worker import Grader
from optgrade.model.course import Course
from optkit.records import ExerciseResult, Outcome
from optkit.text import hint_lines, unsaid_advice
from tools.timing import cpu_seconds


def grade(grader: Grader, folder: Path, label: dict[str, Any]) -> tuple[ExerciseResult | None, float | None]:
    """The labelled exercise's result, and the CPU time of the repair search if there was one."""
    searches = []
    untimed = Search.repairs

    def timed(search: Search, *args: Any) -> list[Repair]:
        started = cpu_seconds()
        repairs = untimed(search, *args)
        searches.append(cpu_seconds() - started)
        return repairs

    with patch.object(Search, "repairs", timed):
        result = grader.grade([(f"{label['assignment']}.py", (folder / label["file"]).read_bytes())])
    exercise = next((each for each in result.exercises if each.name == label["exercise"]), None)
    return exercise, sum(searches) if searches else None


def section(folder: Path, label: dict[str, Any], result: ExerciseResult | None) -> str:
    lines = [f"## {label['file']}: {label['exercise']}", ""]
    source = (folder / label["file"]).read_text(encoding="utf-8").split("\n")
    lines += ["```", *(f"{number:3} {line}" for number, line in enumerate(source, 1)), "```"]
    for number, mistake in enumerate(label["mistakes"], 1):
        lines.append(f"MISTAKE {number} (lines {mistake['lines']}): {mistake['description']}")
    if label["right"]:
        lines.append("LABELLED RIGHT")
    if result is None:
        return "\n".join([*lines, "NO MARK"])
    lines.append(f"SCORE: {result.score:g} of {result.points:g}")
    lines += [line if line.startswith(" ") else f"HINT: {line}" for line in hint_lines(result)]
    for check in result.failed_checks[:1]:
        if failure := check.failure:
            lines.append(f"FIRST FAILED CHECK: {check.title} {failure.message} {failure.where}")
            lines += [f"ADVICE: {advice}"] if (advice := unsaid_advice(failure, result)) else []
    return "\n".join(lines)


def report(folder: Path, out: Path, files: list[str]) -> None:
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    labels = [label for label in labels if label["file"] in files or not files]
    counts: Counter[str] = Counter()
    sections, searches = [], []
    for name in dict.fromkeys(label["assignment"] for label in labels):
        grader = Grader(Job(current_pack(Course(Path.cwd()), name)))
        for label in (label for label in labels if label["assignment"] == name):
            result, seconds = grade(grader, folder, label)
            is_full = result is not None and result.outcome is Outcome.PASSED
            kind = "right" if label["right"] else "wrong"
            counts[f"{kind}, with {'full marks' if is_full else 'marks lost'}"] += 1
            searches += [] if seconds is None else [seconds]
            if not (label["right"] and is_full):
                searched = "" if seconds is None else f"\nSEARCH: {seconds:.2f} s"
                sections.append(section(folder, label, result) + searched)
        grader.close()
    summary = [f"{kind}: {count}" for kind, count in sorted(counts.items())]
    summary.append(f"searches: {len(searches)}, taking {fmean(searches or [0]):.2f} s of CPU on average")
    out.write_text("\n\n".join(["\n".join(summary), *sections]) + "\n", encoding="utf-8")
    print(*summary, sep="\n")


if __name__ == "__main__":
    logging.basicConfig()
    logging.getLogger("optgrade.grading.hints").setLevel(logging.DEBUG)  # a fault in the search is only logged
    report(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
