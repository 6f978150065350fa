"""The first page: choose a model on a front, or explore a person's options, each in one click."""

import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.header import model_menu
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import next_steps, picture, side_by_side

QUICK_SECONDS = 15
EXAMPLES = {
    "loans": ("Loans", "Who gets credit? 1,000 borrowers, by age, sex and marital status."),
    "adult": ("Adult", "Who earns over $50,000? 45,222 census records, by sex and race."),
    "heart": ("Heart", "Who is free of heart disease? 746 patients, by sex."),
    "german-credit": (
        "German Credit",
        "The same loans, as in the fairness paper. Its labels are known to be wrong.",
    ),
}


def search_example(name: str) -> None:
    with errors_as_messages():
        with st.spinner("Starting the search", show_time=True):
            study = fx.optimize(state.dataset(name), seconds=QUICK_SECONDS, wait=False)
        state.select(dataset=name, study=study.id)
        st.switch_page("pages/tradeoffs.py")


def open_example(name: str, page: str) -> None:
    with errors_as_messages():
        with st.spinner("Preparing the model", show_time=True):
            state.select_model(fx.open_model(name).id)
        st.switch_page(page)


top = st.container(horizontal=True, vertical_alignment="center")
top.title("fairexplain", anchor=False)
st.markdown("For models that decide about people, such as who gets a loan.")

choose, explore = side_by_side(least=360)
with choose.container(border=True, height="stretch"):
    st.subheader("Choose a model", anchor=False)
    st.markdown("Search many, and weigh accuracy against fairness.")
    picture("front", alt="Models as points. The best form a curve, on which one is recommended.")
    with st.container(horizontal=True):
        is_pressed = st.button("Search now", type="primary", icon=":material/play_arrow:")
        if st.button("Bring your data", icon=":material/upload:"):
            st.switch_page("pages/upload.py")
    st.caption(f"The example searches 1,000 loans for {QUICK_SECONDS} seconds.")
    if is_pressed:
        search_example("loans")
with explore.container(border=True, height="stretch"):
    st.subheader("Explore a person's options", anchor=False)
    st.markdown("See the smallest changes that would turn a refusal.")
    picture("map", alt="A refused person, with three ways to the region that is approved.")
    with st.container(horizontal=True):
        is_pressed = st.button("Explore now", type="primary", icon=":material/alt_route:")
        if st.button("Bring your model", icon=":material/upload:"):
            st.switch_page("pages/models.py")
    st.caption("The example is a lender's model of who defaults on a credit card.")
    if is_pressed:
        open_example("cards", "pages/options.py")
next_steps({"pages/studies.py": "Open an earlier study"})

st.subheader("More examples", anchor=False)
cards = st.grid(2, min_column_width=300, border=True)
with cards.cell():
    st.markdown("**Credit cards**  \nWhom does the lender's model treat worse, and why?")
    if st.button("Audit it"):
        open_example("cards", "pages/audit.py")
with cards.cell():
    st.markdown("**A scorecard**  \nPoints for loans, with a referral band and knock-outs.")
    if st.button("Audit the scorecard"):
        open_example("scorecard", "pages/audit.py")
for name, (title, question) in EXAMPLES.items():
    with cards.cell():
        st.markdown(f"**{title}**  \n{escape(question)}")
        with st.container(horizontal=True):
            if st.button(f"Search {title}", key=f"quick-{name}"):
                search_example(name)
            if st.button("See the data first", key=f"open-{name}", type="tertiary"):
                state.look_at(name)
                st.switch_page("pages/search.py")

with top:
    model_menu()
