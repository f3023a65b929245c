"""Tables as spreadsheets save them, and as an LMS wants them back."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.lms.names import squashed
from optgrade.lms.records import RosterRow

ABSENT = -1  # the index of a column that is not there: every line ends with an empty cell
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
GROUP = re.compile(r"(gr(ou|u|oe)pp?[aeo]?|team)(name)?")
SECTIONS = ("section", "sections", "section name")
PIN = "Handin"


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    lines: list[list[str]]

    def find(self, *titles: str) -> int:
        """The column with the first of these titles that is there, in any case or punctuation."""
        header = [squashed(title) for title in self.header]
        return next((header.index(key) for key in map(squashed, titles) if key in header), ABSENT)

    def rows(self, ids: Iterable[int], names: Iterable[int]) -> list[RosterRow]:
        """The lines that have an id, each student once."""
        ids, names, pin = list(ids), list(names), self.find(PIN)
        group = next((i for i, title in enumerate(self.header) if GROUP.fullmatch(squashed(title))), ABSENT)
        section = self.find(*SECTIONS)
        rows: dict[object, RosterRow] = {}
        for cells in self.lines:
            known = tuple(dict.fromkeys(filter(None, (cells[i].lstrip("#") for i in ids))))
            name = " ".join(filter(None, (cells[i] for i in names)))
            if known and cells != self.header:
                if re.fullmatch(r"\d[.,]\d+E\+\d+", known[0], re.I):
                    raise UserError(f"a spreadsheet has rounded an id to {known[0]}. Export it again.")
                row = RosterRow(known, name, cells, cells[group], cells[pin], section=cells[section])
                rows.setdefault((known, name), row)
        return list(rows.values())


def read_lines(data: bytes) -> list[list[str]]:
    """The lines that are not empty, all of one length."""
    import clevercsv

    if data.startswith(WORKBOOKS):
        raise UserError("it is a workbook or a zip. Export the grades as CSV, or save the sheet as CSV.")
    if not (text := to_text(data)).strip() or "\0" in text:
        raise UserError("it is empty, or not text. Export the grades as CSV.")
    sample = "\n".join(line[:2000] for line in text.splitlines()[:40])
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # Moodle puts whole essays in a cell
    delimiter = (dialect and dialect.delimiter) or ","
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = [line for cells in reader if any(line := [_plain(cell) for cell in cells])]
    except csv.Error as error:
        raise UserError(f"its quotes do not pair up by line {reader.line_num}. Export it again.") from error
    width = max(map(len, lines), default=0) + 1
    return [line + [""] * (width - len(line)) for line in lines]


def _plain(cell: str) -> str:
    """Without the wrapping that keeps a cell text in a spreadsheet, or makes a whole number a decimal."""
    cell = unicodedata.normalize("NFC", cell).removeprefix("\ufeff").strip()
    wrapped = re.fullmatch(r"""="(.*)"|'([-=+@\d].*)|(\d+)\.0""", cell)
    return wrapped[wrapped.lastindex or 0] if wrapped else cell


def read_number(cell: str) -> float | None:
    """With either decimal mark. None for `1,000`, which is one or a thousand, and for what is no number."""
    cell = re.sub(r"[\s']", "", cell)
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[.,]\d{3})+)(?:[.,](\d+))?", cell)
    if not number or re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
        return None
    return float(f"{re.sub('[.,]', '', number[1])}.{number[2] or 0}")


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_table(lines: Iterable[dict[str, str]], file: BinaryIO, *, quoted: bool, encoding: str) -> None:
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL)
    for number, line in enumerate(lines):
        writer.writerows([line.values()] if number else [line.keys(), line.values()])
    text.detach()
