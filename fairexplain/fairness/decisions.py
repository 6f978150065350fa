"""Decisions about people: those of a model, which can be asked again, or of a column of scores."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.schema import Labels, Level, is_among, kind_of, levels_in
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, listing
from fairexplain.fairness.consistency import agreement
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model
from fairexplain.models.decision import (
    REFERRED,
    DecisionRule,
    Side,
    are_probabilities,
    merit,
    require_same_scale,
    require_side,
)
from fairexplain.models.knockouts import Knockout
from fairexplain.models.randomness import ENOUGH_ROWS, is_random
from fairexplain.models.searched import SearchedModel, VariedRows, VariedScores
from fairexplain.models.structure.fidelity import predicts_likelier_class

NOT_READ = "The model does not read what is changed"
FULL_BLEND = "The model averages its score over every variant"
RANDOM = (
    "The model is random: asked twice about the same people, it answered differently. A changed "
    "decision may then be chance, so consistency cannot be measured, and the other figures are of "
    "one draw. To measure it, decide by a fixed cut-off on the model's score."
)
#: Up to this many people, asking a model again takes less time than reading its structure.
_FEW_PEOPLE = 10_000
#: Probabilities this near to one half are a tie, which only the model itself can settle.
_ROUNDING = 1e-6
_BORDERLINE = 500


@dataclass(frozen=True, eq=False)
class Scores:
    """People's scores on their owner's scale, and the side of them that is favorable."""

    #: NaN for someone whom a knock-out refuses, and who was not or cannot be scored.
    values: np.ndarray
    side: Side
    #: ``None`` where the decisions are not known to come from a cut-off on these scores.
    threshold: float | None
    is_probability: bool

    @classmethod
    def of_column(cls, column: pd.Series, side: Side | None, threshold: float | None) -> Scores:
        """Read a column of scores. Scores from 0 to 1 are taken for probabilities."""
        if kind_of(column) != "numeric":
            raise FairexplainError(
                f"Scores are numbers, and {column.name!r} holds {listing(levels_in(column), 3)}."
            )
        precision = np.float32 if str(column.dtype).lower() == "float32" else float
        values = column.to_numpy(precision, na_value=np.nan)
        if np.isinf(values).any():
            raise FairexplainError(f"{column.name!r} holds an infinite score. Correct or empty it.")
        require_side(side, repr(column.name))
        assert side is not None
        given = values[~np.isnan(values)]
        if threshold is not None:
            require_same_scale(DecisionRule(threshold, side), given)
        return cls(values, side, threshold, are_probabilities(given))

    def approved_at(self, threshold: float) -> np.ndarray:
        """Whom the score alone approves at this cut-off."""
        return DecisionRule(threshold, self.side).approves(self.values)

    @property
    def merit(self) -> np.ndarray:
        """The scores, turned so that higher is better."""
        return merit(self.values.astype(float), self.side, is_probability=self.is_probability)

    def added_to(self, sample: Sample) -> Sample:
        return replace(sample, scores=self.merit, is_probability=self.is_probability)


@dataclass(frozen=True, eq=False)
class KnockedOut:
    """Whom a decision's knock-outs refuse, and what their scores alone would have given them."""

    rules: tuple[Knockout, ...]
    #: Who meets each rule's condition: one row a person, and one column a rule.
    met: np.ndarray
    #: 1 for those whom the score alone approves, 0 for the others, and NaN for the unscored.
    by_score: np.ndarray

    @cached_property
    def by_any(self) -> np.ndarray:
        return np.asarray(self.met.any(axis=1))


