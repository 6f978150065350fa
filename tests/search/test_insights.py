import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from fairexplain.plots.growth import growth_chart
from fairexplain.plots.parallel import parallel_chart
from fairexplain.search.insights.growth import advice, growth
from fairexplain.search.insights.importance import importance
from fairexplain.search.insights.knees import knees
from fairexplain.search.insights.landscape import landscape, trial_map
from fairexplain.search.insights.settings import Tried
from fairexplain.search.ranking import candidate_table, rank
from fairexplain.search.spec import Spec

SPEC = Spec(sensitive=("sex",), models=("logistic", "random_forest", "mlp"))


def made(*fits):
    """A study's two tables. A fit is its model, its hyperparameters and then its candidates,
    each (balanced accuracy, consistency, blend). One with no candidates failed."""
    trials = pd.DataFrame(
        [(number, fit[0], fit[1], number + 1.0) for number, fit in enumerate(fits)],
        columns=["trial", "model", "hyperparameters", "elapsed"],
    )
    rows = [
        {"trial": number, "model": fit[0], "standard_error": 0.01, "trivial": accuracy < 0.52}
        | {"balanced_accuracy": accuracy, "consistency": consistency, "blend": blend}
        for number, fit in enumerate(fits)
        for accuracy, consistency, blend in fit[2:]
    ]
    numbered = [{"candidate": number, **row} for number, row in enumerate(rows)]
    return trials, rank(candidate_table(numbered, SPEC), SPEC)


def logistic(penalty, *candidates, weights="none"):
    return "logistic", {"C": penalty, "class_weight": weights}, *candidates


def forests(score, count=60):
    generator = np.random.default_rng(0)
    for _ in range(count):
        params = {
            name: generator.choice(axis.options)
            if hasattr(axis, "options")
            else generator.integers(axis.low, axis.high + 1)
            for name, axis in SPEC.space_of("random_forest").items()
        }
        yield "random_forest", params, (*score(params), 0.0)


def tried_of(*fits):
    return Tried.of(*made(*fits), SPEC, fits[0][0])


def test_a_trial_is_shown_by_its_best_unblended_candidate_in_users_words():
    tried = tried_of(
        logistic(0.001, (0.79, 1.0, 1.0), (0.75, 0.97, 0.0), (0.78, 0.9, 0.0)),
        logistic(1.0),
        logistic(100.0, (0.74, 0.95, 0.0), weights="balanced"),
        logistic(0.1, (0.76, 0.95, 0.0)),
    )
    assert tried.table.to_dict("list") == {
        "Trial": [0, 2, 3],
        "Inverse penalty": [0.001, 100.0, 0.1],
        "Class weights": ["none", "balanced", "none"],
        "Balanced accuracy": [0.78, 0.74, 0.76],
        "Consistency": [0.9, 0.95, 0.95],
        "On the front": [True, False, False],
    }
    assert tried.places["Inverse penalty"].tolist() == pytest.approx([0, 1, 0.4])  # in logs
    assert tried.places["Balanced accuracy"].tolist() == pytest.approx([1, 0, 0.5])


def test_the_map_keeps_distances_and_its_landscape_follows_the_trials():
    mapped = trial_map(
        tried_of(
            logistic(0.001, (0.9, 0.8, 0.0)),
            logistic(100.0, (0.6, 1.0, 0.0)),
            logistic(0.001, (0.7, 0.7, 0.0), weights="balanced"),
        )
    )
    assert pdist(mapped[["x", "y"]]) == pytest.approx([1, 1, np.sqrt(2)])
    assert mapped["unfairness"].tolist() == pytest.approx([0.2, 0, 0.3])
    grid = landscape(mapped, "error")
    for point in mapped.itertuples():
        row, column = np.abs(grid.index - point.y).argmin(), np.abs(grid.columns - point.x).argmin()
        assert grid.iloc[row, column] == pytest.approx(point.error, abs=0.005)


