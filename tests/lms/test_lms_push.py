import io
import json
import os
import signal
import subprocess
from datetime import timedelta

import pytest
from made_up import Student
from week import DUE, EARLY, GOOD, LATE, MARKS, POOR, assert_all_arrived, by_name, hand_in, pulled, push

from optgrade.errors import UserError
from tests.lms.stand_ins.server import DROP_AFTER, DROP_BEFORE, reply
from tests.support import COMMAND, RIGHT, optgrade, write_all


def test_a_push_sends_each_mark_with_its_feedback_once(staff, lms):
    pulled(staff, lms)
    output = push(staff)
    assert_all_arrived(lms)
    assert "no mark → 16" in output
    assert "3 students will see this at once" in output
    assert "Sent and read back: 3" in output
    lms.log.clear()
    assert "0 to send, 3 already there" in push(staff)
    staff.run("pull", "samples")
    assert "Nothing was sent" in push(staff)
    assert lms.requests(lms.WRITES) == []


@pytest.mark.parametrize(("answer", "marks"), [("y\n", MARKS), ("n\n", {})])
def test_it_asks_first(staff, lms, monkeypatch, answer, marks):
    pulled(staff, lms)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert "no mark → 20" in staff.run("push", "samples")
    assert lms.marks() == marks


def test_no_answer_and_a_dry_run_send_nothing(staff, lms, monkeypatch):
    pulled(staff, lms)
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    with pytest.raises(UserError, match="--yes"):
        staff.run("push", "samples")
    assert "3 to send" in push(staff, "--dry-run")
    assert lms.requests(lms.WRITES) == []


def test_only_what_was_agreed_to_is_sent(staff, lms, monkeypatch):
    def while_the_ta_thinks(question):
        lms.mark_by_hand("nquill", 13)
        lms.mark_by_hand("zoe.al", -1 if lms.kind == "moodle" else None)
        return True

    pulled(staff, lms)
    lms.mark_by_hand("zoe.al", 3)
    monkeypatch.setattr("click.confirm", while_the_ta_thinks)
    assert "Left out after all (2)" in staff.run("push", "samples")
    assert lms.marks() == {"nquill": 13, "o_vex": 16}


@pytest.fixture
def one_at_a_time(monkeypatch):
    """So that Nora's mark is sent before anything is done for Zoë."""
    monkeypatch.setattr("optgrade.lms.api.parallel.AT_A_TIME", 1)


def test_a_mark_typed_during_a_push_is_kept(staff, lms, one_at_a_time):
    pulled(staff, lms)
    lms.fail(lms.MARK, lambda: lms.mark_by_hand("zoe.al", 11))
    with pytest.raises(UserError, match=r"Zoë.*Somebody gave 11 in the LMS during this push"):
        push(staff)
    assert (lms.marks(), lms.feedback("zoe.al")) == (MARKS | {"zoe.al": 11}, [])
    assert "Somebody gave 11" in push(staff)
    assert lms.marks()["zoe.al"] == 11


def test_an_excuse_given_in_canvas_during_a_push_is_kept(staff, canvas, one_at_a_time):
    pulled(staff, canvas)
    canvas.fail(canvas.MARK, lambda: setattr(canvas.rows["zoe.al"], "excused", True))
    with pytest.raises(UserError, match=r"Zoë.*excused"):
        push(staff)
    assert canvas.rows["zoe.al"].excused
    assert_all_arrived(canvas, {"nquill": 20, "o_vex": 16})


def test_a_comment_typed_in_moodle_during_a_push_is_kept(staff, moodle, one_at_a_time):
    def comment():
        moodle.mark_by_hand("zoe.al", -1)
        moodle.grade_of("zoe.al").comment = "<p>See me</p>"

    pulled(staff, moodle)
    moodle.fail(moodle.MARK, comment)
    push(staff)
    assert_all_arrived(moodle)
    assert moodle.grade_of("zoe.al").comment.startswith("<p>See me</p>")


def test_a_token_that_may_not_read_one_submission_still_pushes(staff, canvas):
    pulled(staff, canvas)
    canvas.fail(
        r"GET .*/submissions/\d+$", lambda: reply({"errors": [{"message": "Insufficient scopes"}]}, 403), times=3
    )
    push(staff)
    assert canvas.faults[0].times == 0
    assert_all_arrived(canvas)


