"""Knock-outs and a referral band in an audit, against arithmetic in pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain.present.blocks import flattened

ROLES = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
RULE = {"threshold": 0.3, "favorable_side": "below"}
KNOCKOUTS = [fx.Knockout("late > 1", "Late payments"), fx.Knockout("home == 'none'", "No address")]
READ = ["income", "debt"]


def applicants(size=600, seed=0):
    random = np.random.default_rng(seed)
    is_woman = random.random(size) < 0.5
    rows = pd.DataFrame(
        {
            "income": random.integers(30, 100, size) - 5 * is_woman,
            "debt": random.integers(0, 40, size),
            "late": random.poisson(0.5 + 0.8 * is_woman),
            "home": random.choice(["own", "rent", "none"], size, p=[0.4, 0.4, 0.2]),
            "sex": np.where(is_woman, "f", "m"),
            "weight": random.integers(0, 4, size),
        }
    )
    odds = (rows["debt"] - 20) / 10 - (rows["income"] - 50) / 20
    return rows.assign(default=(random.random(size) < expit(odds)).astype(int))


ROWS = applicants()
CLASSIFIER = LogisticRegression().fit(ROWS[READ], ROWS["default"])
RISK = pd.Series(CLASSIFIER.predict_proba(ROWS[READ])[:, 1])
PLAIN = fx.wrap(CLASSIFIER, **RULE)
MODEL = fx.wrap(PLAIN, refer=0.5, knockouts=KNOCKOUTS)
LATE, HOMELESS, GOOD_SCORE = ROWS["late"] > 1, ROWS["home"] == "none", RISK <= 0.3
OUT = LATE | HOMELESS
APPROVED, REFERRED = GOOD_SCORE & ~OUT, ~GOOD_SCORE & (RISK <= 0.5) & ~OUT
REFUSED = ~APPROVED & ~REFERRED


def by_sex(values, weights=ROWS["weight"]):
    return (values * weights).groupby(ROWS["sex"]).sum() / weights.groupby(ROWS["sex"]).sum()


def text_of(result, title):
    section = next(each for each in result.sections() if each.title == title)
    return " ".join(each for each in flattened(section.blocks()) if isinstance(each, str))


@pytest.fixture(scope="module", params=["model", "file"])
def audit(request):
    if request.param == "model":
        return fx.audit(MODEL, ROWS, **ROLES, weights="weight")
    policy = {"refer": 0.5, "knockouts": KNOCKOUTS, "weights": "weight"}
    return fx.audit(None, ROWS.assign(pd=RISK), score="pd", **ROLES, **RULE, **policy)


def test_each_group_is_approved_referred_or_refused_and_only_approvals_count(audit):
    groups, approved = audit.groups.set_index("group"), by_sex(APPROVED)
    for name, marked in {"approved": APPROVED, "referred": REFERRED, "refused": REFUSED}.items():
        assert groups[name].to_dict() == pytest.approx(by_sex(marked).to_dict())
    assert audit.people["referred"].tolist() == REFERRED.tolist()
    assert audit.impact_ratio == pytest.approx(approved["f"] / approved["m"])
    assert f"{by_sex(REFERRED)['f']:.1%} referred" in text_of(audit, "Headline")
    wrong = by_sex(~APPROVED, ROWS["weight"] * (ROWS["default"] == 0))["f"]
    words = audit.findings.set_index("finding").loc["wrong_refusals", "words"]
    assert f'{wrong:.1%} are refused or referred in "f"' in words


def test_the_parts_of_the_knockouts_and_the_scores_gap_add_up_to_the_gap(audit):
    table = audit.knockouts.query("group == 'f'").set_index("knockout")
    for number, own, other in ((1, LATE, HOMELESS), (2, HOMELESS, LATE)):
        without, alone = by_sex(GOOD_SCORE & ~other), by_sex(GOOD_SCORE & own & ~other)
        # The mean of what the rule takes away when it comes first, and when it comes last.
        turned = (by_sex(GOOD_SCORE & own) + alone) / 2
        expected = {
            "refused": by_sex(own)["f"],
            "turned_alone": alone["f"],
            "contribution": turned["m"] - turned["f"],
            "gap_without": without["f"] - without["m"],
            "impact_ratio_without": without["f"] / without["m"],
            "impact_ratio_by_score": by_sex(GOOD_SCORE)["f"] / by_sex(GOOD_SCORE)["m"],
        }
        assert table.loc[number, [*expected]].to_dict() == pytest.approx(expected)
    gap = by_sex(APPROVED)["f"] - by_sex(APPROVED)["m"]
    assert table["gap_by_score"][1] + table["contribution"].sum() == pytest.approx(gap)
    assert "largest part is that of knock-out 1, where late is above 1" in text_of(audit, "Drivers")


def test_the_knocked_out_stay_refused_at_every_cut_off_and_the_referred_are_in_no_pair(audit):
    table = audit.cutoffs
    expected = [np.average((t >= RISK) & ~OUT, weights=ROWS["weight"]) for t in table["threshold"]]
    assert table["approval_rate"].tolist() == pytest.approx(expected)
    assert table.loc[table["in_use"], "threshold"].tolist() == [0.3]
    counted = REFUSED & (ROWS["sex"] == "f") & (ROWS["weight"] > 0)
    assert sorted(audit.pairs["refused"]) == ROWS.index[counted].tolist()
    assert APPROVED[audit.pairs["approved"]].all()


def test_with_no_policy_an_audit_has_no_more_than_it_had_and_drivers_are_the_same_with_one():
    plain, whole = (
        fx.audit(each, ROWS, **ROLES, reference={"sex": "m"}) for each in (PLAIN, MODEL)
    )
    assert plain.knockouts is None and "referred" not in plain.groups
    assert "knock-out" not in text_of(plain, "Drivers")
    pd.testing.assert_frame_equal(plain.drivers, whole.drivers)
    assert "score alone" in text_of(whole, "Drivers")


def test_a_knockout_on_an_attribute_is_inconsistent_even_where_it_only_ends_a_referral():
    rule = fx.Knockout("sex == 'f' and late > 0", "Late")
    audit = fx.audit(PLAIN, ROWS, **ROLES, refer=0.5, knockouts=[rule])
    assert not audit.by_construction
    assert audit.consistency == pytest.approx(1 - ((RISK <= 0.5) & (ROWS["late"] > 0)).mean())
    assert "A knock-out reads sex, which is a sensitive attribute." in audit.notes
    person = int((~GOOD_SCORE & (RISK <= 0.5) & (ROWS["late"] > 0)).argmax())
    assert audit.variants_of(person)["changed"].tolist() == [False, True]


def test_the_outcomes_of_the_referred_do_not_stand_for_those_of_the_refused():
    rows = ROWS.assign(default=ROWS["default"].where(RISK <= 0.6))
    found = fx.audit(PLAIN, rows, **ROLES, refer=0.6).findings.set_index("finding")
    assert found.loc["wrong_refusals", "status"] == "not applicable"


def test_a_function_of_decisions_has_parts_too_and_a_knockouts_column_is_watched_for_shifts():
    def decide(rows):
        return np.where(rows["debt"] < 20, 0, 1)

    earlier = ROWS.assign(late=0)
    audit = fx.audit(decide, ROWS, **ROLES, knockouts=KNOCKOUTS[:1], baseline=earlier)
    turned = ((ROWS["debt"] < 20) & LATE).groupby(ROWS["sex"]).mean()
    assert audit.knockouts.set_index("group")["turned"].to_dict() == pytest.approx(turned.to_dict())
    assert audit.stability["column"].tolist() == ["late", "debt"]


@pytest.mark.parametrize("has_outcome", [False, True])
def test_in_a_file_those_who_were_knocked_out_before_scoring_are_refused(has_outcome):
    rows = ROWS.assign(pd=RISK.where(~LATE), default=ROWS["default"].where(~LATE | has_outcome))
    audit = fx.audit(None, rows, score="pd", **ROLES, **RULE, knockouts=KNOCKOUTS)
    assert audit.selection_rate == APPROVED.mean()
    assert audit.auc == pytest.approx(roc_auc_score(ROWS["default"][~LATE], RISK[~LATE]))
    assert audit.knockouts.groupby("knockout")["turned_alone"].count().tolist() == [0, 2]
    assert any(f"refuses {LATE.sum()} people with no score" in note for note in audit.notes)
    assert audit.cutoffs["threshold"].notna().all()


def test_past_decisions_take_no_knockout():
    with pytest.raises(fx.FairexplainError, match="column of scores"):
        fx.audit(None, ROWS, **ROLES, knockouts=KNOCKOUTS)


def test_a_challenger_has_its_own_knockouts_and_a_column_of_scores_the_champions():
    own = fx.compare(MODEL, PLAIN, ROWS, **ROLES)
    assert own.swaps["swapped_in"].sum() == (GOOD_SCORE & OUT).sum()
    assert "same knock-outs" in own.notes[0]
    assert "referred is not approved" in text_of(own, "Challenger")
    column = fx.compare(MODEL, "pd", ROWS.assign(pd=RISK), **ROLES, challenger_threshold=0.5)
    assert column.swaps["swapped_in"].sum() == REFERRED.sum() and not column.notes
