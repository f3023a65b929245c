"""One assignment's output files: the pages, grades.csv, the report and the uploads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec import Struct

from optgrade import lms
from optgrade.gradebook.format_1 import OLD_UPLOADS
from optgrade.gradebook.marks import Marks, full_result
from optgrade.gradebook.rules import Marking
from optgrade.model.decisions import Kind, without_drafts
from optgrade.model.keys import digest
from optgrade.model.marks import Mark, Reported
from optgrade.model.policy import Policy
from optgrade.model.results import Result
from optgrade.outputs import Outputs
from optgrade.pages import feedback, tables
from optgrade.pages.overview import Overview
from optgrade.pages.rendering import file_names, version
from optgrade.services.matching import Matched
from optgrade.services.moves import Move, departure, find_move
from optgrade.services.term import Term
from optgrade.services.uploading import remember_uploaded, upload_mark, uploaded_scores

GRADES, REPORT = "grades.csv", "report.html"
UPLOAD = "upload"  # the setting that holds an assignment's Upload
OLD_PAGE = b"<!doctype html><!--optgrade "  # how the pages of a gradebook of format 1 began


class Upload(Struct, frozen=True):
    """What is in upload/, as it was last written."""

    files: list[str] = []
    notes: list[str] = []
    before: dict[str, float | None] = {}  # by student: their mark in the LMS's export
    after: dict[str, float] = {}  # and in the grade file


@dataclass
class Report:
    """How an assignment stands."""

    overview: Overview
    folder: Path
    moves: list[Move] = field(default_factory=list)
    upload_notes: list[str] = field(default_factory=list)


def old_outputs(term: Term, name: str) -> Iterator[str]:
    """The files that were written from a gradebook of format 1, which kept no list of them."""
    uploads = term.book.setting(name, OLD_UPLOADS, list[str])
    if uploads is None:
        return
    yield from (GRADES, REPORT, *(f"upload/{file}" for file in uploads))
    for subfolder in ("feedback", "code", "public"):
        for path in (term.outputs(name) / subfolder).glob("*.html"):
            with path.open("rb") as file:
                if file.read(len(OLD_PAGE)) == OLD_PAGE:
                    yield f"{subfolder}/{path.name}"


class AssignmentFiles:
    """One assignment's marks, and the files made of them."""

    def __init__(self, term: Term, name: str) -> None:
        self.term, self.book, self.name = term, term.book, name
        self.log = without_drafts(term.book.decisions(name))
        self.before = term.book.reported(name)
        self._read_marks()

    def _read_marks(self) -> None:
        marks = Marks(self.book, self.name)
        self.policy = marks.policy
        self.marks: list[Mark] = []
        self.now: list[Reported] = []
        shown = digest(self.policy.term, self.policy.title, self.policy.points, self.policy.manual, self.policy.zone)
        for marking in marks.markings():
            participant, mark = marking.participant, marks.mark(marking)
            self.marks.append(mark)
            self.now.append(
                Reported(
                    key=mark.student,
                    total=mark.total,
                    result=mark.result,
                    student=participant.student,
                    status=mark.status,
                    slip_days=mark.slip_days,
                    history=tuple(_history(marking, mark)),
                    made_from=digest(mark, shown),
                )
            )

    def are_current(self) -> bool:
        """Files that were written from a gradebook of format 1 are current while their totals are."""
        if not (self.term.outputs(self.name) / GRADES).exists() or len(self.before) != len(self.now):
            return False
        for now in self.now:
            before = self.before.get(now.key)
            if before is None or before.total != now.total or before.made_from not in ("", now.made_from):
                return False
        return True

    def remember(self) -> None:
        if self.before != {reported.key: reported for reported in self.now}:
            self.book.set_reported(self.name, self.now)

    def slip_days_moved(self) -> bool:
        def spent(marks: Iterable[Reported]) -> dict[int, int]:
            return {mark.student: mark.slip_days for mark in marks if mark.slip_days}

        return spent(self.before.values()) != spent(self.now)

    def write(self, outputs: Outputs | None, matched: Matched) -> Report:
        """Without `outputs`, it only finds what would be written."""
        pages = file_names(mark.student for mark in self.marks)
        overview = Overview(self.policy, Marks(self.book, self.name).loose_ends(), self.log)
        report = Report(overview, self.term.outputs(self.name))
        public = self._has_public_pages()
        for mark, reported in zip(self.marks, self.now, strict=True):
            result = self._result(mark)
            if result is None:
                self._read_marks()
                return self.write(outputs, matched)
            overview.add(mark, result, pages[mark.student])
            before = self.before.get(mark.student)
            if before and (move := find_move(self.book, before, mark, result)):
                report.moves.append(move)
            if outputs:
                made_from = digest(reported.made_from, version())
                for subfolder, render in _renderers(result, public).items():
                    page = f"{subfolder}/{pages[mark.student]}"
                    if not outputs.keep(page, made_from):
                        outputs.write(page, render(mark, result, self.policy), made_from)
        report.moves += filter(None, (departure(self.before[key]) for key in sorted(self.before.keys() - pages.keys())))
        if outputs:
            outputs.write(GRADES, tables.assignment_table(self.marks, self.policy))
            outputs.write(REPORT, overview.page())
            report.upload_notes = self._write_uploads(outputs, matched, pages)
        self.book.set(self.name, OLD_UPLOADS, None)
        return report

    def _has_public_pages(self) -> bool:
        if any(name.startswith("public/") for name in old_outputs(self.term, self.name)):
            self.book.set(self.name, "public", True)
        return bool(self.book.setting(self.name, "public", bool))

    def _result(self, mark: Mark) -> Result | None:
        """None if it turns out to be damaged, after which the student's mark is another."""
        result = full_result(self.book, mark)
        if result is None and mark.result:
            self.book.submissions.mark_damaged(mark.result)
        return result

    def _write_uploads(self, outputs: Outputs, matched: Matched, pages: dict[str, str]) -> list[str]:
        policy, marks = self.policy, []
        uploaded = uploaded_scores(self.book, self.name)
        for mark in self.marks:
            if match := matched.matches.get(mark.student):
                page = partial(outputs.path(f"feedback/{pages[mark.student]}").read_text, "utf-8")
                marks.append(upload_mark(self.book, mark, match, policy, uploaded, page))
        uploads = lms.build_uploads(
            matched.roster, marks, assignment=self.name, title=policy.title, out_of=policy.out_of, column=matched.column
        )
        for name, write in uploads.files.items():
            with outputs.open(f"upload/{name}") as file:
                write(file)
        remember_uploaded(self.book, self.name, uploads.scores)
        self.book.set(self.name, UPLOAD, Upload(list(uploads.files), uploads.notes, uploads.before, uploads.scores))
        return uploads.notes


