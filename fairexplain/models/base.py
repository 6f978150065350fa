"""The model interface: rows in the user's terms go in, decisions come out."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.conditions import Among, Columns, other_spellings, tests_in
from fairexplain.datasets.frames import frame_of, is_frame
from fairexplain.datasets.schema import Labels, as_tuple
from fairexplain.errors import FairexplainError, Unstated, listing, require_known
from fairexplain.models.decision import REFERRED, DecisionRule
from fairexplain.models.estimator import FittedEstimator
from fairexplain.models.knockouts import Knockout
from fairexplain.models.versions import ask_to_confirm, other_scikit_learn


class Model(FittedEstimator, ABC):
    """A model with its decision rule. It takes a DataFrame, and ignores columns it does not read.

    Get one from :func:`fairexplain.wrap` or :func:`fairexplain.load_model`.
    """

    #: The columns that it reads, in order. ``None`` where the model does not say.
    feature_names_in_: np.ndarray | None = None
    #: Those and the columns that it is given but does not read, in order.
    input_names: list[Any] | None = None
    #: The labels, in the order of ``predict_proba``. ``None`` for a regressor or where unknown.
    classes_: np.ndarray | None = None
    #: The decision that people want, or several.
    favorable: Labels | None = None
    #: If set, the decision is ``favorable`` exactly where this rule approves the ``scores`` and no
    #: knock-out applies.
    rule: DecisionRule | None = None
    #: The conditions that refuse a person, whatever the score.
    knockouts: tuple[Knockout, ...] = ()
    #: Whether it is known to decide some people by lot. Others may do so without saying.
    is_randomized = False
    #: Whether its scores are a scorecard's points.
    counts_points = False
    #: For a stored model, the scikit-learn that fitted it, until its answers here are checked.
    saved_with: str | None = None
    #: The SHA-256 of the file that it was read from, if any.
    file_sha256: str | None = None
    #: The sensitive attributes that a tilt is known to have used in its training.
    trained_with: tuple[str, ...] = ()

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """The decision for each row, in the user's own labels, or "referred" within a band."""

    @abstractmethod
    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Each class's probability. It ignores the rule, so take decisions from ``predict``."""

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        """The number that its rule cuts, on its owner's scale."""
        assert self.rule is not None and self.rule.score_of is not None
        return self.probability_of(self.rule.score_of, frame)

    def knocked_out(self, frame: pd.DataFrame) -> np.ndarray:
        """Whom each knock-out refuses: one row a person, and one column a knock-out."""
        return apply_knockouts(self.knockouts, frame)

    def find_unscorable(self, frame: pd.DataFrame) -> np.ndarray:
        """Who is knocked out and cannot be scored, as for a gap that its estimator does not take.

        A lender refuses them before scoring, so their score is NaN and no error.
        """
        return np.zeros(len(frame), dtype=bool)

    @property
    def has_policy(self) -> bool:
        """Whether it has a knock-out or a referral band."""
        return bool(self.knockouts) or (self.rule is not None and self.rule.refer is not None)

    @property
    def without_policy(self) -> Model:
        """The model as its score and cut-off alone decide, with no knock-out and no referral."""
        return self

    def probability_of(self, labels: Labels, frame: pd.DataFrame) -> np.ndarray:
        """For each row, the probability of a class, or of any of several."""
        assert self.classes_ is not None
        places = [self.classes_.tolist().index(label) for label in as_tuple(labels)]
        chances = self.predict_proba(frame)
        return chances[:, places[0]] if len(places) == 1 else chances[:, places].sum(axis=1)

    def merit_for(self, decision: Labels, frame: pd.DataFrame) -> np.ndarray | None:
        """A score that rises toward this decision: its probability, where the model has one."""
        if self.classes_ is None or not self.has_proba:
            return None
        return self.probability_of(decision, frame)

    def approval_in_words(self, decision: object) -> str | None:
        """A decision as "approved", "referred" or "refused", if one of two classes is favorable."""
        if self.favorable is None or self.classes_ is None or len(self.classes_) != 2:
            return None
        if decision == REFERRED and self.rule is not None and self.rule.refer is not None:
            return REFERRED
        return "approved" if decision == self.favorable else "refused"

    def is_scored_by_rule(self, desired: object) -> bool:
        """Whether the rule's own score is the one to show to those who seek this decision.

        It is not where they seek a refusal or a third class, whose probability says more.
        """
        if self.rule is None:
            return False
        return desired == self.favorable or not self.rule.is_on_probability

    @property
    def threshold(self) -> float | None:
        """The cut-off of its rule, as it was stated."""
        return None if self.rule is None else self.rule.threshold

    @property
    def labels_outcomes(self) -> bool:
        """Whether its labels can stand for outcomes. The 1 of a cut in points is only a yes."""
        is_any_score = self.rule is not None and self.rule.score_of is None
        return not (is_any_score and self.favorable in (0, 1))

    @property
    def has_scores(self) -> bool:
        """Whether it ranks people, by a probability or by any other score."""
        return self.rule is not None or (self.classes_ is not None and self.has_proba)

    @property
    def fitted_names(self) -> list[Any]:
        """Every column that describes a person to it, even if a wrapper drops that column."""
        return self.input_names or []

    @property
    def has_proba(self) -> bool:
        """Whether ``predict_proba`` may be called."""
        return True

    def cautions_for(self, frame: pd.DataFrame) -> list[str]:
        """Warnings of values in these rows that it was not fitted on."""
        return []

    def questions_about(
        self, frame: pd.DataFrame, confirmed: Collection[Any]
    ) -> Iterator[Unstated]:
        """What its owner must settle before its answers for these rows can be relied on.

        The values of the ``confirmed`` columns are not doubted.
        """
        if self.saved_with is not None and other_scikit_learn([("", self.saved_with)]):
            yield ask_to_confirm(self.saved_with)


