import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.recourse.cohorts.groups import GAP_COLUMNS, gap_rows
from tests.cohorts.planted import ODD, barred, cohort_of, even, people, twice


def test_a_group_that_needs_twice_the_change_is_shown():
    cohort, frame = cohort_of(twice), people()
    span = np.ptp(frame["savings"])
    needed = np.where(frame["group"] == ODD, 60, 40) - frame["savings"]
    assert np.allclose(cohort.people["least_effort"], needed / span)
    assert cohort.people["group_group"].tolist() == frame["group"].tolist()
    gap = cohort.gaps.set_index("measure").loc["effort_mean"]
    assert gap["highest"] == ODD
    assert 0 < gap["low"] < 20 / span < gap["high"]
    assert cohort.gaps.query("clear")["measure"].tolist() == ["effort_mean"]
    assert cohort.groups.set_index("group")["holds_variants"].to_dict() == {ODD: 1, ">50K": 0}


def test_a_group_with_no_way_out_is_shown():
    cohort = cohort_of(barred)
    shares = cohort.groups.set_index("group")[["way_out", "no_way", "unknown"]]
    assert shares.T.to_dict("list") == {ODD: [0, 1, 0], ">50K": [1, 0, 0]}
    assert cohort.gaps.set_index("measure").loc["no_way", "low"] > 0.7


def test_no_gap_is_shown_where_none_is_planted():
    gaps = cohort_of(even).gaps
    assert len(gaps) == 4
    assert not gaps["clear"].any()


def test_false_alarms_stay_near_the_stated_rate_with_many_groups():
    generator, alarms = np.random.default_rng(0), []
    groups = pd.Categorical(np.resize(list("abcde"), 400))
    for seed in range(100):
        stuck = generator.random(400) < 0.3
        findings = {
            "status": np.where(stuck, "impossible", "complete"),
            "least_effort": np.where(stuck, np.nan, generator.exponential(size=400)),
            "least_proved": True,
            "least_bound": 0.0,
        }
        alarms += gap_rows(pd.DataFrame(findings), groups, seed)
    rates = pd.DataFrame(alarms, columns=GAP_COLUMNS).groupby("measure")["clear"].mean()
    assert (rates <= 0.1).all()


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RandomForestClassifier(5, random_state=0)]
)
def test_each_person_gets_what_explain_gives(estimator, home):
    data = people(200).assign(group=lambda rows: rows["group"] == ODD)
    model = estimator.fit(data, data["savings"] - 4 * data["debt"] + 3 * data["group"] > 17)
    asked = {"data": data, "desired": True, "actionable": ["savings"]}
    some = data.head(12).set_axis(["twin", "twin", *"abcdefghij"])
    cohort = fx.explain_all(model, some, sensitive=["group"], **asked)
    answers = [fx.explain(model, some.iloc[[place]], **asked) for place in range(12)]
    assert cohort.people.index.equals(some.index)
    assert cohort.people["status"].tolist() == [answer.status for answer in answers]
    assert cohort.people["options"].tolist() == [len(answer.rows) for answer in answers]
    assert cohort.people["status"].nunique() == 3
    assert not home.exists()

    # Advice that holds is the dearer of the two groups' own, and still comes with a proof.
    strict = fx.explain_all(model, some, sensitive=["group"], must_hold=True, **asked)
    assert set(strict.people["status"]) == {"complete", "impossible", "already_met"}
    for place in np.flatnonzero(strict.people["status"] != "already_met"):
        grid = some.iloc[[place] * 21].assign(savings=range(10, 31))
        works = model.predict(grid.assign(group=True)) & model.predict(grid.assign(group=False))
        away = (grid["savings"][works] - some["savings"].iloc[place]).abs()
        assert set(strict.answer(place).distances["savings"]) == set(away.nsmallest(1))


def test_advice_is_checked_under_other_models_and_can_be_required_to_hold():
    few = people().head(2)
    cohort = cohort_of(even, few, others={"strict": twice})
    assert cohort.people["holds_models"].tolist() == [1, 0]
    assert cohort.holds(cohort.answer(1)).iloc[0].tolist() == [True, False]
    strict = cohort_of(even, few, others=[twice], must_hold=True)
    assert [strict.answer(place).rows["savings"].item() for place in (0, 1)] == [40, 60]
    accepted = cohort_of(even, few.assign(savings=45), others=[twice], must_hold=True)
    assert set(accepted.people["status"]) == {"already_met"}


