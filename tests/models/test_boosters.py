"""Which class a bare booster's number is the chance of, now and in models stored by version 0.1."""

import io
import json
import pickle

import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import expit

import fairexplain as fx
from fairexplain import api
from fairexplain.models.stored_rules import upgraded_arguments
from fairexplain.models.wrapped import WrappedModel
from fairexplain.workspace import pickles
from tests.models.borrowers import DEFAULT, ROWS

X = ROWS[["cards", "grade", "postcode"]]


def light(objective="binary", outcome=DEFAULT, **more):
    params = {"objective": objective, "verbose": -1, "num_threads": 1, **more}
    booster = lightgbm.train(params, lightgbm.Dataset(X, outcome), 10)
    return booster, booster.predict(X)


def extreme(objective="binary:logistic", outcome=DEFAULT, **more):
    matrix = xgboost.DMatrix(X, outcome)
    booster = xgboost.train({"objective": objective, "nthread": 1, **more}, matrix, 5)
    return booster, booster.predict(matrix)


BOOSTER, CHANCE = light()


def favored(model):
    return (model.predict(ROWS) == model.favorable).tolist()


@pytest.mark.parametrize("trained", [light, extreme])
def test_only_zero_and_false_name_class_0(trained):
    booster, chance = trained()
    for label in (0, False, np.int64(0), 0.0, "0", "False"):
        model = fx.wrap(booster, favorable=label, threshold=0.6)
        assert favored(model) == (1 - chance >= 0.6).tolist()
        assert model.classes_.tolist() == [0, 1]
        np.testing.assert_array_equal(model.predict_proba(ROWS)[:, 1], chance)
    for label in (1, True, "1"):
        assert favored(fx.wrap(booster, favorable=label, threshold=0.6)) == (chance >= 0.6).tolist()
    for label in ("good", 2):
        with pytest.raises(fx.FairexplainError, match="could be either one"):
            fx.wrap(booster, favorable=label, threshold=0.6)
    np.testing.assert_array_equal(fx.wrap(booster, favorable=0).predict(ROWS), chance)


def test_a_function_gives_the_chance_of_the_favorable_label():
    model = fx.wrap(lambda rows: CHANCE, favorable=0, threshold=0.6)
    assert favored(model) == (CHANCE >= 0.6).tolist()


def test_a_margin_is_turned_into_a_chance_or_refused():
    booster, margin = extreme("binary:logitraw")
    model = fx.wrap(booster, favorable=0, threshold=0.6)
    assert favored(model) == (1 - expit(margin) >= 0.6).tolist()
    with pytest.raises(fx.FairexplainError, match="For a score on another scale"):
        fx.wrap(light("regression", ROWS["grade"])[0], favorable=0, threshold=0.6).predict(ROWS)


@pytest.mark.parametrize(
    ("trained", "objective"), [(light, "multiclass"), (extreme, "multi:softprob")]
)
def test_a_booster_of_several_classes_is_a_classifier(trained, objective):
    booster, chances = trained(objective, DEFAULT + ROWS["phone"], num_class=3)
    assert (fx.wrap(booster).predict(ROWS) == chances.argmax(axis=1)).all()
    assert favored(fx.wrap(booster, favorable=2, threshold=0.3)) == (chances[:, 2] >= 0.3).tolist()


def test_the_meaning_survives_wrapping_again_and_every_way_of_storing():
    model = fx.wrap(BOOSTER, favorable=0, threshold=0.6)
    key = fx.add_model(model, ROWS.assign(default=DEFAULT), target="default", favorable=0)
    for same in (
        fx.wrap(fx.wrap(BOOSTER, favorable=0), threshold=0.6),
        fx.wrap(fx.wrap(BOOSTER, favorable=1, threshold=0.6), favorable=0),
        fx.wrap(model, favorable="0"),
        api.open_case(key).model,
        pickles.from_pickle(pickles.to_pickle(model)),
        pickle.loads(pickle.dumps(model)),
    ):
        assert favored(same) == (1 - CHANCE >= 0.6).tolist()
    assert favored(fx.wrap(model, favorable=1)) == (CHANCE >= 0.6).tolist()


def first_record(_):
    stored = {"favorable": 0, "threshold": 0.6, "features": list(X)}
    return WrappedModel.from_arguments(BOOSTER, upgraded_arguments(stored))


def first_population_run(_):
    class Writer(pickle.Pickler):
        def persistent_id(self, part):
            return ("wrapped", BOOSTER, 0, 0.6, list(X)) if part is Ellipsis else None

    Writer(content := io.BytesIO()).dump({"model": ...})
    return pickles.from_pickle(content.getvalue())["model"]


def first_joblib_file(folder):
    class Pickled:
        def __reduce__(self):
            state = {"estimator": BOOSTER, "favorable": 0, "threshold": 0.6}
            state |= {"feature_names_in_": np.array(list(X), dtype=object), "_array_width": None}
            state |= {"classes_": np.array([1, 0], dtype=object), "_gives_scores": True}
            return object.__new__, (WrappedModel,), state

    joblib.dump(Pickled(), folder / "model.joblib")
    return fx.load_model(folder / "model.joblib", trusted=True)


@pytest.mark.parametrize("opened", [first_record, first_population_run, first_joblib_file])
def test_a_booster_stored_by_the_first_release_still_scores_its_favorable_label(opened, tmp_path):
    model = opened(tmp_path)
    stored_again = WrappedModel.from_arguments(BOOSTER, json.loads(json.dumps(model.arguments)))
    for same in (model, fx.wrap(model, favorable="0"), stored_again):
        assert favored(same) == (CHANCE >= 0.6).tolist()
    assert favored(fx.wrap(model, threshold=0.3)) == (CHANCE >= 0.3).tolist()
