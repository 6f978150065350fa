"""The optional libraries of models. Each is an extra of the same name."""

from __future__ import annotations

from importlib import import_module

from fairexplain.errors import FairexplainError

LIBRARIES = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost"}


def require_library(library: str) -> None:
    try:
        import_module(library)
    except (ImportError, OSError, ValueError) as error:  # on a Mac, two of them also need OpenMP
        raise FairexplainError(
            f"The model needs {LIBRARIES[library]} ({error}). Install the {library} extra: in a "
            f'clone of fairexplain, run pip install ".[{library}]".'
        ) from error


def blame_extra(error: Exception) -> None:
    """Name the extra, if reading a model failed for the lack of one."""
    library = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else None
    if library in LIBRARIES:
        require_library(library)
