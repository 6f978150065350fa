"""Small pieces that most pages use."""

from __future__ import annotations

import html
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import errors_as_messages, escape

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator


def model_warnings(case: api.Case) -> None:
    """What the user should know before trusting the page."""
    warnings(cautions_about(case))


def cautions_about(case: api.Case) -> Sequence[str]:
    return once(lambda: api.warnings_of(case), case.key(), doing="Checking the model")


def warnings(sentences: Iterable[str]) -> None:
    """One banner, however many there are."""
    lines = [escape(sentence) for sentence in sentences]
    if lines:
        st.warning("  \n".join(lines), icon=":material/warning:")


def small_print(label: str, sentences: Iterable[str]) -> None:
    """What a careful reader may ask of a figure or a chart, folded behind ``label``."""
    paragraphs = [escape(sentence) for sentence in sentences if sentence]
    if paragraphs:
        with st.popover(label, type="tertiary", icon=":material/info:"):
            st.markdown("\n\n".join(paragraphs))


def side_by_side(count: int = 2, *, least: int = 400) -> list[DeltaGenerator]:
    """Equal cells, two abreast while each has ``least`` pixels, and otherwise one under another."""
    grid = st.grid(min(count, 2), min_column_width=least, gap=("small", "medium"))
    return [grid.cell() for _ in range(count)]


def chart_and_panel() -> list[DeltaGenerator]:
    """A chart to click on, and beside it the place for what is selected."""
    return st.columns([4, 3], gap="medium")


def ask_to_delete(
    what: str,
    name: str,
    consequence: str,
    delete: Callable[[], None],
    details: Callable[[], object] | None = None,
) -> None:
    """Open a dialog that confirms a deletion. ``details`` draws more, above its button."""

    @st.dialog(f"Delete this {what}?")
    @errors_as_messages()
    def dialog() -> None:
        st.text(name)
        st.write(consequence)
        if details is not None:
            details()
        if st.button("Delete for good", type="primary"):
            delete()
            st.rerun()

    dialog()


def next_steps(pages: Mapping[str, str]) -> None:
    """Links to pages, each a script with its label."""
    with st.container(horizontal=True, vertical_alignment="center"):
        for page, label in pages.items():
            st.page_link(page, label=label, icon=":material/arrow_forward:")


def main_step(label: str, page: str, icon: str = "arrow_forward") -> None:
    """The step that most users take next."""
    if st.button(label, type="primary", icon=f":material/{icon}:"):
        st.switch_page(page)


def empty_page(missing: str, pages: Mapping[str, str]) -> NoReturn:
    """Say what is missing, offer the next step, and end the page."""
    st.info(escape(missing), icon=":material/info:")
    next_steps(pages)
    st.stop()


def picture(name: str, *, alt: str) -> None:
    """Show a drawing from ``pictures/``. Streamlit's own image would load NumPy first."""
    drawing = b64encode((Path(__file__).with_name("pictures") / f"{name}.svg").read_bytes())
    source = f"data:image/svg+xml;base64,{drawing.decode()}"
    st.html(f'<img src="{source}" alt="{html.escape(alt)}" width="100%">')


def chart(figure: Figure, *, alt: str, **options: Any) -> None:
    """``alt`` says what the chart shows, for a screen reader."""
    st.plotly_chart(figure, alt=alt, config={"displaylogo": False}, **options)
