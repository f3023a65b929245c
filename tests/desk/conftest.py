import shutil

import pytest

from tests.desk.markers import Server, make_marking_course, marking_staff
from tests.support import chromium


@pytest.fixture(scope="session")
def marking_course(small_course, tmp_path_factory):
    return make_marking_course(small_course, tmp_path_factory.mktemp("marking"))


@pytest.fixture
def staff(marking_course, tmp_path):
    return marking_staff(shutil.copytree(marking_course, tmp_path / "course"))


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
