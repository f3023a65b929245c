"""`optgrade release`: everything is made, scanned and verified first, and only then is anything written."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from optgrade.authoring import handout
from optgrade.authoring.leaks import find_leaks
from optgrade.authoring.term import current_pack, save_term
from optgrade.authoring.verify import Verdict, verify
from optgrade.errors import UserError
from optgrade.model import config
from optgrade.model.course import Course, Pack
from optgrade.outputs import Outputs, check, commit
from optgrade.packaging.archive import source_of, zipped
from optgrade.packaging.nbgrader.course import NbgraderCourse
from optgrade.services.new_term import is_unused
from optgrade.services.verify import record_versions, stale_files

ZIPS = ("student.zip", "autograder.zip")


@dataclass(frozen=True)
class Release:
    verdicts: dict[str, Verdict]  # if one has a problem, nothing was written
    moved_aside: Path | None = None  # an earlier term's nbgrader course


def release(course: Course, names: list[str], out: Path, *, confined: bool = True) -> Release:
    packs = _releasable(course, names, out)
    kit = source_of("optkit")
    own = {name: handout.student_files(pack) for name, pack in packs.items()}
    bundles = {name: own[name] | kit for name in packs}
    nbgrader = NbgraderCourse(out / "nbgrader", course.config.term)
    scanned = {name: own[name] | nbgrader.added_by_staff(name, bundles[name]) for name in packs}
    _refuse_leaks(packs, scanned, course.config.seed)

    from optgrade.packaging.otter.autograder_zip import autograder_zip

    def first_release() -> Iterator[str]:
        return (f"{name}/{file}" for name in nbgrader.released() for file in ZIPS)

    with ExitStack() as stack:
        zips = Outputs(out, within=tuple(f"{name}/" for name in names), unrecorded=first_release)
        stack.enter_context(zips)
        for name, pack in packs.items():
            zips.write(f"{name}/student.zip", zipped(bundles[name]))
            zips.write(f"{name}/autograder.zip", autograder_zip(pack))
        staged = nbgrader.stage(packs, bundles, stack)
        check(zips, staged)  # before the slow part
        verdicts = {name: verify(course, pack, confined=confined) for name, pack in packs.items()}
        if any(verdict.problems for verdict in verdicts.values()):
            return Release(verdicts)
        commit(zips, staged)
    moved_aside = nbgrader.finish()
    for pack in packs.values():
        save_term(course, pack)
        record_versions(course, pack)
    handout.build(course, names)  # so that assignments/ names the same versions
    return Release(verdicts, moved_aside)


def _releasable(course: Course, names: list[str], out: Path) -> dict[str, Pack]:
    if not (find_spec("otter") and find_spec("nbgrader")):
        raise UserError('This needs nbgrader and otter: pip install ".[release]" in the optgrade checkout.')
    if any(out.resolve().is_relative_to(course.root / folder) for folder in ("assignments", "solutions")):
        raise UserError(f"{out} is among the course's own files. Name another folder with --out.")
    drawn = any((course.solutions(name) / "problems.py").exists() for name in names)
    if drawn and course.config.seed == config.SHIPPED_SEED:
        term = course.config.term if is_unused(course) else "NEW-NAME"
        raise UserError(
            "Nothing was released: everyone with a copy of optgrade has the example seed, and so the hidden instances. "
            f"Draw your own with `optgrade new-term {term} --start {course.config.start:%Y-%m-%d}`."
        )
    packs = {name: current_pack(course, name, save=False) for name in names}
    if stale := [line for pack in packs.values() for line in stale_files(course, pack)]:
        raise UserError("\n  ".join(["Nothing was released:", *stale]))
    return packs


def _refuse_leaks(packs: dict[str, Pack], files: dict[str, dict[str, bytes]], seed: str) -> None:
    leaks = [f"{name}: {leak}" for name, pack in packs.items() for leak in find_leaks(files[name], pack, seed)]
    if leaks:
        advice = "Take each out of the lesson, the public checks or the data, or reword it, and run `optgrade build`."
        raise UserError("\n  ".join(["Nothing was released, as students would get too much:", *leaks]) + f"\n{advice}")
