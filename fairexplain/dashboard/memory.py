"""Choices about a dataset or a study that outlive a page switch."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from fairexplain.datasets.dataset import Dataset

T = TypeVar("T")


@dataclass(frozen=True)
class Memory:
    """A corner of the session's state."""

    prefix: str

    @classmethod
    def of(cls, data: Dataset) -> Memory:
        """Shared by a dataset and its splits, which have the same columns and levels."""
        shape = repr((data.name, data.target, data.frame.dtypes.to_dict()))
        return cls(f"{zlib.crc32(shape.encode()):x}")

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
