"""``fairexplain.alternatives``: search for a model that does as well with less disparity."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from fairexplain.api.alternatives.rows import Rows, Splitting, rows_of
from fairexplain.api.alternatives.scoring import champion_of, refitted
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.studies.alternatives import AlternativesStudy
from fairexplain.api.studies.starting import start
from fairexplain.case.case import Case
from fairexplain.case.resolve import resolve, saved_case
from fairexplain.case.settings import Affects
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.derived import derived_in, moved_by
from fairexplain.datasets.frames import is_frame
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.loading import Source, column_names, load
from fairexplain.datasets.policy import Groups
from fairexplain.datasets.schema import Level
from fairexplain.datasets.variants import require_sensitive
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.fairness.proxies import column_strengths
from fairexplain.metrics.impact_ratio import group_ratios
from fairexplain.models.base import Model
from fairexplain.models.extras import require_library
from fairexplain.models.wrapped import as_model
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.alternatives.levers import LANES, PLAIN
from fairexplain.search.alternatives.scoring import EvaluationSet
from fairexplain.search.alternatives.spec import DEFAULT_TOLERANCE, AboutChampion, AlternativesSpec
from fairexplain.search.spec import trials_or_default

_USUAL_SEED = 42


def alternatives(
    champion: Any,
    data: Source | None = None,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    reference: Mapping[str, Level] | None = None,
    holdout: Source | None = None,
    allow_reversed: bool | None = None,
    refit: bool = False,
    columns: Sequence[str] | None = None,
    tilt: bool = True,
    tolerance: float = DEFAULT_TOLERANCE,
    trials: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    folds: int | None = None,
    split_time: str | None = None,
    split_group: str | None = None,
    name: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: bool = True,
    progress: bool = False,
) -> AlternativesStudy:
    """Map AUC against the lowest impact ratio, at the approval rate of ``champion``.

    Every candidate is one LightGBM booster with a cut-off, and reads no sensitive column.
    ``trials`` and the arguments after it are as for :func:`fairexplain.optimize`.

    Args:
        champion: The model in use, with its cut-off. A saved model, or its id, brings its data
            and settings, and keeps the settings if ``data`` is given.
        data: People such as those that the champion was fitted on. Those with no outcome count in
            approval rates and impact ratios, and not in fits or in AUC.
        bands: Where a numeric attribute's bands begin, such as {"age": [25, 62]}.
        reference: Each attribute's reference group, as a level or any value in its band. By
            default it is the group with the highest approval rate.
        holdout: People whom the champion was not fitted on. Half of them compare the candidates,
            half test the choice, and all of ``data`` trains.
        refit: Compare with a copy of the champion that is fitted on the search's training rows.
            With neither this nor a holdout, every comparison says that it may be uneven.
        columns: Those that a candidate may read. By default, the champion's own.
        tilt: If false, no sensitive attribute is used in training. It then only helps to choose.
        tolerance: The most AUC that the recommended candidate may give up.
        seed: By default, the one that is stored with a saved champion, or else 42.
    """
    require_library("lightgbm")
    executor = Executor(workers, scheduler)
    roles = {"target": target, "favorable": favorable, "sensitive": column_names(sensitive)}
    groups_by = {"bands": bands, "reference": reference, "allow_reversed": allow_reversed}
    case = _champion_case(champion, data, holdout, roles | groups_by)
    if seed is None:
        seed = case.stated.stated.get("seed", _USUAL_SEED)
    by = [None if each is None else str(each) for each in (split_time, split_group)]
    rows = rows_of(case, Splitting.checked(seed, folds, *by))
    variables, policy = rows.data.collapsed, case.policy
    model = as_model(case.require_model(), case.data.expanded.features)
    scored, about = _champion(case, rows, refit)
    readable = _readable(model, case, rows, column_names(columns))
    spec = AlternativesSpec.checked(
        **asdict(rows.splitting),
        bands=policy.bands,
        reference=policy.reference,
        sensitive=case.settings.sensitive,
        trials=trials_or_default(trials, seconds),
        models=tuple(LANES) if tilt else (PLAIN,),
        seconds=seconds,
        tolerance=tolerance,
        champion=about,
        has_unused_holdout=rows.has_unused_holdout,
        has_unused_weights=policy.weights is not None,
        columns=readable,
        strengths=dict.fromkeys(readable, 0),
    )
    groups = Groups.of(variables.frame, spec.sensitive, spec.bands, spec.reference)
    _require_comparable(scored, groups, rows)
    spec = spec.changed(strengths=_strengths(rows, readable, groups), reference=groups.reference)
    name = name or f"Alternatives to {about.name} ({', '.join(spec.sensitive)})"
    run = {"wait": wait, "progress": progress}
    study = start(rows.data, spec, name, executor, split=rows.split, champion=scored, **run)
    return cast(AlternativesStudy, study)


def _champion_case(
    champion: Any, data: Source | None, holdout: Source | None, arguments: Mapping[str, Any]
) -> Case:
    saved = saved_case(champion)
    if data is not None and (saved is None or is_frame(data)):
        data = load(data)  # a study stores its rows, so they must be typed
    case = resolve(saved or champion, {**arguments, "holdout": holdout}, data=data)
    require_sensitive(case.data.frame, case.settings.sensitive)
    if holdout is not None and case.search is not None:
        raise FairexplainError("A study's candidate keeps its study's rows. Leave out the holdout.")
    return case


def _champion(case: Case, rows: Rows, refit: bool) -> tuple[Champion, AboutChampion]:
    scored = champion_of(case, rows.data)
    rate = float(scored.decisions[rows.split.scored()].mean())
    if rate in (0, 1):
        raise FairexplainError(
            f"The champion approves {'everyone' if rate else 'nobody'} in the validation rows, so "
            "there is no disparity to lessen. Check its cut-off and its favorable decision."
        )
    about = AboutChampion(
        name=case.title,
        id=case.id or None,
        settings=case.recorded(Affects.ALTERNATIVES) if case.id else None,
        rule=case.rule_in_words,
        approval_rate=rate,
        rows="refitted" if refit else rows.to_champion,
    )
    return refitted(case, rows.data, rows.split, rate) if refit else scored, about


def _readable(model: Model, case: Case, rows: Rows, columns: list[str] | None) -> list[str]:
    """The data's usual sensitive columns are left out too, unless they are named."""
    data, sensitive = rows.data.collapsed, case.settings.sensitive
    if columns is None:
        read = data.features if model.feature_names_in_ is None else model.feature_names_in_
        splitting = rows.splitting.split_time, rows.splitting.split_group
        usual = data.sets.variables([*sensitive, *case.dataset.sensitive])
        derived = moved_by(derived_in(data.frame, data.codebook), usual)
        hidden = {*usual, *splitting, *(each.name for each in derived)}
        columns = [str(name) for name in data.sets.variables(read) if name not in hidden]
    columns = data.sets.variables(columns)
    if named := [name for name in columns if name in sensitive]:
        raise FairexplainError(f"No alternative may read the sensitive {listing(named)}.")
    if not columns:
        raise FairexplainError("No column is left for an alternative to read. Name some.")
    require_known(columns, data.features, "column")
    return list(dict.fromkeys(columns))


