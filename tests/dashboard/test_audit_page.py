import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from tests.awkward import ODD
from tests.dashboard.pages import Page


def test_a_candidate_shows_its_listed_scores_and_its_test_scores_once_chosen(loans_study):
    listed = loans_study.candidates.query("blend == 0").iloc[0]
    page = Page("audit", study=loans_study.id, candidate=str(listed["candidate"]))
    assert page.figures["Consistency"] == f"{listed['consistency']:.2%}"
    assert page.widget("segmented_control", "Rows").options == ["Validation"]

    attributes, *_, people, variants = page.open_tab("Individuals").dataframe
    assert attributes.value["consistency"].iloc[-1] == pytest.approx(100 * listed["consistency"])
    # Those who change at any value are more than those who change at the values tried.
    assert len(people.value) > round(200 * (1 - listed["strict_consistency"]))
    assert variants.value["changed"].any()
    assert len(page.open_tab("Soundness").get("plotly_chart")) == 1
    assert len(page.open_tab("Proxies").get("plotly_chart")) == 2

    tested = loans_study.choose(listed["candidate"])
    page.open_tab("Groups")
    page.set("segmented_control", "Rows", "test")
    assert page.figures["Balanced accuracy"] == f"{tested['balanced_accuracy']:.2%}"
    page.set("toggle", "Swap a proxy", True)
    assert "Consistency of the affected" in page.figures


@pytest.fixture
def past():
    return pd.DataFrame(
        {
            "group": [ODD, ">50K"] * 50,
            "decided": ["approved", "refused", "approved", "approved"] * 25,
            "repaid": [ODD] * 80 + ["no"] * 20,
        }
    )


def test_past_decisions_are_audited_against_the_outcomes(past):
    data = fx.load(past, target="repaid", favorable=ODD, sensitive=["group"])
    page = Page("audit", dataset=api.store_dataset(data))
    page.set("radio", "What should be audited?", "Past decisions")
    page.set("selectbox", "Past decisions", "decided")
    page.set("selectbox", "Favorable decision", "approved")
    assert 'Approved where decided is "approved". It approves 75 of 100 people' in page.text
    page.click("Start the audit")
    assert page.figures["Demographic parity gap"] == "50.00%"
    for view in ("Individuals", "Soundness", "Drivers"):
        page.open_tab(view)
        assert " need" in "".join(each.value for each in page.app.markdown)


def test_past_decisions_get_a_report(past):
    data = fx.load(past, target="decided", favorable="approved", sensitive=["group"])
    key = api.store_dataset(data)
    fx.open_model(key).update(decision="decided")
    report = Page("report", dataset=key).app.get("iframe")[0].proto.srcdoc
    assert "demographic parity gap 50.0%" in report
    assert "<h2>Recourse" not in report


def test_a_brought_model_shows_its_decisions_as_text(past):
    def model(rows):
        return np.where(rows["group"] == ODD, ODD, "no")

    key = fx.add_model(model, past, target="repaid", favorable=ODD, sensitive=["group"])
    page = Page("audit", model=key)
    said = [text.value for text in page.open_tab("Individuals").markdown]
    assert page.figures["Consistency"] == "0.00%"
    assert any(r"The decision is **\*a\* \<b\>\$x\$\<\/b\>**" in text for text in said)
