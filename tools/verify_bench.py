"""Times an author's loop on a copy of the course: `verify` from nothing and after edits, and an unchanged `release`."""

import argparse
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from optgrade.authoring.verify import CACHE
from optgrade.model.config import SHIPPED_SEED
from tools.timing import Cost, optgrade

FIRST_RELEASE = 56  # seconds that its `verify` of these two lessons took on two cores, whatever had changed
EDITED = {"descent": "momentum", "duality": "project_dual"}  # no other exercise calls these


class Edit(NamedTuple):
    file: str
    pattern: str  # the new text goes after its first match
    text: str


def edits(exercise: str) -> dict[str, Edit]:
    """Each changes the exercise's text, and leaves the lesson sound."""
    return {
        "its solution": Edit("master.py", rf"def {exercise}\(.*?### BEGIN SOLUTION\n", "    _unused = 1\n"),
        "one of its checks": Edit("hidden_checks.py", rf'def test\w+\({exercise},.*?"""\n', "    _unused = 1\n"),
        "one of its mistakes": Edit("mistakes.py", rf'\n{exercise.upper()} = {{\n\s*"', "Look again. "),
        "its lesson text": Edit("master.py", rf"\n# #[^\n]*`{exercise}`[^\n]*\n", "# Take your time.\n"),
    }


def apply(edit: Edit, folder: Path) -> None:
    text = (folder / edit.file).read_text()
    if not (found := re.search(edit.pattern, text, re.S)):
        raise SystemExit(f"{folder / edit.file} has no {edit.pattern}.")
    (folder / edit.file).write_text(text[: found.end()] + edit.text + text[found.end() :])


def authors_loop(work: Path) -> None:
    """Prints a table. After each edit it runs `build` and then `verify`, as an author must, and times the two."""
    course = work / "course"
    optgrade("init", course)
    settings = course / "grading.yml"
    settings.write_text(settings.read_text().replace(SHIPPED_SEED, "a-seed-for-the-benchmark"))  # or none is released
    shutil.rmtree(course / CACHE, ignore_errors=True)

    def run(command: str, *names: str) -> Cost:
        return optgrade(command, *names, "--course", course)

    def after(edit: Edit, name: str) -> Cost:
        apply(edit, course / "solutions" / name)
        built, verified = run("build", name), run("verify", name)
        return Cost(built.wall + verified.wall, built.cpu + verified.cpu, 0)

    rows = {"`build` of both with a new seed, which draws the instances": run("build", *EDITED)}
    rows["`verify` of both, from nothing"] = whole = run("verify", *EDITED)
    for name, exercise in EDITED.items():
        for part, edit in edits(exercise).items():
            rows[f"`{exercise}`: an edit to {part}"] = after(edit, name)
    rows["`armijo`, which two others call: an edit to its solution"] = after(edits("armijo")["its solution"], "descent")
    rows["`verify` of both, unchanged"] = run("verify", *EDITED)
    rows["`release` of both, unchanged"] = run("release", *EDITED)

    print(f"\n## The author's loop\n\n| | wall, s | CPU, s | of `verify` from nothing | of {FIRST_RELEASE} s |")
    print("|---|---:|---:|---:|---:|")
    for step, cost in rows.items():
        shares = f"1/{whole.wall / cost.wall:.1f} | 1/{FIRST_RELEASE / cost.wall:.1f}"
        print(f"| {step} | {cost.wall:.1f} | {cost.cpu:.1f} | {shares} |")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory(prefix="optgrade-bench-") as folder:
        authors_loop(Path(folder))
