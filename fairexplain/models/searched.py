"""A model found by a search: one fit, and a decision rule that needs no refit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.one_hot import OneHotSets
from fairexplain.datasets.schema import Level
from fairexplain.datasets.variants import Variants
from fairexplain.models.base import Model, require_features, spelled
from fairexplain.models.decision import DecisionRule, complement
from fairexplain.models.encoding import Encoder
from fairexplain.models.scorers import additive_score, gives_log_odds, is_plain_booster, parted

#: Up to this many rows, the calls to a booster's trees cost more than the rows do.
_FEW_ROWS = 1024
_CELLS_AT_ONCE = 4_000_000
_UNVARIED = np.empty(0, dtype=int), np.empty((1, 0))


@dataclass(frozen=True)
class OperatingPoint:
    """What makes a candidate of a fit: a blend, and a threshold on the favorable probability.

    blended = (1 - blend) * own score + blend * the score averaged over all variants
    """

    threshold: float = 0.5
    blend: float = 0.0

    def approves(self, probability: np.ndarray) -> np.ndarray:
        return DecisionRule(self.threshold).approves(probability)


@dataclass(frozen=True, eq=False)
class VariedScores:
    """People's additive scores as they are, and under every variant."""

    own: np.ndarray
    #: One column a variant.
    varied: np.ndarray
    average: np.ndarray
    log_odds: bool

    def blended(self, blend: float) -> np.ndarray:
        return (1 - blend) * self.own + blend * self.average

    def probability(self, blend: float) -> np.ndarray:
        return self._link(self.blended(blend))

    def varied_probability(self, blend: float) -> np.ndarray:
        return self._link((1 - blend) * self.varied + blend * self.average[:, None])

    def _link(self, score: np.ndarray) -> np.ndarray:
        return expit(score) if self.log_odds else score


@lru_cache(maxsize=32)
def encoded_variants(encoder: Encoder, variants: Variants) -> np.ndarray:
    return encoder.only(variants.columns).transform(pd.DataFrame(variants.combinations))


