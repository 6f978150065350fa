"""The decision rule, as its owner states it. No other code cuts a score or mirrors one.

A rule is a threshold on a score, and the side of it that is favorable: "approve where the chance of
default is at most 20%". A model also has a *favorable decision*: the label that it gives to those
who are approved. A rule may refer those just past its threshold, who are then neither approved nor
refused. A knock-out refuses whatever the rule says.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, spelling
from fairexplain.datasets.schema import (
    Labels,
    Level,
    as_labels,
    as_tuple,
    find_labels,
    kind_of,
    plain,
)
from fairexplain.errors import FairexplainError, RemedyInCode, listing

Side = Literal["above", "below"]

#: The decision for someone in a referral band.
REFERRED = "referred"

HOW_TO_STATE = (
    "State the rule as its owner would: to approve up to a 20% chance of default, "
    'threshold=0.2 and favorable_side="below" (--threshold 0.2 --favorable-side below).'
)
BAND_IS_OUTDATED = (
    "The cut-off is now on another scale or side, so its referral band must be stated again, or "
    "removed."
)
#: Fewer scores than this may all lie far from a cut-off by chance.
_ENOUGH_SCORES = 20
_TYPED_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)")


class Percentage(float):
    """A threshold that was typed as one, such as 20%, and so may well be a limit on a risk."""


@dataclass(frozen=True)
class DecisionRule:
    """Approve where the score is at the threshold, or on its favorable side."""

    threshold: float
    favorable_side: Side = "above"
    #: The class whose probability is the score. ``None`` where the score is a number on any
    #: scale, such as what a function returns or a column holds.
    score_of: Labels | None = None
    #: The far end of the referral band, which includes it. The band starts past the threshold.
    refer: float | None = None

    def __post_init__(self) -> None:
        threshold: Any = plain(self.threshold)
        is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
        if self.score_of is not None and not (is_number and 0 <= threshold <= 1):
            raise FairexplainError(
                f"A threshold is a probability from 0 to 1, not {threshold!r}. For 20%, give 0.2."
            )
        if not (is_number and math.isfinite(threshold)):
            raise FairexplainError(
                f"A cut-off is a number, not {threshold!r}. For a probability, it is from 0 to 1."
            )
        require_side(self.favorable_side)
        # NumPy compares a Python float in the scores' own precision, so 0.2 is at a cut-off of 0.2.
        object.__setattr__(self, "threshold", float(threshold))
        object.__setattr__(self, "score_of", as_labels(self.score_of))
        if self.refer is not None:
            object.__setattr__(self, "refer", self._checked_refer(self.refer))

    @property
    def is_on_probability(self) -> bool:
        """Whether the score is a probability or, going by the threshold, may be one."""
        return self.score_of is not None or 0 < self.threshold < 1

    def shows_as_percentage(self, scores: Any) -> bool:
        """Whether these scores, and the threshold beside them, are probabilities."""
        if self.score_of is not None:
            return True
        return self.is_on_probability and are_probabilities(np.asarray(scores))

    def approves(self, scores: np.ndarray) -> np.ndarray:
        """Whether each score is approved."""
        if self.favorable_side == "below":
            return scores <= self.threshold
        return scores >= self.threshold

    def refers(self, scores: np.ndarray) -> np.ndarray:
        """Whether each score is in the referral band."""
        if self.refer is None:
            return np.zeros(np.shape(scores), dtype=bool)
        is_within_end = DecisionRule(self.refer, self.favorable_side).approves(scores)
        return is_within_end & ~self.approves(scores)

    def merit(self, scores: np.ndarray) -> np.ndarray:
        """The scores, turned so that higher is better."""
        return merit(scores, self.favorable_side, is_probability=self.is_on_probability)

    def threshold_on_second(self, classes: Sequence[Any]) -> float:
        """Of two classes, the second's probability at which the decision turns."""
        return complement(self.threshold) if self.score_of == classes[0] else self.threshold

    def in_words(self, score: str, *, is_probability: bool | None = None) -> str:
        """The rule as a sentence. ``score`` names what is cut, such as "the chance of default"."""
        as_share = self.is_on_probability if is_probability is None else is_probability
        bound = "at most" if self.favorable_side == "below" else "at least"
        approval = f"Approved where {score} is {bound} {score_in_words(self.threshold, as_share)}"
        if self.refer is None:
            return f"{approval}."
        way = "up" if self.favorable_side == "below" else "down"
        return (
            f"{approval}, and referred from there {way} to {score_in_words(self.refer, as_share)}."
        )

    def _checked_refer(self, refer: float) -> float:
        end = DecisionRule(refer, self.favorable_side, self.score_of).threshold
        if self.approves(np.array(end)):
            beyond = "above" if self.favorable_side == "below" else "below"
            raise FairexplainError(
                f"The referral band must end {beyond} the cut-off of {self.threshold:,.10g}, among "
                f"those who are not approved. It ends at {end:,.10g}."
            )
        is_share_of_points = isinstance(refer, Percentage) and not 0 <= self.threshold <= 1
        if is_share_of_points or (self.is_on_probability and not 0 <= end <= 1):
            raise FairexplainError(
                f"The cut-off is {self.threshold:,.10g}, and the referral band ends at "
                f"{end:,.10g}. Give both on one scale: for 30%, that is 0.3."
            )
        return end


