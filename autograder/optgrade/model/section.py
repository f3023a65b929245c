"""Reading one section of grading.yml. A mistake is reported with its key and the remedy."""

import difflib
import math
import re
from collections.abc import Callable, Collection
from typing import Any, NoReturn, TypeVar

from optgrade.errors import UserError

FILE = "grading.yml"
T = TypeVar("T")


def plain_key(key: str) -> str:
    """`Grace minutes` and `grace-minutes` are `grace_minutes`."""
    return re.sub(r"[\s-]+", "_", key.strip().lower())


class Section:
    def __init__(self, items: Any, path: str, keys: Collection[str] | None = None) -> None:
        self.path = path
        if items and not isinstance(items, dict):
            self.fail("", "should hold `key: value` lines, indented alike")
        self.items: dict[str, Any] = {}
        for key, value in (items or {}).items():
            known = plain_key(str(key)) if keys else str(key)
            if keys and known not in keys:
                self.fail(str(key), f"unknown key. {_suggest(known, keys)}")
            if known in self.items:
                self.fail(known, "is given twice. Keep one")
            self.items[known] = value

    def fail(self, key: str, problem: str) -> NoReturn:
        place = ".".join(filter(None, [self.path, key])) or "the file"
        raise UserError(f"{FILE}: {place}: {problem}{'' if problem.endswith('?') else '.'}")

    def section(self, key: str, keys: Collection[str] | None = None) -> "Section":
        return Section(self.items.get(key), f"{self.path}.{key}".lstrip("."), keys)

    def value(self, key: str, parse: Callable[[str], T], default: T | None = None) -> T:
        text = self.items.get(key, "")
        if not isinstance(text, str):
            self.fail(key, "should be a single value")
        if not text.strip():
            return self.fail(key, f"is missing. Add `{key}:` with a value") if default is None else default
        try:
            return parse(text.strip())
        except ValueError as error:
            self.fail(key, str(error))

    def optional(self, key: str, parse: Callable[[str], T]) -> T | None:
        return self.value(key, parse) if self.items.get(key) else None

    def names(self, key: str, choices: Collection[str] | None = None) -> tuple[str, ...]:
        value = self.items.get(key) or []
        names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            self.fail(key, "should be a list of names, such as [one, two]")
        for name in names:
            if choices is not None and name not in choices:
                self.fail(key, f"there is no exercise {name}. {_suggest(name, choices)}")
        return tuple(names)


def _suggest(word: str, choices: Collection[str]) -> str:
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(choices)}"


def parse_number(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d*|,\d{1,2})?|\.\d+", text) or not math.isfinite(float(text.replace(",", "."))):
        raise ValueError(f"{text!r} should be a number from 0 up, with no unit or thousands mark, such as 7.5")
    return float(text.replace(",", "."))


def parse_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise ValueError(f"{text!r} should be a whole number, such as 2")
    return int(text)


def parse_positive(text: str) -> float:
    if parse_number(text) == 0:
        raise ValueError("should be more than 0")
    return parse_number(text)


def parse_points(text: str) -> float:
    if round(parse_number(text), 2) != parse_number(text):
        raise ValueError(f"{text!r} should have at most two decimals")
    return parse_number(text)


def parse_signed_points(text: str) -> float:
    """Word processors and phones turn a hyphen into a dash or a minus sign."""
    sign, amount = (text[0], text[1:].strip()) if text.startswith(tuple("+-−–")) else ("+", text)
    try:
        points = parse_points(amount)
    except ValueError:
        raise ValueError(f"{text!r} should be a number with at most two decimals, such as 2 or -0.5") from None
    return points if sign == "+" else 0 - points


def parse_percent(text: str) -> float:
    if (number := parse_number(text.removesuffix("%").strip())) > 100:
        raise ValueError("should be a percentage from 0 to 100")
    return number


def parse_flag(text: str) -> bool:
    if text.lower() not in ("true", "yes", "false", "no"):
        raise ValueError(f"{text!r} should be true or false")
    return text.lower() in ("true", "yes")
