"""Whether the share approved, a group's ratio or the AUC has changed from period to period."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fairexplain.datasets.disclosure import FEWEST_PEOPLE, count_likely_people, count_people
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import mark_mixtures
from fairexplain.fairness.estimated import ASSUMES
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.findings import Measurement
from fairexplain.fairness.groups import RARE_REFUSALS
from fairexplain.fairness.impact import reference_of
from fairexplain.fairness.periods import period_rows, persons
from fairexplain.fairness.stability import LEVEL_BY_PERIOD, flagged_shifts, shifts_by_period
from fairexplain.metrics.auc import placements
from fairexplain.metrics.estimates import REGRESSION
from fairexplain.metrics.intervals import effective_size
from fairexplain.metrics.windows import Windows, design_effect, equal_ratios_p

#: How the significance level is shared out. The ratios have what stability and these two leave.
_LEVEL_OF_RATE = _LEVEL_OF_AUC = 0.1
_LEVEL_OF_RATIOS = 1 - LEVEL_BY_PERIOD - _LEVEL_OF_RATE - _LEVEL_OF_AUC
#: A period's AUC is tested if it has this many people of each outcome.
_FEWEST_OUTCOMES = 20
_COLUMNS = (
    *("measure", "attribute", "group", "reference", "first", "last"),
    *("before", "value", "change", "p_value"),
)
_NAMES = {
    "selection_rate": "the share with the favorable decision",
    "auc": "the AUC",
    "impact_ratio": "the impact ratio",
    "adverse_ratio": "the ratio of refusals",
}


@analysis
def changes(evidence: Evidence) -> pd.DataFrame | None:
    """Each test for a change: a figure's ``value`` from ``first`` to ``last``, and ``before`` that.

    The p-values allow for all the tests together. For a ratio of refusals, which has no upper
    bound, ``change`` is a share of the earlier figure.
    """
    if evidence.periods is None or len(evidence.periods.names) < 2:
        return None
    scan = _Scan(evidence)
    families = (
        (_LEVEL_OF_RATIOS, chain(scan.test_ratios(), scan.test_estimated_ratios())),
        (_LEVEL_OF_RATE, scan.test_rate()),
        (_LEVEL_OF_AUC, scan.test_auc()),
    )
    tables = []
    for level, found in families:
        series = [each for each in found if len(each)]
        factor = scan.windows.tests * len(series) / level
        tables += [each.assign(p_value=(factor * each["p_value"]).clip(upper=1)) for each in series]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=_COLUMNS)


def flagged_changes(evidence: Evidence) -> pd.DataFrame:
    """For each figure that has really changed, its row of ``changes`` that shows that best."""
    table, criteria = changes(evidence), evidence.criteria
    if table is None:
        return pd.DataFrame(columns=_COLUMNS)
    is_large = table["change"].abs() > criteria["change"]
    clear = table[is_large & (table["p_value"] <= criteria["significance"])]
    return clear.sort_values("p_value", kind="stable").drop_duplicates([*_COLUMNS[:3]])


def measure_changes(evidence: Evidence) -> list[Measurement] | str:
    """The real changes or, where there is none, how far the latest period lies from the others."""
    table = changes(evidence)
    if evidence.periods is None:
        return "It needs a date."
    if table is None:
        return f"It needs dates in more than one {evidence.periods.unit}."
    shown, said = flagged_changes(evidence), ""
    if shown.empty:
        latest = _latest_period(evidence)
        shown = table[(table["first"] == latest) & (table["last"] == latest)]
        shown = shown[shown["measure"] != "adverse_ratio"]
        count = f"{len(evidence.periods.names)} {evidence.periods.unit}s"
        said = f"No change is flagged in {count}. "
    found = [
        Measurement(abs(row.change), row.p_value, said + change_in_words(evidence, row))
        for row in shown.itertuples()
    ]
    if said and not shown["measure"].eq("impact_ratio").any():
        found.append(Measurement.unknown(f"{said}No two groups are large enough to follow."))
    return found


def measure_shifts(evidence: Evidence) -> list[Measurement]:
    """For the finding on stability: each clear shift and, with no baseline, the latest period's."""
    if evidence.periods is None or not evidence.periods.names:
        return []
    table = shifts_by_period(evidence)
    is_clear = table.index.isin(flagged_shifts(evidence).index)
    is_latest = (table["period"] == _latest_period(evidence)) & (evidence.baseline is None)
    shown = table.assign(is_clear=is_clear)[is_clear | is_latest]
    shown = shown.sort_values(["is_clear", "psi"], ascending=False)
    found = []
    for row in shown.drop_duplicates("column").itertuples():
        name = "the score" if pd.isna(row.column) else evidence.label(row.column)
        words = f"In {row.period}, the index of {name} is {row.psi:.3f}, against {row.against}."
        found.append(Measurement(row.psi, row.p_value, words))
    return found


