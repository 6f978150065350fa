"""A codebook: what a table's columns and levels mean, in its owner's words."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from fairexplain.datasets.schema import plain


def spelling(level: Any) -> str:
    """A level as JSON can name it. Missing values make floats of codes, so 1.0 is "1"."""
    level = plain(level)
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
_Spelled = Annotated[str, BeforeValidator(spelling)]


class Codebook(BaseModel):
    """These are settings of a review, and of a saved model, where they replace the review's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    labels: dict[_Spelled, _Words] = {}
    #: By column, and then by level.
    level_labels: dict[_Spelled, dict[_Spelled, _Words]] = {}

    def label(self, column: Any) -> str:
        return self.labels.get(str(column), str(column))

    def level(self, column: Any, level: Any) -> Any:
        """The level's label, or else the level itself."""
        return self.level_labels.get(str(column), {}).get(spelling(level), level)

    @property
    def entries(self) -> dict[str, Any]:
        """Those that were stated, as plain values."""
        stated = self.model_fields_set & Codebook.model_fields.keys()
        return self.model_dump(mode="json", include=stated)
