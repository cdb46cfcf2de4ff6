"""One Chromium for all the tests of the pages."""

import shutil

import pytest

from tests.browser.tab import Tab
from tests.server.conftest import gate, serve  # noqa: F401


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is not on the PATH")
    from benchmarks.viewer import chromium

    with chromium() as driver:
        yield driver


@pytest.fixture
def tab(browser):
    """A desktop's window in the light theme. A test fails if a script throws, or the page's policy stops anything."""
    tab = Tab(browser)
    tab.allow_scripts(True)
    tab.resize(1000)
    tab.set_theme("light")
    yield tab
    messages = browser.get_log("browser")
    assert [entry["message"] for entry in messages if entry["source"] in ("javascript", "security")] == []
