"""CatBoost's models are asked by their own columns, whatever dtypes the data has come to have."""

import catboost
import numpy as np
import pytest

import fairexplain as fx
from tests.models.test_booster_structure import CATEGORIES, MERIT, THREE, TWO, X, cat

LABELS = np.array(["bad", "good"])[TWO]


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
