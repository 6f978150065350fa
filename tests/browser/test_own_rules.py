"""Stating a rule, and changing what is stored of a model or a file."""

import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api

READ = ["income", "debt"]
ROLES = {"target": "default", "favorable": 0, "sensitive": ["age"]}


def applicants(count, seed):
    random = np.random.default_rng(seed)
    income, debt = random.integers(20, 90, count), random.integers(0, 40, count)
    chance = 1 / (1 + np.exp(income / 15 - debt / 10))
    return pd.DataFrame(
        {
            "application": [f"APP-{seed}{number:04}" for number in range(count)],
            "income": income,
            "debt": debt,
            "age": random.integers(18, 80, count),
            "default": (random.random(count) < chance) * 1,
        }
    )


ROWS = applicants(300, 1)
MODEL = LogisticRegression().fit(ROWS[READ], ROWS["default"])


def chance_of_default(rows):
    return MODEL.predict_proba(rows[READ])[:, 1]


def as_csv(rows):
    return rows.to_csv(index=False).encode()


def test_a_file_of_scores_keeps_its_groups_and_its_challenger_has_its_own_rule(tab):
    chance = chance_of_default(ROWS)
    points = (850 - 500 * chance + ROWS["age"]).round()
    rows = ROWS.assign(points=points, risk=chance, weight=1 + ROWS["debt"] % 3)
    saved = fx.open_model(fx.add_model(None, rows, **ROLES))
    saved.update(bands={"age": [25, 62]}, reference={"age": 40}, weights="weight")
    names = ("sensitive", "bands", "reference", "weights")
    groups = [getattr(saved, name) for name in names]

    tab.open(f"audit?dataset={saved.id}")
    tab.choose("Scores, with a cut-off")
    tab.state_rule("at most", 780, score="points")
    tab.see("The direction is reversed")
    expect(tab.page.get_by_role("button", name="Start the audit")).to_be_disabled()
    tab.pick("Side of the cut-off", "at least")
    tab.see(f"points is at least 780. It approves {(points >= 780).sum()} of 300 people")
    assert saved.settings.score is None
    tab.click("Start the audit")
    tab.click("Findings", "tab")
    assert saved.rule_in_words == "Approved where points is at least 780."
    assert [getattr(saved, name) for name in names] == groups

    tab.page.set_viewport_size({"width": 1366, "height": 1200})  # a scroll would close a list
    tab.click("Challenger", "tab")
    tab.pick("Challenger", "The column risk")
    panel = tab.main.get_by_role("tabpanel").locator("visible=true")
    tab.pick("Side of the cut-off", "at most", within=panel)
    panel.get_by_label("Cut-off", exact=True).fill("30%")
    tab.page.keyboard.press("Enter")
    tab.see(f"risk is at most 30%. It approves {(chance <= 0.3).sum()} of 300 people")
    tab.click("Keep this rule")
    swaps = fx.compare(saved).swaps
    assert (saved.challenger_threshold, saved.challenger_side) == (0.3, "below")
    assert swaps["swapped_in"].sum() == ((chance <= 0.3) & (points < 780)).sum()
    swapped = tab.download_csv("Download who is swapped")
    assert len(swapped) == ((chance <= 0.3) != (points >= 780)).sum()


def test_the_roles_outlast_a_reading_error_and_another_file(tab):
    def roles():
        review = api.as_review(tab.download("Save the review"))
        return (
            review.target,
            review.favorable,
            review.identifier,
            review.sensitive,
            review.actionable,
        )

    status = np.where(ROWS["default"], "late", np.where(ROWS["age"] % 2, "paid", "settled"))
    rows = ROWS.drop(columns="default").assign(status=status)
    tab.open("upload")
    tab.upload("Excel or Parquet", "book.csv", as_csv(rows))
    tab.shows("Identifier", "application")
    tab.pick("Favorable outcome", "paid")
    tab.pick("Favorable outcome", "settled")
    tab.pick("Actionable columns", "debt")
    tab.unfold("How the file is read")
    tab.fill("Header line", 0)  # no error, but other columns
    tab.fill("Header line", 1)
    tab.fill("Header line", 900)
    expect(tab.main.get_by_test_id("stAlertContentError")).to_be_visible()
    tab.fill("Header line", 1)
    tab.pick("Sensitive columns", "income")  # the click after the form is back
    expected = "status", ("paid", "settled"), "application", ("age", "income"), ("debt",)

    tab.upload("Excel or Parquet", "empty.csv", b"\n")
    expect(tab.main.get_by_test_id("stAlertContentError")).to_be_visible()
    tab.upload("Excel or Parquet", "corrected.csv", as_csv(rows[:200]))
    tab.see("Review corrected.csv")
    for size in range(201, 203):  # the box is emptied and filled in two runs that overlap
        tab.upload("Excel or Parquet", f"first {size}.csv", as_csv(rows[:size]))
        tab.see(f"Review first {size}.csv")
        tab.shows("Target", "status")
    tab.unfold("Columns to drop")
    tab.pick("Missing values", "Fill them in")
    assert roles() == expected


