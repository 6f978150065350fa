"""Which alternative to recommend, if any, and that answer in words."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.table import counted
from fairexplain.metrics.intervals import Z
from fairexplain.pareto import ROUNDING, non_dominated
from fairexplain.search.alternatives.champion import Standing
from fairexplain.search.alternatives.confirmation import (
    describe_change_in_lockouts,
    is_confirmed,
    summarize_look,
)
from fairexplain.search.alternatives.levers import TILTED, dropped_by
from fairexplain.search.alternatives.scoring import OF_VARIANTS
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.trial import Trial

#: However many rows there are, a smaller gain in the impact ratio is no reason to change a model.
LEAST_GAIN = 0.01
#: With fewer fits than this, that no alternative was found says too little.
LEAST_FITS = 20
_FOUR_FIFTHS = 0.8
_MOST_NAMED = 5
_UNTESTED = "Validation rows flatter whatever is picked on them: confirm it on the test rows."
#: Each proof costs work, so a search gives up after this many candidates that have none.
_MOST_UNPROVED = 5

#: Given a candidate's row, whether it is proved to keep the search's directions.
Prover = Callable[[pd.Series], bool]


@dataclass(frozen=True)
class Finding:
    """The answer to whether there is a better model. It prints as ``words``."""

    #: Only "none found" says that the champion stands.
    status: Literal["found", "none found", "inconclusive"]
    #: The recommended one, if any.
    candidate: int | None
    tolerance: float
    #: What was found or not.
    summary: str
    #: What that would mislead without, if anything.
    caution: str
    #: What was searched, and what else came of it.
    details: str
    #: Whether the test rows bear the candidate out, or ``None`` until it has been chosen.
    confirmed: bool | None = None

    @property
    def words(self) -> str:
        """The summary, the caution and the details."""
        return _joined(self.summary, self.caution, self.details)

    def __str__(self) -> str:
        return self.words


def rank_candidates(
    table: pd.DataFrame,
    trials: Sequence[Trial],
    champion: Standing,
    spec: AlternativesSpec,
    prove: Prover,
) -> pd.DataFrame:
    """The candidates with their levers and their place. The knee is the recommended one."""
    params = [trials[number].params for number in table["trial"]]
    reads_sensitive = bool(spec.champion.read_by_knockouts)
    if reads_sensitive:
        table = table.assign(**dict.fromkeys(table.columns.intersection(OF_VARIANTS), math.nan))
    table = table.assign(
        by_construction=not reads_sensitive,
        reads_sensitive=reads_sensitive,
        trained_with_sensitive=table["model"] == TILTED,
        dropped=pd.Series([tuple(dropped_by(p, spec.droppable)) for p in params], dtype=object),
        strongest_proxy=[max(map(spec.strengths.__getitem__, spec.columns_of(p))) for p in params],
        within_tolerance=_is_within(table, champion, spec.tolerance),
        excluded=spec.locks_out_too_many(table),
        on_front=non_dominated(table[spec.axes], maximize=True),
        on_model_front=False,
    )
    for _, own in table.groupby("model"):
        table.loc[own.index, "on_model_front"] = non_dominated(own[spec.axes], maximize=True)
    is_best = table["candidate"] == _best_proved(table, champion, spec, prove)[0]
    return table.assign(knee=is_best, model_knee=is_best)


def finding(
    table: pd.DataFrame,
    champion: Standing,
    spec: AlternativesSpec,
    prove: Prover,
    looks: Sequence[Mapping[str, Any]],
    label: Callable[[str], str],
    *,
    is_finished: bool,
) -> Finding:
    """Find the candidate to recommend, and put that in words.

    ``table`` is ranked already, ``looks`` are those at the test rows, and ``label`` names a column.
    """
    about = [_over_limit(table, champion, spec), _searched(table, spec)]
    caution = _joined(_left_out(champion, label), spec.champion.caution)
    number, unproved = _best_proved(table, champion, spec, prove)
    if unproved:
        about.insert(0, _passed_over(unproved))
    if number is not None:
        first = {look["candidate"]: look for look in reversed(looks)}  # later ones knew the result
        tested = summarize_look(first[number], spec.champion) if number in first else _UNTESTED
        chosen = summarize_look(first[looks[-1]["candidate"]], spec.champion) if looks else ""
        said = _joined(_found(table.loc[number], champion, spec), tested, chosen)
        confirmed = is_confirmed(first[number], spec.champion) if number in first else None
        lockouts = describe_change_in_lockouts(table.loc[number], spec.champion, "validation")
        details = _joined(lockouts.strip(), *about)
        return Finding("found", number, spec.tolerance, said, caution, details, confirmed)
    cheapest = "" if unproved else _cheapest(table[~table["excluded"]], champion)
    details, doubts = _joined(cheapest, *about), _doubts(table, champion, spec, is_finished)
    if unproved:
        doubts.append(("the best candidates are not proved to keep the directions", ""))
    if doubts:
        causes, remedies = zip(*doubts, strict=True)
        said = f"The search is inconclusive, since {', and '.join(causes)}."
        said = _joined(said, _none(champion, spec, stands=False), *remedies)
        return Finding("inconclusive", None, spec.tolerance, said, caution, details)
    said = _none(champion, spec, stands=True)
    return Finding("none found", None, spec.tolerance, said, caution, details)


def _joined(*sentences: str) -> str:
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _doubts(
    table: pd.DataFrame, champion: Standing, spec: AlternativesSpec, is_finished: bool
) -> list[tuple[str, str]]:
    """Each reason why finding nothing does not show that the champion stands, with its remedy."""
    doubts, fits = [], table["trial"].nunique()
    if spec.champion.rows == "unknown":
        remedy = (
            "Give a holdout or, if the champion never saw these rows, say so. Then search again."
        )
        doubts.append(("the comparison may favor the champion", remedy))
    if not is_finished:
        doubts.append(("it has not run to its end", ""))
    elif fits < LEAST_FITS:
        cause = f"it has {counted(fits, 'fit')}, and needs {LEAST_FITS} to judge"
        doubts.append((cause, "Search longer."))
    if not champion.is_disparate and champion.least_ratio < _FOUR_FIFTHS:
        doubts.append(("the rows are too few to rule a disparity out", "Search with more rows."))
    if any(ratio < _FOUR_FIFTHS for ratio in champion.left_out.values()):
        cause = "a group with a low ratio is too small to compare"
        doubts.append((cause, "Search with more rows."))
    return doubts


def _is_within(table: pd.DataFrame, champion: Standing, tolerance: float) -> pd.Series:
    return table["auc"] >= champion.scores["auc"] - tolerance - ROUNDING


def _gaining(table: pd.DataFrame, champion: Standing) -> pd.DataFrame:
    """The candidates that raise the impact ratio by more than luck on these rows could."""
    least = champion.scores["impact_ratio"] + max(champion.scores["impact_ratio_error"], LEAST_GAIN)
    return table[table["impact_ratio"] > least + ROUNDING]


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


def _best_proved(
    table: pd.DataFrame, champion: Standing, spec: AlternativesSpec, prove: Prover
) -> tuple[int | None, list[int]]:
    """The best candidate that is proved to keep any directions, and the better ones that are not.

    That it was fitted under constraints is no evidence.
    """
    table, unproved = table[~table["excluded"]], list[int]()
    while len(unproved) < _MOST_UNPROVED:
        number = _best(table[~table["candidate"].isin(unproved)], champion, spec.tolerance)
        if number is None or not spec.monotone or prove(table.loc[number]):
            return number, unproved
        unproved.append(number)
    return None, unproved


def _over_limit(table: pd.DataFrame, champion: Standing, spec: AlternativesSpec) -> str:
    """What the limit on who is locked out rules out, if there is one."""
    if spec.max_locked_out == 1:
        return ""
    count = int(table["excluded"].sum())
    said = (
        f"A candidate may lock out at most {spec.max_locked_out:.1%} of a group, which rules out "
        f"{count} of {len(table)}."
    )
    best = _best(table, champion, spec.tolerance)
    if best is None or not table.at[best, "excluded"]:
        return said
    return (
        f"{said} One is candidate {best}, which reaches a ratio of "
        f"{table.at[best, 'impact_ratio']:.2f} and locks out {table.at[best, 'locked_out']:.1%}."
    )


def _passed_over(unproved: Sequence[int]) -> str:
    return (
        f"That passes over {counted(len(unproved), 'candidate')} with no proof of keeping the "
        f"directions: {', '.join(map(str, unproved))}."
    )


def _found(row: pd.Series, champion: Standing, spec: AlternativesSpec) -> str:
    proved = "Its score is proved to keep every stated direction. " if spec.monotone else ""
    tilted = "It is tilted, so a sensitive attribute was used in its training. "
    return (
        f"Candidate {row['candidate']} raises the lowest impact ratio from "
        f"{champion.scores['impact_ratio']:.2f} to {row['impact_ratio']:.2f} at the same approval "
        f"rate, with an AUC of {row['auc']:.3f} against the champion's "
        f"{champion.scores['auc']:.3f}. {tilted if row['trained_with_sensitive'] else ''}{proved}"
    ).strip()


def _none(champion: Standing, spec: AlternativesSpec, *, stands: bool) -> str:
    ratio = champion.scores["impact_ratio"]
    if champion.is_disparate:
        return (
            f"No alternative was found that clearly raises the lowest impact ratio of {ratio:.2f} "
            f"on the validation rows for at most {spec.tolerance:g} of AUC"
            f"{'' if spec.max_locked_out == 1 else ' and within the limit on who is locked out'}"
            f"{', so the champion stands' if stands else ''}."
        )
    return (
        f"Keep the champion{'' if stands else ' for now'}: the groups' approval rates differ by no "
        f"more than chance could give. Its lowest impact ratio is {ratio:.2f} on the validation "
        f"rows, and all but the test rows allow one as low as {champion.least_ratio:.2f}."
    )


def _cheapest(table: pd.DataFrame, champion: Standing) -> str:
    gaining = _gaining(table, champion)
    if gaining.empty or not champion.is_disparate:
        return ""
    row = gaining.nlargest(1, ["auc", "impact_ratio"]).iloc[0]
    return (
        f"The cheapest clear gain is candidate {row['candidate']}, which reaches "
        f"{row['impact_ratio']:.2f} for {champion.scores['auc'] - row['auc']:.3f} of AUC."
    )


def _left_out(champion: Standing, label: Callable[[str], str]) -> str:
    if not champion.left_out:
        return ""
    named = [
        f'"{group}" in {label(attribute)}'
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
    tilted = f", and {fits['trained_with_sensitive'].sum()} used tilting"
    confined = f" All were fitted to keep {counted(len(spec.monotone), 'stated direction')}."
    return (
        f"The search compared {counted(len(table), 'candidate')} from {counted(len(fits), 'fit')} "
        f"of LightGBM. Of the fits, {fits['dropped'].map(bool).sum()} left columns out"
        f"{tilted if TILTED in spec.models else ', and tilting was off'}."
        f"{confined if spec.monotone else ''}"
    )
