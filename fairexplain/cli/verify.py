"""``fairexplain verify``"""

from __future__ import annotations

from typing import Annotated

import typer
from typer import Argument

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common
from fairexplain.errors import FairexplainError


def verify(
    source: Annotated[
        str, Argument(metavar="ID_OR_DATA", help="A saved model or a study; or data, with --model.")
    ],
    candidate: cases.Candidate = None,
    monotone: common.Monotone = None,
    sensitive: common.Sensitive = None,
    model: cases.ModelFile = None,
    trusted: cases.Trusted = False,
    threshold: cases.Threshold = None,
    favorable_side: cases.FavorableSide = None,
    score_of: cases.ScoreOf = None,
    favorable_decision: cases.FavorableDecision = None,
    refer: cases.Refer = None,
    knockouts: cases.Knockouts = None,
    removed: cases.RemovedKnockouts = None,
    confirm_knockouts: cases.ConfirmKnockouts = False,
    allow_reversed: cases.AllowReversed = False,
    target: common.Target = None,
    favorable: common.Favorable = None,
    identifier: common.Identifier = None,
    drop: common.Drop = None,
    review: common.ReviewFile = None,
) -> None:
    """Prove what a sensitive attribute can do to a decision, and whether doing better can hurt."""
    settings = cases.read_rule(
        threshold, favorable_side, score_of, favorable_decision, allow_reversed
    )
    settings |= cases.read_policy(refer, knockouts, removed, confirm_knockouts)
    settings |= common.given(sensitive=sensitive or None, monotone=common.read_monotone(monotone))
    if cases.is_saved(source, model, drop, review):
        settings |= common.read_roles(target, favorable, identifier)
        case = api.with_arguments(api.open_case(source, candidate), settings)
    elif model is None:
        raise FairexplainError("Name a saved model or a study by its id, or a file with --model.")
    elif candidate is not None:
        raise FairexplainError("--candidate goes only with a study's id.")
    else:
        flags = common.DataFlags(source, target, favorable, drop, review, identifier)
        case = cases.from_files(flags, model, trusted, settings)
    checked = fx.verify(case)
    common.tell(api.warnings_of(case))
    common.show([f"{case.label}, on {case.whom}"])
    typer.echo()
    common.show_sections(checked.sections())
