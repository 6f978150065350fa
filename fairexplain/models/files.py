"""Model files: skops and boosters' own from anyone, joblib from a trusted source, and bundles.

A bundle is a searched model in a skops file. It holds one dictionary of text, arrays and
scikit-learn trees, and names no class of this package, so that moving a class here cannot break a
file out there.
"""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.schema import Labels
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, RemedyInCode, listing
from fairexplain.memory import within_memory
from fairexplain.models import formats
from fairexplain.models.base import Model, ModelHolder, model_itself
from fairexplain.models.decision import DecisionRule, score_name
from fairexplain.models.encoding import Encoder
from fairexplain.models.extras import blame_extra
from fairexplain.models.formats.decision_rule import RuleLine, rule_in, with_rule
from fairexplain.models.knockouts import Knockout, knockouts_in_words
from fairexplain.models.points import STORED_START, PointsTable
from fairexplain.models.points_file import is_points_file, read_points_file
from fairexplain.models.scorers import Linear, Network, Trees
from fairexplain.models.searched import OperatingPoint, SearchedModel
from fairexplain.models.stating import wrap
from fairexplain.models.trust import load_checked, require_unpacked_within, untrusted_types
from fairexplain.models.versions import refuse_scikit_learn, unpickle
from fairexplain.models.wrapped import WrappedModel
from fairexplain.paths import read_file, write_file

SUFFIX = ".skops"
FORMAT = "fairexplain model"
#: A bundle with a policy has the second, so that an earlier release refuses it and drops nothing.
VERSION, VERSION_WITH_POLICY = 1, 2
_ARRAY_SCORERS = {"linear": Linear, "network": Network, "nodes": Trees}


@dataclass(frozen=True)
class _Recipe:
    """All of a searched model but its fitted scorer."""

    encoder: Encoder
    variants: Variants
    outcome: Outcome
    rule: OperatingPoint
    one_hot: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Policy:
    """What a searched model was wrapped in: a rule that may have a band, and knock-outs."""

    favorable: Labels | None
    rule: DecisionRule | None
    knockouts: tuple[Knockout, ...]


@dataclass(frozen=True)
class ModelFile:
    """A file that has passed its checks."""

    model: Model
    #: What to store, for :func:`stored_model`. A pickle has none.
    content: bytes | None
    #: Of the file as it came.
    sha256: str
    #: Whether it is a booster's own file that gives one number, and names no class.
    is_unlabeled: bool = False
    #: Whether it is a scorecard's table, which gives points and holds no cut-off.
    is_points: bool = False

    def __post_init__(self) -> None:
        self.model.file_sha256 = self.sha256


def load_model(path: str | Path, trusted: bool = False) -> Model:
    """Read a model from a file, whose format is told by its content.

    It reads LightGBM, XGBoost, CatBoost, ONNX and skops files, a scorecard's table of points in
    CSV or Excel, and the files of :func:`save_model`.

    With ``trusted=True`` it also reads a joblib or pickle file, which runs any code in it. An
    estimator from another version of scikit-learn is refused, since it may decide differently.
    """
    return read_model(path, trusted).model


@within_memory("the model file")
def read_model(path: str | Path, trusted: bool) -> ModelFile:
    """The model in a file, with what is needed to store it."""
    content = read_file(path, "the model file", formats.MOST_BYTES + 1)
    is_pickle = trusted and not _is_zip(content) and formats.library_for(content) is None
    is_pickle = is_pickle and not is_points_file(content)
    if len(content) > formats.MOST_BYTES and (is_pickle or _is_zip(content)):
        require_unpacked_within(0 if is_pickle else Path(path).stat().st_size)
        content = read_file(path, "the model file")
    if is_pickle:
        return ModelFile(_unpickle(content), None, sha256(content).hexdigest())
    return checked_file(content)


def save_model(model: Any, path: str | Path) -> None:
    """Write a model that a search found, with its decision rule, for :func:`load_model`.

    The file keeps any knock-outs and referral band. A candidate from
    :func:`fairexplain.alternatives` is a text file that LightGBM itself loads too.
    """
    write_file(path, model_to_bytes(model))


@within_memory("the model file")
def checked_file(content: bytes) -> ModelFile:
    """Nothing is ever unpickled, and no booster is loaded unchecked, so uploads may use it."""
    if is_points_file(content):
        table = read_points_file(content)
        return ModelFile(wrap(table), table.to_bytes(), sha256(content).hexdigest(), is_points=True)
    if _is_zip(content):
        return ModelFile(_from_skops(content, False), content, sha256(content).hexdigest())
    if (library := formats.library_for(content)) is None:
        raise RemedyInCode(
            "This is not a skops file, nor an ONNX file, nor one that LightGBM, XGBoost or "
            "CatBoost saved, nor a table of points with the columns variable, bin and points.",
            "A pickle or joblib file runs code when it is read, so it is taken only from a path "
            "marked as trusted (--trusted, or trusted=True). Or save the model with "
            "skops.io.dump(model, 'model.skops').",
            "A pickle or joblib file can run code, so it cannot be uploaded. Ask the model's maker "
            "for one of those files, or audit a table of its scores with no model file.",
        )
    model = stored_model(safe := formats.checked(library, content))
    is_unlabeled = isinstance(model, WrappedModel) and model.output.is_class_0 is not None
    return ModelFile(model, safe, sha256(content).hexdigest(), is_unlabeled)


