"""A model found by a search: one fit, and a decision rule that needs no refit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.models.base import Model, require_features, spelled
from fairexplain.models.encoding import Encoder
from fairexplain.models.scorers import additive_score, gives_log_odds, parted


@dataclass(frozen=True)
class DecisionRule:
    """Decide favorably where the probability of the blended score is at least ``threshold``.

    blended = (1 - blend) * own score + blend * the score averaged over all variants
    """

    threshold: float = 0.5
    blend: float = 0.0


@dataclass(frozen=True, eq=False)
class Scores:
    """People's additive scores as they are, and under every variant."""

    own: np.ndarray
    #: One column a variant.
    varied: np.ndarray
    average: np.ndarray
    log_odds: bool

    def probability(self, blend: float) -> np.ndarray:
        return self._link((1 - blend) * self.own + blend * self.average)

    def varied_probability(self, blend: float) -> np.ndarray:
        return self._link((1 - blend) * self.varied + blend * self.average[:, None])

    def _link(self, score: np.ndarray) -> np.ndarray:
        return expit(score) if self.log_odds else score


@lru_cache(maxsize=32)
def _encoded(encoder: Encoder, variants: Variants) -> np.ndarray:
    return encoder.transform(pd.DataFrame(variants.combinations))


class VariedRows:
    """Rows encoded once, so that any scorer can score them under every variant."""

    def __init__(self, frame: pd.DataFrame, encoder: Encoder, variants: Variants) -> None:
        self._x = encoder.transform(frame)
        self._weights = variants.weights
        self._own = variants.own(frame)
        self._affected = variants.affected(frame)
        self._outputs = encoder.outputs(variants.columns)
        self._codes = _encoded(encoder.only(variants.columns), variants)
        # People who differ only in the varied columns have the same variants: score them once.
        rest = self._x[self._affected]
        rest[:, self._outputs] = 0
        whole_rows = rest.view(f"V{rest.shape[1] * rest.itemsize}")[:, 0]
        _, first, self._twin = np.unique(whole_rows, return_index=True, return_inverse=True)
        self._distinct = rest[first]

    def score(self, scorer: Any) -> Scores:
        own = np.empty(len(self._x))
        listed = self._own >= 0
        own[~listed] = additive_score(scorer, self._x[~listed])
        varied = np.repeat(own[:, None], len(self._weights), axis=1)
        varied[self._affected] = self._score_distinct(scorer)[self._twin]
        own[listed] = varied[listed, self._own[listed]]
        # Summed column by column, so that a row's average does not depend on its batch.
        total = sum(weight * varied[:, k] for k, weight in enumerate(self._weights))
        average = np.where(self._affected, total, own)
        return Scores(own, varied, average, gives_log_odds(scorer))

    def _score_distinct(self, scorer: Any, cells_at_once: int = 4_000_000) -> np.ndarray:
        """A call to a forest costs as much as a thousand rows, so small batches are stacked."""
        together = max(1, cells_at_once // max(1, self._distinct.size))
        fixed, varying = parted(scorer, frozenset(self._outputs.tolist()))
        columns = []
        for start in range(0, len(self._codes), together):
            codes = self._codes[start : start + together]
            stacked = np.tile(self._distinct, (len(codes), 1))
            stacked[:, self._outputs] = np.repeat(codes, len(self._distinct), axis=0)
            columns.append(additive_score(varying, stacked).reshape(len(codes), -1))
        scores = np.concatenate(columns).T
        return scores if fixed is None else scores + additive_score(fixed, self._distinct)[:, None]


class SearchedModel(Model):
    """A candidate of a study, ready to decide on raw rows."""

    threshold: float
    classes_: np.ndarray
    feature_names_in_: np.ndarray

    def __init__(
        self,
        encoder: Encoder,
        scorer: Any,
        variants: Variants,
        outcome: Outcome,
        rule: DecisionRule,
    ) -> None:
        self.encoder = encoder
        self.scorer = scorer
        self.variants = variants
        self.outcome = outcome
        self.threshold = rule.threshold
        self.blend = rule.blend
        self.favorable = outcome.favorable
        self.input_names = encoder.features
        self.feature_names_in_ = np.array(self._read, dtype=object)
        labels = pd.Categorical([outcome.other, outcome.favorable])
        self.classes_ = labels.categories.to_numpy()
        self._wanted = int(labels.codes[1])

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
        rows = require_features(frame, ())
        if absent := [name for name in self.encoder.features if name not in rows]:
            rows = rows.rename(
                columns=dict(zip(spelled(absent, rows.columns), absent, strict=True))
            )
            require_features(rows, self._read)
            variant = self.variants.combinations[0]
            rows = rows.assign(**{name: variant[name] for name in absent if name not in rows})
        return rows

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.decisions_at(self._probability(frame))

    def decisions_at(self, probability: np.ndarray) -> np.ndarray:
        """For these probabilities of the favorable outcome."""
        reached = probability >= self.threshold
        return self.classes_[np.where(reached, self._wanted, 1 - self._wanted)]

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        probability = self._probability(frame)
        pair = [1 - probability, probability]
        return np.column_stack(pair if self._wanted else pair[::-1])

    def _probability(self, frame: pd.DataFrame) -> np.ndarray:
        rows = self.inputs(frame)
        if self.blend > 0:
            scores = VariedRows(rows, self.encoder, self.variants).score(self.scorer)
            return scores.probability(self.blend)
        score = additive_score(self.scorer, self.encoder.transform(rows))
        return expit(score) if gives_log_odds(self.scorer) else score
