"""A class with no LMS: each file or sub-folder is one student."""

import re
from dataclasses import replace
from itertools import islice

from optgrade.lms.names import grouped, words
from optgrade.lms.records import Download
from optgrade.lms.system import FILES_SAMPLED, Context, Folder
from optgrade.model.submissions import Submission

# Only known extensions come off twice, so that `j.smith.py` and `j.li.py` stay two students.
EXTENSIONS = re.compile(r"(?<=.)(\.(ipynb|py|txt|json|html?|pdf|zip|tar))*\.[^.]+$", re.I)
VERSION = re.compile(r"(copy|of|final|old|new|draft|backup|stub|original|solved|solutions?|untitled|v)?\d{0,2}")
MOST_VERSIONS = 4  # of the answers in one student's zip
MOST_WRAPPERS = 8


def student_id(file_name: str) -> str:
    return EXTENSIONS.sub("", file_name)


def plain_class(folder: Folder) -> Download:
    files, strays = [], []
    for entry in folder.entries:
        top, _, rest = entry.name.partition("/")
        if top in ("", "..") or (entry.unsafe and top.endswith(":")):
            strays.append(entry.name)
        else:
            files.append((top, replace(entry, name=rest)) if rest else (student_id(top), entry))
    return Download([(Submission(id, ""), entries) for id, entries in grouped(files).items()], strays)


def zipped_class(folder: Folder, context: Context) -> Download | None:
    """None if the zip is one student's work."""
    beside: list[str] = []
    for _ in range(MOST_WRAPPERS):
        items = islice(folder.items().items(), FILES_SAMPLED)
        worked = list(islice((name for name, files in items if context.is_work(files)), MOST_VERSIONS + 1))
        if len(worked) != 1 or not (inner := folder.inside(worked[0])).entries:
            break
        beside += [entry.name for entry in folder.entries if not entry.name.startswith(f"{inner.name}/")]
        folder = inner
    files = {entry.name for entry in folder.entries}
    people = {student_id(name) if name in files else name for name in worked if not _is_version(name, context)}
    if len(people) < 2 and len(worked) <= MOST_VERSIONS:
        return None
    download = plain_class(folder)
    return Download(download.submissions, beside + download.strays)


def _is_version(name: str, context: Context) -> bool:
    """Whether a name such as `descent (1).ipynb` says nothing about who wrote it."""
    stem = " ".join(words(student_id(name)))
    rest = stem.replace(" ".join(words(context.assignment)), " ")
    return not stem.isdigit() and all(VERSION.fullmatch(word) for word in rest.split())
