import pandas as pd
import pytest
import shap

import fairexplain as fx
from fairexplain.cli import cli
from fairexplain.models.attribution.shapley import background_of
from tests.advice.lender import BOOSTER, MODEL, READ, REFUSED, ROWS, saved
from tests.models.test_attribution import COLUMNS, GAPPY, LIGHTGBM, enumerated


def most_adverse(values):
    return values[values < -1e-9].sort_values().head(4)


def test_codes_are_the_most_adverse_of_shaps_values_under_any_seed():
    reasons = {"R1": {"text": "High use of credit", "columns": ["bill", "limit", "used"]}}
    data = fx.load(ROWS, target="default", favorable=0, review={"reasons": reasons})
    masker = shap.maskers.Independent(background_of(ROWS)[READ], max_samples=1000)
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
        background_of(GAPPY),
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