@within_memory("the model file")
def stored_model(content: bytes) -> Model:
    """The model in the content of a :class:`ModelFile`, or in a bundle."""
    if content.startswith(STORED_START):
        return wrap(PointsTable.from_bytes(content))
    if (library := formats.library_for(content)) is None:
        return _from_skops(content, True)
    estimator, line = formats.load(library, content), rule_in(content)
    if line is None:
        return wrap(estimator)
    stated = {
        name: getattr(line, name) for name in ("features", "labels", "trained_with", "knockouts")
    }
    return WrappedModel(estimator, line.favorable, line.rule, **stated)


def model_to_bytes(model: Any) -> bytes:
    """A candidate as a bundle, or as a LightGBM file with its rule. Neither holds a pickle.

    Both also state the rule as a sentence, for whoever opens the file without this package.
    """
    from fairexplain.models import skops_io

    words = model.rule_in_words if isinstance(model, ModelHolder) else ""
    model = model_itself(model)
    if isinstance(model, Model) and model.rule is not None and not words:
        words = model.rule.in_words(score_name(model.rule.score_of, None, Codebook()))
        words = f"{words} {knockouts_in_words(model.knockouts, Codebook())}".strip()
    if isinstance(model, WrappedModel) and model.labels and model.rule:
        stated = model.arguments | model.arguments["rule"]
        line = RuleLine(**{name: stated[name] for name in RuleLine.model_fields})
        return with_rule(model.estimator.model_to_string(), line, words)
    versioned: dict[str, Any] = {"version": VERSION}
    if (
        isinstance(model, WrappedModel)
        and isinstance(model.estimator, SearchedModel)
        and not (model.given_as or model.filled)
    ):
        policy = _Policy(model.favorable, model.rule, model.knockouts)
        text = TypeAdapter(_Policy).dump_json(policy).decode()
        versioned = {"version": VERSION_WITH_POLICY, "policy": text}
        model = model.estimator
    if not isinstance(model, SearchedModel):
        raise FairexplainError(
            f"Only a study's candidate can be saved this way, not a {type(model).__name__}. "
            "Save an estimator with skops.io.dump."
        )
    recipe = _Recipe(model.encoder, model.variants, model.outcome, model.point, dict(model.one_hot))
    kinds = {scorer: kind for kind, scorer in _ARRAY_SCORERS.items()}
    kind = kinds.get(type(model.scorer), "trees")
    bundle = {
        "format": FORMAT,
        **versioned,
        "recipe": TypeAdapter(_Recipe).dump_json(recipe).decode(),
        "decision": words,
        "kind": kind,
        "scorer": model.scorer if kind == "trees" else vars(model.scorer),
    }
    content = skops_io.dumps(bundle, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    if refused := untrusted_types(content):
        raise FairexplainError(
            f"The model holds {listing(refused)}, which a model file may not. Its family must "
            "return a scorer that can be saved: see fairexplain/models/scorers.py."
        )
    return content


def _from_skops(content: bytes, is_stored: bool) -> Model:
    loaded, saved_with = load_checked(content, is_stored=is_stored)
    is_bundle = isinstance(loaded, dict) and str(loaded.get("format")) == FORMAT
    model = _from_bundle(loaded) if is_bundle else wrap(loaded)
    model.saved_with = saved_with
    return model


def _from_bundle(bundle: dict[str, Any]) -> Model:
    if bundle.get("version") not in (VERSION, VERSION_WITH_POLICY):
        raise FairexplainError(
            f"The model file has format version {bundle.get('version')}, and this fairexplain "
            f"reads up to version {VERSION_WITH_POLICY}. Upgrade fairexplain."
        )
    try:
        recipe = TypeAdapter(_Recipe).validate_json(bundle["recipe"])
        kind, fitted = bundle["kind"], bundle["scorer"]
        scorer = fitted if kind == "trees" else _ARRAY_SCORERS[kind](**fitted)
        parts = recipe.variants, recipe.outcome, recipe.rule, recipe.one_hot
        model = SearchedModel(recipe.encoder, scorer, *parts)
        if bundle["version"] == VERSION:
            return model
        return WrappedModel(model, **vars(TypeAdapter(_Policy).validate_json(bundle["policy"])))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise FairexplainError("The model file is damaged. Download it again.") from error


def _unpickle(content: bytes) -> Model:
    import joblib

    try:
        loaded, saved_with = unpickle(lambda: joblib.load(io.BytesIO(content)), content)
    except (FairexplainError, MemoryError):
        raise
    except Exception as error:  # a pickle can fail in any code that it names
        blame_extra(error)
        raise FairexplainError(
            f"Cannot load the joblib file ({type(error).__name__}: {error}). It needs the "
            "packages, and the versions, that it was saved with."
        ) from error
    if saved_with:
        raise refuse_scikit_learn(saved_with)
    return loaded if isinstance(loaded, Model) else wrap(loaded)


def _is_zip(content: bytes) -> bool:
    return content.startswith(b"PK")
