"""The term file: instances drawn from the seed, and how each known mistake behaves on them.

It is made once and kept, so that every machine grades against the same numbers.
"""

import dataclasses
import json
import logging
import warnings
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from optgrade.authoring import environment
from optgrade.authoring.pack import read_pack
from optgrade.files import write_atomically
from optgrade.model.course import TERM_FILE, Course, Pack
from optgrade.model.keys import digest
from optgrade.model.versions import installed_versions
from optkit.hints import FORMAT

log = logging.getLogger(__name__)
CHECKS = ("public_checks.py", "hidden_checks.py", "mistakes.py")
NOT_DRAWN_FROM = ("master.py", "warm_up.py", "right_answers.py", *CHECKS)


def current_pack(course: Course, name: str, *, save: bool = True) -> Pack:
    """The assignment's pack, after making afresh any part of the term file that is out of date."""
    pack = read_pack(course, name)
    environment.require_installed(pack)
    term: dict[str, Any] = {}
    with suppress(ValueError, TypeError):  # damaged, by a merge perhaps
        term = dict(json.loads(pack.term))
    stamps = _stamps(pack, course.config.seed)
    if not stamps.items() <= term.items():
        term = _made_afresh(pack, course.config.seed, term, stamps) | stamps
        pack = replace(pack, term=json.dumps(term, separators=(",", ":"), sort_keys=True).encode() + b"\n")
        if save:
            save_term(course, pack)
    return replace(pack, versions=installed_versions(term["libraries"]["marks"]))


def save_term(course: Course, pack: Pack) -> None:
    path = course.solutions(pack.settings.name) / TERM_FILE
    if not path.is_file() or path.read_bytes() != pack.term:
        with suppress(OSError):  # a course that cannot be written to still grades
            write_atomically(path, pack.term)


def _stamps(pack: Pack, seed: str) -> dict[str, str]:
    """What each part of the file is made from. The lesson's prose has no part in any."""
    drawn_from = {file: text for file, text in sorted(pack.sources.items()) if file not in NOT_DRAWN_FROM}
    regions = pack.sources["master.py"].split("### BEGIN SOLUTION\n")[1:]
    reference = ["\n" + region.partition("### END SOLUTION")[0] for region in regions]
    data = {path.removeprefix("data/"): content for path, content in pack.data.items()}
    instances = digest(seed, drawn_from, reference if pack.draws_with_the_master else [], data)
    code = digest([cell.source for lesson in pack.lessons for cell in lesson.solved if cell.kind == "code"])
    checks = [pack.sources.get(file) for file in (*CHECKS, "right_answers.py")]
    rules = {name: dataclasses.replace(exercise, points=0) for name, exercise in pack.settings.exercises.items()}
    mistakes = digest(FORMAT, instances, code, checks, rules, pack.settings.requirements)
    return {"instances_stamp": instances, "code_stamp": code, "mistakes_stamp": mistakes}


def _made_afresh(pack: Pack, seed: str, old: dict[str, Any], stamps: dict[str, str]) -> dict[str, Any]:
    # These are slow to import, and a run that finds the file current never needs them.
    from optgrade.authoring import drawing, screening

    name = pack.settings.name
    same_code = old.get("code_stamp") in (None, stamps["code_stamp"])  # optgrade 1.0 wrote no such stamp
    with warnings.catch_warnings(action="ignore"), screening.workers() as pool:
        if "problems.py" not in pack.sources:
            term = drawing.recorded(pack, {}, old, pool)
        elif (same_code or not pack.draws_with_the_master) and old.get("instances_stamp") == stamps["instances_stamp"]:
            # The instances stay, so that a new hint or a mended check moves no other mark in the middle of a term.
            log.info("%s: recording how the known mistakes behave", name)
            term = drawing.recorded(pack, old["instances"], old, pool)
        else:
            log.info("%s: drawing this term's instances", name)
            term = drawing.drawn(pack, seed, old, pool)
    return term | environment.libraries(pack, old)
