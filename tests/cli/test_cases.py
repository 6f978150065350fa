"""The flags that state a rule, name people, and change a saved model."""

import zipfile
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.workspace import settings
from fairexplain.workspace.store import Workspace

INPUTS = ["pay", "debt"]
DATA = ["rows.csv", "--target", "default", "--favorable", 0, "--sensitive", "sex"]
POLICY = ["--threshold", "20%", "--favorable-side", "below"]
RULE = "Approved where the chance of default is at most 20%."


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """Applicants with their chance of default, which is what the file ``model.txt`` gives."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.integers(0, 50, 300) for name in INPUTS})
    rows["default"] = (rows["debt"] - rows["pay"] + random.normal(0, 10, 300) > 20).astype(int)
    rows["sex"] = random.choice(["f", "m"], 300)
    rows["application"] = [f"APP-{70000 + row}" for row in range(300)]
    params = {"objective": "binary", "verbose": -1, "num_leaves": 4, "num_threads": 1}
    booster = lightgbm.train(params, lightgbm.Dataset(rows[INPUTS], rows["default"]), 15)
    booster.save_model("model.txt")
    rows.to_csv("rows.csv", index=False)
    return rows.assign(chance=booster.predict(rows[INPUTS]))


@pytest.fixture
def key(run, rows):
    said = run("add-model", "model.txt", *DATA, *POLICY)
    assert f"{RULE} It approves {(rows['chance'] <= 0.2).sum()} of 300 people" in said
    return said.splitlines()[0]


def refused(rows):
    return rows.loc[rows["chance"] > 0.2, "application"].tolist()


def test_a_rule_means_the_same_for_a_model_file_and_for_its_scores(run, rows):
    rows.to_csv("scores.csv", index=False)
    scores = ["scores.csv", *DATA[1:], "--score", "chance", *POLICY]
    run("audit", *DATA, "--model", "model.txt", *POLICY, "--folder", "model")
    run("audit", *scores, "--folder", "scores")
    expected = (rows["chance"] <= 0.2).groupby(rows["sex"]).mean().tolist()
    for folder in ("model", "scores"):
        assert pd.read_csv(f"{folder}/groups.csv")["selection_rate"].tolist() == pytest.approx(
            expected
        )
        assert pd.read_csv(f"{folder}/people.csv")["application"].equals(rows["application"])
    approved = (rows["chance"] <= 0.2).sum()
    assert f"at most 20%. It approves {approved} of 300" in run("add-decisions", *scores)


@pytest.mark.parametrize("good", ["good", 1])
def test_a_bare_booster_s_class_is_not_guessed_from_other_labels(run, rows, good):
    rows.assign(default=rows["default"].map({0: good, 1: 2})).to_csv("other.csv", index=False)
    data = ["other.csv", "--target", "default", "--favorable", good, "--sensitive", "sex"]
    for command in (["add-model", "model.txt"], ["audit", "--model", "model.txt"]):
        assert "names no class" in run(*command, *data, "--threshold", 0.8, code=2)
    approved = f"It approves {(rows['chance'] <= 0.2).sum()} of"
    for rule in (POLICY, ["--threshold", 0.8, "--favorable-decision", 0]):
        assert approved in run("add-model", "model.txt", *data, *rule)


def test_every_command_refuses_a_reversed_rule_unless_told_to_go_on(run, rows):
    wrong = ["--threshold", "20%", "--favorable-side", "above"]
    assert "--favorable-side below" in run("add-model", "model.txt", *DATA, *wrong, code=2)
    key = run("add-model", "model.txt", *DATA, *wrong, "--allow-reversed").splitlines()[0]
    run("update", key, "--actionable", "pay")
    with Workspace.open().write() as db:  # as a version with no such check stored it
        settings.put(db, key, settings.get(db, key).replace("true", "false"))
    for command in (
        ["audit", key],
        ["explain", key, "--row", 0],
        ["letter", key, "--row", 0],
        ["codes", key],
        ["population", key, "--workers", 1],
        ["report", key],
    ):
        assert "--favorable-side below" in run(*command, code=2)
        run(*command, "--allow-reversed")
    assert "--favorable-side below" in run("alternatives", key, code=2)
    assert RULE in run("update", key, *POLICY)


def test_people_are_named_by_their_identifier(run, rows, key):
    name = refused(rows)[0]
    row, asked = int(name[-3:]), ["--actionable", "pay", "--actionable", "debt"]
    assert run("explain", key, "--id", name, *asked) == run("explain", key, "--row", row, *asked)
    written = run("letter", key, "--id", name, *asked).split()[-1].rstrip(".")
    assert name.lower() in written.lower()
    assert name in Path(written).read_text("utf-8")
    assert "Nobody has 'APP-1'" in run("explain", key, "--id", "APP-1", code=2)
    assert "not with both" in run("letter", key, "--id", name, "--row", row, code=2)

    run("update", key, "--identifier", "none")
    run("codes", key)
    assert pd.read_csv("reason-codes.csv")["person"][0] == row


def test_a_saved_model_takes_other_rows(run, rows, key):
    batch = rows[:40].assign(application=lambda rows: "N" + rows["application"])
    batch[["application", *INPUTS]].to_csv("batch.csv", index=False)
    run("update", key, "--up", "pay", "--down", "debt")
    run("codes", key, "batch.csv")
    assert pd.read_csv("reason-codes.csv")["application"].tolist() == refused(batch)
    run("letter", key, "--all", "--people", "batch.csv", "--workers", 1)
    with zipfile.ZipFile("letters.zip") as letters:
        assert pd.read_csv(letters.open("index.csv"))["application"].tolist() == refused(batch)
    assert fx.list_cohorts() == []

    rows[:200].assign(default=rows["default"] + 1).to_csv("later.csv", index=False)
    assert "--holdout-favorable" in run("audit", key, "later.csv", code=2)
    assert "on 200 rows" in run("audit", key, "later.csv", "--holdout-favorable", 1)
    said = run("update", key, "--holdout", "later.csv", "--holdout-favorable", 1, "--name", "Q2")
    assert f"It approves {(rows['chance'][:200] <= 0.2).sum()} of 200 people" in said
    assert fx.open_model(key).people["default"].tolist() == rows["default"][:200].tolist()
    assert f"{key}  Q2" in run("models")
    assert "of 300 people" in run("update", key, "--holdout", "none")


def test_update_keeps_the_rule_s_side_and_commands_use_the_stored_seed(run, rows, key):
    assert "default is at most 35%." in run("update", key, "--threshold", "35%", "--seed", 7)
    assert run("audit", key) == run("audit", key, "--seed", 7) != run("audit", key, "--seed", 0)
    assert run("audit", key) == run("audit", key, "--favorable", 0)
    assert "no rule of its own" in run("update", key, "--threshold", "own", code=2)
    assert "is not a number" in run("update", key, "--threshold", "a fifth", code=2)
    assert RULE in run("update", key, "--reset", "threshold")
    assert "--favorable-side below" in run("audit", key, "--favorable", 1, code=2)


def test_a_classifier_s_rule_names_its_class_and_several_outcomes_are_favorable(run, rows):
    status = np.where(rows["default"], "written off", np.where(rows["pay"] % 2, "paid", "current"))
    model = LogisticRegression(max_iter=1000).fit(rows[INPUTS], status)
    joblib.dump(model, "model.joblib")
    rows[[*INPUTS, "sex"]].assign(status=status).to_csv("status.csv", index=False)
    data = ["status.csv", "--target", "status", "--favorable", "paid", "--favorable", "current"]
    assert "favorable paid or current" in run("describe", *data)
    said = run(
        "add-model", "model.joblib", *data, "--trusted", *POLICY, "--score-of", "written off"
    )
    approved = (model.predict_proba(rows[INPUTS])[:, 2] <= 0.2).sum()
    assert f'"written off" is at most 20%. It approves {approved} of' in said
    approved = (model.predict(rows[INPUTS]) != "written off").sum()
    assert f"It approves {approved} of" in run("update", said.split()[0], "--threshold", "own")


def test_a_challenger_has_its_own_side_or_else_the_champion_s_scale(run, rows):
    rows.assign(repaid=1 - rows["default"], points=850 - 500 * rows["chance"]).drop(
        columns="default"
    ).to_csv("both.csv", index=False)
    data = ["both.csv", "--target", "repaid", "--favorable", 1, "--sensitive", "sex"]
    by_points = ["--score", "points", "--threshold", 750, "--favorable-side", "above"]
    column = ["--challenger", "chance", "--challenger-threshold", "40%"]
    by_model = ["--model", "model.txt", "--favorable-decision", 0, "--threshold", 0.8]
    file = ["--challenger", "model.txt", "--challenger-threshold", 0.6]
    gained = rows["chance"].between(0.2, 0.4).sum()
    for flags in ([*by_points, *column, "--challenger-side", "below"], [*by_model, *file]):
        run("audit", *data, *flags, "--folder", "out")
        swaps = pd.read_csv("out/swaps.csv")[["swapped_in", "swapped_out"]].sum()
        assert pd.read_csv("out/swapped.csv")["swap"].tolist() == ["in"] * gained
        assert swaps.tolist() == [gained, 0]


def test_a_population_run_changes_the_model_only_if_it_is_kept(run, rows, key):
    asked = ["population", key, "--up", "pay", "--workers", 1, "--csv", "people.csv"]
    assert "Add --keep" in run(*asked)
    assert fx.open_model(key).actionable == ()
    assert pd.read_csv("people.csv")["application"].equals(rows["application"])
    assert "--keep" not in run(*asked, "--keep")
    assert fx.open_model(key).actionable == (fx.Action("pay", direction="up"),)
    assert "Note:" not in run("population", key)
    assert len(fx.list_cohorts()) == 1


def test_delete_says_what_depends_on_a_model(run, key):
    other = run("add-model", "model.txt", *DATA, *POLICY, "--name", "Champion").splitlines()[0]
    run("update", other, "--challenger", key, "--challenger-threshold", "30%")
    said = run("delete", key, "--yes")
    assert 'It is the challenger of "Champion' in said
    assert "Its data stays" in said
    assert fx.open_model(other).challenger is None


def test_a_criterion_for_one_audit_leaves_the_other_kept_ones(run, key):
    run("update", key, "--criterion", "impact_ratio=0.987")
    run("audit", key, "--criterion", "auc=0.654", "--folder", "tables")
    findings = pd.read_csv("tables/findings.csv", index_col="finding")
    assert findings.loc[["impact_ratio", "auc"], "threshold"].tolist() == [0.987, 0.654]


def test_a_percentage_needs_its_side_and_a_low_number_is_pointed_to_one(run, rows):
    add = ["add-model", "model.txt", *DATA, "--threshold"]
    assert "Say which side of the cut-off is approved" in run(*add, "20%", code=2)
    assert fx.list_models() == {}
    assert "add --favorable-side below" in run(*add, "0.2")


def test_recorded_scores_show_at_which_round_the_model_stops(run, rows):
    in_use = lightgbm.Booster(model_file="model.txt").predict(rows[INPUTS], num_iteration=9)
    rows.assign(chance=in_use.round(5)).to_csv("rows.csv", index=False)
    add = ["add-model", "model.txt", *DATA, *POLICY, "--recorded-score", "chance"]
    assert "does not reproduce" in run(*add, code=2)
    said = run(*add, "--iterations", 9, "--no-training-rows")
    assert "reproduces 300 of the 300" in said
    assert f"It approves {(in_use <= 0.2).sum()} of 300" in said
    saved = fx.open_model(said.split()[0])
    assert saved.training_rows is False
    saved.update(recorded_score=None, iterations=None)
    assert saved.predict_proba(rows)[:, 1] == pytest.approx(rows["chance"])


def test_seconds_is_a_deadline_for_one_person_and_work_for_a_run(run, rows, monkeypatch):
    model = fx.wrap(lightgbm.Booster(model_file="model.txt"), threshold=0.2, favorable_side="below")
    key = fx.add_model(model, "rows.csv", target="default", favorable=0, sensitive=["sex"])
    budgets, explain = [], fx.explain

    def note(*given, **keywords):
        answer = explain(*given, **keywords)
        budgets.append((answer._request.work, answer._request.seconds))
        return answer

    monkeypatch.setattr(fx, "explain", note)
    Path("limits.json").write_text('{"actions": [{"name": "debt"}], "seconds": 20}')
    run("update", key, "--work", 300_000)
    for flags in ([], ["--seconds", 2], ["--work", 9000]):
        run("explain", key, "--id", refused(rows)[0], "--request", "limits.json", *flags)
    assert budgets == [(2_000_000, 20), (300_000, 2), (9000, 20)]

    run("population", key, "--down", "debt", "--seconds", 2, "--keep", "--workers", 1)
    assert fx.open_model(key).work == 200_000


def test_a_band_and_knockouts_are_added_shown_confirmed_and_removed(run, rows):
    policy = ["--refer", "40%", "--knockout", "debt > 45", "Too much debt"]
    key = run("add-model", "model.txt", *DATA, *POLICY, *policy).splitlines()[0]
    said = run("update", key, "--knockout", "pay < 2", "Too little pay")
    passes = (rows["debt"] <= 45) & (rows["pay"] >= 2)
    approved, unrefused = ((passes & (rows["chance"] <= end)).sum() for end in (0.2, 0.4))
    assert "knockout: debt > 45 (Too much debt)\nknockout: pay < 2 (Too little pay)" in said
    assert f"approves {approved} of 300" in said and f"refers {unrefused - approved} (" in said
    assert f"refuses {300 - unrefused} (" in said

    assert "needs a reason" in run("update", key, "--knockout", "pay < 3", "--refer", 1, code=2)
    assert "no knock-out 'pay < 3'" in run("update", key, "--remove-knockout", "pay < 3", code=2)
    unlikely = ["--knockout", "sex == 'x'", "Unknown"]
    assert "--confirm-knockouts" in run("explain", key, "--row", 0, *unlikely, code=2)
    run("update", key, *unlikely, "--confirm-knockouts", "--remove-knockout", "debt>45")
    assert [each.reason for each in fx.open_model(key).knockouts] == ["Too little pay", "Unknown"]
    run("update", key, "--remove-knockout", "all", "--refer", "none")
    assert fx.open_model(key).rule_in_words == RULE