def test_a_new_mark_replaces_ours_and_its_feedback(staff, lms):
    pulled(staff, lms)
    push(staff)
    staff.decide("override", "samples", "Omar Vex", "9")
    assert "1 to send, 2 already there" in push(staff)
    assert_all_arrived(lms, MARKS | {"o_vex": 18})
    assert "agreed" in lms.feedback("o_vex")[0]
    lms.mark_by_hand("o_vex", 16)  # as it was before, but now somebody's choice
    assert "Somebody gave 16" in push(staff)
    assert lms.marks()["o_vex"] == 16


def test_a_mark_given_in_the_lms_is_kept(staff, lms):
    pulled(staff, lms)
    lms.mark_by_hand("zoe.al", 11)
    output = push(staff)
    assert "Somebody gave 11 in the LMS, which is kept; here it is 8" in output
    assert "`optgrade override` as 5.5 of 10" in output
    assert (lms.marks(), lms.feedback("zoe.al")) == (MARKS | {"zoe.al": 11}, [])
    staff.decide("override", "samples", "Zoë Ångström-Li", "5.5")
    push(staff)
    assert_all_arrived(lms, MARKS | {"zoe.al": 11})


def test_held_and_excused_marks_stay_here(staff, lms):
    hand_in(lms)
    lms.hand_in("nquill", {"samples.py": f"{RIGHT}# doubtful".encode()}, EARLY + timedelta(hours=1))
    staff.run("pull", "samples")
    staff.decide("excuse", "samples", "Omar Vex")
    output = push(staff)
    assert ("Held: It imports" in output, "excused here" in output) == (True, True)
    assert_all_arrived(lms, {"zoe.al": 8})


def test_what_changed_since_the_pull_is_not_sent(staff, lms):
    pulled(staff, lms)
    lms.hand_in("zoe.al", GOOD, DUE)
    lms.set_deadline("o_vex", LATE)
    assert "Run `optgrade pull` first" in push(staff)
    assert_all_arrived(lms, {"nquill": 20})
    staff.run("pull", "samples")
    push(staff)
    assert_all_arrived(lms, dict.fromkeys(MARKS, 20))


@pytest.mark.parametrize("write", ["MARK", "FEEDBACK", "upload"])
@pytest.mark.parametrize("fault", [DROP_BEFORE, DROP_AFTER, "throttled"])
def test_a_push_rides_out_faults(staff, lms, write, fault):
    pulled(staff, lms)
    pattern = "upload|comments/files" if write == "upload" else getattr(lms, write)
    lms.fail(pattern, lms.throttled if fault == "throttled" else fault, skip=1, times=2)
    assert "Sent and read back: 3" in push(staff)
    assert lms.faults[0].times == 0
    assert_all_arrived(lms)
    if lms.kind == "moodle":
        assert [user.notified for user in lms.rows.values()] == [1, 1, 1, 0]


def test_a_token_that_expires_in_the_middle(staff, lms):
    pulled(staff, lms)
    right = lms.token
    lms.fail(lms.FEEDBACK, lambda: setattr(lms, "token", "another"), skip=1)
    with pytest.raises(UserError, match=r"expired.*carry on"):
        push(staff)
    lms.token = right
    staff.decide("override", "samples", "Nora Quill", "7")  # what did arrive must still be known as ours
    push(staff)
    assert_all_arrived(lms, MARKS | {"nquill": 14})


def test_the_real_commands_with_a_push_killed_in_the_middle(staff, lms):
    marks = {}
    for number in range(5, 17):
        lms.enrol(Student(f"Given{number}x", "Family", f"s{number}", number))
        lms.hand_in(f"s{number}", (GOOD, POOR)[number % 2], EARLY)
        marks[f"s{number}"] = (20, 8)[number % 2]
    spy = "import os\ndef mean(x):\n    raise ValueError('saw ' + str(os.environ.get('OPTGRADE_LMS_TOKEN')))"
    lms.hand_in("imarsh", {"samples.py": spy.encode()}, EARLY)
    write_all(staff.root, {"grading.yml": json.dumps(staff.settings)})
    optgrade("pull", "samples", cwd=staff.root)
    lms.fail(lms.FEEDBACK, lambda: os.kill(running.pid, signal.SIGKILL), skip=4)  # that write is still carried out
    running = subprocess.Popen([*COMMAND, "push", "samples", "--yes"], cwd=staff.root, stdout=subprocess.DEVNULL)
    assert running.wait() == -signal.SIGKILL
    optgrade("push", "samples", "--yes", cwd=staff.root)
    assert_all_arrived(lms, marks | {"imarsh": 0})
    assert "saw None" in lms.feedback("imarsh")[0]


