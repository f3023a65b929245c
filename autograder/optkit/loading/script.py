"""A file's cells as one sequence of statements."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence

from optkit.loading.cells import Cell, script_cells
from optkit.loading.plan import Listing
from optkit.loading.statements import Parsed, Statement, read_cell
from optkit.loading.syntax import Unparsed
from optkit.records import printable

WRITEFILE = re.compile(r"\s*%%(?:write)?file\s+(-a\s+)?(\S+\.py)\s*\n")
CELL_MARKER = re.compile(r"# ?%%|# In\[[ \d]*\]:")
MAX_LISTED = 20  # syntax errors of one cell


class Script:
    def __init__(self, cells: Sequence[Cell], listing: Listing, exercises: Collection[str] = ()) -> None:
        """Text cells count only for those of the exercises that no code cell answers."""
        self.listing = listing
        self.statements: list[Statement] = []
        self.cells: list[int | None] = []  # each statement's; None if a kernel would not run that cell
        self.checks: dict[str, list[int]] = defaultdict(list)  # by exercise: the statements above each check of it
        self.written: dict[str, list[Cell]] = {}  # the modules that `%%writefile` cells make
        self.errors: list[Unparsed] = []
        self.repairs: list[str] = []
        self._is_lazy = False
        answered = {name for cell in cells if not cell.is_text for name in _answers(read_cell(cell.source))}
        with_magic = []
        for cell in cells:
            parsed = read_cell(cell.source)
            if cell.is_text:
                found = sorted(_answers(parsed).intersection(exercises) - answered)
                if not found:
                    continue
                self.repairs.append(f"{cell.label} is a text cell. It was run as code, for {', '.join(found)}.")
            elif parsed.had_magic:
                with_magic.append(cell.label)
            self._add(cell, parsed, answered if cell.is_text else set())
        if with_magic:
            self.repairs.append(f"Notebook commands (% and !) were left out: {printable(', '.join(with_magic), 200)}.")

    def _add(self, cell: Cell, parsed: Parsed, taken: set[str]) -> None:
        self.listing.sources |= {filename: (cell.label, text) for filename, text in parsed.sources.items()}
        for match in filter(None, map(WRITEFILE.match, parsed.sources.values())):
            earlier = self.written.get(match[2], []) if match[1] else []
            self.written[match[2]] = earlier + script_cells(match[2], match.string[match.end() :])
        if cell.grade_id:
            self.checks[cell.grade_id].append(len(self.statements))
        first = len(self.statements)
        for statement, part in zip(parsed.statements, _parts(cell, parsed), strict=True):
            is_kept = taken.isdisjoint(statement.binds)
            for name, line in statement.checked.items():
                if name != cell.grade_id:
                    self.checks[name].append(len(self.statements) + (is_kept and statement.acts_above(line)))
            if is_kept:
                self._is_lazy |= statement.text == "from __future__ import annotations"
                self.statements.append(statement.with_lazy_annotations if self._is_lazy else statement)
                self.cells.append(None if part is None or cell.is_text else first + part)
        for name in cell.tested_after:
            self.checks[name].append(len(self.statements))
        for filename, error in () if cell.is_text else parsed.unparsed[:MAX_LISTED]:
            problem = f"Syntax error ({printable(error.cause, 200)}) in {self.listing.place(filename, error.line)}"
            self.errors.append(error)
            self.repairs.append(f"Left out: {problem}")
            self.listing.unparsed[error.defines] = problem


def _answers(parsed: Parsed) -> set[str]:
    return {name for statement in parsed.statements if not statement.is_stub for name in statement.binds}


def _parts(cell: Cell, parsed: Parsed) -> list[int | None]:
    """For each statement, the position of the first one of its cell, or None if a kernel would not run that cell.

    A script may be an export of many cells. Where it has no marks between them, each statement counts as one.
    """
    markers = [number for number, line in enumerate(cell.source.split("\n"), 1) if CELL_MARKER.match(line)]
    not_run: set[object] = set(parsed.not_run)
    if cell.is_script and markers:
        not_run |= {bisect(markers, error.line) for filename, error in parsed.unparsed if filename == parsed.filename}
    firsts: dict[object, int] = {}
    parts = []
    for position, statement in enumerate(parsed.statements):
        origin: object = statement.code.co_filename  # a wrapped cell has one of its own
        if cell.is_script and origin == parsed.filename:
            origin = bisect(markers, statement.node.lineno) if markers else position
        parts.append(None if origin in not_run else firsts.setdefault(origin, position))
    return parts
