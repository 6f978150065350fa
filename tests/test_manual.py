"""The manual's examples run as written, and its links lead somewhere."""

import re
import shlex

import pandas as pd
import pytest
from typer.main import get_command

import fairexplain as fx
from docs import write_api
from fairexplain.cli import cli
from tests.support import ROOT, code_blocks

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
#: Their own tests run these pages' commands too, and check the results.
TESTED_APART = {"own-data.md", "own-models.md", "counterfactuals.md"}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in TESTED_APART and code_blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in code_blocks(page, "python"):
        exec(block, names)
    assert capsys.readouterr().out


def test_the_commands_for_a_study_run(tmp_path, monkeypatch, capsys):
    """All but those that need a cluster, and with a smaller search."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: True)
    blocks = [
        code_blocks(ROOT / "docs" / "reference" / page, "sh")[0]
        for page in ("python.md", "operation.md")
    ]
    for line in (
        "".join(blocks).replace("adult", "heart").replace("trials 20", "trials 1").splitlines()
    ):
        newest = [study.id for study in fx.list_studies()][:1]
        words = [newest[0] if word == "ID" else word for word in shlex.split(line, comments=True)]
        cli(words[1:], standalone_mode=False)
    assert "Status: complete" in capsys.readouterr().out
    (left,) = fx.list_studies()
    assert len(pd.read_csv("candidates.csv")) == len(left.candidates)


def test_the_commands_and_flags_that_the_manual_shows_exist():
    flags = {
        name: {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        for name, command in get_command(cli).commands.items()
    }
    pages = [page for page in PAGES if page.name != "CHANGELOG.md"]  # it names removed ones
    manual = "".join(page.read_text("utf-8") for page in pages)
    code = re.findall(r"```(?:sh|text)\n(.*?)```|`(fairexplain [^`]*)`", manual, re.DOTALL)
    lines = re.findall(r"^fairexplain +([a-z][^#\n]*)", "\n".join(map("".join, code)), re.MULTILINE)
    assert lines
    for line in lines:
        name, *words = line.split()
        assert name in flags, line
        assert {word for word in words if word.startswith("--")} <= {*flags[name], "--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_api_reference_has_every_public_name_and_is_current():
    assert set(fx.__all__) <= {n for names in write_api.TOPICS.values() for n in names.split()}
    assert write_api.PAGE.read_text("utf-8") == write_api.page(), "Run python -m docs.write_api."
