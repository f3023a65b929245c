"""A TA's week, on the small course."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from tests.support import (
    BIASED,
    COMMAND,
    RIGHT,
    ROOT,
    edit,
    grades,
    notebook,
    optgrade,
    slow_class,
    stored_results,
    totals,
    write_all,
)


@pytest.fixture
def ta(own_course, tmp_path):
    """Runs a command on `samples`, with the results in tmp_path/out."""

    def run(command, *args, **options):
        return optgrade(command, "samples", *args, "--out", tmp_path / "out", "--course", own_course, **options)

    return run


def handed_in(folder, **students):
    """nbgrader's layout, which has times."""
    files = {}
    for student, (code, when) in students.items():
        files[f"submitted/{student}/samples/samples.ipynb"] = notebook(code)
        files[f"submitted/{student}/samples/timestamp.txt"] = f"{when}:00.000000 UTC"
    return write_all(folder, files) / "submitted"


def test_a_whole_week(ta, own_course, tmp_path):
    out, on_time = tmp_path / "out", "2027-03-12 20:00"
    first = handed_in(tmp_path / "monday", ann=(RIGHT, on_time), bo=(BIASED, on_time))
    ta("grade", first)
    assert totals(out) == {"ann": "10", "bo": "4"}
    assert "0 of 2 submissions to grade" in ta("grade", first)

    assert "1 of 3" in ta("grade", handed_in(tmp_path / "tuesday", cy=(RIGHT + "# late", "2027-03-14 08:00")))
    assert totals(out) == {"ann": "10", "bo": "4", "cy": "8"}
    assert "cy: 8 → 9" in ta("extend", "cy", "2027-03-13 12:00", "--reason", "ill")
    edit(own_course / "grading.yml", "2027-03-12 23:59", "2027-03-14 23:59")
    assert "0 of 3" in (output := ta("grade")) and "cy: 9 → 10" in output

    ta("override", "bo", "2,5", "--exercise", "variance", "--reason", "<b>agreed</b>", "--by", "Tam")
    assert totals(out)["bo"] == "6.5"
    assert "variance was set to 2.5 by Tam" in (page := (out / "feedback/bo.html").read_text())
    assert "&lt;b&gt;agreed" in page

    edit(own_course / "solutions/samples/hidden_checks.py", "sample.mean,", "sample.mean + 1,")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    output = ta("grade", "--dry-run")
    assert "ann: 10 → 6.8" in output and "mean 4 → 0.8, on 'Finds the mean of samples of several sizes.'" in output
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert "3 of 3" in ta("grade")
    assert grades(out)["bo"]["variance"] == "2.5"

    ta("grade", handed_in(tmp_path / "friday", bo=(RIGHT + "# again", "2027-03-13 10:00")))
    assert grades(out)["bo"]["variance"] == "2.5" and "Resubmitted" in grades(out)["bo"]["attention"]
    assert "kept the later attempt" in ta("grade", first)
    ta("override", "bo", "none", "--exercise", "variance", "--reason", "resubmitted")
    assert (grades(out)["bo"]["variance"], grades(out)["bo"]["attention"]) == ("6", "")


def test_a_later_file_without_code_replaces_no_work(ta, own_course, tmp_path):
    out, late = tmp_path / "out", "2027-03-15 10:00"
    ta("grade", handed_in(tmp_path / "wrong", bo=("x = 1", late)))
    ta("grade", handed_in(tmp_path / "right", ann=(RIGHT, "2027-03-12 10:00"), bo=(BIASED, "2027-03-12 10:00")))
    edit(own_course / "grading.yml", "points: 4", "points: 5")
    ta("grade", handed_in(tmp_path / "later", ann=("x = 2", late), bo=("def mean(x): pass", late)))
    assert totals(out) == {"ann": "11", "bo": "5"}
    assert "later has no code to mark (no answers found)" in grades(out)["ann"]["attention"]
    assert "later is the untouched stub" in grades(out)["bo"]["attention"]


def test_results_are_never_taken_for_submissions(ta, tmp_path):
    assert "another --out" in ta("grade", write_all(tmp_path / "out", {"ann.py": RIGHT}), succeeds=False)


