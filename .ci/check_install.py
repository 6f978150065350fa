"""Install fairexplain into a new environment outside the checkout, and use it in a browser.

Run: python -m pytest .ci/check_install.py

INSTALL_FROM is what pip installs, such as git+file:///path/to/clone. By default it is a wheel
built from the checkout. INSTALL_PYTHON is the interpreter. With neither, the dependencies that the
project declares are linked from this environment, and nothing else is.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.driver import Tab, launch, serve
from tests.support import ROOT
from tests.test_requirements import PROJECT, installed_by


def run(*command):
    subprocess.run(command, check=True)


def link_dependencies(environment):
    folder = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    for each in map(distribution, installed_by(PROJECT["dependencies"], {})):
        for name in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (folder / name).exists():  # packages may share a namespace
                (folder / name).symlink_to(each.locate_file(name))


def reuse_compiled_kernel(environment):
    """Compiling takes most of a minute. numba trusts its cache for sources of the same age."""
    folder = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    ours, theirs = (base / "fairexplain/recourse/kernel" for base in (ROOT, folder))
    for source in theirs.glob("*.py"):
        if source.read_bytes() == (ours / source.name).read_bytes():
            shutil.copystat(ours / source.name, source)
    (theirs / "__pycache__").mkdir(exist_ok=True)
    for compiled in ours.glob("__pycache__/*.nb?"):
        shutil.copy(compiled, theirs / "__pycache__")


def test_an_installed_fairexplain_searches_proves_and_names_a_missing_extra(tmp_path, monkeypatch):
    source = os.environ.get("INSTALL_FROM")
    if source is None:
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    python = os.environ.get("INSTALL_PYTHON", sys.executable)
    run(python, "-m", "venv", "--without-pip", tmp_path / "env")
    if not os.environ.keys() & {"INSTALL_FROM", "INSTALL_PYTHON"}:
        link_dependencies(tmp_path / "env")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    run(*pip, "install", "-q", "-c", ROOT / "requirements.txt", source)
    reuse_compiled_kernel(tmp_path / "env")

    monkeypatch.setenv("FAIREXPLAIN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    theme = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())["theme"]
    accent = f"rgb{tuple(bytes.fromhex(theme['light']['primaryColor'][1:]))}"
    command = [tmp_path / "env/bin/fairexplain", "--port"]
    with sync_playwright() as playwright, serve(tmp_path / "log", command, tmp_path) as address:
        tab = Tab(launch(playwright).new_page(viewport={"width": 1440, "height": 1400}), address)
        tab.open()
        button = tab.page.get_by_role("button", name="Bring your model")
        assert button.evaluate("b => getComputedStyle(b).backgroundColor") == accent
        tab.click("Audit it")  # the example is a LightGBM model
        tab.see("Install the lightgbm extra")
        tab.click("Search now")
        tab.see("Finished")
        tab.click("Choose it")
        tab.go("Options")
        tab.see(re.compile("^Proved"))
        tab.see("Option 1")
        tab.go("Report")
        tab.download("Download the report")
    assert "Traceback" not in (tmp_path / "log").read_text()
