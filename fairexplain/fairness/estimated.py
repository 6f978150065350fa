"""What every result says of its estimated attributes: how they are measured, and what cannot be."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import pandas as pd

from fairexplain.datasets.codebook import Codebook

_ASSUMPTION = "are calibrated, and tell nothing about a decision beyond the group"
#: Follows a sentence with an estimated figure.
ASSUMES = f"That assumes that the probabilities {_ASSUMPTION}."

#: The parts of an audit that have no figure for an estimated attribute, each with the reason.
_PARTS = {
    "adjusted": ("The gap after controls is", "it needs each person's own group"),
    "intersections": ("Intersections are", "its probabilities need not be calibrated within them"),
    "consistency": ("Consistency is", "nobody has a value of it to change"),
    "influence": ("Proofs over other values are", "nobody has a value of it to change"),
    "pairs": ("Comparable pairs are", "they need each person's own group"),
    "proxies": ("Proxies are", "they are found by predicting each person's own group"),
    "calibration": ("Calibration and AUC by group are", "they need each person's own group"),
    "drivers": ("Drivers are", "they would blame whatever goes with a name or an address"),
    "dependence": ("Partial dependence is", "it needs people who are known to be in each group"),
}


def method_in_words(attributes: Iterable[str], codebook: Codebook) -> str:
    """How the figures of these estimated attributes are made, and on what assumption."""
    return (
        f"By {_labels(attributes, codebook)}, each figure is from a regression on people's "
        f"probabilities. It assumes that those {_ASSUMPTION}. Each interval also spans the "
        "estimate that weights by them, which understates a gap."
    )


def why_not_applicable(part: str, attributes: Iterable[str], codebook: Codebook) -> str:
    """Why a part leaves out these estimated attributes."""
    subject, reason = _PARTS[part]
    return f"{subject} not applicable to {_labels(attributes, codebook)}: {reason}."


def with_estimated(table: pd.DataFrame, estimated: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A table of known groups, followed by each estimated attribute's. A column tells which."""
    if not estimated:
        return table
    parts = [table.assign(estimated=False)] if len(table) else []
    parts += [each.assign(attribute=name, estimated=True) for name, each in estimated.items()]
    whole = pd.concat(parts, ignore_index=True)
    return whole.reindex(columns=[*dict.fromkeys(["attribute", *table, *whole])])


def _labels(attributes: Iterable[str], codebook: Codebook) -> str:
    return " and ".join(map(codebook.label, attributes))
