"""A model, its rule, its people and its settings, at one moment.

`filling` completes its settings and `preparing` its model. Engines get a case's finished parts, and
never look further.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pandas as pd

from fairexplain.case.filling import fill_rest, fill_roles, level_orders, searched_attributes
from fairexplain.case.preparing import Memo, Preparation
from fairexplain.case.rule import (
    changed_file_rule,
    changed_model_rule,
    describe_decisions,
    rule_in_force,
)
from fairexplain.case.searches import Search
from fairexplain.case.settings import (
    DECIDING,
    RULE,
    Affects,
    Settings,
    affecting,
    declared,
)
from fairexplain.concurrency import cached_property
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.corrections import dropped_row_warnings, with_codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import baseline_rows, read_like
from fairexplain.datasets.overlap import find_overlap
from fairexplain.datasets.policy import Policy
from fairexplain.datasets.schema import Labels, Level
from fairexplain.errors import FairexplainError
from fairexplain.fairness.direction import Direction
from fairexplain.models.base import Model, ModelHolder
from fairexplain.models.decision import (
    favorable_decision,
    holds_probabilities,
    score_name,
)
from fairexplain.models.knockouts import (
    Knockout,
    KnockoutChanges,
    as_knockouts,
    knockouts_in_brief,
    knockouts_in_words,
    require_not_identifier,
)
from fairexplain.models.one_hot import collapsed_for
from fairexplain.models.recent import RecentResults
from fairexplain.models.snapshots import take_snapshot
from fairexplain.recourse.actions import as_actions
from fairexplain.recourse.features import Features
from fairexplain.recourse.sentences import joined

T = TypeVar("T")

#: In place of a digest, for rows that are given for one call and not stored.
UNSTORED = "(not stored)"
#: A holdout that repeats more than this share of the data is taken for that data.
_MOST_SEEN = 0.05
_BY_FINDING = ("comments", "commented_under")
_APART_FROM_REQUEST = ("model", "matched_partners", "whole", "data", "features")
_MOST_REUSED = 8


@dataclass(frozen=True, eq=False)
class Case(ModelHolder):
    """A study's candidate, a model that a user brought, or scores or decisions with no model."""

    #: Empty for one that is not in the workspace.
    id: str
    #: Its name, its model, its data and its holdout as they were added, which never change.
    added_name: str
    added: Model | None = field(repr=False)
    dataset: Dataset = field(repr=False)
    added_holdout: Dataset | None = field(default=None, repr=False)
    search: Search | None = None
    candidate: int | None = None
    #: Whether a candidate's test rows are open, which a recorded look at them does.
    is_chosen: bool = False
    #: What the user should know before trusting the model, such as that its scores moved.
    cautions: tuple[str, ...] = ()
    #: Further models, all of which must agree with this one in a search for options.
    partners: tuple[Model, ...] = field(default=(), repr=False)
    stated: Settings = field(default_factory=lambda: Settings.of({}), repr=False)
    #: The rows that the settings ``holdout`` and ``baseline`` name.
    new_holdout: Dataset | None = field(default=None, repr=False)
    earlier: pd.DataFrame | None = field(default=None, repr=False)
    #: One for each value of the setting ``holdout``. Cases with other settings share them.
    _memos: dict[Hashable, Memo] = field(default_factory=dict, repr=False)

    @property
    def owner(self) -> str:
        """The id under which its settings are stored. The candidates of a study share theirs."""
        return self.id if self.search is None else self.search.id

    @property
    def label(self) -> str:
        if self.stated.name:
            return self.stated.name
        if self.added is not None:
            return self.added_name
        if self.stated.score is not None:
            return f"{self.stated.score} in {self.dataset.name}"
        if self.stated.decision is not None:
            return f"{self.stated.decision} in {self.dataset.name}"
        return self.added_name

    @property
    def title(self) -> str:
        """The label and, for a candidate, its study's name."""
        return self.label if self.search is None else f"{self.label} of {self.search.name}"

    @cached_property
    def settings(self) -> Settings:
        """Every setting, filled in and spelled as the data spells its columns."""
        estimating = self._preparation.probability_columns
        values = fill_rest(self._roles, self.model, self.whole, estimating)
        values |= {"name": self.label, "identifier": self._preparation.identity.name}
        has_kept_holdout = self.stated.holdout not in (None, False, UNSTORED)
        has_holdout = has_kept_holdout or self.added_holdout is not None
        if self.search is None and has_holdout and not self.extends_data:
            values.setdefault("training_rows", True)
        if self.search is not None:
            values["rows"] = values.get("rows", "test") if self.is_chosen else "validation"
            values |= {name: self._own_entries(values.get(name, {})) for name in _BY_FINDING}
        return Settings.of(values)

    @cached_property
    def model(self) -> Model | None:
        """The model under its rule as it is stated now."""
        return self._preparation.finish_model()

    @cached_property
    def matched_partners(self) -> tuple[Model, ...]:
        """The partners, each of which is given the cells that it was fitted on."""
        return self._preparation.finish_partners()

    @property
    def looked_up(self) -> set[Any]:
        """The columns that a model takes as levels, even if they hold numbers."""
        return {name for match in self._preparation.matches for name in match.looked_up}

    def matched(self, other: Model) -> Model:
        """Another model, which is then given this case's cells as it was fitted on them."""
        return self._preparation.match(other).applied_to(other)

    @property
    def holdout(self) -> Dataset | None:
        """The people to examine, where they are not those of the data."""
        if self.stated.holdout is None:
            return self.added_holdout
        return None if self.stated.holdout is False else self.new_holdout

    @property
    def extends_data(self) -> bool:
        """Whether its people are those of its data and then added rows, and so are no holdout."""
        return self.holdout is not None and self.holdout._reading.get("extends_data", False)

    @property
    def added_rows(self) -> int:
        """How many of its people were added after the first ones."""
        return 0 if self.holdout is None else self.holdout._reading.get("added_rows", 0)

    @cached_property
    def whole(self) -> Dataset:
        """All of its data, under its codebook and its identifier, with one column a variable."""
        data = replace(self.described, frame=self._preparation.restore_rows("data", self.dataset))
        return collapsed_for(data, [self.added, *self.partners])

    @cached_property
    def data(self) -> Dataset:
        """The rows that give ranges and categories: for a candidate, its training rows.

        Like ``people``, it has one column for each one-hot set.
        """
        settings, data = self.settings, self.whole
        frame = data.frame if self.search is None else self._as_variables(self.search.rows("train"))
        target, favorable = settings.target, settings.favorable
        if self.model is not None and target not in self._rows:
            # With no outcomes, only the model's label says what is good.
            if target in frame:
                frame = frame.drop(columns=[target])
            target, favorable = None, favorable_decision(self.model.favorable, favorable)
        roles: dict[str, Any] = {"target": target, "favorable": favorable}
        return replace(data, frame=frame, sensitive=settings.sensitive, **roles)

    @cached_property
    def people(self) -> pd.DataFrame:
        """Those whom audits, options and cohorts examine, indexed by their identifier."""
        if self.holdout is not None:
            return self.whole.sets.collapsed(
                self._preparation.restore_rows("holdout", self.holdout)
            )
        if self.search is not None:
            return self._as_variables(self.search.rows(self.settings.rows or "validation"))
        return self.whole.frame

    @property
    def everyone(self) -> pd.DataFrame:
        """Those who can be asked about: in a study, the people of any of its parts."""
        return self.whole.frame if self.holdout is None else self.people

    @property
    def row_numbers(self) -> pd.Index:
        """The row of each of ``everyone`` in their table, from 0, whatever identifies them."""
        index = self._rows.index
        is_numbered = index.name is None and index.dtype.kind in "iu"
        return index if is_numbered else pd.RangeIndex(len(index))

    @property
    def people_rows(self) -> pd.Index:
        """The row number of each of ``people``."""
        if self.search is None or self.holdout is not None:
            return self.row_numbers
        return self.row_numbers[self.search.evaluator.split.rows(self.settings.rows)]

    @property
    def described(self) -> Dataset:
        """The dataset as it was added, under the stated codebook and date."""
        data, stated = self.dataset, self.stated
        if stated.date is not None:
            data = replace(data, date=self._roles["date"])
        if stated.date_order is not None:
            data = replace(data, _review={**data._review, "date_order": stated.date_order})
        if stated.model_fields_set.isdisjoint(Codebook.model_fields):
            return data
        return with_codebook(data, stated.entries)

    @property
    def baseline(self) -> pd.DataFrame | None:
        """Earlier rows: the stated ones, or else its data, if that is not who is examined."""
        if self.stated.baseline is not None and self.earlier is not None:
            return self.whole.sets.collapsed(self.earlier)
        is_examined = self.extends_data or (self.holdout is None and self.search is None)
        return None if is_examined else self.data.frame

    @property
    def protected(self) -> tuple[str, ...]:
        """The attributes that advice must not change: any that was ever named as sensitive."""
        searched = searched_attributes([self.added, *self.partners], self.dataset)
        names = (*self.settings.sensitive, *self.whole.sensitive, *searched)
        return tuple(dict.fromkeys(self.whole.sets.variables(names)))

    @property
    def orders(self) -> dict[str, tuple[Level, ...]]:
        """The stated orders that a direction refers to."""
        directed = self.settings.monotone
        return {name: order for name, order in self.stated_orders.items() if name in directed}

    @property
    def stated_orders(self) -> dict[str, tuple[Level, ...]]:
        """The levels from low to high of each column whose order is stated."""
        searched = {} if self.search is None else getattr(self.search.spec, "orders", {})
        return level_orders(self.settings.actionable, self.whole) | searched

    @property
    def policy(self) -> Policy:
        return Policy(self.settings.bands, self.settings.reference, self.settings.weights)

    @property
    def whom(self) -> str:
        """The people in a few words, such as "200 validation rows"."""
        is_part = self.search is not None and self.holdout is None
        return (
            f"{len(self.people):,} {self.settings.rows} rows"
            if is_part
            else f"{len(self.people):,} rows"
        )

    @property
    def has_seen_people(self) -> bool | None:
        """Whether the model was fitted on the people whom it is examined on. ``None``: unknown."""
        if self.added is None:
            return False
        if self.search is not None:  # with folds, a candidate is refitted on its validation rows
            is_refitted = bool(self.search.spec.folds) and self.settings.rows != "test"
            return is_refitted and self.holdout is None
        stated = self.settings.training_rows
        if self.holdout is None or self.extends_data or stated is False:
            return stated
        read = self.added.feature_names_in_
        tables = self.dataset.frame, self.holdout.frame, () if read is None else read
        repeated = self.remembered("repeated", lambda: find_overlap(*tables).excess)
        return stated if repeated > _MOST_SEEN else False

    @property
    def dropped_rows(self) -> list[str]:
        """A warning if a review dropped people before they could be examined."""
        return dropped_row_warnings(self.holdout or self.dataset)

    @property
    def score_name(self) -> str:
        """What its rule cuts, such as "the chance of default"."""
        settings, codebook = self.settings, self.whole.codebook
        if self.model is None:
            return codebook.label(settings.score)
        score_of = settings.score_of if self.model.rule else self.favorable_decision
        return score_name(score_of, self.predicted_outcome, codebook)

    @property
    def favorable_decision(self) -> Labels | None:
        """The favorable decision: the model's or the file's own, or else the favorable outcome."""
        return favorable_decision(self.settings.favorable_decision, self.settings.favorable)

    @property
    def rule_in_words(self) -> str:
        knockouts = knockouts_in_words(self.settings.knockouts, self.whole.codebook)
        return f"{self._approval_in_words} {knockouts}".strip()

    @property
    def rule_in_brief(self) -> str:
        """As ``rule_in_words``, with many or long knock-outs summed up."""
        knockouts = knockouts_in_brief(self.settings.knockouts, self.whole.codebook)
        return f"{self._approval_in_words} {knockouts}".strip()

    @property
    def _approval_in_words(self) -> str:
        model, settings = self.model, self.settings
        rule = rule_in_force(model, settings)
        if rule is None:
            return describe_decisions(model, settings, self.predicted_outcome, self.whole.codebook)
        if model is None:
            is_probability = holds_probabilities(self.people[settings.score])
            return rule.in_words(self.score_name, is_probability=is_probability)
        name = score_name(rule.score_of, self.predicted_outcome, self.whole.codebook)
        is_probability = self._preparation.gives_probabilities(model, rule, self.people, self.whole)
        return rule.in_words(name, is_probability=is_probability)

    @property
    def predicted_outcome(self) -> str | None:
        """The target, if the model's labels are its outcomes: 1 may be default, and not repaid."""
        settings = self.settings
        is_alike = settings.favorable_decision in (None, settings.favorable)
        return settings.target if is_alike or self.search is not None else None

    @property
    def has_decisions(self) -> bool:
        """Whether a model or a named column decides. If not, a verb takes the target for that."""
        named = self.stated.score, self.stated.decision
        return self.added is not None or named != (None, None)

    @property
    def true_outcome(self) -> str | None:
        """The column that its decisions are judged by. ``None`` if the target is the decision."""
        settings = self.settings
        has_no_scores = self.model is None and settings.score is None
        if has_no_scores and settings.decision in (None, settings.target):
            return None
        return settings.target

    @property
    def direction(self) -> Direction:
        """Its rule and its favorable outcome, in words."""
        favorable, codebook = self.settings.favorable, self.whole.codebook
        return Direction(self.rule_in_words, self.true_outcome, favorable, codebook)

    @cached_property
    def features(self) -> Features:
        """Its data as recourse reads it, knowing every attribute that advice must not change."""
        protected = tuple(name for name in self.protected if name in self.data.frame)
        return Features(replace(self.data, sensitive=protected))

    def identified(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows like its own, indexed by its identifier if they have that."""
        return self._preparation.identity.applied_to(rows)

    def require_model(self) -> Model:
        if self.model is None:
            raise FairexplainError("There is no model to ask. Open a study or bring a model.")
        return self.model

    def changed(self, **changes: Any) -> Case:
        """With other settings, which are not stored. ``None`` takes one back."""
        if not changes:
            return self
        if changes.get("rows") == "test" and self.search is not None and not self.is_chosen:
            raise FairexplainError(
                f"Candidate {self.candidate} has not been chosen, so its test rows are closed. "
                "Choose it first, which the study records, or use the validation rows."
            )
        if changes.get("knockouts") is not None:
            changes["knockouts"] = self._stated_knockouts(changes)
        rule = {name: changes.pop(name) for name in RULE if name in changes}
        tables = {name: changes.pop(name) for name in ("holdout", "baseline") if name in changes}
        case = replace(self, stated=self.stated.changed(self._as_stored(changes)))
        if "holdout" in tables:
            case = case._with_holdout(tables["holdout"])
        if "baseline" in tables:
            case = case._with_baseline(tables["baseline"])
        if self.added is None:
            return case._stating(changed_file_rule(self.stated, rule, changes))
        if not rule:
            return case
        added, outcome = case._preparation.identity.model, case._roles["favorable"]
        assert added is not None
        return case._stating(changed_model_rule(added, case.stated, rule, outcome))

    def asking(self, **request: Any) -> Case:
        """With other settings of a request. It shares its model and tables with this case."""
        case = self.changed(**request)
        # An actionable column identifies nobody, so a request can change the tables after all.
        if case._preparation.identity.name == self._preparation.identity.name:
            vars(case).update({name: getattr(self, name) for name in _APART_FROM_REQUEST})
        return case

    def with_people(self, people: Dataset) -> Case:
        """With these rows, which are in the data's terms already, as the people to examine."""
        return replace(self._stating({"holdout": UNSTORED}), new_holdout=people, _memos={})

    def recorded(self, results: Affects) -> dict[str, Any]:
        """The settings that these results depend on, as plain values to store beside them."""
        names = affecting(results)
        values = self.settings.plain_values([name for name in names if name not in RULE])
        if "identifier" in names:
            values.setdefault("identifier", False)
        if "date" in names and self.stated.date is False:
            values["date"] = False
        return values | self.stated.plain_values([name for name in names if name in RULE])

    def as_recorded(self, recorded: Mapping[str, Any]) -> Case:
        """The case under the settings that a result was made with, and no others."""
        then = Settings.model_validate(recorded)
        return replace(self, stated=then, is_chosen=self.is_chosen or then.rows == "test")

    def has_rows_of(self, recorded: Mapping[str, Any]) -> bool:
        """Whether it still holds the holdout and the baseline that a result was made with."""
        return all(
            recorded.get(name) in (None, False, getattr(self.stated, name))
            for name in ("holdout", "baseline")
        )

    def changed_since(self, recorded: Mapping[str, Any], results: Affects) -> str:
        """What has changed since a result was made, such as "the bands". Empty if nothing has."""
        names = affecting(results)
        if self.recorded(results) == {n: value for n, value in recorded.items() if n in names}:
            return ""
        then = self.as_recorded(recorded)
        changed = (name for name in names if then._in_effect(name) != self._in_effect(name))
        return joined(list(dict.fromkeys(declared()[name].words for name in changed)))

    def key(self, results: Affects = Affects.NOTHING) -> str:
        """For a cache: it differs wherever these results, or their wording, would."""
        names = (*affecting(results | Affects.WORDING), *DECIDING, "rows")
        return repr([self.id, *(getattr(self.settings, name) for name in names)])

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute it once for this model and these rows. ``key`` holds the settings that matter."""
        return self._memo.remember(key, compute)

    def reused(self, arguments: object, compute: Callable[[], T]) -> T:
        """Compute it once for this very case, while the same arguments keep coming."""
        snapshot = take_snapshot(arguments)
        return compute() if snapshot is None else self._recent.get((), copy(snapshot), compute)

    @cached_property
    def _recent(self) -> RecentResults[Any]:
        return RecentResults(_MOST_REUSED)

    @property
    def _memo(self) -> Memo:
        return self._memos.setdefault(self.stated.holdout, Memo())

    @cached_property
    def _roles(self) -> dict[str, Any]:
        return fill_roles(
            self.stated.stated, self.added, self.partners, self.search, self.dataset, self._rows
        )

    @cached_property
    def _preparation(self) -> Preparation:
        return Preparation(
            self.added,
            self.partners,
            self.dataset,
            self.holdout,
            self.stated,
            self._roles,
            self.described.codebook.probability_columns,
            is_stored=bool(self.id),
            memo=self._memo,
        )

    @property
    def _rows(self) -> pd.DataFrame:
        """The table that the people come from, as it was given."""
        return (self.holdout or self.dataset).frame

    def _as_variables(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.whole.sets.collapsed(self.identified(rows))

    def _in_effect(self, name: str) -> Any:
        """A setting's value, with those that mean the same made equal."""
        value = getattr(self.settings, name)
        if name == "desired" and value == self.favorable_decision:
            return None
        if name == "decision" and value == self.settings.target:
            return None
        if name == "holdout" and value is False and self.added_holdout is None:
            return None
        return value

    def _stating(self, changes: Mapping[str, Any]) -> Case:
        return replace(self, stated=self.stated.changed(changes)) if changes else self

    def _stated_knockouts(self, changes: Mapping[str, Any]) -> tuple[Knockout, ...] | None:
        """The knock-outs after these changes, or ``None`` for those that it was added with."""
        given = changes["knockouts"]
        if isinstance(given, KnockoutChanges):
            given = given.applied_to(self.settings.knockouts)
        knockouts = as_knockouts(given)
        if self.id and "identifier" not in changes:  # a stored model's people keep their names
            require_not_identifier(knockouts, self._preparation.identity.name)
        at_first = () if self.added is None else self.added.knockouts
        return None if knockouts == at_first else knockouts

    def _as_stored(self, changes: dict[str, Any]) -> dict[str, Any]:
        """A name takes the codebook's limits, and a candidate's comments get its number."""
        actionable = changes.get("actionable")
        if isinstance(actionable, str | Iterable):
            limits = Codebook(limits=changes.get("limits") or self.described.codebook.limits)
            changes["actionable"] = as_actions(actionable, limits)
        for name in _BY_FINDING if self.search is not None else ():
            if name in changes and isinstance(own := changes[name] or {}, Mapping):
                shared, prefix = getattr(self.stated, name), f"{self.candidate}/"
                others = {key: each for key, each in shared.items() if not key.startswith(prefix)}
                changes[name] = others | {f"{prefix}{key}": each for key, each in own.items()}
        return changes

    def _own_entries(self, shared: Mapping[str, T]) -> dict[str, T]:
        """A study's candidates share their settings, but a comment is on one of them."""
        prefix = f"{self.candidate}/"
        return {key.removeprefix(prefix): v for key, v in shared.items() if key.startswith(prefix)}

    def _with_holdout(self, source: Any) -> Case:
        if source is None or source is False:
            return self._stating({"holdout": source})
        values = self._roles
        named = [values.get(name) for name in ("target", "identifier", "weights", "challenger")]
        named += [values.get("score"), values.get("decision"), values.get("recorded_score")]
        named += values["sensitive"]
        named += [*values.get("legitimate", ()), *values.get("proxy", ())]
        data = self.described
        if (values["target"], values["favorable"]) != (data.target, data.favorable):
            # Outcomes that are stated anew are taken as these rows spell them.
            frame = data.frame.drop(columns=[values["target"]], errors="ignore")
            data = replace(data, frame=frame, target=None)
        identifier = values.get("identifier") or data.identifier
        return self.with_people(read_like(data, source, keep=named, identifier=identifier))

    def _with_baseline(self, source: Any) -> Case:
        if source is None:
            return self._stating({"baseline": None})
        earlier = baseline_rows(source, self.described)
        return replace(self._stating({"baseline": UNSTORED}), earlier=earlier)


class CaseHolder(ModelHolder):
    """A public handle on a case, which gives it as the workspace has it now."""

    @property
    def _case(self) -> Case:
        raise NotImplementedError
