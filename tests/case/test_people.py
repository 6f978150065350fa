"""People keep their identifiers, nobody is dropped, and a saved model takes new rows."""

import html
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain import api
from tests.case.lender import BELOW, DOWN, LATER, MODEL, READ, ROLES, ROWS, UP, risk, saved

REFUSED = ROWS[risk(ROWS) > 0.3]
#: Outcomes are known for the approved, and for a few who were let through all the same.
BOOKED = ROWS.assign(default=ROWS["default"].where((risk(ROWS) <= 0.3) | (ROWS.index % 3 == 0)))


@pytest.mark.parametrize("model", [MODEL, fx.wrap(risk, **BELOW)])
def test_the_identifier_keys_every_table_and_letter_and_stays_out_of_the_report(model, tmp_path):
    model = saved(model, ROWS[:60])
    model.update(actionable=[DOWN, UP])
    refused = REFUSED.loc[:59, "application"].tolist()
    assert fx.reason_codes(model).index.tolist() == refused
    for table in (fx.audit(model).people, fx.explain_all(model, keep=True).people):
        assert table.index.equals(pd.Index(ROWS["application"][:60], name="application"))
    assert np.allclose(fx.explain_all(model).people["score"][refused], risk(REFUSED.loc[:59]))
    for person in (model.people.loc[refused[0]], REFUSED.iloc[0], REFUSED.iloc[0].to_dict()):
        assert f"Reference: {refused[0]}" in fx.letter(model, person)
    fx.letters(model, tmp_path / "letters.zip", workers=1)
    with zipfile.ZipFile(tmp_path / "letters.zip") as archive:
        index = pd.read_csv(io.BytesIO(archive.read("index.csv")))
        assert index["application"].tolist() == refused
        assert f"Reference: {refused[1]}" in archive.read(f"letter-{refused[1]}.html").decode()
    assert "APP-" not in fx.report(model)
    model.update(holdout=LATER[:30])
    assert "APP-" not in fx.report(model)


@pytest.mark.parametrize("rows", [[0], [0, 1, 0]])
def test_a_batch_of_one_or_with_a_repeat_keeps_the_identifier(rows):
    batch = LATER[risk(LATER) > 0.3].iloc[rows]
    assert fx.reason_codes(saved(), batch).index.tolist() == batch["application"].tolist()


@pytest.mark.parametrize(
    ("table", "model", "found"),
    [
        (ROWS.assign(customer_id=ROWS.index * 3), MODEL, None),
        (ROWS.assign(**{"Unnamed: 0": ROWS.index}), MODEL, "application"),
        (ROWS.assign(name=[f"Applicant {k}" for k in ROWS.index]), MODEL, "application"),
        (ROWS.assign(application=ROWS["application"].str[:-1]), MODEL, None),
        (ROWS.assign(application=ROWS.index * 7 + 5), MODEL, "application"),
        (ROWS.drop(columns="application").assign(balance=ROWS.index**2), MODEL, None),
        (ROWS, fx.wrap(lambda rows: risk(rows) + 0 * rows["application"].str.len(), **BELOW), None),
    ],
)
def test_only_one_unique_column_that_the_model_does_not_read_is_found(table, model, found):
    assert saved(model, table).identifier == found


def test_a_named_identifier_keeps_its_spelling_may_repeat_and_can_be_changed(tmp_path):
    table = ROWS.assign(customer=[f"{k // 2:05}" for k in ROWS.index])
    table.to_csv(tmp_path / "rows.csv", index=False)
    data = fx.load(tmp_path / "rows.csv", identifier="customer", **ROLES)
    assert data.frame.index[:3].tolist() == ["00000", "00000", "00001"]
    model = saved(MODEL, data)
    case = api.open_case(model.id)
    assert api.person_at(case, 7).reference == "00003"
    with pytest.raises(fx.FairexplainError, match="one of those rows: 6, 7"):
        api.person_named(case, "00003")
    model.update(identifier="application")
    assert api.person_named(api.open_case(model.id), "APP-70021").row == "3"
    model.update(identifier=False)
    assert model.people.index.equals(pd.RangeIndex(len(ROWS)))
    for wrong, message in (("debt", "The model reads"), ("number", "Unknown identifier")):
        with pytest.raises(fx.FairexplainError, match=message):
            model.update(identifier=wrong)


def test_a_search_does_not_learn_the_identifier_and_counts_those_with_no_outcome():
    study = fx.optimize(BOOKED, **ROLES, models=["logistic"], trials=1, workers=1)
    model, rows = study.model(), study.rows("validation")
    assert "application" not in model.feature_names_in_ and rows.index.name == "application"
    assert sum(len(study.rows(part)) for part in ("train", "validation", "test")) == len(ROWS)
    listed, audit, known = study.candidates.loc[study.recommend()], fx.audit(model), rows.dropna()
    assert len(known) < len(rows) == len(audit.people)
    for name in ("balanced_accuracy", "consistency", "demographic_parity_gap"):
        assert listed[name] == pytest.approx(getattr(audit, name))
    assert listed["auc"] == pytest.approx(
        roc_auc_score(known["default"], model.predict_proba(known)[:, 1])
    )


def test_alternatives_take_rates_from_everyone_and_auc_from_known_outcomes():
    model = saved(MODEL, fx.load(BOOKED, **ROLES), sensitive=["sex"])
    assert len(fx.reason_codes(model)) == len(REFUSED)
    study = fx.alternatives(model, training_rows=False, trials=1, workers=1)
    rows = study.rows("validation")
    known, rates = rows.dropna(), pd.Series(risk(rows) <= 0.3).groupby(rows["sex"].array).mean()
    assert len(known) < len(rows) and rows.index.name == "application"
    assert study.champion["approval_rate"] == (risk(rows) <= 0.3).mean()
    assert study.champion["impact_ratio"] == pytest.approx(rates.min() / rates.max())
    assert study.champion["auc"] == pytest.approx(roc_auc_score(known["default"], risk(known)))
    assert study.choose(0)["auc"] > 0.5


