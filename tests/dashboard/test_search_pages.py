import asyncio
import re

import pytest
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import shell
from fairexplain.workspace.store import Workspace
from tests.dashboard.pages import Page
from tests.search.people import applicants
from tests.support import ROOT


def test_a_wrong_choice_is_a_message_and_starts_nothing():
    page = Page("search", dataset="heart")
    page.set("multiselect", "Sensitive attributes", [])
    page.click("Optimize")
    assert "No sensitive attribute is chosen" in page.text
    one_class = fx.Dataset(applicants().frame.assign(result="no"), "x", "result", "no", ("sex",))
    page = Page("search", dataset=api.store_dataset(one_class))
    page.click("Optimize")
    assert "only one class" in page.text
    assert fx.list_studies() == []


def test_the_suggested_proxy_on_adult_is_husband_and_wife():
    page = Page("search", dataset="adult")
    page.set("toggle", "Remove the sensitive columns", True)
    assert page.widget("selectbox", "Proxy").value == "relationship"
    assert set(page.widget("multiselect", "Levels to swap").value) == {"Husband", "Wife"}


def test_a_visitor_can_switch_the_cluster_on_but_name_neither_it_nor_a_path(monkeypatch):
    assert "Run on the cluster" not in [toggle.label for toggle in Page("search").app.toggle]
    monkeypatch.setenv("FAIREXPLAIN_SCHEDULER", "tcp://127.0.0.1:1")
    page = Page("search")
    assert page.widget("toggle", "Run on the cluster").value is False
    assert not page.app.text_input
    assert "has no dataset" in Page("audit", dataset=str(ROOT / "data" / "heart.csv")).text


def test_browsing_the_front_shows_no_test_score_until_a_choice(loans_study):
    page = Page("tradeoffs", study=loans_study.id)
    assert f"candidate {loans_study.recommend()} (recommended)" in page.app.subheader[0].value
    page.set("number_input", "Most accurate with consistency of at least (%)", 50.0)
    best = loans_study.recommend(min_consistency=0.5)
    assert page.app.session_state["selection"]["candidate"] == str(best)
    assert loans_study.looks.empty
    page.click("Choose it and see test scores")
    assert loans_study.looks["candidate"].tolist() == [best]
    page.set("selectbox", "Show", "Blind to sensitive values")
    blind = loans_study.recommend(min_consistency=0.5, blind=True)
    assert page.app.session_state["selection"]["candidate"] == str(blind)


def test_a_filter_that_is_still_set_does_not_displace_the_chosen_candidate(loans_study):
    chosen = loans_study.candidates.query("reads_sensitive").index[0]
    loans_study.choose(chosen)
    page = Page("tradeoffs", study=loans_study.id)
    page.set("selectbox", "Show", "Blind to sensitive values")
    assert page.app.session_state["selection"]["candidate"] != str(chosen)
    page.app.session_state["selection"] = {"study": loans_study.id}  # as when it is opened again
    page.run()
    assert re.search(rf"candidate {chosen}\b", page.app.subheader[0].value)


def test_a_study_takes_identifiers_unknown_outcomes_and_several_favorable_ones():
    loans = fx.load("loans").frame[["duration", "amount", "age", "credit_risk"]]
    status = loans["credit_risk"].astype(str).mask(loans.index % 2 == 0, "closed")
    status = status.mask(loans["credit_risk"] == "bad", "bad").mask(loans.index < 100)
    frame = loans.drop(columns="credit_risk").assign(
        status=status, loan=loans.index.map("L{}".format)
    )
    data = fx.load(
        frame, target="status", favorable=["good", "closed"], sensitive=["age"], identifier="loan"
    )
    page = Page("search", dataset=api.store_dataset(data))
    assert "Share with the outcome good or closed" in page.app.get("plotly_chart")[0].proto.spec
    assert "loan" not in page.widget("multiselect", "Sensitive attributes").options

    study = fx.optimize(data, models=["logistic"], trials=2, floors=(0, 0), workers=1)
    page = Page("tradeoffs", study=study.id)
    page.click("Choose it and see test scores")
    assert api.open_candidate(study).rule_in_words in page.text

    def points(rows):
        return 700 - 5 * rows["duration"]

    key = fx.add_model(fx.wrap(points, threshold=580, favorable_side="above"), data)
    page = Page("tradeoffs", model=key)
    page.set("selectbox", "Study", study.id)
    rows = study.rows("validation").dropna(subset="status")
    recalls = ((points(rows) >= 580) == (rows["status"] != "bad")).groupby(rows["status"] == "bad")
    assert page.figures["Balanced accuracy"] == f"{recalls.mean().mean():.2%}"

    search = fx.alternatives(key, columns=["duration", "amount"], trials=1, workers=1)
    page = Page("alternatives", study=search.id, candidate="0")
    assert api.open_candidate(search, 0).rule_in_words in page.text
    assert not page.app.error


def test_the_dialog_that_deletes_a_study_names_the_model_that_it_challenges(loans_study):
    key = fx.add_model(loans_study.model(0).model, "loans", name="In use")
    fx.open_model(key).update(challenger=loans_study.model(1))
    page = Page("studies")
    page.click("Delete")
    assert 'It is the challenger of "In use"' in page.text


def test_every_view_of_a_short_study_has_its_insight(loans_study):
    page = Page("tradeoffs", study=loans_study.id)
    page.open_tab("What mattered")
    assert "This needs at least 10 finished trials" in page.text
    page.open_tab("Search on?")
    assert "the last 6" in page.text
    page.open_tab("Compare studies")
    models = page.table_with("model")["model"].tolist()
    assert models == ["Logistic regression", "Gradient boosting", "Random forest"]


def test_floors_that_nothing_meets_and_a_stale_link_are_messages(loans_study):
    page = Page("tradeoffs", study=loans_study.id)
    page.set("number_input", "Accuracy floor (%)", 99.0)
    assert "Nothing meets the floors" in page.text
    assert "no candidate 999" in Page("tradeoffs", study=loans_study.id, candidate="999").text
    assert "no study 'gone'" in Page("tradeoffs", study="gone").text


def test_a_study_with_no_model_says_why_and_leads_on(loans_study):
    with Workspace.open().write() as db:
        db.execute("DELETE FROM candidates")
        db.execute("UPDATE trials SET status = 'failed', cost = 'null', log = 'Timed out.'")
    for script in ("audit", "options", "panel", "population", "report"):
        page = Page(script, study=loans_study.id)
        assert "Timed out" in page.text and page.links == ["pages/tradeoffs.py"]
    assert "pages/studies.py" in Page("tradeoffs", study=loans_study.id).links


def test_looking_at_the_search_page_closes_no_model():
    page = Page("search", model="m-1")
    page.set("selectbox", "Dataset", "heart")
    assert page.widget("selectbox", "Dataset").value == "heart"
    assert page.app.session_state["selection"] == {"model": "m-1"}


@pytest.mark.parametrize(
    ("address", "warns"),
    [("127.0.0.1", False), ("::1", False), ("localhost", False), ("0.0.0.0", True), (None, True)],
)
def test_listening_beyond_loopback_prints_a_warning(address, warns, monkeypatch, caplog):
    async def start():
        async with shell.lifespan(None):
            pass

    monkeypatch.setattr(st, "get_option", {"server.address": address}.get)
    asyncio.run(start())
    assert ("has no login" in caplog.text) == warns
