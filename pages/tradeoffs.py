"""A study's front as it grows, the choice of a candidate, and what its trials say."""

from functools import partial

from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.results import opened_search
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.jobs import live_status
from fairexplain.dashboard.once import kept
from fairexplain.dashboard.render import section_tabs
from fairexplain.dashboard.studies.comparisons import beside_front, beside_studies
from fairexplain.dashboard.studies.front_view import front_view
from fairexplain.dashboard.studies.live import live_results
from fairexplain.present.blocks import Section
from fairexplain.present.insights import sections
from fairexplain.present.study import purpose_of

if state.selected("model"):
    heading("Trade-offs", "See where your model stands beside the front of a search.")
    beside_front(state.case())
elif search := state.alternatives():  # a switch to Alternatives would undo every press of Back
    heading("Trade-offs", "See what a search for alternatives found.", names_candidate=False)
    opened_search(search)
else:
    heading("Trade-offs", purpose_of(state.open_spec()), names_candidate=False)
    study = state.study()
    live_status(study)
    inputs = study.id, study.spec, study.progress.trials_done
    insights = partial(kept, study.insights, inputs, doing="Reading the trials")
    views = {
        "Front": partial(live_results, study, partial(front_view, study)),
        "Compare studies": partial(beside_studies, study),
    }
    section_tabs([Section("Front", list), *sections(insights)], views)
