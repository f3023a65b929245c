"""The command line. Each command imports what it needs, so that none pays for the others."""

import logging
import os
import sqlite3
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from optgrade.errors import UserError

if TYPE_CHECKING:
    from optgrade.course.pack import Course

FOLDER = click.Path(file_okay=False, path_type=Path)
course_option = click.option("--course", "root", type=FOLDER, help="The folder with grading.yml.  [default: this one]")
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
    log = logging.getLogger("optgrade")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG if os.environ.get("OPTGRADE_DEBUG") else logging.INFO)
    try:
        cli()
    except (UserError, OSError, sqlite3.Error) as error:
        log.debug("", exc_info=True)
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
