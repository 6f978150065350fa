"""Starting the dashboard's server from the command line."""

from __future__ import annotations

from streamlit.web import cli

from fairexplain.dashboard.hosts import EVERY_ADDRESS
from fairexplain.paths import APP_ROOT


def serve(host: str, port: int | None) -> None:
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if host in EVERY_ADDRESS:  # or Streamlit asks Amazon for this machine's address, to print it
        options.append("--browser.serverAddress=localhost")
    cli.main(["run", str(APP_ROOT / "app.py"), *options], prog_name="streamlit")
