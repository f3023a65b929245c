"""The generated files in assignments/<name>/. They are built from an allow-list, never by copying a folder."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec

from optgrade.authoring.environment import PUBLIC_SOURCES, verified_versions
from optgrade.authoring.pack import refuse_broken_handout
from optgrade.authoring.term import current_pack, save_term
from optgrade.errors import UserError
from optgrade.grading.assignment import Assignment
from optgrade.model.course import Course, Pack
from optgrade.notebooks import as_ipynb, as_script
from optgrade.outputs import Outputs, commit
from optkit import MANIFEST
from optkit.hints.known import public_part


def student_files(pack: Pack, verified: Mapping[str, str] = {}) -> dict[str, bytes]:
    """By their path in the student's folder. They name the `verified` versions, or else the installed ones."""
    name = pack.settings.name
    term = json.loads(pack.term)
    known = pack.versions | dict(verified)
    libraries = {library: known[library] for library in term["libraries"]["students"]}
    manifest = {
        "name": name,
        "exercises": pack.settings.exercises,
        "limits": pack.limits,
        "notebooks": [dataclasses.replace(notebook, before_each_cell="") for notebook in pack.notebooks],
        "mistakes": {exercise: public_part(recorded) for exercise, recorded in term["mistakes"].items()},
        "versions": {"python": known["python"], **libraries},
    }
    texts = {f"checks/{file}": pack.sources[file] for file in PUBLIC_SOURCES if file in pack.sources}
    texts[MANIFEST] = json.dumps(msgspec.to_builtins(manifest))
    texts["requirements.txt"] = "".join(f"{library}=={version}\n" for library, version in libraries.items())
    texts |= _guides(pack, known["python"])
    made = {path: text.encode() for path, text in texts.items()}
    for lesson in pack.lessons:
        made |= {f"{lesson.name}.ipynb": as_ipynb(lesson.stub), f"{lesson.name}.py": as_script(lesson.stub).encode()}
    for path in pack.data:
        if path in made or path.startswith("optkit/"):
            raise UserError(f"solutions/{name}/files/{path} has the name of a file that optgrade makes. Rename it.")
    return dict(sorted((made | pack.data).items()))


def _guides(pack: Pack, python: str) -> dict[str, str]:
    """The README, and what lets students run pytest on the scripts."""

    def filled(template: str, **values: str) -> str:
        text = (files("optgrade.authoring") / "student" / f"{template}.in").read_text(encoding="utf-8")
        return Template(text).substitute(values)

    def listed(suffix: str) -> str:
        return " and ".join(f"`{notebook.name}{suffix}`" for notebook in pack.notebooks)

    name, title = pack.settings.name, pack.settings.title
    return {
        "README.md": filled("README.md", title=title, notebooks=listed(".ipynb"), scripts=listed(".py"), python=python),
        "pytest.ini": filled("pytest.ini", name=name),
        f"test_{name}.py": filled("test_NAME.py", name=name),
    }


def outdated(course: Course, pack: Pack) -> list[str]:
    name = pack.settings.name
    stale = []
    for file, content in student_files(pack, verified_versions(course, name)).items():
        path = course.handout(name) / file
        if not path.is_file() or path.read_bytes() != content:
            stale.append(file)
    return stale


def stage(course: Course, pack: Pack, stack: ExitStack) -> Outputs:
    """The assignment's folder, ready to be committed."""
    name = pack.settings.name
    with closing(Assignment(pack)) as assignment:
        assignment.suites  # noqa: B018  (refuses checks that cannot be run)
    refuse_broken_handout(pack)
    made = student_files(pack, verified_versions(course, name))
    folder = course.handout(name)
    outputs = stack.enter_context(Outputs(folder, unrecorded=lambda: made if (folder / MANIFEST).is_file() else ()))
    for file, content in made.items():
        outputs.write(file, content)
    return outputs


def build(course: Course, names: Iterable[str]) -> list[Path]:
    """Brings assignments/ and the term files up to date, and returns the students' files that it changed."""
    packs = [current_pack(course, name, save=False) for name in names]
    with ExitStack() as stack:
        changed = commit(*(stage(course, pack, stack) for pack in packs))
    for pack in packs:
        save_term(course, pack)
    return changed