def test_decisions_that_make_no_sense_are_refused(ta, tmp_path):
    ta("grade", write_all(tmp_path / "class", {"ann.py": RIGHT, "bo.pdf": "%PDF"}))
    for args, message in [
        (["override", "anne", "5"], "Did you mean ann?"),
        (["override", "ann", "11"], "out of 10"),
        (["override", "ann", "none"], "no override of the total"),
        (["override", "ann", "nan"], "should be a number"),
        (["override", "bo", "1", "--exercise", "mean"], "give a total"),
        (["extend", "ann", "04/05/2027"], "more than one day"),
        (["extend", "zed", "2027-04-05"], "--unlisted"),
    ]:
        assert message in ta(*args, "--reason", "r", succeeds=False)
    ta("override", "bo", "7", "--reason", "marked on paper")
    assert (grades(tmp_path / "out")["bo"]["status"], totals(tmp_path / "out")) == ("graded", {"ann": "10", "bo": "7"})


def test_last_terms_gradebook_is_read_but_never_mixed(ta, own_course, tmp_path):
    ta("grade", folder := handed_in(tmp_path, ann=(RIGHT, "2027-03-13 10:00")))
    edit(own_course / "grading.yml", "term: spring", "term: autumn")
    edit(own_course / "grading.yml", "2027-03-12", "2027-10-12")
    assert "another --out" in ta("grade", folder, succeeds=False)
    (tmp_path / "out/grades.csv").unlink()
    ta("report")
    assert totals(tmp_path / "out") == {"ann": "9"}


def test_a_broken_check_withholds_the_mark(ta, own_course, tmp_path):
    skip = '\n\ndef test_odd(mean):\n    """Odd."""\n    if mean(np.zeros(1)) == 99:\n        pytest.skip()\n'
    checks = own_course / "solutions/samples/hidden_checks.py"
    checks.write_text("import numpy as np, pytest\n" + checks.read_text() + skip)
    ta("grade", write_all(tmp_path / "class", {"ann.py": "def mean(x): return 99", "bo.py": RIGHT}))
    ann = grades(tmp_path / "out")["ann"]
    assert (ann["status"], ann["total"], totals(tmp_path / "out")["bo"]) == ("grader error", "", "10")
    assert "test_odd" in ann["attention"] and "test_odd" not in (tmp_path / "out/feedback/ann.html").read_text()


def test_the_public_view_holds_nothing_hidden(ta, tmp_path):
    spy = "seen = []\ndef mean(x):\n    seen.append(len(x))\n    return x.mean()\n"
    ta("grade", write_all(tmp_path / "class", {"spy.py": spy + "def variance(x):\n    raise ValueError(seen)"}))
    ta("report", "--public")
    full, public = ((tmp_path / "out" / folder / "spy.html").read_text() for folder in ("feedback", "public"))
    assert "several sizes" in full and "3, 8, 20" not in full  # nor do inputs that the code has stored get out
    assert "ValueError: [3]" in public and "8, 20" not in public and "several sizes" not in public


