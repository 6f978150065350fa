import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import fairexplain as fx
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.models.encoding import Encoder
from fairexplain.models.scorers import Linear, parted
from fairexplain.models.searched import OperatingPoint, SearchedModel, VariedRows

LOANS = fx.load("loans")
ROWS, GOOD = LOANS.frame[LOANS.features], LOANS.frame["credit_risk"] == "good"


@pytest.mark.parametrize(
    ("leaves", "column", "trees_that_vary"),
    [(4, "age", range(1, 30)), (31, "amount", [30]), (2, "telephone", [0])],
)
def test_a_booster_scored_in_two_parts_gives_its_own_scores(leaves, column, trees_that_vary):
    encoder, variants = Encoder.fit(ROWS), Variants.of(ROWS, [column])
    booster = HistGradientBoostingClassifier(max_iter=30, max_leaf_nodes=leaves)
    booster.fit(encoder.transform(ROWS), GOOD)
    _, varying = parted(booster, frozenset(encoder.outputs([column]).tolist()))
    assert varying.n_iter_ in trees_that_vary

    scores = VariedRows(ROWS, encoder, variants).score(booster)
    for place, combination in enumerate(variants.combinations):
        whole = booster.decision_function(encoder.transform(variants.apply(ROWS, combination)))
        np.testing.assert_allclose(scores.varied[:, place], whole, atol=1e-12)


@pytest.mark.parametrize("blend", [0, 0.5, 1])
def test_a_few_rows_get_the_very_scores_of_many_also_after_a_refit(blend):
    encoder, variants = Encoder.fit(ROWS), Variants.of(ROWS, ["age", "telephone"])
    booster = HistGradientBoostingClassifier(max_iter=10, max_leaf_nodes=5)
    model = SearchedModel(encoder, booster, variants, Outcome.of(LOANS), OperatingPoint(0.5, blend))
    many = ROWS.iloc[[*range(len(ROWS))] * 2]  # which scikit-learn scores itself
    for labels in (GOOD, GOOD ^ (ROWS["age"] > 40)):
        booster.fit(encoder.transform(ROWS), labels)
        few = model.predict_proba(ROWS[:200])
        np.testing.assert_array_equal(few, model.predict_proba(many)[:200])
        whole = booster.decision_function(encoder.transform(ROWS[:200]))
        scores = VariedRows(ROWS[:200], encoder, variants).score(booster, compiled=True)
        np.testing.assert_allclose(scores.own, whole, atol=1e-12)


def linear(rows, sensitive, blend):
    encoder = Encoder.fit(rows)
    scorer = Linear(np.random.default_rng(0).normal(size=encoder.transform(rows).shape[1]), 0)
    variants = Variants.of(rows, sensitive)
    return SearchedModel(encoder, scorer, variants, Outcome.of(LOANS), OperatingPoint(0.5, blend))


def test_only_a_full_blend_decides_without_the_sensitive_columns():
    sensitive = ["age", "housing"]
    model, blind = linear(ROWS, sensitive, 1), ROWS.drop(columns=sensitive)
    assert model.feature_names_in_.tolist() == list(blind)
    np.testing.assert_array_equal(model.predict_proba(blind), model.predict_proba(ROWS))
    with pytest.raises(fx.FairexplainError, match="lacks: 'age'"):
        linear(ROWS, ["age"], 0.5).predict(blind.assign(housing="own"))


def test_a_candidate_knows_its_codes_and_names_in_another_type():
    rows = ROWS[["age"]].assign(**{"7": (ROWS["duration"] // 12).astype("category")})
    model = linear(rows, ["age"], 0)
    padded = rows.assign(**{"7": rows["7"].map("{:03}".format)}).rename(columns={"7": 7})
    np.testing.assert_array_equal(model.predict_proba(padded), model.predict_proba(rows))
