import logging
from dataclasses import replace
from datetime import timedelta

import keyring
import made_up
import pytest
from made_up import CLASS, IDA, NORA, OMAR, ZOE
from week import DUE, EARLY, GOOD, LATE, MARKS, POOR, assert_all_arrived, by_name, hand_in, pulled, push
from werkzeug.wrappers import Response

from optgrade.errors import UserError
from tests.lms.stand_ins.server import DROP_BEFORE, TOKEN, reply

USUAL = {"Nora": 10, "Omar": 8, "Zoë": 4, "Ida": "no submission"}


def test_a_pull_brings_the_class_and_grades_it(staff, lms):
    lms.page_size = 3
    output = pulled(staff, lms)
    assert by_name(staff) == USUAL
    assert "4 students, 0 with a mark there; 3 new attempts" in output
    assert "optgrade push samples" in output


def test_sections_come_with_the_class(staff, lms):
    lms.rows["o_vex"].section = "B"
    pulled(staff, lms)
    staff.decide("extend", "samples", "--section", "B", "2027-03-13 23:59")
    assert by_name(staff) == USUAL | {"Omar": 9}


def test_nothing_is_fetched_twice(staff, lms):
    pulled(staff, lms)
    lms.log.clear()
    assert "0 of 3 submissions to grade" in staff.run("pull", "samples")
    assert lms.requests(lms.DOWNLOAD) == []
    if lms.kind == "canvas":
        assert [name.rpartition("/")[2] for name in lms.log] == [
            "31",
            "users",
            "sections",
            "submissions",
            "late_policy",
        ]
    lms.hand_in("zoe.al", GOOD, EARLY + timedelta(hours=1))
    staff.run("pull", "samples")
    assert (len(lms.requests(lms.DOWNLOAD)), by_name(staff)["Zoë"]) == (1, 10)


def test_a_pull_resumes(staff, lms):
    hand_in(lms)
    gone = lms.storage.files.popitem()  # a login page, or an error with status 200, comes in its place
    with pytest.raises(UserError, match="could not be fetched"):
        staff.run("pull", "samples")
    assert by_name(staff) == USUAL | {"Zoë": "no submission"}
    assert "not of its size" in staff.text("samples/report.html")
    lms.storage.files.update([gone])
    lms.log.clear()
    staff.run("pull", "samples")
    assert (by_name(staff), len(lms.requests(lms.DOWNLOAD))) == (USUAL, 1)


def test_earlier_work_is_held_while_the_latest_cannot_be_fetched(staff, lms):
    pulled(staff, lms)
    lms.hand_in("zoe.al", GOOD, LATE)
    lms.storage.files.popitem()
    with pytest.raises(UserError, match="could not be fetched"):
        staff.run("pull", "samples")
    assert by_name(staff)["Zoë"] == "held"


@pytest.mark.parametrize("fault", ["dropped", "throttled", "failing"])
def test_a_pull_rides_out_faults(staff, lms, fault):
    action = {"dropped": DROP_BEFORE, "throttled": lms.throttled, "failing": lambda: Response("", 502)}[fault]
    lms.fail("submissions", action, times=3)
    lms.fail(lms.DOWNLOAD, action, times=3)
    pulled(staff, lms)
    assert by_name(staff) == USUAL


def test_a_file_over_the_limit_is_not_fetched(staff, lms):
    staff.settings["limits"] = {"file_mb": 0.001}
    lms.hand_in("nquill", {"samples.py": b"#" * 2000}, EARLY)
    staff.run("pull", "samples")
    assert (by_name(staff)["Nora"], lms.requests(lms.DOWNLOAD)) == ("over a limit", [])


def test_each_student_has_their_own_deadline(staff, lms):
    lms.set_deadline("o_vex", LATE - timedelta(hours=1))
    lms.set_deadline("nquill", EARLY - timedelta(days=3))
    lms.set_deadline("imarsh", None)
    lms.hand_in("imarsh", GOOD, LATE)
    pulled(staff, lms)
    assert by_name(staff) == {"Nora": 7, "Omar": 9, "Zoë": 4, "Ida": 10}


def test_the_deadline_of_the_lms_counts_and_a_difference_is_told(staff, lms):
    staff.settings["assignments"]["samples"]["due"] = "2027-04-01"
    assert "The LMS's deadline counts: 2027-03-12 23:59" in pulled(staff, lms)
    assert by_name(staff) == USUAL


@pytest.mark.parametrize(
    ("change", "mark"),
    [
        ({"status": "none"}, 10),
        ({"status": "extended"}, 10),
        ({"status": "late", "seconds_late": 3 * 86400}, 7),
        ({"status": "missing"}, "held"),
        ({"excused": True}, "excused"),
        ({"assigned": False}, "excused"),
    ],
)
def test_what_staff_set_in_canvas(staff, canvas, change, mark):
    hand_in(canvas)
    vars(canvas.rows["o_vex"]).update(change)
    staff.run("pull", "samples")
    assert by_name(staff)["Omar"] == mark


