"""The generated files in assignments/<name>/. They are built from an allow-list, never by copying a folder."""

import json
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import msgspec

from optgrade.authoring.master import solution_lines
from optgrade.authoring.term import current_pack
from optgrade.errors import UserError
from optgrade.files import folder_entries, write_atomically
from optgrade.model.course import Course, Pack
from optkit import MANIFEST
from optkit.hints.known import public_part

PUBLIC_SOURCES = ("public_checks.py", "properties.py")
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def lesson(course: Course, name: str, *, solved: bool) -> Any:
    """The master as a notebook, with the points filled in. Unless `solved`, nbgrader has cleared its solutions."""
    try:
        import jupytext
        from nbgrader.preprocessors import ClearSolutions
    except ImportError:
        raise UserError('This needs nbgrader and otter: pip install ".[release]" in the optgrade checkout.') from None
    points = course.settings(name).points
    master = course.read_pack(name, given=()).sources["master.py"]
    solution_lines(master, points)  # refuses doubtful markers, which ClearSolutions would pass over

    def fill(match: re.Match[str]) -> str:
        if match[1] not in points:
            raise UserError(f"master.py: {match[0]} names no exercise of {name} in grading.yml.")
        return f"{points[match[1]]:g}"

    notebook = jupytext.reads(re.sub(r"\{\{ *points\.(\w+) *\}\}", fill, master), fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"{name}-{number}"  # jupytext's are random
        cell.metadata.pop("lines_to_next_cell", None)
    return notebook if solved else ClearSolutions(enforce_metadata=False).preprocess(notebook, {})[0]


def as_ipynb(notebook: Any) -> bytes:
    return (json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def as_script(notebook: Any) -> bytes:
    import jupytext

    text: str = jupytext.writes(
        notebook, fmt={"extension": ".py", "format_name": "percent", "notebook_metadata_filter": "-all"}
    )
    return text.encode()


def handout(course: Course, name: str) -> tuple[dict[str, bytes], Pack]:
    """The files as they should be now, by their path in the folder, and the pack that goes with them."""
    stub = lesson(course, name, solved=False)
    pack = current_pack(course, name, tuple(cell.source for cell in stub.cells if cell.cell_type == "code"))
    recorded = json.loads(pack.term)["mistakes"]
    manifest = {
        "name": name,
        "exercises": msgspec.to_builtins(pack.settings.exercises),
        "limits": msgspec.to_builtins(pack.limits),
        "notebooks": msgspec.to_builtins(pack.notebooks),
        "mistakes": {exercise: public_part(known) for exercise, known in recorded.items()},
    }
    made = {f"{name}.ipynb": as_ipynb(stub), f"{name}.py": as_script(stub), MANIFEST: json.dumps(manifest).encode()}
    made |= {f"checks/{file}": pack.sources[file].encode() for file in PUBLIC_SOURCES if file in pack.sources}
    made |= pack.data
    for template in (files("optgrade.authoring") / "student").iterdir():
        if template.name.endswith(".in"):
            text = Template(template.read_text(encoding="utf-8")).substitute(name=name, title=pack.settings.title)
            made[template.name.removesuffix(".in").replace("NAME", name)] = text.encode()
    return dict(sorted(made.items())), pack


def outdated(course: Course, name: str, made: dict[str, bytes]) -> list[str]:
    folder = course.handout(name)
    found = {entry.name: entry.read() for entry in folder_entries(folder)} if folder.is_dir() else {}
    return sorted(path for path in found.keys() | made.keys() if found.get(path) != made.get(path))


def build(course: Course, names: Iterable[str]) -> list[Path]:
    """Brings assignments/ up to date, and returns the files that it changed."""
    changed = []
    for name in names:
        made, _ = handout(course, name)
        for file in outdated(course, name, made):
            changed.append(path := course.handout(name) / file)
            if file in made:
                write_atomically(path, made[file])
            else:
                path.unlink()
    return changed
