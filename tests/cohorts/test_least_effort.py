from dataclasses import replace

import numpy as np
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.present.cohort import comparison_table, people_table
from fairexplain.present.terminal import as_text
from fairexplain.recourse import explainer
from fairexplain.recourse.cohorts.batch import Explanations
from fairexplain.workspace import cohorts, upgrades
from fairexplain.workspace.store import Workspace
from tests.cohorts.planted import ASKED, ODD, cohort_of, people, twice


def both(rows):
    return np.where((rows["savings"] >= 30) & (rows["debt"] <= 0), "yes", "no")


@pytest.fixture
def cut_short(monkeypatch):
    """No whole set is proved, and the least effort only outside the odd group."""
    solve = explainer.solve

    def weakened(problem):
        found, proved = (yield from solve(problem)), problem.grid.cells["group"][0] != ODD
        return replace(found, status="partial", least_proved=proved, bound=0.12399)

    monkeypatch.setattr(explainer, "solve", weakened)


def test_only_a_proved_option_is_called_the_least_effort(cut_short):
    frame = people()
    proved, found = (fx.explain(twice, frame.iloc[k], data=frame, **ASKED) for k in (0, 1))
    assert "Least effort proved, more may exist" in proved._repr_html_()
    assert "least effort found" not in proved._repr_html_()
    assert "Least effort proved" not in found._repr_html_()
    assert "Option 1, the least effort found" in found._repr_html_()
    assert "less effort than 0.123." in found._repr_html_()
    assert proved.ranking({"savings": 1}).least_proved
    assert not proved.ranking({"savings": 2}).least_proved
    assert not proved.ranking(total="euclidean").least_proved


def test_a_whole_set_proves_the_least_effort_under_any_costs():
    frame = people()
    whole, single = (
        fx.explain(twice, frame.iloc[0], data=frame, distance=distance, **ASKED)
        for distance in ("each", "weighted")
    )
    assert whole.ranking({"savings": 2}).least_proved
    assert single.ranking().least_proved
    assert not single.ranking({"savings": 2}).least_proved


def test_unproved_efforts_stay_in_the_figures_and_are_counted_beside_them(cut_short):
    cohort = cohort_of(twice)
    assert cohort.people.columns[-4:-1].tolist() == ["error", "least_proved", "least_bound"]
    assert cohort.groups.set_index("group")["least_unproved"].to_dict() == {ODD: 20, ">50K": 0}
    assert cohort.summary["effort_mean"] == cohort.people["least_effort"].mean()
    sections = cohort.sections()
    headline, groups, helps = (as_text(section.blocks()) for section in sections[:3])
    assert not cohort.gaps["clear"].any()  # the bounds leave room for no gap at all
    assert all("For 20 of the people with a way out" in text for text in (headline, groups, helps))
    shown = people_table(api.results_of(cohort)).shown
    assert shown["least_bound"].dropna().tolist() == [0.123] * 20
    compared = comparison_table(fx.compare_cohorts({"it": cohort}).models)
    assert compared.shown.loc["People with an unproved effort", "it"] == "20"


@pytest.mark.parametrize(("distance", "power"), [("weighted", 1), ("euclidean", 2)])
def test_an_unfinished_cohort_of_an_earlier_version_starts_again_and_loses_nothing(distance, power):
    frame = people(6).assign(debt=2)
    asked = {"actionable": ["savings", "debt"], "distance": distance}
    cohort = cohort_of(both, frame, **asked, keep=True)
    whole, spans = cohort.people, np.ptp(people()[["savings", "debt"]].to_numpy(), axis=0)
    shares = np.abs(frame[["savings", "debt"]] - [30, 0]) / spans
    assert np.allclose(whole["least_effort"], np.linalg.norm(shares, power, axis=1))

    with Workspace.open().write() as db:
        found = Explanations.joined(cohorts.batches(db, cohort.id))
        first = found.people[:2].drop(columns=["least_proved", "least_bound"])
        first["least_effort"] = 9.0
        db.execute("DELETE FROM batches")
        cohorts.add_batch(db, cohort.id, Explanations(first, found.move_sets.query("position < 2")))
        upgrades._upgrade_batches(db)
    opened = fx.open_cohort(cohort.id)
    before = opened.people
    assert before["least_proved"].tolist() == [True] * 2 + [False] * 4
    assert ("as sums" in " ".join(opened.notes)) == (distance == "euclidean")
    opened.resume(workers=1)
    assert opened.people.equals(whole) and opened.notes == cohort_of(both, frame, **asked).notes

    (earlier,) = (each for each in fx.list_cohorts() if each.id != cohort.id)
    assert earlier.people.equals(before) and "earlier version" in earlier.answer(0).notes[-1]
    compared = fx.compare_cohorts({"then": earlier, "now": opened})
    assert compared.models["effort_median"].isna().tolist() == [True, False]
    assert compared.groups.query("model == 'then'")["effort_mean"].isna().all()
    assert "'then' are left out" in compared.notes[0]
