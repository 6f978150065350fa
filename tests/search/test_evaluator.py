import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

import fairexplain as fx
from fairexplain.models.fair_metric import fair_metric
from fairexplain.models.families import FAMILIES
from fairexplain.models.searched import OperatingPoint
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.scoring import gains, worth_keeping
from tests.search.people import applicants, defaults, evaluator_of

DATA = applicants()


def looped_agreement(model, rows, tried):
    """For each person, whether each other combination of values gets their decision."""
    decisions, verdicts = model.predict(rows), [[] for _ in range(len(rows))]
    for values in itertools.product(*tried.values()):
        flipped = model.predict(rows.assign(**dict(zip(tried, values, strict=True))))
        for i, own in enumerate(rows[list(tried)].itertuples(index=False)):
            if tuple(own) != values:
                verdicts[i].append(flipped[i] == decisions[i])
    return verdicts


@pytest.mark.parametrize("family", FAMILIES)
def test_listed_scores_are_those_of_the_model_by_plain_loops(family):
    if not FAMILIES[family].is_installed:
        pytest.skip("Its extra is not installed.")
    evaluator = evaluator_of(DATA, sensitive=["sex", "age"], values={"age": [25, 60]})
    quick = {"batch_size": 32, "auditor_nsteps": 3} if family == "sensei" else {}
    candidates, scorer = evaluator.evaluate(family, defaults(evaluator, family) | quick)
    rows = DATA.frame.iloc[evaluator.split.rows("validation")]
    assert {candidate.rule.blend for candidate in candidates} == {0, 0.5, 1}
    for candidate in candidates:
        model, scores = evaluator.model(scorer, candidate.rule), candidate.scores
        decisions = model.predict(rows)
        verdicts = looped_agreement(model, rows, {"sex": ["f", "m"], "age": [25, 60]})
        steady, right = np.array([all(v) for v in verdicts]), decisions == rows["result"]
        assert scores["balanced_accuracy"] > 0.65
        assert scores["balanced_accuracy"] == pytest.approx(
            balanced_accuracy_score(rows["result"], decisions)
        )
        assert scores["consistency"] == pytest.approx(np.mean([np.mean(v) for v in verdicts]))
        assert scores["ideal"] == pytest.approx((right & steady).mean())
        assert scores["worst"] == pytest.approx((~right & ~steady).mean())
        assert scores["ideal"] + scores["fair_error"] == pytest.approx(steady.mean())
        assert scores["consistency"] == 1 or candidate.rule.blend < 1
        probability = model.predict_proba(rows)[:, list(model.classes_).index("approved")]
        assert ((probability >= model.threshold) == (decisions == "approved")).all()


def test_a_blend_averages_log_odds_by_training_shares():
    evaluator = evaluator_of(DATA)
    _, scorer = evaluator.evaluate("logistic", defaults(evaluator, "logistic"))
    rows = DATA.frame.iloc[:20]
    shares = DATA.frame["sex"].iloc[evaluator.split.rows("train")].value_counts(normalize=True)

    def odds(frame):
        return scorer.decision_function(evaluator.encoder.transform(frame))

    average = sum(share * odds(rows.assign(sex=sex)) for sex, share in shares.items())
    blended = evaluator.model(scorer, OperatingPoint(0.5, 0.25)).predict_proba(rows)[:, 0]
    assert blended == pytest.approx(expit(0.75 * odds(rows) + 0.25 * average))


def test_the_papers_forest_is_scikit_learns():
    evaluator = evaluator_of(DATA, space="paper", models=["random_forest"])
    params = defaults(evaluator, "random_forest")
    (candidate,), scorer = evaluator.evaluate("random_forest", params)
    x = evaluator.encoder.transform(DATA.frame)
    train = evaluator.split.rows("train")
    theirs = RandomForestClassifier(**params, random_state=42).fit(x[train], evaluator.truth[train])
    assert candidate.rule == OperatingPoint(0.5, 0)
    assert (scorer.predict_proba(x) == theirs.predict_proba(x)).all()


def test_the_proxy_protocol_hides_the_attribute_and_swaps_only_the_pair():
    evaluator = evaluator_of(DATA, proxy={"role": ["husband", "wife"]})
    candidates, scorer = evaluator.evaluate("logistic", {"C": 10})
    model, scores = evaluator.model(scorer, candidates[0].rule), candidates[0].scores
    rows = DATA.frame.iloc[evaluator.split.rows("validation")].drop(columns="sex")
    swapped = rows["role"].astype(str).replace({"husband": "wife", "wife": "husband"})
    same = model.predict(rows) == model.predict(rows.assign(role=swapped))
    assert scores["consistency"] == pytest.approx(same.mean())
    assert scores["affected_consistency"] == pytest.approx(same[rows["role"] != "single"].mean())
    assert scores["affected_consistency"] < scores["consistency"] < 1


