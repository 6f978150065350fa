"""What each released format stored must open, whole, and go on."""

import json
import pickletools
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.workspace.frames import fingerprint, frame_from_bytes, frame_to_bytes
from fairexplain.workspace.migrations import MIGRATIONS
from fairexplain.workspace.store import Workspace, get_blob

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_stored_work_is_read_and_resumed(version, home):
    shutil.copytree(FORMATS / str(version), home)
    expected = json.loads((home / "expected.json").read_text())
    study = fx.open_study(expected["study"])
    people = study.rows("test")
    for each in (study, fx.import_study(home / "study.fxstudy")):
        assert each.candidates["balanced_accuracy"].tolist() == expected["balanced_accuracy"]
        assert each.looks["reason"].tolist() == ["The simplest"]
        assert each.model(0).predict(people).tolist() == expected["decisions"]
    for model in (fx.load_model(home / "model.skops"), api.open_case(expected["model"]).model):
        assert model.predict(people).tolist() == expected["decisions"]
    settings = fx.open_model(expected["model"]).settings
    written = expected.get("settings", {"sensitive": ["sex"]})
    written.pop("seconds", None)
    stored = type(settings).model_validate(written)
    assert settings.work == type(settings)().work
    assert stored.stated == {name: getattr(settings, name) for name in stored.stated}
    cohort = fx.open_cohort(expected["cohort"])
    assert cohort.people["status"].tolist() == expected["statuses"]
    assert cohort.answer(0).status == expected["statuses"][0]  # from its stored plan

    if kept := expected.get("policy"):
        lender = fx.open_model(kept["model"])
        assert lender.rule_in_words == kept["words"] and lender.knockouts[-1].confirmed
        for model in (lender, fx.load_model(home / "policy.skops")):
            assert model.predict(people).tolist() == kept["decisions"]
        assert fx.open_cohort(kept["cohort"]).people["status"].tolist() == kept["statuses"]
        assert fx.load_model(home / "alternative.txt").knockouts == lender.knockouts

    if kept := expected.get("alternatives"):
        for each in (fx.open_study(kept["study"]), fx.import_study(home / "alternatives.fxstudy")):
            assert each.confirmation().to_dict("list") == kept["confirmation"]
            assert each.model(each.choice).predict(people).tolist() == kept["decisions"]
        assert fx.load_model(home / "alternative.txt").predict(people).tolist() == kept["decisions"]

    assert study.status == "interrupted"
    study.resume(workers=1)
    assert study.trials["status"].tolist() == ["finished"] * 6


def test_a_report_of_version_1_keeps_the_limits_of_its_population_run(home):
    """Written by the release's own commands: see the file's neighbor, runs.sh."""
    home.mkdir()
    shutil.copy(FORMATS / "1/runs.sqlite", home / "workspace.sqlite")
    (study,), (key,) = fx.list_studies(), fx.list_models()
    saved = fx.open_model(key)
    assert (saved.threshold, len(saved.people)) == (0.6, 40)
    # The limits of the newest finished run, and for a candidate of one of test rows before others.
    assert saved.actionable == (fx.Action("duration", direction="down"),)
    assert "duration (only down)" in fx.report(saved)
    assert "test rows. People may change amount (only down)" in fx.report(study)
    assert study.candidates["auc"].isna().all()
    assert [cohort.answer(0).status for cohort in fx.list_cohorts()] == [
        cohort.people["status"].iloc[0] for cohort in fx.list_cohorts()
    ]
    fx.export_study(study, home / "again.fxstudy")
    assert fx.import_study(home / "again.fxstudy").candidates.equals(study.candidates)


