import itertools

import fairlearn.metrics as fairlearn
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairexplain as fx

ASKED = {"target": "repaid", "favorable": "yes", "sensitive": ["sex", "race"]}


@pytest.fixture(scope="module")
def people():
    generator = np.random.default_rng(0)
    size = 600
    frame = pd.DataFrame(
        {
            "sex": generator.choice(["f", "m"], size),
            "race": generator.choice(["a", "b", "c"], size, p=[0.5, 0.3, 0.2]),
            "age": generator.integers(18, 70, size),
            "role": generator.choice(["husband", "wife", "single"], size),
            "income": generator.normal(size=size),
        },
        index=np.arange(size) // 2,  # labels that repeat
    )
    chance = frame["income"] + (frame["sex"] == "m") + generator.normal(size=size)
    return frame.assign(repaid=np.where(chance > 0.5, "yes", "no"))


def rule(rows):
    bonus = 0.5 * (rows["sex"] == "m") + 0.3 * (rows["race"] == "a") + (rows["age"] - 40) / 50
    return np.where(rows["income"] + bonus + 0.4 * (rows["role"] == "husband") > 0.6, "yes", "no")


def fitted(people, columns):
    encode = make_column_transformer(
        (OneHotEncoder(), columns), (StandardScaler(), ["income"]), sparse_threshold=0
    )
    inputs = people[[*columns, "income"]]
    return make_pipeline(encode, LogisticRegression()).fit(inputs, people["repaid"])


def agreement_by_loop(model, frame, **tried):
    decided = model(frame)
    combinations = [dict(zip(tried, v, strict=True)) for v in itertools.product(*tried.values())]
    varied = [model(frame.assign(**combination)) for combination in combinations]
    shares = []
    for row, person in enumerate(frame[list(tried)].to_dict("records")):
        others = [v[row] for v, other in zip(varied, combinations, strict=True) if other != person]
        shares.append(np.mean([decision == decided[row] for decision in others]))
    return np.array(shares)


def test_consistency_matches_a_plain_loop_jointly_and_for_each_attribute(people):
    audit = fx.audit(rule, people, **ASKED)
    joint = agreement_by_loop(rule, people, sex="fm", race="abc")
    alone = [agreement_by_loop(rule, people, sex="fm"), agreement_by_loop(rule, people, race="abc")]
    assert audit.consistency == pytest.approx(joint.mean())
    assert audit.strict_consistency == pytest.approx((joint == 1).mean())
    assert audit.strict_consistency < audit.consistency < 1
    assert audit.attributes["attribute"].tolist() == ["sex", "race", "sex & race"]
    assert audit.attributes["consistency"].tolist() == pytest.approx(
        [shares.mean() for shares in (*alone, joint)]
    )


def test_the_matrix_sorts_people_by_correctness_and_strict_consistency(people):
    audit = fx.audit(rule, people, **ASKED)
    correct = (rule(people) == people["repaid"]).to_numpy()
    steady = agreement_by_loop(rule, people, sex="fm", race="abc") == 1
    expected = {
        "ideal": correct & steady,
        "unfair": correct & ~steady,
        "fair_error": ~correct & steady,
        "worst": ~correct & ~steady,
    }
    assert audit.matrix == pytest.approx({name: held.mean() for name, held in expected.items()})
    for name, held in expected.items():
        assert audit.people_in(name).equals(people[held])


def test_a_missing_sensitive_value_is_a_group_and_is_compared_with_every_variant(people):
    gappy = people.assign(sex=people["sex"].mask(np.arange(len(people)) < 50))
    audit = fx.audit(rule, gappy, **ASKED | {"sensitive": "sex"})
    assert audit.consistency == pytest.approx(agreement_by_loop(rule, gappy, sex="fm").mean())
    assert audit.groups.set_index("group").loc["(missing)", "people"] == 50


def test_a_number_is_tried_at_stated_values_and_grouped_in_bands(people):
    audit = fx.audit(rule, people, **ASKED | {"sensitive": ["age"]}, values={"age": [20, 60]})
    assert audit.consistency == pytest.approx(agreement_by_loop(rule, people, age=[20, 60]).mean())
    assert len(audit.groups) == 5


