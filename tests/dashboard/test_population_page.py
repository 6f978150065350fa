import json

import numpy as np
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.api.cohorts.cohort import list_cohorts
from fairexplain.api.cohorts.comparison import counterpart_for
from fairexplain.dashboard.text import escape
from fairexplain.workspace import settings
from fairexplain.workspace.store import Workspace
from tests.cohorts.planted import ASKED, ODD, barred, even, people, twice
from tests.dashboard import applicants
from tests.dashboard.applicants import CHANCE, ROWS
from tests.dashboard.pages import Page
from tests.support import until


@pytest.mark.parametrize(
    ("model", "finding"),
    [
        (twice, "effort on average in the group"),
        (barred, "proved to have no way out"),
        (even, None),
    ],
)
def test_the_page_shows_a_planted_gap_and_no_other(model, finding):
    case = api.open_case(fx.add_model(model, people(30), favorable="yes", sensitive=["group"]))
    api.cohort_for(api.update_case(case, **ASKED)).resume(workers=1)
    page = Page("population", model=case.id)
    if finding:
        (flag,) = page.app.warning
        assert finding in flag.value and escape(ODD) in flag.value
    else:
        assert not page.app.warning
        assert "No gap between groups" in page.text


def test_a_run_starts_from_the_page_and_candidates_are_compared(loans_study):
    page = Page("population", study=loans_study.id)
    page.set("multiselect", "Variables that can change", ["duration"])
    at_once = page.figures
    assert not list_cohorts() and len(page.open_tab("People").dataframe) == 1
    page.click("Keep as a run")
    (cohort,) = list_cohorts()
    until(lambda: not cohort.progress.is_active)
    page.run()
    assert page.figures["Refused"] == str((cohort.people["status"] != "already_met").sum())
    assert page.figures == at_once
    assert cohort.people.index.equals(loans_study.rows("validation").index)
    for view in ("What helps", "Does the advice hold?", "People"):
        assert len(page.open_tab(view).dataframe) == 1 + (view == "What helps")

    peer = cohort.stored.about["peers"][0]
    counterpart_for(cohort, loans_study, peer).resume(workers=1)
    scores, statuses = (table.value for table in page.open_tab("Compare candidates").dataframe)
    listed = loans_study.candidates.loc[[loans_study.recommend(), peer], "balanced_accuracy"]
    assert scores.loc["Balanced accuracy"].tolist() == [f"{score:.2%}" for score in listed]
    assert statuses.shape[1] == 2

    page = Page("report", study=loans_study.id)
    assert "draft" in page.text and loans_study.looks.empty
    assert "Candidates compared on validation rows" in page.app.get("iframe")[0].proto.srcdoc


def test_beyond_their_work_both_pages_have_one_sample_and_offer_the_whole_run(monkeypatch):
    monkeypatch.setattr("fairexplain.api.cohorts.unkept.SURVEY_WORK", 1)
    case = api.open_case(fx.add_model(twice, people(30), favorable="yes", sensitive=["group"]))
    api.update_case(case, **ASKED)
    page = Page("population", model=case.id)
    assert "random sample of 2 of 30 people" in page.text
    assert "Explain all 30 people" in [button.label for button in page.app.button]

    page = Page("report", model=case.id)
    assert "random sample of 2 of 30 people" in page.app.get("iframe")[0].proto.srcdoc
    page.click("Explain everyone")
    until(lambda: list_cohorts()[0].status == "finished")
    page.run()
    assert "Of 30 refused people" in page.app.get("iframe")[0].proto.srcdoc
    assert "random sample" not in page.text


def test_the_explorer_says_whether_advice_holds_and_can_ask_for_that():
    frame = people().assign(savings=lambda rows: rows["savings"].mask(rows.index == 39, 80))
    key = fx.add_model(twice, frame, favorable="yes", sensitive=["group"])
    page = Page("options", model=key, person="0")
    page.set("multiselect", "Variables that can change", ["savings"])

    def percent_that_holds():
        (cases,) = (table.value for table in page.app.dataframe if "Case" in table.value)
        return cases["Share"].tolist()

    assert "to at least 40" in page.text and percent_that_holds() == [0]
    page.open_settings("Safer advice")
    page.set("toggle", "Only advice that holds", True)
    assert "to at least 60" in page.text and percent_that_holds() == [100]


def test_the_explorer_can_ask_for_dependable_options():
    def with_a_gap(rows):
        return (rows["savings"].between(20, 22) | (rows["savings"] >= 28)).map(
            {True: "yes", False: "no"}
        )

    key = fx.add_model(with_a_gap, people(), favorable="yes", sensitive=["group"])
    page = Page("options", model=key, person=str(people()["savings"].idxmin()))
    page.set("multiselect", "Variables that can change", ["savings"])
    assert "between 20 and 22" in page.text
    page.open_settings("Safer advice")
    page.set("toggle", "Only dependable options", True)
    assert "to at least 28" in page.text and fx.open_model(key).settings.or_better