def test_a_map_of_many_hyperparameters_keeps_near_trials_near():
    tried = tried_of(*forests(lambda _: (0.8, 0.9)))
    true = pdist(np.hstack([*tried.coordinates().values()]))
    assert np.corrcoef(true, pdist(trial_map(tried)[["x", "y"]]))[0, 1] > 0.7


def test_importance_finds_the_planted_hyperparameter_of_each_objective():
    def score(params):
        return 0.7 + params["max_depth"] / 200, 0.9999 + 1e-5 * (params["max_features"] == "log2")

    table = importance(tried_of(*forests(score)))
    best = table.drop_duplicates("objective")
    assert best["hyperparameter"].tolist() == ["Depth", "Inputs a split"]
    assert best[["importance", "explained"]].min(axis=None) > 0.9
    assert table.groupby("objective")["importance"].sum().tolist() == pytest.approx([1, 1])


def test_importance_owns_up_to_noise_and_skips_what_never_varied():
    generator = np.random.default_rng(1)
    table = importance(tried_of(*forests(lambda _: (generator.uniform(0.7, 0.8), 1.0))))
    assert set(table["objective"]) == {"Balanced accuracy"}
    assert table["explained"].max() < 0.25


@pytest.mark.parametrize("count", [1, 12])
def test_one_trial_or_identical_trials_break_nothing(count):
    tried = tried_of(*[logistic(1.0, (0.8, 0.9, 0.0))] * count)
    assert (tried.places["Consistency"] == 0.5).all()
    assert landscape(trial_map(tried), "error").to_numpy() == pytest.approx(0.2)
    assert importance(tried).empty
    assert [trace.name for trace in parallel_chart(tried, "logistic").data] == ["On the front"]


def test_hypervolume_is_the_area_under_the_front_so_far():
    tables = made(
        logistic(1.0),
        logistic(1.0, (0.7, 1.0, 0.0)),
        ("mlp", {}, (0.9, 0.5, 0.0), (0.51, 1.0, 0.0)),
        logistic(1.0, (0.6, 0.9, 0.0)),
    )
    volumes = growth(*tables, SPEC).groupby("model")["hypervolume"].agg(list)
    assert volumes["all"] == pytest.approx([0, 0.4, 0.6, 0.6])
    assert volumes["logistic"] == pytest.approx([0, 0.4, 0.4])
    assert volumes["mlp"] == pytest.approx([0.4])
    assert growth_chart(growth(*tables, SPEC)).data[0].x.tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    ("accuracies", "words"),
    [
        ([], "too early"),
        ([0.7] * 9, "too early"),
        ([0.5] * 10, "better than a guess"),
        ([0.7] * 10, "the last 5 did not move"),
        ([0.7] * 9 + [0.705], "unlikely to help much: the last 5 trials gained about 0.50 points"),
        ([0.7] * 9 + [0.73], "may pay: the last 5 trials gained about 3.00 points"),
    ],
)
def test_advice_sets_the_recent_gain_against_the_noise(accuracies, words):
    trials, candidates = made(*[logistic(1.0, (accuracy, 1.0, 0.0)) for accuracy in accuracies])
    assert words in advice(growth(trials, candidates, SPEC), candidates, SPEC)


def test_each_model_gets_its_knee_or_the_reason_that_it_has_none():
    _, candidates = made(
        logistic(1.0, (0.8, 0.9, 0.0), (0.8, 1.0, 1.0)),
        ("random_forest", {}, (0.6, 1.0, 0.0)),
        ("mlp", {}),
    )
    table = knees(candidates, SPEC).set_index("model")
    assert table.loc["logistic", ["candidate", "balanced_accuracy"]].tolist() == [1, 0.8]
    assert table["note"].tolist() == [
        "Consistent by construction",
        "Nothing meets the floors",
        "No trial finished",
    ]
    assert knees(made()[1], SPEC)["balanced_accuracy"].isna().all()
