"""Random models and dropped applicants: no figure without what it needs."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from tests.dashboard.pages import Page

PEOPLE = pd.DataFrame(
    {"race": [1, 2, 3, 4, 5] * 60, "pay": np.arange(300), "repaid": [0, 1, 1] * 100}
)
ASKED = {"target": "repaid", "favorable": 1, "sensitive": ["race"]}


def lottery(rows):
    return np.random.default_rng().integers(0, 2, len(rows))


def seeded_lottery(rows):
    return np.random.default_rng(0).integers(0, 2, len(rows))


def by_pay(rows):
    return (rows["pay"] > 10) * 1


@pytest.mark.parametrize("model", [lottery, seeded_lottery, fx.wrap(lottery, features=["pay"])])
def test_a_random_model_gets_no_consistency_figure(model):
    audit = fx.audit(model, PEOPLE, **ASKED)
    assert audit.consistency is audit.strict_consistency is audit.matrix is audit.attributes is None
    assert not audit.by_construction
    names = [*audit.summary.index, *audit.groups, *audit.people]
    assert "selection_rate" in names
    assert not [name for name in names if "consistency" in name or name == "cell"]
    assert "The model is random" in (notes := " ".join(audit.notes))
    assert "by construction" not in notes
    for ask in (lambda: audit.variants_of(0), lambda: audit.people_in("ideal")):
        with pytest.raises(fx.FairexplainError, match="random"):
            ask()


def test_a_model_that_looks_people_up_by_their_index_is_not_random():
    people = PEOPLE.set_axis([f"id{k}" for k in range(300)])
    bureau = people["pay"] % 7 > 2
    assert fx.audit(lambda rows: bureau.loc[rows.index] * 1, people, **ASKED).consistency == 1


def test_a_random_model_has_no_consistency_on_a_page_or_in_the_report(loans_study):
    key = fx.add_model(fx.wrap(seeded_lottery, favorable=1, features=["amount"]), loans_study.data)
    audit, beside = Page("audit", model=key), Page("tradeoffs", model=key)
    audit.open_tab("Individuals")
    for page in (audit, beside):
        assert "The model is random" in page.text
        assert "Consistency" not in page.figures
    assert not beside.app.get("plotly_chart")
    report = fx.report(fx.add_model(seeded_lottery, PEOPLE, **ASKED))
    assert "The model is random" in report
    assert not re.search(r"consistency \d|Consistency by|>Consistency<", report)


def test_an_index_named_like_a_column_changes_nothing():
    indexed = PEOPLE.set_index(["race", "pay"], drop=False)
    plain, named = (fx.audit(by_pay, rows, **ASKED) for rows in (PEOPLE, indexed))
    for table in ("summary", "groups", "attributes", "proxies"):
        pd.testing.assert_frame_equal(getattr(named, table), getattr(plain, table))
    page = Page("audit", model=fx.add_model(by_pay, indexed, **ASKED))
    assert len(page.open_tab("Individuals").dataframe) > 1


APPLICANTS = pd.DataFrame(
    {
        "sex": ["f", "m"] * 50,
        "status": ["approved"] * 60 + ["refused"] * 40,
        "outcome": ["repaid", "repaid", "lost"] * 25 + [None] * 25,
    }
)
REVIEW = {"target": "outcome", "favorable": "repaid", "sensitive": ["sex"]}
DROPPING = REVIEW | {"unknown_outcomes": "drop"}
DROPPED = "leave out 25 rows with no outcome"


def test_applicants_with_no_outcome_stay_and_dropping_them_is_the_first_note():
    def audited(review):
        data = fx.load(APPLICANTS, review=review)
        return fx.audit(None, data, decision="status", favorable_decision="approved")

    assert DROPPED in audited(DROPPING).notes[0]
    kept = audited(REVIEW)
    assert kept.summary.loc["selection_rate", "value"] == 0.6
    assert DROPPED not in " ".join(kept.notes)


def test_a_holdout_is_not_blamed_for_the_rows_that_its_data_lost():
    data, model = (
        fx.load(APPLICANTS, review=DROPPING),
        fx.wrap(lambda r: r["status"], favorable="approved"),
    )
    assert DROPPED in html.unescape(fx.report(fx.add_model(model, data)))
    assert DROPPED not in html.unescape(fx.report(fx.add_model(model, data, holdout=APPLICANTS)))


def test_the_audit_page_warns_of_dropped_applicants():
    saved = fx.open_model(api.store_dataset(fx.load(APPLICANTS, review=DROPPING)))
    saved.update(decision=saved.data.target)
    page = Page("audit", dataset=saved.id)
    assert DROPPED in page.text


def test_applicants_dropped_for_their_gaps_are_pointed_out():
    rows = PEOPLE.assign(approved=[1, 1, 0] * 100, repaid=[1, 0, None] * 100)
    data = fx.load(
        rows, target="approved", favorable=1, sensitive=["race"], review={"gaps": "drop"}
    )
    assert "leave out 100 rows with missing values" in fx.audit(None, data).notes[0]
