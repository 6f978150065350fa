"""What verifying finds: a sensitive attribute's influence, and whether doing better can hurt."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.verification.domain import Direction

Status = Literal["proved", "violated", "unknown"]


@dataclass(frozen=True, eq=False)
class Pair:
    """Two people who differ in one column and what is derived from it, with the model's answers."""

    column: Any
    rows: pd.DataFrame
    #: On the owner's scale. ``None`` for a model that gives only decisions.
    scores: np.ndarray | None
    decisions: np.ndarray
    #: Whether the other columns are those of a person in the data.
    is_real: bool

    def to_frame(self) -> pd.DataFrame:
        """The two rows, followed by their scores and decisions."""
        answers = {"score": self.scores, "decision": self.decisions}
        rows = self.rows.rename(columns={name: f"{name} (column)" for name in answers})
        rows = rows.assign(**{name: each for name, each in answers.items() if each is not None})
        return rows.set_axis(["before", "after"])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Check:
    #: For each person of the data, whether another value turns their decision.
    affected: np.ndarray
    #: Their share of everyone or, for a direction, of those who are approved.
    share: float
    #: Whether every value was covered.
    has_all_values: bool
    example: Pair | None = None
    #: What limits the result, in whole sentences. It is empty if nothing does.
    note: str = ""
    #: For each person, whether they were examined, if only a sample was. The share is among those.
    sample: np.ndarray | None = None

    @property
    def people(self) -> int:
        return int(self.affected.sum())

    @property
    def is_count_exact(self) -> bool:
        """Whether every value was covered for everyone. If not, more people may be affected."""
        return self.has_all_values and self.sample is None


@dataclass(frozen=True, eq=False, kw_only=True)
class Influence(_Check):
    """How far a sensitive attribute can move the score, and whose decision it can turn."""

    attribute: Any
    #: The example's change, on the ``scale``. It is NaN for a black box that gives no score.
    largest_change: float
    #: No two people who differ in the attribute alone are further apart.
    bound: float
    #: Whether the example reaches the bound.
    proved: bool
    scale: str
    #: For an attribute of two values, the change and the bound in favor of the other value.
    reverse_change: float = math.nan
    reverse_bound: float = math.nan
    #: Whether it is proved that neither the score nor any knock-out can depend on it.
    has_no_effect: bool

    @property
    def is_ruled_out(self) -> bool:
        """Whether it is proved that nobody can be affected."""
        return self.has_no_effect


@dataclass(frozen=True, eq=False, kw_only=True)
class Monotonicity(_Check):
    """Whether moving a column in its better direction can hurt anyone."""

    column: Any
    direction: Direction
    status: Status

    @property
    def is_ruled_out(self) -> bool:
        """Whether it is proved that nobody can be affected."""
        return self.status == "proved"


def find_sample(checks: Iterable[_Check]) -> np.ndarray | None:
    """The sample that these results share, or ``None`` if they are for everyone."""
    return next((each.sample for each in checks if each.sample is not None), None)


def sensitive_table(influences: Sequence[Influence]) -> pd.DataFrame:
    """One row a sensitive attribute."""
    figures = ["largest_change", "bound", "proved", "people", "share", "is_count_exact", "scale"]
    return _tabulate(influences, "attribute", [*figures, "reverse_change", "reverse_bound"])


def monotone_table(checks: Sequence[Monotonicity]) -> pd.DataFrame:
    """One row for each column with a direction."""
    return _tabulate(checks, "column", ["direction", "status", "people", "share", "is_count_exact"])


def _tabulate(checks: Sequence[_Check], index: str, figures: list[str]) -> pd.DataFrame:
    names = [index, *figures, "note"]
    table = pd.DataFrame([[getattr(each, name) for name in names] for each in checks], None, names)
    examples = np.full(len(checks), None, dtype=object)
    for place, each in enumerate(checks):
        examples[place] = each.example and each.example.to_frame()
    return table.assign(example=examples).set_index(index)
