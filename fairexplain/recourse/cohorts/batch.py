"""What a batch of people is asked, and the summary that comes back for each of them."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.decision import REFERRED
from fairexplain.recourse.cohorts.move_sets import MOVE_SET_COLUMNS
from fairexplain.recourse.request import Request
from fairexplain.recourse.robustness import Adviser, RobustnessChecks

#: How a variable can take part: alone, in the option of least effort, or in any option.
ROLES = ("alone", "in_least_effort", "in_any")
COLUMNS = {
    "status": "str",
    "options": "int64",
    "least_effort": "float64",
    "advice": "str",
    "score": "float64",
    "holds_variants": "float64",
    "holds_models": "float64",
    "error": "str",
    "least_proved": "bool",
    "least_bound": "float64",
}
#: The row of a person of whom nothing else is known.
BLANK = {"options": 0, "advice": "", "error": "", "least_proved": False}
#: The statuses of those who are not refused, for whom nothing is searched.
NOT_REFUSED = ("already_met", REFERRED)
#: Under a model with knock-outs, the column with the reasons of those that apply to a person.
KNOCKOUTS = "knockouts"


@dataclass(frozen=True, eq=False)
class Question:
    """What is asked about everyone in a cohort: all that a worker needs, besides the people."""

    model: Any
    data: Dataset
    request: Request
    checks: RobustnessChecks
    #: If everyone is to get a letter, the total by which their options are ranked.
    letters_by: str | None = None

    def adviser(self) -> Adviser:
        return Adviser(self.model, self.data, self.request, self.checks)


@dataclass(frozen=True, eq=False)
class Explanations:
    """What was found for a batch of people, in a summary of each person's options."""

    #: One row a person, by ``position``: ``COLUMNS``, then "ROLE K" for the K-th variable,
    #: "ways" if they get a letter, and ``KNOCKOUTS`` if the model has any.
    people: pd.DataFrame
    #: Some rows a person: the distinct sets of moves that their options make.
    move_sets: pd.DataFrame
    #: The counted work that they took, in the units of ``Request.work``.
    work: int = 0

    @classmethod
    def of(
        cls,
        people: Sequence[dict[str, Any]],
        move_sets: Sequence[tuple[Any, ...]] = (),
        work: int = 0,
    ) -> Explanations:
        table = pd.DataFrame([BLANK | person for person in people])
        columns = list(dict.fromkeys(["position", *COLUMNS, *table.columns]))
        return cls(
            table.reindex(columns=columns).astype({"position": "int64", **COLUMNS}),
            pd.DataFrame(move_sets, columns=list(MOVE_SET_COLUMNS)).astype(MOVE_SET_COLUMNS),
            work,
        )

    @classmethod
    def joined(cls, batches: Iterable[Explanations]) -> Explanations:
        parts = list(batches) or [cls.of([])]
        people = _stack([part.people for part in parts])
        move_sets = _stack([part.move_sets for part in parts])
        return cls(
            people.sort_values("position", ignore_index=True),
            move_sets.sort_values("position", kind="stable", ignore_index=True),
            sum(part.work for part in parts),
        )

    @property
    def has_refused(self) -> bool:
        return not self.people["status"].isin(NOT_REFUSED).all()

    @property
    def failed(self) -> int:
        return int((self.people["error"] != "").sum())


@dataclass(frozen=True, eq=False)
class Examined:
    """The batches of a cohort together, in as little memory as its tables allow."""

    #: The batches' rows of the refused people, indexed by position and in that order.
    refused: pd.DataFrame
    #: The positions of the people who have the desired outcome already.
    accepted: np.ndarray
    #: The positions of those who are referred.
    referred: np.ndarray
    #: The batches' move sets, with ``moves`` as categories.
    move_sets: pd.DataFrame

    @classmethod
    def of(cls, batches: Iterable[Explanations]) -> Examined:
        """Each batch is shrunk as it comes, so that they are never all in memory."""
        refused, accepted, referred, move_sets, moves = [], [], [], [], []
        for batch in batches:
            is_met, is_referred = ((batch.people["status"] == s).to_numpy() for s in NOT_REFUSED)
            positions = batch.people["position"].to_numpy()
            accepted.append(positions[is_met])
            referred.append(positions[is_referred])
            refused.append(batch.people[~(is_met | is_referred)])
            move_sets.append(batch.move_sets.drop(columns="moves"))
            moves.append(pd.Categorical(batch.move_sets["moves"]))
        if not refused:
            return cls.of([Explanations.of([])])
        return cls(
            _stack(refused).set_index("position").sort_index(),
            np.sort(np.concatenate(accepted)),
            np.sort(np.concatenate(referred)),
            _stack(move_sets).assign(moves=_unite(moves)),
        )

    def __len__(self) -> int:
        return len(self.refused) + len(self.accepted) + len(self.referred)

    @property
    def positions(self) -> np.ndarray:
        """Everyone's, in order."""
        return np.sort(np.concatenate([self.refused.index, self.accepted, self.referred]))

    @property
    def columns(self) -> list[str]:
        """The columns of a table of its people."""
        return [*COLUMNS, KNOCKOUTS] if KNOCKOUTS in self.refused else [*COLUMNS]

    def without_options(self) -> Explanations:
        """As one batch: those who are not refused, and those who have no option by proof."""
        refused = self.refused
        stuck = refused.loc[refused["status"] == "impossible", self.columns]
        blank = Explanations.of([{"position": 0, "status": status} for status in NOT_REFUSED])
        others = blank.people.take(np.repeat([0, 1], [len(self.accepted), len(self.referred)]))
        others = others.assign(position=np.concatenate([self.accepted, self.referred]))
        return Explanations(_stack([stuck.reset_index(), others]), blank.move_sets)

    def renumbered(self) -> Examined:
        """The same people, with positions that count only them."""
        place = self.positions.searchsorted
        return Examined(
            self.refused.set_axis(place(self.refused.index)),
            place(self.accepted),
            place(self.referred),
            self.move_sets.assign(position=place(self.move_sets["position"])),
        )


def _stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the tables, and empty their list to free them."""
    stacked = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    tables.clear()
    return stacked


def _unite(parts: list[pd.Categorical]) -> pd.Categorical:
    """pandas' own union fails where the categories of an empty part have another type."""
    texts = pd.Index(sorted({text for part in parts for text in part.categories}), dtype=object)
    codes = [texts.get_indexer(part.categories).astype(np.int32)[part.codes] for part in parts]
    return pd.Categorical.from_codes(np.concatenate(codes), texts)


def failure(position: int, error: object) -> dict[str, Any]:
    """The row for a failed search. It has proved nothing, so it counts as not found."""
    cause = str(error).strip().splitlines() or [type(error).__name__]
    return {"position": position, "status": "not_found", "error": cause[-1], "least_bound": 0.0}


def require_columns(adviser: Adviser, people: pd.DataFrame) -> None:
    explainer = adviser.explainer
    if not people.columns.is_unique:
        raise FairexplainError("Two columns of the people have the same name. Rename one.")
    needed = [name for name in explainer.needed if name not in explainer.codebook.derived]
    if absent := [name for name in needed if name not in people]:
        raise FairexplainError(
            f"The people have no column {listing(absent)}. Give them every column that the model "
            "reads or that can change."
        )


def prepare(question: bytes) -> Adviser:
    return pickle.loads(question).adviser()
