import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import CHROMIUM, Tab, launch, serve


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        reason = "browser tests need chromium on PATH"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def tab(browser, home, tmp_path):
    """A tab on a fresh server with this test's workspace. Any traceback in its log fails."""
    log = tmp_path / "server.log"
    with (
        serve(log) as address,
        browser.new_context(viewport={"width": 1366, "height": 768}) as context,
    ):
        yield Tab(context.new_page(), address)
    assert "Traceback" not in log.read_text(), log.read_text()
