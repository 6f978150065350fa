"""The LightGBM and XGBoost boosters in a skops file, which get the checks of their own files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from fairexplain.models.extras import require_library
from fairexplain.models.formats.isolation import isolated


def check_boosters(content: bytes, libraries: Sequence[str], trusted: list[str]) -> None:
    for library in libraries:
        require_library(library)
    check = partial(_load, libraries, trusted)
    isolated(
        check, content, [*libraries, "fairexplain.models.skops_io"], "A booster in the model file"
    )


def _load(libraries: Sequence[str], trusted: list[str], content: bytes) -> bytes:
    """In the child alone, each booster is made to check its state as skops restores it."""
    from fairexplain.models import skops_io

    if "lightgbm" in libraries:
        from fairexplain.models.formats import lightgbm

        _guard(lightgbm.Booster, lightgbm.check_text, lightgbm.try_out)
    if "xgboost" in libraries:
        from fairexplain.models.formats import xgboost

        _guard(xgboost.Booster, xgboost.check_document, xgboost.try_out)
    skops_io.loads(content, trusted=trusted)
    return b""


def _guard(kind: Any, check: Callable[[Any], None], try_out: Callable[[Any], None]) -> None:
    restore = kind.__setstate__

    def guarded(booster: Any, state: dict[str, Any]) -> None:
        for key in {"_handle", "handle"} & state.keys():
            check(state[key])
        restore(booster, state)
        try_out(booster)

    kind.__setstate__ = guarded
