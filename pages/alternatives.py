"""Is there a model that does as well with less disparity? A search, and what it found."""

from functools import partial

from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.form import earlier_searches, search_form
from fairexplain.dashboard.alternatives.results import back_to_champion, results_view
from fairexplain.dashboard.studies.live import live_results
from fairexplain.dashboard.widgets import empty_page, heading, record_line

heading("Alternatives", "Look for a model that does as well as yours, with less disparity.")
if study := state.alternatives():
    live_results(study, partial(results_view, study))
    back_to_champion(study)
else:
    champion = state.record()
    if champion.model is None:
        empty_page(
            "An alternative needs a model to stand against: the champion.",
            {"pages/models.py": "Bring your model", "pages/start.py": "Try the lender's example"},
        )
    record_line(champion)
    search_form(champion)
    earlier_searches(champion)
