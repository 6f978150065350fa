"""The files of LightGBM, XGBoost and CatBoost: whole, and damaged."""

import codecs
import hashlib
import json
import os
import re
import sys
import time

import numpy as np
import pytest
import skops.io
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import Booster, LGBMClassifier
from xgboost import XGBClassifier

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import main
from fairexplain.models import formats
from fairexplain.models.formats import isolation, xgboost
from tests.models.borrowers import DEFAULT, ROWS

X = ROWS.drop(columns="sex").astype({"home": "category"}).rename(columns={"cards": "größe"})
TABLE = X.astype({"home": str}).assign(sex=ROWS["sex"], default=DEFAULT)
LIGHTGBM = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(X, DEFAULT)
TEXT = LIGHTGBM.booster_.model_to_string()
XGBOOST = XGBClassifier(learning_rate=1, early_stopping_rounds=5, enable_categorical=True, n_jobs=1)
XGBOOST.fit(X[:200], DEFAULT[:200], eval_set=[(X[200:], DEFAULT[200:])], verbose=False)
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "cat_features": ["home"]}
CATBOOST = CatBoostClassifier(20, **QUIET).fit(X, DEFAULT.map({0: "zählt", 1: "late"}))


@pytest.fixture
def no_child(monkeypatch):
    """Quicker, and it shows that the checks refuse a file before its library can crash on it."""
    monkeypatch.setattr(formats, "isolated", lambda check, content, *_: check(content))


def saved(model, folder, name, **how):
    model.save_model(str(folder / name), **how)
    return folder / name


def command(*words):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, words)])
    return ended.value.code


@pytest.mark.parametrize(
    ("model", "name", "how"),
    [
        (XGBOOST, "model.json", {}),
        (XGBOOST, "model.ubj", {}),
        (CATBOOST, "model.cbm", {}),
        (CATBOOST, "model.json", {"format": "json"}),
        (CatBoostRegressor(5, loss_function="Poisson", **QUIET).fit(X, DEFAULT), "model.cbm", {}),
    ],
)
def test_a_file_decides_as_the_class_that_saved_it(model, name, how, tmp_path, no_child):
    path = saved(model, tmp_path, name, **how).rename(tmp_path / "model.txt")
    loaded = fx.load_model(path)
    np.testing.assert_array_equal(loaded.predict(TABLE), model.predict(X))
    if hasattr(model, "predict_proba"):
        np.testing.assert_array_equal(loaded.predict_proba(TABLE), model.predict_proba(X))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lightgbm_text_may_have_been_through_windows(encoding, no_child):
    model = api.checked_file(TEXT.replace("\n", "\r\n").encode(encoding)).model
    scores = fx.wrap(model, favorable=0, threshold=0.8).predict_proba(TABLE)
    np.testing.assert_allclose(scores, LIGHTGBM.predict_proba(X))


def test_a_file_is_kept_as_it_came_and_serves_every_verb(tmp_path, capsys, monkeypatch):
    path = tmp_path / "model.txt"
    path.write_bytes(codecs.BOM_UTF8 + TEXT.encode())
    TABLE[:60].to_csv(rows := tmp_path / "rows.csv", index=False)
    data = [rows, "--target", "default", "--favorable", 0, "--sensitive", "sex"]
    assert command("add-model", path, *data, "--threshold", 0.8) == 0
    model = fx.open_model(key := capsys.readouterr().out.strip())
    approved = LIGHTGBM.predict_proba(X[:60])[:, 0] >= 0.8
    assert (model.predict(TABLE[:60]) == 0).tolist() == approved.tolist()
    model.update(actionable=["net income"])
    people = fx.explain_all(model, keep=True, workers=1).people
    assert (people["status"] == "already_met").tolist() == approved.tolist()
    assert people["options"].any()
    assert hashlib.sha256(path.read_bytes()).hexdigest() in fx.report(model)

    monkeypatch.setitem(sys.modules, "lightgbm", None)
    for read, source in ((fx.load_model, path), (fx.open_model, key)):
        with pytest.raises(fx.FairexplainError, match="needs LightGBM"):
            read(source)


def test_a_command_does_not_guess_which_class_a_label_is(tmp_path, capsys, no_child):
    TABLE.assign(default=DEFAULT.map({0: "good", 1: "late"})).to_csv(tmp_path / "rows", index=False)
    audit = ["audit", tmp_path / "rows", "--model", saved(LIGHTGBM.booster_, tmp_path, "model")]
    audit += ["--target", "default", "--favorable", "good", "--sensitive", "sex"]
    assert command(*audit, "--threshold", 0.8) != 0
    assert "--favorable-decision 0 or 1" in capsys.readouterr().err
    assert command(*audit, "--threshold", 0.8, "--favorable-decision", 0) == 0
    assert f"{(LIGHTGBM.predict_proba(X)[:, 0] >= 0.8).mean():.2%}" in capsys.readouterr().out