def merit(scores: np.ndarray, side: Side, *, is_probability: bool) -> np.ndarray:
    """Scores on which higher is better. A probability becomes that of the favorable outcome."""
    if side == "above":
        return scores
    return complement(scores) if is_probability else -scores


def complement(probability: Any) -> Any:
    """The probability of the other class."""
    return 1.0 - probability


def are_probabilities(scores: np.ndarray) -> bool:
    """Whether all scores lie from 0 to 1, leaving aside the NaN of those who have none."""
    return not ((scores < 0) | (scores > 1)).any()


def holds_probabilities(scores: pd.Series) -> bool:
    """Whether a column is of numbers from 0 to 1, where it is not empty."""
    return kind_of(scores) == "numeric" and are_probabilities(scores.dropna().to_numpy())


def require_side(side: Any, of: str = "the score") -> None:
    if side not in get_args(Side):
        raise FairexplainError(
            f"Say which side of the cut-off is favorable for {of}: 'below' for a risk, such as "
            "the chance of default, or 'above' for a score of merit."
        )


def require_same_scale(rule: DecisionRule, scores: np.ndarray) -> None:
    """Refuse a cut-off such as 20 on chances, or 0.2 on points: all would get one decision."""
    scores = scores[~np.isnan(scores)]
    if 0 < rule.threshold < 1 and len(scores) >= _ENOUGH_SCORES and scores.min() > 1:
        raise FairexplainError(
            f"The cut-off is {rule.threshold:.10g}, and the scores run from {scores.min():,.4g} to "
            f"{scores.max():,.4g}. Give it on the scores' own scale or, for a model that also "
            "gives a chance, name the class of that chance and the side that is approved."
        )
    if not 0 <= rule.threshold <= 1 and len(scores) and are_probabilities(scores):
        raise FairexplainError(
            f"The cut-off is {rule.threshold:,.10g}, and every score is from 0 to 1. Give it on "
            "the scores' own scale: for 20%, that is 0.2."
        )


def favorable_decision(own: Labels | None, outcome: Labels | None) -> Labels | None:
    """A model's own favorable decision or, if it names none, the data's favorable outcome."""
    return outcome if own is None else own


# --- Stating a rule


