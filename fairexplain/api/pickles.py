"""Pickles of users' own models, for the workspace and for workers. Never for an upload."""

from __future__ import annotations

import pickle
import sys
import sysconfig
from types import ModuleType
from typing import Any

import cloudpickle

from fairexplain.errors import FairexplainError
from fairexplain.models.parts import parts_of


def pickled(estimator: Any) -> bytes:
    """The user's own code goes along, because the dashboard could not import it."""
    own = _own_modules(estimator)
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(estimator)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
        raise FairexplainError(
            f"The model cannot be stored ({error}). Hand in one that holds no open file or "
            "connection, or examine it from Python."
        ) from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _own_modules(estimator: Any) -> list[ModuleType]:
    """The modules of the estimator's parts that are neither installed nor part of Python."""
    names = {str(getattr(part, "__module__", "")) for part in parts_of(estimator)}
    modules = [sys.modules.get(name) for name in names if not name.startswith("fairexplain.")]
    elsewhere = (sysconfig.get_path("stdlib"), "site-packages", "dist-packages")
    return [
        module
        for module in modules
        if module and (file := getattr(module, "__file__", None))
        if not any(folder in file for folder in elsewhere)
    ]


def unpickled(content: bytes) -> Any:
    """Only Python and the command line store pickles, and their user can run code already."""
    try:
        return pickle.loads(content)
    except Exception as error:  # a pickle can fail in any code that it names
        raise FairexplainError(
            f"Cannot open the model ({type(error).__name__}: {error}). It needs the Python and the "
            "packages that it was handed in with. Install those, or hand it in again."
        ) from error
