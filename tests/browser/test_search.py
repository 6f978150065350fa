"""From the search form to a candidate, and on to a person's options."""

import re
import time

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import fairexplain as fx
from fairexplain import api
from fairexplain.workspace import jobs
from fairexplain.workspace.store import Workspace
from tests.alternatives.planted import READ, ROLES, borrowers, champion
from tests.browser.driver import points_of
from tests.support import until


def models_of(tab):
    return tab.page.get_by_test_id("stMultiSelect").filter(has_text="Models")


def crowd_the_knee(study):
    """Put dominated candidates under all of its star."""
    copy = """INSERT INTO candidates (study, number, trial, threshold, blend, scores)
        SELECT study, (SELECT count(*) FROM candidates), trial, threshold, blend,
            json_set(scores, '$.balanced_accuracy', json_extract(scores, '$.balanced_accuracy') - ?)
        FROM candidates WHERE number = ?"""
    knee = study.recommend()
    with Workspace.open().write() as db:
        db.executemany(copy, [(less / 2000, knee) for less in range(8)])


def test_the_form_keeps_its_entries_and_refuses_a_wrong_one(tab):
    tab.open()
    for text in ("Search now", "Bring your data", "Explore now", "Bring your model"):
        tab.see_without_scrolling(text)
    assert (
        tab.main.locator("img").evaluate_all("all => all.filter(i => i.naturalWidth).length") == 2
    )
    tab.click("See the data first")
    for name in ("loans", "heart"):
        tab.pick("Dataset", name)
        tab.see(f"{len(fx.load(name).frame):,} people")
        tab.shows("Dataset", f"{name} (example)")
    tab.see_without_scrolling("Optimize")

    tab.field("Seconds in all").fill("5")
    tab.page.get_by_role("button", name="Optimize").click()
    tab.see('"Seconds in all" must be at least 10')
    tab.settle()
    tab.click("Optimize")
    tab.see("Nothing was done")
    assert fx.list_studies() == []

    entries = {"Seconds in all": "25", "Seed": "7", "Workers": "1"}
    tab.pick("Models", "SenSeI")
    tab.see("it gets few trials")
    tab.unfold("Expert settings")
    for label, value in entries.items():
        tab.fill(label, value)
    tab.go("Studies")
    tab.reload()
    tab.go("Search")
    tab.unfold("Expert settings")
    for label, value in entries.items():
        tab.shows(label, value)
    expect(models_of(tab)).to_contain_text("SenSeI")

    tab.pick("Search space", "As in the paper")
    expect(models_of(tab)).to_contain_text(re.compile("Random forest.*MLP"))
    expect(models_of(tab)).not_to_contain_text("Logistic")
    tab.pick("Second objective", "equalized odds")
    tab.pick("Sensitive attributes", fx.load("heart").codebook.label("FastingBS"))
    tab.fill("Accuracy floor", 61)
    tab.fill("Fairness floor", 72)
    tab.click("Optimize")
    (study,) = fx.list_studies()
    try:
        assert (study.spec.seed, study.spec.seconds, study.data.name) == (7, 25, "heart")
        expect(tab.main.locator("th", has_text="Equalized odds gap")).to_be_attached()
    finally:
        study.stop()

    # The study has its own copy of the data, and opening it must not swap the form's.
    tab.go("Studies")
    tab.click("Open")
    tab.go("Search")
    tab.unfold("Expert settings")
    tab.shows("Dataset", "heart (example)")
    tab.shows("Accuracy floor", "61")
    tab.click("Optimize")
    again = next(each for each in fx.list_studies() if each.id != study.id)
    again.stop()
    assert again.spec == study.spec
    assert (again.spec.sensitive[-1], again.spec.floors) == ("FastingBS", (0.61, 0.72))


def test_from_a_click_on_the_front_to_a_way_out(loans_study, tab):
    crowd_the_knee(loans_study)
    page, study, candidates = tab.page, loans_study, loans_study.candidates
    tab.open(f"tradeoffs?study={study.id}")
    x, y, last = points_of(page, "Combined front")[-1]
    chart = page.locator(".st-key-front .js-plotly-plot").element_handle()
    page.mouse.click(x, y)
    page.mouse.move(0, 0)  # the tooltip names the candidate too
    for text in (f"candidate {last}", f"{candidates['balanced_accuracy'].max():.2%}", "Choose it"):
        tab.see_without_scrolling(text)
    tab.settle()
    assert chart.evaluate("chart => chart.isConnected"), "the click has replaced the chart"
    assert points_of(page, "Selected") == [pytest.approx([x, y, last], abs=0.5)]
    ((x, y, knee),) = points_of(page, "Recommended")
    tab.pick("Select one of them", f"candidate {knee}")  # as when the chart was first drawn
    assert points_of(page, "Selected")[0][2] == knee
    page.locator("h1").scroll_into_view_if_needed()
    with tab.causing_a_run():
        page.mouse.click(*points_of(page, "Combined front")[-1][:2])
    page.mouse.move(x - 3, y)
    expect(page.locator(".hovertext")).to_contain_text(f"candidate {knee}")
    page.mouse.click(x - 3, y)
    tab.see(f"candidate {knee} (recommended)")

    tab.settle()
    tab.pick("Show", "Unblended")
    tab.reload()
    tab.shows("Show", "Unblended")
    listed = tab.download_csv("Download every candidate").set_index("candidate")
    chosen = int(tab.selection["candidate"])
    assert listed.index.tolist() == candidates.index.tolist()
    assert listed.loc[chosen, "blend"] == 0 < listed["blend"].max()
    tab.see(f"candidate {chosen} (recommended)")

    tab.click("Choose it and see test scores")
    tab.see("Looks at the test rows recorded in this study: 1")
    model, test = study.model(chosen), study.rows("test")
    scores = tab.download_csv("Download the scores").set_index("Measure")["Test"]
    assert scores["Accuracy"] == pytest.approx((model.predict(test) == test["credit_risk"]).mean())

    tab.go("Options")
    tab.see("Decision: bad")
    page.get_by_text("Find a person").click()
    tab.see("the nearest misses first")
    tab.settle()
    with tab.causing_a_run():
        page.get_by_test_id("stDataFrame").first.click(position={"x": 100, "y": 85}, delay=100)
    refused = test[model.predict(test) == "bad"]
    person = refused.iloc[[np.argsort(-model.predict_proba(refused)[:, 1], kind="stable")[1]]]
    tab.see(f"Person {person.index[0]}")
    tab.reload()
    tab.pick("Variables that can change", "guarantor")
    tab.see(f"Person {person.index[0]}")

    options = tab.download_csv("Download the options")
    dtypes = test.dtypes.drop("credit_risk")
    rows = options[dtypes.index].astype(str).astype(dtypes)  # as text first: "1" is a label
    assert "other_debtors distance" in options
    assert set(model.predict(rows)) == {"good"}
    frozen = [name for name in rows if f"{name} distance" not in options]
    pd.testing.assert_frame_equal(
        rows[frozen].drop_duplicates(), person[frozen].reset_index(drop=True)
    )