def _require_comparable(champion: Champion, groups: Groups, rows: Rows) -> None:
    outcome, frame = Outcome.of(rows.data), rows.data.frame
    truth, known = outcome.truth(frame), outcome.known(frame)
    for part, places in (("validation", rows.split.scored()), ("test", rows.split.rows("test"))):
        ratios = group_ratios(champion.on(EvaluationSet(places, truth, known, groups)))
        for name, each, code in zip(groups.labels, ratios, groups.reference_codes, strict=True):
            if code is not None and np.isnan(each[code]):
                raise FairexplainError(
                    f"The reference group {groups.reference[name]!r} of {name!r} has under "
                    f"{SMALL_GROUP} people in the {part} rows, or nobody who is approved. Choose "
                    "a larger one."
                )
            if (~np.isnan(each)).sum() < 2:
                raise FairexplainError(
                    f"The {part} rows do not have two groups of {name!r} to compare. Choose "
                    "another attribute, or other bands."
                )


def _strengths(rows: Rows, columns: list[str], groups: Groups) -> dict[str, float]:
    table = (
        rows.data.collapsed.frame[columns].assign(**groups.labels).iloc[rows.split.rows("train")]
    )
    found = column_strengths(table, list(groups.labels), seed=rows.splitting.seed)
    return found.groupby("column")["strength"].max().round(3).to_dict()
