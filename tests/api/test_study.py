from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import fairexplain as fx
from fairexplain.api.studies.study import ScoresMovedWarning
from fairexplain.models.families import FAMILIES
from fairexplain.workspace import cache, datasets
from fairexplain.workspace.store import Workspace
from tests.search.people import applicants
from tests.support import until


def scored(model, rows):
    return balanced_accuracy_score(rows["credit_risk"], model.predict(rows))


def test_the_front_is_what_pairwise_comparison_gives(loans_study):
    table = loans_study.candidates
    points = table[["balanced_accuracy", "consistency"]].to_numpy()
    beaten = [((points >= p).all(axis=1) & (points > p).any(axis=1)).any() for p in points]
    assert (table["on_front"] != beaten).all()
    assert table["knee"].sum() == 1
    assert table.loc[loans_study.recommend(), "on_front"]
    assert loans_study.trials.groupby("model").size().tolist() == [4, 4, 4]
    assert loans_study.status == "finished"


def test_the_parts_are_the_data_once_each(loans_study):
    parts = [loans_study.rows(part) for part in ("train", "validation", "test")]
    pd.testing.assert_frame_equal(pd.concat(parts).sort_index(), fx.load("loans").frame)


@pytest.mark.filterwarnings("error::fairexplain.api.studies.study.ScoresMovedWarning")
def test_every_candidate_has_its_listed_score_with_a_missing_or_damaged_cache(loans_study, home):
    files = sorted((home / "cache" / loans_study.id).iterdir())
    files[0].unlink()
    files[1].write_bytes(files[1].read_bytes()[:-40])
    content = bytearray(files[2].read_bytes())
    content[len(content) // 2] ^= 0xFF
    files[2].write_bytes(content)
    rows = loans_study.rows("validation")
    for row in loans_study.candidates.itertuples():
        assert scored(loans_study.model(row.candidate), rows) == pytest.approx(
            row.balanced_accuracy
        )


def test_a_cached_fit_that_names_a_moved_class_is_made_again(loans_study):
    rows, listed = loans_study.rows("validation"), loans_study.candidates.loc[0]
    cache.put(
        Workspace.open(), loans_study.id, listed["trial"].item(), b"cfairexplain.gone\nFit\n."
    )
    assert scored(loans_study.model(0), rows) == pytest.approx(listed["balanced_accuracy"])


def test_editing_the_table_of_candidates_changes_no_later_one(loans_study):
    table = loans_study.candidates
    table["consistency"] = -1
    assert (loans_study.candidates["consistency"] >= 0).all()


def test_after_an_upgrade_a_model_is_refitted_and_moved_scores_are_told(loans_study, monkeypatch):
    family = FAMILIES["logistic"]
    changed = replace(family, fit=lambda rows, _, seed: family.fit(rows, {"C": 1e-6}, seed))
    monkeypatch.setitem(FAMILIES, "logistic", changed)
    monkeypatch.setitem(cache.library_versions(), "scikit-learn", "99.0")
    for _ in range(2):  # from the new cache too
        with pytest.warns(ScoresMovedWarning, match=r"balanced accuracy from .* is now 99\.0"):
            loans_study.model(0)


def test_each_look_at_the_test_rows_is_recorded(loans_study):
    loans_study.model()
    assert loans_study.looks.empty
    assert loans_study.choice is None
    scores = loans_study.choose(np.int64(3), reason="=simple")
    loans_study.choose()
    expected = scored(loans_study.model(3), loans_study.rows("test"))
    looks = fx.open_study(loans_study.id).looks
    assert scores["balanced_accuracy"] == pytest.approx(expected)
    assert looks["candidate"].tolist() == [3, loans_study.recommend()]
    assert looks.loc[0, "reason"] == "=simple"


def test_other_ways_to_ask_for_a_candidate(loans_study):
    table = loans_study.candidates
    best = table.loc[loans_study.recommend(min_consistency=0.95)]
    assert (
        best["balanced_accuracy"] == table.query("consistency >= 0.95")["balanced_accuracy"].max()
    )
    assert not loans_study.model(loans_study.recommend(blind=True)).reads_sensitive
    for wrong in (-1, len(table), 1.5, "knee"):
        with pytest.raises(fx.FairexplainError, match="no candidate"):
            loans_study.model(wrong)
    loans_study.update(floors=(0.99, 0.99))
    with pytest.raises(fx.FairexplainError, match="Nothing meets the floors"):
        loans_study.model()


@pytest.mark.new_processes
def test_one_worker_and_a_seed_fix_the_study(monkeypatch):
    options = {"sensitive": ["sex"], "models": ["logistic"], "trials": 9, "workers": 1, "folds": 3}
    first = fx.optimize(applicants(), **options)
    monkeypatch.setenv("PYTHONHASHSEED", "7")  # for the background process
    second = fx.optimize(applicants(), wait=False, **options)
    until(lambda: second.status == "finished")
    pd.testing.assert_frame_equal(first.candidates, second.candidates)
    assert first.trials["hyperparameters"].equals(second.trials["hyperparameters"])
    assert set(first.model().predict(first.rows("test"))) == {"approved", "no"}


FRAME = applicants().frame
GOOD = {"target": "result", "favorable": "approved", "sensitive": ["sex"]}


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (FRAME, {"sensitive": []}, "No sensitive attribute"),
        (FRAME, {"sensitive": ["sexx"]}, "Did you mean 'sex'"),
        (FRAME, {"sensitive": ["result"]}, "is the target"),
        (FRAME.assign(sex="f"), {}, "only one value"),
        (FRAME.assign(result="approved"), {}, "only one class"),
        (FRAME, {"favorable": "yes"}, "'yes' does not occur"),
        (FRAME, {"favorable": None}, "favorable value"),
        (FRAME, {"target": None, "favorable": None}, "no target"),
        (FRAME, {"target": "age", "favorable": None}, "is a quantity"),
        (FRAME, {"models": ["forest"]}, "Unknown model"),
        (FRAME, {"models": []}, "No model"),
        (FRAME, {"models": ["logistic"], "space": "paper"}, "no space for 'logistic'"),
        (FRAME, {"space": "huge"}, "space='huge'"),
        (FRAME, {"trials": 0}, "trials=0"),
        (FRAME, {"seconds": float("nan")}, "seconds=nan"),
        (FRAME, {"floors": (70, 70)}, "floors="),
        (FRAME, {"workers": 0}, "workers=0"),
        (FRAME, {"protocol": "proxy"}, "go together"),
        (FRAME, {"proxy": {"role": ("husband", "aunt")}}, "'aunt' does not occur"),
        (FRAME, {"split_group": "sex"}, "'sex'"),
    ],
)
def test_a_wrong_choice_names_its_cause_and_stores_nothing(frame, options, cause):
    with pytest.raises(fx.FairexplainError, match=cause):
        fx.optimize(frame, **GOOD | options)
    assert fx.list_studies() == []


def test_deleting_a_study_removes_its_rows_once_no_other_needs_them(loans_study, home, tmp_path):
    fx.export_study(loans_study, tmp_path / "copy")
    twin = fx.import_study(tmp_path / "copy")
    with Workspace.open().read() as db:
        assert len(datasets.listed(db)) == 1
        sample = db.execute("SELECT content FROM blobs").fetchone()[0][9000:9032]

    def on_disk():
        return any(sample in path.read_bytes() for path in home.rglob("*") if path.is_file())

    loans_study.delete()
    assert len(twin.rows("test")) == 200
    assert on_disk()
    twin.model()
    twin.delete()
    assert not on_disk()
    assert not list(home.glob("cache/*"))
    with pytest.raises(fx.FairexplainError, match="no study"):
        fx.open_study(twin.id)
