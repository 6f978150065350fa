"""A case's settings as a file, to read and to keep under version control.

The file is JSON. It holds names, values and wording, and never a row, a path or code.
"""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fairexplain.case.bands import fix_bands
from fairexplain.case.case import Case
from fairexplain.case.settings import ASKING, BY_ATTRIBUTE, Settings
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import portable_review
from fairexplain.datasets.review import InheritedReview, Review, as_review
from fairexplain.errors import (
    FairexplainError,
    RemedyInCode,
    listing,
    require_known,
    require_type,
)
from fairexplain.models.base import Model
from fairexplain.models.decision import parse_threshold
from fairexplain.models.knockouts import Knockout, KnockoutChanges, as_knockouts
from fairexplain.models.stating import wrap
from fairexplain.models.wrapped import WrappedModel, to_model
from fairexplain.paths import read_file
from fairexplain.recourse.actions import Action
from fairexplain.recourse.rules import Rule

FORMAT = "fairexplain settings"
VERSION = 1
_PARTS = ("format", "version", "table", "features", "settings")

#: These are about particular rows or figures, or name a model, and so hold for no other review.
_LEFT_OUT = ("name", "holdout", "baseline", "rows", "comments", "commented_under")
#: These stand under "table".
_OF_THE_TABLE = ("target", "favorable", "sensitive", "date", "date_order", *Codebook.model_fields)
#: Unless they are stated, these follow from the others.
_IMPLIED = ("monotone",)
#: The settings whose entries are objects, with the type of one entry.
_ENTRY_TYPES: dict[str, Any] = {"actionable": Action, "knockouts": Knockout, "rules": Rule}
_WHICH_FILE = 'Use a file that "Download its settings" gave.'
_CUT_OFFS = ("threshold", "refer", "challenger_threshold")
_LARGEST = 10_000_000


@dataclass(frozen=True)
class SettingsFile:
    """What a settings file says."""

    #: How the table is read, and what its columns are.
    table: Review = field(default_factory=Review)
    #: The columns, in order, of a model that does not name its own.
    features: tuple[str, ...] | None = None
    #: The settings of the case, as ``update`` takes them.
    values: Mapping[str, Any] = field(default_factory=dict)

    def with_columns(self, model: Any) -> Any:
        """The model, knowing its columns."""
        if self.features is None or to_model(model).feature_names_in_ is not None:
            return model
        return wrap(model, features=self.features)

    def under(self, arguments: Mapping[str, Any], data: Dataset) -> dict[str, Any]:
        """Its settings, except where an argument that is not ``None`` says otherwise."""
        given = {name: value for name, value in arguments.items() if value is not None}
        if isinstance(given.get("knockouts"), KnockoutChanges) and "knockouts" in self.values:
            earlier = as_knockouts(self.values["knockouts"])
            given["knockouts"] = given["knockouts"].applied_to(earlier)
        if "criteria" in given:
            given["criteria"] = {**self.values.get("criteria", {}), **given["criteria"]}
        values = dict(self.values)
        overruled = {*(self.table.sensitive or ())} - {*given.get("sensitive", data.sensitive)}
        for name in values.keys() & {*BY_ATTRIBUTE} if overruled else ():
            values[name] = {key: each for key, each in values[name].items() if key not in overruled}
        return values | given

    @property
    def table_to_correct(self) -> Review:
        """Its table's review for a form, which also shows the columns that it has limits for."""
        names = [name for name in self._actions if name not in (self.table.sensitive or ())]
        return self.table.model_copy(update={"actionable": tuple(names)}) if names else self.table

    def as_corrected(self, data: Dataset) -> dict[str, Any]:
        """Its settings, for data that was read with ``table_to_correct`` and any corrections."""
        values = self.under({}, data)
        if actions := self._actions:
            removed = {*(self.table_to_correct.actionable or ())} - {*data.actionable}
            kept = [name for name in actions if name not in removed]
            names = dict.fromkeys([*kept, *data.actionable])
            values["actionable"] = [actions.get(name, name) for name in names]
        return values

    @property
    def _actions(self) -> dict[str, Any]:
        listed = self.values.get("actionable")
        if not isinstance(listed, list):
            return {}
        return {str(getattr(each, "name", each)): each for each in listed}


def settings_to_bytes(case: Case) -> bytes:
    """Write all that was said of a case. A setting that has its default is left out."""
    content: dict[str, Any] = {"format": FORMAT, "version": VERSION, "table": _describe_table(case)}
    model = case.added
    if isinstance(model, WrappedModel) and model.adapter.names is None and model.features:
        content["features"] = [*map(str, model.features)]
    content["settings"] = _collect_settings(case)
    return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()


def read_settings(path: str | Path | None) -> SettingsFile:
    """The file at this path. With ``None``, one that says nothing."""
    if path is None:
        return SettingsFile()
    require_type(path, str | os.PathLike, "`settings` is the path of a settings file")
    return settings_from_bytes(read_file(path, "the settings file", _LARGEST + 1))


