"""Full disks, damaged caches, oversized files and hostile text lose nothing and harm nobody."""

import contextlib
import gzip
import io
import os
import re
import subprocess
import sys
import zipfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import memory, paths
from fairexplain.cli import main
from fairexplain.errors import Question, require_known
from fairexplain.present import html, terminal
from fairexplain.present.blocks import Facts, Notes, Section, Table
from fairexplain.text import pin_columns
from fairexplain.workspace import cache
from fairexplain.workspace.store import Workspace

resource = pytest.importorskip("resource")

HOSTILE = "a\x1b]0;title\x07\x9b2J\r\u202egnp\u2067\u200f"
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200f\u202a-\u202e\u2066-\u2069]")
REAL = ["می\u200cخواهم", "בנק לאומי!\u200f", "مُحَمَّد ١٢٣"]  # noqa: RUF001


@contextlib.contextmanager
def full_disk():
    """No file may grow past 1,000 bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with mock.patch.object(sys, "dont_write_bytecode", True):  # Python would keep a cut .pyc
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def mode(path):
    return path.stat().st_mode & 0o777


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("can_be_replaced", [True, False])
def test_a_file_is_written_whole_or_stays_as_it_was(tmp_path, monkeypatch, can_be_replaced):
    file, link = tmp_path / "letters.zip", tmp_path / "latest.zip"
    file.write_bytes(b"earlier")
    file.chmod(0o640)
    link.symlink_to(file.name)

    def refuse(*_):
        raise PermissionError(13, "The folder takes no new file")

    if not can_be_replaced:
        monkeypatch.setattr(paths, "_replace", refuse)
    with pytest.raises(fx.FairexplainError, match="Free some space"), full_disk():
        paths.write_file(link, b"x" * 5000)
    assert file.read_bytes() == b"earlier"
    for content in (b"a later one", b"last"):
        paths.write_file(link, content)
        assert (file.read_bytes(), mode(file), link.is_symlink()) == (content, 0o640, True)
    assert set(tmp_path.iterdir()) == {file, link}


def test_a_pipe_and_standard_output_are_written_to(capfd):
    out, into = os.pipe()
    paths.write_file(f"/dev/fd/{into}", b"piped")
    assert os.read(out, 9) == b"piped"
    os.close(out), os.close(into)
    os.write(1, b"first, ")
    paths.write_file("/dev/stdout", b"second")
    assert capfd.readouterr().out == "first, second"


@pytest.mark.parametrize("is_shared", [False, True])
def test_the_workspace_is_private_but_a_folder_of_other_things_keeps_its_mode(home, is_shared):
    workspace = Workspace.open()
    cache.put(workspace, "s-1", 0, b"fit")
    with full_disk():
        cache.put(workspace, "s-1", 0, b"x" * 5000)
    assert cache.get(workspace, "s-1", 0) == b"fit"
    assert {mode(path) for path in (home, *home.rglob("*"))} == {0o600, 0o700}

    theirs = {home, home / "cache", home / "cache/notes.txt"} if is_shared else set()
    if is_shared:
        (home / "cache/notes.txt").touch()
    for path in (home, *home.rglob("*")):
        path.chmod(0o755)
    with Workspace.open().write():
        assert (home / "workspace.sqlite-wal").exists()
        assert {path for path in (home, *home.rglob("*")) if mode(path) & 0o077} == theirs


def test_the_compile_cache_heals_and_survives_a_full_disk(tmp_path, monkeypatch, caplog):
    import numba

    from fairexplain.jit import cached_jit

    def double(x):
        return 2 * x

    def was_loaded():
        compiled = cached_jit(double)
        assert compiled(21) == 42
        return bool(compiled.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    with full_disk():
        was_loaded()
    assert "NUMBA_CACHE_DIR" in caplog.text
    assert [was_loaded(), was_loaded()] == [False, True]
    harms = [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:300] + bytes(200) + b[500:]]
    for pattern in ("*.nbi", "*.nbc"):
        for harm in harms:
            for file in tmp_path.rglob(pattern):
                file.write_bytes(harm(file.read_bytes()))
            assert [was_loaded(), was_loaded()] == [False, True]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="limits a process's address space")
def test_what_cannot_fit_in_memory_is_refused_before_it_is_read(tmp_path):
    blank = bytes(50 * 2**20)
    files = {
        "rows.csv.gz": gzip.compress((b"1," * 99 + b"1\n") * 10_000) * 40,
        "book.xlsx": zipped({"[Content_Types].xml": "", "xl/sharedStrings.xml": blank}),
        "study.fxstudy": zipped({"study.json": blank, "data.arrow": ""}),
        "model.skops": zipped({"schema.json": blank}),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for name, size in {"large.csv": 2**28, "large.fxstudy": 2**33}.items():
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, size)  # a hole, which takes no room
    pd.DataFrame({"lists": [np.zeros(10_000, "int8")] * 1000}).to_parquet(tmp_path / "rows.parquet")
    said = python(f"""
