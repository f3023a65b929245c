"""Runs a plan's steps in the student's process."""

import builtins
import inspect
import linecache
import marshal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

from optkit.loading.standins import INERT, stands_in_for
from optkit.values.codec import Garbled
from optkit.values.faults import MAIN, Fault, describe
from optkit.values.functions import Stopped

MAX_FAULTS = 200  # reported from one load


class Step(NamedTuple):
    number: int
    code: bytes
    salvage: tuple[bytes, ...]
    names: str  # those that it sets
    is_import: bool
    may_be_slow: bool
    cell: int | None  # where it is run as a kernel would


class Runner:
    def __init__(self, show: Callable[..., None] = print) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.on_main: Callable[[ModuleType], None] = lambda module: None
        self.builtins = ModuleType("builtins")  # the student's own, which their `import builtins` gets too
        names = vars(self.builtins)
        names.update(vars(builtins), __import__=self._import, print=show)
        names["input"] = lambda prompt="": ""  # as if Enter were pressed
        names |= dict.fromkeys(["display", "get_ipython", "breakpoint"], INERT)
        names |= dict.fromkeys(["exit", "quit"], sys.exit)
        self._ended_cell: int | None = None

    @property
    def namespace(self) -> dict[str, Any]:
        return vars(self.modules[MAIN])

    def load(
        self, program: dict[str, Any], pinned: Mapping[str, Any] = {}, announce: Callable[[int], Any] = bool
    ) -> list[tuple[int, Fault]]:
        """Returns what went wrong with any step. No step can replace the pinned names."""
        self._program, self._pinned, self._announce = program, pinned, announce
        self._faults: list[tuple[int, Fault]] = []
        for filename, source in program["sources"].items():
            linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        if program["resume"]:
            self._run_module(MAIN)
        else:
            while self.modules:
                vars(self.modules.popitem()[1]).clear()  # frees what an earlier load holds
            self._ended_cell = None
            self._module(MAIN)
        return self._faults[:MAX_FAULTS]

    def redefine(self, module: str, name: str, marshalled: bytes) -> None:
        """Runs another definition of a function or a class, and gives it every name that the earlier one has."""
        namespace = vars(self._module(module))
        earlier = namespace.get(name, self)
        exec(marshal.loads(marshalled), namespace)
        for names in map(vars, self.modules.values()):
            names.update({alias: namespace[name] for alias, value in names.items() if value is earlier})

    def _module(self, name: str) -> ModuleType:
        if name not in self.modules:
            self.modules[name] = module = ModuleType(MAIN)
            vars(module).update(__builtins__=self.builtins, __file__=f"{name}.py")
            if name == MAIN:
                self.on_main(module)
            self._run_module(name)
        return self.modules[name]

    def _run_module(self, name: str) -> None:
        steps = [Step(*fields) for fields in self._program["modules"][name]]
        namespace = vars(self.modules[name])
        if steps and steps[0].cell is not None:
            self._run_as_kernel(steps, namespace)
        else:
            self._run_tolerantly(steps, namespace)

    def _run_as_kernel(self, steps: list[Step], namespace: dict[str, Any]) -> None:
        for step in steps:
            if step.cell != self._ended_cell and (fault := self._run(step, step.code, namespace)):
                self._faults.append((step.number, fault))
                self._ended_cell = step.cell

    def _run_tolerantly(self, waiting: list[Step], namespace: dict[str, Any]) -> None:
        """In order, but a step that needs a name set further down waits for it: cells get reordered."""
        set_by: dict[str, int] = {}
        while waiting:
            again = []
            for step in waiting:
                names = step.names.split()
                if names and all(set_by.get(name, -1) > step.number for name in names):
                    continue  # a later definition has been made meanwhile, and it counts
                fault = self._run_guarded(step, namespace)
                if fault is None:
                    set_by |= dict.fromkeys(names, step.number)
                elif fault.is_a("NameError"):
                    again.append((step, fault))
                else:
                    self._faults.append((step.number, fault))
            if len(again) == len(waiting):
                self._faults += [(step.number, fault) for step, fault in again]
                return
            waiting = [step for step, _ in again]

    def _run_guarded(self, step: Step, namespace: dict[str, Any]) -> Fault | None:
        before = {name: namespace[name] for name in self._program["guarded"] if name in namespace}
        fault = self._run(step, step.code, namespace)
        if fault:
            unsaved = [self._run(step, code, namespace) for code in step.salvage]
            if unsaved == [None] and fault.is_a("NameError") and step.names and not step.may_be_slow:
                fault = None  # only an annotation was lost
        for name, old in before.items():
            if _clobbers(namespace.get(name), old, step.is_import):
                namespace[name] = old
                self._faults.append((step.number, Fault("Kept", f"it would replace {name}")))
        return fault

    def _run(self, step: Step, marshalled: bytes, namespace: dict[str, Any]) -> Fault | None:
        if step.may_be_slow:
            self._announce(step.number)
        try:
            code = marshal.loads(marshalled)
            outcome = eval(code, namespace)
            if code.co_flags & inspect.CO_COROUTINE:  # a notebook may await at the top level
                with suppress(StopIteration):
                    while True:
                        outcome.send(None)
        except (Stopped, Garbled):
            raise
        except BaseException as error:
            return describe(error)
        finally:
            namespace.update(self._pinned)
        return None

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if stands_in_for(name):
            return INERT
        top, *inner = name.split(".")
        own = self._program["modules"]
        if name == MAIN:
            return self.modules[MAIN]
        if name == "builtins":
            return self.builtins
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


def _clobbers(new: Any, old: Any, is_import: bool) -> bool:
    """As in `momentum = 0.9`, or an import of a library's function with the name of the student's."""
    if new is old or not (callable(old) or isinstance(old, ModuleType)):
        return False
    if is_import and getattr(old, "__module__", None) == MAIN:
        return getattr(new, "__module__", None) != MAIN
    return new is INERT or not (callable(new) or isinstance(new, ModuleType))
