import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.api.cohorts.cohort import list_cohorts
from fairexplain.api.cohorts.comparison import counterpart_for
from fairexplain.dashboard.text import escape
from tests.cohorts.planted import ASKED, ODD, barred, even, people, twice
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
    record = api.open_case(fx.add_model(model, people(30), favorable="yes", sensitive=["group"]))
    api.cohort_for(record, api.run_settings(record.changed(**ASKED))).resume(workers=1)
    page = Page("population", model=record.id)
    if finding:
        (flag,) = page.app.warning
        assert finding in flag.value and escape(ODD) in flag.value
    else:
        assert not page.app.warning
        assert "No gap between groups" in page.text


def test_a_run_starts_from_the_page_and_candidates_are_compared(loans_study):
    page = Page("population", study=loans_study.id)
    page.set("multiselect", "Variables that can change", ["duration"])
    page.click("Explain everyone")
    (cohort,) = list_cohorts()
    until(lambda: not cohort.progress.is_active)
    page.run()
    assert page.figures["Refused"] == str((cohort.people["status"] != "already_met").sum())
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


def test_the_explorer_says_whether_advice_holds_and_can_ask_for_that():
    frame = people().assign(savings=lambda rows: rows["savings"].mask(rows.index == 39, 80))
    key = fx.add_model(twice, frame, favorable="yes", sensitive=["group"])
    page = Page("options", model=key, person="0")
    page.set("multiselect", "Variables that can change", ["savings"])

    def percent_that_holds():
        (cases,) = (table.value for table in page.app.dataframe if "Case" in table.value)
        return cases["Share"].tolist()

    assert "to at least 40" in page.text and percent_that_holds() == [0]
    page.set("toggle", "Only advice that holds", True)
    assert "to at least 60" in page.text and percent_that_holds() == [100]
