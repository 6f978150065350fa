"""Adding later rows to a table, with no row counted twice by mistake."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from fairexplain.datasets.calendar import read_dates
from fairexplain.datasets.corrections import no_outcomes_note
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.overlap import with_one_dtype
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.spellings import stack_spellings
from fairexplain.datasets.table import counted
from fairexplain.errors import Question, listing, require_known

#: What becomes of a row that the table has already.
Repeats = Literal["skip", "replace", "keep"]


class RepeatedRows(Question):
    """Some of the rows to add are there already. Each choice is a value of ``repeats``."""


def append_rows(
    earlier: Dataset,
    later: Dataset,
    repeats: Repeats | None,
    *,
    identifier: Any = None,
    results: Collection[Any] = (),
) -> Dataset:
    """The ``earlier`` rows, each in its place, and then the ``later`` ones.

    A row is a repeat if it has an earlier one's identifier and date. Without both of those, it must
    be alike in all but the ``results``, such as an outcome that has come in since.
    """
    require_known([repeats], [None, *get_args(Repeats)], "value of `repeats`")
    later = _with_zeros_of(earlier, later)
    first, count = len(earlier.frame), len(later.frame)
    frame = _stack(earlier.frame, later.frame)
    shared = [name for name in earlier.frame if name in later.frame]
    keys, same = _identify(frame[shared], identifier, earlier.date, results)
    twins = _find_twins(keys, first)
    is_repeat = twins >= 0
    if is_repeat.any() and repeats is None:
        raise _ask_about_repeats(int(is_repeat.sum()), count, same)
    places, added = np.arange(first), first + np.flatnonzero(~is_repeat | (repeats == "keep"))
    notes = [f"Added {counted(len(added), 'row')}."] if len(added) else []
    if is_repeat.any():
        done = {"skip": "Skipped", "replace": "Replaced", "keep": "Counted again"}[str(repeats)]
        notes.append(f"{done}: {counted(int(is_repeat.sum()), 'row')} that it had already.")
    if absent := [name for name in earlier.frame if name not in (*shared, earlier.target)]:
        notes.append(f"The added rows have no {listing(absent)}.")
    if repeats == "replace":
        places[twins[is_repeat]] = first + np.flatnonzero(is_repeat)
    rows = np.concatenate([places, added])
    joined = frame.take(rows)
    for name in frame.columns.intersection([*results, *frame.columns.difference(shared)]):
        # A replacement takes away no outcome, and no column that it does not have.
        is_lost = frame[name].isna().to_numpy()[rows] & (np.arange(len(rows)) < first)
        joined[name] = frame[name].array.take(np.where(is_lost, np.arange(len(rows)), rows))
    if joined.index.name is None:
        joined.index = _number_rows(earlier.frame.index, len(added))
    reading: Any = earlier._reading | stack_spellings([earlier, later], joined, rows)
    reading["added_rows"] = reading.get("added_rows", 0) + len(added)
    for tally in later._reading.keys() & {"dropped_without_outcome", "dropped_incomplete"}:
        reading[tally] = reading.get(tally, 0) + dict(later._reading)[tally]
    # That one file has no outcomes is not true of all the rows, and may not stay true of its own.
    no_outcomes = no_outcomes_note(earlier.target)
    if earlier.target in joined:
        if no_outcomes in later.notes and len(added):
            notes[0] = f"Added {counted(len(added), 'row')}, which came with no outcomes."
        if repeats == "replace" and (found := _count_new_outcomes(earlier, joined)):
            notes.append(f"The replacements filled in {counted(found, 'outcome')}.")
    at_first = "The first rows came with no outcomes." if earlier.target in joined else no_outcomes
    kept = [at_first if note == no_outcomes else note for note in earlier.notes]
    notes += [note for note in later.notes if note not in (*earlier.notes, no_outcomes)]
    return replace(earlier, frame=joined, notes=(*kept, *notes), _reading=reading)


def _count_new_outcomes(earlier: Dataset, joined: pd.DataFrame) -> int:
    """How many of the earlier rows have an outcome in ``joined``, and had none before."""
    before = earlier.frame[earlier.target].count() if earlier.target in earlier.frame else 0
    return int(joined[earlier.target].iloc[: len(earlier.frame)].count() - before)


def _with_zeros_of(earlier: Dataset, later: Dataset) -> Dataset:
    """The later rows with their identifiers written as the earlier ones are.

    A spreadsheet drops zeros in front, and then nobody in its file would be known again.
    """
    if earlier.identifier is None or later.identifier != earlier.identifier:
        return later
    usual, own = (rows.frame.index.astype(str) for rows in (earlier, later))
    if not all(each.str.fullmatch("[0-9]+").all() for each in (usual, own)):
        return later
    had_zeros, has_zeros = (each.str.match("0.").any() for each in (usual, own))
    if had_zeros and not has_zeros and usual.str.len().nunique() == 1:
        written = own.str.zfill(len(usual[0]))
    elif has_zeros and not had_zeros and own.str.len().nunique() == 1:
        written = own.str.replace("^0+(?=.)", "", regex=True).astype(earlier.frame.index.dtype)
    else:
        return later
    if written.astype(str).equals(own):
        return later
    note = f"Gave {earlier.identifier!r} the same zeros in front as in the earlier rows."
    return replace(later, frame=later.frame.set_axis(written), notes=(*later.notes, note))


def _stack(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """One table below the other, with every column and every level of both."""
    columns = {}
    for name in dict.fromkeys([*earlier, *later]):
        usual = earlier[name] if name in earlier else later[name]
        blank = (usual.astype("category") if usual.dtype == bool else usual).array[:0]
        pair = [
            rows[name].reset_index(drop=True)
            if name in rows
            else pd.Series(blank).reindex(range(len(rows)))
            for rows in (earlier, later)
        ]
        columns[name] = pd.concat(with_one_dtype(pair), ignore_index=True)
    frame = pd.DataFrame(columns)
    if earlier.index.name is None:
        return frame
    labels = [rows.index.to_series() for rows in (earlier, later)]
    if len({kind_of(each) == "numeric" for each in labels}) > 1:
        labels = [each.astype(str) for each in labels]
    return frame.set_axis(pd.Index(pd.concat(labels), name=earlier.index.name))


def _identify(
    frame: pd.DataFrame, identifier: Any, date: Any, results: Collection[Any]
) -> tuple[pd.Series, str]:
    """For each row, a number that its repeats share, and in words what they have in common."""
    frame = frame.reset_index(drop=frame.index.name is None)
    if date in frame:
        dates = read_dates(frame[date])
        frame[date] = np.array([*map(str, dates.days), ""])[dates.codes]
    if identifier in frame and date in frame:
        compared, same = frame[[identifier, date]], f"the same {identifier!r} and {date!r}"
    else:
        compared = frame[[name for name in frame if name not in results] or list(frame)]
        # Two exports of one row may differ in their last digits.
        floats = compared.select_dtypes("float")
        compared, same = compared.astype(dict.fromkeys(floats, "float32")), "the same values"
    return pd.util.hash_pandas_object(compared, index=False), same


def _find_twins(keys: pd.Series, first: int) -> np.ndarray:
    """For each row from ``first`` on, the place of the earlier row that it repeats, or -1.

    Rows that are alike pair off in their order, so two earlier ones are repeated by two at most.
    """
    earlier, later = (
        pd.MultiIndex.from_arrays([part, part.groupby(part).cumcount()])
        for part in (keys.iloc[:first], keys.iloc[first:])
    )
    return earlier.get_indexer(later)


def _number_rows(earlier: pd.Index, added: int) -> pd.Index:
    if earlier.dtype.kind not in "iu":
        return pd.RangeIndex(len(earlier) + added)
    return earlier.append(pd.RangeIndex(earlier.max() + 1, earlier.max() + 1 + added))


def _ask_about_repeats(repeated: int, count: int, same: str) -> RepeatedRows:
    return RepeatedRows(
        f"It has {repeated:,} of these {counted(count, 'row')} already, with {same}. What should "
        "become of those?",
        {
            "Skip them": {"repeats": "skip"},
            "Replace the earlier ones, as for outcomes that are now known": {"repeats": "replace"},
            "They are other applications, so add them too": {"repeats": "keep"},
        },
        "Answer with `repeats`, or with --repeats.",
    )
