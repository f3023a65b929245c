"""A stand-in for Moodle, with one course (7) and one assignment (31), and the traps of the real web service."""

import html
import re
from dataclasses import dataclass, field
from datetime import datetime

from werkzeug.wrappers import Response

from tests.lms.stand_ins.server import TOKEN, Attempt, Server, Storage, reply

GRADE_KEYS = {"userid", "grade", "attemptnumber", "addattempt", "workflowstate"}
COMMENT, FILES = "plugindata][assignfeedbackcomments_editor", "plugindata][files_filemanager"
KEYS = {  # each function's required keys, and its optional ones
    "get_assignments": ("", r"courseids\[\d+\]"),
    "list_participants": ("assignid groupid filter", "skip|limit"),
    "get_submissions": ("assignmentids[0]", ""),
    "get_grades": ("assignmentids[0]", "since"),
    "get_user_flags": ("assignmentids[0]", ""),
    "get_participant": ("assignid userid", ""),
    "get_submission_status": ("assignid userid", ""),
    "save_grades": ("assignmentid applytoall", r"grades\[\d+\]\[.*\]"),
}


@dataclass
class Grade:
    mark: float = -1
    comment: str = ""
    files: dict = field(default_factory=dict)
    modified: int = 0


@dataclass
class User:
    id: int
    student: object
    due: datetime | None
    attempts: list = field(default_factory=list)  # a team's members share one list
    grades: dict = field(default_factory=dict)  # by attempt
    team: str = ""
    section: str = "A"
    extension: datetime | None = None
    state: str = ""
    grade_locked: bool = False
    filtered_out: bool = False
    notified: int = 0


def error(code, message="Something is wrong"):
    return reply({"exception": "moodle_exception", "errorcode": code, "message": message})


