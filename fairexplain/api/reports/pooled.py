"""The results that a report shows: in pooled groups, and with no figure on a few people."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairexplain.api.studies.alternatives import AlternativesStudy, sample_on
from fairexplain.concurrency import cached_property
from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.disclosure import (
    FEWEST_PEOPLE,
    ColumnValues,
    compares_few,
    count_likely_people,
    count_people,
    index_by_person,
)
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import POOL
from fairexplain.datasets.pooling import pool_groups, without_empty_groups
from fairexplain.datasets.table import counted
from fairexplain.fairness.challenger import Contest
from fairexplain.fairness.changes import changes
from fairexplain.fairness.controls import adjusted, why_no_adjusted_odds
from fairexplain.fairness.cutoffs import cutoffs
from fairexplain.fairness.decisions import Scores
from fairexplain.fairness.dependence import dependence
from fairexplain.fairness.drivers import drivers, group_means
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.findings import AuditFinding, Check
from fairexplain.fairness.groups import gaps, groups, wrong_refusal_groups, wrong_refusals
from fairexplain.fairness.individuals import attributes
from fairexplain.fairness.knockouts import OF_A_RULE, knockouts
from fairexplain.fairness.pairs import pairs
from fairexplain.fairness.periods import period_rows, periods, persons, trend
from fairexplain.fairness.proxies import proxies
from fairexplain.fairness.slices import slices
from fairexplain.fairness.soundness import calibration, soundness
from fairexplain.fairness.stability import score_shift, shifts_by_period, stability
from fairexplain.fairness.summary import summary
from fairexplain.fairness.verified import affected, influences, monotonicities
from fairexplain.metrics import METRICS
from fairexplain.metrics.calibration_error import bins_of
from fairexplain.metrics.metric import Sample
from fairexplain.recourse.cohorts.results import Results
from fairexplain.search.alternatives.scoring import EvaluationSet

T = TypeVar("T")

#: The rates that rest on those with the favorable outcome, and on those with another.
_OF_GOOD_OUTCOMES = ("false_negative_rate", "balanced_accuracy", "auc", "ks")
_OF_BAD_OUTCOMES = ("false_positive_rate", "balanced_accuracy", "auc", "ks")
#: The gaps between such rates.
GAPS_BY_OUTCOME = [
    name for name, metric in METRICS.items() if name.endswith("_gap") and "outcomes" in metric.needs
]
#: Slow analyses that ignore intersections, so that pooling those leaves their tables as they are.
_BY_ATTRIBUTE = (
    *(adjusted, why_no_adjusted_odds),
    *(attributes, cutoffs, dependence, drivers, group_means, proxies),
    *(score_shift, slices, soundness, stability, summary),
    *(changes, periods, shifts_by_period, trend),
)
#: Those that rest on the people with the favorable outcome, and are pooled among them.
_AMONG_GOOD = (wrong_refusals, wrong_refusal_groups)
#: The tables of the checks that compare groups.
_COMPARING = ("impact", "adjusted", "intersections", "wrong-refusals", "periods", "recourse-tests")
_OF_LARGER_GROUPS = (
    f"This is the result for the groups of {FEWEST_PEOPLE} or more people on their own. The "
    "table has pools, and suggests another. No figure is given, since the two together could "
    "give a small group's away."
)
_ONLY_POOLS = (
    f"No two groups of {FEWEST_PEOPLE} or more can be compared, and a pool sets no status."
)
_CUT = re.compile(r"(?:(?<=at most )|(?<=over ))-?\d(?:[\d,]*\d)?(?:\.\d+)?")
_ERROR_WITHHELD = "The Population page has its text."


def pooled_evidence(evidence: Evidence) -> Evidence:
    """The evidence as a report shows it. With nothing to pool, no table is computed again."""
    return _screened_evidence(evidence).judged_by(evidence.criteria)


def pooled_rows(
    study: AlternativesStudy, candidate: int | None, people: EvaluationSet
) -> EvaluationSet:
    """Some of a study's rows, with the groups pooled that are small among them.

    The pools are those of the candidate's audit, or else the champion's: two tables that pooled
    the same people differently would give them away.
    """
    data = study._evaluator.data
    lasting = [*study.spec.sensitive, *data.codebook.probability_columns]
    frame = index_by_person(data.frame, lasting, study.spec.columns)
    approved = np.zeros(len(frame), dtype=bool)
    approved[people.rows] = sample_on(study, candidate, people).decisions
    pooled = pool_groups(people.groups, frame.index, people.rows, approved=approved)
    return replace(people, groups=pooled)


def pooled_results(results: Results, persons: pd.Index) -> Results:
    """A population run, with the groups pooled that have few refused people."""
    refused, whole = results.is_refused, without_empty_groups(results.policy)
    approved = np.isin(np.arange(len(refused)), results.examined.accepted)
    policy, larger = pool_groups(whole, persons, among=refused, approved=approved), None
    if policy is not whole:
        apart = pool_groups(whole, persons, among=refused, fill=False)
        larger = _recast(results, _LargerGroups, policy=apart)
    return _recast(results, _ScreenedResults, policy=policy, larger=larger)


def pooled_finding(check: Check[Any], pooled: Any, criteria: Mapping[str, float]) -> AuditFinding:
    """A check's finding on pooled evidence or results, with the status of the larger groups alone.

    Pooling can hide a gap between two groups, or make one.
    """
    shown = check.finding(pooled, criteria)
    larger: Results | Evidence | None = None
    if isinstance(pooled, _ScreenedResults):
        larger = pooled.larger
    elif isinstance(pooled, Evidence) and isinstance(pooled.screen, _Screen):
        larger = pooled.screen.larger_groups.judged_by(criteria)
    if larger is None or check.table not in _COMPARING:
        return shown
    status = check.finding(larger, criteria).status
    if status == shown.status:
        return shown
    if status == "not applicable":
        return replace(shown, status="inconclusive", figure=math.nan, words=_ONLY_POOLS)
    return replace(shown, status=status, figure=math.nan, words=_OF_LARGER_GROUPS)


def pooled_contest(contest: Contest) -> Contest:
    """``contest`` is over pooled evidence already."""
    return _recast(contest, _ScreenedContest)


@analysis
def _screened_evidence(evidence: Evidence) -> Evidence:
    approved, whole = evidence.decided.decisions, evidence
    pooled = pool_groups(evidence.groups, persons(evidence), approved=approved)
    if pooled.labels is not evidence.groups.labels:
        whole = replace(evidence, groups=pooled)
    elif pooled is not evidence.groups:  # only intersections are pooled
        whole = _recast(evidence, _EvidenceView, source=evidence, groups=pooled)
    return _recast(whole, _EvidenceView, source=whole, screen=_Screen(whole, evidence))


@dataclass(frozen=True, eq=False, kw_only=True)
class _EvidenceView(Evidence):
    """Evidence on the people and attributes of ``source``, which asks the model nothing twice."""

    source: Evidence

    @cached_property
    def sample(self) -> Sample:
        return self.source.sample


class _DecisionsOnly(Evidence):
    """Evidence whose table of groups has their selection rates, and none of the slow metrics."""

    @cached_property
    def sample(self) -> Sample:
        return replace(self.decided, known=np.zeros_like(self.decided.known))


class _Screen:
    """Gives each of an audit's tables without the figures that rest on a few people."""

    def __init__(self, pooled: Evidence, unpooled: Evidence) -> None:
        self._pooled, self._unpooled = pooled, unpooled
        self._tables: dict[Any, Any] = {}

    def __call__(self, compute: Callable[[Evidence], Any]) -> Any:
        if compute not in self._tables:
            self._tables[compute] = self._screen(compute)
        return self._tables[compute]

    @cached_property
    def larger_groups(self) -> Evidence:
        """The evidence with the small groups set aside, and no other pooled. Not to be shown."""
        unpooled = self._unpooled
        apart = pool_groups(unpooled.groups, persons(unpooled), fill=False)
        whole = unpooled
        if apart is not unpooled.groups:
            whole = _recast(unpooled, _DecisionsOnly, groups=apart)

        @cache
        def screen(compute: Callable[[Evidence], Any]) -> Any:
            table = compute(
                _pooled_among_good(unpooled, fill=False) if compute in _AMONG_GOOD else whole
            )
            if isinstance(table, pd.DataFrame) and "group" in table:
                return table[[POOL not in group for group in table["group"]]]
            return table

        return _recast(whole, _EvidenceView, source=whole, screen=screen)

    def _screen(self, compute: Callable[[Evidence], Any]) -> Any:
        evidence = self._pooled
        if compute in (pairs, affected):
            return None
        if compute in (influences, monotonicities):
            found = compute(self._unpooled)  # an example is, or may be, somebody's row
            return found and [replace(each, example=None) for each in found]
        if compute is persons:
            return persons(self._unpooled)
        if compute in _BY_ATTRIBUTE and evidence.groups.labels is self._unpooled.groups.labels:
            evidence = self._unpooled
        if compute in _AMONG_GOOD:
            evidence = _pooled_among_good(self._unpooled)
        table = compute(evidence)
        if not isinstance(table, pd.DataFrame):
            return table
        if compute is groups:
            table = _without_thin_rates(table, evidence)
        elif compute is gaps:
            is_thin = [_has_thin_outcomes(evidence, name) for name in table["attribute"]]
            table = table.copy()
            table.loc[is_thin, table.columns.intersection(GAPS_BY_OUTCOME)] = np.nan
        elif compute is summary and _has_thin_outcomes(evidence, evidence.headline_attribute):
            table = table.drop(index=GAPS_BY_OUTCOME, errors="ignore")
        elif compute is attributes:
            table = _without_rare_variants(table, evidence)
        elif compute is calibration:
            table = _without_thin_bins(table, evidence)
        elif compute is cutoffs:
            table = _with_plain_cutoffs(table, evidence)
        elif compute is dependence:
            table = _without_rare_values(table, evidence)
        elif compute is knockouts:
            table = _without_rare_knockouts(table, evidence)
        elif compute is periods:
            return _without_period_counts(table, evidence)
        elif compute is trend:
            return _without_thin_periods(table, evidence)
        elif compute is slices:
            table = _with_rounded_cuts(table, evidence)
        if "people" in table:
            table = table[~table["people"].between(1, FEWEST_PEOPLE - 1)]
        return table


