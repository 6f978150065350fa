"""A cohort's tables. Each is computed when it is first read, and then kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import Grouping, Groups, name_intersection
from fairexplain.fairness.estimated import with_estimated
from fairexplain.recourse.cohorts.batch import (
    BLANK,
    COLUMNS,
    KNOCKOUTS,
    NOT_REFUSED,
    ROLES,
    Examined,
)
from fairexplain.recourse.cohorts.estimated import EstimatedRecourse
from fairexplain.recourse.cohorts.groups import (
    FEWEST_COMPARED,
    GAP_COLUMNS,
    figures,
    gap_rows,
    reference_tests,
    weights_of,
)
from fairexplain.recourse.cohorts.move_sets import common_actions
from fairexplain.recourse.request import Request

#: The attribute and the group of the rows that are about the whole cohort.
EVERYONE = "Everyone"
_MEASURES = ("least_effort", "least_proved", "least_bound", "holds_variants", "holds_models")


@dataclass(frozen=True, eq=False)
class Results:
    """What was found for a cohort's people, their groups, and the tables that follow from both."""

    #: Each person's groups and weight, indexed as the people were.
    policy: Groups
    examined: Examined
    request: Request
    codebook: Codebook = field(default_factory=Codebook)
    #: If these people are a random sample, how many they were drawn from.
    sampled_from: int | None = None
    #: Whether the efforts are weighted sums, though a Euclidean total was asked for.
    efforts_are_sums: bool = False
    #: Whether a number's change is a share of its whole range, as earlier versions measured it.
    has_earlier_efforts: bool = False

    @property
    def labels(self) -> pd.DataFrame:
        return self.policy.labels

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.policy.attributes

    def label(self, name: str) -> str:
        """The user's label for a column, or for the attributes' intersections."""
        is_crossed = name not in self.labels and name in self._groupings
        return name_intersection(map(self.codebook.label, self.labels if is_crossed else [name]))

    @property
    def pending(self) -> int:
        """How many people are still to do."""
        return len(self.labels) - len(self.examined)

    @cached_property
    def is_refused(self) -> np.ndarray:
        """One mark a person."""
        marks = np.zeros(len(self.labels), dtype=bool)
        marks[self.examined.refused.index] = True
        return marks

    @cached_property
    def refused(self) -> pd.DataFrame:
        """The rows of ``people`` who are refused, without their groups."""
        found = self.examined.refused
        return found[self.examined.columns].set_axis(self.labels.index[found.index])

    @cached_property
    def people(self) -> pd.DataFrame:
        # Everyone who is not refused has one of three rows, which follow those of the refused.
        others = pd.DataFrame([BLANK | {"status": each} for each in (*NOT_REFUSED, "pending")])
        others = others.reindex(columns=list(COLUMNS)).astype(COLUMNS)
        if KNOCKOUTS in self.refused:
            others[KNOCKOUTS] = ""
        count = len(self.refused)
        rows = np.full(len(self.labels), count + 2)
        rows[self.examined.referred] = count + 1
        rows[self.examined.accepted], rows[self.is_refused] = count, np.arange(count)
        table = pd.concat([self.refused, others] if count else [others], ignore_index=True)
        return self.policy.added_to(table.take(rows).set_axis(self.labels.index))

    @cached_property
    def summary(self) -> pd.Series:
        everyone = {"people": len(self.labels), **figures(self._measures)}
        everyone["referred"] = len(self.examined.referred)
        return pd.Series(everyone, dtype=object).drop("small")

    @cached_property
    def groups(self) -> pd.DataFrame:
        sizes = [
            size
            for grouping in self._groupings.values()
            for size in np.bincount(grouping.codes, minlength=len(grouping.names)).tolist()
        ]
        rows = [
            {"attribute": attribute, "group": group, "people": size, **figures(refused)}
            for (attribute, group, refused), size in zip(self._each_group(), sizes, strict=True)
        ]
        columns = ["attribute", "group", "people", *figures(self._measures[:0])]
        table = pd.DataFrame(rows, columns=columns)
        tests = [reference_tests(self._measures, each) for each in self._refused_groupings.values()]
        table = table.join(pd.concat(tests, ignore_index=True)) if tests else table
        estimated = {name: each.table for name, each in self._estimated.items()}
        return with_estimated(table, estimated)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        rows = []
        for attribute, grouping in self._refused_groupings.items():
            # Intersections are many and thin: small ones would mostly raise false alarms.
            fewest = FEWEST_COMPARED if attribute in self.labels else SMALL_GROUP
            found = gap_rows(self._measures, grouping.groups, self.request.seed, fewest)
            rows += [(attribute, *row) for row in found]
        for attribute, estimated in self._estimated.items():
            rows += [(attribute, *row) for row in estimated.gap_rows()]
        return pd.DataFrame(rows, columns=["attribute", *GAP_COLUMNS]).astype({"clear": bool})

    @cached_property
    def openers(self) -> pd.DataFrame:
        names = self.request.names
        columns = [f"{role} {place}" for role in ROLES for place in range(len(names))]
        marks = self.examined.refused.reindex(columns=columns).to_numpy() == 1
        weights = weights_of(self._measures)

        def table(members: np.ndarray) -> pd.DataFrame:
            total = weights[members].sum() or np.nan
            shares = [weights[members][column].sum() / total for column in marks[members].T]
            by_role = dict(zip(ROLES, np.reshape(shares, (len(ROLES), -1)), strict=True))
            found = pd.DataFrame({"variable": names, **by_role})
            return found.sort_values([ROLES[1], ROLES[0]], ascending=False, kind="stable")

        return self._stacked(table)

    @cached_property
    def actions(self) -> pd.DataFrame:
        move_sets, refused = self.examined.move_sets, self._measures
        weights = pd.Series(weights_of(refused), refused.index)
        labels = {str(name): self.label(name) for name in self.request.names}
        owners = refused.index.searchsorted(move_sets["position"])

        def table(members: np.ndarray) -> pd.DataFrame:
            is_member = np.zeros(len(refused), dtype=bool)
            is_member[members] = True
            return common_actions(move_sets[is_member[owners]], weights.iloc[members], labels)

        return self._stacked(table)

    @cached_property
    def _measures(self) -> pd.DataFrame:
        """What the figures are made of: the refused by position, with no column of text."""
        found, weights = self.examined.refused, self.policy.weights
        table = found[list(_MEASURES)].assign(status=found["status"].astype("category"))
        return table.assign(weight=weights[found.index]) if len(weights) else table

    @cached_property
    def _groupings(self) -> dict[str, Grouping]:
        return {} if self.labels.empty else self.policy.groupings

    @cached_property
    def _estimated(self) -> dict[str, EstimatedRecourse]:
        return {
            name: EstimatedRecourse(groups, self.policy.weights, self._measures)
            for name, groups in self.policy.estimated.items()
        }

    @cached_property
    def _refused_groupings(self) -> dict[str, Grouping]:
        return {name: each.among(self.is_refused) for name, each in self._groupings.items()}

    def _each_group(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Each attribute and group, with the measures of its refused people."""
        for attribute, group, members in self._members():
            yield attribute, group, self._measures.iloc[members]

    def _members(self) -> Iterator[tuple[str, str, np.ndarray]]:
        """Each attribute and group, with its people's places among the refused."""
        for attribute, grouping in self._refused_groupings.items():
            codes = grouping.codes
            for code, group in enumerate(grouping.names):
                yield attribute, group, np.flatnonzero(codes == code)

    def _stacked(self, table: Callable[[np.ndarray], pd.DataFrame]) -> pd.DataFrame:
        """Stack the ``table`` of all refused people, and then of each group that has any."""
        parts: list[pd.DataFrame] = []
        everyone = EVERYONE, EVERYONE, np.arange(len(self._measures))
        for attribute, group, members in [everyone, *self._members()]:
            if not parts or len(members):
                part = table(members)
                named = part.assign(attribute=attribute, group=group)
                parts.append(named[["attribute", "group", *part]])
        return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
