"""``fairexplain.alternatives``: search for a model that does as well with less disparity."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd

from fairexplain.api.alternatives.champion import score_champion
from fairexplain.api.alternatives.columns import readable_columns
from fairexplain.api.alternatives.rows import Rows, Splitting, rows_of
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.studies.alternatives import AlternativesStudy, read_lockout_limit
from fairexplain.api.studies.lockouts import request_for_search, require_recourse
from fairexplain.api.studies.starting import start
from fairexplain.case.case import Case
from fairexplain.case.resolve import resolve, saved_case
from fairexplain.datasets.codes import require_stated_bands
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.frames import is_frame
from fairexplain.datasets.groups import SMALL_GROUP, Bands
from fairexplain.datasets.loading import Source, column_names, load
from fairexplain.datasets.policy import Groups, weights_in
from fairexplain.datasets.schema import Level
from fairexplain.datasets.special import with_found_codes
from fairexplain.datasets.splits import PARTS
from fairexplain.datasets.variants import require_sensitive
from fairexplain.errors import FairexplainError, listing
from fairexplain.fairness.proxies import column_strengths
from fairexplain.metrics.impact_ratio import group_ratios
from fairexplain.models.extras import require_library
from fairexplain.recourse.actions import Action
from fairexplain.recourse.request import Request
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator
from fairexplain.search.alternatives.levers import LANES, PLAIN
from fairexplain.search.alternatives.scoring import EvaluationSet
from fairexplain.search.alternatives.spec import DEFAULT_TOLERANCE, AlternativesSpec
from fairexplain.search.lockout import Part
from fairexplain.search.spec import GROUP_RULES, trials_or_default

_USUAL_SEED = 42


def alternatives(
    champion: Any,
    data: Source | None = None,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    bands: Bands | None = None,
    reference: Mapping[str, Level] | None = None,
    weights: str | None = None,
    holdout: Source | None = None,
    training_rows: bool | None = None,
    allow_reversed: bool | None = None,
    refit: bool | None = None,
    columns: Sequence[str] | None = None,
    monotone: bool | Mapping[str, str] | None = None,
    recourse: bool = False,
    actionable: Iterable[str | Action] | None = None,
    max_locked_out: float | Literal["champion"] | None = None,
    tilt: bool = False,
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
    """Search for a model that predicts as well as ``champion``, with a higher impact ratio.

    The impact ratio is a group's approval rate over its reference group's, and the lowest one
    counts. Every candidate is one LightGBM booster that approves as many people as the champion,
    and reads no sensitive column. It keeps the champion's knock-outs, and gets a referral band that
    refers a similar share. ``trials`` and the arguments after it are as for
    :func:`fairexplain.optimize`.

    Args:
        champion: The model in use, with its cut-off. A saved model, or its id, brings its data
            and settings, and keeps the settings if ``data`` is given.
        data: People such as those that the champion was fitted on. Those with no outcome count in
            approval rates and impact ratios, and not in fits or in AUC.
        bands: Where a numeric attribute's bands begin, such as {"age": [25, 62]}, or "each" or
            "fifths".
        reference: Each attribute's reference group, as a level or any value in its band. By
            default it is the group with the highest approval rate.
        weights: The column of sample weights, which count in every fit, figure and interval.
        holdout: People whom the champion was not fitted on. Half of them compare the candidates,
            half test the choice, and all of ``data`` trains.
        training_rows: False if the champion was not fitted on ``data``.
        refit: Whether to compare with a copy of the champion that is fitted on the search's
            training rows. By default it is refitted wherever it may have seen the other rows. If
            it is not, a search that finds nothing is inconclusive.
        columns: The columns that a candidate may read. By default, the champion's own. They are
            required if the champion does not name its columns, as with a function.
        monotone: Confine the search to models under which doing better never hurts. ``True`` takes
            the champion's directions, and a dict such as {"income": "up"} states others. The
            recommended candidate is proved to keep them.
        recourse: Report ``locked_out`` for the champion and each candidate: the highest share of
            any group who are refused and have no way out, within the champion's limits and rules.
        actionable: With ``recourse``, what people can change. By default, the champion's own.
        max_locked_out: Recommend only a candidate whose ``locked_out`` is at most this share, or
            with "champion" at most the champion's. It implies ``recourse``.
        tilt: Also search tilted boosters, which use the sensitive attributes in training.
        tolerance: The most AUC that the recommended candidate may give up.
        seed: By default, the one that is stored with a saved champion, or else 42.
    """
    require_library("lightgbm")
    executor = Executor(workers, scheduler)
    roles = {"target": target, "favorable": favorable, "sensitive": column_names(sensitive)}
    groups_by = {"bands": bands, "reference": reference, "weights": weights}
    stated = {"training_rows": training_rows, "allow_reversed": allow_reversed}
    directions = {} if isinstance(monotone, bool | None) else {"monotone": monotone}
    arguments = roles | groups_by | stated | directions | {"actionable": actionable}
    case = _champion_case(champion, data, holdout, arguments)
    require_recourse(recourse, needs_it=actionable is not None and max_locked_out is None)
    request = request_for_search(case) if recourse or max_locked_out is not None else None
    if monotone and not case.settings.monotone:
        raise FairexplainError(
            "No column has a direction to keep. State the way in which each gets better, such as "
            "income up, and search again."
        )
    kept = case.settings.monotone if monotone else {}
    if seed is None:
        seed = case.stated.stated.get("seed", _USUAL_SEED)
    by = [None if each is None else str(each) for each in (split_time, split_group)]
    rows, policy = rows_of(case, Splitting.checked(seed, folds, *by)), case.policy
    people = _people(case, rows)
    _require_weighted(people, rows)
    readable = readable_columns(case, rows, column_names(columns), kept)
    scored, about = score_champion(case, rows, people, refit)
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
        group_rules=GROUP_RULES,
        weights=policy.weights,
        columns=readable,
        monotone=kept,
        orders=case.orders if kept else {},
        strengths=dict.fromkeys(readable, 0),
    )
    _require_comparable(scored, people, rows)
    strengths = _strengths(rows, readable, people.groups, spec.weights)
    spec = spec.changed(strengths=strengths, reference=people.groups.stated_references)
    if request is not None:
        spec = _with_lockouts(spec, request, case, rows)
    if max_locked_out is not None:
        spec = spec.changed(max_locked_out=read_lockout_limit(max_locked_out, spec))
    attributes = ", ".join(map(rows.data.codebook.label, spec.sensitive))
    name = name or f"Alternatives to {about.name} ({attributes})"
    run = {"wait": wait, "progress": progress}
    study = start(rows.data, spec, name, executor, split=rows.split, champion=scored, **run)
    return cast(AlternativesStudy, study)


def _with_lockouts(
    spec: AlternativesSpec, request: Request, champion: Case, rows: Rows
) -> AlternativesSpec:
    """Record whom the champion locks out, on the test rows too, since the study keeps no model."""
    if estimated := spec.champion.estimated:
        raise FairexplainError(
            f"Who is locked out is counted by known groups, and {listing(estimated)} is only "
            "estimated. Search without `recourse`, or by other attributes."
        )
    asked = spec.model_copy(update={"recourse": request})
    evaluator, lockouts = AlternativesEvaluator(rows.data, asked, rows.split), {}
    for part in get_args(Part):
        survey = evaluator.draw_survey(part)
        lockouts[part] = survey.measure(survey.settle(champion.require_model()))
    return spec.changed(recourse=request, champion={**dict(spec.champion), "lockouts": lockouts})


def _champion_case(
    champion: Any, data: Source | None, holdout: Source | None, arguments: Mapping[str, Any]
) -> Case:
    saved = saved_case(champion)
    if data is not None and (saved is None or is_frame(data)):
        data = load(data)  # a study stores its rows, so they must be typed
    case = resolve(saved or champion, {**arguments, "holdout": holdout}, data=data)
    require_sensitive(case.data.frame, case.settings.sensitive, case.settings)
    if holdout is not None and case.search is not None:
        raise FairexplainError("A study's candidate keeps its study's rows. Leave out the holdout.")
    return case


def _people(case: Case, rows: Rows) -> EvaluationSet:
    """All of the study's rows, with their outcomes, groups and weights."""
    frame, policy, outcome = rows.data.collapsed.frame, case.policy, Outcome.of(rows.data)
    codebook = rows.data.collapsed.codebook
    require_stated_bands(frame, case.settings.sensitive, policy.bands, codebook)
    codebook = with_found_codes(codebook, frame, case.settings.sensitive, policy.bands)
    groups = Groups.of(frame, case.settings.sensitive, policy.bands, policy.reference, codebook)
    groups = replace(groups, weights=weights_in(frame, policy.weights))
    return EvaluationSet(np.arange(len(frame)), outcome.truth(frame), outcome.known(frame), groups)