def test_a_report_handed_in_late_does_not_make_the_code_late(staff, canvas):
    canvas.hand_in("nquill", {"samples-1.py": GOOD["samples.py"], "helper-1.py": b""}, EARLY)
    canvas.hand_in("nquill", {"report.pdf": b"%PDF"}, LATE)
    assert "2 new attempts" in staff.run("pull", "samples")
    assert by_name(staff)["Nora"] == 10


def test_moodle_extensions_drafts_and_reopened_attempts(staff, moodle):
    hand_in(moodle)
    moodle.rows["o_vex"].extension = LATE
    moodle.reopen("nquill", LATE)
    moodle.hand_in("imarsh", GOOD, EARLY, "draft")
    moodle.reopen("zoe.al", EARLY)
    moodle.hand_in("zoe.al", GOOD, LATE)
    staff.run("pull", "samples")
    assert by_name(staff) == {"Nora": 10, "Omar": 10, "Zoë": 8, "Ida": "held"}
    moodle.log.clear()
    moodle.rows["imarsh"].attempts[0].status = "submitted"
    moodle.hand_in("o_vex", {}, LATE, "new")  # withdrawn
    staff.run("pull", "samples")
    assert by_name(staff) == {"Nora": 10, "Omar": "held", "Zoë": 8, "Ida": 10}
    assert moodle.requests(moodle.DOWNLOAD) == []


def test_a_deadline_that_moodle_hides_makes_no_penalty(staff, moodle):
    moodle.rows["o_vex"].filtered_out = moodle.rows["nquill"].filtered_out = True
    assert "Clear the filters" in pulled(staff, moodle)
    assert by_name(staff) == USUAL | {"Omar": "held"}


def test_a_groups_work_is_fetched_once(staff, lms):
    lms.team("R&D", "nquill", "o_vex")
    lms.team("Other", "zoe.al", "imarsh")
    lms.hand_in("o_vex", GOOD, EARLY)
    staff.run("pull", "samples")
    assert by_name(staff) == {"Nora": 10, "Omar": 10, "Zoë": "no submission", "Ida": "no submission"}
    assert len(lms.requests(lms.DOWNLOAD)) == 1


def test_one_who_changes_canvas_groups_does_not_bring_their_work_to_the_others(staff, canvas):
    canvas.team("One", "nquill", "o_vex")
    canvas.team("Two", "zoe.al", "imarsh")
    canvas.hand_in("zoe.al", POOR, EARLY)
    canvas.hand_in("nquill", GOOD, DUE)
    canvas.team("Two", "nquill")
    staff.run("pull", "samples")
    assert by_name(staff) == {"Nora": 10, "Omar": 10, "Zoë": 4, "Ida": 4}
    assert "whole group" in push(staff)
    assert canvas.marks() == {"o_vex": 20}


def test_one_who_has_left_gets_nothing(staff, lms):
    pulled(staff, lms)
    del lms.rows["zoe.al"], lms.rows["imarsh"]
    assert "dropped the course" in staff.run("pull", "samples")
    assert "Ida" not in by_name(staff)
    assert "does not list them" in push(staff)
    assert_all_arrived(lms, {"nquill": 20, "o_vex": 16})


def test_blind_marking_stays_blind(staff, lms):
    staff.grade("second", *staff.roster(made_up.class_list(CLASS)), **{NORA.sid: "def mean(x): ..."})
    lms.settings |= {"anonymize_students": True, "post_manually": True, "blindmarking": 1}
    output = pulled(staff, lms)
    omar = next(id for id, mark in staff.marks("samples").items() if mark == 8)
    staff.decide("override", "samples", omar, "9")
    output += push(staff)
    assert lms.marks() == MARKS | {"o_vex": 18}
    assert "will see nothing until" in output
    shown = output + "".join(path.read_text() for path in (staff.results / "samples").rglob("*.[hc][ts]*"))
    for student in CLASS:
        assert [word for word in (student.family, student.login, student.sid) if word in shown] == []
    assert [id[:5] for id in staff.rows("samples")] == ["anon-"] * 4

    lms.settings |= {"anonymize_students": False, "revealidentities": 1}
    lms.log.clear()
    staff.run("pull", "samples")
    assert (by_name(staff), lms.requests(lms.DOWNLOAD)) == (USUAL | {"Omar": 9}, [])
    staff.run("report")
    assert len(staff.rows()) == 4


def by_files(staff, lms):
    """The same week, as a download and an export. Canvas's has no times, so the TA marks the late work."""
    late = replace(OMAR, late=True, time=(LATE + timedelta(hours=1)).replace(tzinfo=None))
    nora, zoe = (replace(each, time=(EARLY + timedelta(hours=1)).replace(tzinfo=None)) for each in (NORA, ZOE))
    work, students = {nora: GOOD, late: GOOD, zoe: POOR}, [nora, late, zoe, IDA]
    if lms.kind == "canvas":
        download, export = made_up.canvas_download(work, 1000), made_up.canvas_export(students, "samples", 20)
    else:
        download, export = made_up.moodle_download(work), made_up.moodle_export(students, maximum=20, absent=[IDA])
    staff.run("grade", "samples", staff.download(download), *staff.roster(export))


