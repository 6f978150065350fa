"""Sensitive groups as a policy defines them: its own bands, reference groups and weights."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.codebook import Codebook, is_code, spelling
from fairexplain.datasets.estimated import EstimatedGroups
from fairexplain.datasets.groups import (
    MISSING,
    SMALL_GROUP,
    Bands,
    Cut,
    band_names,
    group_codes,
    group_labels,
)
from fairexplain.datasets.schema import Level, find_level, kind_of, levels_in
from fairexplain.datasets.special import with_found_codes
from fairexplain.errors import FairexplainError, listing, require_known

#: The most groups that an attribute, or the intersections of all attributes, are measured in.
MOST_GROUPS = 1024
OTHER_INTERSECTIONS = "(all smaller intersections)"
POOL = "Small groups, pooled"
#: The number of the stated reference group or, with none, those of the groups that cannot be it.
ReferenceChoice = int | frozenset[int]


@dataclass(frozen=True)
class Policy:
    """The bands, reference groups and weights by which people are grouped and counted.

    The fields have the names of the verbs' arguments, and of a saved model's settings.
    """

    bands: Bands = field(default_factory=dict)
    #: For each attribute a level, or any value in the band.
    reference: Mapping[str, Level] = field(default_factory=dict)
    #: The column of sample weights.
    weights: str | None = None

    def of_only(self, sensitive: Collection[str]) -> Policy:
        bands = {name: edges for name, edges in self.bands.items() if name in sensitive}
        reference = {name: level for name, level in self.reference.items() if name in sensitive}
        return Policy(bands, reference, self.weights)

    def groups(self, frame: pd.DataFrame, sensitive: Sequence[str], codebook: Codebook) -> Groups:
        """Group people under the codebook's labels, which may also name a reference group."""
        wanted = {n: _unlabeled(codebook, n, level) for n, level in self.reference.items()}
        codebook = with_found_codes(codebook, frame, sensitive, self.bands)
        found = Groups.of(frame, sensitive, self.bands, wanted, codebook)
        labels = found.labels.copy(deep=False)
        for name in labels:
            labels[name] = _labeled(labels[name], frame[name], codebook)
        places = zip(labels, found.reference_codes, strict=True)
        reference = {n: labels[n].cat.categories[code] for n, code in places if code is not None}
        return Groups(labels, reference, weights_in(frame, self.weights), found.estimated)


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one attribute, or the intersections of several."""

    groups: pd.Categorical
    #: The places of the groups that the stated references allow as the reference group. An
    #: intersection has several where only some attributes have a reference.
    stated: tuple[int, ...] = ()

    @property
    def codes(self) -> np.ndarray:
        return self.groups.codes.astype(int)

    @property
    def names(self) -> pd.Index:
        return self.groups.categories

    @property
    def is_mixture(self) -> np.ndarray:
        """Marks the groups that are made of smaller ones, and so make no reference."""
        return mark_mixtures(self.names)

    @property
    def is_passed_over(self) -> np.ndarray:
        """Marks the groups that are not the reference, however well they fare."""
        return mark_passed_over(self.names, self.people, self.stated)

    @property
    def people(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.names))

    def probabilities_of(self, group: str) -> np.ndarray:
        """Who is in this group. An estimated group has a probability for each person instead."""
        return np.asarray(self.groups == group)

    def among(self, people: np.ndarray) -> Grouping:
        return Grouping(self.groups[people], self.stated)


@dataclass(frozen=True, eq=False)
class Groups:
    """Each person's group under every sensitive attribute, with references and weights."""

    #: One categorical column for each attribute that is known.
    labels: pd.DataFrame
    #: For the attributes that have one, the label of the reference group.
    reference: Mapping[str, str] = field(default_factory=dict)
    #: One weight a person, or empty if people are not weighted.
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    #: The attributes that are known only by probabilities. They have no labels and no grouping.
    estimated: Mapping[str, EstimatedGroups] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        sensitive: Sequence[str],
        bands: Bands,
        reference: Mapping[str, Level],
        codebook: Codebook | None = None,
    ) -> Groups:
        """Group the rows of ``frame``. A ``reference`` is a level, or any value in the band."""
        require_known(bands, sensitive, "sensitive attribute in `bands`")
        require_known(reference, sensitive, "sensitive attribute in `reference`")
        codebook = codebook or Codebook()
        labels = group_labels(frame, codebook.known(sensitive), bands, codebook)
        named = {
            name: _reference(frame[name], labels[name], bands.get(name), wanted, codebook)
            for name, wanted in reference.items()
            if name in labels
        }
        estimated = {}
        for name in (name for name in sensitive if name not in labels):
            if name in bands:
                raise FairexplainError(f"{name!r} is estimated, so it cannot be cut into bands.")
            groups = EstimatedGroups.read(frame, name, codebook)
            estimated[name] = groups.against(reference[name], name) if name in reference else groups
        return cls(labels, named, estimated=estimated)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The known attributes, and then the estimated ones."""
        return (*self.labels, *self.estimated)

    @property
    def each(self) -> dict[str, Grouping | EstimatedGroups]:
        """The groups of each of ``attributes``, with no intersections."""
        return {**{name: self.groupings[name] for name in self.labels}, **self.estimated}

    @property
    def stated_references(self) -> dict[str, str]:
        """As ``reference``, for the estimated attributes too."""
        return {name: by.names[by.stated[0]] for name, by in self.each.items() if by.stated}

    def added_to(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of these people, with a column such as ``age_group`` for each known attribute."""
        return table.assign(**{group_column(n): each.array for n, each in self.labels.items()})

    def among(self, people: np.ndarray) -> Groups:
        """The groups of the people at these positions."""
        weights = self.weights[people] if len(self.weights) else self.weights
        estimated = {name: each.among(people) for name, each in self.estimated.items()}
        return replace(self, labels=self.labels.iloc[people], weights=weights, estimated=estimated)

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        """The grouping by each attribute and then, if there are several, by their intersections."""
        each = {
            name: Grouping(pd.Categorical(column), () if reference is None else (reference,))
            for (name, column), reference in zip(
                self.labels.items(), self.reference_codes, strict=True
            )
        }
        return each | {name_intersection(list(each)): self._crossed()} if len(each) > 1 else each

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

    @property
    def reference_choices(self) -> list[ReferenceChoice]:
        """For each attribute, what a sample must know to find its reference group."""
        groupings = (self.groupings[name] for name in self.labels)
        return [
            by.stated[0] if by.stated else frozenset(np.flatnonzero(by.is_passed_over).tolist())
            for by in groupings
        ]

    def name(self, attribute: int, code: int) -> tuple[str, str]:
        """The attribute and the group, given their places."""
        name = self.attributes[attribute]
        return name, self.each[name].names[code]

    def _crossed(self) -> Grouping:
        """Group people by the intersections of all attributes.

        Their reference group lies within each stated one. Beyond ``MOST_GROUPS``, the smallest
        intersections are one group.
        """
        crossed = group_codes(self.labels)
        _, first, sizes = np.unique(crossed, return_index=True, return_counts=True)
        kept = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
        kinds = self.labels.iloc[first[kept]]
        names = pd.Series([name_intersection(row) for row in kinds.to_numpy()], dtype=object)
        repeat = names.groupby(names).cumcount()  # levels that hold an "&" can spell the same name
        names = names.where(repeat == 0, names + " (" + (repeat + 1).astype(str) + ")").tolist()
        if len(kept) < len(sizes):
            places = np.full(len(sizes), len(kept))
            places[kept] = np.arange(len(kept))
            crossed, names = places[crossed], [*names, OTHER_INTERSECTIONS]
        matches = [(kinds[name] == group).to_numpy() for name, group in self.reference.items()]
        stated = np.flatnonzero(np.all(matches, axis=0)).tolist() if matches else []
        return Grouping(pd.Categorical.from_codes(crossed, names), tuple(stated))


