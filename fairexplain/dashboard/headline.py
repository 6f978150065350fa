"""How a page of results opens: a sentence, one banner, the figures, and a row of actions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import streamlit as st

from fairexplain.dashboard.render import figure_cards, figures_footer, render
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import warnings
from fairexplain.present.blocks import Block, Figures, Notes


class Headline:
    """Reserves the top of the page, so that the rest can be drawn before its results are known."""

    def __init__(self) -> None:
        self._sentence, self._banner = st.empty(), st.empty()
        self._warnings: list[str] = []
        #: Holds the figures, or whatever stands in for them.
        self.body = st.container()
        row = st.container(horizontal=True, vertical_alignment="center")
        self.main_action, self.actions, self._small_print = (
            row.container(horizontal=True, vertical_alignment="center", width="content")
            for _ in range(3)
        )

    def say(self, sentence: str) -> None:
        """Set the opening sentence, in place of any earlier one."""
        self._sentence.markdown(escape(sentence))

    def warn(self, sentences: Iterable[str]) -> None:
        """Add to the page's one banner."""
        self._warnings += filter(None, sentences)
        with self._banner:
            warnings(dict.fromkeys(self._warnings))

    def show(self, blocks: Iterable[Block], small_print: Sequence[str] = ()) -> None:
        """Lay out a result's headline. Notes that have a label fold away with ``small_print``."""
        sentences, figures = [], Figures("", [])
        notes: list[str] = []
        for block in blocks:
            match block:
                case str():
                    sentences.append(block)
                case Notes(items, warnings=True):
                    self.warn(items)
                case Notes(items, label=label) if label:
                    notes += items
                case Figures():
                    figures = block
                    with self.body:
                        figure_cards(block)
                case _:
                    with self.body:
                        render([block])
        self.say(" ".join(sentences))
        with self._small_print:
            figures_footer(figures, [*notes, *small_print])