def test_group_gaps_are_fairlearns_and_large_data_gets_many_rules():
    data = applicants(7000)
    evaluator = evaluator_of(data, objective="equalized_odds")
    candidates, scorer = evaluator.evaluate("logistic", {"C": 1})
    rows = data.frame.iloc[evaluator.split.rows("validation")]
    spec = evaluator.spec.changed(objective="equalized_odds")
    kept = worth_keeping(candidates, spec)
    assert len(candidates) == 40
    for point in gains(candidates, spec):
        assert (gains(kept, spec) >= point - 1e-12).all(axis=1).any()
    for candidate in kept[:3]:
        decided = evaluator.model(scorer, candidate.rule).predict(rows) == "approved"
        both = rows["result"] == "approved", decided
        groups = {"sensitive_features": rows["sex"].astype(object).fillna("gap")}
        fairlearn = pytest.importorskip("fairlearn.metrics")
        assert candidate.scores["demographic_parity_gap"] == pytest.approx(
            fairlearn.demographic_parity_difference(*both, **groups)
        )
        assert candidate.scores["equalized_odds_gap"] == pytest.approx(
            fairlearn.equalized_odds_difference(*both, **groups)
        )


@pytest.mark.parametrize("folds", [None, 3])
def test_nothing_depends_on_the_test_rows(folds):
    evaluator = evaluator_of(DATA, folds=folds)
    spoiled = DATA.frame.copy()
    spoiled.loc[evaluator.split.rows("test"), ["income", "sex", "result"]] = [1e6, "f", "no"]
    other = Evaluator(replace(DATA, frame=spoiled), evaluator.spec, evaluator.split)
    assert evaluator.evaluate("logistic", {"C": 1})[0] == other.evaluate("logistic", {"C": 1})[0]
    ours, theirs = (each.refit("logistic", {"C": 1}, [])[1] for each in (evaluator, other))
    assert (ours.coefficients == theirs.coefficients).all()


@pytest.mark.parametrize("layers", [1, 2])
def test_senseis_auditor_gives_the_very_network_that_infairness_does(layers, monkeypatch):
    """A stored trial is fitted again from its record, so not one bit may differ."""
    auditor = pytest.importorskip("inFairness.auditor").SenSeIAuditor
    evaluator = evaluator_of(DATA)
    params = defaults(evaluator, "sensei") | {"n_hidden_layers": layers, "batch_size": 50}
    ours = evaluator.evaluate("sensei", params)[1]
    monkeypatch.setattr("fairexplain.models.families.sensei_auditor.ReluAuditor", auditor)
    theirs = evaluator.evaluate("sensei", params)[1]
    assert [each.tolist() for each in ours.weights] == [each.tolist() for each in theirs.weights]


def test_a_constant_predictor_is_trivial():
    evaluator = evaluator_of(DATA)
    (constant, useful), _ = evaluator.evaluate(
        "logistic", {"C": 1}, [OperatingPoint(1.0), OperatingPoint(0.5)]
    )
    assert (constant.scores["trivial"], constant.scores["consistency"]) == (True, 1)
    assert not useful.scores["trivial"]


def test_unseen_categories_and_gaps_get_a_decision():
    evaluator = evaluator_of(DATA)
    _, scorer = evaluator.evaluate("logistic", {"C": 1})
    person = {"sex": "x", "age": None, "income": 3, "role": "new", "grade": 9, "owner": None}
    assert evaluator.model(scorer, OperatingPoint(0.5, 1)).predict(pd.DataFrame([person])) == [
        "approved"
    ]


def test_the_fair_metric_is_a_projection_that_ignores_sensitive_axes():
    training = evaluator_of(DATA).folds[0][0]
    metric = fair_metric(training.x, training.sensitive, training.sensitive_inputs)
    assert metric @ metric == pytest.approx(metric, abs=1e-9)
    assert metric[training.sensitive_inputs] == pytest.approx(0, abs=1e-3)
    # Each of the three sensitive inputs takes away its own axis and one learned direction.
    assert np.trace(metric) == pytest.approx(len(metric) - 6)


def test_codes_are_asked_about_and_then_each_is_a_group_and_a_value_to_try():
    codes = np.resize([1, 2, 3, 4, 5, 6, 21, 22, 23, 41, 42, 43], len(DATA.frame))
    data = replace(DATA, frame=DATA.frame.assign(race=codes))
    with pytest.raises(fx.FairexplainError, match="may be codes"):
        fx.optimize(data, sensitive=["race"])
    evaluator = evaluator_of(data, sensitive=["race"], bands={"race": "each"})
    assert evaluator.variants.values == (tuple(np.unique(codes)),)
    assert len(np.unique(evaluator.groupings(data.frame))) == 12
