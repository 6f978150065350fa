"""Sensitive groups as a policy defines them: with its own bands, and its reference groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import MISSING, group_labels, is_banded
from fairexplain.datasets.schema import Level, find_level, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing, require_known

#: For a numeric attribute, where each band but the first begins.
Bands = Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False)
class Groups:
    #: One categorical column an attribute.
    labels: pd.DataFrame
    #: For the attributes that have one, the label of the reference group.
    reference: Mapping[str, str]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        sensitive: Sequence[str],
        bands: Bands,
        reference: Mapping[str, Level],
    ) -> Groups:
        """A ``reference`` is a level, or any value in the band."""
        require_known(bands, sensitive, "sensitive attribute in `bands`")
        require_known(reference, sensitive, "sensitive attribute in `reference`")
        labels = group_labels(frame, sensitive)
        for name, edges in bands.items():
            labels[name] = _banded(frame[name], edges)
        named = {
            name: _reference(frame[name], labels[name], bands.get(name), wanted)
            for name, wanted in reference.items()
        }
        return cls(labels, named)

    @property
    def codes(self) -> list[np.ndarray]:
        """For each attribute, each person's group as its place among the categories."""
        return [column.cat.codes.to_numpy(int) for _, column in self.labels.items()]

    @property
    def reference_codes(self) -> list[int | None]:
        return [
            column.cat.categories.get_loc(self.reference[name]) if name in self.reference else None
            for name, column in self.labels.items()
        ]

    def name(self, attribute: int, code: int) -> tuple[str, str]:
        """The attribute and the group, given their places."""
        column = self.labels.iloc[:, attribute]
        return column.name, column.cat.categories[code]


def band_names(edges: Sequence[float]) -> list[str]:
    text = [f"{edge:.10g}" for edge in edges]
    inner = [f"{low} to under {high}" for low, high in pairwise(text)]
    return [f"under {text[0]}", *inner, f"{text[-1]} and over"]


def edges_in(text: str, attribute: str) -> list[float]:
    """Bands as they are typed: "25 62", or "25, 62". In "1,000" or "2,5" a comma is ambiguous."""
    try:
        return [float(word.rstrip(",;")) for word in text.replace(";", "; ").split()]
    except ValueError:
        raise FairexplainError(
            f"Cannot read the bands of {attribute!r} from {text!r}. Write numbers with spaces "
            "between them and no commas inside, such as 25 62."
        ) from None


def _banded(values: pd.Series, edges: Sequence[float]) -> pd.Categorical:
    if kind_of(values) != "numeric":
        raise FairexplainError(
            f"{values.name!r} holds levels ({listing(levels_in(values), 3)}), and only numbers "
            "can be cut into bands. Leave it out of the bands."
        )
    names = band_names(edges) if len(edges) and np.isfinite(edges).all() else []
    if not names or (np.diff(edges) <= 0).any() or len(set(names)) < len(names):
        raise FairexplainError(
            f"The bands of {values.name!r} must be one or more rising numbers, such as 25 and 62, "
            f"and not {listing(edges) or 'none'}."
        )
    numbers = values.to_numpy(float, na_value=np.nan)
    codes = np.where(np.isnan(numbers), len(names), np.searchsorted(edges, numbers, side="right"))
    return pd.Categorical.from_codes(codes, [*names, MISSING]).remove_unused_categories()


def _reference(
    values: pd.Series, labels: pd.Series, edges: Sequence[float] | None, wanted: Level
) -> str:
    groups, where = labels.cat.categories.tolist(), f"the groups of {values.name!r}"
    if wanted in groups:
        return str(wanted)
    if edges is None and not is_banded(values):
        return labels[(values == find_level(wanted, levels_in(values), where)).fillna(False)].iloc[
            0
        ]
    number = pd.to_numeric(wanted, errors="coerce")
    if not np.isfinite(number):
        return str(find_level(wanted, groups, where))
    if edges is None:  # the fifths are named by the values in them, and so leave gaps
        return labels.iloc[np.nanargmin(np.abs(values.to_numpy(float, na_value=np.nan) - number))]
    band = band_names(edges)[np.searchsorted(edges, number, side="right")]
    return str(find_level(band, groups, where))
