import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.fairness.proxies import column_strengths, joint_strengths, suggest_proxies


@pytest.fixture(scope="module")
def planted():
    generator = np.random.default_rng(0)
    size = 6000
    woman = generator.random(size) < 0.5
    coin = generator.integers(2, size=size)
    return pd.DataFrame(
        {
            "sex": np.where(woman, "f", "m"),
            "club": np.where(woman == (generator.random(size) < 0.8), 7, 3),
            "height": generator.normal(size=size) - woman,
            "noise": generator.choice(list("abcde"), size),
            "id": [f"person {number}" for number in range(size)],
            "coin": coin,
            "parity": coin ^ woman,
        },
        index=np.zeros(size, dtype=int),
    )


def test_on_adult_the_best_suggestion_is_to_swap_husband_and_wife():
    best = suggest_proxies(fx.load("adult").frame, ["sex", "race"], exclude=["class"]).iloc[0]
    assert best.drop("strength").tolist() == ["sex", "relationship", "Husband", "Wife"]


def test_strength_matches_the_closed_forms(planted):
    strength = column_strengths(planted, ["sex"]).set_index("column")["strength"]
    assert strength["club"] == pytest.approx(2 * 0.8 - 1, abs=0.03)
    assert strength["height"] == pytest.approx(0.52, abs=0.03)  # 2 * Phi(1 / sqrt(2)) - 1
    assert strength[["noise", "id", "coin", "parity"]].max() < 0.04


def test_only_swappable_columns_are_suggested_with_their_own_levels(planted):
    found = suggest_proxies(planted, ["sex"], exclude=["noise"])
    assert set(found["column"]) == {"club", "coin", "parity"}
    pair = found.loc[0, ["first", "second"]].tolist()
    assert sorted(pair) == [3, 7]
    assert all(type(level) is int for level in pair)


def test_columns_that_tell_nothing_alone_are_caught_together(planted):
    assert joint_strengths(planted[["sex", "coin", "parity"]], ["sex"])["sex"] > 0.99
    assert joint_strengths(planted[["sex", "noise", "id"]], ["sex"])["sex"] < 0.04


def test_the_seed_fixes_the_result(planted):
    first, again, other = (column_strengths(planted, ["sex"], seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("size", [1, 3, 40])
def test_gaps_constants_and_few_rows_give_strengths_in_range(size):
    frame = pd.DataFrame(
        {
            "age": [np.nan, *range(20, 59)],
            "empty": np.nan,
            "same": "x",
            "huge": [np.inf, *range(39)],
            "flag": pd.array([True, False, None, True] * 10),
        }
    ).head(size)
    assert column_strengths(frame, ["age"])["strength"].between(0, 1).all()
    assert joint_strengths(frame, ["age"]).between(0, 1).all()
    assert set(suggest_proxies(frame, ["age"])["column"]) <= {"flag"}


def test_no_other_column_means_no_suggestion(planted):
    found = suggest_proxies(planted[["sex"]], ["sex"])
    assert found.empty
    assert list(found) == ["attribute", "column", "strength", "first", "second"]
