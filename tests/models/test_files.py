import pickle
import subprocess
import sys
import warnings

import joblib
import numpy as np
import pytest
import skops.io
from lightgbm import Booster, LGBMClassifier
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    ShuffleSplit,
    TunedThresholdClassifierCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)
from xgboost import XGBClassifier

import fairexplain as fx
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.models import files, trust
from fairexplain.models.encoding import Encoder
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Choice, Training
from fairexplain.models.scorers import Linear, Network
from fairexplain.models.searched import OperatingPoint, SearchedModel

LOANS = fx.load("loans")
X, GOOD = LOANS.frame[LOANS.features], (LOANS.frame["credit_risk"] == "good").astype(int)


def read(content):
    return files.checked_file(content).model


def encoded(classifier):
    categories = make_column_selector(dtype_include="category")
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), categories), remainder=StandardScaler()
    )
    return make_pipeline(encoder, classifier)


def on_numbers(*steps):
    numbers = make_column_selector(dtype_include=np.number, dtype_exclude=object)
    return make_pipeline(make_column_transformer((StandardScaler(), numbers)), *steps)


def randomized(**options):
    return RandomizedSearchCV(LogisticRegression(), {"C": loguniform(0.1, 1)}, n_iter=2, **options)


def searched(kind):
    encoder = Encoder.fit(X)
    x = encoder.transform(X)
    weights = np.random.default_rng(0).normal(size=(x.shape[1], 3))
    scorer = {
        "linear": lambda: Linear(weights[:, 0], 0.2),
        "network": lambda: Network((weights, weights[:3, :1]), (np.ones(3), np.ones(1)), "tanh"),
        "forest": lambda: RandomForestClassifier(3, random_state=0).fit(x, GOOD),
        "boosting": lambda: HistGradientBoostingClassifier(max_iter=3).fit(x, GOOD),
    }[kind]()
    variants = Variants.of(X, LOANS.sensitive)
    return SearchedModel(encoder, scorer, variants, Outcome.of(LOANS), OperatingPoint(0.68, 0.5))


@pytest.mark.parametrize("kind", ["linear", "network", "forest", "boosting"])
def test_a_bundle_keeps_the_scores_the_threshold_and_the_blend(kind):
    model = searched(kind)
    loaded = read(files.model_to_bytes(model))
    assert (loaded.threshold, loaded.blend) == (0.68, 0.5)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


def test_a_bundle_decides_on_raw_rows_in_another_process_that_loads_no_torch(tmp_path):
    model = searched("forest")
    fx.save_model(model, tmp_path / "model.skops")
    X.to_csv(tmp_path / "rows.csv", index=False)
    script = (
        "import fairexplain as fx, pandas as pd, sys;"
        "print(*fx.load_model('model.skops').predict(pd.read_csv('rows.csv')));"
        "print('torch' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.stdout.decode().split() == [*model.predict(X), "False"]


def test_a_newer_or_damaged_bundle_is_refused():
    with pytest.raises(fx.FairexplainError, match=r"version 3.*Upgrade"):
        read(skops.io.dumps({"format": files.FORMAT, "version": 3}))
    with pytest.raises(fx.FairexplainError, match="damaged"):
        read(skops.io.dumps({"format": files.FORMAT, "version": 1}))
    with pytest.raises(fx.FairexplainError, match="damaged"):
        read(files.model_to_bytes(searched("linear"))[:-100])


@pytest.mark.parametrize(
    "estimator",
    [
        encoded(RandomForestClassifier(3)),
        encoded(GradientBoostingClassifier(n_estimators=3)),
        encoded(CalibratedClassifierCV(LogisticRegression(), cv=2)),
        encoded(GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2)),
        HistGradientBoostingClassifier(max_iter=3),
        VotingClassifier(
            [
                ("lightgbm", LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)),
                ("xgboost", XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1)),
            ],
            voting="soft",
        ),
        on_numbers(SplineTransformer(), LogisticRegression()),
        on_numbers(KNeighborsClassifier(algorithm="kd_tree")),
        on_numbers(KNeighborsClassifier(algorithm="ball_tree", p=3, weights="distance")),
        on_numbers(SelectKBest(mutual_info_classif, k=2), GaussianNB()),
        on_numbers(TunedThresholdClassifierCV(GaussianNB(), scoring="matthews_corrcoef", cv=2)),
        on_numbers(HalvingGridSearchCV(GaussianNB(), {"var_smoothing": range(1, 3)}, cv=2)),
        on_numbers(randomized(scoring="neg_log_loss", cv=ShuffleSplit(2))),
    ],
    ids=lambda estimator: type(getattr(estimator, "_final_estimator", estimator)).__name__,
)
def test_usual_models_are_on_the_trust_list(estimator):
    loaded = read(skops.io.dumps(estimator.fit(X, GOOD)))
    np.testing.assert_array_equal(loaded.predict_proba(LOANS.frame), estimator.predict_proba(X))


