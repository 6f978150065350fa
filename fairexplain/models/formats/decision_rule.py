"""A decision rule inside a LightGBM text file, in lines of its header that LightGBM ignores."""

from __future__ import annotations

import re
from typing import Annotated, Self
from urllib.parse import quote, unquote_to_bytes

from pydantic import BaseModel, Field, ValidationError, model_validator

from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.models.decision import DecisionRule, Side
from fairexplain.models.knockouts import Knockout

_START, _KEY = b"tree\n", b"fairexplain_rule="


class RuleLine(BaseModel, extra="forbid"):
    """A wrapped booster's arguments. Without a side, the threshold is the favorable label's."""

    labels: tuple[Level, Level]
    favorable: Level
    threshold: Annotated[float, Field(ge=0, le=1)]
    favorable_side: Side = "above"
    features: list[str]
    trained_with: tuple[str, ...]
    refer: float | None = None
    knockouts: tuple[Knockout, ...] = ()

    @model_validator(mode="after")
    def _require_two_labels(self) -> Self:
        if self.labels.count(self.favorable) != 1:
            raise ValueError("the favorable label must be one of the two")
        return self

    @property
    def rule(self) -> DecisionRule:
        other = self.labels[self.labels[0] == self.favorable]
        score_of = self.favorable if self.favorable_side == "above" else other
        return DecisionRule(self.threshold, self.favorable_side, score_of, self.refer)


def with_rule(text: str, line: RuleLine, words: str) -> bytes:
    """The rule is percent-encoded, since LightGBM refuses a second equals sign in a line."""
    encoded = quote(line.model_dump_json(exclude_defaults=True), safe='{}[]:,."<> ')
    sentence = " ".join(words.replace("=", "\N{FULLWIDTH EQUALS SIGN}").split())
    lines = _KEY + f"{encoded}\nfairexplain_decision={sentence}\n".encode()
    return _START + lines + text.encode().removeprefix(_START)


def rule_in(content: bytes) -> RuleLine | None:
    if not (line := re.match(_START + _KEY + rb"(.*)", content)):
        return None
    try:
        return RuleLine.model_validate_json(unquote_to_bytes(line[1]))
    except (ValidationError, FairexplainError) as error:
        raise FairexplainError(
            "The rule in the model file's second line is damaged. Download the file again, or "
            "delete that line and give the cut-off and any knock-outs yourself."
        ) from error
