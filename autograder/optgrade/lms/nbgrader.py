"""nbgrader: `submitted/nquill/descent/descent.ipynb`, with `timestamp.txt` beside it."""

from collections.abc import Iterable, Iterator
from functools import partial

from optgrade.files import Entry
from optgrade.lms.names import squashed
from optgrade.lms.records import UploadMark
from optgrade.lms.system import Context, Feedback, Folder, LmsFile, System, sidecar_text
from optgrade.lms.times import doubts_of_time, read_stamp
from optgrade.model.submissions import Submission

TIMESTAMP = "timestamp.txt"
SIDECARS = (TIMESTAMP, "submission_secret.txt")  # nbgrader needs both to release feedback

Files = dict[str, Entry]  # by their names inside the submission
Folders = dict[tuple[str, str], Files]  # by student and assignment


def _find_files(folder: Folder, context: Context) -> Iterator[LmsFile]:
    if folder.name in ("autograded", "feedback"):  # the same layout, but not what was handed in
        return
    folders = _folders(folder, context.assignment)
    # A plain class can have this shape too. It has no timestamps, and seldom keeps to the shape throughout.
    stamped = 2 * sum(TIMESTAMP in files for files in folders.values()) > len(folders)
    named = folder.name == "submitted"
    out_of_shape = [entry for entry in folder.entries if entry.name.count("/") < 2]
    if not stamped and (not named or context.is_work(out_of_shape)):
        return
    ours = next((name for _, name in folders if squashed(name) == squashed(context.assignment)), None)
    if ours is None and named and stamped:
        ours = next((name for (_, name), files in folders.items() if _has_answers(files.values(), context)), None)
    others = [entry for (_, name), files in folders.items() if name != ours for entry in files.values()]
    if ours is None or (not stamped and _has_answers(others, context)):
        return
    yield from map(LmsFile, others)
    for (student, assignment), files in folders.items():
        if assignment == ours:
            submission = _submission(student, assignment, files, context)
            for name, entry in files.items():
                yield LmsFile(entry, submission, "" if name in SIDECARS else name)


def _folders(folder: Folder, assignment: str) -> Folders:
    folders: Folders = {}
    for entry in folder.entries:
        match entry.name.split("/", 2):
            case [outer, inner, name] if outer not in ("", ".."):
                folders.setdefault((outer, inner), {})[name] = entry
    only_outer = {squashed(outer) for outer, _ in folders} - {squashed(inner) for _, inner in folders}
    if squashed(assignment) in only_outer:  # the order is a setting
        return {(inner, outer): files for (outer, inner), files in folders.items()}
    return folders


def _has_answers(entries: Iterable[Entry], context: Context) -> bool:
    return any(not entry.unsafe and context.holds_answers(entry) for entry in entries)


def _submission(student: str, assignment: str, files: Files, context: Context) -> Submission:
    sidecars = {name: sidecar_text(entry)[:500] for name, entry in files.items() if name in SIDECARS}
    stamp = sidecars.get(TIMESTAMP, "")
    time = read_stamp(stamp, context.zone)
    return Submission(
        student,
        NBGRADER.name,
        submitted=time,
        label=f"feedback/{student}/{assignment}/{_notebook(files, context)}.html",
        sidecars=tuple(sidecars.items()),
        holds=doubts_of_time(stamp, time),
    )


def _notebook(files: Files, context: Context) -> str:
    """A student fetches feedback under the names of the notebooks that they handed in."""
    notebooks = [name for name in files if name.endswith(".ipynb") and "/" not in name]
    if len(notebooks) > 1:
        notebooks = [name for name in notebooks if _has_answers([files[name]], context)] or notebooks
    if not notebooks or f"{context.assignment}.ipynb" in notebooks:
        return context.assignment
    return notebooks[0].removesuffix(".ipynb")


def _feedback(mark: UploadMark, submission: Submission, own_roster: bool) -> Feedback:
    folder = submission.label.rpartition("/")[0]
    sidecars: Feedback = {f"{folder}/{name}": partial(str, text) for name, text in submission.sidecars}
    return {submission.label: mark.page, **sidecars}


NBGRADER: System = System(
    "nbgrader",
    _find_files,
    feedback=_feedback,
    feedback_advice="unzip it in nbgrader's course folder, then run `nbgrader release_feedback`.",
)
