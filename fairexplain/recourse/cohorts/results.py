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
from fairexplain.recourse.cohorts.batch import BLANK, COLUMNS, ROLES, Explanations
from fairexplain.recourse.cohorts.groups import (
    FEWEST_COMPARED,
    GAP_COLUMNS,
    figures,
    gap_rows,
    is_refused,
    mean_of,
    reference_tests,
    weights_of,
)
from fairexplain.recourse.cohorts.move_sets import common_actions
from fairexplain.recourse.request import Request

#: The attribute and the group of the rows that are about the whole cohort.
EVERYONE = "Everyone"


@dataclass(frozen=True, eq=False)
class Results:
    """A cohort's explanations with its people's groups, and the tables that follow from them."""

    #: Each person's groups and weight, indexed as the people were.
    policy: Groups
    explanations: Explanations
    request: Request
    codebook: Codebook = field(default_factory=Codebook)
    #: If these people are a random sample, how many they were drawn from.
    sampled_from: int | None = None
    #: Whether the efforts are weighted sums, though a Euclidean total was asked for.
    efforts_are_sums: bool = False

    @property
    def labels(self) -> pd.DataFrame:
        return self.policy.labels

    def label(self, name: str) -> str:
        """The user's label for a column, or for the attributes' intersections."""
        is_crossed = name not in self.labels and name in self._groupings
        return name_intersection(map(self.codebook.label, self.labels if is_crossed else [name]))

    @cached_property
    def people(self) -> pd.DataFrame:
        return self._people[list(COLUMNS)].set_axis(self.labels.index)

    @cached_property
    def summary(self) -> pd.Series:
        return pd.Series(figures(self._people), dtype=object).drop("small")

    @cached_property
    def groups(self) -> pd.DataFrame:
        rows = [
            {"attribute": attribute, "group": group, **figures(people)}
            for attribute, group, people in self._each_group()
        ]
        table = pd.DataFrame(rows, columns=["attribute", "group", *figures(self._people[:0])])
        tests = [reference_tests(self._people, grouping) for grouping in self._groupings.values()]
        return table.join(pd.concat(tests, ignore_index=True)) if tests else table

    @cached_property
    def gaps(self) -> pd.DataFrame:
        rows = []
        for attribute, grouping in self._groupings.items():
            # Intersections are many and thin: small ones would mostly raise false alarms.
            fewest = FEWEST_COMPARED if attribute in self.labels else SMALL_GROUP
            found = gap_rows(self._people, grouping.groups, self.request.seed, fewest)
            rows += [(attribute, *row) for row in found]
        return pd.DataFrame(rows, columns=["attribute", *GAP_COLUMNS]).astype({"clear": bool})

    @cached_property
    def openers(self) -> pd.DataFrame:
        names = self.request.names

        def table(refused: pd.DataFrame) -> pd.DataFrame:
            columns = {role: [f"{role} {k}" for k in range(len(names))] for role in ROLES}
            shares = {
                role: [
                    mean_of(refused, v)
                    for _, v in refused.reindex(columns=marks).fillna(0.0).items()
                ]
                for role, marks in columns.items()
            }
            found = pd.DataFrame({"variable": names, **shares})
            return found.sort_values([ROLES[1], ROLES[0]], ascending=False, kind="stable")

        return self._stacked(table)

    @cached_property
    def actions(self) -> pd.DataFrame:
        move_sets = self.explanations.move_sets
        return self._stacked(
            lambda refused: common_actions(
                move_sets[move_sets["position"].isin(refused.index)],
                pd.Series(weights_of(refused), refused.index),
                {str(name): self.label(name) for name in self.request.names},
            )
        )

    @cached_property
    def _people(self) -> pd.DataFrame:
        table = self.explanations.people.set_index("position").reindex(range(len(self.labels)))
        table["least_proved"] = table["least_proved"].eq(True)
        table = table.fillna({"status": "pending", **BLANK}).astype(COLUMNS)
        return table.assign(weight=self.policy.weights) if len(self.policy.weights) else table

    @cached_property
    def _groupings(self) -> dict[str, Grouping]:
        return {} if self.labels.empty else self.policy.groupings

    def _each_group(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        for attribute, groups in self._groupings.items():
            for code, group in enumerate(groups.names):
                yield attribute, group, self._people.iloc[np.flatnonzero(groups.codes == code)]

    def _stacked(self, table: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        """Stack the ``table`` of all refused people, and then of each group that has any."""
        parts: list[pd.DataFrame] = []
        for attribute, group, people in [(EVERYONE, EVERYONE, self._people), *self._each_group()]:
            refused = people[is_refused(people)]
            if not parts or len(refused):
                part = table(refused)
                named = part.assign(attribute=attribute, group=group)
                parts.append(named[["attribute", "group", *part]])
        return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
