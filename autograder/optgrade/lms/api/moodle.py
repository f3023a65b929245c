"""Moodle's web service for the Assignment activity."""

import html
import re
import threading
from datetime import UTC, datetime
from types import NoneType

from msgspec.structs import replace

from optgrade.lms.api import moodle_replies as replies
from optgrade.lms.api.connection import Connection
from optgrade.lms.api.moodle_service import WebService
from optgrade.lms.api.parallel import in_parallel
from optgrade.lms.api.records import FEEDBACK_FILE, SIGNATURE, Assignment, Attempt, Deduction, File, Student, Update
from optgrade.lms.moodle_status import DRAFT, WITHDRAWN

PAGE = 500
HEADING = "Feedback from the autograder"
OUR_COMMENT = re.compile(rf"(?:<p>)?{HEADING}.*{SIGNATURE}(?:</p>)?", re.S)
UNMARKED = ("", "notmarked", "inmarking")
UNLIMITED = -1
SLOW_SAVE = 5  # seconds by which a grade's time may precede the moment that it can be read


class Moodle:
    def __init__(self, connection: Connection, course: int) -> None:
        self._connection, self._course = connection, course
        self._service = WebService(connection)
        self._details: dict[int, replies.Assignment] = {}
        self._participants: dict[int, list[replies.Participant]] = {}
        # By user, as `students` last found them:
        self._flags: dict[int, replies.Flags] = {}
        self._grades: dict[int, replies.Grade] = {}
        self._last_graded = 0  # the latest time among those grades, by Moodle's clock
        self._noting = threading.Lock()

    def assignments(self) -> list[Assignment]:
        if not self._details:
            found = self._service.call("get_assignments", replies.Courses, {"courseids[0]": self._course})
            if not found.courses:
                self._service.raise_warnings(found.warnings, f"course {self._course}")
            self._details = {each.id: each for course in found.courses for each in course.assignments}
        return [_assignment(details) for details in self._details.values()]

    def assignment(self, id: int) -> Assignment | None:
        return next((each for each in self.assignments() if each.id == id), None)

    def students(self, assignment: Assignment) -> list[Student]:
        details = self._details[assignment.id]
        if assignment.id not in self._participants:
            self._participants[assignment.id] = self._list_participants(assignment.id)
        participants = self._participants[assignment.id]
        functions = ("get_submissions", "get_grades", "get_user_flags")
        rows = dict(in_parallel(lambda function: self._service.rows(function, assignment.id), functions))
        self._grades = {}
        self._note_grades(rows["get_grades"].grades)
        self._flags = {flags.userid: flags for flags in rows["get_user_flags"].userflags}
        submissions = {(each.userid, each.groupid): each for each in rows["get_submissions"].submissions}

        def student(participant: replies.Participant) -> Student:
            owner = (0, participant.groupid or 0) if details.teamsubmission else (participant.id, 0)
            return self._student(participant, submissions.get(owner, replies.Submission()), details)

        return sorted((each for _, each in in_parallel(student, participants)), key=lambda each: int(each.id))

    def reread(self, assignment: Assignment, student: Student) -> Student:
        """No call gives one student's mark while it is held back, so this asks for all that have just changed."""
        since = max(0, self._last_graded - SLOW_SAVE)
        self._note_grades(self._service.rows("get_grades", assignment.id, since=since).grades)
        grade = self._grades.get(int(student.id))
        if grade is None or grade.attemptnumber != student.attempt_number:
            return student
        return replace(student, mark=grade.mark)

    def deadline(self, assignment: Assignment, student: Student) -> datetime | None:
        if student.due:  # an extension, which replaces any other
            return student.due
        arguments = {"assignid": assignment.id, "userid": student.id}
        return _time(self._service.call("get_participant", replies.Participant, arguments).duedate)

    def download(self, file: File) -> bytes:
        return self._connection.download(file, query={"token": self._connection.token})

    def send(self, assignment: Assignment, update: Update) -> None:
        """A save replaces the comment and all feedback files, so what staff put there is sent again with ours."""
        details, user = self._details[assignment.id], int(update.student.id)
        there = replies.Content()
        if user in self._grades:
            there = self._status(assignment.id, user).feedback or there
        if not update.send_mark and update.feedback.signature in there.text("comments"):
            return  # each save notifies the student
        grade: dict[str, object] = {
            "[userid]": user,
            "[grade]": f"{update.mark:.2f}",
            "[attemptnumber]": update.student.attempt_number,
            "[addattempt]": 0,
            "[workflowstate]": self._workflow_state(user) if details.markingworkflow else "",
        }
        if details.takes_feedback("file"):
            grade["[plugindata][files_filemanager]"] = self._upload(update.feedback.page(), there)
        if details.takes_feedback("comments"):
            by_staff = OUR_COMMENT.sub("", there.text("comments"))
            grade["[plugindata][assignfeedbackcomments_editor][text]"] = by_staff + _comment(update, details)
            grade["[plugindata][assignfeedbackcomments_editor][format]"] = 1
        form = {f"grades[0]{field}": value for field, value in grade.items()}
        self._service.call(
            "save_grades", NoneType, {"assignmentid": details.id, "applytoall": 0} | form, repeatable=False
        )

    def _note_grades(self, grades: list[replies.Grade]) -> None:
        with self._noting:
            for grade in grades:
                known = self._grades.get(grade.userid, grade)
                if grade.timemodified >= known.timemodified:  # replies may overtake each other
                    self._grades[grade.userid] = grade
                self._last_graded = max(self._last_graded, grade.timemodified)

    def _upload(self, page: str, there: replies.Content) -> int:
        area = self._service.upload(FEEDBACK_FILE, page.encode())
        for file in there.files():
            if file.filename != FEEDBACK_FILE:
                self._service.upload(file.filename, self.download(_file(file, 0)), area=area, folder=file.filepath)
        return area

    def _workflow_state(self, user: int) -> str:
        """Any other state would withdraw a released mark, or release one that staff hold back."""
        state = self._flags.get(user, replies.Flags()).workflowstate or ""
        return "readyforreview" if state in UNMARKED else state

    def _list_participants(self, assignment: int) -> list[replies.Participant]:
        found: dict[int, replies.Participant] = {}
        while True:
            arguments = {"assignid": assignment, "groupid": 0, "filter": "", "skip": len(found), "limit": PAGE}
            page = self._service.call("list_participants", list[replies.Participant], arguments)
            new = {each.id: each for each in page if each.id not in found}
            found |= new
            if len(new) < PAGE:
                return list(found.values())

    def _status(self, assignment: int, user: int) -> replies.Status:
        return self._service.call("get_submission_status", replies.Status, {"assignid": assignment, "userid": user})

    def _student(self, who: replies.Participant, latest: replies.Submission, details: replies.Assignment) -> Student:
        # The lists have the latest attempt alone.
        previous = self._status(details.id, who.id).previousattempts if latest.attemptnumber else []
        grades = {each.attemptnumber: each.grade for each in previous}
        if grade := self._grades.get(who.id):
            grades[grade.attemptnumber] = grade
        submissions = {each.attemptnumber: each.submission for each in previous} | {latest.attemptnumber: latest}
        attempts = {number: _attempt(each) for number, each in sorted(submissions.items()) if each}
        with_files = {number: attempt for number, attempt in attempts.items() if attempt.files}
        handed_in = {number: attempt for number, attempt in with_files.items() if attempt.submitted}
        number = max(handed_in or with_files, default=latest.attemptnumber)
        flags = self._flags.get(who.id, replies.Flags())
        held_back = details.markingworkflow and flags.workflowstate != "released"
        blind = details.blindmarking and not details.revealidentities and not details.markinganonymous
        attempts_remain = details.maxattempts == UNLIMITED or latest.attemptnumber + 1 < details.maxattempts
        return replace(
            _person(who, details),
            attempts=tuple((handed_in or with_files).values()),
            attempt_number=number,
            due=_time(flags.extensionduedate),
            holds=() if handed_in else (DRAFT if with_files else WITHDRAWN,),
            mark=(grades.get(number) or replies.Grade()).mark,
            feedback_unseen=held_back and number in grades,
            visible=not blind and not held_back,
            deduction=Deduction.FIXED if details.gradepenalty else Deduction.NONE,
            reopened=number < latest.attemptnumber,
            mark_reopens=attempts_remain and details.attemptreopenmethod in ("automatic", "untilpass"),
        )


