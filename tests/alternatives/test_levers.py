"""Each lever, on an evaluator with no search around it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain import api
from fairexplain.api.alternatives.scoring import refitted
from fairexplain.api.studies.starting import split_for
from fairexplain.models.files import model_to_bytes, stored_model
from fairexplain.search.alternatives.champion import Champion, Standing
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator
from fairexplain.search.alternatives.finding import finding
from fairexplain.search.alternatives.levers import HYPERPARAMETERS, PLAIN, TILTED
from fairexplain.search.alternatives.scoring import threshold_for
from fairexplain.search.alternatives.spec import AlternativesSpec
from tests.alternatives.planted import READ, ROLES, borrowers, lowest_ratio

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
    place, trends = sorted(labels).index(labels[0]), evaluator.trends()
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


def test_a_refitted_champion_loses_what_it_had_learned_by_heart():
    data = fx.load(ROWS, **ROLES)
    forest = RandomForestClassifier(20, random_state=0).fit(ROWS[READ], ROWS["default"])
    model, split = fx.wrap(forest, favorable=0, threshold=0.7), evaluator_of(folds=3).split
    rows, good = split.scored(), ROWS["default"] == 0
    again = refitted(
        api.resolve(model, {}, data=data),
        data,
        split,
        rate=float((model.predict(ROWS) == 0).mean()),
    )
    assert roc_auc_score(good, model.predict_proba(ROWS)[:, 0]) > 0.98
    assert 0.7 < roc_auc_score(good[rows], again.scores[rows]) < 0.9


def test_a_group_too_small_to_compare_is_named_with_its_ratio():
    evaluator = evaluator_of(ROWS.assign(sex=ROWS["sex"].mask(ROWS.index < 100, "x")))
    scores = np.where(ROWS.index < 100, 0, ROWS["income"] / 100)
    everyone = evaluator.people(np.arange(len(ROWS)))
    standing = Standing.of(Champion(scores, scores > 0.47), evaluator.validation, everyone)
    assert standing.scores["impact_ratio"] > 0.8
    assert (standing.left_out, standing.is_disparate) == ({("sex", "x"): 0}, True)
    nothing = pd.DataFrame(columns=["trial", "auc", "impact_ratio", "dropped"])
    said = finding(
        nothing.assign(impact_ratio_error=0, trained_with_sensitive=0), standing, evaluator.spec
    )
    assert "x in sex (the champion's ratio is 0.00" in str(said)


def test_catboost_with_categories_is_refitted():
    rows = ROWS[:500].assign(home=ROWS["home"].astype(str).fillna("none"))
    booster = CatBoostClassifier(5, cat_features=["home"], verbose=0, allow_writing_files=False)
    model = fx.wrap(booster.fit(rows[COLUMNS], rows["default"]), favorable=0, threshold=0.6)
    split = evaluator_of(rows).split
    data = fx.load(rows, **ROLES)
    again = refitted(api.resolve(model, {}, data=data), data, split, rate=0.6)
    assert roc_auc_score(rows["default"] == 0, again.scores) > 0.7


def test_a_threshold_is_short_and_tied_scores_have_none():
    scores = pd.Series([0.1, 0.4321, 0.4329, 0.9]).repeat(50).to_numpy()
    assert threshold_for(scores, 0.5) == 0.4325
    assert threshold_for(scores, 0.6) is None
