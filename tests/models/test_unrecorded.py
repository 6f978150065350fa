"""What a booster's file cannot say: it is asked for, and then holds for scores and proofs alike."""

import json
from itertools import combinations

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fairexplain as fx
from fairexplain.errors import Unstated
from fairexplain.models.adapters.lightgbm import _possible
from fairexplain.models.fields import fields_for
from fairexplain.models.formats import xgboost as xgboost_files
from fairexplain.models.structure.fidelity import are_own_scores
from fairexplain.models.structure.whole import structure_of
from fairexplain.models.wrapped import WrappedModel

RANDOM = np.random.default_rng(0)
HOMES = ["rent", "council", "own", "family"]
CODES = pd.DataFrame({"debt": RANDOM.integers(0, 40, 300), "home": RANDOM.integers(0, 4, 300)})
NAMED = CODES.assign(home=pd.Categorical(np.take(HOMES, CODES["home"])))
DEFAULT = 1 * (CODES["debt"] / 10 + 2 * (CODES["home"] % 2) + RANDOM.logistic(size=300) > 3)
LIGHT = {"n_estimators": 8, "num_leaves": 4, "verbose": -1, "n_jobs": 1}
EXTREME = {"n_estimators": 8, "max_depth": 2, "n_jobs": 1}


def cut(estimator, **stated):
    return fx.wrap(estimator, favorable=0, threshold=0.5, **stated)


def question_of(model, rows):
    try:
        return next(model.questions_about(rows, ()), None)
    except Unstated as question:
        return question


def assert_settled(model, rows, expected):
    """Also after it was stored, and in the structure that proofs and Shapley values read."""
    stored = json.loads(json.dumps(model.arguments, allow_nan=False))
    model = WrappedModel.from_arguments(model.estimator, stored)
    assert question_of(model, rows) is None
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected, atol=1e-6)
    structure = structure_of(model)
    assert are_own_scores(structure, model, rows, structure.scores(rows))


def from_file(model):
    return xgboost_files.load(bytes(model.get_booster().save_raw("json")))


def on_codes(library):
    if library == "lightgbm":
        model = lightgbm.LGBMClassifier(**LIGHT).fit(CODES, DEFAULT, categorical_feature=["home"])
        return model.booster_, model.predict_proba(CODES)[:, 1]
    named = {"feature_names": list(CODES), "feature_types": ["q", "c"], "enable_categorical": True}
    matrix = xgboost.DMatrix(CODES.to_numpy(), DEFAULT, **named)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix, 5)
    return booster, booster.predict(matrix)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_levels_that_are_only_codes_are_asked_for(library):
    booster, expected = on_codes(library)
    assert question_of(cut(booster), CODES) is None
    assert '"Levels of home, in order"' in question_of(cut(booster), NAMED).question
    assert len(question_of(cut(booster), CODES.assign(home=CODES["home"] + 1)).choices) == 2
    assert fields_for(cut(booster), NAMED)["levels"] == ["home"]
    kept = (NAMED["home"] != "council").to_numpy()
    rows = NAMED[kept].astype({"home": object})
    assert not question_of(cut(booster), rows).choices  # since it has a code beyond these
    assert_settled(cut(booster, levels={"home": HOMES}), rows, expected[kept])
    with pytest.raises(fx.FairexplainError, match="lack 'family'"):
        cut(booster, levels={"home": HOMES[:3]}).predict(NAMED)


def test_advice_follows_numbered_levels_in_any_order():
    booster, _ = on_codes("xgboost")
    numbers = [30, 10, 40, 20]
    rows = CODES.assign(home=np.take(numbers, CODES["home"]))
    assert len(question_of(cut(booster), rows).choices) == 2
    model = cut(booster, levels={"home": numbers})
    assert structure_of(model).outputs[1].shape.name == "ANY"
    assert_settled(model, rows, booster.inplace_predict(CODES.to_numpy()))


def test_names_that_were_cut_short_are_never_guessed():
    towns = ["東京", "大阪", "京都", "札幌"]
    rows = CODES.assign(home=pd.Categorical.from_codes(CODES["home"], towns))
    estimator = xgboost.XGBClassifier(**EXTREME, enable_categorical=True).fit(rows, DEFAULT)
    expected, table = estimator.predict_proba(rows)[:, 1], fx.load(rows.astype({"home": str})).frame
    if question_of(cut(estimator), table) is None:  # later versions keep them whole
        assert_settled(cut(estimator), table, expected)
    assert_settled(cut(estimator, levels={"home": towns}), table, expected)
    with pytest.raises(fx.FairexplainError, match="differ from those that the model records"):
        cut(estimator, levels={"home": towns[::-1]}).predict(table)