class ModelHolder:
    """Stands for its ``model`` wherever only a model is asked for."""

    @property
    def model(self) -> Model | None:
        raise NotImplementedError

    @property
    def rule_in_words(self) -> str:
        """Who is approved, as a sentence in the owner's words."""
        raise NotImplementedError


def model_itself(model: Any) -> Any:
    """The model itself in place of a holder, also within a list."""
    if isinstance(model, list | tuple):
        return [model_itself(each) for each in model]
    return model.model if isinstance(model, ModelHolder) else model


def spelled(names: Sequence[Any], columns: Collection[Any]) -> list[Any]:
    """Names as ``columns`` has them.

    Loading turns 0 into "0" and " a" into "a", and LightGBM turns "a b" into "a_b". skl2onnx
    turns "1st-rate" into "_1st_rate", which counts only if one column alone gives that.
    """
    as_text = {str(c).replace(" ", "_"): c for c in columns} | {str(c): c for c in columns}

    def find(name: Any) -> Any:
        spellings = str(name), str(name).strip(), str(name).strip("_")
        if found := [as_text[each] for each in spellings if each in as_text]:
            return found[0]
        alike = [c for c in columns if _as_identifier(str(c)) == name and c not in names]
        return alike[0] if len(alike) == 1 else name

    return [name if name in columns else find(name) for name in names]


@lru_cache(4096)
def _as_identifier(name: str) -> str:
    return re.sub(r"[^\w+]|^(?=[0-9])", "_", name)


def apply_knockouts(knockouts: Sequence[Knockout], frame: pd.DataFrame) -> np.ndarray:
    """Whom each knock-out refuses: one row a person, and one column a knock-out."""
    frame = as_pandas(frame)
    is_refused = np.zeros((len(frame), len(knockouts)), dtype=bool)
    for place, knockout in enumerate(knockouts):
        names = spelled(knockout.columns, frame.columns)
        require_known(names, frame.columns, f"column in the knock-out {knockout.condition!r}")
        arrays = arrays_of(frame, names)
        columns = {own: arrays[name] for own, name in zip(knockout.columns, names, strict=True)}
        is_refused[:, place] = knockout.applied.met(columns)
        if not knockout.confirmed:
            _require_same_spelling(knockout, columns)
    return is_refused


def _require_same_spelling(knockout: Knockout, columns: Columns) -> None:
    """Refuse rows that write one of its levels otherwise, such as " Rent", and so would pass."""
    for test in tests_in(knockout.parsed):
        if isinstance(test, Among) and any(isinstance(level, str) for level in test.levels):
            held = pd.unique(columns[test.column]).tolist()
            if others := other_spellings(test.levels, held):
                raise FairexplainError(
                    f"These rows have {listing(others)} in {test.column!r}, which the knock-out "
                    f"{knockout.condition!r} spells otherwise. Spell them alike."
                )


def as_pandas(rows: Any) -> Any:
    """A polars frame as a pandas one, and anything else as it is."""
    return frame_of(rows) if is_frame(rows) and not isinstance(rows, pd.DataFrame) else rows


def require_features(frame: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    frame = as_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise FairexplainError(f"A model takes a DataFrame, not {type(frame).__name__}.")
    if absent := [name for name in features if name not in frame.columns]:
        raise FairexplainError(
            f"The model needs columns that the data lacks: {listing(absent)}. "
            f"The data has {listing(frame.columns)}."
        )
    return frame
