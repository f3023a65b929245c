"""`optgrade new-term`. Values are replaced where they stand in grading.yml, so all else in it stays as typed."""

import json
import re
import secrets
from datetime import datetime, time, timedelta
from typing import Any

from ruamel.yaml import YAML

from optgrade.authoring import handout
from optgrade.dates import parse_date
from optgrade.errors import UserError
from optgrade.files import safe_name, write_atomically
from optgrade.model import config
from optgrade.model.course import Course
from optgrade.model.section import FILE, plain_key

END_OF_DAY = time(23, 59, 59)  # what a date with no time is read as


def new_term(course: Course, name: str, start: str) -> list[str]:
    old, name = course.config, name.strip()
    if not name or not name.isprintable():
        raise UserError("Give the term a name, such as 2027-autumn.")
    if name.casefold() == old.term.casefold():
        raise UserError(f"{old.term} is the current term. Give the new one another name.")
    if (marks := course.root / "results" / safe_name(name)).exists():
        raise UserError(f"There has been a term {name}: its marks are in {marks}. Give the new one another name.")
    try:
        first_day = parse_date(start, old.zone)
    except ValueError as error:
        raise UserError(f"--start: {error}.") from None

    shift: timedelta = first_day.date() - old.start.date()
    due = {key: _spelt(entry.due + shift) for key, entry in old.assignments.items() if entry.due}
    text = config.read_text(course.root)
    top = _children(YAML(typ="base").compose(text))
    values = {
        top["term"]: name if re.fullmatch(r"\w[\w.-]*", name) else json.dumps(name, ensure_ascii=False),
        top["start"]: _spelt(first_day),
        top["seed"]: secrets.token_hex(16),
    }
    values |= {_children(entry)["due"]: due[key.value] for key, entry in top["assignments"].value if key.value in due}
    text = _with_values(text, values)
    config.parse_config(text)  # before it takes the place of a file that works

    path = course.root / FILE
    mode = path.stat().st_mode
    write_atomically(path, text)
    path.chmod(mode)
    try:
        handout.build(Course(course.root), old.assignments)
    except UserError as error:
        raise UserError(f"{error}\n{FILE} is set for {name}. Put this right, then run `optgrade build`.") from None
    return [
        f"{name} starts on {first_day:%Y-%m-%d}, with a new secret seed and new hidden instances.",
        *(f"{key} is due {moment} ({old.zone})" for key, moment in due.items()),
        f"Check these dates in {FILE}, commit, and run `optgrade release`.",
    ]


def _children(mapping: Any) -> dict[str, Any]:
    return {plain_key(key.value): node for key, node in mapping.value}


def _with_values(text: str, values: dict[Any, str]) -> str:
    for node in sorted(values, key=lambda node: -node.start_mark.index):  # from the end, so that places hold
        start, end = node.start_mark.index, node.end_mark.index
        anchor = f"&{node.anchor} " if node.anchor else ""
        text = text[:start] + anchor + values[node] + text[start + len(text[start:end].rstrip()) :]
    return text


def _spelt(moment: datetime) -> str:
    """As the clock on the wall shows it, so that 23:59 stays 23:59 when summer time begins."""
    if moment.time() == END_OF_DAY:
        return f"{moment:%Y-%m-%d}"
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