def test_a_dump_is_named_as_the_cause(tmp_path):
    (tmp_path / "lightgbm").write_text(json.dumps(LIGHTGBM.booster_.dump_model(), indent=1))
    for kind in ("text", "json"):
        XGBOOST.get_booster().dump_model(tmp_path / kind, dump_format=kind)
    for name, library in (("lightgbm", "LightGBM"), ("text", "XGBoost"), ("json", "XGBoost")):
        with pytest.raises(fx.FairexplainError, match=f"dump from {library}.*save_model"):
            fx.load_model(tmp_path / name, trusted=True)


def test_a_file_past_the_limit_is_refused_untried(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", 1024)
    with pytest.raises(fx.FairexplainError, match="larger than"):
        fx.load_model(saved(CATBOOST, tmp_path, "model.cbm"))


@pytest.mark.parametrize(
    ("pattern", "edit", "fault"),
    [
        (r"left_child=-?\d+", "left_child=0", "outside"),
        (r"right_child=-?\d+", "right_child=-99", "outside"),
        (r"split_feature=\d+", "split_feature=6", "outside"),
        (r"decision_type=\d+", "decision_type=1", "outside"),
        (r"leaf_value=\S+ ", "leaf_value=", "differ in size"),
        (r"objective=.*", "objective=multiclass num_class:3", "classes differ"),
        (r"shrinkage=", "shrinkage=1", "edited"),
        (r"(?s)\[num_leaves.*", "", "end is missing"),
    ],
)
def test_lightgbm_text_is_checked(pattern, edit, fault, no_child):
    with pytest.raises(ValueError, match=fault):
        api.checked_file(re.sub(pattern, edit, TEXT, count=1).encode())


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("left_children", 0), ("right_children", 999), ("split_indices", 6), ("tree_info", 1)),
        *(("split_type", 2), ("sorted_idx", 7), ("iteration_indptr", -5)),
    ],
)
def test_the_indices_of_xgboost_are_checked(key, value, no_child):
    text = XGBOOST.get_booster().save_raw("json").decode()
    with pytest.raises(ValueError, match=r"outside|differ in size"):
        api.checked_file(re.sub(rf'"{key}":\[\d+', f'"{key}":[{value}', text, count=1).encode())


@pytest.mark.parametrize("key", ["split_index", "flat_feature_index", "target_border_idx"])
def test_the_indices_of_catboost_are_checked(key, tmp_path, no_child):
    text = saved(CATBOOST, tmp_path, "model.json", format="json").read_text("utf-8")
    with pytest.raises(ValueError, match="outside"):
        api.checked_file(re.sub(rf'"{key}":\d+', f'"{key}":999', text, count=1).encode())


def test_ubjson_is_never_read_past_its_end():
    content = bytes(XGBOOST.get_booster().save_raw("ubj"))
    for end in range(2, len(content), 997):
        with pytest.raises(ValueError, match="end is missing"):
            xgboost.check_document(content[:end])


def test_a_cut_file_gets_a_message_and_prints_nothing(tmp_path, capfd):
    content = saved(CATBOOST, tmp_path, "model.cbm").read_bytes()
    with pytest.raises(fx.FairexplainError, match=r"^The CatBoost file is damaged \(.+\)\. Save"):
        api.checked_file(content[:-3])
    assert capfd.readouterr() == ("", "")


def test_a_damaged_booster_in_a_skops_file_is_refused(monkeypatch):
    circle = re.sub(r"left_child=\d", "left_child=0", TEXT, count=1)
    monkeypatch.setattr(Booster, "model_to_string", lambda *_, **__: circle)
    with pytest.raises(fx.FairexplainError, match=r"booster in the model file is damaged.*outside"):
        api.checked_file(skops.io.dumps(LIGHTGBM))


@pytest.mark.parametrize(
    ("check", "fault"),
    [(lambda _: os._exit(9), "crashed"), (lambda _: time.sleep(60), "Timed out")],
)
def test_a_crash_or_a_hang_ends_only_the_child(check, fault, monkeypatch):
    monkeypatch.setattr(isolation, "SECONDS", 0.5 if fault == "Timed out" else 60)
    with pytest.raises(fx.FairexplainError, match=fault):
        isolation.isolated(check, b"", [], "The file")
