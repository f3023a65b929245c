"""Canvas's REST API."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, TypeVar

import httpx
from msgspec.structs import replace

from optgrade.lms.api import canvas_replies as replies
from optgrade.lms.api.connection import Connection
from optgrade.lms.api.records import (
    FEEDBACK_FILE,
    SIGNATURE,
    Assignment,
    Attempt,
    Deduction,
    File,
    Refused,
    Student,
    Update,
)
from optgrade.lms.canvas import importable_names
from optgrade.model.results import Hold

T = TypeVar("T")
MARKED_MISSING = Hold("missing", "Staff have marked this work as missing in Canvas.")


class NotFound(Refused):
    pass


class Canvas:
    def __init__(self, connection: Connection, course: int) -> None:
        self._connection = connection
        self._course = f"{connection.site}/api/v1/courses/{course}"
        self._authorization = {"Authorization": f"Bearer {connection.token}"}
        self._details: dict[int, replies.Assignment] = {}
        self._rosters: dict[int, dict[int, Student]] = {}
        self._comments: dict[str, list[tuple[int, str]]] = {}  # ours, by student: each one's id and digest

    def assignments(self) -> list[Assignment]:
        return [_assignment(each) for each in self._list(f"{self._course}/assignments", replies.Assignment)]

    def assignment(self, id: int) -> Assignment | None:
        try:
            response = self._call("GET", f"{self._course}/assignments/{id}?override_assignment_dates=false")
        except NotFound:
            return None
        self._details[id] = self._connection.decode(response, replies.Assignment)
        return _assignment(self._details[id])

    def students(self, assignment: Assignment) -> list[Student]:
        details = self._details[assignment.id]
        if assignment.id not in self._rosters:
            self._rosters[assignment.id] = self._roster(details)
        roster = self._rosters[assignment.id]
        url = f"{self._course}/assignments/{assignment.id}/submissions"
        listed = self._list(url, replies.Submission, {"include[]": ["submission_history", "submission_comments"]})
        rows = {row.user_id: row for row in listed}
        deducts = any(row.late for row in listed) and self._deducts_for_lateness()
        students = []
        for id, student in roster.items():
            if id not in rows:  # it is not assigned to them
                students.append(replace(student, excused=True))
                continue
            by_staff = [comment for comment in rows[id].submission_comments if comment.author_id not in roster]
            ours = [(each.id, found[1]) for each in by_staff if (found := re.search(SIGNATURE, each.comment or ""))]
            self._comments[student.id] = ours
            student = replace(student, feedback=tuple(digest for _, digest in ours))
            students.append(_with_submission(student, rows[id], details, deducts))
        return students

    def reread(self, assignment: Assignment, student: Student) -> Student:
        row = self._connection.decode(self._call("GET", self._submission_url(assignment, student)), replies.Submission)
        return replace(student, mark=row.mark, excused=bool(row.excused))

    def deadline(self, assignment: Assignment, student: Student) -> datetime | None:
        return student.due

    def download(self, file: File) -> bytes:
        return self._connection.download(file, headers=self._authorization)

    def send(self, assignment: Assignment, update: Update) -> None:
        student, feedback = update.student, update.feedback
        url = self._submission_url(assignment, student)
        # In one request with a group's mark, Canvas may put the comment on another member's submission.
        if update.send_mark:
            form = {"submission[posted_grade]": f"{update.mark:.2f}", "prefer_points_over_scheme": "true"}
            if update.waive_deduction:
                form["submission[late_policy_status]"] = "none"
            self._call("PUT", url, data=form)
        ours = self._comments.get(student.id, [])
        current = next((id for id, digest in ours if digest == feedback.digest), None)
        if current is None:
            form = {
                "comment[text_comment]": f"Your feedback is attached. {feedback.signature}",
                "comment[file_ids][]": self._upload(url, feedback.page().encode()),
            }
            if student.attempt_number:
                form["comment[attempt]"] = str(student.attempt_number)
            self._call("PUT", url, repeatable=False, data=form)
        for id, _ in ours:
            if id != current:
                with suppress(NotFound):
                    self._call("DELETE", f"{url}/comments/{id}")

    def _submission_url(self, assignment: Assignment, student: Student) -> str:
        return f"{self._course}/assignments/{assignment.id}/submissions/{student.id}"

    def _upload(self, submission_url: str, page: bytes) -> str:
        """Returns the file's id. One that is never attached is seen by nobody, so each step can be repeated."""
        form = {"name": FEEDBACK_FILE, "size": len(page), "content_type": "text/html"}
        upload = self._connection.decode(
            self._call("POST", f"{submission_url}/comments/files", data=form), replies.Upload
        )
        files = {"file": (FEEDBACK_FILE, page, "text/html")}
        stored = self._connection.request(
            "POST", upload.upload_url, repeatable=True, data=upload.upload_params, files=files
        )
        if stored.is_error:
            raise Refused(f"Canvas's file store did not take the feedback (status {stored.status_code}).")
        if location := stored.headers.get("location"):
            stored = self._call("GET", str(stored.url.join(location)))
        return str(self._connection.decode(stored, replies.Attachment).id)

    def _roster(self, details: replies.Assignment) -> dict[int, Student]:
        query = {"enrollment_type[]": ["student"], "include[]": ["enrollments", "group_ids", "email"]}
        users = self._list(f"{self._course}/users", replies.User, query)
        sections, groups = {}, {}
        with suppress(Refused):  # marks are right without them
            sections = {each.id: each.name for each in self._list(f"{self._course}/sections", replies.Named)}
        if details.group_category_id:
            url = f"{self._connection.site}/api/v1/group_categories/{details.group_category_id}/groups"
            groups = {each.id: each.name for each in self._list(url, replies.Named)}
        roster = {}
        for user in users:
            group = next((id for id in user.group_ids if id in groups), 0)
            enrolled_in = {sections.get(each.course_section_id or 0, "") for each in user.enrollments} - {""}
            roster[user.id] = Student(
                str(user.id),
                user.name,
                other_ids=tuple(filter(None, (user.sis_user_id, user.login_id, user.email))),
                section=" and ".join(sorted(enrolled_in)),  # as in the gradebook's export
                group_id=str(group or ""),
                group=groups.get(group, ""),
            )
        return roster

    def _deducts_for_lateness(self) -> bool:
        try:
            response = self._call("GET", f"{self._course}/late_policy")
        except NotFound:
            return False
        policy = self._connection.decode(response, dict[str, replies.LatePolicy])
        return policy["late_policy"].late_submission_deduction_enabled

    def _list(self, url: str, kind: type[T], query: dict[str, list[str]] | None = None) -> list[T]:
        items: list[T] = []
        following = str(httpx.URL(url, params={**(query or {}), "per_page": "100"}))
        visited = set()
        while following and following not in visited:
            visited.add(following)
            response = self._call("GET", following)
            items += self._connection.decode(response, list[kind])  # type: ignore[valid-type]
            following = response.links.get("next", {}).get("url", "")
        return items

    def _call(self, method: str, url: str, *, repeatable: bool = True, **options: Any) -> httpx.Response:
        response = self._connection.request(method, url, repeatable=repeatable, headers=self._authorization, **options)
        if not response.is_error:
            return response
        said = re.search(r'"(?:message|error)": *"([^"]*)"', response.text)
        cause = self._connection.quote(said[1] if said else response.reason_phrase)
        if response.status_code == 401 and "www-authenticate" in response.headers:
            raise self._connection.bad_token(cause)
        path = re.sub(r"(?<=submissions/)\d+", "…", response.url.path)  # marking may be anonymous
        if response.status_code == 404:
            raise NotFound(f"Canvas has no {path}. Check lms.url and lms.course in grading.yml.")
        raise Refused(f"Canvas refuses {path} (status {response.status_code}): {cause}")


