"""``fairexplain.optimize``: make a study, and run it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.api.jobs.executor import Executor
from fairexplain.api.studies.lockouts import request_for_search, require_recourse
from fairexplain.api.studies.starting import start
from fairexplain.api.studies.study import Study
from fairexplain.case.case import Case
from fairexplain.datasets.codes import require_stated_bands
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.groups import Bands
from fairexplain.datasets.identifiers import likely_identifiers
from fairexplain.datasets.loading import column_names, load
from fairexplain.datasets.policy import band_edges
from fairexplain.datasets.schema import Level, kind_of, levels_in
from fairexplain.errors import FairexplainError, require_known, require_type
from fairexplain.fairness.estimated import why_not_applicable
from fairexplain.recourse.actions import Action
from fairexplain.search.spec import (
    DEFAULT_MODELS,
    GROUP_RULES,
    Spec,
    trials_or_default,
    with_third_floor,
)


def optimize(
    data: Dataset | pd.DataFrame,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    protocol: str | None = None,
    proxy: Mapping[str, Sequence[Level]] | None = None,
    values: Mapping[str, Sequence[Level]] | None = None,
    bands: Bands | None = None,
    space: str = "wide",
    objective: str = "consistency",
    recourse: bool = False,
    actionable: Iterable[str | Action] | None = None,
    or_better: bool = False,
    blend: bool = True,
    optimizer: str = "smac",
    trials: int | None = None,
    seconds: float | None = None,
    trial_seconds: float = 3600,
    trial_gigabytes: float | None = None,
    seed: int = 42,
    floors: Sequence[float] | None = None,
    folds: int | None = None,
    split_time: str | None = None,
    split_group: str | None = None,
    name: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: bool = True,
    progress: bool = False,
) -> Study:
    """Search models for the trade-off between balanced accuracy and fairness.

    Args:
        data: One row a person. Give ``target`` and ``favorable`` unless it is a ``Dataset`` that
            names them. People with no outcome count only in the figures that need no outcome. No
            model reads a column that plainly identifies people.
        sensitive: The columns that should not matter. By default, the dataset's own.
        models: The families to search, such as "logistic", "random_forest", "mlp" or "sensei".
        protocol: "direct" tries every combination of the sensitive values. "proxy" removes the
            sensitive columns and swaps ``proxy``, such as {"relationship": ("Husband", "Wife")}.
        values: The values to try for a sensitive attribute, such as {"age": [25, 45, 65]}.
        bands: The groups of a numeric attribute, as for :func:`fairexplain.audit`. Without
            ``values``, one value of each is tried.
        space: "paper" for the published spaces. "wide" adds class weights, more families, and
            for each fit several thresholds and, unless ``blend`` is false, blends. A blend mixes a
            person's score with their mean score over the sensitive values.
        objective: The objective beside balanced accuracy: "consistency", the gap in
            "demographic_parity" or "equalized_odds", or "auc".
        recourse: Add a third objective, ``locked_out``: the highest share of any group who are
            refused and have no way out. The recommended candidate then locks out the fewest, among
            those that lose at most one standard error on each other objective.
        actionable: With ``recourse``, what people can change, as for :func:`fairexplain.explain`.
            By default, the dataset's own variables and limits. Their directions become monotone
            constraints that the boosters may try.
        or_better: With ``recourse``, a way out must still work if the person goes further.
        optimizer: "smac" (with ParEGO), or "random" as a baseline.
        trials: The number of fits for each family. By default 50 or, if ``seconds`` is given, no
            limit.
        seconds: A time limit for the whole study. The search ends at whichever budget is spent
            first.
        trial_seconds: A trial that runs longer, or takes more memory than ``trial_gigabytes``
            (by default its worker's share of the machine), is ended and recorded as failed.
        floors: The least score on each objective that a recommended candidate must have. By
            default, the dataset's own. An optional third floor is on 1 minus ``locked_out``.
        folds: Cross-validate on the training and validation rows, then fit on both.
        split_time: A column to split by, earliest rows first. It is not an input.
        split_group: A column whose rows stay together, such as a customer. It is not an input.
        workers: How many trials run at once. By default, one a core. With 1, a seed fixes the whole
            study.
        scheduler: The address of a dask scheduler to run the trials on.
        wait: If false, return at once, and leave the search to a background process.
        progress: Show a progress bar while waiting.
    """
    dataset = load(data, target=target, favorable=favorable)
    split_time, split_group = (None if n is None else str(n) for n in (split_time, split_group))
    require_type(bands or {}, Mapping, "`bands` must be a dict, such as {'age': [25, 62]}")
    stated = column_names(sensitive)
    in_use = [dataset.target, split_time, split_group, *(stated or dataset.sensitive)]
    dataset = _with_identifier(dataset, in_use)
    sensitive = _names(_varied(dataset, stated))
    floors = dataset.floors if floors is None else floors
    require_recourse(recourse, needs_it=actionable is not None or or_better)
    third = {}
    if recourse:
        third = _read_recourse(dataset, sensitive, actionable, or_better)
        floors = with_third_floor(floors, 0.0)
    spec = Spec.checked(
        sensitive=sensitive,
        models=_names(DEFAULT_MODELS.get(space, ()) if models is None else models),
        proxy=_by_column(_proxy(protocol, proxy)),
        values=_by_column(values or None),
        bands={str(name): band_edges(name, cut) for name, cut in (bands or {}).items()},
        group_rules=GROUP_RULES,
        space=space,
        objective=objective,
        blend=blend,
        optimizer=optimizer,
        trials=trials_or_default(trials, seconds),
        seconds=seconds,
        trial_seconds=trial_seconds,
        trial_gigabytes=trial_gigabytes,
        seed=seed,
        floors=floors,
        folds=folds,
        split_time=split_time,
        split_group=split_group,
        **third,
    )
    variables = dataset.collapsed
    require_stated_bands(variables.frame, spec.sensitive, spec.bands, variables.codebook)
    attributes = " and ".join(map(variables.codebook.label, spec.sensitive))
    name = name or f"{dataset.name} by {attributes}"
    return start(dataset, spec, name, Executor(workers, scheduler), wait=wait, progress=progress)


def _read_recourse(
    data: Dataset,
    sensitive: Sequence[str],
    actionable: Iterable[str | Action] | None,
    or_better: bool,
) -> dict[str, Any]:
    """The fields of a specification that say what people can change, and in which directions."""
    given = {} if actionable is None else {"actionable": actionable}
    case = Case("", data.name, None, data).changed(
        sensitive=sensitive, or_better=or_better, **given
    )
    request = request_for_search(case)
    frame, orders = data.collapsed.frame, case.orders
    directions = {
        name: direction
        for name, direction in case.settings.monotone.items()
        if name not in orders or _is_encoded_in(frame[name], orders[name])
    }
    return {"recourse": request, "directions": directions}


def _is_encoded_in(values: pd.Series, order: Sequence[Level]) -> bool:
    """Whether a searched model takes the column as one number that rises in this order."""
    if kind_of(values) == "nominal":
        return False
    levels = list(levels_in(values))
    return [level for level in order if level in levels] == [k for k in levels if k in order]


def _varied(data: Dataset, stated: list[str] | None) -> list[str]:
    """The attributes that are stated, or else those of the data's own that can be varied."""
    codebook = data.codebook
    usual = codebook.known(data.sensitive) or data.sensitive
    names = codebook.attributes(usual if stated is None else stated)
    if estimated := [name for name in names if name in codebook.estimated]:
        raise FairexplainError(
            f"{why_not_applicable('consistency', estimated, codebook)} So this search cannot take "
            "it. A search for alternatives to a model can."
        )
    return stated or names


def _with_identifier(data: Dataset, in_use: Sequence[str | None]) -> Dataset:
    """The data under its one likely identifier, which a model could only memorize."""
    likely = likely_identifiers(data.frame, besides=[*in_use, *data.actionable])
    if data.identifier is not None or len(likely) != 1:
        return data
    note = f"Took {likely[0]!r} as the identifier of the people, which no model reads."
    return replace(load(data, identifier=likely[0]), notes=(*data.notes, note))


def _names(names: Sequence[str]) -> tuple[str, ...]:
    require_type(names, Iterable, "Give the models and the sensitive columns by name")
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def _by_column(settings: Any) -> Any:
    """Settings under the text that ``load`` makes of column names."""
    if not isinstance(settings, Mapping):
        return settings
    return {str(name): setting for name, setting in settings.items()}


def _proxy(
    protocol: str | None, proxy: Mapping[str, Sequence[Level]] | None
) -> Mapping[str, Sequence[Level]] | None:
    if protocol is not None:
        require_known([protocol], ["direct", "proxy"], "protocol")
        if (protocol == "proxy") != bool(proxy):
            raise FairexplainError(
                "protocol='proxy' and a proxy, such as {'relationship': ('Husband', 'Wife')}, "
                "go together: give both or neither."
            )
    return proxy or None
