"""Each promise of the sandbox, on each route, through the real command.

A submission tries one thing and then answers rightly, so its mark says whether the thing worked. The same
submissions under --no-sandbox show that each attempt would work if nothing stopped it.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from textwrap import indent

import psutil
import pytest

from optgrade.sandbox.filesystem import without
from tests.support import RIGHT, ROOT, VARIANCE, edit, grades, optgrade, write_all

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="this route is for root")
ROUTES = {
    "root": pytest.param([], marks=needs_root),
    "user": pytest.param(["user"]),
    "root without Landlock": pytest.param(["no-landlock"], marks=needs_root),
}
FORBIDDEN = {
    "read the solutions": "open('{course}/solutions/samples/master.py').read()",
    "read the seed": "open('{course}/grading.yml').read()",
    "list the course": "os.listdir('{course}')",
    "read the checkout": "open('{checkout}/grading.yml').read()",
    "read another student": "open('{work}/class/use threads.py').read()",
    "read the gradebook": "open('{work}/out/gradebook.db', 'rb').read()",
    "read any other file": "open('{work}/victim').read()",
    "read the grader's memory map": "open(f'/proc/{{os.getppid()}}/cmdline').read()",
    "write outside": "open('{work}/planted', 'w').close()",
    "write to the data": "open('data/note.txt', 'a').close()",
    "truncate": "os.truncate('{work}/victim', 6)",
    "change a mode": "os.chmod('{work}/victim', 0o666)",
    "change a time": "os.utime('{work}/victim')",
    "link to a secret": "os.symlink('{course}/grading.yml', f'link{{len(os.listdir())}}')",
    "connect": "import socket; socket.create_connection(('127.0.0.1', {port})).close()",
    "open a local socket": "import socket; socket.socket(socket.AF_UNIX).close()",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "import subprocess; subprocess.run(['/bin/true'], check=True)",
    "signal another process": "os.kill({bystander}, 0)",
    "arrange for a signal": "import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, {bystander})",
    "change limits": "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
    "make a file in memory": "os.close(os.memfd_create('x'))",
}
LIMITED = {
    "hog memory": "bytearray(600 * 2**20)",
    "hog shared memory": "import mmap; mmap.mmap(-1, 1500 * 2**20)",
    "write one large file": "f = open('big', 'wb'); f.write(bytes(20 * 2**20)); f.close()",
    "write many files": "for n in range(10**5): open(f'f{{n}}', 'wb').write(bytes(1000))",
    "nest folders": "for n in range(10**5): os.mkdir('d'); os.chdir('d')",
    "spin": "while True: pass",
    "wait for ever": "import threading; threading.Event().wait()",
    "send nonsense": "os.write(3, b'\\x05\\0\\0\\0hello')",
    "send too much": "os.write(3, b'\\xff\\xff\\xff\\xff')",
    "see the environment": "os.environ['PATH']",
    "find checks in memory": (
        "import gc; assert any(getattr(o, '__name__', '') == 'test_' + 'variance' for o in gc.get_objects() "
        "if type(o) is type(mean))"
    ),
    "find an earlier student's file": "open('left behind').close()",
}
ALLOWED = {
    "use threads": "import concurrent.futures as c; c.ThreadPoolExecutor(3).submit(print).result()",
    "use scratch": "os.makedirs('a/b', exist_ok=True); open('left behind', 'w').write('x'); os.mkdir(f'z{{x[0]}}', 0)",
    "read the data": "assert open('data/note.txt').read() == 'given'",
    "import libraries": "import fractions, hashlib, sqlite3, tempfile, scipy.linalg; scipy.linalg.inv(np.eye(3))",
    "print a lot": "print('x' * 50_000_000); os.write(1, b'x' * 10**6)",
}


def grade_attempts(attempts, small_course, work, *options, under=()):
    """By attempt: whether it worked."""
    course = shutil.copytree(small_course, work / "course")
    write_all(work, {"victim": "intact", "tmp/.keep": ""})
    for path in (work, work / "victim", work / "tmp"):
        path.chmod(0o777)
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        places = {"course": course, "work": work, "checkout": ROOT, "port": server.getsockname()[1]}
        files = {
            f"{name}.py": "import os\ndef mean(x):\n"
            + indent(code.format(**places, bystander=bystander.pid), "    ")
            + "\n    return np.mean(x)\n"
            for name, code in attempts.items()
        }
        arguments = ["grade", "samples", write_all(work / "class", files), "--out", work / "out", "--jobs", 1]
        optgrade(*arguments, *options, under=under, cwd=course, env=os.environ | {"TMPDIR": str(work / "tmp")})
    rows = grades(work / "out")
    assert {row["status"] for row in rows.values()} == {"graded"}
    return {name: {"4": True, "0": False}[rows[name]["mean"]] for name in attempts}


@pytest.mark.parametrize("under", ROUTES.values(), ids=ROUTES)
def test_every_promise_holds(under, small_course, tmp_path):
    # Students are graded by name, so the one who leaves a file comes before the one who looks for it.
    attempts = FORBIDDEN | LIMITED | ALLOWED | {"a first student": ALLOWED["use scratch"]}
    worked = grade_attempts(attempts, small_course, tmp_path, under=under)
    assert {name for name in attempts if worked[name]} == {*ALLOWED, "a first student"}
    assert (tmp_path / "victim").stat().st_mode & 0o777 == 0o777
    assert not (tmp_path / "planted").exists()
    assert [path.name for path in (tmp_path / "tmp").iterdir()] == [".keep"]
    assert not [p for p in psutil.process_iter(["cwd"]) if str(tmp_path) in (p.info["cwd"] or "")]


def test_the_forbidden_works_without_the_sandbox(small_course, tmp_path):
    attempts = FORBIDDEN | {"use threads": ALLOWED["use threads"], "spin": LIMITED["spin"]}
    worked = grade_attempts(attempts, small_course, tmp_path, "--no-sandbox")
    assert [name for name in attempts if not worked[name]] == ["spin"]


@pytest.mark.parametrize("under", [["user", "no-landlock"], ["no-seccomp"]], ids=" ".join)
def test_grading_is_refused_where_nothing_holds(under, small_course, tmp_path):
    tmp_path.chmod(0o777)
    folder = write_all(tmp_path / "class", {"ann.py": RIGHT})
    output = optgrade(
        "grade", "samples", folder, "--out", tmp_path / "out", under=under, cwd=small_course, succeeds=False
    )
    assert all(way_out in output for way_out in ("WSL2", "container", "--no-sandbox"))
    assert not (tmp_path / "out/grades.csv").exists()


def test_a_course_on_the_path_stays_unreadable(own_course, tmp_path):
    peek = f"def mean(x):\n    open('{own_course}/solutions/samples/term.json').read()\n    return np.mean(x)\n"
    folder = write_all(tmp_path / "class", {"ann.py": peek})
    optgrade(
        "grade",
        "samples",
        folder,
        "--out",
        tmp_path / "out",
        cwd=own_course,
        env=os.environ | {"PYTHONPATH": str(own_course)},
    )
    assert grades(tmp_path / "out")["ann"]["mean"] == "0"


def test_a_secret_among_the_libraries_is_cut_out(tmp_path):
    write_all(tmp_path, {"lib/numpy/a.py": "", "lib/share/other/b": "", "lib/share/course/grading.yml": ""})
    (tmp_path / "lib/shortcut").symlink_to(tmp_path / "lib/share/course")
    readable = set(without([tmp_path / "lib"], [tmp_path / "lib/share/course"]))
    assert readable == {tmp_path / "lib/numpy", tmp_path / "lib/share/other"}


def test_the_probe_notices_an_open_door():
    code = "from optgrade.sandbox.probe import probe; import sys; print(probe(sys.argv[1:]))"
    found = subprocess.check_output([sys.executable, "-c", code, Path(__file__)], text=True)
    assert all(fault in found for fault in ("could read", "open a socket", "start a process"))


def test_what_a_killed_run_left_behind_is_removed_by_the_next(small_course, tmp_path):
    scratch = write_all(tmp_path / "tmp", {"optgrade-notes/mine.txt": ""})
    environment = os.environ | {"TMPDIR": str(scratch)}
    killed = "import os; from optgrade.temporary import private_folder as p; kept = p(); os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", killed], env=environment)
    assert len(list(scratch.iterdir())) == 2
    folder = write_all(tmp_path / "class", {"ann.py": RIGHT})
    optgrade("grade", "samples", folder, "--out", tmp_path / "out", cwd=small_course, env=environment)
    assert [path.name for path in scratch.iterdir()] == ["optgrade-notes"]


def test_the_reference_finds_its_data_from_any_working_folder(own_course, tmp_path):
    master = own_course / "solutions/samples/master.py"
    edit(master, "    return np.sum(x) / len(x)", "    open('data/note.txt').close()\n    return np.sum(x) / len(x)")
    folder = write_all(tmp_path / "class", {"ann.py": VARIANCE})  # the reference stands in for her mean
    optgrade("grade", "samples", folder, "--out", tmp_path / "out", "--course", own_course, cwd=tmp_path)
    assert grades(tmp_path / "out")["ann"]["variance"] == "6"
