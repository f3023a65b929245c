import os
import shutil

import pytest
import tenacity
from hypothesis import HealthCheck, settings

from tests.lms.made_up import CLASS
from tests.lms.stand_ins.canvas import Canvas
from tests.lms.stand_ins.moodle import Moodle
from tests.lms.stand_ins.server import TOKEN
from tests.lms.week import DUE
from tests.support import chromium, make_small_course
from tests.term.staff import Staff, make_course

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def small_course(tmp_path_factory):
    return make_small_course(tmp_path_factory.mktemp("small-course"))


@pytest.fixture
def own_course(small_course, tmp_path):
    """A copy that the test may change."""
    return shutil.copytree(small_course, tmp_path / "course")


@pytest.fixture(scope="session")
def three_assignments(small_course, tmp_path_factory):
    return make_course(small_course, tmp_path_factory.mktemp("three"))


@pytest.fixture
def staff(three_assignments, tmp_path):
    """Runs commands in this process, on a copy of those three."""
    return Staff(shutil.copytree(three_assignments, tmp_path / "course"))


@pytest.fixture
def connected(staff, monkeypatch):
    """Starts a stand-in with the made-up class enrolled, and points grading.yml to it."""
    servers = []

    def connect(kind):
        servers.append(server := kind(DUE))
        for student in CLASS:
            server.enrol(student)
        staff.settings["lms"] = {"kind": server.kind, "url": server.url, "course": 7}
        staff.settings["assignments"]["samples"]["lms_id"] = 31
        return server

    monkeypatch.setenv("OPTGRADE_LMS_TOKEN", TOKEN)
    monkeypatch.setattr("optgrade.lms.api.connection.PAUSES", tenacity.wait_none())
    yield connect
    for server in servers:
        server.close()
        assert not server.storage.saw_token


@pytest.fixture
def canvas(connected):
    return connected(Canvas)


@pytest.fixture
def moodle(connected):
    return connected(Moodle)


@pytest.fixture(params=[Canvas, Moodle], ids=["canvas", "moodle"])
def lms(connected, request):
    return connected(request.param)


@pytest.fixture(scope="module")
def page():
    """A browser's page, which must meet no script error, dialog or request."""
    with chromium() as browser:
        page = browser.new_page()
        troubles = []
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda request: request.is_navigation_request() or troubles.append(request.url))
        yield page
        assert troubles == []
