"""An assignment as it was read from another tool, whichever that was."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from optgrade.authoring.markers import looks_like_a_marker
from optgrade.errors import UserError
from optgrade.files import folder_entries, to_text
from optgrade.model.exercises import COLUMNS
from optgrade.notebooks import NotebookCell, identifier, read_ipynb


@dataclass(frozen=True)
class ImportedTest:
    exercise: str  # empty for code that only prepares later tests
    code: str
    public_code: str  # the part that students may see
    points: float = 0
    shows: str | None = None  # the output that it must give, where the tool compares that
    message: str = ""  # for a student who fails it


@dataclass
class Imported:
    notebooks: dict[str, list[NotebookCell | ImportedTest]] = field(default_factory=dict)  # tests at their places
    points: dict[str, float] = field(default_factory=dict)  # by exercise
    manual: set[str] = field(default_factory=set)
    all_or_nothing: set[str] = field(default_factory=set)
    files: dict[str, bytes] = field(default_factory=dict)  # by their path in solutions/NAME/
    requirements: list[str] = field(default_factory=list)
    before_each_cell: str = ""
    notes: list[str] = field(default_factory=list)  # what could not be carried over as it was

    def add_exercise(self, label: str, notebook: str, points: float, *, manual: bool = False) -> str:
        """Returns its name here."""
        name = identifier(label)
        if name in self.points or name in COLUMNS:
            name = f"{identifier(notebook)}_{name}"
            while name in self.points:
                name += "_"
            self.notes.append(f"{label} of {notebook} is called {name}, as its own name is taken.")
        self.points[name] = round(points, 2)
        if abs(self.points[name] - points) > 1e-6:
            self.notes.append(f"{name}: its {points:g} points are rounded to {self.points[name]:g}.")
        if manual:
            self.manual.add(name)
        return name

    def add_files(self, path: Path, name: str) -> None:
        """A file or a folder that students get."""
        if path.is_dir():
            for entry in folder_entries(path):
                self.add_files(path / entry.name, f"{name}/{entry.name}")
        elif not path.is_file():
            self.notes.append(f"The file {name} was not found. Put it in files/.")
        elif name in ("README.md", "requirements.txt", "pytest.ini"):
            self.notes.append(f"{name} is not handed out, since optgrade writes its own.")
        else:
            self.files[f"files/{name}"] = path.read_bytes()

    def add_requirements(self, lines: list[str]) -> None:
        for line in (line.partition(" #")[0].strip() for line in lines):
            if line.startswith("-") or "://" in line:
                self.notes.append(f"The requirement {line!r} is left out: only names and versions are carried over.")
            elif re.match(r"(?!(otter[-_]grader|nbgrader)\b)\w", line, re.I):
                self.requirements.append(line)


def read_cells(path: Path) -> list[NotebookCell]:
    try:
        return read_ipynb(to_text(path.read_bytes()))
    except ValueError as error:
        raise UserError(f"{path} cannot be read as a notebook: {error}.") from None


def plain_line(line: str) -> str:
    """A comment such as `### Solution` marked nothing in the other tool, and would be refused here as a typo."""
    is_comment = line.lstrip().startswith("#") and not re.search(r"\b(b\w{3,5}|end|start)\b", line, re.I)
    suspect = looks_like_a_marker(line, code=True) or re.fullmatch(r"\s*#\s*HIDDEN\s*", line)
    return re.sub("#+", "#", line.lower()) if is_comment and suspect else line


def solution_block(lines: list[str], indent: str = "", prompt: list[str] | None = None) -> list[str]:
    """With our markers. Without a `prompt`, students get the usual placeholder."""
    block = [f"{indent}### BEGIN SOLUTION", *lines, f"{indent}### END SOLUTION"]
    return block if prompt is None else block + prompt_block(prompt, indent)


def prompt_block(lines: list[str], indent: str = "") -> list[str]:
    return [f"{indent}### BEGIN PROMPT", *lines, f"{indent}### END PROMPT"]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
