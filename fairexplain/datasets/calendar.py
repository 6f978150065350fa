"""The column that dates each row, read as people save it, and cut into months, quarters or years.

A date is taken as it is written, whatever its time of day or its time zone.
"""

from __future__ import annotations

import datetime
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError, Question, listing

DateOrder = Literal["day first", "month first", "year first"]
Period = Literal["month", "quarter", "year"]

MONTHS_IN: dict[Period, int] = {"month": 1, "quarter": 3, "year": 12}
MOST_PERIODS = 240
_SAMPLED = 50
#: A year outside these, as in 9999-12-31 or 1900-01-01, stands for no date.
_YEARS = range(1951, 2099)
#: The years 2000 to 2049 in Excel's count of days. SAS, Stata and R reach these numbers later.
_EXCEL_DAYS, _EXCEL_EPOCH = range(36_526, 54_789), datetime.date(1899, 12, 30)
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_TIME = re.compile(r"(?:T|,? +|:)\d\d?:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_THREE_NUMBERS = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d\d|\d{4})")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


class Day(NamedTuple):
    year: int
    month: int
    #: 0 where only a month, a quarter or a year is named. ``month`` is then its first.
    day: int = 0
    months: int = 1

    def __str__(self) -> str:
        if self.day:
            return f"{self.year}-{self.month:02}-{self.day:02}"
        return name_period((12 * self.year + self.month - 1) // self.months, self.months)


class UnknownOrder(Question):
    """Dates can be read in several ways. Each choice is a value of ``date_order``."""


class NoDates(FairexplainError):
    """Some ``cells`` of the column are no dates."""

    def __init__(self, message: str, cells: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.cells = cells


@dataclass(frozen=True, eq=False)
class Dates:
    """A column of dates, as its distinct cells and what each of them means."""

    column: Any
    #: For each row, a place in ``cells`` and ``days``, or -1 if it has no date.
    codes: np.ndarray
    cells: Sequence[str]
    days: Sequence[Day]
    #: The order of the cells such as 25/03/2024, if there are any and they have one.
    order: DateOrder | None

    def year_first(self) -> pd.Categorical:
        """Each row's date as text that reads one way only, with any time of day as it was."""
        texts = [
            cell if _ISO.match(cell) else f"{day}{_time_in(cell)}"
            for cell, day in zip(self.cells, self.days, strict=True)
        ]
        distinct = pd.Categorical(texts)
        codes = np.append(distinct.codes, -1)[self.codes]
        return pd.Categorical.from_codes(codes, dtype=distinct.dtype)

    def periods(self, period: Period | None) -> Periods:
        """By default, months for up to a year of dates, and then quarters for up to ten years."""
        months = np.array([12 * day.year + day.month - 1 for day in self.days], dtype=int)
        shortest = max((day.months for day in self.days), default=1)
        if period is None:
            span = np.ptp(months) if len(months) else 0
            usual = 1 if span < 12 else 3 if span < 120 else 12
            period = next(name for name, each in MONTHS_IN.items() if each >= max(usual, shortest))
        length = MONTHS_IN[period]
        if length < shortest:
            raise FairexplainError(f"The dates name no {period}. Choose a longer period.")
        numbers, places = np.unique(months // length, return_inverse=True)
        if len(numbers) > MOST_PERIODS:
            raise FairexplainError(
                f"The dates lie in {len(numbers):,} {period}s, and the limit is {MOST_PERIODS}. "
                "Choose a longer period."
            )
        names = tuple(name_period(number, length) for number in numbers.tolist())
        return Periods(self.column, period, names, np.append(places, -1)[self.codes])


@dataclass(frozen=True, eq=False)
class Periods:
    """The months, quarters or years in which anyone was decided on, the earliest first."""

    #: The column of dates.
    column: Any
    unit: Period
    names: tuple[str, ...]
    #: For each row, a place in ``names``, or -1 if it has no date.
    codes: np.ndarray


def name_period(number: int, months: int) -> str:
    """Such as 2024-03, 2024-Q1 or 2024, for the period of this many months since the year 0."""
    year, place = divmod(number, 12 // months)
    return {1: f"{year}-{place + 1:02}", 3: f"{year}-Q{place + 1}", 12: str(year)}[months]


def read_dates(values: pd.Series, order: DateOrder | None = None) -> Dates:
    """Read a column of dates. ``order`` settles those that the column itself leaves open."""
    codes, distinct = pd.factorize(values)
    cells = [_as_text(each) for each in distinct.tolist()]
    if "" in cells:
        is_blank = np.array([not cell for cell in cells])
        codes = np.append(np.where(is_blank, -1, np.cumsum(~is_blank) - 1), -1)[codes]
        cells = [cell for cell in cells if cell]
    texts = [_without_time(cell) for cell in cells]
    days: dict[str, Day | None] = {}
    by_form = defaultdict(list)
    for text in dict.fromkeys(texts):
        if found := _THREE_NUMBERS.fullmatch(text):
            by_form[found[2], len(found[4])].append(text)
        else:
            days[text] = _read_plain(text)
    orders: set[DateOrder] = set()
    for alike in by_form.values():
        fitting, read = _read_alike(alike, order, values.name)
        days |= dict(zip(alike, read, strict=True))
        orders.update(fitting)
    if strays := [cell for cell, text in zip(cells, texts, strict=True) if days[text] is None]:
        raise NoDates(
            f"{values.name!r} holds {listing(strays, 3)}, which cannot be read as a date.",
            strays if len(strays) < len(cells) else (),
        )
    _require_unswapped(days, [text for alike in by_form.values() for text in alike], values.name)
    known = {text: day for text, day in days.items() if day is not None}
    shown = orders.pop() if len(orders) == 1 else None
    return Dates(values.name, codes, cells, [known[text] for text in texts], shown)


def holds_dates(values: pd.Series) -> bool:
    """Whether most of a column's first values are dates, in one order or another."""
    texts = [_without_time(_as_text(each)) for each in values.dropna().iloc[:_SAMPLED].tolist()]
    dates = sum(bool(_THREE_NUMBERS.fullmatch(text) or _read_plain(text)) for text in texts)
    return dates > 0.8 * len(texts)


def _as_text(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if is_whole else value).strip()


def _time_in(cell: str) -> str:
    found = _TIME.search(cell)
    return f" {found[0].lstrip('T,: ')}" if found else ""


def _without_time(cell: str) -> str:
    if _ISO.match(cell) and cell[10:11] in "T ":
        return cell[:10]
    return _ORDINAL.sub("", _WEEKDAY.sub("", _TIME.sub("", cell).lower())).rstrip(".")


def _day(year: str | int, month: str | int, day: str | int = "", months: int = 1) -> Day | None:
    """``None`` if the calendar has no such date. A year of two digits is from 1969 to 2068."""
    number = int(year)
    if len(str(year)) == 2:
        number += 2000 if number < 69 else 1900
    try:
        datetime.date(number, int(month), 1 if day == "" else int(day))
    except (ValueError, OverflowError):
        return None
    return Day(number, int(month), int(day or 0), months) if number in _YEARS else None


def _read_plain(text: str) -> Day | None:
    """A date whose own form shows which of its parts is the year, the month and the day."""
    if len(text) > 40:
        return None
    if re.fullmatch(r"[0-9]{5,}(\.[0-9]+)?|[0-9]{4}", text):
        return _read_number(text.partition(".")[0])
    tokens = _TOKEN.findall(text)
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal()]
    if words == ["q"] and len(numbers) == 2:
        quarter, year = sorted(numbers, key=len)
        return _day(year, 3 * int(quarter) - 2, months=3) if len(quarter) == 1 else None
    if words in ([], ["m"]):  # Stata writes 2024m3
        if len(numbers) == 2 and len(numbers[1]) == 4:
            numbers.reverse()
        # As a number, 2024.1 may be January or October.
        is_cut_short = re.fullmatch(r"\d{4}\.1", text)
        is_date = len(numbers) in (2, 3) and len(numbers[0]) == 4 and not is_cut_short
        return _day(numbers[0], numbers[1], "".join(numbers[2:])) if is_date else None
    months = [k for k, name in enumerate(_MONTH_NAMES, 1) if name.startswith(words[0])]
    if len(words) > 1 or len(words[0]) < 3 or not months or len(numbers) not in (1, 2):
        return None
    if len(numbers[0]) < 4 and tokens[-1] == words[0]:  # 15-Dec has no year
        return None
    year, *day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    return _day(year, months[0], "".join(day))


def _read_number(digits: str) -> Day | None:
    """2024, 202403, 20240315, Excel's count of days, or Unix time in seconds or their parts."""
    number = int(digits)
    match len(digits):
        case 4:
            return _day(digits, 1, months=12)
        case 6 | 8 | 14:
            return _day(digits[:4], digits[4:6], digits[6:8])
        case 5 if number in _EXCEL_DAYS:
            date = _EXCEL_EPOCH + datetime.timedelta(number)
        case 10 | 13 | 16 | 19 if digits[0] == "1":
            date = datetime.datetime.fromtimestamp(int(digits[:10]), datetime.UTC).date()
        case _:
            return None
    return _day(date.year, date.month, date.day)


def _read_alike(
    texts: list[str], stated: DateOrder | None, name: Any
) -> tuple[list[DateOrder], list[Day | None]]:
    """The orders that make dates of all these, such as 03/04/2024 in one form, and the dates."""
    parts = [_TOKEN.findall(text) for text in texts]
    readings: dict[DateOrder, list[Day | None]] = {
        "day first": [_day(c, b, a) for a, b, c in parts]
    }
    if "." not in texts[0] or stated == "month first" or None in readings["day first"]:
        readings["month first"] = [_day(c, a, b) for a, b, c in parts]
    if all(len(a) == len(c) == 2 for a, _, c in parts):
        # Every 15/03/24 could be in 2015, but not where that strews the rows over more years.
        is_compact = len({a for a, _, _ in parts}) <= len({c for _, _, c in parts})
        if is_compact or stated == "year first":
            readings["year first"] = [_day(a, b, c) for a, b, c in parts]
    is_date = [any(each) for each in zip(*readings.values(), strict=True)]
    fitting = {order: days for order, days in readings.items() if [*map(bool, days)] == is_date}
    if not fitting:
        misfits = [
            next(
                t for t, day, is_one in zip(texts, days, is_date, strict=True) if is_one and not day
            )
            for days in readings.values()
        ]
        raise FairexplainError(
            f"The dates in {name!r} are written in several orders, as {listing(misfits[:2])} are. "
            "Write all of them year first, as in 2024-01-31."
        )
    if stated in fitting:
        return [stated], fitting[stated]
    for text, *days in zip(texts, *fitting.values(), strict=True):
        if len(set(days)) > 1:
            raise _ask_for_order(name, text, dict(zip(fitting, days, strict=True)))
    return list(fitting), next(iter(fitting.values()))


def _ask_for_order(name: Any, text: str, days: dict[DateOrder, Day]) -> UnknownOrder:
    choices = {}
    for order, (year, month, day, _) in days.items():
        label = f"{order.capitalize()}: {day} {_MONTH_NAMES[month - 1].capitalize()} {year}"
        choices[label] = {"date_order": order}
    return UnknownOrder(
        f"Which date is {text!r} in {name!r}?",
        choices,
        "Answer with `date_order` in the review or the model's settings, or with --date-order.",
    )


def _require_unswapped(days: dict[str, Day | None], as_text: list[str], name: Any) -> None:
    """Refuse what a spreadsheet leaves of dates in another country's order.

    It converts those that it can, with day and month swapped, and leaves the rest as text.
    """
    converted = [day.day for text, day in days.items() if day and _ISO.match(text)]
    left = [day.day for day in map(days.get, as_text) if day]
    if converted and left and max(converted) <= 12 < min(left):
        raise FairexplainError(
            f"In {name!r}, only the days after the 12th are written as {as_text[0]!r} is. A "
            "spreadsheet has likely swapped day and month in the others. Export the table again "
            "from its source."
        )
