"""The cases in which advice is tried again: sensitive variants, and a study's other candidates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairexplain.api.audit import variants_to_try
from fairexplain.api.options.arguments import dataset_of
from fairexplain.api.studies.tables import candidate_labels
from fairexplain.api.subject import Subject
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.cohorts.findings import Question
from fairexplain.recourse.holding import Checks
from fairexplain.recourse.request import Request

MOST_PEERS = 3


def variants_for(model: Any, data: Dataset, sensitive: Sequence[str]) -> Variants | None:
    """Those that an audit tries, or ``None`` if the data has no other values to try."""
    if isinstance(model, SearchedModel) and model.variants.swap:
        return model.variants
    varied = [
        name for name in sensitive if name in data.features and data.frame[name].nunique() > 1
    ]
    try:
        return variants_to_try(model, data.frame, varied, None, None)
    except FairexplainError:  # there are none, or too many: groups can be compared all the same
        return None


def peers_of(subject: Subject) -> list[int]:
    """A few other candidates: spread along the front, and then the other families' knees."""
    if subject.study is None:
        return []
    table = subject.study.candidates
    scores = ["balanced_accuracy", "fairness"]
    rest = table[~table["excluded"]].drop(index=subject.candidate, errors="ignore")
    front = rest[rest["on_front"]].sort_values(scores).drop_duplicates(scores).index
    spread = np.linspace(0, len(front) - 1, min(len(front), MOST_PEERS)).round().astype(int)
    knees = rest[rest["model_knee"]].sort_values(scores, ascending=False).index
    return list(dict.fromkeys([*front[spread].tolist(), *knees.tolist()]))[:MOST_PEERS]


def subject_question(
    subject: Subject, request: Request, sensitive: Sequence[str], peers: Sequence[int], hold: bool
) -> Question:
    if subject.model is None:
        raise FairexplainError("There is no model to ask. Open a study or bring a model.")
    data, others = dataset_of(subject.data, subject.model), {}
    if subject.study is not None:
        labels = candidate_labels(subject.study)
        others = {labels[number]: subject.study.model(number) for number in peers}
    checks = Checks(variants_for(subject.model, data, sensitive), others, hold)
    return Question(subject.model, data, request, checks)
