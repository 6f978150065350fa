"""Pages, commands and the report agree, because they share one model's settings."""

import html
import re

import numpy as np
import pytest
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import main
from fairexplain.workspace.store import Workspace
from tests.dashboard.applicants import by_chance
from tests.dashboard.pages import Page
from tests.records.lender import DATA, HELD, PERSON, TRAIN, cut
from tests.search.people import applicants
from tests.support import until


@pytest.fixture
def key():
    return fx.add_model(cut(0.7), DATA, holdout=HELD)


def report(**selection):
    return html.unescape(Page("report", **selection).app.get("iframe")[0].proto.srcdoc)


def has_figures(text, page):
    return all(
        re.search(f"{label}</td><td>{value}<", text) for label, value in page.figures.items()
    )


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, words)])
    assert ended.value.code == 0


def test_the_report_on_past_decisions_has_the_column_on_the_screen():
    rows = TRAIN.assign(decided=np.where(TRAIN["amount"] < 3000, "yes", "no"))
    data = api.store_dataset(
        fx.load(rows, target="credit_risk", favorable="good", sensitive=["age"])
    )
    page = Page("audit", dataset=data)
    page.set("radio", "What should be audited?", "Past decisions")
    page.set("selectbox", "Past decisions", "decided")
    page.set("selectbox", "Favorable decision", "yes")
    page.click("Start the audit")
    assert page.figures["Selection rate"] == f"{(TRAIN['amount'] < 3000).mean():.2%}"
    assert has_figures(report(dataset=data), page)
    assert Page("audit", dataset=data).figures == page.figures


def test_the_report_has_the_attributes_on_the_screen():
    key = fx.add_model(cut(0.7), DATA)
    page = Page("audit", model=key)
    before = page.figures
    page.set("multiselect", "Sensitive attributes", ["age", "housing"])
    assert page.figures != before and Page("audit", model=key).figures == page.figures
    fx.open_model(key).update(actionable=["duration"])  # fewer options, for a quicker report
    assert has_figures(report(model=key), page)


def test_limits_a_rule_and_costs_reach_the_report_and_the_population(key):
    page = Page("options", model=key)
    page.open_settings("Limits and rules")
    page.set("number_input", "Lowest", 21.0)
    page.set("number_input", "Step", 9000.0, nth=1)
    page.set("segmented_control", "New rule between variables", "One moves another")
    page.set("selectbox", "then", "amount")
    page.click("Add the rule")
    fx.open_model(key).update(costs={"duration": 2})
    page.set("multiselect", "Variables that can change", ["duration", "amount"])
    asked = {
        "actionable": [fx.Action("duration", low=21), fx.Action("amount", step=9000)],
        "rules": [fx.IfThen("duration", "up", "amount", "up")],
        "costs": {"duration": 2},
    }
    expected = fx.explain_all(cut(0.7), HELD, data=DATA, **asked)
    assert 0 < expected.summary["way_out"] < 1
    assert f"{expected.summary['way_out']:.1%} have a way out" in report(model=key)

    population = Page("population", model=key)
    population.open_settings("Costs")
    assert population.widget("select_slider", "duration").value == 2
    population.set("select_slider", "duration", 4.0)
    population.click("Keep as a run")
    (cohort,) = fx.list_cohorts()
    until(lambda: not cohort.progress.is_active)
    expected = fx.explain_all(cut(0.7), HELD, data=DATA, **asked | {"costs": {"duration": 4}})
    assert cohort.people.equals(expected.people)


