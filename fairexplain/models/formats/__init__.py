"""The model files of LightGBM, XGBoost, CatBoost and ONNX, each in a module of that name.

These libraries trust their files: a damaged one aborts, crashes or hangs the process, at loading or
in a later prediction. So each module has a ``checked``, which is run in a child process, and whose
result alone is given to its ``load``.
"""

from __future__ import annotations

import codecs
import re
from importlib import import_module
from types import ModuleType
from typing import Any

from fairexplain.errors import RemedyInCode, UnusableFile
from fairexplain.models.extras import LIBRARIES, require_library
from fairexplain.models.formats.isolation import isolated

MOST_BYTES = 256 * 1024**2

_FILES = {
    "lightgbm": rb"tree\n",
    "xgboost": rb'\{[iUIlL]|\s*\{.{0,200}"learner"\s*:',
    "catboost": rb'CBM1|\s*\{\s*"(ctr_data|features_info|model_info|oblivious_trees)"',
    # A protobuf message that starts with its version, and then one of a model's other fields.
    "onnx": rb"\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]",
}
_DUMPS = {
    "lightgbm": rb'\s*\{\s*"name"\s*:\s*"tree"',
    "xgboost": rb'booster\[0\]:|0:(\[|leaf=)|bias:|[\s\[]*\{\s*"(nodeid|bias)"',
}


def library_for(content: bytes) -> str | None:
    """The library whose file this is, by how it starts. A dump, which none can read, is refused."""
    start = _plain(content[:1000])
    for library, pattern in _DUMPS.items():
        if re.match(pattern, start):
            raise RemedyInCode(
                f"This file is a dump from {LIBRARIES[library]}, which describes a model but "
                "cannot be loaded again.",
                "Save the model with save_model, in place of dump_model.",
                "Ask the model's maker to save the model itself.",
            )
    return next((name for name, each in _FILES.items() if re.match(each, start, re.DOTALL)), None)


def checked(library: str, content: bytes) -> bytes:
    """The file in a form that is safe to load and to predict with."""
    if len(content) > MOST_BYTES:
        raise UnusableFile(
            f"The {LIBRARIES[library]} file is larger than {MOST_BYTES / 1024**2:g} MB, which is "
            "the limit."
        )
    what = f"The {LIBRARIES[library]} file"
    return isolated(_reader(library).checked, _plain(content), [library], what)


def load(library: str, content: bytes) -> Any:
    """The estimator in what ``checked`` gave."""
    return _reader(library).load(content)


def _reader(library: str) -> ModuleType:
    require_library(library)
    return import_module(f"{__name__}.{library}")


def _plain(content: bytes) -> bytes:
    """Text as it was before an editor or a transfer on Windows changed it."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    return re.sub(rb"\r+\n", b"\n", content) if content.startswith(b"tree\r") else content
