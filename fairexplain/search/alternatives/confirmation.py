"""A look at the test rows: a candidate's scores there, and how they differ from the champion's."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd

from fairexplain.fairness.paired import paired_differences
from fairexplain.metrics.metric import Sample
from fairexplain.search.alternatives.scoring import candidate_scores
from fairexplain.search.alternatives.spec import AboutChampion
from fairexplain.search.lockout import Part

_COMPARED = ("impact_ratio", "auc", "balanced_accuracy", "approval_rate")
_ENDS = {"difference": "difference", "low": "difference_low", "high": "difference_high"}
#: What a look records besides scores, such as ``auc_difference_low``.
DIFFERENCES = tuple(f"{name}_{end}" for name, end in product(_COMPARED, _ENDS.values()))
#: A look also records the tolerance and the recommendation, since those may move afterward.
RECORDED = (*DIFFERENCES, "tolerance", "was_recommended")


def look(champion: Sample, candidate: Sample, seed: int) -> dict[str, float]:
    paired = paired_differences(champion, candidate, seed)
    figures = paired.rename(index={"selection_rate": "approval_rate"}).loc[[*_COMPARED], [*_ENDS]]
    differences = zip(DIFFERENCES, figures.to_numpy().ravel().tolist(), strict=True)
    return candidate_scores(candidate) | dict(differences)


def confirmation(recorded: Mapping[str, Any]) -> pd.DataFrame:
    """Tabulate a look: each metric's two scores, their difference and its 95% interval."""
    table = pd.DataFrame(
        {
            column: [recorded[f"{name}_{end}"] for name in _COMPARED]
            for column, end in _ENDS.items()
        },
        pd.Index(_COMPARED, name="metric"),
    )
    table.insert(0, "candidate", [recorded[name] for name in _COMPARED])
    table.insert(0, "champion", table["candidate"] - table["difference"])
    return table


def confirmation_in_words(recorded: Mapping[str, Any], champion: AboutChampion) -> str:
    """Say whether a look confirms the gain, under the tolerance at the time of the look."""
    table, tolerance = confirmation(recorded), recorded["tolerance"]
    ratio, auc = table.loc["impact_ratio"], table.loc["auc"]
    gain = "The gain is confirmed" if _shows_gain(recorded) else "The gain is not confirmed"
    loss = "is ruled out" if auc["low"] >= -tolerance else "is not ruled out"
    if _shows_loss(recorded, champion):
        loss = "is shown"
    return (
        f"{gain}: on the test rows, the lowest impact ratio goes from {ratio['champion']:.2f} to "
        f"{ratio['candidate']:.2f}, by {_change(ratio)}. AUC changes by {_change(auc)}, so a "
        f"loss of more than {tolerance:g} {loss}. "
        f"{describe_change_in_lockouts(recorded, champion, 'test')}{champion.caution}"
    ).strip()


def is_confirmed(recorded: Mapping[str, Any], champion: AboutChampion) -> bool:
    """Whether a look shows a gain in the ratio, and no loss of AUC beyond the tolerance."""
    return _shows_gain(recorded) and not _shows_loss(recorded, champion)


def summarize_look(recorded: Mapping[str, Any], champion: AboutChampion) -> str:
    """Say in one sentence how a candidate fared on the test rows."""
    name, tolerance = f"candidate {recorded['candidate']}", recorded["tolerance"]
    if not _shows_gain(recorded):
        return f"The test rows do not confirm the gain of {name}."
    confirmed = f"The test rows confirm the gain of {name}"
    if _shows_loss(recorded, champion):
        return f"{confirmed}, but show that it loses more than {tolerance:g} of AUC."
    if recorded["auc_difference_low"] < -tolerance:
        return f"{confirmed}, but do not rule out that it loses more than {tolerance:g} of AUC."
    return f"{confirmed}."


def _shows_gain(recorded: Mapping[str, Any]) -> bool:
    return bool(recorded["impact_ratio_difference_low"] > 0)


def _shows_loss(recorded: Mapping[str, Any], champion: AboutChampion) -> bool:
    """A champion that may have been fitted on the test rows leads there unfairly."""
    is_beyond = recorded["auc_difference_high"] < -recorded["tolerance"]
    return bool(is_beyond) and champion.rows != "unknown"


def describe_change_in_lockouts(scores: Any, champion: AboutChampion, part: Part) -> str:
    """A candidate's ``locked_out`` beside the champion's, in sentences that end in a space."""
    if part not in champion.lockouts:
        return ""
    own, unsettled = champion.lockouts[part], int(scores["unsettled"])
    said = (
        f"It locks out up to {scores['locked_out']:.1%} of a group, against the champion's "
        f"{own.locked_out:.1%}. "
    )
    if unsettled or own.unsettled:
        said += (
            "Those for whom a way out was neither found nor ruled out count too: "
            f"{unsettled:,} under the candidate, and {own.unsettled:,} under the champion. "
        )
    return said


def _change(row: pd.Series) -> str:
    change, low, high = (f"{row[name]:+.3f}" for name in _ENDS)
    return f"{change} (95% interval {low} to {high})"
