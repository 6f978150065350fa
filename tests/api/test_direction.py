"""The model's favorable decision and the data's favorable outcome are two settings."""

import html

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.cli import main
from tests.dashboard.pages import Page

PAY = np.arange(300) % 100
ROWS = pd.DataFrame({"pay": PAY, "sex": ["f", "m", "m"] * 100, "repaid": (PAY >= 30) * 1})
DATA = fx.load(ROWS, target="repaid", favorable=1, sensitive=["sex"])
#: It predicts default, so its 0 is the data's 1.
RISK = LogisticRegression().fit(ROWS[["pay"]], 1 - ROWS["repaid"])
REVERSED = "direction is probably reversed"


def printed(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    captured = capsys.readouterr()
    assert ended.value.code == 0, captured.err
    return captured.out + captured.err


def is_reversed(audit):
    return any(REVERSED in note for note in audit.notes)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (fx.wrap(RISK, favorable=0), {}),
        (fx.wrap(RISK, favorable=0, threshold=0.5), {"favorable": 1}),
        (fx.wrap(lambda rows: (rows["pay"] < 30) * 1, favorable=0), {}),
        (RISK, {"favorable_decision": 0}),
    ],
)
def test_a_model_of_default_is_audited_against_repayment(model, options):
    audit = fx.audit(model, DATA, **options)
    assert audit.balanced_accuracy == 1
    assert audit.summary.loc["selection_rate", "value"] == 0.7
    assert not is_reversed(audit)


def test_a_candidate_keeps_its_own_direction_against_another_target(loans_study):
    model, rows = loans_study.model(), loans_study.rows("validation")
    lost = rows.assign(lost=np.where(rows["credit_risk"] == "good", "bad", "good"))
    audit = fx.audit(model, lost, target="lost", favorable="bad")
    assert audit.balanced_accuracy == fx.audit(model, rows).balanced_accuracy


def test_a_reversed_direction_is_the_first_note_even_behind_an_extreme_cut_off():
    assert REVERSED in fx.audit(RISK, DATA).notes[0]
    refusing = fx.wrap(lambda rows: 0.5 - rows["pay"] / 200, favorable=1, threshold=0.9)
    audit = fx.audit(refusing, DATA)
    assert audit.balanced_accuracy == 0.5
    assert "AUC 0.00" in audit.notes[0]
    past = ROWS.assign(refused=1 - ROWS["repaid"])
    asked = {"target": "repaid", "favorable": 1, "sensitive": "sex", "decision": "refused"}
    assert is_reversed(fx.audit(None, past, **asked))
    assert not is_reversed(fx.audit(None, past, **asked, favorable_decision=0))


def test_noise_on_few_rows_is_not_called_reversed():
    generator, worst = np.random.default_rng(0), 1
    for _ in range(20):
        past = pd.DataFrame(generator.integers(0, 2, (20, 3)), columns=["sex", "given", "repaid"])
        audit = fx.audit(
            None, past, target="repaid", favorable=1, sensitive="sex", decision="given"
        )
        worst = min(worst, audit.balanced_accuracy)
        assert not is_reversed(audit)
    assert worst < 0.4


@pytest.mark.parametrize(("favorable", "accuracy"), [(0, "100.0"), (1, "0.0")])
def test_a_brought_model_keeps_its_direction_on_pages_and_in_the_report(favorable, accuracy):
    key = fx.add_model(fx.wrap(RISK, favorable=favorable), DATA)
    report, audit = html.unescape(fx.report(key)), Page("audit", model=key)
    assert audit.figures["Balanced accuracy"] == f"{accuracy}0%"
    assert f"balanced accuracy {accuracy}%" in report
    stated = f"favorable decision is {favorable}, and the favorable outcome is 1 in 'repaid'"
    assert stated in report and stated in audit.text
    for text in (report, audit.text, *(Page(p, model=key).text for p in ("models", "population"))):
        assert (REVERSED in text) == bool(favorable)
        assert "wrap(" not in text


def test_a_report_with_no_audit_still_states_and_checks_the_direction():
    report = fx.report(fx.add_model(RISK, ROWS, target="repaid", favorable=1))
    assert "There is no audit" in report
    assert REVERSED in report and "The favorable decision is 1" in report


def test_the_commands_take_the_two_settings(tmp_path, capsys):
    file, table = tmp_path / "risk.skops", tmp_path / "people.csv"
    skops.io.dump(RISK, file)
    ROWS.to_csv(table, index=False)
    data = [table, "--target", "repaid", "--favorable", 1, "--sensitive", "sex"]
    right = ["--favorable-decision", 0, "--threshold", 0.5]
    assert REVERSED in printed(capsys, "audit", *data, "--model", file)
    assert REVERSED in printed(capsys, "add-model", file, *data)
    assert "70.00%" in printed(capsys, "audit", *data, "--model", file, *right)
    person = ["--row", 25, "--actionable", "pay"]
    assert REVERSED in printed(capsys, "explain", *data, "--model", file, *person)
    assert "to at least 30" in printed(capsys, "explain", *data, "--model", file, *right, *person)
    key = printed(capsys, "add-model", file, *data, *right).split()[0]
    run = printed(capsys, "population", key, "--actionable", "pay", "--workers", 1)
    assert "Of 90 refused" in run and REVERSED not in run


def test_a_model_is_placed_beside_a_front_in_its_own_direction(loans_study):
    def risky(rows):  # its "good" is a good chance of default
        return np.where(loans_study.model().predict(rows) == "good", "bad", "good")

    right, wrong = (
        loans_study.score(fx.open_model(fx.add_model(model, loans_study.data)))
        for model in (fx.wrap(risky, favorable="bad"), risky)
    )
    listed = loans_study.candidates.loc[loans_study.recommend(), "balanced_accuracy"]
    assert (right.scores["balanced_accuracy"], right.warnings) == (pytest.approx(listed), ())
    assert REVERSED in wrong.warnings[0]


def test_a_stated_label_that_overrules_the_models_own_is_pointed_out():
    model, rows = fx.wrap(RISK, favorable=0), ROWS.drop(columns="repaid")
    for label, is_noted in ((1, True), (0, False)):
        notes = fx.audit(model, rows, favorable=label, sensitive=["sex"]).notes
        assert any("the model's own is 0" in note for note in notes) == is_noted


@pytest.mark.parametrize("outcomes", [["0", "0", ""], ["0", "1", "0", "0", ""]])
def test_a_typed_label_finds_its_number_in_a_column_with_gaps(outcomes, tmp_path, capsys):
    (tmp_path / "past.csv").write_text("sex,default\n" + "".join(f"f,{x}\n" for x in outcomes * 9))
    options = ["--target", "default", "--favorable", "0", "--sensitive", "sex"]
    rate = "100.00%" if len(outcomes) == 3 else "75.00%"
    said = " ".join(printed(capsys, "audit", tmp_path / "past.csv", *options).split())
    assert f"Selection rate {rate}" in said


def test_a_models_label_does_not_borrow_the_name_of_an_opposite_target():
    page = Page("options", model=fx.add_model(fx.wrap(RISK, favorable=0), DATA))
    assert "Decision: class 1" in page.text
    assert "Recorded repaid: 0" in page.text
