import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

import fairexplain as fx
from tests.browser.driver import CHROMIUM, Tab, launch, serve

_WITH_FORKS = (
    "from tests import forking; forking.install(); import streamlit.web.cli as c; c.main()"
)
_FORKING_SERVER = (sys.executable, "-c", _WITH_FORKS, "run", "app.py", "--server.port")
#: Chromium would animate each scroll, and optimize code that is about to be dropped.
_FRUGAL = ["--disable-smooth-scrolling", "--js-flags=--no-turbofan --min-semi-space-size=32"]
#: Without a graphics card, each frame of a spinner or a fade takes the processor from the tests.
_WITHOUT_MOTION = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`*, ::before, ::after {
        animation-duration: 0s !important; animation-delay: 0s !important;
        transition: none !important; caret-color: transparent !important;
    }`);
    document.adoptedStyleSheets.push(sheet);
}"""


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        reason = "browser tests need chromium on PATH"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with sync_playwright() as playwright:
        yield launch(playwright, _FRUGAL)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One for most tests, since it takes seconds to start. Its workspace is a symbolic link.

    Its jobs and workers are forked. Those of a test's own server start as they do for a user.
    """
    folder = tmp_path_factory.mktemp("server")
    link, log = folder / "home", folder / "server.log"
    environment = {"FAIREXPLAIN_HOME": str(link), "FAIREXPLAIN_SCHEDULER": ""}
    with serve(log, _FORKING_SERVER, environment=environment) as address:
        yield SimpleNamespace(address=address, link=link, log=log)


@pytest.fixture
def tab(browser, server, home):
    """A tab on this test's workspace. Any traceback in the server's log fails."""
    server.link.unlink(missing_ok=True)
    server.link.symlink_to(home, target_is_directory=True)
    with _new_tab(browser, server.address, server.log) as tab:
        yield tab


@pytest.fixture
def own_tab(browser, tmp_path):
    """A tab on a server of its own, which has this test's environment."""
    log = tmp_path / "server.log"
    with serve(log) as address, _new_tab(browser, address, log) as tab:
        yield tab


@contextmanager
def _new_tab(browser, address, log):
    earlier = len(log.read_text())
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(_WITHOUT_MOTION)
        yield Tab(context.new_page(), address)
    logged = log.read_text()[earlier:]
    assert "Traceback" not in logged, logged


@pytest.fixture
def loans_study(loans_study, tmp_path):
    """With an id of its own, since the server remembers a study by its id."""
    fx.export_study(loans_study, tmp_path / "loans.fxstudy")
    loans_study.delete()
    return fx.import_study(tmp_path / "loans.fxstudy")
