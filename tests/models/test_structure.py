"""A structure must give the model's own scores, and anything doubtful must be a black box."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import ensemble, linear_model, neural_network, preprocessing, svm
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fairexplain as fx
from fairexplain.models.forms import Layers
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.models.structure.fidelity import are_own_scores
from fairexplain.models.structure.whole import structure_of
from fairexplain.models.wrapped import as_model
from tests.models.forms import tree_scores
from tests.recourse.support import applicants, pipeline, searched

X, MERIT, DECISION = applicants()
NUMBERS = ["income", "debt", "years"]
INCOMPLETE = X.assign(debt=X.debt.mask(X.index % 7 == 0), empty=np.nan)
SMALL = {"n_estimators": 5, "random_state": 0}
LINKS = {
    "identity": lambda z: z,
    "logit": expit,
    "half_logit": lambda z: expit(2 * z),
    "log": np.exp,
}


def read(estimator, frame=X):
    with suppress(Opaque):
        model = as_model(estimator, list(frame))
        structure = structure_of(model)
        assert are_own_scores(structure, model, frame[:30], structure.scores(frame[:30]))
        return structure
    return None


def scores(structure, rows):
    """The form's scores by plain loops over layers or trees."""
    x, form = structure.encode(rows), structure.form
    if isinstance(form, Layers):
        for weights, bias in zip(form.weights[:-1], form.biases[:-1], strict=True):
            x = np.maximum(x @ weights + bias, 0)
        return (x @ form.weights[-1] + form.biases[-1])[:, 0]
    return tree_scores(form, x)[:, 0]


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        linear_model.SGDClassifier(loss="log_loss", random_state=0),
        linear_model.Lasso(0.01),
        linear_model.GammaRegressor(),
        neural_network.MLPClassifier((4, 3), solver="lbfgs", tol=0.1, random_state=0),
        ensemble.RandomForestClassifier(class_weight="balanced", **SMALL),
        ensemble.ExtraTreesRegressor(**SMALL),
        ensemble.GradientBoostingClassifier(loss="exponential", **SMALL),
        ensemble.GradientBoostingRegressor(loss="huber", **SMALL),
        ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5),
        GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_form_gives_the_models_own_scores(estimator):
    is_classifier = estimator.__sklearn_tags__().estimator_type == "classifier"
    model, rows = pipeline(estimator, DECISION if is_classifier else MERIT), X[:25]
    structure = read(model)
    own = model.predict_proba(rows)[:, 1] if is_classifier else model.predict(rows)
    np.testing.assert_allclose(LINKS[structure.link](scores(structure, rows)), own, atol=1e-9)


def test_native_categories_and_missing_values_in_histogram_boosting():
    rows = INCOMPLETE.drop(columns="empty").astype({"home": "category", "sex": "category"})
    model = ensemble.HistGradientBoostingClassifier(max_iter=10).fit(rows, DECISION)
    found = scores(read(model, rows), rows[:30])
    np.testing.assert_allclose(found, model.decision_function(rows[:30]))


@pytest.mark.parametrize("proxy", [None, {"home": ("own", "rent")}])
def test_a_blend_is_a_weighted_sum_over_versions_of_the_person(proxy):
    model = searched("gradient_boosting", {"max_iter": 10}, 0.5, 0.7, proxy)
    structure = structure_of(model)
    for place in range(6):
        person = X.iloc[[place]]
        weights, versions = zip(*structure.all_versions(person), strict=True)
        blended = tree_scores(structure.form, np.vstack(versions))[:, 0] @ weights
        assert expit(blended) == pytest.approx(model.predict_proba(person)[0, 1])


@pytest.mark.filterwarnings("ignore:.*(are constant|invalid value)")
def test_each_output_moves_with_its_own_column_and_no_other():
    one_hot = preprocessing.OneHotEncoder(drop="first", max_categories=3)
    encode = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True)), ["empty", "debt"]),
        (one_hot, ["savings", "sex"]),
        (preprocessing.KBinsDiscretizer(3, strategy="uniform"), ["years"]),
        (preprocessing.SplineTransformer(n_knots=3), ["income"]),
        (preprocessing.TargetEncoder(), ["home"]),
        ("drop", ["years"]),
        ("passthrough", ["income"]),
        sparse_threshold=0,
    )
    steps = (encode, preprocessing.RobustScaler(), SelectKBest(k=14), LogisticRegression())
    with pytest.warns(UserWarning, match="Skipping features"):
        structure = read(make_pipeline(*steps).fit(INCOMPLETE, DECISION), INCOMPLETE)
        before = structure.encode(INCOMPLETE)
        for name in INCOMPLETE:
            after = structure.encode(INCOMPLETE.assign(**{name: INCOMPLETE[name].array[::-1]}))
            promised = [output.column == name for output in structure.outputs]
            assert (before != after).any(axis=0).tolist() == promised


@pytest.mark.parametrize(
    ("step", "shape"),
    [
        (preprocessing.StandardScaler(), Shape.AFFINE),
        (preprocessing.MinMaxScaler(clip=True), Shape.MONOTONE),
        (preprocessing.FunctionTransformer(np.log1p), Shape.MONOTONE),
        (SimpleImputer(missing_values=0), Shape.ANY),
    ],
)
def test_no_step_is_taken_for_more_regular_than_it_is(step, shape):
    model = make_pipeline(step, preprocessing.MaxAbsScaler(), LogisticRegression())
    structure = read(model.fit(X[NUMBERS], DECISION))
    assert {output.shape for output in structure.outputs} == {shape}


class Stricter(LogisticRegression):
    def predict(self, x):
        return self.classes_[(self.decision_function(x) > 2).astype(int)]


class Centering(preprocessing.StandardScaler):
    def transform(self, x, copy=None):
        return np.asarray(x) - np.asarray(x).mean(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "steps",
    [
        (Stricter(),),
        (Centering(), LogisticRegression()),
        (PCA(2), LogisticRegression()),
        (preprocessing.PolynomialFeatures(), preprocessing.StandardScaler(), svm.LinearSVC()),
        (preprocessing.Normalizer(), LogisticRegression()),
        (KNNImputer(), LogisticRegression()),
        (preprocessing.FunctionTransformer(lambda x: x.cumsum(axis=1)), LogisticRegression()),
        (svm.SVC(),),
        (ensemble.GradientBoostingClassifier(init=LogisticRegression(), **SMALL),),
    ],
    ids=lambda steps: type(steps[0]).__name__,
)
def test_subclasses_and_steps_that_mix_columns_are_black_boxes(steps):
    assert read(make_pipeline(*steps).fit(X[NUMBERS], DECISION)) is None


def test_patched_objects_functions_and_odd_cut_offs_are_black_boxes():
    patched = pipeline(LogisticRegression())
    patched[-1].predict = lambda x: np.full(len(x), "no")
    three = pipeline(LogisticRegression(), pd.qcut(MERIT, 3, labels=False))
    assert read(patched) is None
    assert read(lambda rows: rows.income > 20) is None
    assert read(fx.wrap(three, favorable=2, threshold=0.3)) is None
    assert read(fx.wrap(pipeline(LogisticRegression()), favorable="yes", threshold=1)) is None
