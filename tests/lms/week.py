"""An ordinary week of the made-up class. The assignment is out of 10 here, and out of 20 in the LMS."""

from datetime import UTC, datetime, timedelta

from tests.support import BIASED, RIGHT

DUE = datetime(2027, 3, 12, 22, 59, tzinfo=UTC)
EARLY, LATE = DUE - timedelta(days=1), DUE + timedelta(hours=30)
GOOD, POOR = {"samples.py": RIGHT.encode()}, {"samples.py": BIASED.encode()}
MARKS = {"nquill": 20, "o_vex": 16, "zoe.al": 8}


def hand_in(lms):
    """Nora is right, Omar is right but two days late, Zoë is half right, and Ida hands in nothing."""
    lms.hand_in("nquill", GOOD, EARLY)
    lms.hand_in("o_vex", GOOD, LATE)
    lms.hand_in("zoe.al", POOR, EARLY)


def pulled(staff, lms):
    hand_in(lms)
    return staff.run("pull", "samples")


def push(staff, *options):
    return staff.run("push", "samples", "--yes", *options)


def by_name(staff):
    """Each total, or else the status, by given name."""
    marks = {}
    for id, row in staff.rows("samples").items():
        name = next((name for name in ("Nora", "Omar", "Zoë", "Ida") if name in row["name"]), id)
        assert name not in marks
        marks[name] = float(row["total"]) if row["total"] else row["status"]
    return marks


def assert_all_arrived(lms, marks=MARKS):
    assert lms.marks() == marks
    for login, row in lms.rows.items():
        assert [row.student.given in page for page in lms.feedback(login)] == [True] * (login in marks)
