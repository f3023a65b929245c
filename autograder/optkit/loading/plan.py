"""One way to load a file: the statements to run, and what came of running them."""

import linecache
from dataclasses import dataclass, field
from typing import Any

from optkit.loading.statements import Statement
from optkit.records import printable
from optkit.values.faults import MAIN, Fault

QUICK_SECONDS = 2.0  # for a plan that should have nothing slow in it


@dataclass
class Listing:
    """The text of the student's files, and what is wrong with it."""

    sources: dict[str, tuple[str, str]] = field(default_factory=dict)  # label and text, by the file name in the code
    unparsed: dict[str, str] = field(default_factory=dict)  # by the name that a syntax error cost: its cause and place

    def place(self, filename: str, line: int) -> str:
        """Where a line is, and what it says."""
        label, source = self.sources.get(filename, ("your code", ""))
        text = "".join(source.split("\n", line)[line - 1 : line]).strip() if line > 0 else ""
        return printable(f"{label}, line {line}: {text}", 300)

    def place_of(self, statement: Statement) -> str:
        return self.place(statement.code.co_filename, statement.node.lineno)


@dataclass(eq=False)
class Plan:
    listing: Listing
    modules: dict[str, list[Statement]]  # the file's own are under MAIN
    lesson: frozenset[str] = frozenset()  # the text of each statement that students were given
    guarded: tuple[str, ...] = ()  # functions and modules that a stray assignment must not replace
    cells: list[int] | None = None  # to run as a kernel does: each statement's cell, which an error ends
    patient: bool = False  # its code may take the whole of `load_seconds`
    note: str = ""  # for the student, if an exercise is marked on this plan
    failed: dict[Statement, Fault] = field(default_factory=dict)  # filled in by loading it
    has_loaded: bool = False
    is_whole: bool = False  # it has all of the student's statements
    never_ends: bool = False  # whichever statements are left out
    is_running: bool = False  # in the student's own kernel, so it is there to be read and not to be loaded

    @property
    def statements(self) -> list[Statement]:
        """Those of all modules, by step number. The file's own come last."""
        return [statement for name in self._order for statement in self.modules[name]]

    @property
    def _order(self) -> list[str]:
        return sorted(self.modules, key=lambda name: name == MAIN)

    @property
    def is_fuller(self) -> bool:
        """Whether it may run more than the answers' definitions and what those need."""
        return bool(self.note) or self.patient

    @property
    def is_cut_short(self) -> bool:
        """Whether a statement was left out for its time."""
        return self.never_ends or any(fault.is_a("TooSlow") for fault in self.failed.values())

    def continues(self, other: "Plan") -> bool:
        """Whether a kernel that has run the other need only go on to have run this one."""
        done = other.statements
        return bool(self.cells and other.cells) and self.statements[: len(done)] == done

    def program(self, skip: set[Statement], start: int = 0) -> dict[str, Any]:
        """What a Runner is sent. The steps before `start` have been run."""
        modules: dict[str, list[tuple[Any, ...]]] = {}
        number = 0
        for name in self._order:
            modules[name] = []
            cells = self.cells if name == MAIN else None
            for position, each in enumerate(self.modules[name]):
                if each not in skip and (number >= start or name != MAIN):
                    cell, salvage = (cells[position], ()) if cells else (None, each.salvage)
                    names = " ".join(each.binds)
                    modules[name].append(
                        (number, each.marshalled, salvage, names, each.is_import, each.may_be_slow, cell)
                    )
                number += 1
        used = {statement.code.co_filename for statement in self.statements}
        sources = {filename: text for filename, (_, text) in self.listing.sources.items() if filename in used}
        return {"modules": modules, "sources": sources, "guarded": self.guarded, "resume": start > 0}

    def where(self, fault: Fault) -> str:
        """The student's own line."""
        if not fault.line:
            return ""
        if fault.filename in self.listing.sources:
            return self.listing.place(fault.filename, fault.line)
        text = linecache.getline(fault.filename, fault.line).strip() if self.is_running else ""
        return printable(f"{fault.function}, line {fault.line}: {text}", 300)

    def why_missing(self, name: str) -> str:
        """Why a name has no definition, if that is known."""
        for statement, fault in reversed(self.failed.items()):
            if name in statement.binds:
                return f"Could not run {self._problem(statement, fault)}"
        return self.listing.unparsed.get(name, "")

    def repairs(self, exercise: str) -> list[str]:
        """What to tell a student whose exercise is marked on this plan."""
        repairs = [f"{exercise} was marked {self.note}."] if self.note else []
        if self.cells is None:  # otherwise their own kernel has shown them these errors
            for statement, fault in self.failed.items():
                if not statement.is_stub:  # a class that is still to be written raises as it is defined
                    repairs.append(f"Left out: {self._problem(statement, fault)}")
        return repairs

    def _problem(self, statement: Statement, fault: Fault) -> str:
        return f"{self.listing.place_of(statement)} ({printable(fault.text, 300)})"
