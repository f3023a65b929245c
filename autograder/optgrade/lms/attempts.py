"""From all that a student handed in to the one piece of work that counts."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from optgrade.lms.names import grouped, some
from optgrade.lms.records import Handin, Work, supersedes
from optgrade.lms.system import Claim, Course, System


def noted(handin: Handin, *notes: str) -> Handin:
    return structs.replace(handin, notes=(*handin.notes, *notes))


def latest_attempts(claims: Iterable[Claim], system: System, course: Course) -> list[Work]:
    attempts: list[Work] = [
        (handin, [replace(claim.entry, name=claim.name) for claim in own if claim.name])
        for handin, own in grouped((claim.handin, claim) for claim in claims if claim.handin).items()
    ]
    by_student = grouped((work[0].id, work) for work in attempts)
    return [own[0] if len(own) == 1 else _latest(own, system, course) for own in by_student.values()]


def _latest(attempts: list[Work], system: System, course: Course) -> Work:
    if not all(handin.submitted for handin, _ in attempts):
        files = [replace(file, name=f"{one.label}/{file.name}") for one, own in attempts for file in own]
        note = f"The order of its {len(attempts)} attempts is unknown: check that the right file was graded."
        return noted(attempts[-1][0], note), files
    (handin, files), *earlier = sorted(attempts, key=lambda work: work[0].submitted or 0, reverse=True)
    notes = [f"The latest of {len(attempts)} attempts counts."]
    for before, older in earlier:
        names = {file.name for file in files}
        missing = [file for file in older if file.name not in names and not file.unsafe]
        if course.is_work(files):  # older answers must not compete with these, but a helper may be needed
            missing = [file for file in missing if system.partial_attempts and not course.is_work([file])]
        elif course.is_work(missing):  # a report handed in afterwards does not make the code late
            handin = structs.replace(handin, submitted=before.submitted)
        if missing:
            notes.append(f"Taken from an earlier attempt: {some([file.name for file in missing])}.")
        files = files + missing
    return noted(handin, *notes), files


def one_per_id(found: Iterable[tuple[str, Work]]) -> list[Work]:
    """Join the work from several places, each given with the name of its place."""
    joined = []
    for same in grouped((work[0].id, (place, work)) for place, work in found).values():
        lms = next((handin.lms for _, (handin, _) in same if handin.lms), None)
        if own := [work for _, work in same if work[0].lms == lms]:
            joined.append(_newest(own))
        # A plain name proves nothing: it may be one student twice, or two students.
        others = [(place, work) for place, work in same if work[0].lms != lms]
        short = [place.rpartition("/")[2] for place, _ in others]
        for name, (place, (handin, files)) in zip(short, others, strict=True):
            if len(same) > 1:
                note = f"{len(same)} submissions are called {handin.id}; this is the one in {place}."
                id = f"{handin.id} ({name if short.count(name) == 1 else place})"
                handin = noted(structs.replace(handin, id=id, readings=() if lms else (handin.id,)), note)
            joined.append((handin, files))
    return sorted(joined, key=lambda work: work[0].id)


def _newest(downloads: list[Work]) -> Work:
    newest, *others = downloads
    for work in others:
        if supersedes(work[0], newest[0]):
            newest = work
    handin, files = newest
    if others and not (handin.submitted or handin.attempt):
        sizes = {frozenset((file.name, file.size) for file in own) for _, own in downloads}
        if len(sizes) > 1:
            handin = noted(handin, "Several downloads hold different work, with no time: the last one counts.")
    return handin, files
