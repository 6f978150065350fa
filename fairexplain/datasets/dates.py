"""Date parsing. Dates stay text, in ISO order so that they sort."""

from __future__ import annotations

import re

import pandas as pd

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?:\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-[01]\d"
    rf"|(?:\d\d?[- ])?{_MONTH}[- ](?:\d\d?,? )?\d{{2,4}})(?:[ T]\d.*)?",
    re.IGNORECASE,
)
_DAYS = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y")
_FORMATS = [day + time for day in (*_DAYS, "%d-%b-%Y") for time in ("", " %H:%M", " %H:%M:%S")]


def looks_like_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def year_first(texts: pd.Series) -> pd.Series | None:
    """The texts as 2024-01-31, if all are dates that can be read in one way only."""
    if texts.empty or not looks_like_date(texts.iloc[0]):
        return None
    readings = [
        pd.to_datetime(texts, format=form, errors="coerce")
        for form in _FORMATS
        if pd.notna(pd.to_datetime(texts.iloc[0], format=form, errors="coerce"))
    ]
    whole = [dates for dates in readings if dates.notna().all()]
    return whole[0].astype(str) if whole and all(whole[0].equals(d) for d in whole) else None
