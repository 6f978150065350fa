"""Select boxes whose options are shown in words that can change, such as a column's label.

The browser holds a choice as its words, and sends those back with every click. Once the words have
changed, Streamlit takes the old ones for a new choice, and hands them to the page as the value.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

from fairexplain.dashboard.fields import bound


def bound_choice(
    key: str, words: Mapping[Any, object], value: Any, write: Callable[[Any], object]
) -> dict[str, Any]:
    """As ``bound``, with the options of a select box or a multiple one, each in its ``words``.

    Other words make another widget, to which the old ones cannot be sent. Options that have the
    same words are told apart by their values.
    """
    counts = Counter(map(str, words.values()))
    shown = {
        option: str(text) if counts[str(text)] == 1 else f"{text} ({option})"
        for option, text in words.items()
    }
    digest = sha256(repr(shown).encode()).hexdigest()[:8]
    options = {"options": list(shown), "format_func": shown.__getitem__}
    return options | bound(f"{key}/{digest}", value, write)
