"""A map is read back from its figure, and set against the model's own decisions."""

import time

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairexplain as fx
from fairexplain.errors import FairexplainError

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "income": RANDOM.integers(10_000, 90_000, 600),
        "debt": RANDOM.integers(0, 40_000, 600),
        "years": RANDOM.integers(0, 12, 600),
    }
)
MERIT = PEOPLE["income"] / 20_000 - (PEOPLE["debt"] / 18_000) ** 2 + PEOPLE["years"] / 6
REPAYS = (MERIT + RANDOM.normal(0, 0.5, 600) > 2).astype(int)
PERSON = {"income": 30_000, "debt": 25_000, "years": 3}
AMOUNTS = ["income", "debt"]


def scaled(model):
    return make_pipeline(StandardScaler(), model)


MODELS = {
    "booster": LGBMClassifier(n_estimators=30, verbose=-1),
    "forest": RandomForestClassifier(10, max_depth=5, random_state=0),
    "calibrated folds": CalibratedClassifierCV(LGBMClassifier(n_estimators=8, verbose=-1), cv=2),
    "linear": scaled(LogisticRegression()),
    "network": scaled(MLPClassifier((16, 8), max_iter=60, learning_rate_init=0.02, random_state=0)),
}
LINEAR = scaled(LogisticRegression()).fit(PEOPLE, REPAYS)


def explain(model, actionable=AMOUNTS, **options):
    asked = {"data": PEOPLE, "desired": 1, "actionable": actionable, "max_options": 50}
    return fx.explain(model, PERSON, **asked, **options)


def trace(figure, name):
    return next(each for each in figure.data if (each.name or "").startswith(name))


def covers(shape, x, y):
    """Whether the rectangles of a filled trace hold each point."""
    left, _, right, *_ = np.reshape(shape.x, (-1, 5)).T
    bottom, top, *_ = np.reshape(shape.y, (-1, 5)).T
    x, y = np.reshape(x, (-1, 1)), np.reshape(y, (-1, 1))
    return ((left < x) & (x < right) & (bottom < y) & (y < top)).any(axis=1)


def rows_on(figure, count=4000):
    """Random rows among the whole amounts that a map of them shows."""
    ranges = figure.layout.xaxis.range, figure.layout.yaxis.range
    random = np.random.default_rng(1)
    x, y = (random.integers(np.ceil(low), np.ceil(high), count) for low, high in ranges)
    return pd.DataFrame(PERSON | {"income": x, "debt": y})


def shows(figure, name, rows):
    return covers(trace(figure, name), rows["income"], rows["debt"])


@pytest.mark.parametrize("kind", MODELS)
def test_the_region_is_where_the_model_accepts(kind):
    model = MODELS[kind].fit(PEOPLE, REPAYS)
    answer = explain(model)
    figure, options = answer.plot(AMOUNTS), answer.rows
    rows = rows_on(figure)
    accepted = model.predict(rows) == 1
    assert answer.neighborhood.map(AMOUNTS).is_exact and 0.1 < accepted.mean() < 0.9
    wrong = rows[shows(figure, "Desired outcome", rows) != accepted]
    if kind in ("linear", "network"):  # a smooth edge is drawn to a 400th of each axis
        steps = [(a * 200, b * 100) for a in (-1, 1) for b in (-1, 1)]
        around = [model.predict(rows + np.array([*step, 0])) for step in steps]
        assert np.ptp(around, axis=0)[wrong.index].all() and len(wrong) < 10
    else:
        assert wrong.empty and shows(figure, "Desired outcome", options).all()
    dots = trace(figure, "Options")
    assert np.array_equal([dots.x, dots.y], options[AMOUNTS].T)
    assert [*trace(figure, "The person").x, *trace(figure, "The person").y] == [30e3, 25e3]


def test_a_black_box_is_exact_only_where_every_point_is_asked():
    model = scaled(KNeighborsClassifier()).fit(PEOPLE, REPAYS)
    assert not explain(model, work=500).neighborhood.map(AMOUNTS).is_exact
    answer = explain(model, [fx.Action(name, step=2000) for name in AMOUNTS])
    figure = answer.plot(AMOUNTS)
    rows = rows_on(figure).assign(
        income=lambda rows: (rows["income"] / 2000).round().astype(int) * 2000,
        debt=lambda rows: (rows["debt"] / 2000 - 0.5).round().astype(int) * 2000 + 1000,
    )
    assert answer.neighborhood.map(AMOUNTS).is_exact
    assert (shows(figure, "Desired outcome", rows) == model.predict(rows)).all()


