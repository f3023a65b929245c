"""What a student calls: in the notebook, and through pytest."""

import os
import sys
from pathlib import Path
from typing import Any

from optkit import MANIFEST
from optkit.loading.local import LocalHost
from optkit.records import Outcome
from optkit.student import kernel
from optkit.student.bundle import Bundle, open_bundle
from optkit.student.experiments import when_ready
from optkit.text import describe

__all__ = ["HIDDEN_FOLLOW", "check", "check_saved_file", "open_bundle", "when_ready"]

HIDDEN_FOLLOW = "These are the public checks. Hidden checks follow when you hand in, and may carry most of the points."
ON_COLAB = (
    "Colab keeps this notebook in your Drive, where this cell cannot read it. Choose File > Download > "
    ".ipynb and upload that file for marking. To check it first, add it to the Files panel and call "
    'check_saved_file("/content/its-name.ipynb").'
)

if getattr(sys.stdout, "errors", None) in ("strict", "surrogateescape") and hasattr(sys.stdout, "reconfigure"):
    sys.stdout.reconfigure(errors="replace")  # the lessons print θ, which a Windows console may lack


def check(exercise: str) -> None:
    """Runs an exercise's public checks on the answer as it is now defined: `check("armijo")`."""
    namespace = sys._getframe(1).f_globals
    bundle = _nearby_bundle(namespace)
    name = getattr(exercise, "__name__", exercise)
    if name not in bundle.exercises:
        print(f"There is no exercise {name!r}. Choose from: {', '.join(bundle.exercises)}.")
        return
    if bundle.exercises[name].manual:
        print(f"{name} is marked by hand. Save your answer with the notebook.")
        return
    _mention_versions(bundle)
    work = bundle.work(kernel.cells_run(namespace), bundle.notebook_of(name))
    result = bundle.check_running(name, work, LocalHost(namespace, bundle.limits))
    print(describe(result))
    if result.outcome is not Outcome.NOT_ATTEMPTED:
        print(HIDDEN_FOLLOW)
    # When nbgrader itself runs the notebook, it gives full marks to every cell that does not raise.
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise RuntimeError("This is not a mark: nbgrader was run without the course's nbgrader_config.py.")
    if os.environ.get("NBGRADER_EXECUTION") == "validate" and result.outcome is not Outcome.PASSED:
        raise AssertionError(describe(result))


def check_saved_file(file: str | None = None) -> None:
    """Loads the saved file the way the grader will, runs every public check, and says what to upload."""
    namespace = sys._getframe(1).f_globals
    bundle = _nearby_bundle(namespace)
    if "google.colab" in sys.modules and not file:
        print(ON_COLAB)
        return
    _mention_versions(bundle)
    path = Path(file).resolve() if file else kernel.running_file(namespace, bundle)
    try:
        saved = bundle.load(path)
    except (OSError, ValueError) as error:
        print(f'{path.name} cannot be read ({error}). Save your work, or call check_saved_file("its-name.ipynb").')
        return
    results = [saved.check(name) for name in saved.exercises]
    print(f"{path.name}, as last saved:", *saved.repairs, *map(describe, results), sep="\n")
    to_do = [result.name for result in results if result.outcome is not Outcome.PASSED]
    if unsaved := kernel.unsaved(namespace, saved.work):
        print(f"\nThe saved file differs from the code that you last ran, in {', '.join(unsaved)}.")
        print("Save, run the cells that you changed, and run this cell again.")
    elif to_do:
        print(f"\nStill to do: {', '.join(to_do)}. (If you have done them, save and run this cell again.)")
    else:
        print("\nEvery public check passes.")
    print(HIDDEN_FOLLOW)
    if len(bundle.notebooks) == 1:
        print(f"Save, then upload this one file: {path.name}")
    else:
        print(f"Save, then upload {path.name} together with the assignment's other notebooks.")


def _nearby_bundle(namespace: dict[str, Any]) -> Bundle:
    folders = [Path(namespace.get("__file__", "notebook")).resolve().parent, Path(__file__).parents[2]]
    for folder in folders:
        if (folder / MANIFEST).exists():
            return open_bundle(folder)
    raise FileNotFoundError(f"{MANIFEST} is missing. Unzip the whole assignment, and work in its folder.")


def _mention_versions(bundle: Bundle) -> None:
    while bundle.version_notes:  # once is enough
        print(bundle.version_notes.pop(0))
