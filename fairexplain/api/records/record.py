"""A model, its rows and its settings, at one moment. Nothing else infers any of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairexplain.api.records.settings import (
    APART_FROM_RUNS,
    BY_ATTRIBUTE,
    DECIDING,
    REQUESTING,
    Settings,
    asked_by,
)
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.corrections import (
    dropped_missing_notes,
    dropped_outcome_notes,
    with_codebook,
)
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.policy import Policy
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model, ModelHolder
from fairexplain.models.one_hot import collapsed_for
from fairexplain.models.searched import SearchedModel
from fairexplain.models.wrapped import require_threshold, wrap
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.request import Request
from fairexplain.workspace.cohorts import StoredCohort

if TYPE_CHECKING:
    from fairexplain.api.studies.study import Study


@dataclass(frozen=True, eq=False)
class Record(ModelHolder):
    """A study's candidate, a model that a user brought, or past decisions with no model."""

    #: Empty for one that is not in the workspace.
    id: str
    label: str
    #: The model and the data as they were added, which settings never change.
    added: Model | None = field(repr=False)
    dataset: Dataset = field(repr=False)
    holdout: Dataset | None = field(default=None, repr=False)
    study: Study | None = None
    candidate: int | None = None
    #: What the user should know before trusting the model, such as that its scores moved.
    cautions: tuple[str, ...] = ()
    stated: Settings = field(default_factory=Settings, repr=False)
    #: A population run whose request stands in for the stated one, until a setting changes.
    followed: StoredCohort | None = field(default=None, repr=False)
    #: Whether a candidate's test rows are open, which a recorded look at them does.
    is_chosen: bool = False
    #: The rows of the setting ``baseline``.
    earlier: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def owner(self) -> str:
        """Whose settings it has: the candidates of a study share theirs."""
        return self.id if self.study is None else self.study.id

    @property
    def title(self) -> str:
        """The label, with the study's name as it is now."""
        return self.label if self.study is None else f"{self.label} of {self.study.name}"

    @cached_property
    def settings(self) -> Settings:
        """What was stated and, for the rest, what the data, the model or the study says."""
        known, whole = self._defaults | self._with_run.stated, self._whole
        known |= {name: getattr(whole.codebook, name) for name in Codebook.model_fields}
        for name in ("sensitive", "legitimate"):
            known[name] = tuple(whole.sets.variables(known.get(name, ())))
        sensitive, target = known["sensitive"], known["target"]
        usual = [n for n in whole.actionable if n not in (*sensitive, target) and n in whole.frame]
        known["actionable"] = _of_variables(known.get("actionable", usual), whole)
        names = [action.name for action in known["actionable"]]
        known["costs"] = {n: cost for n, cost in known.get("costs", {}).items() if n in names}
        for name in BY_ATTRIBUTE:
            known[name] = {n: each for n, each in known.get(name, {}).items() if n in sensitive}
        if self.study is not None:
            known["rows"] = known.get("rows", "test") if self.is_chosen else "validation"
            comments, own = known.get("comments", {}), self._comment_prefix
            known["comments"] = {
                n.removeprefix(own): c for n, c in comments.items() if n.startswith(own)
            }
        return Settings.model_construct(**known)

    @cached_property
    def model(self) -> Model | None:
        """With the cut-off and the favorable decision of the settings."""
        model, changes = self.added, self.deciding
        wanted = changes.get("favorable_decision")
        if wanted is None and self.settings.target is None:  # then there is only one label
            wanted = changes.get("favorable")
        if model is None or (wanted is None and "threshold" not in changes):
            return model
        if isinstance(model, SearchedModel) and wanted is None:
            model = copy(model)
            model.threshold = changes["threshold"]
            return model
        return wrap(model, favorable=wanted, threshold=self.settings.threshold)

    @cached_property
    def data(self) -> Dataset:
        """The rows that give ranges and categories: for a candidate, its training rows."""
        settings, data = self.settings, self._whole
        frame = data.frame if self.study is None else data.sets.collapsed(self.study.rows("train"))
        target, favorable = settings.target, settings.favorable
        if self.model is not None and target not in self.people:
            # With no outcomes, only the model's label says what is good.
            frame, target = frame.drop(columns=[target], errors="ignore"), None
            favorable = favorable if self.model.favorable is None else self.model.favorable
        roles: dict[str, Any] = {"target": target, "favorable": favorable}
        return replace(data, frame=frame, sensitive=settings.sensitive, **roles)

    @cached_property
    def people(self) -> pd.DataFrame:
        """Whom audits, options and population runs examine."""
        if self.study is not None:
            return self._whole.sets.collapsed(self.study.rows(self.settings.rows or "validation"))
        return self._whole.sets.collapsed((self.holdout or self._whole).frame)

    @property
    def described(self) -> Dataset:
        """The dataset as it was added, under the stated codebook."""
        return with_codebook(self.dataset, self.stated.entries)

    @property
    def everyone(self) -> pd.DataFrame:
        """Whom a row's label may name: in a study, people of any of its parts."""
        return self.people if self.study is None else self._whole.frame

    @property
    def baseline(self) -> pd.DataFrame | None:
        """Earlier rows: the stated ones, or else its data, if that is not who is examined."""
        is_apart = self.holdout is not None or self.study is not None
        return self.data.frame if self.earlier is None and is_apart else self.earlier

    @property
    def policy(self) -> Policy:
        return Policy(self.settings.bands, self.settings.reference, self.settings.weights)

    @property
    def whom(self) -> str:
        """Such as "200 validation rows"."""
        return f"{len(self.people):,} {f'{self.settings.rows} rows' if self.study else 'rows'}"

    @property
    def request(self) -> Request:
        actions, *rest = (getattr(self.settings, name) for name in REQUESTING)
        return Request(actions, *rest)

    @property
    def deciding(self) -> dict[str, Any]:
        """How decisions and outcomes differ from those that the model was added with."""
        stated = self.stated.stated
        return {n: stated[n] for n in DECIDING if n in stated and stated[n] != self._defaults[n]}

    @property
    def dropped_rows(self) -> list[str]:
        """A warning if people with no outcome were dropped before they could be examined."""
        notes = (self.holdout or self.dataset).notes
        no_outcome = dropped_outcome_notes(notes, searched=self.study is not None)
        return no_outcome + dropped_missing_notes(self.data, notes)

    def require_model(self) -> Model:
        if self.model is None:
            raise FairexplainError("There is no model to ask. Open a study or bring a model.")
        return self.model

    def changed(self, **changes: Any) -> Record:
        """With other settings, which are not stored. ``None`` takes one back."""
        if changes.get("rows") == "test" and self.study is not None and not self.is_chosen:
            raise FairexplainError(
                f"Candidate {self.candidate} has not been chosen, so its test rows are closed. "
                "Choose it first, which the study records, or use the validation rows."
            )
        if self.added is not None and changes.get("threshold") is not None:
            require_threshold(changes["threshold"])
        if self.study is not None and isinstance(changes.get("comments") or {}, Mapping):
            changes |= self._shared_comments(changes)
        if changes.get("actionable") is not None:
            changes["actionable"] = as_actions(changes["actionable"], self._whole.codebook)
        if changes.keys() <= APART_FROM_RUNS:
            return replace(self, stated=self.stated.changed(changes))
        return replace(self, stated=self._with_run.changed(changes), followed=None)

    def as_added(self, **changes: Any) -> Record:
        """With no settings but these."""
        return replace(self, stated=Settings(), followed=None).changed(**changes)

    @property
    def without_run(self) -> Record:
        """With the settings that were stated, whichever population run it follows."""
        return replace(self, followed=None)

    def key(self, *names: str) -> str:
        """Tells apart results that depend on the decisions and on these settings, in a cache."""
        named = (*DECIDING, "rows", *Codebook.model_fields, *names)
        return repr([self.id, *(getattr(self.settings, name) for name in named)])

    @cached_property
    def _whole(self) -> Dataset:
        """Like ``data`` and ``people``, it has one column for each one-hot set."""
        return collapsed_for(self.described, [self.added])

    @property
    def _comment_prefix(self) -> str:
        """A study's candidates share their settings, but a comment is on one of them."""
        return f"{self.candidate}/"

    def _shared_comments(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "comments" not in changes:
            return {}
        own, stated = self._comment_prefix, changes["comments"] or {}
        others = {n: text for n, text in self.stated.comments.items() if not n.startswith(own)}
        return {"comments": others | {f"{own}{name}": text for name, text in stated.items()}}

    @property
    def _with_run(self) -> Settings:
        if self.followed is None:
            return self.stated
        about = self.followed.about
        asked = asked_by(Request.from_json(about["request"]))
        return self.stated.changed(asked | {"must_hold": about["hold"]})

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        data, model = self.dataset, self.added
        spec = None if self.study is None else self.study.spec
        sensitive = spec.sensitive if spec else data.sensitive
        if isinstance(model, SearchedModel) and not model.variants.swap:
            sensitive = sensitive or tuple(n for n in model.variants.columns if n in data.frame)
        return {
            "target": data.target,
            "favorable": data.favorable,
            "favorable_decision": None if model is None else model.favorable,
            "threshold": None if model is None else model.threshold,
            "sensitive": sensitive,
            "proxy": spec.proxy or {} if spec else {},
            "bands": getattr(spec, "bands", {}),  # of a search for alternatives
            "reference": getattr(spec, "reference", {}),
        }


def _of_variables(actionable: Iterable[str | Action], data: Dataset) -> tuple[Action, ...]:
    """The codebook may since have put a column in a one-hot set, or made it a derived one."""
    actions: dict[str, Action] = {}
    for action in as_actions(actionable, data.codebook):
        (name,) = data.sets.variables([action.name])
        if name not in data.codebook.derived:
            actions[name] = action if name == action.name else actions.get(name, Action(name))
    return tuple(actions.values())
