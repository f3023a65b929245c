"""The notebooks and Python files in a submission. It goes by what is in a file, since its name may say anything."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from optgrade.files import to_text
from optgrade.model.results import Refusal, Status
from optkit.loading.cells import Cell, notebook_cells, script_cells
from optkit.loading.statements import read_cell

MAYBE_CODE = re.compile(r"\.(ipynb|py)\b|\.(txt|json)$|^[^.]*$", re.I)
MAX_CODE = 1_000_000  # characters in a submission, outputs and text cells apart
Answers = dict[str, ast.stmt | str | None]


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    cells: list[Cell]
    is_notebook: bool

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def stem(self) -> str:
        return self.path.name.partition(".")[0]

    @property
    def size(self) -> int:
        return sum(len(cell.source) for cell in self.cells)

    def imported_words(self) -> set[str]:
        lines = (line for cell in self.cells for line in re.findall(r"^[ \t]*(?:from|import) .*", cell.source, re.M))
        return {word for line in lines for word in re.findall(r"\w+", line)}

    def answers(self, exercises: Collection[str]) -> Answers:
        """For each exercise that has a place here: its last definition, its syntax error, or None for a stub."""
        found: Answers = {}
        if any(name in cell.source for cell in self.cells for name in exercises):
            for parsed in (read_cell(cell.source) for cell in self.cells):
                found |= {unparsed.defines: unparsed.cause for unparsed in parsed.unparsed}
                for statement in parsed.statements:
                    if statement.is_stub:
                        found |= {name: found.get(name) for name in statement.binds}
                    elif not statement.is_import:
                        found |= dict.fromkeys(statement.binds, statement.node)
        return {name: found[name] for name in exercises if name in found}


def read_source(name: str, data: bytes) -> Source | None:
    """None for a file of no interest. Raises Refusal for one that may have been meant as the work."""
    base = PurePosixPath(name).name.lower()
    if data.startswith(b"%PDF") or base.endswith(".pdf"):
        raise Refusal(Status.PDF, f"{name} is a PDF, which cannot be run.")
    if base.endswith((".html", ".htm")) or re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html)", data[:200], re.I):
        raise Refusal(Status.HTML, f"{name} is a web page, which cannot be run.")
    if base.endswith((".rar", ".7z", ".zip")) and data:
        raise Refusal(Status.UNREADABLE, f"{name} is not a zip that can be opened.")
    if not (MAYBE_CODE.search(base) or b'"cells"' in data[:5000] or not data):
        return None
    text = to_text(data)
    if not text.strip() and base != "__init__.py":
        raise Refusal(Status.EMPTY, f"{name} is empty.")
    if not re.match(r'\s*\{\s*"', text) and (base.endswith(".py") or re.search(r"^def \w+\(", text, re.M)):
        return Source(name, script_cells(PurePosixPath(name).name, text), False)
    try:
        return Source(name, notebook_cells(text), True)
    except ValueError as error:
        if re.search(r"\.(ipynb|py)\b", base) or '"cell_type"' in text[:5000]:
            raise Refusal(Status.BROKEN_NOTEBOOK, f"{name} is cut short or damaged ({error}).") from None
    return None
