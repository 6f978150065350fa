"""scikit-learn's calibrators, as monotone curves from a model's score to a probability.

A calibrator rounds, and an isotonic one can be steep enough to magnify any rounding. So a curve is
never trusted at a point: it gives a least and a most, and between those the model itself decides.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fairexplain.concurrency import cached_property
from fairexplain.models.structure.columns import Opaque, require_plain

_ROUNDINGS = 16
_LEAST_NOISE = 1e-12
_UNDERFLOW = 1e-37
#: Log-odds between which a sigmoid bends. Beyond them it is 0 or 1, to within rounding.
_BENDS = np.linspace(-40, 40, 161)
_SATURATED = 800.0  # the sigmoid of this is exactly 1, and that of its negative exactly 0
#: What temperature scaling adds to a probability before it takes the logarithm.
_LOG_GUARD = 1e-12
#: A table's lines stay this near to the curve where they are tested, and are then moved out by
#: four times as much. A curve that bends one way cannot stray more than twice as far.
_TABLE_ERROR = 2.5e-7
_MOST_KNOTS = 200_000
_PROBES_A_STEP = 64


@dataclass(frozen=True, eq=False)
class Steps:
    """What an isotonic calibrator really gives, rounding included, on each side of its knots."""

    knots: np.ndarray
    #: The least from each knot on, after an entry for all that lies before the first.
    least: np.ndarray
    #: The most up to each knot, and then an entry for all that lies beyond the last.
    most: np.ndarray


@dataclass(frozen=True, eq=False)
class Curve:
    """A calibrator's probability of the second class, as a function of what it is fed."""

    chance: Callable[[np.ndarray], np.ndarray]
    #: Fed values at which it bends or breaks. Beyond the outermost it is level.
    landmarks: np.ndarray
    rises: bool = True
    #: The size of the terms that it rounds, beside a probability's own.
    size: float = 1.0
    is_single: bool = False
    #: For an isotonic one whose flat steps are exactly flat.
    steps: Steps | None = None


