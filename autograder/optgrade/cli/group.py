"""The group that every command joins, and the options that they share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from optgrade.errors import UserError

if TYPE_CHECKING:
    from optgrade.model.course import Course
    from optgrade.services.term import Term

Command = TypeVar("Command", bound=Callable[..., Any])

FOLDER = click.Path(file_okay=False, path_type=Path)
course_option = click.option("--course", "root", type=FOLDER, help="The folder with grading.yml.  [default: this one]")
out_option = click.option("--out", type=FOLDER, help="A folder with a gradebook of its own, for this assignment.")
term_option = click.option("--term", help="An earlier term.  [default: the one in grading.yml]")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say whose marks would move, and store nothing.")
sandbox_option = click.option("--no-sandbox", is_flag=True, help="Run code that you trust without confining it.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optgrade")
@course_option
@click.pass_context
def cli(context: click.Context, root: Path | None) -> None:
    """Grade, verify and release a course of Python exercises."""
    context.obj = root


def open_course(root: Path | None) -> "Course":
    from optgrade.model.course import Course

    return Course(root or click.get_current_context().obj or Path.cwd())


def gradebook_options(command: Command) -> Command:
    """The options that say which gradebook is meant."""
    return course_option(out_option(term_option(command)))


def open_term(
    assignment: str | None, options: dict[str, Any], *, create: bool = False
) -> AbstractContextManager["Term"]:
    """Takes `gradebook_options` and any --dry-run out of a command's options, and opens what they name."""
    from optgrade.services.term import open_term

    course = open_course(options.pop("root"))
    out, term, dry_run = options.pop("out"), options.pop("term"), options.pop("dry_run", False)
    return open_term(course, assignment, out=out, term=term, create=create, dry_run=dry_run)


def chosen(course: "Course", assignments: tuple[str, ...]) -> list[str]:
    """Those that are named, or else all."""
    if not course.config.assignments:
        raise UserError("The course has no assignment yet. Add one to grading.yml, or with `optgrade import`.")
    return [course.settings(name).name for name in dict.fromkeys(assignments or course.config.assignments)]
