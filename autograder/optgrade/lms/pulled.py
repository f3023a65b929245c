"""The roster that a pull stores. It is kept and merged like any other."""

from datetime import datetime

from msgspec import DecodeError, Struct, json

from optgrade.errors import UserError
from optgrade.lms.records import LmsState, RosterRow
from optgrade.lms.roster import Roster
from optgrade.model.results import Hold


class PulledStudent(Struct, frozen=True, omit_defaults=True):
    """See `RosterRow` and `LmsState`."""

    ids: tuple[str, ...]
    user: str  # their id in the LMS; empty while marking is anonymous
    name: str
    work: str
    version: str
    section: str = ""
    group: str = ""
    due: datetime | None = None
    excused: bool = False
    holds: tuple[Hold, ...] = ()
    notes: tuple[str, ...] = ()
    lms_deducts: bool = False


class PulledRoster(Struct, frozen=True):
    pulled_from: str  # the LMS
    students: list[PulledStudent]
    anonymous: bool
    one_mark_per_group: bool


def is_pulled(data: bytes) -> bool:
    return data.startswith(b'{"pulled_from":')


def read_pulled(data: bytes) -> Roster:
    try:
        pulled = json.decode(data, type=PulledRoster)
    except DecodeError as error:
        raise UserError(f"A roster that was pulled is damaged ({error}).") from None
    rows = [_row(student, pulled) for student in pulled.students]
    known_by_user_id = all(row.internal_ids for row in rows)
    return Roster(pulled.pulled_from if known_by_user_id else "", rows, pulled=True, anonymous=pulled.anonymous)


def _row(student: PulledStudent, pulled: PulledRoster) -> RosterRow:
    state = LmsState(
        pulled.pulled_from,
        due=student.due,
        excused=student.excused,
        holds=student.holds,
        notes=student.notes,
        work=student.work,
        version=student.version,
        one_mark_per_group=pulled.one_mark_per_group,
        lms_deducts=student.lms_deducts,
    )
    return RosterRow(
        student.ids,
        student.name,
        [],
        student.group,
        section=student.section,
        internal_ids=int(student.ids[0] == student.user),
        account=(pulled.pulled_from, student.user) if student.user else None,
        state=state,
    )
