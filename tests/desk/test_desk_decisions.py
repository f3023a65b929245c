"""What the desk's forms decide, and that it reaches the files and the LMS."""

import time

import pytest

from optgrade.gradebook.marks import Marks
from optgrade.grading.pool import grade_all
from optgrade.services import hand_marking
from tests.desk.markers import EXPORT, WHY, Marker, essays, open_desk
from tests.support import BIASED, RIGHT, edit, notebook
from tests.term.staff import DOUBTFUL, NOTHING

NEXT, NEEDS = f"{WHY}/next", "assignments/second/needs"


@pytest.fixture
def desk(staff):
    staff.run("build", "second")
    desk = open_desk(staff)
    yield desk
    desk.close()
    with desk.reading() as term:  # what it has kept in memory is what the gradebook gives afresh
        for name, students in desk.classes.every(term.book).items():
            assert [entry.mark for entry in students.entries.values()] == Marks(term.book, name).all()


@pytest.fixture
def tam(desk):
    return Marker(desk)


def marks(staff, desk, name="samples"):
    desk.write_files()
    return staff.marks(name)


def test_a_resubmission_keeps_the_marks_of_unchanged_answers_and_reopens_the_others(staff, desk, tam):
    essays(staff, code=BIASED, ann=" same", bo=" first", cy=" first")
    for _ in range(2):
        tam.open(NEXT)
        tam.tick(1)
    tam.open(NEXT)
    essays(staff, ann=" same", bo=" second", cy=" second")
    assert "Other work has been handed in" in tam.tick(1, status=400)
    assert marks(staff, desk) == {"ann": 13, "bo": "held", "cy": "held"}
    assert "This answer is new" in tam.open(NEXT)


def test_the_rubric_of_grading_yml_is_only_a_start_and_causes_no_regrade(staff, desk, tam):
    essays(staff, ann=" a")
    why = staff.settings["assignments"]["samples"]["exercises"]["why"]
    why["rubric"] = [{"Vague": "−1"}, {"Wrong": "-4.5"}]
    assert "0 of 1 submissions to grade" in staff.grade("samples")
    tam.open(NEXT)
    tam.tick(1)
    why["rubric"] = {"Reworded": -2}
    staff.run("build", "samples")
    assert "has been edited since marking began" in tam.open(tam.address)
    assert marks(staff, desk) == {"ann": 14}
    handout = [path.read_bytes() for path in (staff.root / "assignments").rglob("*") if path.is_file()]
    assert not any(b"Reworded" in content for content in handout)

    tam.send("rubric", text=["", "Wrong"], points=["", "-4.5"])
    assert marks(staff, desk) == {"ann": 15}
    assert "Put a minus" in tam.send("rubric", text=["Wrong"], points=["2"], status=400)
    assert "both a text and points" in tam.send("rubric", text=["Wrong"], points=[""], status=400)
    tam.send("undo")
    assert marks(staff, desk) == {"ann": 14}


def test_a_rubric_is_started_on_the_page_and_one_edit_does_not_replace_another_unawares(staff, desk, tam):
    del staff.settings["assignments"]["samples"]["exercises"]["why"]["rubric"]
    essays(staff, ann=" a")
    uma = Marker(desk, "Uma")
    assert "There is no rubric yet" in uma.open(NEXT)
    tam.open(NEXT)
    tam.send("rubric", text=["Clear", "Complete", ""], points=["2", "2.5", ""])
    assert "was set by Tam" in uma.send("rubric", text=["Neat"], points=["1"], status=409)
    tam.tick(1, 2)
    assert marks(staff, desk) == {"ann": 14.5}


@pytest.mark.parametrize("score", ["6", "-1", "nan", "1e3", "two", "1.234"])
def test_a_score_that_cannot_be_right_is_refused_and_a_comment_alone_marks_nothing(staff, desk, tam, score):
    essays(staff, ann=" a")
    tam.open(NEXT)
    tam.tick(comment="Half a thought")
    assert score in tam.tick(score=score, status=400)
    assert marks(staff, desk) == {"ann": "held"}


def test_alike_answers_are_marked_at_once_and_undone_at_once(staff, desk, tam):
    said = " The sample mean is fitted to the data, so the squares come out too small by one degree of freedom."
    essays(staff, ann=said, bo=said, cy=said.replace("too", "a bit too"), di=" Tradition.", ed="", flo="")
    tam.open(NEXT)
    tam.tick(2)
    tam.open(f"{WHY}/alike")
    assert [size.text for size in tam.page.select(".size")] == ["3", "2"]
    tam.follow("Mark 2")
    assert "bit" in [word.text for word in tam.page.select(".variant mark")]
    tam.tick(1, comment="Good.", status=200)
    assert marks(staff, desk) == {"ann": 12, "bo": 13, "cy": 13, "di": "held", "ed": "held", "flo": "held"}
    tam.send("undo")
    assert list(marks(staff, desk).values()) == [12, *["held"] * 5]


