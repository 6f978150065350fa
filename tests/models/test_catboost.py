"""CatBoost's models are asked by their own columns, whatever dtypes the data has come to have."""

import json

import catboost
import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.models.formats.catboost import checked
from fairexplain.models.structure import catboost as reader
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import structure_of
from tests.models.forms import assert_exact_reasons
from tests.models.test_booster_structure import (
    CATEGORIES,
    MERIT,
    THREE,
    TWO,
    X,
    assert_agrees,
    cat,
)

LABELS = np.array(["bad", "good"])[TWO]
MIXED = X.drop(columns="cents").assign(owner=np.resize(["no", "yes", "yes"], len(X)))
#: An outcome that only a combination of two categories, a number and a one-hot level can tell.
TANGLED = (X.home.cat.codes + X.grade.cat.codes + (X.late > 0) * (MIXED.owner == "yes")) % 2
TANGLED = TANGLED.to_numpy()
MEANS = "BinarizedTargetMeanValue:TargetBorderCount=3"


def as_read(rows):
    """In another order, among other columns, with codes as floats and a number as a category."""
    retyped = rows.astype({"home": "str", "grade": float, "late": "category"})
    return retyped[retyped.columns[::-1]].assign(sex=np.where(rows.index % 2, "f", "m"))


@pytest.mark.parametrize("kind", [catboost.CatBoostClassifier, catboost.CatBoost])
def test_a_classifier_is_audited_on_its_own_decisions(kind):
    fitted = cat(LABELS, kind=kind, loss_function="Logloss")
    loaded = kind().load_model(blob=fitted._serialize_model())
    own = fitted.predict(X, prediction_type="Class")
    for estimator in (fitted, loaded):
        model = fx.wrap(estimator)
        assert model.feature_names_in_.tolist() == list(X)
        assert model.predict(as_read(X)).tolist() == own.tolist()
    data = as_read(X).assign(outcome=LABELS)
    audit = fx.audit(loaded, data, target="outcome", favorable="good", sensitive=["sex"])
    assert audit.accuracy == pytest.approx((own == LABELS).mean())


def test_several_classes_give_one_label_a_row_and_a_regressor_has_no_classes():
    several, regressor = cat(THREE), cat(MERIT)
    assert fx.wrap(several).predict(X).tolist() == several.predict(X)[:, 0].tolist()
    assert fx.wrap(regressor).classes_ is None
    np.testing.assert_array_equal(fx.wrap(regressor).predict(as_read(X)), regressor.predict(X))


def test_a_missing_category_is_refused_by_name():
    with pytest.raises(fx.FairexplainError, match=r"missing values in .*home"):
        fx.wrap(cat()).predict(X.assign(home=X.home.mask(X.index == 3)))


def test_a_model_of_text_columns_gets_a_proof():
    rows = X.astype(dict.fromkeys(CATEGORIES, "str"))
    model = cat(LABELS, rows, cat_features=CATEGORIES, max_ctr_complexity=1)
    people = rows[model.predict(rows) == "bad"]
    answer = fx.explain(model, people[:1], data=rows, actionable=["home", "late"], desired="good")
    assert answer.status == "complete" and answer.route == "branch and bound"
    assert set(model.predict(answer.rows)) == {"good"}


def combining(y=TANGLED, **params):
    settings = {"max_ctr_complexity": 4, "iterations": 25, "depth": 5, "learning_rate": 0.3}
    settings |= {"model_size_reg": 0, "random_strength": 20}  # so that it combines freely
    return cat(y, MIXED, cat_features=[*CATEGORIES, "owner"], **settings | params)


def every_combination():
    """With levels that it never saw, and with levels that it never saw together."""
    values = {
        "debt": [np.nan, -1, 0, 1],
        "late": np.arange(-2.0, 4),
        "home": [*"pqrstu", "new"],
        "grade": [10, 20, 30, 40],
        "owner": ["no", "yes", "shared"],
    }
    return pd.MultiIndex.from_product(values.values(), names=values).to_frame(index=False)


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (TANGLED, {"nan_mode": "Max"}),
        (TANGLED + TWO, {"combinations_ctr": ["Buckets", "Borders", "Counter"]}),
        (TANGLED + MERIT / 4, {"combinations_ctr": MEANS}),
    ],
    ids=["defaults", "several classes", "means"],
)
def test_combinations_of_categories_are_read_exactly(y, params, tmp_path):
    fitted = combining(y, **params)
    fitted.save_model(path := tmp_path / "model.json", format="json")
    statistics = json.loads(path.read_text())["features_info"]["ctrs"]
    parts = [[part["combination_element"] for part in each["elements"]] for each in statistics]
    assert any(each.count("cat_feature_value") > 1 for each in parts)
    assert any({"float_feature", "cat_feature_exact_value"} & {*each} for each in parts)
    assert_agrees(fx.wrap(fitted), every_combination())


def test_reasons_under_combinations_are_the_shapley_values_of_its_own_log_odds():
    fitted = combining()
    assert_exact_reasons(fitted, lambda rows: fitted.predict(rows, "RawFormulaVal"), MIXED)


def test_a_file_with_combinations_is_proved_as_its_estimator_is(tmp_path):
    (fitted := combining()).save_model(path := tmp_path / "model.cbm")
    person = MIXED[fitted.predict(MIXED) == 0][:1]
    asked = {"data": MIXED, "actionable": ["home", "late", "owner"], "desired": 1}
    listed = fx.explain(lambda rows: fitted.predict(rows), person, **asked)
    for model in (fitted, fx.load_model(path)):
        answer = fx.explain(model, person, **asked)
        assert (answer.status, answer.route) == ("complete", "branch and bound")
        assert sorted(answer.distances.sum(axis=1)) == sorted(listed.distances.sum(axis=1))


def test_too_many_combinations_are_a_black_box_that_names_the_remedy(monkeypatch):
    fitted = combining(random_seed=1)
    monkeypatch.setattr(reader, "MOST_NODES", 2 * len(fitted.get_leaf_values()))
    with pytest.raises(Opaque, match="max_ctr_complexity=1"):
        structure_of(fx.wrap(fitted))


def test_statistics_that_catboost_writes_out_wrongly_are_neither_read_nor_rebuilt():
    binnings = [f"Borders:TargetBorderCount={count}" for count in (2, 3)]
    twice, means = (combining(MERIT, simple_ctr=each) for each in (binnings, MEANS))
    with pytest.raises(Opaque, match="two binnings"):
        structure_of(fx.wrap(twice))
    for fitted in (twice, means):
        with pytest.raises(fx.FairexplainError, match="changes as it writes"):
            checked(fitted._serialize_model())
