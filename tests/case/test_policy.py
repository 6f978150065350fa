"""Knock-outs and a referral band: what is checked, what is stored, and how they are worded."""

import joblib
import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.errors import Unstated
from tests.case.lender import BELOW, CLASSIFIER, LATER, MODEL, READ, ROLES, ROWS, risk, saved


def described(rows):
    place = np.arange(len(rows))
    return rows.assign(
        late=place % 4,
        home=np.array(["own", "rent", "none", 'a "b"', "own"])[place % 5],
        fraud=np.where(place % 25, "no", "yes"),
        share=(place % 70) / 100,
        percent=place % 70 + 0.5,
        months=np.where(place % 10, place % 60, -9),
        applied=pd.Timestamp("2024-01-01") + pd.to_timedelta(place % 90, "D"),
        pd=risk(rows),
    )


TABLE, NEW = described(ROWS), described(LATER)
LATE = fx.Knockout("late > 2", "Late payments")
POLICY = fx.wrap(MODEL, refer=0.5, knockouts=[LATE])


def decisions(rows, is_knocked_out):
    chance = risk(rows)
    by_score = np.where(chance > 0.3, "referred", np.array(0, dtype=object))
    return np.where(is_knocked_out | (chance > 0.5), 1, by_score).tolist()


def with_knockout(condition, **more):
    return fx.wrap(MODEL, knockouts=[fx.Knockout(condition, "No", **more)])


def test_a_knockout_that_cannot_be_meant_is_refused_and_nothing_is_stored():
    data = fx.load(TABLE, target="default", favorable=0, review={"drop": ["weight"]})
    model = saved(rows=data, recorded_score="pd")
    for condition, said in {
        "lates > 2": "Did you mean 'late'",
        "weight > 2": "review dropped",
        "default == 1": "is the outcome",
        "pd > 0.9": "holds scores",
        "application == 'APP-70000'": "is the identifier",
        "home == 'Rent'": "spells 'rent'",
        "home == rent": "in quotes",
        "late == '1'": "for text, and it holds",
        "fraud == 1": "for numbers, and it holds 'yes'",
        "late": "for true or false",
        "not fraud": "for true or false",
        "home > 2": "text or dates",
        "applied > 2024": "text or dates",
    }.items():
        with pytest.raises(fx.FairexplainError, match=said) as refusal:
            model.update(knockouts=[fx.Knockout(condition, "No", confirmed=True)])
        assert not isinstance(refusal.value, Unstated)
    assert model.settings.knockouts == ()


def test_only_an_unlikely_knockout_gets_a_question_and_the_answer_settles_it():
    model = saved(rows=TABLE)
    model.update(special={"months": [-9]})
    for condition, said in {
        "home in ['none', 'boat']": "Nobody has 'boat'",
        "late == 7": "Nobody has 7",
        "percent > 0.45": "run from 0.5 to 69.5",
        "share > 45": "run from 0 to 0.69",
        "income < 20000": "400 of 400 rows|another scale",
        "age >= 18": "400 of 400 rows",
        "months < 6": "special code -9 in 'months' .* refuses 40 rows",
    }.items():
        with pytest.raises(Unstated, match=said) as question:
            model.update(knockouts=[LATE, fx.Knockout(condition, "No")])
        model.update(**question.value.choices["It is as I mean it"])
        assert model.knockouts == (LATE, fx.Knockout(condition, "No", confirmed=True))
    usual = ["late > 12", "late in (3, 4)", "late > 0.5", "share > 0.9", "0 <= months < 6"]
    usual += ["debt / income > 0.8", "income is missing", "age < 18", "fraud != 'no'"]
    model.update(knockouts=[fx.Knockout(condition, "No") for condition in usual])


@pytest.mark.parametrize(
    "verb",
    [
        lambda model: fx.add_model(model, TABLE, **ROLES),
        lambda model: fx.audit(model, TABLE, **ROLES),
        lambda model: fx.explain(model, TABLE.iloc[0], data=TABLE, actionable=["debt"]),
        lambda model: fx.compare(saved(rows=TABLE), model),
        lambda model: fx.explain_all(model, TABLE[:2], data=TABLE, actionable=["debt"]),
        lambda model: fx.reasons(model, TABLE.iloc[0], data=TABLE),
    ],
)
def test_every_verb_checks_the_knockouts(verb):
    with pytest.raises(Unstated, match="Nobody has 'boat'"):
        verb(with_knockout("home == 'boat'"))


def test_new_rows_keep_a_knockouts_column_and_must_have_it():
    model = saved(POLICY, TABLE)
    codes = fx.reason_codes(model, NEW[["application", *READ, "late"]])
    refused = np.array(decisions(NEW, NEW["late"] > 2), dtype=object) == 1
    assert codes.index.tolist() == NEW["application"][refused].tolist()
    for verb in (fx.audit, fx.reason_codes, lambda each, rows: each.update(holdout=rows)):
        with pytest.raises(fx.FairexplainError, match="'late', which the rows to examine lack"):
            verb(model, NEW.drop(columns="late"))


