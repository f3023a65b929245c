"""A course folder, and the pack: all that grading one assignment needs, free of any disk."""

import re
from pathlib import Path

from msgspec import Struct

from optgrade.errors import UserError
from optgrade.files import safe_name
from optgrade.model import config
from optgrade.model.config import Settings
from optgrade.model.keys import digest
from optgrade.model.section import FILE
from optgrade.notebooks import NotebookCell
from optkit.settings import Limits, Notebook

TERM_FILE = "term.json"


class Lesson(Struct, frozen=True):
    """One notebook, cell for cell as students get it and as the instructor solved it."""

    name: str
    stub: tuple[NotebookCell, ...]
    solved: tuple[NotebookCell, ...]


class Pack(Struct, frozen=True):
    settings: Settings
    limits: Limits
    sources: dict[str, str]  # the Python files of solutions/<name>/; master.py has all of its masters
    data: dict[str, bytes]  # the files that students get beside the notebooks, by their path there
    notebooks: tuple[Notebook, ...]
    others: dict[str, tuple[str, ...]]  # the exercises of the course's other assignments
    term: bytes  # the term file
    lessons: tuple[Lesson, ...] = ()
    versions: dict[str, str] = {}  # of Python, and of the installed libraries that have a part in marks

    def digest(self) -> str:
        """Changes when a mark or its feedback could. Dates, titles and the table of right answers have no part."""
        sources = {name: text for name, text in self.sources.items() if name != "right_answers.py"}
        parts = (self.settings.exercises, self.limits, sources, self.data, self.notebooks, self.term, self.versions)
        return digest(*parts)

    @property
    def own_modules(self) -> set[str]:
        """The names under which its files and folders could be imported."""
        return {path.partition("/")[0].removesuffix(".py") for path in [*self.sources, *self.data]}

    @property
    def draws_with_the_master(self) -> bool:
        """Unless problems.py has `def draw(rng)`, its `draw` is given the master's answers too."""
        return not re.search(r"^def draw\(\s*\w+(:[^,)]+)?,?\s*\)", self.sources.get("problems.py", ""), re.M)

    def model_answer(self, exercise: str) -> str:
        """The instructor's own answer to an exercise that is marked by hand, as Markdown."""
        cells = [cell for lesson in self.lessons for cell in lesson.solved if cell.answer == exercise]
        return "\n\n".join(f"```python\n{cell.source}\n```" if cell.kind == "code" else cell.source for cell in cells)


class Course:
    def __init__(self, root: Path, settings: str | None = None) -> None:
        """`settings` is a text to read in the place of the folder's grading.yml."""
        self.root = root.resolve()
        self.config = config.parse_config(config.read_text(self.root) if settings is None else settings)

    def settings(self, name: str) -> Settings:
        if name not in self.config.assignments:
            known = ", ".join(self.config.assignments) or "none"
            raise UserError(f"There is no assignment {name!r}. {FILE} has: {known}.")
        return self.config.assignments[name]

    def solutions(self, name: str) -> Path:
        return self.root / "solutions" / name

    def handout(self, name: str) -> Path:
        return self.root / "assignments" / name

    def archive(self, term: str) -> Path:
        """Where `new-term` keeps the course as it stood at the end of a term."""
        return self.root / "terms" / safe_name(term)

    def masters(self, name: str) -> list[Path]:
        folder = self.solutions(name)
        found = [*folder.glob("master.*"), *sorted(folder.glob("masters/[!.]*"))]
        return [path for path in found if path.suffix in (".py", ".ipynb")]

    def secrets(self, name: str) -> list[Path]:
        """What student code must never read."""
        paths = [self.root / FILE, *self.masters(name), self.root / "solutions", self.root / "terms"]
        return [path for path in paths if path.exists()]
