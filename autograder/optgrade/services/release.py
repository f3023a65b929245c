"""`optgrade release`: everything is made and scanned first, and only then is anything written."""

from pathlib import Path

from optgrade.authoring.handout import as_ipynb, handout, lesson
from optgrade.authoring.leaks import find_leaks
from optgrade.errors import UserError
from optgrade.files import write_atomically
from optgrade.model import config
from optgrade.model.course import Course
from optgrade.packaging.archive import source_of, zipped

PRIVATE = "(private: it holds the solutions)"
OWN_SEED = [
    "Warning: this release uses the example seed, which everyone with a copy of optgrade has.",
    "Before students get it, draw your own with `optgrade new-term NAME --start DATE`, and release again.",
]


def release(course: Course, names: list[str], out: Path) -> list[str]:
    if any(out.resolve().is_relative_to(course.root / folder) for folder in ("assignments", "solutions")):
        raise UserError(f"{out} is among the course's own files. Name another folder with --out.")
    handouts = {name: handout(course, name) for name in names}  # it says so if otter and nbgrader are missing

    from optgrade.packaging.nbgrader import course as nbgrader_course
    from optgrade.packaging.otter.autograder_zip import autograder_zip

    kit = source_of("optkit")
    notebooks = {
        name: nbgrader_course.source_notebook(lesson(course, name, solved=True), handouts[name][1]) for name in names
    }
    leaks = []
    for name, (files, pack) in handouts.items():
        through_nbgrader = {f"nbgrader's {name}.ipynb": nbgrader_course.as_released(notebooks[name])}
        leaks += [f"{name}: {leak}" for leak in find_leaks(files | kit | through_nbgrader, pack, course.config.seed)]
    if leaks:
        advice = "Take each out of the lesson, the public checks or the data, or reword it, and run `optgrade build`."
        raise UserError("\n  ".join(["Nothing was released, as students would get too much:", *leaks]) + f"\n{advice}")
    autograders = {name: autograder_zip(pack) for name, (_, pack) in handouts.items()}

    lines = nbgrader_course.open_for_term(out / "nbgrader", course.config.term)
    for name, (files, pack) in handouts.items():
        write_atomically(bundle := out / name / "student.zip", zipped(files | kit))
        write_atomically(autograder := out / name / "autograder.zip", autograders[name])
        lines += [f"{bundle}: for students", f"{autograder}: for Gradescope {PRIVATE}"]
        source = files | kit | {f"{name}.ipynb": as_ipynb(notebooks[name])}
        nbgrader_course.write_assignment(out / "nbgrader", pack, source)
    lines.append(f"{out / 'nbgrader'}: run nbgrader's commands in it {PRIVATE}")
    return lines + (OWN_SEED if course.config.seed == config.SHIPPED_SEED else [])
