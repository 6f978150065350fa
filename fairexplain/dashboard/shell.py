"""What surrounds every page: the navigation, the address, and errors as messages."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.responses import FileResponse

from fairexplain import api, jit
from fairexplain.dashboard import address, background, hosts, imports, warm_up, widgets
from fairexplain.dashboard.fields import watching_fields
from fairexplain.dashboard.text import errors_as_messages, show_error
from fairexplain.errors import FairexplainError

#: Under each of the four questions, its pages: a script in ``pages/``, a title and an icon.
NAVIGATION = {
    "": [
        ("start", "Start", "home"),
        ("models", "Your models", "deployed_code"),
        ("upload", "Your data", "upload"),
    ],
    "Which model?": [
        ("search", "Search", "tune"),
        ("tradeoffs", "Trade-offs", "scatter_plot"),
        ("studies", "Studies", "folder_open"),
    ],
    "Who is treated worse?": [("audit", "Audit", "fact_check")],
    "Is there a better one?": [("alternatives", "Alternatives", "compare_arrows")],
    "What can a person do?": [
        ("options", "Options", "alt_route"),
        ("population", "Population", "diversity_3"),
        ("panel", "Model panel", "groups"),
    ],
    "Hand it over": [("report", "Report", "description")],
}

#: A pair of scales. The browser would fetch a Material icon from Google.
_ICON = """<svg viewBox="0 0 24 24" fill="none" stroke="#2a7fc1" stroke-width="2"
stroke-linecap="round" stroke-linejoin="round"><path d="M12 3v18M7 21h10M5 6h14
M5 6l-3.5 8a3.5 2.5 0 0 0 7 0zM19 6l-3.5 8a3.5 2.5 0 0 0 7 0z"/></svg>"""


def run_page() -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=230, page_icon=_ICON)
    sections = {
        section: [
            st.Page(f"pages/{script}.py", title=title, icon=f":material/{icon}:")
            for script, title, icon in pages
        ]
        for section, pages in NAVIGATION.items()
    }
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} - fairexplain")
    st.session_state["page"] = page.url_path
    st.session_state["questions asked"] = 0
    address.keep_history_by_page()
    address.restore()
    with warm_up.paused(), watching_fields(), errors_as_messages():
        _check_workspace(page.title)
        page.run()


def _check_workspace(title: str) -> None:
    """Every page reports a damaged workspace, and a deletion that has not left the disk."""
    try:
        widgets.warnings(api.workspace_warnings())
    except FairexplainError:
        st.title(title, anchor=False)
        raise


def on_script_error(error: Exception) -> bool:
    """A user's mistake inside a widget's callback is a message too."""
    if isinstance(error, FairexplainError):
        show_error(error)
    return isinstance(error, FairexplainError)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    imports.take_turns()
    jit.announce_compiling_with(background.announced)
    # While a page runs, each part of a file and each message waits for Python's one lock.
    FileResponse.chunk_size = 2**23
    sys.setswitchinterval(0.001)
    warm_up.start()
    hosts.warn_if_exposed()
    yield
