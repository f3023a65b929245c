"""What `release` writes, and what it refuses to."""

import json
import os
import shutil
import sys
import sysconfig

import pytest
from release_support import MEAN, SEED, SETTINGS, STUB, VARIANCE, make_course, read_files, run

from optgrade.authoring.handout import build
from optgrade.authoring.verify import Verdict
from optgrade.errors import UserError
from optgrade.model.config import SHIPPED_SEED
from optgrade.model.course import Course
from optgrade.outputs import RECORD
from optgrade.packaging.nbgrader import course
from optgrade.services.release import release
from tests.support import write_all

FIRST_SETTINGS = """\
# optgrade gives the marks, and runs student code in its sandbox. Keep these lines, and add your own below.
c = get_config()
c.Autograde.pre_convert_hook = "optgrade.adapters.nbgrader.under_any_name"
c.Autograde.exporter_class = "optgrade.adapters.nbgrader.FromRelease"
c.Autograde.sanitize_preprocessors = []
c.Autograde.autograde_preprocessors = ["optgrade.adapters.nbgrader.Mark", "nbgrader.preprocessors.AssignLatePenalties"]
c.ExportApp.plugin_class = "optgrade.adapters.nbgrader.Export"
"""
LESSON = "# # Describing a sample"
HIDDEN_CHECK = 'assert_close(number(mean(sample.x), "the mean"), sample.mean, "the mean")'


@pytest.fixture
def root(released, tmp_path):
    return shutil.copytree(released, tmp_path / "course", ignore=shutil.ignore_patterns("release"))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


@pytest.fixture(autouse=True)
def unverified(monkeypatch):
    """Verification has tests of its own, and takes most of a release's time."""
    monkeypatch.setattr("optgrade.services.release.verify", lambda *args, **options: Verdict([], 0, 0))


def release_from(root, name="samples"):
    build(Course(root), [name])
    return release(Course(root), [name], root / "release")


def test_the_same_inputs_give_the_same_bytes(released, root):
    (root / "solutions/samples/term.json").unlink()
    (root / "assignments/samples/notes.txt").write_text("not on the list")
    for path in root.rglob("*"):
        os.utime(path, (10**9, 10**9))
    release_from(root)
    assert read_files(root / "release") == read_files(released / "release")
    assert (root / "assignments/samples/notes.txt").exists()


def test_the_seed_is_in_no_package(released, bundle, package):
    for files in (bundle, package, read_files(released / "release/nbgrader")):
        assert SEED.encode() not in b"".join(files.values())


def test_the_shipped_seed_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(UserError, match="optgrade new-term 2027-spring --start 2027-01-11"):
        release_from(make_course(tmp_path, SETTINGS.replace(SEED, SHIPPED_SEED)))
    assert not (tmp_path / "release").exists()


def test_stale_files_are_found_before_verification(root, monkeypatch):
    monkeypatch.setattr("optgrade.services.release.verify", None)
    edit(root / "solutions/samples/master.py", LESSON, "# # Samples")
    with pytest.raises(UserError, match=r"samples\.ipynb is not current"):
        release(Course(root), ["samples"], root / "release")


def test_nothing_is_released_that_fails_verification(root, monkeypatch):
    monkeypatch.setattr("optgrade.services.release.verify", lambda *args, **options: Verdict(["unsound"], 0, 0))
    assert release_from(root).verdicts["samples"].problems == ["unsound"]
    assert not (root / "release").exists()


@pytest.mark.parametrize("file", ["assignments/samples/samples.py", "release/nbgrader/source/samples/samples.ipynb"])
def test_a_file_that_was_edited_by_hand_is_not_lost(root, file):
    release_from(root)
    edit(root / file, "Describing", "My own words")
    edit(root / "solutions/samples/master.py", "Return the mean", "Find the mean")
    before = read_files(root / "release")
    with pytest.raises(UserError, match=f"{file} was changed after optgrade wrote it"):
        release_from(root)
    assert "My own words" in (root / file).read_text()
    assert read_files(root / "release") == before


def test_a_file_that_staff_gave_nbgrader_to_hand_out_is_scanned(root):
    write_all(root, {"release/nbgrader/source/samples/notes.py": "return np.sum(x) / len(x)"})
    with pytest.raises(UserError, match=r"notes\.py holds the solution"):
        release_from(root)


