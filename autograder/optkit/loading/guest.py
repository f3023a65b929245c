"""Runs a student's code, in whichever process that is to happen. Nothing that it reports is trusted."""

import builtins
import inspect
import io
import linecache
import marshal
import sys
import traceback
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, TypedDict

import numpy as np

from optkit.loading.standins import INERT, stands_in_for
from optkit.records import printable
from optkit.values import plain
from optkit.values.functions import Stopped

MAIN = "__main__"
MAX_OUTPUT = 2000  # characters kept from each call
Step = tuple[int, bytes, list[str], bool]  # its number, its code, the names it sets, whether it is an import


class Program(TypedDict):
    modules: dict[str, list[Step]]
    sources: dict[str, tuple[str, str]]  # label and text, by the file name in the code
    guarded: list[str]  # functions and modules that a stray assignment must not replace


class Output(io.StringIO):
    """Keeps the start of what is printed."""

    def write(self, text: str) -> int:
        if self.tell() <= MAX_OUTPUT:
            super().write(text[: MAX_OUTPUT + 1])
        return len(text)

    def close(self) -> None:
        pass

    def take(self) -> str:
        text = self.getvalue()
        self.seek(self.truncate(0))
        return printable(text, MAX_OUTPUT)


class Guest:
    def __init__(self, namespace: dict[str, Any] | None = None) -> None:
        """With a namespace, the code is already loaded there, as in a running notebook."""
        self.namespace = namespace or {}
        self.output = Output()
        self.modules: dict[str, ModuleType] = {}
        self.lent: Mapping[str, Callable[..., Any]] = {}
        self.builtins = vars(builtins) | {
            "__import__": self._import,
            "print": self._print,
            "input": lambda prompt="": "",  # as if Enter were pressed
        }
        self.builtins |= dict.fromkeys(["display", "get_ipython", "breakpoint"], INERT)
        self.builtins |= dict.fromkeys(["exit", "quit"], sys.exit)

    def load(
        self,
        program: Program,
        skip: Collection[int],
        borrowed: Collection[str],
        announce: Callable[[int], None],
    ) -> list[tuple[int, str]]:
        """Runs the steps in new modules, and returns what went wrong with any of them."""
        while self.modules:
            vars(self.modules.popitem()[1]).clear()  # frees what an earlier load holds
        self.trouble: list[tuple[int, str]] = []
        self.program, self.skip, self.announce = program, skip, announce
        self.pinned = {name: self._forwarder(name) for name in borrowed}
        for filename, (_, source) in program["sources"].items():
            linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        self.namespace = vars(self._module(MAIN))
        return self.trouble[:50]

    def call(
        self, name: str, args: list[Any], kwargs: dict[str, Any], lent: Mapping[str, Callable[..., Any]]
    ) -> dict[str, Any]:
        """Calls an answer, and reports its value or its exception, and any input that it changed."""
        self.lent = lent
        self.output.take()
        arguments: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
        inputs = [(key, array, _state(array)) for key, array in arguments]
        function = self.namespace.get(name)
        reply: dict[str, Any] = {}
        try:
            if function is None:
                raise NotImplementedError
            reply["value"] = plain(function(*args, **kwargs))
        except Stopped:
            raise
        except BaseException as error:
            reply |= _describe(error)
        reply["changed"] = [_parameter(function, key) for key, array, before in inputs if _state(array) != before]
        reply["printed"] = self.output.take()
        return reply

    def _module(self, name: str) -> ModuleType:
        if name not in self.modules:
            # Every module of the student's is called __main__: that is how their frames are told from ours.
            self.modules[name] = module = ModuleType(MAIN)
            vars(module).update(__builtins__=self.builtins, __file__=f"{name}.py")
            self._run_all(self.program["modules"][name], vars(module))
        return self.modules[name]

    def _run_all(self, steps: list[Step], namespace: dict[str, Any]) -> None:
        """In order, but a step that needs a name set further down waits for it: cells get reordered."""
        set_by: dict[str, int] = {}
        waiting = [step for step in steps if step[0] not in self.skip]
        while waiting:
            failed = []
            for step in waiting:
                number, _, names, _ = step
                if names and all(set_by.get(name, -1) > number for name in names):
                    continue  # a later definition has been made meanwhile, and it counts
                if (error := self._run(step, namespace)) is None:
                    set_by |= dict.fromkeys(names, number)
                else:
                    failed.append((step, error))
            again = [step for step, error in failed if error.startswith("NameError")]
            waiting = again if len(again) < len(waiting) else []
            self.trouble += [(step[0], error) for step, error in failed if step not in waiting]

    def _run(self, step: Step, namespace: dict[str, Any]) -> str | None:
        number, code, _, is_import = step
        before = {name: namespace[name] for name in self.program["guarded"] if name in namespace}
        self.announce(number)
        try:
            exec(marshal.loads(code), namespace)
        except Stopped:
            raise
        except BaseException as error:
            return str(_describe(error)["error"])
        finally:
            for name, old in before.items():
                if _clobbers(namespace.get(name), old, is_import):
                    namespace[name] = old
                    self.trouble.append((number, f"it would replace {name}, which was kept"))
            namespace.update(self.pinned)
        return None

    def _forwarder(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.lent[name](*args, **kwargs)

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if stands_in_for(name):
            return INERT
        top, *inner = name.split(".")
        own = self.program["modules"]
        ours = top in own or (inner and inner[-1] in own) or any(item in own for item in fromlist or ())
        if top == "tqdm" and inner:  # its notebook bars need widgets
            name = "tqdm.std" if not fromlist else "tqdm"
        if not ours or top in sys.modules or top in sys.stdlib_module_names:
            return __import__(name, None, None, fromlist, 0)
        chain = [self._module(part) if part in own else ModuleType(part) for part in (top, *inner)]
        for parent, part, child in zip(chain, inner, chain[1:], strict=False):
            setattr(parent, part, child)
        for item in fromlist or ():
            if item in own and not hasattr(chain[-1], item):
                setattr(chain[-1], item, self._module(item))
        return chain[-1] if fromlist else chain[0]

    def _print(self, *values: object, **options: Any) -> None:
        # Formatting an array takes longer than a whole iteration, so it stops once nothing more is kept.
        if self.output.tell() <= MAX_OUTPUT or options.get("file") not in (None, self.output):
            print(*values, **options)


def _clobbers(new: Any, old: Any, is_import: bool) -> bool:
    """As in `momentum = 0.9`, or an import of a library's function with the name of the student's."""
    if new is old or not (callable(old) or isinstance(old, ModuleType)):
        return False
    if is_import and getattr(old, "__module__", None) == MAIN:
        return getattr(new, "__module__", None) != MAIN
    return new is INERT or not (callable(new) or isinstance(new, ModuleType))


def _state(value: Any) -> object:
    return (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else None


def _is_empty(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size == 0


def _parameter(function: Any, key: int | str) -> str:
    if isinstance(key, int):
        with suppress(Exception):
            return list(inspect.signature(function).parameters)[key]
        return f"number {key + 1}"
    return key


def _describe(error: BaseException) -> dict[str, Any]:
    message = ""
    with suppress(Exception):  # the student's own __str__ may fail
        message = str(error).strip()
    kinds = [kind.__name__ for kind in type(error).__mro__]
    described: dict[str, Any] = {
        "error": printable(f"{kinds[0]}: {message}".removesuffix(": "), 600),
        "kinds": kinds,
    }
    own, empty = False, ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if own := frame.f_globals.get("__name__") == MAIN:
            described |= {
                "filename": frame.f_code.co_filename,
                "line": line or 0,
                "function": frame.f_code.co_name,
            }
            parameters = frame.f_code.co_varnames[: frame.f_code.co_argcount]
            empty = next((name for name in parameters if _is_empty(frame.f_locals.get(name))), "")
    if empty:  # the fault then lies with the caller, and the message seldom says so
        described["error"] += f" ({empty} is an empty array)"
    if "function" in described and not own:  # a library's NotImplementedError, as for CVXPY's `x < 1`, is no stub
        described["kinds"] = [kind for kind in kinds if kind != "NotImplementedError"]
    return described
