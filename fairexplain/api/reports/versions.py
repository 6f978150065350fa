"""The libraries behind a report's figures, and their versions."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from inspect import getclosurevars, isfunction, ismethod, ismodule
from platform import python_version
from typing import Any

from fairexplain.api.studies.alternatives import AlternativesStudy
from fairexplain.api.studies.study import Study
from fairexplain.models.parts import parts_of

#: Every audit runs on these.
_CORE = ("fairexplain", "numpy", "scipy", "pandas", "scikit-learn")
#: Packages that are installed under another name.
_INSTALLED_AS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}


def installed_versions(models: Iterable[Any], more: Iterable[str] = ()) -> dict[str, str]:
    """Python, the core libraries, those that these models are made of, and ``more``."""
    packages = {name for model in models for name in _find_packages(model)}
    packages.discard("pyarrow")  # in which pandas keeps the names of a model's columns
    own = (name for name in packages - sys.stdlib_module_names if not name.startswith("_"))
    used = sorted(_INSTALLED_AS.get(name, name) for name in own)
    found = {name: _find_version(name) for name in (*_CORE, *used, *more)}
    return {"python": python_version()} | {name: each for name, each in found.items() if each}


def search_versions(study: Study) -> dict[str, str]:
    """Those that a study recorded, of the libraries that its search used."""
    used = ["python", *_CORE, "smac", "ConfigSpace"]
    if isinstance(study, AlternativesStudy):
        used.append("lightgbm")
    if "sensei" in study.spec.models:
        used += ["torch", "inFairness"]
    return {name: each for name, each in study.versions.items() if name in used}


def _find_packages(model: Any) -> Iterator[str]:
    """The packages of a model's parts and their base classes, and of what its own code names."""
    waiting, followed = [model], set()
    while waiting:
        for part in parts_of(waiting.pop()):
            function = part.__func__ if ismethod(part) else part
            if not isfunction(function):
                yield from (_top(kind.__module__) for kind in type(part).__mro__)
            elif function not in followed:
                followed.add(function)
                yield _top(function.__module__)
                named = [*_named_by(function), getattr(part, "__self__", None)]
                yield from (_top(each.__name__) for each in named if ismodule(each))
                waiting.append(named)


def _named_by(function: Any) -> list[Any]:
    """What a function of the user's own refers to, such as the booster that it asks."""
    if "site-packages" in function.__code__.co_filename or _top(function.__module__) in _CORE:
        return []
    with suppress(ValueError):  # a variable of its closure that was never set
        found = getclosurevars(function)
        return [*found.nonlocals.values(), *found.globals.values()]
    return []


def _top(module: str | None) -> str:
    return (module or "builtins").partition(".")[0]


@cache
def _find_version(name: str) -> str | None:
    """The user's own code has none. A variant, such as xgboost-cpu, states it in its module."""
    try:
        return version(name)
    except PackageNotFoundError:
        stated = getattr(sys.modules.get(name), "__version__", None)
        return None if stated is None else str(stated)
