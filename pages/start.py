"""The first page: what this is for, and one click to a real search."""

import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state, warm_up
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import next_steps

QUICK_SECONDS = 15
CARDS = {
    "loans": ("Loans", "Who gets credit? 1,000 borrowers, by age, sex and marital status."),
    "adult": ("Adult", "Who earns over $50,000? 45,222 census records, by sex and race."),
    "heart": ("Heart", "Who is free of heart disease? 746 patients, by sex."),
    "german-credit": (
        "German Credit",
        "The same loans, as in the fairness paper. Its labels are known to be wrong.",
    ),
}

st.title("fairexplain", anchor=False)
st.markdown(
    "For a model that decides about people: choose one that is accurate and treats like people "
    "alike, see whom it treats differently, and show each refused person what would change it."
)

with st.container(border=True, horizontal=True, vertical_alignment="center"):
    st.markdown(
        "**A lender's model**  \nLightGBM predicts who defaults on a credit card. It reads no "
        "sensitive column, and has its own cut-off and a holdout of 9,000 people.",
        width="stretch",
    )
    if st.button("Audit it", type="primary"):
        with st.spinner("Preparing the model", show_time=True):
            warm_up.for_every_page().join()
            state.select(dataset="cards", model=fx.open_model("cards").id)
        st.switch_page("pages/audit.py")

st.subheader("Try an example", anchor=False)
st.caption(
    f"One click searches real models for {QUICK_SECONDS} seconds, and shows them as they come."
)
cards = st.grid(2, min_column_width=300, border=True)
for name, (title, question) in CARDS.items():
    with cards.cell():
        st.markdown(f"**{title}**  \n{escape(question)}")
        with st.container(horizontal=True):
            if st.button("Search now", key=f"quick-{name}", type="primary"):
                study = fx.optimize(state.dataset(name), seconds=QUICK_SECONDS, wait=False)
                state.select(dataset=name, study=study.id)
                st.switch_page("pages/tradeoffs.py")
            if st.button("See the data first", key=f"open-{name}"):
                state.select(dataset=name)
                st.switch_page("pages/search.py")

st.subheader("Or use your own", anchor=False)
next_steps(
    {
        "pages/upload.py": "Bring your data",
        "pages/models.py": "Bring your model",
        "pages/studies.py": "Open an earlier study",
    }
)