def test_answers_are_shared_out_by_section_or_by_marker(staff, desk, tam):
    essays(staff, *staff.roster(EXPORT), ann=" a", bo=" b", cy=" c", di=" d")

    def mark_share(marker, share):
        marker.open("assignments/samples/questions")
        marker.send("share", share=share)
        names = []
        while "in your share is marked" not in marker.open(NEXT):
            names.append(marker.page.select_one("#answer .id").text)
            marker.tick(1)
        return names

    assert mark_share(tam, "section:B") == ["cy", "di"]
    tam.send("markers", markers="Tam, Uma")
    assert sorted([mark_share(tam, "marker:Tam"), mark_share(Marker(desk, "Uma"), "marker:Uma")]) == [["ann"], ["bo"]]


def test_a_groups_answer_is_marked_once_for_all_its_members(staff, desk, tam):
    essays(staff, *staff.roster("id,name,Handin\nann,Ann,pair\nbo,Bo,pair\n"), pair=" ours")
    assert "0 of 1 marked" in tam.open(NEXT)
    tam.tick(1)
    assert marks(staff, desk) == {"ann": 13, "bo": 13}


def test_an_adjustment_reaches_all_with_the_mistake_for_as_long_as_they_make_it(staff, desk, tam):
    staff.grade("second", ann=BIASED, bo=BIASED + "#", cy=RIGHT, di=BIASED + "##")
    staff.decide("override", "second", "di", 1, "--exercise", "variance")
    tam.open("assignments/second/mistakes")
    assert "Say why" in tam.send("mistakes", points="2", status=400)
    tam.send("mistakes", points="+2", text="The statement was unclear.")
    staff.grade("second", bo=RIGHT + "#", late=BIASED + "###")
    assert marks(staff, desk, "second") == {"ann": 6, "bo": 10, "cy": 10, "di": 5, "late": 6}
    told = [name for name in ("ann", "bo", "cy", "di") if "was unclear" in staff.text(f"second/feedback/{name}.html")]
    assert told == ["ann", "di"]
    assert "+2" not in staff.text("second/feedback/di.html")
    tam.open(tam.address)
    tam.send("mistakes", points="-2")
    assert marks(staff, desk, "second")["ann"] == 4


def test_an_adjustment_follows_a_reworded_hint_and_holds_the_mark_where_it_cannot(staff, desk, tam):
    staff._grade_all = grade_all  # the real grader, for its hints
    mistakes = staff.root / "solutions/second/mistakes.py"
    staff.grade("second", ann=BIASED, cy=RIGHT)
    assert "divides by" in tam.open("assignments/second/mistakes")
    tam.send("mistakes", points="+2", text="The statement was unclear.")
    edit(mistakes, "divides by n - 1, not by n.", "has n - 1 below the line.")
    staff.grade("second", late=BIASED + "#")
    assert marks(staff, desk, "second") == {"ann": 6, "cy": 10, "late": 6}
    assert "divides by" not in tam.open(tam.address)

    staff.grade("second", di=RIGHT.replace("(len(x) - 1)", "(len(x) + 1)"))
    merged = 'Mistake("variance", "Look at the divisor.", {"(len(x) - 1)": "(len(x) + 1)"}),'
    edit(mistakes, "A sample's variance has n - 1 below the line.", "Look at the divisor.")
    edit(mistakes, "MISTAKES = [", f"MISTAKES = [{merged}")
    staff.grade("second")
    found = marks(staff, desk, "second")
    assert found.pop("di") != "held" and found == {"ann": "held", "cy": 10, "late": "held"}
    assert "variance had +2 for a mistake" in tam.open(NEEDS)
    tam.open("assignments/second/mistakes")
    tam.send("mistakes", about="below the line", points="", text="")
    assert marks(staff, desk, "second")["ann"] == 4


def test_a_comment_on_a_line_stays_while_the_code_is_the_same(staff, desk):
    staff._grade_all = grade_all  # the real grader, for its listing of a notebook's code

    def remarks(text=None):
        with desk.changing() as term:
            [marking] = Marks(term.book, "second").markings()
            if text is not None:
                hand_marking.comment(term, "second", marking.participant.student, marking.work, 1, text, "Tam")
            return [remark.text for remark in Marks(term.book, "second").all()[0].remarks]

    staff.run("grade", "second", staff.download({"ann.ipynb": notebook(BIASED)}))
    assert remarks("Why this?") == ["Why this?"]
    staff.run("grade", "second", staff.download({"ann.ipynb": notebook(BIASED) + "\n"}))
    with desk.reading() as term:
        assert len(Marks(term.book, "second").markings()[0].history) == 2
    assert remarks() == ["Why this?"]
    assert remarks("Why that?") == ["Why that?"]
    staff.grade("second", ann=RIGHT)
    assert remarks() == []


