"""Where a student's Python and libraries differ from the grader's in a way that can cost marks."""

import re
import sys
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version

REMEDY = "To match it, run `%pip install -r requirements.txt` in a cell and restart the kernel."
NO_PART_IN_MARKS = ("pytest", "psutil", "matplotlib")


def differences(graders: Mapping[str, str]) -> list[str]:
    """`graders` has the version of "python", and of each library."""
    notes = []
    python = graders.get("python")
    if python and sys.version_info[:2] > _series(python):
        ours, theirs = ("{}.{}".format(*series) for series in (sys.version_info, _series(python)))
        notes.append(
            f"Note: you have Python {ours}, and the grader has {theirs}. Avoid newer syntax, such as the "
            'same quotes inside an f-string (f"{d["k"]}") or def f[T](…).'
        )
    libraries = []
    for name, wanted in graders.items():
        if name != "python" and name not in NO_PART_IN_MARKS and (found := _installed(name)):
            libraries += [f"{name} {found} (the grader has {wanted})"] * (_series(found) != _series(wanted))
    if libraries:
        notes.append(f"Note: you have {', '.join(libraries)}. Code that works here may fail there. {REMEDY}")
    return notes


def _installed(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return ""


def _series(number: str) -> tuple[int, ...]:
    """A release that only mends faults, such as 2.4.6 after 2.4.5, makes no difference."""
    return tuple(map(int, re.findall(r"\d+", number)[:2]))
