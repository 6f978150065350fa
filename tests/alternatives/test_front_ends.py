"""The command and the page."""

import lightgbm

import fairexplain as fx
from fairexplain.cli import main
from fairexplain.workspace.store import Workspace
from tests.alternatives.planted import READ, borrowers
from tests.dashboard.pages import Page


def run(capsys, *words):
    try:
        main([*map(str, words)])
    except SystemExit as end:
        return end.code, " ".join(capsys.readouterr())


def test_the_command_goes_from_a_boosters_file_to_a_confirmed_alternative(capsys, tmp_path):
    rows = borrowers(4000).rename(columns={READ[1]: "debts"})
    rows.to_csv(data := tmp_path / "rows.csv", index=False)
    learned = lightgbm.Dataset(rows[["debts", READ[2]]], rows["default"])
    lightgbm.train({"objective": "binary", "verbose": -1}, learned, 10).save_model(tmp_path / "m")
    model = ["--model", tmp_path / "m", "--threshold", 0.7, "--favorable-decision", 0]
    roles = ["--target", "default", "--favorable", 0, "--sensitive", "sex", "--sensitive", "age"]
    policy = ["--bands", "age=25, 62", "--reference", "sex=m", "--trials", 2]
    columns = [word for name in ("income", "debts", READ[2]) for word in ("--column", name)]
    code, said = run(capsys, "alternatives", data, *model, *roles, *policy, *columns)
    (study,) = fx.list_studies()
    assert (code, study.spec.bands) == (0, {"age": (25, 62)})
    assert "The champion was refitted" in said
    assert not study.candidates["trained_with_sensitive"].any()
    assert f"Found. Candidate {study.recommend()}" in said
    assert "The gain is confirmed" in run(capsys, "alternatives", study.id, "--choose", "Why")[1]
    assert study.looks["reason"].tolist() == ["Why"]
    run(capsys, "export", study.id, tmp_path / "better.txt", "--candidate", study.choice)
    assert lightgbm.Booster(model_file=tmp_path / "better.txt").num_feature() == 2
    assert "takes only --tolerance" in run(capsys, "alternatives", study.id, "--seed", 3)[1]


def test_the_page_leads_from_the_champion_to_a_recorded_choice(study):
    page = Page("alternatives", model=study.spec.champion.id)
    assert f"Candidate {study.recommend()} raises the lowest impact ratio" in page.text
    assert page.figures["AUC"] == f"{study.candidates['auc'][study.recommend()]:.3f}"
    assert "none was used in its training" in page.text
    page.set("number_input", "Tolerance (AUC)", 0.02)
    page.click("Choose it and see test scores")
    assert (study.spec.tolerance, study.choice) == (0.02, study.recommend())
    assert "The gain is confirmed" in page.text
    assert study.finding().summary in Page("tradeoffs", study=study.id).text
    page = Page("alternatives", study=study.id)
    page.click("Back to the champion")
    assert page.app.session_state["selection"]["model"] == study.spec.champion.id
    assert not page.widget("toggle", "Allow the sensitive attributes in training").value
    page.set("radio", "Was the model fitted on these rows?", "No")
    assert fx.open_model(study.spec.champion.id).training_rows is False
    page.set("multiselect", "Sensitive attributes", ["age"])
    page.set("text_input", "Bands of age begin at", "25 62")
    assert page.widget("selectbox", "Reference group of age").options[1] == "25 to under 62"


def test_a_search_under_other_settings_is_not_shown_as_today_s(study):
    saved = fx.open_model(study.spec.champion.id)
    saved.update(threshold=0.25, favorable_side="below")
    page = Page("alternatives", model=saved.id)
    assert "Out of date" in page.text and "the decision rule" in page.text
    assert "AUC" not in page.figures
    page.set("toggle", "Show its earlier results", True)
    assert f"when this search began.** {study.spec.champion.rule}" in page.text
    assert "Out of date" in Page("alternatives", study=study.id).text

    with Workspace.open().write() as db:
        db.execute("UPDATE studies SET spec = json_remove(spec, '$.champion.settings')")
    page = Page("alternatives", model=saved.id)
    assert "were not recorded" in page.text and "when this search began" in page.text
