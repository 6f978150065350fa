"""The review that a holdout inherits from its data.

Data from an imported study or an earlier version has no review on record. Its notes name every
change that a review made, so they stand in for it.
"""

from __future__ import annotations

import ast
import re
from typing import Any

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.corrections import DROPPED_MISSING
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.review import Review

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_VALUES = rf"((?:(?:{_QUOTED}|-?\d+(?:\.\d+)?)(?:, |(?=[ .])))+)"
#: Stored notes may have the earlier word for a missing value, "gap".
_MARKS = re.compile(rf"Read {_VALUES}(?: and \d+ more)? in .+ as (?:missing|gaps) \(.+\)\.")
_DROPPED = re.compile(rf"Dropped [\d,]+ columns?: {_VALUES}\.")
#: A number as it was written and as it was read, which may show the decimal mark.
_NUMBER = re.compile(r"Read .+ as numbers, so that (.+) is -?([\d.]+)\.")
_PERCENTS = re.compile(rf"({_QUOTED}) is shown as percentages, .+")
_FILLED = re.compile(r"Filled [\d,]+ (?:missing value|gap)s? in .+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def inherited_review(data: Dataset) -> Review:
    """How to read another file from the same source. Its sheet and layout are its own."""
    settings = {**_from_notes(data), **data._review}
    texts = {
        name: [level for level in values.cat.categories if isinstance(level, str)]
        for name, values in data.frame.items()
        if isinstance(values.dtype, pd.CategoricalDtype)
    }
    # What the data holds as a level marked no missing value, nor was it merged with another.
    levels = {level.lower() for column in texts.values() for level in column}
    settings["gap_marks"] = [mark for mark in settings["gap_marks"] if mark.lower() not in levels]
    if any(len(set(map(spelling_key, column))) < len(column) for column in texts.values()):
        settings["merge_spellings"] = False
    # Codes such as 007 stay text in a holdout that has nothing else. Dates must still be read.
    words = [name for name, column in texts.items() if not all(map(_DATE.match, column))]
    settings["kinds"] = dict.fromkeys(words, "nominal") | settings.get("kinds", {})
    return Review().changed(**settings)


def stored_percents(data: Dataset) -> list[str]:
    """The columns of a sheet that show 12% and hold 0.12."""
    return [ast.literal_eval(found[1]) for found in map(_PERCENTS.fullmatch, data.notes) if found]


def _from_notes(data: Dataset) -> dict[str, Any]:
    def matches(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return [found for found in map(pattern.fullmatch, data.notes) if found]

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [str(v) for found in matches(pattern) for v in ast.literal_eval(f"[{found[1]}]")]

    settings: dict[str, Any] = {
        "gap_marks": list(dict.fromkeys([*Review().gap_marks, *named(_MARKS)])),
        "drop": named(_DROPPED),
        "gaps": "fill" if matches(_FILLED) else "drop" if matches(DROPPED_MISSING) else "keep",
    }
    for found in matches(_NUMBER):
        written, read = re.sub(r"[^\d.,]", "", found[1]), float(found[2])
        if len(marks := [mark for mark in ".," if _as_number(written, mark) == read]) == 1:
            settings["decimal"] = marks[0]
    return settings


def _as_number(written: str, decimal: str) -> float:
    return pd.to_numeric(re.sub(rf"[^\d{decimal}]", "", written).replace(",", "."), errors="coerce")
