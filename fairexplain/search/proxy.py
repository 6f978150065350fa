"""What a study's models can learn of a sensitive attribute from their other inputs."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.fairness.proxies import column_strengths
from fairexplain.search.evaluator import Evaluator


@dataclass(frozen=True)
class Proxy:
    """An input that gives a sensitive attribute away, from a strength of 0, a guess, up to 1."""

    column: str
    attribute: str
    strength: float


def find_strongest_proxy(evaluator: Evaluator) -> Proxy | None:
    """Measure it on the validation rows, as an audit does. ``None`` if every input is sensitive."""
    rows = evaluator.data.frame.iloc[evaluator.split.scored()]
    labels = evaluator.group_labels(rows)
    table = rows[evaluator.features].copy()
    for name, groups in labels.items():
        table[name] = groups.array
    strengths = column_strengths(table, list(labels))
    if strengths.empty:
        return None
    strongest = strengths.iloc[0]
    return Proxy(strongest["column"], strongest["attribute"], float(strongest["strength"]))
