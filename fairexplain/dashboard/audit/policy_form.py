"""Groups as the policy defines them: each attribute's bands and reference group, and weights."""

from __future__ import annotations

from functools import partial

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.text import escape
from fairexplain.present.terms import TERMS


def policy_form(case: api.Case, *, has_weights: bool = True) -> None:
    settings, label = case.settings, case.data.codebook.label
    grid = st.grid(4, min_column_width=190)
    for name in filter(settings.attributes_in(case.people).__contains__, settings.sensitive):
        if name in settings.bands or (name in case.people and api.is_banded(case.people[name])):
            cut = settings.bands.get(name, ())
            shown = cut if isinstance(cut, str) else " ".join(f"{edge:.10g}" for edge in cut)
            grid.cell().text_input(
                f"Bands of {escape(label(name))} begin at",
                placeholder="Fifths of the people",
                help="Numbers with spaces between them. 25 62 gives under 25, 25 to under 62, and "
                '62 and over. Or write "each" for a group of each value, or "fifths".',
                **bound(f"{case.owner}/bands/{name}", shown, partial(_set_bands, case, name)),
            )
        groups, reference = api.groups_of(case, name)
        grid.cell().selectbox(
            f"Reference group of {escape(label(name))}",
            groups,
            None,
            placeholder="The most favored",
            help=TERMS["reference"],
            **state.entry(case, "reference", name, reference),
        )
    if has_weights:
        columns = [*api.numeric_columns(case), *filter(None, [settings.weights])]
        grid.cell().selectbox(
            "Sample weights",
            index=None,
            placeholder="None",
            help="Every rate is then weighted. Counts stay counts of rows.",
            **state.column_setting(case, "weights", columns),
        )


def _set_bands(case: api.Case, name: str, text: str) -> None:
    """A reference group that was one of the old bands goes with them."""
    settings = api.current(case).settings
    bands = {**settings.bands, name: api.edges_in(text, name)}
    state.update(
        case,
        bands={each: edges for each, edges in bands.items() if edges},
        reference={each: group for each, group in settings.reference.items() if each != name},
    )
