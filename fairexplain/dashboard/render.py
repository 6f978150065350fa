"""Blocks on a page, where small print longer than a line is folded away."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.dashboard.downloads import csv_download
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, side_by_side, small_print, warnings
from fairexplain.present import blocks
from fairexplain.present.blocks import Block, Section

#: Holds the open tab of a page.
VIEW = Form("view")
_MOST_FIGURES = 5
#: A note on figures, a chart or a table stays in view if it has no more letters than this.
_LONGEST_IN_VIEW = 100
#: In pixels, a column of text at its widest, and a row that is high enough for the grid to wrap it.
_WIDEST_COLUMN, _WRAPPING_ROW = 420, 66
#: A longer table keeps its rows low, and shows a long text when its cell is opened.
_MOST_WRAPPED_ROWS = 10
_BADGES: dict[str, dict[str, Any]] = {
    "good": {"color": "green", "icon": ":material/verified:"},
    "partial": {"color": "blue", "icon": ":material/search:"},
    "bad": {"color": "red", "icon": ":material/block:"},
    "doubtful": {"color": "orange", "icon": ":material/search_off:"},
}
#: The look of each status of a finding, the gravest first.
STATUSES: dict[str, dict[str, Any]] = {
    "Flagged": {"color": "orange", "icon": ":material/flag:"},
    "Inconclusive": {"color": "blue", "icon": ":material/help:"},
    "Passed": {"color": "green", "icon": ":material/check:"},
    "Not applicable": {"color": "gray", "icon": ":material/remove:"},
}


def render(shown: Iterable[Block]) -> None:
    for block in shown:
        match block:
            case str(sentence) | blocks.Points([sentence], numbered=False):
                st.markdown(escape(sentence))
            case blocks.Notes(items, warnings=True):
                warnings(items)
            case blocks.Notes([note], label=""):
                st.caption(escape(note))
            case blocks.Notes(items, label=label):
                small_print(label or f"{len(items)} notes", items)
            case blocks.Points(items, numbered) if items:
                st.markdown("\n".join(f"{'1.' if numbered else '-'} {escape(i)}" for i in items))
            case blocks.Facts(items):
                for name, value in items.items():
                    st.markdown(f"**{escape(name)}**  \n{escape(value)}")
            case blocks.Status(label, text, tone):
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    st.badge(label, **_BADGES[tone])
                    st.markdown(escape(text), width="stretch")
            case blocks.Figures():
                figures_view(block)
            case blocks.Verdicts():
                verdicts_view(block)
            case blocks.Table():
                table_view(block)
            case blocks.Chart():
                _title(block.title)
                chart(block.draw(), alt=block.alt, key=f"chart-{block.title}-{block.alt}")
                _footer("About this chart", [block.note], block.csv)
            case blocks.Row():
                _row(block)
            case blocks.Choice():
                _choice(block)


def section_tabs(sections: Iterable[Section], views: Mapping[str, Callable[[], None]]) -> None:
    """One tab a section. ``views`` add controls to the section with their title, or a tab."""
    by_title = {section.title: section for section in sections}
    titles = list(dict.fromkeys([*by_title, *views]))
    if st.session_state.get("tab") not in titles:
        st.session_state["tab"] = VIEW.get("tab", titles[0], titles.__contains__)
    tabs = st.tabs(
        titles, key="tab", on_change=lambda: VIEW.set("tab", st.session_state["tab"], titles[0])
    )
    for title, tab in zip(titles, tabs, strict=True):
        if tab.open:  # only the open one is computed
            with tab:
                with st.spinner("Measuring", show_time=True):
                    found = list(by_title[title].blocks()) if title in by_title else []
                render(found)
                if title in views:
                    views[title]()


def verdicts_view(verdicts: blocks.Verdicts, below: Callable[[int], None] | None = None) -> None:
    """``below`` adds controls under the finding at a position."""
    for place, each in enumerate(verdicts.items):
        row = st.container(horizontal=True, wrap=False)
        row.container(width=125).badge(each.status, **STATUSES[each.status])
        title = f"**{each.title}.**"
        if each.figure:
            title += f" :gray[{escape(f'{each.figure}; the threshold is {each.threshold}.')}]"
        with row.container():
            st.markdown(f"{title}  \n{escape(each.words)}")
            if below is not None:
                below(place)
    csv = verdicts.whole, "findings", "Download the findings"
    _footer("How findings are judged", [verdicts.note], csv)


def table_view(table: blocks.Table, **options: Any) -> Any:
    """``options`` are those of ``st.dataframe``, whose selection this returns."""
    _title(table.title)
    found = show_table(table, **options)
    _footer("About this table", [table.note], (table.csv, table.stem, table.button))
    return found


def show_table(table: blocks.Table, **options: Any) -> Any:
    frame = (table.shown if table.wide is None else table.wide).copy(deep=False)
    for name in (name for name in frame if table.heading(name).is_p_value):
        frame[name] = frame[name].map(table.heading(name).text, na_action="ignore")
    config = {str(name): _column(table, name, values) for name, values in frame.items()}
    for name in frame.select_dtypes("number"):
        # Streamlit's own percentages are ragged, or else cut, not rounded.
        if table.heading(name).format.endswith("%"):
            frame[name] = 100 * frame[name].astype(float)
    is_named = any(frame.index.names)
    if is_named:
        config["_index"] = st.column_config.Column(table.heading(frame.index.names[0]).label)
    usual: dict[str, Any] = {"hide_index": not is_named, "placeholder": table.blank}
    is_cut = len(frame) <= _MOST_WRAPPED_ROWS and any(
        _text_width(_longest_text(values)) > _WIDEST_COLUMN for _, values in frame.items()
    )
    if is_cut:
        usual |= {"row_height": _WRAPPING_ROW, "height": "content"}
    return st.dataframe(frame, column_config=config, **usual | options)


def _column(table: blocks.Table, name: Any, values: pd.Series) -> Any:
    heading, kind = table.heading(name), values.dtype.kind
    words: dict[str, Any] = {"label": heading.label, "help": heading.meaning}
    if kind in "iuf":
        is_count = kind != "f" and name in table.headings
        style = heading.format and f"%{heading.format.replace('%', 'f%%')}"
        return st.column_config.NumberColumn(
            **words, format=style or ("localized" if is_count else None)
        )
    # The grid sizes a column by its first rows, where a long label may not occur.
    longest = _longest_text(values)
    width = min(_text_width(longest), _WIDEST_COLUMN) if longest > len(heading.label) + 3 else None
    return st.column_config.Column(**words, width=width, pinned=name == "group")


def _longest_text(values: pd.Series) -> int:
    return max(map(len, map(str, values)), default=0)


def _text_width(letters: int) -> int:
    return int(24 + 6.5 * letters)


def figures_view(figures: blocks.Figures, *, border: bool = True) -> None:
    figure_cards(figures, border=border)
    figures_footer(figures)


def figure_cards(figures: blocks.Figures, *, border: bool = True) -> None:
    with st.container(horizontal=True):
        for each in figures.items[:_MOST_FIGURES]:
            look: dict[str, Any] = {"width": "content", "border": border, "help": each.meaning}
            st.metric(each.label, each.value, delta_description=each.detail or None, **look)


def figures_footer(figures: blocks.Figures, notes: Sequence[str] = ()) -> None:
    """The figures that have no card, the small print with more ``notes``, and the download."""
    rest = [f"{each.label} {each.value} ({each.detail})." for each in figures.items[_MOST_FIGURES:]]
    csv = None if figures.whole is None else (figures.whole, "summary", "Download the figures")
    _footer("About these figures", [*rest, figures.note, *notes], csv)


def _row(row: blocks.Row) -> None:
    count = len(row.cells)
    places = st.columns(count, border=True) if row.bordered else side_by_side(count, least=460)
    for place, cell in zip(places, row.cells, strict=True):
        with place:
            render(cell)


def _choice(choice: blocks.Choice) -> None:
    picked, above, controls = [], st.container(), st.container(horizontal=True)
    with controls:
        for label, options in choice.controls.items():
            words = next(iter(options))
            if len(options) > 1:
                kept: dict[str, Any] = {"key": f"{label}{[*options]}", "persist_state": "session"}
                words = st.selectbox(label, list(options), width=360, **kept)
            picked.append(options[words])
    with above if choice.controls_last else st.container():
        render(choice.blocks(*picked))


def _title(title: str) -> None:
    if title:
        st.markdown(f"**{escape(title)}**")


def _footer(label: str, notes: Sequence[str], csv: tuple[Any, ...] | None) -> None:
    """One line under a block: its notes, behind ``label`` if they are long, and its download."""
    notes = [note for note in notes if note]
    if not notes and csv is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(notes) == 1 and len(notes[0]) <= _LONGEST_IN_VIEW:
            st.caption(escape(notes[0]), width="content")
        else:
            small_print(label, notes)
        if csv is not None:
            csv_download(*csv)
