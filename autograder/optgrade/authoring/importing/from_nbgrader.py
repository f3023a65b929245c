"""Reads an nbgrader source folder or notebook. Each graded cell becomes an exercise."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

from msgspec.structs import replace

from optgrade.authoring.importing.imported import (
    Imported,
    ImportedTest,
    indent_of,
    plain_line,
    read_cells,
    solution_block,
)
from optgrade.errors import UserError
from optgrade.files import folder_entries, to_text
from optgrade.notebooks import NotebookCell, as_python, parse, read_ipynb

DELIMITERS = {"solution": "SOLUTION", "test": "HIDDEN TESTS", "mark_scheme": "MARK SCHEME"}
NOT_CARRIED = ("IncludeHeaderFooter", "code_stub", "text_stub", "Execute", "LateSubmissionPlugin", "IgnorePattern")


def read_nbgrader(source: Path, notebooks: list[Path]) -> Imported:
    imported = Imported()
    folder = notebooks[0].parent
    config = _nearest(folder, "nbgrader_config.py")
    settings = re.sub(r"(?m)^\s*#.*", "", to_text(config.read_bytes())) if config else ""
    if others := [name for name in NOT_CARRIED if name in settings]:
        imported.notes.append(f"The settings of {', '.join(others)} in {config} are not carried over.")
    text = ""
    for path in notebooks:
        cells = _with_autotests(path)
        reader = _Reader(imported, path.stem, settings)
        imported.notebooks[path.stem] = [item for cell in cells for item in reader.convert(cell)]
        text += "".join(cell.source for cell in cells)
    for entry in folder_entries(folder):  # a lone notebook may lie among anything, so it gets only what it names
        is_named = re.search(rf"{re.escape(entry.name)}|(import|from) {re.escape(entry.name[:-3])}\b", text)
        if entry.name == "requirements.txt":
            imported.add_requirements(to_text(entry.read()).splitlines())
        elif (source.is_dir() or is_named) and folder / entry.name not in notebooks and entry.name != "autotests.yml":
            if entry.name.endswith(".ipynb"):
                imported.notes.append(f"{entry.name} is not imported, and students do not get it.")
            else:
                imported.add_files(folder / entry.name, entry.name)
    return imported


def _nearest(folder: Path, name: str) -> Path | None:
    """In the assignment's folder, or in the course's."""
    places = [above / name for above in (folder.resolve(), *folder.resolve().parents[:2])]
    return next((path for path in places if path.is_file()), None)


def _with_autotests(path: Path) -> list[NotebookCell]:
    """nbgrader itself turns AUTOTEST lines into tests. For that it runs the notebook."""
    cells = read_cells(path)
    if not any(cell.kind == "code" and "AUTOTEST" in cell.source for cell in cells):
        return cells
    if not (templates := _nearest(path.parent, "autotests.yml")):
        raise UserError(f"{path} has AUTOTEST lines, but there is no autotests.yml beside it or in its course.")
    try:
        import nbformat
        from nbgrader.preprocessors import InstantiateTests
    except ImportError:
        raise UserError(f'{path} has AUTOTEST lines, which need nbgrader: pip install ".[release]".') from None
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    notebook.metadata.kernelspec = {"name": "python3", "language": "python"}
    resources = {"metadata": {"path": str(path.resolve().parent)}}
    try:
        with chdir(templates.parent):
            return read_ipynb(json.dumps(InstantiateTests().preprocess(notebook, resources)[0]))
    except Exception as error:  # whatever the notebook raised
        raise UserError(f"nbgrader could not make tests from the AUTOTEST lines of {path}: {error}") from None


class _Reader:
    def __init__(self, imported: Imported, notebook: str, settings: str) -> None:
        self.imported, self.notebook = imported, notebook
        self.delimiters = {
            f"{side}_{key}": f"{side.upper()} {words}" for side in ("begin", "end") for key, words in DELIMITERS.items()
        }
        for key, value in re.findall(r"\.(\w+)_delimeter\s*=\s*(.+)", settings):
            with suppress(ValueError, SyntaxError):
                self.delimiters[key] = str(ast.literal_eval(value))

    def convert(self, cell: NotebookCell) -> Iterator[NotebookCell | ImportedTest]:
        role = cell.role
        label = str(role.get("grade_id", ""))
        try:
            points = float(role.get("points") or 0)
        except (TypeError, ValueError):
            raise UserError(f"{self.notebook}: the points of the cell {label} are not a number.") from None
        lines, scheme = self._without(cell.source.split("\n"), "mark_scheme")
        visible, hidden = self._without(lines, "test")
        if role.get("grade") and not role.get("solution") and cell.kind == "code":
            name = self.imported.add_exercise(label, self.notebook, points)
            code = "\n".join(line for _, part in self._split(lines, "test") for line in part)
            self._note_partial_credit(name, code)
            yield ImportedTest(name, code, "\n".join(visible), points)
            return
        source = self._with_our_markers(visible, cell)
        if role.get("grade") or role.get("task"):
            answer = {"answer": self.imported.add_exercise(label, self.notebook, points, manual=True)}
            if role.get("solution"):
                source += "\n" + "\n".join(solution_block(scheme, prompt=[])) if scheme and cell.kind != "code" else ""
                yield replace(cell, source=source, metadata=cell.metadata | answer)
            else:  # a task has no place for its answer, so it gets one
                yield replace(cell, source=source, metadata={"nbgrader": {"grade_id": f"{label}-task"}})
                yield NotebookCell("markdown", "\n".join(solution_block(scheme)), metadata=answer)
        elif source.strip() or not hidden:
            yield replace(cell, source=source)
        if hidden and cell.kind == "code":
            yield ImportedTest("", "\n".join(hidden), "")
            self.imported.notes.append(
                f"{self.notebook}: the hidden code in the ungraded cell {label} runs only for tests that use its names."
            )

    def _split(self, lines: list[str], key: str) -> list[tuple[str | None, list[str]]]:
        """Runs of lines. One between the delimiters comes with their indentation, and any other with None."""
        begin, end = self.delimiters[f"begin_{key}"], self.delimiters[f"end_{key}"]
        runs: list[tuple[str | None, list[str]]] = [(None, [])]
        for line in lines:
            if begin in line or end in line:
                if (begin in line) != (runs[-1][0] is None):
                    raise UserError(f"{self.notebook}: {line.strip()!r} is unbalanced, in the cell {lines[0]!r}.")
                runs.append((indent_of(line) if begin in line else None, []))
            else:
                runs[-1][1].append(line)
        if runs[-1][0] is not None:
            raise UserError(f"{self.notebook}: {end!r} is missing from the cell that begins with {lines[0]!r}.")
        return runs

    def _without(self, lines: list[str], key: str) -> tuple[list[str], list[str]]:
        """The lines outside the delimiters, and those between them."""
        runs = self._split(lines, key)
        outside = [line for indent, part in runs if indent is None for line in part]
        return outside, [line for indent, part in runs if indent is not None for line in part]

    def _with_our_markers(self, lines: list[str], cell: NotebookCell) -> str:
        converted = []
        for indent, part in self._split(lines, "solution"):
            plain = list(map(plain_line, part)) if cell.kind == "code" else part
            converted += plain if indent is None else solution_block(plain, indent)
        return "\n".join(converted)

    def _note_partial_credit(self, name: str, code: str) -> None:
        tree = parse(as_python(code))
        last = tree.body[-1] if tree and tree.body else None
        if not isinstance(last, ast.Expr):
            return
        own_functions = [node.name for node in ast.walk(tree or last) if isinstance(node, ast.FunctionDef)]
        is_own_call = isinstance(last.value, ast.Call) and ast.unparse(last.value.func) in own_functions
        if is_own_call or isinstance(last.value, ast.Name | ast.BinOp):
            self.imported.notes.append(
                f"{name} ends with `{ast.unparse(last)}`. If that is a number, nbgrader gives it as partial credit, "
                "and optgrade gives full points. Split the cell into checks that assert."
            )
