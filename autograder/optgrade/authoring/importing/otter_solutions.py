"""otter's markers in a cell's code, rewritten as ours. Students get the same stubs as from `otter assign`."""

import re
from typing import Any

from msgspec.structs import replace

from optgrade.authoring.importing.imported import Imported, indent_of, plain_line, prompt_block, solution_block
from optgrade.authoring.lesson import line_prompt
from optgrade.errors import UserError
from optgrade.notebooks import NotebookCell, as_python, parse

IGNORED = re.compile(r"^\s*#\s*BEGIN\s*IGNORE.*?# END IGNORE[ \t]*$\n?|^[^\n]*# IGNORE[ \t]*$\n?", re.M | re.S)
GRADER = re.compile(r"^(import otter|grader = otter\.Notebook\(.*|grader\.(check|check_all|export|to_pdf)\(.*\))\s*$")
SOLVED_LINE = re.compile(r"(.*?)\s*# ?SOLUTION")
DROPPED_LINE = re.compile(r"(.*?)\s*# (SOLUTION NO PROMPT|SEED)\s*$")


def with_our_markers(cell: NotebookCell, settings: dict[str, Any], imported: Imported) -> NotebookCell:
    source = IGNORED.sub("", cell.source)
    if cell.kind == "code":
        if variable := settings["seed"].get("variable"):
            value = settings["seed"].get("student_value")
            source = re.sub(rf"^(\s*{re.escape(variable)})\s*=.*", rf"\1 = {value}", source, flags=re.M)
        if re.search(r"otter\.(assign|plugins)|\bgrader\.\w+_plugin", source):
            imported.notes.append(f"The cell that begins with {source[:40]!r} calls an otter plugin.")
        source = "\n".join(_converted([line for line in source.split("\n") if not GRADER.match(line)]))
    tags = [tag for tag in cell.metadata.get("tags", []) if not tag.startswith("otter")]
    return replace(cell, source=source, metadata={"tags": tags} if tags else {})


def _converted(lines: list[str]) -> list[str]:
    converted: list[str] = []
    rest = iter(lines)

    def until(marker: str) -> list[str]:
        inside: list[str] = []
        for line in rest:
            if line.rstrip().endswith(marker):
                return inside
            inside.append(line)
        raise UserError(f"`{marker}` is missing from the cell that begins with {lines[0]!r}.")

    for line in rest:
        indent = indent_of(line)
        if begin := re.match(r"\s*# BEGIN SOLUTION( NO PROMPT)?", line):
            solution = [plain_line(_unmarked(inner)) for inner in until("# END SOLUTION")]
            converted += solution_block(solution, indent, [] if begin[1] else [f"{indent}# ..."])
        elif line.rstrip().endswith("# BEGIN PROMPT"):
            converted += prompt_block([_commented(inner) for inner in until("# END PROMPT")], indent)
        elif dropped := DROPPED_LINE.match(line):
            converted += solution_block([dropped[1]], indent, [])
        elif (solved := SOLVED_LINE.match(line)) and _is_statement(solved[1]):
            converted.append(f"{solved[1]}  # SOLUTION")
        elif solved:  # part of a statement, which needs its prompt spelt out
            converted += solution_block([solved[1]], indent, [_commented(indent + line_prompt(solved[1]))])
        else:
            converted.append(plain_line(line))
    return converted


def _unmarked(line: str) -> str:
    marked = DROPPED_LINE.match(line) or SOLVED_LINE.match(line)
    return marked[1] if marked else line


def _commented(line: str) -> str:
    return f"{indent_of(line)}# {line.lstrip()}"


def _is_statement(line: str) -> bool:
    tree = parse(as_python(line.strip()))
    return bool(tree and tree.body) and not line.endswith(",")