def _assignment(details: replies.Assignment) -> Assignment:
    return Assignment(
        details.id,
        details.name,
        details.points_possible or 0,
        details.due_at,
        anonymous=bool(details.anonymize_students),
        one_mark_per_group=bool(details.group_category_id) and not details.grade_group_students_individually,
        lists_feedback=True,
        refusal=_refusal(details),
        hidden_until="you post the grades in Canvas",
    )


def _refusal(details: replies.Assignment) -> str:
    if details.grading_type in ("pass_fail", "not_graded"):
        return "it is complete/incomplete or not graded, where a number erases the mark. Display its grade as Points"
    if not details.points_possible:
        return "it is worth no points. Give it some"
    if not details.published:
        return "it is not published"
    if details.moderated_grading and not details.grades_published:
        return "it is moderated, and its grades are not released"
    return ""


def _with_submission(student: Student, row: replies.Submission, details: replies.Assignment, deducts: bool) -> Student:
    status, due = row.late_policy_status, row.cached_due_date
    if status == "late" and row.submitted_at:  # staff have said how late
        due = row.submitted_at - timedelta(seconds=row.seconds_late)
    elif status == "extended" and due and row.submitted_at:
        due = max(due, row.submitted_at)
    deduction = Deduction.NONE
    if deducts and row.late:  # waiving it would wipe out a status that staff have set
        deduction = Deduction.FIXED if status else Deduction.WAIVABLE
    versions = {version.submitted_at: version for version in (*row.submission_history, row) if version.submitted_at}
    attempts = tuple(_attempt(versions[time]) for time in sorted(versions))
    return replace(
        student,
        attempts=attempts,
        group_work=str(attempts[0].serial) if attempts else "",
        attempt_number=row.attempt or 0,
        due=due,
        not_late=status == "none",
        excused=bool(row.excused),
        holds=(MARKED_MISSING,) if status == "missing" else (),
        mark=row.mark,
        mark_is_stale=row.mark_is_stale,
        visible=not details.post_manually or row.posted_at is not None,
        deduction=deduction,
    )


def _attempt(version: replies.Version) -> Attempt:
    names = importable_names([each.display_name for each in version.attachments])
    files = [
        File(str(each.id), name, each.size or 0, each.url)
        for each, name in zip(version.attachments, names, strict=True)
    ]
    if version.body and not files:
        files = [File.typed("text.html", version.body)]
    return Attempt(version.submitted_at, tuple(files), max((each.id for each in version.attachments), default=0))
