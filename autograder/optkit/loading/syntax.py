"""A cell as Python statements: IPython's own syntax is translated, and an error costs only its own statement."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass

PYLAB = (
    "import numpy, matplotlib; from matplotlib import pyplot; np, plt = numpy, pyplot; from matplotlib.pyplot import *;"
    "from numpy.fft import *; from numpy.random import *; from numpy.linalg import *; from numpy import *"
)
# A line that Python refuses and one of these matches, and what it stands for.
MAGICS = {
    re.compile(r"(\s*(?:\w[\w, ]*=\s*)?)(?:%(?:time|prun)|time)[ \t]+(?:-\w[ \t]+)*(?=\S)"): r"\1",
    re.compile(r"(\s*)%?run[ \t]+(?:-\w[ \t]+)*['\"]?(?:[\w.]*/)*(\w+)\b.*"): r"\1from \2 import *",
    re.compile(r"(\s*)%%[A-Za-z].*"): r"\1raise SyntaxError('a %% command must be the first line of its cell')",
    re.compile(r"(\s*)%pylab\b.*"): rf"\1{PYLAB}",
    re.compile(
        r"(\s*)(?:% ?[A-Za-z]|![^=]|\?|[\w.*]+\?{1,2}\s*$|\w[\w, ]*=\s*[!%]|(?:pip3?|conda|cd|ls) ).*"
    ): r"\1pass",
}
PROMPT = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:| +\.\.\.:)(?: |$)", re.M)
EXPORTED_MAGIC = re.compile(
    r"""get_ipython\(\)\.run_line_magic\('(time|prun|run|pylab|%\w+)', (['"].{0,2000})\)$""", re.M
)
CELL_MAGIC = re.compile(r"\s*%%(\w+)")
OTHER_LANGUAGES = re.compile(r"bash|sh|script|html|HTML|javascript|js|latex|markdown|svg|writefile|file|sql|R|perl")
RUN_IN_PLACE = ("time", "capture", "prun")  # the cell magics that leave their cell's names behind
STATEMENT_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
UNFINISHED = re.compile(r"never closed|unterminated triple|unexpected EOF")
MAX_JOINS = 60  # of pieces of one statement: text in the first column of a string or a bracket
MAX_REPARSED = 500_000  # characters that translating one text may parse again, which keeps the time linear


@dataclass(frozen=True)
class Unparsed:
    line: int
    cause: str
    defines: str  # the name that the broken text starts to define, if any
    text: str = ""


@dataclass(frozen=True)
class Syntax:
    nodes: list[ast.stmt]
    unparsed: list[Unparsed]
    had_magic: bool = False
    runs: bool = True  # whether a kernel would run any of it for good


def parse(source: str) -> Syntax:
    source = EXPORTED_MAGIC.sub(_as_typed, source)
    magic = CELL_MAGIC.match(source)
    if magic and OTHER_LANGUAGES.fullmatch(magic[1]):
        return Syntax([], [], had_magic=True)
    if isinstance(nodes := _parse(source), list):
        return Syntax(nodes, [])
    python = source
    if magic:
        python = re.sub(r"%%.*", "", python, count=1)
    if PROMPT.match(python.lstrip()):  # pasted from a console
        python = PROMPT.sub("", python)
    python = _unindented(python)
    had_magic = bool(magic) or any(_translated(line) is not None for line in python.split("\n"))
    if isinstance(nodes := _parse_with_magics(python), list):
        return Syntax(nodes, [], had_magic, runs=not magic or magic[1] in RUN_IN_PLACE)
    return Syntax(*_parse_piecewise(python), had_magic, runs=False)


def _as_typed(call: re.Match[str]) -> str:
    """A line magic that nbconvert's export, or the kernel's history, has made a call of."""
    try:
        return f"%{call[1]} {ast.literal_eval(call[2])}".replace("\n", " ")
    except (SyntaxError, ValueError):
        return call[0]


def _unindented(source: str) -> str:
    """IPython takes the first line's indentation off every line that has it."""
    indent = re.match(r"(?:[ \t]*\n)*([ \t]*)", source)
    return textwrap.dedent(re.sub(rf"^{indent[1] if indent else ''}", "", source, flags=re.M))


def _parse(source: str) -> list[ast.stmt] | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body
    except SyntaxError as error:
        return error
    except ValueError as error:  # a null byte, in early releases of Python 3.11
        return SyntaxError(str(error))
    except (RecursionError, MemoryError):
        return SyntaxError("nested too deeply")


def _parse_with_magics(source: str) -> list[ast.stmt] | SyntaxError:
    """Translates only the lines that Python stumbles on: within a bracket or a string, a leading % is no magic."""
    lines = source.split("\n")
    parsed = _parse(source)
    for _ in range(1 + MAX_REPARSED // (len(source) + 1)):
        if isinstance(parsed, list) or not 0 < (parsed.lineno or 0) <= len(lines):
            break
        number = (parsed.lineno or 0) - 1
        python = _translated(lines[number])
        if python is None:
            break
        continues = python.endswith("pass") and lines[number].endswith("\\")
        lines[number] = python
        while continues and (number := number + 1) < len(lines):
            continues, lines[number] = lines[number].endswith("\\"), ""
        parsed = _parse("\n".join(lines))
    return parsed


def _translated(line: str) -> str | None:
    for magic, python in MAGICS.items():
        if match := magic.match(line[:2000]):
            return match.expand(python) + ("" if match.end() == 2000 else line[match.end() :])
    return None


def _parse_piecewise(source: str) -> tuple[list[ast.stmt], list[Unparsed]]:
    """Parses each top-level statement by itself."""
    lines = source.split("\n")
    starts = [n for n, line in enumerate(lines) if n == 0 or _starts_statement(line, lines[n - 1])]
    starts.append(len(lines))
    nodes: list[ast.stmt] = []
    unparsed = []
    piece, spare = 0, 20 * len(source)  # joining is rationed, which keeps the time linear
    while piece < len(starts) - 1:
        first, end = starts[piece], piece + 1
        text = "\n".join(lines[first : starts[end]])
        parsed = error = _parse_with_magics(text)
        while isinstance(parsed, SyntaxError) and UNFINISHED.search(parsed.msg) and spare > 0:
            end += 1
            if end == len(starts) or end - piece > MAX_JOINS:
                break
            joined = "\n".join(lines[first : starts[end]])
            parsed, spare = _parse_with_magics(joined), spare - len(joined)
        if isinstance(parsed, list):
            nodes += [ast.increment_lineno(node, first) for node in parsed]
            piece = end
        else:
            assert isinstance(error, SyntaxError)
            unparsed.append(_unparsed(text, first, error))
            piece += 1
    return nodes, unparsed


def _unparsed(text: str, lines_above: int, error: SyntaxError) -> Unparsed:
    name = re.search(r"^[ \t]*(?:def|class|type)[ \t]+(\w+)|\A(\w+)[ \t]*=", text, re.M)
    cause = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
    line = error.lineno or 1
    return Unparsed(
        lines_above + line, cause, name[1] or name[2] if name else "", "".join(text.split("\n")[line - 1 : line])
    )


def _starts_statement(line: str, previous: str) -> bool:
    return bool(STATEMENT_START.match(line)) and not previous.startswith("@")
