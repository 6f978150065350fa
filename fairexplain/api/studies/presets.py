"""Rerunning one of the fairness paper's experiments."""

from __future__ import annotations

from collections.abc import Sequence

from fairexplain.api.jobs.executor import Executor
from fairexplain.api.studies.starting import start
from fairexplain.api.studies.study import Study
from fairexplain.datasets.loading import load
from fairexplain.errors import require_known
from fairexplain.search.presets import PRESETS
from fairexplain.search.spec import Spec


def run_preset(
    name: str,
    *,
    models: Sequence[str] | None = None,
    trials: int | None = None,
    seconds: float | None = None,
    seed: int = 42,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: bool = True,
    progress: bool = False,
) -> Study:
    """By default with all of its models, each at full size. The rest is as for ``optimize``."""
    require_known([name], PRESETS, "preset")
    preset = PRESETS[name]
    models = tuple(dict.fromkeys(preset.published if models is None else models))
    require_known(models, preset.published, "model of this experiment")
    data, is_full = load(preset.example), trials is None and seconds is None
    spec = Spec.checked(
        preset=name,
        sensitive=preset.sensitive,
        proxy=preset.proxy,
        models=models,
        space="paper",
        trials=trials,
        trials_by_model={m: preset.budgets[m].trials for m in models} if is_full else None,
        seconds=seconds,
        seed=seed,
        floors=data.floors,
    )
    executor = Executor(workers, scheduler)
    return start(data, spec, preset.label, executor, wait=wait, progress=progress)