@dataclass(frozen=True)
class Output:
    """What an estimator gives, which decides what a stated rule means."""

    #: A classifier's labels. ``None`` for an estimator that gives one number.
    classes: tuple[Level, ...] | None = None
    #: For a number that is the chance of an unnamed class 1: whether a label names class 0.
    is_class_0: Callable[[Any], bool] | None = None
    #: For a classifier that gives points too: finds its lowest total and its highest.
    points_range: Callable[[], tuple[float, float]] | None = None

    def classes_under(self, favorable: Labels, rule: DecisionRule) -> list[Level]:
        """Two labels for an estimator of one number, which is the score of the second."""
        approved = _single(favorable)
        scored, other = approved, _opposite(approved)
        if rule.favorable_side == "below":
            scored = other if rule.score_of is None else _single(rule.score_of)
            other = approved
        if self.is_mirrored_by(rule):
            return [scored, other]
        return [other, scored]

    def is_mirrored_by(self, rule: DecisionRule) -> bool:
        """Whether the rule is on the chance of class 0, where the estimator gives that of 1."""
        if self.is_class_0 is None or rule.score_of is None:
            return False
        return self.is_class_0(rule.score_of)


@dataclass(frozen=True)
class Decision:
    """A model's favorable decision, and its rule. With no rule, the model decides by itself."""

    favorable: Labels | None = None
    rule: DecisionRule | None = None

    def restated(
        self,
        output: Output,
        *,
        favorable: Labels | None = None,
        threshold: float | None = None,
        favorable_side: Side | None = None,
        score_of: Labels | None = None,
        refer: float | Literal[False] | None = None,
    ) -> Decision:
        """This decision after its owner has said more. What is ``None`` stays as it is.

        ``refer=False`` ends a referral band.
        """
        before = self.rule
        unbanded = replace(self, rule=before and replace(before, refer=None))
        after = unbanded._with_cut(output, favorable, threshold, favorable_side, score_of)
        if refer is None and before is not None and before.refer is not None:
            assert after.rule is not None
            if replace(after.rule, threshold=before.threshold) != unbanded.rule:
                raise FairexplainError(BAND_IS_OUTDATED)
            refer = before.refer
        if refer is None or refer is False:
            return after
        if after.rule is None:
            raise FairexplainError(f"A referral band needs a cut-off. {HOW_TO_STATE}")
        return replace(after, rule=replace(after.rule, refer=refer))

    def _with_cut(
        self,
        output: Output,
        favorable: Labels | None,
        threshold: float | None,
        favorable_side: Side | None,
        score_of: Labels | None,
    ) -> Decision:
        favorable = _spelled(favorable, output, self.favorable)
        score_of = _spelled(score_of, output, None if self.rule is None else self.rule.score_of)
        if favorable_side is not None or score_of is not None:
            return self._with_side(output, favorable, threshold, favorable_side, score_of)
        if self.rule is None and isinstance(threshold, Percentage):
            raise FairexplainError(f"Say which side of the cut-off is approved. {HOW_TO_STATE}")
        if self.rule is None:
            return _at_least(output, favorable_decision(favorable, self.favorable), threshold)
        is_same_label = favorable in (None, self.favorable)
        if self.rule.favorable_side == "above" and not is_same_label:
            kept = self.rule.threshold if threshold is None else threshold
            return _at_least(output, favorable, kept)
        if self.rule.favorable_side == "below" and None not in (favorable, threshold):
            return _at_least(output, favorable, threshold)
        if not is_same_label:
            raise FairexplainError(
                f"Another favorable decision needs the whole rule again. {HOW_TO_STATE}"
            )
        if threshold is None:
            return self
        return replace(self, rule=replace(self.rule, threshold=threshold))

    def _with_side(
        self,
        output: Output,
        favorable: Labels | None,
        threshold: float | None,
        side: Side | None,
        score_of: Labels | None,
    ) -> Decision:
        before = self.rule
        if side is None and before is not None:
            side = before.favorable_side
        require_side(side)
        assert side is not None
        cut = before.threshold if threshold is None and before is not None else threshold
        if cut is None:
            raise FairexplainError(f"A favorable side needs a threshold. {HOW_TO_STATE}")
        rule = DecisionRule(cut, side)
        is_same_side = before is not None and before.favorable_side == side
        if score_of is None:
            earlier = before.score_of if before is not None and is_same_side else None
            score_of = _usual_score(output, rule, favorable, earlier)
        elif output.is_class_0 is not None:
            _require_numbered(output, score_of)
        rule = replace(rule, score_of=score_of)
        if threshold is None and before is not None and _is_rescaled(output, before, rule):
            raise FairexplainError(
                f"The threshold {before.threshold:g} is on the chance of {before.score_of!r}. "
                f"Give one for the chance of {score_of!r} too. {HOW_TO_STATE}"
            )
        if favorable is None and is_same_side and output.classes is None and score_of is None:
            favorable = self.favorable
        return Decision(_approved_label(output, rule, favorable), rule)


