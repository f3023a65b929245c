"""What the instructor's own answer prints and draws, for markers to see beside a student's."""

import io
import os
import sys
import warnings
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path

from optgrade.authoring.master import CHECK_CALL
from optgrade.model.course import Pack
from optgrade.model.results import WrittenAnswer
from optgrade.notebooks import parse
from optgrade.temporary import private_folder


def is_code(pack: Pack, exercise: str) -> bool:
    return any(cell.kind == "code" and cell.answer == exercise for lesson in pack.lessons for cell in lesson.solved)


def model_output(pack: Pack, exercise: str) -> WrittenAnswer:
    """Runs the solved lesson down to that answer. It needs a process of its own, whose state it changes."""
    os.environ["MPLBACKEND"] = "agg"
    import matplotlib.pyplot as plt

    cells = next(lesson.solved for lesson in pack.lessons if any(cell.answer == exercise for cell in lesson.solved))
    last = max(number for number, cell in enumerate(cells) if cell.answer == exercise)
    namespace = {"__name__": "__main__"}
    printed, images = "", []
    with private_folder() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        sys.path.insert(0, folder)
        for name, content in pack.data.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content)
        for cell in cells[: last + 1]:
            if cell.kind != "code" or CHECK_CALL.search(cell.source) or not (tree := parse(cell.source)):
                continue
            with redirect_stdout(io.StringIO()) as output, suppress(Exception):  # a kernel goes on too
                exec(compile(tree, "<master>", "exec"), namespace)
            if cell.answer == exercise:
                printed += output.getvalue()
                for number in plt.get_fignums():
                    plt.figure(number).savefig(image := io.BytesIO(), format="png", bbox_inches="tight")
                    images.append(("image/png", image.getvalue()))
            plt.close("all")
    return WrittenAnswer(exercise, "", output=printed, images=tuple(images))
