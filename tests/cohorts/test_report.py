import base64
import io
import json
import re
from html import unescape

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.api.cohorts import unkept
from fairexplain.cli import main
from fairexplain.workspace.frames import fingerprint
from tests.cohorts.planted import ODD, barred, people


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, words)])
    return ended.value.code


def text_of(html):
    return unescape(re.sub(r"<[^>]*>", " ", html))


def tables_of(html):
    found = re.findall(r'download="(.*?)\.csv" href="data:text/csv;base64,(.*?)"', html)
    assert len(found) == html.count("<table")
    return {name: pd.read_csv(io.BytesIO(base64.b64decode(content))) for name, content in found}


def test_a_report_shows_test_scores_only_after_a_recorded_look(loans_study, monkeypatch, tmp_path):
    monkeypatch.setattr(unkept, "SURVEY_WORK", 1)
    draft = fx.report(loans_study)
    assert loans_study.looks.empty
    assert "(draft)" in draft and "test rows are closed" in draft
    assert "validation-and-test-scores" not in tables_of(draft)
    assert re.search(r"a random sample of \d+ of 200 people", draft)

    reason, file = "<script>alert(1)</script> is steady", tmp_path / "report.html"
    loans_study.choose(0, reason="a first look")
    knee = loans_study.recommend()
    assert run("report", loans_study.id, "--candidate", knee, "--choose", reason, "-o", file) == 0
    html, looks = file.read_text(encoding="utf-8"), loans_study.looks
    tables = tables_of(html)
    assert tables["every-look-at-the-test-scores"]["reason"].tolist() == ["a first look", reason]
    scores = tables["validation-and-test-scores"].set_index("figure").loc["balanced_accuracy"]
    assert scores["value"] == pytest.approx(looks["balanced_accuracy"].iloc[-1])
    assert scores["low"] < scores["value"] < scores["high"]
    assert reason in text_of(html) and fingerprint(loans_study.data.frame) in html
    assert not re.search(r"<script|<link|src=|url\(|href=\"(?!data:|#)", html)


@pytest.fixture
def brought():
    return fx.add_model(barred, people(), favorable="yes", sensitive=["group"], name=ODD)


def test_a_brought_model_from_the_command_to_its_report(brought, tmp_path, capsys):
    assert "Recourse has not been examined" in fx.report(brought)
    asked = ["population", brought, "--up", "savings"]
    assert run(*asked, "--folder", tmp_path / "out") == 0
    # Nobody in the data has the 40 that it takes, so within its range nobody can get there.
    assert "100.0% are proved to have none" in capsys.readouterr().out
    assert len(pd.read_csv(tmp_path / "out" / "people.csv")) == 40
    assert "Recourse has not been examined" in fx.report(brought)
    assert run(*asked, "--keep") == 0
    capsys.readouterr()
    html = fx.report(brought)
    assert "savings (only up)" in html and ODD not in html and ODD in text_of(html)
    assert tables_of(html)["shares-of-the-refused-with-95-intervals"]["no_way"].tolist() == [1] * 3

    assert run("cohorts", "--json") == 0
    (listed,) = json.loads(capsys.readouterr().out)
    assert run("cohorts", listed["id"], "--resume") == run("cohorts", listed["id"], "--delete") == 0
    assert run("cohorts", listed["id"]) == run("report", brought, "--choose", "x") == 2


def test_a_regression_gets_recourse_and_no_audit():
    frame = people(20).assign(limit=range(20))
    key = fx.add_model(
        lambda rows: rows["savings"] * 1.5, frame, target="limit", sensitive=["group"]
    )
    assert run("population", key, "--actionable", "savings", "--at-least", 35, "--keep") == 0
    html = fx.report(key)
    assert "100.0% have a way out" in html and "There is no audit" in html


def test_one_person_gets_their_decision_reasons_and_ways_in_sentences(tmp_path):
    frame = people().assign(savings=lambda rows: 2 * rows["savings"])
    frame.loc[[0, 1], "savings"] = 25
    key, file = fx.add_model(barred, frame, favorable="yes"), tmp_path / "person.html"

    def page(row):
        assert run("letter", key, "--row", row, "--up", "savings", "-o", file) == 0
        return text_of(file.read_text(encoding="utf-8"))

    helped, stuck = page(0), page(1)
    assert "did not lead to a favorable decision" in helped and "Savings: 25" in helped
    assert "Raise your savings from 25 to at least 40." in helped and "debt" not in helped
    assert f"Group: {ODD}" in stuck.replace('"', "") and "No such change would" in stuck
    assert run("letter", key, "--row", 40, "-o", file) == 2
