"""People with the decisions about them: how many are approved, and whom to explain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import decide
from fairexplain.case.question import for_real_decision
from fairexplain.datasets.dataset import MOST_CLASSES, Dataset
from fairexplain.datasets.schema import is_among, kind_of, plain
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.decision import REFERRED, DecisionRule, score_in_words
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.features import Features
from fairexplain.recourse.goal import Goal, goal_for
from fairexplain.recourse.ranking import beside
from fairexplain.recourse.sentences import capitalized, name_knockouts

_ROWS_TO_SEE_OUTCOMES = 1000


@dataclass(frozen=True)
class Verdict:
    """What one model says of one person."""

    decision: Any
    is_desired: bool
    #: The number that the model's rule cuts or, with no rule, the desired label's probability.
    score: float | None
    rule: DecisionRule | None
    #: The reasons of the knock-outs that refuse the person, whatever the score.
    knockouts: tuple[str, ...] = ()

    @property
    def is_referred(self) -> bool:
        return self.rule is not None and self.rule.refer is not None and self.decision == REFERRED

    @property
    def shown_score(self) -> str:
        """The score, with as many decimals as it takes for a near miss not to look like a pass."""
        score, rule = self.score, self.rule
        if score is None:
            return ""
        if rule is None:
            return f"{score:.1%}"
        is_share = rule.shows_as_percentage(score)
        for decimals in range(1, 9):
            rounded = round(score, decimals + 2 if is_share else decimals)
            both = np.array([rounded, score])
            if all(marks[0] == marks[1] for marks in (rule.approves(both), rule.refers(both))):
                break
        return score_in_words(rounded, is_share)

    def score_label(self, name: str) -> str:
        """What the score is. ``name`` is a case's ``score_name``."""
        return "Probability of the desired outcome" if self.rule is None else capitalized(name)

    def score_sentence(self, name: str) -> str:
        """The score beside the rule that cuts it. ``name`` is a case's ``score_name``."""
        if self.score is None:
            return ""
        if self.rule is None:
            return f"{self.score_label(name)}: {self.shown_score}."
        rule, is_share = self.rule, self.rule.shows_as_percentage(self.score)
        side, way = ("less", "up") if rule.favorable_side == "below" else ("more", "down")
        cuts = f"approved at {score_in_words(rule.threshold, is_share)} or {side}"
        if rule.refer is not None:
            cuts += f", and referred {way} to {score_in_words(rule.refer, is_share)}"
        return f"{self.score_label(name)} is {self.shown_score}; {cuts}."

    @property
    def knockout_sentence(self) -> str:
        """Which knock-outs refuse the person. It is empty if none does."""
        if not self.knockouts:
            return ""
        return f"Refused by {name_knockouts(self.knockouts)}, whatever the score."


