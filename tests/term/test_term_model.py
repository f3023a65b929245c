"""Plays a term at random, and compares every reported mark with a small model of the rules."""

import math
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from optgrade.errors import UserError
from tests.support import BIASED, RIGHT, ROOT
from tests.term.staff import DOUBTFUL, DUE, NOTHING, STUB, WORK, Staff

NAMES = ("samples", "second")
WEIGHTS = {"samples": 30, "second": 70}
CANVAS_IDS = {"ann": "1", "bo": "2", "cy": "3", "dee": "4"}  # as in the gradebook of format 1
SECTIONS = {"ann": "A", "bo": "A", "cy": "A", "dee": "B", "other": "B"}
ZONE = ZoneInfo("Europe/Zurich")
DAY = timedelta(days=1)
assignments, students = st.sampled_from(NAMES), st.sampled_from(list(CANVAS_IDS))


def due(name):
    return datetime.fromisoformat(DUE[name]).replace(tzinfo=ZONE).astimezone(UTC)


@dataclass
class Case:
    """One student in one assignment."""

    submissions: list = field(default_factory=list)  # code and time, oldest first
    overrides: dict = field(default_factory=dict)  # by exercise, or "" for the total: the score and its maximum
    extension: datetime | None = None
    excused: bool = False
    accepted: tuple | None = None  # the submission

    def counting(self):
        for kinds in ((RIGHT, BIASED, DOUBTFUL), (STUB,), (NOTHING,)):
            if fitting := [each for each in self.submissions if each[0] in kinds]:
                return fitting[-1]
        return None


class Model:
    def __init__(self, slip_days):
        self.slip_days = slip_days
        self.points = {name: {"mean": 4, "variance": 6} for name in NAMES}
        self.cases = {(name, student): Case() for name in NAMES for student in CANVAS_IDS}
        self.sections = dict(SECTIONS)
        self.awarded = set()

    def marks(self, student):
        """By assignment: the total, or else the status."""
        marks, slip_days = {}, self.slip_days
        for name in NAMES:
            marks[name], spent = self.mark(name, student, slip_days)
            slip_days -= spent
        return marks

    def mark(self, name, student, slip_days):
        case, points = self.cases[name, student], self.points[name]
        if case.excused:
            return "excused", 0
        if "" in case.overrides:
            score, out_of = case.overrides[""]
            return "held" if score and out_of != sum(points.values()) else score, 0
        if case.counting() is None:
            return "no submission", 0
        code, time = case.counting()
        if code == NOTHING:
            return "no answers found", 0
        held = code == DOUBTFUL and case.accepted != case.counting()
        earned = 0
        for exercise, most in points.items():
            if most == 0 or (exercise == "variance" and name in self.awarded):
                earned += most
            elif exercise in case.overrides:
                score, out_of = case.overrides[exercise]
                earned += score
                held |= score > 0 and out_of != most
            elif code != STUB and (exercise == "mean" or code != BIASED):
                earned += most
        deadline = due(name) + (2 * DAY if name == "second" and self.sections[student] == "B" else 0 * DAY)
        overdue = time - max(deadline, case.extension or deadline)
        days = math.ceil(overdue / DAY) if earned and overdue > timedelta(minutes=15) else 0
        spent = min(days, slip_days)
        return "held" if held else earned * (1 - min(0.1 * (days - spent), 0.5)), spent

    def total(self, student):
        marks = {name: mark for name, mark in self.marks(student).items() if mark != "excused"}
        marks = {name: 0 if mark == "no submission" else mark for name, mark in marks.items()}
        if not marks or any(isinstance(mark, str) for mark in marks.values()):
            return None
        earned = sum(WEIGHTS[name] * mark / sum(self.points[name].values()) for name, mark in marks.items())
        return 100 * earned / sum(WEIGHTS[name] for name in marks)


