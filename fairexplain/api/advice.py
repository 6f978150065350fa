"""What a letter may advise: changes to the variables whose owner has said where they may go."""

from __future__ import annotations

from fairexplain.case.case import Case
from fairexplain.case.question import for_real_decision
from fairexplain.recourse.actions import Action, is_stated, with_usual_limits
from fairexplain.recourse.features import require_actionable


def for_advice(case: Case) -> Case | None:
    """The case as letters search it: toward the real decision, over the stated variables only.

    It is ``None`` if there is no such variable.
    """
    real, stated = for_real_decision(case), stated_actions(case)
    if not stated:
        return None
    if stated == real.settings.actionable:
        return real
    # A variable that is left out stays as it is, but a rule may still need its order.
    orders = {str(a.name): {"order": a.order} for a in unstated_actions(case) if a.order}
    limits = {"limits": {**real.settings.limits, **orders}} if orders else {}
    return real.changed(actionable=stated, **limits)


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
