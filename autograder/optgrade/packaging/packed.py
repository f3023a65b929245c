"""Grading a folder against a pack that was released as a file, with no course in reach."""

from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from optgrade.files import folder_entries
from optgrade.grading.job import Job
from optgrade.grading.unpack import Allowance, Files
from optgrade.grading.worker import grade_files
from optgrade.model.course import Pack
from optgrade.model.results import Refusal, Result, Status, grader_error
from optgrade.model.versions import installed_versions

OTTER_PACK = "assignment.pack"  # in autograder.zip
NBGRADER_PACKS = "packs"  # beside nbgrader's source/, since all that is inside it reaches students
HELD = "The grader may be the cause of a lost mark, so staff will look at your work. You need do nothing."


def encode(pack: Pack) -> bytes:
    return msgspec.msgpack.encode(pack)


def grade_folder(
    pack_file: Path, folder: Path, secrets: list[Path], tidy: Callable[[Files], Files] = list
) -> tuple[Result, Files]:
    """The result, and the files that it is of. Nothing is raised: a fault of ours is a result with no mark."""
    try:
        pack = msgspec.msgpack.decode(pack_file.read_bytes(), type=Pack)
        installed = installed_versions(pack.versions)
        if missing := sorted(pack.versions.keys() - installed.keys()):
            return grader_error(f"The assignment needs {', '.join(missing)}, which this Python lacks."), []
        files = tidy(Allowance(pack.limits).read(list(folder_entries(folder))))
        job = Job(replace(pack, versions=installed), tuple(map(str, [pack_file, *secrets])))
        result = grade_files(job, files)
        if changed := [f"{name} {number}" for name, number in pack.versions.items() if installed[name] != number]:
            flag = f"The assignment was verified on {', '.join(changed)}. Install those versions, or release it again."
            result = replace(result, flags=(*result.flags, flag))
        return result, files
    except Refusal as refusal:
        return refusal.result(), []
    except Exception as error:
        return grader_error(f"{type(error).__name__}: {error}"), []


def has_mark(result: Result) -> bool:
    return result.status is Status.GRADED and not result.holds


def no_mark_notice(result: Result) -> str:
    """For the student. A hold's reason may quote hidden inputs, so they get only its cause."""
    causes = ", ".join(dict.fromkeys(hold.cause for hold in result.holds))
    status, detail = (f"held: {causes}", HELD) if result.holds else (result.status, result.detail)
    return f"Not graded ({status}). A score of 0 shown with this message is not your mark.\n{detail}"


def staff_notes(result: Result) -> str:
    if not result.holds:
        return "\n".join(filter(None, [f"Status: {result.status}", result.detail, *result.flags]))
    scores = ", ".join(f"{exercise.name} {exercise.score:g}" for exercise in result.exercises)
    provisional = f"Provisional mark: {sum(exercise.score for exercise in result.exercises):g} ({scores})"
    return "\n".join(["Status: held", *(hold.reason for hold in result.holds), provisional, *result.flags])


def loading_notes(result: Result) -> str:
    return "\n".join([f"Graded {result.file}.", *result.repairs])
