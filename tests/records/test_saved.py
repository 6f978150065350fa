"""One record: what is said once reaches every verb, and nothing else."""

import copy
import io
import pickle
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain import api
from fairexplain.workspace.store import Workspace
from tests.records.lender import DATA, HELD, MODEL, PERSON, READ, TRAIN, UP, cut


@pytest.fixture
def saved():
    return fx.open_model(fx.add_model(cut(0.6), DATA, holdout=HELD))


def test_every_verb_takes_the_record_as_it_would_take_its_settings(saved):
    asked = {"actionable": [fx.Action("duration", low=12), "amount"], "costs": {"amount": 3}}
    asked |= {"rules": [fx.IfThen("duration", "down", "amount", "down")], "max_changes": 2}
    fx.open_model(saved.id).update(threshold=0.7, sensitive=["housing"], **asked)  # as another tab
    model, data = cut(0.7), fx.load(DATA, sensitive=["housing"])
    assert (saved.predict(HELD) == model.predict(HELD)).all() and saved.threshold == 0.7
    roles = {"target": "credit_risk", "favorable": "good", "sensitive": ["housing"]}
    assert fx.audit(saved).groups.equals(fx.audit(model, HELD, **roles).groups)
    assert fx.explain(saved, PERSON).rows.equals(fx.explain(model, PERSON, data=data, **asked).rows)
    assert fx.reasons(saved, PERSON).table.equals(fx.reasons(model, PERSON, data=data).table)
    everyone = fx.explain_all(model, HELD, data=data, **asked)
    assert fx.explain_all(saved).people.equals(everyone.people)
    report = fx.report(saved)
    assert f"{everyone.summary['way_out']:.1%} have a way out" in report
    assert "duration (not below 12)" in report and "amount 3" in report and "by housing" in report


def test_an_argument_holds_for_one_call_and_other_data_keeps_the_settings(saved):
    saved.update(threshold=0.7, actionable=[UP, "amount"], max_changes=1, costs={"amount": 2})
    before = saved.settings
    assert (
        fx.explain(saved, PERSON, actionable=["duration"]).status == "impossible"
    )  # still only up
    assert fx.explain(saved, PERSON, actionable=[fx.Action("duration")]).status == "complete"
    assert fx.audit(saved, sensitive=["housing"]).sensitive == ("housing",)
    approved = (cut(0.75).predict(HELD) == "good").mean()
    assert fx.audit(saved, threshold=0.75).selection_rate == approved
    kept = fx.explain_all(saved, keep=True, actionable=READ[1:], max_changes=None)
    assert fx.open_model(saved.id).settings == before and fx.list_cohorts(saved.id)[0].id == kept.id
    limits = {"actionable": [UP, "amount"], "max_changes": 1, "costs": {"amount": 2}}
    plain = fx.explain(cut(0.7), PERSON, data=DATA, **limits)
    assert fx.explain(saved, PERSON, data=DATA).rows.equals(plain.rows)
    with pytest.raises(fx.FairexplainError, match="Give `data`, or a saved model"):
        fx.explain(MODEL, PERSON)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"threshold": 62}, "from 0 to 1"),
        ({"threshold": "0.6"}, "from 0 to 1"),
        ({"treshold": 0.6}, "Did you mean 'threshold'"),
        ({"sensitive": ["sex"]}, "Unknown sensitive column"),
        ({"favorable": "fine"}, "'fine'"),
        ({"favorable_decision": "fine"}, "'fine'"),
        ({"actionable": ["credit_risk"]}, "the outcome itself"),
        ({"actionable": [fx.Action("amount", low=9, high=1)]}, "amount"),
        ({"costs": {"age": 2}}, "in `costs`"),
        ({"rules": ["amount < 3"]}, "never text or code"),
        ({"decision": "housing"}, "has no setting 'decision'"),
        ({"cohort": "c-0"}, "no cohort"),
    ],
)
def test_a_wrong_setting_is_refused_and_nothing_is_stored(saved, wrong, message):
    before = saved.settings
    with pytest.raises(fx.FairexplainError, match=message):
        saved.update(max_changes=1, **wrong)
    assert fx.open_model(saved.id).settings == before


def test_a_run_keeps_the_cut_off_that_it_was_made_with(saved):
    run = fx.explain_all(saved, keep=True)
    saved.update(threshold=0.99)
    accepted = int((run.people["status"] == "already_met").argmax())
    assert fx.open_cohort(run.id).answer(accepted).status == "already_met"
    assert "Of 60 refused" in fx.report(saved)
    assert "decision rule" in api.why_out_of_date(api.open_case(saved.id), run)
    saved.update(threshold=None)
    assert saved.threshold == 0.6 and not api.why_out_of_date(api.open_case(saved.id), run)


def test_a_run_changes_no_setting_until_its_limits_are_taken(saved):
    before, run = saved.settings, fx.explain_all(saved, keep=True, actionable=[UP], max_changes=1)
    assert saved.settings == before and "runs are out of date" in fx.report(saved)
    saved.update(cohort=run)
    assert (saved.actionable, saved.max_changes) == ((UP,), 1)
    assert "out of date" not in fx.report(saved)


def test_past_decisions_are_a_record_that_outlives_a_model_on_the_same_rows():
    rows = TRAIN.assign(decided=np.where(TRAIN["amount"] < 3000, "yes", "no"))
    roles = {"target": "credit_risk", "favorable": "good", "sensitive": ["age"]}
    past = fx.open_model(fx.add_model(None, rows, **roles))
    past.update(decision="decided", favorable_decision="yes")
    fx.open_model(fx.add_model(MODEL, rows, **roles)).delete()
    share = (rows["decided"] == "yes").mean()
    assert fx.audit(past).selection_rate == share and f"{share:.2%}" in fx.report(past)
    past.delete()
    assert fx.list_datasets() == {}


