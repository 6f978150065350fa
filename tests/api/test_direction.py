"""The model's favorable decision and the data's favorable outcome are two settings."""

import html

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.stats import mannwhitneyu, norm
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.cli import main
from fairexplain.fairness.direction import rank_test
from fairexplain.metrics.metric import Sample
from tests.dashboard.pages import Page

PAY = np.arange(300) % 100
ROWS = pd.DataFrame({"pay": PAY, "sex": ["f", "m", "m"] * 100, "repaid": (PAY >= 30) * 1})
DATA = fx.load(ROWS, target="repaid", favorable=1, sensitive=["sex"])
#: It predicts default, so its 0 is the data's 1.
RISK = LogisticRegression().fit(ROWS[["pay"]], 1 - ROWS["repaid"])
REVERSED = "direction is reversed"


def printed(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    captured = capsys.readouterr()
    assert ended.value.code == 0, captured.err
    return captured.out + captured.err


def refused(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, words)))
    assert ended.value.code == 2
    return " ".join(capsys.readouterr().err.split())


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


def test_a_candidate_keeps_its_own_direction_against_another_target(loans_study):
    model, rows = loans_study.model(), loans_study.rows("validation")
    lost = rows.assign(lost=np.where(rows["credit_risk"] == "good", "bad", "good"))
    audit = fx.audit(model, lost, target="lost", favorable="bad")
    assert audit.balanced_accuracy == fx.audit(model, rows).balanced_accuracy


PERSON, PAY_UP = ROWS.iloc[99], {"actionable": ["pay"]}
VERBS = {
    "audit": lambda model, **more: fx.audit(model, DATA, **more),
    "compare": lambda model, **more: fx.compare(model, model, DATA, **more),
    "explain": lambda model, **more: fx.explain(model, PERSON, data=DATA, **PAY_UP, **more),
    "explain_all": lambda m, **more: fx.explain_all(m, ROWS[:3], data=DATA, **PAY_UP, **more),
    "reasons": lambda model, **more: fx.reasons(model, PERSON, data=DATA, **more),
    "letter": lambda model, **more: fx.letter(model, PERSON, data=DATA, **PAY_UP, **more),
    "make_panel": lambda model, **more: fx.make_panel(DATA, [model], **more),
    "add_model": lambda model, **more: fx.add_model(model, DATA, **more),
}


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_refuses_a_reversed_direction_unless_it_is_insisted_on(verb):
    with pytest.raises(fx.FairexplainError, match=f"{REVERSED}.*favorable_side.*allow_reversed"):
        VERBS[verb](RISK)
    assert fx.list_models() == {}
    assert VERBS[verb](RISK, allow_reversed=True) is not None


def test_a_stored_model_that_is_reversed_opens_is_refused_and_can_be_corrected(tmp_path):
    saved = fx.open_model(fx.add_model(RISK, DATA, allow_reversed=True))
    saved.update(allow_reversed=None, owner="Model risk", **PAY_UP)
    batch = ROWS[["pay"]]  # with no outcomes of its own, it is judged by the data's
    for verb in (fx.audit, fx.reason_codes, fx.explain_all, fx.report, fx.alternatives):
        with pytest.raises(fx.FairexplainError, match=REVERSED):
            verb(saved)
    with pytest.raises(fx.FairexplainError, match=REVERSED):
        fx.letters(saved, tmp_path / "letters.zip", people=batch)
    saved.update(threshold=0.5, favorable_side="below")
    assert fx.audit(saved).selection_rate == 0.7
    with pytest.raises(fx.FairexplainError, match=REVERSED):
        saved.update(threshold=None, favorable_decision=None)
    assert saved.favorable_side == "below"


def test_a_reversed_direction_is_seen_behind_an_extreme_cut_off_and_in_past_decisions():
    refusing = fx.wrap(lambda rows: 0.5 - rows["pay"] / 200, favorable=1, threshold=0.9)
    with pytest.raises(fx.FairexplainError, match=r"AUC 0\.00"):
        fx.audit(refusing, DATA)
    past = ROWS.assign(refused=1 - ROWS["repaid"])
    asked = {"target": "repaid", "favorable": 1, "sensitive": "sex", "decision": "refused"}
    with pytest.raises(fx.FairexplainError, match=REVERSED):
        fx.audit(None, past, **asked)
    assert fx.audit(None, past, **asked, favorable_decision=0).balanced_accuracy == 1


