"""A metric, and the sample of people that it is measured on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.policy import ReferenceChoice
from fairexplain.datasets.schema import Labels, is_among
from fairexplain.metrics.confusion import Confusion
from fairexplain.metrics.estimates import Estimate, estimate
from fairexplain.metrics.intervals import Interval, mean_interval

Need = Literal[
    "outcomes", "scores", "probabilities", "agreement", "affected", "references", "locked_out"
]
_absent = partial(np.empty, 0)


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry a person in each array, or none in an array that is not to be had.

    True stands for the favorable decision or outcome.
    """

    decisions: np.ndarray
    #: False where the outcome is not known.
    outcomes: np.ndarray
    known: np.ndarray
    #: The probability of the favorable decision, or any score on which higher is better.
    scores: np.ndarray = field(default_factory=_absent)
    weights: np.ndarray = field(default_factory=_absent)
    #: The share of a person's sensitive variants that leave their decision as it is.
    agreement: np.ndarray = field(default_factory=_absent)
    #: In a proxy swap, who holds one of the two levels.
    affected: np.ndarray = field(default_factory=_absent)
    #: Group numbers, for each grouping over which a gap is the widest.
    groupings: Sequence[np.ndarray] = ()
    #: For each grouping, the number of its reference group, or those that cannot be it.
    references: Sequence[ReferenceChoice] = ()
    is_probability: bool = True
    #: Whether any compared group can be the reference, as in searches that were stored so.
    allows_small_reference: bool = False
    #: Where the rule has a referral band, who is in it. Their decision is not the favorable one.
    referred: np.ndarray = field(default_factory=_absent)
    #: Who is refused, with no way out that is known.
    locked_out: np.ndarray = field(default_factory=_absent)
    #: The estimated attributes, which ratios and gaps cover as they do the ``groupings``.
    estimated: Sequence[EstimatedGroups] = ()

    @classmethod
    def of(
        cls, decisions: np.ndarray, target: pd.Series | None, favorable: Labels | None
    ) -> Sample:
        if target is None:
            nobody = np.zeros(len(decisions), dtype=bool)
            return cls(decisions, nobody, nobody)
        return cls(decisions, is_among(target, favorable), target.notna().to_numpy())

    def has(self, need: Need) -> bool:
        if need == "probabilities":
            return self.is_probability and self.has("scores")
        if need == "references" and self.estimated:
            return True
        masks = {"outcomes": self.known, "affected": self.affected}
        return bool(masks[need].any() if need in masks else len(getattr(self, need)))

    def among(self, rows: np.ndarray) -> Sample:
        """The people at these positions, or under this mask."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays: dict[str, Any] = {
            n: v[rows] for n, v in values.items() if isinstance(v, np.ndarray) and len(v)
        }
        arrays["groupings"] = [groups[rows] for groups in self.groupings]
        return replace(self, **arrays, estimated=[each.among(rows) for each in self.estimated])

    def estimate(
        self, groups: EstimatedGroups, values: np.ndarray, among: np.ndarray | None = None
    ) -> Estimate:
        return estimate(groups, values, self.weights, among)

    def mean(self, values: np.ndarray, among: np.ndarray | slice = slice(None)) -> float:
        """The weighted mean of one value a person, or NaN if ``among`` leaves nobody."""
        values, weights = values[among], self.weights[among] if len(self.weights) else None
        is_empty = not (len(values) if weights is None else weights.sum())
        return np.nan if is_empty else float(np.average(values, weights=weights))

    def mean_interval(
        self, generator: np.random.Generator, values: np.ndarray, *strata: np.ndarray
    ) -> Interval:
        """For the mean of one value a person or, given masks, for the mean of their means."""
        masks: Sequence[Any] = strata or [slice(None)]
        return mean_interval(generator, [(values[k], self.person_weights[k]) for k in masks])

    @property
    def person_weights(self) -> np.ndarray:
        return self.weights if len(self.weights) else np.ones(len(self.decisions))

    @property
    def has_band(self) -> bool:
        return bool(len(self.referred))

    @property
    def refused(self) -> np.ndarray:
        """Who is neither approved nor referred."""
        return ~(self.decisions | self.referred) if self.has_band else ~self.decisions

    @cached_property
    def with_outcome(self) -> Sample:
        return self if self.known.all() else self.among(self.known)

    @cached_property
    def has_score_and_outcome(self) -> np.ndarray:
        """Whom the score is judged on. Someone who is knocked out may have no score."""
        return self.known & ~np.isnan(self.scores) if self.has("scores") else self.known

    @cached_property
    def with_score_and_outcome(self) -> Sample:
        return self if self.has_score_and_outcome.all() else self.among(self.has_score_and_outcome)

    @cached_property
    def score_levels(self) -> np.ndarray:
        """The place of each person's score among the distinct scores, the lowest first."""
        return np.unique(self.scores, return_inverse=True)[1]

    @cached_property
    def confusions(self) -> list[Confusion]:
        """One for each grouping. Read outcomes only from those of ``with_outcome``."""
        groupings = self.groupings or [np.zeros(len(self.decisions), dtype=int)]
        weights = self.weights if len(self.weights) else None
        return [Confusion.of(self.outcomes, self.decisions, by, weights) for by in groupings]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A figure about decisions, with all that is needed to search for it and to show it."""

    name: str
    label: str
    definition: str
    #: Gives a number from 0 to 1, or NaN where there is nobody to measure it on.
    compute: Callable[[Sample], float]
    #: What the sample must have, besides decisions.
    needs: tuple[Need, ...] = ()
    #: ``None`` where neither way is better in itself.
    higher_is_better: bool | None = None
    #: As for Python's ``format``.
    format: str = ".2%"
    #: Its place in tables, the lowest first.
    order: int = 1000
    #: A 95% interval. With one, the metric is among an audit's headline figures.
    interval: Callable[[Sample, np.random.Generator], Interval] | None = None
    #: Whether an audit gives it for each group, and a study for each candidate.
    per_group: bool = False
    per_candidate: bool = False
    #: Its name as a search's second objective, which needs ``per_candidate``.
    objective: str | None = None
    #: The name of 1 minus it, if that does not follow from its label.
    opposite: str = ""
    #: Its standard error, which a second objective needs.
    error: Callable[[Sample], float] | None = None
    #: Whether all thresholds on one score give the same, so that a search computes it once.
    is_threshold_free: bool = False

    def applies_to(self, sample: Sample) -> bool:
        return all(map(sample.has, self.needs))

    def gain(self, value: Any) -> Any:
        """A value, or a column of them, turned so that higher is better."""
        return value if self.higher_is_better else 1 - value

    @property
    def gain_label(self) -> str:
        """Such as "Equalized odds (1 minus the gap)"."""
        if self.opposite:
            return self.opposite
        what, _, noun = self.label.rpartition(" ")
        return self.label if self.higher_is_better else f"{what or noun} (1 minus the {noun})"

    @property
    def noun(self) -> str:
        """The label within a sentence."""
        return self.label if self.label.isupper() else self.label.lower()
