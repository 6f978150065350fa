"""The first page: bring a model, or take one click to an example."""

import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.header import model_menu
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import main_step, next_steps, side_by_side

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

top = st.container(horizontal=True, vertical_alignment="center")
top.title("fairexplain", anchor=False)
st.markdown(
    "For a model that decides about people: see whom it treats differently, look for a better "
    "one, and show each refused person what would change it."
)

own, example = side_by_side()
with own.container(border=True):
    st.markdown(
        "**Your own model**  \nUpload a booster's file and a table, and give its cut-off. "
        "An audit, an alternative, letters and a report follow, with no code."
    )
    main_step("Bring your model", "pages/models.py", "upload")
with example.container(border=True), errors_as_messages():
    st.markdown(
        "**A lender's model, as an example**  \nLightGBM predicts who defaults on a credit card. "
        "It reads no sensitive column, and has its own cut-off and a holdout."
    )
    with st.container(horizontal=True):
        pressed = {
            "cards": st.button("Audit it"),
            "scorecard": st.button(
                "Or a scorecard with knock-outs",
                type="tertiary",
                help="A table of points for loans, with a cut-off, a referral band and knock-outs.",
            ),
        }
    if chosen := next((name for name in pressed if pressed[name]), None):
        with st.spinner("Preparing the model", show_time=True):
            state.select_model(fx.open_model(chosen).id)
        st.switch_page("pages/audit.py")

st.subheader("No model yet? Search for one", anchor=False)
st.caption(
    f"One click searches real models for {QUICK_SECONDS} seconds, and shows them as they come."
)
cards = st.grid(2, min_column_width=300, border=True)
for name, (title, question) in EXAMPLES.items():
    with cards.cell():
        st.markdown(f"**{title}**  \n{escape(question)}")
        with st.container(horizontal=True):
            if st.button("Search now", key=f"quick-{name}"):
                study = fx.optimize(state.dataset(name), seconds=QUICK_SECONDS, wait=False)
                state.select(dataset=name, study=study.id)
                st.switch_page("pages/tradeoffs.py")
            if st.button("See the data first", key=f"open-{name}", type="tertiary"):
                state.look_at(name)
                st.switch_page("pages/search.py")
next_steps({"pages/upload.py": "Bring your data", "pages/studies.py": "Open an earlier study"})

with top:
    model_menu()
