"""From a student's submissions and the staff's decisions to a mark. Nothing here reads the gradebook."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from optgrade.gradebook import lateness
from optgrade.gradebook.hand_marks import remarks_of, rubrics_of, scored
from optgrade.gradebook.history import History, counting, doubts_of_order, remarks
from optgrade.gradebook.store import Assignment
from optgrade.gradebook.submissions import Summary
from optgrade.model.decisions import EVERYONE, ON_THE_WORK, Decision, Kind, in_force
from optgrade.model.marks import EXCUSED, HELD, Mark
from optgrade.model.results import Hold, Status
from optgrade.model.rubric import within
from optgrade.model.students import Participant
from optgrade.model.submissions import LATENESS

UNFINISHED, UNMARKED, OVER_MAXIMUM, POINTS, GROUP = "unfinished", "unmarked", "maximum", "points", "group"
ADJUSTMENT = "adjustment"
NOT_ACCEPTABLE = (UNFINISHED, UNMARKED, OVER_MAXIMUM, GROUP)  # their provisional figure is known to be wrong
NO_SUBMISSION = Summary(Status.NO_SUBMISSION)
PENDING = Summary(Status.PENDING, flags=("Run `optgrade grade` again to finish.",))


class Marking:
    """One student's case. `decisions` are theirs and those for everyone, oldest first."""

    def __init__(
        self, assignment: Assignment, participant: Participant, history: History, decisions: Sequence[Decision]
    ) -> None:
        self.assignment, self.policy = assignment, assignment.policy
        self.participant, self.history, self.log = participant, history, decisions
        self.stored = counting(history) if history else None
        self.summary = (self.stored.summary or PENDING) if self.stored else NO_SUBMISSION
        self.work = self.stored.digest if self.stored else ""
        current = in_force(self._with_comments_carried(decisions))
        self._adjustments = [decision for decision in current if decision.kind is Kind.ADJUSTMENT]
        self.rubrics = rubrics_of(current)
        self.decisions = [scored(each, self.rubrics, self.policy) for each in current if self._applies(each)]
        self._by_kind: dict[Kind, dict[str, Decision]] = {}
        for decision in self.decisions:
            self._by_kind.setdefault(decision.kind, {})[decision.subject] = decision
        self.hand_marks = {
            name: each for name, each in self._by_subject(Kind.HAND_MARK).items() if each.score is not None
        }
        self.overrides = self._by_subject(Kind.OVERRIDE)
        self.extensions = self._by_subject(Kind.EXTENSION)
        self.due = lateness.deadline(participant, self.policy, self.extensions.values())

    def _with_comments_carried(self, decisions: Sequence[Decision]) -> Iterator[Decision]:
        """A comment on a line stays with the code, if that is handed in again unchanged."""
        code = self.summary.code
        same_code = {each.digest for each in self.history if code and each.summary and each.summary.code == code}
        for decision in decisions:
            is_carried = decision.kind is Kind.COMMENT and decision.subject and decision.work in same_code
            yield replace(decision, work=self.work) if is_carried else decision

    def _applies(self, decision: Decision) -> bool:
        if decision.kind is Kind.EXTENSION:
            return decision.student != EVERYONE or self.participant.is_in(decision.subject)
        if decision.kind is Kind.HAND_MARK and decision.work != self.answer(decision.subject):
            return False
        if decision.kind is Kind.ADJUSTMENT:
            return decision.work in self.summary.mistakes.get(decision.subject, ())
        if decision.kind is Kind.COMMENT:
            return decision.work == self.work
        if decision.kind in (Kind.OVERRIDE, Kind.HAND_MARK, Kind.AWARD):
            return not decision.subject or self.policy.points.get(decision.subject, 0) > 0
        if decision.kind is Kind.ACCEPTANCE:
            return decision.work == self.work and (decision.subject != POINTS or decision.out_of == self.policy.out_of)
        return decision.kind is Kind.EXCUSE

    def _by_subject(self, kind: Kind) -> dict[str, Decision]:
        return self._by_kind.get(kind, {})

    def answer(self, exercise: str) -> str:
        """The digest of a written answer. Where none was found, a hand mark is for this submission alone."""
        return self.summary.answers.get(exercise, self.work)

    def mark(self, slip_days_left: Callable[[], int]) -> Mark:
        """`slip_days_left` is called only for late work, as it has to read the earlier assignments."""
        participant, policy = self.participant, self.policy
        excused = participant.excused or bool(self._by_subject(Kind.EXCUSE))
        scores = self._scores()
        days = lateness.days_late(participant.submitted, self.due, policy.late)
        figure, slip_days, penalty = None, 0, 0.0
        if "" in self.overrides:
            figure = self.overrides[""].score
        elif self.summary.status is Status.GRADED:
            earned = round(sum(scores.values()), 2)
            if days and earned and policy.penalises_lateness and not excused:
                slip_days = min(days, slip_days_left())
                penalty = lateness.penalty(earned, days - slip_days, policy.late)
            figure = round(earned - penalty, 2)
        holds = () if excused or figure is None else self._open_holds(scores, days)
        status = EXCUSED if excused else HELD if holds else self.summary.status if figure is None else Status.GRADED
        return Mark(
            student=participant.key,
            name=participant.name,
            status=str(status),
            total=figure if status == Status.GRADED else None,
            provisional=figure if holds else None,
            scores=scores,
            holds=holds,
            result=self.stored.result if self.stored and self.stored.summary else None,
            work=self.work,
            submitted=participant.submitted and participant.submitted.astimezone(policy.timezone),
            days_late=days,
            slip_days=slip_days,
            penalty=penalty,
            section=participant.section,
            decisions=tuple(decision for decision in self.decisions if decision.kind not in ON_THE_WORK),
            remarks=remarks_of(self.decisions, self.rubrics),
            attention=() if excused else tuple(self._attention(figure, holds)),
            notes=(*(self.stored.submission.notes if self.stored else ()), *self.summary.repairs),
        )

    def _set_by_staff(self) -> dict[str, Decision]:
        """The decisions that give an exercise its score. An award takes the place of any."""
        decided = self.overrides | self.hand_marks
        awarded = self._by_subject(Kind.AWARD)
        return {name: decision for name, decision in decided.items() if name and name not in awarded}

    def _scores(self) -> dict[str, float]:
        if self.summary.status is not Status.GRADED:
            return {}
        decided, awarded = self._set_by_staff(), self._by_subject(Kind.AWARD)
        scores = {}
        for name, points in self.policy.points.items():
            if name in awarded or points == 0:
                scores[name] = points
            elif name in decided:
                scores[name] = decided[name].score or 0
            elif name in self.summary.scores:
                scores[name] = self._adjusted(name, points)
        return scores

    def _adjusted(self, exercise: str, out_of: float) -> float:
        """The checks' score, with what staff give or take for its mistakes."""
        score = self.summary.scores[exercise]
        if exercise not in self._by_subject(Kind.ADJUSTMENT):
            return score
        changes = [
            each.score or 0 for each in self.decisions if each.kind is Kind.ADJUSTMENT and each.subject == exercise
        ]
        return within(score + sum(changes), out_of)

    def _open_holds(self, scores: dict[str, float], days_late: int) -> tuple[Hold, ...]:
        if "" in self.overrides:  # a total that staff have set is final, whatever the grader doubts
            holds = list(self._doubts_of_points(self.overrides[""], "The total", self.policy.out_of))
        else:
            holds = [*self._unfinished(scores), *self._doubts(days_late)]
        accepted = self._by_subject(Kind.ACCEPTANCE).keys() - NOT_ACCEPTABLE
        return tuple(hold for hold in dict.fromkeys(holds) if hold.cause not in accepted)

    def _unfinished(self, scores: dict[str, float]) -> Iterator[Hold]:
        stored, assignment = self.stored, self.assignment
        if stored and stored.stamp != assignment.stamp and (stored.result or 0) <= assignment.regrade_from:
            yield Hold(UNFINISHED, "Marked with earlier checks. Run `optgrade grade` to finish the regrade.")
        if unmarked := [name for name in self.policy.manual if name not in scores]:
            yield Hold(UNMARKED, f"To be marked by hand, in `optgrade serve`: {', '.join(unmarked)}.")

    def _doubts(self, days_late: int) -> Iterator[Hold]:
        for name, decision in self._set_by_staff().items():
            yield from self._doubts_of_points(decision, name, self.policy.points[name])
        yield from self._doubts_of_adjustments()
        if len(self.history) > 1:
            yield from doubts_of_order(self.history)
        holds = [*self.summary.holds, *self.participant.holds, *counting(self.history).submission.holds]
        yield from (hold for hold in holds if hold.cause != LATENESS)
        if self.due and self.policy.penalises_lateness:
            yield from self._doubts_of_lateness([hold for hold in holds if hold.cause == LATENESS], days_late)

    def _doubts_of_adjustments(self) -> Iterator[Hold]:
        """The same files still fail the exercise, but the mistake that was adjusted is no longer named."""
        for adjustment in self._adjustments:
            exercise = adjustment.subject
            had_it = adjustment.work in self.summary.earlier_mistakes.get(exercise, ())
            is_settled = exercise in self.overrides or exercise in self._by_subject(Kind.AWARD)
            if adjustment.score and had_it and not self._applies(adjustment) and not is_settled:
                yield Hold(
                    ADJUSTMENT,
                    f"{exercise} had {adjustment.score:+g} for a mistake that the checks now name differently. "
                    "Under Mistakes at the desk, take that back and give it again, or accept the mark without it.",
                )

    def _doubts_of_points(self, decision: Decision, subject: str, out_of: float) -> Iterator[Hold]:
        score = decision.score or 0
        if score > out_of:
            yield Hold(OVER_MAXIMUM, f"{subject} was set to {score:g}, but is now out of {out_of:g}. Set it again.")
        elif score and decision.out_of != out_of:
            yield Hold(POINTS, f"{subject} was set to {score:g} of {decision.out_of:g}, but is now out of {out_of:g}.")

    def _doubts_of_lateness(self, from_lms: list[Hold], days_late: int) -> Iterator[Hold]:
        participant = self.participant
        if "" in self.extensions:  # staff have looked at this student's time
            return
        if days_late or not participant.submitted:
            yield from from_lms
        if not participant.submitted and counting(self.history).submission.marked_late:
            yield Hold(LATENESS, "The LMS calls this late but gives no time, so the penalty is not known.")
        if participant.stated_lateness and self.due and lateness.lms_disagrees(participant, self.policy, self.due):
            yield Hold(
                LATENESS,
                f"The LMS says {participant.stated_lateness.words!r}, which does not fit the time "
                f"{self.policy.local(participant.submitted)}. Is your profile there in another time zone, or the "
                "deadline another? `optgrade pull` has no such doubts.",
            )
        own_deadline = participant.due or lateness.section_deadline(participant, self.policy)
        unplaced = self.assignment.unknown_sections or not (participant.section or participant.group)
        if days_late and self.policy.due_by_section and not own_deadline and unplaced:
            yield Hold("section", "Late by the class's deadline, but their section's may be another.")

    def _attention(self, figure: float | None, holds: Sequence[Hold]) -> Iterator[str]:
        summary = self.summary
        for hold in holds:
            yield f"Held ({hold.cause}): {hold.reason}"
        if figure is None:
            yield f"No mark: {summary.status}. {summary.detail}".strip()
        yield from self.participant.problems
        yield from summary.flags
        if len(self.history) > 1:
            yield from remarks(self.history, self.policy.out_of)
        if any(override.work != self.work for override in self.overrides.values()):
            yield "Resubmitted since the override, which still stands. Confirm it or clear it."
        if self.overrides:
            return
        if summary.untouched:
            yield "No exercise was attempted. Is this the file that they meant to hand in?"
        if summary.total == 0 and summary.only_crashes:
            yield "Every answer crashes. Is one slip to blame, such as a missing import?"
        untimed = not self.participant.submitted and self.assignment.timed and not self.extensions
        if figure and untimed and self.due and not holds and not self.policy.late.by_lms:
            yield "Unlike the others it has no submission time, so lateness was not judged."