def test_openers_and_actions_count_the_people_that_they_help():
    def model(rows):  # paying off debt helps only those with savings
        return (rows["savings"] >= 30) | ((rows["debt"] == 0) & (rows["savings"] >= 20))

    frame = pd.DataFrame({"savings": [25, 25, 25, 12, 30], "debt": [2, 3, 3, 4, 1], "group": "a"})
    actionable = [fx.Action("savings", high=22), "debt"]
    cohort = cohort_of(model, frame, desired=True, actionable=actionable, sensitive=[])
    assert cohort.groups.empty
    openers = cohort.openers.set_index("variable")
    assert openers["alone"].to_dict() == {"debt": 0.75, "savings": 0}
    assert openers["in_any"].to_dict() == {"debt": 1, "savings": 0.25}
    assert cohort.actions[["action", "helped", "cumulative_share"]].to_numpy().tolist() == [
        ["Lower debt (typically by 3)", 3, 0.75],
        ["Raise savings (typically by 8) and lower debt (typically by 4)", 4, 1],
    ]


def test_a_person_whose_search_fails_is_unknown():
    def model(rows):
        if (rows["debt"] == 99).any():
            raise ValueError("too much debt")
        return barred(rows)

    frame = people().head(4).assign(debt=[1, 1, 1, 99])
    cohort = cohort_of(model, frame)
    assert cohort.people["status"].tolist() == ["complete", "impossible", "complete", "not_found"]
    assert cohort.summary[["way_out", "no_way", "unknown"]].tolist() == [0.5, 0.25, 0.25]
    assert "too much debt" in cohort.notes[0]
    with pytest.raises(fx.FairexplainError, match="failed for everyone"):
        cohort_of(model, frame.tail(1))


def test_models_are_compared_person_by_person():
    frame = people().head(3).assign(savings=[20, 20, 70])
    cohorts = {"even": cohort_of(even, frame), "barred": cohort_of(barred, frame)}
    found = fx.compare_cohorts(cohorts)
    assert found.people.to_dict("list") == {
        "even": ["complete", "complete"],
        "barred": ["complete", "impossible"],
    }
    assert found.models["no_way"].tolist() == [0, 0.5]
    assert found.models["no_way_gap"].isna().all()  # the groups are too small to compare
    with pytest.raises(fx.FairexplainError, match="different people"):
        fx.compare_cohorts(cohorts | {"fewer": cohort_of(even, frame.head(1))})


@pytest.mark.parametrize("frame", [people().head(0), people(4).assign(savings=50)])
def test_tables_exist_with_nobody_refused(frame):
    cohort = cohort_of(even, frame)
    assert len(cohort.people) == len(frame)
    assert cohort.summary["refused"] == len(cohort.gaps) == len(cohort.actions) == 0
    assert cohort.groups["way_out"].isna().all() and cohort.openers["alone"].isna().all()


def test_an_attribute_may_be_a_column_of_the_people_alone():
    frame = people(4).assign(region=["north", None, "north", "south"])
    groups = cohort_of(even, frame, sensitive="region").groups
    assert groups.set_index("group")["refused"].to_dict() == {
        "north": 2,
        "south": 1,
        "(missing)": 1,
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frame": people().drop(columns="debt")}, "no column 'debt'"),
        ({"sensitive": ["grop"]}, "Did you mean 'group'"),
        ({"must_hold": True, "sensitive": []}, "nothing for the advice to hold under"),
        ({"must_hold": True, "actionable": ["group"]}, "cannot both change"),
        ({"workers": 0}, "1 or more"),
    ],
)
def test_mistakes_are_named_before_any_work(options, message):
    with pytest.raises(fx.FairexplainError, match=message):
        cohort_of(even, **options)


def test_a_cohort_takes_every_argument_of_explain_with_its_default():
    one, everyone = (inspect.signature(verb).parameters for verb in (fx.explain, fx.explain_all))
    for name in one.keys() - {"person", "sensitive"}:
        assert everyone[name].default == one[name].default