@dataclass(frozen=True, eq=False)
class Decisions:
    """Ask a model about the rows of ``frame``. Its decision is ``favorable`` or not."""

    model: Model
    frame: pd.DataFrame
    favorable: Labels

    @cached_property
    def favored(self) -> np.ndarray:
        """Who gets the favorable decision. Where the scores tell, the model is not asked again."""
        model = self.model
        if model.rule is not None and self.favorable == model.favorable:
            assert self.scores is not None
            return model.rule.approves(self.scores.values) & ~self._met.any(axis=1)
        is_asked = bool(model.knockouts) or len(self.frame) <= _FEW_PEOPLE
        if is_asked or not predicts_likelier_class(model, self.frame):
            return self._is_favorable(model.predict(self.frame))
        assert self.scores is not None
        favored = self.scores.values > 0.5
        is_tied = np.abs(self.scores.values - 0.5) < _ROUNDING
        if is_tied.any():
            favored[is_tied] = self._is_favorable(model.predict(self.frame[is_tied]))
        return favored

    @cached_property
    def referred(self) -> np.ndarray:
        """Who is referred. It is empty where the rule has no band."""
        rule = self.model.rule
        if rule is None or rule.refer is None:
            return np.empty(0, dtype=bool)
        if self.favorable != self.model.favorable:
            return is_among(self.model.predict(self.frame), REFERRED)
        assert self.scores is not None
        return rule.refers(self.scores.values) & ~self._met.any(axis=1)

    @cached_property
    def knocked_out(self) -> KnockedOut | None:
        if not self.model.knockouts:
            return None
        by_score, is_out = self.favored.astype(float), self._met.any(axis=1)
        by_score[self.is_unscorable] = np.nan
        is_out &= ~self.is_unscorable
        if is_out.any():
            by_score[is_out] = replace(self.by_score, frame=self.frame[is_out]).favored
        return KnockedOut(self.model.knockouts, self._met, by_score)

    @cached_property
    def is_unscorable(self) -> np.ndarray:
        return self.model.find_unscorable(self.frame)

    @cached_property
    def by_score(self) -> Decisions:
        """The same model's decisions with no knock-out and no referral, for those it can score."""
        model = self.model.without_policy
        if model is self.model:
            return self
        frame = self.frame[~self.is_unscorable] if self.is_unscorable.any() else self.frame
        return replace(self, model=model, frame=frame)

    @cached_property
    def _met(self) -> np.ndarray:
        return self.model.knocked_out(self.frame)

    @cached_property
    def features(self) -> list[str]:
        if isinstance(self.model, SearchedModel):
            return self.model.encoder.features
        names = self.model.feature_names_in_
        return list(self.frame.columns if names is None else names)

    @cached_property
    def scores(self) -> Scores | None:
        """What the model's rule cuts or, with no rule, the favorable decision's probability."""
        model, rule = self.model, self.model.rule
        if rule is None or self.favorable != model.favorable:
            chances = model.merit_for(self.favorable, self.frame)
            return None if chances is None else Scores(chances, "above", None, model.has_proba)
        if isinstance(model, SearchedModel) and model.blend > 0:
            values = self._own_scores.probability(model.blend)
        else:
            values = model.scores(self.frame)
        is_probability = model.has_proba and are_probabilities(values)
        return Scores(values, rule.favorable_side, rule.threshold, is_probability)

    @cached_property
    def is_random(self) -> bool:
        """Whether the model answers differently when asked twice. A study's model never does."""
        if isinstance(self.model, SearchedModel):
            return False
        if self.model.is_randomized:
            return True

        def decide(rows: pd.DataFrame) -> np.ndarray:
            # By position, so that a model which looks people up by their index still finds them.
            return self.model.predict(self.frame.take(rows["place"]))

        return is_random(decide, pd.DataFrame({"place": self._places_to_ask_twice()}))

    def _places_to_ask_twice(self) -> np.ndarray:
        """A draw of the people, and those nearest the cut-off, whom the least noise would turn."""
        drawn = np.random.default_rng(0).permutation(len(self.frame))[:ENOUGH_ROWS]
        if len(drawn) == len(self.frame) or self.scores is None:
            return np.sort(drawn)
        cut_off = 0.5 if self.scores.threshold is None else self.scores.threshold
        nearest = np.argpartition(np.abs(self.scores.values - cut_off), _BORDERLINE)
        return np.union1d(drawn, nearest[:_BORDERLINE])

    def sample(self, target: pd.Series | None, favorable: Labels | None) -> Sample:
        """The decisions and scores, beside these outcomes."""
        sample = Sample.of(self.favored, target, favorable)
        return sample if self.scores is None else self.scores.added_to(sample)

    def agreement(self, variants: Variants) -> np.ndarray:
        """For each person, the share of their other variants that get the same decision.

        A referral is a decision of its own, so a move between it and a refusal is a change.
        """
        if self.by_construction(variants):
            return np.ones(len(self.frame))
        own = variants.own(self.frame)
        varied = self._from_scores(variants)
        if varied is None:
            varied = self._from_predictions(variants, own)
        return agreement(self._own_kinds, varied, own)

    def by_construction(self, variants: Variants) -> str | None:
        """Why no variant can change a decision, where that follows from how the model is built."""
        read = {name for name in variants.moved if name in self.features}
        if not read:
            return NOT_READ
        model = self.model
        if isinstance(model, SearchedModel) and model.blend == 1:
            return FULL_BLEND if _keeps_average(model.variants, variants, read) else None
        return None

    def variants_of(self, position: int, variants: Variants) -> pd.DataFrame:
        """One person's decision as they are, and then under each of their other variants."""
        person = self.frame.iloc[[position]]
        own = variants.own(person)[0]
        others = variants.combinations if variants.affected(person)[0] else []
        changed = [variants.apply(person, other) for k, other in enumerate(others) if k != own]
        rows = pd.concat([person, *changed], ignore_index=True)
        labels = self.model.predict(rows)
        kinds = self._kinds(labels)
        answers = pd.DataFrame({"decision": labels, "changed": kinds != kinds[0]})
        if self.model.has_scores and self.model.has_proba:
            answers.insert(1, "probability", self.model.merit_for(self.favorable, rows))
        elif self.model.has_scores:
            answers.insert(1, "score", self.model.scores(rows))
        tried = rows[list(variants.columns)]
        clashes = {name: f"{name} (attribute)" for name in answers}
        return tried.rename(columns=clashes).join(answers)

    def _is_favorable(self, labels: np.ndarray) -> np.ndarray:
        return is_among(labels, self.favorable)

    def _kinds(self, labels: np.ndarray) -> np.ndarray:
        """Each label as 1 if it is favorable, -1 if it is a referral, and otherwise 0."""
        kinds = self._is_favorable(labels).astype(np.int8)
        return kinds - is_among(labels, REFERRED) if len(self.referred) else kinds

    @cached_property
    def _own_kinds(self) -> np.ndarray:
        kinds = self.favored.astype(np.int8)
        return kinds - self.referred if len(self.referred) else kinds

    def _from_predictions(self, variants: Variants, own: np.ndarray) -> np.ndarray:
        affected = variants.affected(self.frame)
        answers: dict[tuple[Level, ...], np.ndarray] = {}
        columns, is_linked = [], variants.moved != variants.columns
        read = variants.columns if is_linked else self.features
        for place, combination in enumerate(variants.combinations):
            # Variants that differ only in columns that the model does not read share one answer.
            seen = tuple(value for name, value in combination.items() if name in read)
            if seen not in answers:
                answers[seen] = self._own_kinds.copy()
                changed = affected & (own != place)
                if changed.any():
                    rows = variants.apply(self.frame[changed], combination)
                    answers[seen][changed] = self._kinds(self.model.predict(rows))
            columns.append(answers[seen])
        return np.column_stack(columns)

    def _from_scores(self, variants: Variants) -> np.ndarray | None:
        """Each person's decision under every variant in one pass, or ``None`` if that cannot be.

        A blended model scores every variant to decide once, so asking it again for each variant
        would square the work. One pass is enough where the average cannot change.
        """
        model = self.model
        if not isinstance(model, SearchedModel):
            return None
        if not _keeps_average(model.variants, variants, set(variants.columns)):
            return None
        if any(name in self.features for name in variants.moved[len(variants.columns) :]):
            return None
        scores = self._own_scores
        if variants != model.variants:
            scores = replace(_score(model, self.frame, variants), average=scores.average)
        return self._decide(model, scores.varied_probability(model.blend))

    def _decide(self, model: SearchedModel, probability: np.ndarray) -> np.ndarray:
        return model.rule.approves(probability) == (self.favorable == model.favorable)

    @cached_property
    def _own_scores(self) -> VariedScores:
        assert isinstance(self.model, SearchedModel)
        return _score(self.model, self.frame, self.model.variants)


def _score(model: SearchedModel, frame: pd.DataFrame, variants: Variants) -> VariedScores:
    rows = model.inputs(frame)
    return VariedRows(rows, model.encoder, variants).score(model.scorer)


def _keeps_average(blended: Variants, tried: Variants, changed: set[str]) -> bool:
    """Whether a person's score averaged over ``blended`` stays the same under ``tried``."""
    if not changed <= set(blended.columns):
        return False
    return not blended.swap or (tried.swap and set(tried.values[0]) == set(blended.values[0]))