class Moodle(Server):
    kind = "moodle"
    MARK = FEEDBACK = "save_grades"
    DOWNLOAD, WRITES = "pluginfile", "save_grades|upload"

    def __init__(self, due):
        super().__init__()
        self.due, self.rows, self.token = due, {}, TOKEN
        self.settings = {"id": 31, "cmid": 204, "name": "Lab 1", "grade": 20, "teamsubmission": 0, "blindmarking": 0}
        self.settings |= {
            "revealidentities": 0,
            "markingworkflow": 0,
            "attemptreopenmethod": "manual",
            "maxattempts": -1,
        }
        self.plugins, self.drafts, self.teams = ["comments", "file"], {}, {"": 0}
        self.storage = Storage()

    def close(self):
        super().close()
        self.storage.close()

    # What staff and students do in the browser

    def enrol(self, student):
        self.rows[student.login] = User(40 + student.number, student, self.due)

    def team(self, name, *logins):
        self.settings["teamsubmission"], self.teams[name], shared = 1, 41 + len(self.teams), []
        for login in logins:
            self.rows[login].team, self.rows[login].attempts = name, shared

    def hand_in(self, login, files, time, status="submitted"):
        attempts = self.rows[login].attempts
        attempts[-1:] = [Attempt(files, time, status, {name: self._keep(content) for name, content in files.items()})]

    def reopen(self, login, time):
        self.rows[login].attempts.append(Attempt({}, time, "reopened"))

    def set_deadline(self, login, due):
        self.rows[login].due = due

    def grade_of(self, login):
        user = self.rows[login]
        return user.grades.setdefault(max(len(user.attempts) - 1, 0), Grade())

    def mark_by_hand(self, login, mark):
        grade = self.grade_of(login)
        grade.mark, grade.modified = mark, self._now()

    def throttled(self):
        return Response("Too many requests", 429)

    def marks(self):
        """Those of the latest attempts: no other reaches the gradebook."""
        latest = {login: user.grades.get(max(len(user.attempts) - 1, 0)) for login, user in self.rows.items()}
        return {login: grade.mark for login, grade in latest.items() if grade and grade.mark >= 0}

    def feedback(self, login):
        files = [item for grade in self.rows[login].grades.values() for item in grade.files.items()]
        return [self.storage.files[f"/{id}"].decode() for name, id in files if name.endswith(".html")]

    # The web service

    def name(self, request):
        return request.form.get("wsfunction", super().name(request))

    def handle(self, request):
        if request.path != "/webservice/rest/server.php":
            if request.values.get("token") != self.token:
                return reply({"error": "Invalid token - token not found", "errorcode": "invalidtoken"})
            return self._upload(request) if request.path == "/webservice/upload.php" else self._download(request)
        form = request.form.to_dict()
        if (token := form.pop("wstoken", "")) != self.token:
            return error("accessexception", f"Access control exception: the token {token} has expired")
        function = form.pop("wsfunction").removeprefix("mod_assign_")
        assert form.pop("moodlewsrestformat") == "json"
        required, optional = KEYS[function][0].split(), KEYS[function][1]
        if set(required) - form.keys() or any(key not in required and not re.fullmatch(optional, key) for key in form):
            return error("invalidparameter")
        answer = getattr(self, f"_{function}")(form)
        return answer if isinstance(answer, Response) else reply(answer)

    def _get_assignments(self, form):
        if form.get("courseids[0]", "7") != "7":
            return {"courses": [], "warnings": [{"item": "course", "warningcode": "2", "message": "Not enrolled"}]}
        configs = [
            {"subtype": "assignfeedback", "plugin": each, "name": "enabled", "value": "1"} for each in self.plugins
        ]
        ours = self.settings | {"duedate": _seconds(self.due), "configs": configs}
        return {"courses": [{"id": 7, "assignments": [ours, {"id": 32, "name": "Quiz"}]}], "warnings": []}

    def _list_participants(self, form):
        start = int(form.get("skip", 0))
        users = list(self.rows.values())[start : start + (int(form.get("limit", 0)) or len(self.rows))]
        return [self._participant(user) for user in users]

    def _participant(self, user):
        team = {"groupid": self.teams[user.team]} if user.team else {}
        if self.settings["blindmarking"] and not self.settings["revealidentities"]:
            return {"id": user.id, "fullname": f"Participant {user.student.moodle_id}", **team}
        groups = [{"id": 900, "name": user.section}]
        groups += [{"id": self.teams[user.team], "name": html.escape(user.team)}] if user.team else []
        return {"id": user.id, "fullname": user.student.name, "email": user.student.email, "groups": groups, **team}

    def _get_participant(self, form):
        user = self._user(form["userid"])
        return error("userisfilteredout") if user.filtered_out else {"id": user.id, "duedate": _seconds(user.due)}

    def _get_submissions(self, form):
        rows = {}
        for user in self.rows.values():
            if user.attempts:
                row = self._submission(user.attempts[-1], len(user.attempts) - 1)
                rows[user.id, 0] = row | {"userid": user.id, "groupid": 0}
                if self.settings["teamsubmission"]:  # the files are on the team's row alone
                    rows[user.id, 0]["plugins"] = []
                    rows[0, user.team] = row | {"userid": 0, "groupid": self.teams[user.team]}
        return _listing("submissions", list(rows.values()))

    def _submission(self, attempt, number):
        plugin = {"type": "file", "fileareas": [{"area": "submission_files", "files": self._files(attempt.ids)}]}
        return {
            "attemptnumber": number,
            "status": attempt.status,
            "timemodified": _seconds(attempt.time),
            "plugins": [plugin],
        }

    def _files(self, ids):
        return [
            {"filename": name, "filepath": "/", "filesize": len(self.storage.files.get(f"/{id}", b"gone")),
             "fileurl": f"{self.url}/webservice/pluginfile.php/{id}/file"}
            for name, id in ids.items()
        ]  # fmt: skip

    def _get_grades(self, form):
        latest = [(user, max(len(user.attempts) - 1, 0)) for user in self.rows.values()]
        grades = [_grade(user, number) for user, number in latest if number in user.grades]
        return _listing("grades", [grade for grade in grades if grade["timemodified"] >= int(form.get("since", 0))])

    def _get_user_flags(self, form):
        flagged = [user for user in self.rows.values() if user.extension or user.state]
        rows = [{"userid": u.id, "extensionduedate": _seconds(u.extension), "workflowstate": u.state} for u in flagged]
        return _listing("userflags", rows)

    def _get_submission_status(self, form):
        user, status = self._user(form["userid"]), {}
        for number, attempt in reversed(list(enumerate(user.attempts[:-1]))):
            previous = {"attemptnumber": number, "submission": self._submission(attempt, number)}
            previous |= {"grade": _grade(user, number)} if number in user.grades else {}
            status.setdefault("previousattempts", []).append(previous)
        grade = user.grades.get(max(len(user.attempts) - 1, 0))
        if grade and (not self.settings["markingworkflow"] or user.state == "released"):
            comments = {"type": "comments", "editorfields": [{"name": "comments", "text": grade.comment}]}
            files = {"type": "file", "fileareas": [{"area": "feedback_files", "files": self._files(grade.files)}]}
            status["feedback"] = {"plugins": [comments, files]}
        return status

    def _save_grades(self, form):
        given = {key.removeprefix("grades[0][").removesuffix("]"): value for key, value in form.items()}
        if GRADE_KEYS - given.keys() or ("comments" in self.plugins and f"{COMMENT}][text" not in given):
            return error("invalidparameter")
        if FILES in given and "file" not in self.plugins:
            return error("invalidparameter")
        user, number = self._user(given["userid"]), int(given["attemptnumber"])
        latest = max(len(user.attempts) - 1, 0)
        team = [each for each in self.rows.values() if user.team and each.team == user.team]
        for member in team if form["applytoall"] == "1" else [user]:
            grade = member.grades.setdefault(latest if number < 0 else number, Grade())
            if not member.grade_locked and -1 <= float(given["grade"]) <= self.settings["grade"]:
                grade.mark = float(given["grade"])
            grade.comment = given.get(f"{COMMENT}][text", grade.comment)
            grade.files = self.drafts[int(given[FILES])] if FILES in given else grade.files
            grade.modified = self._now()
            member.state = given["workflowstate"]
            member.notified += 1
        if given["addattempt"] == "1" or self.settings["attemptreopenmethod"] == "automatic":
            self.reopen(user.student.login, datetime.now().astimezone())
        return None

    def _upload(self, request):
        area = int(request.form["itemid"]) or next(self.ids)
        (file,) = request.files.values()
        if file.filename in self.drafts.setdefault(area, {}):
            return reply([{"filename": file.filename, "errortype": "filenameexist", "error": "File exists"}])
        self.drafts[area][file.filename] = self._keep(file.read())
        return reply([{"itemid": area, "filename": file.filename}])

    def _download(self, request):
        stored = f"/{request.path.split('/')[3]}"
        if stored not in self.storage.files:
            return reply({"error": "Sorry, the requested file could not be found", "errorcode": "filenotfound"})
        return Response("", 302, {"Location": self.storage.url + stored})

    def _now(self):
        """The site's own clock, on which no two saves share a second."""
        return next(self.ids)

    def _keep(self, content):
        self.storage.files[f"/{(id := next(self.ids))}"] = content
        return id

    def _user(self, id):
        return next(user for user in self.rows.values() if user.id == int(id))


def _listing(key, rows):
    if not rows:
        return {"assignments": [], "warnings": [{"item": "assignment", "warningcode": "3", "message": "None found"}]}
    return {"assignments": [{"assignmentid": 31, key: rows}], "warnings": []}


def _grade(user, number):
    grade = user.grades[number]
    given = {"grade": f"{grade.mark:.5f}", "grader": 12, "timemodified": grade.modified}
    return {"userid": user.id, "attemptnumber": number} | given


def _seconds(time):
    return int(time.timestamp()) if time else 0
