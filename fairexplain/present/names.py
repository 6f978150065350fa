"""Names made from users' text: for files, and for lists to choose from."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from operator import eq

#: So many letters fit in a table's cell, and in a box of choices on a narrow screen.
_FITS_ANYWHERE = 32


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


def abbreviate(labels: Mapping[str, str], fitting: int = _FITS_ANYWHERE) -> dict[str, str]:
    """Shorten long labels that begin alike, so that what tells them apart is not cut off.

    A label of up to ``fitting`` letters stays whole.
    """
    every = [label.split(" ") for label in labels.values()]
    short = {
        key: label if len(label) <= fitting else _keep_differences(words, every)
        for (key, label), words in zip(labels.items(), every, strict=True)
    }
    return dict(labels) if _namesakes(short) else short


def _keep_differences(words: list[str], every: list[list[str]]) -> str:
    """Keep the first word, the two at each parting from another label, and all after the last."""
    others = (other for other in every if other != words)
    forks = {len([*takewhile(bool, map(eq, words, other))]) for other in others}
    kept = {0, *forks, *(fork - 1 for fork in forks), *range(max(forks, default=0), len(words))}
    runs = groupby(enumerate(words), lambda pair: pair[0] in kept)
    return " ".join(" ".join(word for _, word in run) if is_kept else "…" for is_kept, run in runs)


def _namesakes(labels: Mapping[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for key, label in labels.items():
        groups[label].append(key)
    return [keys for keys in groups.values() if len(keys) > 1]
