"""A study beside others, and a brought model beside a study's front."""

from __future__ import annotations

import numpy as np
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import render
from fairexplain.dashboard.widgets import chart, next_steps, warnings
from fairexplain.plots.front import front_chart
from fairexplain.plots.objectives import objectives_chart
from fairexplain.present.blocks import Figures, KeyFigure
from fairexplain.present.insights import comparison_table
from fairexplain.present.names import abbreviate


def beside_studies(study: fx.Study) -> None:
    labels = _labels()
    first = sorted(labels, key=lambda key: key != study.id)[:4]
    chosen = Form(study.id).choices("Studies", "compared", labels, first)
    if chosen:
        studies = [state.opened_study(key) for key in chosen]
        varied = {each.id: api.varied_in_words(each) for each in studies}
        render([comparison_table(fx.compare_studies(studies), labels, varied)])


def beside_front(case: api.Case) -> None:
    labels = _labels()
    own = next(each.dataset for each in api.list_stored_models() if each.id == case.id)
    if not labels:
        _offer_search(own)
        return
    alike = (key for key in labels if api.dataset_key_of(state.opened_study(key)) == own)
    about = "Choose a study whose data has the model's columns"
    key = Form(case.id).choice(
        "Study", "study", labels, next(alike, None), index=None, placeholder=about
    )
    if key is None:
        return
    study = state.opened_study(key)
    candidates, spec = study.candidates, study.spec
    inputs = case.key(), key, len(candidates)
    found = once(lambda: study.score(case), inputs, doing="Scoring the model on the study's rows")
    warnings(found.warnings)
    first, second, *_ = point = found.scores[list(spec.objectives)].tolist()
    if np.isnan(point).any():
        return
    pairs = zip(spec.objectives.values(), point, strict=True)
    figures = [
        KeyFigure(metric.gain_label, format(value, metric.format)) for metric, value in pairs
    ]
    figures += [
        KeyFigure("Candidates that beat it", f"{len(found.beaten_by)} of {len(candidates)}")
    ]
    render([Figures("Scores", figures)])
    if spec.weighs_recourse:
        figure = objectives_chart(candidates, spec, others={case.label: found.scores})
    else:
        figure = front_chart(candidates, spec, others=[(case.label, first, second)])
    chart(figure, alt="The study's candidates, with this model as a six-pointed star")
    st.caption(
        f"The six-pointed star is this model, scored like the candidates on the study's "
        f"{found.rows:,} validation rows. If it was fitted on any of them, its accuracy here "
        "flatters it. A candidate beats it by being better on one objective and worse on none."
    )


def _offer_search(dataset: str) -> None:
    st.info(
        "A search of this model's data would show whether another does better on both counts.",
        icon=":material/info:",
    )
    if st.button("Search this model's data", type="primary", icon=":material/tune:"):
        state.look_at(dataset)
        st.switch_page("pages/search.py")
    next_steps({"pages/audit.py": "Go on to the audit"})


def _labels() -> dict[str, str]:
    """The labels of the studies that search for a trade-off, and not for alternatives."""
    kept = {each.id for each in fx.list_studies() if not isinstance(each, api.AlternativesStudy)}
    return abbreviate({key: label for key, label in api.study_labels().items() if key in kept})
