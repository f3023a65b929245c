"""A file's cells of code, as Python that parses."""

import ast
import json
import re
import textwrap
import warnings
from dataclasses import dataclass

MAGIC = re.compile(r"^([ \t]*)(?:%{1,2}[A-Za-z]|![^=]|\?|[\w.]+\?{1,2}$|\w+\s*=\s*[!%]|pip3? install ).*", re.M)
TIMED = re.compile(r"^([ \t]*)%time[ \t]+", re.M)
RUN = re.compile(r"^([ \t]*)%run[ \t]+(?:-i[ \t]+)?['\"]?(?:[\w.]*/)*(\w+)\b.*", re.M)
PROMPT = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:| +\.\.\.:)(?: |$)", re.M)
FOREIGN_CELL = re.compile(r"\s*%%(bash|sh|script|html|javascript|js|latex|markdown|svg|writefile|file)\b")
WRITEFILE = re.compile(r"\s*%%(?:write)?file\s+(\S+\.py)\s*\n")
STATEMENT_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
UNFINISHED = re.compile(r"never closed|unterminated triple|unexpected EOF")
MAX_JOINS = 60  # of pieces of one statement: text in the first column of a string or a bracket


@dataclass(frozen=True)
class Cell:
    label: str  # "cell 12", or the name of a .py file
    source: str


@dataclass(frozen=True)
class Unparsed:
    line: int
    cause: str
    defines: str  # the function that the broken text starts to define, if any


def notebook_cells(text: str) -> list[Cell]:
    """The code cells, whatever the metadata says. Raises ValueError if this is no notebook."""
    try:
        sources = [(cell.get("cell_type", "code"), cell.get("source") or "") for cell in json.loads(text)["cells"]]
        return [
            Cell(f"cell {number}", _tidy(source if isinstance(source, str) else "".join(source)))
            for number, (kind, source) in enumerate(sources, 1)
            if kind == "code"
        ]
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("it has no list of cells") from error


def script_cells(name: str, text: str) -> list[Cell]:
    return [Cell(name, _tidy(text))]


def _tidy(source: str) -> str:
    text = source.encode(errors="replace").decode().lstrip("\ufeff").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def written_files(cells: list[Cell]) -> dict[str, list[Cell]]:
    """The modules that `%%writefile` cells would have made."""
    found = ((WRITEFILE.match(cell.source), cell) for cell in cells)
    return {match[1]: script_cells(match[1], cell.source[match.end() :]) for match, cell in found if match}


def parse(source: str) -> tuple[list[ast.stmt], list[Unparsed], bool]:
    """The statements that parse, those that do not, and whether notebook commands were left out."""
    if FOREIGN_CELL.match(source):
        return [], [], True
    whole = _parse(source)
    if isinstance(whole, list):
        return whole, [], False
    python = PROMPT.sub("", source) if PROMPT.match(source.lstrip()) else source  # pasted from a console
    python = MAGIC.sub(r"\1pass", RUN.sub(r"\1from \2 import *", TIMED.sub(r"\1", python)))
    whole = _parse(textwrap.dedent(python))
    statements, unparsed = (whole, []) if isinstance(whole, list) else _parse_piecewise(python)
    return statements, unparsed, python != source


def _parse(source: str) -> list[ast.stmt] | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError):
        return SyntaxError("nested too deeply")


def _parse_piecewise(source: str) -> tuple[list[ast.stmt], list[Unparsed]]:
    """Parses each top-level statement by itself, so that one error costs only its own statement."""
    lines = source.split("\n")
    starts = [n for n, line in enumerate(lines) if n == 0 or _starts_statement(line, lines[n - 1])]
    starts.append(len(lines))
    statements: list[ast.stmt] = []
    unparsed = []
    piece, spare = 0, 20 * len(source)  # joining is rationed, which keeps the time linear
    while piece < len(starts) - 1:
        first, end = starts[piece], piece + 1
        text = "\n".join(lines[first : starts[end]])
        parsed = error = _parse(text)
        while isinstance(parsed, SyntaxError) and UNFINISHED.search(parsed.msg) and spare > 0:
            end += 1
            if end == len(starts) or end - piece > MAX_JOINS:
                break
            joined = "\n".join(lines[first : starts[end]])
            parsed, spare = _parse(joined), spare - len(joined)
        if isinstance(parsed, list):
            statements += [ast.increment_lineno(node, first) for node in parsed]
            piece = end
        else:
            assert isinstance(error, SyntaxError)
            name = re.search(r"^\s*def\s+(\w+)", text, re.M)
            cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
            unparsed.append(Unparsed(first + (error.lineno or 1), cause, name[1] if name else ""))
            piece += 1
    return statements, unparsed


def _starts_statement(line: str, previous: str) -> bool:
    return bool(STATEMENT_START.match(line)) and not previous.startswith("@")