def test_lightgbm_asks_whose_a_list_is_only_where_two_columns_fit():
    grade = pd.Categorical.from_codes(CODES["home"], [3, 2, 1, 0], ordered=True)
    rows = pd.DataFrame({"flag": CODES["debt"] % 2, "cards": CODES["debt"] // 10, "grade": grade})
    for columns, is_asked in ((["flag", "grade"], False), (["cards", "grade"], True)):
        estimator = lightgbm.LGBMClassifier(**LIGHT).fit(rows[columns], DEFAULT)
        table = rows[columns].astype(int)
        question = question_of(cut(estimator), table)
        assert (question is not None) == is_asked
        answer = question.choices["It is grade"] if is_asked else {}
        expected = estimator.predict_proba(rows[columns])[:, 1]
        assert_settled(cut(estimator, **answer), table, expected)


def test_possible_placements_are_those_of_brute_force():
    random = np.random.default_rng(1)
    for _ in range(200):
        may, must = random.random((3, 6)) < 0.7, random.random(6) < 0.2
        expected = np.zeros_like(may)
        for places in combinations(range(6), 3):
            if may[range(3), places].all() and must[list(places)].sum() == must.sum():
                expected[range(3), places] = True
        assert (_possible(may, must) == expected).all()


def test_a_bare_booster_that_stopped_early_is_asked_where_it_ends():
    estimator = xgboost.XGBClassifier(**EXTREME, early_stopping_rounds=3)
    estimator.fit(CODES, DEFAULT, eval_set=[(CODES, 1 - DEFAULT)], verbose=False)
    booster = from_file(estimator)
    assert question_of(cut(estimator), CODES) is None
    best, last = question_of(cut(booster), CODES).choices.values()
    assert_settled(cut(booster, **best), CODES, estimator.predict_proba(CODES)[:, 1])
    assert_settled(cut(booster, **last), CODES, booster.inplace_predict(CODES))


def test_every_library_stops_at_the_stated_round():
    light = lightgbm.LGBMClassifier(**LIGHT).fit(NAMED, DEFAULT)
    extreme = xgboost.XGBClassifier(**EXTREME, enable_categorical=True).fit(NAMED, DEFAULT)
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    cat = catboost.CatBoostClassifier(8, depth=2, **quiet).fit(CODES, DEFAULT)
    for estimators, rows, early in (
        ((light, light.booster_, make_pipeline(light)), NAMED, {"num_iteration": 3}),
        ((extreme, extreme.get_booster()), NAMED, {"iteration_range": (0, 3)}),
        ((cat,), CODES, {"ntree_end": 3}),
    ):
        whole, expected = (estimators[0].predict_proba(rows, **each)[:, 1] for each in ({}, early))
        for estimator in estimators:
            assert_settled(cut(estimator, iterations=3), rows, expected)
            assert_settled(cut(estimator), rows, whole)


@pytest.mark.parametrize("mark", [-999, -1, 9999])
def test_a_likely_mark_is_asked_about_where_the_file_has_lost_it(mark, tmp_path):
    rows = CODES.assign(
        debt=CODES["debt"].mask((CODES.index % 3 == 0) & ((mark < 0) == DEFAULT), mark)
    )
    estimator = xgboost.XGBClassifier(**EXTREME, missing=mark).fit(rows, DEFAULT)
    assert question_of(cut(estimator), rows) is None
    estimator.save_model(tmp_path / "model.json")
    for loaded in (
        xgboost_files.load((tmp_path / "model.json").read_bytes()),
        from_file(estimator),
    ):
        assert question_of(cut(loaded), CODES) is None
        marked, plain = question_of(cut(loaded), rows).choices.values()
        assert_settled(cut(loaded, **marked), rows, estimator.predict_proba(rows)[:, 1])
        assert_settled(cut(loaded, **plain), rows, estimator.get_booster().inplace_predict(rows))


def test_a_mark_that_changes_no_score_is_not_asked_about():
    rows = CODES.assign(unread=0)
    booster = from_file(xgboost.XGBClassifier(**EXTREME).fit(rows, DEFAULT))
    assert question_of(cut(booster), rows.assign(unread=[-999, 1, 5] * 100)) is None


def test_an_answer_is_stored_with_the_model():
    rows = CODES.assign(debt=CODES["debt"].replace(7, -999))
    booster = from_file(xgboost.XGBClassifier(**EXTREME).fit(rows, DEFAULT))
    with pytest.raises(Unstated, match="-999 in 'debt'"):
        fx.add_model(cut(booster), rows)
    saved = fx.open_model(fx.add_model(cut(booster, missing=np.nan), rows))
    saved.update(missing=-999)
    saved.update(missing=np.nan)
    np.testing.assert_allclose(saved.predict_proba(rows)[:, 1], booster.inplace_predict(rows))


def test_what_cannot_be_stated_is_refused():
    light, linear = on_codes("lightgbm")[0], LogisticRegression().fit(CODES, DEFAULT)
    for estimator, stated, message in (
        (linear, {"levels": {"home": HOMES}}, "only for a model of LightGBM, XGBoost or ONNX"),
        (linear, {"iterations": 3}, "one booster of trees"),
        (light, {"missing": -999}, "only for a model of XGBoost"),
        (light, {"missing": "none"}, "must be a number"),
        (light, {"iterations": 9}, "has 8 rounds"),
        (light, {"iterations": 2.5}, "whole number"),
        (light, {"levels": HOMES}, "dict by column"),
        (light, {"levels": {"home": "own"}}, "must be a list"),
        (light, {"levels": {"home": ["own", None]}}, "is no level"),
        (light, {"levels": {"home": ["own", "own"]}}, "'own' twice"),
        (light, {"levels": {"hone": HOMES}}, "'hone'"),
    ):
        with pytest.raises(fx.FairexplainError, match=message):
            cut(estimator, **stated).predict(CODES)
