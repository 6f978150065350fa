"""Use a plain install of fairexplain, away from the checkout: `make floors check-install`.

INSTALLED_IN names another environment to try, such as one that pip filled from a git URL.
"""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from playwright.sync_api import sync_playwright

from tests.browser.driver import Tab, launch, serve
from tests.support import ROOT
from tests.test_requirements import PROJECT

BIN = Path(os.environ.get("INSTALLED_IN", ROOT / ".venv-floors")) / "bin"
LIST_VERSIONS = (
    "import importlib.metadata as m, json; "
    "print(json.dumps({each.name: each.version for each in m.distributions()}))"
)


@pytest.mark.skipif("INSTALLED_IN" in os.environ, reason="That need not hold the floors.")
def test_each_dependency_is_installed_at_its_declared_floor():
    listed = json.loads(subprocess.check_output([BIN / "python", "-Ic", LIST_VERSIONS]))
    installed = {canonicalize_name(name): Version(each) for name, each in listed.items()}
    for needed in map(Requirement, PROJECT["dependencies"]):
        (floor,) = (each.version for each in needed.specifier if each.operator == ">=")
        assert installed[canonicalize_name(needed.name)] == Version(floor), needed
    assert "torch" not in installed


def test_a_plain_install_audits_searches_proves_and_reports(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIREXPLAIN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    theme = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())["theme"]
    accent = f"rgb{tuple(bytes.fromhex(theme['light']['primaryColor'][1:]))}"
    command = [BIN / "fairexplain", "--port"]
    with sync_playwright() as playwright, serve(tmp_path / "log", command, tmp_path) as address:
        tab = Tab(launch(playwright).new_page(viewport={"width": 1440, "height": 1400}), address)
        tab.open()
        button = tab.page.get_by_role("button", name="Explore now")
        assert button.evaluate("b => getComputedStyle(b).backgroundColor") == accent
        tab.click("Audit it")  # the example is a LightGBM model
        tab.see(re.compile("a ratio of"))
        tab.go("Start")
        tab.click("Search now")
        tab.see("Finished")
        tab.click("Choose it")
        tab.go("Options")
        tab.see(re.compile("^Proved"))
        tab.see("Option 1")
        tab.go("Report")
        tab.download("Download the report")
    assert "Traceback" not in (tmp_path / "log").read_text()
