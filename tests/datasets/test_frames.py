"""Every shape of frame gives what a plain pandas frame gives."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api

_RANDOM = np.random.default_rng(0)
PLAIN = pd.DataFrame(
    {
        "income": _RANDOM.integers(0, 40, 120),
        "cards": _RANDOM.integers(0, 3, 120),
        "sex": _RANDOM.integers(0, 2, 120),
    }
).assign(good=lambda rows: (rows["income"] + 4 * rows["sex"] > 20).astype(int))
ESTIMATOR = LogisticRegression().fit(PLAIN.iloc[:, :3].to_numpy(), PLAIN["good"])
REFUSED = PLAIN[PLAIN["income"] < 10].head(3)
SHAPES = {
    "polars": pl.from_pandas,
    "lazy": lambda rows: pl.from_pandas(rows).lazy(),
    "sparse": lambda rows: rows.astype(pd.SparseDtype("int64", 0)),
    "numbered": lambda rows: rows.set_axis(range(4), axis=1),
    "index": lambda rows: rows.set_index("sex", drop=False),
    "levels": lambda rows: rows.set_index(["good", "sex"], drop=False),
}


def results(shape, names):
    income, _, sex, good = names
    frame, person, people = shape(PLAIN), shape(REFUSED.head(1)), shape(REFUSED)
    loaded = fx.load(frame, target=good, favorable=1, sensitive=[sex], actionable=[income])
    found = [loaded.frame.to_numpy().tolist(), len(fx.check_data(frame))]
    for data in (frame, loaded):
        roles = {"target": good, "sensitive": [sex]}
        asked = {"data": data, "desired": 1, "actionable": [income], **roles}
        panel = fx.make_panel(data, [ESTIMATOR] * 2, target=good, favorable=1, people=people)
        found += [
            fx.audit(ESTIMATOR, data, favorable=1, **roles).groups["selection_rate"].tolist(),
            fx.audit(None, data, favorable=1, **roles).groups["selection_rate"].tolist(),
            fx.explain(ESTIMATOR, person, rules=[fx.AtMost(sex, income)], **asked)
            .rows.to_numpy()
            .tolist(),
            fx.explain_all(ESTIMATOR, people, workers=1, **asked).summary["effort_median"],
            fx.reasons(ESTIMATOR, person, data=data, target=good, desired=1, samples=5)
            .table["contribution"]
            .tolist(),
            fx.explain_panel(panel, person, desired=1, actionable=[income])
            .joint.rows.to_numpy()
            .tolist(),
        ]
    return found


@pytest.fixture(scope="module")
def expected():
    return results(pd.DataFrame, list(PLAIN))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_frame_of_any_shape_gives_the_same_results(expected, shape):
    assert results(SHAPES[shape], range(4) if shape == "numbered" else list(PLAIN)) == expected


@pytest.mark.parametrize("shape", ["lazy", "numbered", "levels"])
def test_a_model_is_stored_with_a_holdout_of_any_shape(home, shape):
    sex, good = (2, 3) if shape == "numbered" else ("sex", "good")
    frame, holdout = SHAPES[shape](PLAIN), SHAPES[shape](PLAIN.head(37))
    key = fx.add_model(ESTIMATOR, frame, target=good, favorable=1, sensitive=[sex], holdout=holdout)
    assert api.open_case(key).people.to_numpy().tolist() == PLAIN.head(37).to_numpy().tolist()


def test_a_search_takes_columns_by_their_numbers(home):
    frame, roles = SHAPES["numbered"](PLAIN), {"target": 3, "favorable": 1, "sensitive": [2]}
    options = {"models": ["logistic"], "optimizer": "random", "trials": 1, "workers": 1}
    study = fx.optimize(frame, values={2: [0, 1]}, **roles, **options)
    assert (study.data.target, study.spec.sensitive) == ("3", ("2",))
    answer = fx.explain(study.model(), {0: 1, 1: 0, 2: 0}, data=frame, actionable=[0])
    assert study.model().predict(answer.rows).tolist() == [1]
    assert fx.audit(study.model(), frame).sensitive == ("2",)


def test_polars_types_keep_their_meaning():
    frame = pl.DataFrame(
        {
            "grade": pl.Series(["high", "low", None], dtype=pl.Enum(["low", "high"])),
            "sex": pl.Series(["m", "f", "m"], dtype=pl.Categorical),
            "owner": [True, None, False],
        }
    )
    expected = {
        "grade": pd.Categorical(["high", "low", None], ["low", "high"], ordered=True),
        "sex": pd.Categorical(["m", "f", "m"]),
        "owner": pd.Categorical([True, None, False]),
    }
    pd.testing.assert_frame_equal(fx.load(frame).frame, pd.DataFrame(expected))


def test_only_the_users_own_missing_marks_apply_to_a_frame():
    frame = pd.DataFrame({"n": [-999, 5], "x": [1.5, -999.0], "region": ["NA", "-999"]})
    data = fx.load(frame, review={"gap_marks": [-999, "none"]})
    assert data.frame.isna().to_numpy().tolist() == [[True, False, False], [False, True, True]]
    assert data.notes[0] == "Read -999 in 'n' as missing (1 row)."
    assert "No cell matches the missing-value mark 'none'" in data.notes[-1]
    assert frame["n"].tolist() == [-999, 5]