def test_the_report_is_of_the_run_that_has_the_models_limits(key):
    saved = fx.open_model(key)
    older, newer = (
        fx.explain_all(saved, keep=True, actionable=[n]) for n in ("amount", "duration")
    )
    saved.update(cohort=newer)
    page = Page("population", model=key)
    assert "Out of date" not in page.text
    page.set("selectbox", "Run", older.id)
    assert "since this run, there has been a change to what may change" in page.text
    assert saved.actionable == (fx.Action("duration"),)  # looking at a run changes nothing
    assert "Make the report" not in [button.label for button in page.app.button]

    page.click("Use this run's limits")
    assert "Out of date" not in page.text
    page.click("Make the report")
    assert page.opened == ["pages/report.py"]
    assert "People may change amount." in report(model=key) and has_figures(report(model=key), page)
    options = Page("options", model=key)
    assert options.widget("multiselect", "Variables that can change").value == ["amount"]


def test_a_population_command_changes_the_limits_only_when_told_to_keep_them(key, tmp_path, capsys):
    def advises_lowering():
        capsys.readouterr()
        run("letter", key, "--row", PERSON.name, "-o", tmp_path / "letter.html")
        run("explain", key, "--row", PERSON.name)
        letter, printed = (tmp_path / "letter.html").read_text(), capsys.readouterr().out
        return ["lower your duration" in letter.lower(), "  - lower duration" in printed.lower()]

    run("update", key, "--either", "duration")
    run("population", key, "--up", "duration")
    assert advises_lowering() == [True, True]
    run("population", key, "--up", "duration", "--keep")
    assert advises_lowering() == [False, False]


def test_the_report_page_follows_the_name_the_holdout_and_the_challenger(key):
    saved, rival = fx.open_model(key), fx.open_model(fx.add_model(cut(0.6), DATA, name="Rival"))
    saved.update(actionable=["duration"], challenger=rival)
    assert "On 60 rows" in report(model=key)
    saved.update(name="Renamed")
    assert "Renamed. Made" in report(model=key)
    rival.update(name="Contender")
    assert "Contender" in report(model=key) and "Rival" not in report(model=key)
    saved.update(holdout=HELD[:50])
    assert "On 50 rows" in report(model=key)
    saved.update(holdout=HELD[10:])  # as many people, but others
    assert f"{(cut(0.7).predict(HELD[10:]) == 'good').mean():.2%}" in report(model=key)


def test_the_report_page_says_that_a_search_for_alternatives_is_out_of_date():
    saved = by_chance()
    saved.update(bands={"age": [50]}, actionable=["debt"])
    fx.alternatives(saved, trials=1, workers=1)
    assert "Out of date" not in Page("report", model=saved.id).text + report(model=saved.id)
    saved.update(bands={"age": [70]})
    page, said = Page("report", model=saved.id), "there has been a change to the bands"
    assert said in page.text and "pages/alternatives.py" in page.links
    assert said in report(model=saved.id)


@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_person_goes_from_the_population_to_options(loans_study, is_chosen):
    model = loans_study.model()
    model.update(actionable=["duration"])
    fx.explain_all(model, keep=True)
    if is_chosen:  # Options now lists the test rows
        loans_study.choose()
    page = Page("population", study=loans_study.id)
    page.open_tab("People")
    person = page.table("person").index[0]
    if is_chosen:
        assert "there has been a change to the people" in page.text
    page.click(f"See the options of person {person}")
    assert f"**Person {person}**" in Page("options", **page.app.session_state["selection"]).text


@pytest.mark.parametrize("is_typed", [False, True])
def test_an_edited_person_and_the_limits_outlast_a_reload(key, is_typed):
    page = Page("options", model=key)
    page.click("Type one in") if is_typed else page.set("toggle", "Edit values", True)
    page.set("number_input", "amount", 13579)
    page.set("number_input", "duration", 59)
    page.open_settings("Limits and rules")
    page.set("number_input", "Lowest", 30.0)
    address = dict(page.app.session_state["selection"])
    assert re.fullmatch("p-[0-9a-f]{8}", address["person"]) and address.keys() == {
        "model",
        "person",
    }

    again = Page("options", **address)
    again.open_settings("Limits and rules")
    assert again.text == page.text and again.widget("number_input", "amount").value == 13579
    assert again.widget("number_input", "Lowest").value == 30
    again.click("Remove this person" if is_typed else "Undo the edits")
    assert b"13579" not in Workspace.open().database.read_bytes()


