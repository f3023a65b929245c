import shutil

import pytest

from tests.term.staff import Staff, make_course


@pytest.fixture(scope="session")
def three_assignments(small_course, tmp_path_factory):
    return make_course(small_course, tmp_path_factory.mktemp("three"))


@pytest.fixture
def staff(three_assignments, tmp_path):
    return Staff(shutil.copytree(three_assignments, tmp_path / "course"))