import pathlib, resource, openpyxl, psutil, pyarrow.parquet, fairexplain as fx
from fairexplain.models import skops_io
readers = {{".fxstudy": fx.import_study, ".skops": fx.load_model, None: fx.load}}
limit = psutil.Process().memory_info().vms + 120 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for path in pathlib.Path({str(tmp_path)!r}).glob("*.*"):
    try:
        readers.get(path.suffix, fx.load)(path)
    except fx.FairexplainError as error:
        print(path.name, error)
""").stdout
    assert len(re.findall("it needs .* or more|too large", said)) == 7, said


def test_running_out_of_memory_on_the_way_is_a_refusal_too(tmp_path, monkeypatch):
    import pyarrow as pa
    import pyarrow.parquet as pq

    def exhausted(*_, **__):
        raise pa.ArrowMemoryError

    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "rows.parquet")
    monkeypatch.setattr(pq, "ParquetFile", exhausted)
    with pytest.raises(fx.FairexplainError, match="not enough memory for the table"):
        fx.load(tmp_path / "rows.parquet")

    (tmp_path / "memory.max").write_text("5000\n")
    (tmp_path / "memory.stat").write_text("anon 1000\nfile 3500\n")
    monkeypatch.setattr(memory, "_CONTAINER", tmp_path)
    assert memory.free_memory() == 4000


def test_text_is_harmless_on_every_medium_and_real_scripts_stay():
    def rendered(text):
        table = Table(text, pd.DataFrame({text: [text]}))
        blocks = [text, Notes([text]), Facts({text: text}), table]
        document = html.document(text, text, [Section(text, lambda: blocks)])
        return document, terminal.as_text(blocks), str(fx.FairexplainError(text))

    assert not ACTIVE.search("".join(rendered(HOSTILE)))
    for text in REAL:
        assert all(text in each for each in rendered(text))
        assert pin_columns(f"{text}  0.54  0.94") == f"{text}\N{LEFT-TO-RIGHT MARK}  0.54  0.94"


def test_hebrew_in_a_windows_code_page_is_asked_about_and_not_garbled(tmp_path):
    file = tmp_path / "rows.csv"
    file.write_bytes(("city,age\n" + "חיפה,30\nירושלים,41\n" * 3).encode("cp1255"))  # noqa: RUF001
    with pytest.raises(Question) as asked:
        fx.load(file)
    assert fx.load(file, review=asked.value.choices["Hebrew: חיפה"]).frame["city"][1] == "ירושלים"


def test_a_command_prints_nothing_that_acts_and_nothing_huge(tmp_path, capsys):
    file = tmp_path / f"{HOSTILE}.parquet"
    pd.DataFrame({HOSTILE: [HOSTILE, "x" * 10**5], "y" * 10**5: REAL[:2]}).to_parquet(file)
    for words in ([], [HOSTILE], [f"--{HOSTILE}"], ["word " * 10**5], ["--target", "z" * 10**5]):
        with pytest.raises(SystemExit):
            main(["describe", str(file), *words])
        said = "".join(capsys.readouterr())
        assert len(said) < 3000 and (words or REAL[0] in said)
        assert not ACTIVE.search(said.replace(REAL[1], ""))


def test_a_message_keeps_its_cause_and_remedy_around_a_huge_value():
    for value in ("x" * 10**6, "it's a word " * 10**5):
        for quoted in (repr(value), value):
            said = str(fx.FairexplainError(f"The model's level {quoted} is new. Leave it out."))
            assert re.fullmatch(r"The model's level .{50,800} is new\. Leave it out\.", said)
        with pytest.raises(fx.FairexplainError, match=r"^.{50,400}Choose from 'age'\.$"):
            require_known([value], ["age"], "column")
    long = "x" * 1000
    choices = {f"Read {long}{k}{long}": {"sheet": f"{long}{k}{long}"} for k in range(2)}
    question = Question(f"Which of {list(choices)}?", choices, "Say so.")
    assert list(question.choices.values()) == list(choices.values())
    assert len(str(question)) < 1000
