"""The master as text: its solutions, and the answers that can be made from it."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection

from optgrade.errors import UserError
from optkit.hints.known import Mistake

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
LOOKS_LIKE_A_MARKER = re.compile(r"^\s*#*\s*(b\w{3,5}|start|e\w{1,3})[\s_-]*s[ol]{1,2}\w*n\w*[\s#:.]*$|^\s*###", re.I)


def solution_lines(master: str, exercises: Collection[str]) -> list[str]:
    """The lines between the markers. Refuses a master whose stubs could keep part of a solution."""
    lines = master.split("\n")
    inside: set[int] = set()
    opened = 0
    for number, line in enumerate(lines, 1):
        if line.strip() == (END if opened else BEGIN):
            inside.update(range(opened, number + 1) if opened else ())
            opened = 0 if opened else number
        elif LOOKS_LIKE_A_MARKER.match(line) or "BEGIN SOLUTION" in line or "END SOLUTION" in line:
            expected = END if opened else BEGIN
            raise UserError(
                f"master.py, line {number}: {line.strip()!r} is misspelt or unbalanced. Expected {expected}."
            )
        elif opened and line.startswith("# %%"):
            break
    if opened:
        raise UserError(f"master.py, line {opened}: this {BEGIN} has no {END} in its cell. Add one.")
    for name in exercises:
        function = _function(master, name)
        for statement in function.body[ast.get_docstring(function) is not None :]:
            if not {statement.lineno, statement.end_lineno} <= inside:
                raise UserError(f"master.py, line {statement.lineno}: put all of {name}'s body between the markers.")
    return [lines[number - 1] for number in sorted(inside) if lines[number - 1].strip() not in (BEGIN, END)]


def with_mistake(master: str, mistake: Mistake) -> str:
    function = _function(master, mistake.exercise)
    lines = master.split("\n")
    own = lines[function.lineno - 1 : function.end_lineno]
    if ast.get_docstring(function) is not None:  # which may well repeat the code
        docstring = function.body[0]
        del own[docstring.lineno - function.lineno : (docstring.end_lineno or 0) - function.lineno + 1]
    text = "\n".join(own)
    for old, new in mistake.edits.items():
        if text.count(old) != 1:
            raise UserError(
                f"mistakes.py: {old!r} occurs {text.count(old)} times in the master's {mistake.exercise}. "
                "Make it match exactly once."
            )
        text = text.replace(old, new)
    lines[function.lineno - 1 : function.end_lineno] = [text]
    return "\n".join(lines)


def right_answers(source: str, exercises: Collection[str]) -> dict[str, list[str]]:
    """By exercise, the names in right_answers.py of the form `exercise__label`."""
    found = defaultdict(list)
    for name, exercise in re.findall(r"^(?:def )?((\w+?)__\w+)(?:\(| = )", source, re.M):
        if exercise not in exercises:
            raise UserError(f"right_answers.py: {name} starts with no exercise's name. Rename it.")
        found[exercise].append(name)
    return found


def with_right_answers(master: str, source: str, choice: dict[str, str]) -> str:
    """The master's own definitions are taken out, or the grader would fall back on them."""
    lines = master.split("\n")
    for function in (_function(master, exercise) for exercise in choice):
        for number in range(function.lineno - 1, function.end_lineno or 0):
            lines[number] = ""
    return "\n".join([*lines, source, *(f"{exercise} = {name}" for exercise, name in choice.items())])


def _function(master: str, name: str) -> ast.FunctionDef:
    try:
        body = ast.parse(master).body
    except SyntaxError as error:
        raise UserError(f"master.py, line {error.lineno}: {error.msg}.") from None
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return node
    raise UserError(f"master.py does not define {name}, which grading.yml lists. Add it there, or remove it here.")
