"""The zip's own run_autograder, when things go wrong."""

import json
import re
from importlib.metadata import packages_distributions, version

from packaging.utils import canonicalize_name
from release_support import answered, on_gradescope, scores, shown_at_once

from optgrade.authoring.environment import with_dependencies
from tests.support import write_all


def notice(results):
    """What a student without a mark reads."""
    assert scores(results) == {}
    assert any(test["visibility"] == "hidden" for test in results["tests"])  # so that no total shows
    [shown] = shown_at_once(results)["tests"]
    assert "is not your mark" in shown["output"]
    return shown["output"]


def test_several_files_in_nested_folders(package, bundle, tmp_path):
    files = {f"my work/{name}": content for name, content in bundle.items()}
    files["my work/final/Copy (2).ipynb"] = json.dumps(answered(bundle["samples.ipynb"]))
    results = on_gradescope(package, tmp_path / "auto grader", files)
    assert scores(results) == {"mean": 4, "variance": 6}
    assert "Graded my work/final/Copy (2).ipynb" in results["tests"][0]["output"]


def test_a_wrong_upload_is_told_what_to_do(package, bundle, tmp_path):
    results = on_gradescope(package, tmp_path, {"samples.ipynb": bundle["samples.ipynb"][:300]})
    assert "Hand in samples.ipynb or samples.py" in notice(results)


def test_a_damaged_package_is_a_grader_error(package, bundle, tmp_path):
    results = on_gradescope(package | {"assignment.pack": b""}, tmp_path, bundle)
    assert "not your fault" in notice(results)
    assert "DecodeError" in results["tests"][1]["output"]


def test_a_grader_that_is_killed_leaves_a_grader_error(package, bundle, tmp_path):
    dying = {"optgrade/packaging/otter/gradescope.py": "import os\nos.kill(os.getpid(), 9)"}
    assert "not your fault" in notice(on_gradescope(package | dying, tmp_path, bundle))


def test_a_missing_environment_is_a_grader_error(package, bundle, tmp_path):
    tools = write_all(tmp_path / "bin", {"python": "#!/bin/sh\nexit 127\n"})
    (tools / "python").chmod(0o755)
    assert "not your fault" in notice(on_gradescope(package, tmp_path, bundle, PATH=f"{tools}:/usr/bin:/bin"))


def test_the_package_has_pins_and_no_course(package):
    pins = package["environment.yml"].decode().partition("- pip:\n")[2].splitlines()
    assert all("==" in pin for pin in pins)
    assert {f"{name}=={version(name)}" for name in ("numpy", "msgspec", "otter-grader")} <= {
        pin.strip(" -") for pin in pins
    }
    assert not [pin for pin in pins if re.search("cvxpy|flask|keyring|matplotlib", pin)]  # the lesson uses none
    assert b"playwright" not in package["setup.sh"]  # which is not installed, and would stop the script
    assert {name.partition("/")[0] for name in package} == {
        *("setup.sh", "run_autograder", "run_otter.py", "environment.yml", "otter_config.json", "tests"),
        *("optgrade", "optkit", "assignment.pack"),
    }


def test_the_pins_are_enough_to_grade(package, bundle, tmp_path):
    installed = with_dependencies(
        re.findall(r"- ([\w.-]+)==", package["environment.yml"].decode().replace("ruamel.", "ruamel-"))
    )
    providers = packages_distributions()
    absent = [module for module in providers if not installed & set(map(canonicalize_name, providers[module]))]
    absent = set(absent) - {"optgrade", "optkit"}
    assert "flask" in absent
    script = f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n".encode() + package["run_otter.py"]
    files = {"samples.ipynb": json.dumps(answered(bundle["samples.ipynb"]))}
    assert scores(on_gradescope(package | {"run_otter.py": script}, tmp_path, files)) == {"mean": 4, "variance": 6}
