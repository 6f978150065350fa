"""``fairexplain.load``: from an example, a file, OpenML or a DataFrame to a typed Dataset."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from fairexplain.datasets import limits, openml
from fairexplain.datasets.cleaning import clean
from fairexplain.datasets.corrections import correct
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.datasets.frames import from_frame
from fairexplain.datasets.reading import read_table
from fairexplain.datasets.review import Review, as_review
from fairexplain.datasets.schema import Level, plain
from fairexplain.datasets.table import Table
from fairexplain.errors import FairexplainError, listing, require_type


def load(
    source: str | Path | pd.DataFrame | Dataset,
    *,
    target: str | None = None,
    favorable: Level | None = None,
    sensitive: Sequence[str] | None = None,
    actionable: Sequence[str] | None = None,
    drop: Sequence[str] = (),
    review: Review | Mapping[str, Any] | str | Path | None = None,
) -> Dataset:
    """Read a table about people: an example's name, a path, "openml:31" or a DataFrame.

    ``review`` is a saved review file, or its settings as a dictionary. The other options take
    precedence over it. A Dataset passes through, with any options applied. Whatever is dropped
    or changed on the way is listed in the result's ``notes``.
    """
    require_type(plain(favorable), Level | None, "`favorable` is one value of the target")
    saved = as_review(review)
    if target is not None and saved.target not in (None, str(target)):
        saved = saved.changed(favorable=None)
    options = {
        "target": None if target is None else str(target),
        "favorable": plain(favorable),
        "sensitive": _names(sensitive),
        "actionable": _names(actionable),
        "drop": tuple(dict.fromkeys([*saved.drop, *(_names(drop) or ())])),
    }
    wanted = saved.changed(**{key: value for key, value in options.items() if value is not None})
    return correct(_open(source, wanted), wanted)


def typed(table: Table, file_name: str, review: Review) -> Dataset:
    """A file's table with its types, before the review's other corrections."""
    data = clean(table, review) if table.is_text else from_frame(table.frame)
    return replace(data, name=PurePath(file_name.removesuffix(".gz")).stem or "data")


def _names(names: Sequence[str] | None) -> list[str] | None:
    if names is None:
        return None
    require_type(names, Iterable, "Columns are given as a list of names")
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _open(source: object, review: Review) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise FairexplainError(
            f"Cannot load a {type(source).__name__}. Give an example's name, a path, an OpenML id "
            "such as 'openml:31', or a pandas DataFrame."
        )
    if isinstance(source, str) and source in EXAMPLES:
        return EXAMPLES[source]()
    if isinstance(source, str) and source.lower().startswith(openml.PREFIX):
        return openml.fetch(source[len(openml.PREFIX) :])
    path = Path(source)
    return typed(read_table(_content(path), review), path.name, review)


def _content(path: Path) -> bytes:
    try:
        limits.require_within(size=path.expanduser().stat().st_size)
        return path.expanduser().read_bytes()
    except FileNotFoundError as error:
        raise FairexplainError(
            f"There is no file {str(path)!r}. Check the path, or name an example: "
            f"{listing(EXAMPLES)}."
        ) from error
    except OSError as error:
        raise FairexplainError(
            f"Cannot read {str(path)!r}: {error.strerror}. Give the path of a readable file."
        ) from error
