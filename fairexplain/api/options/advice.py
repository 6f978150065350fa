"""One person's options under a subject's model, and whether they hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairexplain.api.options.arguments import dataset_of, request_of
from fairexplain.api.options.checks import peers_of, subject_question
from fairexplain.api.subject import Subject
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.cohorts.wording import LABELS
from fairexplain.recourse.holding import Adviser


@dataclass(frozen=True, eq=False)
class Holding:
    #: One row an option, and one column of yes or no for each kind of check that applies.
    options: pd.DataFrame
    #: One row a case, with the number and the share of the options that still work in it.
    cases: pd.DataFrame

    @classmethod
    def of(cls, adviser: Adviser, answer: Answer) -> Holding:
        options, others = adviser.holds(answer.rows), adviser.under_others(answer.rows)
        marks = {f"Under {label}": others[label] for label in others}
        if others.shape[1] > 1:
            marks["Under all of those"] = options["holds_models"]
        if "holds_variants" in options:
            words = adviser.checks.words[0]
            marks = {words[0].upper() + words[1:]: options["holds_variants"], **marks}
        cases = [(case, int(held.sum()), held.mean()) for case, held in marks.items()]
        return cls(
            options.rename(columns=LABELS),
            pd.DataFrame(cases, columns=["case", "options", "share"]),
        )


def adviser_for(subject: Subject, options: Mapping[str, Any], must_hold: bool = False) -> Adviser:
    """``options`` are arguments of ``explain``. The checks are those of the subject's cohorts."""
    data = dataset_of(subject.data, subject.model)
    request, peers = request_of(data, **options), peers_of(subject)
    return subject_question(subject, request, data.sensitive, peers, must_hold).adviser()
