"""The cases in which advice is tried again: sensitive variants, and a study's other candidates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairexplain.api.audits.variants import variants_to_try
from fairexplain.api.options.arguments import dataset_of
from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError
from fairexplain.models.base import bare
from fairexplain.models.searched import SearchedModel
from fairexplain.present.study import candidate_labels
from fairexplain.recourse.cohorts.findings import Question
from fairexplain.recourse.holding import Checks

MOST_PEERS = 3


def variants_for(model: Any, data: Dataset, sensitive: Sequence[str]) -> Variants | None:
    """Those that an audit tries, or ``None`` if the data has no other values to try."""
    if isinstance(model, SearchedModel) and model.variants.swap:
        return model.variants
    varied = [
        name for name in sensitive if name in data.features and data.frame[name].nunique() > 1
    ]
    try:
        return variants_to_try(model, data, varied, None, None)
    except FairexplainError:  # there are none, or too many: groups can be compared all the same
        return None


def peers_of(record: Record) -> list[int]:
    """A few other candidates: spread along the front, and then the other families' knees."""
    if record.study is None:
        return []
    table = record.study.candidates
    scores = record.study.spec.axes
    rest = table[~table["excluded"]].drop(index=record.candidate, errors="ignore")
    front = rest[rest["on_front"]].sort_values(scores).drop_duplicates(scores).index
    spread = np.linspace(0, len(front) - 1, min(len(front), MOST_PEERS)).round().astype(int)
    knees = rest[rest["model_knee"]].sort_values(scores, ascending=False).index
    return list(dict.fromkeys([*front[spread].tolist(), *knees.tolist()]))[:MOST_PEERS]


def checks_of(
    model: Any, data: Dataset, sensitive: Sequence[str], others: Any, must_hold: bool
) -> Checks:
    """``others`` are models, or a dict of them by name. For a record, ``None`` is its peers."""
    if others is None:
        others = _peer_models(model, peers_of(model)) if isinstance(model, Record) else {}
    if not isinstance(others, Mapping):
        listed = others if isinstance(others, list | tuple) else [others]
        others = {f"other model {number}": each for number, each in enumerate(listed, 1)}
    named = {str(name): bare(each) for name, each in others.items()}
    return Checks(variants_for(bare(model), data, sensitive), named, must_hold)


def question_of(
    record: Record, *, sensitive: Sequence[str] | None = None, peers: Sequence[int] | None = None
) -> Question:
    model, settings = record.require_model(), record.settings
    data, others = dataset_of(record.data, model), peers and _peer_models(record, peers)
    varied = settings.sensitive if sensitive is None else sensitive
    checks = checks_of(record, data, varied, others, settings.must_hold)
    return Question(model, data, record.request, checks)


def _peer_models(record: Record, peers: Sequence[int]) -> dict[str, Any]:
    if record.study is None:
        return {}
    labels = candidate_labels(record.study.candidates)
    return {labels[number]: record.study.model(number) for number in peers}
