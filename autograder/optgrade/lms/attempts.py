"""From all that a student handed in to the one piece of work that counts."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from optgrade.files import Entry
from optgrade.lms.names import grouped, listed
from optgrade.lms.plain import is_common_name
from optgrade.lms.records import SubmittedFiles
from optgrade.lms.system import Context, LmsFile, System
from optgrade.model.submissions import Submission, supersedes


def latest_attempts(files: Iterable[LmsFile], system: System, context: Context) -> list[SubmittedFiles]:
    attempts: dict[Submission, list[Entry]] = {}
    for file in files:
        if file.submission:
            entries = attempts.setdefault(file.submission, [])
            entries += [replace(file.entry, name=file.name)] if file.name else []
    by_student = grouped((submission.id, (submission, entries)) for submission, entries in attempts.items())
    return [own[0] if len(own) == 1 else _latest(own, system, context) for own in by_student.values()]


def _latest(attempts: list[SubmittedFiles], system: System, context: Context) -> SubmittedFiles:
    if not all(submission.submitted for submission, _ in attempts):
        files = [replace(file, name=f"{attempt.label}/{file.name}") for attempt, own in attempts for file in own]
        note = f"The order of its {len(attempts)} attempts is unknown: check that the right file was graded."
        return _noted(attempts[-1][0], note), files
    newest_first = sorted(attempts, key=lambda attempt: attempt[0].submitted or 0, reverse=True)
    (submission, files), *earlier = newest_first
    notes = [f"The latest of {len(attempts)} attempts counts."]
    for before, older_files in earlier:
        names = {file.name for file in files}
        missing = [file for file in older_files if file.name not in names and not file.unsafe]
        if context.is_work(files):  # older answers must not compete with these, but a helper may be needed
            missing = [file for file in missing if system.partial_attempts and not context.is_work([file])]
        elif context.is_work(missing):  # a report handed in afterwards does not make the code late
            submission = structs.replace(submission, submitted=before.submitted)
        if missing:
            notes.append(f"Taken from an earlier attempt: {listed([file.name for file in missing])}.")
        files = files + missing
    return _noted(submission, *notes), files


def one_per_id(
    found: Iterable[tuple[str, SubmittedFiles]], stored: list[Submission], context: Context
) -> list[SubmittedFiles]:
    """Joins the work from several places, each given with its path. `stored` is what earlier runs found."""
    joined = []
    by_id = grouped((submission.id, (place, submission, files)) for place, (submission, files) in found)
    for same_id in by_id.values():
        lms = next((submission.lms for _, submission, _ in same_id if submission.lms), None)
        downloads = [(submission, files) for _, submission, files in same_id if submission.lms == lms]
        if downloads:
            joined.append(_newest(downloads))
        # A plain name proves nothing: it may be one student twice, or two students.
        places = [place for place, _, _ in same_id]
        for place, submission, files in same_id:
            if not lms and is_common_name(submission.id, context):
                joined.append((_known_by_place(submission, place, places, stored), files))
            elif submission.lms != lms and len(places) > 1:
                joined.append((_named_after_place(submission, place, places, same_student=not lms), files))
            elif submission.lms != lms:
                joined.append((submission, files))
    return sorted(joined, key=lambda work: work[0].id)


def _known_by_place(submission: Submission, place: str, places: list[str], stored: list[Submission]) -> Submission:
    """A `descent.ipynb` from another folder is somebody else's, even if it comes in a later run."""
    namesakes = {each.label: each for each in stored if each.label and submission.id in (each.id, *each.readings)}
    if place in namesakes:
        return namesakes[place]
    submission, places = structs.replace(submission, label=place), [*places, *namesakes]
    return _named_after_place(submission, place, places, same_student=True) if len(places) > 1 else submission


def _named_after_place(submission: Submission, place: str, places: list[str], same_student: bool) -> Submission:
    """As `ann (late)`. With `same_student`, the plain id may still match the roster."""
    folder = place.rpartition("/")[2]
    is_clear = [other.rpartition("/")[2] for other in places].count(folder) == 1
    note = f"{len(places)} submissions are called {submission.id}; this is the one in {place}."
    id = f"{submission.id} ({folder if is_clear else place})"
    return _noted(structs.replace(submission, id=id, readings=(submission.id,) if same_student else ()), note)


def _newest(downloads: list[SubmittedFiles]) -> SubmittedFiles:
    submission, files = downloads[0]
    for other, other_files in downloads[1:]:
        if supersedes(other, submission):
            submission, files = other, other_files
    contents = {frozenset((file.name, file.size) for file in own) for _, own in downloads}
    if len(contents) > 1 and not (submission.submitted or submission.attempt):
        submission = _noted(submission, "Several downloads hold different work, with no time: the last one counts.")
    return submission, files


def _noted(submission: Submission, *notes: str) -> Submission:
    return structs.replace(submission, notes=(*submission.notes, *notes))