@pytest.mark.parametrize(
    ("saved", "scores", "is_refused", "axis"),
    [
        (applicants.by_chance, CHANCE, CHANCE > 0.2, "Chance of default"),
        (applicants.by_points, applicants.points(ROWS), applicants.points(ROWS) < 530, "score"),
    ],
)
def test_the_refused_have_their_identifiers_and_their_owners_scores(
    saved, scores, is_refused, axis
):
    model = saved()
    fx.explain_all(model, keep=True, workers=1)
    page = Page("population", model=model.id)
    page.open_tab("People")
    listed = page.table("application")
    assert listed.index.tolist() == ROWS["application"][is_refused].tolist()
    assert (
        listed["age_group"].tolist()
        == fx.list_cohorts()[0].people["age_group"][listed.index].tolist()
    )
    assert listed["score"].tolist() == pytest.approx(scores[is_refused].tolist())
    chart = json.loads(page.app.get("plotly_chart")[0].proto.spec)
    assert axis in chart["layout"]["xaxis"]["title"]["text"]
    page.click(f"See the options of person {listed.index[0]}")
    assert page.app.session_state["selection"]["person"] == str(np.argmax(is_refused))


def test_several_favorable_outcomes_are_one_way_out():
    model = applicants.by_grade()
    fx.explain_all(model, keep=True, workers=1)
    late = applicants.GRADES.predict(ROWS[applicants.READ]) == "late"
    page = Page("population", model=model.id)
    assert page.figures["Refused"] == str(late.sum())
    page.open_tab("People")
    assert len(page.table("application")) == late.sum() and not page.app.error
    assert not Page("report", model=model.id).app.error


def test_options_never_has_other_limits_than_the_run_without_saying_so():
    model = applicants.by_chance(holdout=ROWS[:30])
    fx.explain_all(model, keep=True, workers=1, actionable=["debt"])
    page = Page("population", model=model.id)
    page.open_tab("People")
    assert "which differ from this run's in what may change" in page.text
    page.click(
        f"See the options of person {page.table('application').index[0]} under the model's settings"
    )
    assert len(model.actionable) == 2
    page.click("Use this run's limits, and see them")
    assert page.opened == ["pages/options.py"] and model.actionable == (fx.Action("debt"),)


def test_runs_are_named_by_their_variables_and_then_by_what_else_differs():
    model = applicants.by_chance(holdout=ROWS[:10])
    model.update(labels={"debt": "what is owed"})
    for actionable in (["income"], ["debt"], [fx.Action("debt", low=2)]):
        api.cohort_for(api.resolve(model, {"actionable": actionable}))
    names = Page("population", model=model.id).widget("selectbox", "Run").options
    assert sorted(name.removesuffix(" (out of date)") for name in names) == [
        "Changing income",
        "Changing what is owed",
        "Changing what is owed, what is owed not below 2",
    ]


def test_a_run_is_still_shown_when_its_people_are_replaced_or_its_model_is_refused():
    model = applicants.by_chance(holdout=ROWS[:30])
    fx.explain_all(model, keep=True, workers=1)
    model.update(holdout=ROWS[100:])
    page, refused = Page("population", model=model.id), ROWS["application"][:30][CHANCE[:30] > 0.2]
    page.open_tab("People")
    assert "Out of date: since this run, there has been a change to the people." in page.text
    assert page.table("application").index.tolist() == refused.tolist()
    assert not [
        each for each in page.app.button if "options" in each.label or "limits" in each.label
    ]

    model.update(threshold=0.2, favorable_side="above", allow_reversed=True)
    with Workspace.open().write() as db:
        stored = json.loads(settings.get(db, model.id)) | {"allow_reversed": False}
        settings.put(db, model.id, json.dumps(stored))
    page = Page("population", model=model.id)
    assert page.figures["Refused"] == str(len(refused)) and len(page.app.error) == 1
    assert "Out of date" in page.text and "pages/models.py" in page.links
    for name in ("options", "report"):
        page = Page(name, model=model.id)
        assert len(page.app.error) == 1 and page.links == ["pages/models.py"]


def test_the_tables_stay_while_letters_are_being_written():
    model = applicants.by_chance(holdout=ROWS[:20])
    model.update(actionable=[fx.Action("debt", direction="down")])
    api.new_letters_run(api.open_case(model.id))
    page = Page("population", model=model.id)
    assert page.figures["Refused"] == str((CHANCE[:20] > 0.2).sum()) and page.app.dataframe
    assert "Resume" in [button.label for button in page.app.button]