def _require_weighted(people: EvaluationSet, rows: Rows) -> None:
    for part in PARTS:
        if len(np.unique(people.truth[people.to_fit(rows.split.rows(part))])) < 2:
            raise FairexplainError(
                f"Among the {part} rows, everyone with one of the outcomes has a weight of 0. "
                "Check the weights."
            )


def _require_comparable(champion: Champion, people: EvaluationSet, rows: Rows) -> None:
    groups = people.groups
    for part, places in (("validation", rows.split.scored()), ("test", rows.split.rows("test"))):
        ratios = group_ratios(champion.on(people.among(places)))
        for (name, by), each in zip(groups.each.items(), ratios, strict=True):
            if np.isnan(each[[*by.stated]]).any():
                raise FairexplainError(
                    f"The reference group {by.names[by.stated[0]]!r} of {name!r} has under "
                    f"{SMALL_GROUP} people in the {part} rows, or nobody who is approved. Choose "
                    "a larger one."
                )
            if (~np.isnan(each)).sum() < 2:
                raise FairexplainError(
                    f"The {part} rows do not have two groups of {name!r} to compare. Choose "
                    "another attribute, or other bands."
                )


def _strengths(
    rows: Rows, columns: list[str], groups: Groups, weights: str | None
) -> dict[str, float]:
    frame = rows.data.collapsed.frame[[*dict.fromkeys([*columns, *filter(None, [weights])])]]
    # Groups that are drawn by the probabilities are enough to rank the columns.
    draws = np.random.default_rng(rows.splitting.seed).random((len(frame), 1))
    drawn = {
        name: pd.Categorical((each.probabilities.cumsum(axis=1) < draws).sum(axis=1))
        for name, each in groups.estimated.items()
    }
    table = frame.assign(**groups.labels, **drawn).iloc[rows.split.rows("train")]
    found = column_strengths(table, groups.attributes, seed=rows.splitting.seed, weights=weights)
    return found.groupby("column")["strength"].max().reindex(columns).fillna(0).round(3).to_dict()
