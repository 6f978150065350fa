"""Shapley values of one model: exact for a linear form or a sum of trees, and else estimated.

A calibrator is not additive. So the exact values of a calibrated model share out the score that it
calibrates, or with several folds the mean of their scores.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from fairexplain.concurrency import cached_property
from fairexplain.datasets.schema import Labels, is_among
from fairexplain.models.attribution.layers import layer_swaps, layer_walks
from fairexplain.models.attribution.permutations import steps_of, walked
from fairexplain.models.base import Model
from fairexplain.models.decision import are_probabilities
from fairexplain.models.forms import MOST_ON_A_PATH, Form, Layers, TreeSum
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.fidelity import are_own_scores, require_fidelity, sample_of
from fairexplain.models.structure.whole import Structure, structure_of

BACKGROUND = 240
_LEAST_CHANCE = 1e-9
#: Each link's additive scale, and what its score is multiplied by to be on it.
_SCALES = {
    "logit": ("log-odds", 1),
    "half_logit": ("log-odds", 2),
    "softmax": ("log-odds", 1),
    "identity": ("probability", 1),
    "sign": ("margin", 1),
}


def background_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The same draw of rows whatever a caller's seed."""
    return rows.iloc[np.random.default_rng(0).permutation(len(rows))[:BACKGROUND]]


