"""A trial's fitted model: from the cache, or else fitted again from the study's record."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from fairexplain.metrics import METRICS
from fairexplain.models.searched import DecisionRule
from fairexplain.search.kinds import AnyEvaluator
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Fit, Trial
from fairexplain.workspace import cache
from fairexplain.workspace.store import Workspace


class ScoresMovedWarning(UserWarning):
    """A model that was fitted again no longer has the scores that its study lists."""


def fit_of(
    workspace: Workspace,
    study: str,
    number: int,
    evaluator: AnyEvaluator,
    trial: Trial,
    rules: Iterable[DecisionRule],
) -> Fit:
    if content := cache.get(workspace, study, number):
        with suppress(Exception):  # a pickle that other code wrote can fail in any way
            return Fit.from_bytes(content)
    import_module(evaluator.library)  # only libraries that are loaded can be limited
    with threadpool_limits(1):  # as in a worker: the number of threads changes the rounding
        candidates, scorer = evaluator.refit(trial.model, trial.params, list(rules))
    fit = Fit(scorer, candidates)
    cache.put(workspace, study, number, fit.to_bytes())
    return fit


def moved_scores(
    fit: Fit,
    rule: DecisionRule,
    listed: Mapping[str, Any],
    spec: Spec,
    versions: Mapping[str, str],
) -> tuple[str, ...]:
    """A message if the fit does not have the validation scores that its candidate lists."""
    scores = next(candidate.scores for candidate in fit.candidates if candidate.rule == rule)
    moves = [
        f"{m.noun} from {listed[m.name]:{m.format}} to {scores[m.name]:{m.format}}"
        for m in map(METRICS.__getitem__, spec.main_scores)
        if abs(scores[m.name] - listed[m.name]) > 1e-9
    ]
    if not moves:
        return ()
    now = cache.library_versions()
    upgrades = [f"{k} {v} is now {now[k]}" for k, v in versions.items() if now.get(k, v) != v]
    return (
        f"Candidate {listed['candidate']} was fitted again from its record, and its validation "
        f"scores moved: {', '.join(moves)}. "
        + (f"Since the search, {', '.join(upgrades)}." if upgrades else "The machine may differ."),
    )
