"""Grading a folder against a pack that was released as a file, with no course in reach."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from optgrade.files import folder_entries
from optgrade.grading.job import Job
from optgrade.grading.unpack import Allowance, Files
from optgrade.grading.worker import grade_files
from optgrade.model.course import Pack
from optgrade.model.results import Refusal, Result, grader_error

OTTER_PACK = "assignment.pack"  # in autograder.zip
NBGRADER_PACKS = "packs"  # beside nbgrader's source/, since all that is inside it reaches students


def encode(pack: Pack) -> bytes:
    return msgspec.msgpack.encode(pack)


def grade_folder(
    pack_file: Path, folder: Path, secrets: list[Path], tidy: Callable[[Files], Files] = list
) -> tuple[Result, Files]:
    """The result, and the files that it is of. Nothing is raised: a fault of ours is a result with no mark."""
    try:
        pack = msgspec.msgpack.decode(pack_file.read_bytes(), type=Pack)
        files = tidy(Allowance(pack.limits).read(list(folder_entries(folder))))
        return grade_files(Job(pack, tuple(map(str, [pack_file, *secrets]))), files), files
    except Refusal as refusal:
        return refusal.result(), []
    except Exception as error:
        return grader_error(f"{type(error).__name__}: {error}"), []


def no_mark_notice(result: Result) -> str:
    return f"Not graded ({result.status}). A score of 0 shown with this message is not your mark.\n{result.detail}"


def loading_notes(result: Result) -> str:
    return "\n".join([f"Graded {result.file}.", *result.repairs])
