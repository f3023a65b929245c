from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import made_up
import pytest
from lms_steps import ANSWER, WORK, read
from made_up import NORA, OMAR, SYSTEMS, ZOE, unzipped, zip_bytes, zipped

from optgrade.errors import UserError
from optgrade.model.submissions import supersedes

CLASS_WORK = {
    NORA: WORK,
    OMAR: {"2027_11 lösung (1).py": ANSWER, "helper.py": b"x = 1"},
    ZOE: {"all.zip": zip_bytes(WORK)},
}
PACKINGS = {
    "zip": lambda top, files: [zipped(top / "download.zip", files)],
    "folder": lambda top, files: [unzipped(top / "in", files)],
    "wrapped zip": lambda top, files: [zipped(top / "d.zip", {f"a/b/{n}": d for n, d in files.items()})],
    "zip in a folder": lambda top, files: [zipped(top / "in" / "download.zip", files).parent],
    "zip in a zip": lambda top, files: [zipped(top / "outer.zip", {"download.zip": zip_bytes(files)})],
    "shell's star": lambda top, files: sorted(unzipped(top / "in", files).iterdir()),
    "both": lambda top, files: [zipped(top / "download.zip", files), unzipped(top / "in", files)],
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("lms", SYSTEMS)
def test_every_download_is_recognised(tmp_path, lms, packing):
    download, _, id = SYSTEMS[lms]
    submissions, files, strays = read(*PACKINGS[packing](tmp_path, download(CLASS_WORK)))
    assert files == {getattr(student, id): own for student, own in CLASS_WORK.items()}
    assert {submission.lms for submission in submissions.values()} == {lms}
    assert strays == []
    omar = submissions[getattr(OMAR, id)]
    assert omar.submitted == (OMAR.time.replace(tzinfo=UTC) if lms in made_up.TIMED else None)
    assert omar.marked_late == (lms == "canvas")


@pytest.mark.parametrize("lms", SYSTEMS)
@pytest.mark.parametrize(
    ("work", "odd"), [(CLASS_WORK, {"emailed.ipynb": ANSWER}), ({NORA: WORK}, {"grades.csv": b"a,b"})]
)
def test_an_odd_file_is_listed(tmp_path, lms, work, odd):
    submissions, _, strays = read(zipped(tmp_path / "d.zip", SYSTEMS[lms][0](work) | odd))
    assert [submission.lms for submission in submissions.values()] == [lms] * len(work)
    assert strays == list(odd)


@pytest.mark.parametrize(
    "names",
    [
        ["ann_2027_11_15.ipynb", "bob_2027_11_15.ipynb"],
        ["ann_20270205_1430_hw.ipynb", "bob_20270205_1512_hw.ipynb"],
        [f"s{n}_2026{n}_101_hw.ipynb" for n in range(8)],
        ["quillnora_4101_880213_hw.ipynb", "bob.ipynb"],
        ["ann/quillnora_4101_880213_hw.ipynb", "bob/descent.ipynb"],
        ["ann/descent/descent.ipynb", "bob.ipynb"],
        ["ann/descent/descent.ipynb", "bob/work/descent.ipynb"],
        ["submission_1/descent.ipynb", "submission_2/descent.ipynb"],
    ],
)
def test_a_plain_class_is_not_taken_for_an_lms(tmp_path, names):
    submissions, _, strays = read(unzipped(tmp_path / "submitted", dict.fromkeys(names, ANSWER)))
    assert [submission.lms for submission in submissions.values()] == [""] * len(names)
    assert strays == []


def test_one_zip_of_lms_names_does_not_hide_a_plain_class(tmp_path):
    inner = zip_bytes(made_up.canvas_download({NORA: WORK, OMAR: WORK}))
    folder = unzipped(tmp_path, {"ann.py": ANSWER, "bob.py": ANSWER, "cy.zip": inner})
    assert list(read(folder)[0]) == ["ann", "bob", "cy"]


def test_each_item_of_a_plain_folder_is_a_student(tmp_path):
    names = ["ann.ipynb.txt", "ann.PY", "j.smith.py", "j.li.py", "b.o/a/x.py", "cy.pdf", "di", "out/grades.csv"]
    folder = unzipped(tmp_path, dict.fromkeys([*names, ".DS_Store"], b""))
    (folder / "flo").mkdir()
    (folder / "eve.py").symlink_to(folder / "di")
    _, files, _ = read(folder, ignore=[folder / "out"])
    assert {id: sorted(own) for id, own in files.items()} == {
        "ann": ["ann.PY", "ann.ipynb.txt"],
        "b.o": ["a/x.py"],
        "cy": ["cy.pdf"],
        "di": ["di"],
        "eve": ["eve.py"],
        "flo": [],
        "j.li": ["j.li.py"],
        "j.smith": ["j.smith.py"],
    }
    assert "link" in files["eve"]["eve.py"]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["ann.ipynb", "bob.py"], ["ann", "bob"]),
        (["class/ann/descent.ipynb", "class/bob/descent.ipynb"], ["ann", "bob"]),
        (["descent_ann.ipynb", "descent_bob.ipynb"], ["descent_ann", "descent_bob"]),
        (["1.ipynb", "2.ipynb"], ["1", "2"]),
        (["a/b/descent.ipynb"], ["given"]),
        (["descent.ipynb", "AB lab1 (1).ipynb"], ["given"]),
        (["descent (1).ipynb", "descent-Copy1.ipynb", "descent_final.py"], ["given"]),
        (["mine.ipynb", "mine.py"], ["given"]),
        (["descent.ipynb", "../evil.py"], ["given"]),
    ],
)
def test_a_plain_zip_is_a_class_or_one_student(tmp_path, names, students):
    assert list(read(zipped(tmp_path / "given.zip", dict.fromkeys(names, ANSWER)))[0]) == students