def test_under_a_deadline_a_slow_black_box_is_asked_about_fewer_points():
    asked = []

    def slow(rows):
        asked.append(len(rows))
        time.sleep(len(rows) / 1000)
        return LINEAR.predict(rows)

    answer = explain(slow, seconds=0.4)
    asked.clear()
    assert not answer.neighborhood.map(AMOUNTS).is_exact and sum(asked) < 1000


def test_values_past_what_floats_tell_apart_have_a_map():
    people = pd.DataFrame({"a": 2**60 + np.arange(4), "b": np.arange(4)})
    answer = fx.explain(
        lambda rows: (rows["b"] > 1) * 1, people[:1], data=people, desired=1, actionable=["a", "b"]
    )
    region = trace(answer.plot(["a", "b"]), "Desired outcome")
    assert covers(region, [2.0**60] * 4, people["b"]).tolist() == [False, False, True, True]


def test_the_limits_a_rule_and_a_knock_out_are_drawn():
    limits = [fx.Action("income", high=70_000, direction="up"), fx.Action("debt", low=8000)]
    knockout = fx.Knockout("debt > 30000", reason="Too much debt")
    policy = fx.wrap(LINEAR, favorable=1, threshold=0.5, knockouts=[knockout])
    figure = explain(policy, limits).plot(AMOUNTS)
    rows = rows_on(figure)
    within = rows["income"].between(30_000, 70_000) & (rows["debt"] >= 8000)
    assert (shows(figure, "Outside the limits", rows) != within).all() and not within.all()
    assert not shows(figure, "Accepted", rows[rows["debt"] > 30_000]).any()
    assert shows(figure, "Accepted", rows[rows["income"] > 70_000]).any()

    figure = explain(LINEAR, rules=[fx.AtMost("income", "debt", times=3)]).plot(AMOUNTS)
    rows = rows_on(figure).query("abs(income - 3 * debt) > 1000")
    assert (shows(figure, "Outside the limits", rows) == (rows["income"] > 3 * rows["debt"])).all()


def test_with_no_way_out_the_map_shows_the_region_beyond_the_limits():
    answer = explain(LINEAR, [fx.Action("income", high=31_000), fx.Action("debt", low=24_000)])
    figure = answer.plot()
    rows = rows_on(figure)
    accepted = rows[shows(figure, "Desired outcome", rows)]
    assert answer.status == "impossible" and len(accepted) > 100
    assert shows(figure, "Outside the limits", accepted).all()


def test_a_third_variable_moves_the_region_and_gives_a_view_in_space():
    model = MODELS["booster"].fit(PEOPLE, REPAYS)
    answer = explain(model, [*AMOUNTS, "years"])
    neighborhood = answer.neighborhood
    found = neighborhood.map(AMOUNTS, neighborhood.point({"years": 9}))
    middles = [(edges[1:] + edges[:-1]) // 2 for edges in found.accepted.edges]
    income, debt = (each.ravel() for each in np.meshgrid(*middles, indexing="ij"))
    rows = pd.DataFrame({"income": income, "debt": debt, "years": 9})
    assert (found.accepted.inside.ravel() == model.predict(rows)).all()
    assert (found.is_in_slice == (answer.rows["years"] == 9)).all()

    space = answer.plot(["years", *AMOUNTS])
    dots = trace(space, "Options")
    assert np.array_equal([dots.x, dots.y, dots.z], answer.rows[["years", *AMOUNTS]].T)
    assert len(trace(space, "Desired outcome").i) > 10
    with pytest.raises(FairexplainError, match="a different variable on each axis"):
        answer.plot(["debt", "debt"])


def test_a_panel_draws_each_models_region_and_the_part_that_they_share():
    models = {name: MODELS[name].fit(PEOPLE, REPAYS) for name in ("booster", "forest")}
    panel = fx.make_panel(PEOPLE.assign(repays=REPAYS), models, target="repays", favorable=1)
    figure = fx.explain_panel(panel, PERSON, actionable=AMOUNTS).joint.plot(AMOUNTS)
    rows = rows_on(figure)
    accepts = [model.predict(rows) == 1 for model in models.values()]
    for name, accepted in zip(models, accepts, strict=True):
        assert (shows(figure, name, rows) == accepted).all()
    (shared,) = (each.name for each in figure.data if (each.name or "").endswith("by all 2"))
    assert (shows(figure, shared, rows) == np.all(accepts, axis=0)).all()
    assert (accepts[0] != accepts[1]).any()
