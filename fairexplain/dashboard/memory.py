"""Choices about a view, which outlive a page switch but are no setting of a model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")


@dataclass(frozen=True)
class Memory:
    """A corner of the session's state."""

    prefix: str

    def within(self, name: object) -> Memory:
        return Memory(self.key(name))

    def key(self, name: object) -> str:
        return f"{self.prefix}/{name}"

    def widget(self, name: object) -> dict[str, Any]:
        """The arguments that make a widget keep its value while it is not on screen."""
        return {"key": self.key(name), "persist_state": "session"}

    def value(self, name: object, default: T) -> T:
        """Something that no widget holds. Change it in place."""
        return st.session_state.setdefault(self.key(name), default)
