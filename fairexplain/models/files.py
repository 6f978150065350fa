"""Model files: skops from anyone, joblib from a trusted source, and bundles of searched models.

A bundle is a skops file too. It holds one dictionary of text, arrays and scikit-learn trees, and
names no class of this package, so that moving a class here cannot break a file out there.
"""

from __future__ import annotations

import io
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import Model, bare
from fairexplain.models.encoding import Encoder
from fairexplain.models.scorers import Linear, Network
from fairexplain.models.searched import DecisionRule, SearchedModel
from fairexplain.models.trust import load_checked, untrusted_types
from fairexplain.models.wrapped import wrap
from fairexplain.paths import read_file, write_file

SUFFIX = ".skops"
FORMAT = "fairexplain model"
VERSION = 1
_ARRAY_SCORERS = {"linear": Linear, "network": Network}


@dataclass(frozen=True)
class _Recipe:
    """All of a searched model but its fitted scorer."""

    encoder: Encoder
    variants: Variants
    outcome: Outcome
    rule: DecisionRule


def load_model(path: str | Path, trusted: bool = False) -> Model:
    """Read a downloaded candidate, or a skops file of a model made elsewhere.

    With ``trusted=True`` a joblib or pickle file is read too. That runs any code in it. A file
    from another version of scikit-learn gives a warning.
    """
    model = read_model(path, trusted)
    for caution in model.cautions:
        warnings.warn(caution, stacklevel=2)
    return model


def read_model(path: str | Path, trusted: bool) -> Model:
    """For callers that show the model's cautions themselves."""
    content = read_file(path, "the model file")
    return _unpickle(content) if trusted and not _is_zip(content) else model_from_bytes(content)


def save_model(model: Any, path: str | Path) -> None:
    """Write a study's candidate, with its threshold and blend, for :func:`load_model`."""
    write_file(path, model_to_bytes(model))


def model_from_bytes(content: bytes) -> Model:
    """The model in a skops file or a bundle. Nothing is ever unpickled, so uploads may use it."""
    if not _is_zip(content):
        raise FairexplainError(
            "This is not a skops file. A pickle or joblib file runs code when it is read, so it "
            "is taken only from a path marked as trusted (--trusted, or trusted=True). Or save "
            "the model with skops.io.dump(model, 'model.skops')."
        )
    loaded, saved_with = load_checked(content)
    is_bundle = isinstance(loaded, dict) and str(loaded.get("format")) == FORMAT
    model = _from_bundle(loaded) if is_bundle else wrap(loaded)
    model.saved_with = saved_with
    return model


def model_to_bytes(model: Any) -> bytes:
    """A searched model as a bundle, free of pickles."""
    import skops.io

    model = bare(model)
    if not isinstance(model, SearchedModel):
        raise FairexplainError(
            f"Only a study's candidate can be saved this way, not a {type(model).__name__}. "
            "Save an estimator with skops.io.dump."
        )
    recipe = _Recipe(
        model.encoder, model.variants, model.outcome, DecisionRule(model.threshold, model.blend)
    )
    kinds = {scorer: kind for kind, scorer in _ARRAY_SCORERS.items()}
    kind = kinds.get(type(model.scorer), "trees")
    bundle = {
        "format": FORMAT,
        "version": VERSION,
        "recipe": TypeAdapter(_Recipe).dump_json(recipe).decode(),
        "kind": kind,
        "scorer": model.scorer if kind == "trees" else vars(model.scorer),
    }
    content = skops.io.dumps(bundle, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    if refused := untrusted_types(content):
        raise FairexplainError(
            f"The model holds {listing(refused)}, which a model file may not. Its family must "
            "return a scorer that can be saved: see fairexplain/models/scorers.py."
        )
    return content


def _from_bundle(bundle: dict[str, Any]) -> SearchedModel:
    if bundle.get("version") != VERSION:
        raise FairexplainError(
            f"The model file has format version {bundle.get('version')}, and this fairexplain "
            f"reads version {VERSION}. Upgrade fairexplain."
        )
    try:
        recipe = TypeAdapter(_Recipe).validate_json(bundle["recipe"])
        kind, fitted = bundle["kind"], bundle["scorer"]
        scorer = fitted if kind == "trees" else _ARRAY_SCORERS[kind](**fitted)
        return SearchedModel(recipe.encoder, scorer, recipe.variants, recipe.outcome, recipe.rule)
    except (KeyError, TypeError, ValueError) as error:
        raise FairexplainError("The model file is damaged. Download it again.") from error


def _unpickle(content: bytes) -> Model:
    import joblib
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            loaded = joblib.load(io.BytesIO(content))
    except Exception as error:  # a pickle can fail in any code that it names
        raise FairexplainError(
            f"Cannot load the joblib file ({type(error).__name__}: {error}). It needs the "
            "packages, and the versions, that it was saved with."
        ) from error
    model = loaded if isinstance(loaded, Model) else wrap(loaded)
    for each in caught:
        if isinstance(each.message, InconsistentVersionWarning):
            model.saved_with = each.message.original_sklearn_version
        else:
            warnings.warn(each.message, stacklevel=4)
    return model


def _is_zip(content: bytes) -> bool:
    return content.startswith(b"PK")
