"""The group that every command joins, and the options that they share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from optgrade.model.course import Course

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
    from optgrade.model.course import Course

    return Course(root or click.get_current_context().obj or Path.cwd())


def chosen(course: "Course", assignment: str | None) -> list[str]:
    return [course.settings(assignment).name] if assignment else list(course.config.assignments)
