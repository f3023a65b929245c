"""Excel and OpenDocument workbooks, as tables of text."""

import io
import zipfile
from datetime import datetime

from optgrade.errors import UserError

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_MB = 256
MAX_CELLS = 5_000_000


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, OLD_EXCEL))


def read_workbook(data: bytes) -> list[list[list[str]]]:
    """Each sheet's lines."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(ZIP):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if unpacked > MAX_UNPACKED_MB << 20:
                raise UserError(f"unpacked, it is over the limit of {MAX_UNPACKED_MB} MB. Is it the export?")
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"it is no workbook that can be read ({error}). Export it again, or save the sheet as CSV."
        ) from None
    if sum(sheet.height * sheet.width for sheet in sheets) > MAX_CELLS:
        raise UserError(f"it has more than {MAX_CELLS:,} cells. Save the sheet with the students as CSV.")
    return [[[_text(cell) for cell in line] for line in sheet.to_python()] for sheet in sheets]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.5f}"  # 7.125 could be taken for thousands
    return f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime) else str(cell)
