"""Opening the right gradebook, and saying how the class stands."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from optgrade.errors import UserError
from optgrade.files import safe_name
from optgrade.gradebook.publish import Published
from optgrade.gradebook.store import Gradebook
from optgrade.model.course import Course
from optgrade.model.results import Policy
from optkit.records import printable

MAX_LISTED = 25


def results_folder(course: Course, name: str, out: Path | None) -> Path:
    return out or course.root / "results" / safe_name(course.config.term) / course.settings(name).name


def adopt_policy(book: Gradebook, course: Course, name: str, *, regrading: bool = False) -> None:
    """Stores today's deadline and late policy. The points change only along with the results."""
    settings, config = course.settings(name), course.config
    policy = Policy(config.term, name, settings.title, settings.points, settings.due, config.late, config.zone.key)
    stored = book.setting("policy", Policy) or policy
    if (stored.term, stored.assignment) != (policy.term, name):
        raise UserError(
            f"That gradebook is for {stored.assignment} in {stored.term}, and this is {name} in {policy.term}. "
            "Use another --out folder. `optgrade report` still reads the old one."
        )
    book.set("policy", policy if regrading else replace(stored, due=policy.due, late=policy.late, zone=policy.zone))


def tell(published: Published, folder: Path | None, *, briefly: bool = False) -> None:
    for line in _lines(published, folder, briefly):
        click.echo(printable(line, 1500))


def _lines(published: Published, folder: Path | None, briefly: bool) -> Iterator[str]:
    overview = published.overview
    if published.moves:
        yield f"Marks that {'moved' if folder else 'would move'} ({len(published.moves)}):"
        yield from (f"  {move}" for move in published.moves)
    if not briefly:
        statuses = Counter(row.status for row in overview.rows)
        yield f"{len(overview.rows)} in all: " + ", ".join(
            f"{count} {status}" for status, count in statuses.most_common()
        )
        if overview.totals:
            yield f"Mean {overview.mean:.1f}, median {overview.median:.1f}, out of {overview.policy.out_of:g}."
        attention = [*overview.loose_ends, *(f"{row.label}: {' '.join(row.attention)}" for row in overview.attention())]
        if attention:
            yield f"To look at ({len(attention)}):"
            yield from (f"  {line}" for line in attention[:MAX_LISTED])
            yield from [f"  … and {len(attention) - MAX_LISTED} more in report.html"] * (len(attention) > MAX_LISTED)
        yield from published.upload_notes
    if folder:
        yield f"Results are in {folder}: start with report.html; grades.csv has the marks, feedback/ a page each."
    else:
        yield "This was a dry run: nothing was stored."
