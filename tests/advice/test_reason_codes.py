import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.cli import cli
from tests.advice.lender import BOOSTER, MODEL, READ, REFUSED, ROWS, saved, text_of

NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=[*"abcd"])


def most_adverse(values):
    worst = values[values < -1e-9].sort_values().head(4)
    return worst[worst <= worst.iloc[0] / 10]


def accepted_sample(model, rows):
    shuffled = rows.iloc[np.random.default_rng(0).permutation(len(rows))]
    return shuffled[model.predict(shuffled) == 0].head(240)


def linear(weights, least):
    """Approves where the weighted sum of ``NUMBERS`` is at least ``least``."""
    model = LogisticRegression().fit(NUMBERS, NUMBERS["a"].gt(0) * 1)
    model.coef_, model.intercept_ = np.array([weights], dtype=float), np.array([-least])
    return fx.wrap(model, favorable=1, threshold=0.5)


def test_a_linear_models_codes_are_its_terms_against_the_accepted():
    """Few are accepted, so some of the refused are above the whole table's mean in everything."""
    weights = np.array([2, 1, 0.5, 0.001])
    is_accepted = NUMBERS @ weights >= 2.5
    table = fx.reason_codes(fx.open_model(fx.add_model(linear(weights, 2.5), NUMBERS)))
    terms = ((NUMBERS - NUMBERS[is_accepted].mean()) * weights)[~is_accepted]
    assert (NUMBERS[~is_accepted] > NUMBERS.mean()).all(axis=1).any()
    assert table.index.equals(terms.index)
    for (_, found), (_, own) in zip(table.iterrows(), terms.iterrows(), strict=True):
        expected = most_adverse(own)
        assert found.filter(like="code").dropna().tolist() == expected.index.tolist()
        assert found.filter(like="contribution").dropna().tolist() == pytest.approx(list(expected))
    assert not table.filter(like="code").isin(["d"]).any(axis=None)


def test_a_reason_that_would_refuse_alone_is_kept_beside_a_huge_one():
    person = {"a": -500, "b": -4, "c": -0.2, "d": 0}
    codes = fx.reasons(linear([1, 1, 1, 0], 0), person, data=NUMBERS).codes
    assert codes["code"].tolist() == ["a", "b"]


def test_with_nobody_accepted_a_refusal_is_measured_against_the_nearest():
    model = fx.open_model(fx.add_model(linear([1, 0, 0, 0], 50), NUMBERS))
    first = fx.reason_codes(model)["code 1"]
    nearest = NUMBERS["a"].nlargest(40).mean()
    assert first.tolist() == np.where(NUMBERS["a"] < nearest, "a", "overall").tolist()
    assert "people who come nearest to" in text_of(fx.letter(model, NUMBERS.iloc[0]))


def test_a_model_with_only_decisions_names_a_sensitive_column_that_alone_refuses():
    def model(rows):
        return ((rows["sex"] == "f") | (rows["bill"] > 2500)) * 1

    rows = ROWS[["bill", "limit", "sex"]].head(120)
    kept = fx.open_model(fx.add_model(fx.wrap(model, favorable=0), rows, sensitive=["sex"]))
    codes = fx.reason_codes(kept).filter(like="code")
    for person, found in codes.iterrows():
        causes = {"sex": rows["sex"][person] == "f", "bill": rows["bill"][person] > 2500}
        assert set(found.dropna()) == {name for name, holds in causes.items() if holds}


def test_a_refusal_that_the_score_does_not_explain_has_the_decisions_reason():
    class TwoCutOffs:
        classes_ = np.array([0, 1])

        def predict_proba(self, rows):
            chance = 1 / (1 + np.exp(-rows["a"].to_numpy()))
            return np.column_stack([1 - chance, chance])

        def predict(self, rows):
            return (rows["a"] > np.where(rows["b"] > 1, 5, 0)).to_numpy() * 1

    person = {"a": 3, "b": 2, "c": 0, "d": 0}
    codes = fx.reasons(TwoCutOffs(), person, data=NUMBERS, desired=1).codes
    assert codes["code"].tolist() == ["b"]


def test_codes_are_the_most_adverse_of_shaps_values_under_any_seed():
    shap = pytest.importorskip("shap")
    reasons = {"R1": {"text": "High use of credit", "columns": ["bill", "limit", "used"]}}
    data = fx.load(ROWS, target="default", favorable=0, review={"reasons": reasons})
    masker = shap.maskers.Independent(accepted_sample(MODEL, ROWS)[READ], max_samples=1000)
    values = -shap.TreeExplainer(BOOSTER, masker).shap_values(REFUSED[READ].head(5))
    for seed, own in enumerate(values):
        by_code = pd.Series(own, READ).groupby(
            lambda n: "R1" if n in reasons["R1"]["columns"] else n
        )
        expected = most_adverse(by_code.sum())
        codes = fx.reasons(MODEL, REFUSED.iloc[seed], data=data, seed=seed).codes
        assert codes["code"].tolist() == expected.index.tolist()
        assert codes["contribution"].to_numpy() == pytest.approx(expected, abs=1e-5)


def test_codes_with_native_categories_are_those_of_every_coalition():
    pytest.importorskip("shap")
    from tests.models.test_attribution import COLUMNS, GAPPY, LIGHTGBM, enumerated

    booster = type(BOOSTER)(**LIGHTGBM).fit(GAPPY[COLUMNS], GAPPY["default"])
    model = fx.wrap(booster, favorable=0, threshold=0.6)
    table = fx.reason_codes(
        fx.open_model(fx.add_model(model, GAPPY, target="default", favorable=0))
    )
    refused = GAPPY[model.predict(GAPPY) == 1]
    assert table.index.equals(refused.index)
    values = enumerated(
        lambda rows: -booster.predict(rows, raw_score=True),
        refused[COLUMNS].head(6),
        accepted_sample(model, GAPPY),
    )
    for (_, found), own in zip(table.iterrows(), values, strict=False):
        expected = most_adverse(pd.Series(own, COLUMNS))
        assert found.filter(like="code").dropna().tolist() == expected.index.tolist()
        assert found.filter(like="contribution").dropna().tolist() == pytest.approx(list(expected))


def test_one_command_writes_everyones_codes(tmp_path):
    model = saved()
    cli(["codes", model.id, "--csv", str(tmp_path / "codes.csv")], standalone_mode=False)
    table = pd.read_csv(tmp_path / "codes.csv", index_col="person")
    assert len(table) == (MODEL.predict(ROWS) == 1).sum()
    own = fx.reasons(model, REFUSED.iloc[0]).codes
    assert table.loc[REFUSED.index[0]].filter(like="text").dropna().tolist() == [*own["text"]]
    assert set(table["code 1"]) <= {"R1", "housing", "clean_months"}
