"""Running one page without a browser, and reading what it shows."""

import re
from unittest.mock import patch

from streamlit.testing.v1 import AppTest

from tests.support import ROOT


class Page:
    """Each action reruns the page, and fails on any exception."""

    def __init__(self, script, **selection):
        path = str(ROOT / "pages" / f"{script}.py")
        self.app = AppTest.from_function(_as_in_the_shell, args=(path,), default_timeout=120)
        self.app.session_state["selection"] = selection
        self.tab = self.settings = None
        self.run()

    def run(self):
        if self.tab:  # AppTest does not keep the open tab
            self.app.session_state["tab"] = self.tab
        if self.settings:  # nor an open panel
            self.app.session_state["limits"] = True
            self.app.session_state["part of the settings"] = self.settings
        # A page alone has no navigation to link into.
        with patch("streamlit.page_link") as link, patch("streamlit.switch_page") as switch:
            assert not self.app.run().exception
        self.links = [call.args[0] for call in link.call_args_list]
        self.opened = [call.args[0] for call in switch.call_args_list]

    def widget(self, kind, label, nth=0):
        named = getattr(self.app, kind)
        return [each for each in named if _plain(each.label).removesuffix(" (assumed)") == label][
            nth
        ]

    def set(self, kind, label, value, nth=0):
        self.widget(kind, label, nth).set_value(value)
        self.run()

    def click(self, label):
        self.widget("button", label).click()
        self.run()

    def open_tab(self, name):
        self.tab = name
        self.run()
        return self.app

    def open_settings(self, part):
        self.settings = part
        self.run()

    @property
    def figures(self):
        return {metric.label: metric.value for metric in self.app.metric}

    def table(self, index_name):
        return next(t.value for t in self.app.dataframe if t.value.index.name == index_name)

    def table_with(self, column):
        return next(t.value for t in self.app.dataframe if column in t.value)

    @property
    def text(self):
        kinds = ("markdown", "caption", "info", "warning", "error")
        return "\n".join(_plain(each.value) for kind in kinds for each in getattr(self.app, kind))


def _as_in_the_shell(path):
    import runpy

    from fairexplain.dashboard.text import errors_as_messages

    with errors_as_messages():
        runpy.run_path(path)


def _plain(markdown):
    return re.sub(r"\\(.)", r"\1", markdown).replace("\N{WORD JOINER}", "")
