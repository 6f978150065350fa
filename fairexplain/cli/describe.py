"""``fairexplain describe``"""

from __future__ import annotations

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, tables
from fairexplain.text import defuse_line, shorten, shorten_value


def describe(data: common.Data, table: tables.Unaudited) -> None:
    """Show each column's kind, range or levels, missing values, and what could spoil a study."""
    dataset = table.load(data, table.sensitive)
    columns = api.describe(dataset.frame)
    lines = [f"{dataset.name}: {len(dataset.frame):,} rows, {len(columns):,} columns"]
    if dataset.target is not None:
        lines.append(f"Target: {dataset.target}{_favorable_in_words(dataset)}")
    if dataset.identifier is not None:
        lines.append(f"Identifier: {dataset.identifier}")
    if dataset.date is not None:
        lines.append(f"Date: {dataset.date}")
    columns["column"] = [defuse_line(shorten_value(name)) for name in columns["column"]]
    width = max(map(len, ["column", *columns["column"]]))
    lines += ["", f"{'column':<{width}}  {'kind':<7}  {'missing':>7}  range or levels"]
    for name, kind, values, missing in columns.itertuples(index=False):
        shown = "no values" if missing == len(dataset.frame) else values
        lines.append(f"{name:<{width}}  {kind:<7}  {missing:>7,}  {shown}")
    remarks = [f"Note: {note}" for note in dataset.notes]
    remarks += [f"Check {flag}" for flag in fx.check_data(dataset)]
    remarks += [f"For the review's `{s.setting}`: {s.words}" for s in api.suggestions(dataset)]
    if remarks:
        lines += ["", *remarks]
    common.show(map(shorten, lines))


def _favorable_in_words(dataset: fx.Dataset) -> str:
    favorable = dataset.favorable
    if favorable is None:
        return ""
    return f", favorable {' or '.join(map(api.spelling, api.as_tuple(favorable)))}"
