import sys

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairexplain as fx
from fairexplain import api
from fairexplain.case.checks import warnings_of
from fairexplain.workspace import pickles
from fairexplain.workspace.store import Workspace

LOANS = fx.load("loans")
ROWS = LOANS.frame
ENCODER = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["housing"]), remainder="passthrough"
)
#: It says 1 and 0, where the data says good and bad.
CODED = make_pipeline(ENCODER, LogisticRegression()).fit(
    ROWS[["housing", "age", "duration"]], (ROWS["credit_risk"] == "good").astype(int)
)
CUT = fx.wrap(CODED, favorable=1, threshold=0.7)


def test_a_model_comes_back_with_its_cut_off_and_can_be_audited():
    record = api.open_case(fx.add_model(CUT, "loans", name="Scorecard"))
    assert (record.label, record.model.threshold) == ("Scorecard", 0.7)
    expected = fx.audit(CUT, LOANS).balanced_accuracy
    assert fx.audit(record).balanced_accuracy == expected


def test_a_function_from_the_users_own_module_opens_without_that_module(tmp_path, monkeypatch):
    (tmp_path / "house_rules.py").write_text(
        "def decide(rows):\n    return (rows['duration'] < 20).map({True: 'good', False: 'bad'})"
    )
    monkeypatch.syspath_prepend(tmp_path)
    key = fx.add_model(__import__("house_rules").decide, LOANS)
    del sys.modules["house_rules"]
    (tmp_path / "house_rules.py").unlink()
    model = api.open_case(key).model
    assert ((model.predict(ROWS) == model.favorable) == (ROWS["duration"] < 20)).all()


def test_an_upload_is_stored_as_it_came_and_never_as_a_pickle(monkeypatch):
    key = api.store_model(api.new_case(CUT, LOANS), file=api.checked_file(skops.io.dumps(CODED)))
    monkeypatch.delattr(pickles, "_Reader")
    assert (api.open_case(key).model.predict(ROWS) == CUT.predict(ROWS)).all()


def test_rows_with_no_known_outcome_are_kept():
    some = ROWS.assign(credit_risk=ROWS["credit_risk"].where(ROWS.index % 2 == 0))
    keys = [
        fx.add_model(CUT, some, target="credit_risk", favorable="good", sensitive=["age"]),
        fx.add_model(CODED, ROWS.drop(columns="credit_risk"), favorable=1, sensitive=["age"]),
    ]
    audits = [fx.audit(api.open_case(key)) for key in keys]
    assert [len(audit.frame) for audit in audits] == [1000, 1000]
    assert [audit.accuracy is None for audit in audits] == [False, True]


def test_a_holdout_takes_the_kinds_and_spellings_of_the_data(tmp_path):
    rows = ROWS[ROWS["number_credits"] == "1"].drop(columns="credit_risk").reset_index(drop=True)
    rows.assign(housing=rows["housing"].str.upper()).to_csv(tmp_path / "later.csv")
    key = fx.add_model(CUT, LOANS, holdout=tmp_path / "later.csv")
    record = api.open_case(key)
    pd.testing.assert_frame_equal(record.people, rows)
    assert fx.audit(record).accuracy is None
    assert len(api.list_stored_models()[0].about["holdout"]["notes"]) == 3


def test_a_level_that_the_model_silently_ignores_is_a_caution():
    housing = ROWS["housing"].astype(str).replace("rent", "houseboat")
    key = fx.add_model(CUT, LOANS, holdout=ROWS.assign(housing=housing))
    record = api.open_case(key)
    assert "not fitted on 'houseboat' in 'housing'" in warnings_of(record)[0]
    for audit in (
        fx.audit(record),
        fx.audit(CUT, record.people, favorable=1, sensitive="age"),
    ):
        assert audit.notes.count(warnings_of(record)[0]) == 1


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (CODED, {}, "favorable decision"),
        (CUT, {"holdout": ROWS.drop(columns="duration")}, "lacks: 'duration'"),
        (CUT, {"holdout": ROWS.assign(savings="lots")}, "'lots' in 'savings'"),
        (CUT, {"holdout": ROWS.assign(amount="much")}, "'amount' holds numbers"),
        (CUT, {"target": "housing", "favorable": "own"}, "reads 'housing'"),
    ],
)
def test_a_mismatch_is_refused_before_anything_is_stored(model, options, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.add_model(model, LOANS, **options)
    assert not api.list_stored_models()


@pytest.mark.parametrize("owner", ["d-%", "%-holdout"])
def test_rows_that_cannot_be_decoded_are_reported_as_damage(owner):
    key = fx.add_model(CUT, LOANS, holdout=ROWS[:50])
    with Workspace.open().write() as db:
        db.execute("UPDATE blobs SET content = zeroblob(64) WHERE owner LIKE ?", [owner])
    with pytest.raises(fx.FairexplainError, match="damaged"):
        api.open_case(key)


def test_deleting_a_model_deletes_its_rows():
    before = api.dataset_choices()
    api.delete_model(fx.add_model(CUT, LOANS, holdout=ROWS[:50]))
    assert api.dataset_choices() == before
    with Workspace.open().read() as db:
        assert db.execute("SELECT count(*) FROM blobs").fetchone()[0] == 0


def test_a_candidate_brought_back_in_lands_on_its_own_point(loans_study):
    candidates = loans_study.candidates
    row = candidates.loc[candidates["consistency"].idxmin()]
    model = loans_study.model(row["candidate"])
    for brought in (model, lambda rows: model.predict(rows)):
        stored = api.open_case(fx.add_model(brought, loans_study.data)).model
        scored = loans_study.score(stored)
        point = scored.scores[["balanced_accuracy", "fairness"]]
        np.testing.assert_allclose(point, row[["balanced_accuracy", "fairness"]].astype(float))
        assert scored.beaten_by.empty == row["on_front"]
