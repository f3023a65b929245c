import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import make_small_course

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
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        if not chromium and not os.environ.get("CI"):
            pytest.skip("install Chromium to test the pages in a browser")
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        troubles = []
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda request: request.is_navigation_request() or troubles.append(request.url))
        yield page
        assert troubles == []
