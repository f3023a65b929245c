"""Gradescope: `submission_123/hw1.ipynb`, and one YAML file that says whose each folder is."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from optgrade.errors import UserError
from optgrade.files import Entry
from optgrade.lms.names import grouped
from optgrade.lms.system import UNREADABLE, Context, Folder, LmsFile, System
from optgrade.lms.times import doubts_of_time, read_stamp
from optgrade.model.submissions import Submission

METADATA = "submission_metadata.yml"
METADATA_BYTES = 1 << 30
# Nearly all of the file. A YAML parser would take minutes over a large class's, so they are cut out first.
# The repeats are not possessive, as Python before 3.11.5 gets those wrong on a group.
RESULTS = re.compile(rb"^  (?:':results'|:results):.*\n(?:(?:   .*|\s*?)\n)*", re.M)
HISTORY = re.compile(rb"^  (?:':history'|:history):\r?\n(?=  - )(?:(?:  [- ].*|\s*?)\n)*", re.M)


def _find_files(folder: Folder, context: Context) -> Iterator[LmsFile]:
    items = folder.items()
    has_work = any(name.startswith("submission_") or name.endswith(".pdf") for name in items.keys() - {METADATA})
    if METADATA not in items or not has_work:
        return
    metadata = items[METADATA][0]
    records = _records(metadata)
    submitters = [
        (key, person)
        for key, record in records.items()
        for person in record.get(":submitters") or ()
        if isinstance(person, dict)
    ]
    emails = grouped((_text(person, ":sid"), _text(person, ":email")) for _, person in submitters)
    for key, person in submitters:
        sid, email, created = _text(person, ":sid"), _text(person, ":email"), _text(records[key], ":created_at")
        id = sid if sid and len(set(emails[sid])) == 1 else email  # a number that two people gave is mistyped
        time, history = read_stamp(created, context.zone), records[key].get(":history")
        submission = Submission(
            id or key,
            GRADESCOPE.name,
            _text(person, ":name"),
            time,
            # The active submission may be an older one, so only their number tells which export is the later.
            attempt=1 + len(history) if isinstance(history, list) else 1,
            aliases=(email,) if email and email != id else (),
            label=key,
            holds=doubts_of_time(created, time),
        )
        yield LmsFile(metadata, submission)
        for entry in items.get(key, ()):
            yield LmsFile(entry, submission, entry.name.removeprefix(f"{key}/"))


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key, "")
    return value if isinstance(value, str) and value not in ("~", "null") else ""


def _records(entry: Entry) -> dict[str, dict[str, Any]]:
    """By folder, with every value as text."""
    if entry.unsafe or entry.size > METADATA_BYTES:
        raise UserError(f"Gradescope's {METADATA} {entry.unsafe or 'is over 1 GB'}, so it was not read.")
    try:
        tree = YAML(typ="base").load(HISTORY.sub(_emptied, RESULTS.sub(b"", entry.read())))
    except (YAMLError, TypeError, *UNREADABLE) as error:
        raise UserError(f"Gradescope's {METADATA} is damaged. Export the submissions again. ({error})") from error
    return {key: value for key, value in tree.items() if isinstance(value, dict)} if isinstance(tree, dict) else {}


def _emptied(history: re.Match[bytes]) -> bytes:
    """As many attempts, with nothing in them."""
    return b"  :history: [" + b"x, " * history[0].count(b"\n  - ") + b"]\n"


GRADESCOPE: System = System("gradescope", _find_files, joint_id=lambda submission: submission.label)