def _pooled_among_good(evidence: Evidence, *, fill: bool = True) -> Evidence:
    """With the groups pooled in which few people have the favorable outcome."""
    good = evidence.decided.known & evidence.decided.outcomes
    approved = evidence.decided.decisions
    pooled = pool_groups(
        evidence.groups, persons(evidence), among=good, approved=approved, fill=fill
    )
    return replace(evidence, groups=pooled)


def _without_thin_rates(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Blank each group's rates that rest on the few of it with an outcome, or with one kind."""
    sample, table = evidence.decided, table.copy()
    known = sample.known & (sample.person_weights > 0)
    of_outcomes = [name for name, metric in METRICS.items() if "outcomes" in metric.needs]
    of_scores = [
        name for name in of_outcomes if {"scores", "probabilities"} & {*METRICS[name].needs}
    ]
    ranking = [name for name in of_scores if name in _OF_GOOD_OUTCOMES]
    scored = known & evidence.is_scored
    for names, among in (
        (of_outcomes, known),
        (of_scores, scored),
        (ranking, scored & sample.outcomes),
        (ranking, scored & ~sample.outcomes),
        (_OF_GOOD_OUTCOMES, known & sample.outcomes),
        (_OF_BAD_OUTCOMES, known & ~sample.outcomes),
    ):
        sizes = [
            count_people(by.codes, len(by.names), persons(evidence), among)
            for by in evidence.groupings.values()
        ]
        sizes += [
            count_likely_people(each.probabilities, persons(evidence), among)
            for each in evidence.estimated.values()
        ]
        table.loc[np.concatenate(sizes) < FEWEST_PEOPLE, table.columns.intersection(names)] = np.nan
    return table


def _has_thin_outcomes(evidence: Evidence, attribute: str) -> bool:
    """Whether a gap by this attribute compares a group in which few have one of the outcomes."""
    sample, index = evidence.decided, persons(evidence)
    known = sample.known & (sample.person_weights > 0)
    outcomes = [each for each in (known & sample.outcomes, known & ~sample.outcomes) if each.any()]
    if attribute not in evidence.estimated:
        return compares_few(evidence.groupings[attribute].codes, index, outcomes)
    likely = evidence.estimated[attribute].probabilities
    return any(count_likely_people(likely, index, each).min() < FEWEST_PEOPLE for each in outcomes)


def _without_period_counts(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Keep the rates and ratios of the groups that are not small in a period, rounded.

    With counts, those who are left out would be the difference of the whole and the periods.
    """
    people: dict[tuple[str, ...], int] = {}
    for period, rows in period_rows(evidence).items():
        counts = evidence.decided.person_weights[rows] > 0
        for name, by in evidence.groups.each.items():
            own, index = by.among(rows), persons(evidence)[rows]
            if isinstance(own, EstimatedGroups):
                sizes = count_likely_people(own.probabilities, index, counts)
            else:
                sizes = count_people(own.codes, len(by.names), index, counts)
            people |= {(period, name, group): n for group, n in zip(by.names, sizes, strict=True)}
    keys = ["period", "attribute", "group"]
    is_thin = np.array([people[tuple(key)] < FEWEST_PEOPLE for key in table[keys].to_numpy()])
    table, is_hidden = table.copy(), table["small"] | is_thin
    lacks_base = (is_hidden & table["is_reference"]).groupby([table[k] for k in keys[:2]])
    ratios = ["impact_ratio", "adverse_ratio"]
    table.loc[lacks_base.transform("any"), ratios] = np.nan
    shown = [*keys, "small", "is_reference", "selection_rate", *ratios]
    return table.loc[~is_hidden, shown].round(3)


def _without_thin_periods(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Drop the small periods, and round the others, whose sum would give those away."""
    assert evidence.periods is not None
    sample, codes = evidence.scored, evidence.periods.codes

    def count(among: np.ndarray | bool) -> np.ndarray:
        return count_people(
            codes, len(table), persons(evidence), among & (sample.person_weights > 0)
        )

    table = table.assign(people=table["people"].round(-1)).round(3)
    if "auc" in table:
        known = sample.has_score_and_outcome
        fewest = np.minimum(count(known & sample.outcomes), count(known & ~sample.outcomes))
        table.loc[fewest < FEWEST_PEOPLE, "auc"] = np.nan
    return table[count(True) >= SMALL_GROUP]


def _without_rare_variants(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Of the values that were tried in each attribute, only count those that few people have."""
    assert evidence.varied is not None
    variants, words = evidence.varied[1], {}
    for name, tried in zip(variants.columns, variants.values, strict=True):
        common = [*map(spelling, filter(_count_values(evidence, name).is_common, tried))]
        if rare := len(tried) - len(common):
            words[name] = "; ".join([*common, counted(rare, "rare value")])
    return table.assign(tried=[*map(words.get, table["attribute"], table["tried"])])


def _count_values(evidence: Evidence, name: str) -> ColumnValues:
    return ColumnValues([evidence.frame[name].set_axis(persons(evidence))])


def _without_thin_bins(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Drop the bins of a few people. The table has a row for each group and bin with anyone."""
    sample, sizes = evidence.scored, []
    bins = bins_of(np.nan_to_num(sample.scores))
    known = sample.has_score_and_outcome & (sample.person_weights > 0)
    for name in evidence.sensitive:
        codes = evidence.groupings[name].codes * (bins.max() + 1) + bins
        people = count_people(codes, codes.max() + 1, persons(evidence), known)
        sizes.append(people[people > 0])
    return table[np.concatenate(sizes) >= FEWEST_PEOPLE]


def _with_plain_cutoffs(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Keep cut-offs that enough people lie between, each as a short number that cuts alike."""
    scores = evidence.scores
    assert scores is not None
    is_approved = [*map(evidence.approved_at, table["threshold"]), None]
    as_one = np.zeros(len(scores.values), dtype=int)
    *approved, everyone = (count_people(as_one, 1, persons(evidence), at)[0] for at in is_approved)
    kept = np.flatnonzero(table["in_use"]).tolist()
    taken = [0, everyone, *(approved[place] for place in kept)]
    for place, count in enumerate(approved):
        if min(abs(count - other) for other in taken) >= FEWEST_PEOPLE:
            kept.append(place)
            taken.append(count)
    table = table.iloc[sorted(kept)]

    return table.assign(threshold=[_shorten(float(each), scores) for each in table["threshold"]])


def _shorten(threshold: float, scores: Scores) -> float:
    """A cut-off that is somebody's score, as a short number that approves the same people."""
    refused = scores.values[~scores.approved_at(threshold) & ~np.isnan(scores.values)].astype(float)
    if threshold in (scores.threshold, float(f"{threshold:.3g}")) or not len(refused):
        return threshold
    nearest = float(refused.max() if scores.side == "above" else refused.min())
    middle, gap = (threshold + nearest) / 2, abs(threshold - nearest)
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(each for each in rounded if abs(each - middle) < 0.4 * gap)


def _without_rare_values(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Drop the curves' points at rare levels and extreme numbers, and round the other numbers."""
    shown = {}
    for name, tried in table.groupby("column", sort=False)["value"]:
        values = _count_values(evidence, name)
        for value in tried.unique():
            if values.is_common(value):
                shown[name, value] = value
            elif values.is_numeric:
                shown[name, value] = values.blur(float(value))
    places = [shown.get(key) for key in zip(table["column"], table["value"], strict=True)]
    table = table.assign(value=pd.Series(places, table.index, dtype=object))
    return table.dropna(subset="value").drop_duplicates(["attribute", "group", "column", "value"])


def _without_rare_knockouts(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """Blank the figures of a rule that refuses only a few, which would tell their groups."""
    assert evidence.knocked_out is not None
    met, table = evidence.knocked_out.met, table.copy()
    as_one, counts = np.zeros(len(met), dtype=int), evidence.decided.person_weights > 0
    for number, is_met in enumerate(met.T, 1):
        if 0 < count_people(as_one, 1, persons(evidence), is_met & counts)[0] < FEWEST_PEOPLE:
            table.loc[table["knockout"] == number, OF_A_RULE] = np.nan
    return table


def _with_rounded_cuts(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    """A column with few values is cut at one of them. Round that, if it is long and rare."""

    def round_cut(names: tuple[str, ...], cut: re.Match[str]) -> str:
        number = float(cut[0].replace(",", ""))
        short = float(f"{number:.3g}")
        columns = (_count_values(evidence, name) for name in names)
        if short != number and any(v.is_numeric and v.has_rare_number(number, 0) for v in columns):
            return f"about {short:,.10g}"
        return cut[0]

    rules = zip(table["rule"], table["columns"], strict=True)
    return table.assign(rule=[_CUT.sub(partial(round_cut, names), rule) for rule, names in rules])


class _ScreenedContest(Contest):
    def swaps_among(self, people: np.ndarray) -> dict[str, float]:
        found, sample = super().swaps_among(people), self.champion.decided
        known = people & sample.known & (sample.person_weights > 0)
        is_swapped = known & (sample.decisions != self.challenger.decisions)
        for name, approved in (("bad_rate_in", False), ("bad_rate_out", True)):
            if name in found and (sample.decisions[is_swapped] == approved).sum() < FEWEST_PEOPLE:
                found[name] = np.nan
        return found


@dataclass(frozen=True, eq=False)
class _ScreenedResults(Results):
    """Figures of effort, and of whether advice holds, rest on those with a way out."""

    #: If any groups are pooled, the results with the small ones set aside. Not to be shown.
    larger: Results | None = None

    @cached_property
    def refused(self) -> pd.DataFrame:
        """A model's own error may quote anything of the person whom it failed on."""
        table = super().refused
        return table.assign(error=table["error"].where(table["error"] == "", _ERROR_WITHHELD))

    @cached_property
    def summary(self) -> pd.Series:
        figures = super().summary.copy()
        if self.refused["least_effort"].count() < FEWEST_PEOPLE:
            figures[_of_ways_out(figures.index)] = np.nan
        return figures

    @cached_property
    def groups(self) -> pd.DataFrame:
        table = super().groups.copy()
        if table.empty:
            return table
        sizes = [members["least_effort"].count() for *_, members in self._each_group()]
        has_way_out = np.zeros(len(self.labels), dtype=bool)
        has_way_out[self._measures["least_effort"].dropna().index] = True
        for each in self.policy.estimated.values():
            sizes += [*count_likely_people(each.probabilities, self.labels.index, has_way_out)]
        is_thin = pd.Series(sizes, pd.MultiIndex.from_frame(table[["attribute", "group"]]))
        is_thin = is_thin < FEWEST_PEOPLE
        table.loc[is_thin.to_numpy(), _of_ways_out(table.columns)] = np.nan
        bases = pd.MultiIndex.from_frame(table[["attribute", "effort_reference"]])
        tests = table.filter(regex="^effort_(smd|p_value|best|worst)").columns
        table.loc[is_thin.reindex(bases).to_numpy(), tests] = np.nan
        return table

    @cached_property
    def actions(self) -> pd.DataFrame:
        table = super().actions
        return table[table["helped"] >= FEWEST_PEOPLE]


class _LargerGroups(_ScreenedResults):
    @cached_property
    def groups(self) -> pd.DataFrame:
        """A pool counts as having nobody refused, so that no check compares it."""
        table = super().groups
        return table.assign(refused=table["refused"] * [POOL not in g for g in table["group"]])


def _of_ways_out(names: pd.Index) -> pd.Index:
    return names[names.str.match("effort_(?!reference)|holds_")]


def _recast(item: Any, kind: Callable[..., T], **changes: Any) -> T:
    """A dataclass as an instance of its subclass ``kind``."""
    values = {each.name: getattr(item, each.name) for each in fields(item) if each.init}
    return kind(**values | changes)
