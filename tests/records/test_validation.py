"""A validator's settings: stored, and honored by the audit, recourse and the report."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from tests.awkward import ODD
from tests.cohorts.test_report import run, tables_of, text_of
from tests.dashboard.pages import Page
from tests.fairness.applicants import ASKED, POLICY, applicants, scored

READ = ["income", "debt"]
TRAIN, HELD = applicants(400, 1).drop(columns="pd"), applicants(300, 2)
HELD = scored(HELD.assign(debt=HELD["debt"] + 3 * (HELD["age"] < 25)))
MODEL = LogisticRegression().fit(TRAIN[READ], TRAIN["default"])
CHAMPION = fx.wrap(MODEL, favorable=0, threshold=0.7)
LABELS = {
    "labels": {"debt": "what is owed"},
    "level_labels": {"default": {0: "repays", 1: "defaults"}},
}


@pytest.fixture
def saved():
    data = fx.load(TRAIN, **ASKED, review=LABELS)
    model = fx.open_model(fx.add_model(CHAMPION, data, holdout=HELD))
    model.update(**POLICY, weights="weight", actionable=[fx.Action("debt", low=0)])
    return model


def test_the_audit_and_recourse_take_the_policy_from_the_saved_model(saved):
    plain = fx.audit(
        CHAMPION, HELD.drop(columns="pd"), **ASKED, **POLICY, weights="weight", baseline=TRAIN
    )
    audit = fx.audit(fx.open_model(saved.id))
    for name in ("groups", "stability", "drivers"):
        pd.testing.assert_frame_equal(getattr(audit, name), getattr(plain, name))
    assert fx.audit(saved, sensitive=["sex"]).groups["is_reference"].tolist() == [False, True]

    for cohort in (
        fx.explain_all(saved, workers=1),
        fx.open_cohort(fx.explain_all(saved, keep=True, workers=1).id),
    ):
        people = cohort.people.join(HELD).query("status != 'already_met' and age < 25")
        row = cohort.groups.set_index("group").loc["under 25"]
        helped = people.query("status == 'complete'")
        assert (row["refused"], row["way_out_reference"]) == (len(people), "25 to under 62")
        assert row["way_out"] == pytest.approx(helped["weight"].sum() / people["weight"].sum())
        assert row["effort_mean"] == pytest.approx(
            np.average(helped["least_effort"], weights=helped["weight"])
        )
        assert cohort.actions["share"].iloc[0] == pytest.approx(cohort.summary["way_out"])


def test_the_first_page_stands_alone_and_keeps_the_users_text_as_text(saved, monkeypatch):
    monkeypatch.setattr("fairexplain.api.cohorts.unkept.SURVEY_WORK", 1)
    monkeypatch.setattr("fairexplain.present.html._MOST_ROWS_IN_THE_TEXT", 8)
    rival = fx.open_model(fx.add_model(fx.wrap(MODEL, favorable=0, threshold=0.6), TRAIN, **ASKED))
    saved.update(purpose=f"For {ODD}", owner="<i>Risk</i>", challenger=rival)
    saved.update(comments={"impact_ratio": "=<script>x</script>"}, criteria={"auc": 0.99})
    html = fx.report(saved)
    cover, rest = html.split("</section>", 1)
    for said in (f"For {ODD}", "<i>Risk</i>", "=<script>x</script>", "at least 0.99", '"repays"'):
        assert said in text_of(cover)
    assert "<script" not in html and "<i>" not in html and not re.search(r"\bnan\b", text_of(html))
    tables = tables_of(html)
    findings = tables["findings"].set_index("finding")
    assert findings["status"].unique().tolist() == [
        "flagged",
        "inconclusive",
        "passed",
        "not applicable",
    ]
    assert findings.loc["impact_ratio", "comment"] == "'=<script>x</script>"
    lowest = tables["tests-of-impact"].query("attribute == 'age'")["impact_ratio"].min()
    assert findings.loc["impact_ratio", ["status", "figure"]].tolist() == ["flagged", lowest]
    links = re.findall(r'href="#(.*?)"', cover)
    assert len(links) >= findings["figure"].drop("slices").count()  # no slice, and so no table
    assert all(f'id="{link}"' in rest for link in links)
    assert "what is owed" in text_of(rest) and tables["swaps-by-group"]["swapped_out"].sum() == 0
    # The sample is called one in each finding, and over each table and chart, that rests on it.
    assert findings.loc[["ways_out"], "words"].str.contains("random sample").all()
    recourse = rest.split("<h2>Recourse</h2>")[1].split("</section>")[0]
    assert all("a sample of" in title for title in re.findall(r"<h3>(.*?)</h3>", recourse))
    assert "Other cut-offs" in rest.split("<h2>Appendix</h2>")[1]

    rival.delete()
    assert saved.challenger is None and "challenger" not in text_of(fx.report(saved)).lower()


def test_a_baseline_is_kept_until_it_is_taken_back_or_its_model_goes(saved, home, tmp_path):
    TRAIN.assign(debt=TRAIN["debt"] + 3).to_csv(tmp_path / "earlier.csv", index=False)
    own = fx.audit(saved).stability["psi"].max()
    assert run("update", saved.id, "--baseline", tmp_path / "earlier.csv") == 0
    (tmp_path / "earlier.csv").unlink()
    assert fx.audit(fx.open_model(saved.id)).stability["psi"].max() > 3
    saved.update(baseline=None)
    assert fx.audit(saved).stability["psi"].max() == own
    saved.update(baseline=TRAIN)
    saved.delete()
    with sqlite3.connect(next(home.glob("*.sqlite*"))) as db:
        assert not db.execute("SELECT owner FROM blobs").fetchall()


def test_a_comment_is_on_one_candidate(loans_study):
    loans_study.model(0).update(comments={"auc": "Low"}, purpose="Loans")
    loans_study.model(1).update(comments={"slices": "Known"})
    assert loans_study.model(0).settings.comments == {"auc": "Low"}
    assert (loans_study.model(2).settings.comments, loans_study.model(2).settings.purpose) == (
        {},
        "Loans",
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bands": {"income": [0]}}, "Unknown sensitive attribute"),
        ({"reference": {"sex": "other"}}, "does not occur"),
        ({"weights": "income"}, "from 0 up"),
        ({"comments": {"fairness": "Good"}}, "Unknown finding"),
        ({"criteria": {"psi": -1}}, "from 0 up"),
        ({"challenger": "m-gone"}, "no model 'm-gone'"),
        ({"labels": {"salary": "pay"}}, "Unknown column in `labels`"),
        ({"score": "income"}, "no setting 'score'"),
        ({"threshold": 650}, "probability from 0 to 1"),
    ],
)
def test_a_wrong_setting_is_refused_and_not_kept(saved, changes, message):
    before = saved.settings
    with pytest.raises(fx.FairexplainError, match=message):
        saved.update(**changes)
    assert saved.settings == before


def test_a_file_of_scores_from_the_command_line_to_its_report(tmp_path, capsys):
    file = tmp_path / "scores.csv"
    HELD.assign(points=(900 - 600 * HELD["pd"]).round()).drop(columns="pd").to_csv(
        file, index=False
    )
    words = [
        "--score",
        "points",
        "--threshold",
        720,
        "--favorable-side",
        "above",
        "--sensitive",
        "age",
    ]
    words += ["--target", "default", "--favorable", 0]
    policy = ["--bands", "age=25 62", "--reference", "age=40", "--weights", "weight"]
    rival = ["--challenger", "income", "--challenger-threshold", 0]
    assert (
        run("audit", file, *words, *policy, *rival, "--baseline", file, "--folder", tmp_path) == 0
    )
    assert "FLAGGED: Impact ratio" in capsys.readouterr().out
    assert (pd.read_csv(tmp_path / "stability.csv")["psi"] == 0).all()

    assert run("add-decisions", file, *words) == 0
    key = capsys.readouterr().out.strip()
    assert (
        run("update", key, *policy, *rival, "--comment", "auc=As expected", "--owner", "Risk") == 0
    )
    tables = tables_of(html := fx.report(key))
    for name, written in (("tests-of-impact", "groups"), ("swaps-by-group", "swaps")):
        shown, whole = tables[name], pd.read_csv(tmp_path / f"{written}.csv")
        # The report leaves out a rate that rests on a few people.
        pd.testing.assert_frame_equal(shown.fillna(whole), whole)
    assert "points is at least 720" in html and "As expected" in html


def test_the_pages_keep_the_policy_and_the_comments():
    key = fx.add_model(None, HELD, **ASKED)
    page = Page("audit", dataset=key)
    page.set("radio", "What should be audited?", "Scores, with a cut-off")
    page.set("selectbox", "Score", "pd")
    page.set("selectbox", "Side of the cut-off", "below")
    page.set("text_input", "Cut-off", "30%")
    page.click("Start the audit")
    page.set("text_input", "Bands of age begin at", "25, 62")
    page.set("selectbox", "Reference group of age", "25 to under 62")
    page.set("selectbox", "Sample weights", "income")
    assert "from 0 up" in page.text
    page.set("selectbox", "Sample weights", "weight")
    scores = {"score": "pd", "threshold": 0.3, "favorable_side": "below", "weights": "weight"}
    expected = fx.audit(None, HELD, **ASKED, **POLICY | {"reference": {"age": 40}}, **scores)
    assert page.figures["Lowest impact ratio"] == f"{expected.impact_ratio:.3f}"
    for tab in (
        "Findings",
        "Drivers",
        "Individuals",
        "Slices",
        "Soundness",
        "Cut-offs",
        "Challenger",
    ):
        assert not page.open_tab(tab).error
    page.set("text_input", "Bands of age begin at", "30")  # its reference group goes with them
    assert not page.app.error and fx.open_model(key).settings.reference == {}

    report = Page("report", dataset=key)
    report.set("text_area", "Purpose", ODD)
    report.open_tab("Comments")
    report.set("text_input", "Comment on impact ratio", "Accepted")
    report.open_tab("Thresholds")
    report.set("number_input", "Impact ratio, at least", 0.1)
    shown = text_of(report.open_tab("Preview").get("iframe")[0].proto.srcdoc)
    assert ODD in shown and "Comment: Accepted" in shown and "at least 0.1" in shown
