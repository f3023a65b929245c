"""`optgrade init`: a copy of the course that optgrade comes with."""

import shutil
from importlib.metadata import files
from pathlib import Path

from optgrade.errors import UserError
from optgrade.model.section import FILE

FOLDERS = ("solutions", "assignments", "data")
IGNORED = "__pycache__/\n.*_cache/\n.ipynb_checkpoints/\n.venv/\n/release/\n/results/\n"


def init(folder: Path) -> list[str]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Name a new one.")
    template = _template()
    if any(folder.resolve().is_relative_to(template / name) for name in FOLDERS):
        raise UserError(f"{folder} is inside the course that would be copied. Name a folder elsewhere.")
    for name in FOLDERS:
        shutil.copytree(template / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    shutil.copyfile(template / FILE, folder / FILE)
    (folder / ".gitignore").write_text(IGNORED)
    return [
        f"Made a course in {folder}. Keep it private: it holds the solutions and the seed. Next, in that folder:",
        "  optgrade new-term NAME --start DATE   draws your own seed and moves the due dates",
        "  optgrade release                      writes the files for students, Gradescope and nbgrader",
    ]


def _template() -> Path:
    checkout = Path(__file__).resolve().parents[3]
    if (checkout / "autograder/optgrade").is_dir() and (checkout / FILE).is_file():  # an editable install
        return checkout
    for file in files("optgrade") or []:
        if file.match(f"share/optgrade/{FILE}"):
            return Path(file.locate()).resolve().parent
    raise UserError("This installation of optgrade has no copy of the course. Install it again from a checkout.")