def test_lenders_of_version_3_keep_every_decision_comment_and_limit(home):
    """Written by the release itself: see the file's neighbor, lenders.py."""
    folder = FORMATS / "3"
    home.mkdir()
    shutil.copy(folder / "lenders.sqlite", home / "workspace.sqlite")
    expected = json.loads((folder / "lenders.json").read_text())
    models = {name: fx.open_model(key) for name, key in expected["ids"].items()}
    for name, approved in expected["approved"].items():
        assert fx.audit(models[name], allow_reversed=True).people["favored"].tolist() == approved

    lender = models["mirrored"]
    assert (lender.threshold, lender.favorable_side, lender.score_of) == (0.7, "above", 0)
    assert (lender.actionable, lender.max_changes) == ((fx.Action("debt", direction="down"),), 1)
    report = fx.report(lender)
    assert "Fine" in report and "written about was not recorded" in report
    assert "settings of this search for alternatives were not recorded" in report
    assert "runs are out of date: an earlier version made them" in report
    (run,) = fx.list_cohorts(lender.id)
    assert "Its settings were not recorded in full" in run.in_words
    assert any("earlier version's definition" in note for note in run.notes)
    assert "earlier version" in run.answer(0).notes[-1]
    assert fx.explain_all(lender, keep=True, workers=1).id != run.id
    assert fx.reason_codes(lender).index.name == "application"
    assert models["labeled"].challenger is None
    assert "leave out 25 rows with no outcome" in fx.audit(models["dropped"]).notes[0]

    wrong = models["reversed"]
    (run,) = fx.list_cohorts(wrong.id)
    assert run.summary["refused"] == expected["approved"]["reversed"].count(False)
    with pytest.raises(fx.FairexplainError, match="direction is reversed"):
        fx.reason_codes(wrong)
    wrong.update(threshold=0.3, favorable_side="below")
    assert fx.audit(wrong).people["favored"].tolist() == expected["approved"]["mirrored"]


@pytest.mark.parametrize(
    ("file", "seconds", "work"),
    [("1/runs", 0.25, 25_000), ("2/workspace", 1e300, 10**12), ("3/lenders", 12.0, 1_200_000)],
)
def test_a_stored_time_limit_becomes_a_count_of_work(file, seconds, work, home):
    home.mkdir()
    shutil.copy(FORMATS / f"{file}.sqlite", home / "workspace.sqlite")
    with closing(sqlite3.connect(home / "workspace.sqlite")) as db, db:
        request = "json_set(json_extract(about, '$.request'), '$.seconds', ?) || ''"
        db.execute(f"UPDATE cohorts SET about = json_set(about, '$.request', {request})", [seconds])
        if file != "1/runs":  # which has no settings: its model takes those of its newest run
            db.execute("UPDATE settings SET stated = json_set(stated, '$.seconds', ?)", [seconds])

    runs = fx.list_cohorts()
    assert {run.recorded["work"] for run in runs} == {work}
    models = [fx.open_model(run.stored.model) for run in runs if run.stored.model]
    assert {model.work for model in models} == {work}


def test_a_time_limit_in_an_exported_study_becomes_a_count_of_work(tmp_path):
    with zipfile.ZipFile(FORMATS / "3/study.fxstudy") as old:
        manifest, rows = json.loads(old.read("study.json")), old.read("data.arrow")
    with zipfile.ZipFile(tmp_path / "study.fxstudy", "w") as new:
        new.writestr("study.json", json.dumps(manifest | {"settings": '{"seconds": 30}'}))
        new.writestr("data.arrow", rows)
    assert fx.import_study(tmp_path / "study.fxstudy").model(0).work == 3_000_000


def test_a_table_keeps_its_hash_and_its_attributes_under_any_pandas():
    frame = pd.DataFrame({"text": ["a", None], "level": pd.Categorical(["x", "y"])})
    frame.attrs["reference"] = {"level": "y"}
    stored = frame_from_bytes(frame_to_bytes(frame))
    assert stored.attrs == frame.attrs
    assert (
        fingerprint(stored)[:12]
        == fingerprint(frame.astype({"text": object}))[:12]
        == "acd9781ec626"
    )
    assert fingerprint(frame.rename_axis("account")) != fingerprint(frame.rename_axis("loan"))


def test_no_record_names_a_class_of_the_package(loans_study):
    """Or moving that class would make the record unreadable."""
    searched, people = loans_study.model(), loans_study.rows("test").head(6)
    cut = fx.wrap(searched, favorable="good", threshold=0.8)
    brought = fx.add_model(lambda rows: cut.predict(rows), loans_study.data)
    asked = {"data": loans_study.data, "actionable": ["duration"], "others": [searched]}
    kept = fx.explain_all(cut, people, **asked, keep=True)

    with Workspace.open().read() as db:
        for key in (brought, kept.id):
            names = [text for _, text, _ in pickletools.genops(get_blob(db, key))]
            assert not [name for name in names if str(name).startswith("fairexplain.")]
    assert (api.open_case(brought).model.predict(people) == cut.predict(people)).all()
    assert kept.people.equals(fx.explain_all(cut, people, **asked).people)
