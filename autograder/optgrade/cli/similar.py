"""The command that looks for copying."""

from typing import TYPE_CHECKING, Any

import click

from optgrade.cli.group import cli, gradebook_options, open_term

if TYPE_CHECKING:
    from optgrade.services.similar import Pair

MAX_PLACES = 3


@cli.command()
@click.argument("assignment")
@gradebook_options
@click.option("--against", "earlier", metavar="TERM", multiple=True, help="Also compare with an earlier term.")
@click.option("--top", type=click.IntRange(1, 1000), default=20, show_default=True, help="How many pairs to list.")
def similar(assignment: str, earlier: tuple[str, ...], top: int, **options: Any) -> None:
    """List the pairs of submissions that are most alike, the likeliest copies first.

    It is evidence for a person to look at, and changes no mark.
    """
    from optgrade.cli import show
    from optgrade.services.similar import similar

    with open_term(assignment, options) as term, term.book.unlocked():
        found = similar(term, assignment, earlier=earlier, top=top)
    show.say(map(_line, found.pairs))
    compared = f"{found.submissions} submissions" + (f", and {found.earlier} from earlier" if earlier else "")
    advice = "Right answers often look alike: read both before you judge." if found.pairs else "None are alike."
    click.echo(f"Compared {compared}. {advice}", err=True)


def _line(pair: "Pair") -> str:
    places = [passage.name or "other code" for passage in pair.passages]
    evidence = []
    if places:
        more = f" and {len(places) - MAX_PLACES} more" if len(places) > MAX_PLACES else ""
        evidence.append(f"alike in {', '.join(places[:MAX_PLACES])}{more}")
    if pair.shared_mistakes:
        evidence.append(f"the same rare mistake in {', '.join(pair.shared_mistakes)}")
    return f"{pair.score:.2f}  {pair.first.label}  {pair.second.label}  {'; '.join(evidence)}"
