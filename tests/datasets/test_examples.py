import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.groups import group_labels, outcome_rates
from fairexplain.datasets.schema import Column


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("adult", (45_222, 12)),
        ("adult-binned", (45_222, 12)),
        ("german-credit", (1000, 20)),
        ("loans", (1000, 21)),
        ("heart", (746, 12)),
        ("wages", (534, 11)),
    ],
)
def test_examples_are_whole_and_name_their_own_columns(name, shape):
    data = fx.load(name)
    assert data.frame.shape == shape
    assert data.frame.notna().all(axis=None)
    assert {*data.sensitive, *data.actionable} <= set(data.features)


def test_adult_has_the_published_base_rates():
    data = fx.load("adult")
    truth = Outcome.of(data).truth(data.frame)
    rates = outcome_rates(
        group_labels(data.frame, ["sex"]), truth, data.frame[data.target].notna().to_numpy()
    ).set_index("group")["rate"]
    assert truth.mean() == pytest.approx(0.2478, abs=1e-4)
    assert rates.to_dict() == pytest.approx({"Female": 0.111, "Male": 0.314}, abs=0.003)


def test_the_bands_of_binned_adult_include_their_upper_edge():
    ages, codes = fx.load("adult").frame["age"], fx.load("adult-binned").frame["age"]
    assert ages.groupby(codes, observed=True).max().tolist() == [25, 35, 45, 55, 90]


@pytest.mark.parametrize(
    ("values", "kind", "step"),
    [
        (pd.Series([1, 5, 9], dtype="uint8"), "numeric", 1),
        (pd.Series([0.1, 2.6, None]), "numeric", 0.1),
        (pd.Series([0.1, 2.6], dtype="float32"), "numeric", 0.1),
        (pd.Series([1_234_567.25, 3.0]), "numeric", 0.01),
        (pd.Series([1 / 3, 1 / 3 + 2]), "numeric", 0.002),
        (pd.Series([True, False]), "nominal", 1),
        (pd.Series(pd.Categorical([1, 2], ordered=True)), "ordinal", 1),
    ],
)
def test_a_columns_kind_and_step(values, kind, step):
    column = Column.of(values)
    assert (column.kind, column.step) == (kind, pytest.approx(step))
