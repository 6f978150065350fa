"""Install fairexplain into a new environment outside the checkout, and use it in a browser.

Run: python -m pytest .ci/check_install.py

INSTALL_FROM is what pip installs, such as git+file:///path/to/clone. By default it is a wheel
built from the checkout. INSTALL_PYTHON is the interpreter, by default this one.
"""

import os
import subprocess
import sys
import tomllib

from playwright.sync_api import sync_playwright

from tests.browser.driver import Tab, launch, serve
from tests.support import ROOT


def run(*command):
    subprocess.run(command, check=True)


def test_an_installed_fairexplain_has_its_theme_and_examples_and_searches(tmp_path, monkeypatch):
    source = os.environ.get("INSTALL_FROM")
    if source is None:
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    run(os.environ.get("INSTALL_PYTHON", sys.executable), "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "-q", "-c", ROOT / "requirements.txt", source)

    monkeypatch.setenv("FAIREXPLAIN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    theme = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())["theme"]
    accent = f"rgb{tuple(bytes.fromhex(theme['light']['primaryColor'][1:]))}"
    command = [tmp_path / "env/bin/fairexplain", "--port"]
    with sync_playwright() as playwright, serve(tmp_path / "log", command, tmp_path) as address:
        tab = Tab(launch(playwright).new_page(viewport={"width": 1440, "height": 1400}), address)
        tab.open()
        button = tab.page.get_by_role("button", name="Search now").first
        assert button.evaluate("b => getComputedStyle(b).backgroundColor") == accent
        tab.click("Search now")
        tab.see("Finished")
        tab.click("Choose it")
        for page in ("Audit", "Options", "Report"):
            tab.go(page)
        tab.download("Download the report")
    assert "Traceback" not in (tmp_path / "log").read_text()