def test_the_rank_test_agrees_with_scipy():
    random = np.random.default_rng(0)
    scores, good = random.integers(0, 9, 200) * 1.0, random.random(200) < 0.3
    auc, z = rank_test(Sample(scores > 4, good, np.ones(200, dtype=bool), scores))
    theirs = mannwhitneyu(scores[good], scores[~good], alternative="less", use_continuity=False)
    assert (auc * good.sum() * (~good).sum(), norm.cdf(z)) == pytest.approx(tuple(theirs))


def test_noise_on_few_rows_is_not_refused():
    generator, worst = np.random.default_rng(0), 1
    for _ in range(20):
        past = pd.DataFrame(generator.integers(0, 2, (20, 3)), columns=["sex", "given", "repaid"])
        audit = fx.audit(
            None, past, target="repaid", favorable=1, sensitive="sex", decision="given"
        )
        worst = min(worst, audit.balanced_accuracy)
    assert worst < 0.4


def test_a_brought_model_keeps_its_direction_on_pages_and_in_the_report():
    key = fx.add_model(fx.wrap(RISK, threshold=0.5, favorable_side="below"), DATA)
    report, audit = html.unescape(fx.report(key)), Page("audit", model=key)
    assert audit.figures["Balanced accuracy"] == "100.00%"
    stated = "Approved where the chance of class 1 is at most 50%."
    assert f"{stated} The favorable outcome is 1 in repaid." in report
    for page in (audit, *(Page(name, model=key) for name in ("models", "population"))):
        assert stated in page.text


def test_a_report_with_no_audit_still_states_the_rule():
    report = fx.report(fx.add_model(fx.wrap(RISK, favorable=0), ROWS, target="repaid", favorable=1))
    assert "There is no audit" in report and "Approved where the model predicts 0." in report


def test_the_commands_take_the_two_settings(tmp_path, capsys):
    file, table = tmp_path / "risk.skops", tmp_path / "people.csv"
    skops.io.dump(RISK, file)
    ROWS.to_csv(table, index=False)
    data = [table, "--target", "repaid", "--favorable", 1, "--sensitive", "sex"]
    right = ["--favorable-decision", 0, "--threshold", 0.5]
    assert REVERSED in refused(capsys, "audit", *data, "--model", file)
    assert REVERSED in refused(capsys, "add-model", file, *data)
    assert "70.00%" in printed(capsys, "audit", *data, "--model", file, *right)
    person = ["--row", 25, "--actionable", "pay"]
    assert REVERSED in refused(capsys, "explain", *data, "--model", file, *person)
    assert "to at least 30" in printed(capsys, "explain", *data, "--model", file, *right, *person)
    key = printed(capsys, "add-model", file, *data, *right).split()[0]
    run = printed(capsys, "population", key, "--actionable", "pay", "--workers", 1)
    assert "Of 90 refused" in run and REVERSED not in run


def test_a_model_is_placed_beside_a_front_in_its_own_direction(loans_study):
    def risky(rows):  # its "good" is a good chance of default
        return np.where(loans_study.model().predict(rows) == "good", "bad", "good")

    right = loans_study.score(fx.wrap(risky, favorable="bad"))
    listed = loans_study.candidates.loc[loans_study.recommend(), "balanced_accuracy"]
    assert (right.scores["balanced_accuracy"], right.warnings) == (pytest.approx(listed), ())
    with pytest.raises(fx.FairexplainError, match=REVERSED):
        loans_study.score(risky)


@pytest.mark.parametrize("label", [0, 1])
def test_a_favorable_outcome_never_overrules_the_models_own_decision(label):
    model, rows = fx.wrap(RISK, favorable=0), ROWS.drop(columns="repaid")
    assert fx.audit(model, rows, favorable=label, sensitive=["sex"]).selection_rate == 0.7


@pytest.mark.parametrize("outcomes", [["0", "0", ""], ["0", "1", "0", "0", ""]])
def test_a_typed_label_finds_its_number_in_a_column_with_gaps(outcomes, tmp_path, capsys):
    (tmp_path / "past.csv").write_text("sex,default\n" + "".join(f"f,{x}\n" for x in outcomes * 9))
    options = ["--target", "default", "--favorable", "0", "--sensitive", "sex"]
    rate = "100.00%" if len(outcomes) == 3 else "75.00%"
    said = " ".join(printed(capsys, "audit", tmp_path / "past.csv", *options).split())
    assert f"Selection rate {rate}" in said


def test_a_models_label_does_not_borrow_the_name_of_an_opposite_target():
    page = Page("options", model=fx.add_model(fx.wrap(RISK, favorable=0), DATA))
    assert "Decision: refused" in page.text
    assert "Recorded repaid: 0" in page.text
