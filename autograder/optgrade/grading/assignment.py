"""A pack brought to life in a trusted process: its checks, its instances and its reference."""

import dataclasses
import importlib
import json
import tempfile
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from optgrade.errors import UserError
from optgrade.model.course import Pack
from optkit.checks.suite import BrokenCheck, Check, collect, importing_from
from optkit.hints.known import Fingerprint, Mistake
from optkit.loading.cells import Cell, script_cells
from optkit.loading.guest import Guest
from optkit.loading.plan import Plan, make_plan


class Assignment:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.settings = pack.settings
        self.given = [Cell("the lesson", source) for source in pack.notebooks[0].given]

    def plan(self, cells: list[Cell], helpers: Mapping[str, list[Cell]] = {}) -> Plan:
        return make_plan(cells, self.given, self.settings.exercises, helpers)

    @cached_property
    def reference(self) -> SimpleNamespace:
        """The master's functions. They are loaded only when needed, since their imports may be slow."""
        guest = Guest()
        plan = self.plan(script_cells("master.py", self.pack.sources["master.py"]))
        guest.load(plan.program, (), (), lambda step: None)
        return SimpleNamespace(**guest.namespace)

    @cached_property
    def checks(self) -> dict[tuple[str, bool], list[Check]]:
        """By exercise, and by whether they are public."""
        with self._modules() as folder:
            problems = importlib.import_module("problems")
            instances = _revive(json.loads(self.pack.term)["instances"], problems)
            checks = collect(
                folder / "public_checks.py", folder / "hidden_checks.py", self.settings.exercises, instances
            )
        grouped = {
            (name, public): [check for check in checks if (check.exercise, check.public) == (name, public)]
            for name in self.settings.exercises
            for public in (True, False)
        }
        for (name, public), found in grouped.items():
            if not found:
                file = "public_checks.py" if public else "hidden_checks.py"
                raise UserError(f"solutions/{self.settings.name}/{file} has no check of {name}. Add one.")
        return grouped

    @cached_property
    def fingerprints(self) -> dict[str, list[tuple[str, Fingerprint]]]:
        """By exercise: each known mistake's hint, and how the mistake behaves on this term's checks."""
        return dict(json.loads(self.pack.term).get("mistakes", {}))

    @cached_property
    def mistakes(self) -> list[Mistake]:
        with self._modules():
            return list(importlib.import_module("mistakes").MISTAKES)

    def draw(self, rng: np.random.Generator) -> Any:
        """New instances, as data for JSON."""
        with self._modules():
            return _flatten(importlib.import_module("problems").draw(rng, self.reference))

    @contextmanager
    def _modules(self) -> Iterator[Path]:
        """The sources, importable for a moment. They may have come over a network."""
        with tempfile.TemporaryDirectory(prefix="optgrade-") as temporary, importing_from(self._write(temporary)):
            try:
                yield Path(temporary)
            except BrokenCheck as error:
                raise UserError(f"solutions/{self.settings.name}: {error}".replace(f"{temporary}/", "")) from None
            except Exception as error:
                frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(temporary)]
                place = f"/{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
                raise UserError(f"solutions/{self.settings.name}{place}: {type(error).__name__}: {error}") from None

    def _write(self, folder: str) -> Path:
        for name, text in self.pack.sources.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        Path(folder, "data").mkdir()
        for name, content in self.pack.data.items():
            Path(folder, "data", Path(name).name).write_bytes(content)
        return Path(folder)


def _flatten(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = {field.name: _flatten(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"$class": type(value).__name__, **fields}
    if isinstance(value, np.ndarray):
        return {"$array": value.tolist(), "dtype": value.dtype.name}
    if isinstance(value, dict):
        return {key: _flatten(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flatten(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _revive(value: Any, problems: ModuleType) -> Any:
    if isinstance(value, list):
        return [_revive(item, problems) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        array = np.array(value["$array"], value["dtype"])
        array.flags.writeable = False  # it serves every submission
        return array
    fields = {key: _revive(item, problems) for key, item in value.items() if key != "$class"}
    return getattr(problems, value["$class"])(**fields) if "$class" in value else fields
