"""Earlier formats kept only sentences about a table. Migration reads those once, into data."""

from dataclasses import replace

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets.corrections import dropped_row_warnings
from fairexplain.datasets.holdout import inherited_review
from fairexplain.workspace.upgrades import reading_from_notes

ROWS = pd.DataFrame({"debt": [1, -999, -999, 4], "age": [30, 40, -999, 50]})
MARKS = ("Read -999 in 'debt' as gaps (2 rows).", "Read -999 in 'age' as gaps (1 row).")
RELEASED = {
    "keep": MARKS,
    "drop": (*MARKS, "Dropped 2 rows with gaps."),
    "fill": (*MARKS, "Filled 2 gaps in 'debt' with 1.0.", "Filled 1 gap in 'age' with 40.0."),
}


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("handling", RELEASED)
def test_notes_on_missing_values_are_recognized(handling, is_released):
    data = fx.load(ROWS, review={"gap_marks": ["-999"], "gaps": handling})
    notes = RELEASED[handling] if is_released else data.notes
    migrated = replace(data, _review={}, _reading=reading_from_notes(notes, data._review))
    for each in (migrated, replace(data, notes=())):  # new data needs no sentence
        review = inherited_review(each)
        assert (review.own_missing_marks, review.gaps) == (("-999",), handling)
        assert len(dropped_row_warnings(each)) == (handling == "drop")
