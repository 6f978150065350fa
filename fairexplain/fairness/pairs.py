"""Comparable pairs: a refused person beside the most similar approved one of the reference group.

This is situation testing (Luong, Ruggieri and Turini 2011). The pairs are examples to read, and no
test: any cut-off separates some neighbors, and their share can hide a plain disparity. Someone who
is referred is neither refused nor approved, and so is in no pair.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import without_codes
from fairexplain.datasets.schema import kind_of
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import references
from fairexplain.fairness.neighbors import Neighbors
from fairexplain.models.encoding import Encoder
from fairexplain.models.fair_metric import fair_metric

#: The most refused people matched in a group, so that the work grows no faster than the rows.
MOST_REFUSED = 3000
_MOST_FITTED = 3000
_PAIRS = ["attribute", "group", "refused", "approved", "distance", "comparable"]


@dataclass(frozen=True, eq=False)
class Matches:
    """Some refused people of one group. All but the distances are positions."""

    refused: np.ndarray
    #: The most similar approved person of the reference group.
    approved: np.ndarray
    distance: np.ndarray
    #: Whether no refused person of the reference group is as similar.
    comparable: np.ndarray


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
    """Match each other group's refused to the reference group's approved, by attribute."""
    columns = compared_columns(evidence)
    if not columns:
        return {}
    rows = without_codes(evidence.frame[columns], evidence.codebook)
    favored, is_refused = evidence.decided.decisions, evidence.decided.refused
    x, members, found = Encoder.fit(rows).transform(rows), evidence.members(), {}
    for attribute in evidence.sensitive:
        reference = references(evidence)[attribute]
        peers = members.get((attribute, reference), np.empty(0, dtype=int))
        if not favored[peers].any():
            continue
        points = x if evidence.legitimate else x @ _fair_metric(evidence, x, attribute)
        approved, refused = (
            Neighbors(points, peers[side[peers]]) for side in (favored, is_refused)
        )
        for key, own in members.items():
            some = own[is_refused[own]][:MOST_REFUSED]
            if key[0] == attribute and key[1] != reference and len(some):
                nearest, distance = approved.find_nearest(some)
                _, to_refused = refused.find_nearest(some)
                found[key] = Matches(some, nearest, distance, distance < to_refused)
    return found


@analysis
def pairs(evidence: Evidence) -> pd.DataFrame | None:
    """One row a refused person outside the reference group, the closest pairs first.

    ``comparable`` says that no refused person of the reference group is as similar.
    """
    if not (evidence.sensitive and compared_columns(evidence)):
        return None
    labels, rows = evidence.frame.index, []
    for (attribute, group), each in matches(evidence).items():
        people = labels[each.refused], labels[each.approved], each.distance, each.comparable
        rows += [(attribute, group, *pair) for pair in zip(*people, strict=True)]
    table = pd.DataFrame(rows, columns=_PAIRS).astype({"distance": float, "comparable": bool})
    return table.sort_values("distance", kind="stable", ignore_index=True)


def _fair_metric(evidence: Evidence, x: np.ndarray, attribute: str) -> np.ndarray:
    some = np.random.default_rng(evidence.seed).permutation(len(x))[:_MOST_FITTED]
    codes = evidence.groupings[attribute].codes[some]
    # The largest group's direction is the sum of the others'. More than a few would leave no space.
    told = np.argsort(-np.bincount(codes), kind="stable")[1 : 1 + min(4, x.shape[1] // 2)]
    return fair_metric(x[some], codes[:, None] == told, np.empty(0, dtype=int)).astype(x.dtype)
