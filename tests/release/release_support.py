"""A small course, the answers that students hand in to it, and ways to run the real tools."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from optgrade.packaging.archive import zipped
from tests.support import write_all

THIRD = Path(__file__).parents[1] / "third"
QUICK_START = Path(__file__).parent / "quick_start"
BIN = Path(sys.executable).parent
SEED = "a-secret-seed-for-these-tests"
SETTINGS = f"""\
term: 2027-spring
start: 2027-01-11
seed: {SEED}
limits:
  cpu_seconds: 0.5
assignments:
"""
MEAN = "return sum(x) / len(x)"
VARIANCE = "return np.var(x, ddof=1)"
STUB = "raise NotImplementedError()"
OTTER_RUNS = """\
import sys
from otter.cli import cli
for upload in sys.argv[2:]:
    cli(["run", upload, "-a", sys.argv[1], "-o", upload.removesuffix(".zip")], standalone_mode=False)
"""


def make_course(root, settings=SETTINGS):
    """A course with one assignment, not yet built."""
    shutil.copytree(THIRD / "samples", root / "solutions/samples")
    (root / "grading.yml").write_text(settings + (THIRD / "entry.yml").read_text())
    return root


def run(tool, *arguments, cwd=None, status=0, **environment):
    """Runs a program of this environment, or one named by its path, and returns all that it printed."""
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "PYTHONPATH": str(QUICK_START), "OPENBLAS_NUM_THREADS": "1"} | environment
    done = subprocess.run(
        [BIN / tool, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def read_files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def answered(stub, mean=MEAN, variance=VARIANCE):
    """The notebook with these two bodies in the place of its stubs."""
    notebook = json.loads(stub)
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
        for name, body in {"mean": mean, "variance": variance}.items():
            if cell["source"].startswith(f"def {name}("):
                cell["source"] = cell["source"].replace(STUB, body.replace("\n", "\n    "))
    return notebook


def on_gradescope(package, root, files, **environment):
    """Lays the folder out as Gradescope does, runs the zip's script, and returns results.json."""
    write_all(root / "source", package)
    write_all(root / "submission", files)
    script = Path(shutil.copy(root / "source/run_autograder", root))
    script.chmod(0o755)
    run(script, **environment)
    return json.loads((root / "results/results.json").read_bytes())


def otter_run(package, folder, uploads, **environment):
    """Returns each upload's results.json. One process runs them all, as otter is slow to import."""
    for name, files in uploads.items():
        write_all(folder, {f"{name}.zip": zipped(files)}).joinpath(name).mkdir()
    run(sys.executable, "-P", "-c", OTTER_RUNS, package, *sorted(folder.glob("*.zip")), **environment)
    return {name: json.loads((folder / name / "results.json").read_bytes()) for name in uploads}


def scores(results):
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}


def shown_at_once(results):
    tests = [test for test in results["tests"] if test["visibility"] == "visible"]
    return {**results, "tests": tests}
