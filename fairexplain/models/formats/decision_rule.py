"""A decision rule inside a LightGBM text file, as one line of its header that LightGBM ignores."""

from __future__ import annotations

import re
from typing import Annotated, Self
from urllib.parse import quote, unquote_to_bytes

from pydantic import BaseModel, Field, ValidationError, model_validator

from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError

_START, _KEY = b"tree\n", b"fairexplain_rule="


class Rule(BaseModel, extra="forbid"):
    """As for ``WrappedModel``."""

    labels: tuple[Level, Level]
    favorable: Level
    threshold: Annotated[float, Field(ge=0, le=1)]
    features: list[str]
    trained_with: tuple[str, ...]

    @model_validator(mode="after")
    def _require_two_labels(self) -> Self:
        if self.labels.count(self.favorable) != 1:
            raise ValueError("the favorable label must be one of the two")
        return self


def with_rule(text: str, rule: Rule) -> bytes:
    """Percent-encoded, since LightGBM refuses a second equals sign in a line."""
    line = _KEY + quote(rule.model_dump_json(), safe='{}[]:,."<> ').encode() + b"\n"
    return _START + line + text.encode().removeprefix(_START)


def rule_in(content: bytes) -> Rule | None:
    if not (line := re.match(_START + _KEY + rb"(.*)", content)):
        return None
    try:
        return Rule.model_validate_json(unquote_to_bytes(line[1]))
    except ValidationError as error:
        raise FairexplainError(
            "The cut-off in the model file's second line is damaged. Download the file again, or "
            "delete that line and give the cut-off yourself."
        ) from error
