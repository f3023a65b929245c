"""Runs tests that were written for otter or nbgrader, to be run inside the student's notebook, from outside it.

    @pytest.mark.exercise("q1")
    def test_q1(notebook):
        tests = InNotebook(notebook, imports="import numpy as np", shared=["squares"])
        tests.run("assert np.sum(squares(3)) == 14")
        tests.run("squares(2)", shows="[1, 4]")

The test's own names and the libraries stay on this side, so the student's code sees no expected value and has no
say in a comparison. Any other name is looked up in the notebook.
"""

import ast
import builtins
import copy
import io
import textwrap
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache
from types import CodeType
from typing import Any

from optkit.checks.adapting import ADAPTER, AcrossTheWire, Adapter
from optkit.checks.answer import StudentNames
from optkit.values.changes import state_of
from optkit.values.faults import fault_of


class InNotebook:
    def __init__(
        self,
        notebook: StudentNames,
        *,
        imports: str = "",
        shared: Collection[str] = (),
        seeded: bool = False,
        changes_it: bool = False,
        doctests: bool = False,
    ) -> None:
        """`imports` is the lesson's code that the tests need on this side, and `shared` the lesson's own names.

        If they are `seeded`, the tests draw from the notebook's global random state, as the student's code does.
        If one `changes_it`, the notebook is run afresh for the next check.
        What `doctests` assign is theirs alone, as in otter: neither the notebook nor the next test sees it.
        """
        self._notebook, self._seeded = notebook, seeded
        self._names = _Names(notebook, assigns_there=not doctests)
        for statement in _statements(imports):
            with suppress(ImportError):  # the student's process may have it
                exec(_compiled_import(statement), self._names)
        self._names.share(shared)
        if changes_it or seeded:
            notebook["_"] = None

    def prepare(self, code: str) -> None:
        """Runs an earlier test again, for what it leaves behind. Whether it passes has no part in this check."""
        with suppress(Exception):
            self.run(code)

    def run(self, code: str, *, shows: str | None = None, message: str = "") -> None:
        """Fails if the code raises, or if what it prints and evaluates to is not what it `shows`.

        Without `shows`, it also fails by writing to stderr, as unittest's runner does and nbgrader counts.
        """
        output, errors = io.StringIO(), io.StringIO()
        quietly = warnings.catch_warnings(action="ignore")
        with (
            redirect_stdout(output),
            redirect_stderr(errors),
            quietly,
            self._names.one_test(),
        ):
            for statement in _statements(code):
                self._execute(statement, message, echo=shows is not None)
        if shows is None and errors.getvalue():
            raise AssertionError(f"{message}\n{errors.getvalue()}")
        if shows is not None and not _is_same_output(shows, output.getvalue()):
            got = output.getvalue().rstrip() or "nothing"
            shown = f"{textwrap.dedent(code).strip()}\nshould show:\n{shows.rstrip() or 'nothing'}\nbut shows:\n{got}"
            raise AssertionError(f"{message}\n{shown}")

    def _execute(self, statement: ast.stmt, message: str, *, echo: bool) -> None:
        try:
            value = eval(_compiled_test(statement, self._seeded), self._names)
            if echo and value is not None:
                print(repr(value))
        except Exception as error:
            if fault_of(error):  # the student's own, which is explained from their line
                raise
            cause = "" if type(error) is AssertionError and not error.args else f"{type(error).__name__}: {error}"
            raise AssertionError(f"{message}\nThis fails: {ast.unparse(statement)}\n{cause}") from None


@cache  # every submission meets the same tests
def _statements(code: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(textwrap.dedent(code)).body


@cache
def _compiled_import(statement: ast.stmt) -> CodeType:
    return compile(ast.Module([statement], []), "<imports>", "exec")


@cache
def _compiled_test(statement: ast.stmt, seeded: bool) -> CodeType:
    """An expression evaluates to its value, and any other statement to None."""
    adapted = ast.fix_missing_locations(AcrossTheWire(seeded).visit(copy.deepcopy(statement)))
    if isinstance(adapted, ast.Expr):
        return compile(ast.Expression(adapted.value), "<test>", "eval")
    return compile(ast.Module([adapted], []), "<test>", "exec")


def _is_same_output(expected: str, got: str) -> bool:
    """As in otter, which runs its tests as doctests."""
    import doctest  # here, as it is slow to import

    expected, got = (text.removesuffix("\n") + "\n" if text else "" for text in (expected, got))
    return doctest.OutputChecker().check_output(expected, got, 0)


class _Names(dict[str, Any]):
    """The test's global names. Data from the notebook is a copy, so a change to it is sent back before the next use."""

    def __init__(self, notebook: StudentNames, *, assigns_there: bool) -> None:
        super().__init__({ADAPTER: Adapter(notebook)}, __name__="__main__", display=lambda *shown, **options: None)
        self.update(dir=lambda *target: dir(*target) if target else list(self))
        self._notebook, self._assigns_there = notebook, assigns_there
        self._shared: Collection[str] = ()
        self._copies: dict[str, tuple[Any, bytes]] = {}  # each with its state when the two sides last agreed

    def share(self, names: Collection[str]) -> None:
        self._shared = names
        for name in names:
            self.pop(name, None)  # `from numpy import *` must not answer for the student's own `mean`

    @contextmanager
    def one_test(self) -> Iterator[None]:
        before = dict(super().items())
        try:
            yield
        finally:
            if not self._assigns_there:
                self.clear()
                self.update(before)

    def __missing__(self, name: str) -> Any:
        if name not in self._shared and hasattr(builtins, name):
            raise KeyError(name)
        self._send_changes()
        value = self._notebook[name]
        if name in self._copies and self._copies[name][1] == state_of(value):
            return self._copies[name][0]
        self._remember(name, value)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        # After an assignment there, the next check needs a new process. So it is made only where it can matter.
        if name in self._shared and self._assigns_there and self._notebook.may_look_up(name):
            self._notebook[name] = value
            self._remember(name, value)
        else:
            super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        self._copies.pop(name, None)
        if super().__contains__(name):
            super().__delitem__(name)
        else:
            del self._notebook[name]

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(name) or name in list(self._notebook)

    def __iter__(self) -> Any:
        return iter({*super().keys(), *self._notebook})

    def keys(self) -> Any:
        return list(self)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401  (this is `get`)

    def _remember(self, name: str, value: Any) -> None:
        self._copies[name] = value, state_of(value)

    def _send_changes(self) -> None:
        for name, (value, state) in list(self._copies.items()):
            if state_of(value) != state:
                self._notebook[name] = value
                self._remember(name, value)
