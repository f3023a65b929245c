"""Students who last the term, their rosters, and their totals."""

from dataclasses import replace

import pytest

from tests.lms import made_up
from tests.lms.made_up import CLASS, IDA, NORA, OMAR, ZOE
from tests.support import BIASED, RIGHT
from tests.term.staff import DOUBTFUL, NOTHING

WORK = {"a.py": RIGHT.encode()}


def canvas(*people, column="samples (7)"):
    """Each is a login and a section."""
    lines = [f"Student,ID,SIS User ID,SIS Login ID,Section,{column}", "Points Possible,,,,,10"]
    lines += [f"{id.title()},{sum(id.encode())},,{id},{section}," for id, section in map(str.split, people)]
    return "\n".join(lines)


def uploaded(staff, assignment):
    return [line.split(",")[3] for line in staff.text(f"{assignment}/upload/canvas-grades.csv").splitlines()[1:]]


def test_the_term_has_a_column_for_each_assignment_and_a_weighted_total(staff):
    for name, weight in [("samples", 30), ("second", 60), ("third", 10)]:
        staff.settings["assignments"][name]["weight"] = weight
    staff.grade("samples", ann=RIGHT, bo=BIASED, cy=DOUBTFUL, dee=NOTHING, eve=RIGHT)
    staff.grade("second", ann=BIASED, Bo=RIGHT, cy=RIGHT, dee=RIGHT)
    assert "2 with a mark still to settle" in staff.run("report")
    assert staff.text("grades.csv").splitlines() == [
        "student,samples,second,third,total",
        *("ann,10,4,,60", "bo,4,10,,80", "cy,,10,,", "dee,,10,,", "eve,10,,,33.33"),
    ]
    staff.decide("excuse", "second", "eve")  # who is known only from the first assignment
    staff.decide("accept", "samples", "cy")
    assert staff.term_totals() == {"ann": 60, "bo": 80, "cy": 100, "dee": None, "eve": 100}
    assert "second: Excused by Tam" in staff.text("report.html")


def test_the_lowest_are_dropped_but_never_all(staff):
    staff.settings["assignments"]["third"]["exercises"]["mean"]["points"] = 14
    staff.grade("samples", ann=BIASED, bo=RIGHT)
    staff.grade("second", ann=RIGHT, bo=BIASED)
    staff.grade("third", ann=BIASED)
    for drops, totals in [(0, {"ann": 70, "bo": 35}), (1, {"ann": 80, "bo": 70}), (5, {"ann": 100, "bo": 100})]:
        staff.settings["drop_lowest"] = drops
        staff.run("report")
        assert staff.term_totals() == totals


def test_slip_days_are_spent_in_the_order_of_the_deadlines(staff):
    staff.settings["slip_days"] = 3
    staff.hand_in("second", ann=(RIGHT, "2027-04-14 10:00"))
    assert staff.marks("second") == {"ann": 10}
    assert "Marks that moved in second" in staff.hand_in("samples", ann=(RIGHT, "2027-03-14 10:00"))
    assert (staff.marks("samples"), staff.marks("second")) == ({"ann": 10}, {"ann": 9})
    assert "2 days late: 1 slip day used, and 1 points were taken off" in staff.text("second/feedback/ann.html")
    staff.decide("extend", "samples", "ann", "2027-03-20")
    assert staff.marks("second") == {"ann": 10}


def test_an_assignment_has_its_own_late_rules_and_a_section_its_own_deadline(staff):
    entry = staff.settings["assignments"]["samples"]
    entry |= {"late": {"percent_per_day": 25}, "due_by_section": {"lab b": "2027-03-13 23:59"}}
    late = RIGHT, "2027-03-13 10:00"
    roster = staff.roster("login,Section\nann,Lab A\nbo,Lab A and Lab B\n")
    staff.hand_in("samples", *roster, ann=late, bo=late, cy=late)
    assert staff.marks("samples") == {"ann": 7.5, "bo": 10, "cy": "held"}  # whose section is not known
    entry["due_by_section"] = {"lab d": "2027-03-13 23:59"}
    assert "no roster has a student in it" in staff.run("report", "samples")
    assert set(staff.marks("samples").values()) == {"held"}


def test_a_section_or_a_list_gets_an_extension(staff):
    late = RIGHT, "2027-03-13 10:00"
    roster = staff.roster("login,section\nann,A\nbo,B\ncy,A\ndee,A\n")
    staff.hand_in("samples", *roster, ann=late, bo=late, cy=late, dee=late)
    staff.decide("extend", "samples", "--section", "b", "2027-03-20")
    staff.decide("extend", "samples", "cy", "dee", "2027-03-20")
    staff.hand_in("samples", *staff.roster("login,section\neve,B\n"), eve=late)
    assert staff.marks("samples") == {"ann": 9, "bo": 10, "cy": 10, "dee": 10, "eve": 10}
    staff.decide("extend", "samples", "--section", "B", "none")
    assert staff.marks("samples")["bo"] == 9
    assert "No student is in section" in staff.refused("extend", "samples", "--section", "C", "none", "--reason", "r")


