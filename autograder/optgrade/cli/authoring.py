"""The commands for instructors."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from optgrade.cli.group import FOLDER, chosen, cli, course_option, open_course, sandbox_option
from optgrade.errors import UserError

if TYPE_CHECKING:
    from optgrade.model.course import Course


@cli.command()
@click.argument("folder", type=FOLDER)
def init(folder: Path) -> None:
    """Make a copy of the course in a new folder."""
    from optgrade.services.init import init

    click.echo("\n".join(init(folder)))


@cli.command("new-term")
@click.argument("name")
@click.option("--start", required=True, metavar="DATE", help="The new term's first day.")
@course_option
def new_term(name: str, start: str, root: Path | None) -> None:
    """Draw a new secret seed, and shift the dates."""
    from optgrade.services.new_term import new_term

    click.echo("\n".join(new_term(open_course(root), name, start)))


@cli.command()
@click.argument("assignment", required=False)
@course_option
@click.option("--out", type=FOLDER, help="Where to write.  [default: release/ in the course]")
@sandbox_option
def release(assignment: str | None, root: Path | None, out: Path | None, no_sandbox: bool) -> None:
    """Verify, then build the student bundle, otter's package and the nbgrader course."""
    from optgrade.services.release import release

    course = open_course(root)
    names = chosen(course, assignment)
    require_sound(course, names, confined=not no_sandbox)
    click.echo("\n".join(release(course, names, out or course.root / "release")))


@cli.command()
@click.argument("assignment", required=False)
@course_option
def build(assignment: str | None, root: Path | None) -> None:
    """Make assignments/ afresh from solutions/."""
    from optgrade.authoring import handout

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
    from optgrade.authoring.verify import verify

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
