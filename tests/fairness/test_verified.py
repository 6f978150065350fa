"""The audit's proofs and their two findings, against trying every value by hand."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx
from fairexplain.cli import main
from fairexplain.present.terminal import as_text
from fairexplain.verification.verifier import WORK, Verifier
from tests.dashboard.pages import Page

ROLES = {"target": "repaid", "favorable": 1, "sensitive": ["age"]}
DIRECTIONS = {"income": "up", "debts": "down"}


@pytest.fixture(scope="module")
def rows():
    """Those aged 77 are refused, which no quintile shows, and so is a narrow band of incomes."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "age": random.integers(18, 80, 1500),
            "income": random.integers(10, 100, 1500),
            "debts": random.integers(0, 50, 1500),
            "savings": random.integers(10**6, 10**7, 1500),
            "weight": random.integers(1, 9, 1500),
        }
    )
    is_sound = (rows["income"] > 30) & (rows["debts"] < 40)
    return rows.assign(
        repaid=1 * (is_sound & (rows["age"] != 77) & ~rows["income"].between(60, 64))
    )


def fit(rows, columns=("age", "income", "debts", "savings")):
    return DecisionTreeClassifier(random_state=0).fit(rows[list(columns)], rows["repaid"])


def finding(audit, name):
    return audit.findings.set_index("finding").loc[name]


def individuals(audit):
    return as_text(next(each for each in audit.sections() if each.title == "Individuals").blocks())


def test_the_findings_count_the_weighted_people_that_brute_force_finds(rows):
    model = fit(rows)
    audit = fx.audit(model, rows, **ROLES, monotone=DIRECTIONS, weights="weight")
    inputs = rows[model.feature_names_in_]
    own = model.predict(inputs)
    by_age = np.any([model.predict(inputs.assign(age=age)) != own for age in range(18, 80)], axis=0)
    raised = (inputs.assign(income=inputs["income"].clip(lower=least)) for least in range(10, 100))
    by_income = (own == 1) & np.any([model.predict(each) == 0 for each in raised], axis=0)

    assert audit.affected["age"].tolist() == by_age.tolist()
    assert audit.affected["income up"].tolist() == by_income.tolist()
    assert audit.monotone["status"].tolist() == ["violated", "proved"]
    assert finding(audit, "consistency")["figure"] > 0.98  # five values miss nearly all of it
    for name, marked, among in (("influence", by_age, own >= 0), ("monotone", by_income, own == 1)):
        share = np.average(marked[among], weights=rows["weight"][among])
        assert finding(audit, name)["status"] == "flagged"
        assert finding(audit, name)["figure"] == pytest.approx(share)

    criteria = {"decided_otherwise": 0.9, "hurt": 0.9}
    lenient = fx.audit(model, rows, **ROLES, monotone=DIRECTIONS, criteria=criteria)
    assert {finding(lenient, name)["status"] for name in ("influence", "monotone")} == {"passed"}


def test_a_table_that_would_cost_too_much_is_sampled_and_says_so(rows, monkeypatch):
    model = fit(rows)
    whole = fx.audit(model, rows, **ROLES, monotone=DIRECTIONS)
    truth, share = whole.affected, finding(whole, "monotone")["figure"]
    monkeypatch.setattr(Verifier, "estimate_work", lambda *_: WORK // 1000)
    audit = fx.audit(model, rows, **ROLES, monotone=DIRECTIONS)

    assert 0 < audit.affected["income up"].sum() < truth["income up"].sum() / 2
    assert not (audit.affected & ~truth).any(axis=None)
    assert audit.monotone["is_count_exact"].tolist() == [False, True]  # a proof needs no people
    found = finding(audit, "monotone")
    low, high = re.search(r"sample of 500 people .* (.*)% to (.*)%", found["words"]).groups()
    assert found["status"] == "flagged" and float(low) < 100 * share < float(high)
    assert "sample of 500 of the 1,500" in " ".join(individuals(audit).split())
    near = fx.audit(model, rows, **ROLES, monotone=DIRECTIONS, criteria={"hurt": share})
    assert finding(near, "monotone")["status"] == "inconclusive"


def test_a_model_that_refuses_some_values_leaves_the_finding_inconclusive(rows):
    def policy(people):
        if (people["debts"] > people["income"]).any():
            raise ValueError("These debts cannot be right.")
        return 1 * (people["income"] > 30)

    audit = fx.audit(policy, rows.query("debts <= income"), **ROLES, monotone={"debts": "up"})
    assert finding(audit, "monotone")["status"] == "inconclusive"
    assert "gives no answer" in " ".join(individuals(audit).split())


def test_what_is_not_proved_is_not_passed(rows):
    def policy(people):
        return 1 * (people["income"] > 30)

    audit = fx.audit(policy, rows, **ROLES, monotone={"savings": "up"})
    assert audit.monotone["people"].tolist() == [0]
    assert finding(audit, "monotone")["status"] == "inconclusive"
    assert "black box" in individuals(audit)


def test_a_model_that_reads_no_sensitive_column_gets_sentences_and_no_table(rows):
    model = DecisionTreeClassifier(max_depth=2).fit(rows[["income", "debts"]], rows["repaid"])
    audit = fx.audit(model, rows, **ROLES, monotone=DIRECTIONS)
    assert finding(audit, "influence")["status"] == "not applicable"
    assert finding(audit, "monotone")["status"] == "passed"
    assert "never hurt: higher income and lower debts" in " ".join(individuals(audit).split())
    assert "%" not in individuals(audit)


@pytest.fixture
def saved(rows):
    saved = fx.open_model(fx.add_model(fit(rows), rows, **ROLES))
    actions = [fx.Action("income", direction="up"), fx.Action("debts", direction="either")]
    saved.update(actionable=actions)
    return saved


def test_the_report_has_both_findings_by_the_actions_directions_and_no_example(saved, rows):
    assert saved.settings.monotone == {"income": "up"}
    assert "Example" in individuals(fx.audit(saved))
    report = fx.report(saved)
    assert "Any other sensitive value" in report and "Where doing better can hurt" in report
    files = (base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]+)"', report))
    numbers = set(re.findall(r"(?<![\d.])\d{7}(?!\d)", " ".join([report, *files]).replace(",", "")))
    assert "Example" not in report and numbers.isdisjoint(map(str, rows["savings"]))


def test_the_page_and_the_command_take_other_directions(saved, capsys):
    page = Page("audit", model=saved.id)
    page.open_tab("Individuals")
    assert page.table_with("can_hurt")["column"].tolist() == ["income"]
    page.set("multiselect", "Lower is better", ["debts"])
    assert fx.open_model(saved.id).settings.monotone == DIRECTIONS
    assert "never hurt: lower debts" in page.text

    with pytest.raises(SystemExit) as end:
        main(["verify", saved.id, "--monotone", "debts=up"])
    assert not end.value.code
    assert re.search(r"debts +Higher +Yes", capsys.readouterr().out)
