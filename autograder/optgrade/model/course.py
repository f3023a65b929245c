"""Reading a course folder into packs: all that grading one assignment needs, free of any disk."""

import json
from pathlib import Path

from msgspec import Struct

from optgrade.errors import UserError
from optgrade.model import config
from optgrade.model.config import Settings
from optgrade.model.keys import digest
from optgrade.model.section import FILE
from optkit import MANIFEST
from optkit.settings import Limits, Notebook

REQUIRED = ("master.py", "public_checks.py", "hidden_checks.py", "problems.py")
OPTIONAL = {"mistakes.py": "MISTAKES = []", "right_answers.py": ""}
TERM_FILE = "term.json"


class Pack(Struct, frozen=True):
    settings: Settings
    limits: Limits
    sources: dict[str, str]  # the Python files of solutions/<name>/
    data: dict[str, bytes]
    notebooks: tuple[Notebook, ...]
    others: dict[str, tuple[str, ...]]  # the exercises of the course's other assignments
    term: bytes  # the term file

    def digest(self) -> str:
        """Changes when a mark or its feedback could. Dates, titles and the table of right answers have no part."""
        sources = {name: text for name, text in self.sources.items() if name != "right_answers.py"}
        return digest(self.settings.exercises, self.limits, sources, self.data, self.notebooks, self.term)


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.config = config.parse_config(config.read_text(self.root))

    def settings(self, name: str) -> Settings:
        if name not in self.config.assignments:
            raise UserError(f"There is no assignment {name!r}. {FILE} has: {', '.join(self.config.assignments)}.")
        return self.config.assignments[name]

    def solutions(self, name: str) -> Path:
        return self.root / "solutions" / name

    def handout(self, name: str) -> Path:
        return self.root / "assignments" / name

    def secrets(self, name: str) -> list[Path]:
        """What student code must never read."""
        return [self.root / FILE, self.solutions(name) / "master.py", self.root / "solutions"]

    def read_pack(self, name: str, given: tuple[str, ...] | None = None) -> Pack:
        """The files as they are. `term.current_pack` is the way to a pack that is ready for grading."""
        settings, folder = self.settings(name), self.solutions(name)
        needed = [*(folder / file for file in REQUIRED), *(self.root / "data" / file for file in settings.data)]
        for path in needed:
            if not path.is_file():
                raise UserError(f"The assignment {name} needs {path}, which is missing. See docs/instructors.md.")
        if given is None:
            if not (manifest := self.handout(name) / MANIFEST).is_file():
                raise UserError(f"The files in assignments/{name} have not been made. Run `optgrade build {name}`.")
            given = tuple(json.loads(manifest.read_bytes())["notebooks"][0]["given"])
        return Pack(
            settings,
            settings.limits,
            OPTIONAL | {path.name: path.read_text(encoding="utf-8-sig") for path in sorted(folder.glob("*.py"))},
            {f"data/{Path(file).name}": (self.root / "data" / file).read_bytes() for file in settings.data},
            (Notebook(name, given, tuple(settings.exercises)),),
            {key: tuple(other.exercises) for key, other in self.config.assignments.items() if key != name},
            (folder / TERM_FILE).read_bytes() if (folder / TERM_FILE).is_file() else b"{}",
        )
