"""The host names that the server answers to.

Any web page can point a name of its own at 127.0.0.1, and then read a server that answers to every
name (DNS rebinding). Streamlit's ``server.allowedHosts`` guards only the websocket.
"""

from __future__ import annotations

import ipaddress
import logging
import os
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

SETTING = "FAIREXPLAIN_ALLOWED_HOSTS"
#: The values of ``server.address`` that mean every address of the machine.
EVERY_ADDRESS = ("0.0.0.0", "::", "")

_REFUSAL = (
    "This fairexplain dashboard does not answer to the host name in your address. Whoever runs it "
    f"can add that name to the environment variable {SETTING}, and start it again."
)


class AllowedHosts:
    """Middleware that refuses a request or a websocket whose ``Host`` is not an allowed name."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_allowed(scope):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(_REFUSAL, status_code=400)(scope, receive, send)


def warn_if_exposed() -> None:
    """Say so if the server listens beyond loopback, and to which names it then answers."""
    address = _address()
    if not _is_loopback(address):
        logging.getLogger("fairexplain").warning(
            "Warning: the dashboard listens on %s and has no login. Anyone who can reach it can "
            "read and delete the workspace's data. For a login, see docs/reference/operation.md. "
            "It answers to localhost, to %s, and to the names in %s.",
            address or "every address",
            "this machine's IP addresses" if address in EVERY_ADDRESS else address,
            SETTING,
        )


def _is_allowed(scope: Scope) -> bool:
    name, address = _name(Headers(scope=scope).get("host", "")), _address()
    allowed = [address, *os.environ.get(SETTING, "").replace(",", " ").split()]
    allowed += st.get_option("server.allowedHosts")
    if address in EVERY_ADDRESS:
        allowed.append(scope["server"][0].removeprefix("::ffff:"))  # the one that was reached
    return _is_loopback(name) or any(fnmatchcase(name, _name(each)) for each in allowed if name)


def _name(host: str) -> str:
    """The name or IP address alone, in lower case, or "" if there is none."""
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        try:
            return (urlsplit(host if "://" in host else f"//{host}").hostname or "").rstrip(".")
        except ValueError:
            return ""


def _address() -> str:
    return st.get_option("server.address") or ""


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
