"""What a cohort's workers run. It is in this layer so that they need not import those above."""

from __future__ import annotations

import pickle
import time

import pandas as pd

from fairexplain.recourse.cohorts.explanations import Explanations, explain_batch
from fairexplain.recourse.robustness import Adviser


def prepare(question: bytes) -> Adviser:
    return pickle.loads(question).adviser()


def timed_batch(
    adviser: Adviser, people: pd.DataFrame, seconds: float, letters_by: str | None
) -> tuple[Explanations, float]:
    began = time.monotonic()
    return explain_batch(adviser, people, seconds, letters_by), time.monotonic() - began