def test_a_stored_rule_is_tried_before_it_is_kept_and_an_empty_box_is_the_models_own(tab):
    model = fx.wrap(MODEL, threshold=0.2, favorable_side="below")
    saved = fx.open_model(fx.add_model(model, ROWS, **ROLES))
    chance = chance_of_default(ROWS)
    tab.open(f"models?model={saved.id}")
    tab.unfold("Change how it decides")
    tab.shows("Score", "the chance of default")
    tab.shows("Cut-off", "20%")
    tab.fill("Cut-off", 0.8)
    tab.see(f"default is at most 80%. It approves {(chance <= 0.8).sum()} of 300 people")
    assert saved.threshold == 0.2
    tab.click("Keep this rule")
    assert saved.threshold == 0.8

    tab.page.set_viewport_size({"width": 1366, "height": 1200})  # a scroll would close a list
    tab.click("Add a knock-out")
    tab.pick("Column", "debt")
    tab.fill("Limit", "35%")
    tab.see("as the table holds it")
    tab.fill("Reason", "Too much *debt*")
    tab.fill("Limit", 35)
    tab.see(f"It refuses {(ROWS['debt'] > 35).sum()} of 300 people")
    tab.fill("Referral band", "70%")
    tab.see("must end above the cut-off")
    tab.fill("Referral band", "85%")
    passes = ROWS["debt"] <= 35
    tab.see(f"refers {(passes & (chance > 0.8) & (chance <= 0.85)).sum()} (")
    tab.click("Keep this rule")
    assert (saved.refer, saved.knockouts) == (0.85, (fx.Knockout("debt > 35", "Too much *debt*"),))
    tab.click("Type the condition")
    tab.shows("Condition", "debt > 35")
    tab.fill("Condition", "age >= 18")
    tab.tick("It is as I mean it")
    tab.see("It approves 0 of 300 people")
    tab.click("Remove")
    tab.fill("Cut-off", "")
    tab.see(f"the model predicts 0. It approves {(chance <= 0.5).sum()} of 300 people")
    tab.click("Keep this rule")
    assert (saved.predict(ROWS) == MODEL.predict(ROWS[READ])).all()

    saved.update(threshold=0.2, favorable_side="above", allow_reversed=True)
    saved.update(allow_reversed=None)
    tab.go("Audit")
    tab.see_without_scrolling("is at least 20%")
    expect(tab.main).not_to_contain_text("favorable_side")
    tab.click("Correct the rule on Your models", "link")
    tab.see("Its direction looks reversed")


def test_a_model_takes_new_rows_and_its_deletion_names_what_depends_on_it(tab):
    model = fx.wrap(MODEL, threshold=0.5, favorable_side="below")
    saved = fx.open_model(fx.add_model(model, ROWS, **ROLES, name="Scorecard"))
    saved.update(actionable=["debt"])
    champion = fx.open_model(fx.add_model(MODEL, ROWS, **ROLES, name="Champion"))
    champion.update(challenger=saved)
    search = fx.alternatives(saved, wait=False)
    search.stop()
    later = applicants(40, 2)

    tab.open(f"models?model={saved.id}")
    tab.unfold("Change its name")
    tab.shows("Identify people by", "application")
    tab.fill("Its name", " ")
    tab.see("A name cannot be empty")
    tab.fill("Its name", "Scorecard 2")
    tab.upload("Other rows", "later.csv", as_csv(later))
    tab.click("Examine it on these 40 rows")
    assert saved.people.index.tolist() == later["application"].tolist()
    tab.click("Go back to the first rows")
    assert (saved.name, len(saved.people)) == ("Scorecard 2", 300)

    tab.unfold("for a new batch")
    tab.upload("New applicants", "week.csv", as_csv(later[["application", *READ]]))
    refused = later["application"][chance_of_default(later) > 0.5].tolist()
    assert tab.download_csv("Download their reason codes")["application"].tolist() == refused
    tab.click("Write their letters")
    with zipfile.ZipFile(tab.download("Download their letters")) as letters:
        assert pd.read_csv(letters.open("index.csv"))["application"].tolist() == refused

    tab.click("Delete")
    tab.see('It is the challenger of "Champion"')
    tab.see("stays, with its own copy")
    tab.tick("Delete its searches for alternatives too")
    tab.click("Delete for good")
    assert saved.id not in fx.list_models() and fx.list_studies() == []
    tab.open(f"audit?model={champion.id}&view.tab=%22Challenger%22")
    tab.see("Search for one")
    expect(tab.main.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_a_table_of_points_is_uploaded_with_its_cut_off(tab):
    card = 'Variable,Bin,Points\nincome,"(-inf, 49.50)",480\nincome,"[49.50, inf)",540\n'
    card += "income,No file,400\nincome,Missing,500\n"
    tab.open("models")
    tab.upload("Model file", "card.csv", card.encode())
    tab.upload("Its table", "rows.csv", as_csv(ROWS))
    tab.pick("Favorable outcome", "0")
    tab.click("The table is in use exactly as it is written")
    tab.state_rule("at least", 530)
    tab.see(f"is at least 530. It approves {(ROWS['income'] > 49).sum()} of 300 people")
    tab.click("Add the model")
    tab.see("Approved where")
    [key] = fx.list_models()
    assert set(fx.open_model(key).model.scores(ROWS)) == {480, 540}
