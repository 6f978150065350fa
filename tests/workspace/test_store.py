import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.workspace import datasets, migrations, store
from fairexplain.workspace.store import Workspace


def version(workspace):
    with workspace.read() as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_many_can_create_the_workspace_at_once():
    with ThreadPoolExecutor(8) as threads:
        opened = list(threads.map(lambda _: Workspace.open(), range(8)))
    assert {version(workspace) for workspace in opened} == {len(migrations.MIGRATIONS)}


def test_a_migration_applies_whole_or_not_at_all_and_a_newer_format_is_refused(
    loans_study, monkeypatch
):
    workspace, released = Workspace.open(), migrations.MIGRATIONS
    script = "CREATE TABLE later (x);\n"
    monkeypatch.setattr(store, "MIGRATIONS", [*released, script + "NONSENSE;\n"])
    with pytest.raises(sqlite3.OperationalError):
        Workspace.open()
    assert version(workspace) == len(released)
    monkeypatch.setattr(store, "MIGRATIONS", [*released, script])
    assert len(fx.open_study(loans_study.id).trials) == 12
    monkeypatch.setattr(store, "MIGRATIONS", released)
    with pytest.raises(fx.FairexplainError, match=r"newer.*Upgrade"):
        fx.list_studies()


def test_a_snapshot_keeps_every_dtype_and_is_stored_once(monkeypatch):
    monkeypatch.setattr(store, "_BLOB_PART", 1000)
    frame = pd.DataFrame(
        {
            "'; DROP TABLE datasets; --": pd.Categorical([3, None, 1], [3, 2, 1], ordered=True),
            "flag": pd.Categorical([True, False, True]),
            "count": pd.array([1, None, 3], dtype="Int64"),
            "text": ["None", None, "=1+1"],
        },
        index=["a", "b", "b"],
    )
    data = fx.Dataset(frame, target="flag", favorable=True, sensitive=("text",))
    with Workspace.open().write() as db:
        key = datasets.put(db, data)
        assert datasets.put(db, data) == key
        assert datasets.put(db, replace(data, frame=frame[:2])) != key
        stored = datasets.get(db, key)
    pd.testing.assert_frame_equal(stored.frame, frame)
    assert (stored.favorable, stored.sensitive) == (True, ("text",))
