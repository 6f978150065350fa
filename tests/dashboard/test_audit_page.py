from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import fairexplain as fx
from fairexplain.api.catalog import store_dataset
from fairexplain.dashboard.text import escape
from tests.support import ROOT

ODD = "*a* <b>$x$</b>"


def opened(**selection):
    page = AppTest.from_file(ROOT / "pages" / "audit.py", default_timeout=120)
    page.session_state["selection"] = selection
    return shown(page)


def shown(page, view="Groups"):
    page.session_state["audit-view"] = view
    with patch("streamlit.page_link"):  # a page alone has no navigation to link into
        assert not page.run().exception
    return page


def figures(page):
    return {metric.label: metric.value for metric in page.metric}


def test_a_candidate_shows_its_listed_scores_and_its_test_scores_once_chosen(loans_study):
    listed = loans_study.candidates.query("blend == 0").iloc[0]
    page = opened(study=loans_study.id, candidate=str(listed["candidate"]))
    assert figures(page)["Consistency"] == f"{listed['consistency']:.2%}"
    assert page.segmented_control[0].options == ["Validation"]

    _, people, variants = shown(page, "Individuals").dataframe
    assert len(people.value) == round(200 * (1 - listed["strict_consistency"]))
    assert variants.value["changed"].any()
    assert len(shown(page, "Calibration").get("plotly_chart")) == 1
    assert len(shown(page, "Proxies").get("plotly_chart")) == 2

    tested = loans_study.choose(listed["candidate"])
    shown(page).segmented_control[0].set_value("test")
    assert figures(shown(page))["Balanced accuracy"] == f"{tested['balanced_accuracy']:.2%}"
    page.toggle[0].set_value(True)
    assert "Consistency of the affected" in figures(shown(page))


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
    page = opened(
        dataset=store_dataset(fx.load(past, target="repaid", favorable=ODD, sensitive=["group"]))
    )
    assert figures(page) == {"Demographic parity gap": "0.00%", "Selection rate": "80.00%"}
    page.selectbox[0].set_value("decided")
    shown(page).selectbox[1].set_value("approved")
    assert figures(shown(page))["Equalized odds gap"] == "50.00%"
    for view in ("Individuals", "Calibration"):
        assert "needs" in shown(page, view).caption[-1].value


def test_a_brought_model_shows_its_decisions_as_text(past):
    def model(rows):
        return np.where(rows["group"] == ODD, ODD, "no")

    key = fx.add_model(model, past, target="repaid", favorable=ODD, sensitive=["group"])
    page = shown(opened(model=key), "Individuals")
    assert figures(page)["Consistency"] == "0.00%"
    assert any(f"The decision is **{escape(ODD)}**" in text.value for text in page.markdown)
