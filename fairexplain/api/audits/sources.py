"""Where an audit's decisions come from: a model, a column of decisions, or one of scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.audits.arguments import Arguments
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, find_level
from fairexplain.errors import FairexplainError, listing
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.labels import classes_in, favorable_labels
from fairexplain.fairness.scores import ScoreColumn
from fairexplain.models.one_hot import over_variables


@dataclass(frozen=True, eq=False)
class Source:
    #: The people who got a decision.
    frame: pd.DataFrame
    favored: np.ndarray
    #: The favorable decision, and the favorable outcome.
    wanted: Level
    good: Level | None
    answers: Decisions | None = None
    score_column: ScoreColumn | None = None


def source_of(model: Any, data: Dataset, asked: Arguments) -> Source:
    frame, target = data.frame, asked.target
    outcomes = () if target is None else classes_in(frame[target], f"The target {target!r}")
    if model is None:
        return _of_file(frame, asked, outcomes)
    if asked.decision is not None or asked.score is not None:
        raise FairexplainError("Give a model or a column of past decisions or scores, not both.")
    model = over_variables(model, [name for name in frame if name not in asked.results], data.sets)
    labels = model.predict(frame) if model.classes_ is None else model.classes_
    stated = outcomes, asked.favorable, asked.favorable_decision
    wanted, good = favorable_labels(model, pd.Series(labels), *stated)
    answers = Decisions(model, frame, wanted)
    return Source(frame, answers.favored, wanted, good, answers)


def _of_file(frame: pd.DataFrame, asked: Arguments, outcomes: tuple[Level, ...]) -> Source:
    if asked.decision is None and asked.score is None:
        raise FairexplainError("With no model, name the column of past decisions, or of scores.")
    if asked.proxy or asked.values:
        raise FairexplainError(
            "Past decisions cannot be asked again with a proxy swapped or other values tried. "
            "Give the model, or leave those out."
        )
    for name in (asked.decision, asked.score):
        if name is not None and not len(frame := frame[frame[name].notna().to_numpy()]):
            raise FairexplainError(f"{name!r} is empty. Choose the column with the decisions.")
    scores = None
    if asked.score is not None:
        scores = ScoreColumn.checked(frame[asked.score], asked.favorable_side, asked.threshold)
        if (scores.threshold is None) == (asked.decision is None):
            raise FairexplainError(
                f"Give either the cut-off on {asked.score!r}, as the threshold, or the column of "
                "the decisions that were made."
            )
    if scores is not None and scores.threshold is not None:
        favored = scores.favored(frame, scores.threshold)
        return Source(frame, favored, True, _good(asked.favorable, outcomes), None, scores)
    stated = outcomes, asked.favorable, asked.favorable_decision
    wanted, good = favorable_labels(None, frame[asked.decision], *stated)
    return Source(
        frame, frame[asked.decision].isin([wanted]).to_numpy(), wanted, good, None, scores
    )


def _good(favorable: Level | None, outcomes: tuple[Level, ...]) -> Level | None:
    if outcomes and favorable is None:
        raise FairexplainError(f"Name the favorable outcome: one of {listing(outcomes)}.")
    return find_level(favorable, outcomes, "the target") if outcomes else None
