"""What is deleted leaves the disk or, while another program holds that up, the user is told."""

import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import main
from fairexplain.workspace import store
from tests.workspace.shell import in_the_shell

SECRET = "Identifying text"
PEOPLE = pd.DataFrame({"income": [1, 5, 9], "name": SECRET})


@pytest.fixture(autouse=True)
def _no_patience(monkeypatch):
    monkeypatch.setattr(store, "_SCRUB_SECONDS", 0)


@pytest.fixture
def other(home):
    """Another program's connection. While it is open, SQLite keeps the log."""
    with closing(sqlite3.connect(store.Workspace.open().database, isolation_level=None)) as db:
        db.execute("SELECT * FROM studies").fetchall()
        yield db


def start_reading(db):
    db.execute("BEGIN")
    db.execute("SELECT * FROM studies").fetchall()


def is_on_disk(home):
    files = [home / "workspace.sqlite", home / "workspace.sqlite-wal"]
    return any(SECRET.encode() in file.read_bytes() for file in files)


def rich(rows):
    return rows["income"] > 4


def test_deleted_rows_leave_the_log_that_an_idle_program_keeps_open(home, other, recwarn):
    key = fx.add_model(rich, PEOPLE, favorable=True, name=SECRET)
    assert is_on_disk(home)
    api.delete_model(key)
    assert not is_on_disk(home)
    assert not recwarn.list


def test_a_row_leaves_no_copy_in_a_pages_unused_space(home):
    """SQLite leaves such copies now and then, as it moves rows. Here one is planted."""
    key = fx.add_model(rich, PEOPLE, favorable=True, name=SECRET)
    workspace = store.Workspace.open()
    with workspace.read() as db:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'looks'"
        page = db.execute(query).fetchone()[0]
    with workspace.database.open("r+b") as file:
        file.seek(page * 4096 - 2000)
        file.write(SECRET.encode())
    api.delete_model(key)
    assert SECRET.encode() not in workspace.database.read_bytes()


def test_a_reader_delays_it_with_a_warning_until_the_next_opening(loans_study, home, other):
    loans_study.update(name=SECRET)
    start_reading(other)
    with pytest.warns(UserWarning, match="has not yet left"):
        loans_study.delete()
    assert fx.list_studies() == []
    assert is_on_disk(home)
    other.execute("COMMIT")
    fx.list_studies()
    assert not is_on_disk(home)
    assert not store.Workspace.open().is_scrub_pending


def test_each_command_says_so_in_a_note(loans_study, other, capsys):
    model = fx.add_model(rich, PEOPLE, favorable=True)
    wrapped = fx.wrap(rich, favorable=True)
    cohort = fx.explain_all(wrapped, PEOPLE, data=PEOPLE, actionable=["income"], keep=True)
    start_reading(other)
    for command in (
        ["delete", loans_study.id, "--yes"],
        ["delete", model, "--yes"],
        ["cohorts", cohort.id, "--delete"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(command)
        assert capsys.readouterr().err.startswith("Note: What was deleted has not yet left")


def test_the_dashboard_says_so_until_they_have_gone(loans_study, home, other):
    loans_study.update(name=SECRET)
    start_reading(other)
    with pytest.warns(UserWarning):
        loans_study.delete()
    assert "has not yet left" in in_the_shell("studies", "Studies").warning[0].value
    other.execute("COMMIT")
    assert not in_the_shell("start", "Start").warning
    assert not is_on_disk(home)


def test_cached_fits_that_cannot_be_removed_at_once_go_later(loans_study, home, monkeypatch):
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="has not yet left"):
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # as for an open file on Windows
        loans_study.delete()
    assert list(home.glob("cache/*/*"))
    fx.list_studies()
    assert not list(home.glob("cache/*"))
