"""The commands that talk to an LMS."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from optgrade.cli.group import cli, gradebook_options, open_term, sandbox_option
from optgrade.errors import UserError

if TYPE_CHECKING:
    from optgrade.lms.api.plan import LeftOut, Plan
    from optgrade.services.term import Term

INTERRUPTED = "Interrupted. Nothing is lost: run the same command to carry on."


@cli.command()
@click.argument("assignment")
@gradebook_options
@click.option("--jobs", type=click.IntRange(1, 1024), help="Submissions at a time.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@sandbox_option
def pull(assignment: str, **options: Any) -> None:
    """Fetch the class and its work from the LMS, and grade what is new."""
    try:
        with open_term(assignment, options, create=True) as term:
            failures = _pull_and_grade(term, assignment, options)
    except KeyboardInterrupt:
        raise UserError(INTERRUPTED) from None
    if failures:
        raise UserError(f"The work of {', '.join(failures[:10])} could not be fetched. Pull again.")


def _pull_and_grade(term: "Term", assignment: str, options: dict[str, Any]) -> list[str]:
    from optgrade.cli import show
    from optgrade.services.grade import Options, grade
    from optgrade.services.publish import publish
    from optgrade.services.pull import pull

    pulled = pull(term, assignment, partial(show.progress_bar, doing="Fetching"))
    counts = f"{pulled.students} students, {pulled.marked} with a mark there; {pulled.attempts} new attempts"
    show.say([f"Pulled {pulled.title!r}: {counts}.", *pulled.notes])
    graded = grade(term, assignment, [], Options(**options, progress=show.progress_bar))
    show.say([*show.grading(graded), *show.outcome(term, assignment, publish(term, assignment))])
    return sorted(pulled.failures)


@cli.command()
@click.argument("assignment")
@gradebook_options
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--dry-run", "only_show", is_flag=True, help="Show what would change, and send nothing.")
@click.option("--reopen", is_flag=True, help="Send marks even where Moodle then opens a new attempt.")
def push(assignment: str, yes: bool, only_show: bool, reopen: bool, **options: Any) -> None:
    """Send the ready marks and their feedback to the LMS.

    It shows what would change and asks. A mark that somebody changed in the LMS is kept.
    """
    from optgrade.cli import show
    from optgrade.services import push

    def announce(plan: "Plan") -> None:
        show.say(_plan(plan))

    approved = None
    try:
        with open_term(assignment, options) as term:
            if not push.was_pulled(term, assignment) and not only_show:  # it was graded from files
                _pull_and_grade(term, assignment, {})
            if only_show or not yes:
                announce(approved := push.preview(term, assignment, reopen=reopen))
                with term.book.unlocked():
                    if only_show or not approved.changes or not _agreed():
                        click.echo("Nothing was sent.")
                        return
            progress = partial(show.progress_bar, doing="Sending")
            options = {"approved": approved} if approved else {"announce": announce}
            pushed = push.push(term, assignment, progress, reopen=reopen, **options)
    except KeyboardInterrupt:
        raise UserError(INTERRUPTED) from None
    if approved:
        show.say(
            _left_out("Left out after all", [each for each in pushed.plan.left_out if each not in approved.left_out])
        )
    click.echo(f"Sent and read back: {len(pushed.sent)}." if pushed.plan.changes else "Nothing was sent.")
    if pushed.failed:
        remedy = "Once the cause is put right, push again."
        raise UserError("\n".join([*_left_out("Did not take", pushed.failed), remedy]))


def _agreed() -> bool:
    try:
        return click.confirm("Send this?")
    except click.Abort:
        raise UserError("Nothing was sent, as no answer was given. To send without being asked, add --yes.") from None


def _plan(plan: "Plan") -> Iterator[str]:
    from optgrade.model.students import label

    yield f"{plan.title!r}, out of {plan.maximum:g}: {len(plan.changes)} to send, {plan.unchanged} already there."
    for change in plan.changes:
        before = "no mark" if change.before is None else f"{change.before:g}"
        what = f"{before}, new feedback" if change.before == change.after else f"{before} → {change.after:g}"
        yield f"  {label(change.student, change.name)}: {what}{'' if change.visible else ' (hidden)'}"
    yield from _left_out("Left out", plan.left_out)
    yield from plan.notices


def _left_out(heading: str, students: Sequence["LeftOut"]) -> Iterator[str]:
    from optgrade.lms.names import grouped, listed
    from optgrade.model.students import label

    if students:
        yield f"{heading} ({len(students)}):"
    for reason, labels in grouped((each.reason, label(each.student, each.name)) for each in students).items():
        yield f"  {listed(labels)}: {reason}"
