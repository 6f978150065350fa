"""The two fields of a model's decision rule: its favorable decision and its cut-off."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.errors import FairexplainError


def favorable_input(classes: Sequence[api.Level], **widget: Any) -> api.Level | None:
    return st.selectbox(
        "Favorable decision",
        classes,
        placeholder="Choose one",
        help="The model's label for the decision that people want, which need not be the "
        "data's. For a model that predicts default, it is the label for no default.",
        **widget,
    )


def cut_off_input(**widget: Any) -> str:
    """As text, since a number field drops what it cannot take, and says nothing."""
    return st.text_input(
        "Cut-off",
        help="The decision is favorable where its probability is at least this. For a cut-off "
        "on the probability of default, enter 1 minus that.",
        **widget,
    )


def cut_off_in(text: str) -> float | None:
    if not text.strip():
        return None
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise FairexplainError(
        f"The cut-off {text!r} is not a probability from 0 to 1. Write it with a point, as in 0.62."
    )