def test_a_run_killed_twenty_times_ends_the_same(ta, own_course, tmp_path):
    folder, out, scratch = slow_class(tmp_path / "class", 60), tmp_path / "killed", write_all(tmp_path / "tmp", {})
    ta("grade", folder)
    command = [*COMMAND, "grade", "samples", folder, "--out", out, "--course", own_course]
    rng, stored = random.Random(1), 0
    for kill in range(20):
        environment = os.environ | {"TMPDIR": str(scratch)}
        with subprocess.Popen(command, env=environment, start_new_session=True, stdout=-3, stderr=-3) as run:
            while kill % 2 and run.poll() is None and stored_results(out) == stored:
                time.sleep(0.01)  # every other blow lands while results are being stored
            time.sleep(rng.uniform(0, 0.05 if kill % 2 else 0.7))
            with suppress(ProcessLookupError):
                rng.choice([os.kill, os.killpg])(run.pid, rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
        before, stored = stored, stored_results(out)
        assert before <= stored
    assert stored > 0
    subprocess.run(command, check=True, capture_output=True)
    assert (out / "grades.csv").read_bytes() == (tmp_path / "out/grades.csv").read_bytes()
    assert stored_results(out) == 60
    left = [p for p in psutil.process_iter(["cwd", "cmdline"]) if str(tmp_path) in f"{p.info}"]
    assert not psutil.wait_procs(left, timeout=20)[1]
    assert not list(out.rglob(".draft*"))


def test_a_full_disk_loses_nothing(ta, tmp_path):
    ta("grade", write_all(tmp_path / "first", {"ann.py": RIGHT}))
    room = (tmp_path / "out/gradebook.db").stat().st_size + 20_000
    folder = write_all(tmp_path / "class", {f"s{n}.py": f"{BIASED}# {os.urandom(5000).hex()}" for n in range(9)})
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    assert "What was stored is safe" in ta("grade", folder, succeeds=False, preexec_fn=limit)
    assert totals(tmp_path / "out") == {"ann": "10"}
    assert "9 of 10" in ta("grade", folder)


def test_two_tas_at_once_lose_nothing(ta, own_course, tmp_path):
    ta("grade", write_all(tmp_path / "first", {f"{name}.py": BIASED for name in "abc"}))
    jobs = [["override", "samples", name, "7", "--reason", "r"] for name in "abc"]
    jobs += [["grade", "samples", write_all(tmp_path / name, {f"{name}.py": f"{RIGHT}# {name}"})] for name in "de"]
    runs = [subprocess.Popen([*COMMAND, *job, "--out", tmp_path / "out"], cwd=own_course) for job in jobs]
    assert [run.wait() for run in runs] == [0] * 5
    assert totals(tmp_path / "out") == {"a": "7", "b": "7", "c": "7", "d": "10", "e": "10"}


@pytest.mark.parametrize("victim", ["warm process", "sandbox", "worker"])
def test_a_dead_process_costs_no_mark(victim, own_course, tmp_path):
    out = tmp_path / "out"
    with subprocess.Popen(
        [*COMMAND, "grade", "samples", slow_class(tmp_path / "class", 16), "--out", out], cwd=own_course
    ) as run:
        while not stored_results(out):
            time.sleep(0.01)
        warm, worker, *_ = sorted(psutil.Process(run.pid).children(), key=lambda each: "-S" not in each.cmdline())
        {"warm process": warm, "sandbox": warm.children()[0], "worker": worker}[victim].kill()
    assert totals(out) == {f"s{n}": ("4", "10")[n % 2] for n in range(16)}


def test_a_gradebook_of_format_1_opens_whole(ta, tmp_path):
    out = write_all(tmp_path / "out", {})
    with closing(sqlite3.connect(out / "gradebook.db")) as db:
        db.executescript((ROOT / "tests/formats/gradebook-1.sql").read_text())
    ta("report")
    assert totals(out) == {"ann": "10", "bo": "6.5", "cy": "9", "dee": "", "5": ""}
    assert "divides by n - 1" in (out / "feedback/bo.html").read_text()
    shutil.rmtree(out / "feedback")
    ta("grade")
    assert totals(out) == {"ann": "10", "bo": "6.5", "cy": "9", "dee": "", "5": ""}


@pytest.mark.parametrize(("content", "message"), [(None, "Upgrade optgrade"), (b"not SQLite" * 99, "not a database")])
def test_a_gradebook_that_cannot_be_read_is_left_alone(content, message, ta, tmp_path):
    path = write_all(tmp_path / "out", {"gradebook.db": content or b""}) / "gradebook.db"
    if not content:
        with closing(sqlite3.connect(path)) as db:
            db.executescript((ROOT / "tests/formats/gradebook-1.sql").read_text() + "PRAGMA user_version = 99")
    before = path.read_bytes()
    assert message in ta("grade", write_all(tmp_path / "class", {"ann.py": RIGHT}), succeeds=False)
    assert path.read_bytes() == before


def test_ctrl_c_does_not_wait_for_a_slow_submission(own_course, tmp_path):
    edit(own_course / "grading.yml", "cpu_seconds: 1", "cpu_seconds: 100")
    folder = write_all(tmp_path / "class", {"ann.py": RIGHT, "bo.py": "def mean(x):\n    while True: pass"})
    command = [*COMMAND, "grade", "samples", folder, "--out", tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen(command, cwd=own_course, stderr=subprocess.PIPE, text=True) as run:
        while not stored_results(tmp_path / "out") and run.poll() is None:
            time.sleep(0.01)
        time.sleep(0.3)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGINT)
        assert "Interrupted" in run.communicate(timeout=20)[1]  # the loop has 100 s
    assert not [each for each in psutil.wait_procs(family, timeout=20)[1] if each.status() != psutil.STATUS_ZOMBIE]
    assert stored_results(tmp_path / "out") == 1
