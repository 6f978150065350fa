"""Helpers for tests that run real processes."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "fairexplain"]


def until(condition, seconds=120):
    """Wait for something true, and return it. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return found


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def cluster(workers):
    """A real dask scheduler and workers on loopback. Gives the address and the worker processes."""
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, local = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    web = ["--dashboard-address", "127.0.0.1:0"]
    commands = [[*dask, "scheduler", *local, *web, "--port", str(port)]]
    commands += [
        [*dask, "worker", address, *local, *web, "--nthreads", "1", "--no-nanny"]
    ] * workers
    # The workers get a workspace that does not exist: they must need no shared disk.
    environment = {**os.environ, "FAIREXPLAIN_HOME": os.devnull, "PYTHONPATH": str(ROOT)}
    started = [psutil.Popen(c, env=environment, stderr=subprocess.DEVNULL) for c in commands]
    try:
        until(lambda: is_listening(port))
        yield address, started[1:]
    finally:
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()
