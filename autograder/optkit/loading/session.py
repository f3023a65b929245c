"""A plan, kept loaded in a host: it is loaded afresh whenever a call leaves the process unusable."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from optkit.loading.effects import may_leave_traces
from optkit.loading.guest import ALL_NAMES, MAX_OUTPUT
from optkit.loading.plan import QUICK_SECONDS, Plan
from optkit.loading.statements import Statement
from optkit.settings import Limits
from optkit.values.codec import Garbled
from optkit.values.faults import Fault, fault_of, read_fault
from optkit.values.functions import Counted, Stopped
from optkit.values.line import ROOT, CheckEnd

LOAD_TRIES = 4
SECONDS_A_STEP = 1e-4  # our own cost of running a statement by itself, which is not the student's
OUT_OF_TIME = "It was still running when its time was up, and was stopped. Does every loop end?"
INTERFERED = "It interfered with the process that runs it, and was stopped."
TOO_SLOW, ENDED = Fault("TooSlow", "it ran too long"), Fault("Ended", "it ended the process")


@dataclass(frozen=True)
class Reply:
    value: Any = None
    same: Any = None  # the key of the argument that came back as the value
    fault: Fault | None = None
    changes: tuple[tuple[Any, str, Any], ...] = ()  # each changed input's key, name and new value
    printed: str = ""
    counts: tuple[int, ...] = ()  # the calls of each argument that travelled with a budget


class Host(ABC):
    """Where a Guest runs. Requests to it raise Stopped if it had to be ended."""

    grace = 1.0  # a run of checks is stopped at this multiple of its time

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.seconds_left = 0.0
        self.loaded: tuple[Plan, Mapping[str, Counted]] | None = None  # with the reference's stand-ins
        self.has_seen_inputs = False
        self.stuck: dict[Statement, tuple[float, Fault]] = {}  # statements that did not end, and in what time
        self._end: CheckEnd | None = None

    @property
    def end(self) -> CheckEnd:
        self._end = self._end or self._connect()
        return self._end

    def discard(self) -> None:
        """Ends the Guest. The next request gets a new one."""
        self._end, self.loaded, self.has_seen_inputs = None, None, False

    def release(self) -> None:
        """Ends a case: takes back what was lent. Raises Stopped if the Guest has left too much behind."""
        if self._end:
            self._end.forget()

    @abstractmethod
    def _connect(self) -> CheckEnd: ...


class Session:
    def __init__(self, host: Host, plan: Plan) -> None:
        self.host, self.plan = host, plan

    def prepare(self, lent: Mapping[str, Counted]) -> None:
        """Loads the plan unless it is loaded. That is not counted in the time for the checks."""
        wanted = (self.plan, lent)
        if self.plan.is_running or self.host.loaded == wanted:
            return
        seconds = self.host.seconds_left
        try:
            self.plan.never_ends = self.plan.never_ends or not self._load(lent)
        finally:
            self.host.seconds_left = seconds
        if self.plan.never_ends:
            raise Stopped("Your file could not be loaded: its top-level code never ends.", out_of_time=True)
        self.host.loaded = wanted

    def perform(
        self,
        number: int,
        name: str,
        operation: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        lent: Mapping[str, Counted],
        output_limit: int = MAX_OUTPUT,
    ) -> Reply:
        """As `Guest.perform`."""
        request = ("perform", number, name, operation, args, kwargs, None if number else dict(lent), output_limit)
        self.host.has_seen_inputs |= operation not in ("get", "getattr") and (name, operation) != (ALL_NAMES, "getitem")
        try:
            return _read_reply(self.host.end.request("call", ROOT, request))
        except Exception as error:
            if fault := fault_of(error):  # in sending the value back
                return Reply(fault=fault)
            raise

    def _reuse_process(self, lent: Mapping[str, Counted]) -> int:
        """Returns how many of the plan's statements have been run already."""
        if self.host.loaded:
            earlier, earlier_lent = self.host.loaded
            if self.plan.continues(earlier) and earlier_lent == lent:
                self.plan.failed |= earlier.failed
                return len(earlier.statements)
            if earlier is not self.plan and earlier.is_fuller and may_leave_traces(earlier, self.plan):
                self.host.discard()  # its statements may have changed a library, as `np.seterr` does
        return 0

    def _load(self, lent: Mapping[str, Counted]) -> bool:
        """Leaves out a statement that hangs or crashes, and tries again. Returns whether it loaded."""
        host, plan = self.host, self.plan
        start = self._reuse_process(lent)
        seconds = host.limits.load_seconds if plan.patient else min(QUICK_SECONDS, host.limits.load_seconds)
        statements = plan.statements
        skip = {statement for statement, (given, _) in host.stuck.items() if given >= seconds}
        for tries_left in reversed(range(LOAD_TRIES)):
            if not tries_left:  # the last try runs only what cannot take long
                slow = (s for s in statements if s.may_be_slow and not (s.is_definition or s.is_import))
                host.stuck |= dict.fromkeys(set(slow) - skip, (seconds, TOO_SLOW))
                skip |= host.stuck.keys()
            plan.failed |= {statement: host.stuck[statement][1] for statement in statements if statement in skip}
            clock, may_tell = _StepClock(statements), not host.has_seen_inputs
            host.seconds_left = seconds + SECONDS_A_STEP * len(statements)
            try:
                faults = self._run(plan.program(skip, start), lent, clock, statements)
            except Stopped as stop:
                host.discard()
                start = 0
                if culprit := clock.slowest() if stop.out_of_time else clock.running:
                    host.stuck[culprit] = (seconds, TOO_SLOW) if stop.out_of_time else (float("inf"), ENDED)
                    skip.add(culprit)
                continue
            if may_tell:
                plan.failed |= faults
            else:  # an error's own words could give away the hidden cases
                plan.failed = {statement: fault.wordless() for statement, fault in faults.items()} | plan.failed
            plan.has_loaded = True
            return True
        return False

    def _run(
        self, program: dict[str, Any], lent: Mapping[str, Counted], clock: "_StepClock", statements: list[Statement]
    ) -> dict[Statement, Fault]:
        try:
            faults = self.host.end.request("call", ROOT, ("load", program, dict(lent), clock.start))
            self.host.release()
            if type(faults) is not list:
                raise Garbled
            return {statements[number]: read_fault(fault) for number, fault in faults[:200]}
        except Garbled:
            raise Stopped(INTERFERED) from None
        except Exception as error:
            if isinstance(error, TypeError | ValueError | IndexError) or fault_of(error):
                raise Stopped(INTERFERED) from None
            raise


