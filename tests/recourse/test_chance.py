"""A model that answers differently when asked twice gets no proof."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression

import fairexplain as fx

DATA = pd.DataFrame({"pay": np.arange(100), "cards": np.arange(100) % 6, "sex": ["f", "m"] * 50})


def by_lot(chance, seed=None):
    """With a seed, every call draws the same numbers, for whichever rows it is given."""
    shared = np.random.default_rng(1)

    def policy(rows):
        random = shared if seed is None else np.random.default_rng(seed)
        return random.random(len(rows)) < chance(rows)

    return policy


def explain(model, actionable, person=DATA[:1]):
    return fx.explain(model, person, data=DATA, desired=True, actionable=actionable)


@pytest.mark.parametrize("seed", [None, 0])
def test_no_way_is_not_called_impossible(seed):
    answer = explain(by_lot(lambda rows: rows.pay / 100, seed), ["cards"])
    assert answer.status == "not_found"
    assert "answers differently when asked twice" in answer.reason


def test_only_options_that_always_work_are_given():
    answer = explain(by_lot(lambda rows: 0.5 * (rows.pay > 20) + 0.5 * (rows.pay > 60)), ["pay"])
    assert (answer.status, answer.rows.pay.tolist()) == ("partial", [61])
    assert "in 200 tries out of 200" in answer.reason


def test_chance_that_nobody_in_the_data_meets_is_found_on_the_persons_grid():
    policy = by_lot(lambda rows: 0.1 * (rows.cards > 5))
    assert explain(policy, ["cards"]).status == "impossible"
    assert explain(policy, [fx.Action("cards", high=8)]).status == "not_found"


def test_a_model_known_to_draw_lots_is_not_given_the_benefit_of_the_doubt():
    people = DATA.drop(columns="sex")
    repaid = 1 * (DATA.pay + 20 * (DATA.sex == "m") + 9 * (DATA.pay % 4) > 70)
    mitigated = ThresholdOptimizer(estimator=LogisticRegression(), constraints="equalized_odds")
    mitigated.fit(people, repaid, sensitive_features=DATA.sex)
    lowest = DATA[:2]  # far from the band in which it draws
    answer = fx.explain(mitigated, lowest[:1], data=lowest, desired=1, actionable=["cards"])
    assert (answer.status, answer.reason[:19]) == ("not_found", "The model is random")


def test_a_population_gets_no_proofs_and_no_consistency():
    policy = by_lot(lambda rows: 0.5 * (rows.pay > 20) + 0.5 * (rows.pay > 60))
    cohort = fx.explain_all(
        policy, DATA[:4], data=DATA, desired=True, actionable=["pay"], sensitive=["sex"], workers=1
    )
    assert set(cohort.people.status) == {"partial"}
    assert cohort.people.holds_variants.isna().all()
