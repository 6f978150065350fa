"""Files that other versions of a library wrote. Those in ``versions/`` are real ones."""

import json
import pickle
import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.errors import Unstated
from fairexplain.models import files, versions
from fairexplain.models.encoding import Encoder
from fairexplain.models.formats import lightgbm as lightgbm_files
from fairexplain.models.formats import xgboost as xgboost_files
from fairexplain.models.scorers import Trees
from fairexplain.models.searched import OperatingPoint, SearchedModel
from fairexplain.models.structure.fidelity import require_fidelity
from fairexplain.models.structure.whole import structure_of

FOLDER = Path(__file__).parent / "versions"
SCORES = json.loads((FOLDER / "scores.json").read_text())
TABLE = pd.read_csv(FOLDER / "rows.csv")
X, DEFAULT = TABLE.drop(columns="default"), TABLE["default"]
#: A version beside which this package installs, and which is not the installed one.
OTHER = "1.8.0" if versions.installed("sklearn") == (1, 7) else "1.7.2"


@pytest.mark.parametrize("name", [name for name in SCORES if name.endswith(".ubj")])
def test_xgboost_gives_the_scores_of_the_version_that_wrote_the_file(name):
    content = (FOLDER / name).read_bytes()
    xgboost_files.check_document(content)
    model = fx.wrap(xgboost_files.load(content))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], SCORES[name], atol=1e-6)
    require_fidelity(structure_of(model), model, X)
    assert len(list(model.questions_about(X, ()))) == ("missing" not in name)  # about -999


def test_boosters_of_versions_to_come_are_refused(tmp_path):
    booster = xgboost.train({}, xgboost.DMatrix(X, DEFAULT), 1)
    document = json.loads(booster.save_raw("json")) | {"version": [4, 0, 0]}
    with pytest.raises(fx.FairexplainError, match=r"beside XGBoost 4\.0"):
        xgboost_files.checked(json.dumps(document).encode())
    later = re.sub(rb"(version\[#L\0{7}\x03i)\x03", b"\\1\x04", pickle.dumps(booster))
    (tmp_path / "model").write_bytes(later)
    with pytest.raises(fx.FairexplainError, match="beside XGBoost 4"):
        fx.load_model(tmp_path / "model", trusted=True)
    with pytest.raises(fx.FairexplainError, match="beside LightGBM 5"):
        lightgbm_files.checked(b"tree\nversion=v5\n")


def test_another_scikit_learn_is_refused_with_a_way_that_works(tmp_path, monkeypatch):
    with pytest.raises(fx.FairexplainError, match=r"1\.3\.2.* audit that column of scores"):
        fx.load_model(FOLDER / "forest-1.3.2.joblib", trusted=True)
    if versions.installed("sklearn") != (1, 6):  # this one fails before it names its version
        with pytest.raises(fx.FairexplainError, match=r"scikit-learn==1\.6\.\*"):
            fx.load_model(FOLDER / "boosting-1.6.1.joblib", trusted=True)
    estimator, path = LogisticRegression().fit(X, DEFAULT), tmp_path / "model"
    for dump in (skops.io.dump, joblib.dump):
        for version in ("{}.{}.99".format(*versions.installed("sklearn")), OTHER):
            with monkeypatch.context() as patch:
                patch.setattr("sklearn.base.__version__", version)
                dump(estimator, path)
            if version != OTHER:
                assert (fx.load_model(path, trusted=True).predict(X) == estimator.predict(X)).all()
        with pytest.raises(fx.FairexplainError, match=f"scikit-learn=={OTHER[:3]}"):
            fx.load_model(path, trusted=True)


def test_the_versions_that_are_advised_are_those_that_install():
    first, (major, minor) = versions.SCIKIT_LEARN
    declared = (Path(__file__).parents[2] / "pyproject.toml").read_text()
    assert re.search(
        rf'"scikit-learn>={first[0]}\.{first[1]}[.\d]*,<{major}\.{minor + 1}"', declared
    )


def test_a_stored_model_outlives_an_upgrade_only_if_its_answers_do(monkeypatch):
    estimator = LogisticRegression().fit(X, DEFAULT)
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", OTHER)
        model = fx.wrap(estimator, favorable=0, threshold=0.5)
        key = fx.add_model(model, TABLE, target="default", favorable=0)
    assert len(fx.reason_codes(fx.open_model(key)))
    scores = LogisticRegression.decision_function
    monkeypatch.setattr(LogisticRegression, "decision_function", lambda *a: scores(*a) + 0.01)
    with pytest.raises(Unstated, match=f"saved with scikit-learn {OTHER}"):
        fx.reason_codes(fx.open_model(key))


@pytest.mark.parametrize(
    "scorer",
    [RandomForestClassifier(7, random_state=0), HistGradientBoostingClassifier(max_iter=9)],
)
def test_a_candidate_of_another_scikit_learn_scores_to_the_last_digit(scorer, monkeypatch):
    data = fx.load(TABLE.assign(sex=["f", "m"] * 30), target="default", favorable=0)
    rows = data.frame.drop(columns="default")
    encoder = Encoder.fit(rows)
    scorer.fit(encoder.transform(rows), DEFAULT == 0)
    parts = Variants.of(rows, ["sex"]), Outcome.of(data), OperatingPoint(0.5, 0.3)
    model = SearchedModel(encoder, scorer, *parts)
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", OTHER)
        content = files.model_to_bytes(model)
    loaded = files.checked_file(content).model
    for same in (loaded, files.checked_file(files.model_to_bytes(loaded)).model):
        assert type(same.scorer) is Trees and same.saved_with is None
        np.testing.assert_allclose(same.scores(rows), model.scores(rows), rtol=1e-15)
        require_fidelity(structure_of(same), model, rows)
    with pytest.raises(ValueError, match="points outside"):
        Trees(**vars(loaded.scorer) | {"left": np.zeros_like(loaded.scorer.left)})
