"""Names and ids, reduced to what survives an LMS, a file system and a spreadsheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")
UNUSUAL = re.compile(r"[^a-z0-9 ]")


def words(text: str) -> list[str]:
    """Without case or punctuation. Accents stay, as they can be all that tells two people apart."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return UNUSUAL.sub(lambda char: char[0] if unicodedata.category(char[0])[0] in "LMN" else " ", text).split()


def squashed(text: str) -> str:
    """Only its letters and digits, in lower case."""
    return "".join(words(text))


def name_keys(name: str) -> set[str]:
    """The name with the family name first or last, wherever it begins."""
    parts = words(name)[:12]
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def id_key(text: str) -> str:
    """Spreadsheets drop leading zeros, and people change case."""
    return LEADING_ZEROS.sub("", unicodedata.normalize("NFC", text).casefold())


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return dict(groups)


def indexed(items: Iterable[Item], keys: Callable[[Item], Iterable[str]]) -> dict[str, list[Item]]:
    """Each item under every one of its keys that is not empty."""
    return grouped((key, item) for item in items for key in set(keys(item)) if key)


def listed(names: Sequence[str], limit: int = 10) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
