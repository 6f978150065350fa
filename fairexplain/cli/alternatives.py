"""``fairexplain alternatives``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common, records
from fairexplain.cli.optimize import Csv, require_results, summarize
from fairexplain.errors import FairexplainError

_OF_A_RESULT = ("source", "tolerance", "choose", "candidate", "csv")


def alternatives(
    context: Context,
    source: Annotated[
        str,
        Argument(
            metavar="ID_OR_DATA",
            help="A saved model; data, with --model; or an earlier search, to show its result.",
        ),
    ],
    model: records.ModelFile = None,
    trusted: records.Trusted = False,
    threshold: records.Threshold = None,
    favorable_decision: records.FavorableDecision = None,
    target: common.Target = None,
    favorable: common.Favorable = None,
    sensitive: common.Sensitive = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
    bands: common.Bands = None,
    reference: common.Reference = None,
    holdout: Annotated[
        Path | None, Option(help="People whom the champion was not fitted on.")
    ] = None,
    refit: Annotated[
        bool, Option("--refit", help="Compare with a copy fitted on the search's training rows.")
    ] = False,
    column: Annotated[
        list[str] | None, Option(help="One that candidates may read. Default: the champion's.")
    ] = None,
    tilt: Annotated[bool, Option(help="Allow the sensitive attributes in training.")] = True,
    tolerance: Annotated[
        float | None, Option(help="The most AUC to give up. It is kept. Default: 0.005.")
    ] = None,
    choose: Annotated[
        str | None,
        Option(metavar="REASON", help="Confirm the candidate on the test rows: a recorded look."),
    ] = None,
    candidate: Annotated[int | None, Option(help="To choose. Default: the recommended.")] = None,
    trials: Annotated[int | None, Option(help="Untilted, and as many tilted.")] = None,
    seconds: Annotated[float | None, Option(help="For the whole search.")] = None,
    folds: common.Folds = None,
    split_time: common.SplitTime = None,
    split_group: common.SplitGroup = None,
    seed: int = 42,
    name: common.StudyName = None,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
    background: common.Background = False,
    csv: Csv = None,
) -> None:
    """Search for a model that does as well as yours with less disparity."""

    require_results(csv, background)
    if (choose is not None and background) or (choose is None and candidate is not None):
        raise FairexplainError("--candidate needs --choose, which cannot go with --background.")
    study = _earlier(source)
    if study is None:
        if records.is_saved(source, model, drop, review):
            rule = {"favorable_decision": favorable_decision, "threshold": threshold}
            champion = records.overridden(records.opened(source, None), **rule)
        elif model is None:
            raise FairexplainError("Name the champion: a saved model's id, or a file with --model.")
        else:
            rows = common.load_data(source, target, favorable, drop, review, unknown_outcomes=True)
            champion = records.of_files(rows, model, trusted, favorable_decision, threshold)
        study = fx.alternatives(
            champion,
            target=target,
            favorable=favorable,
            sensitive=sensitive or None,
            **common.policy_in(bands, reference),
            holdout=holdout,
            refit=refit,
            columns=column or None,
            tilt=tilt,
            tolerance=api.DEFAULT_TOLERANCE if tolerance is None else tolerance,
            trials=trials,
            seconds=seconds,
            seed=seed,
            folds=folds,
            split_time=split_time,
            split_group=split_group,
            name=name,
            workers=workers,
            scheduler=scheduler,
            wait=not background,
            progress=True,
        )
    elif _given(context) - {*_OF_A_RESULT}:
        raise FairexplainError(
            "An earlier search takes only --tolerance, --choose, --candidate and --csv. To search "
            "on, use `fairexplain resume`."
        )
    else:
        study.update(tolerance=tolerance)
    if choose is not None and candidate is None and study.recommend() is None:
        common.tell(["No alternative is recommended, so nothing was chosen. See --candidate."])
    elif choose is not None:
        study.choose(candidate, reason=choose)
    summarize(study, csv, background)


def _earlier(key: str) -> api.AlternativesStudy | None:
    found = (study for study in fx.list_studies() if study.id == key)
    return next((study for study in found if isinstance(study, api.AlternativesStudy)), None)


def _given(context: Context) -> set[str]:
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
