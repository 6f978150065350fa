"""Pickles of users' own models, for the workspace and for workers. Never for an upload."""

from __future__ import annotations

import io
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, cast

import cloudpickle
import pandas as pd

from fairexplain.concurrency import Lock
from fairexplain.errors import FairexplainError
from fairexplain.models.base import ModelHolder
from fairexplain.models.extras import blame_extra
from fairexplain.models.files import model_to_bytes, stored_model
from fairexplain.models.onnx.model import OnnxModel
from fairexplain.models.parts import parts_of
from fairexplain.models.points import PointsTable
from fairexplain.models.searched import SearchedModel
from fairexplain.models.versions import refuse_scikit_learn, unpickle
from fairexplain.models.wrapped import WrappedModel, to_model
from fairexplain.workspace import upgrades
from fairexplain.workspace.newer_pickles import NewerUnpickler

_PICKLING = Lock()


class _Writer(cloudpickle.Pickler):
    """Writes this package's own models as plain values, so that moving a class breaks no pickle."""

    def persistent_id(self, part: Any) -> tuple[Any, ...] | None:
        part = part.model if isinstance(part, ModelHolder) else part
        if type(part) is SearchedModel:
            return "bundle", model_to_bytes(part)
        if type(part) is PointsTable:
            return "file", part.to_bytes()
        if type(part) is OnnxModel:
            return "file", part.content
        if type(part) is WrappedModel:
            return "model", part.estimator, part.arguments
        return None


class _Reader(pickle.Unpickler):
    def persistent_load(self, written: tuple[Any, ...]) -> Any:
        kind, *parts = written
        if kind == "bundle":
            return stored_model(*parts)
        if kind == "file":
            return cast(WrappedModel, stored_model(*parts)).estimator
        estimator, arguments = parts if kind == "model" else upgrades.wrapped_in_pickle(parts)
        return WrappedModel.from_arguments(estimator, arguments)


class _NewerReader(NewerUnpickler, _Reader):
    pass


def _load(content: bytes) -> Any:
    try:
        return _Reader(io.BytesIO(content)).load()
    except (TypeError, NotImplementedError, ModuleNotFoundError):
        if not pd.__version__.startswith("2."):
            raise
    return _NewerReader(io.BytesIO(content)).load()


def to_pickle(value: Any) -> bytes:
    """For the workspace, where later versions must read it."""
    return pickled(value, _Writer)


def from_pickle(content: bytes) -> Any:
    """Only Python and the command line store pickles, and their user can run code already."""
    try:
        loaded, saved_with = unpickle(lambda: _load(content), content)
    except (FairexplainError, MemoryError):
        raise
    except Exception as error:  # a pickle can fail in any code that it names
        blame_extra(error)
        raise FairexplainError(
            f"Cannot open the model ({type(error).__name__}: {error}). It needs the Python and the "
            "packages that it was handed in with. Install those, or hand it in again."
        ) from error
    if saved_with is None:
        return loaded
    if isinstance(loaded, dict):  # a cohort's plan, with no recorded scores to check its model by
        raise refuse_scikit_learn(saved_with)
    model = to_model(loaded)
    model.saved_with = saved_with
    return model


def pickled(value: Any, pickler: type[pickle.Pickler] = cloudpickle.Pickler) -> bytes:
    """The user's own code goes along, because another process could not import it."""
    own, content = _own_modules(value), io.BytesIO()
    try:
        with _by_value(own):
            pickler(content).dump(value)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
        raise FairexplainError(
            f"The model cannot be stored ({error}). Hand in one that holds no open file or "
            "connection, or examine it from Python."
        ) from error
    return content.getvalue()


@contextmanager
def _by_value(modules: list[ModuleType]) -> Iterator[None]:
    """Have cloudpickle store these modules' code. Its list of them is process-wide."""
    with _PICKLING.held():
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in modules:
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
