"""The scorecard example, and how its points were made."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.paths import APP_ROOT


def points_by_recipe(table, rows):
    """Weights of evidence, a logistic regression, and 20 points to double odds of 2 to 1 at 500."""
    is_good, places, weights = (rows["credit_risk"] == "good").to_numpy(), {}, {}
    for name, bins in table.groupby("variable", sort=False)["bin"]:
        if name in ("duration", "amount"):
            places[name] = np.digitize(rows[name], [float(b[1:].split(",")[0]) for b in bins]) - 1
        else:
            place_of = {level: k for k, each in enumerate(bins) for level in each.split("%,%")}
            places[name] = np.array([place_of[level] for level in rows[name]])
        good, bad = (np.bincount(places[name][side]) / side.sum() for side in (is_good, ~is_good))
        weights[name] = np.log(good / bad)
    x = np.column_stack([weights[name][places[name]] for name in places])
    fitted, factor = LogisticRegression().fit(x, is_good), 20 / np.log(2)
    points = [factor * c * each for c, each in zip(fitted.coef_[0], weights.values(), strict=True)]
    return np.concatenate([500 + factor * (fitted.intercept_ - np.log(2)), *points])


def test_its_points_follow_from_its_training_rows():
    table = pd.read_csv(APP_ROOT / "data" / "scorecard.csv")
    made = points_by_recipe(table[1:], fx.load("loans").frame[::2])
    assert np.abs(made - table["points"]).max() < 0.51


def test_it_opens_with_its_policy_and_asks_nothing():
    saved = fx.open_model("scorecard")
    people, model = saved.people, saved.model
    decisions = saved.predict(people)
    assert set(decisions) == {0, 1, "referred"}
    assert model.knocked_out(people).any(axis=0).all()
    too_long = people[(people["duration"] > 48) & (model.knocked_out(people).sum(axis=1) == 1)]
    answer = fx.explain(saved, too_long[:1])
    assert answer.status == "complete"
    assert (answer.rows["duration"] <= 48).all()
    assert "longer than the 48 months" in fx.letter(saved, too_long[:1])