def test_an_update_never_alters_the_candidate_that_a_study_lists(loans_study):
    listed, model = loans_study.candidates, loans_study.model()
    threshold, rows = model.threshold, loans_study.rows("validation")
    model.update(actionable=[UP], sensitive=["housing"])
    assert loans_study.model(0).actionable == (UP,) and fx.list_models() == {}
    assert fx.audit(model, rows).sensitive == ("housing",)

    model.update(threshold=0.95)
    assert list(fx.list_models()) == [model.id] and fx.open_model(model.id).threshold == 0.95
    assert ((model.predict(rows) == "good") == (model.predict_proba(rows)[:, 1] >= 0.95)).all()
    assert model.actionable == (UP,) and model.people.index.equals(rows.index)
    assert loans_study.model().threshold == threshold and loans_study.candidates.equals(listed)
    with pytest.raises(fx.FairexplainError, match="test rows are closed"):
        loans_study.model().update(rows="test")


def test_a_model_that_leaves_carries_no_rows(loans_study, saved):
    for model in (loans_study.model(), saved):
        fx.audit(model)  # whatever it has worked out stays behind too
        content, rows = pickle.dumps(model), model.people
        assert b"DataFrame" not in content and b"Study" not in content
        joblib.dump(model, file := io.BytesIO())
        for loaded in (
            pickle.loads(content),
            copy.deepcopy(model),
            joblib.load(io.BytesIO(file.getvalue())),
        ):
            assert (loaded.predict(rows) == model.predict(rows)).all()
        with pytest.raises(Exception, match="rows too"):
            skops.io.dumps(model)
    candidate = loans_study.model()
    loans_study.delete()
    assert len(candidate.predict(fx.load("loans").frame)) == 1000 and candidate.threshold


def test_deleting_a_model_deletes_its_settings(saved):
    saved.update(max_changes=1)
    saved.delete()
    with Workspace.open().read() as db:
        assert not db.execute("SELECT * FROM settings").fetchall()
    with pytest.raises(fx.FairexplainError, match="no model"):
        fx.audit(saved)


@pytest.mark.parametrize(("good", "bad"), [("Y", "N"), (1, 2), (False, True)])
def test_a_holdout_with_other_outcomes_raises_a_question_and_takes_its_answer(saved, good, bad):
    other = HELD.assign(credit_risk=np.where(HELD["credit_risk"] == "good", good, bad))
    with pytest.raises(fx.FairexplainError, match="Which of the holdout's stands for 'good'"):
        fx.add_model(cut(0.6), DATA, holdout=other)
    assert list(fx.list_models()) == [saved.id]
    answered = fx.load(other, target="credit_risk", favorable=good)
    added = fx.open_model(fx.add_model(cut(0.6), DATA, holdout=answered))
    assert fx.audit(added).summary.equals(fx.audit(saved).summary)


def test_a_regressor_takes_its_settings_in_any_order():
    fitted = LinearRegression().fit(TRAIN[["duration"]], TRAIN["amount"])
    saved = fx.open_model(fx.add_model(fitted, TRAIN[:50], target="amount"))
    saved.update(sensitive=["age"], actionable=["duration"])
    saved.update(desired=(None, 3000))
    assert "The desired prediction is at most 3,000." in fx.report(saved)


def test_advice_that_must_hold_is_that_of_explain_all():
    asked = {"data": DATA, "actionable": ["duration"], "others": [cut(0.75)]}
    assert not fx.explain(cut(0.7), PERSON, **asked).holds()["holds_models"].any()
    steady = fx.explain(cut(0.7), PERSON, must_hold=True, **asked)
    cohort = fx.explain_all(cut(0.7), HELD.loc[[PERSON.name]], must_hold=True, **asked)
    assert steady.rows.equals(cohort.answer(0).rows)
    assert cut(0.75).predict(steady.rows).tolist() == ["good"]


def test_results_show_themselves_and_users_text_stays_text(loans_study):
    odd = "<script>x</script>"
    data = fx.load(
        TRAIN.assign(**{odd: [odd, "b"] * 350}),
        target="credit_risk",
        favorable="good",
        sensitive=[odd],
    )
    person = data.frame[cut(0.7).predict(TRAIN) == "bad"].iloc[0]
    answers = [fx.explain(cut(0.7), person, data=data, actionable=a) for a in ([*READ, odd], [UP])]
    for result in (loans_study, fx.audit(cut(0.7), data), *answers):
        assert len(repr(result)) < 100 and "<script" not in result._repr_html_()
        assert type(result.plot()).__module__.startswith("plotly")
    dots = answers[0].plot(["duration", "amount"]).select_traces(lambda trace: trace.customdata)
    assert sorted(x for trace in dots for x in trace.x) == sorted(answers[0].rows["duration"])
    assert answers[0].advice(0) in answers[0]._repr_html_()


def test_the_cards_example_is_a_lenders_model(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "lightgbm", None)
        with pytest.raises(fx.FairexplainError, match="needs LightGBM"):
            fx.open_model("cards")
    cards = fx.open_model("cards")
    people, audit = cards.people, fx.audit(cards)
    assert len(people) == 9000 and people.index.intersection(cards.data.frame.index).empty
    assert not set(cards.sensitive) & set(cards.feature_names_in_) and audit.by_construction
    default = pd.Series(cards.estimator.predict_proba(people[cards.feature_names_in_])[:, 1])
    assert (
        audit.auc == pytest.approx(roc_auc_score(people["default"], default)) and audit.auc > 0.75
    )
    assert audit.selection_rate == (1 - default >= cards.threshold).mean()
    cards.update(threshold=0.8)
    assert fx.open_model("cards").threshold == 0.8 and len(fx.list_models()) == 1
