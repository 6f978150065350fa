"""What surrounds every page: the navigation, the address, and errors as messages."""

from __future__ import annotations

import ipaddress
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from fairexplain.dashboard import state, warm_up
from fairexplain.dashboard.text import errors_as_messages, show_error
from fairexplain.errors import FairexplainError

#: Each section's pages, as a script in ``pages/``, a title and a Material icon.
NAVIGATION = {
    "": [
        ("start", "Start", "home"),
        ("upload", "Your data", "upload"),
        ("models", "Your models", "deployed_code"),
    ],
    "Choose a model": [
        ("search", "Search", "tune"),
        ("tradeoffs", "Trade-offs", "scatter_plot"),
        ("insights", "Insights", "insights"),
    ],
    "Examine it": [
        ("audit", "Audit", "fact_check"),
        ("options", "Options", "alt_route"),
        ("panel", "Model panel", "groups"),
        ("population", "Population", "diversity_3"),
        ("report", "Report", "description"),
    ],
    "Workspace": [
        ("studies", "Studies", "folder_open"),
    ],
}


def run_page() -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=200, page_icon=":material/balance:")
    sections = {
        section: [
            st.Page(f"pages/{script}.py", title=title, icon=f":material/{icon}:")
            for script, title, icon in pages
        ]
        for section, pages in NAVIGATION.items()
    }
    page = st.navigation(sections, expanded=True)
    st.set_page_config(page_title=f"{page.title} - fairexplain")
    state.restore()
    if page.url_path:  # the first page needs no library
        warm_up.for_every_page().join()
    try:
        with errors_as_messages():
            page.run()
    finally:
        warm_up.for_models()


def on_script_error(error: Exception) -> bool:
    """A user's mistake inside a widget's callback is a message too."""
    if isinstance(error, FairexplainError):
        show_error(error)
    return isinstance(error, FairexplainError)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    warm_up.for_every_page()
    address = st.get_option("server.address")
    if not _is_loopback(address):
        logging.getLogger("fairexplain").warning(
            "Warning: the dashboard listens on %s and has no login. Anyone who can reach it can "
            "read and delete the workspace's data. See docs/operation.md to put a login in front.",
            address or "every address",
        )
    yield


def _is_loopback(address: str | None) -> bool:
    try:
        return ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return address == "localhost"
