"""The command line. The library loads at its first use, so that ``--help`` is instant."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from fairexplain import __version__
from fairexplain.cli import (
    add_model,
    add_rows,
    alternatives,
    audit,
    cases,
    check,
    cohorts,
    describe,
    explain,
    letters,
    optimize,
    population,
    report,
    serve,
    studies,
    update,
    verify,
)
from fairexplain.cli.flag_groups import expand_groups
from fairexplain.cli.streams import guarded_streams
from fairexplain.errors import FairexplainError
from fairexplain.memory import collect_garbage_less, within_memory
from fairexplain.paths import NO_SPACE

COMMANDS: list[Callable[..., None]] = [
    serve.app,
    describe.describe,
    add_model.add_model,
    add_model.add_decisions,
    add_rows.add_rows,
    add_model.models,
    update.update,
    optimize.optimize,
    optimize.preset,
    check.settings,
    audit.audit,
    check.check,
    verify.verify,
    alternatives.alternatives,
    explain.explain,
    letters.letter,
    letters.codes,
    population.population,
    cohorts.cohorts,
    report.report,
    studies.studies,
    studies.resume,
    studies.stop,
    studies.rename,
    studies.floors,
    studies.lockouts,
    studies.delete,
    studies.log,
    studies.export,
    studies.import_,
]

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in COMMANDS:
    cli.command(command.__name__.strip("_").replace("_", "-"))(expand_groups(command))


@cli.callback(invoke_without_command=True)
def _overview(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Choose, audit and explain models that decide about people.

    With no command, open the dashboard. FAIREXPLAIN_HOME names the workspace.
    """
    if version:
        typer.echo(__version__)
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # the process is this command's own
        collect_garbage_less()
    words = sys.argv[1:] if arguments is None else arguments
    if not words or (words[0].startswith("-") and words[0] not in ("--help", "--version")):
        words = ["app", *words]
    with guarded_streams():
        try:
            with within_memory("this command"):
                cli(cases.pair_knockouts(words), prog_name="fairexplain")
        except FairexplainError as error:
            _fail(str(error))
        except OSError as error:
            if error.errno not in NO_SPACE:
                raise
            _fail(f"{error.strerror}. Free some space, and try again.")


def _fail(message: str) -> None:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(2)
