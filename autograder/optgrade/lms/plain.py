"""A class with no LMS: each file or sub-folder is one student."""

import re
from dataclasses import replace
from itertools import islice

from optgrade.files import Entry
from optgrade.lms.names import grouped, words
from optgrade.lms.records import Download
from optgrade.lms.system import FILES_SAMPLED, Context, Folder
from optgrade.model.submissions import Submission

# Only known extensions come off twice, so that `j.smith.py` and `j.li.py` stay two students.
EXTENSIONS = re.compile(r"(?<=.)(\.(ipynb|py|txt|json|html?|pdf|zip|tar))*\.[^.]+$", re.I)
VERSION = re.compile(r"(copy|of|final|old|new|draft|backup|stub|original|solved|solutions?|untitled|v)?\d{0,2}")
WORK_TITLE = re.compile(
    r"(my)?(answers?|code|main|notebook|solutions?|submission|work)|(assignment|exercises?|homework|lab)\d{0,2}|hw\d?"
)
BATCH = re.compile(
    r"(late|extra|more|rest|(re)?submissions?|resubmitted|downloads?|emailed|class|section|batch|archive)?\d*"
)
PAPERWORK = re.compile(
    r"(read ?me|licen[cs]e|notes?|index|grades|marks|roster|requirements|comments|instructions|todo|manifest)(\..*)?"
    r"|.*\.(csv|tsv|xlsx?|ods|ya?ml|log|ini)",
    re.I,
)
MOST_VERSIONS = 4  # of the answers in one student's zip
MOST_WRAPPERS = 8


def student_id(file_name: str) -> str:
    return EXTENSIONS.sub("", file_name)


def plain_class(folder: Folder, context: Context) -> Download:
    files, strays = [], []
    for entry in folder.entries:
        top, _, rest = entry.name.partition("/")
        outside = top in ("", "..") or (entry.unsafe and top.endswith(":"))
        if outside or (not rest and _is_paperwork(entry, context)):
            strays.append(entry.name)
        elif rest:
            files.append((top, replace(entry, name=rest)))
        else:
            files.append((student_id(top), entry))
    return Download([(Submission(id, ""), entries) for id, entries in grouped(files).items()], strays)


def _is_paperwork(entry: Entry, context: Context) -> bool:
    """Such as a README or the roster, lying among the submissions."""
    if not PAPERWORK.fullmatch(entry.name):
        return False
    return not context.is_student(student_id(entry.name)) and not context.is_work([entry])


def zipped_class(archive: Folder, context: Context) -> Download | None:
    """None if the zip is the work of the one student that it is named after."""
    folder, beside = archive, list[str]()
    for _ in range(MOST_WRAPPERS):
        items = islice(folder.items().items(), FILES_SAMPLED)
        worked = list(islice((name for name, files in items if context.is_work(files)), MOST_VERSIONS + 1))
        inner = folder.inside(worked[0]) if len(worked) == 1 else None
        if not inner or not inner.entries or _is_known_inside(inner.name, archive, context):
            break
        beside += [entry.name for entry in folder.entries if not entry.name.startswith(f"{inner.name}/")]
        folder = inner
    files = {entry.name for entry in folder.entries}
    people = {student_id(name) if name in files else name for name in worked if not names_nobody(name, context)}
    is_class = len(people) > 1 or len(worked) > MOST_VERSIONS
    # With one name inside, that is the student's in `late.zip`, but not in `ann.zip`.
    is_batch = all(BATCH.fullmatch(word) for word in _words_beside_assignment(archive.name, context))
    is_batch = is_batch and not archive.name.isdigit() and not context.is_student(archive.name)
    if not is_class and not any(is_batch or _is_known_inside(name, archive, context) for name in people):
        return None
    download = plain_class(folder, context)
    return Download(download.submissions, beside + download.strays)


def _is_known_inside(name: str, archive: Folder, context: Context) -> bool:
    return context.is_student(name) and not context.is_student(archive.name) and not names_nobody(name, context)


def names_nobody(name: str, context: Context) -> bool:
    """Whether a name such as `descent (1).ipynb` says nothing about who wrote it."""
    stem = student_id(name)
    if "".join(words(stem)).isdigit():
        return False
    return all(VERSION.fullmatch(word) for word in _words_beside_assignment(stem, context))


def is_common_name(name: str, context: Context) -> bool:
    """Whether several students may give their work this name, as with `homework.ipynb`."""
    title = "".join(_words_beside_assignment(name, context))
    return names_nobody(name, context) or bool(WORK_TITLE.fullmatch(title))


def _words_beside_assignment(name: str, context: Context) -> list[str]:
    return " ".join(words(name)).replace(" ".join(words(context.assignment)), " ").split()
