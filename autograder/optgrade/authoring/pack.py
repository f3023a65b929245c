"""Reading solutions/<name>/ into a pack. What cannot be supported is refused here, by name."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from optgrade.authoring import names
from optgrade.authoring.lesson import Master, read_master
from optgrade.authoring.markers import Region
from optgrade.authoring.master import CHECK_CALL, joined_master
from optgrade.errors import UserError
from optgrade.files import folder_entries, to_text
from optgrade.model.config import Settings
from optgrade.model.course import TERM_FILE, Course, Lesson, Pack
from optgrade.model.section import FILE
from optgrade.notebooks import NotebookCell, parse
from optkit.settings import Notebook

OPTIONAL = {"mistakes.py": "MISTAKES = []", "right_answers.py": ""}
CHECK_FILES = {Region.PUBLIC: "public_checks.py", Region.HIDDEN: "hidden_checks.py"}
BEFORE_EACH_CELL = "before_each_cell.py"
TAKEN_BY_PYTEST = ("request", "notebook")
IMAGE = re.compile(r"""(?:!\[[^\]]*\]\(|<img\b[^>]*?\bsrc=["']?)([^\s"'()>]+)""")


def read_pack(course: Course, name: str) -> Pack:
    """The files as they are. `term.current_pack` is the way to a pack that is ready for grading."""
    settings, folder = course.settings(name), course.solutions(name)
    masters = _read_masters(course, settings)
    sources = OPTIONAL | {path.name: _read_source(course, path) for path in sorted(folder.glob("[!.]*.py"))}
    sources["master.py"] = joined_master({master.name: master.marked for master in masters})
    for region, file in CHECK_FILES.items():
        if written := [_runnable_checks(master, region) for master in masters if master.checks[region]]:
            sources[file] = "\n\n\n".join(filter(None, [sources.get(file), *written])) + "\n"
            _refuse_twins(sources[file], f"solutions/{name}: two of the {region.lower()}")
    return Pack(
        settings,
        settings.limits,
        sources,
        _read_files(course, settings),
        tuple(_notebooks(masters, settings, sources)),
        {key: tuple(other.exercises) for key, other in course.config.assignments.items() if key != name},
        (folder / TERM_FILE).read_bytes() if (folder / TERM_FILE).is_file() else b"{}",
        tuple(Lesson(master.name, tuple(master.stub), tuple(master.solved)) for master in masters),
    )


def refuse_broken_handout(pack: Pack) -> None:
    """These would trouble students, and no mark."""
    name = pack.settings.name
    if images := _missing_images(pack):
        raise UserError(
            f"The lesson shows {', '.join(images)}, which students lack. Put it in solutions/{name}/files/."
        )
    imported = names.imported_modules(ast.parse(pack.sources["master.py"]))
    for notebook in pack.notebooks:
        if names.hides_a_module(notebook.name, imported):
            raise UserError(
                f"Students' {notebook.name}.py would hide the module {notebook.name}. Give the notebook another name, "
                f"by moving its master to solutions/{name}/masters/{notebook.name}_lab.py or .ipynb."
            )


def _missing_images(pack: Pack) -> list[str]:
    """Those that the lessons show, and students do not get."""
    texts = [cell.source for lesson in pack.lessons for cell in lesson.stub if cell.kind == "markdown"]
    shown = {unquote(path) for text in texts for path in IMAGE.findall(re.sub(r"(?s)(`+).*?\1", "", text))}
    return sorted(path for path in shown if not re.match(r"\w+:|/", path) and str(PurePosixPath(path)) not in pack.data)


def _read_masters(course: Course, settings: Settings) -> list[Master]:
    masters: dict[str, Master] = {}
    for path in course.masters(settings.name):
        name = path.stem if path.parent != course.solutions(settings.name) else settings.name
        file = path.relative_to(course.root).as_posix()
        if name in masters:
            raise UserError(f"{masters[name].file} and {file} would both be the notebook {name}. Keep one.")
        masters[name] = read_master(path, name, file, settings)
    if not masters:
        needed = course.solutions(settings.name) / "master.py"
        raise UserError(f"The assignment {settings.name} needs {needed} or master.ipynb. See docs/exercises.md.")
    return list(masters.values())


def _read_source(course: Course, path: Path) -> str:
    text = to_text(path.read_bytes()).replace("\r\n", "\n")
    if path.name != "master.py" and not parse(text):
        try:
            ast.parse(text)
        except SyntaxError as error:
            raise UserError(f"{path.relative_to(course.root)}, line {error.lineno}: {error.msg}.") from None
    return text


def _read_files(course: Course, settings: Settings) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name in settings.data:
        path = course.root / "data" / name
        if path.is_dir():
            files |= {entry.name: entry.read() for entry in folder_entries(path, f"data/{path.name}")}
        elif path.is_file():
            files[f"data/{path.name}"] = path.read_bytes()
        else:
            raise UserError(f"The assignment {settings.name} needs {path}, which is missing.")
    if (own := course.solutions(settings.name) / "files").is_dir():
        for entry in folder_entries(own):
            if entry.unsafe:
                raise UserError(f"{own / entry.name} {entry.unsafe}. Put a copy of the file in its place.")
            files[entry.name] = entry.read()
    return files


def _runnable_checks(master: Master, region: Region) -> str:
    """The checks that are written in a master, below what they use of the lesson's given code."""
    checks = "\n\n\n".join(master.checks[region])
    available = list(master.given)
    if region is Region.HIDDEN:
        available += ast.parse("\n".join(master.checks[Region.PUBLIC])).body
    needed = names.needed_for(names.unbound(ast.parse(checks)), available)
    source = "\n\n\n".join([*map(ast.unparse, needed), checks])
    tree = ast.parse(source)
    if (missing := sorted(names.unbound(tree))) and "*" not in names.bound(tree):
        raise UserError(
            f"{master.file}: the {region.lower()} use {', '.join(missing)}, which neither they nor the given code "
            "define. A check gets a student's answer as an argument that is named after the exercise."
        )
    return source


def _refuse_twins(source: str, label: str) -> None:
    tests = re.findall(r"^def (test\w*)", source, re.M)
    for test in tests:
        if tests.count(test) > 1:
            raise UserError(f"{label} are called {test}, and only the last would run. Rename one.")


def _notebooks(masters: list[Master], settings: Settings, sources: dict[str, str]) -> Iterator[Notebook]:
    checks = "\n".join(sources.get(file, "") for file in CHECK_FILES.values())
    unnamed = set(re.findall(r"""\bmark\.exercise\(\s*["'](\w+)""", checks))  # their checks take the whole notebook
    homes = {name: _home(name, masters, settings, name in unnamed) for name in settings.exercises}
    for master in masters:
        for name in _checked(master.stub):
            if name not in settings.exercises:
                raise UserError(f'{master.file}: check("{name}") names no exercise of {settings.name} in {FILE}.')
        own = [name for name, home in homes.items() if home is master and not settings.exercises[name].manual]
        yield Notebook(
            master.name,
            tuple(cell.source for cell in master.stub if cell.kind == "code"),
            tuple(own),
            tuple(name for name in own if name in unnamed or not isinstance(master.answers[name], names.DEFINITIONS)),
            sources.get(BEFORE_EACH_CELL, ""),
        )


def _home(name: str, masters: list[Master], settings: Settings, unnamed: bool) -> Master:
    """The master that sets an exercise."""
    if settings.exercises[name].manual:
        homes = [master for master in masters if any(cell.answer == name for cell in master.stub)]
        remedy = f"Put your answer between `### BEGIN SOLUTION {name}` and `### END SOLUTION`, in a cell of its own"
    elif unnamed:
        homes = masters if len(masters) == 1 else [master for master in masters if name in _checked(master.stub)]
        remedy = f'Add a cell `check("{name}")`'
    else:
        homes = [master for master in masters if name in master.answers]
        remedy = f"Define {name} at the top level, with a part between `### BEGIN SOLUTION` and `### END SOLUTION`"
        if name in TAKEN_BY_PYTEST:
            raise UserError(f"{FILE}: an exercise cannot be called {name}, which is taken in checks. Rename it.")
        if any(isinstance(master.answers[name], ast.AsyncFunctionDef) for master in homes):
            raise UserError(
                f"{homes[0].file}: {name} is an async function, which cannot be checked. Make it a plain one."
            )
    if not homes:
        files = ", ".join(master.file for master in masters)
        raise UserError(
            f"{files}: there is no solution of {name}, which {FILE} lists. {remedy}, or take it off the list."
        )
    if len(homes) > 1:
        raise UserError(f"{homes[0].file} and {homes[1].file} both set the exercise {name}. Rename one.")
    return homes[0]


def _checked(cells: list[NotebookCell]) -> list[str]:
    if not any("optkit.student" in cell.source for cell in cells):  # then `check` is the lesson's own
        return []
    return [name for cell in cells if cell.kind == "code" for name in CHECK_CALL.findall(cell.source)]
