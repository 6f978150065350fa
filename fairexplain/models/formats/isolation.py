"""Trying a file in a child process, which may crash, hang or fill its memory in the attempt."""

from __future__ import annotations

import os
import re
import tempfile
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from fairexplain.errors import FairexplainError
from fairexplain.workers.pool import LocalPool
from fairexplain.workers.worker import Limits, TaskError, pack

#: What any file may take. A large one gets more, by the megabyte.
SECONDS, _SECONDS_A_MEGABYTE = 30.0, 3.0
_MEMORY, _MEMORY_A_MEGABYTE = 2e9, 1e8


def isolated(
    check: Callable[[bytes], bytes], content: bytes, libraries: Sequence[str], what: str
) -> bytes:
    """``check(content)``, from a child process. However that fails, ``what`` is called damaged."""
    size = len(content) / 1e6
    limits = Limits(SECONDS + _SECONDS_A_MEGABYTE * size, int(_MEMORY + _MEMORY_A_MEGABYTE * size))
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalPool(pack(_prepare, libraries, folder), 1) as pool,
    ):
        try:
            result = pool.submit(_attempt, check, content, limits=limits).result()
        except TaskError as error:
            is_crash = "ended with code" in str(error)
            result = "it crashed the library that read it" if is_crash else _reason(error)
    if isinstance(result, FairexplainError):
        raise result
    if isinstance(result, str):
        raise FairexplainError(f"{what} is damaged ({result}). Save or copy it again.")
    return result


def _prepare(libraries: Sequence[str], folder: str) -> bool:
    """Imports come before the clock starts. The parent removes the folder, even after a crash."""
    os.dup2(quiet := os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(quiet, 2)
    warnings.simplefilter("ignore")
    tempfile.tempdir = folder
    return all(map(import_module, libraries))


def _attempt(_: bool, check: Callable[[bytes], bytes], content: bytes) -> Any:
    try:
        return check(content)
    except FairexplainError as error:
        return error
    except KeyError as error:
        return f"it lacks {_reason(error)}"
    except Exception as error:  # each library has errors of its own
        return _reason(error)


def _reason(error: Exception) -> str:
    """Its first line, without the time and the place in the library's source."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^.*\.(cc|cpp|h):\d+: ", "", line)[:200].rstrip(". ") or type(error).__name__