def is_mixture(group: object) -> bool:
    """Whether the group of this name is made of smaller ones."""
    return group == OTHER_INTERSECTIONS or POOL in str(group)


def mark_mixtures(groups: Iterable[object]) -> np.ndarray:
    return np.array([is_mixture(name) for name in groups], dtype=bool)


def mark_passed_over(names: pd.Index, sizes: np.ndarray, stated: Sequence[int]) -> np.ndarray:
    """Mark the mixtures, and the people whose group is not known, as making no reference.

    Those with a missing value can still be it if they are the largest group, as where a blank means
    "no disability", or if there are not two known groups to compare.
    """
    is_mixed = mark_mixtures(names)
    is_unknown = np.array([MISSING in str(name) for name in names], dtype=bool)
    is_allowed = np.isin(np.arange(len(names)), stated) if stated else True
    known = sizes[is_allowed & ~is_unknown & ~is_mixed & (sizes >= SMALL_GROUP)]
    return is_mixed | (is_unknown & (sizes < known.max())) if len(known) > 1 else is_mixed


def group_column(attribute: object) -> str:
    """The name of a column of people's groups, which can stand beside the attribute's own."""
    return f"{attribute}_group"


def name_intersection(names: Iterable[object]) -> str:
    return " & ".join(map(str, names))


