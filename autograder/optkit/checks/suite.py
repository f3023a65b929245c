"""Checks are pytest tests. pytest collects them once; each is then called directly for every submission."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import getdoc
from pathlib import Path
from typing import Any


class BrokenCheck(Exception):
    """A fault in the checks, not in the answer."""


@dataclass(frozen=True)
class Check:
    exercise: str
    title: str
    public: bool
    weight: float
    function: Callable[..., None]
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)  # the other arguments, by the case's id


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
    public: Path, hidden: Path | None, exercises: Collection[str], instances: Mapping[str, Sequence[Any]]
) -> list[Check]:
    """A test's argument that is named after an exercise is the answer; one named in `instances` runs over them.

    Call it within `importing_from` the files' folder.
    """
    import pytest  # here, so that the sandbox need not load it

    if not __debug__:
        raise BrokenCheck("Python was started with -O or PYTHONOPTIMIZE, which turns every check off.")
    checks: dict[str, Check] = {}
    problems: list[str] = []

    class Collector:
        def pytest_generate_tests(self, metafunc: Any) -> None:
            if metafunc.definition.path.name != public.name:
                for name in sorted(instances.keys() & set(metafunc.fixturenames)):
                    metafunc.parametrize(name, instances[name])

        def pytest_collectreport(self, report: Any) -> None:
            if not report.passed:
                problems.append(report.longreprtext)

        def pytest_itemcollected(self, item: Any) -> None:
            arguments = item.callspec.params if hasattr(item, "callspec") else {}
            others = [name for name in item.fixturenames if name not in arguments]
            if len(others) != 1 or others[0] not in exercises or not item.function.__doc__:
                problems.append(
                    f"{item.nodeid} needs a docstring, and exactly one argument that is named after an "
                    f"exercise, besides its parameters and instances. It has: {', '.join(others) or 'none'}."
                )
                return
            weight = item.get_closest_marker("weight")
            title = (getdoc(item.function) or "").partition("\n")[0]
            check = Check(others[0], title, item.path.name == public.name, weight.args[0] if weight else 1, item.obj)
            cases = checks.setdefault(item.nodeid.partition("[")[0], check).cases
            cases[f"{'public' if check.public else 'hidden'}:{item.name}"] = arguments

    options = [
        "--collect-only",
        "--noconftest",
        "--disable-plugin-autoload",
        "--assert=plain",
        "--capture=no",
    ]
    options += ["-c", os.devnull, "--rootdir", str(public.parent), "-o", "markers=weight"]
    options += [
        f"-pno:{name}" for name in ("terminal", "cacheprovider", "faulthandler", "logging", "unraisableexception")
    ]
    outer = os.environ.pop("PYTEST_ADDOPTS", None)  # a stray -k would shrink the denominator
    try:
        status = pytest.main([*options, *(str(path) for path in (public, hidden) if path)], [Collector()])
    finally:
        os.environ.update({"PYTEST_ADDOPTS": outer} if outer else {})
    if problems or status != 0:
        raise BrokenCheck("\n".join(problems) or f"pytest found no checks in {public.parent.name}.")
    return list(checks.values())
