"""A worker process: it prepares its state once, then answers calls over its standard streams.

It runs as ``python -m``, since multiprocessing would run the user's script, or the dashboard,
a second time in the child.
"""

from __future__ import annotations

import os
import pickle
import queue
import sys
import threading
import traceback
from typing import IO, Any

from fairexplain.errors import FairexplainError


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or ``None`` once the other side is gone."""
    size = int.from_bytes(stream.read(8))
    message = stream.read(size)
    return message if size and len(message) == size else None


def _listen(calls: queue.SimpleQueue[bytes]) -> None:
    with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as stream:
        while message := receive(stream):
            calls.put(message)
    os._exit(0)  # the parent has ended, however it ended: do not outlive it


def _serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a model's prints must not reach the pipe
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    state: Any = None
    while True:
        try:
            function, arguments = pickle.loads(calls.get())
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
    _serve()
