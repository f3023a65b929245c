"""What a check gets in place of the student's function."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from optkit.hints.advice import advise
from optkit.loading.session import Reply, Session
from optkit.records import Failure, printable
from optkit.values import show
from optkit.values.functions import Counted


class Raised(Exception):
    """The student's function raised an exception. The Answer's `reply` has it."""


class Answer:
    """Calls the student's function on copies of the arguments, and returns plain data."""

    def __init__(self, name: str, session: Session, lent: Mapping[str, Counted], shared: dict[object, Reply]) -> None:
        self.name = name
        self.session = session
        self.lent = lent
        self.shared = shared  # the replies to `once`, by its arguments
        self.arguments: tuple[tuple[Any, ...], dict[str, Any]] | None = None  # of the latest call
        self.reply: Reply | None = None
        self.changed = ""  # set once a call has changed one of its inputs

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        reply = self._call(args, kwargs)
        if reply.error:
            raise Raised
        return reply.value

    def once(self, *args: Any) -> Any:
        """A call on arrays and numbers that is made only once: later checks of the exercise share its reply."""
        key = tuple((array.dtype, array.shape, array.tobytes()) for array in map(np.asarray, args))
        self.shared[key] = reply = self._call(args, {}, self.shared.get(key))
        if reply.error:
            raise Raised
        return reply.value

    def raises(self, kind: type[Exception], /, *args: Any, **kwargs: Any) -> bool:
        """Whether the call raises that exception. Any other exception fails the check."""
        reply = self._call(args, kwargs)
        if reply.error and kind.__name__ not in reply.kinds:
            raise Raised
        return bool(reply.error)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], known: Reply | None = None) -> Reply:
        positional, named = list(map(_counted, args)), {key: _counted(value) for key, value in kwargs.items()}
        self.arguments, self.reply = (tuple(positional), named), None
        self.reply = reply = known or self.session.call(self.name, positional, named, self.lent)
        for argument in (*positional, *named.values()):
            if isinstance(argument, Counted):
                argument.enforce_budget()  # in case the student's code swallowed the first notice
        if reply.changed and not self.changed:
            self.changed = printable(reply.changed[0], 40)
        return reply

    @property
    def is_stub(self) -> bool:
        """Whether the latest call ran into this exercise's own `raise NotImplementedError`."""
        reply = self.reply or Reply()
        return "NotImplementedError" in reply.kinds and reply.function in (self.name, "")

    def failure(self, message: str | None) -> Failure:
        """The latest call, with a check's complaint about it, or without one, with its exception."""
        call = ""
        if self.arguments:
            args, kwargs = self.arguments
            shown = [*map(show, args), *(f"{key}={show(value)}" for key, value in kwargs.items())]
            call = f"{self.name}({', '.join(shown)})"
        reply = self.reply or Reply()
        printed = printable(reply.printed, 2000)
        if message is not None:
            returned = printable(show(reply.value), 900) if self.reply and not reply.error else ""
            return Failure(printable(message, 1500), call, returned, printed=printed)
        if cause := self.session.why_missing(reply):
            return Failure(cause, call, advice="Without that, the function cannot be called.")
        error = printable(reply.error, 600)
        advice = advise(error)
        if "NotImplementedError" in reply.kinds and reply.function:
            advice = f"Finish {printable(reply.function, 60)}, and take out its `raise NotImplementedError()`."
        return Failure(f"It raised {error}", call, where=self.session.where(reply), advice=advice, printed=printed)


def _counted(argument: Any) -> Any:
    return Counted(argument) if callable(argument) and not isinstance(argument, Counted) else argument
