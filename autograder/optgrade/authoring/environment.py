"""The libraries that an assignment needs, and their versions: one environment for students, staff and Gradescope."""

import ast
import json
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from optgrade.authoring.names import imported_modules, third_party
from optgrade.errors import UserError
from optgrade.model.course import Course, Pack
from optgrade.model.keys import digest
from optgrade.model.section import FILE
from optgrade.model.versions import installed_versions

KIT = ("numpy", "psutil", "pytest")  # what optkit itself needs
PUBLIC_SOURCES = ("public_checks.py", "properties.py")
VERIFIED_FILE = "verified.json"


def require_installed(pack: Pack) -> None:
    """Without one of the lesson's libraries, every student would lose marks for it."""
    missing = [module for module in sorted(_modules(pack, pack.sources)) if not find_spec(module)]
    for requirement in _requirements(pack):
        found = installed_versions([requirement.name]).get(requirement.name)
        if found is None:
            missing.append(str(requirement))
        elif not requirement.specifier.contains(found, prereleases=True):
            missing.append(f"{requirement} (this is {found})")
    if missing:
        raise UserError(
            f"{pack.settings.name} needs {', '.join(dict.fromkeys(missing))}, which this Python ({sys.executable}) "
            f"lacks. Install it: assignments/{pack.settings.name}/requirements.txt has the term's versions. A module "
            f"of your own belongs in solutions/{pack.settings.name}/files/."
        )


def libraries(pack: Pack, old: Mapping[str, Any]) -> dict[str, Any]:
    """For the term file: those that students install, and all that have a part in marks.

    Finding them is slow, so those of the `old` file stand while the imports and the versions are the same.
    """
    public, every = _modules(pack, ["master.py", *PUBLIC_SOURCES]), _modules(pack, pack.sources)
    named = {requirement.name for requirement in _requirements(pack)}

    def with_stamp(found: dict[str, list[str]]) -> dict[str, Any]:
        stamp = digest(sorted(public), sorted(every), sorted(named), installed_versions(found["marks"]))
        return {"libraries": found, "libraries_stamp": stamp}

    if "libraries" in old and (same := with_stamp(old["libraries"])).items() <= old.items():
        return same
    providers = metadata.packages_distributions()

    def providing(modules: set[str]) -> set[str]:
        imported = {name for module in modules for name in providers.get(module, [])}
        return {canonicalize_name(name) for name in imported | named}

    students = providing(public) | set(KIT)
    marks = with_dependencies(providing(every) | {"numpy"}) | students
    return with_stamp({"students": sorted(students), "marks": sorted(marks)})


def libraries_in(pack: Pack, scripts: Iterable[str]) -> list[str]:
    """The libraries' modules that these variants of the master import, by their full names."""
    libraries = _modules(pack, ["master.py", "right_answers.py"])
    found = {name for script in scripts for name in re.findall(r"^ *(?:import|from) ([\w.]+)", script, re.M)}
    return sorted(name for name in found if name.partition(".")[0] in libraries)


def with_dependencies(names: Iterable[str]) -> set[str]:
    found = list(names)
    for name in found:
        for requirement in map(Requirement, metadata.requires(name) or []):
            wanted = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if wanted and canonicalize_name(requirement.name) not in found:
                found.append(canonicalize_name(requirement.name))
    return set(found)


def verified_versions(course: Course, name: str) -> dict[str, str]:
    """Those on which the assignment last passed `verify`; none, if it never has."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((course.solutions(name) / VERIFIED_FILE).read_bytes()))
    return {}


def _requirements(pack: Pack) -> list[Requirement]:
    try:
        requirements = [Requirement(line) for line in pack.settings.requirements]
    except InvalidRequirement as error:
        raise UserError(
            f"{FILE}: assignments.{pack.settings.name}.requirements: write each as for pip, such as pandas or "
            f'"scipy>=1.12".\n{error}'
        ) from None
    return [each for each in requirements if not each.marker or each.marker.evaluate()]


def _modules(pack: Pack, files: Iterable[str]) -> set[str]:
    """The libraries that these sources import."""
    imported = set().union(*(imported_modules(ast.parse(pack.sources.get(file, ""))) for file in files))
    return third_party(imported - pack.own_modules)