def test_new_results_are_read_before_a_page_asks_for_them(staff, desk):
    staff.grade("second", ann=RIGHT)
    desk.prepare()
    staff.grade("second", bo=BIASED)
    patience = time.monotonic() + 30
    while [entry.mark.total for entry in desk.classes._known["second"].entries.values()] != [10, 4]:
        assert time.monotonic() < patience
        time.sleep(0.05)


def test_each_concern_has_its_remedy_on_the_spot(staff, desk, tam):
    work = {"ann": DOUBTFUL, "bo": NOTHING, "marow-cy": RIGHT, "di": RIGHT}
    staff.grade("second", *staff.roster(EXPORT.replace("samples", "second").replace("15", "10")), **work)
    staff.grade("second", di=BIASED)
    assert "It imports what the grader lacks." in tam.open(NEEDS)
    tam.send("accept", about="Quill", reason="read it")
    tam.send("override", about="Vex", score="7", reason="on paper")
    tam.send("match", about="marow-cy", reason="a slip in the name")
    tam.send("choose", about="Oak", reason="asked to")
    assert "Nothing needs you" in tam.open(NEEDS)
    assert marks(staff, desk, "second") == {"ann": 10, "bo": 7, "marow-cy": 10, "di": 10}
    assert '"Marrow, Cy",4103,,cy,B,10' in staff.text("second/upload/canvas-grades.csv")
    assert "The upload changes 4 marks" in tam.open("assignments/second/send")
    for _ in range(4):
        tam.send("undo")
    undone = {"ann": "held", "bo": "no answers found", "marow-cy": 10, "4103": "no submission", "di": 4}
    assert marks(staff, desk, "second") == undone


def test_an_extension_gives_slip_days_back_to_a_later_assignment(staff, desk, tam):
    staff.settings["slip_days"] = 2
    staff.hand_in("second", ann=(RIGHT, "2027-04-14 10:00"))
    staff.hand_in("third", ann=(RIGHT, "2027-05-14 10:00"))
    tam.open("students")
    assert "90 %" in tam.follow("ann")
    tam.follow("second")
    tam.send("extend", date="15 April 2027", reason="ill")
    assert "100 %" in tam.follow("Their term")
    assert marks(staff, desk, "third") == {"ann": 10}
    tam.follow("third")
    tam.send("excuse", reason="ill")
    assert marks(staff, desk, "third") == {"ann": "excused"}


def test_a_decision_for_one_member_shows_at_once_on_a_group_that_gets_one_mark(staff, desk, tam, canvas):
    staff.settings["assignments"]["second"]["lms_id"] = staff.settings["assignments"]["samples"].pop("lms_id")
    canvas.team("One", "nquill", "o_vex")
    canvas.hand_in("o_vex", {"second.py": RIGHT.encode()}, canvas.due)
    staff.run("pull", "second")
    tam.open("assignments/second")
    tam.follow("Nora")
    tam.send("override", score="7", reason="did less")
    assert "Held: group 2" in tam.open(NEEDS)


def test_a_command_run_beside_the_desk_is_not_overwritten_unawares(staff, desk, tam):
    staff.grade("second", ann=NOTHING)
    tam.open(NEEDS)
    staff.run("override", "second", "ann", 3, "--reason", "on paper", "--by", "Uma")
    assert "set to 3 by Uma" in tam.send("override", score="7", reason="guess", status=409)
    assert marks(staff, desk, "second") == {"ann": 3}


def test_files_that_cannot_be_written_are_told_of_and_the_next_command_writes_them(staff, desk, tam):
    essays(staff, ann=" a")
    staff.grade("second", ann=RIGHT)
    (edited := staff.results / "samples/grades.csv").write_text("my own notes")
    tam.open(NEXT)
    tam.tick(1)
    assert tam.client.get("/secret/assignments/samples/send/grades.csv").status_code == 400
    assert "was changed after optgrade wrote it" in tam.open("")
    assert edited.read_text() == "my own notes"
    edited.unlink()
    staff.run("report", "second")
    assert staff.marks("samples") == {"ann": 13}
    assert "could not be written" not in tam.open("")


def test_copies_are_shown_side_by_side(staff, desk, tam):
    own = "def variance(x):\n    t = 0\n    for v in x:\n        t += (v - mean(x)) ** 2\n    return t / (len(x) - 1)\n"
    others = {f"s{number}": f"{RIGHT}# {number}" for number in range(12)}
    staff.grade("second", ann=f"{RIGHT}{own}", bo=RIGHT + own.replace("t ", "total "), **others)
    tam.open("assignments/second/copying")
    tam.send("copying")
    desk.jobs["second", "copying"].wait()
    tam.open(tam.address)
    tam.follow("ann")
    first, second = (" ".join(line.text for line in side.select(".matching")) for side in tam.page.select(".code")[:2])
    assert "t += (v" in first and "total += (v" in second
