"""From all that a student handed in to the one piece of work that counts."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from optgrade.lms.names import grouped, some
from optgrade.lms.records import SubmittedFiles
from optgrade.lms.system import Claim, Context, System
from optgrade.model.submissions import Submission, supersedes


def noted(submission: Submission, *notes: str) -> Submission:
    return structs.replace(submission, notes=(*submission.notes, *notes))


def latest_attempts(claims: Iterable[Claim], system: System, context: Context) -> list[SubmittedFiles]:
    attempts: list[SubmittedFiles] = [
        (submission, [replace(claim.entry, name=claim.name) for claim in own if claim.name])
        for submission, own in grouped((claim.submission, claim) for claim in claims if claim.submission).items()
    ]
    by_student = grouped((work[0].id, work) for work in attempts)
    return [own[0] if len(own) == 1 else _latest(own, system, context) for own in by_student.values()]


def _latest(attempts: list[SubmittedFiles], system: System, context: Context) -> SubmittedFiles:
    if not all(submission.submitted for submission, _ in attempts):
        files = [replace(file, name=f"{one.label}/{file.name}") for one, own in attempts for file in own]
        note = f"The order of its {len(attempts)} attempts is unknown: check that the right file was graded."
        return noted(attempts[-1][0], note), files
    (submission, files), *earlier = sorted(attempts, key=lambda work: work[0].submitted or 0, reverse=True)
    notes = [f"The latest of {len(attempts)} attempts counts."]
    for before, older in earlier:
        names = {file.name for file in files}
        missing = [file for file in older if file.name not in names and not file.unsafe]
        if context.is_work(files):  # older answers must not compete with these, but a helper may be needed
            missing = [file for file in missing if system.partial_attempts and not context.is_work([file])]
        elif context.is_work(missing):  # a report handed in afterwards does not make the code late
            submission = structs.replace(submission, submitted=before.submitted)
        if missing:
            notes.append(f"Taken from an earlier attempt: {some([file.name for file in missing])}.")
        files = files + missing
    return noted(submission, *notes), files


def one_per_id(found: Iterable[tuple[str, SubmittedFiles]]) -> list[SubmittedFiles]:
    """Join the work from several places, each given with the name of its place."""
    joined = []
    for same in grouped((work[0].id, (place, work)) for place, work in found).values():
        lms = next((submission.lms for _, (submission, _) in same if submission.lms), None)
        if own := [work for _, work in same if work[0].lms == lms]:
            joined.append(_newest(own))
        # A plain name proves nothing: it may be one student twice, or two students.
        others = [(place, work) for place, work in same if work[0].lms != lms]
        short = [place.rpartition("/")[2] for place, _ in others]
        for name, (place, (submission, files)) in zip(short, others, strict=True):
            if len(same) > 1:
                note = f"{len(same)} submissions are called {submission.id}; this is the one in {place}."
                id = f"{submission.id} ({name if short.count(name) == 1 else place})"
                submission = noted(structs.replace(submission, id=id, readings=() if lms else (submission.id,)), note)
            joined.append((submission, files))
    return sorted(joined, key=lambda work: work[0].id)


def _newest(downloads: list[SubmittedFiles]) -> SubmittedFiles:
    newest, *others = downloads
    for work in others:
        if supersedes(work[0], newest[0]):
            newest = work
    submission, files = newest
    if others and not (submission.submitted or submission.attempt):
        sizes = {frozenset((file.name, file.size) for file in own) for _, own in downloads}
        if len(sizes) > 1:
            submission = noted(submission, "Several downloads hold different work, with no time: the last one counts.")
    return submission, files
