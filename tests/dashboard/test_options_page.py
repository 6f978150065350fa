import json
import re

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import fairexplain as fx
from fairexplain.dashboard.text import escape
from fairexplain.workspace import settings
from fairexplain.workspace.store import Workspace
from tests.advice import lender
from tests.awkward import ODD, TAG, VARIABLES, awkward
from tests.dashboard import applicants
from tests.dashboard.applicants import CHANCE, READ, REFUSED, ROWS
from tests.dashboard.pages import Page

FRAME, MODEL = awkward()


@pytest.fixture
def brought():
    return fx.add_model(MODEL, FRAME, target="pay", favorable=">50K", sensitive=["sex"])


@pytest.fixture
def page(brought):
    page = Page("options", model=brought, person="0")
    page.set("multiselect", "Variables that can change", VARIABLES)
    return page


def options(page):
    return page.table("Option").drop(index="Now")


def test_a_refused_person_has_options_on_arrival(loans_study):
    page = Page("options", study=loans_study.id)
    model, people = loans_study.model(), loans_study.rows("validation")
    chance = pd.Series(model.predict_proba(people)[:, 1], people.index)
    refused = chance[model.predict(people) == "bad"].sort_values(ascending=False, kind="stable")
    first, second = refused.index[len(refused) // 4 :][:2]
    assert page.app.session_state["selection"]["person"] == str(first)
    assert len(options(page)) > 0
    assert "promises nothing" in page.text
    assert page.links == ["pages/population.py", "pages/panel.py"]
    page.click("Next")
    assert f"**Person {second}**" in page.text


def test_a_near_miss_does_not_read_as_a_pass():
    chance = MODEL.predict_proba(FRAME.iloc[[1]])[0, 1]
    cut = fx.wrap(MODEL, favorable=">50K", threshold=chance + 2e-5)
    page = Page("options", model=fx.add_model(cut, FRAME, target="pay"), person="1")
    has, needs = re.search(r"is ([\d.]+)%; approved at ([\d.]+)% or more", page.text).groups()
    assert float(has) < float(needs)


def test_what_is_missing_gets_a_message(brought):
    assert "pages/panel.py" in Page("options", dataset="wages").links
    page = Page("options", model=brought, person="9999")
    assert "There is no person 9999" in page.text
    assert "Choose at least one variable" in page.text
    assert "The most adverse reasons" in page.text  # reasons need no actions


def test_labels_stay_text_in_sentences_and_every_view(page):
    assert any(escape(f'{TAG} to "{ODD}"') in each.value for each in page.app.markdown)
    assert ODD in options(page)[TAG].tolist()
    assert ODD in page.widget("select_slider", TAG).options
    page.set("segmented_control", "View", 3)
    for view in ("Projections", "Parallel coordinates"):
        page.set("segmented_control", "Draw them as", view)
        assert len(page.app.get("plotly_chart")) == 2
    page.set("multiselect", "Axes", ["grade"])
    assert "needs 2 or more axes" in page.text


def test_costs_rank_again_without_a_search_unless_they_are_the_distance(page, monkeypatch):
    searches, explain = [], fx.explain

    def note(case, *given, **keywords):
        searches.append(case)
        return explain(case, *given, **keywords)

    monkeypatch.setattr(fx, "explain", note)
    before = options(page)
    dearest = before[VARIABLES].iloc[0].first_valid_index()
    page.open_settings("Costs")
    page.set("select_slider", dearest, 10.0, nth=1)
    assert options(page).index[0] != before.index[0]
    assert (sorted(options(page).index), searches) == (sorted(before.index), [])

    least = options(page).iloc[0, 0]
    page.open_settings("Method")
    page.set("selectbox", "Distance", "weighted")
    assert searches[0].settings.costs[dearest] == 10
    assert options(page).iloc[:, 0].tolist() == pytest.approx([least] * len(options(page)))


def test_limits_rules_and_the_cap_bind_every_option(page):
    page.open_settings("Method")
    page.set("multiselect", "Extra objectives", ["gower"])
    page.open_settings("Limits and rules")
    page.set("multiselect", "Allowed categories", ["plain", ">50K"])
    page.set("number_input", "Step", 4.0)
    assert ODD not in options(page).to_numpy()
    assert (options(page)["Effort"].dropna() % 4 == 0).all()
    assert options(page)["Distance from the data"].between(0, 1).all()

    def is_broken():
        return (options(page)["grade"].notna() & options(page)["owner"].isna()).any()

    assert is_broken()
    page.set("segmented_control", "New rule between variables", "One moves another")
    for label, value in (("If", "grade"), ("then", "owner"), ("follows", "any")):
        page.set("selectbox", label, value)
    page.click("Add the rule")
    assert not is_broken()
    page.click("Remove")
    page.set("number_input", "Most changes in one option", 2)
    assert is_broken()
    assert options(page)["Changes"].max() == 2

    page.set("number_input", "Step", -1.0)
    assert "step of 'Effort' must be a number above 0" in page.text


def test_no_way_says_how_near_and_what_would_open_one(page):
    page.set("multiselect", "Variables that can change", ["owner"])
    assert "No way, by proof" in page.text
    assert 'Change owner from "False" to "True".' in page.text
    assert "Let Effort change too." in page.text
    page.open_settings("Limits and rules")
    page.set("toggle", "Free the sensitive attributes", True)
    assert "probe the model for bias" in page.text
    assert page.widget("button", "Download the letter").disabled


def test_an_edit_moves_the_decision_and_can_be_undone(page):
    page.set("toggle", "Edit values", True)
    page.set("number_input", "Effort", 40.0)
    chance = MODEL.predict_proba(FRAME.iloc[[0]].assign(Effort=40.0))[0, 1]
    assert f"desired outcome: {chance:.1%}. Before the edits: <=50K" in page.text
    assert "Nothing to change" in page.text
    page.click("Undo the edits")
    assert "Decision: <=50K" in page.text
    page.click("Type one in")
    assert "A new person" in page.text
    typical = page.widget("number_input", "Effort")
    assert typical.value == FRAME["Effort"].quantile(0.5, "lower") and "assumed" in typical.label
    page.set("number_input", "Effort", -12.0)
    assert "Effort is -12, and in the data it runs from" in page.text
    assert "assumed" not in page.widget("number_input", "Effort").label


def test_the_table_of_people_filters(page):
    page.set("toggle", "Find a person", True)
    page.set("segmented_control", "Show", "Refused")
    page.set("multiselect", "Filter by", ["owner", "Effort"])
    page.set("multiselect", "owner", [True])
    page.set("number_input", "Effort from", 5.0)
    wanted = FRAME[FRAME["owner"] & (FRAME["Effort"] >= 5) & (MODEL.predict(FRAME) == "<=50K")]
    assert sorted(page.table("Person").index) == wanted.index.tolist()
    page.set("text_input", "Go to person", "7")
    assert "**Person 7**" in page.text


def test_a_regressor_is_asked_for_an_interval():
    frame = fx.load("wages").frame[["education", "experience", "wage"]]
    model = LinearRegression().fit(frame[["education", "experience"]], frame["wage"])
    page = Page("options", model=fx.add_model(model, frame, target="wage"))
    page.set("multiselect", "Variables that can change", ["education", "experience"])
    page.set("number_input", "At least", 12.0)
    page.set("number_input", "At most", 12.5)
    rows = page.table("Option")[["education", "experience"]]
    predicted = model.predict(rows.fillna(rows.loc["Now"]).drop(index="Now"))
    assert predicted.min() >= 12
    assert predicted.max() <= 12.5
    page.set("number_input", "At most", 3.0)
    assert "A desired interval is" in page.text


def test_people_go_by_their_identifier_and_the_address_by_their_row():
    page = Page("options", model=applicants.by_chance().id, person=str(REFUSED))
    assert f"**Person {ROWS['application'][REFUSED]}**" in page.text
    assert f"The chance of default is {CHANCE[REFUSED]:.1%}; approved at 20% or less." in page.text

    page.set("toggle", "Find a person", True)
    assert sorted(page.table("application").index) == ROWS["application"].tolist()
    page.set("text_input", "Go to person", " APP-70021 ")
    assert "**Person APP-70021**" in page.text
    assert page.app.session_state["selection"]["person"] == "3"
    page.set("text_input", "Go to person", "3")
    assert 'Nobody here has "3" as their application' in page.text
    assert "**Person APP-70021**" in page.text


def test_an_identifier_may_be_a_number_and_may_repeat():
    rows = ROWS.assign(application=[500 - k // 2 for k in range(len(ROWS))])
    page = Page("options", model=applicants.by_chance(rows, identifier="application").id)
    refused = sorted(ROWS.index[CHANCE > 0.2], key=lambda row: CHANCE[row])
    for row in refused[len(refused) // 4 :][:2]:
        assert page.app.session_state["selection"]["person"] == str(row)
        assert f"**Person {500 - row // 2}**" in page.text
        page.click("Next")
    page.set("toggle", "Find a person", True)
    page.set("text_input", "Go to person", "499")
    assert "2 people have this application" in page.text
    assert sorted(page.table("application")["debt"]) == sorted(rows["debt"][[2, 3]])


def changed(page):
    """The refused person with each option's changes."""
    return options(page).reindex(columns=READ).fillna(ROWS.loc[REFUSED, READ].to_dict())


def test_a_model_of_points_is_stated_in_points():
    page = Page("options", model=applicants.by_points().id, person=str(REFUSED))
    score = applicants.points(ROWS)[REFUSED]
    assert f"The model's score is {score}; approved at 530 or more." in page.text
    assert "Decision: refused" in page.text
    assert sorted(page.widget("selectbox", "Desired outcome").options) == ["approved", "refused"]
    assert applicants.points(changed(page)).between(530, 535).all() and len(options(page))


def test_any_of_several_favorable_outcomes_is_desired_until_one_is_picked():
    saved = applicants.by_grade()
    page = Page("options", model=saved.id, person=str(REFUSED))
    assert page.widget("selectbox", "Desired outcome").options[0] == "early or on time"
    assert set(applicants.GRADES.predict(changed(page))) == {"on time"}
    page.set("selectbox", "Desired outcome", "early")
    assert set(applicants.GRADES.predict(changed(page))) == {"early"}
    assert saved.desired == "early" and "It states the real decision" in page.text
    page.widget("selectbox", "Desired outcome").select_index(0)
    page.run()
    assert saved.desired is None


def test_the_reasons_are_for_the_real_decision_whatever_is_explored():
    page = Page("options", model=applicants.by_chance().id, person=str(REFUSED))
    page.open_tab("Why this decision")
    reasons = page.table_with("contribution")
    page.set("selectbox", "Desired outcome", 1)
    assert "Nothing to change" in page.text and page.table_with("contribution").equals(reasons)


def test_a_stored_label_in_place_of_an_outcome_can_be_corrected():
    saved = applicants.by_chance()
    with Workspace.open().write() as db:
        stored = json.loads(settings.get(db, saved.id)) | {"desired": "default 0"}
        settings.put(db, saved.id, json.dumps(stored))
    page = Page("options", model=saved.id, person=str(REFUSED))
    assert 'The desired outcome is stored as "default 0"' in page.text
    page.set("selectbox", "Desired outcome", 0)
    assert saved.desired is None and len(options(page)) and not page.app.error


def test_proposed_directions_are_stored_only_by_their_button(page, brought):
    assert "Letters give the reasons alone" in page.text
    assert not page.widget("button", "Download the letter").disabled
    assert fx.open_model(brought).actionable == tuple(map(fx.Action, VARIABLES))
    page.click("Confirm these")
    stored = {action.name: action for action in fx.open_model(brought).actionable}
    assert (stored["Effort"].direction, stored["owner"].allowed) == ("up", (True,))
    assert "What would change it" in fx.letter(brought, FRAME.iloc[0])


def test_a_template_and_a_reasons_texts_are_edited_on_the_page():
    saved = lender.saved(holdout=lender.REFUSED.head(2))
    page = Page("options", model=saved.id)
    page.set("text_area", "Template of a refusal", "We must decline.")
    assert "The template has no {reasons}" in page.text and saved.template == ""
    page.set("text_area", "Template of a refusal", "We must decline.\n{reasons}")

    page.open_settings("What the columns mean")
    page.widget("text_input", "Where").set_value("bill >= 0")
    page.widget("text_input", "Text for these people").set_value("You owe {bill}")
    page.click("Add the text")
    person = lender.REFUSED.iloc[0]
    text = lender.text_of(fx.letter(saved, person))
    assert "We must decline." in text and f"You owe {person['bill']:,}" in text


def test_the_variables_stay_above_the_map_until_the_next_person(page):
    def is_above():
        kinds = [each.type for each in page.app.main]
        return kinds.index("multiselect") < kinds.index("plotly_chart")

    assert is_above()
    page.click("Next")
    assert not is_above()
