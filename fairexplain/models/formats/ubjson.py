"""Reading Universal Binary JSON, as far as XGBoost writes it, and never past its end."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from fairexplain.models.formats.indices import require

_NUMBERS = {b"i": "i1", b"U": "u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"T": True, b"F": False, b"Z": None}


def loads(content: bytes) -> Any:
    """A typed array comes as a NumPy array."""
    stream = io.BytesIO(content)
    return _value(stream, _read(stream))


def _value(stream: io.BytesIO, marker: bytes) -> Any:
    if marker in _CONSTANTS:
        return _CONSTANTS[marker]
    if marker == b"S":
        return _text(stream, _read(stream))
    if marker == b"[":
        return _array(stream)
    if marker == b"{":
        members = {}
        while (marker := _read(stream)) != b"}":
            key = _text(stream, marker)
            require(key not in members, "a part is repeated")
            members[key] = _value(stream, _read(stream))
        return members
    return _numbers(stream, marker, 1).item()


def _array(stream: io.BytesIO) -> Any:
    marker, kind = _read(stream), None
    if marker == b"$":
        kind, marker = _read(stream), _read(stream)
    require(marker == b"#", "an array has no length")
    count = _numbers(stream, _read(stream), 1).item()
    if kind is None:
        return [_value(stream, _read(stream)) for _ in range(count)]
    return _numbers(stream, kind, count)


def _text(stream: io.BytesIO, marker: bytes) -> str:
    return _read(stream, _numbers(stream, marker, 1).item()).decode()


def _numbers(stream: io.BytesIO, marker: bytes, count: int) -> np.ndarray:
    require(marker in _NUMBERS, "a value is of no known type")
    dtype = np.dtype(_NUMBERS[marker])
    return np.frombuffer(_read(stream, count * dtype.itemsize), dtype)


def _read(stream: io.BytesIO, size: int = 1) -> bytes:
    read = stream.read(size)
    require(len(read) == size, "its end is missing")
    return read