@dataclass(frozen=True, eq=False)
class DecisionTable:
    """People with each model's decision: the refused first, and of those the nearest."""

    people: pd.DataFrame
    #: One column a model, by its label.
    decisions: pd.DataFrame
    #: Whether any of the models denies the person the desired outcome, other than by a referral.
    refused: pd.Series
    #: Whether some model refers the person, and none refuses them.
    referred: pd.Series
    models: Mapping[str, tuple[Model, Goal]]
    features: Features
    #: Where each of ``people`` stood among those who were given.
    positions: np.ndarray

    @classmethod
    def of(
        cls, models: Mapping[str, Model], people: pd.DataFrame, data: Dataset, desired: Any
    ) -> DecisionTable:
        features = Features(data)
        ready = {
            label: (model, goal_for(model, features, desired, None))
            for label, model in zip(models, features.models([*models.values()]), strict=True)
        }
        asked = {label: _asked(model, goal, people) for label, (model, goal) in ready.items()}
        decisions = {label: labels for label, (labels, _) in asked.items()}
        grants = np.sum([goal.holds(decisions[label]) for label, (_, goal) in ready.items()], 0)
        referrals = sum(
            is_among(decisions[label], REFERRED)
            for label, (model, goal) in ready.items()
            if goal.may_refer(model)
        )
        first, refused = next(iter(ready)), grants + referrals < len(ready)
        referred = ~refused & (grants < len(ready))
        (model, goal), (_, chance) = ready[first], asked[first]
        nearness = np.zeros(len(people))
        if chance is not None:
            nearness = np.where(refused | referred, -chance, chance)
        is_misjudged = np.zeros(len(people))
        if len(ready) > 1 and data.target in people:
            # A panel sets aside the models that are wrong, so it has more to say of the rest.
            is_misjudged = goal.holds(people[data.target].to_numpy(object, na_value=np.nan))
        # A good score is no near miss for someone who is knocked out.
        is_knocked_out = np.array([*map(bool, goal.knockout_reasons(model, people))])
        order = np.lexsort([nearness, is_misjudged, is_knocked_out, grants, ~refused])
        return cls(
            people.iloc[order],
            pd.DataFrame(decisions, index=people.index).iloc[order],
            pd.Series(refused, index=people.index).iloc[order],
            pd.Series(referred, index=people.index).iloc[order],
            ready,
            features,
            order,
        )

    @property
    def start(self) -> int:
        """The position of a person to begin with: a quarter of the way through the refused.

        The nearest misses are turned by noise, and the farthest often have no way at all.
        """
        return int(self.refused.sum()) // 4 if len(self.models) == 1 else 0

    @property
    def in_words(self) -> str:
        count, share = self.refused.sum(), self.refused.mean()
        refers = f", and refers {self.referred.sum():,}" if self.referred.any() else ""
        return f"The model refuses {count:,} of {len(self.people):,} people ({share:.1%}){refers}."

    def verdicts(self, values: Mapping[str, Any]) -> dict[str, Verdict]:
        """For one person, who need not be among ``people``."""
        person, found = self.features.row(values, ()), {}
        for label, (model, goal) in self.models.items():
            if model.rule is None:
                decisions, score = _asked(model, goal, person)
            else:
                decisions, score = model.predict(person), model.scores(person)
            is_desired = bool(goal.holds(decisions)[0])
            # By way of text, a 32-bit 0.2 stays at a threshold of 0.2.
            own = None if score is None else float(str(score[0]))
            (knockouts,) = Goal(model.favorable).knockout_reasons(model, person)
            found[label] = Verdict(plain(decisions[0]), is_desired, own, model.rule, knockouts)
        return found

    def table(self) -> pd.DataFrame:
        """The decisions, then the people's own columns."""
        return beside(self.decisions, self.people)


def _asked(model: Model, goal: Goal, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
    """The decisions and, if there is one, the desired label's probability."""
    chance = None if goal.label is None else goal.score(model, rows)
    if chance is not None and isinstance(model, SearchedModel) and goal.label == model.favorable:
        return model.decisions_at(chance), chance  # a blend makes a second pass dear
    return model.predict(rows), chance


def name_of_decisions(models: Iterable[Model | None], data: Dataset) -> str:
    """The target's name, unless a model's labels mean something else: 1 for default, not repaid."""
    own = {model.favorable for model in models if model is not None}
    is_alike = data.favorable is None or own <= {None, data.favorable}
    if is_alike and data.target is not None:
        return data.target
    return "class"


def outcomes_of(case: Case) -> pd.Series:
    """What can be desired: numbers for a regression, and otherwise categories."""
    model, data = case.model, case.data
    if model is not None and model.classes_ is not None:
        return pd.Series(model.classes_, dtype="category")
    if data.target is not None:
        seen = data.frame[data.target]
    elif model is not None:
        seen = pd.Series(model.predict(data.sets.expanded(case.people.head(_ROWS_TO_SEE_OUTCOMES))))
    else:
        raise FairexplainError("The data has no target. Load it again, naming the outcome.")
    is_quantity = kind_of(seen) == "numeric" and seen.nunique() > MOST_CLASSES
    return seen if is_quantity and data.favorable is None else seen.astype("category")


def explores_another_outcome(case: Case) -> bool:
    """Whether its options aim at something else than its favorable decision."""
    desired = case.settings.desired
    if case.model is None or for_real_decision(case).settings.desired == desired:
        return False
    return str(desired) != str(case.favorable_decision)


def approvals_in_words(case: Case) -> str:
    """How many of its people the case's rule approves and, under a policy, refers and refuses."""
    decided = decide(case, case.people)
    people, approved, referred = len(decided.frame), decided.approved.sum(), decided.referred.sum()
    approves = f"It approves {approved:,} of {people:,} people ({approved / people:.2%})"
    if case.settings.refer is not None:
        approves += f", refers {referred:,} ({referred / people:.2%})"
    elif not case.settings.knockouts:
        return f"{approves}."
    refused = people - approved - referred
    return f"{approves} and refuses {refused:,} ({refused / people:.2%})."