def test_a_click_counts_although_a_running_search_replaces_the_chart_under_it(loans_study, tab):
    page, study, workspace = tab.page, loans_study, Workspace.open()
    with workspace.write() as db:  # this process stands in for the search
        job = api.Executor().job(db, "search", study.id, background=False)
        jobs.update(db, job.id, state="running", heartbeat=time.time() + 3600)
    tab.open(f"tradeoffs?study={study.id}")
    (_, _, first), *_, (x, y, last) = points_of(page, "Combined front")
    page.mouse.click(x, y)
    until(lambda: tab.selection.get("candidate") == str(last))
    tab.settle()

    points = page.locator(".st-key-front .scatterlayer .point")
    x, y = next((x, y) for x, y, number in points_of(page, "Combined front") if number == first)
    drawn = points.count()
    page.mouse.move(x, y)
    page.mouse.down()
    crowd_the_knee(study)
    until(lambda: points.count() > drawn)
    page.mouse.up()
    until(lambda: tab.selection["candidate"] == str(first))


def test_an_alternative_that_the_test_rows_do_not_bear_out_is_said_to_be_unconfirmed(tab):
    rows = borrowers(1500).assign(day=np.arange(1500) // 10)
    rows.loc[(rows["day"] >= 120) & (rows["sex"] == "f"), "store spend"] += 12  # the gap closes
    key = fx.add_model(champion(rows, READ), rows, sensitive="sex", training_rows=False, **ROLES)
    search = fx.alternatives(key, trials=1, tolerance=0.05, split_time="day", workers=1)
    tab.open(f"alternatives?model={key}")
    tab.see_without_scrolling("confirm it on the test rows")
    tab.click("Choose it and see test scores")
    assert search.confirmation().loc["impact_ratio", "low"] < 0
    tab.see(re.compile("Not confirmed"))
    tab.see(f"The test rows do not confirm the gain of candidate {search.choice}")
    expect(tab.main).not_to_contain_text(re.compile("Found|confirm it"))
    assert "confirm it" not in search.recommendation


def test_a_choice_outlasts_a_filter_and_a_search_says_when_it_is_out_of_date(loans_study, tab):
    study, rows = loans_study, borrowers(2000)
    key = fx.add_model(champion(rows, READ), rows, name="In use", sensitive="age", **ROLES)
    saved = fx.open_model(key)
    search = fx.alternatives(saved, trials=1, tilt=False, workers=1)
    advised = study.recommend(min_consistency=0.5)
    chosen = next(n for n in study.candidates.query("on_model_front").index[::-1] if n != advised)

    def switch_to(name):
        tab.main.get_by_test_id("stMenuButton").get_by_role("button").first.click()
        tab.page.get_by_role("menuitem", name=name).last.click()
        tab.settle()

    tab.open(f"tradeoffs?study={study.id}")
    tab.fill("Most accurate with consistency", 50)
    assert tab.selection["candidate"] == str(advised)
    tab.pick("Select one of them", f"candidate {chosen}")
    tab.click("Choose it and see test scores")
    switch_to(search.name)
    tab.see("Back to the champion")
    switch_to(f"Search: {study.name}")
    tab.go("Trade-offs")
    tab.shows("Most accurate with consistency", "50")
    expect(tab.main.locator("h3").first).to_contain_text(re.compile(rf"candidate {chosen}\b"))
    tab.go("Report")
    assert tab.selection["candidate"] == str(chosen)

    tab.open(f"alternatives?model={key}")
    chart, stale = tab.main.locator(".st-key-front"), tab.main.get_by_text("Out of date")
    expect(chart).to_be_visible()
    expect(stale).to_have_count(0)
    tab.unfold("New search")
    tab.unfold("Groups")
    tab.fill("Bands of age begin at", "25 62")
    expect(stale).to_contain_text("the bands")
    expect(chart).to_have_count(0)
    tab.main.get_by_text("Show its earlier results").click()
    tab.see("as it was when this search began")
    tab.shows("Bands of age begin at", "25 62")
