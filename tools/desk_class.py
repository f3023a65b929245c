"""A made-up class of `training` as Canvas would give it, with written answers and plots of every quality.

    python -m tools.desk_class FOLDER SIZE

It writes FOLDER/training-class.zip and FOLDER/export.csv, and starts a gradebook there that assignments share.
No student here is real.
"""

import base64
import json
import random
import sys
import zipfile
from pathlib import Path

from msgspec.structs import replace

from optgrade.authoring.model_output import model_output
from optgrade.gradebook.database import open_gradebook
from optgrade.gradebook.store import TERM
from optgrade.model.course import Course
from tools.classroom import GIVEN_NAMES, Classroom

PLOT, ESSAY = "learning_curves", "explanation"
SURNAMES = ["Quillon", "Vexley", "Marrowby", "Thistlé", "Oakhollow", "Brindlow", "Fennick", "Larkmoor", "Wrenfield"]
PLOT_SLIPS = [
    ("", ""),
    ("semilogy(history - LOWEST_LOSS", "plot(history"),
    ('xlabel="epoch", ylabel="loss above the lowest", ', ""),
]
SENTENCES = [  # an essay takes one from each row, or none
    [
        "The temperature's gradient is about ten times larger, so a rate that is safe for it is too small for the "
        "other weights, and SGD crawls.",
        "The features have different scales, so the condition number is about $\\kappa \\approx 10^2$ and SGD zigzags.",
        "SGD is slow because it only ever sees one batch of the data.",
    ],
    [
        "Adam rescales each coordinate by its own gradient,\n\n$$w_{t+1} = w_t - \\eta\\,\\frac{\\hat m_t}"
        "{\\sqrt{\\hat v_t} + \\epsilon},$$\n\nso every weight moves about $\\eta$ a step.",
        "Adam divides each step by $\\sqrt{\\hat v}$, so all three weights move at a similar pace.",
        "Adam is faster since it uses second derivatives, like Newton's method.",
    ],
    [
        "It stalls because its rate is fixed: the noise of the batches keeps it rattling about the minimum.",
        "Then it stops improving, since with a constant rate the *noise floor* is of order $\\eta\\sigma^2 / B$.",
        "It stops improving because it is stuck in a local minimum.",
    ],
    [
        "I would let the rate decay, or use larger batches.",
        "A schedule such as $\\eta_t = \\eta_0 / (1 + t)$ would help.",
        "More epochs would fix it.",
    ],
]


def essay(number: int) -> str:
    """A third have much the same one, a few have none, and the others mix good sentences with bad."""
    rng = random.Random(number)
    if number % 11 == 7:
        return ""
    if number % 3 == 0:
        return " ".join(row[0] for row in SENTENCES).replace(
            "about ten", rng.choice(["about ten", "roughly ten", "10"])
        )
    return " ".join(rng.choice(row) for row in SENTENCES if rng.random() < 0.9)


class Training:
    def __init__(self, course: Course) -> None:
        self.classroom = Classroom(course, "training")
        self.plots = [self._plot(*slip) for slip in PLOT_SLIPS]

    def _plot(self, old: str, new: str) -> tuple[str, bytes]:
        """The instructor's code with a slip in it, and what that really draws."""
        pack = self.classroom.assignment.pack
        code = self.classroom.solutions[PLOT].replace(old, new)
        [lesson] = pack.lessons
        solved = tuple(replace(cell, source=code) if cell.answer == PLOT else cell for cell in lesson.solved)
        [(_, image)] = model_output(replace(pack, lessons=(replace(lesson, solved=solved),)), PLOT).images
        return code, image

    def notebook(self, number: int) -> str:
        cells = json.loads(self.classroom.student(number))["cells"]
        code, image = self.plots[max(0, number % 5 - 2)]
        for cell in cells:
            if cell["metadata"].get("answer") == ESSAY:
                cell["source"] = essay(number)
            elif cell["metadata"].get("answer") == PLOT:
                shown = {"output_type": "display_data", "data": {"image/png": base64.b64encode(image).decode()}}
                cell.update(source=code, outputs=[shown | {"metadata": {}}])
        return self.classroom.notebook(cells)

    def write(self, folder: Path, size: int) -> None:
        """One student hands in nothing, one a PDF, two are late, and one uses a second account."""
        folder.mkdir(parents=True, exist_ok=True)
        export = ["Student,ID,SIS User ID,SIS Login ID,Section,training (31)", "    Points Possible,,,,,100"]
        with zipfile.ZipFile(folder / "training-class.zip", "w", zipfile.ZIP_DEFLATED) as download:
            for number in range(size):
                given, surname = GIVEN_NAMES[number % len(GIVEN_NAMES)], SURNAMES[number % len(SURNAMES)]
                section = f"Lab {'AB'[number // 2 % 2]}"
                export.append(f'"{surname}, {given.title()}",{4100 + number},,{given}{number:04},{section},')
                late = "_LATE" if number in (4, 9) else ""
                id = 9100 if number == 5 else 4100 + number
                file = f"{surname.lower()}{given}{late}_{id}_{880000 + number}_training"
                if number == 10:
                    download.writestr(f"{file}.pdf", "%PDF-1.7")
                elif number != 13:
                    download.writestr(f"{file}.ipynb", self.notebook(number))
        (folder / "export.csv").write_text("\n".join(export), encoding="utf-8")


if __name__ == "__main__":
    Training(Course(Path.cwd())).write(Path(sys.argv[1]), int(sys.argv[2]))
    with open_gradebook(Path(sys.argv[1]), create=True) as book:
        book.set(TERM, "shared", True)