@dataclass(frozen=True, eq=False)
class Calibrator:
    """A curve behind a model's score. It is fed ``scale`` times the score, or its sigmoid."""

    curve: Curve
    scale: float
    is_fed_sigmoid: bool
    #: Whether the model or the curve computes in float32.
    is_single: bool

    def chance(self, scores: np.ndarray) -> np.ndarray:
        return self.curve.chance(self._feed(scores))

    def bounds(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that the calibrator itself can give. Both are monotone."""
        low, high = self._bound(scores, -1) - self._noise, self._bound(scores, 1) + self._noise
        if (steps := self.curve.steps) is not None:
            fed = self._feed(scores)
            low = np.maximum(low, steps.least[steps.knots.searchsorted(self._move(fed, -1))])
            high = np.minimum(high, steps.most[steps.knots.searchsorted(self._move(fed, 1))])
        return low, high

    def is_flat_between(self, scores: np.ndarray) -> bool:
        """Whether the middle of a flat step lies between these two scores."""
        marks, (low, high) = self.curve.landmarks, np.sort(self._feed(scores))
        middles = ((marks[:-1] + marks[1:]) / 2)[np.diff(self.curve.chance(marks)) == 0]
        return bool(((middles > low) & (middles < high)).any())

    @cached_property
    def table(self) -> np.ndarray:
        """Rows of a score, a least and a most. Lines through them enclose the calibrator."""
        knots = self._first_knots()
        starts, ends = knots[:-1], knots[1:]
        shares = np.linspace(0, 1, 5)[:, None]
        while len(starts):
            tried = starts + shares * (ends - starts)
            strays = np.zeros(len(starts), bool)
            for chances in (self._bound(tried, -1), self._bound(tried, 1)):
                line = chances[0] + shares * (chances[-1] - chances[0])
                strays |= (np.abs(chances - line) > _TABLE_ERROR).any(axis=0)
            # No score is known more finely than this.
            strays &= ends - starts > _LEAST_NOISE / 8 * (1 + np.abs(starts))
            middles = tried[2, strays]
            knots = np.append(knots, middles)
            starts, ends = np.append(starts[strays], middles), np.append(middles, ends[strays])
            if len(knots) > _MOST_KNOTS:
                raise Opaque("its calibrator is too jagged to be bounded")
        knots, slack = np.unique(knots), self._noise + 4 * _TABLE_ERROR
        low, high = self._bound(knots, -1) - slack, self._bound(knots, 1) + slack
        return np.column_stack([knots, low, high])

    def _first_knots(self) -> np.ndarray:
        """The scores at which either bound bends or breaks."""
        fed = np.concatenate([self._move(self.curve.landmarks, side) for side in (-1, 1)])
        if not self.is_fed_sigmoid:
            return np.unique([-1.0, 1.0, *fed / self.scale])
        return np.unique([-_SATURATED, _SATURATED, *_BENDS, *logit(fed[(fed > 0) & (fed < 1)])])

    @property
    def _precision(self) -> float:
        return _ROUNDINGS * float(np.finfo(np.float32).eps) if self.is_single else _LEAST_NOISE

    @property
    def _noise(self) -> float:
        return self._precision * self.curve.size

    def _feed(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores) if self.is_fed_sigmoid else self.scale * scores

    def _move(self, fed: np.ndarray, side: int) -> np.ndarray:
        """As far down, or for 1 up, as rounding can take what the curve is fed."""
        return fed + side * (self._precision * np.abs(fed) + _UNDERFLOW)

    def _bound(self, scores: np.ndarray, side: int) -> np.ndarray:
        """The curve where that rounding makes it lowest, or for 1 highest."""
        return self.curve.chance(
            self._move(self._feed(scores), side if self.curve.rises else -side)
        )


def read_curve(fold: Any, is_fed_probability: bool) -> Curve:
    """The curve of one of the ``calibrated_classifiers_`` of a model with two classes."""
    (fitted,) = fold.calibrators
    kinds = {
        "sigmoid": "_SigmoidCalibration",
        "isotonic": "IsotonicRegression",
        "temperature": "_TemperatureScaling",
    }
    if fold.method not in kinds:
        raise Opaque(f"its calibration method {fold.method} is not read")
    require_plain(fitted, "sklearn", [kinds[fold.method]], "its calibrator")
    if fold.method == "isotonic":
        return _isotonic(fitted)
    if fold.method == "sigmoid":
        return _sigmoid(-fitted.a_, -fitted.b_)
    if is_fed_probability:
        return _tempered(fitted.beta_)
    return _sigmoid(2 * fitted.beta_, 0.0)  # a softmax over the margin and its negative


def _sigmoid(slope: Any, offset: Any) -> Curve:
    is_single = _is_single(slope)
    slope, offset = float(slope), float(offset)
    if not np.isfinite([slope, offset]).all():
        raise Opaque("its calibrator holds no number")
    landmarks = (_BENDS - offset) / slope if slope else np.empty(0)
    return Curve(
        lambda fed: expit(slope * fed + offset), landmarks, slope >= 0, 1 + abs(offset), is_single
    )


def _tempered(power: Any) -> Curve:
    """Both classes' probabilities to a power, and then as shares of their sum."""
    if not 0 < power < np.inf:
        raise Opaque("its temperature is no positive number")

    def chance(fed: np.ndarray) -> np.ndarray:
        fed = fed.clip(0, 1)
        return expit(float(power) * (np.log(fed + _LOG_GUARD) - np.log(1 - fed + _LOG_GUARD)))

    landmarks = np.array([0, *expit(_BENDS), 1])
    return Curve(chance, landmarks, size=1 + float(power), is_single=_is_single(power))


def _isotonic(fitted: Any) -> Curve:
    knots, levels = fitted.X_thresholds_.astype(float), fitted.y_thresholds_.astype(float)
    is_rising = (np.diff(knots) > 0).all() and (np.diff(levels) >= 0).all()
    if not (is_rising and np.isfinite([knots, levels]).all() and fitted.out_of_bounds == "clip"):
        raise Opaque("its isotonic calibrator does not rise, or is not level beyond its range")

    def chance(scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, knots, levels)

    is_single = _is_single(fitted.X_thresholds_)
    return Curve(chance, knots, is_single=is_single, steps=_probe_steps(fitted))


def _probe_steps(fitted: Any) -> Steps | None:
    """``None`` if rounding ripples its flat steps, which depends on how SciPy interpolates.

    Otherwise each line is monotone, but may end one rounding away from where the next begins.
    """
    knots, is_flat = fitted.X_thresholds_, np.diff(fitted.y_thresholds_) == 0
    if len(knots) == 1:
        level = np.repeat(fitted.y_thresholds_.astype(float), 2)
        return Steps(knots.astype(float), level, level)
    inside = np.linspace(knots[:-1], knots[1:], _PROBES_A_STEP, dtype=knots.dtype)
    inside = inside.clip(np.nextafter(knots[:-1], knots[1:]), knots[1:])
    probes = np.vstack([knots[:-1], inside, np.nextafter(knots[1:], knots[:-1])])
    given = fitted.predict(probes.ravel()).reshape(probes.shape).astype(float)
    if np.ptp(given[1:-1, is_flat], axis=0).any():
        return None
    # Beyond its range it is clipped, and so gives what it does at the outermost knots.
    first, last = given[0, 0], given[-2, -1]
    least = np.minimum.accumulate([first, *given.min(axis=0), last][::-1])[::-1]
    return Steps(knots.astype(float), least, np.maximum.accumulate([first, *given.max(0), last]))


def _is_single(numbers: Any) -> bool:
    return bool(np.asarray(numbers).dtype == np.float32)
