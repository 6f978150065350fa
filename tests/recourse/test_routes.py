"""Every route against brute force. A false `complete` or `impossible` must fail here."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

import fairexplain as fx
from fairexplain.recourse.solvers import ROUTES, enumeration, linear
from tests.recourse.support import (
    ACTIONABLE,
    applicants,
    as_set,
    assert_exact,
    assert_guarantees,
    distances,
    gives,
    pareto_set,
    pipeline,
    refused,
    searched,
)

X, MERIT, DECISION = applicants()
GRADE = pd.qcut(MERIT, 3, labels=["c", "b", "a"]).astype(str)
LINEAR, BOUNDS, LISTED = "linear closed form", "branch and bound", "enumeration"
SMALL = {"n_estimators": 10, "random_state": 0}
BOOSTED = {"max_iter": 15, "random_state": 0}


def network():
    return neural_network.MLPClassifier((8, 4), solver="lbfgs", tol=1e-2, alpha=3, random_state=0)


MODELS = {
    "logistic": (lambda: pipeline(linear_model.LogisticRegression()), "yes", LINEAR),
    "first class": (lambda: pipeline(svm.LinearSVC()), "no", LINEAR),
    "linear kernel": (lambda: pipeline(svm.SVC(kernel="linear")), "yes", LINEAR),
    "cut-off": (lambda: fx.wrap(model("logistic"), favorable="yes", threshold=0.9), "yes", LINEAR),
    "cut-off on the first class": (
        lambda: fx.wrap(model("logistic"), favorable="no", threshold=0.2),
        "yes",
        LINEAR,
    ),
    "three classes": (lambda: pipeline(linear_model.LogisticRegression(), GRADE), "b", None),
    "ridge": (lambda: pipeline(linear_model.Ridge(), MERIT), (8.5, None), LINEAR),
    "narrow interval": (lambda: model("ridge"), (7.0, 7.03), None),
    "poisson": (lambda: pipeline(linear_model.PoissonRegressor(), MERIT), (None, 5.5), LINEAR),
    "tree": (lambda: pipeline(tree.DecisionTreeClassifier(random_state=0)), "yes", BOUNDS),
    "forest": (lambda: pipeline(ensemble.RandomForestClassifier(**SMALL)), "yes", BOUNDS),
    "forest that wins ties": (lambda: model("forest"), "no", BOUNDS),
    "forest cut-off": (
        lambda: fx.wrap(model("forest"), favorable="yes", threshold=0.7),
        "yes",
        BOUNDS,
    ),
    "fixed threshold on the first class": (
        lambda: FixedThresholdClassifier(
            FrozenEstimator(model("boosting")), threshold=0.4, pos_label="no"
        ),
        "yes",
        BOUNDS,
    ),
    "tuned threshold": (
        lambda: TunedThresholdClassifierCV(model("boosting"), cv=2).fit(X, DECISION),
        "yes",
        BOUNDS,
    ),
    "extra trees": (lambda: pipeline(ensemble.ExtraTreesClassifier(**SMALL), GRADE), "a", BOUNDS),
    "boosting": (lambda: pipeline(ensemble.GradientBoostingClassifier(**SMALL)), "yes", BOUNDS),
    "histogram boosting": (
        lambda: pipeline(ensemble.HistGradientBoostingClassifier(**BOOSTED), GRADE),
        "a",
        BOUNDS,
    ),
    "native categories": (
        lambda: ensemble.HistGradientBoostingClassifier(
            categorical_features=["savings", "home", "sex", "income"], **BOOSTED
        ).fit(X, DECISION),
        "yes",
        BOUNDS,
    ),
    "forest regressor": (
        lambda: pipeline(ensemble.RandomForestRegressor(**SMALL), MERIT),
        (7.5, 7.8),
        BOUNDS,
    ),
    "searched linear": (lambda: searched("logistic", {"C": 1}, 0.7, 0.5), "yes", LINEAR),
    "searched forest": (
        lambda: searched("random_forest", {"max_features": 3, "n_estimators": 10}, 0.5, 1.0),
        "yes",
        BOUNDS,
    ),
    "searched boosting": (
        lambda: searched("gradient_boosting", {"max_iter": 20}, 0.6, 0.5),
        "yes",
        BOUNDS,
    ),
    "searched boosting with another cut-off": (
        lambda: fx.wrap(model("searched boosting"), favorable="no", threshold=0.25),
        "yes",
        BOUNDS,
    ),
    "blend over an actionable proxy": (
        lambda: searched("logistic", {"C": 1}, 0.5, 1.0, proxy={"home": ("own", "rent")}),
        "yes",
        LISTED,
    ),
    "network": (lambda: pipeline(network()), "yes", BOUNDS),
    "network of three classes": (lambda: pipeline(network(), GRADE), "a", BOUNDS),
    "smooth network": (lambda: pipeline(network().set_params(activation="tanh")), "yes", LISTED),
    "neighbors": (lambda: pipeline(neighbors.KNeighborsClassifier()), "yes", LISTED),
    "linear and forest": (lambda: [model("logistic"), model("forest")], "yes", None),
    "forest and network": (lambda: [model("forest"), model("network")], "yes", BOUNDS),
}


@cache
def model(name):
    return MODELS[name][0]()


@pytest.mark.parametrize("name", MODELS)
def test_the_whole_pareto_set_is_found(name):
    _, desired, route = MODELS[name]
    valid = gives(model(name), desired)
    for person, names in zip(refused(valid, 4), [ACTIONABLE] * 3 + [["debt"]], strict=True):
        answer = fx.explain(model(name), person, data=X, desired=desired, actionable=names)
        assert_exact(answer, pareto_set(valid, person, names), names)
        assert route is None or answer.route == route or names == ["debt"]


HOME = pd.DataFrame([[0, 2, 0], [2, 0, 3], [0, 3, 0]], *[["rent", "own", "free"]] * 2)
SPANS = np.array([15, 1, 3, 1])


def changes(person, rows):
    return (rows[ACTIONABLE] != person[ACTIONABLE].iloc[0]).sum(axis=1).to_numpy()


def with_home_matrix(apart, rows, person):
    return np.column_stack([apart[:, :3], HOME[person.home.iloc[0]][rows.home]])


#: The options of `explain`, then for the brute force: which rows are allowed, and their costs.
LIMITS = {
    "cap": ({"max_changes": 2}, lambda p, r: changes(p, r) <= 2, None),
    "at most": (
        {"rules": [fx.AtMost("income", "debt", times=10, plus=16)]},
        lambda p, r: r.income <= (10 * r.debt + 16).round(6),
        None,
    ),
    "if then": (
        {"rules": [fx.IfThen("savings", "up", "income", "up", by=3)]},
        lambda p, r: (r.savings <= p.savings.iloc[0]) | (r.income >= p.income.iloc[0] + 3),
        None,
    ),
    "ranges": (
        {
            "actionable": [
                fx.Action("income", low=18, high=24, step=2),
                fx.Action("debt", direction="down", high=0.3),
                fx.Action("savings", high="mid"),
                fx.Action("home", allowed=["free"]),
            ]
        },
        lambda p, r: (
            (r[ACTIONABLE] == p[ACTIONABLE].iloc[0])
            | np.column_stack(
                [
                    r.income.between(18, 24) & ((r.income - p.income.iloc[0]) % 2 == 0),
                    r.debt <= min(0.3, p.debt.iloc[0]),
                    r.savings <= "mid",
                    r.home == "free",
                ]
            )
        ).all(axis=1),
        None,
    ),
    "matrix with a free change, and a cap": (
        {"actionable": [*ACTIONABLE[:3], fx.Action("home", distances=HOME)], "max_changes": 2},
        lambda p, r: changes(p, r) <= 2,
        with_home_matrix,
    ),
    "weighted": (
        {"distance": "weighted", "costs": {"income": 3}},
        None,
        lambda d, r, p: (d / SPANS @ [[3], [1], [1], [1]]).round(9),
    ),
    "euclidean and the number of changes": (
        {"distance": "euclidean", "objectives": ["changes"]},
        None,
        lambda d, r, p: np.column_stack([((d / SPANS) ** 2).sum(axis=1).round(9), changes(p, r)]),
    ),
}


@pytest.mark.parametrize("name", ["logistic", "forest", "network", "neighbors"])
@pytest.mark.parametrize("limit", LIMITS)
def test_limits_and_other_objectives(name, limit):
    options, allowed, costs = LIMITS[limit]
    accepted = gives(model(name), "yes")
    for person in refused(accepted, 2):
        expected = pareto_set(
            lambda rows, p=person: accepted(rows) & (allowed(p, rows) if allowed else True),
            person,
            costs=costs and (lambda apart, rows, p=person: costs(apart, rows, p)),
        )
        options = {"actionable": ACTIONABLE, **options}
        assert_exact(fx.explain(model(name), person, data=X, desired="yes", **options), expected)


def test_closeness_to_the_data_is_the_mean_gower_distance_to_five_neighbors():
    names, valid = ["income", "savings", "home"], gives(model("logistic"), "yes")

    def numbers(rows):
        ordered = [rows.income / 15, rows.debt, rows.years / 8, rows.savings.cat.codes / 3]
        return np.column_stack(ordered), rows[["home", "sex"]].to_numpy()

    def costs(apart, rows):
        (ours, our_labels), (theirs, labels) = numbers(rows), numbers(X)
        total = np.abs(ours[:, None] - theirs).sum(2) + (our_labels[:, None] != labels).sum(2)
        return np.column_stack([apart, (np.sort(total / 6)[:, :5].mean(axis=1)).round(10)])

    for person in refused(valid, 2):
        answer = fx.explain(
            model("logistic"), person, data=X, desired="yes", actionable=names, objectives=["gower"]
        )
        assert_exact(answer, pareto_set(valid, person, names, costs=costs), names)
        gower = costs(distances(person, answer.rows, names), answer.rows)[:, -1]
        np.testing.assert_allclose(answer.extras.gower, gower, atol=1e-9)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("desired", [(12, None), (None, 3), (9, 9)])
def test_points_exactly_on_a_hyperplane_are_left_to_the_model(desired, dtype):
    data = X[["income", "debt", "years"]].astype(dtype)
    exact = linear_model.LinearRegression().fit(data, MERIT)
    exact.coef_, exact.intercept_ = np.array([0.5, -10, 0], dtype), np.dtype(dtype).type(2)
    valid, names = gives(exact, desired), list(data)
    for person in refused(valid, 3, data):
        answer = fx.explain(exact, person, data=data, desired=desired, actionable=names)
        assert_exact(answer, pareto_set(valid, person, names, data=data), names)


@pytest.mark.parametrize(
    "steps",
    [
        (StandardScaler(), linear_model.LogisticRegression()),
        (StandardScaler(), ensemble.RandomForestClassifier(**SMALL)),
        (FunctionTransformer(np.log1p), ensemble.ExtraTreesClassifier(**SMALL)),
        (StandardScaler(), network()),
        (MinMaxScaler(clip=True), ensemble.HistGradientBoostingClassifier(**BOOSTED)),
    ],
    ids=lambda steps: type(steps[1]).__name__,
)
def test_an_axis_too_long_to_list(steps):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"cash": random.integers(0, 9000, 300) / 100, "cars": X.years[:300] // 3})
    fitted = make_pipeline(*steps).fit(data, data.cash / 20 + data.cars + random.random(300) > 4)
    valid, names = gives(fitted, True), list(data)
    for person, low in zip(refused(valid, 3, data), (0, 0, 60), strict=True):
        actions = [fx.Action("cash", low=low, high=95), "cars"]
        answer = fx.explain(fitted, person, data=data, desired=True, actionable=actions)
        cents = {"cash": np.arange(100 * low, 9501) / 100}
        assert_exact(answer, pareto_set(valid, person, names, data=data, values=cents), names)
        assert answer.route != LISTED


def test_a_step_of_a_cent_over_millions_is_still_proved():
    data = pd.DataFrame({"cash": np.linspace(0, 5e6, 200).round(2), "cars": X.years[:200]})
    rich = data.cash + 1e5 * data.cars > 4e6
    for estimator in (linear_model.LogisticRegression(), ensemble.RandomForestClassifier(**SMALL)):
        fitted = make_pipeline(StandardScaler(), estimator).fit(data, rich)
        answer = fx.explain(fitted, data.iloc[[3]], data=data, desired=True, actionable=list(data))
        assert answer.status == "complete"
        steps = {"cash": 0.01, "cars": 1}
        assert_guarantees(answer, gives(fitted, True), data.iloc[[3]], list(data), steps)


@pytest.mark.parametrize("name", ["smooth network", "neighbors"])
def test_the_search_finds_the_set_but_claims_no_proof(name, monkeypatch):
    monkeypatch.setattr(enumeration, "SMALL_GRID", 0)
    monkeypatch.setattr(enumeration, "LARGEST_GRID", 0)
    valid, found = gives(model(name), "yes"), []
    for person in refused(valid, 3):
        answer = fx.explain(model(name), person, data=X, desired="yes", actionable=ACTIONABLE)
        assert (answer.status, answer.route) == ("partial", "search")
        assert_guarantees(answer, valid, person)
        expected = pareto_set(valid, person)
        found += [row in as_set(answer.rows) for row in expected]
    assert np.mean(found) >= 0.9


def test_a_closed_form_that_is_too_large_claims_no_proof(monkeypatch):
    monkeypatch.setattr(linear, "_MOST_POINTS", 2)
    monkeypatch.setattr(linear, "_SAMPLED_POINTS", 2)
    monkeypatch.setitem(ROUTES, "auto", [r for r in ROUTES["auto"] if r[0] in (LINEAR, "search")])
    fitted, valid = model("logistic"), gives(model("logistic"), "yes")
    for person in refused(valid, 2, X[X.years == 5]):
        answer = fx.explain(fitted, person, data=X, desired="yes", actionable=ACTIONABLE)
        assert (answer.status, answer.least_proved) == ("partial", False)
        assert_guarantees(answer, valid, person)


def test_nsga3_gives_tight_rows_and_repeats_with_its_seed():
    valid = gives(model("forest"), "yes")
    [person] = refused(valid, 1)
    settings = {"method": "nsga3", "population": 40, "generations": 8}
    first, second = (
        fx.explain(
            model("forest"), person, data=X, desired="yes", actionable=ACTIONABLE, **settings
        )
        for _ in range(2)
    )
    assert (first.status, first.route) == ("partial", "NSGA-III")
    assert_guarantees(first, valid, person)
    pd.testing.assert_frame_equal(first.rows, second.rows)


def test_a_structure_that_the_model_contradicts_is_not_believed(monkeypatch):
    fitted = pipeline(linear_model.LogisticRegression())
    honest = linear_model.LogisticRegression.decision_function
    monkeypatch.setattr(
        linear_model.LogisticRegression, "decision_function", lambda *args: honest(*args) - 1.5
    )
    valid = gives(fitted, "yes")
    [person] = refused(valid, 1)
    answer = fx.explain(fitted, person, data=X, desired="yes", actionable=ACTIONABLE)
    assert answer.route == LISTED
    assert_exact(answer, pareto_set(valid, person))
