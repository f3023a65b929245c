import shutil
from datetime import UTC, datetime

import pytest

from tests.desk.markers import Server, make_marking_course, marking_staff
from tests.lms.made_up import CLASS
from tests.lms.stand_ins.canvas import Canvas
from tests.lms.stand_ins.server import TOKEN
from tests.support import chromium


@pytest.fixture(scope="session")
def marking_course(small_course, tmp_path_factory):
    return make_marking_course(small_course, tmp_path_factory.mktemp("marking"))


@pytest.fixture
def staff(marking_course, tmp_path):
    return marking_staff(shutil.copytree(marking_course, tmp_path / "course"))


@pytest.fixture
def canvas(staff, monkeypatch):
    """A stand-in, with its made-up class enrolled. It has `samples`."""
    lms = Canvas(datetime(2027, 3, 12, 22, 59, tzinfo=UTC))
    for student in CLASS:
        lms.enrol(student)
    monkeypatch.setenv("OPTGRADE_LMS_TOKEN", TOKEN)
    staff.settings["lms"] = {"kind": "canvas", "url": lms.url, "course": 7}
    staff.settings["assignments"]["samples"]["lms_id"] = 31
    yield lms
    lms.close()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(staff, browser):
    """The real command. Its pages must meet no script error, dialog, or request to anywhere else."""
    server = Server(staff, browser)
    yield server
    server.close()
    assert server.troubles == []
