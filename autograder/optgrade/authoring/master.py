"""A pack's master.py: its solutions, and the right and wrong answers that can be made from it.

It has all of an assignment's masters, as one script.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from optgrade.authoring import names
from optgrade.authoring.markers import split
from optgrade.errors import UserError
from optgrade.model.course import Pack
from optgrade.notebooks import CELL_MARKER, NotebookCell, as_script, read_script

if TYPE_CHECKING:  # it brings in NumPy, which `grade` imports only once the warm process is under way
    from optkit.hints.known import Mistake

NOTEBOOK = "# notebook: "  # begins each master, where there are several
CHECK_CALL = re.compile(r"""^check\(["'](\w+)["']\)""", re.M)


def joined_master(masters: Mapping[str, Sequence[NotebookCell]]) -> str:
    headings = {name: f"{NOTEBOOK}{name}\n" if len(masters) > 1 else "" for name in masters}
    return "".join(headings[name] + as_script(cells) for name, cells in masters.items())


def as_files(pack: Pack, master: str) -> list[tuple[str, bytes]]:
    """A master, edited or not, as a submission: a script for each notebook."""
    scripts = zip(pack.notebooks, _scripts(master), strict=True)
    return [(f"{notebook.name}.py", script.encode()) for notebook, script in scripts]


def code_cells(script: str) -> list[NotebookCell]:
    """Cell by cell, an edited master is quicker to read: the cells that stay the same are compiled only once."""
    return [cell for cell in read_script(script) if cell.kind == "code"]


def empty_answers(pack: Pack) -> list[tuple[str, bytes]]:
    """A submission whose functions return None, and whose values are None."""
    files = []
    for notebook in pack.notebooks:
        lines = [
            f"{name} = None\n" if name in notebook.values else f"def {name}(*args, **kwargs):\n    return None\n"
            for name in filter(str.isidentifier, notebook.exercises)
        ]
        files += [(f"{notebook.name}.py", "".join(lines).encode())] if lines else []
    return files


def solutions(master: str) -> list[list[str]]:
    """The lines of each solution."""
    found = []
    for cell in read_script(master):
        parts = split(cell.source, lambda line: "master.py", code=cell.kind == "code")
        found += [part.lines for part in parts if part.is_solution]
    return found


def solution_lines(master: str) -> list[str]:
    return [line for lines in solutions(master) for line in lines]


def with_mistake(master: str, mistake: "Mistake") -> str:
    lines = master.split("\n")
    first, last, docstrings = _extent_in(master, mistake.exercise)
    text = "\n".join(lines[number - 1] for number in range(first, last + 1) if number not in docstrings)
    for old, new in mistake.edits.items():
        if text.count(old) != 1:
            raise UserError(
                f"mistakes.py: {old!r} occurs {text.count(old)} times in the master's {mistake.exercise}. "
                "Make it match exactly once."
            )
        text = text.replace(old, new)
    lines[first - 1 : last] = [text]
    return "\n".join(lines)


def right_answers(source: str, exercises: Collection[str]) -> dict[str, list[str]]:
    """By exercise, the names in right_answers.py of the form `exercise__label`."""
    found = defaultdict(list)
    for name, exercise in re.findall(r"^(?:def |class )?((\w+?)__\w+)(?:\(|:| = )", source, re.M):
        if exercise not in exercises:
            raise UserError(f"right_answers.py: {name} starts with no exercise's name. Rename it.")
        found[exercise].append(name)
    return found


def with_right_answers(master: str, source: str, choice: dict[str, str]) -> str:
    """The master with other answers from `source`: by exercise, `choice` names one.

    A function or class of the master's is taken out, or the grader would fall back on it. A value is set again.
    """
    others, body = ast.parse(source).body, ast.parse(master).body
    edits = []
    for exercise, name in choice.items():
        first, last, _ = _extent(master, body, exercise)
        definitions = [node for node in body if isinstance(node, names.DEFINITIONS) and node.name == exercise]
        decorators = [line.lineno for node in definitions for line in node.decorator_list]
        start = min([first, *decorators]) - 1 if definitions else last
        edits.append((start, last, [*map(ast.unparse, names.needed_for([name], others)), f"{exercise} = {name}"]))
    lines = master.split("\n")
    for start, end, answer in sorted(edits, reverse=True):  # from the end, so that places hold
        lines[start:end] = answer
    return "\n".join(lines)


def _scripts(master: str) -> list[str]:
    return re.split(f"^(?={NOTEBOOK})", master, flags=re.M)[1:] if master.startswith(NOTEBOOK) else [master]


@lru_cache(maxsize=64)  # an exercise has many mistakes
def _extent_in(master: str, exercise: str) -> tuple[int, int, set[int]]:
    return _extent(master, ast.parse(master).body, exercise)


def _extent(master: str, body: list[ast.stmt], exercise: str) -> tuple[int, int, set[int]]:
    """The first and last line of an exercise's answer, and the lines of docstrings, which may well repeat the code.

    That is a function or a class, or the cell that solves a value, or else the last solved cell above its check.
    """
    lines = master.split("\n")
    starts = [1, *(number for number, line in enumerate(lines, 1) if CELL_MARKER.fullmatch(line)), len(lines) + 1]
    cells = [range(start, end) for start, end in pairwise(starts)]
    solved = [cell for cell in cells if any("SOLUTION" in lines[number - 1] for number in cell)]
    binding = [node for node in body if exercise in names.bound(node)]
    for node in sorted(binding, key=lambda node: not any(node.lineno in cell for cell in solved)):
        if isinstance(node, names.DEFINITIONS):
            return node.lineno, node.end_lineno or node.lineno, _docstring_lines(node)
        cell = next(cell for cell in cells if node.lineno in cell)
        return cell[0], _last_line_before_check(lines, cell), set()
    checked = next((n for n, line in enumerate(lines, 1) if CHECK_CALL.findall(line) == [exercise]), 0)
    if above := [cell for cell in solved if cell[0] < checked]:
        return above[-1][0], above[-1][-1], set()
    raise UserError(f"mistakes.py: the master has no answer to {exercise}. Name an exercise that has checks.")


def _last_line_before_check(lines: list[str], cell: range) -> int:
    return next((number - 1 for number in cell if lines[number - 1].startswith(("check(", NOTEBOOK))), cell[-1])


def _docstring_lines(definition: ast.AST) -> set[int]:
    documented = [node for node in ast.walk(definition) if isinstance(node, names.DEFINITIONS)]
    docstrings = [node.body[0] for node in documented if ast.get_docstring(node) is not None and node.body[1:]]
    return {line for node in docstrings for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)}
