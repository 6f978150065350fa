"""The proposed directions and limits of the variables that letters leave out, to be confirmed."""

from __future__ import annotations

from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import errors_as_messages, escape

DIRECTIONS: dict[Any, str] = {"up": "Only up", "down": "Only down", "either": "Either way"}
_ICON = ":material/signpost:"
_LIMITS = {"low": "down to", "high": "up to", "multiple": "in multiples of"}


@errors_as_messages()
def directions_form(case: api.Case) -> None:
    """Show a proposal for each variable with no stated direction. Only its button stores them."""
    reason = api.why_fewer_ways(case)
    if not reason or api.why_no_letter(case):
        return
    inputs = case.key(api.Affects.OPTIONS)
    proposals = once(lambda: api.proposed_limits(case), inputs, doing="Proposing directions")
    if not proposals:
        st.caption(escape(reason))
        return
    is_open = not api.has_ways(case) or any(each.direction or each.allowed for each in proposals)
    title = "**Next step: confirm what a letter may advise**"
    with st.expander(title if is_open else "What may a letter advise?", is_open, icon=_ICON):
        top = st.container()
        chosen = [action for each in proposals if (action := _choice(case, each))]
        with top:
            st.markdown(
                f"**These are proposals, and not yet in use.** {escape(reason)} Keep what you "
                "would ask of a person, and clear the rest.",
            )
            look: dict[str, Any] = {"type": "primary", "icon": ":material/check:"}
            is_pressed = action_button("Confirm these", disabled=not chosen, **look)
        if is_pressed:
            confirmed = {action.name: action for action in chosen}
            actions = api.current(case).settings.actionable
            api.update_case(case, actionable=[confirmed.get(each.name, each) for each in actions])
            st.rerun()


def _choice(case: api.Case, proposal: api.ProposedLimits) -> fx.Action | None:
    """Show one proposal, and return the action as the user has it now, if they chose anything."""
    name, codebook = proposal.action.name, case.data.codebook
    label, key = escape(codebook.label(name)), f"{case.id}/proposed/{name}"
    action, limits = None, ""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if proposal.levels:
            words = {level: str(codebook.level(name, level)) for level in proposal.levels}
            proposed = proposal.order or proposal.allowed
            levels = st.multiselect(
                f"{label}, from lowest to highest" if proposal.order else label,
                list(words),
                proposed,
                format_func=words.__getitem__,
                key=f"{key}/{words}/{proposed}",
                placeholder="Pick each in turn"
                if proposal.order
                else "The values that it may change to",
                wrap=True,
                width=420,
            )
            if levels and proposal.order:
                action, limits = _ordered(proposal, levels, words)
            elif levels:
                action = proposal.among(levels)
                limits = "Anyone may be sent to any of these." if len(levels) > 1 else ""
        elif direction := st.segmented_control(
            label,
            list(DIRECTIONS),
            default=proposal.direction,
            format_func=DIRECTIONS.__getitem__,
            key=f"{key}/{proposal.direction}",
        ):
            action = proposal.toward(direction)
            limits = _limits_in_words(action)
        st.caption(escape(f"{proposal.evidence} {limits}"), width="stretch")
    return action


def _ordered(
    proposal: api.ProposedLimits, order: list[api.Level], words: dict[api.Level, str]
) -> tuple[fx.Action | None, str]:
    """The action for the user's order, with its limits in words. An order needs every level."""
    if absent := [word for level, word in words.items() if level not in order]:
        return None, f"Letters leave it out until the order also has {', '.join(absent)}."
    rare = [word for level, word in words.items() if level not in proposal.allowed]
    never = f", and not to what is rare ({', '.join(rare)})" if rare else ""
    return proposal.up_along(order), f"Limits: only up this order{never}."


def _limits_in_words(action: fx.Action) -> str:
    if action.allowed and not any(isinstance(each, str) for each in action.allowed):
        offered = ", ".join(f"{each:,.10g}" for each in action.allowed)
        return f"Limits: only to one of {offered}."
    values = {words: getattr(action, field) for field, words in _LIMITS.items()}
    parts = [f"{words} {v:,.10g}" for words, v in values.items() if isinstance(v, int | float)]
    return f"Limits: {', '.join(parts)}." if parts else ""
