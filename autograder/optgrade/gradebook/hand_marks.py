"""What markers' rubrics, hand marks and comments come to: a score, and remarks for the student."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from optgrade.model.decisions import Decision, Kind
from optgrade.model.marks import Remark
from optgrade.model.policy import Policy
from optgrade.model.rubric import Rubric

NO_RUBRIC = Rubric()


def rubrics_of(in_force: Iterable[Decision]) -> dict[str, Rubric]:
    return {decision.subject: decision.rubric for decision in in_force if decision.rubric}


def scored(decision: Decision, rubrics: Mapping[str, Rubric], policy: Policy) -> Decision:
    """A hand mark's score follows from its items as the rubric has them today, so an edit reaches every mark."""
    if decision.score is not None or not decision.items:
        return decision
    rubric = rubrics.get(decision.subject, NO_RUBRIC)
    return replace(decision, score=rubric.score(decision.items, policy.points[decision.subject]))


def remarks_of(decisions: Sequence[Decision], rubrics: Mapping[str, Rubric]) -> tuple[Remark, ...]:
    """Those on the whole work come first, then the exercises', and then those on lines in their order."""
    set_outright = {each.subject for each in decisions if each.kind in (Kind.OVERRIDE, Kind.AWARD)}
    remarks = []
    for decision in decisions:
        who, text, subject = decision.who, decision.why, decision.subject
        if decision.kind is Kind.HAND_MARK:
            items = rubrics.get(subject, NO_RUBRIC).chosen(decision.items)
            if items or text:
                remarks.append(Remark(who, text, subject, tuple(items)))
        elif decision.kind is Kind.ADJUSTMENT:
            remarks.append(Remark(who, text, subject, points=0 if subject in set_outright else decision.score or 0))
        elif decision.kind is Kind.COMMENT:
            remarks.append(Remark(who, text, line=int(subject or 0), quote=decision.quote))
    return tuple(sorted(remarks, key=lambda remark: (remark.line, remark.exercise)))