def test_files_given_directly(tmp_path):
    unzipped(tmp_path, {"descent.ipynb": ANSWER, "broken.zip": b"PK\3\4"})
    paths = [tmp_path / "descent.ipynb", tmp_path / "broken.zip", tmp_path / "descent.ipynb"]
    assert read(*paths)[1] == {"broken": {"broken.zip": b"PK\3\4"}, "descent": WORK}
    with pytest.raises(UserError, match=r"Cannot read .*missing"):
        read(tmp_path / "missing")


def test_one_name_in_two_places_is_two_submissions(tmp_path):
    unzipped(tmp_path, {"a/ann.py": b"1", "b/ann.py": b"2"})
    submissions, files, _ = read(tmp_path / "a", tmp_path / "b")
    assert files == {"ann (a)": {"ann.py": b"1"}, "ann (b)": {"ann.py": b"2"}}
    assert "2 submissions are called ann" in submissions["ann (b)"].notes[0]


def test_an_unsafe_entry_stays_with_its_student(tmp_path):
    files = {"ann/a.py": ANSWER, "ann/../../x": b"", "bob/b.py": ANSWER, "../y": b"", "/z": b""}
    _, found, strays = read(zipped(tmp_path / "class.zip", files))
    assert found == {"ann": {"a.py": ANSWER, "../../x": "points outside the archive"}, "bob": {"b.py": ANSWER}}
    assert strays == ["../y", "/z"]


@pytest.mark.parametrize(
    ("name", "id", "late", "file"),
    [
        ("vexomar_LATE_4102_880377_hw1-2.ipynb", "4102", True, "hw1-2.ipynb"),
        ("vex--omar_late_4102_880377_a.py", "4102", True, "a.py"),
        ("Vex_Omar_4102_880377_a.py", "4102", False, "a.py"),
        ("lab_7_4101_880213_a.py", "4101", False, "a.py"),
        ("7_4101_880213_a.py", "4101", False, "a.py"),
        ("quill_4101_880213_20260017_a.py", "4101", False, "20260017_a.py"),
        ("quill_4101_text.html", "4101", False, "text.html"),
        ("LATE_anon_aB3x9_880213_a.py", "anon_aB3x9", True, "a.py"),
    ],
)
def test_canvas_names(tmp_path, name, id, late, file):
    submissions, files, _ = read(zipped(tmp_path / "submissions.zip", {name: ANSWER}))
    assert files == {id: {file: ANSWER}}
    assert submissions[id].marked_late == late


