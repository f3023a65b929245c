"""`optgrade verify`, and the record of the versions that an assignment was verified on."""

import json
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from optgrade.authoring.environment import VERIFIED_FILE, verified_versions
from optgrade.authoring.term import current_pack
from optgrade.errors import UserError
from optgrade.files import write_atomically
from optgrade.model.course import Course, Pack

if TYPE_CHECKING:
    from optgrade.authoring.verify import Verdict

log = logging.getLogger(__name__)


def verify(course: Course, name: str, *, confined: bool = True) -> "Verdict":
    """It leaves the term file current. If all is sound, the students' files now name the installed versions."""
    from optgrade.authoring import handout, verify

    pack = current_pack(course, name)
    stale = stale_files(course, pack)
    verdict = verify.verify(course, pack, confined=confined)
    verdict.problems.extend(stale)
    if not verdict.problems and verified_versions(course, name) != pack.versions:
        record_versions(course, pack)
        handout.build(course, [name])
    return verdict


def stale_files(course: Course, pack: Pack) -> list[str]:
    from optgrade.authoring.handout import outdated

    name = pack.settings.name
    return [
        f"assignments/{name}/{file} is not current. Run `optgrade build {name}`." for file in outdated(course, pack)
    ]


def record_versions(course: Course, pack: Pack) -> None:
    with suppress(OSError):  # a course that cannot be written to still grades
        path = course.solutions(pack.settings.name) / VERIFIED_FILE
        write_atomically(path, json.dumps(pack.versions, indent=1, sort_keys=True) + "\n")


def pack_for_grading(course: Course, name: str, *, confined: bool, save: bool) -> Pack:
    """The current pack. If a version has changed since the assignment was verified, it is verified again first."""
    pack = current_pack(course, name, save=save)
    verified = verified_versions(course, name)
    changed = sorted(library for library, version in pack.versions.items() if verified.get(library, version) != version)
    if not changed:
        return pack

    from optgrade.authoring.verify import verify

    changes = ", ".join(f"{library} {verified[library]} → {pack.versions[library]}" for library in changed)
    log.info("%s: verifying again, as versions have changed: %s", name, changes)
    if problems := verify(course, pack, confined=confined).problems:
        raise UserError(
            "\n  ".join([f"Nothing was graded: {name} fails verification on these versions ({changes}).", *problems])
            + f"\nInstall the versions in solutions/{name}/{VERIFIED_FILE}, or mend the checks."
        )
    if save:
        record_versions(course, pack)
    return pack
