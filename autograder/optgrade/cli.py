"""The command line. Each command imports what it needs, so that none pays for the others."""

import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optgrade.errors import UserError
from optkit.records import printable

if TYPE_CHECKING:
    from optgrade.course.pack import Course

FOLDER = click.Path(file_okay=False, path_type=Path)
course_option = click.option("--course", "root", type=FOLDER, help="The folder with grading.yml.  [default: this one]")
out_option = click.option("--out", type=FOLDER, help="The gradebook's folder.  [default: results/TERM/ASSIGNMENT]")
sandbox_option = click.option("--no-sandbox", is_flag=True, help="Run code that you trust without confining it.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optgrade")
@course_option
@click.pass_context
def cli(context: click.Context, root: Path | None) -> None:
    """Grade, verify and release a course of Python exercises."""
    context.obj = root


def open_course(root: Path | None) -> "Course":
    from optgrade.course.pack import Course

    return Course(root or click.get_current_context().obj or Path.cwd())


def chosen(course: "Course", assignment: str | None) -> list[str]:
    return [course.settings(assignment).name] if assignment else list(course.config.assignments)


@cli.command()
@click.argument("assignment")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@course_option
@out_option
@click.option("--roster", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The LMS's grade export.")
@click.option("--column", help="The roster's column for these marks, if that is not clear.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Submissions at a time.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option("--dry-run", is_flag=True, help="Say whose marks would move, and store nothing.")
@sandbox_option
def grade(assignment: str, paths: tuple[Path, ...], root: Path | None, **options: Any) -> None:
    """Grade files, folders or an LMS download.

    Only what has changed is graded again. With no PATHS, it regrades from the gradebook.
    """
    from optgrade.commands import grade

    grade.grade(open_course(root), assignment, paths, grade.Options(**options))


def decision(command: Callable[..., None]) -> click.Command:
    """What `override` and `extend` share."""
    for decorate in (
        click.option("--by", help="Who decided.  [default: your login]"),
        click.option("--reason", required=True, help="Why. The student sees it."),
        out_option,
        course_option,
        click.argument("student"),
        click.argument("assignment"),
    ):
        command = decorate(command)
    return cli.command()(command)


@decision
@click.argument("score")
@click.option("--exercise", help="Set this exercise's score, and not the total.")
def override(student: str, score: str, exercise: str | None, root: Path | None, **rest: Any) -> None:
    """Set a student's mark by hand. A SCORE of `none` withdraws that."""
    from optgrade.commands import adjust

    adjust.adjust(open_course(root), partial(adjust.override, student, score, exercise), **rest)


@decision
@click.argument("date")
@click.option("--unlisted", is_flag=True, help="The student is not in the gradebook yet.")
def extend(student: str, date: str, unlisted: bool, root: Path | None, **rest: Any) -> None:
    """Give a student a later deadline. A DATE of `none` withdraws that."""
    from optgrade.commands import adjust

    adjust.adjust(open_course(root), partial(adjust.extend, student, date, unlisted), create=unlisted, **rest)


@cli.command()
@click.argument("assignment")
@course_option
@out_option
@click.option("--public", is_flag=True, help="Also write public/: feedback on the public checks alone.")
def report(assignment: str, root: Path | None, out: Path | None, public: bool) -> None:
    """Write the outputs again from a gradebook of any term, grading nothing."""
    from optgrade.commands import adjust

    adjust.report(open_course(root), assignment, out, public)


@cli.command()
@click.argument("folder", type=FOLDER)
def init(folder: Path) -> None:
    """Make a copy of the course in a new folder."""
    from optgrade.release.init import init

    click.echo("\n".join(init(folder)))


@cli.command("new-term")
@click.argument("name")
@click.option("--start", required=True, metavar="DATE", help="The new term's first day.")
@course_option
def new_term(name: str, start: str, root: Path | None) -> None:
    """Draw a new secret seed, and shift the dates."""
    from optgrade.release.new_term import new_term

    click.echo("\n".join(new_term(open_course(root), name, start)))


@cli.command()
@click.argument("assignment", required=False)
@course_option
@click.option("--out", type=FOLDER, help="Where to write.  [default: release/ in the course]")
@sandbox_option
def release(assignment: str | None, root: Path | None, out: Path | None, no_sandbox: bool) -> None:
    """Verify, then build the student bundle, otter's package and the nbgrader course."""
    from optgrade.release.package import release

    course = open_course(root)
    names = chosen(course, assignment)
    require_sound(course, names, confined=not no_sandbox)
    click.echo("\n".join(release(course, names, out or course.root / "release")))


@cli.command()
@click.argument("assignment", required=False)
@course_option
def build(assignment: str | None, root: Path | None) -> None:
    """Make assignments/ afresh from solutions/."""
    from optgrade.release import handout

    course = open_course(root)
    changed = handout.build(course, chosen(course, assignment))
    click.echo("\n".join(f"Updated {path.relative_to(course.root)}" for path in changed) or "All files are current.")


@cli.command()
@click.argument("assignment", required=False)
@course_option
@sandbox_option
def verify(assignment: str | None, root: Path | None, no_sandbox: bool) -> None:
    """Prove that right answers get full marks and known mistakes do not."""
    course = open_course(root)
    require_sound(course, chosen(course, assignment), confined=not no_sandbox)


def require_sound(course: "Course", names: list[str], *, confined: bool) -> None:
    from optgrade.release.verify import verify

    failures = 0
    for name in names:
        verdict = verify(course, name, confined=confined)
        failures += len(verdict.problems)
        for problem in verdict.problems:
            click.echo(f"✗ {name}: {problem}\n")
        if not verdict.problems:
            click.echo(
                f"✓ {name}: the master and {verdict.right_answers} other right answers score full marks, the stub 0; "
                f"{verdict.mistakes} known mistakes each lose marks and get their own hint; "
                "generated files are current."
            )
    if failures:
        raise UserError(f"Verification found {failures} problem{'s' * (failures > 1)}, listed above.")


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to submissions, not to small matrices
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]  # optional, and most of nbgrader's import time
    log = logging.getLogger("optgrade")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG if os.environ.get("OPTGRADE_DEBUG") else logging.INFO)
    try:
        cli()
    except (UserError, OSError) as error:
        log.debug("", exc_info=True)
        click.echo(printable(f"Error: {error}", 20_000), err=True)
        sys.exit(1)