def test_wrong_refusals_cannot_be_seen_where_no_refused_person_has_an_outcome():
    rows = ROWS.assign(default=ROWS["default"].where(risk(ROWS) <= 0.3))
    findings = fx.audit(MODEL, rows, **ROLES).findings.set_index("finding")
    assert findings.loc["wrong_refusals", "status"] == "not applicable"


def test_a_batch_with_no_outcomes_or_sensitive_columns_gets_codes_and_letters(tmp_path):
    model = saved()
    model.update(actionable=[DOWN], weights="weight", refusal="We say no.", threshold=0.4)
    batch = LATER[["application", *READ]][:30]
    batch.to_csv(tmp_path / "batch.csv", index=False, sep=";")
    refused = batch["application"][risk(batch) > 0.4].tolist()
    for rows in (batch, tmp_path / "batch.csv"):
        assert fx.reason_codes(model, rows).index.tolist() == refused
    fx.letters(model, tmp_path / "letters.zip", people=batch, workers=1)
    with zipfile.ZipFile(tmp_path / "letters.zip") as archive:
        assert len(archive.namelist()) == len(refused) + 1
        assert "We say no." in archive.read(f"letter-{refused[0]}.html").decode()
    assert fx.list_cohorts() == [] and len(model.people) == len(ROWS)
    with pytest.raises(fx.FairexplainError, match="'sex'"):
        fx.audit(model, batch)


def test_the_holdout_and_the_name_can_be_changed_and_taken_back():
    model = saved(holdout=LATER[:50], name="First")
    model.update(actionable=[DOWN], bands={"age": [40]})
    run, expected = fx.explain_all(model, keep=True), fx.audit(model, LATER).groups
    model.update(holdout=LATER, name="Second quarter")
    again = fx.open_model(model.id)
    assert fx.audit(again).groups.equals(expected) and "under 40" in expected["group"].tolist()
    assert (again.name, fx.list_models()) == ("Second quarter", {model.id: "Second quarter"})
    assert "the people" in api.why_out_of_date(api.open_case(model.id), run)
    assert len(fx.open_cohort(run.id).people) == 50
    model.update(holdout=False)
    assert len(again.people) == len(ROWS)
    with pytest.raises(fx.FairexplainError, match="needs columns"):
        model.update(holdout=LATER.drop(columns="debt"))
    model.update(holdout=None, name=None)
    assert (len(again.people), again.name) == (50, "First")


def test_a_run_is_never_resumed_on_other_people():
    model = saved()
    model.update(actionable=[DOWN], holdout=LATER[:20])
    run = fx.explain_all(model, keep=True)
    model.update(holdout=LATER[20:40])
    with pytest.raises(fx.FairexplainError, match="replaced by another holdout"):
        fx.open_cohort(run.id).answer(0)


def test_one_model_on_two_quarters_is_not_compared_as_the_same():
    first, second = saved(holdout=LATER[:70]), saved(holdout=LATER[70:])
    with pytest.raises(fx.FairexplainError, match="one model on different people"):
        fx.compare(first, second)
    second.update(threshold=0.4)
    assert "the champion's people" in fx.compare(first, second).notes[-1]


def test_letters_and_codes_state_the_real_decision_whatever_is_explored():
    model = saved()
    model.update(actionable=[DOWN], desired=1, approval="We say yes.", refusal="We say no.")
    assert "We say no." in fx.letter(model, REFUSED.iloc[0])
    assert "We say yes." in fx.letter(model, ROWS.drop(REFUSED.index).iloc[0], desired=1)
    assert len(fx.reason_codes(model)) == len(REFUSED)


def test_a_comment_is_marked_once_its_figure_has_moved():
    model = saved(sensitive=["age"])
    model.update(bands={"age": [45]}, comments={"impact_ratio": "Near 1", "auc": "Fine"})
    assert "another figure" not in fx.report(model)
    before = fx.audit(model).impact_ratio
    model.update(bands={"age": [30, 40, 50]})
    report = html.unescape(fx.report(model))
    assert report.count("is about another figure, from before a change of the bands") == 1
    assert f"It was then: passed {before:.2f}." in report
    api.confirm_comment(api.open_case(model.id), "impact_ratio")
    assert "another figure" not in fx.report(model)


def test_deleting_a_challenger_says_so_first_and_leaves_no_error():
    champion, rival = saved(name="Champion"), saved(fx.wrap(MODEL, threshold=0.4), name="Rival")
    champion.update(challenger=rival, challenger_threshold=0.5)
    search = fx.alternatives(rival, sensitive=["sex"], trials=1, workers=1, tilt=False)
    found = api.dependents_of(rival.id)
    assert ([*found.champions], [*found.searches]) == ([champion.id], [search.id])
    assert '"Champion"' in found.in_words()[0]
    rival.delete()
    assert (champion.challenger, champion.challenger_threshold) == (None, None)
    assert "Challenger" not in fx.report(champion)


def test_effort_keeps_the_costs_that_were_asked_for():
    asked = {"actionable": [DOWN, UP], "costs": {"income": 20}}
    answer = fx.explain(saved(), REFUSED.iloc[0], **asked)
    shares = answer.distances / pd.Series(answer.spans)
    assert np.allclose(answer.effort(), shares["debt"] + 20 * shares["income"])
    assert answer.effort().min() == pytest.approx(answer.least_bound) and answer.diverse(1) == [0]
