import shutil

import pytest
import tenacity
from made_up import CLASS
from week import DUE

from tests.lms.stand_ins.canvas import Canvas
from tests.lms.stand_ins.moodle import Moodle
from tests.lms.stand_ins.server import TOKEN
from tests.term.staff import Staff, make_course


@pytest.fixture(scope="session")
def lms_course(small_course, tmp_path_factory):
    return make_course(small_course, tmp_path_factory.mktemp("lms-course"))


@pytest.fixture
def staff(lms_course, tmp_path):
    return Staff(shutil.copytree(lms_course, tmp_path / "course"))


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
