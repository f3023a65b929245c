"""What staff decide. A decision is never changed: a later one on the same subject takes its place."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from optgrade.model.policy import Policy
from optgrade.model.rubric import Rubric

EVERYONE = ""


class Kind(StrEnum):
    """Each with what its `subject` is."""

    OVERRIDE = "override"  # an exercise, or "" for the total
    HAND_MARK = "hand mark"  # an exercise that is marked by hand
    RUBRIC = "rubric"  # likewise
    ADJUSTMENT = "adjustment"  # an exercise, for everyone who made one mistake in it
    COMMENT = "comment"  # the number of a line of code, or "" for the work as a whole
    MATCH = "match"
    AWARD = "award"  # an exercise whose points everyone gets
    EXTENSION = "extension"  # a section, or "" for one student
    EXCUSE = "excuse"
    ACCEPTANCE = "acceptance"  # the cause of a hold
    WITHDRAWAL = "withdrawal"  # a submission's key, or the name of a stray file
    REGRADE = "regrade"
    POINTS = "points"  # an exercise whose points changed in grading.yml


ON_THE_WORK = (Kind.HAND_MARK, Kind.ADJUSTMENT, Kind.COMMENT)  # each answer, mistake or submission keeps its own
Slot = tuple[Kind, str, str]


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
    # The digest of the submission that it was made for. For a hand mark, that of the one answer; for an
    # adjustment, the mistake; for a match, the id of the submission.
    work: str = ""
    undoes: bool = False  # it only takes back the one before
    items: tuple[str, ...] = ()  # the rubric's items that give a hand mark its score, unless it has one of its own
    rubric: Rubric | None = None
    quote: str = ""  # the line that a comment is on
    restored_by: str = ""  # who put this one back in force, by undoing a later one

    @property
    def slot(self) -> Slot:
        """Of one student's decisions with the same slot, the latest is in force."""
        return self.kind, self.subject, self.work if self.kind in ON_THE_WORK else ""

    def describe(self, policy: Policy) -> str:
        restored = f" (put back by {self.restored_by})" if self.restored_by else ""
        why = f": {self.why}" if self.why else ""
        return f"{self.change(policy)} by {self.who} on {policy.local(self.when)}{restored}{why}"

    def change(self, policy: Policy) -> str:
        if self.undoes:
            named = f" ({self.subject})" if self.subject and self.kind is not Kind.WITHDRAWAL else ""
            return f"The {self.kind}{named} was taken back"
        score = f"{self.score or 0:g}"
        section = f" for section {self.subject}" if self.subject else ""
        adjustment = f"{self.score:+g}" if self.score else "a comment"
        place = f"Line {self.subject}" if self.subject else "The work"
        return {
            Kind.OVERRIDE: f"{self.subject or 'The total'} was set to {score}",
            Kind.HAND_MARK: f"{self.subject} was marked {'by hand' if self.score is None else score}",
            Kind.RUBRIC: f"The rubric of {self.subject} was set",
            Kind.ADJUSTMENT: f"All with one mistake in {self.subject} were given {adjustment}",
            Kind.COMMENT: f"{place} was given a comment",
            Kind.MATCH: f"The submission {self.work} was matched to {self.student}",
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
    latest = {decision.slot: decision for decision in decisions}
    return [decision for decision in latest.values() if not decision.undoes]


def without_old_rubrics(decisions: Sequence[Decision]) -> list[Decision]:
    """Each student's mark reads all that is decided for everyone, so every edit would slow every mark."""
    latest = {decision.subject: decision for decision in decisions if decision.kind is Kind.RUBRIC}
    return [each for each in decisions if each.kind is not Kind.RUBRIC or latest[each.subject] is each]


def without_drafts(decisions: Sequence[Decision]) -> list[Decision]:
    """For a log. Marking is saved at every key, so of hand marks, comments and rubrics only the last is kept."""
    last = {(decision.student, decision.slot): decision for decision in decisions}
    kept = []
    for decision in decisions:
        is_final = last[decision.student, decision.slot] is decision and not decision.undoes
        if is_final or decision.kind not in (Kind.HAND_MARK, Kind.COMMENT, Kind.RUBRIC):
            kept.append(decision)
    return kept