def test_a_helper_that_canvas_numbered_can_be_imported(tmp_path):
    download = made_up.canvas_download({NORA: WORK | {"helper-2.py": b""}})
    assert read(zipped(tmp_path / "d.zip", download))[1] == {"4101": WORK | {"helper.py": b""}}


@pytest.mark.parametrize("separator", ["/", "_/", "_"])
def test_moodle_layouts(tmp_path, separator):
    download = made_up.moodle_download({NORA: {"my_file.py": ANSWER}}, separator)
    download[f"Nora Quill_52801_assignsubmission_onlinetext{separator}onlinetext.html"] = b"Hi"
    assert read(zipped(tmp_path / "d.zip", download))[1] == {"52801": {"my_file.py": ANSWER, "onlinetext.html": b"Hi"}}


LATER = replace(NORA, time=datetime(2027, 2, 10, 23, 5))


@pytest.mark.parametrize(
    ("lms", "second", "graded"),
    [
        ("blackboard", {"new.py": ANSWER}, {"new.py"}),
        ("blackboard", {"report.pdf": b""}, {"report.pdf", "old.py", "helper.py"}),
        ("brightspace", {"new.py": ANSWER}, {"new.py", "helper.py"}),
    ],
)
def test_the_latest_attempt_counts(tmp_path, lms, second, graded):
    download = SYSTEMS[lms][0]({LATER: second, NORA: {"old.py": ANSWER, "helper.py": b""}})
    submissions, files, _ = read(zipped(tmp_path / "d.zip", download))
    (submission,) = submissions.values()
    assert set(files[submission.id]) == graded
    assert submission.submitted == (NORA if "old.py" in graded else LATER).time.replace(tzinfo=UTC)
    assert ("earlier attempt" in " ".join(submission.notes)) == (len(graded) > 1)


def test_an_old_download_does_not_replace_newer_work(tmp_path):
    for old, new in [
        (made_up.canvas_download({NORA: WORK}), made_up.canvas_download({NORA: {"b.py": b""}}, 990000)),
        (made_up.blackboard_download({NORA: WORK}), made_up.blackboard_download({LATER: {"b.py": b""}})),
    ]:
        paths = zipped(tmp_path / "new.zip", new), zipped(tmp_path / "old.zip", old)
        (newer,), (older,) = (read(path)[0].values() for path in paths)
        assert (supersedes(newer, older), supersedes(older, older)) == (True, True)
        assert not supersedes(older, newer)
        assert list(read(*paths)[1].values()) == [{"b.py": b""}]


def test_blackboard_without_english_or_sidecars(tmp_path):
    dutch = {
        "Opdr_1_a_b_poging_2027-02-03-13-15-00.txt": b"Naam: A B (a_b)\r\n",
        "Opdr_1_a_b_poging_2027-02-03-13-15-00_x.py": ANSWER,
    }
    bare = {f"Lab_1_{user}_attempt_2027-02-03-13-15-00_x.py": ANSWER for user in ("a_li", "b_li")}
    submissions, files, _ = read(zipped(tmp_path / "nl.zip", dutch), zone=ZoneInfo("Europe/Amsterdam"))
    assert files == {"a_b": {"x.py": ANSWER}}
    assert submissions["a_b"].submitted == datetime(2027, 2, 3, 12, 15, tzinfo=UTC)
    assert list(read(zipped(tmp_path / "bare.zip", bare))[0]) == ["a_li", "b_li"]


