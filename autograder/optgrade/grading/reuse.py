"""Sparing a resubmission the checks that the same code has passed before.

Exercises share one process, so that is sound only where the text shows that none can affect another. The exercise
must need only `is_stateless` statements, and every statement that is loaded must be `is_contained`.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from optgrade.model.keys import digest
from optkit.checks.attempt import Attempt
from optkit.checks.suite import Suite
from optkit.loading.effects import essence, is_contained, is_stateless, needed_for, uses_random
from optkit.loading.session import Session
from optkit.loading.work import Work
from optkit.records import CheckResult
from optkit.values.functions import Counted, Stopped


class Unproved(Exception):
    """Checks have been spared, and now it turns out that they could have had another result."""


class Reuse:
    """Makes all the attempts of one submission. `earlier` has the keys of what passed under the same stamp."""

    def __init__(self, earlier: Collection[str] = ()) -> None:
        self.earlier = earlier
        self._all_contained = True
        self._has_spared = False

    def attempt(
        self, suite: Suite, work: Work, session: Session, lent: Mapping[str, Counted], pictures: bool
    ) -> Attempt:
        self._all_contained &= not suite.is_free_form and all(map(is_contained, session.plan.statements))
        if self._has_spared and not self._all_contained:
            raise Unproved
        attempt = Attempt(suite, work, session, lent, pictures)
        if not self.earlier or self._key(attempt) not in self.earlier:
            return attempt
        self._has_spared = True
        return _Spared(suite, work, session, lent, pictures)

    def passes(self, attempts: Iterable[Attempt]) -> tuple[str, ...]:
        """The keys for the student's next submission."""
        keys = [self._key(attempt) for attempt in attempts if attempt.passed and not attempt.is_slow]
        return tuple(filter(None, keys))

    def _key(self, attempt: Attempt) -> str:
        """Of all the code that decides how the attempt fares. Empty if the text cannot tell."""
        name, work, plan = attempt.suite.name, attempt.work, attempt.session.plan
        is_ordinary = plan is work.first and len(plan.modules) == 1 and not plan.failed and not attempt.lent
        if not (self._all_contained and is_ordinary and work.is_answered(name)):
            return ""
        needed = needed_for(attempt.suite.answers, plan.statements)
        if not all(is_stateless(statement.node) and not uses_random(statement) for statement in needed):
            return ""
        return digest(name, essence(needed))


class _Spared(Attempt):
    """Passes every case without running it, and leaves the host as running them would."""

    def run(self, *, public: bool) -> None:
        for check in self.suite.public if public else self.suite.hidden:
            with suppress(Stopped):
                self.session.prepare(self.lent)
            if self.session.plan.failed or self.session.plan.never_ends:
                raise Unproved
            self.session.host.has_seen_inputs = True
            cases = len(check.cases)
            self.checks.append(CheckResult(check.title, check.public, check.weight, cases, cases, None, check.cap))
