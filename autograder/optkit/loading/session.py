"""One submission's code, kept loaded: it is loaded afresh whenever a call leaves its process unusable."""

import ast
import linecache
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from optkit.loading.plan import Plan
from optkit.records import printable
from optkit.values.functions import Counted, Stopped

LOAD_SECONDS = 2.0
LOAD_TRIES = 4


@dataclass(frozen=True)
class Reply:
    value: Any = None
    error: str = ""
    kinds: Sequence[str] = ()  # the exception's class and its bases
    filename: str = ""
    line: int = 0
    function: str = ""
    changed: Sequence[str] = ()
    printed: str = ""


class Host(Protocol):
    """Where a Guest runs. Its `load` and `call` are the Guest's, and raise Stopped if they had to be ended."""

    seconds_left: float

    def load(self, *args: Any) -> list[tuple[int, str]]: ...

    def call(self, *args: Any) -> Reply: ...

    def discard(self) -> None:
        """Ends the Guest. The next `load` gets a new one."""


class Session:
    def __init__(self, host: Host, plan: Plan | None) -> None:
        """Without a plan, the host's Guest already holds the code."""
        self.host = host
        self.plan = plan
        self.unusable = dict(plan.unusable) if plan else {}
        self.repairs = dict.fromkeys(plan.repairs if plan else ())
        self._skip: set[int] = set()
        self._tries_left = LOAD_TRIES
        self._borrowed: list[str] | None = None  # what the running Guest was loaded with, if there is one

    def begin(self, seconds: float, lent: Mapping[str, Counted]) -> None:
        """Starts a run of checks, which share this much time. Loading is not counted in it."""
        self._load(sorted(lent))
        self.host.seconds_left = seconds

    def call(self, name: str, args: list[Any], kwargs: dict[str, Any], lent: Mapping[str, Counted]) -> Reply:
        if self._borrowed is None:
            seconds = self.host.seconds_left
            self.host.seconds_left = seconds - self._load(sorted(lent))
        if not self._tries_left:
            raise Stopped("Your file could not be loaded: its top-level code never ends.", out_of_time=True)
        try:
            reply = self.host.call(name, args, kwargs, dict(lent))
        except Stopped:
            self._discard()
            raise
        if "MemoryError" in reply.kinds:
            self._discard()  # or what it hoarded would starve the next exercise
        return reply

    def where(self, reply: Reply) -> str:
        if not reply.line:
            return ""
        if self.plan:
            return self.plan.place(reply.filename, reply.line)
        return f"{reply.function}, line {reply.line}: {linecache.getline(reply.filename, reply.line).strip()}"

    def why_missing(self, reply: Reply) -> str:
        """If the call failed for want of a definition that could not be loaded: the cause."""
        undefined = re.match(r"NameError: name '(\w+)'", reply.error)
        name = undefined[1] if undefined else reply.function if "NotImplementedError" in reply.kinds else None
        return self.unusable.get(name, "") if name else ""

    def _discard(self) -> None:
        self.host.discard()
        self._borrowed = None

    def _load(self, borrowed: list[str]) -> float:
        """Loads the plan unless it is loaded, and returns the seconds that the successful try took."""
        while self.plan and self._borrowed != borrowed and self._tries_left:
            self.host.seconds_left = LOAD_SECONDS
            clock = _StepClock(len(self.plan.statements))
            try:
                trouble = self.host.load(self.plan.program, sorted(self._skip), borrowed, clock)
            except Stopped as stop:
                self._discard()
                self._drop(self.plan, clock.slowest() if stop.out_of_time else clock.step, stop)
                continue
            for number, error in trouble:
                self._note(self.plan, number, error)
            self._borrowed = borrowed
            return LOAD_SECONDS - self.host.seconds_left
        return 0.0

    def _drop(self, plan: Plan, number: int, stop: Stopped) -> None:
        self._note(plan, number, "it ran too long" if stop.out_of_time else "it ended the process")
        self._skip.add(number)
        self._tries_left -= 1
        if self._tries_left == 1:  # the last try runs only what cannot take long
            for number, statement in enumerate(plan.statements):
                slow = any(isinstance(node, ast.While | ast.For | ast.Call) for node in ast.walk(statement.node))
                if slow and not statement.is_definition:
                    self._skip.add(number)
            self.repairs["After three such statements, all top-level loops and calls were left out."] = None

    def _note(self, plan: Plan, number: int, error: str) -> None:
        if 0 <= number < len(plan.statements):
            statement = plan.statements[number]
            problem = f"{plan.place_of(statement)} ({printable(error, 300)})"
            self.repairs[f"Left out: {problem}"] = None
            self.unusable |= dict.fromkeys(statement.binds, f"Could not run {problem}")


class _StepClock:
    """Told of each step as it starts, so that the one that hangs or crashes is known."""

    def __init__(self, steps: int) -> None:
        self.steps, self.step, self.since = steps, -1, time.monotonic()
        self.spent: Counter[int] = Counter()

    def __call__(self, step: Any) -> None:
        now = time.monotonic()
        self.spent[self.step] += int((now - self.since) * 1e6)
        self.step, self.since = step if step in range(self.steps) else -1, now

    def slowest(self) -> int:
        self(self.step)
        return self.spent.most_common(1)[0][0]
