"""Libraries that may be absent, and the extras that install them."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec

from fairexplain.errors import RemedyInCode

#: The libraries whose own model files can be read.
LIBRARIES = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost", "onnx": "ONNX"}
#: The modules that each extra brings.
_EXTRAS = {
    "xgboost": ("xgboost",),
    "catboost": ("catboost",),
    "onnx": ("onnx", "onnxruntime"),
    "sensei": ("torch", "inFairness"),
}


def has_extra(extra: str) -> bool:
    """Whether an extra is installed. This imports none of it."""
    try:
        return all(map(find_spec, _EXTRAS[extra]))
    except ImportError:
        return False


def installing(extra: str) -> str:
    """How to install an extra, as a sentence."""
    return f'Install the {extra} extra: in a clone of fairexplain, run pip install ".[{extra}]".'


def require_library(library: str) -> None:
    try:
        import_module(library)
        if library == "onnx" and not has_extra("onnx"):  # only a worker imports its runtime
            raise ModuleNotFoundError("No module named 'onnxruntime'")
    except (ImportError, OSError, ValueError) as error:
        remedy = installing(library) if library in _EXTRAS else "Install it again."
        if not isinstance(error, ImportError) and library != "onnx":
            remedy += " On a Mac, it also needs OpenMP: run brew install libomp."
        raise RemedyInCode(
            f"The model needs {LIBRARIES[library]} ({error}).",
            remedy,
            "Ask whoever runs this dashboard to install it.",
        ) from error


def blame_extra(error: Exception) -> None:
    """Name the extra, if reading a model failed for the lack of one."""
    library = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else None
    if library in LIBRARIES:
        require_library(library)
