"""A job's sign of life: a file that it touches, since a write to the database may have to wait."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path


def beat(home: Path, job: int) -> None:
    with suppress(OSError):  # a storage fault is the work's to report
        _file(home, job).touch()


def latest(home: Path, job: int) -> float:
    """The time of the last beat, or 0."""
    try:
        return _file(home, job).stat().st_mtime
    except OSError:
        return 0.0


def remove(home: Path, job: int) -> None:
    with suppress(OSError):
        _file(home, job).unlink()


def _file(home: Path, job: int) -> Path:
    return home / f"heartbeat-{job}"