class Term(RuleBasedStateMachine):
    def __init__(self, root):
        super().__init__()
        self.staff, self.serial = Staff(root), count()

    @initialize(migrated=st.booleans(), slip_days=st.sampled_from([2, 0]), hours=st.sampled_from([90, 50, 10]))
    def begin(self, migrated, slip_days, hours):
        staff, self.model = self.staff, Model(slip_days)
        entries = staff.settings["assignments"]
        staff.settings |= {"slip_days": slip_days, "assignments": {name: entries[name] for name in NAMES}}
        for name in NAMES:
            entries[name]["weight"] = WEIGHTS[name]
        entries["second"]["due_by_section"] = {"B": "2027-04-14 23:59"}
        if migrated:
            self.write_format_1()
        roster = staff.roster("login,section\n" + "".join(f"{id},{each}\n" for id, each in SECTIONS.items()))
        for name in NAMES:
            staff.hand_in(name, *roster, other=(RIGHT, "2027-01-01 10:00"))
            self.hand_in(name, {"cy": DOUBTFUL, "dee": RIGHT}, hours)  # so that every term has held and late work
        staff.run("report")

    def write_format_1(self):
        (self.staff.results / "samples").mkdir(parents=True)
        with closing(sqlite3.connect(self.staff.results / "samples/gradebook.db")) as db:
            db.executescript((ROOT / "tests/formats/gradebook-1.sql").read_text())
        for student, code, day in [("ann", RIGHT, 12), ("bo", BIASED, 12), ("cy", RIGHT, 13), ("dee", NOTHING, 12)]:
            self.model.cases["samples", student].submissions.append((code, datetime(2027, 3, day, 10, tzinfo=UTC)))
        self.model.cases["samples", "bo"].overrides["variance"] = 2.5, 6
        self.model.cases["samples", "ann"].extension = datetime(2027, 3, 20, 22, 59, 59, tzinfo=UTC)

    @rule(name=assignments, work=st.dictionaries(students, st.sampled_from(WORK), min_size=1), hours=st.integers(1, 70))
    def hand_in(self, name, work, hours):
        download = {}
        for student, code in work.items():
            submissions = self.model.cases[name, student].submissions
            time = (submissions[-1][1] if submissions else due(name) - DAY) + timedelta(hours=hours)
            submissions.append((code, time))
            download[student] = f"{code}\n# {student} {next(self.serial)}", f"{time:%Y-%m-%d %H:%M}"
        self.staff.hand_in(name, **download)

    @rule(name=assignments, student=students, exercise=st.sampled_from(["", "variance"]), score=st.integers(-1, 7))
    def override(self, name, student, exercise, score):
        case, points = self.model.cases[name, student], self.model.points[name]
        most = points.get(exercise, sum(points.values()))
        command = [
            "override",
            name,
            student,
            "none" if score < 0 else score,
            *(["--exercise", exercise] * bool(exercise)),
        ]
        has_scores = case.counting() and case.counting()[0] != NOTHING
        if score < 0 and exercise in case.overrides and most:
            self.staff.decide(*command)
            del case.overrides[exercise]
        elif 0 <= score <= most and (has_scores or not exercise):
            self.staff.decide(*command)
            case.overrides[exercise] = score, most
        else:
            self.staff.refused(*command, "--reason", "r")

    @rule(name=assignments, student=students, days=st.sampled_from([None, 3, 5]))
    def extend(self, name, student, days):
        extension = self.model.cases[name, student].extension = days and due(name) + days * DAY
        self.staff.decide("extend", name, student, extension.isoformat() if extension else "none")

    @rule(name=assignments, student=students)
    def excuse_or_undo(self, name, student):
        case = self.model.cases[name, student]
        self.staff.decide("excuse", name, student, *["--undo"] * case.excused)
        case.excused = not case.excused

    @rule(name=assignments)
    def award_or_undo(self, name):
        self.staff.decide("award", name, "variance", *["--undo"] * (name in self.model.awarded))
        self.model.awarded ^= {name}

    @rule(name=assignments, student=students)
    def accept(self, name, student):
        case = self.model.cases[name, student]
        if case.counting() and case.counting()[0] == DOUBTFUL and case.accepted != case.counting():
            if not case.excused and "" not in case.overrides:
                self.staff.decide("accept", name, student, "--cause", "library")
                case.accepted = case.counting()
        else:
            self.staff.refused("accept", name, student, "--cause", "library", "--reason", "r")

    @rule(name=assignments, student=students)
    def withdraw(self, name, student):
        case = self.model.cases[name, student]
        if case.counting():
            self.staff.decide("withdraw", name, student)
            case.submissions.remove(case.counting())
            self.staff.run("grade", name)  # the one before may have been marked with other points

    @rule(name=assignments, points=st.sampled_from([0, 3, 6, 16]), killed_after=st.sampled_from([None, 0, 1, 2]))
    def change_points(self, name, points, killed_after):
        staff = self.staff
        staff.settings["assignments"][name]["exercises"]["variance"]["points"] = points
        before = {student: self.model.marks(student)[name] for student in CANVAS_IDS}
        self.model.points[name]["variance"] = points
        staff.killed_after = killed_after
        with suppress(UserError):
            staff.run("grade", name)
        staff.killed_after = None
        staff.run("report", name)
        for student in CANVAS_IDS:  # whatever is reported halfway is the old mark or the new one, or no mark
            mark = self.reported(name, student)
            right = before[student] if killed_after == 0 else self.model.marks(student)[name]
            assert mark in (pytest.approx(right, abs=0.011), "held")
        staff.run("grade", name)

    @rule(name=assignments, sections=st.dictionaries(students, st.sampled_from("AB"), min_size=1))
    def merge_roster(self, name, sections):
        roster = self.staff.roster("login,section\n" + "".join(f"{id},{sections[id]}\n" for id in sections))
        for each in sorted(NAMES, key=name.__ne__):
            self.staff.run("grade", each, *roster)
        self.model.sections |= sections

    def reported(self, name, student):
        marks = self.staff.marks(name)
        return marks.get(student, marks.get(CANVAS_IDS[student], "no submission"))

    @invariant()
    def every_mark_agrees(self):
        totals = self.staff.term_totals()
        for student, canvas_id in CANVAS_IDS.items():
            marks = self.model.marks(student)
            assert {name: self.reported(name, student) for name in NAMES} == pytest.approx(marks, abs=0.011)
            assert not (student in totals and canvas_id in totals)
            listed = totals.get(student, totals.get(canvas_id, 0))  # one who dropped the course with no work is not
            assert listed == pytest.approx(self.model.total(student), abs=0.15)


def test_a_term_agrees_with_the_model(three_assignments, tmp_path):
    copies = (shutil.copytree(three_assignments, tmp_path / str(number)) for number in count())
    run_state_machine_as_test(lambda: Term(next(copies)), settings=settings(max_examples=12, stateful_step_count=25))
