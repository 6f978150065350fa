"""The flags that say how to read a table, for every command that takes one."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import common
from fairexplain.cli.flag_groups import Without
from fairexplain.concurrency import cached_property
from fairexplain.errors import FairexplainError


@dataclass(frozen=True)
class TableFlags:
    target: Annotated[str | None, Option(help="The column with the outcome.")] = None
    favorable: common.Favorable = None
    sensitive: common.Sensitive = None
    identifier: common.Identifier = None
    date: common.Date = None
    date_order: common.DateOrder = None
    period: common.Period = None
    drop: Annotated[list[str] | None, Option(help="A column to leave out. Repeat for more.")] = None
    join: common.Join = None
    review: Annotated[Path | None, Option(help="A saved review, which corrects the data.")] = None
    settings: Annotated[
        Path | None,
        Option("--settings", help="A file from `fairexplain settings`. Flags override it."),
    ] = None

    @cached_property
    def file(self) -> api.SettingsFile | None:
        """What --settings says, if it is given."""
        return None if self.settings is None else api.read_settings(self.settings)

    @property
    def dates(self) -> dict[str, Any]:
        return common.read_dates(self.date, self.date_order, self.period)

    @property
    def roles(self) -> dict[str, Any]:
        """The flags that a saved model takes as settings, since its table was read already."""
        return common.read_roles(self.target, self.favorable, self.identifier) | self.dates

    @property
    def needs_file(self) -> bool:
        """Whether a flag is given that only a file can take, and no saved model."""
        return bool(self.drop or self.review or self.settings)

    def load(self, source: str, sensitive: list[str] | None = None) -> fx.Dataset:
        return fx.load(
            source,
            target=self.target,
            favorable=self.favorable or None,
            identifier=common.read_identifier(self.identifier) or None,
            sensitive=sensitive or None,
            drop=self.drop or (),
            join=self.join,
            review=self._with_dates(api.as_review(self.review)),
        )

    def load_examined(self, source: str, sensitive: list[str] | None = None) -> fx.Dataset:
        """Load rows that may have no target, and print all that was dropped or changed."""
        if self.file and self.review:
            raise FairexplainError("A settings file holds a review. Leave out --review.")
        review = self.file.table if self.file else api.as_review(self.review)
        review = review.changed(drop=list(dict.fromkeys([*review.drop, *(self.drop or ())])))
        data = api.examined_rows(
            source,
            self.target,
            self.favorable or None,
            sensitive or None,
            self._with_dates(review),
            identifier=common.read_identifier(self.identifier) or None,
            join=self.join,
        )
        common.tell(data.notes)
        return data

    def over_file(self, flags: dict[str, Any], data: fx.Dataset) -> dict[str, Any]:
        """The settings of these flags and, for the rest, those of the settings file."""
        if self.identifier == common.NONE:
            flags = flags | {"identifier": False}
        flags = flags | common.given(period=self.period)
        return self.file.under(flags, data) if self.file else flags

    def _with_dates(self, review: api.Review) -> api.Review:
        stated = {name: each or None for name, each in self.dates.items() if name != "period"}
        return review.changed(**stated)


#: For a command that makes no audit, and so has no periods and takes no settings file.
Unaudited = Annotated[TableFlags, Without("period", "settings")]
#: For one that asks only about the model, and so needs no dates or second table either.
Undated = Annotated[Unaudited, Without("date", "date_order", "join")]
#: For one that takes the columns' roles from a settings file.
Settled = Annotated[
    TableFlags, Without("target", "favorable", "sensitive", "identifier", "drop", "review")
]
