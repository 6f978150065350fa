"""How much memory is left, refusing what would not fit in it, and when to collect garbage."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fairexplain.errors import FairexplainError

#: Less than this is not worth the time that it takes to ask the system.
_SLIGHT_BYTES = 16 * 1024**2
_CONTAINER = Path("/sys/fs/cgroup")
#: A container's limit, and its entry in ``memory.stat`` for what is in use, in either version.
_CONTAINER_FILES = {"memory.max": "anon", "memory/memory.limit_in_bytes": "total_rss"}
_REMEDY = "Close other programs, or use a machine with more memory."


def free_memory() -> int:
    """The bytes that this process can still take, within its own limit and its container's."""
    import psutil

    free = [psutil.virtual_memory().available + psutil.swap_memory().free]
    if psutil.MACOS:  # it makes swap as that is needed
        free = [psutil.virtual_memory().total]
    if psutil.LINUX:
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            free.append(limit - process.memory_info().vms)
    for name, entry in _CONTAINER_FILES.items():
        with suppress(OSError, ValueError):  # there is no container, or it has no limit
            file = _CONTAINER / name
            words = file.with_name("memory.stat").read_text().split()
            free.append(int(file.read_text()) - int(words[words.index(entry) + 1]))
    return max(0, min(free))


def require_memory(size: int, what: str, remedy: str = _REMEDY) -> None:
    """Refuse ``what``, such as "the table", if ``size`` more bytes cannot be had."""
    if size > _SLIGHT_BYTES and size > (free := free_memory()):
        raise FairexplainError(
            f"There is not enough memory for {what}: it needs {_in_words(size)} or more, and "
            f"{_in_words(free)} is free. {remedy}"
        )


@contextmanager
def within_memory(what: str, remedy: str = _REMEDY) -> Iterator[None]:
    """Refuse ``what`` if the block, or the function that this decorates, runs out of memory."""
    try:
        yield
    except MemoryError:
        raise FairexplainError(f"There is not enough memory for {what}. {remedy}") from None


def collect_garbage_less() -> None:
    """Keep Python from searching the libraries for garbage, which takes a third of a short command.

    Their imports make several hundred thousand objects, all of which live to the end. By default,
    Python goes through them repeatedly as they are made, and again as it exits.
    """
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def _in_words(size: int) -> str:
    return f"{size / 1024**3:,.1f} GB" if size >= 1024**3 else f"{size / 1024**2:.0f} MB"
