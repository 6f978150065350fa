"""Seeded 95% bootstrap intervals. They cover the draw of the audited people, not the fit."""

from __future__ import annotations

import numpy as np

from fairexplain.fairness.rates import Confusion

RESAMPLES = 2000
LEVEL = 0.95

Interval = tuple[float, float]


def mean_interval(values: np.ndarray, generator: np.random.Generator) -> Interval:
    return _middle(_resampled_means(values, generator))


def balanced_accuracy_interval(
    truth: np.ndarray, favored: np.ndarray, generator: np.random.Generator
) -> Interval:
    """Each outcome is resampled by itself, so that no resample lacks the rarer one."""
    recalls = [_resampled_means(favored[truth == side] == side, generator) for side in (0, 1)]
    return _middle(np.mean(recalls, axis=0))


def parity_interval(confusion: Confusion, generator: np.random.Generator) -> Interval:
    return _gap_interval(confusion.compared.sum(axis=1, keepdims=True), generator)


def odds_interval(confusion: Confusion, generator: np.random.Generator) -> Interval:
    return _gap_interval(confusion.compared, generator)


def _resampled_means(values: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Drawing how often each distinct value recurs is the same as drawing people, and quicker."""
    distinct, people = np.unique(values.astype(float), return_counts=True)
    return (
        generator.multinomial(len(values), people / len(values), RESAMPLES) @ distinct / len(values)
    )


def _middle(draws: np.ndarray) -> Interval:
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def _gap_interval(counts: np.ndarray, generator: np.random.Generator) -> Interval:
    """For the largest difference between two groups. ``counts`` is by group, rate and decision.

    Noise only ever widens a maximum, so its percentile interval would show a gap where there is
    none. Instead every pair's difference gets an interval, all of which hold together (max-t),
    and the bounds are the largest of theirs.
    """
    worst = np.zeros(RESAMPLES)
    differences, errors = [], []
    for by_group in counts.transpose(1, 0, 2):
        refused, favored = by_group[by_group.any(axis=1)].T
        people = refused + favored
        rates, drawn_from = favored / people, _smoothed(favored, people)
        drawn = generator.binomial(people, drawn_from, (RESAMPLES, len(people)))
        noise = drawn / people - drawn_from
        variance, drawn_variance = _variance(favored, people), _variance(drawn, people)
        for group in range(1, len(people)):
            drawn_error = np.sqrt(drawn_variance[:, :group] + drawn_variance[:, [group]])
            strayed = np.abs(noise[:, :group] - noise[:, [group]]) / drawn_error
            worst = np.maximum(worst, strayed.max(axis=1))
            differences.append(np.abs(rates[:group] - rates[group]))
            errors.append(np.sqrt(variance[:group] + variance[group]))
    if not differences:
        return 0.0, 1.0  # no two groups can be compared, so the gap could be anything
    difference = np.concatenate(differences)
    margin = np.quantile(worst, LEVEL) * np.concatenate(errors)
    return max(0.0, float((difference - margin).max())), min(
        1.0, float((difference + margin).max())
    )


def _smoothed(favored: np.ndarray, people: np.ndarray) -> np.ndarray:
    """With one more person on each side, or a group with a rate of 0 or 1 would look certain."""
    return (favored + 1) / (people + 2)


def _variance(favored: np.ndarray, people: np.ndarray) -> np.ndarray:
    rate = _smoothed(favored, people)
    return rate * (1 - rate) / people
