"""Flags that several commands share, declared once as the fields of a dataclass.

Typer reads one flag from each parameter of a command, and has no groups of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args, get_origin


class Without:
    """Leaves flags out of a group, as in ``Annotated[TableFlags, Without("period")]``."""

    def __init__(self, *names: str) -> None:
        self.names = names


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: each group's flags stand in place of its parameter."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[Any, list[str]]] = {}
    for parameter in _read_parameters(command):
        hint = parameter.annotation
        group, *marks = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        if not is_dataclass(group):
            parameters.append(parameter)
            continue
        left_out = [name for mark in marks for name in mark.names]
        flags = [flag for flag in _read_parameters(group) if flag.name not in left_out]
        groups[parameter.name] = group, [flag.name for flag in flags]
        parameters += flags

    @wraps(command)
    def run(**given: Any) -> None:
        for name, (group, flags) in groups.items():
            given[name] = group(**{flag: given.pop(flag) for flag in flags})
        command(**given)

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _read_parameters(function: Any) -> list[Parameter]:
    return list(signature(function, eval_str=True).parameters.values())
