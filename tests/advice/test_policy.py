"""Knock-outs and a referral band in options, reasons, letters and populations."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api
from fairexplain.api.cohorts.cohort import list_cohorts
from fairexplain.errors import FairexplainError
from tests.advice.lender import text_of

_random, _COUNT = np.random.default_rng(0), 300
ROWS = pd.DataFrame(
    {
        "income": _random.integers(20, 100, _COUNT),
        "debt": _random.integers(0, 50, _COUNT),
        "late": _random.integers(0, 6, _COUNT),
        "bankrupt": (_random.random(_COUNT) < 0.15) * 1,
        "sex": _random.choice(["f", "m"], _COUNT),
    }
)
ROWS["default"] = (ROWS["late"] - ROWS["income"] / 20 + _random.normal(0, 1.5, _COUNT) > 0) * 1
READ = ["income", "late"]
FITTED = LogisticRegression().fit(ROWS[READ], ROWS["default"])
BANKRUPT, INDEBTED = "A <b>bankruptcy</b> on record", "Debts too high for the income"
KNOCKOUTS = [fx.Knockout("bankrupt > 0", BANKRUPT), fx.Knockout("debt / income > 0.6", INDEBTED)]
CUT = {"threshold": 0.3, "favorable_side": "below"}
MODEL = fx.wrap(FITTED, **CUT, refer=0.5, knockouts=KNOCKOUTS)
DATA = fx.load(ROWS, target="default", favorable=0, sensitive=["sex"])
ACTIONS = [fx.Action("income", direction="up"), fx.Action("debt", direction="down")]
ASKED = {"data": DATA, "actionable": ACTIONS}

RISK = FITTED.predict_proba(ROWS[READ])[:, 1]
IS_KNOCKED_OUT = (ROWS["bankrupt"] > 0) | (ROWS["debt"] / ROWS["income"] > 0.6)
IS_REFUSED = IS_KNOCKED_OUT | (RISK > 0.5)
IS_REFERRED = ~IS_REFUSED & (RISK > 0.3)

APPROVED = {"income": 60, "debt": 10, "late": 0, "bankrupt": 0, "sex": "f"}
REFERRED = ROWS[IS_REFERRED].iloc[0].drop("default").to_dict()
RISKY = APPROVED | {"income": 25, "late": 5}


def test_a_frozen_knock_out_is_a_proof_even_under_a_black_box_with_a_huge_grid():
    asked = []

    def risk(rows):
        asked.append(len(rows))
        return FITTED.predict_proba(rows[READ])[:, 1]

    model = fx.wrap(risk, **CUT, knockouts=KNOCKOUTS)
    fine = [fx.Action(name, step=0.001) for name in ("income", "debt")]
    answer = fx.explain(model, APPROVED | {"bankrupt": 1}, data=DATA, actionable=fine, work=10)
    assert (answer.status, answer.least_bound) == ("impossible", np.inf)
    assert BANKRUPT in answer.reason and INDEBTED not in answer.reason
    assert asked[-1] == 1


def test_a_diagnosis_names_the_knock_out_and_the_variable_that_clears_it():
    found = fx.explain(MODEL, APPROVED | {"bankrupt": 1}, **ASKED).diagnose()
    assert found.knockouts == (BANKRUPT,)
    assert [each.example for each in found.openings] == ["Lower bankrupt from 1 to 0."]


def test_options_clear_a_ratio_that_the_model_does_not_read():
    answer = fx.explain(MODEL, APPROVED | {"debt": 45}, **ASKED)
    least_incomes = {(-(-debt * 5 // 3), debt) for debt in range(36, 46)}
    assert answer.status == "complete" and INDEBTED in answer.notes[0]
    assert set(zip(answer.rows["income"], answer.rows["debt"], strict=True)) == least_incomes


def test_a_range_ends_at_a_knock_out_on_an_axis_too_long_to_list():
    model = fx.wrap(FITTED, **CUT, knockouts=[fx.Knockout("income >= 95.5", "Too rich")])
    actions = [fx.Action("income", step=0.0001)]
    answer = fx.explain(model, REFERRED, data=DATA, actionable=actions)
    assert answer.ranges(0).loc["income", ["high", "proved"]].tolist() == [95.4999, True]


def test_advice_that_must_hold_meets_the_knock_outs_of_other_models_and_variants():
    other = fx.wrap(FITTED, **CUT, knockouts=[fx.Knockout("debt > 4", "Any debt")])
    held = fx.explain(MODEL, REFERRED | {"debt": 9}, **ASKED, others=[other], must_hold=True)
    assert held.status == "complete" and held.rows["debt"].tolist() == [4]
    biased = fx.wrap(FITTED, **CUT, knockouts=[fx.Knockout('sex == "m"', "A man")])
    barred = fx.explain(biased, REFERRED | {"sex": "f"}, **ASKED, must_hold=True)
    assert barred.status == "impossible" and "in one of the extra checks" in barred.reason


def test_a_refusal_can_be_aimed_at_and_a_referral_cannot():
    actions = [fx.Action("debt", direction="up"), fx.Action("late", direction="up")]
    answer = fx.explain(MODEL, APPROVED, data=DATA, actionable=actions, desired=1)
    risks = FITTED.predict_proba(pd.DataFrame({"income": 60, "late": range(6)}))[:, 1]
    found = sorted(zip(answer.rows["debt"], answer.rows["late"], strict=True))
    assert found == [(10, (risks > 0.5).argmax()), (37, 0)]
    with pytest.raises(FairexplainError, match="no outcome to aim at"):
        fx.explain(MODEL, APPROVED, **ASKED, desired="referred")


@pytest.mark.parametrize(
    ("person", "reasons"),
    [
        (APPROVED | {"bankrupt": 1, "late": 1}, [BANKRUPT]),
        (REFERRED | {"bankrupt": 1}, [BANKRUPT]),
        (APPROVED | {"bankrupt": 1, "debt": 45}, [BANKRUPT, INDEBTED]),
        (RISKY | {"debt": 45}, [INDEBTED, "Late", "Income"]),
        (RISKY, ["Late", "Income"]),
        (REFERRED, []),
    ],
)
def test_knock_outs_come_first_and_the_score_gives_reasons_only_if_it_refuses(person, reasons):
    found, plain = (fx.reasons(m, person, data=DATA) for m in (MODEL, fx.wrap(FITTED, **CUT)))
    assert found.codes["text"].tolist() == reasons
    pd.testing.assert_frame_equal(found.table, plain.table)
    of_score = found.codes["contribution"].dropna().tolist()
    assert of_score == plain.codes["contribution"].tolist()[: len(of_score)]


def test_no_knock_out_is_left_unsaid_and_one_takes_the_code_with_its_text():
    many = [fx.Knockout(f"debt > {k}", f"Debt over {k}", confirmed=True) for k in range(5)]
    saved = fx.open_model(fx.add_model(fx.wrap(FITTED, **CUT, knockouts=many), DATA))
    saved.update(reasons={"R7": {"text": "Debt over 1", "columns": ["debt"]}})
    codes = fx.reason_codes(saved, pd.DataFrame([RISKY])).filter(like="code").iloc[0]
    assert codes.tolist() == ["knock-out 1", "R7", *(f"knock-out {k}" for k in (3, 4, 5)), "late"]


def test_letters_give_a_knock_out_as_text_and_no_way_that_fails():
    barred = fx.letter(MODEL, APPROVED | {"bankrupt": 1}, **ASKED)
    assert BANKRUPT in text_of(barred) and "No such change would" in text_of(barred)
    assert "<b>" not in barred and "computer model" not in barred and "bankrupt >" not in barred
    indebted = text_of(fx.letter(MODEL, APPROVED | {"debt": 45}, **ASKED))
    assert "Raise your income from 60 to at least 75." in indebted and "0.6" not in indebted


def test_a_letter_to_someone_referred_states_no_decision():
    words = {"refusal": "We decline.", "approval": "We accept."}
    text = text_of(fx.letter(MODEL, REFERRED, **ASKED, **words)).lower()
    assert "referred" in text
    assert not any(word in text for word in ("approv", "refus", "decline", "accept", "reason"))


def test_the_referred_are_not_among_the_refused_of_a_run_its_codes_or_its_letters(tmp_path):
    saved = fx.open_model(fx.add_model(MODEL, DATA, holdout=ROWS[:60]))
    saved.update(actionable=ACTIONS)
    refused, referred = (np.flatnonzero(marks[:60]).tolist() for marks in (IS_REFUSED, IS_REFERRED))
    run = fx.open_cohort(fx.explain_all(saved, keep=True, workers=1).id)
    assert run.summary[["refused", "referred"]].tolist() == [len(refused), len(referred)]
    assert np.flatnonzero(run.people["status"] == "referred").tolist() == referred
    assert (run.people["knockouts"] != "").tolist() == IS_KNOCKED_OUT[:60].tolist()
    assert len(fx.reason_codes(saved)) == len(refused)

    fx.letters(saved, tmp_path / "letters.zip", workers=1)
    with zipfile.ZipFile(tmp_path / "letters.zip") as archive:
        assert pd.read_csv(archive.open("index.csv"))["person"].tolist() == refused
    taken_over = list_cohorts(saved.id)[0]
    assert taken_over.has_letters
    pd.testing.assert_frame_equal(taken_over.people, run.people)


def test_a_table_of_decisions_has_the_refused_and_then_the_referred():
    decided = api.DecisionTable.of({"Decision": MODEL}, ROWS, DATA, None)
    count = IS_REFUSED.sum()
    assert sorted(decided.people.index[:count]) == ROWS.index[IS_REFUSED].tolist()
    assert decided.referred.sort_index().tolist() == IS_REFERRED.tolist()
    assert decided.verdicts(REFERRED)["Decision"].is_referred
    assert decided.verdicts(APPROVED | {"debt": 45})["Decision"].knockouts == (INDEBTED,)


def test_a_panel_counts_a_referral_as_not_approved_and_agrees_on_clear_options():
    panel = fx.make_panel(DATA, {"policy": MODEL, "plain": fx.wrap(FITTED, **CUT)})
    is_right = ROWS["default"] == (IS_REFUSED | IS_REFERRED)
    assert panel.scores.loc["policy", "accuracy"] == pytest.approx(is_right.mean())
    assert panel.confusions["policy"].shape == (2, 2)
    joint = fx.explain_panel(panel, RISKY | {"debt": 45, "late": 2}, actionable=ACTIONS).joint
    assert joint.status == "complete" and (joint.rows["debt"] <= 0.6 * joint.rows["income"]).all()
