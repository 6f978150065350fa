"""Reconciliation: the model's scores, set against those that its owner recorded in the table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from fairexplain.datasets.arrays import floats_of
from fairexplain.datasets.codebook import Codebook, spelling
from fairexplain.datasets.schema import Labels, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import Model
from fairexplain.models.decision import score_name
from fairexplain.recourse.sentences import joined

#: Boosters add in 32-bit floats, so the same model differs by this share from machine to machine.
_ARITHMETIC = 2e-6
_MOST_DIGITS = 7
#: A condition is named if it correlates this well with being one of the rows that differ.
_LEAST_CORRELATION = 0.3
_MOST_CONDITIONS = 3
#: Where more than this share differs, that tells nothing, and the largest differences are placed.
_NEARLY_ALL = 0.8
_SAME_ORDER = 0.999
_OTHER_SCALE = (
    "Both put people in the same order, so the recorded ones are on another scale, such as points, "
    "or were calibrated afterwards. Hand in the model with that last step, or name a column of its "
    "own scores."
)


@dataclass(frozen=True, eq=False)
class Scale:
    """One way to write a model's scores down, such as its chance of default in percent."""

    words: str
    scores: np.ndarray
    #: A column that is rounded more coarsely than this would agree with any model.
    coarsest: float = np.inf
    is_probability: bool = False


@dataclass(frozen=True, eq=False)
class Reconciliation:
    """The rows that have a recorded score, and the scale on which the model comes closest."""

    column: str
    rows: pd.DataFrame
    recorded: np.ndarray
    scale: Scale
    differs: np.ndarray

    @property
    def is_reproduced(self) -> bool:
        return not self.differs.any()

    def differences_in_words(self, inputs: list[str]) -> str:
        """How many rows differ, by how much, and on which values of the ``inputs`` they gather."""
        gaps = np.abs(self.scale.scores - self.recorded)
        worst = int(np.argmax(np.where(self.differs, gaps, -1)))
        return (
            f"The model does not reproduce the recorded scores in {self.column!r}: "
            f"{self.differs.sum():,} of {len(self.rows):,} differ. At worst it gives "
            f"{self.scale.scores[worst]:.7g} as {self.scale.words}, where "
            f"{self.recorded[worst]:.7g} is recorded. {self._cause(gaps, inputs)}"
        )

    def _cause(self, gaps: np.ndarray, inputs: list[str]) -> str:
        marked, opening = self.differs, "The rows that differ gather"
        if self.differs.mean() > _NEARLY_ALL:
            if self.scale.is_probability:
                ours, theirs = map(_log_odds, (self.scale.scores, self.recorded))
                low, shift, high = np.quantile(theirs - ours, [0.1, 0.5, 0.9])
                if high - low < abs(shift) / 10:
                    return (
                        f"They all lie about {shift:+.3g} away in log-odds, as when a model was "
                        "fitted from a starting score that its file does not hold."
                    )
                gaps = np.abs(theirs - ours)
            if rank_agreement(self.scale.scores, self.recorded) > _SAME_ORDER:
                return _OTHER_SCALE
            marked, opening = gaps > np.median(gaps), "The larger half of the differences gathers"
        else:  # a mark in place of a score shows in the column itself
            inputs = [*inputs, self.column]
        places = _gathering_places(self.rows[inputs], marked)
        if not places:
            return "They gather on no value of any column, so this may be another fit of the model."
        return f"{opening} where {joined(places)}."


def reconcile(column: pd.Series, rows: pd.DataFrame, scales: list[Scale]) -> Reconciliation:
    """Compare a column of recorded scores, with none missing, with each of the model's scales."""
    if kind_of(column) != "numeric":
        raise FairexplainError(
            f"Recorded scores are numbers, and {column.name!r} holds "
            f"{listing(levels_in(column), 3)}. Choose the column with the model's scores."
        )
    recorded = floats_of(column.array)
    steps = _precision(recorded)
    tried = [
        Reconciliation(column.name, rows, recorded, scale, _differs(scale, recorded, steps))
        for scale in scales
    ]
    reproduced = [each for each in tried if each.is_reproduced]
    if reproduced:
        return reproduced[0]
    return min(tried, key=lambda each: np.median(np.abs(each.scale.scores - recorded)))


def scales_for(
    model: Model, rows: pd.DataFrame, outcome: str | None, codebook: Codebook
) -> list[Scale]:
    """The ways in which an owner may have recorded this model's scores, the plainest first."""
    if model.classes_ is None or not model.has_proba:
        numbers = model.predict(rows) if model.rule is None else model.scores(rows)
        if numbers.dtype.kind not in "fiub":
            raise FairexplainError(
                "This model gives decisions and no scores, so it cannot reproduce recorded ones."
            )
        return list(_in_each_unit(Scale("its score", numbers.astype(float))))
    classes, table = model.classes_.tolist(), model.predict_proba(rows).astype(float)
    chances: dict[Labels | None, np.ndarray] = dict(zip(classes, table.T, strict=True))
    if model.rule is not None and model.rule.score_of is None:  # a function names no class
        chances = {None: table[:, 1]}
    elif model.rule is not None and isinstance(model.rule.score_of, tuple):
        chances[model.rule.score_of] = model.scores(rows)
    scales: list[Scale] = []
    for labels, chance in chances.items():
        words = score_name(labels, outcome, codebook)
        scales += _in_each_unit(Scale(words, chance, coarsest=0.1, is_probability=True))
        with np.errstate(divide="ignore"):
            scales.append(Scale(f"the log-odds of {words}", logit(chance)))
    return scales


