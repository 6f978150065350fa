"""Comparable pairs: a refused person beside the most similar approved one of the reference group.

This is situation testing (Luong, Ruggieri and Turini 2011). Any cut-off separates some neighbors,
so each group's rate of such pairs stands beside that of the reference group itself.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import without_codes
from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import references
from fairexplain.metrics.inference import Moments, fisher_p, holm
from fairexplain.metrics.intervals import effective_size, wilson
from fairexplain.models.encoding import Encoder
from fairexplain.models.fair_metric import fair_metric

#: The most refused people matched in a group, so that the work grows no faster than the rows.
MOST_REFUSED = 3000
#: With fewer refused people, a group's share is too noisy to speak for the model.
FEW_REFUSED = 100
_MOST_FITTED = 3000
_CELLS_AT_ONCE = 4_000_000
_PAIRS = ["attribute", "group", "refused", "approved", "distance", "comparable"]
_RATES = ["attribute", "group", "refused", "examined", "rate", "reference_rate", "low", "high"]


@dataclass(frozen=True, eq=False)
class Matches:
    """Some refused people of one group. All but the distances are positions."""

    refused: np.ndarray
    #: The most similar approved person of the reference group, and the most similar of any.
    approved: np.ndarray
    nearest: np.ndarray
    distance: np.ndarray
    #: How many refused people the group has in all.
    count: int

    @property
    def comparable(self) -> np.ndarray:
        return self.approved == self.nearest


def compared_columns(evidence: Evidence) -> list[str]:
    """The columns by which people are similar: the legitimate ones, or else the other inputs.

    A column of names or ids tells everyone apart, and so is left out of those.
    """
    frame = evidence.frame
    usual = (name for name in evidence.inputs if name not in evidence.sensitive)
    return list(evidence.legitimate) or [
        name for name in usual if kind_of(frame[name]) == "numeric" or not frame[name].is_unique
    ]


@analysis
def matches(evidence: Evidence) -> dict[tuple[str, str], Matches]:
    """Match the refused to the reference group's approved, by attribute and group.

    The reference group's own refused people are matched too.
    """
    columns = compared_columns(evidence)
    if not columns:
        return {}
    rows = without_codes(evidence.frame[columns], evidence.codebook)
    favored = evidence.decided.decisions
    x, members, found = Encoder.fit(rows).transform(rows), evidence.members(), {}
    for attribute, reference in references(evidence).items():
        peers = members.get((attribute, reference), np.empty(0, dtype=int))
        if not favored[peers].any():
            continue
        points = x if evidence.legitimate else x @ _fair_metric(evidence, x, attribute)
        for key, own in members.items():
            if key[0] != attribute:
                continue
            refused = own[~favored[own]]
            if len(refused):
                some = refused[:MOST_REFUSED]
                approved, distance = _nearest(points, some, peers[favored[peers]])
                other, its_distance = _nearest(points, some, peers[~favored[peers]])
                nearest = np.where(distance < its_distance, approved, other)
                found[key] = Matches(some, approved, nearest, distance, len(refused))
    return found


@analysis
def pairs(evidence: Evidence) -> pd.DataFrame | None:
    """One row a refused person outside the reference group, the closest pairs first.

    ``comparable`` says that no refused person of the reference group is as similar.
    """
    if not compared_columns(evidence):
        return None
    labels, rows = evidence.frame.index, []
    for (attribute, group), each in matches(evidence).items():
        if group != references(evidence)[attribute]:
            people = labels[each.refused], labels[each.approved], each.distance, each.comparable
            rows += [(attribute, group, *pair) for pair in zip(*people, strict=True)]
    table = pd.DataFrame(rows, columns=_PAIRS).astype({"distance": float, "comparable": bool})
    return table.sort_values("distance", kind="stable", ignore_index=True)


@analysis
def pair_rates(evidence: Evidence) -> pd.DataFrame | None:
    """The share of each group's refused whose most similar reference person was approved.

    ``low`` and ``high`` bound its excess over the reference group's own share.
    """
    if not compared_columns(evidence):
        return None
    found, rows, p_values = matches(evidence), [], []
    for (attribute, group), each in found.items():
        within = found.get((attribute, references(evidence)[attribute]))
        if within is None or within is each:
            continue
        rate, base = (_share(one, evidence.decided.person_weights) for one in (each, within))
        sizes = each.count, len(each.refused)
        shares = float(rate.mean), float(base.mean)
        rows.append((attribute, group, *sizes, *shares, *_difference_interval(rate, base)))
        p_values.append(fisher_p(rate, base, "greater"))
    table = pd.DataFrame(rows, columns=_RATES).astype(dict.fromkeys(_RATES[4:], float))
    table.insert(6, "excess", table["rate"] - table["reference_rate"])
    return table.assign(p_value=holm(np.array(p_values)))


def _fair_metric(evidence: Evidence, x: np.ndarray, attribute: str) -> np.ndarray:
    some = np.random.default_rng(evidence.seed).permutation(len(x))[:_MOST_FITTED]
    codes = evidence.groupings[attribute].codes[some]
    # The largest group's direction is the sum of the others'. More than a few would leave no space.
    told = np.argsort(-np.bincount(codes), kind="stable")[1 : 1 + min(4, x.shape[1] // 2)]
    return fair_metric(x[some], codes[:, None] == told, np.empty(0, dtype=int)).astype(x.dtype)


def _nearest(
    points: np.ndarray, people: np.ndarray, among: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each of ``people``, the nearest other person ``among`` those, and how far that is."""
    if not len(among):
        return np.full(len(people), -1), np.full(len(people), np.inf)
    others, size, found = points[among].astype(float), max(1, _CELLS_AT_ONCE // len(among)), []
    halves, places = (others**2).sum(axis=1) / 2, pd.Index(among).get_indexer(people)
    for start in range(0, len(people), size):
        own = places[start : start + size]
        closeness = points[people[start : start + size]].astype(float) @ others.T
        closeness -= halves
        closeness[own >= 0, own[own >= 0]] = -np.inf
        found.append(among[closeness.argmax(axis=1)])
    nearest = np.concatenate(found)
    distance = np.linalg.norm(points[people] - points[nearest], axis=1).astype(float).round(5)
    return nearest, np.where(nearest == people, np.inf, distance)


def _share(found: Matches, weights: np.ndarray) -> Moments:
    """The share of the refused who have a comparable pair, with its effective sample size.

    People with the same nearest neighbor stand or fall together, and so count as one.
    """
    own = weights[found.refused]
    size = effective_size(np.bincount(np.unique(found.nearest, return_inverse=True)[1], own))
    return Moments(*map(np.array, (size, np.average(found.comparable, weights=own), np.nan)))


def _difference_interval(rate: Moments, base: Moments) -> tuple[float, float]:
    """Newcombe's 95% interval for the difference between two rates."""
    (low, high), (least, most) = (wilson(each.mean * each.size, each.size) for each in (rate, base))
    apart = rate.mean - base.mean
    below = np.hypot(rate.mean - low, most - base.mean)
    above = np.hypot(high - rate.mean, base.mean - least)
    return float(apart - below), float(apart + above)
