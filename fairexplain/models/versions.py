"""Which versions of a library read a model faithfully, and what to do about the others.

scikit-learn promises nothing across versions: a forest of 1.3 loads in 1.9, and approves everyone.
So a file from another version is refused. A stored model outlives an upgrade only where its
answers can be checked.
"""

from __future__ import annotations

import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, wraps
from importlib import import_module
from typing import Any

from fairexplain.concurrency import ignore_warnings
from fairexplain.errors import FairexplainError, RemedyInCode, Unstated

#: A version's first two numbers. A patch release changes no fitted model.
Release = tuple[int, int]

#: The first and the last scikit-learn beside which this package installs.
SCIKIT_LEARN = (1, 6), (1, 10)
#: The last XGBoost whose files are known to mean the same in the earlier ones.
XGBOOST_LAST_KNOWN = (3, 4)
#: Before this, XGBoost cut the names of levels short unless they were ASCII.
XGBOOST_STORES_WHOLE_NAMES = (3, 4)

#: LightGBM's classifier holds one of these, which is no more than its list of classes.
_SAME_IN_ALL = "LabelEncoder"
_SCIKIT_LEARN_IN_PICKLE = re.compile(rb"(?s)_sklearn_version.{1,10}?(\d\.\d[\w.]{0,18}\d)")
_XGBOOST_IN_PICKLE = re.compile(rb"(?s)version\[#L\0{7}\x03i(.)i(.)i")
_MOST_SEARCHED = 64 * 1024**2
_AS_ONNX = "Or convert it with skl2onnx where it was fitted, and bring the ONNX file."
_AUDIT_SCORES = "score the table where the model was fitted, and audit that column of scores"
_ON_PAGE = f"Ask its maker for an ONNX file of it, or {_AUDIT_SCORES}."
_other_versions: ContextVar[list[tuple[str, str]]] = ContextVar("other_versions")


def release_of(version: object) -> Release:
    major, minor = [*map(int, re.findall(r"\d{1,6}", str(version))), 0, 0][:2]
    return major, minor


@cache
def installed(library: str) -> Release:
    return release_of(import_module(library).__version__)


def other_scikit_learn(parts: Iterable[tuple[str, object]]) -> str | None:
    """Of some estimators' class names and versions, a version that is not the installed one."""
    versions = {str(version)[:20] for name, version in parts if name != _SAME_IN_ALL}
    return min(
        (each for each in versions if release_of(each) != installed("sklearn")), default=None
    )


def refuse_scikit_learn(saved_with: str) -> FairexplainError:
    """The error for a model of another version, with a way that works for that version."""
    return RemedyInCode(_difference(saved_with), f"{_way_round(saved_with)} {_AS_ONNX}", _ON_PAGE)


def ask_to_confirm(saved_with: str) -> Unstated:
    """The question for a stored model of another version, whose answers nothing has checked."""
    return Unstated(
        f"{_difference(saved_with)} Does the table have the scores that it gave there? It can be "
        "used here if it reproduces those recorded scores.",
        {},
        "In Python, name that column as `recorded_score`; in a command, as --recorded-score. "
        f"Otherwise: {_way_round(saved_with)}",
    )


def unpickle(load: Callable[[], Any], content: bytes) -> tuple[Any, str | None]:
    """What ``load`` makes of a pickle, and the scikit-learn that wrote it if that was another.

    If it fails and the version is to blame, the error says so. Any other error passes.
    """
    try:
        with ignore_warnings(), _record_other_versions() as parts:
            loaded = load()
    except Exception as error:  # a pickle can fail in any code that it names
        found = _SCIKIT_LEARN_IN_PICKLE.findall(_unpacked(content))
        if saved_with := other_scikit_learn(("", each.decode()) for each in found):
            raise refuse_scikit_learn(saved_with) from error
        raise
    if "xgboost" in sys.modules:
        for major, minor in _XGBOOST_IN_PICKLE.findall(_unpacked(content)):
            require_xgboost((ord(major), ord(minor)), is_pickled=True)
    return loaded, other_scikit_learn(parts)


@contextmanager
def _record_other_versions() -> Iterator[list[tuple[str, str]]]:
    """The class name and version of each estimator of another version that this thread loads."""
    _watch_version_warnings()
    parts: list[tuple[str, str]] = []
    token = _other_versions.set(parts)
    try:
        yield parts
    finally:
        _other_versions.reset(token)


@cache
def _watch_version_warnings() -> None:
    """Note each as it is made. Whether it is shown depends on filters that all threads change."""
    from sklearn.exceptions import InconsistentVersionWarning

    initialize = InconsistentVersionWarning.__init__

    @wraps(initialize)
    def initialize_and_note(warning: Any, **details: Any) -> None:
        initialize(warning, **details)
        _other_versions.get([]).append((warning.estimator_name, warning.original_sklearn_version))

    InconsistentVersionWarning.__init__ = initialize_and_note


def require_xgboost(saved_with: Release, *, is_pickled: bool) -> None:
    """Refuse a model from a later XGBoost, which an earlier one may misread without a word."""
    if saved_with <= installed("xgboost"):
        return
    if saved_with > XGBOOST_LAST_KNOWN:
        raise refuse_library("XGBoost", saved_with, installed("xgboost"))
    if is_pickled:
        error = refuse_library("XGBoost", saved_with, installed("xgboost"))
        raise FairexplainError(f"{error} The file that its save_model writes can be read here too.")


def refuse_library(library: str, saved_with: Release, here: Release) -> FairexplainError:
    """The error for a booster that the installed version of its library would misread."""
    return FairexplainError(
        f"The model was saved with {library} {_spelled(saved_with)}, and version {_spelled(here)} "
        f"here cannot read it faithfully. Install fairexplain beside {library} "
        f"{_spelled(saved_with)}, or {_AUDIT_SCORES}."
    )


def _difference(saved_with: str) -> str:
    return (
        f"The model was saved with scikit-learn {saved_with}, and this is version "
        f"{_spelled(installed('sklearn'))}, in which it may decide differently."
    )


def _way_round(saved_with: str) -> str:
    release, (first, last) = release_of(saved_with), SCIKIT_LEARN
    if first <= release <= last:
        return (
            "Install fairexplain beside the version that fitted it: in a new environment and a "
            f'clone of fairexplain, run pip install . "scikit-learn=={_spelled(release)}.*".'
        )
    return (
        f"fairexplain runs beside scikit-learn {_spelled(first)} to {_spelled(last)}. Fit the "
        f"model again with one of those, or {_AUDIT_SCORES}."
    )


def _spelled(release: Release) -> str:
    return f"{release[0]}.{release[1]}"


def _unpacked(content: bytes) -> bytes:
    """A pickle, or the start of one that joblib has compressed in its usual ways."""
    with suppress(zlib.error):
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(content, _MOST_SEARCHED)
    return content
