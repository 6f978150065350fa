"""The review that a holdout inherits from its data.

Data from an imported study or an earlier version has no review on record. Its notes name every
change that a review made, so they stand in for it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.review import Review

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_VALUES = rf"((?:(?:{_QUOTED}|-?\d+(?:\.\d+)?)(?:, |(?=[ .])))+)"
_MARKS = re.compile(rf"Read {_VALUES}(?: and \d+ more)? in .+ as gaps \(.+\)\.")
_DROPPED = re.compile(rf"Dropped [\d,]+ columns?: {_VALUES}\.")
#: A number such as 1,234, which only the decimal mark settles, and how it was read.
_TWO_WAY = re.compile(r"Read .+ as numbers, so that '\D*\d{1,3}([.,])\d{3}\D*' is -?([\d.]+)\.")
_GAPS = {"fill": r"Filled [\d,]+ gaps? in .+", "drop": r"Dropped [\d,]+ rows? with gaps\."}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def inherited_review(data: Dataset) -> Review:
    """How to read another file from the same source. Its sheet and layout are its own."""
    settings = {**_from_notes(data), **data._review}
    texts = {
        name: [level for level in values.cat.categories if isinstance(level, str)]
        for name, values in data.frame.items()
        if isinstance(values.dtype, pd.CategoricalDtype)
    }
    # What the data holds as a level was no gap mark, and was not merged with another spelling.
    levels = {level.lower() for column in texts.values() for level in column}
    settings["gap_marks"] = [mark for mark in settings["gap_marks"] if mark.lower() not in levels]
    if any(len(set(map(spelling_key, column))) < len(column) for column in texts.values()):
        settings["merge_spellings"] = False
    # Codes such as 007 stay text in a holdout that has nothing else. Dates must still be read.
    words = [name for name, column in texts.items() if not all(map(_DATE.match, column))]
    settings["kinds"] = dict.fromkeys(words, "nominal") | settings.get("kinds", {})
    return Review().changed(**settings)


def _from_notes(data: Dataset) -> dict[str, Any]:
    def matches(pattern: str | re.Pattern[str]) -> Iterator[re.Match[str]]:
        return filter(None, (re.fullmatch(pattern, note) for note in data.notes))

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [str(v) for found in matches(pattern) for v in ast.literal_eval(f"[{found[1]}]")]

    settings: dict[str, Any] = {
        "gap_marks": list(dict.fromkeys([*Review().gap_marks, *named(_MARKS)])),
        "drop": named(_DROPPED),
        "gaps": next((way for way, note in _GAPS.items() if any(matches(note))), "keep"),
    }
    for found in matches(_TWO_WAY):
        mark, is_decimal = found[1], float(found[2]) < 1000
        settings["decimal"] = mark if is_decimal else {",": ".", ".": ","}[mark]
    return settings
