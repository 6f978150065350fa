"""One-hot sets, derived columns and special codes, through every verb."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import fairexplain as fx
from fairexplain import api
from fairexplain.datasets.formulas import Formula
from tests.advice.lender import ACTIONS, HOMES, MODEL, REFUSED, ROWS, can_exist, loaded, saved


def every_row(person):
    """All that the actions allow, with how far each moves the three variables."""
    bills = {person["bill"], *range(0, person["bill"], 100)}
    grid = pd.DataFrame(product(bills, range(24), HOMES), columns=["bill", "clean_months", "home"])
    rows = grid.assign(limit=person["limit"], used=grid["bill"] / person["limit"])
    rows = rows.assign(**{name: (grid["home"] == name) * 1 for name in HOMES})
    moved = [(rows[name] - person[name]).abs() for name in ("bill", "clean_months")]
    return rows, np.column_stack([*moved, person[grid["home"]].to_numpy() == 0]).astype(int)


@pytest.mark.parametrize("place", range(3))
def test_options_are_the_smallest_of_all_rows_that_can_exist(place):
    person = REFUSED.iloc[place]
    answer = fx.explain(MODEL, person, data=loaded(), actionable=ACTIONS)
    rows, distances = every_row(person)
    valid = {*map(tuple, distances[MODEL.predict(rows) == 0])}
    front = {a for a in valid if not any(b != a and np.less_equal(b, a).all() for b in valid)}
    assert answer.status == "complete"
    assert {*map(tuple, answer.distances.to_numpy())} == front
    assert can_exist(answer.rows)
    assert (MODEL.predict(answer.rows) == 0).all()

    for option in answer.diverse(3):
        inside = (rows[HOMES] == answer.rows.loc[option, HOMES]).all(axis=1)
        for name in ("bill", "clean_months"):
            own = answer.rows.loc[option, name]
            low, high = answer.ranges(option)[["low", "high"]].T.get(name, (own, own))
            inside &= rows[name].between(low, high)
        assert inside.any()
        assert (MODEL.predict(rows[inside]) == 0).all()


def test_a_set_is_one_variable_in_reasons_audits_and_populations():
    model = saved(holdout=ROWS.head(120))
    assert "housing" in fx.reasons(model, REFUSED.iloc[0]).table["column"].tolist()
    audit = fx.audit(model, sensitive=["housing"])
    rates = pd.Series(MODEL.predict(model.people) == 0).groupby(ROWS[HOMES].idxmax(axis=1)).mean()
    found = audit.groups.set_index("group")["selection_rate"]
    assert found.to_dict() == pytest.approx(rates.rename(lambda name: name[2:]).to_dict())
    as_each = [
        MODEL.predict(model.people.assign(**{n: (n == h) * 1 for n in HOMES})) for h in HOMES
    ]
    assert audit.strict_consistency == pytest.approx((np.ptp(as_each, axis=0) == 0).mean())

    cohort = fx.explain_all(model, keep=True)
    assert can_exist(cohort.answer(cohort.people["options"].argmax()).rows)
    assert "housing" in cohort.openers["variable"].tolist()


def test_a_search_reads_a_set_as_one_variable_and_its_files_keep_that(tmp_path):
    study = fx.optimize(loaded(), sensitive=["housing"], models=["logistic"], trials=1, workers=1)
    number = study.candidates["blend"].idxmin()
    model, rows = study.model(number), study.rows("validation")
    assert set(HOMES) <= set(rows)
    assert fx.audit(model).consistency == pytest.approx(study.candidates["consistency"][number])
    fx.save_model(model, tmp_path / "model.skops")
    fx.export_study(study, tmp_path / "study.fxstudy")
    imported = fx.import_study(tmp_path / "study.fxstudy").model(number)
    for again in (fx.load_model(tmp_path / "model.skops"), imported):
        assert (again.predict(rows) == model.predict(rows)).all()
    assert can_exist(fx.explain(imported, REFUSED.iloc[0], actionable=["bill"]).rows)


def test_an_alternative_reads_no_column_of_a_sensitive_set():
    study = fx.alternatives(saved(), sensitive=["housing"], trials=1, workers=1)
    assert len(study.model(0).predict(ROWS.drop(columns=HOMES))) == len(ROWS)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"derived": {"used": "limit / bill"}}, r"disagrees with .* In row \d+, limit is"),
        ({"derived": {"used": "__import__('os').getcwd()"}}, "Cannot read the formula"),
        ({"derived": {"used": "bill.real"}}, "Cannot read the formula"),
        ({"derived": {"used": "bill / limt"}}, "names 'limt'"),
        ({"derived": {"used": "bill / limit", "bill": "used * limit"}}, "in a circle"),
        ({"one_hot": {"housing": ["h_own", "bill"]}}, "must hold 0 and 1"),
        ({"one_hot": {"sex": HOMES}}, "has a column 'sex'"),
        ({"special": {"clean_months": ["none"]}}, "must be numbers"),
        ({"reasons": {"R1": {"text": "Debt", "columns": ["debt"]}}}, "'debt'"),
    ],
)
def test_a_codebook_that_does_not_fit_is_refused(changes, message):
    with pytest.raises(fx.FairexplainError, match=message):
        loaded(**changes)


def test_formulas_are_arithmetic_and_undefined_where_that_is():
    a, b = np.array([4.0, 9.0, 1.0]), np.array([2.0, -3.0, 0.0])
    found = Formula.parse("=max(a, 5) - abs(`b c`) ** 2 + sqrt(a) / -`b c`").values(
        {"a": a, "b c": b}
    )
    assert found == pytest.approx([5 - 4 - 1, 9 - 9 + 1, np.nan], nan_ok=True)


def test_likely_entries_are_suggested_and_not_applied():
    data = fx.load(ROWS, target="default", favorable=0, sensitive=["sex"])
    found = {each.setting: (each.name, each.entry) for each in api.suggestions(data)}
    assert found == {
        "one_hot": ("h", HOMES),
        "special": ("clean_months", [-9]),
        "derived": ("used", "bill / limit"),
    }
    assert not any(data.codebook.entries.values())
    assert api.suggestions(loaded()) == []


def test_a_column_that_never_changes_opens_no_way():
    def openings(**review):
        data = fx.load(ROWS[["bill", "limit", "clean_months"]], review=review)
        asked = {"data": data, "desired": True, "actionable": ["bill"]}
        stuck = fx.explain(lambda rows: rows["limit"] > 18_000, REFUSED.iloc[0], **asked)
        return [opening.summary for opening in stuck.diagnose().openings]

    assert openings() == ["Let limit change too."]
    assert openings(immutable=["limit"]) == []


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_ratio_with_a_pole_within_the_limits_hides_no_option(scale):
    """Its bound is so wide that every value of the ratio shares one of the solver's slots."""
    rows = pd.DataFrame([(a, b) for a in range(1, 9) for b in range(9) if a != b], columns=[*"ab"])
    rows["gap"] = 3 / (rows["a"] - rows["b"]) / scale
    model = LinearRegression().fit(rows[["gap"]], rows["gap"] * scale)
    data = fx.load(rows, review={"derived": {"gap": f"3 / (a - b) / {scale}"}})
    person = data.frame.query("a == 2 and b == 4")
    actions = [fx.Action("b", low=2)]
    answer = fx.explain(model, person, data=data, actionable=actions, desired=(-0.65, 0))
    assert (answer.status, answer.rows["b"].tolist()) == ("complete", [7])
