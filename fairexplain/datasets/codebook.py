"""A codebook: what a table's columns and levels mean, in its owner's words.

It also names special codes, such as -9 for "no record", which are no quantities and no targets.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from fairexplain.datasets.one_hot import OneHot
from fairexplain.datasets.schema import Level, kind_of, levels_in, plain
from fairexplain.text import shorten_value

#: A name in braces, which a reason or a letter's template has filled in for each person.
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def spelling(level: Any) -> str:
    """A level as JSON can name it. Missing values make floats of codes, so 1.0 is "1"."""
    level = plain(level)
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def _listed(given: Any) -> Any:
    """Wrap a single name or code in a list."""
    return [plain(given)] if isinstance(plain(given), Level) else given


def _as_wordings(given: Any) -> Any:
    """Take texts by their conditions as a list, in which their order is kept."""
    if isinstance(given, Mapping) and given.keys() != {"condition", "text"}:
        return [{"condition": condition, "text": text} for condition, text in given.items()]
    return [given] if isinstance(given, Mapping) else given


def _stored_direction(direction: Any) -> Any:
    """Files of earlier versions have "both" wherever their owner stated no direction."""
    return None if direction == "both" else direction


#: The way in which a person can move a variable. ``None`` is not stated, and allows both ways too.
Direction = Annotated[Literal["up", "down", "either"] | None, BeforeValidator(_stored_direction)]
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
_Spelled = Annotated[str, BeforeValidator(spelling)]
_Names = Annotated[tuple[_Spelled, ...], BeforeValidator(_listed)]
_Level = Annotated[Level, BeforeValidator(plain)]
_Levels = Annotated[tuple[_Level, ...], BeforeValidator(_listed), Field(min_length=1)]


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Wording(_Entry):
    """A reason's text for the people who meet a condition, which is written as a knock-out's."""

    condition: _Words
    text: _Words


class Reason(_Entry):
    """The text of one reason code, and the variables whose contributions it sums.

    In any of its texts, a column's name in braces stands for the person's value.
    """

    text: _Words
    columns: Annotated[_Names, Field(min_length=1)]
    #: Other texts. A person is given the first whose condition they meet, or else ``text``.
    when: Annotated[tuple[Wording, ...], BeforeValidator(_as_wordings)] = ()


class Limits(_Entry):
    """The default limits of a variable's ``Action``, used when only its name is given."""

    low: _Level | None = None
    high: _Level | None = None
    direction: Direction = None
    multiple: Annotated[float, Field(gt=0)] | None = None
    order: _Levels | None = None
    allowed: _Levels | None = None


