"""Bands and reference groups as a policy states them."""

import numpy as np
import pandas as pd
import pytest

from fairexplain.datasets.policy import Groups, edges_in
from fairexplain.errors import FairexplainError

PEOPLE = pd.DataFrame({"age": [24.9, 25, 61, 62, np.nan, *range(30, 40)], "code": [1, 2, 3] * 5})


def test_a_band_holds_its_low_edge_and_a_missing_value_is_its_own_group():
    labels = Groups.of(PEOPLE, ["age"], {"age": [25, 62]}, {}).labels["age"]
    assert labels[:5].tolist() == ["under 25", *["25 to under 62"] * 2, "62 and over", "(missing)"]


@pytest.mark.parametrize("wanted", [1, "1", "1.0"])
def test_codes_with_gaps_are_named_as_whole_numbers(wanted):
    groups = Groups.of(pd.DataFrame({"code": [1, 2.5, np.nan]}), ["code"], {}, {"code": wanted})
    assert groups.labels["code"].tolist() == ["1", "2.5", "(missing)"]
    assert groups.reference == {"code": "1"}


@pytest.mark.parametrize(
    ("name", "bands", "wanted", "group"),
    [
        ("age", {"age": [25, 62]}, 40, "25 to under 62"),
        ("age", {"age": [25, 62]}, "62", "62 and over"),
        ("age", {"age": [25, 62]}, "under 25", "under 25"),
        ("age", {}, 24, "24.9 to 30"),
        ("code", {}, 2.0, "2"),
    ],
)
def test_a_reference_is_a_level_a_band_or_any_value_in_it(name, bands, wanted, group):
    assert Groups.of(PEOPLE, [name], bands, {name: wanted}).reference == {name: group}


def test_a_band_with_nobody_in_it_is_no_reference():
    with pytest.raises(FairexplainError, match="'90 and over' does not occur"):
        Groups.of(PEOPLE, ["age"], {"age": [25, 90]}, {"age": 95})


def test_typed_bands_are_read_unless_a_comma_is_ambiguous():
    assert [edges_in(text, "age") for text in ("25 62", "25, 62", "25;62")] == [[25, 62]] * 3
    with pytest.raises(FairexplainError, match="no commas inside"):
        edges_in("25,62", "age")
