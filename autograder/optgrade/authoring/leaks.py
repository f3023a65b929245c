"""The last look at what students get, for anything that should have stayed in solutions/ or grading.yml.

It guards against a slip, such as a pasted line. It cannot recognise an answer that was put in other words.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from optgrade.authoring.master import solution_lines, solutions, with_mistake
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Pack
from optkit import MANIFEST

TELLING_TOKENS = 12  # with fewer, as in `return path` or `for _ in range(steps):`, a line could be anyone's
TELLING_SEED = 8  # characters; a shorter seed may turn up in data by chance
PRIVATE_FILES = {"hidden_checks.py": "a hidden check", "right_answers.py": "a right answer"}


def find_leaks(files: Mapping[str, bytes], pack: Pack, seed: str) -> list[str]:
    secrets = {_squashed(text): label for text, label in _secrets(pack, seed)}
    texts = {name: _squashed(_decoded(name, content)) for name, content in files.items()}
    return [f"{name} holds {label}" for name, text in texts.items() for key, label in secrets.items() if key in text]


def _secrets(pack: Pack, seed: str) -> Iterator[tuple[str, str]]:
    """Each text to look for, and what to call it."""
    yield seed if len(seed) >= TELLING_SEED else f"seed: {seed}", "the seed"
    master = pack.sources["master.py"]
    for mistake in Assignment(pack).mistakes:
        changed = [line for line in with_mistake(master, mistake).split("\n") if line not in master]
        edits = [f"{{{old}: {new}" for old, new in list(mistake.edits.items())[:1]]  # as mistakes.py spells it
        for text in [*filter(_is_telling, map(_code, changed)), *edits]:
            yield text, f"the edit of the known mistake {mistake.hint!r}"
    lines = [code for line in solution_lines(master) if (code := _code(line))]
    for line in filter(_is_telling, lines):
        yield line, f"the solution line `{line}`"
    for solution in solutions(master):  # short lines tell too, when they all come together
        statements = [line for line in map(_code, solution) if line]
        if len(statements) > 1 and _is_telling("\n".join(statements)):
            label = f"the solution that begins with `{statements[0]}`"
            yield "\n".join(solution), label
            yield "\n".join(statements), label
    for file, kind in PRIVATE_FILES.items():
        for function in _functions(pack.sources.get(file, "")):
            if _is_telling(body := _body(pack.sources[file], function)):
                yield body, f"{kind}, {function.name}"


def _functions(source: str) -> list[ast.FunctionDef]:
    return [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]


def _body(source: str, function: ast.FunctionDef) -> str:
    statements = function.body[ast.get_docstring(function) is not None :]
    return "\n".join(source.split("\n")[statements[0].lineno - 1 : function.end_lineno]) if statements else ""


def _code(line: str) -> str:
    return re.sub(r"(^|\s)#.*", "", line).strip()


def _is_telling(code: str) -> bool:
    return len(re.findall(r"\w+|\S", code)) >= TELLING_TOKENS


def _squashed(text: str) -> str:
    """The same whatever the spacing, the quotes, or the marks that make it a comment."""
    return re.sub(r"""[\s\0"'#`]""", "", text)


def _decoded(name: str, content: bytes) -> str:
    text = content.decode(errors="ignore")
    with suppress(ValueError):
        if name.endswith((".json", ".ipynb")):
            document = json.loads(text)
            if name.endswith(MANIFEST):  # hints are there to be read
                document["mistakes"] = [cases for known in document["mistakes"].values() for _, cases in known]
            return "\n".join(_strings(document))
    return text


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)
    else:
        yield str(value)
