"""A worker process: it prepares its state once, then answers calls over its standard streams.

It runs as ``python -m fairexplain.workers.child PARENT_PID``, since multiprocessing would run the
user's script, or the dashboard, a second time in the child. Its first message is its own pid.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
import threading
import time
import traceback
from typing import IO, Any

import psutil

from fairexplain.errors import FairexplainError
from fairexplain.memory import collect_garbage_less

_WATCH_SECONDS = 0.25


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or ``None`` once the other side is gone."""
    size = int.from_bytes(stream.read(8))
    message = stream.read(size)
    return message if size and len(message) == size else None


def _end_with(parent: int) -> None:
    """Exit when the parent has ended, however it ended.

    This polls. On Windows, a thread that waited on standard input would hang the import of NumPy.
    """
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(0)


def _take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """The pipes from and to the parent, out of reach of a model that reads input or prints."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return calls, answers


def _serve(calls: IO[bytes], answers: IO[bytes]) -> None:
    send(answers, str(os.getpid()).encode())
    state: Any = None
    while call := receive(calls):
        try:
            function, arguments = pickle.loads(call)
            del call  # it may hold a whole table
            if state is None:
                state, result = function(*arguments), None
            else:
                result = function(state, *arguments)
            answer = pickle.dumps((True, result))
        except FairexplainError as error:
            answer = pickle.dumps((False, str(error)))
        except Exception:
            answer = pickle.dumps((False, traceback.format_exc()))
        send(answers, answer)


if __name__ == "__main__":
    collect_garbage_less()
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    with contextlib.suppress(OSError):  # the parent has closed the pipe
        _serve(*_take_streams())
    os._exit(0)
