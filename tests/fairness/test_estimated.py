"""Estimated groups in an audit, against planted truths and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import fairexplain as fx
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.errors import Question
from fairexplain.fairness.changes import changes
from fairexplain.fairness.checks import CHECKS
from fairexplain.fairness.groups import impact
from fairexplain.metrics.estimates import REGRESSION, WEIGHTED, estimate
from fairexplain.present.blocks import flattened
from tests.fairness.surnames import REVIEW, Applicants, lend, lender_rows

COLUMNS = REVIEW["estimated"]["race"]
MODEL = fx.wrap(lend, threshold=0.5, favorable_side="above")


def audit_of(table, review=REVIEW, **settings):
    data = fx.Dataset(table, target="approved", favorable=1, _codebook=review)
    return fx.audit(None, data, **{"sensitive": ["race"]} | settings)


def status_of(audit, finding="impact_ratio"):
    (check,) = (each for each in CHECKS if each.name == finding)
    return check.finding(audit._evidence, audit._evidence.criteria).status


def black(audit):
    return audit.groups.set_index("group").loc["black"]


def groups_of(table):
    return EstimatedGroups(pd.Index(COLUMNS), table[[*COLUMNS.values()]].to_numpy())


def lender_data(rows):
    return fx.load(rows, target="repaid", favorable=1, sensitive=["race"], review=REVIEW)


def test_over_200_draws_the_interval_covers_the_truth_and_a_true_063_never_passes():
    covered, statuses = [], set()
    for seed in range(200):
        audit = audit_of(Applicants(rows=3000).draw(seed))
        row = impact(audit._evidence).iloc[1]
        covered.append(row["impact_ratio_low"] <= 0.63 <= row["impact_ratio_high"])
        statuses.add(status_of(audit))
    assert np.mean(covered) >= 0.95
    assert statuses == {"flagged"}


def test_an_estimate_too_loose_to_rule_a_disparity_out_does_not_pass():
    vague = Applicants(rows=1500, separation=0.7)
    audits = [audit_of(vague.draw(seed)) for seed in range(25)]
    assert any(audit.impact_ratio > 0.8 for audit in audits)
    assert "passed" not in map(status_of, audits)
    assert status_of(audit_of(Applicants(ratio=1).draw(0))) == "passed"


def test_where_the_neighborhood_hurts_too_the_two_estimates_enclose_the_truth():
    row = black(audit_of(Applicants(rows=60_000, neighborhood=-0.3).draw(0)))
    assert row["impact_ratio"] < 0.55 < 0.63 < 0.7 < row["weighted_ratio"]
    assert row["impact_ratio_low"] < 0.63 < row["impact_ratio_high"]


def test_the_regression_and_its_errors_are_those_of_statsmodels():
    table, weights = Applicants(rows=2000).draw(0), np.random.default_rng(0).gamma(2, size=2000)
    groups, values = groups_of(table), table["approved"] * 3.0
    found = estimate(groups, values.to_numpy(), weights)
    fit = sm.WLS(values, groups.probabilities, weights).fit(cov_type="HC0")
    np.testing.assert_allclose(found.means, fit.params)
    np.testing.assert_allclose(found.covariances[REGRESSION], fit.cov_params())
    weighted = np.average(values, weights=weights * table["p_black"])
    assert found.both[WEIGHTED, 1] == pytest.approx(weighted)


def test_a_mean_among_some_people_is_unbiased_and_its_error_is_its_spread():
    means, errors = [], []
    for seed in range(200):
        table, is_black = Applicants(rows=3000).draw_with_truth(seed)
        values = np.random.default_rng(seed + 1000).normal(np.where(is_black, 5, 3))
        found = estimate(groups_of(table), values, np.empty(0), table["approved"] == 0)
        means.append(found.means)
        errors.append(np.sqrt(found.covariances[REGRESSION].diagonal()))
    np.testing.assert_allclose(np.mean(means, axis=0), [3, 5], atol=0.03)
    np.testing.assert_allclose(np.mean(errors, axis=0), np.std(means, axis=0), rtol=0.15)


def test_certain_probabilities_give_the_figures_of_the_known_groups():
    rows, is_black = lender_rows(1500)
    rows = rows.assign(p_black=is_black * 1.0, p_white=1.0 - is_black, weight=1 + rows.index % 3)
    rows["known"] = np.where(is_black, "black", "white")
    rule = {"refer": 0.4, "knockouts": [fx.Knockout("savings < 9", reason="Low savings")]}
    known, estimated = (
        fx.audit(MODEL, lender_data(rows), sensitive=[name], weights="weight", **rule)
        for name in ("known", "race")
    )
    same = ["people", "favored", "impact_ratio", "adverse_ratio", "referred", "false_negative_rate"]
    for name, columns in (("groups", same), ("knockouts", ["contribution", "gap_without"])):
        tables = (
            getattr(a, name).set_index("group").sort_index()[columns] for a in (known, estimated)
        )
        np.testing.assert_allclose(*(table.to_numpy(float) for table in tables), atol=1e-9)
    for end in ("impact_ratio_low", "impact_ratio_high", "score_smd"):
        assert black(estimated)[end] == pytest.approx(black(known)[end], abs=0.02)
    np.testing.assert_allclose(estimated.cutoffs["impact_ratio"], known.cutoffs["impact_ratio"])
    assert estimated.equalized_odds_gap == pytest.approx(known.equalized_odds_gap)


def test_every_finding_on_it_says_that_it_is_estimated_or_why_it_is_not_applicable():
    rows, _ = lender_rows()
    audit = fx.audit(MODEL, lender_data(rows), legitimate=["income"], monotone={"income": "up"})
    found = audit.findings.set_index("finding")
    for name in ("impact_ratio", "adverse_ratio", "significance", "wrong_refusals", "score_smd"):
        assert "By race (estimated)" in found.loc[name, "words"]
        assert "probabilities are calibrated" in found.loc[name, "words"]
    for name in ("adjusted_odds", "intersections", "consistency", "influence", "proxies"):
        assert found.loc[name, "status"] == "not applicable"
        assert "not applicable to race (estimated): " in found.loc[name, "words"]
    assert [audit.drivers, audit.pairs, audit.proxies, audit.consistency] == [None] * 4
    assert audit.monotone["column"].tolist() == ["income"]
    assert all([*flattened(section.blocks())] for section in audit.sections())
    with pytest.raises(fx.FairexplainError, match="not applicable to race"):
        fx.verify(MODEL, lender_data(rows))


def test_a_known_attribute_beside_it_keeps_its_own_figures():
    data = lender_data(lender_rows(1500)[0])
    both, alone = (fx.audit(MODEL, data, sensitive=by) for by in (["race", "sex"], ["sex"]))
    assert both.groups["estimated"].tolist() == [False, False, True, True]
    pd.testing.assert_frame_equal(
        both.groups[alone.groups.columns][:2], alone.groups, check_dtype=False
    )
    assert both.impact_ratio == black(both)["impact_ratio"]
    (proofs,) = fx.verify(fx.add_model(MODEL, fx.load(data, sensitive=["race", "sex"]))).sections()
    assert "not applicable to race" in next(iter(proofs.blocks()))
    assert set(both.proxies["attribute"]) == {"sex"}
    assert "not applicable to race" in both.findings.set_index("finding").loc["proxies", "words"]
    assert [s.title for s in both.sections() if [*flattened(s.blocks())]] == [
        s.title for s in alone.sections()
    ]


def test_a_challengers_gain_has_an_interval_that_covers_the_true_one():
    rows, is_black = lender_rows(6000)
    rival = fx.wrap(lambda people: people["income"] / 100, threshold=0.48, favorable_side="above")
    change = fx.compare(MODEL, rival, lender_data(rows)).differences.loc["impact_ratio"]
    rates = (
        pd.DataFrame({"old": lend(rows) >= 0.5, "new": rows["income"] >= 48})
        .groupby(is_black)
        .mean()
    )
    ratios = rates.loc[True] / rates.loc[False]
    assert 0 < change["low"] < ratios["new"] - ratios["old"] < change["high"] < change["low"] + 0.15


def test_probabilities_that_tell_nothing_pass_nothing():
    audit = audit_of(Applicants(rows=500).draw(0).assign(p_white=0.8, p_black=0.2))
    assert status_of(audit) == "inconclusive"
    assert audit.groups["impact_ratio"].isna().all()
    assert all([*flattened(section.blocks())] for section in audit.sections())


def test_a_model_that_reads_the_probabilities_is_warned_of_and_cannot_pass():
    rows, _ = lender_rows(1500)
    model = fx.wrap(
        lambda people: people["income"] + 9 * people["p_black"],
        features=["income", "p_black"],
        threshold=40,
        favorable_side="above",
    )
    audit = fx.audit(model, lender_data(rows), sensitive=["race", "sex"], monotone={"income": "up"})
    assert "The model reads the probabilities of race" in audit.notes[0]
    assert audit.findings.set_index("finding").loc["impact_ratio", "status"] == "inconclusive"
    with pytest.raises(fx.FairexplainError, match="No estimate may reach"):
        fx.reason_codes(fx.add_model(model, lender_data(rows)))


@pytest.mark.parametrize(
    ("spoil", "answer"),
    [
        (lambda table: table.assign(p_white=0.9 * table["p_white"]), "The rest is another group"),
        (lambda table: table * [100, 100, 1], "They are percentages"),
        (lambda table: table * [1.5, 1.5, 1], "Scale them to sum to 1"),
    ],
)
def test_probabilities_that_do_not_sum_to_1_get_a_question(spoil, answer):
    table = Applicants(rows=2000).draw(0)
    with pytest.raises(Question, match="do not sum to 1") as asked:
        fx.load(spoil(table), review=REVIEW)
    data = fx.load(
        spoil(table), target="approved", favorable=1, review=REVIEW | asked.value.choices[answer]
    )
    found = black(fx.audit(None, data, sensitive=["race"]))
    assert found["people"] == round(table["p_black"].sum())


def test_rounding_is_no_question_and_people_with_no_probabilities_are_a_group():
    table = Applicants(rows=2000).draw(0)
    table["p_black"] = (table["p_black"] - 0.004).clip(0).round(3)
    table.loc[:99, ["p_white", "p_black"]] = np.nan
    data = fx.load(table, target="approved", favorable=1, review=REVIEW | {"gaps": "fill"})
    missing = fx.audit(None, data, sensitive=["race"]).groups.set_index("group").loc["(missing)"]
    assert missing["people"] == 100
    assert missing["selection_rate"] == pytest.approx(table["approved"][:100].mean())


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"white": "p_white", "black": "p_blak"}, "Did you mean 'p_black'"),
        ({"white": "p_white", "black": "p_white"}, "only one group"),
        ({"white": None, "black": None}, "its column of probabilities"),
        ({"white": "sex", "black": None}, "Probabilities are numbers"),
        ({"white": "debt", "black": None}, "negative or infinite"),
        ({"white": "repaid", "black": None}, "also be the target"),
    ],
)
def test_a_wrong_declaration_is_refused(groups, message):
    rows = lender_rows(100)[0].assign(debt=-0.5)
    with pytest.raises(fx.FairexplainError, match=message):
        fx.load(rows, target="repaid", review={"estimated": {"race": groups}})


def test_a_raw_probability_as_the_attribute_leads_to_the_estimate():
    table = Applicants().draw(0)
    with pytest.raises(Question, match="each person's probability") as asked:
        audit_of(table, {}, sensitive=["p_black"])
    answer = asked.value.choices["Probabilities"]
    assert answer == REVIEW | {"sensitive": ["race"]}
    assert (
        status_of(fx.audit(None, fx.load(table, target="approved", favorable=1, review=answer)))
        == "flagged"
    )
    assert audit_of(table, sensitive=["p_black"]).sensitive == ("race",)
    with pytest.raises(Question, match="each person's probability"):
        audit_of(table * [100, 100, 1], {}, sensitive=["p_black"])
    banded = audit_of(table, {}, sensitive=["p_black"], bands={"p_black": [0.1]})
    assert "Declare it as an estimated attribute" in banded.notes[0]
    lenient = {"bands": {"p_black": [0.1]}, "criteria": {"impact_ratio": 0.1}}
    assert status_of(audit_of(table, {}, sensitive=["p_black"], **lenient)) == "inconclusive"


def test_each_period_is_estimated_and_only_a_real_fall_is_flagged():
    def audited(*ratios):
        parts = [
            Applicants(5000, ratio).draw(month).assign(applied=f"2025-0{month}-15")
            for month, ratio in enumerate(ratios, 1)
        ]
        rows = pd.concat(parts, ignore_index=True)
        data = fx.load(rows, target="approved", favorable=1, date="applied", review=REVIEW)
        return fx.audit(None, data, sensitive=["race"], period="month"), parts

    audit, parts = audited(0.9, 0.9, 0.9, 0.63)
    last = audit.periods.query("group == 'black'").iloc[-1]
    assert last["impact_ratio"] == pytest.approx(black(audit_of(parts[-1]))["impact_ratio"])
    change = (
        changes(audit._evidence).query("measure == 'impact_ratio'").nsmallest(1, "p_value").iloc[0]
    )
    assert (change["first"], change["value"]) == (
        last["period"],
        pytest.approx(last["impact_ratio"]),
    )
    assert status_of(audit, "change") == "flagged"
    assert all([*flattened(section.blocks())] for section in audit.sections())
    assert status_of(audited(0.9, 0.9, 0.9, 0.9)[0], "change") != "flagged"
