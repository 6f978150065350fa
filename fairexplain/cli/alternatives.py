"""``fairexplain alternatives``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common, tables
from fairexplain.cli.optimize import Csv, require_results, summarize
from fairexplain.errors import FairexplainError

_OF_A_RESULT = ("source", "tolerance", "max_locked_out", "choose", "candidate", "csv")


def alternatives(
    context: Context,
    source: Annotated[
        str,
        Argument(
            metavar="ID_OR_DATA",
            help="A saved model; data, with --model; or an earlier search, to show its result.",
        ),
    ],
    model: cases.ModelFile = None,
    trusted: cases.Trusted = False,
    *,
    rule_flags: cases.RuleFlags,
    table: tables.Unaudited,
    bands: common.Bands = None,
    reference: common.Reference = None,
    weights: common.Weights = None,
    holdout: Annotated[
        Path | None, Option(help="People whom the champion was not fitted on.")
    ] = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    training_rows: cases.TrainingRows = None,
    refit: Annotated[
        bool | None,
        Option(
            "--refit/--no-refit",
            help="Compare with a copy fitted on the search's training rows. Default: wherever the "
            "champion may have seen the others.",
        ),
    ] = None,
    column: Annotated[
        list[str] | None, Option(help="One that candidates may read. Default: the champion's.")
    ] = None,
    keep_directions: Annotated[
        bool, Option(help="Only models under which doing better never hurts. See --monotone.")
    ] = False,
    monotone: common.Monotone = None,
    recourse: Annotated[
        bool, Option("--recourse", help="Report how many each model locks out.")
    ] = False,
    actionable: common.SearchActionable = None,
    max_locked_out: Annotated[
        str | None,
        Option(
            metavar="SHARE",
            help="The most of any group to lock out, such as 0.1, or champion. It is kept.",
        ),
    ] = None,
    tilt: Annotated[bool, Option(help="Allow the sensitive attributes in training.")] = False,
    tolerance: Annotated[
        float | None, Option(help="The most AUC to give up. It is kept. Default: 0.005.")
    ] = None,
    choose: Annotated[
        str | None,
        Option(metavar="REASON", help="Confirm the candidate on the test rows: a recorded look."),
    ] = None,
    candidate: Annotated[int | None, Option(help="To choose. Default: the recommended.")] = None,
    trials: Annotated[int | None, Option(help="With --tilt, as many again.")] = None,
    seconds: Annotated[float | None, Option(help="For the whole search.")] = None,
    folds: common.Folds = None,
    split_time: common.SplitTime = None,
    split_group: common.SplitGroup = None,
    seed: cases.Seed = None,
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
    study, limit = _earlier_search(source), _read_limit(max_locked_out)
    if study is None:
        rule = rule_flags.read()
        if cases.is_saved(source, model, table):
            if table.join and not holdout:
                raise FairexplainError("With a saved model, --join needs --holdout.")
            champion = api.with_arguments(source, rule | table.roles)
            common.tell(api.warnings_of(champion))
        elif model is None:
            raise FairexplainError("Name the champion: a saved model's id, or a file with --model.")
        else:
            champion = cases.from_files(source, table, model, trusted, rule)
        study = fx.alternatives(
            champion,
            sensitive=table.sensitive or None,
            **common.read_groups(bands, reference),
            holdout=cases.read_other_rows(
                champion.described,
                holdout,
                holdout_favorable,
                table.join if holdout else None,
                champion.settings.identifier,
            ),
            weights=weights,
            training_rows=training_rows,
            refit=refit,
            columns=column or None,
            monotone=common.read_monotone(monotone) or keep_directions,
            recourse=recourse,
            actionable=actionable or None,
            max_locked_out=limit,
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
    elif _typed_flags(context) - {*_OF_A_RESULT}:
        raise FairexplainError(
            "An earlier search takes only --tolerance, --max-locked-out, --choose, --candidate "
            "and --csv. To search on, use `fairexplain resume`."
        )
    else:
        study.update(tolerance=tolerance, max_locked_out=limit)
    if choose is not None and candidate is None and study.recommend() is None:
        common.tell(["No alternative is recommended, so nothing was chosen. See --candidate."])
    elif choose is not None:
        study.choose(candidate, reason=choose)
    summarize(study, csv, background)


def _read_limit(text: str | None) -> Any:
    """A number, or else the word as it was typed."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _earlier_search(key: str) -> api.AlternativesStudy | None:
    found = (study for study in fx.list_studies() if study.id == key)
    return next((study for study in found if isinstance(study, api.AlternativesStudy)), None)


def _typed_flags(context: Context) -> set[str]:
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
