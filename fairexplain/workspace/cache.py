"""Fitted models on disk. Any of them can be rebuilt, so no fault here is an error."""

from __future__ import annotations

import contextlib
import hashlib
import shutil
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version

from fairexplain.errors import FairexplainError
from fairexplain.paths import write_file
from fairexplain.workspace.store import Workspace

_LIBRARIES = (
    "fairexplain numpy scipy pandas scikit-learn smac ConfigSpace torch inFairness pymoo lightgbm"
)


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": python_version()}
    for name in _LIBRARIES.split():
        with contextlib.suppress(PackageNotFoundError):  # an extra, or torch on some Macs
            versions[name] = version(name)
    return versions


def put(workspace: Workspace, study: str, trial: int, content: bytes) -> None:
    path = _folder(workspace, study) / f"{trial}.fit"
    with contextlib.suppress(OSError, FairexplainError):
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        write_file(path, _seal(study, trial, content) + content, mode=0o600)


def get(workspace: Workspace, study: str, trial: int) -> bytes | None:
    """``None`` if the fit is missing, damaged, or was made with other library versions."""
    try:
        stored = (_folder(workspace, study) / f"{trial}.fit").read_bytes()
    except OSError:
        return None
    seal, content = stored[:32], stored[32:]
    return content if seal == _seal(study, trial, content) else None


def clear(workspace: Workspace, study: str) -> None:
    shutil.rmtree(_folder(workspace, study), ignore_errors=True)


def _folder(workspace: Workspace, study: str) -> Path:
    return workspace.home / "cache" / study


def _seal(study: str, trial: int, content: bytes) -> bytes:
    return hashlib.sha256(repr((study, trial, library_versions())).encode() + content).digest()
