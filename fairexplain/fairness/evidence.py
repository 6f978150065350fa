"""All that an audit knows of its people. Each analysis is a function of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.calendar import Periods
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.policy import Grouping, Groups, is_mixture, name_intersection
from fairexplain.datasets.schema import Level
from fairexplain.datasets.variants import Variants
from fairexplain.fairness.decisions import Decisions, KnockedOut, Scores
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.estimated import why_not_applicable
from fairexplain.fairness.impact import reference_of
from fairexplain.metrics.impact_ratio import group_ratios
from fairexplain.metrics.metric import Metric, Sample
from fairexplain.models.base import spelled
from fairexplain.models.knockouts import columns_of

T = TypeVar("T")


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    """The people, groups, decisions and settings that an audit is computed from."""

    #: The people who got a decision, with one column for each one-hot set.
    data: Dataset
    groups: Groups
    seed: int
    #: Decisions, outcomes and weights, which unlike ``sample`` cost no further call to the model.
    decided: Sample
    direction: Direction
    #: The columns of outcomes, past decisions, scores, weights and dates, which describe nobody.
    results: tuple[str, ...]
    weights: str | None
    #: The model's answers and the variants to try. ``None`` for a file of scores or decisions.
    asked: tuple[Decisions, Variants] | None
    #: For a file of scores: their column, and the scores.
    score_column: tuple[str, Scores] | None
    #: ``None`` where the decision has no knock-outs.
    knocked_out: KnockedOut | None
    #: What the scores are, such as "the chance of default".
    score_name: str
    #: Whether the model is known to have been fitted on these people.
    is_training_data: bool
    #: Earlier rows, against which stability is measured.
    baseline: pd.DataFrame | None
    #: When each person was decided on. ``None`` where they have no date.
    periods: Periods | None
    #: The columns by which two people are comparable. With none, the fair distance decides.
    legitimate: tuple[str, ...]
    #: The way in which each column gets better, and the levels of those that state their order.
    monotone: Mapping[str, Literal["up", "down"]]
    orders: Mapping[str, Sequence[Level]]
    #: The model's data, whose ranges and levels a proof covers besides those of the people.
    reference_rows: pd.DataFrame
    criteria: Mapping[str, float]
    #: What is wrong with the rows or the model, as far as the caller knows.
    cautions: tuple[str, ...]
    #: The lesser notes that are known before any table is computed.
    notes: tuple[str, ...]
    #: For a report: given an analysis, it returns what may be shown of its table.
    screen: Callable[[Callable[[Evidence], Any]], Any] | None = None
    _tables: dict[str, Any] = field(default_factory=dict, init=False)

    @property
    def frame(self) -> pd.DataFrame:
        return self.data.frame

    @property
    def sensitive(self) -> tuple[str, ...]:
        """The attributes in which each person's group is known. There may be none."""
        return tuple(self.groups.labels)

    @property
    def estimated(self) -> Mapping[str, EstimatedGroups]:
        return self.groups.estimated

    @property
    def attributes(self) -> tuple[str, ...]:
        """The known attributes, and then the estimated ones."""
        return self.groups.attributes

    def leaves_out(self, part: str) -> list[str]:
        """The sentence on why this part has no figure for the estimated attributes, if any."""
        return [why_not_applicable(part, self.estimated, self.codebook)] if self.estimated else []

    @property
    def codebook(self) -> Codebook:
        return self.direction.codebook

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that the model reads or, with no model, all that describe a person."""
        read = self.frame.columns if self.asked is None else self.asked[0].features
        return [name for name in read if name in self.frame and name not in self.results]

    @cached_property
    def scored(self) -> Sample:
        """The decisions and outcomes, with any scores, in the groups of the headline."""
        name, every = self.headline_attribute, self._grouped
        if name in self.estimated:
            grouped = replace(self.decided, estimated=[self.estimated[name]])
        else:
            at = self.sensitive.index(name)
            own = [every.groupings[at]], [every.references[at]]
            grouped = replace(self.decided, groupings=own[0], references=own[1])
        return grouped if self.scores is None else self.scores.added_to(grouped)

    @property
    def scores(self) -> Scores | None:
        """People's scores on their owner's scale, if there are any."""
        if self.score_column is not None:
            return self.score_column[1]
        return None if self.asked is None else self.asked[0].scores

    @cached_property
    def is_scored(self) -> np.ndarray:
        """Everyone but those whom a knock-out refuses with no score."""
        if self.knocked_out is None:
            return np.ones(len(self.frame), dtype=bool)
        return np.asarray(~np.isnan(self.knocked_out.by_score))

    def approved_at(self, threshold: float) -> np.ndarray:
        """Who would be approved at another cut-off. Those who are knocked out never are."""
        assert self.scores is not None
        approved = self.scores.approved_at(threshold)
        return approved if self.knocked_out is None else approved & ~self.knocked_out.by_any

    @property
    def knockout_columns(self) -> list[str]:
        """The variables that the knock-outs read."""
        rules = () if self.knocked_out is None else self.knocked_out.rules
        names = spelled(columns_of(rules), self.data.expanded.frame.columns) if rules else []
        return self.data.sets.variables(names)

    @cached_property
    def by_attribute(self) -> Sample:
        """The scored sample, grouped by each attribute alone, with the reference groups."""
        return self._grouped if self.scores is None else self.scores.added_to(self._grouped)

    @cached_property
    def _grouped(self) -> Sample:
        references = self.groups.reference_choices
        for place, name in enumerate(self.sensitive):
            # Beside a stated reference, a sample cannot be told which groups are mixtures.
            if any(map(is_mixture, self.groups.labels[name].cat.categories)):
                references[place] = reference_of(self.groupings[name], self.decided)
        codes, estimated = self.groups.codes, [*self.estimated.values()]
        return replace(self.decided, groupings=codes, references=references, estimated=estimated)

    @cached_property
    def sample(self) -> Sample:
        """The scored sample, with each person's agreement under the variants."""
        sample = self.scored
        if self.varied is None:
            return sample
        decisions, variants = self.varied
        affected = variants.affected(self.frame) if variants.swap else sample.affected
        return replace(sample, agreement=decisions.agreement(variants), affected=affected)

    def sample_for(self, metric: Metric) -> Sample:
        """The cheapest sample that has what the metric needs, since trying variants is slow."""
        return self.sample if "agreement" in metric.needs else self.scored

    @property
    def is_random(self) -> bool:
        return self.asked is not None and self.asked[0].is_random

    @property
    def varied(self) -> tuple[Decisions, Variants] | None:
        """The model's answers and the variants, if it is not random and has values to try."""
        return self.asked if self.asked and self.asked[1].columns and not self.is_random else None

    @property
    def by_construction(self) -> bool:
        return self.varied is not None and bool(self.varied[0].by_construction(self.varied[1]))

    @property
    def groupings(self) -> dict[str, Grouping]:
        return self.groups.groupings

    @cached_property
    def headline_attribute(self) -> str:
        """The attribute that the headline's ratio and gaps are of: that with the lowest ratio."""
        lowest = [np.fmin.reduce(each, initial=1) for each in group_ratios(self._grouped)]
        return self.attributes[np.argmin(lowest)]

    def judged_by(self, criteria: Mapping[str, float]) -> Evidence:
        """Copy the evidence with other criteria. The tables are shared, as none depends on them."""
        other = copy(self)
        vars(other)["criteria"] = criteria
        return other

    def label(self, name: str) -> str:
        """The user's label for a column, or for the attributes' intersections."""
        is_crossed = name not in self.frame and name in self.groupings
        return name_intersection(map(self.codebook.label, self.sensitive if is_crossed else [name]))

    def members(
        self, most: int | None = None, *, scored: bool = False
    ) -> dict[tuple[str, str], np.ndarray]:
        """The positions of those who count, or only of the ``scored``, by attribute and group.

        With ``most``, each group has that many, drawn systematically in proportion to their
        weights.
        """
        weights = self.decided.person_weights * (self.is_scored if scored else 1)
        order = np.random.default_rng(self.seed).permutation(len(weights))
        found = {}
        for name in self.sensitive:
            codes = self.groupings[name].codes[order]
            for code, group in enumerate(self.groupings[name].names):
                own = order[(codes == code) & (weights[order] > 0)]
                if len(own):
                    ends = weights[own].cumsum() / weights[own].sum()
                    drawn = ends.searchsorted((np.arange(most) + 0.5) / most) if most else ...
                    found[name, group] = own[drawn]
        return found


def analysis(compute: Callable[[Evidence], T]) -> Callable[[Evidence], T]:
    """Cache a function of the evidence, so that it runs once for each audit."""

    @wraps(compute)
    def kept(evidence: Evidence) -> T:
        if evidence.screen is not None:
            return evidence.screen(kept)
        if compute.__name__ not in evidence._tables:
            evidence._tables[compute.__name__] = compute(evidence)
        return evidence._tables[compute.__name__]

    return kept


def by_attribute(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table below another, with their names in a first column."""
    if not tables:
        return pd.DataFrame(columns=["attribute"])
    return pd.concat(tables, names=["attribute"]).reset_index(level=0).reset_index(drop=True)
