import numpy as np
import pandas as pd
import pytest

import fairexplain as fx

INCOME = [70, 10, 90, 30, 50, 20]
INDEXES = {
    "range": range(6),
    "shuffled range": [3, 0, 5, 1, 4, 2],
    "ids": [31, 12, 55, 10, 47, 23],
    "text": list("fbeadc"),
    "repeated": [0, 1, 2, 0, 1, 2],
    "one label": [7] * 6,
    "two levels": pd.MultiIndex.from_product([["b", "a"], [2, 0, 1]]),
}
ANSWERS = {
    "as given": lambda rows: rows["income"],
    "sorted": lambda rows: rows.sort_values("income")["income"],
    "a frame": lambda rows: rows.sort_values("income")[["income"]],
    "numbered afresh": lambda rows: pd.Series(rows["income"].to_numpy()),
    "numbered, then sorted": lambda rows: rows.reset_index(drop=True)["income"].sort_values(),
    "by group": lambda rows: rows.groupby("sex")["income"].apply(lambda income: income),
    "by a column": lambda rows: rows.set_index("id")["income"].sort_values(),
}


def people(index):
    return pd.DataFrame({"income": INCOME, "sex": list("mfmffm"), "id": [1, 5, 0, 3, 2, 4]}, index)


@pytest.mark.parametrize("answer", ANSWERS)
def test_each_row_gets_its_own_answer(answer):
    for name, index in INDEXES.items():
        assert fx.wrap(ANSWERS[answer]).predict(people(index)).tolist() == INCOME, name


def test_labels_that_only_look_like_a_new_numbering_are_followed():
    model = fx.wrap(lambda rows: rows["income"].sort_index())
    assert model.predict(people(INDEXES["shuffled range"])).tolist() == INCOME


def test_a_model_may_look_people_up():
    by_label, by_sex = pd.Series({7: "yes", 8: "no"}), pd.Series({"f": 0, "m": 1})
    rows = people([7, 8, 8, 7, 7, 7])
    decisions = fx.wrap(lambda rows: by_label.loc[rows.index]).predict(rows)
    assert decisions.tolist() == ["yes", "no", "no", "yes", "yes", "yes"]
    decisions = fx.wrap(lambda rows: by_sex.loc[rows["sex"].tolist()]).predict(rows)
    assert decisions.tolist() == [1, 0, 1, 0, 0, 1]


@pytest.mark.parametrize("index", INDEXES)
def test_a_scorecards_keys_are_not_taken_for_rows(index):
    rows, points = people(INDEXES[index]), pd.Series(range(0, 1000, 10))
    bands = pd.Series([0, 1], pd.IntervalIndex.from_breaks([0, 40, 100]))
    assert fx.wrap(lambda r: points[r["id"]]).predict(rows).tolist() == [10, 50, 0, 30, 20, 40]
    assert fx.wrap(lambda r: points[r["income"] // 10]).predict(rows).tolist() == INCOME
    assert fx.wrap(lambda r: bands.loc[r["income"]]).predict(rows).tolist() == [1, 0, 1, 0, 1, 0]


def test_probabilities_are_aligned_by_row_and_by_class():
    class Scorecard:
        classes_ = np.array(["bad", "good"])
        predict = None

        def predict_proba(self, rows):
            good = rows["income"].sort_values() / 100
            return pd.DataFrame({"good": good, "bad": 1 - good})

    model = fx.wrap(Scorecard(), favorable="good", threshold=0.5)
    assert (model.predict(people(range(6))) == "good").tolist() == [x >= 50 for x in INCOME]


def test_answers_with_other_labels_are_refused():
    with pytest.raises(fx.FairexplainError, match="cannot be matched"):
        fx.wrap(lambda rows: rows["income"].sort_values().rename(str)).predict(people(range(6)))