def test_a_reason_stays_with_its_candidate(loans_study):
    page = Page("tradeoffs", study=loans_study.id)
    knee = loans_study.recommend()
    other = int(page.table_with("model_knee").query(f"candidate != {knee}")["candidate"].iloc[0])
    page.set("text_input", "Why this candidate?", "For the knee")
    page.set("selectbox", "Select one of them", other)
    assert page.widget("selectbox", "Select one of them").value is None  # or it could undo a click
    assert page.widget("text_input", "Why this candidate?").value == ""
    page.set("selectbox", "Select one of them", knee)
    twin = Page("tradeoffs", study=loans_study.id)
    for each in (page, twin):  # the second click is on a button that is gone
        each.click("Choose it and see test scores")
    assert loans_study.looks[["candidate", "reason"]].to_numpy().tolist() == [
        [knee, "For the knee"]
    ]


def test_a_running_search_cannot_move_the_candidate_under_a_reason(loans_study):
    with Workspace.open().write() as db:
        api.Executor().job(db, "search", loans_study.id, background=False)  # it is now queued
    page, knee = Page("tradeoffs", study=loans_study.id), loans_study.recommend()
    assert not page.app.text_input
    page.click("Consider this one")
    with Workspace.open().write() as db:
        worse = "json_set(scores, '$.balanced_accuracy', 0.5)"
        db.execute(f"UPDATE candidates SET scores = {worse} WHERE number = ?", [knee])
    st.cache_resource.clear()
    assert fx.open_study(loans_study.id).recommend() != knee
    page.set("text_input", "Why this candidate?", "Seen first")
    page.click("Choose it and see test scores")
    assert loans_study.looks[["candidate", "reason"]].to_numpy().tolist() == [[knee, "Seen first"]]


def test_a_stale_tab_stores_only_what_is_changed_in_it(loans_study):
    first, second = (Page("tradeoffs", study=loans_study.id) for _ in range(2))
    first.set("number_input", "Accuracy floor (%)", 65.0)
    second.set("toggle", "Zoom to the fronts", True)
    assert second.widget("number_input", "Accuracy floor (%)").value == 65
    first.set("number_input", "Accuracy floor (%)", 66.0)
    second.set("number_input", "Fairness floor (%)", 50.0)
    second.set("number_input", "Fairness floor (%)", None)
    assert loans_study.spec.floors == (0.66, 0.5) and "cannot be empty" in second.text

    first, second = (Page("options", study=loans_study.id) for _ in range(2))
    for page in (first, second):
        page.open_settings("Limits and rules")
    first.set("number_input", "Lowest (months)", 12.0)
    second.set("number_input", "Highest (months)", 40.0)
    assert (
        fx.Action("duration", low=12, high=40, direction="down") in loans_study.model().actionable
    )


def test_a_study_keeps_its_workers_its_end_and_its_settings(tmp_path):
    study = fx.optimize(applicants(), sensitive=["sex"], models=["logistic"], trials=1, workers=1)
    study.model(0).update(max_changes=1)
    study.resume(add_trials=1)
    with Workspace.open().write() as db:
        assert [job["workers"] for job in db.execute("SELECT workers FROM jobs")] == [1, 1]
        # As if its time had run out long after its last trial ended.
        db.execute("UPDATE studies SET spec = json_set(spec, '$.trials', null, '$.seconds', 900)")
        db.execute("UPDATE jobs SET seconds = 450")
    fx.export_study(study, tmp_path / "study.fxstudy")
    imported = fx.import_study(tmp_path / "study.fxstudy")
    assert imported.progress == study.progress and imported.status == "finished"
    assert imported.model(0).max_changes == 1
    imported.resume(add_trials=1)
    with Workspace.open().read() as db:
        assert {job["workers"] for job in db.execute("SELECT workers FROM jobs")} == {1}
