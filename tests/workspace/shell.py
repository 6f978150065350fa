"""A page inside the dashboard's shell, without a browser."""

import runpy
from types import SimpleNamespace
from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from tests.support import ROOT


def in_the_shell(script, title):
    """AppTest would find the pages by itself and skip the shell, so the navigation is replaced."""
    path = str(ROOT / "pages" / f"{script}.py")
    page = SimpleNamespace(title=title, url_path=script, run=lambda: runpy.run_path(path))
    source = "from fairexplain.dashboard.shell import run_page; run_page()"
    with patch.multiple(
        "streamlit", Page=_nothing, page_link=_nothing, navigation=lambda *_, **__: page
    ):
        app = AppTest.from_string(source, default_timeout=120).run()
    assert not app.exception
    return app


def _nothing(*_, **__):
    pass
