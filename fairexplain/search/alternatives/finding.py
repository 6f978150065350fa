"""Which alternative to recommend, if any, and that answer in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.table import counted
from fairexplain.metrics.intervals import Z
from fairexplain.pareto import non_dominated
from fairexplain.search.alternatives.champion import Standing
from fairexplain.search.alternatives.levers import TILTED, dropped_by
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.trial import Trial

#: However many rows there are, a smaller gain in the impact ratio is no reason to change a model.
LEAST_GAIN = 0.01
_FOUR_FIFTHS = 0.8
_MOST_NAMED = 5


@dataclass(frozen=True)
class Finding:
    """The answer to whether there is a better model. It prints as ``words``."""

    #: ``None`` if the champion should stay.
    candidate: int | None
    tolerance: float
    #: What was found or not, and among what.
    words: str

    def __str__(self) -> str:
        return self.words


def rank_candidates(
    table: pd.DataFrame, trials: Sequence[Trial], champion: Standing, spec: AlternativesSpec
) -> pd.DataFrame:
    """The candidates with their levers and their place. The knee is the recommended one."""
    params = [trials[number].params for number in table["trial"]]
    table = table.assign(
        by_construction=True,
        reads_sensitive=False,
        trained_with_sensitive=table["model"] == TILTED,
        dropped=pd.Series([tuple(dropped_by(p, spec.droppable)) for p in params], dtype=object),
        strongest_proxy=[max(map(spec.strengths.__getitem__, spec.columns_of(p))) for p in params],
        within_tolerance=_is_within(table, champion, spec.tolerance),
        excluded=False,
        on_front=non_dominated(table[spec.axes], maximize=True),
        on_model_front=False,
    )
    for _, own in table.groupby("model"):
        table.loc[own.index, "on_model_front"] = non_dominated(own[spec.axes], maximize=True)
    is_best = table["candidate"] == _best(table, champion, spec.tolerance)
    return table.assign(knee=is_best, model_knee=is_best)


def finding(table: pd.DataFrame, champion: Standing, spec: AlternativesSpec) -> Finding:
    """Find the candidate to recommend, and put that in words. ``table`` is ranked already."""
    number = _best(table, champion, spec.tolerance)
    said = _none(table, champion, spec) if number is None else _found(table.loc[number], champion)
    sentences = [said, _left_out(champion), _searched(table, spec), spec.champion.caution]
    return Finding(number, spec.tolerance, " ".join(filter(None, sentences)))


def _is_within(table: pd.DataFrame, champion: Standing, tolerance: float) -> pd.Series:
    return table["auc"] >= champion.scores["auc"] - tolerance


def _gaining(table: pd.DataFrame, champion: Standing) -> pd.DataFrame:
    """The candidates that raise the impact ratio by more than luck on these rows could."""
    least = champion.scores["impact_ratio"] + max(champion.scores["impact_ratio_error"], LEAST_GAIN)
    return table[table["impact_ratio"] > least]


def _best(table: pd.DataFrame, champion: Standing, tolerance: float) -> int | None:
    """The highest ratio within the tolerance.

    A tilt can close even the gap that is only noise. So an untilted candidate whose ratio cannot be
    told from 1 comes first, and of several such, the one that reads the weakest proxies.
    """
    better = _gaining(table[_is_within(table, champion, tolerance)], champion)
    if better.empty or not champion.is_disparate:
        return None
    is_level = better["impact_ratio"] + Z * better["impact_ratio_error"] >= 1
    plain = better[is_level & ~better["trained_with_sensitive"]]
    if len(plain):
        strengths = plain["strongest_proxy"].round(1)
        better = plain[strengths == strengths.min()]
    return int(better.nlargest(1, ["impact_ratio", "auc"])["candidate"].iloc[0])


def _found(row: pd.Series, champion: Standing) -> str:
    tilted = "It is tilted, so a sensitive attribute was used in its training. "
    return (
        f"Candidate {row['candidate']} raises the lowest impact ratio from "
        f"{champion.scores['impact_ratio']:.2f} to {row['impact_ratio']:.2f} at the same approval "
        f"rate, with an AUC of {row['auc']:.3f} against the champion's "
        f"{champion.scores['auc']:.3f}. {tilted if row['trained_with_sensitive'] else ''}"
        "Validation rows flatter whatever is picked on them: confirm it on the test rows."
    )


def _none(table: pd.DataFrame, champion: Standing, spec: AlternativesSpec) -> str:
    ratio = champion.scores["impact_ratio"]
    if not champion.is_disparate:
        least = max(ratio - Z * champion.scores["impact_ratio_error"], 0)
        doubt = ", so the rows are too few to rule a disparity out" if least < _FOUR_FIFTHS else ""
        return (
            "Keep the champion: the groups' approval rates differ by no more than chance could "
            f"give. On the validation rows its lowest impact ratio is {ratio:.2f}, and may be as "
            f"low as {least:.2f}{doubt}."
        )
    said = (
        f"No alternative was found that clearly raises the lowest impact ratio of {ratio:.2f} on "
        f"the validation rows for at most {spec.tolerance:g} of AUC, so the champion stands."
    )
    gaining = _gaining(table, champion)
    if gaining.empty:
        return said
    row = gaining.loc[gaining["auc"].idxmax()]
    return (
        f"{said} The cheapest clear gain is candidate {row['candidate']}, which reaches "
        f"{row['impact_ratio']:.2f} for {champion.scores['auc'] - row['auc']:.3f} of AUC."
    )


def _left_out(champion: Standing) -> str:
    if not champion.left_out:
        return ""
    named = [
        f"{group} in {attribute}"
        + ("" if pd.isna(ratio) else f" (the champion's ratio is {ratio:.2f} on all but test rows)")
        for (attribute, group), ratio in champion.left_out.items()
    ]
    rest = f"; and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
    return (
        f"This leaves out the groups with under {SMALL_GROUP} validation rows: "
        f"{'; '.join(named[:_MOST_NAMED])}{rest}."
    )


def _searched(table: pd.DataFrame, spec: AlternativesSpec) -> str:
    """What was really fitted, which a short search makes less than what it might have been."""
    fits = table.drop_duplicates("trial")
    tilted = f", and {fits['trained_with_sensitive'].sum()} were tilted"
    return (
        f"The search compared {counted(len(table), 'candidate')} from {counted(len(fits), 'fit')} "
        f"of LightGBM: {fits['dropped'].map(bool).sum()} dropped columns"
        f"{tilted if TILTED in spec.models else ', and tilting was off'}. A longer search may find "
        "a better one."
    )
