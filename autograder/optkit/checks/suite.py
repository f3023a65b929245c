"""The checks of an exercise, as they are called for every submission."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from optkit.checks.marks import exact
from optkit.hints.advice import Advice
from optkit.settings import Exercise

NOTEBOOK = "notebook"  # the argument of a check that reads any of the student's names


class BrokenCheck(Exception):
    """A fault in the checks, not in the answer."""


@dataclass(frozen=True)
class Check:
    exercise: str
    title: str
    public: bool
    weight: float
    function: Callable[..., None]
    answers: tuple[str, ...]  # the arguments that stand for the student's work
    arguments: tuple[str, ...]
    fixtures: Mapping[str, tuple[Callable[..., Any], tuple[str, ...]]]  # each with its own arguments, in order of need
    source: tuple[str, ...]  # the lines of its file, if students have that
    cap: float = 100  # the most, in percent, that an answer earns if it fails most of the cases
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)  # the other arguments, by the case's id

    def call(self, given: dict[str, Any], teardown: ExitStack) -> None:
        for name, (fixture, needs) in self.fixtures.items():
            arguments = {need: given[need] for need in needs}
            if inspect.isgeneratorfunction(fixture):
                given[name] = teardown.enter_context(contextmanager(fixture)(**arguments))
            else:
                given[name] = fixture(**arguments)
        self.function(**{name: given[name] for name in self.arguments})


@dataclass(frozen=True)
class Suite:
    name: str
    exercise: Exercise
    public: list[Check]
    hidden: list[Check]

    @cached_property
    def answers(self) -> set[str]:
        """The names in the student's work that its checks ask for."""
        return {answer for check in (*self.public, *self.hidden) for answer in check.answers}

    @cached_property
    def is_free_form(self) -> bool:
        """Whether it is checked on the notebook as a whole, as imported exercises are."""
        return NOTEBOOK in self.answers

    @cached_property
    def advice(self) -> list[Advice]:
        """The course's own, from ADVICE in the files of the checks."""
        tables = [check.function.__globals__.get("ADVICE", ()) for check in (*self.public[:1], *self.hidden[:1])]
        return [row for table in tables for row in table]

    @cached_property
    def public_share(self) -> Fraction:
        public, hidden = (sum(exact(check.weight) for check in checks) for checks in (self.public, self.hidden))
        if self.is_free_form or not (public and hidden):
            return Fraction(public) / (public + hidden or 1)
        return exact(self.exercise.public_percent) / 100