def _renderers(result: Result, public: bool) -> dict[str, Callable[[Mark, Result, Policy], str]]:
    renderers: dict[str, Callable[[Mark, Result, Policy], str]] = {"feedback": feedback.feedback_page}
    if result.code or result.written:
        renderers["code"] = feedback.code_page
    if public:
        renderers["public"] = feedback.public_page
    return renderers


def _history(marking: Marking, mark: Mark) -> Iterator[str]:
    """In words, where there is more to say than the mark."""
    if len(marking.history) > 1:
        for number, stored in enumerate(reversed(marking.history), 1):
            when = marking.policy.local(stored.submission.submitted)
            score = stored.summary and stored.summary.total
            outcome = "no mark" if score is None else f"scored {score:g}"
            counts = ", and counts" if stored is marking.stored else ""
            yield f"Submission {number}{f' ({when})' if when else ''}: {outcome}{counts}."
    if lateness := feedback.lateness(mark, marking.policy):
        yield lateness
    yield from (f"Held: {hold.reason}" for hold in mark.holds)
    for decision in without_drafts(marking.log):
        if decision.kind is Kind.WITHDRAWAL and marking.participant.submitter not in (None, decision.student):
            continue  # it names a submitter, and a Moodle group may have a student's number
        if decision.student or (decision.kind is Kind.EXTENSION and marking.participant.is_in(decision.subject)):
            yield decision.describe(marking.policy)
