"""What each released format stored must open, whole, and go on."""

import json
import pickletools
import shutil
from pathlib import Path

import pytest

import fairexplain as fx
from fairexplain.api.models import model_subject
from fairexplain.workspace.migrations import MIGRATIONS
from fairexplain.workspace.store import Workspace, get_blob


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
    assert (model_subject(brought).model.predict(people) == cut.predict(people)).all()
    assert kept.people.equals(fx.explain_all(cut, people, **asked).people)