def test_members_of_a_group_get_their_own_pages(staff, lms):
    lms.team("One", "nquill", "o_vex")
    lms.team("Two", "zoe.al", "imarsh")
    lms.hand_in("o_vex", GOOD, EARLY)
    lms.hand_in("zoe.al", POOR, EARLY)
    staff.run("pull", "samples")
    staff.decide("override", "samples", "Ida O'Marsh", "7")
    lms.fail(lms.MARK, DROP_BEFORE, times=5 if lms.kind == "canvas" else 1)
    push(staff)
    if lms.kind == "canvas":  # which would give either's mark to both
        assert [by_name(staff)[name] for name in ("Zoë", "Ida")] == ["held", "held"]
        assert_all_arrived(lms, {"nquill": 20, "o_vex": 20})
        lms.settings["grade_group_students_individually"] = True
        staff.run("pull", "samples")
        push(staff)
    assert_all_arrived(lms, {"nquill": 20, "o_vex": 20, "zoe.al": 8, "imarsh": 14})
    assert "agreed" not in lms.feedback("zoe.al")[0]


def test_a_canvas_groups_mark_does_not_replace_one_members_own(staff, canvas):
    canvas.team("One", "nquill", "o_vex", "zoe.al")
    canvas.hand_in("o_vex", GOOD, EARLY)
    canvas.rows["zoe.al"].excused = True
    canvas.mark_by_hand("o_vex", 5)
    staff.run("pull", "samples")
    assert "whole group" in push(staff)
    assert canvas.marks() == {"o_vex": 5}
    canvas.mark_by_hand("o_vex", None)
    push(staff)
    assert_all_arrived(canvas, {"nquill": 20, "o_vex": 20})


@pytest.mark.parametrize(("late", "mark"), [({"percent_per_day": 10}, 16), ({"by_lms": True}, 10), ({}, 10)])
def test_canvas_lateness_is_charged_once(staff, canvas, late, mark):
    canvas.deduction, staff.settings["late"] = 25, late
    pulled(staff, canvas)
    push(staff)
    assert canvas.marks()["o_vex"] == mark
    staff.run("pull", "samples")
    assert "0 to send" in push(staff)
    assert canvas.marks()["o_vex"] == mark


def test_staff_can_forgive_lateness_in_canvas_after_a_push(staff, canvas):
    canvas.deduction = 25
    pulled(staff, canvas)
    push(staff)
    canvas.rows["o_vex"].status = "extended"
    staff.run("pull", "samples")
    push(staff)
    assert_all_arrived(canvas, MARKS | {"o_vex": 20})


def test_a_late_status_that_staff_set_is_left_to_canvas(staff, canvas):
    canvas.deduction = 25
    hand_in(canvas)
    vars(canvas.rows["o_vex"]).update(status="late", seconds_late=3600)
    staff.run("pull", "samples")
    push(staff)
    assert (canvas.rows["o_vex"].status, canvas.marks()["o_vex"]) == ("late", 15)


def test_moodles_own_penalty_gets_the_raw_mark(staff, moodle):
    moodle.settings["gradepenalty"] = 1
    pulled(staff, moodle)
    assert "deducts for lateness itself" in push(staff)
    assert moodle.marks()["o_vex"] == 20
    assert "taken off" not in moodle.feedback("o_vex")[0]


def test_canvas_replaces_a_zero_for_missing_work_and_marks_a_resubmission(staff, canvas):
    canvas.rows["o_vex"].entered = 0
    pulled(staff, canvas)
    push(staff)
    canvas.hand_in("nquill", GOOD, DUE)
    staff.run("pull", "samples")
    push(staff)
    assert_all_arrived(canvas)
    assert canvas.rows["nquill"].graded_attempt == 2


def test_canvas_comments_of_others_are_left_alone(staff, canvas):
    pulled(staff, canvas)
    push(staff)
    row = canvas.rows["nquill"]
    ours = row.comments.pop()
    row.comments = [ours | {"id": 1, "author_id": row.id, "files": []}, ours | {"id": 2, "comment": "Hi", "files": []}]
    push(staff)
    assert [comment["id"] for comment in row.comments[:2]] == [1, 2]
    assert_all_arrived(canvas)


