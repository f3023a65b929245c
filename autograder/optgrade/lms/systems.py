"""The systems that are known, and telling their exports apart."""

from collections.abc import Callable
from dataclasses import replace

from optgrade.errors import UserError
from optgrade.lms.blackboard import BLACKBOARD
from optgrade.lms.brightspace import BRIGHTSPACE
from optgrade.lms.canvas import CANVAS
from optgrade.lms.gradescope import GRADESCOPE
from optgrade.lms.moodle import MOODLE
from optgrade.lms.nbgrader import NBGRADER
from optgrade.lms.pulled import is_pulled, read_pulled
from optgrade.lms.roster import Roster, class_list
from optgrade.lms.sheet import Sheet, Table, plain_cell, read_tables

# Canvas comes after the others because its file names are the easiest to match by chance.
SYSTEMS = {each.name: each for each in (GRADESCOPE, MOODLE, BLACKBOARD, BRIGHTSPACE, CANVAS, NBGRADER)}
TITLE_LINES = 12  # how far down the header may be


def read_roster(name: str, data: bytes) -> Roster:
    """An LMS's grade export, a class list, or what a pull stored."""
    if is_pulled(data):
        return read_pulled(data)
    try:
        return _recognise(read_tables(data))
    except UserError as error:
        raise UserError(f"Cannot use {name} as the roster: {error}") from error


def _recognise(tables: list[Table]) -> Roster:
    readings = [_with_each_header(table) for table in tables]
    layouts = [export for system in SYSTEMS.values() for export in system.exports]
    for layout in (*layouts, class_list):
        found = [roster for sheets in readings if (roster := _read_as(layout, sheets))]
        filled = [roster for roster in found if roster.rows]
        if len(filled) > 1:
            raise UserError(f"{len(filled)} of its sheets list students. Save each as CSV, and give one at a time.")
        if filled:
            return filled[0]
        if found:
            raise UserError("it lists no students.")
    raise UserError("it is no LMS's grade export, and has no column headed id, name or email.")


def _read_as(layout: Callable[[Sheet], Roster | None], sheets: list[Sheet]) -> Roster | None:
    for sheet in sheets:
        if roster := layout(sheet):
            return replace(roster, header=sheet.header)
    return None


def _with_each_header(table: Table) -> list[Sheet]:
    """The table once for each line that could be its header, the likeliest first."""
    lines = [[plain_cell(cell) for cell in line] for line in table]
    sheets = [Sheet(header, lines[number + 1 :], table[number]) for number, header in enumerate(lines[:TITLE_LINES])]
    return sorted(sheets, key=lambda sheet: sum(map(bool, sheet.header)) < 2)  # a lone cell is more likely a title
