"""A damaged workspace is reported as damaged, and is neither shown as empty nor written to."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import fairexplain as fx
from fairexplain.cli import main
from fairexplain.dashboard.shell import NAVIGATION
from fairexplain.workspace.store import Workspace
from tests.dashboard.pages import Page
from tests.workspace.shell import in_the_shell

PAGE = 4096


def sql(database, statement):
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def overwrite(database, start, content):
    with database.open("r+b") as file:
        file.seek(start)
        file.write(content)


def wipe_the_trials(database):
    """A page that listing the studies never reads."""
    ((page,),) = sql(database, "SELECT rootpage FROM sqlite_master WHERE name = 'trials'")
    overwrite(database, (page - 1) * PAGE, bytes(PAGE))


def leave_a_log(database):
    """As a process that was killed leaves it."""
    log = Path(f"{database}-wal")
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.execute("UPDATE studies SET name = 'Only in the log'")
        content, before = log.read_bytes(), database.read_bytes()
    database.write_bytes(before)
    log.write_bytes(content)


def contents(home):
    """Of every file but SQLite's index of the log, which any reader rebuilds."""
    files = [path for path in home.rglob("*") if path.is_file() and "-shm" not in path.name]
    return {path: path.read_bytes() for path in files}


DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "one byte": lambda file: os.truncate(file, 1),
    "cut in half": lambda file: os.truncate(file, file.stat().st_size // PAGE // 2 * PAGE),
    "cut in its last page": lambda file: os.truncate(file, file.stat().st_size - 9),
    "garbage": lambda file: file.write_text("not a database " * 100),
    "a bad page": wipe_the_trials,
    "a bad schema": lambda file: overwrite(file, file.read_bytes().index(b"NOT NULL"), b"\xff)"),
    "a table dropped": lambda file: sql(file, "DROP TABLE looks"),
    "a column dropped": lambda file: sql(file, "ALTER TABLE trials DROP COLUMN log"),
    "another database": lambda file: (file.unlink(), sql(file, "CREATE TABLE other (x)")),
    "gone, with its cache left": lambda file: file.unlink(),
    "gone, with its log left": lambda file: (
        leave_a_log(file),
        shutil.rmtree(file.parent / "cache"),
        file.unlink(),
    ),
    "emptied beside its log": lambda file: (leave_a_log(file), file.write_bytes(b"")),
    "a bad page beside its log": lambda file: (wipe_the_trials(file), leave_a_log(file)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_reported_and_nothing_is_written(damage, loans_study, home, capsys):
    DAMAGE[damage](home / "workspace.sqlite")
    before = contents(home)
    with pytest.raises(fx.FairexplainError, match=r"workspace is damaged.*backup"):
        fx.list_studies()
    with pytest.raises(fx.FairexplainError, match="workspace is damaged"):
        fx.optimize(fx.load("loans"), models=["logistic"], trials=1)
    for command in (["studies"], ["cohorts"], ["delete", loans_study.id, "--yes"]):
        with pytest.raises(SystemExit, match="2"):
            main(command)
        assert "workspace is damaged" in capsys.readouterr().err
    assert contents(home) == before


def test_a_log_that_a_killed_process_left_is_no_damage(loans_study, home):
    leave_a_log(home / "workspace.sqlite")
    assert fx.list_studies()[0].name == "Only in the log"


@pytest.mark.parametrize("damage", ["emptied", "gone, with its cache left"])
def test_a_study_that_was_open_already_reports_it_too(damage, loans_study, home):
    DAMAGE[damage](home / "workspace.sqlite")
    before = contents(home)
    with pytest.raises(fx.FairexplainError, match="workspace is damaged"):
        loans_study.update(name="Renamed")
    assert contents(home) == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE studies SET spec = substr(spec, 2)",
        "UPDATE studies SET name = CAST(x'ff' AS TEXT)",
        "UPDATE datasets SET about = substr(about, 2)",
    ],
)
def test_a_record_that_cannot_be_read_is_damage(statement, loans_study, home):
    sql(home / "workspace.sqlite", statement)
    with pytest.raises(fx.FairexplainError, match="workspace is damaged"):
        fx.open_study(loans_study.id).rows("test")
    assert "workspace is damaged" in Page("audit", study=loans_study.id).text


def test_one_changed_bit_in_a_stored_table_is_damage(loans_study, home):
    database = home / "workspace.sqlite"
    ((table,),) = sql(database, "SELECT content FROM blobs WHERE part = 0")
    for copy in re.finditer(re.escape(table[9000:9016]), database.read_bytes()):  # some are stale
        overwrite(database, copy.start(), bytes([table[9000] ^ 1]))
    with pytest.raises(fx.FairexplainError, match="workspace is damaged"):
        loans_study.rows("test")


def test_every_page_reports_it(loans_study, home):
    DAMAGE["emptied"](home / "workspace.sqlite")
    for script, title, _ in (page for pages in NAVIGATION.values() for page in pages):
        app = in_the_shell(script, title)
        assert [each.value for each in app.title] == [title]
        assert "workspace is damaged" in app.error[0].value


KILLED_WHILE_CREATING = """
import os
from fairexplain.workspace.store import Workspace
migrate = Workspace._migrate
Workspace._migrate = lambda *arguments: (migrate(*arguments), os._exit(9))
Workspace.open()
"""


def test_a_first_creation_that_was_killed_is_no_damage(home):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_CREATING]).returncode == 9
    assert fx.list_studies() == []
    assert sql(Workspace.open().database, "PRAGMA journal_mode") == [("wal",)]