def _at_least(output: Output, favorable: Labels | None, threshold: float | None) -> Decision:
    """The rule with no side: the probability of the favorable label is at least the threshold."""
    if threshold is None:
        return Decision(favorable)
    if favorable is None:
        raise FairexplainError(
            "A threshold needs `favorable_side`, or else `favorable`: the outcome whose "
            f"probability must reach it. {HOW_TO_STATE}"
        )
    if output.is_class_0 is not None:
        _require_numbered(output, favorable)
    return Decision(favorable, DecisionRule(threshold, "above", favorable))


def _usual_score(
    output: Output, rule: DecisionRule, favorable: Labels | None, earlier: Labels | None
) -> Labels | None:
    """The class that a rule with a side is on, where none is named."""
    classes = output.classes
    if classes is None:
        names_classes = favorable is not None and favorable not in (0, 1)
        is_chance = output.is_class_0 is not None and rule.is_on_probability
        return 1 if is_chance and not names_classes else None
    if output.points_range is not None:
        if not rule.is_on_probability:
            return None
        lowest, highest = output.points_range()
        if lowest < rule.threshold < highest:
            raise RemedyInCode(
                f"This scorecard gives from {lowest:.3g} to {highest:.3g} points, so the cut-off "
                f"{rule.threshold:g} could be in points or a chance. For points, scale them so "
                "that the cut-off is not between 0 and 1.",
                "For a chance, name its class as `score_of` (--score-of).",
                "For a chance, choose that as the score.",
            )
    if set(classes) == {0, 1}:
        return classes[classes.index(1)]
    if favorable is not None:  # then the side leaves one reading
        return favorable if rule.favorable_side == "above" else _others(classes, favorable)
    if earlier is None:
        raise FairexplainError(
            "Name the class whose probability the threshold is on, as `score_of` (--score-of): "
            f"one of {listing(classes)}."
        )
    return earlier


def _approved_label(output: Output, rule: DecisionRule, stated: Labels | None) -> Labels:
    """The favorable decision that follows from a rule. A stated one must agree with it."""
    scored, is_above = rule.score_of, rule.favorable_side == "above"
    if scored is None:
        return int(is_above) if stated is None else stated
    if is_above:
        implied = scored
    elif output.classes is not None:
        implied = _others(output.classes, scored)
    elif stated not in (None, scored):
        implied = _single(stated)
    else:
        implied = _opposite(_single(scored))
    if stated is not None and set(as_tuple(stated)) != set(as_tuple(implied)):
        sentence = rule.in_words(f"the chance of {scored!r}")
        raise FairexplainError(
            f"The rule makes {implied!r} the favorable decision, and not {stated!r}. It says: "
            f"{sentence} Leave the favorable decision out, or name the class as `score_of`."
        )
    return implied


def _is_rescaled(output: Output, before: DecisionRule, after: DecisionRule) -> bool:
    if output.classes is None:
        return output.is_mirrored_by(before) != output.is_mirrored_by(after)
    return before.score_of != after.score_of