def _scores(
    scorer: Any, x: np.ndarray, inputs: np.ndarray, codes: np.ndarray, compiled: bool
) -> np.ndarray:
    """One row for each of ``x``, and one column for each row of ``codes`` put in its ``inputs``."""
    if compiled:
        from fairexplain.models.compiled import booster_scores  # numba is slow to import

        return booster_scores(scorer, x, inputs, codes)
    if not len(inputs):
        return additive_score(scorer, x)[:, None]
    # A call to a forest costs as much as a thousand rows, so small batches are stacked.
    columns, together = [], max(1, _CELLS_AT_ONCE // max(1, x.size))
    for start in range(0, len(codes), together):
        some = codes[start : start + together]
        stacked = np.tile(x, (len(some), 1))
        stacked[:, inputs] = np.repeat(some, len(x), axis=0)
        columns.append(additive_score(scorer, stacked).reshape(len(some), -1))
    return np.concatenate(columns).T


class VariedRows:
    """Rows encoded once, so that any scorer can score them under every variant."""

    def __init__(self, frame: pd.DataFrame, encoder: Encoder, variants: Variants) -> None:
        self._x = encoder.transform(frame)
        self._weights = variants.weights
        self._own = variants.own(frame)
        self._affected = variants.affected(frame)
        self._outputs = encoder.outputs(variants.columns)
        self._codes = encoded_variants(encoder, variants)
        # People who differ only in the varied columns have the same variants: score them once.
        rest = self._x[self._affected]
        rest[:, self._outputs] = 0
        whole_rows = rest.view(f"V{rest.shape[1] * rest.itemsize}")[:, 0]
        _, first, self._twin = np.unique(whole_rows, return_index=True, return_inverse=True)
        self._distinct = rest[first]

    def score(self, scorer: Any, *, compiled: bool = False) -> VariedScores:
        own = np.empty(len(self._x))
        listed = self._own >= 0
        if not listed.all():
            own[~listed] = _scores(scorer, self._x[~listed], *_UNVARIED, compiled)[:, 0]
        varied = np.repeat(own[:, None], len(self._weights), axis=1)
        varied[self._affected] = self._score_distinct(scorer, compiled)[self._twin]
        own[listed] = varied[listed, self._own[listed]]
        # Summed column by column, so that a row's average does not depend on its batch.
        total = sum(weight * varied[:, k] for k, weight in enumerate(self._weights))
        average = np.where(self._affected, total, own)
        return VariedScores(own, varied, average, gives_log_odds(scorer))

    def _score_distinct(self, scorer: Any, compiled: bool) -> np.ndarray:
        fixed, varying = parted(scorer, frozenset(self._outputs.tolist()))
        scores = _scores(varying, self._distinct, self._outputs, self._codes, compiled)
        if fixed is None:
            return scores
        return scores + _scores(fixed, self._distinct, *_UNVARIED, compiled)


class SearchedModel(Model):
    """A candidate of a study, ready to decide on raw rows."""

    rule: DecisionRule
    favorable: Level
    classes_: np.ndarray
    feature_names_in_: np.ndarray
    input_names: list[Any]
    #: The one-hot sets that it was fitted on as single variables.
    one_hot: Mapping[str, Sequence[str]] = MappingProxyType({})

    def __init__(
        self,
        encoder: Encoder,
        scorer: Any,
        variants: Variants,
        outcome: Outcome,
        point: OperatingPoint,
        one_hot: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.one_hot = dict(one_hot or {})
        self.encoder = encoder
        self.scorer = scorer
        self.variants = variants
        self.outcome = outcome
        self.rule = DecisionRule(point.threshold, "above", outcome.favorable)
        self.blend = point.blend
        self.favorable = outcome.favorable
        self.input_names = encoder.features
        self.feature_names_in_ = np.array(OneHotSets.of(self.one_hot).columns(self._read), object)
        labels = pd.Categorical([outcome.other, outcome.favorable])
        self.classes_ = labels.categories.to_numpy()
        self._wanted = int(labels.codes[1])

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "threshold" in state:  # a user's pickle from a release that had no rule
            state["rule"] = DecisionRule(state.pop("threshold"), "above", state["favorable"])
        vars(self).update(state)

    @property
    def point(self) -> OperatingPoint:
        return OperatingPoint(self.rule.threshold, self.blend)

    def at(self, point: OperatingPoint) -> SearchedModel:
        """Another candidate of the same fit."""
        fit = self.encoder, self.scorer, self.variants, self.outcome
        return SearchedModel(*fit, point, self.one_hot)

    def score_variants(self, frame: pd.DataFrame) -> VariedScores:
        """The fit's scores for these rows, from which those of any blend follow."""
        rows = self.inputs(frame)
        varied = VariedRows(rows, self.encoder, self.variants)
        return varied.score(self.scorer, compiled=self._is_quicker_compiled(rows))

    @property
    def reads_sensitive(self) -> bool:
        """Whether a person's own sensitive values can move their decision."""
        return self.blend < 1 and not self.variants.swap

    @property
    def _read(self) -> list[str]:
        """A full blend tries every variant in place of the person's own values."""
        unread = self.variants.columns if self.blend == 1 and not self.variants.swap else ()
        return [name for name in self.encoder.features if name not in unread]

    def inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows with every column that the encoder needs: any value does for one not read."""
        rows = OneHotSets.of(self.one_hot).collapsed(require_features(frame, ()))
        if absent := [name for name in self.encoder.features if name not in rows]:
            rows = rows.rename(
                columns=dict(zip(spelled(absent, rows.columns), absent, strict=True))
            )
            lacking = [name for name in self._read if name not in rows]
            require_features(rows, OneHotSets.of(self.one_hot).columns(lacking))
            variant = self.variants.combinations[0]
            rows = rows.assign(**{name: variant[name] for name in absent if name not in rows})
        return rows

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.decisions_at(self._probability(frame))

    def decisions_at(self, probability: np.ndarray) -> np.ndarray:
        """For these probabilities of the favorable outcome."""
        reached = self.rule.approves(probability)
        return self.classes_[np.where(reached, self._wanted, 1 - self._wanted)]

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        return self._probability(frame)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        probability = self._probability(frame)
        pair = [complement(probability), probability]
        return np.column_stack(pair if self._wanted else pair[::-1])

    @property
    def _has_compiled_scorer(self) -> bool:
        """Compiled code checks no bounds, so a booster of another shape is left to scikit-learn."""
        scorer, width = self.scorer, sum(code.width for code in self.encoder.codes)
        is_plain = is_plain_booster(scorer)
        return is_plain and (scorer.n_features_in_, scorer.n_trees_per_iteration_) == (width, 1)

    def _is_quicker_compiled(self, rows: pd.DataFrame) -> bool:
        return len(rows) <= _FEW_ROWS and self._has_compiled_scorer

    def _probability(self, frame: pd.DataFrame) -> np.ndarray:
        if self.blend > 0:
            return self.score_variants(frame).probability(self.blend)
        rows = self.inputs(frame)
        compiled = self._is_quicker_compiled(rows)
        score = _scores(self.scorer, self.encoder.transform(rows), *_UNVARIED, compiled)[:, 0]
        return expit(score) if gives_log_odds(self.scorer) else score
