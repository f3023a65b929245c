"""nbgrader: `submitted/nquill/descent/descent.ipynb`, with `timestamp.txt` beside it."""

from collections.abc import Iterator
from functools import partial

from optgrade.files import Entry
from optgrade.lms.names import grouped, squashed
from optgrade.lms.records import UploadMark
from optgrade.lms.system import Claim, Context, Feedback, Folder, System, sidecar_text
from optgrade.lms.times import read_stamp, unread
from optgrade.model.submissions import Submission

TIMESTAMP = "timestamp.txt"
SIDECARS = (TIMESTAMP, "submission_secret.txt")  # nbgrader needs both to release feedback

Files = list[tuple[str, Entry]]  # with their names inside the submission


def _claims(folder: Folder, context: Context) -> Iterator[Claim]:
    if folder.name in ("autograded", "feedback"):  # the same layout, but not what was handed in
        return
    paths = [(entry.name.split("/", 2), entry) for entry in folder.entries]
    found = grouped(((p[0], p[1]), (p[2], entry)) for p, entry in paths if len(p) == 3 and p[0] not in ("", ".."))
    wanted = squashed(context.assignment)
    if wanted in {squashed(first) for first, _ in found} - {squashed(second) for _, second in found}:
        found = {(second, first): files for (first, second), files in found.items()}  # the order is a setting
    # A plain class can have this shape too. It has no timestamps, and seldom keeps to the shape throughout.
    stamped = sum(TIMESTAMP in dict(files) for files in found.values()) * 2 > len(found)
    named = folder.name == "submitted"
    if not (stamped or named) or (not stamped and context.is_work([e for p, e in paths if len(p) < 3])):
        return
    ours = next((assignment for _, assignment in found if squashed(assignment) == wanted), None)
    if ours is None and named and stamped:
        worked = (key[1] for key, files in found.items() if any(_answers(entry, context) for _, entry in files))
        ours = next(worked, None)
    others = [entry for (_, assignment), files in found.items() if assignment != ours for _, entry in files]
    if ours is None or (not stamped and any(_answers(entry, context) for entry in others)):
        return
    yield from map(Claim, others)
    for (student, assignment), files in found.items():
        if assignment == ours:
            submission = _submission(student, assignment, files, context)
            yield from (Claim(entry, submission, "" if name in SIDECARS else name) for name, entry in files)


def _answers(entry: Entry, context: Context) -> bool:
    return not entry.unsafe and context.holds_answers(entry)


def _submission(student: str, assignment: str, files: Files, context: Context) -> Submission:
    sidecars = {name: sidecar_text(entry)[:500] for name, entry in files if name in SIDECARS}
    stamp = sidecars.get(TIMESTAMP, "")
    time = read_stamp(stamp, context.zone)
    notebooks = [name.removesuffix(".ipynb") for name, _ in files if name.endswith(".ipynb") and "/" not in name]
    notebook = notebooks[0] if notebooks and context.assignment not in notebooks else context.assignment
    page = f"feedback/{student}/{assignment}/{notebook}.html"
    return Submission(
        student, NBGRADER.name, "", time, notes=unread(stamp, time), label=page, sidecars=tuple(sidecars.items())
    )


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    folder = submission.label.rpartition("/")[0]
    return {
        submission.label: mark.page,
        **{f"{folder}/{name}": partial(str, text) for name, text in submission.sidecars},
    }


NBGRADER: System = System(
    "nbgrader",
    _claims,
    feedback=_feedback,
    feedback_advice="unzip it in nbgrader's course folder, then run `nbgrader release_feedback`.",
)
