"""One family's finished trials: what each one tried, and how it scored."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.models.families.family import Choice, Range
from fairexplain.search.spec import Spec

_TICKS = 5


@dataclass(frozen=True, eq=False)
class Tried:
    """Tables with one row a trial, whose columns are named in users' words."""

    space: tuple[Range | Choice, ...]
    settings: pd.DataFrame
    #: The objectives, higher being better.
    scores: pd.DataFrame
    #: Whether any of the trial's candidates is on its family's front, and not excluded.
    on_front: pd.Series

    @classmethod
    def of(cls, trials: pd.DataFrame, candidates: pd.DataFrame, spec: Spec, model: str) -> Tried:
        """A trial is scored by its most accurate unblended candidate.

        A blend makes any fit consistent, and so would hide what the hyperparameters do.
        """
        own = candidates[(candidates["model"] == model) & candidates["trial"].isin(trials["trial"])]
        ordered = own.sort_values(["blend", spec.axes[0]], ascending=[True, False])
        scores = ordered.drop_duplicates("trial").set_index("trial").sort_index()
        labels = {column: metric.gain_label for column, metric in spec.objectives.items()}
        space = spec.space_of(model)
        params = trials.set_index("trial").loc[scores.index, "hyperparameters"]
        settings = pd.DataFrame(params.tolist(), index=scores.index, columns=list(space))
        is_on_front = own["on_model_front"] & ~own["excluded"]
        return cls(
            tuple(space.values()),
            settings.rename(columns={name: space[name].label for name in space}),
            scores[list(labels)].rename(columns=labels),
            is_on_front.groupby(own["trial"]).any().rename("On the front"),
        )

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def table(self) -> pd.DataFrame:
        whole = pd.concat([self.settings, self.scores, self.on_front], axis=1)
        return whole.rename_axis("Trial").reset_index()

    @property
    def axes(self) -> tuple[Range | Choice, ...]:
        """The hyperparameters over their whole ranges, then the objectives as far as they vary."""
        spans = {name: (float(v.min()), float(v.max())) for name, v in self.scores.items()}
        return (*self.space, *(Range(name, low, high, low) for name, (low, high) in spans.items()))

    @property
    def places(self) -> pd.DataFrame:
        """Where each trial stands on each of ``axes``, from 0 to 1."""
        values = self.settings.join(self.scores)
        return pd.DataFrame(
            {axis.label: place(axis, values[axis.label].to_numpy()) for axis in self.axes},
            index=values.index,
        )

    def coordinates(self) -> dict[str, np.ndarray]:
        """Each hyperparameter as columns in which its extremes, or any two options, are 1 apart."""
        blocks = {}
        for axis in self.space:
            values = self.settings[axis.label].to_numpy()[:, None]
            if isinstance(axis, Choice):
                blocks[axis.label] = (values == np.array(axis.options, dtype=object)) / np.sqrt(2)
            else:
                blocks[axis.label] = place(axis, values)
        return blocks


def place(axis: Range | Choice, values: np.ndarray) -> np.ndarray:
    """From 0 to 1 on the scale that was searched. An axis with no spread puts all at 0.5."""
    if isinstance(axis, Choice):
        return (pd.Index(axis.options).get_indexer(values) + 0.5) / len(axis.options)
    scale = np.log if axis.log else np.asarray
    low, high = scale(axis.low), scale(axis.high)
    if not high > low:
        return np.full(values.shape, 0.5)
    return (scale(values.astype(float)) - low) / (high - low)


def ticks(axis: Range | Choice) -> np.ndarray:
    """A few values to write along an axis."""
    if isinstance(axis, Choice):
        return np.array(axis.options, dtype=object)
    values = (np.geomspace if axis.log else np.linspace)(axis.low, axis.high, _TICKS)
    return np.unique(values.round().astype(int) if isinstance(axis.low, int) else values)
