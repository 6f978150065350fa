"""Small pieces that most pages use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import errors_as_messages, escape, show_error
from fairexplain.errors import FairexplainError

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator


def heading(title: str, purpose: str) -> None:
    """The title, and one line on what the page is for."""
    st.title(title, anchor=False)
    st.caption(escape(purpose))


def record_line(record: api.Record) -> None:
    """What the page examines, and what the user should know before trusting it."""
    st.markdown(f"**{escape(record.title)}**")
    warnings(once(lambda: api.warnings_of(record), record.key(), doing="Checking the model"))


def warnings(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        st.warning(escape(sentence), icon=":material/warning:")


def bound(key: str, value: Any, write: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that tie a widget to a value that is kept elsewhere, which alone holds it.

    The widget writes only when the user changes it, so a stale tab never stores its old value.
    If ``write`` refuses, the reason shows beside the widget, which goes back to ``value``.
    """

    def changed() -> None:
        try:
            write(st.session_state[key])
        except FairexplainError as error:  # shown here, it would land above the page's title
            st.session_state[f"{key}/refused"] = error

    if refused := st.session_state.pop(f"{key}/refused", None):
        show_error(refused)
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": changed}


def edited_table(
    key: str,
    table: pd.DataFrame,
    editable: Sequence[str],
    write: Callable[[list[tuple[str, ...]]], object],
    **options: Any,
) -> None:
    """Text that is kept elsewhere, as with ``bound``. ``write`` is given every row."""
    turn = st.session_state.setdefault(f"{key}/turn", 0)  # a new widget forgets the last edits

    def changed() -> None:
        edits, rows = st.session_state[f"{key}/{turn}"], table.to_dict("records")
        for place, cells in edits["edited_rows"].items():
            rows[int(place)] |= cells
        st.session_state[f"{key}/turn"] += 1
        try:
            write([tuple(str(row[name] or "").strip() for name in table) for row in rows])
        except FairexplainError as error:
            st.session_state[f"{key}/refused"] = error

    if refused := st.session_state.pop(f"{key}/refused", None):
        show_error(refused)
    fixed = [name for name in table if name not in editable]
    st.data_editor(
        table, key=f"{key}/{turn}", on_change=changed, disabled=fixed, hide_index=True, **options
    )


def side_by_side(count: int = 2, *, least: int = 400) -> list[DeltaGenerator]:
    """Equal cells, two abreast while each has ``least`` pixels, and otherwise one under another."""
    grid = st.grid(min(count, 2), min_column_width=least, gap=("small", "medium"))
    return [grid.cell() for _ in range(count)]


def key_figure(
    label: str, value: str, meaning: str | None = None, detail: str | None = None
) -> None:
    """One of a row of figures, in a horizontal container."""
    st.metric(label, value, help=meaning, delta_description=detail, width="content", border=True)


def ask_to_delete(what: str, name: str, consequence: str, delete: Callable[[], None]) -> None:
    @st.dialog(f"Delete this {what}?")
    @errors_as_messages()
    def dialog() -> None:
        st.text(name)
        st.write(consequence)
        if st.button("Delete for good", type="primary"):
            delete()
            st.rerun()

    dialog()


def next_steps(pages: Mapping[str, str]) -> None:
    """Links to pages, each a script with its label."""
    with st.container(horizontal=True):
        for page, label in pages.items():
            st.page_link(page, label=label, icon=":material/arrow_forward:")


def empty_page(missing: str, pages: Mapping[str, str]) -> NoReturn:
    """Say what is missing, offer the next step, and end the page."""
    st.info(escape(missing), icon=":material/info:")
    next_steps(pages)
    st.stop()


def chart(figure: Figure, *, alt: str, **options: Any) -> None:
    """``alt`` says what the chart shows, for a screen reader."""
    st.plotly_chart(figure, alt=alt, config={"displaylogo": False}, **options)


def csv_button(table: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    """``name`` is the file's stem, and must be unique on the page."""
    from fairexplain.present.csv import to_csv
    from fairexplain.present.names import file_name

    st.download_button(
        label,
        lambda: to_csv(table),
        file_name(name, "csv"),
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        icon=":material/download:",
    )
