"""A pack loaded into a trusted process: its checks, its instances and its reference."""

import copy
import dataclasses
import importlib
import json
import traceback
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from optgrade.errors import UserError
from optgrade.files import to_text
from optgrade.model.course import Pack
from optgrade.temporary import private_folder
from optkit.checks.collect import collect, importing_from
from optkit.checks.suite import BrokenCheck, Suite
from optkit.hints.known import Fingerprint, Mistake
from optkit.loading.cells import Cell, script_cells
from optkit.loading.runner import Runner
from optkit.loading.work import Work
from optkit.settings import Notebook


class Assignment:
    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.settings = pack.settings

    def work(self, cells: list[Cell], helpers: Mapping[str, list[Cell]] = {}, notebook: Notebook | None = None) -> Work:
        """A student's cells for one of the notebooks. Without one, the cells are those of all of them."""
        return Work(cells, notebook or self._whole, helpers, self.free_form, self._given_modules)

    @cached_property
    def free_form(self) -> set[str]:
        return {name for name, suite in self.suites.items() if suite.is_free_form}

    @cached_property
    def reference(self) -> SimpleNamespace:
        """The master's answers and what they need. They are loaded only when asked for, since that may be slow."""
        master = script_cells("master.py", self.pack.sources["master.py"])
        everything = dataclasses.replace(self._whole, values=())
        runner = Runner()
        with self.in_its_folder():
            runner.load(Work(master, everything, given_modules=self._given_modules).first.program(set()))
        return SimpleNamespace(**runner.namespace)

    @cached_property
    def suites(self) -> dict[str, Suite]:
        """The checks of each exercise that is not marked by hand."""
        with self._explaining_errors():
            instances = json.loads(self.pack.term).get("instances")
            revived = _revive(instances, importlib.import_module("problems")) if instances else {}
            suites = collect(Path(self._folder.name), self.settings.exercises, revived)
        for name, suite in suites.items():
            if not (suite.public or suite.hidden):
                raise UserError(
                    f"solutions/{self.settings.name} has no check of {name}. Add one, or set `manual: true`."
                )
        return suites

    @cached_property
    def fingerprints(self) -> dict[str, list[tuple[str, Fingerprint]]]:
        """By exercise: each known mistake's hint, and how the mistake behaves on this term's checks."""
        return dict(json.loads(self.pack.term).get("mistakes", {}))

    @cached_property
    def mistakes(self) -> list[Mistake]:
        with self._explaining_errors():
            return list(importlib.import_module("mistakes").MISTAKES)

    def draw(self, rng: np.random.Generator) -> Any:
        """New instances, as data for JSON."""
        if "problems.py" not in self.pack.sources:
            return {}
        given = (rng, self.reference) if self.pack.draws_with_the_master else (rng,)
        with self._explaining_errors():
            return _flatten(importlib.import_module("problems").draw(*given))

    @contextmanager
    def in_its_folder(self) -> Iterator[None]:
        """The master and the checks find the data and the modules where a student's notebook would."""
        with chdir(self._folder.name), importing_from(Path(self._folder.name)):
            yield

    def in_a_new_folder(self) -> "Assignment":
        """With all that has been loaded. A check may write a file, so no two workers share a folder."""
        twin = copy.copy(self)
        vars(twin).pop("_folder", None)
        return twin

    def close(self) -> None:
        if "_folder" in vars(self):
            vars(self).pop("_folder").cleanup()

    @cached_property
    def _whole(self) -> Notebook:
        notebooks = self.pack.notebooks
        return dataclasses.replace(
            notebooks[0],
            given=tuple(cell for notebook in notebooks for cell in notebook.given),
            exercises=tuple(name for notebook in notebooks for name in notebook.exercises),
            values=tuple(name for notebook in notebooks for name in notebook.values),
        )

    @cached_property
    def _given_modules(self) -> dict[str, list[Cell]]:
        return {
            name: script_cells(name, to_text(code)) for name, code in self.pack.data.items() if name.endswith(".py")
        }

    @cached_property
    def _folder(self) -> TemporaryDirectory[str]:
        """The pack on disk. It may have come over a network."""
        folder = private_folder()
        for name, content in self.pack.data.items():
            Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder.name, name).write_bytes(content)
        for name, text in self.pack.sources.items():
            Path(folder.name, name).write_text(text, encoding="utf-8")
        return folder

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        folder = self._folder.name
        try:
            with self.in_its_folder():
                yield
        except BrokenCheck as error:
            raise UserError(f"solutions/{self.settings.name}: {error}".replace(f"{folder}/", "")) from None
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(folder)]
            place = f"/{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
            raise UserError(f"solutions/{self.settings.name}{place}: {type(error).__name__}: {error}") from None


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
