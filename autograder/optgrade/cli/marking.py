"""The commands that grade and report."""

from pathlib import Path
from typing import Any

import click

from optgrade.cli.group import cli, dry_run_option, gradebook_options, open_term, sandbox_option
from optgrade.errors import UserError


@cli.command()
@click.argument("assignment")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@gradebook_options
@click.option("--roster", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The LMS's grade export.")
@click.option("--column", help="The roster's column for these marks, if that is not clear.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Submissions at a time.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option("--new-seed", is_flag=True, help="Grade although the seed has changed since the term began.")
@dry_run_option
@sandbox_option
def grade(assignment: str, paths: tuple[Path, ...], **options: Any) -> None:
    """Grade files, folders or an LMS download.

    Only what has changed is graded again. With no PATHS, it regrades from the gradebook.
    """
    from optgrade.cli import show
    from optgrade.services.grade import Options, grade
    from optgrade.services.publish import publish

    try:
        with open_term(assignment, options, create=bool(paths)) as term:
            graded = grade(term, assignment, paths, Options(**options, progress=show.progress_bar))
            published = publish(term, assignment)
    except KeyboardInterrupt:
        raise UserError("Interrupted. Finished results are stored: run the same command to carry on.") from None
    show.say([*show.grading(graded), *show.outcome(term, assignment, published)])


@cli.command()
@click.argument("assignment", required=False)
@gradebook_options
@click.option("--public", is_flag=True, help="Also write public/: feedback on the public checks alone.")
def report(assignment: str | None, public: bool, **options: Any) -> None:
    """Write the outputs again, grading nothing.

    With no ASSIGNMENT, it writes the term's totals, and a page with each student's history.
    """
    from optgrade.cli import show
    from optgrade.services.publish import publish

    if public and not assignment:
        raise click.UsageError("--public needs an ASSIGNMENT.")
    with open_term(assignment, options) as term:
        published = publish(term, assignment, public=public)
    show.say(show.outcome(term, assignment, published))
    if public and assignment:
        click.echo(f"{term.outputs(assignment) / 'public'} has the pages with the public checks alone.")
