"""The commands for instructors."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from optgrade.cli.group import FOLDER, chosen, cli, course_option, open_course, sandbox_option
from optgrade.errors import UserError

if TYPE_CHECKING:
    from optgrade.authoring.verify import Verdict

PRIVATE = "(private: it holds the solutions)"


@cli.command()
@click.argument("folder", type=FOLDER)
@click.option("--empty", is_flag=True, help="Copy only its settings, and none of its assignments.")
@course_option
@click.pass_obj
def init(outer: Path | None, folder: Path, empty: bool, root: Path | None) -> None:
    """Copy this course to a new folder; outside a course, the one that optgrade comes with."""
    from optgrade.services.init import init

    source = init(folder, root or outer or (Path.cwd() if Path("grading.yml").is_file() else None), empty=empty)
    click.echo(f"Copied {'the settings of ' if empty else ''}the course in {source} to {folder}.")
    click.echo("Keep it private: it holds the solutions and the seed. Its README.md says more. Next, in that folder:")
    click.echo("  optgrade new-term NAME --start DATE   draws your own seed and moves the due dates")
    if empty:
        click.echo("  optgrade import NAME SOURCE           adds an assignment that was written for nbgrader or otter")
    click.echo("  optgrade release                      writes the files for students, Gradescope and nbgrader")


@cli.command("new-term")
@click.argument("name")
@click.option("--start", required=True, metavar="DATE", help="The new term's first day.")
@click.option("--yes", is_flag=True, help="Do not ask, even if the current term is still running.")
@course_option
def new_term(name: str, start: str, yes: bool, root: Path | None) -> None:
    """Draw a new secret seed, and shift the dates."""
    from optgrade.services.new_term import new_term

    course = open_course(root)
    old = course.config.term
    question = f"{old} has begun, and a deadline is still to come. End it now (--yes)?"
    term = new_term(course, name, start, confirm=lambda: yes or click.confirm(question, abort=True))
    new = term.config
    click.echo(f"{new.term} starts on {new.start:%Y-%m-%d}, with a new secret seed and new hidden instances.")
    for settings in new.assignments.values():
        if settings.due:
            click.echo(f"{settings.name} is due {settings.due:%Y-%m-%d %H:%M} ({new.zone})")
    if term.archive:
        click.echo(f"{old} is kept in {term.archive}. To override or grade its work, add --term {old}.")
    click.echo("Check these dates in grading.yml, commit, and run `optgrade release`.")


@cli.command()
@click.argument("assignments", nargs=-1)
@course_option
@click.option("--out", type=FOLDER, help="Where to write.  [default: release/ in the course]")
@sandbox_option
def release(assignments: tuple[str, ...], root: Path | None, out: Path | None, no_sandbox: bool) -> None:
    """Verify, then build the student bundle, otter's package and the nbgrader course."""
    from optgrade.services.release import release

    course = open_course(root)
    out = out or course.root / "release"
    released = release(course, chosen(course, assignments), out, confined=not no_sandbox)
    for name, verdict in released.verdicts.items():
        show_verdict(name, verdict)
    require_sound(list(released.verdicts.values()))
    if released.moved_aside:
        click.echo(f"Moved the last term's nbgrader course, with its gradebook and settings, to {released.moved_aside}")
    for name in released.verdicts:
        click.echo(f"{out / name / 'student.zip'}: for students")
        click.echo(f"{out / name / 'autograder.zip'}: for Gradescope {PRIVATE}")
    click.echo(f"{out / 'nbgrader'}: run nbgrader's commands in it {PRIVATE}")


@cli.command("import")
@click.argument("name")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@course_option
@sandbox_option
def import_assignment(name: str, source: Path, root: Path | None, no_sandbox: bool) -> None:
    """Add an assignment from an nbgrader source folder or notebook, or from an otter master."""
    from optgrade.services.import_assignment import import_assignment

    report = import_assignment(open_course(root), name, source, confined=not no_sandbox)
    exercises = report.settings.exercises.values()
    by_hand = sum(exercise.points for exercise in exercises if exercise.manual)
    click.echo(
        f"Imported {name} from {report.tool} into solutions/{name}/ and grading.yml: {len(exercises)} exercises, "
        f"{sum(exercise.points for exercise in exercises):g} points, {by_hand:g} of them marked by hand."
    )
    click.echo(
        "These need your attention:" if report.notes else "All was carried over, and the master passes every test."
    )
    for note in report.notes:
        click.echo("  - " + note.replace("\n", "\n      "))
    click.echo(
        "Next, add its title and due date in grading.yml, "
        f"and run `optgrade build {name}` and `optgrade release {name}`."
    )


@cli.command()
@click.argument("assignments", nargs=-1)
@course_option
def build(assignments: tuple[str, ...], root: Path | None) -> None:
    """Make assignments/ afresh from solutions/."""
    from optgrade.authoring import handout

    course = open_course(root)
    changed = handout.build(course, chosen(course, assignments))
    for path in changed:
        click.echo(f"{'Updated' if path.exists() else 'Removed'} {path.relative_to(course.root)}")
    if not changed:
        click.echo("All files are current.")


@cli.command()
@click.argument("assignments", nargs=-1)
@course_option
@sandbox_option
def verify(assignments: tuple[str, ...], root: Path | None, no_sandbox: bool) -> None:
    """Prove that right answers get full marks and known mistakes do not."""
    from optgrade.services.verify import verify

    course = open_course(root)
    verdicts = []
    for name in chosen(course, assignments):
        verdicts.append(verify(course, name, confined=not no_sandbox))
        show_verdict(name, verdicts[-1])
    require_sound(verdicts)


def show_verdict(name: str, verdict: "Verdict") -> None:
    for problem in verdict.problems:
        click.echo(f"✗ {name}: {problem}\n")
    if verdict.problems:
        return
    proved = ["the master scores full marks"]
    if verdict.right_answers:
        proved.append(f"so does every other right answer ({verdict.right_answers})")
    if verdict.mistakes:
        proved.append(f"every known mistake ({verdict.mistakes}) loses marks and gets its own hint")
    click.echo(f"✓ {name}: {'; '.join(proved)}; generated files are current.")


def require_sound(verdicts: "list[Verdict]") -> None:
    if failures := sum(len(verdict.problems) for verdict in verdicts):
        raise UserError(f"Verification found {failures} problem{'s' * (failures > 1)}, listed above.")
