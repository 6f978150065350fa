"""Special codes, such as -9 for "no record": values that are no quantities and no targets."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import kind_of, levels_in


def numeric_codes(codebook: Codebook, column: Any) -> list[float]:
    codes = pd.to_numeric(list(codebook.special.get(str(column), ())), errors="coerce")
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
