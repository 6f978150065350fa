"""What a module declares to be a section of every audit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.present.blocks import Block


@dataclass(frozen=True)
class AuditSection:
    title: str
    order: int
    blocks: Callable[[Evidence], Iterable[Block]]
    #: Each becomes an attribute of ``Audit``, and a file of ``--folder``, under its own name.
    tables: Sequence[Callable[[Evidence], pd.DataFrame | None]]
    #: Whether an audit shows the section at all.
    applies_to: Callable[[Evidence], bool] = lambda _: True
