"""The settings file, and the command that repeats a review by it."""

import json

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression

import fairexplain as fx

INPUTS = ["income", "debt", "home"]
KNOCKOUTS = [fx.Knockout("late > 3", reason="Late payments")]


def applicants(seed, count=1500, gap=0):
    """Women earn `gap` less. Codes, a decimal comma and a mark for gaps need a review."""
    generator = np.random.default_rng(seed)
    sex = generator.choice(["female", "male"], count)
    rows = pd.DataFrame(
        {
            "application": [f"A-{seed}-{number:05}" for number in range(count)],
            "sex": sex,
            "age": generator.integers(18, 80, count),
            "income": generator.normal(50 - gap * (sex == "female"), 12).round(1),
            "debt": generator.gamma(2, 5, count).round(2),
            "home": pd.Categorical(generator.choice(["own", "rent"], count)),
            "late": generator.poisson(0.7, count),
            "note": "seen",
        }
    )
    risk = 3 - rows["income"] / 9 + rows["debt"] / 6
    return rows.assign(default=(generator.logistic(size=count) < risk).astype(int))


def saved_as(path, rows):
    path.write_text("Export of applications\n" + rows.to_csv(index=False, sep=";", decimal=","))
    return path


@pytest.fixture
def lender(tmp_path):
    rows = applicants(0)
    booster = LGBMClassifier(n_estimators=20, num_leaves=4, verbose=-1)
    booster.fit(rows[INPUTS], rows["default"]).booster_.save_model(tmp_path / "model.txt")
    review = {"header_line": 2, "drop": ["note"], "labels": {"default": "default in a year"}}
    data = fx.load(
        saved_as(tmp_path / "first.csv", rows),
        target="default",
        favorable=0,
        sensitive=["sex", "age"],
        identifier="application",
        review=review,
    )
    model = fx.wrap(booster, threshold=0.4, favorable_side="below", refer=0.5, knockouts=KNOCKOUTS)
    saved = fx.open_model(fx.add_model(model, data))
    saved.update(
        bands={"age": [30, 60]},
        reference={"sex": "male"},
        criteria={"calibration_error": 0.2, "slice_lift": 9},
        actionable=[fx.Action("debt", direction="down", low=1), "income"],
        rules=[fx.IfThen("income", "up", "debt", "down"), fx.AtMost("debt", "income")],
        lender="Caisse d'Épargne <b>",
        comments={"auc": "Seen"},
    )
    saved.export_settings(tmp_path / "settings.json")
    return saved


