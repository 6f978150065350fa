import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import fairexplain as fx
from fairexplain.datasets.variants import Variants
from fairexplain.models.encoding import Encoder
from fairexplain.models.scorers import parted
from fairexplain.models.searched import VariedRows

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
