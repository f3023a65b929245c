"""The term file: instances drawn from the seed, and how each known mistake behaves on them.

It is made once and kept, so that every machine grades against the same numbers.
"""

import json
import logging
import warnings
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from optgrade.files import write_atomically
from optgrade.model.course import TERM_FILE, Course, Pack
from optgrade.model.keys import digest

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

    from optgrade.authoring import screening  # slow to import, and a run that finds the file current never needs it

    with warnings.catch_warnings(action="ignore"):
        if term.get("instances_stamp") != instances_stamp:
            log.info("%s: drawing this term's instances", name)
            term = screening.draw(pack, course.config.seed)
        else:
            log.info("%s: recording how the known mistakes behave", name)
            term = screening.Screening(pack, term["instances"]).term
    term |= {"instances_stamp": instances_stamp, "mistakes_stamp": mistakes_stamp}
    content = json.dumps(term, separators=(",", ":"), sort_keys=True).encode() + b"\n"
    with suppress(OSError):  # a course that cannot be written to still grades
        write_atomically(course.solutions(name) / TERM_FILE, content)
    return replace(pack, term=content)
