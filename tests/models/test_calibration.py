"""Calibrated classifiers, against their own predictions on every point of a grid."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.fixes import parse_version

import fairexplain as fx
from fairexplain.models.attribution.shapley import Shapley
from fairexplain.models.structure.whole import structure_of
from fairexplain.models.wrapped import as_model

RANDOM = np.random.default_rng(0)
COLUMNS = ["income", "savings", "tenure"]
ROWS = pd.DataFrame(RANDOM.integers(0, 16, (500, 3)), columns=COLUMNS)
MERIT = ROWS["income"] + ROWS["savings"] * ROWS["tenure"] / 8
DEFAULT = (MERIT + RANDOM.normal(0, 4, len(ROWS)) < 14) * 1
#: Every change of the person with nothing, who comes first.
GRID = pd.DataFrame(product(range(16), repeat=3), columns=COLUMNS)
ACTIONS = [fx.Action(name, low=0, high=15, step=1) for name in COLUMNS]
VERSION = parse_version(sklearn.__version__)
METHODS = ["sigmoid", "isotonic", *["temperature"] * (parse_version("1.8") <= VERSION)]


def scaled(last):
    return make_pipeline(StandardScaler(), last)


def boosting():
    return HistGradientBoostingClassifier(max_iter=15, max_depth=3, learning_rate=0.3)


def from_library(library, kind, **settings):
    return getattr(pytest.importorskip(library), kind)(n_estimators=12, n_jobs=1, **settings)


MODELS = {
    "boosting": boosting,
    "forest": lambda: RandomForestClassifier(5, max_depth=4, random_state=0),
    "linear": lambda: scaled(LinearSVC()),
    "network": lambda: scaled(MLPClassifier((6, 3), solver="lbfgs", tol=0.02, random_state=1)),
    "lightgbm": lambda: from_library("lightgbm", "LGBMClassifier", sigmoid=0.5, verbose=-1),
    "xgboost": lambda: from_library("xgboost", "XGBClassifier", max_depth=3),
}


def calibrated(estimator, method, **options):
    return CalibratedClassifierCV(estimator, method=method, cv=3, **options).fit(ROWS, DEFAULT)


def smallest_changes(accepted):
    """The accepted points of the grid with no other one below them."""
    cube = np.reshape(accepted, (16, 16, 16))
    at_or_below = cube.cumsum(axis=0).cumsum(axis=1).cumsum(axis=2)
    return {*map(tuple, np.argwhere(cube & (at_or_below == 1)))}


def assert_proved(model, accepted):
    answer = fx.explain(model, GRID[:1], data=ROWS, actionable=ACTIONS, allow_reversed=True)
    assert answer.status == ("complete" if accepted.any() else "impossible")
    assert answer.route in ("branch and bound", "linear closed form"), answer.reason
    assert {*map(tuple, answer.rows[COLUMNS].to_numpy())} == smallest_changes(accepted)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", MODELS)
def test_several_folds_have_the_options_of_brute_force(kind, method):
    model = calibrated(MODELS[kind](), method)
    chances = model.predict_proba(GRID)[:, 1]
    cut_off = float(np.median(chances)) + 1e-9
    assert_proved(fx.wrap(model, threshold=cut_off, favorable_side="below"), chances <= cut_off)

    structure = structure_of(as_model(model, COLUMNS))
    folds = zip(model.calibrated_classifiers_, structure.calibration.calibrators, strict=True)
    for (fold, calibrator), scores in zip(folds, structure.scores(GRID).T, strict=True):
        knots, *bounds = calibrator.table.T
        low, high = (np.interp(scores, knots, each) for each in bounds)
        own = fold.predict_proba(GRID)[:, 1]
        assert (low <= own).all()
        assert (own <= high).all()
        assert np.median(high - low) < 1e-4


@pytest.mark.parametrize("kind", ["boosting", "linear", "xgboost"])
def test_a_flat_step_at_the_cut_off_is_on_the_side_that_the_rule_puts_it(kind):
    model = calibrated(MODELS[kind](), "isotonic", ensemble=False)
    repays, defaults = model.predict_proba(GRID).T
    step = pd.Series(defaults[(defaults > 0.15) & (defaults < 0.6)]).mode()[0]
    assert smallest_changes(defaults <= step) != smallest_changes(defaults < step)
    for cut_off in (step, np.nextafter(step, 0)):
        below = fx.wrap(model, threshold=float(cut_off), favorable_side="below")
        assert_proved(below, defaults <= cut_off)
    for cut_off in (1 - step, np.nextafter(1 - step, 1)):
        assert_proved(fx.wrap(model, favorable=0, threshold=float(cut_off)), repays >= cut_off)


@pytest.mark.parametrize("ensemble", [False, True])
def test_a_sigmoid_that_falls_turns_the_proof_and_the_reasons(ensemble):
    backward = boosting().fit(ROWS, 1 - DEFAULT)
    model = calibrated(FrozenEstimator(backward), "sigmoid", ensemble=ensemble)
    assert all(fold.calibrators[0].a_ > 0 for fold in model.calibrated_classifiers_)
    assert_proved(fx.wrap(model, favorable=0), model.predict(GRID) == 0)
    values = Shapley(as_model(model, COLUMNS), 0, COLUMNS, ROWS).exact(GRID[:1])
    gap = backward.decision_function(GRID[:1]) - backward.decision_function(ROWS).mean()
    assert values.sum() == pytest.approx(gap[0])


def test_a_cut_off_beyond_all_that_the_calibrator_gives_is_impossible():
    model = calibrated(MODELS["forest"](), "sigmoid", ensemble=False)
    assert model.calibrated_classifiers_[0].calibrators[0].predict([0.0])[0] > 1e-3
    wrapped = fx.wrap(model, threshold=1e-3, favorable_side="below")
    assert_proved(wrapped, np.zeros(len(GRID), bool))


@pytest.mark.parametrize("inner", [boosting(), scaled(LogisticRegression())], ids=["trees", "line"])
def test_reasons_are_the_shapley_values_of_the_folds_mean_log_odds(inner):
    model, person, others = calibrated(clone(inner), "isotonic"), ROWS.iloc[0], ROWS[1:31]

    def log_odds(rows):
        folds = model.calibrated_classifiers_
        return -np.mean([fold.estimator.decision_function(rows) for fold in folds], axis=0)

    expected = pd.Series(0.0, COLUMNS)
    for order in permutations(COLUMNS):
        worth = [log_odds(others.assign(**person[[*order[:k]]])).mean() for k in range(4)]
        expected[[*order]] += np.diff(worth) / 6
    shapley = Shapley(as_model(model, COLUMNS), 0, COLUMNS, others)
    assert shapley.exact(ROWS[:1])[0] == pytest.approx(expected.to_numpy())
    assert shapley.scale == "mean log-odds before calibration"
    assert shapley.scores(others) == pytest.approx(log_odds(others))

    # The AUC that a column is worth comes from the calibrated probability.
    donors = others[::-1].set_axis(others.index)
    _, changes = shapley.swap_effects(others, donors)
    swapped = [model.predict_proba(others.assign(**donors[[name]]))[:, 0] for name in COLUMNS]
    np.testing.assert_allclose(changes.T, swapped - model.predict_proba(others)[:, 0], atol=1e-9)


def test_an_upload_is_saved_and_proved(tmp_path):
    model = calibrated(scaled(boosting()), "isotonic")
    skops.io.dump(model, tmp_path / "model.skops")
    loaded = fx.wrap(fx.load_model(tmp_path / "model.skops"), threshold=0.3, favorable_side="below")
    data = fx.load(ROWS.assign(default=DEFAULT), target="default", favorable=0)
    answer = fx.explain(fx.open_model(fx.add_model(loaded, data)), GRID[:1], actionable=ACTIONS)
    assert (answer.status, answer.route) == ("complete", "branch and bound")
    accepted = model.predict_proba(GRID)[:, 1] <= 0.3
    assert {*map(tuple, answer.rows[COLUMNS].to_numpy())} == smallest_changes(accepted)


def test_a_calibrator_that_is_edited_in_place_is_read_again():
    model = calibrated(boosting(), "sigmoid")
    wrapped = fx.wrap(model, favorable=0)
    for shift in (0, -1):
        model.calibrated_classifiers_[1].calibrators[0].b_ += shift
        assert_proved(wrapped, model.predict(GRID) == 0)


def test_three_classes_are_a_black_box_that_says_why():
    model = CalibratedClassifierCV(LogisticRegression(), cv=2).fit(ROWS, ROWS["income"] // 6)
    answer = fx.explain(model, GRID[:1], data=ROWS, actionable=ACTIONS[:1], desired=2)
    assert "black box, because it is calibrated for more than two classes" in answer.reason


@pytest.mark.skipif(parse_version("1.8") <= VERSION, reason="It has no prefit.")
@pytest.mark.filterwarnings("ignore:The `cv='prefit'`")
def test_a_prefit_model_is_proved():
    model = CalibratedClassifierCV(boosting().fit(ROWS, DEFAULT), cv="prefit").fit(ROWS, DEFAULT)
    assert_proved(fx.wrap(model, favorable=0), model.predict(GRID) == 0)
