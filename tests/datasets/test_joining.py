"""A second table, joined by the identifier, against pandas' own merge."""

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets.draft import Draft
from fairexplain.errors import FairexplainError

_random = np.random.default_rng(0)
#: Customers come back, and the second table lacks some of them and has others.
LOANS = pd.DataFrame(
    {
        "customer": _random.integers(1, 300, 600),
        "income": _random.integers(10, 90, 600),
        "approved": _random.integers(0, 2, 600),
    }
)
PEOPLE = pd.DataFrame(
    {"customer": _random.permutation(np.arange(50, 350)), "race": _random.choice(["a", "b"], 300)}
)
MERGED = LOANS.merge(PEOPLE, how="left")


def races(data):
    return data.frame["race"].astype(object).fillna("(missing)").tolist()


@pytest.mark.parametrize("gaps", ["keep", "drop", "fill"])
def test_people_whom_the_second_table_lacks_stay_as_a_group(gaps):
    data = fx.load(LOANS, identifier="customer", join=PEOPLE, review={"gaps": gaps})
    expected = MERGED.fillna("(missing)").groupby("race")["approved"].agg(["size", "mean"])
    audit = fx.audit(None, data, decision="approved", favorable_decision=1, sensitive=["race"])
    groups = audit.groups.set_index("group").loc[expected.index]
    assert groups["people"].tolist() == expected["size"].tolist()
    assert groups["selection_rate"].to_numpy() == pytest.approx(expected["mean"].to_numpy())
    assert f"lacks the people of {MERGED['race'].isna().sum()} rows" in data.notes[-1]


@pytest.mark.parametrize(
    ("first", "second"), [("{:05}", "{}"), ("{}", "{:05}"), ("{}", "{}.0"), ("C{}", " C{} ")]
)
def test_identifiers_match_however_a_file_saved_them(first, second, tmp_path):
    for name, table, form, separator in (("a", LOANS, first, ","), ("b", PEOPLE, second, ";")):
        written = table.assign(customer=table["customer"].map(form.format))
        written.to_csv(tmp_path / f"{name}.csv", index=False, sep=separator)
    data = fx.load(tmp_path / "a.csv", identifier="customer", join=tmp_path / "b.csv")
    assert races(data) == MERGED["race"].fillna("(missing)").tolist()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (pd.concat([PEOPLE, PEOPLE[:2]]), "more than one row for 2 identifiers"),
        (PEOPLE.rename(columns={"customer": "client"}), "no column 'customer'"),
        (PEOPLE.assign(customer=PEOPLE["customer"] + 1000), "Nobody is in both"),
        (PEOPLE.rename(columns={"customer": "income"}), "one that both have: 'income'"),
        (PEOPLE.assign(income=0), "Both tables have 'income'"),
        (PEOPLE[["customer"]], "no column that the first one lacks"),
        (PEOPLE.assign(customer=PEOPLE["customer"].shift()), "second table, 'customer' cannot"),
        ("nowhere.csv", "In the second table: There is no file"),
    ],
)
def test_a_second_table_that_does_not_fit_is_refused(second, message):
    with pytest.raises(FairexplainError, match=message):
        fx.load(LOANS, identifier="customer", join=second)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [(["a1", "B2"], ["A1", "B2"], "letter case"), (["07", "7"], [7, 8], "zeros in front")],
)
def test_identifiers_that_may_or_may_not_be_the_same_are_refused(first, second, message):
    with pytest.raises(FairexplainError, match=message):
        fx.load(
            pd.DataFrame({"id": first, "x": 1}),
            identifier="id",
            join=pd.DataFrame({"id": second, "race": "a"}),
        )


def test_a_named_index_is_the_identifier_and_a_column_of_both_tables_is_kept_once():
    first = LOANS.assign(even=LOANS["customer"] % 2).set_index("customer")
    second = PEOPLE.assign(even=PEOPLE["customer"] % 2, veteran=True).set_index("customer")
    data = fx.load(first, join=second)
    assert list(data.frame) == ["income", "approved", "even", "race", "veteran"]
    assert data.frame["veteran"].isna().tolist() == MERGED["race"].isna().tolist()
    with pytest.raises(FairexplainError, match="Name the column"):
        fx.load(LOANS, join=PEOPLE)


def test_a_draft_takes_a_second_table_and_gives_it_up_with_its_other_roles_kept():
    draft = Draft(LOANS.to_csv(index=False).encode(), "loans.csv")
    draft.whole()
    draft.change(identifier="customer", favorable=1, actionable=["income"])
    draft.join(Draft(PEOPLE.to_csv(index=False).encode(), "people.csv"))
    data = draft.reviewed().data
    assert (races(data), data.sensitive) == (MERGED["race"].fillna("(missing)").tolist(), ("race",))
    draft.join(None)
    data = draft.reviewed().data
    assert (data.identifier, data.favorable, data.actionable) == ("customer", 1, ("income",))
    assert (list(data.frame), data.sensitive) == (["income", "approved"], ())


@pytest.mark.parametrize(
    ("sizes", "stated", "reference"),
    [
        ((400, 400, 100), {}, "b"),
        ((400, 400, 100), {"race": "(missing)"}, "(missing)"),
        ((100, 100, 700), {}, "(missing)"),  # a register that lists only some people
        ((800, 0, 100), {}, "(missing)"),
    ],
)
def test_a_few_people_of_no_known_group_do_not_set_the_standard(sizes, stated, reference):
    rates = {"a": 0.5, "b": 0.6, "(missing)": 0.9}
    race = pd.Series(np.repeat([*rates], sizes))
    rows = pd.DataFrame({"approved": race.index % 10 < 10 * race.map(rates)})
    rows["race"] = race.mask(race == "(missing)")
    rows["income"] = race.index % 7
    rows["sex"] = np.where(race.index // 10 % 2, "f", "m")
    rows["p_a"], rows["p_b"] = ((race == name).where(rows["race"].notna()) * 1.0 for name in "ab")
    roles = {"target": "approved", "favorable": True, "sensitive": ["sex", "race"]}
    estimated = {"estimated": {"race": {"a": "p_a", "b": "p_b"}}}
    for data in (
        fx.load(rows, **roles),
        fx.load(rows.drop(columns="race"), **roles, review=estimated),
    ):
        audit = fx.audit(None, data, reference=stated, legitimate=["income"])
        words = audit.findings.set_index("finding").loc["adjusted_odds", "words"]
        assert reference == "(missing)" or 'those for "(missing)"' not in words
        references = audit.groups.query("is_reference").set_index("attribute")["group"]
        assert references["race"] == reference
        if all(sizes):
            assert references.get("sex & race", reference).endswith(reference)
        figure = audit.findings.set_index("finding").loc["impact_ratio", "figure"]
        assert [audit.impact_ratio, figure] == pytest.approx([0.5 / rates[reference]] * 2)
