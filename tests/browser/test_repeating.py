"""A second review, from the settings file of the first."""

import fairexplain as fx
from tests.advice import lender


def test_next_quarters_files_are_audited_by_the_downloaded_settings(tab):
    policy = {"threshold": 0.4, "favorable_side": "below", "refer": 0.5}
    knockouts = [fx.Knockout("used > 0.95", reason="At the limit")]
    model = fx.wrap(lender.BOOSTER, knockouts=knockouts, **policy)
    roles = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
    first = fx.open_model(fx.add_model(model, lender.ROWS[:450], **roles))
    first.update(legitimate=["bill"], owner="Model risk")
    tab.open(f"models?model={first.id}")
    settings = tab.download("Download its settings").read_bytes()
    rule = first.rule_in_words
    first.delete()

    tab.open("models")
    tab.upload("Model file", "default.txt", lender.BOOSTER.booster_.model_to_string().encode())
    tab.upload("Its table", "april.csv", lender.ROWS[450:].to_csv(index=False).encode())
    tab.unfold("Start from the settings of an earlier review")
    tab.upload("Settings file", "settings.json", settings)
    tab.click("Add the model")
    tab.click("Audit it")
    tab.see("The gap after controls")
    (second,) = map(fx.open_model, fx.list_models())
    assert (second.rule_in_words, second.owner, second.sensitive) == (rule, "Model risk", ("sex",))


def test_demographics_are_joined_from_a_second_file(tab):
    rows = lender.ROWS.rename_axis("application").reset_index()
    people = rows[["application", "sex"]][40:]
    tab.open("upload")
    tab.upload("CSV, text", "loans.csv", rows.drop(columns="sex").to_csv(index=False).encode())
    tab.unfold("Join a second table")
    tab.upload("Second table", "people.csv", people.to_csv(index=False).encode())
    tab.see("It lacks the people of 40 rows")
    tab.pick("Favorable outcome", "0")
    tab.click("Audit its past decisions")
    tab.see("(missing)")
