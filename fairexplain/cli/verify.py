"""``fairexplain verify``"""

from __future__ import annotations

from typing import Annotated

import typer
from typer import Argument

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cases, common, tables
from fairexplain.errors import FairexplainError


def verify(
    source: Annotated[
        str, Argument(metavar="ID_OR_DATA", help="A saved model or a study; or data, with --model.")
    ],
    candidate: cases.Candidate = None,
    monotone: common.Monotone = None,
    *,
    table: tables.Undated,
    model: cases.ModelFile = None,
    trusted: cases.Trusted = False,
    rule_flags: cases.RuleFlags,
) -> None:
    """Prove what a sensitive attribute can do to a decision, and whether doing better can hurt."""
    settings = rule_flags.read()
    settings |= common.given(
        sensitive=table.sensitive or None, monotone=common.read_monotone(monotone)
    )
    if cases.is_saved(source, model, table):
        settings |= table.roles
        case = api.with_arguments(api.open_case(source, candidate), settings)
    elif model is None:
        raise FairexplainError("Name a saved model or a study by its id, or a file with --model.")
    elif candidate is not None:
        raise FairexplainError("--candidate goes only with a study's id.")
    else:
        case = cases.from_files(source, table, model, trusted, settings)
    checked = fx.verify(case)
    common.tell(api.warnings_of(case))
    common.show([f"{case.label}, on {case.whom}"])
    typer.echo()
    common.show_sections(checked.sections())