@dataclass(eq=False)
class Shapley:
    """A person's values add up to their score, less the mean score of the background."""

    model: Model
    #: The decision that a higher score favors. ``None`` for a predicted number.
    wanted: Labels | None
    columns: Sequence[str]
    background: pd.DataFrame

    @property
    def is_exact(self) -> bool:
        if self._structure is None:
            return False
        form = self._structure.form
        if isinstance(form, Layers):
            return len(form.weights) == 1
        return min(form.depth, len(self.columns)) <= MOST_ON_A_PATH

    @property
    def can_swap(self) -> bool:
        """Whether its structure ranks people as the model's scores do, which a margin need not."""
        return self._structure is not None and self._structure.link != "sign"

    @property
    def cost(self) -> int:
        """About how many nodes an exact value visits."""
        structure = self._structure
        if structure is None or not isinstance(structure.form, TreeSum):
            return 1
        return len(structure.form.feature) * len(structure.all_versions(self.background[:1]))

    @property
    def scale(self) -> str:
        if self.wanted is None:
            return "prediction"
        if self.model.counts_points:
            return "points"
        if self._structure is None or not self.is_exact:
            return self._scale_of_answers
        if (calibration := self._structure.calibration) is not None:
            mean = "mean " if len(calibration.calibrators) > 1 else ""
            return f"{mean}{_SCALES[calibration.link][0]} before calibration"
        return "score" if self._structure.cuts_points else _SCALES[self._structure.link][0]

    @cached_property
    def _scale_of_answers(self) -> str:
        if not self.model.has_scores:
            return "decision"
        chances = self._chances(self.background)
        if not (self.model.has_proba and are_probabilities(chances)):
            return "score"
        return "log-odds" if ((chances > 0) & (chances < 1)).all() else "probability"

    def scores(self, rows: pd.DataFrame) -> np.ndarray:
        """From the model's own answers, which do not show a margin; or from before calibration."""
        if self.is_exact and self._structure is not None and self._structure.calibration:
            x = self._structure.encode(rows)
            return self._swap(self._structure.form, self._direction, x, x)[0]
        if self.scale == "prediction":
            return self.model.predict(rows).astype(float)
        if self.scale == "decision":
            return is_among(self.model.predict(rows), self.wanted).astype(float)
        return self.rescale(self._chances(rows))

    def rescale(self, merits: np.ndarray) -> np.ndarray:
        """Put the model's probabilities of the wanted decision, or its points, on ``scale``."""
        merits, is_odds = merits.astype(float), self.scale == "log-odds"
        return logit(merits.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)) if is_odds else merits

    def exact(self, people: pd.DataFrame) -> np.ndarray | None:
        """One row a person, and one value a column.

        ``None`` if they can only be estimated. Values that do not add up to the model's own
        scores are withheld, and from then on it is no longer ``is_exact``.
        """
        if not self.is_exact:
            return None
        values = self._from_structure(people)
        if len(people) and not self._add_up(sample_of(people), sample_of(values)):
            self._structure = None
            return None
        return values

    def prepare(self) -> None:
        """Work out now what all exact values share, so that copies need not."""
        _ = self._mean_score

    def _add_up(self, people: pd.DataFrame, values: np.ndarray) -> bool:
        assert self._structure is not None
        direction = self._direction
        scores = self._mean_score + values.sum(axis=1)
        if self._structure.calibration is not None:  # its answers do not show that score
            sums = self._structure.scores(people)
            adds_up = np.allclose(scores, sums @ direction, rtol=1e-6, atol=1e-6)
            return adds_up and are_own_scores(self._structure, self.model, people, sums)
        # With two scores only their difference counts, so any pair with that difference will do.
        sums = np.outer(scores, direction / (direction @ direction))
        return are_own_scores(self._structure, self.model, people, sums)

    @cached_property
    def _mean_score(self) -> float:
        assert self._structure is not None
        means = (
            weight * self._structure.form.scores(x).mean(axis=0) for weight, x in self._encoded
        )
        return float(sum(means) @ self._direction)

    def _from_structure(self, people: pd.DataFrame) -> np.ndarray:
        assert self._structure is not None
        form, sources = self._structure.form, self._sources
        values = np.zeros((len(people), len(self.columns)))
        versions = self._structure.all_versions(people)  # a blend's values are a weighted sum too
        for (weight, x), (_, others) in zip(versions, self._encoded, strict=True):
            if isinstance(form, TreeSum):
                from fairexplain.models.attribution.tree_shap import tree_shap  # imports numba

                found = tree_shap(form, self._direction, sources, x, others)
                values[:, : found.shape[1]] += weight * found
            else:
                terms = (x - others.mean(axis=0, dtype=float)) * (form.weights[0] @ self._direction)
                values += weight * terms @ (sources[:, None] == np.arange(len(self.columns)))
        return values

    def swap_effects(
        self, people: pd.DataFrame, donors: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray]:
        """People's scores up to a constant, and their change when one column alone is a donor's.

        Each person has their own donor, and one change a column. It needs ``can_swap``.
        """
        assert self._structure is not None
        if self._structure.calibration is not None:
            return self._swap_calibrated(*map(self._structure.encode, (people, donors)))
        scores, changes = np.zeros(len(people)), np.zeros((len(people), len(self.columns)))
        versions = self._structure.all_versions(people), self._structure.all_versions(donors)
        for (weight, x), (_, donated) in zip(*versions, strict=True):
            own, found = self._swap(self._structure.form, self._direction, x, donated)
            scores += weight * own
            changes += weight * found
        return scores, changes

    def _swap_calibrated(self, x: np.ndarray, donated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """On the scale of the probability, since calibrators tie people and folds reorder them."""
        assert self._structure is not None
        calibration, chances = self._structure.calibration, []
        assert calibration is not None
        for form, calibrator in zip(calibration.forms, calibration.calibrators, strict=True):
            own, changes = self._swap(form, np.ones(1), x, donated)
            chances.append(calibrator.chance(np.column_stack([own, own[:, None] + changes])))
        merits = self._side * np.mean(chances, axis=0)
        return merits[:, 0], merits[:, 1:] - merits[:, :1]

    def _swap(
        self, form: Form, direction: np.ndarray, x: np.ndarray, donated: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's ``scores @ direction``, and its change when one column is the donor's."""
        if isinstance(form, TreeSum):
            from fairexplain.models.attribution.tree_shap import tree_swaps  # imports numba

            own, changes = tree_swaps(form, direction, self._sources, x, donated)
            own += form.base @ direction
        else:
            own, changes = layer_swaps(form, direction, self._sources, x, donated)
        return own, np.pad(changes, [(0, 0), (0, len(self.columns) - changes.shape[1])])

    @cached_property
    def _sources(self) -> np.ndarray:
        """The place of the column that each input of the form comes from."""
        assert self._structure is not None
        places = {str(name): place for place, name in enumerate(self.columns)}
        # An input from a column that is not read is the same for everyone, and so gets nothing.
        return np.array([places.get(str(each.column), 0) for each in self._structure.outputs])

    def along(self, people: pd.DataFrame, walks: np.ndarray) -> np.ndarray:
        """Estimates, each from the walk of that number: a background row, and an order of the
        columns that is also taken in reverse. The same walk gives much the same error."""
        count = len(self.columns)
        orders = np.tile(np.arange(count), (walks.max() + 1, 1))
        ranks = np.random.default_rng(0).permuted(orders, axis=1)[walks]
        others = self.background.iloc[walks % len(self.background)]
        walk = self._prepare_walks(people, others)
        return np.mean([steps_of(walk(r), r) for r in (ranks, count - 1 - ranks)], axis=0)

    def _prepare_walks(
        self, people: pd.DataFrame, others: pd.DataFrame
    ) -> Callable[[np.ndarray], np.ndarray]:
        """A function from ranks to the scores along them. A network that was read is not asked."""
        structure = self._structure
        form = None if structure is None else structure.form
        gives_odds = structure is not None and structure.link in ("logit", "softmax")
        if not (isinstance(form, Layers) and gives_odds and self.scale == "log-odds"):
            return partial(walked, self.scores, people[list(self.columns)], others)
        assert structure is not None
        versions = [*zip(*map(structure.all_versions, (people, others)), strict=True)]

        def walk(ranks: np.ndarray) -> np.ndarray:
            scores = [
                weight * layer_walks(form, self._direction, self._sources, x, start, ranks)
                for (weight, x), (_, start) in versions
            ]
            return np.sum(scores, axis=0).clip(logit(_LEAST_CHANCE), -logit(_LEAST_CHANCE))

        return walk

    def _chances(self, rows: pd.DataFrame) -> np.ndarray:
        assert self.wanted is not None
        return np.asarray(self.model.merit_for(self.wanted, rows))

    @cached_property
    def _structure(self) -> Structure | None:
        """If it can be read, and gives one score on a known scale."""
        try:
            found = structure_of(self.model)
            found.encode(self.background)
            require_fidelity(found, self.model, self.background)
        except Opaque:
            return None
        if self.wanted is None:
            return found if found.link == "identity" and not found.classes else None
        is_binary = len(found.classes) == 2 and self.wanted in found.classes
        link = found.link if found.calibration is None else found.calibration.link
        return found if is_binary and link in _SCALES else None

    @property
    def _side(self) -> int:
        """-1 if the wanted decision is the first of two classes, and else 1."""
        assert self._structure is not None
        return -1 if self._structure.classes and self._structure.classes[0] == self.wanted else 1

    @cached_property
    def _direction(self) -> np.ndarray:
        found = self._structure
        assert found is not None
        if found.calibration is not None:
            signs = found.calibration.signs
            return self._side * _SCALES[found.calibration.link][1] * signs / len(signs)
        return self._side * _SCALES[found.link][1] * np.array([-1.0, 1.0][-found.form.outputs :])

    @cached_property
    def _encoded(self) -> list[tuple[float, np.ndarray]]:
        assert self._structure is not None
        return self._structure.all_versions(self.background)
