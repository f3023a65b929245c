"""The gradebook's tables. A `record` is one of the model's, as JSON."""

import sqlite3

FORMAT = 2
TABLES = """
    -- For the term where `assignment` is '', and otherwise for that assignment.
    CREATE TABLE settings (
        assignment TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (assignment, key));
    CREATE TABLE assignments (name TEXT PRIMARY KEY, record TEXT NOT NULL);

    -- What came in and what was decided. These are only ever added to.
    CREATE TABLE rosters (id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL);
    CREATE TABLE files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE strays (assignment TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (assignment, name));
    CREATE TABLE submissions (
        id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, submitter TEXT NOT NULL, record TEXT NOT NULL,
        digest TEXT NOT NULL, files TEXT, modified REAL NOT NULL);
    CREATE INDEX submissions_by_submitter ON submissions (assignment, submitter);
    CREATE TABLE results (
        id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, digest TEXT NOT NULL, stamp TEXT NOT NULL,
        summary BLOB NOT NULL, result BLOB NOT NULL);
    CREATE INDEX results_by_digest ON results (assignment, digest);
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY, assignment TEXT NOT NULL, student TEXT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX decisions_by_student ON decisions (assignment, student);

    -- Who is who. These follow from the rosters and submissions, and are written whenever those are matched.
    CREATE TABLE students (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL, section TEXT NOT NULL);
    CREATE TABLE student_ids (
        student INTEGER NOT NULL REFERENCES students, lms TEXT NOT NULL, id TEXT NOT NULL, assignment TEXT NOT NULL);
    CREATE INDEX student_ids_by_assignment ON student_ids (assignment);
    CREATE TABLE participants (
        assignment TEXT NOT NULL, student INTEGER NOT NULL REFERENCES students, key TEXT NOT NULL,
        submitter TEXT, group_name TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student));
    CREATE INDEX participants_by_submitter ON participants (assignment, submitter);

    -- What went out: to the output files, and to the LMS.
    CREATE TABLE reported (
        assignment TEXT NOT NULL, key TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, key));
    CREATE TABLE sent (
        assignment TEXT NOT NULL, lms_id TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, lms_id))
"""


def create_tables(db: sqlite3.Connection) -> None:
    for statement in TABLES.split(";"):  # executescript would end the transaction
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT}")
