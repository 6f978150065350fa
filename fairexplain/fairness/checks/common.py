"""What the checks of groups, of individuals and of soundness have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Measurement
from fairexplain.fairness.groups import mark_unseen_refusals

Measurements = Iterable[Measurement] | str
_Reader = Callable[[Evidence], Measurements]
UNSEEN = "Few or none of the refused have an outcome"
NO_SCORES = "It needs scores, and there are only decisions."


def only_known_groups(part: str, least: int = 1) -> Callable[[_Reader], _Reader]:
    """For a check that needs so many known attributes. It says why it leaves out estimated ones."""

    def with_reason(read: _Reader, evidence: Evidence) -> Measurements:
        if not evidence.estimated:
            return read(evidence)
        (reason,) = evidence.leaves_out(part)
        is_swap = part == "consistency" and evidence.varied is not None
        if len(evidence.sensitive) < least and not is_swap:
            return reason
        found = read(evidence)
        if isinstance(found, str):
            return f"{found} {reason}"
        return [replace(each, words=f"{each.words} {reason}") for each in found]

    return lambda read: partial(with_reason, read)


def sees_only_approved(evidence: Evidence) -> bool:
    everyone = np.zeros(len(evidence.frame), dtype=int)
    return bool(mark_unseen_refusals(evidence.decided, everyone, 1)[0])