def test_a_proxy_swap_changes_only_those_who_hold_the_pair(people):
    audit = fx.audit(rule, people, **ASKED, proxy={"role": ("husband", "wife")})
    swapped = people["role"].replace({"husband": "wife", "wife": "husband"})
    same = rule(people) == rule(people.assign(role=swapped))
    married = (people["role"] != "single").to_numpy()
    assert audit.consistency == pytest.approx(same.mean())
    assert audit.affected_consistency == pytest.approx(same[married].mean())
    assert len(audit.variants_of(np.argmin(married))) == 1


def test_one_person_is_shown_as_they_are_and_then_under_every_other_variant(people):
    audit = fx.audit(rule, people, **ASKED)
    position = int(audit.people["consistency"].argmin())
    table, person = audit.variants_of(position), people.iloc[[position]]
    assert table.iloc[0][["sex", "race"]].tolist() == person.iloc[0][["sex", "race"]].tolist()
    assert len(table.drop_duplicates(["sex", "race"])) == len(table) == 6
    for row in table.itertuples():
        assert row.decision == rule(person.assign(sex=row.sex, race=row.race))[0]
    assert 1 - table["changed"][1:].mean() == pytest.approx(audit.people["consistency"].min())


def test_accuracy_groups_and_gaps_match_scikit_learn_and_fairlearn(people):
    model = fitted(people, ["sex", "race"])
    audit = fx.audit(model, people, **ASKED)
    truth, score = (people["repaid"] == "yes").to_numpy(), model.predict_proba(people)[:, 1]
    favored = model.predict(people) == "yes"
    assert audit.accuracy == pytest.approx(metrics.accuracy_score(truth, favored))
    assert audit.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, favored))

    assert audit.groups["attribute"].value_counts().tolist() == [6, 3, 2]
    inside = ((people["sex"] == "f") & (people["race"] == "b")).to_numpy()
    row = audit.groups.set_index("group").loc["f & b"]
    best = pd.Series(favored).groupby([people[n].to_numpy() for n in ("sex", "race")]).mean().max()
    expected = {
        "people": inside.sum(),
        "selection_rate": favored[inside].mean(),
        "impact_ratio": favored[inside].mean() / best,
        "false_positive_rate": favored[inside & ~truth].mean(),
        "false_negative_rate": 1 - favored[inside & truth].mean(),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth[inside], favored[inside]),
        "auc": metrics.roc_auc_score(truth[inside], score[inside]),
        "mean_score": score[inside].mean(),
        "base_rate": truth[inside].mean(),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)

    by = {"sensitive_features": people[["sex", "race"]].reset_index(drop=True)}
    gaps = audit.gaps.iloc[-1]
    for name, measure in {
        "demographic_parity_gap": fairlearn.demographic_parity_difference,
        "lowest_impact_ratio": fairlearn.demographic_parity_ratio,
        "equalized_odds_gap": fairlearn.equalized_odds_difference,
    }.items():
        assert gaps[name] == pytest.approx(measure(truth, favored, **by))
    summary = audit.summary
    lowest = audit.gaps.iloc[audit.gaps["lowest_impact_ratio"][:2].argmin()]
    assert lowest["in_headline"] and audit.gaps["in_headline"].sum() == 1
    assert summary.loc["equalized_odds_gap", "value"] == lowest["equalized_odds_gap"]
    assert summary["value"].between(summary["low"], summary["high"]).all()
    assert summary.equals(fx.audit(model, people, **ASKED).summary)


def test_calibration_error_is_the_weighted_distance_from_the_diagonal():
    frame = pd.DataFrame(
        {"g": ["a"] * 8 + ["b"] * 4, "p": [0.25] * 4 + [0.75] * 8, "y": [1, 0, 0, 0] * 3}
    )
    model = fx.wrap(lambda rows: rows["p"], favorable=1, threshold=0.5)
    audit = fx.audit(model, frame, target="y", sensitive=["g"])
    assert audit.groups["calibration_error"].tolist() == pytest.approx([0.25, 0.5])
    assert audit.calibration["mean_score"].tolist() == [0.25, 0.75, 0.75]
    assert audit.calibration["base_rate"].tolist() == [0.25] * 3


