"""The server answers only to its own names. Every request here goes to loopback."""

import asyncio
import http.client
import sys

import pytest
import streamlit as st

from fairexplain.dashboard import hosts, server
from tests.browser.driver import serve
from tests.support import COMMAND

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def status(address, host, path, headers=()):
    connection = http.client.HTTPConnection(address.removeprefix("http://"))
    try:
        connection.request("GET", path, headers={"Host": host, **dict(headers)})
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize(
    "command",
    [[*COMMAND, "--port"], [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"]],
    ids=["fairexplain", "streamlit"],
)
def test_pages_and_the_websocket_refuse_other_names(command, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIREXPLAIN_ALLOWED_HOSTS", "fair.example")
    with serve(tmp_path / "log", command) as address:
        for host in ("localhost:8501", "127.0.0.1", "[::1]:8501", "fair.example"):
            assert status(address, host, "/") == 200
            assert status(address, host, "/_stcore/stream", HANDSHAKE) == 101
        for path in ("/", "/audit", "/_stcore/health", "/media/file.csv"):
            assert status(address, "other.example:8501", path) == 400
        assert status(address, "other.example:8501", "/_stcore/stream", HANDSHAKE) == 403
    assert "Traceback" not in (tmp_path / "log").read_text()


def is_answered(host, reached="192.0.2.7"):
    """Through the middleware alone, with no socket."""
    sent = []

    async def app(*_):
        sent.append("page")

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "headers": [(b"host", host.encode())], "server": (reached, 8501)}
    asyncio.run(hosts.AllowedHosts(app)(scope, None, send))
    assert sent == ["page"] or b"FAIREXPLAIN_ALLOWED_HOSTS" in sent[-1]["body"]
    return sent == ["page"]


@pytest.mark.parametrize(
    ("address", "setting", "answered", "refused"),
    [
        ("127.0.0.1", "", "LOCALHOST.:1", "localhost.other.example"),
        ("127.0.0.1", "", "127.0.0.2", "127.0.0.1.other.example"),
        ("127.0.0.1", "", "[::1]", "[::1"),
        ("127.0.0.1", "*", "any.example", ""),
        ("Desk.example", "", "desk.example:8501", "other.example"),
        ("2001:db8::1", "", "[2001:db8::1]:8501", "[2001:db8::2]"),
        ("0.0.0.0", "", "192.0.2.7:8501", "192.0.2.8"),
        ("0.0.0.0", "desk.example", "desk.example", "other.example"),
        ("127.0.0.1", "a.example, https://B.example:8443/", "b.example", "c.example"),
        ("127.0.0.1", "*.bank.example", "risk.bank.example", "otherbank.example"),
    ],
)
def test_the_address_and_the_setting_add_names(address, setting, answered, refused, monkeypatch):
    monkeypatch.setattr(
        st, "get_option", {"server.address": address, "server.allowedHosts": []}.get
    )
    monkeypatch.setenv("FAIREXPLAIN_ALLOWED_HOSTS", setting)
    assert is_answered(answered)
    assert not is_answered(refused)


def test_listening_everywhere_warns_and_asks_nobody_for_the_address(monkeypatch, caplog):
    monkeypatch.setattr(st, "get_option", {"server.address": "0.0.0.0"}.get)
    hosts.warn_if_exposed()
    assert "has no login" in caplog.text
    assert "IP addresses, and to the names in FAIREXPLAIN_ALLOWED_HOSTS" in caplog.text
    started = []
    monkeypatch.setattr(server.cli, "main", lambda words, **_: started.extend(words))
    server.serve("0.0.0.0", None)
    assert "--browser.serverAddress=localhost" in started
