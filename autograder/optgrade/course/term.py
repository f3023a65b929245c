"""The term file: instances drawn from the seed, and how each known mistake behaves on them.

It is made once and kept, so that every machine grades against the same numbers.
"""

import json
import logging
import warnings
from collections import defaultdict
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from optgrade.course.pack import TERM_FILE, Course, Pack, digest
from optgrade.files import write_atomically

log = logging.getLogger(__name__)
NOT_DRAWN_FROM = ("master.py", "public_checks.py", "hidden_checks.py", "mistakes.py", "right_answers.py")


def current_pack(course: Course, name: str, given: tuple[str, ...] | None = None) -> Pack:
    """The assignment's pack, after making afresh any part of the term file that is out of date."""
    pack = course.read_pack(name, given)
    term: dict[str, Any] = {}
    with suppress(ValueError):  # damaged, by a merge perhaps
        term = json.loads(pack.term)
    drawn_from = {file: text for file, text in pack.sources.items() if file not in NOT_DRAWN_FROM}
    solutions = pack.sources["master.py"].split("### BEGIN SOLUTION")[1:]
    reference = [region.partition("### END SOLUTION")[0] for region in solutions]
    instances_stamp = digest(course.config.seed, drawn_from, reference, pack.data)
    checks = [pack.sources[file] for file in ("public_checks.py", "hidden_checks.py", "mistakes.py")]
    mistakes_stamp = digest(instances_stamp, checks)
    if term.get("mistakes_stamp") == mistakes_stamp:
        return pack

    with warnings.catch_warnings(action="ignore"):
        if term.get("instances_stamp") != instances_stamp:
            log.info("%s: drawing this term's instances", name)
            term = {"instances_stamp": instances_stamp, "instances": _draw(pack, course.config.seed)}
        log.info("%s: recording how the known mistakes behave", name)
        term |= {"mistakes_stamp": mistakes_stamp, "mistakes": _record(replace(pack, term=_encode(term)))}
    with suppress(OSError):  # a course that cannot be written to still grades
        write_atomically(course.solutions(name) / TERM_FILE, _encode(term))
    return replace(pack, term=_encode(term))


def _encode(term: dict[str, Any]) -> bytes:
    return json.dumps(term, separators=(",", ":"), sort_keys=True).encode() + b"\n"


# The imports below are slow, and a run that finds the file current never needs them.


def _draw(pack: Pack, seed: str) -> Any:
    import numpy as np

    from optgrade.course.assignment import Assignment

    return Assignment(pack).draw(np.random.default_rng(int(digest(seed, pack.settings.name), 16)))


def _record(pack: Pack) -> dict[str, list[Any]]:
    from optgrade.course.assignment import Assignment
    from optgrade.course.master import with_mistake
    from optgrade.errors import UserError
    from optkit.attempt import Attempt
    from optkit.loading.cells import script_cells
    from optkit.local import LocalHost
    from optkit.session import Session
    from optkit.suite import BrokenCheck

    assignment = Assignment(pack)
    recorded = defaultdict(list)
    for mistake in assignment.mistakes:
        cells = script_cells("master.py", with_mistake(pack.sources["master.py"], mistake))
        attempt = Attempt(mistake.exercise, Session(LocalHost(), assignment.plan(cells)), pictures=False)
        try:
            for public in (True, False):
                attempt.run(assignment.checks[mistake.exercise, public], pack.limits.cpu_seconds)
        except BrokenCheck as error:
            raise UserError(f"solutions/{pack.settings.name}: {error}, on the mistake {mistake.hint!r}.") from None
        recorded[mistake.exercise].append([mistake.hint, attempt.fingerprint])
    return recorded
