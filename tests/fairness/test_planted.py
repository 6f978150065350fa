"""What is planted is found, and where nothing is, findings are as rare as their level."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx
from benchmarks.false_alarms import flags
from fairexplain.present.blocks import Figures
from tests.fairness.applicants import ASKED, MODEL, POLICY, SCORES, applicants, scored, status


def test_a_gap_is_flagged_and_traced_to_its_proxy():
    rows = applicants(4000)
    rows = scored(rows.assign(debt=rows["debt"] + 1.5 * (rows["sex"] == "female")))
    audit = fx.audit(MODEL, rows, **ASKED, **POLICY)
    for finding in ("impact_ratio", "significance", "score_smd", "wrong_refusals", "proxies"):
        assert status(audit, finding) == "flagged"
    first = audit.drivers.query("group == 'female'").iloc[0]
    assert (first["column"], first["contribution"]) == ("debt", pytest.approx(-1.2, abs=0.08))


def test_pairs_are_the_nearest_approved_people_of_the_reference_group():
    rows = applicants(500).set_axis([f"id-{k}" for k in range(500)])
    rows["pd"] += 0.15 * (rows["sex"] == "female")
    legitimate = ["income", "debt"]
    audit = fx.audit(None, rows, **ASKED, **POLICY, **SCORES, legitimate=legitimate)
    x, approved = (
        (rows[legitimate] - rows[legitimate].mean()) / rows[legitimate].std(ddof=0),
        rows["pd"] <= 0.3,
    )
    distances = pd.DataFrame(cdist(x, x) + np.diag([np.inf] * 500), rows.index, rows.index)
    men = rows["sex"] == "male"
    pairs = (
        audit.pairs.query("attribute == 'sex'")
        .set_index("refused")
        .loc[rows.index[~men & ~approved]]
    )
    among = distances.loc[~men & ~approved, men & approved]
    assert pairs["approved"].tolist() == among.idxmin(axis=1).tolist()
    assert pairs["distance"].to_numpy() == pytest.approx(among.min(axis=1), abs=1e-4)
    nearest = distances.loc[~men & ~approved, men].idxmin(axis=1)
    assert pairs["comparable"].tolist() == approved[nearest].tolist()


def test_the_headline_has_neither_pairs_nor_an_empty_consistency():
    def headline(model):
        blocks = fx.audit(model, applicants(400), **ASKED).sections()[0].blocks()
        return [
            item.label for block in blocks if isinstance(block, Figures) for item in block.items
        ]

    assert not {"Comparable pairs", "Consistency"} & {*headline(MODEL)}
    assert "Consistency" in headline(lambda rows: (rows["age"] < 30) * 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_slice_is_found_in_columns_that_the_model_does_not_read(seed):
    rows = applicants(6000, seed)
    inside = (rows["region"] == "north") & (rows["tenure"] > 0.5)
    wrong = np.random.default_rng(seed).random(len(rows)) < np.where(inside, 0.5, 0.1)
    rows["default"] = ((rows["pd"] > 0.3) ^ wrong) * 1
    audit = fx.audit(None, rows, **ASKED, **SCORES)
    worst = audit.slices.iloc[0]
    assert set(worst["columns"]) == {"region", "tenure"} and 'region is "north"' in worst["rule"]
    over = float(worst["rule"].partition("tenure is over ")[2].split(",")[0])
    stated = (rows["region"] == "north") & (rows["tenure"] > over)
    assert (worst["people"], worst["error_rate"]) == (
        stated.sum(),
        pytest.approx(wrong[stated].mean()),
    )
    assert abs(over - 0.5) < 0.2 and len(audit.slices) <= 2
    assert status(audit, "slices") == "flagged"


def test_a_shift_is_found_and_its_index_is_the_textbook_one():
    before, after = applicants(3000, 1), applicants(2000, 2)
    for rows, share in ((before, 0.02), (after, 0.2)):
        rows.loc[rows.index[: int(share * len(rows))], "tenure"] = np.nan
    after["debt"] += 0.5
    audit = fx.audit(MODEL, after, **ASKED, baseline=before)
    psi = audit.stability.set_index("column")["psi"]
    assert "region" not in psi  # the model does not read it
    no_model = fx.audit(None, after, **ASKED, baseline=before).stability.set_index("column")["psi"]
    for name in ("tenure", "debt", "income", "region"):
        pair = before[name], after[name]
        if name != "region":
            edges = [-np.inf, *before[name].quantile(np.arange(1, 10) / 10), np.inf]
            pair = [pd.cut(values, edges) for values in pair]
        old, new = (
            values.astype(str).value_counts(normalize=True, dropna=False) for values in pair
        )
        assert no_model[name] == pytest.approx(((new - old) * np.log(new / old)).sum(), abs=2e-3)
    assert psi.index[:2].tolist() == ["tenure", "debt"] and status(audit, "stability") == "flagged"
    assert audit.soundness.loc["score_psi", "value"] > 0.03


def test_partial_dependence_matches_the_models_own_mean_within_each_group():
    rows, read = applicants(100).assign(sex=["female", "male"] * 50), ["income", "debt"]
    tree = DecisionTreeClassifier(max_depth=4, random_state=0).fit(rows[read], rows["default"])
    table = fx.audit(tree, rows, **ASKED | {"sensitive": "sex"}).dependence
    for (group, column), curve in table.groupby(["group", "column"]):
        own = rows.loc[rows["sex"] == group, read]
        repaid = [
            tree.predict_proba(own.assign(**{column: v}))[:, 0].mean() for v in curve["value"]
        ]
        assert curve["score"].tolist() == pytest.approx(repaid)


def test_a_poor_or_overconfident_score_is_flagged():
    rows = applicants(3000)
    noise = fx.audit(None, rows.assign(pd=rows["pd"].to_numpy()[::-1]), **ASKED, **SCORES)
    assert status(noise, "auc") == status(noise, "calibration") == "flagged"
    sound = fx.audit(None, rows, **ASKED, **SCORES)
    assert status(sound, "auc") == status(sound, "calibration") == "passed"


def test_with_nothing_planted_no_kind_of_finding_is_flagged_beyond_its_level():
    """The benchmark runs 200 of these."""
    counts = pd.DataFrame([flags(seed) for seed in range(8)]).sum()
    assert len(counts) == 16 and (counts <= binom.ppf(0.995, 8, 0.05)).all()
