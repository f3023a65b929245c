"""Tables as spreadsheets save them, and as an LMS wants them back."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.lms.names import squashed
from optgrade.lms.records import RosterRow
from optgrade.lms.workbook import is_workbook, read_workbook

ABSENT = -1  # the index of a column that is not there: every line ends with an empty cell
GROUP = re.compile(r"(gr(ou|u|oe)pp?[aeo]?|team)(name)?|группа|مجموعة|المجموعة|小组|グループ")
SECTIONS = ("section", "sections", "section name")
PIN = "Handin"
ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.I)
# How a spreadsheet keeps a cell text, or shows a whole number.
WRAPPED = re.compile(r"""="(.*)"|'([-=+@\d].*)|(\d+)\.0""")

Table = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    lines: Table
    exact_header: Sequence[str] = ()  # untouched, for an LMS that compares it byte for byte

    def find(self, *titles: str) -> int:
        """The column with the first of these titles that is there, in any case or punctuation."""
        header = [squashed(title) for title in self.header]
        for title in map(squashed, titles):
            if title in header:
                return header.index(title)
        return ABSENT

    def find_like(self, pattern: re.Pattern[str]) -> int:
        """The first column whose title fits, once it is in lower case and without punctuation or spaces."""
        return next((index for index, title in enumerate(self.header) if pattern.fullmatch(squashed(title))), ABSENT)

    def columns_like(self, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
        """Those whose title fits as it stands."""
        return {index: match for index, title in enumerate(self.header) if (match := pattern.fullmatch(title))}

    def column(self, index: int) -> list[str]:
        return [line[index] for line in self.lines]

    def rows(self, id_columns: Sequence[int], name_columns: Sequence[int]) -> list[RosterRow]:
        """The lines that have an id, each student once."""
        pin, group, section = self.find(PIN), self.find_like(GROUP), self.find(*SECTIONS)
        rows: dict[object, RosterRow] = {}
        for cells in self.lines:
            written = [cells[index].lstrip("#") for index in id_columns]
            ids = tuple(dict.fromkeys(filter(None, written)))
            if not ids or cells == self.header:
                continue
            if ROUNDED.fullmatch(ids[0]):
                raise UserError(f"a spreadsheet has rounded an id to {ids[0]}. Export it again.")
            name = unicodedata.normalize("NFC", " ".join(cells[index] for index in name_columns if cells[index]))
            rows.setdefault((ids, name), RosterRow(ids, name, cells, cells[group], cells[pin], cells[section]))
        return list(rows.values())


def read_tables(data: bytes) -> list[Table]:
    """A text file's table, or a workbook's. Each has lines of one length.

    A line with no letter or digit is left out: it is empty, a rule, or the fence around a pasted list.
    """
    tables = []
    for table in read_workbook(data) if is_workbook(data) else [_read_text(data)]:
        lines = [line for line in table if any(map(str.isalnum, "".join(line)))]
        width = max(map(len, lines), default=0) + 1
        tables.append([line + [""] * (width - len(line)) for line in lines])
    return tables


def _read_text(data: bytes) -> Table:
    text = to_text(data).removeprefix("\ufeff")
    if not text.strip() or "\0" in text:
        raise UserError("it is empty, or not text. Export the grades as CSV.")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # Moodle puts whole essays in a cell
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_delimiter(text), skipinitialspace=True, strict=True)
    try:
        return list(reader)
    except csv.Error as error:
        raise UserError(f"its quotes do not pair up by line {reader.line_num}. Export it again.") from error


def _delimiter(text: str) -> str:
    sample = "\n".join(line[:2000] for line in text.splitlines()[:40])
    if not re.search(r"[;\t|]", sample):  # the usual case, which need not wait for the slow import
        return ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|")
    return (dialect and dialect.delimiter) or ","


def plain_cell(cell: str) -> str:
    cell = cell.removeprefix("\ufeff").strip()
    wrapped = WRAPPED.fullmatch(cell)
    return wrapped[wrapped.lastindex or 0] if wrapped else cell


def read_number(cell: str) -> float | None:
    """With either decimal mark. None for `1,000`, which is one or a thousand, and for what is no number."""
    cell = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", cell)).replace("٫", ".")
    if re.fullmatch(r"\d(\.\d+)?E[+-]?\d\d?", cell, re.I):
        return float(cell)
    number = re.fullmatch(r"(?P<whole>\d+|\d{1,3}(?:[.,]\d{3})+)(?:[.,](?P<fraction>\d+))?", cell)
    if not number or re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
        return None
    whole = re.sub("[.,]", "", number["whole"])
    return float(f"{whole}.{number['fraction'] or 0}")


def as_text(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_table(
    lines: Iterable[dict[str, str]], file: BinaryIO, *, delimiter: str, quoted: bool, encoding: str
) -> None:
    """Each line has its cells by header."""
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL)
    for number, line in enumerate(lines):
        if number == 0:
            writer.writerow(line.keys())
        writer.writerow(line.values())
    text.detach()