def change_in_words(evidence: Evidence, row: Any) -> str:
    """A sentence for one row of ``changes``."""
    form = {"selection_rate": ".1%", "auc": ".3f"}.get(row.measure, ".2f")
    when = f"In {row.last}" if row.first == row.last else f"From {row.first} to {row.last}"
    what = _NAMES[row.measure]
    if row.attribute:
        what += f' of "{row.group}" to "{row.reference}", by {evidence.label(row.attribute)},'
    said = f"{when}, {what} is {row.value:{form}}, and it was {row.before:{form}} before."
    table, latest = changes(evidence), _latest_period(evidence)
    assert table is not None
    now = table[(table["first"] == latest) & (table["last"] == latest) & (latest > row.last)]
    for name in _COLUMNS[:3]:
        now = now[now[name] == getattr(row, name)]
    if len(now):
        said += f" In {latest}, it is {now['value'].iloc[0]:{form}}."
    return f"{said} {ASSUMES}" if row.attribute in evidence.estimated else said


def _latest_period(evidence: Evidence) -> str:
    """The last period that is at least half as large as most. One may have only just begun."""
    periods = evidence.periods
    assert periods is not None
    sizes = np.bincount(periods.codes[periods.codes >= 0])
    return periods.names[np.flatnonzero(2 * sizes >= np.median(sizes))[-1]]


