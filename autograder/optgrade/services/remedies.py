"""Decisions about whose work is whose, and which of it counts."""

from optgrade.errors import UserError
from optgrade.gradebook.history import counting, histories
from optgrade.gradebook.marks import Marks
from optgrade.model.decisions import Decision, Kind
from optgrade.model.students import Participant
from optgrade.services.decisions import Signature, record
from optgrade.services.matching import match_class
from optgrade.services.term import Term


def choose_attempt(term: Term, name: str, submitter: str, key: str, signature: Signature) -> list[Decision]:
    """Withdraws every submission that would count before the one with this key, and restores that if need be."""
    stored = term.book.submissions.histories(name, submitter).get(submitter, [])
    if not any(each.key == key for each in stored):
        raise UserError(f"{submitter} has no such submission.")
    kept = {each.key for each in histories(term.book, name, submitter).get(submitter, [])}
    decisions = [] if key in kept else [signature.decide(Kind.WITHDRAWAL, submitter, key, undoes=True)]
    left = [each for each in stored if each.key in kept or each.key == key]
    while (counts := counting(left)).key != key:
        decisions.append(signature.decide(Kind.WITHDRAWAL, submitter, counts.key, work=counts.digest))
        left = [each for each in left if each.key != counts.key]
    if not decisions:
        raise UserError("That submission counts already.")
    return record(term, name, decisions)


def match(term: Term, name: str, work: Participant, student: str, signature: Signature) -> list[Decision]:
    """Says that work which matched nobody is that of a student in the roster."""
    owner = Marks(term.book, name).find(student)
    found = match_class(term.book, name).matches.get(owner.key)
    if not work.unmatched or work.submitter is None:
        raise UserError(f"The work of {work.key} has been matched already. Reload the page.")
    if found is None or found.row is None:
        raise UserError(f"{owner.key} is not in the roster. Choose a student who is.")
    return record(term, name, [signature.decide(Kind.MATCH, found.row.ids[0], work=work.submitter)])
