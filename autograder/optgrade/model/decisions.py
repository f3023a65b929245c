"""What staff decide. A decision is never changed: a later one on the same subject takes its place."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from optgrade.model.policy import Policy

EVERYONE = ""


class Kind(StrEnum):
    """Each with what its `subject` is."""

    OVERRIDE = "override"  # an exercise, or "" for the total
    HAND_MARK = "hand mark"  # an exercise that is marked by hand
    AWARD = "award"  # an exercise whose points everyone gets
    EXTENSION = "extension"  # a section, or "" for one student
    EXCUSE = "excuse"
    ACCEPTANCE = "acceptance"  # the cause of a hold
    WITHDRAWAL = "withdrawal"  # a submission's key, or the name of a stray file
    REGRADE = "regrade"
    POINTS = "points"  # an exercise whose points changed in grading.yml


class Decision(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    student: str  # any of their ids, or EVERYONE
    subject: str
    who: str
    when: datetime
    why: str
    score: float | None = None
    out_of: float | None = None  # the maximum at the time
    due: datetime | None = None
    work: str = ""  # the digest of the submission that it was made for; for a hand mark, of the one answer
    undoes: bool = False  # it only takes back the one before

    def describe(self, policy: Policy) -> str:
        return f"{self._change(policy)} by {self.who} on {policy.local(self.when)}: {self.why}"

    def _change(self, policy: Policy) -> str:
        if self.undoes:
            named = f" ({self.subject})" if self.subject and self.kind is not Kind.WITHDRAWAL else ""
            return f"The {self.kind}{named} was taken back"
        score = f"{self.score or 0:g}"
        section = f" for section {self.subject}" if self.subject else ""
        return {
            Kind.OVERRIDE: f"{self.subject or 'The total'} was set to {score}",
            Kind.HAND_MARK: f"{self.subject} was marked {score}",
            Kind.AWARD: f"Everyone was given the points of {self.subject}",
            Kind.EXTENSION: f"Deadline{section} extended to {policy.local(self.due)}",
            Kind.EXCUSE: "Excused",
            Kind.ACCEPTANCE: f"The held mark ({self.subject}) was accepted",
            Kind.WITHDRAWAL: "A submission was withdrawn" if self.student else f"{self.subject} was set aside",
            Kind.REGRADE: "Graded again",
            Kind.POINTS: f"The points of {self.subject} went from {self.out_of or 0:g} to {score}, graded",
        }[self.kind]


def in_force(decisions: Iterable[Decision]) -> list[Decision]:
    """Of one student's decisions, oldest first: the latest on each subject, unless that takes it back."""
    latest = {}
    for decision in decisions:
        answer = decision.work if decision.kind is Kind.HAND_MARK else ""  # each answer keeps its own mark
        latest[decision.kind, decision.subject, answer] = decision
    return [decision for decision in latest.values() if not decision.undoes]
