"""Gradescope: `submission_123/hw1.ipynb`, and one YAML file that says whose each folder is."""

from collections.abc import Iterator
from typing import Any

from optgrade.errors import UserError
from optgrade.files import Entry
from optgrade.lms.names import grouped
from optgrade.lms.system import UNREADABLE, Claim, Context, Folder, System
from optgrade.lms.times import read_stamp, unread
from optgrade.model.submissions import Submission

METADATA = "submission_metadata.yml"
METADATA_BYTES = 1 << 30
BULK = (":results", ":history")  # nearly all of the file, and of no use here


def _claims(folder: Folder, context: Context) -> Iterator[Claim]:
    items = folder.items()
    if METADATA not in items or not any(
        name.startswith("submission_") or name.endswith(".pdf") for name in items.keys() - {METADATA}
    ):
        return
    metadata = items[METADATA][0]
    submitters = [
        (key, record.get(":created_at", ""), *(str(person.get(field, "")) for field in (":name", ":sid", ":email")))
        for key, record in _records(metadata).items()
        for person in record.get(":submitters") or ()
        if isinstance(person, dict)
    ]
    emails = grouped((sid, email) for *_, sid, email in submitters)
    mistyped = {sid for sid, own in emails.items() if len(set(own)) > 1}
    for key, created, name, sid, email in submitters:
        id = email if not sid or sid in mistyped else sid
        time = read_stamp(str(created), context.zone)
        aliases = (email,) if email and email != id else ()
        submission = Submission(
            id or key, GRADESCOPE.name, name, time, notes=unread(str(created), time), aliases=aliases, label=key
        )
        yield Claim(metadata, submission)
        for entry in items.get(key, ()):
            yield Claim(entry, submission, entry.name.removeprefix(f"{key}/"))


def _records(entry: Entry) -> dict[str, dict[str, Any]]:
    import yaml

    if entry.unsafe or entry.size > METADATA_BYTES:
        raise UserError(f"Gradescope's {METADATA} {entry.unsafe or 'is over 1 GB'}, so it was not read.")
    try:
        tree = _without_bulk(yaml.parse(entry.read(), yaml.CBaseLoader))
    except (yaml.YAMLError, *UNREADABLE) as error:
        raise UserError(f"Gradescope's {METADATA} is damaged. Export the submissions again. ({error})") from error
    return {key: value for key, value in tree.items() if isinstance(value, dict)} if isinstance(tree, dict) else {}


def _without_bulk(events: Iterator[Any]) -> object:
    """The document with every value as text. Building all of it would take a large class minutes."""
    import yaml

    anchors: dict[str, object] = {}

    def value(event: Any) -> object:
        built: object
        if isinstance(event, yaml.AliasEvent):
            return anchors.get(event.anchor or "", "")
        if isinstance(event, yaml.ScalarEvent):
            built = "" if event.value in ("~", "null") and not event.style else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            built = [value(child) for child in children()]
        else:
            keys = (str(value(child)) for child in children())
            built = {key: skip() if key in BULK else value(next(events)) for key in keys}
        anchors[event.anchor] = built
        return built

    def children() -> Iterator[Any]:
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield event

    def skip() -> str:
        depth = 0
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth == 0:
                break
        return ""

    return next((value(event) for event in events if isinstance(event, yaml.NodeEvent)), None)


GRADESCOPE: System = System("gradescope", _claims)