def test_a_tiny_group_is_shown_and_flagged_but_does_not_set_the_gap(people):
    alone = people[rule(people) == "yes"].head(1).assign(sex="x", income=9.0, repaid="yes")
    audit = fx.audit(rule, pd.concat([people, alone]), **ASKED | {"sensitive": ["sex"]})
    tiny = audit.groups.set_index("group").loc["x"]
    assert tiny["small"]
    assert np.isnan(tiny["false_positive_rate"])
    without = fx.audit(rule, people, **ASKED | {"sensitive": ["sex"]})
    assert audit.gaps["demographic_parity_gap"].equals(without.gaps["demographic_parity_gap"])
    assert audit.gaps["left_out"].tolist() == [1]
    assert "(1 of 3)" in audit.notes[0]


def test_gaps_among_only_small_groups_are_called_noise(people):
    audit = fx.audit(rule, people.head(60), **ASKED)
    assert audit.gaps.iloc[-1][["compared", "left_out"]].tolist() == [6, 0]
    assert "mostly noise" in audit.notes[0]


def test_an_attribute_that_the_model_does_not_read_is_consistent_by_construction(people):
    model = fitted(people, ["sex"])
    unread = fx.audit(model, people, **ASKED | {"sensitive": ["race"]})
    assert (unread.consistency, unread.by_construction) == (1, True)
    assert "by construction" in unread.notes[0]
    assert unread.proxies["column"].dropna().sort_values().tolist() == ["income", "sex"]

    both = fx.audit(model, people, **ASKED)
    assert not both.by_construction
    assert both.attributes["by_construction"].astype(bool).tolist() == [False, True, False]
    by_loop = agreement_by_loop(model.predict, people, sex="fm", race="abc")
    assert both.consistency == pytest.approx(by_loop.mean())


def test_without_a_target_only_what_needs_no_outcome_is_given(people):
    audit = fx.audit(rule, people.drop(columns="repaid"), favorable="yes", sensitive=["sex"])
    assert audit.accuracy is audit.balanced_accuracy is audit.matrix is audit.calibration is None
    assert audit.consistency == pytest.approx(agreement_by_loop(rule, people, sex="fm").mean())
    assert "accuracy" not in audit.groups
    assert "equalized_odds_gap" not in audit.summary.index


def test_people_with_no_known_outcome_count_for_selection_but_not_for_errors(people):
    known = ((people["race"] != "c") & (people["age"] > 30)).to_numpy()
    gappy = fx.audit(rule, people.assign(repaid=people["repaid"].where(known)), **ASKED)
    everyone, some = fx.audit(rule, people, **ASKED), fx.audit(rule, people[known], **ASKED)
    assert gappy.consistency == everyone.consistency
    assert gappy.groups["selection_rate"].equals(everyone.groups["selection_rate"])
    assert gappy.balanced_accuracy == some.balanced_accuracy
    assert sum(gappy.matrix.values()) == pytest.approx(1)
    assert np.isnan(gappy.groups.set_index("group").loc["c", "accuracy"])
    assert gappy.summary.notna().all(axis=None)


def test_several_classes_are_read_as_the_favorable_one_against_the_rest(people):
    def graded(rows):
        return np.where(rule(rows) == "yes", "yes", np.where(rows["sex"] == "f", "no", "later"))

    three = people.assign(repaid=people["repaid"].mask(people["income"] < -1, "later"))
    two = three.assign(repaid=three["repaid"].replace("later", "no"))
    assert fx.audit(graded, three, **ASKED).summary.equals(fx.audit(rule, two, **ASKED).summary)


def test_a_dataset_supplies_the_target_the_favorable_outcome_and_the_attributes():
    heart = fx.load("heart")  # its favorable outcome is 0
    audit = fx.audit(lambda rows: rows["Oldpeak"] > 1, heart)
    sick = heart.frame["Oldpeak"] > 1
    assert audit.accuracy == pytest.approx((sick == heart.frame["HeartDisease"]).mean())
    assert audit.summary.loc["selection_rate", "value"] == pytest.approx(1 - sick.mean())
    assert audit.groups["group"].tolist() == ["F", "M"]


