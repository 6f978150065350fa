"""Names made from users' text: for files, and for lists to choose from."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence


def file_name(stem: object, extension: str) -> str:
    """A name that every system accepts, and that cannot point to another folder."""
    words = re.findall(r"\w+", str(stem))
    return f"{'-'.join(words)[:80] or 'fairexplain'}.{extension}"


def disambiguate(names: Mapping[str, str], traits: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Label each key by its name, with just enough traits to tell it from its namesakes.

    The newest comes first. Everything has the same traits, the most telling first.
    """
    labels = dict(names)
    for values in zip(*(traits[key] for key in names), strict=True):
        own = dict(zip(names, values, strict=True))
        for keys in _namesakes(labels):
            if len({own[key] for key in keys}) > 1:
                labels |= {key: ", ".join(filter(None, [labels[key], own[key]])) for key in keys}
    for keys in _namesakes(labels):
        labels |= {key: f"{labels[key]}, number {n}" for n, key in enumerate(keys[::-1], start=1)}
    return labels


def _namesakes(labels: Mapping[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for key, label in labels.items():
        groups[label].append(key)
    return [keys for keys in groups.values() if len(keys) > 1]
