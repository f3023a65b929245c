"""What a check gets in place of the student's function, class or notebook."""

from collections.abc import Callable, Iterator, MutableMapping
from functools import partial
from typing import Any

from optkit.checks.calls import Calls
from optkit.loading.guest import ALL_NAMES
from optkit.values.changes import state_of
from optkit.values.faults import fault_of
from optkit.values.proxy import is_proxy

ANY_NAME = ("globals", "eval", "exec")  # with these, code can use a global that it does not spell out


class Answer:
    """Calls the student's function or class on copies of the arguments. Other attributes are the answer's own.

    def test_mean(mean):
        assert mean([1, 2, 6]) == 3
    """

    def __init__(self, name: str, calls: Calls) -> None:
        self.name = self.__name__ = name
        self._calls = calls

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._calls.perform(self.name, "call", args, kwargs)

    def once(self, /, *args: Any, **kwargs: Any) -> Any:
        """A call on data that is made only once: later checks of the exercise share its reply."""
        key = self.name, state_of((args, kwargs))
        return self._calls.share(key, partial(self, *args, **kwargs))

    def shared(self, use: Callable[..., Any], /, *args: Any) -> Any:
        """`use(answer, *args)`, worked out once for these very objects. No check may change what it returns."""
        key = self.name, use, *map(id, args)
        return self._calls.share(key, partial(use, self, *args))

    def raises(self, kind: type[Exception], /, *args: Any, **kwargs: Any) -> bool:
        """Whether the call raises that exception. Any other exception fails the check."""
        self._calls.must_raise = len(self._calls.history), kind.__name__
        try:
            self(*args, **kwargs)
        except Exception as error:
            if (fault := fault_of(error)) and fault.is_a(kind.__name__):
                return True
            raise
        return False

    @property
    def defaults(self) -> dict[str, Any]:
        """The default values of its parameters, as the student's process reports them."""
        reported = self._calls.perform(self.name, "defaults", (), {})
        return reported if type(reported) is dict else {}

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return self._calls.perform(self.name, "getattr", (attribute,), {})

    def __instancecheck__(self, value: Any) -> bool:
        return is_proxy(value) and self._calls.perform(self.name, "isinstance", (value,), {}) is True

    def __str__(self) -> str:
        return self.name


class StudentNames(MutableMapping[str, Any]):
    """The global names of the student's notebook, for checks that were written to run inside it."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def __getitem__(self, name: str) -> Any:
        return self._calls.perform(ALL_NAMES, "getitem", (name,), {})

    def __setitem__(self, name: str, value: Any) -> None:
        self._calls.perform(ALL_NAMES, "setitem", (name, value), {})
        self._calls.leaves_traces = True

    def __delitem__(self, name: str) -> None:
        self._calls.perform(ALL_NAMES, "delitem", (name,), {})
        self._calls.leaves_traces = True

    def __iter__(self) -> Iterator[str]:
        return iter([str(name) for name in self._calls.perform(ALL_NAMES, "iter", (), {})])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def may_look_up(self, name: str) -> bool:
        """Whether a call of the student's code could use that global name."""
        plan = self._calls.session.plan
        later = set().union(*(statement.looks_up_later for statement in plan.statements))
        return plan.is_running or not later.isdisjoint([name, *ANY_NAME])

    def module(self, name: str) -> Any:
        """A proxy of that module in the student's process."""
        return self._calls.perform(ALL_NAMES, "call", (name,), {})
