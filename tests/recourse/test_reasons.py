import itertools

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from tests.recourse.support import applicants, pipeline

X = applicants()[0]


def test_against_shapley_values_over_every_order():
    data, person = X[["income", "debt", "home"]], X.iloc[4]

    def model(rows):
        return rows.income * rows.debt + 5.0 * (rows.home == "own") * rows.debt

    def worth(names):
        return model(data.assign(**{name: person[name] for name in names})).mean()

    orders = list(itertools.permutations(data))
    found = fx.reasons(model, person, data=data, samples=2000).table.set_index("column")
    for name in data:
        before = [order[: order.index(name)] for order in orders]
        exact = np.mean([worth([*names, name]) - worth(names) for names in before])
        assert found.contribution[name] == pytest.approx(exact, abs=0.05)


def test_they_add_up_to_the_probability_and_repeat_with_their_seed():
    model = pipeline(LogisticRegression())
    first, second = (fx.reasons(model, X.iloc[0], data=X, desired="yes") for _ in range(2))
    assert first.score == pytest.approx(model.predict_proba(X[:1])[0, 1])
    assert first.baseline + first.table.contribution.sum() == pytest.approx(first.score)
    assert first.table.equals(second.table)


def test_a_model_with_only_decisions_credits_only_what_it_reads():
    def model(rows):
        return np.where(rows.sex == "m", "yes", "no")

    found = fx.reasons(model, X[X.sex == "f"].iloc[0], data=X, desired="yes")
    assert found.table[found.table.contribution != 0].value.tolist() == ["f"]
    with pytest.raises(fx.FairexplainError, match="desired"):
        fx.reasons(model, X.iloc[0], data=X)
