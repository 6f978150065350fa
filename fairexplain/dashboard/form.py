"""A form whose entries are kept in the address, since they are no setting of a model."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from fairexplain.dashboard import address
from fairexplain.dashboard.fields import bound, distinct_words, number_field


@dataclass(frozen=True)
class Form:
    """Each field returns its entry. One that no longer fits gives way to the default.

    ``options`` are values, or else a dict of each value's words. Never put a person's values here.
    """

    prefix: str
    #: Called whenever the user changes a field.
    changed: Callable[[], object] | None = None

    def get(self, name: str, default: Any = None, fits: Callable[[Any], bool] = bool) -> Any:
        with suppress(KeyError, ValueError):
            value = json.loads(address.entries()[self._key(name)])
            if fits(value):
                return value
        return default

    def set(self, name: str, value: Any, default: Any = None) -> None:
        address.entries().pop(self._key(name), None)
        if value != default:
            address.entries()[self._key(name)] = json.dumps(value)
        address.publish()
        if self.changed is not None:
            self.changed()

    def choice(
        self,
        label: str,
        name: str,
        options: Iterable[Any],
        default: Any = ...,
        control: Callable[..., Any] | None = None,
        **widget: Any,
    ) -> Any:
        """By default a select box, on the first option."""
        values = list(options)
        default = next(iter(values), None) if default is ... else default
        value = self.get(name, default, values.__contains__)
        widget |= _worded(options) | self._tie(name, value, default)
        (control or st.selectbox)(label, values, **widget)
        return value

    def choices(
        self, label: str, name: str, options: Iterable[Any], default: Sequence[Any], **widget: Any
    ) -> list[Any]:
        def fits(given: Any) -> bool:
            return isinstance(given, list) and all(each in values for each in given)

        values = list(options)
        value = self.get(name, list(default), fits)
        widget |= _worded(options) | self._tie(name, value, list(default))
        st.multiselect(label, values, wrap=True, **widget)
        return value

    def switch(self, label: str, name: str, default: bool = False, **widget: Any) -> bool:
        value = self.get(name, default, lambda given: isinstance(given, bool))
        st.toggle(label, **widget, **self._tie(name, value, default))
        return value

    def number(self, label: str, name: str, default: float | None = None, **field: Any) -> Any:
        """``field`` is as for ``number_field``. One with a default cannot be left empty."""
        value = self.get(name, default, is_number)
        write = partial(self.set, name, default=default)
        number_field(label, self._key(name), value, write, required=default is not None, **field)
        return value

    def _tie(self, name: str, value: Any, default: Any) -> dict[str, Any]:
        return bound(self._key(name), value, partial(self.set, name, default=default))

    def _key(self, name: str) -> str:
        return f"{self.prefix}.{name}"


def is_number(entry: Any) -> bool:
    """Whether an entry from the address is a number that a field can hold."""
    return type(entry) in (int, float) and abs(entry) <= 1e15


def _worded(options: Iterable[Any]) -> dict[str, Any]:
    if not isinstance(options, Mapping):
        return {}
    return {"format_func": distinct_words(options).__getitem__}