def _read_reply(fields: Any) -> Reply:
    if type(fields) is not tuple or len(fields) != 6:
        raise Garbled
    value, same, fault, changes, printed, counts = fields
    if type(changes) is not list or type(printed) is not str or not (same is None or _is_key(same)):
        raise Garbled
    if type(counts) is not list or any(type(count) is not int or count < 0 for count in counts):
        raise Garbled
    for change in changes:
        if type(change) is not tuple or len(change) != 3 or not _is_key(change[0]) or type(change[1]) is not str:
            raise Garbled
    try:
        return Reply(value, same, None if fault is None else read_fault(fault), tuple(changes), printed, tuple(counts))
    except ValueError:
        raise Garbled from None


def _is_key(key: Any) -> bool:
    return type(key) is tuple and all(type(part) in (int, str) for part in key)


class _StepClock:
    """Is told of each step as it starts, so that the one that hangs or crashes is known."""

    def __init__(self, statements: list[Statement]) -> None:
        self._statements = statements
        self.running: Statement | None = None
        self._since = time.monotonic()
        self._spent: Counter[Statement] = Counter()

    def start(self, number: int) -> None:
        self._charge()
        self.running = self._statements[number] if type(number) is int else None

    def slowest(self) -> Statement | None:
        self._charge()
        return next((statement for statement, _ in self._spent.most_common(1)), None)

    def _charge(self) -> None:
        now = time.monotonic()
        if self.running:
            self._spent[self.running] += int((now - self._since) * 1e6)
        self._since = now