def _spelled(label: Any, output: Output, earlier: Labels | None) -> Labels | None:
    """A label as the model spells it. A command line gives 0 as the text "0"."""
    label = as_labels(label)
    if label is None:
        return None
    if output.classes is not None:
        return find_labels(label, output.classes, "the model's classes")
    if earlier is not None and str(label) == str(earlier):
        return earlier
    if output.is_class_0 is not None and isinstance(label, str):
        typed = {"0": 0, "0.0": 0, "1": 1, "1.0": 1, "false": False, "true": True}
        return typed.get(label.lower(), label)
    return label


def _require_numbered(output: Output, label: Labels) -> None:
    assert output.is_class_0 is not None
    if label not in (0, 1) and not output.is_class_0(label):
        raise FairexplainError(
            f"This model gives the chance of class 1 and names no class, so {label!r} could be "
            f"either one. Give 0 or 1 in its place, or a side. {HOW_TO_STATE}"
        )


def _others(classes: Sequence[Level], labels: Labels) -> Labels:
    if not (rest := [each for each in classes if each not in as_tuple(labels)]):
        raise FairexplainError(f"{listing(classes)} are all the model's classes. Leave one out.")
    return as_labels(rest)


def _single(labels: Any) -> Level:
    """Several favorable outcomes are one decision to a model that gives one number."""
    return " or ".join(map(str, labels)) if isinstance(labels, tuple) else labels


def refusal_beside(favorable: Labels) -> Level:
    """The label of a refusal, for a model that names no class but the favorable one."""
    return _opposite(_single(favorable)) if favorable in (0, 1) else "refused"


def _opposite(label: Level) -> Level:
    if isinstance(label, bool):
        return not label
    return 1 - int(label) if label in (0, 1) else f"not {label}"


# --- A rule in words

#: Names of outcomes that need quotes after "the chance of", such as defaulted, is_late or bad.
_NO_NOUN = re.compile(r"(?i)(ed|paid)$|^(is|has|was|did)[_ ]|^(bad|good|late|y|target|label)$")


def score_name(score_of: Labels | None, target: str | None, codebook: Codebook) -> str:
    """What a rule cuts, in words. Give the ``target`` only if the classes are its outcomes."""
    if score_of is None:
        return "the model's score"
    names = [codebook.level(target, each) for each in as_tuple(score_of)]
    if all(isinstance(name, str) for name in names):
        return "the chance of " + " or ".join(f'"{name}"' for name in names)
    listed = " or ".join(map(spelling, names))
    if target is None:
        return f"the chance of class {listed}"
    outcome = codebook.label(target)
    if score_of != 1:
        return f"the chance that {outcome} is {listed}"
    return f'the chance of "{outcome}"' if _NO_NOUN.search(outcome) else f"the chance of {outcome}"


def score_in_words(score: float, is_probability: bool) -> str:
    """A threshold as its owner would write it: 20%, or 530."""
    return f"{100 * score:.10g}%" if is_probability else f"{score:,.10g}"


def parse_threshold(text: str, what: str = "cut-off") -> float:
    """A threshold as it is typed: 0.2, 20%, 12,5 % or 530. Messages call it ``what``."""
    typed = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):
        raise FairexplainError(
            f"The comma in the {what} {typed} could be a decimal mark or a thousands separator. "
            f"Write {typed.replace(',', '.')} or {typed.replace(',', '')}."
        )
    found = _TYPED_NUMBER.fullmatch(typed.replace(",", "."))
    if found is None:
        raise FairexplainError(
            f"The {what} {typed[:40]!r} is not a number. Write it as in 20%, 0.2 or 530."
        )
    number = float(found[1])
    if not found[2]:
        return number
    if not 0 <= number <= 100:
        raise FairexplainError(f"A chance is from 0% to 100%, and the {what} is {typed}.")
    return Percentage(f"{number / 100:.15g}")


def parse_band_end(text: str) -> float:
    return parse_threshold(text, "end of the referral band")
