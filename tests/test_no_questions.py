"""Ordinary work raises no question: each example, under the kinds of model that people bring.

The manual's snippets are run by `test_manual.py`, where a question would fail them too.
"""

import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairexplain as fx
from fairexplain import api
from fairexplain.datasets.examples import EXAMPLES


def fitted_models(rows, is_favorable):
    """A booster on categories, its bare form, and a pipeline on plain text as pandas reads it."""
    booster = LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(rows, is_favorable)
    numbers = make_column_selector(dtype_include="number")
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    as_text = rows.astype(dict.fromkeys(rows.select_dtypes("category"), object))
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(as_text, is_favorable)
    return [
        fx.wrap(each, favorable=1, threshold=0.5) for each in (booster, booster.booster_, pipeline)
    ]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "wages"])
def test_an_example_is_audited_on_its_other_rows_and_on_small_batches(name):
    data = fx.load(name)
    rows = data.frame.sample(min(len(data.frame), 1500), random_state=0)
    train, later = rows.iloc[::2], rows.iloc[1::2]
    roles = {"target": data.target, "favorable": data.favorable, "sensitive": data.sensitive}
    for model in fitted_models(train[data.features], (train[data.target] == data.favorable) * 1):
        approved = model.predict(later).mean()
        assert fx.audit(model, later, **roles).selection_rate == pytest.approx(approved)
        for start, size in [(0, 25), (25, 5), *((row, 1) for row in range(5))]:
            batch = later.iloc[start : start + size]
            assert len(api.resolve(model, roles, data=train, people=batch).people) == size
