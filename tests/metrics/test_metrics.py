import shutil
import subprocess
import sys

import fairlearn.metrics as fairlearn
import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn import metrics as sklearn
from sklearn.inspection import permutation_importance

import fairexplain as fx
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Sample
from tests.search.people import applicants
from tests.support import ROOT


def people(seed, size=600):
    random = np.random.default_rng(seed)
    groups, outcomes = random.integers(3, size=size), random.random(size) < 0.6
    scores = (random.random(size) + 0.4 * outcomes + 0.1 * groups).round(1) / 1.7  # with ties
    return scores >= 0.5, outcomes, scores, random.integers(1, 5, size), groups


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_metrics_agree_with_scikit_learn_and_fairlearn(seed, is_weighted):
    decisions, outcomes, scores, weights, groups = people(seed)
    weights = weights if is_weighted else None
    weighted = {} if weights is None else {"weights": weights}
    sample = Sample(decisions, outcomes, outcomes | True, scores, groupings=[groups], **weighted)
    rows, by = (outcomes * 1, decisions * 1), {"sensitive_features": groups}
    others = {
        "balanced_accuracy": (sklearn.balanced_accuracy_score, {}),
        "accuracy": (sklearn.accuracy_score, {}),
        "selection_rate": (fairlearn.selection_rate, {}),
        "false_positive_rate": (fairlearn.false_positive_rate, {}),
        "false_negative_rate": (fairlearn.false_negative_rate, {}),
        "demographic_parity_gap": (fairlearn.demographic_parity_difference, by),
        "equalized_odds_gap": (fairlearn.equalized_odds_difference, by),
    }
    expected = {n: f(*rows, sample_weight=weights, **more) for n, (f, more) in others.items()}
    expected["auc"] = sklearn.roc_auc_score(outcomes, scores, sample_weight=weights)
    assert {name: METRICS[name].compute(sample) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("name", sorted(METRICS.keys() - {"standard_error"}))
def test_a_weight_counts_as_that_many_people(name):
    decisions, outcomes, scores, weights, groups = people(0)
    known, agreement = groups + weights != 4, np.where(groups == 1, scores, 1)
    arrays = decisions, outcomes & known, known, scores, weights, agreement, groups > 0
    weighted = Sample(*arrays, groupings=[groups], locked_out=scores < 0.3)
    repeated = weighted.among(np.repeat(np.arange(len(groups)), weights))
    repeated.weights[:] = 1
    assert METRICS[name].compute(weighted) == pytest.approx(METRICS[name].compute(repeated))


def test_the_interval_of_auc_is_about_a_bootstrap_one():
    decisions, outcomes, scores, *_ = people(1)

    def auc(good, bad):
        return np.mean((good[:, None] > bad) + (good[:, None] == bad) / 2)

    drawn = bootstrap(
        (scores[outcomes], scores[~outcomes]),
        auc,
        n_resamples=600,
        method="percentile",
        random_state=0,
    )
    bounds = METRICS["auc"].interval(Sample(decisions, outcomes, outcomes | True, scores), None)
    assert bounds == pytest.approx(tuple(drawn.confidence_interval), abs=0.006)


def test_auc_is_an_objective_and_a_candidate_works_with_scikit_learn():
    data = applicants()
    study = fx.optimize(
        data, sensitive=["sex"], models=["logistic"], trials=3, objective="auc", workers=1
    )
    table, rows = study.candidates, study.rows("validation")
    x, y = rows.drop(columns=data.target), rows[data.target]
    assert table["fairness"].equals(table["auc"])
    assert table.loc[table["on_front"], "auc"].max() == table["auc"].max()
    for number, listed in table.iloc[:3].iterrows():
        model = study.model(number)
        for scorer, name in (("roc_auc", "auc"), ("balanced_accuracy",) * 2, ("accuracy",) * 2):
            assert sklearn.get_scorer(scorer)(model, x, y) == pytest.approx(listed[name])
    found = permutation_importance(model, x, y, n_repeats=2, random_state=0)
    assert x.columns[found.importances_mean.argmax()] == "income"
    assert "AUC" in study.plot().layout.yaxis.title.text and "AUC" in study._repr_html_()


BRIER = """
from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="brier", label="Brier score", definition="The mean squared error of the probability.",
    compute=lambda s: s.mean((s.scores - s.outcomes) ** 2, s.known), needs=("outcomes", "scores"),
    higher_is_better=False, format=".3f", per_group=True, per_candidate=True, objective="brier",
)
"""
USE = """
import fairexplain as fx, sys
old = fx.open_study(sys.argv[1])
assert old.candidates["brier"].isna().all() and "<table>" in old._repr_html_()
new = fx.optimize(old.data, models=["logistic"], trials=1, objective="brier", workers=1)
assert (new.candidates["fairness"] == 1 - new.candidates["brier"]).all()
assert "Brier" in new.plot().layout.yaxis.title.text and "Brier score" in new._repr_html_()
assert fx.audit(new.model(0)).plot("brier").layout.xaxis.title.text == "Brier score"
"""


def test_a_new_metric_is_one_file(loans_study, tmp_path):
    shutil.copytree(ROOT / "fairexplain", tmp_path / "fairexplain")
    (tmp_path / "fairexplain/metrics/brier.py").write_text(BRIER)
    subprocess.run([sys.executable, "-c", USE, loans_study.id], cwd=tmp_path, check=True)
