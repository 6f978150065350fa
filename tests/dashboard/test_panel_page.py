import numpy as np
import pytest

from fairexplain import api
from fairexplain.api.panel import make_panel
from fairexplain.datasets.loading import load
from tests.awkward import VARIABLES, awkward
from tests.dashboard import applicants
from tests.dashboard.applicants import READ, REFUSED, ROWS
from tests.dashboard.pages import Page

TABS = {"Option": "All options", "Set": "Each model's set", "Model": "How the models compare"}


def table(page, index_name):
    page.open_tab(TABS[index_name])
    return page.table(index_name)


def test_one_click_trains_regressors_and_their_joint_set_satisfies_them_all():
    page = Page("panel", dataset="wages")
    page.click("Train the four models")
    assert "only approximate" in page.text
    assert "r2" in table(page, "Model")

    panel = make_panel(load("wages"))
    person = panel.people.loc[[int(page.app.session_state["selection"]["person"])]]
    names = {"education (years)": "education", "union membership": "union"}
    joint = table(page, "Option").drop(index="Now").rename(columns=names)
    assert len(joint) == table(page, "Set").loc["Joint set", "Options"] > 0
    for _, option in joint.drop(columns=["Effort", "Changes"]).iterrows():
        row = person.assign(**option.dropna())
        least = min(model.predict(row)[0] for model in panel.models.values())
        assert least >= page.widget("number_input", "At least").value

    page.set("selectbox", "Set to show", "Sieved union")
    assert table(page, "Option")["Found by"].dropna().str.contains("Linear|forest|network").all()


def test_models_that_get_the_person_wrong_are_set_aside_unless_that_is_switched_off():
    data = load(awkward()[0], target="pay", favorable=">50K")
    panel = make_panel(data)
    wrong = panel.predictions.ne(panel.people["pay"].astype(str), axis=0)
    refused = wrong[panel.people["pay"] == "<=50K"]
    person = refused.index[refused.any(axis=1) & ~refused.all(axis=1)][0]
    page = Page("panel", dataset=api.store_dataset(data), person=str(person))
    page.click("Train the four models")
    assert table(page, "Model")["accuracy"].tolist() == pytest.approx(
        (100 - 100 * wrong.mean()).tolist()
    )
    assert "Choose at least one variable" in page.text

    page.set("multiselect", "Variables that can change", VARIABLES)
    aside = wrong.columns[wrong.loc[person]]
    assert f"accepted by {len(aside)} of 4 models" in page.text
    assert all(f"{name} is set aside" in page.text for name in aside)
    assert table(page, "Set").index.intersection(aside).empty
    page.set("toggle", "Set aside the models that get the recorded outcome wrong", False)
    assert "is set aside" not in page.text and len(table(page, "Set")) == 6


def test_a_patient_is_never_told_how_to_fall_ill_or_to_grow_younger():
    panel = make_panel(load("heart"))
    missed = (panel.predictions == 0).all(axis=1) & (panel.people["HeartDisease"] == 1)
    page = Page("panel", dataset="heart", person=str(missed.idxmax()))
    page.click("Train the four models")
    assert "All 4 models get this person's recorded outcome wrong" in page.text
    assert "Raise" not in page.text
    assert "Age" not in page.widget("multiselect", "Variables that can change").options


def test_candidates_serve_as_the_panel_with_their_validation_scores(loans_study):
    page = Page("panel", study=loans_study.id)
    page.set("segmented_control", "Panel", "Candidates of this study")
    chosen = loans_study.candidates.loc[page.widget("multiselect", "Candidates").value]
    assert np.allclose(table(page, "Model")["accuracy"], 100 * chosen["accuracy"])
    assert "only approximate" not in page.text
    assert len(table(page, "Set")) == len(chosen) + 2
    page.set("multiselect", "Candidates", [0])
    assert "two or more models" in page.text


@pytest.mark.parametrize("saved", [applicants.by_points, applicants.by_grade])
def test_a_panel_aims_at_the_favorable_outcome_whatever_the_models_labels(saved):
    page = Page("panel", model=saved().id, person=str(REFUSED))
    page.click("Train the four models")
    assert f"**Person {ROWS['application'][REFUSED]}**" in page.text and not page.app.error
    joint = table(page, "Option").reindex(columns=READ)
    assert len(joint) > 1 and (joint["debt"].iloc[1:].dropna() < joint["debt"].iloc[0]).all()
    assert table(page, "Model")["accuracy"].min() > 60


def test_with_no_model_the_held_out_people_keep_their_identifiers_and_rows():
    rows = ROWS[::-1].reset_index(drop=True)
    data = load(rows, target="default", favorable=0, identifier="application")
    page = Page("panel", dataset=api.store_dataset(data))
    page.click("Train the four models")
    page.set("toggle", "Find a person", True)
    listed = page.table("application")
    assert listed["debt"].tolist() == data.frame.loc[listed.index, "debt"].tolist()
    row = int(page.app.session_state["selection"]["person"])
    assert rows["application"][row] == listed.index[0]
    assert f"**Person {listed.index[0]}**" in page.text
