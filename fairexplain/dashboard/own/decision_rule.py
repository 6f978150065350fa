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


def rule_in_words(model: api.WrappedModel, favorable: Any, cut_off: float | None) -> str:
    """The user's own number may be a chance of default, which runs the other way."""
    if not model.gives_chance:
        classes = [] if model.classes_ is None else model.classes_.tolist()
        others = [each for each in classes if each != favorable]
        if cut_off is None or len(others) != 1:
            return ""
        return (
            f"The decision will be favorable where the chance of {favorable} is at least "
            f"{cut_off:g}, so where that of {others[0]} is at most {1 - cut_off:g}."
        )
    gives = "This model gives the chance of class 1, and does not name its classes."
    if favorable is None or cut_off is None:
        return (
            f"{gives} If class 1 is default, choose 0: a cut-off of 0.8 then approves up to a 20% "
            "chance of default."
        )
    bound = f"at least {cut_off:g}" if favorable else f"at most {1 - cut_off:g}"
    return f"{gives} The decision will be favorable where that chance is {bound}."
