"""The parts of Canvas's replies that are used, under Canvas's own names."""

from datetime import datetime
from typing import Any

from msgspec import Struct


class Assignment(Struct):
    id: int
    name: str
    due_at: datetime | None = None
    points_possible: float | None = None
    grading_type: str = "points"
    published: bool = True
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = None
    post_manually: bool = False
    anonymize_students: bool | None = False
    moderated_grading: bool | None = False
    grades_published: bool = False


class Named(Struct):
    """A section or a group."""

    id: int
    name: str


class Enrollment(Struct):
    course_section_id: int | None = None


class User(Struct):
    id: int
    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None
    email: str | None = None
    group_ids: list[int] = []
    enrollments: list[Enrollment] = []


class Attachment(Struct):
    id: int
    display_name: str = ""
    size: int | None = None
    url: str = ""


class Version(Struct):
    """One attempt."""

    attempt: int | None = None
    submitted_at: datetime | None = None
    attachments: list[Attachment] = []
    body: str | None = None


class Comment(Struct):
    id: int
    author_id: int | None = None
    comment: str | None = None


class Submission(Version, kw_only=True):
    user_id: int
    cached_due_date: datetime | None = None
    late: bool = False
    seconds_late: float = 0
    late_policy_status: str | None = None
    excused: bool | None = None
    entered_score: float | None = None
    score: float | None = None
    grader_id: int | None = None
    grade_matches_current_submission: bool | None = True
    posted_at: datetime | None = None
    submission_history: list[Version] = []
    submission_comments: list[Comment] = []

    @property
    def mark_is_stale(self) -> bool:
        return self.grade_matches_current_submission is False

    @property
    def mark(self) -> float | None:
        """Before any deduction for lateness."""
        if self.mark_is_stale and self.grader_id is None:  # the course's policy gave it while the work was missing
            return None
        return self.score if self.entered_score is None else self.entered_score


class LatePolicy(Struct):
    late_submission_deduction_enabled: bool = False


class Upload(Struct):
    upload_url: str
    upload_params: dict[str, Any] = {}
