"""A champion beside a challenger, on the same people: what changes, and for whom."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.fairness.evidence import Evidence, by_attribute
from fairexplain.fairness.groups import mark_decided
from fairexplain.fairness.impact import impact_tests
from fairexplain.fairness.paired import paired_differences
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Sample


@dataclass(frozen=True, eq=False)
class Contest:
    """A champion's evidence, with a challenger's decisions about the same people."""

    champion: Evidence
    #: The champion's ``by_attribute``, with the challenger's decisions and scores.
    challenger: Sample
    #: The two models' names, and their decision rules as sentences. The champion comes first.
    names: tuple[str, str]
    rules: tuple[str, str]
    #: Warnings without which the figures mislead.
    warnings: tuple[str, ...]

    @cached_property
    def differences(self) -> pd.DataFrame:
        own = self.champion.by_attribute
        table = paired_differences(own, self.challenger, self.champion.seed)
        table.insert(0, "champion", [METRICS[name].compute(own) for name in table.index])
        table.insert(1, "challenger", table["champion"] + table["difference"])
        return table

    @cached_property
    def swaps(self) -> pd.DataFrame:
        tables = {}
        for name, grouping in self.champion.groups.each.items():
            if isinstance(grouping, EstimatedGroups):  # nobody who is swapped has a known group
                table = pd.DataFrame({"people": grouping.people})
            else:
                members = (grouping.codes == code for code in range(len(grouping.names)))
                table = pd.DataFrame(map(self.swaps_among, members))
            tables[name] = table
            table.insert(0, "group", grouping.names)
            for side, sample in (
                ("champion", self.champion.decided),
                ("challenger", self.challenger),
            ):
                tests = impact_tests(grouping, sample)
                table[[f"{side}_rate", f"{side}_ratio"]] = tests[["selection_rate", "impact_ratio"]]
        return by_attribute(tables)

    @cached_property
    def swapped(self) -> pd.DataFrame:
        """The people whom only one of the two approves. A report must not show them."""
        before, after = self.champion.decided, self.challenger
        table = pd.DataFrame({"swap": np.where(after.decisions, "in", "out")})
        for side, sample in (("champion", before), ("challenger", after)):
            marks = mark_decided(sample)
            table[side] = np.select([*marks.values()], [*marks], "")
        if before.has("outcomes"):
            table["favorable_outcome"] = pd.arrays.BooleanArray(before.outcomes, ~before.known)
        table = self.champion.groups.added_to(table.set_axis(self.champion.frame.index))
        return table[before.decisions != after.decisions]

    def swaps_among(self, people: np.ndarray) -> dict[str, float]:
        """Count the people whose decision changes, and the bad rate in each direction.

        Swapped in are those whom only the challenger approves.
        """
        sample, after = self.champion.decided, self.challenger.decisions
        sets = {"in": people & after & ~sample.decisions, "out": people & ~after & sample.decisions}
        counts = {f"swapped_{way}": int(each.sum()) for way, each in sets.items()}
        rates = {
            f"bad_rate_{way}": sample.mean(~sample.outcomes, each & sample.known)
            for way, each in sets.items()
            if sample.has("outcomes")
        }
        return {"people": int(people.sum()), **counts, **rates}
