"""Datasets from OpenML, by id. Its client keeps each download, so the second time is offline."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from fairexplain.concurrency import Lock
from fairexplain.datasets.arff import read_arff
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import from_frame
from fairexplain.errors import FairexplainError, listing

PREFIX = "openml:"
#: How long OpenML may take to describe a dataset, and then to deliver it.
ANSWER_SECONDS = 15.0
DOWNLOAD_SECONDS = 300.0
#: OpenML's error code for a database that is too busy to answer.
_BUSY = 107
_CONFIGURING = Lock()

T = TypeVar("T")


def fetch(identifier: str) -> Dataset:
    """The dataset with this number, its target set and its identifier columns dropped."""
    if not re.fullmatch("[0-9]{1,9}", identifier.strip()):
        raise FairexplainError(
            f"An OpenML id is a number, such as 31, and not {identifier!r}. "
            "It is shown on the dataset's page at openml.org."
        )
    import openml

    number = int(identifier)
    with _without_retries():  # or being offline takes 10 s to come out
        entry = _within(ANSWER_SECONDS, number, lambda: openml.datasets.get_dataset(number))
    frame = _within(DOWNLOAD_SECONDS, number, lambda: _download(number))
    unused = [n for n in [entry.row_id_attribute, *(entry.ignore_attribute or ())] if n in frame]
    data = from_frame(frame.drop(columns=unused).apply(_as_meant))
    notes = []
    if unused:
        notes.append(f"Dropped {listing(unused)}, which OpenML marks as not for modeling.")
    target = entry.default_target_attribute
    targets = (target or "").split(",")
    if target not in data.frame and len(targets) > 1:
        notes.append(
            f"OpenML names several targets: {listing(map(str.strip, targets))}. Choose one, and "
            "drop the others, or a model will read them."
        )
    return replace(
        data,
        name=entry.name,
        target=target if target in data.frame else None,
        description=f"OpenML dataset {number}. License: {entry.licence or 'not stated'}.",
        notes=(*notes, *data.notes),
    )


@contextmanager
def _without_retries() -> Iterator[None]:
    """Have the client try once, and then restore its user's policy. It has none for one request."""
    from openml import config

    with _CONFIGURING.held():
        policy, retries = config.retry_policy, config.connection_n_retries
        config.set_retry_policy(policy, 1)
        try:
            yield
        finally:
            config.set_retry_policy(policy, retries)


def _download(number: int) -> pd.DataFrame:
    import openml

    entry = openml.datasets.get_dataset(number, download_data=True)
    try:
        return _rows(entry)
    except FairexplainError:
        raise
    except Exception:  # the client never checks a cached file, and has no error type for a cut one
        fresh = openml.datasets.get_dataset(number, download_data=True, force_refresh_cache=True)
        return _rows(fresh)


def _rows(entry: Any) -> pd.DataFrame:
    if entry.format.lower() == "sparse_arff" and entry.parquet_file is None:
        # The client would give codes for labels, round to float32, and lose last rows of zeros.
        return read_arff(Path(entry.data_file).read_bytes()).frame
    return entry.get_data(include_row_id=True, include_ignore_attribute=True)[0]


def _as_meant(values: pd.Series) -> pd.Series:
    """Undo the client's dtypes: it orders every nominal column, and its uint8 overflows."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.as_unordered()
    return values.astype("int64") if values.dtype == "uint8" else values


def _within(seconds: float, number: int, request: Callable[[], T]) -> T:
    """Run a request with a time-out, which the client lacks, in a thread that can be abandoned."""
    from openml.exceptions import OpenMLServerException

    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(request())
        except Exception as error:  # raised again below, in the caller's thread
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    remedy = "Try again later, or download the dataset as a file and open that."
    try:
        return result.result(seconds)
    except TimeoutError as error:
        raise FairexplainError(f"OpenML did not answer within {seconds:g} s. {remedy}") from error
    except FairexplainError:
        raise
    except OpenMLServerException as error:
        if error.code == _BUSY:
            raise FairexplainError(f"OpenML is too busy to answer. {remedy}") from error
        raise FairexplainError(
            f"OpenML refused dataset {number}: {error.message}. Check the id at openml.org."
        ) from error
    except OSError as error:
        raise FairexplainError(
            f"Cannot reach OpenML, and dataset {number} is not in the cache. This computer may be "
            f"offline. {remedy}"
        ) from error
    except Exception as error:  # the client passes on whatever its parsers raise
        reason = str(error).partition("\n")[0]
        raise FairexplainError(
            f"Cannot read OpenML dataset {number} ({reason}). {remedy}"
        ) from error
