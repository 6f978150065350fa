import pytest
from streamlit.testing.v1 import AppTest

import fairexplain as fx
from fairexplain.api.catalog import open_subject
from fairexplain.api.cohorts.cohort import list_cohorts
from fairexplain.api.cohorts.comparison import counterpart_for
from fairexplain.api.cohorts.of_subject import cohort_for, settings_of
from fairexplain.dashboard.text import escape
from tests.cohorts.planted import ASKED, ODD, barred, even, people, twice
from tests.support import ROOT, until


@pytest.fixture(autouse=True)
def _no_navigation(monkeypatch):
    """A page that runs without the app has no other page to link to."""
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)


def opened(script, **selection):
    page = AppTest.from_file(ROOT / "pages" / f"{script}.py", default_timeout=120)
    page.session_state["selection"] = selection
    return shown(page)


def shown(page, view="Groups"):
    page.session_state["cohort-view"] = view
    assert not page.run().exception and not page.error
    return page


@pytest.mark.parametrize(
    ("model", "finding"),
    [
        (twice, "effort on average in the group"),
        (barred, "proved to have no way out"),
        (even, None),
    ],
)
def test_the_page_shows_a_planted_gap_and_no_other(model, finding):
    subject = open_subject(fx.add_model(model, people(30), favorable="yes", sensitive=["group"]))
    cohort_for(subject, settings_of(subject, ASKED)).resume(workers=1)
    page = opened("population", model=subject.key)
    if finding:
        (flag,) = page.warning
        assert finding in flag.value and escape(ODD) in flag.value
    else:
        assert not page.warning
        assert any("No gap between groups" in text.value for text in page.markdown)


def test_a_run_starts_from_the_page_and_candidates_are_compared(loans_study):
    page = opened("population", study=loans_study.id)
    page.multiselect[0].set_value(["duration"])
    next(button for button in page.button if button.label == "Explain everyone").click()
    shown(page)
    (cohort,) = list_cohorts()
    until(lambda: not cohort.progress.is_active)
    assert shown(page).metric[0].value == str((cohort.people["status"] != "already_met").sum())
    assert cohort.people.index.equals(loans_study.rows("validation").index)
    for view in ("What helps", "Does the advice hold?", "People"):
        assert len(shown(page, view).dataframe) == 1

    peer = cohort._record.about["peers"][0]
    counterpart_for(cohort, loans_study, peer).resume(workers=1)
    scores, statuses = (table.value for table in shown(page, "Compare candidates").dataframe)
    listed = loans_study.candidates.loc[[loans_study.recommend(), peer], "balanced_accuracy"]
    assert scores.loc["Balanced accuracy"].tolist() == [f"{score:.1%}" for score in listed]
    assert statuses.shape[1] == 2

    page = opened("report", study=loans_study.id)
    assert "draft" in page.info[0].value and loans_study.looks.empty
    assert "Candidates compared on validation rows" in page.get("iframe")[0].proto.srcdoc


def test_the_explorer_says_whether_advice_holds_and_can_ask_for_that():
    frame = people().assign(savings=lambda rows: rows["savings"].mask(rows.index == 39, 80))
    key = fx.add_model(twice, frame, favorable="yes", sensitive=["group"])
    page = opened("options", model=key, person="0")
    next(m for m in page.multiselect if m.label.startswith("Variables")).set_value(["savings"])

    def advice():
        (cases,) = (table.value for table in shown(page).dataframe if "case" in table.value)
        return " ".join(text.value for text in page.markdown), cases["share"].tolist()

    said, shares = advice()
    assert "to 40" in said and shares == [0]
    next(each for each in page.toggle if each.label == "Only advice that holds").set_value(True)
    said, shares = advice()
    assert "to 60" in said and shares == [1]
