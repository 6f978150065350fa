"""Wide and long tables: how often a model is asked, and that the shortcuts change no figure."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import Booster, LGBMClassifier
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain.fairness.neighbors import Neighbors
from fairexplain.present.blocks import flattened

RANDOM = np.random.default_rng(0)
INPUTS = ["income", "debt", "late", "unused"]
PEOPLE = pd.DataFrame(RANDOM.normal(size=(40_000, 2)).round(1), columns=INPUTS[:2])
PEOPLE = PEOPLE.assign(late=(RANDOM.random(40_000) < 0.05) * 1, unused=0)
PEOPLE["sex"] = RANDOM.choice(["f", "m"], 40_000)
MERIT = 2 * PEOPLE["income"] - PEOPLE["debt"] - 2 * PEOPLE["late"]
PEOPLE["repaid"] = (MERIT + RANDOM.logistic(size=40_000) > 0) * 1
ROLES = {"target": "repaid", "favorable": 1, "sensitive": ["sex"]}


@pytest.fixture(scope="module")
def booster():
    estimator = LGBMClassifier(n_estimators=6, num_leaves=6, verbose=-1, n_jobs=1)
    return estimator.fit(PEOPLE[INPUTS][:2000], PEOPLE["repaid"][:2000])


@pytest.fixture
def asked(monkeypatch):
    """The number of rows in each call to any LightGBM model."""
    sizes, predict = [], Booster.predict

    def counting(self, rows, *arguments, **keywords):
        sizes.append(len(rows))
        return predict(self, rows, *arguments, **keywords)

    monkeypatch.setattr(Booster, "predict", counting)
    return sizes


@pytest.mark.parametrize(("threshold", "is_saved"), [(None, False), (0.55, False), (0.55, True)])
def test_the_headline_and_the_drivers_predict_everyone_once(booster, asked, threshold, is_saved):
    model = fx.wrap(booster, favorable=1, threshold=threshold)
    if is_saved:
        saved = fx.add_model(model, PEOPLE[:2000], holdout=PEOPLE, **ROLES)
        asked.clear()
    audit = fx.audit(fx.open_model(saved)) if is_saved else fx.audit(model, PEOPLE, **ROLES)
    list(flattened(audit.sections()[0].blocks()))
    assert len(audit.drivers) == len(INPUTS)
    assert asked.count(len(PEOPLE)) == 1
    assert len(asked) < 15 and sum(asked) < len(PEOPLE) + 8000
    assert audit.people["favored"].tolist() == (model.predict(PEOPLE) == 1).tolist()


def test_a_classifier_that_overrules_its_probabilities_is_taken_at_its_word(booster):
    class Overruling:
        classes_, feature_names_in_ = booster.classes_, INPUTS
        predict_proba = staticmethod(booster.predict_proba)

        def predict(self, rows):
            return booster.predict(rows) * (rows["income"] < 3.5).to_numpy()

    favored = fx.audit(Overruling(), PEOPLE, **ROLES).people["favored"]
    assert favored.sum() == Overruling().predict(PEOPLE[INPUTS]).sum()
    assert favored.sum() < booster.predict(PEOPLE[INPUTS]).sum()


def test_a_little_noise_at_the_cut_off_is_found_in_a_long_table():
    people = PEOPLE.assign(income=np.linspace(0, 1, len(PEOPLE)))

    def noisy(rows):
        return rows["income"] + RANDOM.uniform(-2e-4, 2e-4, len(rows))

    model = fx.wrap(noisy, threshold=0.5, favorable_side="above")
    assert fx.audit(model, people, sensitive=["sex"], favorable=1).consistency is None


def test_auc_lost_is_that_of_predicting_each_shuffled_table(booster):
    people, random = PEOPLE[:600], np.random.default_rng(3)
    rows = people.iloc[random.permutation(600)]

    def chance(table):
        return booster.predict_proba(table[INPUTS])[:, 1]

    whole, expected = roc_auc_score(rows["repaid"], chance(rows)), {}
    for name in INPUTS:
        shuffled = rows.assign(**{name: rows[name].array[random.permutation(600)]})
        expected[name] = whole - roc_auc_score(rows["repaid"], chance(shuffled))
    for model in (booster, fx.wrap(chance, favorable=1, threshold=0.5, features=INPUTS)):
        drivers = fx.audit(model, people, seed=3, **ROLES).drivers.set_index("column")
        assert drivers["auc_lost"].to_dict() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("rank", "width"), [(1, 1), (3, 20), (20, 20)])
def test_neighbors_are_those_of_comparing_everyone(rank, width):
    points = (RANDOM.normal(size=(5300, rank)) @ RANDOM.normal(size=(rank, width))).round(2)
    people, among = np.split(RANDOM.permutation(len(points)), [300])
    nearest, distance = Neighbors(points, among).find_nearest(people)
    assert np.isin(nearest, among).all()
    assert distance == pytest.approx(cdist(points[people], points[among]).min(axis=1), abs=1e-5)
    assert np.isinf(Neighbors(points, among[:0]).find_nearest(people)[1]).all()
