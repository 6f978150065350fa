import io
import json
import pickle
import zipfile

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.api.studies import archive


def test_an_exported_study_is_whole_elsewhere(loans_study, tmp_path, monkeypatch):
    loans_study.choose(reason="kept")
    fx.export_study(loans_study, tmp_path / "study.fxstudy")
    monkeypatch.setenv("FAIREXPLAIN_HOME", str(tmp_path / "elsewhere"))
    copy = fx.import_study(tmp_path / "study.fxstudy")
    for table in ("trials", "candidates", "looks"):
        pd.testing.assert_frame_equal(getattr(copy, table), getattr(loans_study, table))
    rows = copy.rows("test")
    pd.testing.assert_frame_equal(rows, loans_study.rows("test"))
    assert (copy.spec, copy.name, copy.status) == (loans_study.spec, loans_study.name, "finished")
    assert (copy.model().predict_proba(rows) == loans_study.model().predict_proba(rows)).all()


def edited(*path, to):
    def edit(members):
        manifest = place = json.loads(members["study.json"])
        for step in path[:-1]:
            place = place[step]
        place[path[-1]] = to
        return members | {"study.json": json.dumps(manifest)}

    return edit


DAMAGE = {
    "just study.json": lambda members: members | {"../outside.txt": "x"},
    "study.json is unreadable": lambda members: members | {"study.json": pickle.dumps({})},
    "data is unreadable": lambda members: members | {"data.arrow": pickle.dumps({})},
    "unpacks to over": lambda members: members | {"study.json": " " * 2_000_000},
    "newer": edited("version", to=5),
    "not of the study's models": edited("trials", 0, 0, "params", "n_jobs", to=999),
    "outside its space": edited("trials", 0, 0, "params", "C", to=1e9),
    "not shares": edited("trials", 0, 1, 0, "scores", "consistency", to=7),
    "split does not fit": edited("fold", to=[]),
    "Unknown sensitive column": edited("spec", "sensitive", to=["../../etc"]),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_or_hostile_archive_is_refused_and_writes_nothing(
    loans_study, tmp_path, monkeypatch, cause
):
    monkeypatch.setitem(archive._MEMBERS, "study.json", 1_000_000)
    with zipfile.ZipFile(io.BytesIO(archive.study_to_bytes(loans_study))) as good:
        members = {name: good.read(name) for name in good.namelist()}
    with zipfile.ZipFile(tmp_path / "bad", "w", zipfile.ZIP_DEFLATED) as bad:
        for name, content in DAMAGE[cause](members).items():
            bad.writestr(name, content)
    files = set(tmp_path.rglob("*"))
    with pytest.raises(fx.FairexplainError, match=cause):
        fx.import_study(tmp_path / "bad")
    assert set(tmp_path.rglob("*")) == files
    assert len(fx.list_studies()) == 1


def test_a_cut_or_flipped_archive_is_refused(loans_study):
    content = archive.study_to_bytes(loans_study)
    for damaged in (b"", content[:-100], content[:500] + bytes(50) + content[550:]):
        with pytest.raises(fx.FairexplainError, match="damaged"):
            archive.study_from_bytes(damaged)