class Codebook(BaseModel):
    """Labels, units, special codes and other facts about a table's columns.

    A review holds these settings, and so does a saved model, whose own replace the review's.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    labels: dict[_Spelled, _Words] = {}
    #: The label of each level, by column and then by level.
    level_labels: dict[_Spelled, dict[_Spelled, _Words]] = {}
    units: dict[_Spelled, _Words] = {}
    #: Values that are codes, such as -9 for "no record", and not quantities.
    special: dict[_Spelled, Annotated[tuple[_Level, ...], BeforeValidator(_listed)]] = {}
    #: Each variable that is spread over columns of 0 and 1, with those columns.
    one_hot: dict[_Spelled, _Names] = {}
    #: Each attribute that is known only by probabilities, with the column of each of its groups.
    #: One group may have no column, and then has what the others leave.
    estimated: dict[
        _Spelled, dict[Annotated[_Words, BeforeValidator(spelling)], _Spelled | None]
    ] = {}
    #: For those whose columns do not sum to 1: "weights" are scaled to, person by person.
    estimated_as: dict[_Spelled, Literal["percentages", "weights"]] = {}
    #: Each column that is computed from others, with its formula.
    derived: dict[_Spelled, _Words] = {}
    #: The reason codes of a letter, by code.
    reasons: dict[Annotated[_Words, BeforeValidator(spelling)], Reason] = {}
    limits: dict[_Spelled, Limits] = {}
    #: The variables that no person can change, which a diagnosis never proposes.
    immutable: _Names = ()

    def label(self, column: Any) -> str:
        """The label, or else the name. That of an estimated attribute always says so."""
        label = self.labels.get(str(column), str(column))
        return f"{label} (estimated)" if column in self.estimated else label

    @property
    def probability_columns(self) -> list[str]:
        """The columns of the estimated attributes, which describe nobody."""
        return [c for groups in self.estimated.values() for c in groups.values() if c is not None]

    def attributes(self, names: Iterable[Any]) -> list[Any]:
        """Replace the names of columns of probabilities with the name of their attribute."""
        owners = {c: name for name, groups in self.estimated.items() for c in groups.values()}
        return list(dict.fromkeys(owners.get(name, name) for name in names))

    def known(self, attributes: Iterable[Any]) -> list[Any]:
        """Those of some attributes that are not estimated."""
        return [name for name in attributes if name not in self.estimated]

    def attributes_in(self, frame: pd.DataFrame) -> list[Any]:
        """All that these rows can be grouped by: their columns, and the estimated attributes."""
        absent = self.attributes(name for name in self.probability_columns if name not in frame)
        return [name for name in self.attributes(frame.columns.tolist()) if name not in absent]

    def spoken(self, column: Any) -> str:
        """The label, or else the name as words, for a reader who has never seen the table."""
        if str(column) in self.labels:
            return self.labels[str(column)]
        words = re.split(r"[_\s]+|(?<=[a-z]{2})(?=[A-Z])", str(column))
        return " ".join(word.lower() if word.istitle() else word for word in words).strip()

    def level(self, column: Any, level: Any) -> Any:
        """The level's label, or else the level itself, cut short if it is huge.

        A one-hot level may take its column's label.
        """
        labels = self.level_labels.get(str(column), {})
        dummies = self.one_hot.get(column)
        if dummies is not None:
            pairs = zip(OneHot(column, dummies).levels, dummies, strict=True)
            labels = {each: self.labels[n] for each, n in pairs if n in self.labels} | labels
        unlabeled = shorten_value(level) if isinstance(level, str) else level
        return labels.get(spelling(level), unlabeled)

    def level_name(self, column: Any, level: Any) -> str:
        """The same as text, in which the code 1.0 is "1"."""
        return spelling(self.level(column, level))

    def is_special(self, column: Any, value: Any) -> bool:
        return spelling(value) in map(spelling, self.special.get(str(column), ()))

    @property
    def entries(self) -> dict[str, Any]:
        """The settings that were stated, as plain values."""
        stated = self.model_fields_set & Codebook.model_fields.keys()
        return self.model_dump(mode="json", include=stated)


def numeric_codes(codebook: Codebook, column: Any) -> list[float]:
    special = list(codebook.special.get(str(column), ()))
    codes = pd.to_numeric(special, errors="coerce") if special else []
    return [float(code) for code in codes if code == code]


def is_code(values: pd.Series, codebook: Codebook) -> pd.Series:
    if kind_of(values) == "numeric":
        return values.isin(numeric_codes(codebook, values.name))
    return values.isin(
        [each for each in levels_in(values) if codebook.is_special(values.name, each)]
    )


def without_codes(frame: pd.DataFrame, codebook: Codebook) -> pd.DataFrame:
    """Replace special codes with missing values, before measuring a range or a distance."""
    names = [name for name in codebook.special if name in frame]
    return frame.assign(**{n: frame[n].mask(is_code(frame[n], codebook)) for n in names})


def codes_in(text: str, values: pd.Series) -> list[Any]:
    """Parse typed special codes, separated by commas, semicolons or, among numbers, spaces."""
    if kind_of(values) != "numeric":
        return [word.strip() for word in re.split("[,;]", text) if word.strip()]
    words = re.findall(r"[^\s,;]+", text.replace("\N{MINUS SIGN}", "-"))
    pairs = zip(words, pd.to_numeric(words, errors="coerce").tolist(), strict=True)
    return [word if pd.isna(number) else number for word, number in pairs]