class _Scan:
    """Tests the windows of each figure. Each method yields one table a figure."""

    def __init__(self, evidence: Evidence) -> None:
        assert evidence.periods is not None
        self._evidence, self._names = evidence, np.array(evidence.periods.names)
        self.windows = Windows.of(len(self._names))
        self._marks = self.windows.marks
        self._periods = evidence.periods.codes
        self._weights = evidence.decided.person_weights * (self._periods >= 0)
        self._persons = persons(evidence)
        is_repeated = self._persons.name is not None and not self._persons.is_unique
        self._person_codes = pd.factorize(self._persons)[0] if is_repeated else None

    def test_rate(self) -> Iterator[pd.DataFrame]:
        everyone = np.ones(len(self._periods), dtype=bool)
        yield self._test_shares("selection_rate", self._evidence.decided.decisions, [everyone])

    def test_ratios(self) -> Iterator[pd.DataFrame]:
        evidence, sample = self._evidence, self._evidence.decided
        for name in evidence.sensitive:
            grouping = evidence.groupings[name]
            codes, base = grouping.codes, reference_of(grouping, sample)
            measures = {"impact_ratio": sample.decisions}
            if sample.mean(sample.refused, codes == base) < RARE_REFUSALS:
                measures["adverse_ratio"] = sample.refused
            for group in np.flatnonzero(np.bincount(codes) >= 2 * SMALL_GROUP):
                if group == base or grouping.is_mixture[group]:
                    continue
                named = {"group": grouping.names[group], "reference": grouping.names[base]}
                for measure, marked in measures.items():
                    table = self._test_shares(measure, marked, [codes == group, codes == base])
                    yield table.assign(attribute=name, **named)

    def test_estimated_ratios(self) -> Iterator[pd.DataFrame]:
        sample = self._evidence.decided
        for name, groups in self._evidence.estimated.items():
            base = reference_of(groups, sample)
            measures = {"impact_ratio": sample.decisions}
            if sample.estimate(groups, sample.refused).means[base] < RARE_REFUSALS:
                measures["adverse_ratio"] = sample.refused
            for measure, marked in measures.items():
                for group, table in self._test_estimates(measure, marked, groups, base):
                    yield table.assign(attribute=name, group=group, reference=groups.names[base])

    def test_auc(self) -> Iterator[pd.DataFrame]:
        """A window's AUC is the weighted mean of its periods', so no pair spans two periods."""
        evidence, sample = self._evidence, self._evidence.scored
        if evidence.is_training_data or not (sample.has("scores") and sample.has("outcomes")):
            return
        aucs, errors = np.zeros(len(self._names)), np.zeros(len(self._periods))
        # By period and outcome: one over the number of people, and their placements' variance.
        inverse_sizes, spreads = np.zeros((2, len(aucs), 2))
        for place, rows in enumerate(period_rows(evidence).values()):
            rows = rows[sample.has_score_and_outcome[rows]]
            known = sample.among(rows)
            sides, weights = (known.outcomes, ~known.outcomes), known.person_weights
            sizes = np.array([effective_size(weights[side]) for side in sides])
            if sizes.min() < _FEWEST_OUTCOMES:
                continue
            placed = placements(known)
            aucs[place], inverse_sizes[place] = known.mean(placed, sides[0]), 1 / sizes
            for k, side in enumerate(sides):
                apart = placed - aucs[place]
                spreads[place, k] = known.mean(apart**2, side)
                errors[rows[side]] = (apart * weights / weights[side].sum())[side]
        is_tested = inverse_sizes[:, 0] > 0
        if is_tested.sum() < 2:
            return
        # A period that is lucky in its AUC also seems to vary less, so none counts as the surest.
        spreads = np.maximum(spreads, spreads[is_tested].mean(axis=0))
        precisions = is_tested / np.where(is_tested, inverse_sizes.sum(axis=1), 1)
        shares = self._shares_of_periods(precisions)
        before, value = shares @ aucs
        variance = (shares**2).sum(axis=0) @ (spreads * inverse_sizes).sum(axis=1)
        variance *= self._design_effect(errors, shares)
        p_values = 2 * ndtr(-np.abs(value - before) / np.sqrt(np.maximum(variance, 1e-12)))
        yield self._tabulate("auc", before, value, p_values, shares.sum(axis=2).min(axis=0) > 0)

    def _test_shares(
        self, measure: str, marked: np.ndarray, members: list[np.ndarray]
    ) -> pd.DataFrame:
        """The share that is ``marked`` among some ``members``, or its ratio between two sets."""
        rates, sizes, errors = [], [], np.zeros(len(marked))
        is_tested = np.ones(len(self.windows.first), dtype=bool)
        for sign, is_member in zip((1, -1), members, strict=False):
            rows = np.flatnonzero(is_member & (self._weights > 0))
            periods, weights, count = self._periods[rows], self._weights[rows], len(self._names)
            total, squares, some = (
                np.bincount(periods, each, count)
                for each in (weights, weights**2, weights * marked[rows])
            )
            with np.errstate(invalid="ignore", divide="ignore"):
                rates.append(np.nan_to_num((self._marks @ some) / (self._marks @ total)))
                sizes.append(np.nan_to_num((self._marks @ total) ** 2 / (self._marks @ squares)))
            is_tested &= sizes[-1].min(axis=0) >= SMALL_GROUP
            if self._person_codes is not None and some.any():
                people = count_people(periods, count, self._persons[rows])
                is_tested &= (self._marks * people).max(axis=2).min(axis=0) >= FEWEST_PEOPLE
                apart = weights * (marked[rows] - some[periods] / total[periods]) / total[periods]
                errors[rows] = sign * apart * total.sum() / some.sum()
        effect = self._design_effect(errors, self._shares_of_periods(total))
        signs = np.array([1, -1, -1, 1][: 2 * len(members)])
        p_values = equal_ratios_p(np.vstack(rates), np.vstack(sizes) / effect, signs)
        with np.errstate(invalid="ignore", divide="ignore"):
            before, value = rates[0] if len(members) == 1 else rates[0] / rates[1]
        is_tested &= np.isfinite(before) & np.isfinite(value)
        return self._tabulate(measure, before, value, p_values, is_tested)

    def _test_estimates(
        self, measure: str, marked: np.ndarray, groups: EstimatedGroups, base: int
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        """For each group, Wald's test of its ratio to ``base``, from one regression a period."""
        sample, periods = self._evidence.decided, period_rows(self._evidence).values()
        whole = sample.estimate(groups, marked)
        found = [sample.among(rows).estimate(groups.among(rows), marked[rows]) for rows in periods]
        rates = np.array([each.both[REGRESSION] for each in found])
        sizes = np.array([each.sizes for each in found])
        errors = np.zeros(groups.probabilities.shape)
        for rows, each in zip(periods, found, strict=True):
            errors[rows] = np.nan_to_num(each.influences()[REGRESSION])
        people = np.array(
            [
                count_likely_people(
                    groups.probabilities[rows], self._persons[rows], self._weights[rows] > 0
                )
                for rows in periods
            ]
        )
        is_followed = (whole.sizes >= 2 * SMALL_GROUP) & ~mark_mixtures(groups.names)
        for group in np.flatnonzero(is_followed & (np.arange(len(groups.names)) != base)):
            pair = np.array([group, base])
            known = sizes[:, pair].min(axis=1) * (people[:, pair].min(axis=1) >= FEWEST_PEOPLE)
            shares = self._shares_of_periods(known)
            own, of_base = np.moveaxis(shares @ np.nan_to_num(rates[:, pair]), 2, 0)
            # With no change, a group's rate less this multiple of the base's is 0 in every period.
            slope = np.array([1, -np.nan_to_num(whole.ratios(base)[group])])
            covariances = np.nan_to_num(
                [e.covariances[REGRESSION][np.ix_(pair, pair)] for e in found]
            )
            effect = self._design_effect(errors[:, pair] @ slope, shares)
            with np.errstate(invalid="ignore", divide="ignore"):
                before, value = own.clip(min=0) / of_base
                variance = (shares**2 @ (covariances @ slope @ slope) / of_base**2).sum(axis=0)
                p_values = 2 * ndtr(-np.abs(value - before) / np.sqrt(variance * effect))
            is_tested = ((self._marks @ known).min(axis=0) >= SMALL_GROUP) & (of_base > 0).all(
                axis=0
            )
            yield groups.names[group], self._tabulate(measure, before, value, p_values, is_tested)

    def _shares_of_periods(self, weights: np.ndarray) -> np.ndarray:
        """By side, window and period: what the period counts for on that side of the window."""
        parts = self._marks * weights
        totals = parts.sum(axis=2, keepdims=True)
        return parts / np.where(totals > 0, totals, 1)

    def _design_effect(self, errors: np.ndarray, shares: np.ndarray) -> np.ndarray | float:
        if self._person_codes is None or not errors.any():
            return 1.0
        rows = np.flatnonzero(errors)
        places = self._periods[rows], self._person_codes[rows]
        return design_effect(errors[rows], *places, shares[1] - shares[0])

    def _tabulate(
        self,
        measure: str,
        before: np.ndarray,
        value: np.ndarray,
        p_values: np.ndarray,
        is_tested: np.ndarray,
    ) -> pd.DataFrame:
        first, last = self._names[self.windows.first], self._names[self.windows.last]
        figures = {"before": before, "value": value, "p_value": p_values}
        table = pd.DataFrame({"first": first, "last": last, **figures})[is_tested]
        change = table["value"] - table["before"]
        if measure == "adverse_ratio":
            change = (change / table["before"]).fillna(0)
        return table.assign(measure=measure, attribute="", group="", reference="", change=change)