@pytest.mark.parametrize(
    ("step", "named"),
    [
        (FunctionTransformer(np.loadtxt), "numpy.loadtxt"),
        (FunctionTransformer(Booster), "lightgbm.basic.Booster"),
        (CountVectorizer(input="filename"), "opens the files"),
    ],
)
def test_a_step_that_could_read_a_path_is_refused(step, named):
    with pytest.raises(fx.FairexplainError, match=named):
        read(skops.io.dumps(make_pipeline(step, LogisticRegression())))


@pytest.mark.parametrize(("field", "value"), [("children_left", 0), ("feature", 99)])
def test_a_tree_with_a_bad_index_is_refused(field, value):
    forest = RandomForestClassifier(2).fit(X[["age", "amount"]], GOOD)
    getattr(forest.estimators_[1].tree_, field)[0] = value
    with pytest.raises(fx.FairexplainError, match="points outside"):
        read(skops.io.dumps(forest))


def test_a_distribution_is_never_built_since_that_runs_its_source(monkeypatch):
    spare = skops.io.dumps(on_numbers(randomized(cv=2)).fit(X, GOOD))
    needed = skops.io.dumps(FunctionTransformer(kw_args={"x": loguniform(0.1, 1)}))
    monkeypatch.setattr(type(loguniform), "__setstate__", lambda *_: pytest.fail("It was built"))
    assert read(spare).estimator[-1].param_distributions is None
    with pytest.raises(fx.FairexplainError, match="trust list: 'scipy"):
        read(needed)


def test_a_spline_with_too_few_weights_is_refused():
    estimator = on_numbers(SplineTransformer(), LogisticRegression()).fit(X, GOOD)
    spline = estimator[1].bsplines_[0]
    spline.c = spline.c[:1]
    with pytest.raises(fx.FairexplainError, match="damaged"):
        read(skops.io.dumps(estimator))


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(trust, "MOST_BYTES", 1000)
    with pytest.raises(fx.FairexplainError, match="unpacks to more than"):
        read(files.model_to_bytes(searched("linear")))


def test_a_pickle_is_read_only_from_a_trusted_path(tmp_path):
    estimator = encoded(LogisticRegression()).fit(X, GOOD)
    path = tmp_path / "model.skops"  # the content decides, whatever the name
    joblib.dump(estimator, path)
    with pytest.raises(fx.FairexplainError, match="trusted"):
        fx.load_model(path)
    with pytest.raises(fx.FairexplainError, match="not a skops file"):
        read(pickle.dumps(estimator))
    assert (fx.load_model(path, trusted=True).predict(X) == estimator.predict(X)).all()


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_can_be_saved_and_loaded(name):
    family, encoder = FAMILIES[name], Encoder.fit(X)
    if not family.is_installed:
        pytest.skip("its extra is not installed")
    params = {
        key: each.options[0] if isinstance(each, Choice) else each.low
        for key, each in family.wide.items()
    }
    x, outputs = encoder.transform(X[:100]), encoder.outputs(["age"])
    with warnings.catch_warnings(action="ignore"):
        scorer = family.fit(Training(x, np.asarray(GOOD[:100]), x[:, outputs], outputs), params, 0)
    model = SearchedModel(
        encoder, scorer, Variants.of(X, ["age"]), Outcome.of(LOANS), OperatingPoint()
    )
    loaded = read(files.model_to_bytes(model))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_model_that_could_not_be_loaded_is_not_saved():
    model = searched("linear")
    model.scorer = KNeighborsClassifier(algorithm="kd_tree").fit(model.encoder.transform(X), GOOD)
    with pytest.raises(fx.FairexplainError, match="KDTree"):
        files.model_to_bytes(model)