def _in_each_unit(scale: Scale) -> Iterator[Scale]:
    yield scale
    if ((scale.scores >= 0) & (scale.scores <= 1)).all():
        for unit, whole in (("percent", 100), ("thousandths", 1000), ("basis points", 10_000)):
            yield Scale(f"{scale.words}, in {unit}", whole * scale.scores, coarsest=1)


def rank_agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The size of Spearman's correlation, over the rows that have both. NaN if one is constant."""
    return abs(pd.DataFrame(np.column_stack([first, second])).corr("spearman").iloc[0, 1])


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return logit(np.clip(chances, 1e-4, 1 - 1e-4))


def _differs(scale: Scale, recorded: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Which rows lie beyond the last recorded digit, whether that was rounded or cut off."""
    steps = np.minimum(steps, scale.coarsest)
    noise = _ARITHMETIC * np.maximum(np.abs(recorded), np.median(np.abs(recorded)))
    beyond = (scale.scores - recorded) * np.where(recorded < 0, -1, 1)
    if_rounded = np.abs(beyond) <= steps / 2 + noise
    if_cut_off = (beyond >= -noise) & (beyond <= steps + noise)
    return ~max(if_rounded, if_cut_off, key=np.sum)


def _precision(numbers: np.ndarray) -> np.ndarray:
    """What one unit of each number's last digit is worth.

    A column is written with a fixed count either of decimals or of significant digits.
    """
    with np.errstate(divide="ignore"):
        first_digit = np.floor(np.log10(np.abs(numbers)) + _ARITHMETIC)
    first_digit[~np.isfinite(first_digit)] = -np.inf
    precision = np.zeros(len(numbers))
    for first in (np.full(len(numbers), max(first_digit.max(), 0)), first_digit):
        for digits in range(1, _MOST_DIGITS + 1):
            steps = 10.0 ** (first - digits + 1)
            if _are_multiples(numbers[steps > 0], steps[steps > 0]):
                precision = np.maximum(precision, steps)
                break
    return np.minimum(precision, 1)


def _are_multiples(numbers: np.ndarray, steps: np.ndarray) -> bool:
    """Whether they are, up to the error of holding them in 32 bits."""
    counts = numbers / steps
    return bool(np.allclose(counts, counts.round(), rtol=np.finfo(np.float32).eps, atol=0))


def _gathering_places(rows: pd.DataFrame, marked: np.ndarray) -> list[str]:
    """The conditions, one a column, that best tell the marked rows from the others."""
    found = []
    for name, column in rows.items():
        conditions = dict(_conditions(column, marked))
        fits = {words: _correlation(holds, marked) for words, holds in conditions.items()}
        best = max(fits, key=fits.__getitem__)
        if fits[best] >= _LEAST_CORRELATION:
            holds = conditions[best]
            counts = (
                f"{marked[holds].sum():,} of {holds.sum():,} such rows, against "
                f"{marked[~holds].sum():,} of the other {(~holds).sum():,}"
            )
            found.append((fits[best], f"{name!r} is {best} ({counts})"))
    found.sort(reverse=True)
    return [words for fit, words in found[:_MOST_CONDITIONS] if fit > found[0][0] * 0.7]


def _conditions(column: pd.Series, marked: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Conditions on one column, each in words and as a mask. Of equal ones, the first is named."""
    yield "missing", column.isna().to_numpy()
    by_value = pd.Series(marked).groupby(column.reset_index(drop=True), observed=True, sort=False)
    shares = by_value.agg(["sum", "mean"])
    likely = shares[shares["mean"] > marked.mean()].nlargest(5, "sum").index.tolist()
    for count in range(1, len(likely) + 1):
        names = (repr(each) if isinstance(each, str) else spelling(each) for each in likely[:count])
        yield " or ".join(names), column.isin(likely[:count]).to_numpy()
    if kind_of(column) == "numeric" and column.notna().any():
        numbers = floats_of(column.array)
        cuts = np.nanquantile(numbers, np.linspace(0.02, 0.98, 49), method="nearest")
        for cut in np.unique(cuts).tolist():
            yield f"at most {cut:.7g}", numbers <= cut
            yield f"at least {cut:.7g}", numbers >= cut


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """The phi coefficient of two masks, and 0 where either is constant."""
    spread = first.std() * second.std()
    return ((first & second).mean() - first.mean() * second.mean()) / spread if spread else 0.0
