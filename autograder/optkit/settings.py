"""What an assignment asks for. The grader and a student's own checks read the same records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 5  # for one exercise's public checks, and again for its hidden ones
    load_seconds: float = 10  # for a file's top-level code
    wall_seconds: float = 120  # for a whole submission
    memory_mb: float = 384
    value_mb: float = 32  # one argument, or one returned value
    scratch_mb: float = 8
    threads: float = 64
    search_cases: float = 1000  # that the repair search may run for one exercise; 0 turns it off
    file_mb: float = 64
    archive_mb: float = 128
    archive_files: float = 2000
    archive_depth: float = 3


@dataclass(frozen=True)
class Exercise:
    points: float
    builds_on: tuple[str, ...] = ()
    manual: bool = False  # marked by hand
    public_percent: float = 20  # of the points, where there are both public and hidden checks
    forbid: tuple[str, ...] = ()  # dotted names of libraries and functions, and the word "loops"
    require: tuple[str, ...] = ()  # functions that the answer must call
    in_place: bool = False  # the answer is meant to change its arguments


@dataclass(frozen=True)
class Notebook:
    """One of the files that a student works in. Each runs in a namespace of its own."""

    name: str  # without its extension
    given: tuple[str, ...]  # the code cells of the stub
    exercises: tuple[str, ...]
    values: tuple[str, ...] = ()  # the exercises whose answer is a value, and not a function or a class
    before_each_cell: str = ""  # code, such as otter's seeding, that an imported assignment's marks depend on
