"""A loop over `explain` reuses its preparation, and never answers for what has since changed."""

import gc
import sqlite3
import time
import weakref
from contextlib import closing
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx
from fairexplain.case.question import explainer_of
from fairexplain.case.resolve import resolve_for_one
from fairexplain.models.snapshots import take_snapshot
from fairexplain.workspace.store import read_stamp
from tests.case.lender import CLASSIFIER, DOWN, LATER, READ, ROWS, UP, saved

PERSON = {"income": 45, "debt": 30}
ASKED = {"desired": 0, "actionable": [DOWN, UP]}
ESTIMATORS = {
    "pipeline": lambda: make_pipeline(
        make_column_transformer((StandardScaler(), READ)), LogisticRegression()
    ),
    "tree": lambda: DecisionTreeClassifier(max_depth=3),
    "lightgbm": lambda: deepcopy(CLASSIFIER),
    "xgboost": lambda: pytest.importorskip("xgboost").XGBClassifier(n_estimators=5, max_depth=2),
}


def fitted(kind):
    return ESTIMATORS[kind]().fit(ROWS[READ], ROWS["default"])


def explainer(model, data=None, **asked):
    return explainer_of(resolve_for_one(model, ASKED | asked, data))


def options(model, data):
    answer = fx.explain(model, PERSON, data=data, **ASKED)
    return answer.status, answer.rows.to_numpy().tolist(), answer.distances.to_numpy().tolist()


def refit(model, data):
    model.fit(LATER[READ], LATER["default"])


def edit_scaler(model, data):
    model[0].transformers_[0][1].mean_[0] -= 10


def edit_split(model, data):
    model.tree_.threshold[0] -= 5


def edit_leaf(model, data):
    for leaf in range(2):
        model.booster_.set_leaf_output(0, leaf, -9.0)


def stop_early(model, data):
    model.get_booster().set_attr(best_iteration="0")


def edit_cells(model, data):
    cells = data["debt"].array  # behind the back of pandas' copy on write
    cells[np.flatnonzero(data["debt"] < 28)] = 28


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("pipeline", refit),
        ("pipeline", edit_scaler),
        ("pipeline", edit_cells),
        ("tree", edit_split),
        ("lightgbm", edit_leaf),
        ("xgboost", stop_early),
    ],
)
def test_a_change_in_place_gives_the_answer_of_a_new_model_and_table(kind, change):
    model, data = fitted(kind), pd.DataFrame(ROWS[READ].to_numpy().copy(), columns=READ, copy=False)
    before = options(model, data)
    assert explainer(model, data) is explainer(model, data)
    change(model, data)
    assert before != options(model, data) == options(deepcopy(model), data.copy())


def test_another_request_shares_what_was_read_of_the_model():
    for model, data in ((saved(), None), (fitted("tree"), ROWS[READ])):
        first, second = explainer(model, data), explainer(model, data, actionable=[UP])
        assert (first.request.names, second.request.names) == (["debt", "income"], ["income"])
        assert first.table is second.table and first.models[0] is second.models[0]


def test_code_that_may_read_more_than_its_state_has_no_snapshot():
    patched = fx.wrap(fitted("tree"))
    assert take_snapshot(patched) == take_snapshot(patched) is not None
    patched.predict = np.zeros_like
    for model in (patched, fitted, make_pipeline(FunctionTransformer(fitted))):
        assert take_snapshot(model) is None


@pytest.mark.parametrize("stays_open", [False, True])
def test_what_another_program_stores_is_noticed(home, stays_open):
    model = saved()
    while read_stamp() is None:
        time.sleep(0.01)
    assert explainer(model) is explainer(model)
    with closing(sqlite3.connect(home / "workspace.sqlite", isolation_level=None)) as db:
        for seed in (1, 2):
            db.execute("REPLACE INTO settings VALUES (?, ?)", [model.id, f'{{"seed": {seed}}}'])
            if not stays_open:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            assert explainer(model).request.seed == seed
    fx.open_model(model.id).delete()
    with pytest.raises(fx.FairexplainError, match="may have been deleted"):
        explainer(model)


def test_nothing_outlives_the_users_own_table_or_handle():
    estimator, data, model = fitted("tree"), ROWS[READ], saved()
    tables = [explainer(estimator, data).table, explainer(model).table]
    held = [weakref.ref(each) for each in (estimator, *tables)]
    del estimator, data, model, tables
    for _ in range(2):
        gc.collect()
    assert [each() for each in held] == [None] * 3
