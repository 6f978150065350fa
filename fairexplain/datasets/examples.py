"""The datasets that ship in ``data/``, prepared as the two papers do where they use them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets import example_labels as words
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.paths import APP_ROOT

#: Inclusive upper edges of codes 0 to 3, inferred from the bin counts of OpenML 179.
_ADULT_BINS = {
    "age": (25, 35, 45, 55),
    "capital-gain": (0, 3471, 7443, 9562),
    "capital-loss": (0, 1594, 1887, 2179),
    "hours-per-week": (20, 35, 45, 60),
}
#: The card data's monthly columns: what each holds, and how a card holder can move it.
_MONTHLY: dict[str, tuple[str, dict[str, Any]]] = {
    "delay": ("payment delay", {"direction": "down", "low": 0}),
    "bill": ("balance", {"direction": "down", "low": 0, "multiple": 100}),
    "paid": ("payment", {"direction": "up", "high": 50_000, "multiple": 100}),
}
_SKILLED_WORK = ("Craft-repair", "Exec-managerial", "Prof-specialty", "Sales", "Tech-support")
_EMPLOYERS = ("Private", "Local-gov", "State-gov", "Federal-gov", "Self-emp-inc")
#: What a borrower can do about a loan's terms, in both versions of the German credit data.
_SHORTER = {"direction": "down", "low": 6}
_SMALLER = {"direction": "down", "low": 500, "multiple": 50}


def _rising(*levels: Level, **limits: Any) -> dict[str, Any]:
    """The limits of a variable that may only move up through these levels."""
    return {"order": list(levels), "direction": "up", **limits}


def _read(file: str, **orders: Sequence[str]) -> pd.DataFrame:
    frame = pd.read_csv(APP_ROOT / "data" / file, keep_default_na=False, na_values=[""])
    nominal = dict.fromkeys(frame.select_dtypes(exclude="number"), "category")
    ordinal = {name: pd.CategoricalDtype(order, ordered=True) for name, order in orders.items()}
    return frame.astype(nominal | ordinal)


def _adult() -> Dataset:
    whole = _read("adult.csv.gz")
    frame = whole.dropna().drop(columns=["fnlwgt", "education", "native-country"])
    return Dataset(
        frame.reset_index(drop=True).apply(_without_unused_levels),
        name="adult",
        target="class",
        favorable=">50K",
        sensitive=("sex", "race"),
        actionable=("education-num", "hours-per-week", "occupation", "workclass"),
        units={"age": "years", "hours-per-week": "hours", "capital-gain": "$", "capital-loss": "$"},
        description="Who earns over $50,000 a year, from the 1994 US census. "
        "Becker and Kohavi 1996, UCI, CC BY 4.0.",
        notes=(
            f"Dropped {len(whole) - len(frame):,} rows with gaps.",
            "Dropped the columns fnlwgt (a sampling weight), education (education-num repeats it) "
            "and native-country.",
        ),
        _codebook={
            "labels": words.ADULT_LABELS,
            "level_labels": words.ADULT_LEVELS,
            "limits": {
                "education-num": {"direction": "up", "high": 16},
                "hours-per-week": {"direction": "up", "high": 60},
                "occupation": {"allowed": list(_SKILLED_WORK)},
                "workclass": {"allowed": list(_EMPLOYERS)},
            },
        },
    )


def _without_unused_levels(values: pd.Series) -> pd.Series:
    return values.cat.remove_unused_categories() if values.dtype == "category" else values


def _adult_binned() -> Dataset:
    adult = _adult()
    codes = {
        name: pd.Categorical(np.searchsorted(edges, adult.frame[name]))
        for name, edges in _ADULT_BINS.items()
    }
    names = {name: name.replace("-", "") for name in codes}
    limits = adult._codebook["limits"] | {"hours-per-week": _rising(0, 1, 2, 3, 4, high=3)}
    return replace(
        adult,
        frame=adult.frame.assign(**codes).rename(columns=names),
        name="adult-binned",
        actionable=tuple(names.get(name, name) for name in adult.actionable),
        units={},
        description=f"{adult.description} Binned like OpenML 179, which the fairness paper used.",
        notes=(*adult.notes, f"Cut {', '.join(names.values())} into bands coded 0 to 4."),
        _codebook={
            "labels": {names.get(name, name): label for name, label in words.ADULT_LABELS.items()},
            "level_labels": adult._codebook["level_labels"]
            | {names[name]: _bands(name, adult.units[name]) for name in codes},
            "limits": {names.get(name, name): each for name, each in limits.items()},
        },
    )


def _bands(name: str, unit: str) -> dict[str, str]:
    """The label of each code of a binned column."""
    edges = _ADULT_BINS[name]
    sign, suffix = ("$", "") if unit == "$" else ("", f" {unit}")
    between = (f"{sign}{low + 1:,} to {sign}{high:,}" for low, high in pairwise(edges))
    lowest = f"up to {sign}{edges[0]:,}" if edges[0] else "none"
    bands = [lowest, *between, f"over {sign}{edges[-1]:,}"]
    return {str(code): band + suffix for code, band in enumerate(bands)}


def _german_credit() -> Dataset:
    return Dataset(
        _read("german_credit.csv").drop(columns="foreign_worker"),
        name="german-credit",
        target="class",
        favorable="good",
        sensitive=("personal_status",),
        actionable=(
            "housing",
            "checking_status",
            "other_payment_plans",
            "installment_commitment",
            "savings_status",
            "duration",
            "credit_amount",
        ),
        floors=(0.6, 0.6),
        units={"duration": "months", "credit_amount": "DM", "age": "years"},
        description="Credit risk of German borrowers, as in OpenML 31. Its category labels are "
        "known to be wrong: use it to reproduce the fairness paper, and the loans example for "
        "advice to a borrower. Hofmann 1994, UCI, CC BY 4.0.",
        notes=("Dropped the column foreign_worker.",),
        _codebook={
            "labels": words.GERMAN_LABELS,
            "level_labels": words.GERMAN_LEVELS,
            "limits": {
                "housing": _rising("for free", "rent", "own"),
                "checking_status": _rising(
                    "no checking", "<0", "0<=X<200", ">=200", low="0<=X<200"
                ),
                "other_payment_plans": {"allowed": ["none"]},
                "installment_commitment": {"direction": "down", "low": 1},
                "savings_status": _rising(
                    "no known savings", "<100", "100<=X<500", "500<=X<1000", ">=1000"
                ),
                "duration": _SHORTER,
                "credit_amount": _SMALLER,
            },
        },
    )


def _loans() -> Dataset:
    frame = _read(
        "loans.csv",
        savings=[*words.SAVINGS],
        installment_rate=[*words.INSTALLMENTS],
        employment_duration=["unemployed", *words.YEARS],
        present_residence=[*words.YEARS],
        number_credits=("1", "2-3", "4-5", ">= 6"),
    )
    return Dataset(
        frame,
        name="loans",
        target="credit_risk",
        favorable="good",
        sensitive=("personal_status_sex", "age"),
        actionable=(
            "housing",
            "status",
            "other_installment_plans",
            "installment_rate",
            "savings",
            "duration",
            "amount",
        ),
        floors=(0.6, 0.6),
        units={"duration": "months", "amount": "DM", "age": "years"},
        description="Credit risk of German borrowers, with Groemping's corrected labels of 2019. "
        "Sex cannot be told apart from marital status in it. Hofmann 1994, UCI, CC BY 4.0.",
        _codebook={
            "labels": words.LOAN_LABELS,
            "level_labels": words.LOAN_LEVELS,
            "limits": {
                "housing": _rising("for free", "rent", "own"),
                "status": _rising(*words.CHECKING, low="0<= ... < 200 DM"),
                "other_installment_plans": {"allowed": ["none"]},
                "installment_rate": {"direction": "down"},
                "savings": {"direction": "up"},
                "duration": _SHORTER,
                "amount": _SMALLER,
            },
        },
    )


def _cards() -> Dataset:
    frame = _read("cards.csv.gz")
    amounts = [name for name in frame if name == "limit" or name.startswith(("bill", "paid"))]
    history = {kind: [f"{kind}_{month}" for month in range(1, 7)] for kind in _MONTHLY}
    labels = {"limit": "credit limit", "marital_status": "marital status", "default": "next month"}
    limits: dict[str, Any] = {}
    for kind, (what, allowed) in _MONTHLY.items():
        earlier = (f"{what} {count} months ago" for count in range(2, 7))
        labels |= dict(zip(history[kind], [f"latest {what}", *earlier], strict=True))
        limits |= dict.fromkeys(history[kind], allowed)
    late = {
        "delay_1 > 0": "Your latest payment was {delay_1} late",
        "delay_2 > 0": "Your payment before last was {delay_2} late",
    }
    was_late = " or ".join(f"{name} > 0" for name in history["delay"][2:])
    unpaid = {"paid_1 == 0 and paid_2 == 0": "You made no payment in the last two months"}
    reasons: list[tuple[str, list[str], dict[str, str]]] = [
        ("How your recent bills were paid", history["delay"][:2], late),
        (
            "How your earlier bills were paid",
            history["delay"][2:],
            {was_late: "An earlier payment was late"},
        ),
        ("The balances on your card", history["bill"], {}),
        ("The size of your recent payments", history["paid"][:2], unpaid),
        ("The size of your earlier payments", history["paid"][2:], {}),
        ("Your present credit limit of {limit}", ["limit"], {}),
        ("Your level of education", ["education"], {}),
    ]
    return Dataset(
        frame,
        name="cards",
        target="default",
        favorable=0,
        sensitive=("sex", "age", "marital_status"),
        actionable=("bill_1", "paid_1", "delay_1"),
        floors=(0.6, 0.7),
        units={"age": "years"}
        | dict.fromkeys(amounts, "NT$")
        | dict.fromkeys(history["delay"], "months"),
        description="Who defaults next month, among card holders in Taiwan in 2005. Month 1 is the "
        "latest, and a delay of 0 or less is none. Yeh and Lien 2009, UCI, CC BY 4.0.",
        _codebook={
            "labels": labels,
            "level_labels": {"default": {"0": "pays", "1": "defaults"}},
            "limits": limits,
            "immutable": ["limit", "education"],
            "reasons": {
                f"R{number:02}": {"text": text, "columns": columns, "when": when}
                for number, (text, columns, when) in enumerate(reasons, 1)
            },
        },
    )


def _heart() -> Dataset:
    whole = _read("heart.csv")
    frame = whole[whole["Cholesterol"] > 0].reset_index(drop=True)
    return Dataset(
        frame,
        name="heart",
        target="HeartDisease",
        favorable=0,
        sensitive=("Sex",),
        actionable=("RestingBP", "Cholesterol", "MaxHR"),
        units={"Age": "years", "RestingBP": "mm Hg", "Cholesterol": "mg/dl", "MaxHR": "bpm"},
        description="Heart disease in clinic patients. ST_Slope gives the label away in about 200 "
        "rows, which flatters accuracy. A demonstration, not medical advice. fedesoriano 2021, "
        "Kaggle, ODbL; collected by Janosi, Steinbrunn, Pfisterer and Detrano.",
        notes=(f"Dropped {len(whole) - len(frame)} rows whose cholesterol was not measured.",),
        _codebook={
            "labels": {
                "HeartDisease": "diagnosis",
                "ChestPainType": "type of chest pain",
                "RestingBP": "resting blood pressure",
                "Cholesterol": "cholesterol",
                "FastingBS": "fasting blood sugar",
                "RestingECG": "resting ECG",
                "MaxHR": "peak heart rate",
                "ExerciseAngina": "angina on exercise",
                "Oldpeak": "ST depression on exercise",
                "ST_Slope": "ST slope on exercise",
            },
            "level_labels": {
                "HeartDisease": {"0": "healthy", "1": "ill"},
                "ChestPainType": {
                    "ASY": "no symptoms",
                    "ATA": "atypical angina",
                    "NAP": "non-anginal pain",
                    "TA": "typical angina",
                },
                "FastingBS": {"0": "up to 120 mg/dl", "1": "over 120 mg/dl"},
                "RestingECG": {
                    "LVH": "left ventricular hypertrophy",
                    "Normal": "normal",
                    "ST": "ST-T abnormality",
                },
                "ST_Slope": {"Down": "falling", "Flat": "flat", "Up": "rising"},
                "ExerciseAngina": {"N": "no", "Y": "yes"},
            },
            "limits": {
                "RestingBP": {"direction": "down", "low": 110},
                "Cholesterol": {"direction": "down", "low": 150},
                "MaxHR": {"direction": "up", "high": 180},
                "Oldpeak": {"direction": "down", "low": 0},
                "FastingBS": {"direction": "down"},
            },
            "immutable": ["Age", "ChestPainType", "RestingECG", "ExerciseAngina", "ST_Slope"],
        },
    )


def _wages() -> Dataset:
    return Dataset(
        _read("wages.csv"),
        name="wages",
        target="wage",
        sensitive=("gender", "ethnicity"),
        actionable=("education", "occupation", "sector", "union"),
        units={"wage": "$ an hour", "education": "years", "experience": "years", "age": "years"},
        description="Hourly wages, a regression target. US Census Bureau, Current Population "
        "Survey 1985, through Berndt 1991.",
        _codebook={
            "labels": {"union": "union membership"},
            "limits": {
                "education": {"direction": "up", "high": 18},
                "occupation": {"allowed": ["management", "office", "sales", "technical"]},
                "sector": {"allowed": ["construction", "manufacturing", "other"]},
                "union": {"allowed": ["yes"]},
            },
            "immutable": ["age", "experience"],
        },
    )


EXAMPLES: dict[str, Callable[[], Dataset]] = {
    "loans": _loans,
    "adult": _adult,
    "adult-binned": _adult_binned,
    "german-credit": _german_credit,
    "heart": _heart,
    "cards": _cards,
    "wages": _wages,
}
