"""Calls for a worker to run. The state is a list."""

import os
import sys
import threading
import time
from pathlib import Path

import psutil


def identify(state):
    print("stray output")  # noqa: T201
    return os.getpid(), state, os.environ["OMP_NUM_THREADS"]


def read_input(_):
    """What standard input holds, and what each other thread was started to run."""
    others = (each for each in threading.enumerate() if each is not threading.current_thread())
    return sys.stdin.read(), [each._target.__name__ for each in others]


def fail(_):
    raise ValueError("planted")


def hang(_, marker=None):
    if marker:
        Path(marker).write_text(str(os.getpid()))
    time.sleep(600)


def hoard(state):
    for _ in range(100):
        state.append(bytearray(b"x") * 20_000_000)
        time.sleep(0.03)


def die_unless(_, marker):
    if not Path(marker).exists():
        if Path(marker).parent.exists():
            Path(marker).touch()
        psutil.Process().kill()
    return "survived"
