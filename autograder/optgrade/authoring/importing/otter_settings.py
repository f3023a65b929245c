"""An otter master's `# ASSIGNMENT CONFIG`: its files, requirements and seed."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from optgrade.authoring.importing.imported import Imported
from optgrade.errors import UserError
from optgrade.files import ESCAPING, label, to_text

CHANGE_MARKS = {
    "environment": "List its libraries under `requirements` in grading.yml.",
    "plugins": "If a plugin changed marks, they differ now.",
    "student_files": "Students' own data files are not given to their code.",
    "score_threshold": "optgrade gives the points earned, and not all or none.",
    "points_possible": "optgrade does not scale the points. Give the assignment a `weight`.",
    "grade_from_log": "The notebook itself is run.",
}


def read_yaml(text: str, place: object) -> dict[str, Any]:
    try:
        return dict(YAML(typ="safe").load(text) or {})
    except (YAMLError, TypeError, ValueError):
        raise UserError(f"{place}: these settings are not `key: value` lines of YAML:\n{text}") from None


def apply_settings(imported: Imported, master: Path, text: str) -> dict[str, Any]:
    folder = master.parent
    settings = read_yaml(text, master)
    if shared := settings.get("config_file"):
        settings = read_yaml(to_text((folder / str(shared)).read_bytes()), shared) | settings
    for key in ("generate", "seed", "tests"):  # each may be a plain `true` or `false`
        settings[key] = settings[key] if isinstance(settings.get(key), dict) else {}
    for key in ("files", "autograder_files"):
        if not isinstance(settings.get(key) or [], list):
            raise UserError(f"{master}: `{key}` should be a list of files.")
    grading = settings["generate"]
    for key, effect in CHANGE_MARKS.items():
        if settings.get(key) or grading.get(key):
            imported.notes.append(f"The setting `{key}` is not carried over. {effect}")
    _add_requirements(imported, folder, settings.get("requirements"))
    _add_files(imported, folder, settings)

    seed = settings["seed"]
    variable = seed.get("variable") or grading.get("seed_variable")
    value = seed.get("autograder_value") if seed.get("variable") else grading.get("seed")
    if value is not None:
        globally = f"__import__('numpy').random.seed({value})\n__import__('random').seed({value})\n"
        imported.before_each_cell = f"{variable} = {value}\n" if variable else globally
    return settings


def _add_requirements(imported: Imported, folder: Path, listed: str | list[str] | None) -> None:
    if isinstance(listed, list):
        imported.add_requirements(list(map(str, listed)))
    elif (file := folder / str(listed or "requirements.txt")).is_file():
        imported.add_requirements(to_text(file.read_bytes()).splitlines())
    elif listed:
        imported.notes.append(f"{listed} was not found. List the libraries under `requirements` in grading.yml.")


def _add_files(imported: Imported, folder: Path, settings: dict[str, Any]) -> None:
    for name in map(str, settings.get("files") or []):
        path = folder / name
        imported.add_files(path, path.resolve().name if path.is_dir() or ESCAPING.search(name) else label(name))
    for name in map(str, settings.get("autograder_files") or []):
        path = folder / name
        if path.is_file() and path.suffix == ".py" and path.parent == folder:
            imported.files[path.name] = path.read_bytes()
        else:
            imported.notes.append(
                f"The autograder's own file {name} is left out: only modules can be kept from students. "
                "Put what the tests need of it in a module of the assignment's folder."
            )
