"""A second review, from the settings file of the first."""

from playwright.sync_api import expect

import fairexplain as fx
from tests.advice import lender
from tests.fairness.monthly import SCORES, months


def test_next_quarters_files_are_audited_by_the_downloaded_settings(tab):
    policy = {"threshold": 0.4, "favorable_side": "below", "refer": 0.5}
    knockouts = [fx.Knockout("used > 0.95", reason="At the limit")]
    model = fx.wrap(lender.BOOSTER, knockouts=knockouts, **policy)
    roles = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
    rows = lender.ROWS.rename_axis("application")
    first = fx.open_model(fx.add_model(model, rows[:450], **roles))
    first.update(legitimate=["bill"], owner="Model risk", actionable=["bill"])
    tab.open(f"models?model={first.id}")
    settings = tab.download("Download its settings").read_bytes()
    rule = first.rule_in_words
    first.delete()

    tab.open("models")
    tab.upload("Model file", "default.txt", lender.BOOSTER.booster_.model_to_string().encode())
    tab.upload("Its table", "april.csv", rows[450:].drop(columns="sex").to_csv().encode())
    tab.unfold("More files")
    tab.upload("Second table", "people.csv", rows["sex"][490:].to_csv().encode())
    tab.see("It lacks the people of 40 rows")
    tab.upload("Settings file", "settings.json", settings)
    expect(tab.main.get_by_test_id("stMultiSelect").filter(has_text="Actionable")).to_contain_text(
        "bill"
    )
    tab.click("Add the model")
    tab.click("Audit it")
    tab.see("The gap after controls")
    tab.see("(missing)")
    (second,) = map(fx.open_model, fx.list_models())
    assert (second.rule_in_words, second.owner, second.sensitive) == (rule, "Model risk", ("sex",))


def test_a_file_of_scores_is_followed_over_time(tab):
    rows = months([1, 1, 1, 0.7], 1500, seed=0, share=0.5)
    rows["applied"] = rows["applied"].str.replace(r"2024-(..)-15", r"01/\1/2024", regex=True)
    tab.open("upload")
    tab.upload("CSV, text", "scores.csv", rows[:4500].to_csv().encode())
    tab.see("Which date is")
    tab.click("Day first")
    tab.pick("Target", "repaid")
    tab.pick("Favorable outcome", "1")
    tab.click("Audit its scores or decisions")
    tab.see("What should be audited?")
    expect(tab.main.get_by_test_id("stMetric")).to_have_count(0)
    (key,) = fx.list_datasets()
    saved = fx.open_model(key)
    saved.update(sensitive=["group"], **SCORES)
    last = fx.report(saved)
    tab.open(f"audit?dataset={key}&view.tab=%22Soundness%22")
    tab.upload("Later rows", "april.csv", rows[3000:].to_csv().encode())
    tab.click("Add these 3,000 rows")
    tab.click("Skip them")
    tab.see("In 2024-04, the impact ratio")
    assert len(saved.people) == 6000
    expect(tab.main.locator(".st-key-open-model")).not_to_contain_text("4,500")
    tab.go("Report")
    tab.unfold("Set it beside the last report")
    tab.upload("The last report", "last.html", last.encode())
    assert "Newly flagged" in tab.download("Download the report").read_text()
    tab.open(f"audit?dataset={key}&view.tab=%22Soundness%22")
    tab.click("Delete the added rows")
    tab.see("The 1,500 rows that were added go for good")
    assert len(saved.people) == 6000
    tab.click("Delete for good")
    tab.see("It is examined on 4,500 rows")
