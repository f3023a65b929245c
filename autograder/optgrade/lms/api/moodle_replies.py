"""The parts of Moodle's replies that are used, under Moodle's own names. Times are Unix seconds, and 0 is none."""

from msgspec import Struct


class Error(Struct):
    errorcode: str = ""
    message: str = ""
    error: str = ""


class Notice(Struct):
    """What a call that takes a list of ids gives in place of an error."""

    warningcode: str | int = ""
    message: str = ""


class Config(Struct):
    subtype: str
    plugin: str
    name: str
    value: str | int | None = None


class Assignment(Struct):
    id: int
    name: str
    duedate: int = 0
    grade: float = 0
    teamsubmission: bool = False
    blindmarking: bool = False
    revealidentities: bool = False
    markingworkflow: bool = False
    markinganonymous: bool = False
    gradepenalty: bool = False
    attemptreopenmethod: str = "none"
    maxattempts: int = -1
    configs: list[Config] = []

    def takes_feedback(self, plugin: str) -> bool:
        wanted = ("assignfeedback", plugin, "enabled", "1")
        return any((each.subtype, each.plugin, each.name, str(each.value)) == wanted for each in self.configs)


class Course(Struct):
    assignments: list[Assignment] = []


class Courses(Struct):
    courses: list[Course]
    warnings: list[Notice] = []


class Group(Struct):
    id: int
    name: str


class Participant(Struct):
    id: int
    fullname: str = ""
    email: str | None = None
    idnumber: str | None = None
    username: str | None = None
    groups: list[Group] = []
    groupid: int | None = None
    groupname: str | None = None
    duedate: int = 0  # from get_participant alone


class File(Struct):
    filename: str
    fileurl: str
    filesize: int
    filepath: str = "/"
    timemodified: int = 0


class FileArea(Struct):
    area: str = ""
    files: list[File] = []


class EditorField(Struct):
    text: str | None = None


class Plugin(Struct):
    type: str
    fileareas: list[FileArea] = []
    editorfields: list[EditorField] = []


class Content(Struct, kw_only=True):
    """What a student or a marker gave, by plugin."""

    plugins: list[Plugin] = []

    def files(self) -> list[File]:
        areas = [area for plugin in self.plugins if plugin.type == "file" for area in plugin.fileareas]
        return [file for area in areas for file in area.files]

    def text(self, kind: str) -> str:
        fields = [field for plugin in self.plugins if plugin.type == kind for field in plugin.editorfields]
        return "".join(field.text or "" for field in fields)


class Submission(Content):
    userid: int = 0
    groupid: int = 0
    attemptnumber: int = 0
    status: str = "new"
    timemodified: int = 0


class Grade(Struct):
    userid: int = 0
    attemptnumber: int = 0
    grade: str | float | None = None
    timemodified: int = 0

    @property
    def mark(self) -> float | None:
        mark = -1.0 if self.grade is None or self.grade == "" else float(self.grade)
        return mark if mark >= 0 else None


class Flags(Struct):
    userid: int = 0
    extensionduedate: int = 0
    workflowstate: str | None = None


class Rows(Struct):
    """Each call fills one of these."""

    submissions: list[Submission] = []
    grades: list[Grade] = []
    userflags: list[Flags] = []


class Listing(Struct):
    assignments: list[Rows]
    warnings: list[Notice] = []


class PreviousAttempt(Struct):
    attemptnumber: int
    submission: Submission | None = None
    grade: Grade | None = None


class Status(Struct):
    previousattempts: list[PreviousAttempt] = []
    feedback: Content | None = None


class Uploaded(Struct):
    itemid: int = 0
    error: str = ""
