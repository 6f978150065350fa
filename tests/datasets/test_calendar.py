"""Dates as people save them, against the days that they were written from."""

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets.calendar import read_dates
from fairexplain.datasets.review import Unclear

DAYS = pd.Series(pd.date_range("2023-11-01 23:30", "2024-10-31", freq="5D"))
MONTHS = DAYS.dt.strftime("%Y-%m").tolist()
FORMS = [
    *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S-08:00", "%Y/%m/%d", "%Y%m%d", "%Y%m", "%Y-%m", "%Y.%m"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y %H:%M"),
    *("%m/%d/%Y %I:%M %p", "%d%b%Y", "%d%b%Y:%H:%M:%S", "%d-%b-%y", "%b-%y", "%b-%Y", "%B %Y"),
    *("%B %d, %Y", "%A, %d %B %Y", "%m/%Y", "%Ym%m"),
]


def loaded(tmp_path, cells, **review):
    path = tmp_path / "rows.csv"
    pd.DataFrame({"applied": cells, "income": range(len(cells))}).to_csv(path, index=False)
    return fx.load(path, date="applied", review=review)


def periods_in(values, period="month"):
    found = read_dates(values).periods(period)
    return [found.names[code] if code >= 0 else None for code in found.codes]


@pytest.mark.parametrize("form", FORMS)
def test_a_files_dates_are_read_in_any_usual_form(tmp_path, form):
    data = loaded(tmp_path, DAYS.dt.strftime(form))
    assert periods_in(data.frame["applied"]) == MONTHS
    assert data.features == ["income"]


@pytest.mark.parametrize(
    "values",
    [
        DAYS,
        DAYS.dt.date,
        DAYS.dt.tz_localize("America/Los_Angeles"),
        DAYS.dt.to_period("M"),
        (DAYS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
        (DAYS - pd.Timestamp("1970-01-01")) // pd.Timedelta(seconds=1),
        (DAYS - pd.Timestamp("1970-01-01")) // pd.Timedelta(milliseconds=1),
    ],
)
def test_so_are_a_frames(values):
    data = fx.load(pd.DataFrame({"applied": values, "income": 1}), date="applied")
    assert periods_in(values) == periods_in(data.frame["applied"]) == MONTHS


def test_quarters_are_the_calendars_and_cannot_be_cut_finer():
    quarters = DAYS.dt.to_period("Q")
    expected = quarters.dt.strftime("%Y-Q%q").tolist()
    for values in (DAYS, quarters, quarters.dt.strftime("Q%q %Y")):
        assert periods_in(values, "quarter") == expected
    assert periods_in(quarters, None) == expected
    with pytest.raises(fx.FairexplainError, match="name no month"):
        periods_in(quarters)


def test_day_or_month_first_is_one_question(tmp_path):
    cells = ["01/01/2024", "01/02/2024", "01/03/2024"]
    with pytest.raises(Unclear, match="Which date is '01/02/2024' in 'applied'") as asked:
        loaded(tmp_path, cells)
    answers = {
        label: periods_in(loaded(tmp_path, cells, **answer).frame["applied"])
        for label, answer in asked.value.choices.items()
    }
    assert answers == {
        "Day first: 1 February 2024": ["2024-01", "2024-02", "2024-03"],
        "Month first: 2 January 2024": ["2024-01"] * 3,
    }
    with pytest.raises(Unclear, match="Year first: 15 March 2024"):
        loaded(tmp_path, ["24/03/15", "24/04/16"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["25/03/2024", "03/25/2024"], "several orders"),
        (["2024-05-03", "25/03/2024", "2024-12-03"], "swapped day and month"),
        (["15-Dec", "16-Dec"], "cannot be read as a date"),
        ([1500.25, 23376], "cannot be read as a date"),
    ],
)
def test_what_cannot_be_right_is_refused(tmp_path, cells, message):
    with pytest.raises(fx.FairexplainError, match=message):
        loaded(tmp_path, cells)


def test_placeholders_are_asked_about_and_blanks_have_no_period(tmp_path):
    cells = ["2024-01-31", "9999-12-31", np.nan, "2024-02-30"]
    with pytest.raises(Unclear, match="'9999-12-31', '2024-02-30'") as asked:
        loaded(tmp_path, cells)
    data = loaded(tmp_path, cells, **asked.value.choices["Read those cells as missing"])
    assert periods_in(data.frame["applied"]) == ["2024-01", None, None, None]


@pytest.mark.parametrize("role", ["target", "identifier", "sensitive", "drop"])
def test_the_date_has_no_other_role(role):
    with pytest.raises(fx.FairexplainError, match="Choose one"):
        fx.load(pd.DataFrame({"applied": DAYS, "x": 1}), date="applied", **{role: "applied"})
