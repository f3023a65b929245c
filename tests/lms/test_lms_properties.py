"""File names and rosters drawn at random, from a fixed seed."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import made_up
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lms_steps import ANSWER, ZONE, lines, read
from made_up import CLASS, SYSTEMS, Student, zipped

from optgrade.errors import UserError
from optgrade.lms import read_roster
from optgrade.lms.sheet import read_number
from optgrade.lms.times import read_stamp

ONE_FOR_EACH_EXPORT = list({export: lms for lms, (_, export, _) in SYSTEMS.items()}.values())
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=20)
names = st.from_regex(r"[A-Zé李][a-zøß明]{1,5}([ '-][A-Z][a-z]{1,4})?", fullmatch=True)
logins = st.from_regex(r"[a-z0-9]{1,4}([._-][a-z0-9]{1,3})?", fullmatch=True)
file_names = st.from_regex(r"([a-zü0-9]{1,6}[ _.-]){0,3}[a-z]{1,3}\.(py|ipynb)", fullmatch=True)
times = st.datetimes(datetime(2027, 1, 1), datetime(2027, 12, 31)).map(lambda t: t.replace(second=0, microsecond=0))
students = st.builds(Student, names, names, logins, st.integers(1, 800), times, st.booleans())
classes = st.lists(students, min_size=1, max_size=4, unique_by=(lambda s: s.login, lambda s: s.number))


@pytest.mark.parametrize("lms", SYSTEMS)
@seeded
@given(classes, file_names)
def test_names_are_read_back(tmp_path_factory, lms, people, file):
    download, _, id = SYSTEMS[lms]
    path = tmp_path_factory.getbasetemp() / "drawn.zip"
    submissions, files, strays = read(zipped(path, download({student: {file: ANSWER} for student in people})))
    assert (files, strays) == ({getattr(student, id): {file: ANSWER} for student in people}, [])
    for student in people:
        time = student.time.replace(tzinfo=UTC) if lms in made_up.TIMED else None
        assert submissions[getattr(student, id)].submitted == time


def meaning(data):
    roster = read_roster("roster.csv", data)
    column = roster.column(assignment="descent", title="Descent")
    rows = [([id.lstrip("0") for id in row.ids], row.name) for row in roster.rows]
    return roster.lms, rows, column and column.maximum


@pytest.mark.parametrize("lms", ONE_FOR_EACH_EXPORT)
@seeded
@given(
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str, str.upper, str.lower]),
    above=st.sampled_from([[], [["Marks, spring 2027"], []], [["", "", ""]]]),
    excel=st.booleans(),
    hint=st.booleans(),
)
def test_a_roster_means_the_same_however_it_is_saved(lms, delimiter, encoding, ending, case, above, excel, hint):
    clean = SYSTEMS[lms][1]([replace(student, grade="7.50") for student in CLASS])
    header, *rows = lines(clean)
    if excel:
        rows = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell.lstrip("0")) for cell in row] for row in rows]
    body = [*above, list(map(case, header)), *rows[:2], [""] * len(header), *rows[2:], []]
    text = made_up.table(body, delimiter=delimiter, lineterminator=ending).decode()
    assert meaning((f"sep={delimiter}{ending}" * hint + text).encode(encoding)) == meaning(clean)


@settings(seeded, max_examples=60)
@given(st.sampled_from(list(SYSTEMS)), st.integers(0, 500), st.integers(0, 60), st.binary(max_size=4))
def test_a_damaged_roster_is_read_or_explained(lms, start, length, junk):
    clean = SYSTEMS[lms][1](CLASS)
    try:
        assert meaning(clean[:start] + junk + clean[start + length :])[1]
    except UserError as error:
        assert "roster" in str(error)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (made_up.zip_bytes({"xl/workbook.xml": b""}), "save the sheet as CSV"),
        (b"", "empty"),
        (b"a,b\n1,2\n", "no column headed id"),
        (b"id,name\n", "no students"),
        (b'id,name\n1,"Ann\n2,Bob\n', "quotes"),
        (b"id,name\n2.0260E+11,Ann\n", "rounded an id"),
        (made_up.moodle_export(CLASS).replace(b"Maximum Grade", b"Scale").replace(b"10.00", b"No"), "grade type"),
        (made_up.canvas_export(CLASS).replace(b"10.00", b'"1,000"'), "plain number"),
    ],
)
def test_an_unusable_roster_names_the_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        meaning(data)


def test_numbers():
    cells = ["10", "10,50", "1,000.00", "1.000,5", "100.00000", "0.125", "7.5E+00", "７．５", "1,000", "EX", ""]
    assert list(map(read_number, cells)) == [10, 10.5, 1000, 1000.5, 100, 0.125, 7.5, 7.5, None, None, None]


def test_a_zone_is_not_guessed_from_its_abbreviation():
    assert read_stamp("2027-02-03 13:15:00", ZONE) == datetime(2027, 2, 3, 13, 15, tzinfo=UTC)
    assert read_stamp("2027-02-03 13:15:00 CST", ZONE) is None
    assert read_stamp("2027-02-03 05:15:00.0 America/Los_Angeles", ZONE) == datetime(2027, 2, 3, 13, 15, tzinfo=UTC)


@pytest.mark.parametrize("lms", ONE_FOR_EACH_EXPORT)
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_workbook_means_the_same_as_its_csv(lms, kind):
    clean = SYSTEMS[lms][1](CLASS, maximum=7.125 if lms == "canvas" else 10).replace(b"7.12,", b"7.12500,")
    assert meaning(made_up.workbook(kind, [["Notes"]], lines(clean))) == meaning(clean)
    with pytest.raises(UserError, match="2 of its sheets"):
        meaning(made_up.workbook(kind, lines(clean), lines(clean)))


@pytest.mark.parametrize("fence", ["```", "```csv", "~~~", "-----"])
def test_the_fence_around_a_pasted_list_is_no_student(fence):
    clean = made_up.class_list(CLASS)
    assert meaning(f"{fence}\n{clean.decode()}{fence[:3]}\n".encode()) == meaning(clean)


def test_a_markdown_table_is_a_class_list():
    table = b"| id | name |\n|---|:--|\n| 7 | Nora Quill |\n| 8 | Omar Vex |\n"
    assert meaning(table) == meaning(b"id,name\n7,Nora Quill\n8,Omar Vex\n")
