import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import chromium, make_small_course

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
