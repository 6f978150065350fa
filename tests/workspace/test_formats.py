"""What each released format stored must open, whole, and go on."""

import json
import shutil
from pathlib import Path

import pytest

import fairexplain as fx
from fairexplain.api.models import model_subject
from fairexplain.workspace.migrations import MIGRATIONS


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_stored_work_is_read_and_resumed(version, home):
    shutil.copytree(Path(__file__).parent / "formats" / str(version), home)
    expected = json.loads((home / "expected.json").read_text())
    study = fx.open_study(expected["study"])
    people = study.rows("test")
    for each in (study, fx.import_study(home / "study.fxstudy")):
        assert each.candidates["balanced_accuracy"].tolist() == expected["balanced_accuracy"]
        assert each.looks["reason"].tolist() == ["The simplest"]
        assert each.model(0).predict(people).tolist() == expected["decisions"]
    for model in (fx.load_model(home / "model.skops"), model_subject(expected["model"]).model):
        assert model.predict(people).tolist() == expected["decisions"]
    cohort = fx.open_cohort(expected["cohort"])
    assert cohort.people["status"].tolist() == expected["statuses"]
    assert cohort.answer(0).status == expected["statuses"][0]  # from its stored plan

    assert study.status == "interrupted"
    study.resume(workers=1)
    assert study.trials["status"].tolist() == ["finished"] * 6