@pytest.mark.parametrize("files_first", [True, False])
def test_files_and_api_give_the_same_marks_to_the_same_people(staff, lms, files_first):
    hand_in(lms)
    steps = [lambda: by_files(staff, lms), lambda: staff.run("pull", "samples")]
    first, second = steps if files_first else reversed(steps)
    first()
    assert by_name(staff) == USUAL | ({"Omar": "held"} if files_first and lms.kind == "canvas" else {})
    staff.decide("override", "samples", "Zoë Ångström-Li", "5")
    second()
    assert by_name(staff) == USUAL | {"Zoë": 5}
    staff.run("report")
    assert len(staff.rows()) == 4
    push(staff)
    assert_all_arrived(lms, MARKS | {"zoe.al": 10})


def test_a_student_is_one_person_across_assignments_and_routes(staff, lms):
    download, export, _ = made_up.SYSTEMS[lms.kind]
    staff.run("grade", "second", staff.download(download({NORA: POOR})), *staff.roster(export(CLASS, "second")))
    pulled(staff, lms)
    staff.run("report")
    assert sorted((row["samples"], row["second"]) for row in staff.rows().values())[1] == ("10", "4")
    assert len(staff.rows()) == 4


def test_work_graded_from_files_is_pulled_before_it_is_pushed(staff, lms):
    hand_in(lms)
    by_files(staff, lms)
    push(staff)
    assert_all_arrived(lms)


@pytest.mark.parametrize("lms_id", [None, 204])
def test_the_candidates_are_listed(staff, lms, lms_id):
    staff.settings["assignments"]["samples"]["lms_id"] = lms_id or ""
    assert "lms_id: 31  # Lab 1\n  lms_id: 32  # Quiz" in staff.refused("pull", "samples")


def test_mistakes_in_the_settings(staff, lms):
    for change, cause in [
        ({"course": 8}, "lms.course|course 8"),
        ({"kind": "sakai"}, "canvas or moodle"),
        ({"url": lms.url.replace("http://", "")}, "https"),
        ({"url": lms.url.replace("//", "//me:secret@")}, "no more"),
    ]:
        right, staff.settings["lms"] = staff.settings["lms"], staff.settings["lms"] | change
        with pytest.raises(UserError, match=cause):
            staff.run("pull", "samples")
        staff.settings["lms"] = right
    lms.fail("", lambda: Response("<html>Maintenance</html>"))
    assert "did not answer as expected" in staff.refused("pull", "samples")
    del staff.settings["lms"]
    assert "names no LMS" in staff.refused("pull", "samples")


def test_plain_http_is_for_the_loopback_address_alone():
    import httpx

    from optgrade.lms.api.connection import is_private

    urls = ["https://a.example", "http://127.0.0.1:1", "http://[::1]", "http://localhost"]
    urls += ["http://a.example", "http://127.0.0.1.example", "http://192.0.2.1", "ftp://localhost"]
    assert [is_private(httpx.URL(url)) for url in urls] == [True] * 4 + [False] * 4


def test_the_token_may_be_in_the_keyring(staff, lms, monkeypatch):
    monkeypatch.delenv("OPTGRADE_LMS_TOKEN")
    stored = {}
    monkeypatch.setattr(keyring, "get_password", lambda *key: stored.get(key))
    assert f"keyring set optgrade {lms.url}" in staff.refused("pull", "samples")
    stored["optgrade", lms.url] = f"{TOKEN}\nmore"
    assert TOKEN not in staff.refused("pull", "samples")
    stored["optgrade", lms.url] = TOKEN
    pulled(staff, lms)


def test_the_token_is_in_no_file_log_or_message(staff, lms, caplog):
    caplog.set_level(logging.DEBUG)
    output = pulled(staff, lms) + push(staff)
    lms.token = "another"
    message = staff.refused("pull", "samples")
    assert "may have expired" in message
    assert TOKEN not in output + message + caplog.text
    assert not any(TOKEN.encode() in content for content in staff.snapshot().values())


def test_the_token_follows_no_link_to_another_origin(staff, lms):
    hand_in(lms)
    elsewhere = f"{lms.storage.url}/x"
    if lms.kind == "canvas":
        lms.fail("/users", lambda: reply([], link=f'<{elsewhere}>; rel="next"'))
    else:
        lms.fail(lms.DOWNLOAD, lambda: Response("", 302, {"Location": f"{elsewhere}?token={TOKEN}"}))
    with pytest.raises(UserError, match=r"token goes only to|could not be fetched"):
        staff.run("pull", "samples")
    assert "GET /x" not in lms.storage.log