def test_rows_that_write_a_level_otherwise_do_not_slip_through():
    model = saved(with_knockout("home == 'none'"), TABLE)
    raw = NEW.replace({"home": {"none": " NONE"}})
    expected = np.where(NEW["home"] == "none", 1, MODEL.predict(NEW))
    assert model.predict(raw).tolist() == expected.tolist()
    with pytest.raises(fx.FairexplainError, match="' NONE' in 'home'"):
        model.model.predict(raw)  # it has no data to go by
    model.update(knockouts=[fx.Knockout("home is missing", "No")])
    assert model.predict(NEW.replace({"home": {"none": "?"}})).tolist() == expected.tolist()


def test_a_column_that_only_a_knockout_reads_is_no_identifier_and_no_input():
    def chance(rows):
        return CLASSIFIER.predict_proba(rows.drop(columns="sex"))[:, 1]

    rows = ROWS[["application", *READ, "sex", "default"]]
    banned = fx.Knockout('application == "APP-70007"', "Banned")
    model = fx.wrap(chance, **BELOW, refer=0.5, knockouts=[banned])
    expected = decisions(rows, rows.index == 1)
    stored = saved(model, rows, sensitive=["sex"])
    assert stored.identifier is None and stored.predict(rows).tolist() == expected
    audit = fx.audit(model, rows, **ROLES | {"sensitive": ["sex"]})
    assert audit.people["favored"].tolist() == [each == 0 for each in expected]


def test_the_checks_of_a_model_look_at_its_score():
    safest = fx.Knockout("debt / income < 0.45", "No")  # with it, the decisions are reversed

    def decide(rows):
        return (risk(rows) > 0.8) * 1

    saved(fx.wrap(decide, favorable=0, knockouts=[safest]), ROWS)
    model = saved(POLICY, TABLE, recorded_score="pd")
    assert "reproduces 400 of the 400" in api.reconciliation_in_words(api.open_case(model.id))
    with pytest.raises(fx.FairexplainError, match="direction is reversed"):
        model.update(threshold=0.3, favorable_side="above", refer=False)


def test_the_policy_is_stated_in_the_owners_words():
    model = saved(POLICY, TABLE)
    rich = "not (home in ['own', 'rent'] or fraud == 'no') or (debt - -1) / (2 * income) >= 0.5"
    model.update(
        knockouts=[LATE, fx.Knockout(rich, "No")],
        labels={"late": "Late payments"},
        level_labels={"home": {"own": "Owner"}},
    )
    rule = "Approved where the chance of default is at most 30%, and referred from there up to 50%."
    assert model.rule_in_words == (
        f'{rule} Always refused where Late payments is above 2; or where (home is none of "Owner", '
        '"rent" and fraud is not "no") or (debt - -1) / (2 \N{MULTIPLICATION SIGN} income) is at '
        "least 0.5."
    )
    brief = f"{rule} 2 knock-outs apply, on Late payments, home, fraud, debt and 1 more."
    assert api.open_case(model.id).rule_in_brief == brief


def test_a_form_gives_back_the_knockouts_that_it_was_given():
    case = api.open_case(saved(rows=TABLE.rename(columns={"share": "in"})).id)
    choices = api.KnockoutChoices(case)
    simple = ["late == 3", "`in` <= -0.5", 'home == "a ""b"""', 'home not in ["own", "rent"]']
    for condition in [*simple, "late is missing"]:
        row = choices.as_row(fx.Knockout(condition, "No"))
        assert row.typed is None and row.condition == condition
    for condition in ("late > debt", "late in (2, 3)", "home == 'boat'"):
        assert choices.as_row(fx.Knockout(condition, "No")).typed == condition
    assert choices.try_condition(simple[2]) == ("It refuses 80 of 400 people (20.00%).", "")


def test_a_model_keeps_its_policy_in_a_file_and_is_scored_with_it(tmp_path):
    expected = decisions(TABLE, TABLE["late"] > 2)
    joblib.dump(saved(POLICY, TABLE), tmp_path / "model.joblib")
    model = fx.load_model(tmp_path / "model.joblib", trusted=True)
    assert model.predict(TABLE).tolist() == expected
    right = [decision == truth for decision, truth in zip(expected, TABLE["default"], strict=True)]
    assert model.score(TABLE, TABLE["default"]) == np.mean(right)


def test_a_band_never_outlives_the_scale_that_it_was_stated_on():
    model = saved(POLICY, TABLE)
    with pytest.raises(fx.FairexplainError, match="needs a cut-off"):
        model.update(threshold="own", refer=0.6)
    model.update(threshold=0.7, favorable_side="above", score_of=0, refer=False)
    with pytest.raises(fx.FairexplainError, match="stated again"):
        model.update(refer=None)

    scores = saved(None, TABLE.assign(said=(risk(TABLE) > 0.3) * 1))
    scores.update(score="pd", **BELOW, refer=0.5, knockouts=[LATE])
    assert "up to 50%. Always refused where late is above 2." in scores.rule_in_words
    for changes, said in [({"score": "share"}, "stated again"), ({"threshold": 0.6}, "must end")]:
        with pytest.raises(fx.FairexplainError, match=said):
            scores.update(**changes)
    scores.update(decision="said")
    assert (scores.refer, scores.knockouts) == (None, ())
