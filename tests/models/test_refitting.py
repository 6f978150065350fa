"""A refitted model, against one that its own library fits on the same rows."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import fairexplain as fx
from fairexplain.models.refitting import CannotRefit, refit

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "income": RANDOM.normal(size=600),
        "branch": RANDOM.integers(0, 6, 600),
        "home": pd.Categorical([*RANDOM.choice(["own", "rent"], 599), "boat"]),
    }
)
DEFAULT = (ROWS["income"] - 2 * ROWS["branch"].isin([1, 4]) + RANDOM.normal(size=600) < -1) * 1
WEIGHTS = RANDOM.uniform(0.5, 3, 400)
FEW = ROWS[:400], DEFAULT[:400]
QUIET = {"verbose": -1, "n_jobs": 1}


def assert_refits_to(model, risk):
    model = fx.wrap(model, threshold=0.3, favorable_side="below")
    before = model.predict_proba(ROWS)
    copy = refit(model, FEW[0], FEW[1].to_numpy(), WEIGHTS)
    np.testing.assert_allclose(copy.predict_proba(ROWS)[:, 1], risk, atol=1e-6)
    assert copy.predict(ROWS).tolist() == (risk > 0.3).tolist()
    np.testing.assert_array_equal(model.predict_proba(ROWS), before)


def test_a_pipeline_copes_with_a_level_that_the_rows_lack():
    def pipeline(**encoding):
        steps = (OneHotEncoder(**encoding), ["home"]), ("passthrough", ["income"])
        return make_pipeline(make_column_transformer(*steps), LogisticRegression(C=0.1))

    own = pipeline(handle_unknown="ignore").fit(*FEW, logisticregression__sample_weight=WEIGHTS)
    assert_refits_to(pipeline().fit(ROWS, DEFAULT), own.predict_proba(ROWS)[:, 1])


def test_lightgbm_that_stopped_early_and_its_file_get_as_many_rounds():
    settings = {"num_leaves": 5, "learning_rate": 0.4, "min_data_per_group": 5, **QUIET}
    given = {"categorical_feature": ["branch", "home"]}
    model = lightgbm.LGBMClassifier(early_stopping_rounds=2, **settings)
    model.fit(ROWS[200:], DEFAULT[200:], eval_set=[(ROWS[:200], DEFAULT[:200])], **given)
    own = lightgbm.LGBMClassifier(n_estimators=model.best_iteration_, **settings)
    risk = own.fit(*FEW, sample_weight=WEIGHTS, **given).predict_proba(ROWS)[:, 1]
    assert_refits_to(model, risk)
    assert_refits_to(lightgbm.Booster(model_str=model.booster_.model_to_string()), risk)


def test_a_frozen_booster_is_fitted_again_under_its_calibration():
    booster = lightgbm.LGBMClassifier(n_estimators=5, random_state=0, **QUIET)
    own = CalibratedClassifierCV(booster, ensemble=False).fit(*FEW, sample_weight=WEIGHTS)
    model = CalibratedClassifierCV(FrozenEstimator(booster.fit(ROWS, DEFAULT))).fit(ROWS, DEFAULT)
    assert_refits_to(model, own.predict_proba(ROWS)[:, 1])


def test_catboost_is_refitted_alone_in_a_pipeline_and_from_its_file(tmp_path):
    catboost = pytest.importorskip("catboost")

    def fitted(*rows, **more):
        booster = catboost.CatBoostClassifier(
            6, 0.3, 3, silent=True, allow_writing_files=False, thread_count=1
        )
        return booster.fit(*rows, cat_features=["home"], **more)

    model, risk = fitted(ROWS, DEFAULT), fitted(*FEW, sample_weight=WEIGHTS).predict_proba(ROWS)
    model.save_model(str(tmp_path / "model.cbm"))
    pipeline = make_pipeline(FunctionTransformer().fit(ROWS), model)
    for each in (model, pipeline, fx.load_model(tmp_path / "model.cbm")):
        assert_refits_to(each, risk[:, 1])


def test_xgboost_is_refitted_but_its_file_has_no_recipe():
    xgboost = pytest.importorskip("xgboost")
    settings = {"max_depth": 2, "enable_categorical": True, "n_jobs": 1}
    model = xgboost.XGBClassifier(early_stopping_rounds=2, **settings)
    model.fit(ROWS[200:], DEFAULT[200:], eval_set=[(ROWS[:200], DEFAULT[:200])], verbose=False)
    own = xgboost.XGBClassifier(n_estimators=model.best_iteration + 1, **settings)
    assert_refits_to(model, own.fit(*FEW, sample_weight=WEIGHTS).predict_proba(ROWS)[:, 1])
    loaded = xgboost.XGBClassifier()
    loaded.load_model(model.get_booster().save_raw())
    for each in (loaded, model.get_booster()):
        with pytest.raises(CannotRefit, match="not record"):
            refit(fx.wrap(each, favorable=0, threshold=0.5), FEW[0], FEW[1].to_numpy())
