"""What a form offers for a decision rule, and what a rule would do before it is stored."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.api.decisions import approvals_in_words
from fairexplain.case.case import Case
from fairexplain.case.challenger import contest, on_same_people
from fairexplain.case.checks import require_forward
from fairexplain.case.evidence import gather
from fairexplain.case.knockouts import require_usable_knockouts
from fairexplain.case.opening import open_case
from fairexplain.datasets.schema import Labels, Level, as_tuple, levels_in
from fairexplain.fairness.direction import ReversedDirection
from fairexplain.models.decision import score_name
from fairexplain.models.wrapped import WrappedModel


@dataclass(frozen=True)
class Preview:
    """What a rule does to the people whom it is examined on."""

    #: The rule as a sentence, and another that says how many it approves and refers.
    rule: str
    approvals: str = ""
    #: Why its direction is taken to be reversed, even if its owner insists. Empty if it is not.
    reversal: str = ""

    @property
    def words(self) -> str:
        return f"{self.rule} {self.approvals}".strip()


def preview_rule(case: Case) -> Preview:
    def compute() -> Preview:
        require_usable_knockouts(case)
        if case.model is not None and case.data.is_regression:
            return Preview(case.rule_in_words)
        try:
            require_forward(case.changed(allow_reversed=False))
        except ReversedDirection as error:
            return _preview(case, error.finding)
        return _preview(case)

    return case.remembered(("preview", case.key()), compute)


def challenger_case(champion: Case) -> Case:
    """The champion's challenger, under its own rule and on the champion's people."""
    named = champion.settings.challenger
    assert named is not None
    given = named if named in champion.people else open_case(named)
    return on_same_people(champion, gather(champion), given)


def preview_challenger(champion: Case) -> Preview:
    rival = challenger_case(champion)
    try:
        contest(champion.changed(allow_reversed=False), gather(champion))
    except ReversedDirection as error:
        return _preview(rival, error.finding)
    return _preview(rival)


def score_choices(case: Case) -> dict[str, Labels | None]:
    """What a model's rule could cut: each ``score_of`` by its words, such as "the chance of 1".

    It is empty for a classifier that gives decisions and no probabilities.
    """
    model, settings = case.require_model(), case.settings
    classes = () if model.classes_ is None else tuple(model.classes_.tolist())
    if isinstance(model, WrappedModel):
        output = model.output
        classes = output.classes or (() if output.is_class_0 is None else (1, 0))
    has_points = isinstance(model, WrappedModel) and model.adapter.has_points
    if own_decisions(case) and not (model.has_proba or has_points):
        return {}
    choices: list[Labels | None] = [None, *classes] if has_points else [*classes] or [None]
    if set(as_tuple(settings.favorable)) < set(classes):
        choices.append(settings.favorable)
    if settings.threshold is not None:
        choices.append(settings.score_of)
    # The classes take the outcome's words only where they are its values.
    target, frame = case.predicted_outcome, case.whole.frame
    if classes and (target not in frame or set(classes).isdisjoint(levels_in(frame[target]))):
        target = None
    return {score_name(each, target, case.whole.codebook): each for each in choices}


def own_decisions(case: Case) -> tuple[Level, ...]:
    """The labels that a classifier gives with no cut-off. A model of one number has none."""
    model = case.added
    if isinstance(model, WrappedModel):
        return () if model.labels else model.output.classes or ()
    return () if model is None or model.classes_ is None else tuple(model.classes_.tolist())


def _preview(case: Case, reversal: str = "") -> Preview:
    return Preview(case.rule_in_words, approvals_in_words(case), reversal)