@pytest.mark.parametrize("separator", ["/", " - "])
@pytest.mark.parametrize(
    "time",
    [
        "Feb 3, 2027 115 PM",
        "Feb 3, 2027 1:15 PM",
        "Feb 3, 2027 1_15 PM",
        "3 February 2027 1315",
        "3 février 2027 13 h 15",
        "2027-02-03 1315",
        "03.02.2027 1315",
    ],
)
def test_brightspace_times(tmp_path, time, separator):
    name = f"31877-90412 - Ann Li - Ng - {time}{separator}hw - 2027 1111 - b.py"
    submissions, files, _ = read(zipped(tmp_path / "d.zip", {name: ANSWER}))
    assert files == {"31877": {"hw - 2027 1111 - b.py": ANSWER}}
    assert (submissions["31877"].name, submissions["31877"].submitted) == ("Ann Li - Ng", NORA.time.replace(tzinfo=UTC))


def test_an_ambiguous_date_is_not_guessed(tmp_path):
    download = {f"1-2 - Ann - {day}-02-2027 1315/a.py": ANSWER for day in ("03", "04")}
    submissions, files, _ = read(zipped(tmp_path / "d.zip", download))
    assert submissions["1"].submitted is None
    assert "is unclear" in submissions["1"].holds[0].reason
    assert len(files["1"]) == 2


def test_gradescope_groups_and_ids(tmp_path):
    metadata = b"""---
submission_1:
  :submitters:
  - {":name": A, ":sid": 007, ":email": a@example.edu}
  - :name: B
    :sid:
    :email: b@example.edu
  :created_at: &1 2027-02-03 05:15:00.000000000 -08:00
submission_2:
  :submitters: [{":sid": '9', ":email": c@example.edu}, {":sid": '9', ":email": d@example.edu}]
  :created_at: *1
"""
    files = {f"submission_{n}/a.py": ANSWER for n in (1, 2, 3)} | {"submission_metadata.yml": metadata}
    submissions, _, strays = read(zipped(tmp_path / "d.zip", files))
    assert list(submissions) == ["007", "b@example.edu", "c@example.edu", "d@example.edu"]
    assert {submission.submitted for submission in submissions.values()} == {NORA.time.replace(tzinfo=UTC)}
    assert strays == ["submission_3/a.py"]
    with pytest.raises(UserError, match="damaged"):
        read(zipped(tmp_path / "d.zip", files | {"submission_metadata.yml": b"a: [b"}))


def test_nbgrader_takes_our_assignment(tmp_path):
    files = made_up.nbgrader_download({NORA: WORK}) | made_up.nbgrader_download({NORA: {}, ZOE: {}}, "duality")
    assert read(unzipped(tmp_path / "a", files) / "submitted")[1:] == ({"nquill": WORK}, [])
    renamed = {name.replace("/descent/", "/ps1/"): data for name, data in files.items()}
    assert read(unzipped(tmp_path / "b", renamed))[1] == {"nquill": WORK}
    swapped = {"submitted/descent/ann/descent.ipynb": ANSWER, "submitted/descent/ann/timestamp.txt": b""}
    assert read(unzipped(tmp_path / "c", swapped))[1] == {"ann": WORK}


def test_a_helper_that_canvas_gave_a_uuid_can_be_imported(tmp_path):
    work = WORK | {"helper-3f2b8c1e-7a4d-4e0b-9c55-0d1e2f3a4b5c.py": b""}
    files = read(zipped(tmp_path / "d.zip", made_up.canvas_download({NORA: work})))[1]
    assert sorted(files["4101"]) == ["descent.ipynb", "helper.py"]


def test_nbgrader_feedback_is_named_after_the_notebook_with_the_answers(tmp_path):
    download = made_up.nbgrader_download({NORA: {"a scratch.ipynb": b"{}", "mine.ipynb": ANSWER}})
    assert read(unzipped(tmp_path, download))[0]["nquill"].label == "feedback/nquill/descent/mine.html"


@pytest.mark.parametrize("name", ["ann", "20260001"])
def test_a_zip_that_is_named_after_somebody_is_theirs(tmp_path, name):
    assert list(read(zipped(tmp_path / f"{name}.zip", {"homework.py": ANSWER}))[0]) == [name]
