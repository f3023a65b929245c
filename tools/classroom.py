"""Made-up classes, for the demo, the benchmark and the tests. No student here is real.

python -m tools.classroom ASSIGNMENT FOLDER SIZE
"""

import ast
import json
import random
import re
import sys
from functools import cached_property
from pathlib import Path

from optgrade.authoring.master import right_answers, with_mistake
from optgrade.authoring.names import bound
from optgrade.authoring.term import current_pack
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Course
from optkit.loading.cells import script_cells
from optkit.loading.work import Work
from optkit.settings import Notebook

STUB = re.compile(r"(?:def |class )?(\w+)(?:\(|:| = \.\.\.)")
GIVEN_NAMES = ["ada", "bo", "cyra", "dev", "eli", "fen", "gus", "hana", "ivo", "jun", "kai", "lea", "mio", "noor"]
EXPERIMENTS = [
    "samples = np.random.default_rng({n}).normal(size=(300, 2))\nprint(samples.mean(axis=0), np.cov(samples.T))",
    "%matplotlib inline\nplt.plot(np.linspace(0, 1, 50) ** (1 + {n} % 5))\nplt.show()",
    "for size in range(2, 40):\n    print(size, np.linalg.cond(np.vander(np.linspace(0, {n} + 1, size))))",
]


class Classroom:
    def __init__(self, course: Course, name: str) -> None:
        self.name = name
        self.assignment = Assignment(current_pack(course, name))
        self.sources = self.assignment.pack.sources
        self.exercises = list(self.assignment.suites)  # those with checks
        self.points = {exercise: self.assignment.settings.points[exercise] for exercise in self.exercises}
        self.stub = (course.handout(name) / f"{name}.ipynb").read_text(encoding="utf-8")

    @cached_property
    def solutions(self) -> dict[str, str]:
        """With the instructor's answers to the exercises that are marked by hand."""
        [lesson] = self.assignment.pack.lessons
        written = {cell.answer: cell.source for cell in lesson.solved if cell.answer}
        return {exercise: _definition(self.sources["master.py"], exercise) for exercise in self.exercises} | written

    @cached_property
    def right(self) -> dict[str, list[str]]:
        """For each exercise, cells that answer it rightly."""
        others = self.sources["right_answers.py"]
        found = {exercise: [solution] for exercise, solution in self.solutions.items()}
        for exercise, names in right_answers(others, self.exercises).items():
            for name in names:
                needed = Work(script_cells("", others), Notebook("", (), (name,))).first.statements
                found[exercise].append("\n\n".join(ast.unparse(s.node) for s in needed).replace(name, exercise))
        return found

    @cached_property
    def wrong(self) -> list[tuple[str, str]]:
        """Each known mistake's exercise, and a cell that makes it."""
        master = self.sources["master.py"]
        return [(m.exercise, _definition(with_mistake(master, m), m.exercise)) for m in self.assignment.mistakes]

    @cached_property
    def uncatalogued(self) -> list[tuple[str, str]]:
        """Likewise for slips that no table lists: a sum for a product, in each place of each solution."""
        known = {ast.unparse(ast.parse(cell)) for _, cell in self.wrong}
        slips = []
        for exercise in self.exercises:
            tree = ast.parse(self.solutions[exercise])
            for node in ast.walk(tree):
                if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
                    node.op = ast.Add()
                    slips.append((exercise, ast.unparse(tree)))
                    node.op = ast.Mult()
        return [slip for slip in slips if slip[1] not in known]

    def cells(self, answers: dict[str, str]) -> list[dict[str, object]]:
        """The student's notebook, with these in place of the stubs."""
        cells = json.loads(self.stub)["cells"]
        for cell in cells:
            stub = STUB.match(cell["source"]) if cell["cell_type"] == "code" else None
            cell["source"] = answers.get(cell["metadata"].get("answer") or (stub and stub[1]), cell["source"])
        return list(cells)

    def notebook(self, cells: list[dict[str, object]]) -> str:
        return json.dumps(json.loads(self.stub) | {"cells": cells}, indent=1)

    def student(self, number: int) -> str:
        """A whole notebook like no other. Half have mistakes, a fifth of them unlisted, and a third experiments."""
        rng = random.Random(f"{self.name} {number}")
        # Answers that call each other come from one row of the table, so that their containers agree.
        settings, row = self.assignment.settings.exercises, rng.randrange(max(map(len, self.right.values())))
        linked = {other for name, each in settings.items() if each.builds_on for other in (name, *each.builds_on)}
        answers = {
            exercise: cells[row if row < len(cells) else 0] if exercise in linked else rng.choice(cells)
            for exercise, cells in self.right.items()
        }
        if number % 2:
            answers |= rng.sample(self.uncatalogued if number % 10 == 9 else self.wrong, rng.randint(1, 2))
        cells = self.cells({exercise: f"{cell}\n# try {number}" for exercise, cell in answers.items()})
        if number % 3 == 0:
            experiment = {"cell_type": "code", "id": "mine", "metadata": {}, "outputs": [], "execution_count": None}
            cells.insert(-1, experiment | {"source": rng.choice(EXPERIMENTS).format(n=number)})
        return self.notebook(cells)

    def write(self, folder: Path, size: int) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(size):
            name = f"{GIVEN_NAMES[number % len(GIVEN_NAMES)]}{number:04}.ipynb"
            (folder / name).write_text(self.student(number), encoding="utf-8")
        return folder


def _definition(source: str, name: str) -> str:
    node = next(node for node in ast.parse(source).body if name in bound(node))
    lines = source.split("\n")[node.lineno - 1 : node.end_lineno]
    return "\n".join(line.removesuffix("  # SOLUTION") for line in lines if not line.strip().startswith("###"))


if __name__ == "__main__":
    Classroom(Course(Path.cwd()), sys.argv[1]).write(Path(sys.argv[2]), int(sys.argv[3]))
