"""What a model family gives the search: a space of hyperparameters, and a way to fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.errors import FairexplainError
from fairexplain.models.extras import has_extra, installing
from fairexplain.models.fair_metric import fair_metric

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Range:
    """A numeric hyperparameter, whole if its bounds are ``int``. The default is tried first."""

    label: str
    low: float
    high: float
    default: float
    log: bool = False

    def holds(self, value: object) -> bool:
        kinds = (int,) if isinstance(self.low, int) else (int, float)
        return isinstance(value, kinds) and self.low <= value <= self.high


@dataclass(frozen=True)
class Choice:
    """A categorical hyperparameter. The first option is tried first."""

    label: str
    #: Each option as the library spells it, with the words that users see.
    words: Mapping[str, str]

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(self.words)

    def holds(self, value: object) -> bool:
        return value in self.options


Space = Mapping[str, Range | Choice]

CLASS_WEIGHT: Space = {
    "class_weight": Choice("Class weights", {"none": "None", "balanced": "Balanced"})
}
MONOTONE: Space = {
    "monotone": Choice("Monotone constraints", {"none": "None", "stated": "As stated"})
}


@dataclass(frozen=True, eq=False)
class Training:
    """Encoded training rows."""

    x: np.ndarray
    #: True for the favorable outcome.
    y: np.ndarray
    #: The encoded sensitive columns, whether or not they are among the inputs.
    sensitive: np.ndarray
    #: The columns of ``x`` that encode sensitive attributes.
    sensitive_inputs: np.ndarray
    #: The columns of ``x`` with a stated direction: 1 if more must never hurt, and -1 if less.
    directions: Mapping[int, int] = field(default_factory=dict)

    @cached_property
    def fair_metric(self) -> np.ndarray:
        """SenSeI's distance between rows, which is learned once for all of a study's trials."""
        return fair_metric(self.x, self.sensitive, self.sensitive_inputs)


@dataclass(frozen=True)
class Family:
    """``fit`` returns a scorer (see ``models.scorers``), and imports its library when called."""

    label: str
    fit: Callable[[Training, Params, int], Any]
    wide: Space
    #: The published space, for the families that the paper has.
    paper: Space | None = None
    #: Roughly proportional to a fit's time. Of promising trials, the search prefers quick ones.
    effort: Callable[[Params], float] = lambda _: 1.0
    #: Imports a slow library beforehand, so that no trial is charged for that.
    load: Callable[[], None] = lambda: None
    #: The extra that installs its library, if a plain install lacks that.
    extra: str | None = None
    #: Whether ``fit`` also takes the hyperparameter in ``MONOTONE``.
    can_be_monotone: bool = False

    @property
    def is_installed(self) -> bool:
        return self.extra is None or has_extra(self.extra)

    def require_installed(self) -> None:
        if self.extra is not None and not self.is_installed:
            raise FairexplainError(
                f"{self.label} is not installed. {installing(self.extra)} Or choose other models."
            )


def is_balanced(params: Params) -> bool:
    return params.get("class_weight") == "balanced"


def class_weight(params: Params) -> str | None:
    """The hyperparameter in scikit-learn's spelling."""
    return "balanced" if is_balanced(params) else None
