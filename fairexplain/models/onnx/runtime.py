"""Running graphs with onnxruntime, in processes that may crash, hang or fill their memory.

A graph is a program, and no trial shows what it does with other rows. So onnxruntime is never
loaded beside the caller. A few workers serve all of a process's graphs and threads.
"""

from __future__ import annotations

import atexit
import os
import re
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from queue import LifoQueue
from typing import Any

import numpy as np

from fairexplain.concurrency import delay_forks
from fairexplain.errors import FairexplainError
from fairexplain.workers.worker import Limits, TaskError, Worker, pack

Feeds = Mapping[str, np.ndarray]
#: A worker's sessions, each with the size of its file. The last was used most recently.
_Sessions = dict[Hashable, tuple[Any, int]]

#: What one batch of rows may take. A large file gets more, by the megabyte.
SECONDS, _SECONDS_A_MEGABYTE = 30.0, 3.0
MEMORY, _MEMORY_A_MEGABYTE = 2e9, 1e8
_MOST_WORKERS = 4
_MOST_KEPT_SESSIONS, _MOST_KEPT_BYTES = 32, 64e6
_MOST_ANSWER_BYTES = 256e6


def run_apart(
    key: Hashable, make_file: Callable[[], bytes], size: int, feeds: Feeds
) -> list[np.ndarray]:
    """A graph's outputs. Its file is made and sent only to a worker that lacks this ``key``."""
    megabytes = size / 1e6
    limits = Limits(
        SECONDS + _SECONDS_A_MEGABYTE * megabytes, int(MEMORY + _MEMORY_A_MEGABYTE * megabytes)
    )
    idle = _list_idle_workers(os.getpid())
    worker = idle.get()
    try:
        with delay_forks():  # a child would flush its copy of a half-written call
            worker = worker or Worker(pack(dict), peers=1)
            outputs = worker.call(pack(_answer, key, None, feeds), limits, bool)
            if outputs is None:
                outputs = worker.call(pack(_answer, key, make_file(), feeds), limits, bool)
    except TaskError as error:
        is_crash = "ended with code" in str(error)
        raise RuntimeError("it crashed onnxruntime" if is_crash else str(error)) from None
    except BaseException:  # after Ctrl-C, the next call would get this one's answer
        if worker is not None:
            worker.kill()
        raise
    finally:
        idle.put(worker)
    return list(outputs)


@atexit.register
def end_workers() -> None:
    """End this process's idle workers. The next call starts one again."""
    for worker in _list_idle_workers(os.getpid()).queue:
        if worker is not None:
            worker.kill()


def open_session(content: bytes) -> Any:
    """A session on one thread, in this process, which must be one that can be lost."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it would send usage events to Microsoft
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level, options.enable_cpu_mem_arena = 4, False
    # Fused steps round differently, and a part of a graph must give what it gives in the whole.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(
        content, options, ["CPUExecutionProvider"], read_config_from_model=False
    )


def run_session(session: Any, feeds: Feeds) -> list[np.ndarray]:
    """Each output with one row a person. A graph that takes one row is given them in turn."""
    inputs, count = session.get_inputs(), len(next(iter(feeds.values())))
    step = 1 if any(each.shape[0] == 1 for each in inputs) else count
    batches = []
    for start in range(0, count, step):
        given = {each.name: feeds[each.name][start : start + step] for each in inputs}
        batches.append([_as_rows(each, step) for each in session.run(None, given)])
    outputs = [np.concatenate(each) for each in zip(*batches, strict=True)]
    sizes = (sum(map(len, x.flat)) if x.dtype == object else x.nbytes for x in outputs)
    if sum(sizes) > _MOST_ANSWER_BYTES:
        raise ValueError("its answer is too large")
    return outputs


def describe_failure(error: Exception) -> str:
    """What onnxruntime says, without its codes and the place in its source."""
    line = str(error).strip().partition("\n")[0]
    line = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", line)
    line = re.sub(r"\S+\.(cc|h):\d+ (.*\)( const)? (\[with .*?\] )?(?=\w))?", "", line)
    return line[:300].rstrip(". ") or type(error).__name__


@cache
def _list_idle_workers(process: int) -> LifoQueue[Worker | None]:
    """``None`` is one that is not started. A forked process leaves its parent's workers alone."""
    idle: LifoQueue[Worker | None] = LifoQueue()
    for _ in range(min(os.cpu_count() or 1, _MOST_WORKERS)):
        idle.put(None)
    return idle


def _answer(
    sessions: _Sessions, key: Hashable, content: bytes | None, feeds: Feeds
) -> list[np.ndarray] | None:
    """In a worker: the graph's outputs, or ``None`` if its file is needed."""
    if key not in sessions and content is None:
        return None
    own = sessions.pop(key, None)
    while (
        len(sessions) >= _MOST_KEPT_SESSIONS
        or sum(size for _, size in sessions.values()) > _MOST_KEPT_BYTES
    ):
        del sessions[next(iter(sessions))]
    try:
        if own is None:
            assert content is not None
            own = open_session(content), len(content)
        sessions[key] = own
        return run_session(own[0], feeds)
    except Exception as error:  # onnxruntime's errors have no common class
        raise FairexplainError(describe_failure(error)) from None


def _as_rows(output: Any, rows: int) -> np.ndarray:
    if not isinstance(output, np.ndarray) or output.size % rows or not output.size:
        raise ValueError("it does not give one answer a row")
    return output.reshape(rows, -1)
