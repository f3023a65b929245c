"""Readies a lesson's libraries before any answer runs, so that no answer's time goes on that."""

import importlib
from collections.abc import Iterable
from contextlib import suppress

from optkit.loading.standins import stands_in_for


def import_ahead(modules: Iterable[str], warm_up: str) -> None:
    for name in modules:
        if not stands_in_for(name):
            with suppress(ImportError):
                importlib.import_module(name)
    exec(compile(warm_up, "warm_up.py", "exec"), {"__name__": "warm_up"})
