"""`optgrade import`: writes solutions/NAME/ and its entry in grading.yml, and tries the master on its own tests."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from pathlib import Path

from optgrade.authoring import handout, names
from optgrade.authoring.importing import checks
from optgrade.authoring.importing.from_nbgrader import read_nbgrader
from optgrade.authoring.importing.from_otter import is_otter_master, read_otter
from optgrade.authoring.importing.imported import Imported, ImportedTest, read_cells
from optgrade.authoring.leaks import find_leaks
from optgrade.authoring.pack import BEFORE_EACH_CELL
from optgrade.authoring.term import current_pack
from optgrade.errors import UserError
from optgrade.files import write_atomically
from optgrade.grading.job import Job
from optgrade.grading.worker import grade_files, shut_down
from optgrade.model import config, settings_text
from optgrade.model.config import Settings
from optgrade.model.course import Course
from optgrade.model.section import FILE
from optgrade.notebooks import NotebookCell, as_ipynb


@dataclass(frozen=True)
class ImportReport:
    tool: str
    settings: Settings
    notes: list[str]  # all that was not carried over as it was


def import_assignment(course: Course, name: str, source: Path, *, confined: bool = True) -> ImportReport:
    folder = course.solutions(name)
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"{name!r} cannot be an assignment's name. Use letters, digits, _ and -.")
    if name in course.config.assignments or folder.exists():
        raise UserError(f"There is an assignment {name} already, in {FILE} or solutions/. Choose another name.")
    tool, imported = _read(source)
    if not imported.points:
        raise UserError(f"{source} has no graded cell of nbgrader's, and no question of otter's with tests or points.")
    files = _files(imported)
    text = settings_text.with_assignment(config.read_text(course.root), name, _entry(imported))
    course = Course(course.root, text)

    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as draft:
        for file, content in files.items():
            write_atomically(Path(draft, name, file), content)
        Path(draft, name).rename(folder)
    settings_text.save(course.root, text)
    try:
        handout.build(course, [name])
        imported.notes += _faults(course, name, confined)
    except UserError as error:  # the instructor mends it in the imported files
        imported.notes.append(f"It cannot be built yet, so its tests have not been tried. {error}")
    return ImportReport(tool, course.settings(name), imported.notes)


def _read(source: Path) -> tuple[str, Imported]:
    notebooks = sorted(source.glob("[!.]*.ipynb")) if source.is_dir() else [source]
    if not notebooks or notebooks[0].suffix != ".ipynb":
        raise UserError(f"{source} is no .ipynb file, and no folder with one. Name the instructor's own notebook.")
    masters = [path for path in notebooks if is_otter_master(read_cells(path))]
    if len(masters) > 1:
        raise UserError(f"{source} has {len(masters)} otter masters, and each is an assignment. Name one of them.")
    if masters:
        return "otter", read_otter(masters[0])
    for path in notebooks:
        answers = [cell for cell in read_cells(path) if cell.role.get("solution")]
        if answers and all(
            "checksum" in cell.role and re.search("YOUR (CODE|ANSWER) HERE", cell.source) for cell in answers
        ):
            raise UserError(f"{path} is a notebook that nbgrader released, without solutions. Name the one in source/.")
    return "nbgrader", read_nbgrader(source, notebooks)


def _files(imported: Imported) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {**imported.files, **checks.check_files(imported)}
    for notebook, items in imported.notebooks.items():
        cells = [item for item in items if isinstance(item, NotebookCell)]
        imports = set().union(*(names.imported_modules(checks.tree_of(cell.source)) for cell in cells))
        if names.hides_a_module(notebook, imports):
            imported.notes.append(f"{notebook} is called {notebook}_lab, or its script would hide that module.")
            notebook += "_lab"
        files[f"masters/{notebook}.ipynb"] = as_ipynb(_master(items))
        if {"check", "check_saved_file"} & checks.Scope(cells).bound:
            imported.notes.append(f"{notebook} defines its own `check`, which hides optgrade's. Rename it.")
    return files | ({BEFORE_EACH_CELL: imported.before_each_cell} if imported.before_each_cell else {})


def _master(items: list[NotebookCell | ImportedTest]) -> Iterator[NotebookCell]:
    """Each exercise's tests give way to a `check` cell."""
    yield NotebookCell("code", "from optkit.student import check, check_saved_file")
    checked = {""}
    for item in items:
        if isinstance(item, NotebookCell):
            yield NotebookCell(item.kind, item.source, metadata=item.metadata, attachments=item.attachments)
            continue
        if item.exercise not in checked:
            checked.add(item.exercise)
            yield NotebookCell("code", f'check("{item.exercise}")')
        if checks.leaves_for_the_lesson(item, items):
            yield NotebookCell("code", item.public_code)
    yield NotebookCell("code", "check_saved_file()")


def _entry(imported: Imported) -> list[str]:
    tests = [item for items in imported.notebooks.values() for item in items if isinstance(item, ImportedTest)]
    modules = set().union(*(names.imported_modules(checks.tree_of(test.code)) for test in tests))
    own = {path.removeprefix("files/").partition("/")[0].removesuffix(".py") for path in imported.files}
    providers = packages_distributions()
    of_tests = [providers.get(module, [module])[0] for module in sorted(names.third_party(modules - own))]
    requirements = dict.fromkeys([*imported.requirements, *of_tests])
    lines = [f"requirements: {json.dumps(list(requirements))}"] if requirements else []
    lines.append("exercises:")
    for exercise, points in imported.points.items():
        lines.append(f"  {exercise}: {{points: {points:g}{', manual: true' if exercise in imported.manual else ''}}}")
    return lines


def _faults(course: Course, name: str, confined: bool) -> Iterator[str]:
    """A test that cannot be run from outside the notebook shows here, whatever the cause."""
    pack = current_pack(course, name)
    for leak in find_leaks(handout.student_files(pack), pack, course.config.seed):
        yield f"{leak}, so `release` will refuse it. Reword one of the two."
    solved = [(f"{lesson.name}.ipynb", as_ipynb(lesson.solved)) for lesson in pack.lessons]
    try:
        result = grade_files(Job(pack, tuple(map(str, course.secrets(name))), confined), solved)
    finally:
        shut_down()
    if result.total is None:
        yield f"The master gets no mark ({result.status}). {result.detail} {' '.join(result.flags)}"
    for exercise in result.exercises:
        for check in exercise.checks:
            if check.passed < check.cases:
                kind = "public" if check.public else "hidden"
                cause = check.failure.message if check.failure else "It counts as not attempted."
                yield (
                    f"{exercise.name}: the master itself fails the {kind} check {check.title!r}, and so would every "
                    f"student. Rewrite it in {kind}_checks.py.\n{cause}"
                )
