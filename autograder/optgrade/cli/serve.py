"""The command that opens the marking desk."""

from pathlib import Path

import click

from optgrade.cli.group import cli, gradebook_options, open_course, sandbox_option


@cli.command()
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8642, or any free one]")
@click.option("--new-link", is_flag=True, help="Make a new secret link. The old one stops working.")
@gradebook_options
@sandbox_option
def serve(
    port: int | None, new_link: bool, root: Path | None, out: Path | None, term: str | None, no_sandbox: bool
) -> None:
    """Open the marking desk in the browser."""
    from optgrade.services.desk.desk import Desk
    from optgrade.services.desk.tasks import Place
    from optgrade.web.server import serve

    def announce(address: str) -> None:
        click.echo(f"The marking desk is at {address}")
        click.echo("Whoever has that link can read and change marks. Ctrl-C closes the desk.")

    desk = Desk(Place(open_course(root).root, out, term, no_sandbox))
    try:
        serve(desk, port, desk.secret(renew=new_link), announce)
    finally:
        desk.close()
    click.echo("The desk is closed, and the files have every change.")