def test_canvas_grades_that_are_posted_by_hand(staff, canvas):
    canvas.settings |= {"post_manually": True, "grading_type": "gpa_scale", "points_possible": 5}
    canvas.rows["nquill"].posted = True
    pulled(staff, canvas)
    output = push(staff)
    assert "1 student will see this at once" in output
    assert "2 students will see nothing until you post" in output
    assert canvas.marks() == {"nquill": 5, "o_vex": 4, "zoe.al": 2}


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("canvas", {"grading_type": "pass_fail"}, "complete/incomplete"),
        ("canvas", {"grading_type": "not_graded"}, "not graded"),
        ("canvas", {"points_possible": 0}, "no points"),
        ("canvas", {"moderated_grading": True}, "moderated"),
        ("moodle", {"grade": -3}, "scale"),
        ("moodle", {"grade": 0}, "no grade"),
    ],
)
def test_an_assignment_that_takes_no_points_is_refused(staff, request, kind, settings, cause):
    lms = request.getfixturevalue(kind)
    lms.settings |= settings
    assert cause in pulled(staff, lms)
    assert cause in staff.refused("push", "samples", "--yes")
    assert lms.requests(lms.WRITES) == []


def test_a_mark_that_did_not_take_is_reported(staff, lms):
    lms.rows["o_vex"].closed = lms.rows["o_vex"].grade_locked = True
    pulled(staff, lms)
    with pytest.raises(UserError, match=r"Omar Vex.*(not authorized|has no mark, not 16)"):
        push(staff)
    assert lms.marks() == {"nquill": 20, "zoe.al": 8}


def test_moodle_opens_no_attempt_by_accident(staff, moodle):
    moodle.settings["attemptreopenmethod"] = "automatic"
    pulled(staff, moodle)
    assert "--reopen" in push(staff)
    assert moodle.requests(moodle.WRITES) == []
    assert "Sent and read back: 3" in push(staff, "--reopen")
    staff.run("pull", "samples")
    assert "0 to send, 3 already there" in push(staff, "--reopen")
    nora = moodle.rows["nquill"]
    assert (len(nora.attempts), list(nora.grades), nora.grades[0].mark) == (2, [0], 20)


def test_moodles_last_attempt_needs_no_leave_and_an_open_one_gets_no_mark(staff, moodle):
    moodle.settings |= {"attemptreopenmethod": "untilpass", "maxattempts": 2}
    hand_in(moodle)
    moodle.reopen("nquill", EARLY)
    moodle.reopen("zoe.al", EARLY)
    moodle.hand_in("zoe.al", GOOD, DUE)
    staff.run("pull", "samples")
    assert "A new attempt is open" in push(staff)
    assert_all_arrived(moodle, {"zoe.al": 20})


def test_moodles_workflow_neither_releases_nor_withdraws(staff, moodle):
    moodle.settings["markingworkflow"] = 1
    moodle.rows["nquill"].state, moodle.rows["o_vex"].state = "released", "inreview"
    pulled(staff, moodle)
    moodle.grade_of("o_vex").comment = "See me"
    output = push(staff)
    assert "2 students will see nothing until you release" in output
    assert "any that staff left for 1 student is replaced" in output
    assert [user.state for user in moodle.rows.values()] == ["released", "inreview", "readyforreview", ""]


def test_what_staff_wrote_in_moodle_stays(staff, moodle):
    pulled(staff, moodle)
    grade = moodle.grade_of("zoe.al")
    grade.comment, grade.files = "<p>See me</p>", {"notes.pdf": moodle._keep(b"%PDF")}
    push(staff)
    staff.decide("override", "samples", "Zoë Ångström-Li", "5")
    push(staff)
    assert_all_arrived(moodle, MARKS | {"zoe.al": 10})
    assert (grade.comment[:13], grade.comment.count("[optgrade")) == ("<p>See me</p>", 1)
    assert moodle.storage.files[f"/{grade.files['notes.pdf']}"] == b"%PDF"


@pytest.mark.parametrize("plugins", [["comments"], ["file"], []])
def test_moodle_with_fewer_kinds_of_feedback(staff, moodle, plugins):
    moodle.plugins = plugins
    pulled(staff, moodle)
    assert ("only marks are sent" in push(staff)) == (not plugins)
    assert moodle.marks() == MARKS
    assert ("It is biased." in moodle.grade_of("zoe.al").comment) == (plugins == ["comments"])
    assert len(moodle.feedback("zoe.al")) == (plugins == ["file"])
    assert "0 to send" in push(staff)
