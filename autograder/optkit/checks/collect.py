"""Checks are pytest tests. pytest collects them once, and each is then called directly for every submission."""

import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import getdoc
from pathlib import Path
from typing import Any

from optkit.checks.capture import capsys
from optkit.checks.suite import NOTEBOOK, BrokenCheck, Check, Suite
from optkit.settings import Exercise

PUBLIC, HIDDEN = "public_checks.py", "hidden_checks.py"
# pytest's own plugins that run tests, report on them or give fixtures. Loading them costs as much as collecting.
UNUSED_PLUGINS = """
    cacheprovider debugging doctest faulthandler junitxml legacypath logging monkeypatch pastebin recwarn setuponly
    setupplan stepwise subtests terminal threadexception tmpdir unraisableexception
"""
NO_TESTS = 5  # pytest's exit status


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Lets a folder's modules import each other, then forgets them: each assignment has the same names."""
    names = {path.stem for path in folder.glob("*.py")}
    hidden = {name: sys.modules.pop(name) for name in names & set(sys.modules)}
    path, caching = list(sys.path), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, caching
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


def collect(
    folder: Path, exercises: Mapping[str, Exercise], instances: Mapping[str, Sequence[Any]] = {}
) -> dict[str, Suite]:
    """The checks of each exercise that is not marked by hand. Call it within `importing_from` the folder.

    A test's argument that is named after an exercise is the answer, and one named in `instances` runs over them.
    """
    if not __debug__:
        raise BrokenCheck("Python was started with -O or PYTHONOPTIMIZE, which turns every check off.")
    suites = {name: Suite(name, exercise, [], []) for name, exercise in exercises.items() if not exercise.manual}
    collector = _Collector(suites, instances)
    if files := [str(folder / name) for name in (PUBLIC, HIDDEN) if (folder / name).is_file()]:
        status = _run_pytest(folder, files, collector)
        if collector.problems or status not in (0, NO_TESTS):
            raise BrokenCheck("\n".join(collector.problems) or f"pytest could not collect the checks in {folder.name}.")
    for check in collector.checks.values():
        suite = suites[check.exercise]
        (suite.public if check.public else suite.hidden).append(check)
    return suites


def _run_pytest(folder: Path, files: list[str], collector: "_Collector") -> int:
    import pytest  # here, so that the sandbox need not load it

    options = ["--collect-only", "--noconftest", "--disable-plugin-autoload", "--assert=plain", "--capture=no"]
    options += ["-c", os.devnull, "--rootdir", str(folder), "--confcutdir", str(folder)]
    options += ["-o", "markers=weight\nexercise\ncap", *(f"-pno:{name}" for name in UNUSED_PLUGINS.split())]
    outer = os.environ.pop("PYTEST_ADDOPTS", None)  # a stray -k would shrink the denominator
    try:
        return int(pytest.main([*options, *files], [collector]))
    finally:
        os.environ.update({"PYTEST_ADDOPTS": outer} if outer else {})


class _Collector:
    """A pytest plugin."""

    def __init__(self, exercises: Collection[str], instances: Mapping[str, Sequence[Any]]) -> None:
        self.exercises, self.instances = exercises, instances
        self.checks: dict[str, Check] = {}
        self.problems: list[str] = []

    def pytest_generate_tests(self, metafunc: Any) -> None:
        if metafunc.definition.path.name != PUBLIC:
            for name in sorted(self.instances.keys() & set(metafunc.fixturenames)):
                metafunc.parametrize(name, self.instances[name])

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.problems.append(report.longreprtext)

    def pytest_itemcollected(self, item: Any) -> None:
        if _is_skipped(item):
            return
        arguments = item.callspec.params if hasattr(item, "callspec") else {}
        test = item.nodeid.partition("[")[0]
        try:
            check = self.checks[test] = self.checks.get(test) or self._check(item, arguments)
        except BrokenCheck as problem:
            self.problems.append(f"{item.nodeid} {problem}")
        else:
            check.cases[f"{'public' if check.public else 'hidden'}:{item.name}"] = arguments

    def _check(self, item: Any, parameters: Collection[str]) -> Check:
        if item.get_closest_marker("xfail"):
            raise BrokenCheck("is marked xfail, but a right answer has to pass every check.")
        answers: list[str] = []
        fixtures: dict[str, tuple[Any, tuple[str, ...]]] = {}

        def provide(name: str) -> None:
            if name in parameters or name in answers or name in fixtures:
                return
            if name in self.exercises or name == NOTEBOOK:
                answers.append(name)
                return
            if name == "capsys":
                fixtures[name] = capsys, ()
                return
            definition = item._fixtureinfo.name2fixturedefs.get(name, [None])[-1]
            if definition is None or definition.func.__module__.startswith("_pytest"):
                raise BrokenCheck(
                    f"has the argument {name}, which is not named after an exercise, a parameter, a list of "
                    "instances or a fixture of this file. Of pytest's own fixtures, only capsys is available."
                )
            for need in definition.argnames:
                provide(need)
            fixtures[name] = definition.func, tuple(definition.argnames)

        for name in (*item._fixtureinfo.argnames, *item._fixtureinfo.initialnames):
            provide(name)
        named, weight = item.get_closest_marker("exercise"), item.get_closest_marker("weight")
        exercise = named.args[0] if named else next(iter(answers), "")
        if exercise not in self.exercises or not answers:
            raise BrokenCheck("needs an argument that is named after an exercise.")
        public = item.path.name == PUBLIC
        return Check(
            exercise,
            (getdoc(item.function) or "").partition("\n")[0] or _title(item.originalname),
            public,
            weight.args[0] if weight else 1,
            item.obj,
            tuple(answers),
            tuple(item._fixtureinfo.argnames),
            fixtures,
            tuple(item.path.read_text(encoding="utf-8").split("\n")) if public else (),
            cap.args[0] if (cap := item.get_closest_marker("cap")) else 100,
        )


def _is_skipped(item: Any) -> bool:
    conditions = [mark.kwargs.get("condition", any(mark.args)) for mark in item.iter_markers("skipif")]
    return bool(item.get_closest_marker("skip")) or any(conditions)


def _title(function: str) -> str:
    words = function.removeprefix("test").replace("_", " ").strip() or "check"
    return f"{words[0].upper()}{words[1:]}."
