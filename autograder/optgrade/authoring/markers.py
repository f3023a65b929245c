"""The markers in a master's cell. They say what students get, so a doubtful one is refused."""

import ast
import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from optgrade.errors import UserError


class Region(StrEnum):
    GIVEN = ""
    SOLUTION = "SOLUTION"
    SOLVED_LINE = "# SOLUTION"
    PROMPT = "PROMPT"
    PUBLIC = "PUBLIC CHECKS"
    HIDDEN = "HIDDEN CHECKS"


BLOCKS = (Region.SOLUTION, Region.PROMPT, Region.PUBLIC, Region.HIDDEN)
MARKERS = [f"### {side} {region}" for region in BLOCKS for side in ("BEGIN", "END")]
BEGIN = re.compile(rf"### BEGIN (?:(SOLUTION)(?: (\w+))?|({'|'.join(BLOCKS)}))")
SOLVED_LINE = re.compile(r"(\s*[^\s#].*?)\s*# ?SOLUTION\s*")
MISSPELT = re.compile(
    r"(?i:^\s*#*\s*(b\w{3,5}|start|e\w{1,3})[\s_-]*s[ol]{1,2}\w*n\w*[\s#:.]*$)"
    r"|(BEGIN|END) (SOLUTION|PROMPT)|# ?SOLUTION"
)
OF_OTHER_TOOLS = re.compile(
    r"^\s*#\s*HIDDEN\s*$|^\s*#+\s*(BEGIN|END) (QUESTION|TESTS|HIDDEN TESTS|MARK SCHEME)|BEGIN TEST CONFIG"
    r"|^\s*# ASSIGNMENT CONFIG|^\s*### (HASHED )?AUTOTEST|^\s*(\*\*|<strong>)SOLUTION:?(\*\*|</strong>)"
)


@dataclass
class Part:
    """Lines of one kind, without their markers."""

    region: Region
    first: int  # the number of its first line in the cell, from 1; for a block, that of its marker
    lines: list[str] = field(default_factory=list)
    indent: str = ""
    exercise: str = ""  # named after `### BEGIN SOLUTION`

    @property
    def is_solution(self) -> bool:
        return self.region in (Region.SOLUTION, Region.SOLVED_LINE)

    @classmethod
    def whole(cls, source: str) -> "Part":
        return cls(Region.SOLUTION, 1, source.split("\n"))

    def overlaps(self, node: ast.stmt) -> bool:
        return any(map(self.holds, range(node.lineno, (node.end_lineno or node.lineno) + 1)))

    def holds(self, line: int) -> bool:
        return self.first <= line < self.first + len(self.lines) + (self.region in BLOCKS)


def split(source: str, place: Callable[[int], str], *, code: bool) -> list[Part]:
    """A cell's parts. `place` names a line of the cell, for an error."""
    parts: list[Part] = []
    block: Part | None = None
    for number, line in enumerate(source.split("\n"), 1):
        indent = line[: len(line) - len(line.lstrip())]
        if block and line.strip() == f"### END {block.region}":
            block = None
        elif not block and (begin := BEGIN.fullmatch(line.strip())):
            block = Part(Region(begin[1] or begin[3]), number, indent=indent, exercise=begin[2] or "")
            parts.append(block)
        elif code and (solved := SOLVED_LINE.fullmatch(line)):
            if not block:
                parts.append(Part(Region.SOLVED_LINE, number, indent=indent))
            parts[-1].lines.append(solved[1])
        elif not block and OF_OTHER_TOOLS.search(line):
            raise UserError(
                f"{place(number)}: {line.strip()!r} is a marker of otter or nbgrader, and students would get what it "
                "marks. Convert the assignment with `optgrade import`, or use the markers in docs/exercises.md."
            )
        elif looks_like_a_marker(line, code=code):
            expected = f"### END {block.region}" if block else f"one of {', '.join(MARKERS[::2])}"
            raise UserError(f"{place(number)}: {line.strip()!r} is misspelt or unbalanced. Expected {expected}.")
        else:
            if not block:
                parts.append(Part(Region.GIVEN, number))
            parts[-1].lines.append(line)
    if block:
        raise UserError(
            f"{place(block.first)}: this ### BEGIN {block.region} has no ### END {block.region} in its cell. Add one."
        )
    return parts


def looks_like_a_marker(line: str, *, code: bool) -> bool:
    if MISSPELT.search(line):
        return True
    text = line.strip()
    if not text.startswith("#") or not (code or text.isupper()):  # a heading may well be "### Hidden checks"
        return False
    words = text.strip("# :").upper()
    closeness = 0.7 if text.startswith("###") or text.isupper() else 0.9
    return bool(difflib.get_close_matches(words, [marker[4:] for marker in MARKERS], cutoff=closeness))