def test_a_model_that_is_added_by_the_file_has_the_same_settings_and_decisions(lender, tmp_path):
    file = tmp_path / "settings.json"
    again = fx.open_model(fx.add_model(lender.estimator, tmp_path / "first.csv", settings=file))
    apart = {"comments", "commented_under"}
    assert again.settings.model_dump(exclude=apart) == lender.settings.model_dump(exclude=apart)
    pd.testing.assert_frame_equal(again.people, lender.people)
    assert again.predict(again.people).tolist() == lender.predict(lender.people).tolist()
    again.export_settings(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == file.read_bytes()
    assert "A-0-" not in file.read_text() and "Seen" not in file.read_text()

    overruled = fx.add_model(lender.estimator, lender.data, settings=file, sensitive=["sex"])
    assert fx.open_model(overruled).sensitive == ("sex",)


def test_check_needs_no_workspace_and_agrees_with_the_audit(lender, tmp_path, run, monkeypatch):
    later = applicants(1, gap=14)
    path = saved_as(tmp_path / "later.csv", later)
    expected = fx.audit(lender, later).findings.set_index("finding")
    monkeypatch.setenv("FAIREXPLAIN_HOME", str(tmp_path / "elsewhere"))
    flags = "--model", tmp_path / "model.txt", "--settings", tmp_path / "settings.json"
    printed = run("check", path, *flags, "--baseline", tmp_path / "first.csv", "--json", code=1)
    found, _ = json.JSONDecoder().raw_decode(printed)
    assert found["status"] == "flagged"
    findings = pd.DataFrame(found["findings"]).set_index("finding")
    pd.testing.assert_frame_equal(findings, expected[findings.columns], check_dtype=False)
    assert not (tmp_path / "elsewhere").exists()

    pending = saved_as(tmp_path / "pending.csv", later.drop(columns=["default", "note"]))
    brief = run("check", pending, *flags, code=1)
    assert brief.startswith("Of ") and "FLAGGED: Impact ratio" in brief
    assert "There is no 'default', so the outcomes are unknown" in brief


def test_the_exit_status_tells_flagged_inconclusive_and_mistaken_apart(tmp_path, run):
    def decisions(name, approved):
        granted = [np.arange(200) < count for count in approved]
        rows = pd.DataFrame({"sex": np.repeat(["f", "m"], 200), "granted": np.hstack(granted) * 1})
        rows.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    roles = "--target", "granted", "--favorable", 1, "--sensitive", "sex"
    key = run("add-decisions", decisions("even.csv", [100, 100]), *roles).split()[0]
    run("check", key, "--strict")
    run("settings", key, "-o", tmp_path / "settings.json")
    settings = "--settings", tmp_path / "settings.json"
    run("check", decisions("close.csv", [30, 40]), *settings)
    run("check", tmp_path / "close.csv", *settings, "--strict", code=1)
    run("check", key, decisions("apart.csv", [50, 100]), code=1)
    run("check", key, tmp_path / "absent.csv", code=2)
    assert "give --settings" in run("check", tmp_path / "close.csv", code=2)


def test_a_crash_is_no_flagged_finding(run, monkeypatch):
    monkeypatch.setattr(fx, "audit", lambda case: 1 / 0)
    assert "ZeroDivisionError" in run("check", "d-loans", code=2)


def test_the_file_names_the_columns_of_a_model_that_does_not(tmp_path):
    rows, columns = applicants(0), ["debt", "income"]
    model = LogisticRegression().fit(rows[columns].to_numpy(), rows["default"])
    roles = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
    saved = fx.open_model(fx.add_model(fx.wrap(model, features=columns), rows, **roles))
    saved.export_settings(tmp_path / "settings.json")
    again = fx.open_model(fx.add_model(model, rows, settings=tmp_path / "settings.json"))
    assert again.predict(rows).tolist() == model.predict(rows[columns].to_numpy()).tolist()


def test_a_band_and_knockouts_that_were_removed_do_not_come_back_with_the_model(lender, tmp_path):
    first = lender.model
    lender.update(refer=False, knockouts=[])
    lender.export_settings(tmp_path / "settings.json")
    again = fx.open_model(fx.add_model(first, lender.data, settings=tmp_path / "settings.json"))
    assert again.rule_in_words == lender.rule_in_words


#: As version 1 was written, and then edited by hand.
VERSION_1 = """{
  "format": "fairexplain settings", "version": 1,
  "table": {"target": "default", "favorable": 0, "sensitive": ["sex"]},
  "settings": {
    "threshold": "40%", "favorable_side": "below",
    "knockouts": [{"condition": "late > 3", "reason": "Late payments"}],
    "actionable": [{"name": "debt", "direction": "down"}, "income"]
  }
}"""


def added_by(text, folder, encoding="utf-8"):
    rows = applicants(0)
    (folder / "edited.json").write_text(text, encoding)
    model = LogisticRegression().fit(rows[INPUTS[:2]], rows["default"])
    return fx.open_model(fx.add_model(model, rows, settings=folder / "edited.json"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_as_editors_save_it(tmp_path, encoding):
    saved = added_by(VERSION_1, tmp_path, encoding)
    assert (saved.threshold, saved.favorable_side) == (0.4, "below")
    assert list(saved.knockouts) == KNOCKOUTS
    assert saved.actionable == (fx.Action("debt", direction="down"), fx.Action("income"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version 2"),
        ('"format"', '"kind"', "no settings file"),
        ('"threshold"', '"treshold"', "'treshold'"),
        ('"direction"', '"way"', "way"),
        ('"reason"', '"confirm": true, "reason"', "confirm"),
        ('"favorable_side"', '"threshold": 0.3, "favorable_side"', "'threshold' twice"),
        ('"favorable_side"', '"baseline": "earlier.csv", "favorable_side"', "cannot hold"),
        ('"income"]', '"income"],', "not valid JSON"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_nothing_is_stored(tmp_path, old, new, message):
    with pytest.raises(fx.FairexplainError, match=message):
        added_by(VERSION_1.replace(old, new), tmp_path)
    assert not fx.list_models()


def test_each_quarters_rows_are_joined_to_the_demographics(tmp_path, run):
    first, later = applicants(1), applicants(2, gap=15)
    people = pd.concat([first, later[100:]])[["application", "sex"]]
    people.to_csv(join := tmp_path / "people.csv", index=False)
    for name, rows in (("first", first), ("later", later)):
        rows.drop(columns="sex").to_csv(tmp_path / f"{name}.csv", index=False)
    rule = ["--score", "income", "--threshold", "45", "--favorable-side", "above"]
    roles = ["--identifier", "application", "--join", join, "--sensitive", "sex"]
    key = run("add-decisions", tmp_path / "first.csv", *rule, *roles).split()[0]
    run("settings", key, "-o", settings := tmp_path / "settings.json")

    rates = (later["income"] >= 45)[100:].groupby(later["sex"]).mean()
    expected = f'{rates["female"]:.1%} of "female" get the favorable decision'
    rows = tmp_path / "later.csv"
    assert expected in run("check", key, rows, "--join", join, code=1)
    assert expected in run("check", rows, "--settings", settings, "--join", join, code=1)
