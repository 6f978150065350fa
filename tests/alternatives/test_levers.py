"""Each lever, on an evaluator with no search around it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain.api.studies.starting import split_for
from fairexplain.models.files import model_to_bytes, stored_model
from fairexplain.search.alternatives.champion import Champion, Standing
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator
from fairexplain.search.alternatives.finding import finding
from fairexplain.search.alternatives.levers import HYPERPARAMETERS, PLAIN, TILTED
from fairexplain.search.alternatives.scoring import group_rates, threshold_for
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.scoring import TiltedPoint
from tests.alternatives.planted import READ, borrowers, lowest_ratio

PARAMS = {name: each.default for name, each in HYPERPARAMETERS.items()}
PARAMS |= {"num_iterations": 40, "monotone": "none"}
ROWS = borrowers(4000)
#: The young and women now default more, and their columns show who they are.
ROWS["store spend"] -= 8.0 * (ROWS["age"] < 35)
ROWS["years here"] = ROWS["age"] // 4
ROWS.loc[(ROWS["store spend"] < 18) & (ROWS.index % 3 > 0), "default"] = 1
COLUMNS = [*READ, "home", "years here"]


def evaluator_of(rows=ROWS, favorable=0, **more):
    data = fx.load(rows, target="default", favorable=favorable)
    spec = AlternativesSpec(
        sensitive=("sex", "age"),
        bands={"age": (35,)},
        models=(PLAIN, TILTED),
        champion={"name": "", "approval_rate": 0.6, "rows": "unseen"},
        columns=COLUMNS,
        strengths=dict.fromkeys(COLUMNS, 0),
        **more,
    )
    return AlternativesEvaluator(data, spec, split_for(data, spec))


@pytest.mark.parametrize("labels", [(0, 1), ("repaid", "=late")])
def test_a_tilt_closes_the_gaps_of_two_attributes_and_stays_monotone(labels):
    evaluator = evaluator_of(ROWS.assign(default=np.take(labels, ROWS["default"])), labels[0])
    candidates, boosters = evaluator.evaluate(TILTED, PARAMS | {"monotone": "trend"})
    assert candidates[0].scores["impact_ratio"] < 0.7
    assert {tilt[:2] for tilt in candidates[-1].rule.tilts} >= {("sex", "f"), ("age", "under 35")}

    model, rows = evaluator.model(boosters, candidates[-1].rule), ROWS[COLUMNS]
    assert (stored_model(model_to_bytes(model)).predict(rows) == model.predict(rows)).all()
    place, trends = sorted(labels).index(labels[0]), evaluator.constraints({"monotone": "trend"})
    assert (trends["income"], trends["debts [kEUR]"]) == (1, -1)
    for name, way in trends.items():
        more = rows.assign(**{name: rows[name] + 2})
        assert (way * (model.predict_proba(more) - model.predict_proba(rows))[:, place] >= 0).all()

    candidates, boosters = evaluator.evaluate(TILTED, PARAMS)
    approved = evaluator.model(boosters, candidates[-1].rule).predict(rows) == labels[0]
    assert lowest_ratio(approved, ROWS["sex"], ROWS["age"] < 35) > 0.9


@pytest.mark.parametrize("folds", [None, 3])
def test_no_fit_sees_the_test_rows_and_an_untilted_one_no_attribute(folds):
    evaluator = evaluator_of(folds=folds)

    def fitted(frame, lane):
        data = replace(evaluator.data, frame=fx.load(frame).frame)
        other = AlternativesEvaluator(data, evaluator.spec, evaluator.split)
        rule = evaluator.evaluate(lane, PARAMS)[0][-1].rule
        (candidate,), boosters = other.refit(lane, PARAMS, [rule])
        return candidate, other.model(boosters, rule).predict_proba(ROWS).tolist()

    spoiled = ROWS.copy()
    spoiled.loc[evaluator.split.rows("test"), ["income", "sex", "default"]] = [0, "f", 1]
    assert fitted(spoiled, TILTED) == fitted(ROWS, TILTED)
    shuffled = ROWS.assign(sex=ROWS["sex"][::-1].to_numpy(), age=ROWS["age"][::-1].to_numpy())
    assert fitted(shuffled, PLAIN)[1] == fitted(ROWS, PLAIN)[1]


def test_a_group_too_small_to_compare_is_named_with_its_ratio():
    evaluator = evaluator_of(ROWS.assign(sex=ROWS["sex"].mask(ROWS.index < 100, "x")))
    scores = np.where(ROWS.index < 100, 0, ROWS["income"] / 100)
    everyone = evaluator.people(np.arange(len(ROWS)))
    standing = Standing.of(Champion(scores, scores > 0.47), evaluator.validation, everyone)
    assert standing.scores["impact_ratio"] > 0.8
    assert (standing.left_out, standing.is_disparate) == ({("sex", "x"): 0}, True)
    nothing = pd.DataFrame(columns=["trial", "auc", "impact_ratio", "dropped"])
    nothing = nothing.assign(candidate=0, impact_ratio_error=0, trained_with_sensitive=0)
    nothing = nothing.assign(excluded=False)
    said = finding(nothing, standing, evaluator.spec, lambda _: True, [], str, is_finished=True)
    assert "too small to compare" in str(said)
    assert '"x" in sex (the champion\'s ratio is 0.00' in str(said)


def test_a_small_group_is_the_reference_only_in_a_search_that_began_so():
    rows = ROWS.assign(sex=np.where(ROWS.index < 100, "f", "m"))
    for rules, ratio in ((1, 0.5), (2, 1)):
        people = evaluator_of(rows, group_rules=rules).validation
        approved = (people.rows < 100) | (people.rows % 2 == 0)
        found = group_rates(people, people.sample(approved * 1.0, approved)).set_index("group")
        assert found["impact_ratio"]["m"] == pytest.approx(ratio, abs=0.05)


def test_a_threshold_is_short_and_tied_scores_have_none():
    scores, unweighted = pd.Series([0.1, 0.4321, 0.4329, 0.9]).repeat(50).to_numpy(), np.empty(0)
    assert threshold_for(scores, 0.5, unweighted) == 0.4325
    assert threshold_for(scores, 0.6, unweighted) is None
    assert threshold_for(scores, 0.6, np.repeat([2.0, 2, 3, 3], 50)) == 0.4325


def test_weights_count_in_fits_and_figures():
    """Most rows have their outcomes reversed, and weigh next to nothing."""
    is_light = ROWS.index % 3 > 0
    weights = np.where(is_light, 1, 500 + 10 * ROWS["age"])
    rows = ROWS.assign(default=ROWS["default"] ^ is_light, weight=weights)
    evaluator = evaluator_of(rows, weights="weight")
    candidates, boosters = evaluator.evaluate(TILTED, PARAMS | {"monotone": "trend"})
    model, scores = evaluator.model(boosters, candidates[0].rule), candidates[0].scores
    rows = rows.iloc[evaluator.split.scored()]
    good, weight, approved = rows["default"] == 0, rows["weight"], model.predict(rows) == 0
    auc = roc_auc_score(good, model.predict_proba(rows)[:, 0], sample_weight=weight)
    assert scores["auc"] == pytest.approx(auc) and auc > 0.8
    assert np.average(approved, weights=weight) == pytest.approx(0.6, abs=0.01)
    groups = rows["sex"], rows["age"] < 35
    rates = [(weight * approved).groupby(by).sum() / weight.groupby(by).sum() for by in groups]
    assert scores["impact_ratio"] == pytest.approx(min(r.min() / r.max() for r in rates))
    (unweighted,), _ = evaluator_of().evaluate(PLAIN, PARAMS)
    assert scores["auc_error"] > 1.4 * unweighted.scores["auc_error"]


def test_a_stored_tilt_finds_a_code_under_its_name_with_decimals():
    evaluator = evaluator_of(ROWS.assign(sex=ROWS["sex"].map({"f": 1.0, "m": 2.0})))
    rules = [TiltedPoint(0.5, tilts=(("sex", name, 0.5),)) for name in ("1", "1.0")]
    (new, stored), _ = evaluator.evaluate(TILTED, PARAMS, rules)
    assert new.scores["auc"] == stored.scores["auc"]
