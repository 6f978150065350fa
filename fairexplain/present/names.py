"""File names made from users' text."""

from __future__ import annotations

import re


def file_name(stem: object, extension: str) -> str:
    """A name that every system accepts, and that cannot point to another folder."""
    words = re.findall(r"\w+", str(stem))
    return f"{'-'.join(words)[:80] or 'fairexplain'}.{extension}"
