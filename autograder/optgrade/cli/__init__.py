"""The command line. Each command imports what it needs, so that none pays for the others."""

import gc
import logging
import os
import sys

import click

from optgrade.cli import authoring, decisions, lms, marking, serve, similar  # noqa: F401  (each adds its commands to the group)
from optgrade.cli.group import cli
from optgrade.errors import UserError
from optkit.records import printable


def main() -> None:
    for library in ("OPENBLAS", "OMP", "MKL"):  # the cores go to submissions, and a fork would lose their threads
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]  # optional, and most of nbgrader's import time
    gc.set_threshold(20_000)  # imports and records make many objects and no garbage; this saves a tenth of a command
    log = logging.getLogger("optgrade")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG if os.environ.get("OPTGRADE_DEBUG") else logging.INFO)
    try:
        cli()
    except (UserError, OSError) as error:
        log.debug("", exc_info=True)
        click.echo(printable(f"Error: {error}", 20_000), err=True)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would search all that is left for garbage, only to exit
