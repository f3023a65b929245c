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
    listed, place = _assignments(text)
    indent = " " * (listed[0][0].start_mark.column if listed else 2)
    added = ["", f"{indent}{name}:", *(f"{indent}  {line}" for line in entry)]
    return _with_lines(text, slice(place.stop, place.stop), added)


def without_assignments(text: str) -> str:
    return _with_lines(text, _assignments(text)[1], [])


def _assignments(text: str) -> tuple[Any, slice]:
    """Their nodes, and their lines below `assignments:`."""
    top, lines = YAML(typ="base").compose(text), text.splitlines()
    key, listed = next(pair for pair in top.value if plain_key(pair[0].value) == "assignments")
    if getattr(listed, "flow_style", False):
        raise UserError(f"{FILE}: write each assignment on lines of its own, so that one can be added below them.")
    end = listed.end_mark.line + (listed.end_mark.column > 0)
    while not lines[end - 1].strip() or lines[end - 1].startswith("#"):  # these belong to the next key
        end -= 1
    return listed.value, slice(key.start_mark.line + 1, end)


def _with_lines(text: str, place: slice, new: list[str]) -> str:
    lines, newline = text.splitlines(), "\r\n" if "\r\n" in text else "\n"
    lines[place] = new
    return newline.join(lines) + newline


def save(course: Path, text: str) -> None:
    """The file keeps its permissions, as it holds the seed."""
    path = (course / FILE).resolve()
    mode = path.stat().st_mode
    write_atomically(path, text)
    path.chmod(mode)