def test_a_sections_extension_has_the_rosters_spelling(staff):
    late = RIGHT, "2027-03-13 10:00"
    staff.hand_in("samples", *staff.roster("login,section\nann,Lab A\nbo,Lab A and Lab B\n"), ann=late, bo=late)
    assert "for section Lab B extended" in staff.decide("extend", "samples", "--section", "lab  b", "2027-03-20")
    assert "for section Lab B extended" in staff.text("samples/feedback/bo.html")
    assert "The roster has: Lab A" in staff.refused("extend", "samples", "--section", "C", "none", "--reason", "r")
    staff.run("grade", "samples", *staff.roster("login,section\nann,LAB A\nbo,LAB B\n"))
    staff.decide("extend", "samples", "--section", "LAB B", "none")
    assert staff.marks("samples") == {"ann": 9, "bo": 9}


def test_a_move_is_not_put_down_to_an_override_that_did_not_cause_it(staff):
    staff.grade("samples", ann=BIASED)
    staff.decide("override", "samples", "ann", 3, "--exercise", "variance")
    moved = staff.decide("award", "samples", "variance")
    assert "7 → 10" in moved and "override" not in moved


def test_rosters_are_merged_for_a_second_section_a_late_joiner_and_a_drop(staff):
    staff.grade("samples", *staff.roster(canvas("ann A", "bo A", "cy A", "gus A")), ann=RIGHT, cy=RIGHT)
    staff.grade("samples", *staff.roster(canvas("dee B")), dee=BIASED)
    staff.grade("samples", *staff.roster(canvas("eve A")), eve=BIASED)
    assert uploaded(staff, "samples") == ["ann", "cy", "dee", "eve"]
    staff.grade("samples", *staff.roster(canvas("ann A", "bo A", "eve A")))
    assert uploaded(staff, "samples") == ["ann", "dee", "eve"]
    assert list(staff.marks("samples").values()) == ["no submission", 10, 10, 4, 4]  # bo; gus has left no trace
    assert "Not in the latest roster" in staff.rows("samples")["cy"]["attention"]


def test_a_roster_is_given_once_but_its_column_is_not_passed_on(staff):
    staff.grade("samples", *staff.roster(canvas("ann A", "bo A", column="Lab 1 (7)")), ann=RIGHT)
    staff.grade("second", bo=RIGHT)
    assert sorted(staff.marks("second").values(), key=str) == [10, "no submission"]
    assert uploaded(staff, "samples") == ["ann"] and not (staff.results / "second/upload").exists()
    staff.grade("third", *staff.roster(canvas("ann A", "bo A", column="Second (8),Third (9)")), ann=RIGHT)
    staff.run("report", "second")
    assert uploaded(staff, "second") == ["bo"]
    staff.run("report")
    assert staff.term_totals() == {"ann": 66.67, "bo": 33.33}


def test_a_matching_decision_lasts_for_the_term(staff):
    staff.grade("samples", *staff.roster("id,name,Handin\n1,Ann Lee,nightowl\n2,Bo Ek,\n"), nightowl=RIGHT)
    staff.grade("samples", *staff.roster("id,name\n1,Ann Lee\n2,Bo Ek\n3,Cy Oh\n"))
    staff.grade("second", nightowl=RIGHT)
    staff.grade("third", **{"Ann Lee": RIGHT})
    assert [staff.rows(name)["nightowl"]["name"] for name in ("samples", "second")] == ["Ann Lee"] * 2
    staff.run("report")
    assert staff.term_totals() == {"nightowl": 100, "2": 0, "3": 0}


def test_a_later_roster_shows_that_two_names_are_one_student(staff):
    staff.grade("samples", **{"Ann Lee": RIGHT})
    staff.grade("second", alee=BIASED)
    staff.run("report")
    assert len(staff.term_totals()) == 2
    staff.grade("second", *staff.roster("login,name\nalee,Ann Lee\n"))
    assert list(staff.term_totals().values()) == [70]


@pytest.mark.parametrize("second_worksheet", [True, False])
def test_moodle_numbers_its_participants_anew_for_each_assignment(staff, second_worksheet):
    swapped = [replace(NORA, number=OMAR.number), replace(OMAR, number=NORA.number)]
    first, second = (staff.download(made_up.moodle_download({people[0]: WORK})) for people in (CLASS, swapped))
    staff.run("grade", "samples", first, *staff.roster(made_up.moodle_export([NORA, OMAR])))
    staff.run("grade", "second", second, *(staff.roster(made_up.moodle_export(swapped)) if second_worksheet else []))
    staff.run("report")
    assert staff.term_totals() == {NORA.email: 100, OMAR.email: 0}
    assert (staff.results / "second/upload/moodle-grades.csv").exists() == second_worksheet


def test_a_student_is_one_row_whichever_system_brought_them(staff):
    download = staff.download(made_up.canvas_download({NORA: WORK, ZOE: WORK}))
    staff.run("grade", "samples", download, *staff.roster(made_up.canvas_export([NORA, ZOE, IDA], "Samples")))
    staff.grade("second", **{NORA.login: RIGHT, IDA.name: RIGHT})
    staff.run("report")
    assert sorted(staff.term_totals().values()) == [50, 50, 100]


def test_some_assignments_with_a_weight_and_some_without_are_refused(staff):
    staff.settings["assignments"]["second"]["weight"] = "40%"
    assert "samples.weight: is missing" in staff.refused("report")
