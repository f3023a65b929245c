"""The commands by which staff decide something about a mark."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from optgrade.cli.group import cli, dry_run_option, gradebook_options, open_term, sandbox_option

if TYPE_CHECKING:
    from optgrade.model.decisions import Decision
    from optgrade.services.decisions import Signature
    from optgrade.services.term import Term

students_argument = click.argument("students", metavar="STUDENT...", nargs=-1, required=True)
undo_option = click.option("--undo", is_flag=True, help="Take that back.")


def decision(decide: Callable[..., list["Decision"]]) -> click.Command:
    """Makes a command of `decide(term, assignment, signature, ...)`, with a reason, a preview and a record."""

    @cli.command()
    @click.argument("assignment")
    @click.option("--reason", required=True, help="Why. The student sees it.")
    @click.option("--by", help="Who decided.  [default: your login]")
    @dry_run_option
    @gradebook_options
    @wraps(decide)
    def command(assignment: str, reason: str, by: str | None, **options: Any) -> None:
        from optgrade.cli import show
        from optgrade.services.decisions import Signature
        from optgrade.services.publish import publish

        with open_term(assignment, options, create=options.get("unlisted", False)) as term:
            decisions = decide(term, assignment, Signature(reason, by), **options)
            lines = show.decided(term, assignment, decisions)
            published = publish(term, assignment)
        show.say([*lines, *show.outcome(term, assignment, published, briefly=True)])

    return command


@decision
@click.argument("student")
@click.argument("score")
@click.option("--exercise", help="Set this exercise's score, and not the total.")
def override(
    term: "Term", assignment: str, signature: "Signature", student: str, score: str, exercise: str | None
) -> list["Decision"]:
    """Set a student's mark by hand. A SCORE of `none` takes that back."""
    from optgrade.services.decisions import override

    return override(term, assignment, student, score, exercise, signature)


@decision
@click.argument("students", metavar="[STUDENT...]", nargs=-1)
@click.argument("date")
@click.option("--section", "sections", multiple=True, help="Everyone in this section of the roster.")
@click.option("--unlisted", is_flag=True, help="The student is not in the gradebook yet.")
def extend(
    term: "Term", assignment: str, signature: "Signature", students: tuple[str, ...], date: str, **who: Any
) -> list["Decision"]:
    """Give students a later deadline. A DATE of `none` takes that back."""
    from optgrade.services.decisions import extend

    return extend(term, assignment, students, date, signature, **who)


@decision
@click.argument("students", metavar="[STUDENT...]", nargs=-1)
@click.option("--cause", help="Only holds with this cause. With no STUDENT, everyone's.")
def accept(
    term: "Term", assignment: str, signature: "Signature", students: tuple[str, ...], cause: str | None
) -> list["Decision"]:
    """Release held marks as they stand."""
    from optgrade.services.decisions import accept

    return accept(term, assignment, students, signature, cause=cause)


@decision
@students_argument
@undo_option
def excuse(
    term: "Term", assignment: str, signature: "Signature", students: tuple[str, ...], undo: bool
) -> list["Decision"]:
    """Leave an assignment out of students' totals."""
    from optgrade.services.decisions import excuse

    return excuse(term, assignment, students, signature, undo=undo)


@decision
@click.argument("exercise")
@undo_option
def award(term: "Term", assignment: str, signature: "Signature", exercise: str, undo: bool) -> list["Decision"]:
    """Give everyone an exercise's points."""
    from optgrade.services.decisions import award

    return award(term, assignment, exercise, signature, undo=undo)


@decision
@click.argument("student")
@undo_option
def withdraw(term: "Term", assignment: str, signature: "Signature", student: str, undo: bool) -> list["Decision"]:
    """Set aside a submission that should not count.

    The student's earlier one counts, if there is one. STUDENT may also be the name of a stray file.
    """
    from optgrade.services.decisions import withdraw

    return withdraw(term, assignment, student, signature, undo=undo)


@decision
@students_argument
@sandbox_option
def regrade(
    term: "Term", assignment: str, signature: "Signature", students: tuple[str, ...], no_sandbox: bool
) -> list["Decision"]:
    """Grade some students' work again, and nobody else's."""
    from optgrade.services.grade import Options, regrade

    return regrade(term, assignment, students, signature, Options(no_sandbox=no_sandbox))