def weights_in(frame: pd.DataFrame, column: str | None) -> np.ndarray:
    """Read a column of sample weights, scaled to a mean of 1. With no column, they are empty."""
    if column is None:
        return np.empty(0)
    require_known([column], frame.columns, "column of weights")
    if kind_of(frame[column]) != "numeric":
        raise FairexplainError(
            f"Weights are numbers, and {column!r} holds {listing(levels_in(frame[column]), 3)}."
        )
    weights = frame[column].to_numpy(float, na_value=np.nan)
    is_wrong = ~np.isfinite(weights) | (weights < 0)
    if is_wrong.any():
        first = is_wrong.argmax()
        found = "missing" if np.isnan(weights[first]) else f"{weights[first]:g}"
        raise FairexplainError(
            f"A weight is a finite number from 0 up, and in row {frame.index[first]} {column!r} is "
            f"{found}. Correct it there, and in {is_wrong.sum() - 1:,} other rows."
        )
    if not weights.any():
        raise FairexplainError(f"Every weight in {column!r} is 0, so nobody counts.")
    weights = weights / weights.max()
    return weights / weights.mean()


def edges_in(text: str, attribute: str) -> list[float] | Cut:
    """Parse typed bands: "each", "fifths", "25 62" or "25, 62". In "2,5" a comma is ambiguous."""
    if text.strip().lower() in get_args(Cut):
        return cast(Cut, text.strip().lower())
    try:
        return [float(word.rstrip(",;")) for word in text.replace(";", "; ").split()]
    except ValueError:
        raise FairexplainError(
            f"Cannot read the bands of {attribute!r} from {text!r}. Write numbers with spaces "
            "between them and no commas inside, such as 25 62, or else the word each or fifths."
        ) from None


def band_middles(values: pd.Series, edges: Sequence[float]) -> list[Level]:
    """A value from each band that has anyone in it."""
    known = values.dropna()
    bands = known.groupby(np.searchsorted(edges, known.to_numpy(float), side="right"))
    return bands.quantile(interpolation="lower").tolist()


def band_edges(attribute: str, stated: Any) -> list[float] | Cut:
    """An attribute's cut or the edges of its bands, as loosely typed as users give them."""
    if isinstance(stated, str) and stated in get_args(Cut):
        return cast(Cut, stated)
    edges = pd.to_numeric(pd.Series(np.ravel(stated)), errors="coerce")
    if edges.isna().any():
        raise FairexplainError(
            f"The bands of {attribute!r} are numbers, 'each' or 'fifths', and not {stated!r}."
        )
    return edges.astype(float).tolist()


def _unlabeled(codebook: Codebook, attribute: str, wanted: Level) -> Level:
    labels = codebook.level_labels.get(str(attribute), {})
    return next((level for level, label in labels.items() if label == wanted), wanted)


def _labeled(groups: pd.Series, values: pd.Series, codebook: Codebook) -> pd.Series:
    if str(values.name) not in codebook.level_labels:
        return groups
    labels = {spelling(each): codebook.level_name(values.name, each) for each in levels_in(values)}
    names = [labels.get(name, name) for name in groups.cat.categories]
    return groups.cat.rename_categories(names) if len(set(names)) == len(names) else groups


def _reference(
    values: pd.Series,
    labels: pd.Series,
    cut: Sequence[float] | Cut | None,
    wanted: Level,
    codebook: Codebook,
) -> str:
    groups, where = labels.cat.categories.tolist(), f"the groups of {values.name!r}"
    if wanted in groups:
        return str(wanted)
    has_edges = cut is not None and not isinstance(cut, str)
    if not (has_edges or labels.cat.ordered) or codebook.is_special(values.name, wanted):
        return labels[values.isin([find_level(wanted, levels_in(values), where)])].iloc[0]
    number = pd.to_numeric(wanted, errors="coerce")
    if not np.isfinite(number):
        return str(find_level(wanted, groups, where))
    if cut is None or isinstance(cut, str):  # fifths are named by their values, and so leave gaps
        numbers = values.mask(is_code(values, codebook)).to_numpy(float, na_value=np.nan)
        return labels.iloc[np.nanargmin(np.abs(numbers - number))]
    band = band_names(cut)[np.searchsorted(cut, number, side="right")]
    return str(find_level(band, groups, where))
