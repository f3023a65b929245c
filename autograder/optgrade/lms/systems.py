"""The systems that are known, and telling their exports apart."""

from dataclasses import replace
from itertools import product

from optgrade.errors import UserError
from optgrade.lms.blackboard import BLACKBOARD
from optgrade.lms.brightspace import BRIGHTSPACE
from optgrade.lms.canvas import CANVAS
from optgrade.lms.gradescope import GRADESCOPE
from optgrade.lms.moodle import MOODLE
from optgrade.lms.nbgrader import NBGRADER
from optgrade.lms.roster import Roster, class_list
from optgrade.lms.sheet import Sheet, read_lines

# Canvas comes after the others because its file names are the easiest to match by chance.
SYSTEMS = {each.name: each for each in (GRADESCOPE, MOODLE, BLACKBOARD, BRIGHTSPACE, CANVAS, NBGRADER)}
TITLE_LINES = 12  # how far down the header may be


def read_roster(name: str, data: bytes) -> Roster:
    """An LMS's grade export, or a class list."""
    try:
        return _recognise(read_lines(data))
    except UserError as error:
        raise UserError(f"Cannot use {name} as the roster: {error}") from error


def _recognise(lines: list[list[str]]) -> Roster:
    sheets = [Sheet(header, lines[number + 1 :]) for number, header in enumerate(lines[:TITLE_LINES])]
    sheets.sort(key=lambda sheet: sum(map(bool, sheet.header)) < 2)  # a lone cell is more likely a title
    layouts = [*(export for system in SYSTEMS.values() for export in system.exports), class_list]
    for layout, sheet in product(layouts, sheets):
        if roster := layout(sheet):
            if not roster.rows:
                raise UserError("it lists no students.")
            return replace(roster, header=sheet.header)
    raise UserError("it is no LMS's grade export, and has no column headed id, name or email.")
