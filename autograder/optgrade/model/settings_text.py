"""Edits to grading.yml. Values are replaced where they stand, so all else in the file stays as typed."""

import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from optgrade.errors import UserError
from optgrade.files import write_atomically
from optgrade.model.section import FILE, plain_key


def top_nodes(text: str) -> dict[str, Any]:
    return children(YAML(typ="base").compose(text))


def children(mapping: Any) -> dict[str, Any]:
    """A mapping's nodes, by key. An empty section has none."""
    return {plain_key(key.value): node for key, node in mapping.value or ()}


def scalar(text: str) -> str:
    return text if re.fullmatch(r"\w[\w.-]*", text) else json.dumps(text, ensure_ascii=False)


def with_values(text: str, values: dict[Any, str]) -> str:
    for node in sorted(values, key=lambda node: -node.start_mark.index):  # from the end, so that places hold
        start, end = node.start_mark.index, node.end_mark.index
        anchor = f"&{node.anchor} " if node.anchor else ""
        text = text[:start] + anchor + values[node] + text[start + len(text[start:end].rstrip()) :]
    return text


def with_assignment(text: str, name: str, entry: list[str]) -> str:
    """Adds an assignment below the last one. `entry` has the lines under its name."""
    assignments = top_nodes(text)["assignments"]
    if getattr(assignments, "flow_style", False):
        raise UserError(f"{FILE}: write each assignment on lines of its own, so that one can be added below them.")
    lines = text.splitlines()
    indent = " " * (assignments.value[0][0].start_mark.column if assignments.value else 2)
    end = assignments.end_mark.line + (assignments.end_mark.column > 0)
    while not lines[end - 1].strip() or lines[end - 1].startswith("#"):  # these belong to the next key
        end -= 1
    lines[end:end] = ["", f"{indent}{name}:", *(f"{indent}  {line}" for line in entry)]
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join(lines) + newline


def without_assignments(text: str) -> str:
    emptied = with_values(text, {top_nodes(text)["assignments"]: ""})
    return re.sub(r"(?m)^ +(\r?\n|\Z)", "", emptied)  # the indentation of the first one


def save(course: Path, text: str) -> None:
    """The file keeps its permissions, as it holds the seed."""
    path = (course / FILE).resolve()
    mode = path.stat().st_mode
    write_atomically(path, text)
    path.chmod(mode)
