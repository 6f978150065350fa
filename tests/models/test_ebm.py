"""An EBM's structure must predict as InterpretML does, and it must get the cells that it knows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairexplain as fx
from fairexplain.models.snapshots import take_snapshot
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import structure_of
from fairexplain.models.wrapped import as_model
from tests.models.forms import assert_exact_reasons
from tests.models.test_booster_structure import (
    CATEGORIES,
    INCOMPLETE,
    MERIT,
    NUMBERS,
    POSITIVE,
    THREE,
    TWO,
    X,
    assert_agrees,
    near_thresholds,
    patched,
)

glassbox = pytest.importorskip("interpret.glassbox")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:interpret")

QUICK = {
    "outer_bags": 1,
    "n_jobs": 1,
    "max_rounds": 4,
    "smoothing_rounds": 2,
    "interaction_smoothing_rounds": 2,
    "learning_rate": 0.5,
    "max_interaction_bins": 8,
}


def unfitted(y=TWO, **params):
    kind = "Regressor" if y.dtype.kind == "f" else "Classifier"
    return getattr(glassbox, f"ExplainableBoosting{kind}")(**QUICK | params)


def ebm(y=TWO, rows=INCOMPLETE, **params):
    return unfitted(y, **params).fit(rows, y)


def with_random_scores(model):
    """So that no two bins are alike, not even those of missing and unseen values."""
    random = np.random.default_rng(0)
    model.term_scores_ = [random.normal(0, 0.3, each.shape) for each in model.term_scores_]
    return model


def behind_a_scaler():
    encode = make_column_transformer((StandardScaler(), ["debt", "cents"]), remainder="passthrough")
    return make_pipeline(encode, unfitted()).fit(INCOMPLETE, TWO)


READ = {
    "default interactions": ebm,
    "every bin apart": lambda: with_random_scores(ebm(interactions=[(0, 2), (3, 4), (0, 1, 3)])),
    "several classes": lambda: with_random_scores(ebm(THREE, interactions=[(0, 3)])),
    "regressor": lambda: ebm(MERIT),
    "log link": lambda: ebm(POSITIVE, objective="poisson_deviance"),
    "stated types": lambda: ebm(feature_types=[[0.0, 0.5], "nominal", "uniform", None, None]),
    "on an array": lambda: ebm(rows=INCOMPLETE.to_numpy()),
    "in a pipeline": behind_a_scaler,
}


@pytest.mark.parametrize("name", READ)
def test_the_trees_predict_as_the_library_does(name):
    model = as_model(READ[name](), list(X))
    rows = near_thresholds(structure_of(model))
    homes = np.resize(np.array([*"pqrstu", "new", None], dtype=object), len(rows))
    rows = rows.assign(home=pd.Categorical(homes))
    assert_agrees(model, rows)
    own = model.estimator.predict(rows.to_numpy() if name == "on an array" else rows)
    np.testing.assert_array_equal(model.predict(rows), own)


def test_reasons_are_the_shapley_values_of_its_own_log_odds():
    fitted = READ["every bin apart"]()
    assert_exact_reasons(fitted, fitted.decision_function, INCOMPLETE)


def test_it_is_read_once_and_again_when_it_is_edited():
    model = fx.wrap(fitted := ebm())
    form, before = structure_of(model).form, take_snapshot(fitted).__copy__()
    assert structure_of(model).form is form and take_snapshot(fitted) == before
    fitted.term_scores_[0][3] += 1
    assert take_snapshot(fitted) != before
    assert_agrees(model, X)
    patched(fitted, "predict_proba")
    with pytest.raises(Opaque, match="was replaced"):
        structure_of(model)


def test_a_column_that_no_term_reads_is_no_input():
    fitted = ebm(exclude=["late", "home"], interactions=0)
    model = fx.wrap(fitted)
    assert model.feature_names_in_.tolist() == ["debt", "cents", "grade"]
    assert_agrees(model, X.drop(columns=["late", "home"]))
    np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_it_gets_the_cells_of_its_file_and_a_proof_once_it_is_saved(tmp_path):
    written = NUMBERS.assign(
        term=np.where(X.home.isin([*"pru"]), " 36 months", " 60 months"),
        job=X.grade.map({10: "?", 20: "Clerk", 30: "Chef"}).astype(str),
        branch=X.home.cat.codes.map("{:03}".format),
        owner=X.late.isin([-1, 0, 2]),
    )
    written.assign(repaid=TWO, sex=np.resize([*"fm"], len(X))).to_csv(
        path := tmp_path / "loans.csv", index=False
    )
    rows = pd.read_csv(path)[list(written)]
    kinds = ["nominal" if name == "branch" else "auto" for name in rows]
    fitted = with_random_scores(ebm(rows=rows, feature_types=kinds, interactions=3))
    data = fx.load(path, target="repaid", favorable=1, sensitive=["sex"])
    assert "36 months" in data.frame.term.tolist() and data.frame.job.hasnans
    saved = fx.open_model(fx.add_model(fitted, data, allow_reversed=True))
    np.testing.assert_array_equal(saved.predict_proba(data.frame), fitted.predict_proba(rows))
    refused = data.frame[fitted.predict(rows) == 0]
    answer = fx.explain(saved, refused[:1], actionable=["term", "late", "debt"])
    assert answer.status == "complete" and answer.route == "branch and bound"
    assert set(fitted.predict(saved.model.inputs(answer.rows))) == {1}


def test_it_is_asked_about_levels_and_numbers_that_it_never_saw():
    model = fx.wrap(ebm())
    other = X.assign(home=X.home.cat.rename_categories(str.upper), cents=X.cents / 100)
    asked = " ".join(map(str, model.questions_about(other, ())))
    assert "none of the levels of 'home'" in asked and "numbers in 'cents'" in asked
    assert not [*model.questions_about(X.astype(dict.fromkeys(CATEGORIES, "str")), ())]
