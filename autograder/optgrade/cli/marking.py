"""The commands for TAs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optgrade.cli.group import cli, course_option, open_course, out_option, sandbox_option

if TYPE_CHECKING:
    pass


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
    from optgrade.services import grade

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
    from optgrade.services import adjust

    adjust.adjust(open_course(root), partial(adjust.override, student, score, exercise), **rest)


@decision
@click.argument("date")
@click.option("--unlisted", is_flag=True, help="The student is not in the gradebook yet.")
def extend(student: str, date: str, unlisted: bool, root: Path | None, **rest: Any) -> None:
    """Give a student a later deadline. A DATE of `none` withdraws that."""
    from optgrade.services import adjust

    adjust.adjust(open_course(root), partial(adjust.extend, student, date, unlisted), create=unlisted, **rest)


@cli.command()
@click.argument("assignment")
@course_option
@out_option
@click.option("--public", is_flag=True, help="Also write public/: feedback on the public checks alone.")
def report(assignment: str, root: Path | None, out: Path | None, public: bool) -> None:
    """Write the outputs again from a gradebook of any term, grading nothing."""
    from optgrade.services import adjust

    adjust.report(open_course(root), assignment, out, public)
