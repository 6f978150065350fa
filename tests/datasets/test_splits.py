import numpy as np
import pandas as pd
import pytest

from fairexplain import FairexplainError
from fairexplain.datasets.splits import PARTS, make_split

generator = np.random.default_rng(0)
TRUTH = generator.permutation(1000) < 300
FRAME = pd.DataFrame(
    {
        "customer": generator.integers(0, 200, 1000),
        "day": (pd.Timestamp("2020") + pd.to_timedelta(generator.integers(0, 400, 1000), "D")),
    }
).astype({"day": str})


def test_a_plain_split_is_stratified_and_seeded():
    split = make_split(FRAME, TRUTH, seed=1)
    assert [len(split.rows(part)) for part in PARTS] == [600, 200, 200]
    assert [TRUTH[split.rows(part)].sum() for part in PARTS] == [180, 60, 60]
    assert (split.fitted_finally() == split.rows("train")).all()
    assert (split.part == make_split(FRAME, TRUTH, seed=1).part).all()
    assert (split.part != make_split(FRAME, TRUTH, seed=2).part).any()


@pytest.mark.parametrize("by", [{}, {"group": "customer"}, {"time": "day"}])
def test_folds_never_touch_test_rows_or_fit_on_what_they_score(by):
    split = make_split(FRAME, TRUTH, seed=0, folds=4, **by)
    test = set(split.rows("test"))
    assert split.folds == 4
    assert set(split.fitted_finally()) == set(range(1000)) - test
    for fold in range(4):
        fitted, scored = split.fitted_for(fold), split.scored_in(fold)
        assert len({*fitted, *scored, *test}) == len(fitted) + len(scored) + len(test)
        if "group" in by:
            assert not set(FRAME.customer[fitted]) & set(FRAME.customer[scored])
        if "time" in by:
            assert FRAME.day[fitted].max() < FRAME.day[scored].min()


def test_a_customers_rows_stay_together_and_time_runs_forward():
    parts = pd.Series(make_split(FRAME, TRUTH, seed=0, group="customer").part)
    assert (parts.groupby(FRAME.customer).nunique() == 1).all()
    days = FRAME.day.groupby(make_split(FRAME, TRUTH, seed=0, time="day").part)
    assert days.max()[0] < days.min()[1] <= days.max()[1] < days.min()[2]


@pytest.mark.parametrize(
    ("frame", "truth", "by", "cause"),
    [
        (FRAME, np.arange(1000) < 3, {}, "Only 3 of 1,000"),
        (FRAME, (FRAME.day < "2020-03").to_numpy(), {"time": "day"}, "both outcomes"),
        (FRAME.assign(day="01/02/2024"), TRUTH, {"time": "day"}, "year first"),
        (FRAME.mask(FRAME == 7), TRUTH, {"group": "customer"}, "is empty in"),
    ],
)
def test_a_split_that_cannot_work_says_why(frame, truth, by, cause):
    with pytest.raises(FairexplainError, match=cause):
        make_split(frame, truth, seed=0, **by)
