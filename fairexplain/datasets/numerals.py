"""Parsing formatted numbers: 1,234.5 and 1.234,5, $12 and 12%, (870) and 870-."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_UNIT = r"[$€£¥₹%]"


def _written_with(decimal: str, thousands: str) -> str:
    # Groups of two are the Indian way: 12,34,567.
    group = f"[{thousands} '\N{RIGHT SINGLE QUOTATION MARK}]"
    whole = (
        f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
    )
    mark = re.escape(decimal)
    return f"[+-]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"


_PATTERNS = {".": _written_with(".", ","), ",": _written_with(",", ".")}


@dataclass(frozen=True, eq=False)
class Numerals:
    """Texts with signs normalized and the unit removed, and which parse under each decimal mark."""

    texts: pd.Series
    #: For each decimal mark, whether each text is a number.
    fits: dict[str, np.ndarray]
    unit: str | None = None

    @classmethod
    def of(cls, texts: pd.Series) -> Numerals:
        unit = None
        if texts.str.contains(r"[^\x00-\x7f]").any():
            texts = texts.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
        if texts.str.contains(f"{_UNIT}|[-)]$").any():
            units = texts[texts.str.contains(_UNIT)].str.replace(f"[^{_UNIT[1:]}", "", regex=True)
            if units.nunique() == 1:  # amounts in two currencies are not one quantity
                unit = units.iloc[0]
                texts = texts.str.replace(f" ?{_UNIT} ?", "", regex=True)
            signed = texts.str.replace(r"^\(([0-9.,' ]+)\)$", r"-\1", regex=True)
            signed = signed.str.replace(r"^([0-9.,' ]+)-$", r"-\1", regex=True)
            if (signed == texts).any():  # if all are like "(1)", they are labels
                texts = signed
        fits = {mark: texts.str.fullmatch(p).to_numpy(bool) for mark, p in _PATTERNS.items()}
        return cls(texts, fits, unit)

    @property
    def decimal(self) -> str | None:
        """The decimal mark under which more of the texts are numbers, if there is one."""
        point, comma = self.fits["."].sum(), self.fits[","].sum()
        return None if point == comma else "." if point > comma else ","

    @property
    def two_way(self) -> pd.Series:
        """The texts whose value depends on the decimal mark."""
        return self.texts[self.fits["."] & self.fits[","] & self.texts.str.contains("[.,]")]

    def values(self, decimal: str) -> np.ndarray:
        """The numbers: integers if all are written as such, and NaN for what is none."""
        fits = self.fits[decimal]
        digits = self.texts[fits]
        if decimal == "," or not digits.str.fullmatch(_PLAIN).all():
            digits = digits.str.replace(f"[^0-9eE+{decimal}-]", "", regex=True)
            digits = digits.str.replace(",", ".")
        digits = digits.str.removeprefix("+")
        if fits.all() and digits.str.fullmatch("-?[0-9]{1,18}").all():
            return digits.astype("int64[pyarrow]").to_numpy("int64")
        numbers = np.full(len(fits), np.nan)
        numbers[fits] = digits.astype("float64[pyarrow]").to_numpy(float)
        return np.where(np.isfinite(numbers), numbers, np.nan)
