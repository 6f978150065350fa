"""What a letter may advise: changes to the variables whose owner has said where they may go."""

from __future__ import annotations

from dataclasses import replace

from fairexplain.case.case import Case
from fairexplain.case.question import for_real_decision
from fairexplain.datasets.schema import Column
from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import structure_of
from fairexplain.present.letter import has_room_for_ways
from fairexplain.recourse.actions import Action, is_stated, with_usual_limits
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.features import require_actionable


def for_advice(case: Case) -> Case | None:
    """The case as letters search it: toward the real decision, for ways that hold "or better".

    It has the stated variables only. It is ``None`` if its letters give no ways.
    """
    return case.reused("advice", lambda: _for_advice(case))


def _for_advice(case: Case) -> Case | None:
    real, stated = for_real_decision(case), stated_actions(case)
    if not stated or not has_room_for_ways(case.settings.template):
        return None
    # A variable that is left out stays as it is, but a rule may still need its order.
    orders = {str(a.name): {"order": a.order} for a in unstated_actions(case) if a.order}
    if orders:
        real = real.changed(limits={**real.settings.limits, **orders})
    actions = tuple(_between_multiples(real, action) for action in stated)
    return real.asking(actionable=actions, or_better=True)


def _between_multiples(case: Case, action: Action) -> Action:
    """Free an action of its multiple, since trees can refuse 2,050 between 2,000 and 2,100.

    "At least 2,000" then holds for every amount, and the letter rounds what was found.
    """
    is_tied = any(action.name in rule.names for rule in case.settings.rules)
    if action.multiple is None or action.allowed is not None or is_tied:
        return action
    column = Column.of(case.data.frame[action.name])
    if column.kind != "numeric" or column.is_continuous:
        return action
    if as_written(action.multiple) % as_written(column.step) or not _has_trees(case):
        return action
    return replace(action, multiple=None)


def _has_trees(case: Case) -> bool:
    def read() -> bool:
        try:
            return isinstance(structure_of(case.require_model()).form, TreeSum)
        except Opaque:
            return False

    return case.settings.method == "auto" and case.remembered("has trees", read)


def stated_actions(case: Case) -> tuple[Action, ...]:
    """The actionable variables that have a direction or, if unordered, their allowed levels."""
    return tuple(action for action, is_advised in _actions(case) if is_advised)


def unstated_actions(case: Case) -> tuple[Action, ...]:
    """The other actionable variables, which letters leave as they are."""
    return tuple(action for action, is_advised in _actions(case) if not is_advised)


def _actions(case: Case) -> list[tuple[Action, bool]]:
    """Each action, and whether it is stated. One that is not may be so in the codebook."""
    data, found = case.data, []
    require_actionable(data, [action.name for action in case.settings.actionable])
    for action in case.settings.actionable:
        values = data.frame[action.name]
        filled = action if is_stated(action, values) else with_usual_limits(action, data.codebook)
        found.append((filled, True) if is_stated(filled, values) else (action, False))
    return found
