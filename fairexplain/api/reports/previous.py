"""The findings of an earlier report, read back from its file, to set beside a new one's."""

from __future__ import annotations

import base64
import html
import io
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fairexplain.errors import FairexplainError, require_type
from fairexplain.fairness.criteria import CRITERIA
from fairexplain.fairness.findings import STATUSES
from fairexplain.paths import read_file
from fairexplain.present.blocks import Verdicts
from fairexplain.present.findings import figure_in_words, threshold_in_words
from fairexplain.recourse.sentences import joined
from fairexplain.text import shorten

_LARGEST = 100_000_000
_FINDINGS = re.compile(r'download="findings\.csv" href="data:text/csv;base64,([\w+/=]+)"')
_SUBTITLE = re.compile(r'<p class="subtitle">([^<]{0,2000})</p>')
_KEPT = ["status", "figure", "criterion", "threshold"]
_NO_REPORT = (
    "That file is no report with findings. Give the HTML file of an earlier report, as it was "
    "downloaded or written."
)


@dataclass(frozen=True, eq=False)
class PreviousReport:
    #: Its model, and when it was made.
    subject: str
    #: Indexed by the finding's name.
    findings: pd.DataFrame

    def beside(self, now: Verdicts) -> Verdicts:
        """The findings of now, each with what this report said of it."""
        then = self.findings.reindex(now.whole["finding"]).set_axis(now.whole.index)
        rows = zip(now.items, then.itertuples(), now.whole["threshold"], strict=True)
        items = []
        for verdict, row, threshold in rows:
            said = "Not in it"
            if isinstance(row.status, str):
                said = f"{row.status.capitalize()} {figure_in_words(row.criterion, row.figure)}"
                if row.threshold != threshold:
                    said = f"{said.strip()}, at a threshold of {threshold_in_words(row)}"
            items.append(replace(verdict, previous=said.strip()))
        whole = now.whole.join(then.drop(columns="criterion").add_prefix("previous_"))
        return replace(now, items=items, whole=whole)

    def changes_in_words(self, now: Verdicts) -> str:
        """Which report this is, and which findings have come to be flagged or ceased to be."""
        table = now.whole
        then = table["finding"].map(self.findings["status"])
        is_flagged, was_flagged = table["status"] == "flagged", then == "flagged"
        said = [
            f"{words}: {joined(table.loc[marked, 'title'].tolist())}."
            for words, marked in (
                ("Newly flagged", is_flagged & ~was_flagged),
                ("No longer flagged", was_flagged & ~is_flagged),
            )
            if marked.any()
        ]
        return " ".join([self.subject, *(said or ["No flag has been raised or lifted since."])])


def read_previous(report: str | Path) -> PreviousReport:
    """From the path of a report, or from its HTML."""
    require_type(report, str | os.PathLike, "`previous` is the path of a report, or its HTML")
    if isinstance(report, str) and "<html" in report[:1000]:
        return previous_from_bytes(report.encode())
    return previous_from_bytes(read_file(report, "the previous report", _LARGEST))


def previous_from_bytes(content: bytes) -> PreviousReport:
    text = content.decode(errors="replace")
    link, subtitle = _FINDINGS.search(text), _SUBTITLE.search(text)
    if link is None or subtitle is None:
        raise FairexplainError(_NO_REPORT)
    try:
        table = pd.read_csv(io.BytesIO(base64.b64decode(link[1])), dtype=str)
        table = table.set_index("finding")[_KEPT].astype({"figure": float, "threshold": float})
    except (ValueError, KeyError) as error:
        raise FairexplainError(_NO_REPORT) from error
    # An earlier release may have had other findings.
    is_known = table["status"].isin(STATUSES) & table["criterion"].isin(CRITERIA)
    subject = shorten(html.unescape(subtitle[1]))
    return PreviousReport(subject, table[is_known & ~table.index.duplicated()])