def test_the_first_version_s_files_and_settings_are_replaced(root):
    release_from(root)
    for record in root.rglob(RECORD):
        record.unlink()
    write_all(root, {"release/nbgrader/nbgrader_config.py": f"above = 1\n{FIRST_SETTINGS}below = 2\n"})
    edit(root / "solutions/samples/master.py", "Return the mean", "Find the mean")
    release_from(root)
    assert "Find the mean" in (root / "release/nbgrader/source/samples/samples.py").read_text()
    assert (root / "release/nbgrader/nbgrader_config.py").read_text() == f"above = 1\n{course.SETTINGS}below = 2\n"


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("master.py", "### BEGIN SOLUTION", "### BEGIN SOLUTON", "misspelt or unbalanced"),
        ("master.py", "    ### END SOLUTION\n", "", "has no ### END SOLUTION"),
        ("master.py", LESSON, "# Try `return np.sum(x)/len(x)`.", "samples.ipynb holds the solution"),
        ("master.py", LESSON, "# return np.sum(x)\n#   / len(x)", "samples.ipynb holds the solution"),
        ("master.py", "import numpy as np", f"import numpy as np  # {SEED}", "assignment.json holds the seed"),
        ("master.py", LESSON, f"# {HIDDEN_CHECK}", "samples.ipynb holds a hidden check, test_mean"),
        ("master.py", LESSON, "# return np.sum((x - mean(x)) ** 2) / len(x)", "holds the edit of the known mistake"),
        ("public_checks.py", "\n\n", '\nEDIT = {"(len(x) - 1)": "len(x)"}\n', "public_checks.py holds the edit"),
        ("public_checks.py", "\n\n", "\ndef mean(x):\n    return np.sum(x) / len(x)\n", "checks.py holds the solution"),
    ],
)
def test_a_leak_is_refused_and_nothing_is_written(root, file, old, new, complaint):
    edit(root / "solutions/samples" / file, old, new)
    with pytest.raises(UserError) as refusal:
        release_from(root)
    assert complaint in str(refusal.value)
    assert SEED not in str(refusal.value)
    assert not (root / "release").exists()


def test_data_is_scanned_too(root):
    write_all(root / "data", {"notes.csv": f"seed,{SEED}".encode("utf-16")})
    edit(root / "grading.yml", "    exercises:", "    data: [notes.csv]\n    exercises:")
    with pytest.raises(UserError, match=r"data/notes\.csv holds the seed"):
        release_from(root)


def test_hints_and_trivial_lines_are_no_leak(root):
    hint = "End with return np.sum(x) / len(x)."
    edit(root / "solutions/samples/mistakes.py", "The sum is never divided by the number of values.", hint)
    edit(root / "solutions/samples/master.py", "    ### BEGIN SOLUTION", "    ### BEGIN SOLUTION\n    n = len(x)")
    edit(root / "solutions/samples/master.py", LESSON, "# Let n = len(x).")
    edit(root / "solutions/samples/mistakes.py", '" / len(x)"', '") / len(x)"')
    edit(root / "solutions/samples/mistakes.py", ': ""', ': ")"')
    release_from(root)
    assert hint in (root / "release/nbgrader/source/samples/checks/assignment.json").read_text()


def test_the_course_s_own_folders_are_no_place_for_a_release(root):
    with pytest.raises(UserError, match="--out"):
        release(Course(root), ["samples"], root / "assignments")


def test_releasing_again_leaves_a_course_in_use_alone(root):
    folder = root / "release/nbgrader"
    theirs = {"gradebook.db": b"marks", "submitted/ada/samples/samples.ipynb": b"work", "source/ps0/ps0.ipynb": b"{}"}
    write_all(
        folder, theirs | {"nbgrader_config.py": "c.CourseDirectory.course_id = 'ml'", "source/samples/a.py": "mine"}
    )
    release_from(root)
    first = read_files(folder)
    release_from(root)
    assert read_files(folder) == first
    assert theirs.items() <= first.items()
    assert b"course_id = 'ml'" in first["nbgrader_config.py"]
    assert b"optgrade.packaging" in first["nbgrader_config.py"]
    assert first["source/samples/a.py"] == b"mine"


def test_a_new_term_gets_a_new_nbgrader_course(root):
    release_from(root)
    before = read_files(write_all(root / "release/nbgrader", {"gradebook.db": "spring's marks"}))
    edit(root / "grading.yml", "2027-spring", "2027-autumn")
    release_from(root)
    assert read_files(root / "release/nbgrader-2027-spring") == before
    assert not (root / "release/nbgrader/gradebook.db").exists()


def test_an_exercise_with_no_check_cell_still_has_its_points_in_nbgrader(root):
    edit(root / "solutions/samples/master.py", '# %%\ncheck("mean")\n', "")
    release_from(root)
    cells = json.loads((root / "release/nbgrader/source/samples/samples.ipynb").read_bytes())["cells"]
    roles = [cell["metadata"].get("nbgrader", {}) for cell in cells]
    assert {role["grade_id"]: role["points"] for role in roles if role.get("grade")} == {"mean": 4, "variance": 6}


def test_the_bundle_works_without_optgrade(bundle, tmp_path):
    script = bundle["samples.py"].decode().replace(STUB, MEAN, 1).replace(STUB, VARIANCE)
    write_all(tmp_path, bundle | {"samples.py": script, "optgrade.py": "raise ImportError('not installed')"})
    libraries = {"PYTHONPATH": sysconfig.get_path("purelib"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "2 passed" in run(sys.executable, "-S", "-m", "pytest", cwd=tmp_path, **libraries)
    assert "Every public check passes." in run(sys.executable, "-S", "samples.py", cwd=tmp_path, **libraries)
