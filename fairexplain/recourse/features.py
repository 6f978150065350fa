"""A dataset as recourse sees it: its variables, the models over them, and people's rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import Array, arrays_of, listed
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.derived import Derived, derived_in, recompute_derived
from fairexplain.datasets.formulas import Formula
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.models.base import Model, require_features
from fairexplain.models.one_hot import over_variables
from fairexplain.models.recent import RecentResults
from fairexplain.recourse.actions import Action, as_actions
from fairexplain.recourse.person import Given, Heading, Person, Typed, typed_people, values_of
from fairexplain.recourse.request import Request
from fairexplain.recourse.variables import Variable, variable_of

T = TypeVar("T")

_MOST_REMEMBERED = 64


class Features:
    """A dataset's variables: the columns that describe a person, with one for each one-hot set.

    It remembers what is read of its columns and of the models over them. So keep one only for as
    long as neither can change.
    """

    def __init__(self, data: Dataset) -> None:
        if data.frame.empty or not data.frame.columns.is_unique:
            raise FairexplainError(
                "The data must have rows, and no two columns with the same name."
            )
        self.data = data = data.collapsed
        self.frame = data.frame.copy(deep=False)
        for name in (data.target, *data.codebook.probability_columns):
            if name in self.frame:
                del self.frame[name]  # several times as fast as drop
        self._recent: RecentResults[Any] = RecentResults(_MOST_REMEMBERED)

    def remembered(self, key: object, compute: Callable[[], T]) -> T:
        """Compute it once for all the requests that share this table."""
        return self._recent.get((), key, compute)

    @cached_property
    def derived(self) -> tuple[Derived, ...]:
        return derived_in(self.frame, self.data.codebook)

    def models(self, model: Any) -> list[Model]:
        """A model or a list of them, each ready for rows of ``frame``."""
        given = list(model) if isinstance(model, list | tuple) else [model]
        if not given:
            raise FairexplainError("The list of models is empty. Pass one model or more.")

        def adapt() -> list[Model]:
            variables = [name for name in listed(self.frame.columns) if name != self.data.date]
            models = [over_variables(each, variables, self.data.sets) for each in given]
            read, estimates = features_read(models), self.data.codebook.probability_columns
            if estimated := [name for name in read if name in estimates]:
                raise FairexplainError(
                    f"The model reads {listing(estimated)}, which estimates a person's group. No "
                    "estimate may reach a reason, an option or a letter. Fit the model without it."
                )
            require_features(self.frame, read)
            return models

        return self.remembered(("models", given), adapt)

    def read_variables(self, request: Request) -> dict[str, Variable]:
        """The variables that a request moves or names in a rule, checked against the data."""
        ruled = [name for rule in request.rules for name in rule.names]
        require_actionable(self.data, request.names)
        self._require_in_rules(ruled)
        # A variable that only a rule names stays as it is, but the rule may need its order.
        named = as_actions(ruled, self.data.codebook)
        actions = {action.name: Action(action.name, order=action.order) for action in named}
        actions |= {action.name: action for action in request.actions}
        variables = {name: self._read_variable(action) for name, action in actions.items()}
        for rule in request.rules:
            if flat := [n for n in rule.ordered_names if variables[n].kind == "nominal"]:
                raise FairexplainError(
                    f'The rule "{rule}" needs an order for {listing(flat)}. Give one in its Action.'
                )
        return variables

    def _read_variable(self, action: Action) -> Variable:
        return self.remembered(
            ("variable", repr(action)),
            lambda: variable_of(action, self.frame[action.name], self.data.codebook),
        )

    def _require_in_rules(self, ruled: list[str]) -> None:
        for name in ruled:
            require_whole_variable(self.data, name)
        require_known(ruled, self.frame.columns, "variable in a rule")
        for each in self.derived:
            if each.name in ruled:
                raise FairexplainError(
                    f"{each.name!r} is derived from {listing(each.inputs)}, so it cannot be named "
                    "in a rule. Name those instead."
                )

    def scorable(self, model: Model) -> pd.DataFrame:
        """The data, without those whom the model knocks out and cannot score."""
        is_unscorable = self.remembered(
            ("unscorable", model), lambda: model.find_unscorable(self.frame)
        )
        return self.frame[~is_unscorable] if is_unscorable.any() else self.frame

    def without_policy(self, model: Model) -> Model:
        """One of those models, as its score and cut-off alone decide."""
        return self.remembered(("without policy", model), lambda: model.without_policy)

    @cached_property
    def columns(self) -> dict[Any, Array]:
        return arrays_of(self.frame)

    @cached_property
    def _heading(self) -> Heading:
        return Heading([*self.columns], self.frame.columns)

    def given(self, people: pd.DataFrame) -> Given:
        return arrays_of(self.data.sets.collapsed(people))

    def given_alone(self, person: Person) -> Given:
        """One person, as a table of one row."""
        return {name: [value] for name, value in self.data.sets.person(values_of(person)).items()}

    def typed(self, people: Given, needed: Sequence[str]) -> list[Typed]:
        """The people in the data's dtypes. A derived column that they lack is computed."""
        ready = [each for each in self.derived if all(name in people for name in each.inputs)]
        absent = [each for each in ready if each.name not in people]
        blanks = {each.name: [None] * len(people[each.inputs[0]]) for each in absent}
        groups = typed_people({**people, **blanks}, self.columns, self._heading, needed)
        if not ready:
            return groups
        return [g.with_cells(self.refreshed(recompute_derived(g.frame, absent))) for g in groups]

    def row(self, person: Person, needed: Sequence[str]) -> pd.DataFrame:
        (typed,) = self.typed(self.given_alone(person), needed)
        return typed.frame

    def refreshed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Recompute the rows' derived columns, except where the record has no number for one."""
        return recompute_derived(rows, self.derived, keeps_unknown=True)


def require_actionable(data: Dataset, names: Sequence[Any]) -> None:
    """Refuse names that are no variables which a person could change by themselves."""
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise FairexplainError(f"A variable is actionable twice in {listing(twice)}.")
    for name in names:
        if name == data.target:
            raise FairexplainError(f"{name!r} is the outcome itself, so it is no action.")
        if data.codebook.attributes([name])[0] in data.codebook.estimated:
            raise FairexplainError(f"{name!r} is an estimate of a group, so it is no action.")
        require_whole_variable(data, name)
        if name in data.codebook.derived:
            inputs = Formula.parse(data.codebook.derived[name]).inputs
            raise FairexplainError(
                f"{name!r} is derived from {listing(inputs)}, so it cannot be changed by itself. "
                "Name those instead."
            )
    require_known(names, data.features, "actionable variable")


def require_whole_variable(data: Dataset, name: Any) -> None:
    (variable,) = data.sets.variables([name])
    if variable != name:
        raise FairexplainError(f"{name!r} is one level of {variable!r}. Name that instead.")


def features_read(models: Sequence[Model]) -> list[str]:
    names = [each.feature_names_in_ for each in models]
    return list(dict.fromkeys(name for read in names if read is not None for name in read.tolist()))
