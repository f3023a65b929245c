"""The notebooks and Python files in a submission. It goes by what is in a file, since its name may say anything."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from optgrade.files import to_text
from optgrade.model.results import Refusal, Status
from optkit.loading.cells import Cell, markdown_cells, notebook_cells, script_cells
from optkit.loading.statements import Statement, read_cell

MAYBE_CODE = re.compile(r"\.(ipynb|py)\b|\.(txt|json|[qr]?md)$|^[^.]*$", re.I)
CONFLICT = re.compile(r"^<{7} .*\n((?s:.*?))(?:^\|{7} (?s:.*?))?^={7}\r?\n((?s:.*?))^>{7} .*\n?", re.M)
MAX_CONFLICTS = 500
MAX_CODE = 1_000_000  # characters in a submission, outputs and text cells apart
Answers = dict[str, ast.stmt | str | None]


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    cells: list[Cell]
    is_notebook: bool
    side: str = ""  # of a file with git's conflict markers

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def stem(self) -> str:
        return self.path.name.partition(".")[0]

    @property
    def label(self) -> str:
        return f"the {self.side} side of the conflict in {self.name}" if self.side else self.name

    @property
    def size(self) -> int:
        return sum(len(cell.source) for cell in self.cells)

    def statements(self) -> list[Statement]:
        return [statement for cell in self.cells for statement in read_cell(cell.source).statements]

    def imported_words(self) -> set[str]:
        lines = (line for cell in self.cells for line in re.findall(r"^[ \t]*(?:from|import) .*", cell.source, re.M))
        return {word for line in lines for word in re.findall(r"\w+", line)}

    def answers(self, exercises: Collection[str]) -> Answers:
        """For each exercise that has a place here: its last definition, its syntax error, or None for a stub."""
        found: Answers = {}
        if any(name in cell.source for cell in self.cells for name in exercises):
            for cell in self.cells:
                parsed = read_cell(cell.source)
                found |= {error.defines: error.cause for _, error in parsed.unparsed if not cell.is_text}
                for statement in parsed.statements:
                    found |= {name: found.get(name) for name in statement.checked}
                    if statement.is_stub:
                        found |= {name: found.get(name) for name in statement.binds}
                    elif not statement.is_import:
                        found |= dict.fromkeys(statement.binds, statement.node)
        return {name: found[name] for name in exercises if name in found}


def read_sources(name: str, data: bytes) -> list[Source]:
    """Empty for a file of no interest. Raises Refusal for one that may have been meant as the work."""
    base = PurePosixPath(name).name.lower()
    if data.startswith(b"%PDF") or base.endswith(".pdf"):
        raise Refusal(Status.PDF, f"{name} is a PDF, which cannot be run.")
    if base.endswith((".html", ".htm")) or re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html)", data[:200], re.I):
        raise Refusal(Status.HTML, f"{name} is a web page, which cannot be run.")
    if data.startswith((b"{\\rtf", b"\xd0\xcf\x11\xe0")):
        raise Refusal(Status.RICH_TEXT, f"{name} is rich text, as a word processor saves it, and cannot be run.")
    if base.endswith((".rar", ".7z", ".zip")) and data:
        raise Refusal(Status.UNREADABLE, f"{name} is not a zip that can be opened.")
    if not (MAYBE_CODE.search(base) or b'"cells"' in data[:5000] or not data):
        return []
    text = to_text(data)
    if not text.strip() and base != "__init__.py":
        raise Refusal(Status.EMPTY, f"{name} is empty.")
    sources = [_read_text(name, version, side) for side, version in versions(text).items()]
    return [source for source in sources if source]


def versions(text: str) -> dict[str, str]:
    """The text, or each side of it where git has left its conflict markers."""
    if not 0 < text.count("<<<<<<< ") == text.count("\n>>>>>>> ") <= min(MAX_CONFLICTS, text.count("\n=======")):
        return {"": text}
    return {"first": CONFLICT.sub(r"\1", text), "second": CONFLICT.sub(r"\2", text)}


def _read_text(name: str, text: str, side: str) -> Source | None:
    file = PurePosixPath(name).name
    if file.lower().endswith("md") and "." in file:
        return Source(name, markdown_cells(text), True, side)
    if not re.match(r'\s*\{\s*"', text) and (file.lower().endswith(".py") or re.search(r"^def \w+\(", text, re.M)):
        return Source(name, script_cells(file, text), False, side)
    try:
        return Source(name, notebook_cells(text), True, side)
    except ValueError as error:
        if re.search(r"\.(ipynb|py)\b", file, re.I) or '"cell_type"' in text[:5000]:
            cause = "git has left conflict markers in it" if side or "\n<<<<<<< " in text else error
            raise Refusal(Status.BROKEN_NOTEBOOK, f"{name} is cut short or damaged ({cause}).") from None
    return None