def settings_from_bytes(content: bytes) -> SettingsFile:
    parsed = _parse(content)
    require_known(parsed, _PARTS, "part of a settings file")
    table, values = parsed.get("table", {}), parsed.get("settings", {})
    features = parsed.get("features")
    require_type(table, dict, 'In a settings file, "table" holds the settings of a review')
    require_type(values, dict, 'In a settings file, "settings" holds names with their values')
    require_type(features, list | None, 'In a settings file, "features" is a list of columns')
    if misplaced := [name for name in values if name in _LEFT_OUT]:
        raise FairexplainError(f"A settings file cannot hold {listing(misplaced)}. Take that out.")
    require_known(values, Settings.model_fields, "setting")
    return SettingsFile(
        InheritedReview.model_construct(**dict(as_review(table))),
        None if features is None else tuple(map(str, features)),
        {name: _read_value(name, value) for name, value in values.items() if value is not None},
    )


def _parse(content: bytes) -> dict[str, Any]:
    if len(content) > _LARGEST:
        raise FairexplainError("A settings file has at most 10 MB. Is this another file?")
    try:
        parsed = json.loads(content, object_pairs_hook=_without_repeats)
    except FairexplainError:
        raise
    except (ValueError, RecursionError) as error:
        raise RemedyInCode(
            "The settings file cannot be read.", f"It is not valid JSON ({error}).", _WHICH_FILE
        ) from error
    if not isinstance(parsed, dict) or parsed.get("format") != FORMAT:
        raise RemedyInCode(
            "This is no settings file.",
            f'One begins with "format": "{FORMAT}". Export it from a saved model.',
            _WHICH_FILE,
        )
    if parsed.get("version") != VERSION:
        raise FairexplainError(
            f"The settings file has format version {parsed.get('version')!r}, and this fairexplain "
            f"reads version {VERSION}. Upgrade fairexplain."
        )
    return parsed


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep the last of two entries, which a merge of two versions can leave."""
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise FairexplainError(f"The settings file has {listing(twice)} twice. Keep one.")
    return dict(pairs)


def _read_value(name: str, value: Any) -> Any:
    if name in _CUT_OFFS and isinstance(value, str) and value != "own":
        return parse_threshold(value)
    if name not in _ENTRY_TYPES or not isinstance(value, list):
        return value
    return [_read_entry(name, each) if isinstance(each, dict) else each for each in value]


def _read_entry(name: str, entry: dict[str, Any]) -> Any:
    try:
        adapter = TypeAdapter(list[_ENTRY_TYPES[name]], config={"extra": "forbid"})  # type: ignore[valid-type]
        return adapter.validate_json(json.dumps([entry]))[0]
    except ValidationError as error:
        first = error.errors()[0]
        raise FairexplainError(
            f"Cannot read {entry!r} under {name!r} in the settings file: {first['loc'][-1]}: "
            f"{first['msg']}."
        ) from error


def _describe_table(case: Case) -> dict[str, Any]:
    settings = case.settings
    review = portable_review(case.described).changed(
        target=settings.target,
        favorable=None if settings.target is None else settings.favorable,
        identifier=settings.identifier or None,
        sensitive=[*map(str, settings.sensitive)] or None,
    )
    table = json.loads(review.to_json())
    del table["version"]
    return table


def _collect_settings(case: Case) -> dict[str, Any]:
    stated = case.stated.stated
    values = case.settings.stated | _collect_answers(case.added) | _keep(stated, ASKING)
    # That the model was fitted on one table is untrue of the next, where it would keep every
    # finding on accuracy from being flagged.
    for name in (*_LEFT_OUT, *_OF_THE_TABLE, *_IMPLIED, "identifier", "training_rows"):
        values.pop(name, None)
    values |= _keep(stated, _IMPLIED) | fix_bands(case)
    if stated.get("training_rows") is False and (case.holdout is None or case.extends_data):
        values["training_rows"] = False
    if values.get("challenger") not in case.people:  # an id means nothing in another workspace
        values = {name: each for name, each in values.items() if not name.startswith("challenger")}
    if case.settings.target is None:
        values["favorable_decision"] = case.favorable_decision
    if confirmed := getattr(case.added, "confirmed_columns", ()):
        values["confirmed_columns"] = sorted({*confirmed, *values.get("confirmed_columns", ())})
    written = Settings.of(values).model_dump_json(exclude_defaults=True, warnings=False)
    return json.loads(written) | _collect_removals(case)


def _collect_answers(model: Model | None) -> dict[str, Any]:
    """What was said of its fitting as the model was wrapped."""
    if not isinstance(model, WrappedModel):
        return {}
    return {**model.unrecorded, "given_as": model.given_as, "filled": model.filled}


def _collect_removals(case: Case) -> dict[str, Any]:
    """What was taken away from the model or the data, and would come back with them."""
    stated, first_rule = case.stated, getattr(case.added, "rule", None)
    removals: dict[str, Any] = {}
    if stated.identifier is False:
        removals["identifier"] = False
    if stated.threshold == "own":
        removals["threshold"] = "own"
    elif first_rule is not None and first_rule.refer is not None and case.settings.refer is None:
        removals["refer"] = False
    if "knockouts" in stated.model_fields_set and not stated.knockouts:
        removals["knockouts"] = []
    return removals


def _keep(values: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}