def test_past_decisions_get_the_group_audit(people):
    decided = np.where(rule(people) == "yes", "approved", "refused")
    past = pd.concat([people.assign(decided=decided), people.head(3)])
    audit = fx.audit(None, past, **ASKED, decision="decided", favorable_decision="approved")
    assert audit.groups.equals(fx.audit(rule, people, **ASKED).groups[audit.groups.columns])
    assert audit.consistency is audit.matrix is audit.attributes is None
    assert "Left out 3 people with no decision." in audit.notes
    assert not {"decided", "repaid"} & set(audit.proxies["column"])

    bare = fx.audit(None, past, target="decided", favorable="approved", sensitive=["sex", "race"])
    assert bare.accuracy is None
    assert bare.groups["selection_rate"].equals(audit.groups["selection_rate"])


def test_a_wrapped_model_may_spell_its_decisions_differently_from_the_outcomes(people):
    coded = fx.wrap(lambda rows: (rule(rows) == "yes").astype(int), favorable=1)
    assert fx.audit(coded, people, **ASKED).matrix == fx.audit(rule, people, **ASKED).matrix


@pytest.mark.parametrize("target", ["repaid", None])
def test_a_model_that_refuses_everyone_is_audited_and_flagged(people, target):
    audit = fx.audit(lambda rows: np.full(len(rows), "no"), people, **ASKED | {"target": target})
    assert audit.consistency == 1
    assert audit.groups["impact_ratio"].isna().all()
    assert "Nearly everyone" in audit.notes[0]


def test_one_row_and_one_outcome_break_nothing(people):
    model, refused = fitted(people, ["sex"]), people[people["repaid"] == "no"].head(1)
    audit = fx.audit(model, refused, **ASKED | {"sensitive": "age"}, values={"age": [20, 60]})
    assert audit.balanced_accuracy is None
    assert audit.groups["people"].tolist() == [1]
    assert audit.summary.loc["demographic_parity_gap"].tolist() == [0, 0, 1]


def test_columns_may_be_named_by_numbers(people):
    numbered = people.set_axis(range(6), axis=1)

    def model(rows):
        return rule(rows.set_axis(people.columns[:5], axis=1))

    expected = fx.audit(rule, people, **ASKED | {"sensitive": "age"}, values={"age": [20, 60]})
    for data in (numbered, fx.load(numbered)):
        audit = fx.audit(model, data, target=5, favorable="yes", sensitive=2, values={2: [20, 60]})
        assert audit.summary.equals(expected.summary)
        past = fx.audit(None, data, decision=5, favorable="yes", sensitive=[0, 1])
        assert past.groups["people"].sum() == 3 * len(people)


def test_editing_the_data_afterward_does_not_change_the_audit(people):
    mine = people.copy()
    audit = fx.audit(rule, mine, **ASKED)
    mine["income"] = 0.0
    assert audit.consistency == fx.audit(rule, people, **ASKED).consistency


@pytest.mark.parametrize(
    ("model", "changes", "message"),
    [
        (rule, {"sensitive": ["gender"]}, "Unknown sensitive column: 'gender'"),
        (rule, {"sensitive": None}, "No sensitive attribute"),
        (rule, {"sensitive": ["repaid"]}, "cannot also be a sensitive"),
        (rule, {"target": "paid"}, "Did you mean 'repaid'"),
        (rule, {"target": "income"}, "is a quantity"),
        (rule, {"favorable": None}, "Name the favorable outcome: one of 'no', 'yes'"),
        (rule, {"favorable": "Yes"}, "'Yes' does not occur"),
        (rule, {"proxy": {"role": ("husband", "spouse")}}, "'spouse' does not occur"),
        (rule, {"decision": "role"}, "not both"),
        (rule, {"seed": -1}, "whole number"),
        (lambda rows: rows["income"], {}, "The decision is a quantity"),
        (lambda rows: rows["income"] > 0, {}, "spelled differently"),
        (None, {"target": None}, "name the column of past decisions"),
        (None, {"proxy": {"role": ("husband", "wife")}}, "cannot be asked again"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(people, model, changes, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.audit(model, people, **ASKED | changes)


def test_no_rows_and_no_such_person_are_refused(people):
    with pytest.raises(fx.FairexplainError, match="no rows"):
        fx.audit(rule, people.head(0), **ASKED)
    with pytest.raises(fx.FairexplainError, match="from 0 to 599"):
        fx.audit(rule, people, **ASKED).variants_of(600)
