"""Run `pytest` in this folder to try descent.py against the public checks, which are in checks/."""

from pathlib import Path

import pytest

from optkit.student import HIDDEN_FOLLOW, open_bundle
from optkit.text import describe

HERE = Path(__file__).resolve().parent
BUNDLE = open_bundle(HERE)


@pytest.fixture(scope="module")
def work(request):
    session = BUNDLE.load(HERE / "descent.py")
    yield session
    with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print("", *session.repairs, HIDDEN_FOLLOW, sep="\n")


@pytest.mark.parametrize("exercise", BUNDLE.points)
def test_public_checks(work, exercise):
    result = BUNDLE.check(exercise, work)
    if result.outcome != "passed":
        pytest.fail(describe(result), pytrace=False)
