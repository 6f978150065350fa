import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from tests.fairness.applicants import ASKED, MODEL, POLICY, SCORES, applicants, repays

ROWS = applicants(800)
ROWS["new"] = 1 - repays(ROWS.assign(debt=0))
RIVAL = fx.wrap(lambda rows: repays(rows.assign(debt=0)), favorable=0, threshold=0.75)
OLD, NEW = ROWS["pd"] <= 0.3, ROWS["new"] <= 0.25


def test_swaps_and_differences_match_a_plain_count_for_models_scores_and_decisions():
    compared = fx.compare(MODEL, RIVAL, ROWS, **ASKED, **POLICY, weights="weight")
    swaps = compared.swaps.query("attribute == 'sex'").set_index("group")
    assert swaps["swapped_in"].to_dict() == (NEW & ~OLD).groupby(ROWS["sex"]).sum().to_dict()
    assert swaps["swapped_out"].to_dict() == (OLD & ~NEW).groupby(ROWS["sex"]).sum().to_dict()
    swapped = compared.swapped
    assert swapped["swap"].to_dict() == NEW[NEW != OLD].map({True: "in", False: "out"}).to_dict()
    assert (swapped["champion"] == "approved").tolist() == OLD[swapped.index].tolist()
    assert swapped["sex_group"].tolist() == ROWS["sex"][swapped.index].tolist()
    assert swapped["favorable_outcome"].tolist() == (ROWS["default"][swapped.index] == 0).tolist()
    table, weights = compared.differences, ROWS["weight"]
    aucs = [roc_auc_score(ROWS["default"], ROWS[n], sample_weight=weights) for n in ("pd", "new")]
    assert table.loc["auc", ["champion", "challenger"]].tolist() == pytest.approx(aucs)
    assert table.loc["selection_rate", "difference"] == pytest.approx(
        np.average(NEW * 1 - OLD, weights=weights)
    )
    assert (
        table["difference"].between(table["low"], table["high"]).all()
        and table.loc["auc", "high"] < 0
    )

    asked = ASKED | POLICY | {"weights": "weight"}
    of_scores = fx.compare(None, "new", ROWS, **asked, **SCORES, challenger_threshold=0.25)
    pd.testing.assert_frame_equal(of_scores.differences, table)
    past = ROWS.assign(old=np.where(OLD, "yes", "no"), new=np.where(NEW, "yes", "no"))
    for rival in ("new", RIVAL):
        of_decisions = fx.compare(
            None, rival, past, **asked, decision="old", favorable_decision="yes"
        )
        pd.testing.assert_frame_equal(of_decisions.swaps, compared.swaps)
        pd.testing.assert_frame_equal(of_decisions.differences, table.drop(index="auc"))


def test_unknown_outcomes_count_only_toward_the_rates_of_approval():
    gappy = ROWS.assign(default=ROWS["default"].where(ROWS.index % 3 > 0))
    whole, known, found = (
        fx.compare(MODEL, RIVAL, rows, **ASKED, **POLICY).differences["difference"]
        for rows in (ROWS, gappy.dropna(), gappy)
    )
    assert found[["selection_rate", "impact_ratio"]].equals(
        whole[["selection_rate", "impact_ratio"]]
    )
    assert found[["auc", "balanced_accuracy"]].equals(known[["auc", "balanced_accuracy"]])


def test_a_challenger_is_refused_if_reversed_and_noted_if_it_has_seen_the_rows(loans_study):
    reversed_ = fx.wrap(lambda rows: 1 - repays(rows), favorable=0, threshold=0.3)
    with pytest.raises(fx.FairexplainError, match="challenger: The direction is reversed"):
        fx.compare(MODEL, reversed_, ROWS, **ASKED)
    compared = fx.compare(loans_study.model(0), loans_study.model(1))
    assert "100% of these rows" in compared.notes[-1] and "Swaps by group" in compared._repr_html_()
