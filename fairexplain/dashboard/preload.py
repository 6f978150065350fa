"""Has the browser load Plotly and the widgets early.

Streamlit fetches an element's script only once the page has sent that element. Plotly's takes the
browser about as long as a page takes the server, so the two had better work at the same time.
"""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: Streamlit's names for the scripts of the elements that our pages use.
CHART = "PlotlyChart"
WIDGETS = ("Button", "MenuButton", "PageLink", "Metric", "Selectbox", "Spinner")
LATER = ("DataFrame", "NumberInput", "Slider", "Checkbox", "Multiselect", "ButtonGroup")
_SCRIPTS = Path(st.__file__).parent / "static" / "static" / "js"


class EarlyScripts:
    """Middleware that adds ``preload.js`` to the end of Streamlit's one HTML page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _asks_for_a_page(scope):
            await self.app(scope, receive, send)
            return
        MutableHeaders(scope=scope)["accept-encoding"] = "identity"
        is_extended = False

        async def send_extended(message: Message) -> None:
            nonlocal is_extended
            if message["type"] == "http.response.start" and _is_the_page(message):
                is_extended, headers = True, MutableHeaders(scope=message)
                headers["content-length"] = str(int(headers["content-length"]) + len(_script()))
            elif is_extended and not message.get("more_body"):
                message["body"] = message.get("body", b"") + _script()
            await send(message)

        await self.app(scope, receive, send_extended)


def addresses(*elements: str) -> list[str]:
    """Where the scripts of these elements are, from any page."""
    files = (file for name in elements for file in _SCRIPTS.glob(f"{name}.*.js"))
    return [f"./static/js/{file.name}" for file in files]


def _asks_for_a_page(scope: Scope) -> bool:
    is_get = scope["type"] == "http" and scope["method"] == "GET"
    return is_get and Headers(scope=scope).get("accept", "").startswith("text/html")


def _is_the_page(start: Message) -> bool:
    """A report to download is HTML too, but only Streamlit's own file is sent with an ETag."""
    headers = Headers(raw=start["headers"])
    is_html = headers.get("content-type", "").startswith("text/html")
    return is_html and start["status"] == 200 and "etag" in headers


@cache
def _script() -> bytes:
    files = {"chart": addresses(CHART), "widgets": addresses(*WIDGETS), "later": addresses(*LATER)}
    code = Path(__file__).with_name("preload.js").read_text("utf-8")
    return f'<script type="module">const files = {json.dumps(files)};\n{code}</script>'.encode()
