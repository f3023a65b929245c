"""A stand-in for Canvas, with one course (7) and one assignment (31), and the traps of the real API."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import parse_qs, urlencode

from werkzeug.datastructures import MultiDict
from werkzeug.wrappers import Response

from tests.lms.stand_ins.server import TOKEN, Attempt, Server, Storage, reply

TEACHER = 12
ASSIGNMENT = "/api/v1/courses/7/assignments/31"


@dataclass
class Row:
    id: int
    name: str
    login: str
    due: datetime | None
    section: str = "A"
    group: str = ""
    attempts: list = field(default_factory=list)
    assigned: bool = True
    closed: bool = False  # in a closed grading period
    excused: bool = False
    status: str | None = None  # late_policy_status
    seconds_late: int = 0  # with the status "late"
    entered: float | None = None
    grader: int | None = None
    graded_attempt: int = 0
    posted: bool = False
    comments: list = field(default_factory=list)


class Canvas(Server):
    kind = "canvas"
    MARK, FEEDBACK, DOWNLOAD = "PUT .* mark", "PUT .* comment", "GET /files/"
    WRITES = "^(PUT|POST|DELETE)"

    def __init__(self, due):
        super().__init__()
        self.due, self.rows, self.token = due, {}, TOKEN
        self.settings = {"id": 31, "name": "Lab 1", "points_possible": 20.0, "grading_type": "points"}
        self.settings |= {"group_category_id": None, "grade_group_students_individually": False}
        self.settings |= {"post_manually": False, "anonymize_students": False, "moderated_grading": False}
        self.deduction = None  # percent of the maximum for each day begun
        self.page_size, self.uploads, self.pending = 100, {}, {}
        self.storage = Storage()
        self.storage.on_upload = self._store

    def close(self):
        super().close()
        self.storage.close()

    # What staff and students do in the browser

    def enrol(self, student):
        self.rows[student.login] = Row(int(student.canvas_id), student.name, student.login, self.due)
        self.rows[student.login].student = student

    def team(self, name, *logins):
        self.settings["group_category_id"] = 5
        for login in logins:
            self.rows[login].group = name

    def hand_in(self, login, files, time):
        attempt = Attempt(files, time, ids={name: next(self.ids) for name in files})
        self.storage.files |= {f"/signed/{attempt.ids[name]}": content for name, content in files.items()}
        for row in self._group(self.rows[login]):
            row.attempts.append(attempt)
            row.status = None

    def set_deadline(self, login, due):
        self.rows[login].due = due

    def mark_by_hand(self, login, mark):
        row = self.rows[login]
        row.entered, row.grader, row.graded_attempt = mark, 13, len(row.attempts)

    def throttled(self):
        return Response("403 Forbidden (Rate Limit Exceeded)\n", 403, {"X-Rate-Limit-Remaining": "0.0"})

    def marks(self):
        """As they count, after any deduction."""
        return {login: self._score(row) for login, row in self.rows.items() if row.entered is not None}

    def feedback(self, login):
        return [self.uploads[id].decode() for comment in self.rows[login].comments for id in comment["files"]]

    # The API

    def name(self, request):
        parts = [
            word for word, key in (("mark", "submission["), ("comment", "comment[")) if key in "".join(request.form)
        ]
        return " ".join([super().name(request), *parts])

    def handle(self, request):
        path = request.path
        authorised = request.headers.get("Authorization") == f"Bearer {self.token}"
        if found := re.fullmatch(r"/files/(\d+)/download", path):
            signed = f"/signed/{found[1]}"
            place = self.storage.url + signed if authorised and signed in self.storage.files else "/login"
            return Response("", 302, {"Location": place})
        if path == "/login":
            return Response("<html>Log in</html>")
        if not authorised:
            return reply({"errors": [{"message": "Invalid access token."}]}, 401, WWW_Authenticate="Bearer")
        if path == ASSIGNMENT:
            return reply(self._assignment())
        if path == "/api/v1/courses/7/late_policy" and self.deduction:
            policy = {"late_submission_deduction_enabled": True, "late_submission_deduction": self.deduction}
            return reply({"late_policy": policy | {"late_submission_interval": "day"}})
        if found := re.fullmatch(r"/api/v1/files/(\d+)/create_success", path):
            self.uploads[int(found[1])] = self.pending[int(found[1])]
            return reply({"id": int(found[1])})
        if found := re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)(?:/comments/(\w+))?", path):
            row = next(row for row in self.rows.values() if row.id == int(found[1]))
            return reply(self._row(row, [])) if request.method == "GET" else self._write(request, row, found[2])
        return self._list(request) or reply({"errors": [{"message": "The specified resource does not exist."}]}, 404)

    def _list(self, request):
        # The address of the next page is opaque: it alone holds the query.
        query = (
            MultiDict(parse_qs(bytes.fromhex(request.args["page"]).decode()))
            if "page" in request.args
            else request.args
        )
        included, rows = query.getlist("include[]"), list(self.rows.values())
        items, show = {
            "/api/v1/courses/7/assignments": ([self._assignment(), {"id": 32, "name": "Quiz"}], dict),
            "/api/v1/courses/7/users": (rows, lambda row: self._user(row, included)),
            "/api/v1/courses/7/sections": (self._named("section"), dict),
            "/api/v1/group_categories/5/groups": (self._named("group"), dict),
            f"{ASSIGNMENT}/submissions": ([row for row in rows if row.assigned], lambda row: self._row(row, included)),
        }.get(request.path, (None, None))
        if items is None:
            return None
        start, size = int(query.get("start", 0)), min(int(query.get("per_page", 10)), self.page_size)
        headers = {}
        if start + size < len(items):
            following = urlencode(
                [*(item for item in query.items(multi=True) if item[0] != "start"), ("start", start + size)]
            )
            headers["link"] = f'<{self.url}{request.path}?page={following.encode().hex()}>; rel="next"'
        return reply([show(item) for item in items[start : start + size]], **headers)

    def _assignment(self):
        return self.settings | {"due_at": self.due and self.due.isoformat()}

    def _named(self, attribute):
        names = sorted({getattr(row, attribute) for row in self.rows.values()} - {""})
        return [{"id": _number(name), "name": name} for name in names]

    def _user(self, row, included):
        user = {"id": row.id, "name": row.name, "sis_user_id": row.student.sid, "email": row.student.email}
        optional = {"enrollments": [{"course_section_id": _number(row.section)}]}
        optional["group_ids"] = [999, _number(row.group)] if row.group else [999]  # 999 is of another category
        return user | {key: value for key, value in optional.items() if key in included}

    def _row(self, row, included):
        history = [self._version(attempt, number) for number, attempt in enumerate(row.attempts, 1)]
        history = history or [{"attempt": None, "submitted_at": None}]
        shown = history[-1] | {
            **{"user_id": row.id, "cached_due_date": row.due and row.due.isoformat(), "excused": row.excused or None},
            **{"late": self._seconds_late(row) > 0, "late_policy_status": row.status},
            "seconds_late": self._seconds_late(row) if row.attempts else 99999,
            **{"entered_score": row.entered, "score": self._score(row), "grader_id": row.grader},
            "grade_matches_current_submission": row.entered is None or row.graded_attempt == len(row.attempts),
            "posted_at": "2027-03-20T00:00:00Z" if row.posted else None,
        }
        optional = {"submission_history": history, "submission_comments": row.comments}
        return shown | {key: value for key, value in optional.items() if key in included}

    def _version(self, attempt, number):
        attachments = [
            {"id": id, "display_name": name, "size": len(attempt.files[name]),
             "url": f"{self.url}/files/{id}/download?download_frd=1&verifier={next(self.ids)}"}
            for name, id in attempt.ids.items()
        ]  # fmt: skip
        version = {"attempt": number, "submitted_at": f"{attempt.time:%Y-%m-%dT%H:%M:%SZ}"}
        return version | ({"attachments": attachments} if attachments else {})

    def _seconds_late(self, row):
        if row.status:
            return row.seconds_late if row.status == "late" else 0
        return max(0, int((row.attempts[-1].time - row.due).total_seconds())) if row.attempts and row.due else 0

    def _score(self, row):
        days = math.ceil(self._seconds_late(row) / 86400)
        lost = days * (self.deduction or 0) * self.settings["points_possible"] / 100
        return None if row.entered is None else max(0, round(row.entered - lost, 2))

    def _group(self, row):
        return [other for other in self.rows.values() if other.group == row.group] if row.group else [row]

    def _write(self, request, row, comment):
        form = request.form
        if row.closed or not row.assigned or self.settings["moderated_grading"]:
            return reply({"status": "unauthorized", "errors": [{"message": "user not authorized"}]}, 401)
        if comment == "files":
            return reply({"upload_url": f"{self.storage.url}/upload", "upload_params": {"key": "k", "policy": "p"}})
        if request.method == "DELETE":
            row.comments = [each for each in row.comments if each["id"] != int(comment)]
            return reply({})
        if "submission[posted_grade]" in form:
            together = [row] if self.settings["grade_group_students_individually"] else self._group(row)
            for member in together:
                if member is row or not member.excused:
                    self._grade(member, form)
            row = together[0]  # so a comment in the same request reaches the wrong member
        if "comment[text_comment]" in form:
            files = [int(id) for id in form.getlist("comment[file_ids][]")]
            assert set(files) <= self.uploads.keys()
            added = {
                "id": next(self.ids),
                "author_id": TEACHER,
                "comment": form["comment[text_comment]"],
                "files": files,
            }
            for member in self._group(row) if form.get("comment[group_comment]") == "true" else [row]:
                member.comments.append(added)
        return reply(self._row(row, []))

    def _grade(self, row, form):
        text, kind = form["submission[posted_grade]"], self.settings["grading_type"]
        mark = float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else None
        if kind == "not_graded" or (kind == "pass_fail" and mark not in (0, self.settings["points_possible"])):
            mark = None
        if kind == "gpa_scale" and mark and mark <= 4 and form.get("prefer_points_over_scheme") != "true":
            mark *= self.settings["points_possible"] / 4  # taken for the name of a grade
        row.entered, row.grader, row.graded_attempt, row.excused = mark, TEACHER, len(row.attempts), False
        row.status = form.get("submission[late_policy_status]", row.status)
        row.posted |= not self.settings["post_manually"]

    def _store(self, request):
        body = request.get_data()
        if dict(request.form) != {"key": "k", "policy": "p"} or body.index(b'name="file"') < body.index(
            b'name="policy"'
        ):
            return Response("Bad upload", 400)
        self.pending[id := next(self.ids)] = request.files["file"].read()
        return Response("", 302, {"Location": f"{self.url}/api/v1/files/{id}/create_success"})


def _number(name):
    return int.from_bytes(name.encode()) % 1_000_003
