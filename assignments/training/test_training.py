"""Run `pytest` in this folder to try training.py against the public checks, which are in checks/."""

from pathlib import Path

import pytest

from optkit.student import HIDDEN_FOLLOW, open_bundle
from optkit.text import describe

HERE = Path(__file__).resolve().parent
BUNDLE = open_bundle(HERE)
SCRIPTS = {notebook.name: BUNDLE.load(HERE / f"{notebook.name}.py") for notebook in BUNDLE.notebooks}


@pytest.fixture(scope="module", autouse=True)
def closing_notes(request):
    yield
    repairs = [repair for script in SCRIPTS.values() for repair in script.repairs]
    with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print("", *BUNDLE.version_notes, *repairs, HIDDEN_FOLLOW, sep="\n")


@pytest.mark.parametrize("exercise", [name for script in SCRIPTS.values() for name in script.exercises])
def test_public_checks(exercise):
    result = SCRIPTS[BUNDLE.notebook_of(exercise).name].check(exercise)
    if result.outcome != "passed":
        pytest.fail(describe(result), pytrace=False)