def _assignment(details: replies.Assignment) -> Assignment:
    anonymous = details.blindmarking and not details.revealidentities
    steps = ["release the marks"] if details.markingworkflow else []
    steps += ["reveal the names"] if anonymous and not details.markinganonymous else []
    return Assignment(
        details.id,
        html.unescape(details.name),
        details.grade,
        _time(details.duedate),
        anonymous=anonymous,
        capped=True,
        takes_feedback=details.takes_feedback("file") or details.takes_feedback("comments"),
        refusal="" if details.grade > 0 else "it has a scale, or no grade. Set its grade type to Point",
        hidden_until=f"you {' and '.join(steps)} in Moodle",
    )


def _person(who: replies.Participant, details: replies.Assignment) -> Student:
    """Moodle has no sections: a group that is not the student's team stands for one."""
    groups = {group.id: html.unescape(group.name) for group in who.groups}
    student = Student(str(who.id), who.fullname, tuple(filter(None, (who.email, who.idnumber, who.username))))
    if details.teamsubmission:
        team = who.groupid or 0  # those in no group share one submission
        name = groups.pop(team, html.unescape(who.groupname or "")) or f"Group {team}"
        student = replace(student, group_id=str(team), group=name)
    return replace(student, section=" and ".join(sorted(groups.values())))


def _attempt(submission: replies.Submission) -> Attempt:
    files = [_file(file, submission.timemodified) for file in submission.files()]
    if text := submission.text("onlinetext"):
        files.append(File.typed("onlinetext.html", text))
    return Attempt(_time(submission.timemodified) if submission.status == "submitted" else None, tuple(files))


def _file(file: replies.File, saved: int) -> File:
    name = f"{file.filepath}{file.filename}".lstrip("/")
    return File(f"{file.fileurl} {file.filesize} {file.timemodified or saved}", name, file.filesize, file.fileurl)


def _comment(update: Update, details: replies.Assignment) -> str:
    if details.takes_feedback("file"):
        return f"<p>{HEADING} is in {FEEDBACK_FILE}. {update.feedback.signature}</p>"
    return f"<p>{HEADING}</p><pre>{html.escape(update.feedback.text())}</pre><p>{update.feedback.signature}</p>"


def _time(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
