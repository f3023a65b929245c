"""Serves the checks from within the student's process. Nothing that it reports is trusted."""

import importlib
import io
import sys
from collections.abc import Callable, Iterator
from typing import Any

from optkit.loading.runner import Runner
from optkit.loading.watching import WITH_RESULT, Watcher
from optkit.values.changes import updated
from optkit.values.codec import Garbled
from optkit.values.faults import describe
from optkit.values.functions import Counted, OverBudget, Stopped
from optkit.values.line import ROOT, StudentEnd
from optkit.values.proxy import OPERATIONS

MAX_OUTPUT = 2000  # characters kept from each call, unless the check asks for more
ALL_NAMES = "*"  # the target that is the namespace itself


class Output(io.StringIO):
    """Keeps the start of what is printed."""

    limit = MAX_OUTPUT

    def write(self, text: str) -> int:
        if not self.is_full:
            super().write(text[: self.limit + 1])
        return len(text)

    @property
    def is_full(self) -> bool:
        return self.tell() > self.limit

    def close(self) -> None:
        pass

    def take(self) -> str:
        text = self.getvalue()
        self.seek(self.truncate(0))
        return text


class _Names:
    """The student's global names. Unlike a dict, it crosses as a proxy."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace

    def __getitem__(self, name: str) -> Any:
        return self.namespace[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.namespace[name] = value

    def __delitem__(self, name: str) -> None:
        del self.namespace[name]

    def __call__(self, module: str) -> Any:
        return importlib.import_module(module)

    def __iter__(self) -> Iterator[str]:
        return iter([name for name in self.namespace if not name.startswith("__")])


class Guest:
    def __init__(self, end: StudentEnd, namespace: dict[str, Any] | None = None) -> None:
        """With a namespace, the code is already loaded there, as in a running notebook."""
        self.end = end
        self.namespace = namespace or {}
        self.output = Output()
        self.runner = Runner(self._print)
        self.methods: dict[str, Callable[..., Any]] = {"load": self.load, "perform": self.perform}
        self.methods["redefine"] = self.runner.redefine
        self._lent: dict[str, Callable[..., Any]] = {}
        self._watcher = Watcher(end.encode)
        end.lent[ROOT] = lambda method, *args: self.methods[method](*args)

    def load(self, program: dict[str, Any], lent: dict[str, Any], announce: Callable[[int], None]) -> list[Any]:
        self._lent = lent  # top-level code may call them too
        faults = self.runner.load(program, {name: self._forwarder(name) for name in lent}, announce)
        self.namespace = self.runner.namespace
        return [(number, tuple(fault)) for number, fault in faults]

    def perform(
        self,
        number: int,
        name: str,
        operation: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        lent: dict[str, Callable[..., Any]] | None,
        output_limit: int,
    ) -> tuple[Any, ...]:
        """Does something with the named answer, or without a name, with the first argument.

        Returns the fields of a Reply. The first request of a case has the number 0.
        """
        if number == 0:
            self.end.forget()
            self._lent = lent or {}
        watcher = self._watcher
        watcher.start(number, holds_objects=len(self.end.lent) > 1)
        self.output.take()
        self.output.limit = output_limit
        value = fault = None
        try:
            target, args = (self._find(name), args) if name else (args[0], args[1:])
            watcher.watch_arguments(number, target, args, kwargs)
            if operation in WITH_RESULT:
                watcher.watch_latest_result()
            value = OPERATIONS[operation](target, *args, **kwargs)
        except BaseException as error:
            if isinstance(error, Stopped | Garbled) and not isinstance(error, OverBudget):
                raise
            fault = tuple(describe(error))
        if operation in WITH_RESULT:
            watcher.note_result(number, value)
        counts = [each.calls for each in (*args, *kwargs.values()) if type(each) is Counted]
        return value, watcher.key_of(number, value), fault, watcher.changes(), self.output.take(), counts

    def _find(self, name: str) -> Any:
        if name == ALL_NAMES:
            return _Names(self.namespace)
        if self.namespace.get(name, ...) is ...:
            raise NotImplementedError
        return self.namespace[name]

    def _forwarder(self, name: str) -> Callable[..., Any]:
        def forward(*args: Any, **kwargs: Any) -> Any:
            result, changes = self._lent[name](*args, **kwargs)
            for position, value in changes:
                updated([*args, *kwargs.values()][position], value)
            return result

        return forward

    def _print(self, *values: object, **options: Any) -> None:
        # Formatting an array takes longer than a whole iteration, so it stops once nothing more is kept.
        if not self.output.is_full or (options.get("file") or sys.stdout) is not self.output:
            print(*values, **options)
