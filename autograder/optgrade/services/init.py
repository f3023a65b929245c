"""`optgrade init`: a copy of the course at hand, or else of the one that optgrade comes with."""

import shutil
import tempfile
from importlib import metadata, resources
from pathlib import Path

from optgrade.errors import UserError
from optgrade.model import config, settings_text
from optgrade.model.section import FILE

FOLDERS = ("solutions", "assignments", "data")
CLUTTER = shutil.ignore_patterns("__pycache__", ".*_cache", ".ipynb_checkpoints", ".git", ".venv")
GUIDES = {"README.md": "README.md.in", ".gitignore": "gitignore.in"}


def init(folder: Path, course: Path | None = None, *, empty: bool = False) -> Path:
    """Copies no marks and no earlier terms; if `empty`, only the settings. Returns the course that was copied."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Name a new one.")
    source = (course or _stock_course()).resolve()
    if not (source / FILE).is_file():
        raise UserError(f"There is no {FILE} in {source}. Name a course folder with --course.")
    if any(folder.resolve().is_relative_to(source / name) for name in FOLDERS):
        raise UserError(f"{folder} is inside the course that would be copied. Name a folder elsewhere.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as temporary:
        draft = Path(temporary)
        for name in FOLDERS:
            if (source / name).is_dir() and not empty:
                shutil.copytree(source / name, draft / name, ignore=CLUTTER)
        shutil.copy(source / FILE, draft)
        if empty:
            settings_text.save(draft, settings_text.without_assignments(config.read_text(draft)))
        for name, template in GUIDES.items():
            (draft / name).write_bytes((resources.files("optgrade.authoring") / "course" / template).read_bytes())
        for path in list(draft.iterdir()):
            path.rename(folder / path.name)
    return source


def _stock_course() -> Path:
    checkout = Path(__file__).resolve().parents[3]
    if (checkout / "autograder/optgrade").is_dir() and (checkout / FILE).is_file():  # an editable install
        return checkout
    for file in metadata.files("optgrade") or []:
        if file.match(f"share/optgrade/{FILE}"):
            return Path(file.locate()).resolve().parent
    raise UserError("This installation of optgrade has no copy of the course. Install it again from a checkout.")
