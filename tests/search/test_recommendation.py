"""The sentence that recommends a model, and what is offered where there is none."""

import time

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.api.jobs.running import Run
from fairexplain.present.study import describe_candidate, model_fronts, overview, published_table
from fairexplain.search.ranking import rank, recommended, suggest_floors
from fairexplain.workers.pool import LocalPool, Pool
from fairexplain.workers.worker import pack
from tests.dashboard.pages import Page
from tests.search.test_ranking import PAPER, TABLE

SCORED = TABLE.assign(threshold=0.5, accuracy=0.8, demographic_parity_gap=0.76)


def hiring(people=900):
    """Men are hired far more often, and a first name says who is one."""
    generator = np.random.default_rng(0)
    is_man, skill = generator.random(people) < 0.5, generator.normal(size=people)
    names = np.array([["Ann", "Eva"], ["Tom", "Ian"]])
    frame = pd.DataFrame(
        {
            "sex": np.where(is_man, "m", "f"),
            "first": names[is_man.astype(int), generator.integers(2, size=people)],
            "skill": skill,
            "hired": (skill + 2 * is_man > 1).astype(int),
        }
    )
    return fx.load(frame, target="hired", favorable=1)


def test_a_consistent_knee_is_recommended_with_its_proxy_and_its_impact_ratio(monkeypatch):
    events, start_clock = [], Run.start_clock
    monkeypatch.setattr(Pool, "wait_until_ready", lambda *_: events.append("ready"))
    monkeypatch.setattr(Run, "start_clock", lambda run: events.append(start_clock(run) or "clock"))
    asked = {"sensitive": ["sex"], "models": ["logistic"], "floors": (0.6, 1.0)}
    study = fx.optimize(hiring(), **asked, trials=1, workers=1)
    assert events == ["ready", "clock"]

    rows = study.rows("validation")
    rates = pd.Series(study.model().predict(rows) == 1, rows.index).groupby(rows["sex"]).mean()
    sentence = study.recommendation
    assert "consistency 100.00% (by construction)" in sentence
    assert f"ratio is {rates['f'] / rates['m']:.3f}, which is under four fifths" in sentence
    assert "proxy is first, which predicts sex with a strength of 1.00" in sentence
    assert list(study.sections()[1].blocks())[-1] == sentence
    assert study.looks.empty


def test_the_sentence_has_the_audits_figures(loans_study):
    knee = loans_study.candidates.loc[loans_study.recommend()]
    audit = fx.audit(loans_study.model())
    strongest = audit.proxies.dropna(subset="column").nlargest(1, "strength").iloc[0]
    assert f"strength of {strongest['strength']:.2f}" in loans_study.recommendation
    said = loans_study.score(loans_study.model()).scores["impact_ratio"]
    assert said == pytest.approx(audit.summary.loc["impact_ratio"].iloc[0])
    assert knee["impact_ratio"] == pytest.approx(said)


def test_a_study_from_before_ratios_were_stored_gives_its_parity_gap():
    row = SCORED.assign(impact_ratio=np.nan, by_construction=False).loc[1]
    assert "differ by up to 76.0 points" in describe_candidate(
        row, PAPER, None, is_recommended=True
    )


@pytest.mark.parametrize(
    ("floors", "lowered"),
    [((0.9, 0.7), (0.8, 0.7)), ((0.6, 1.0), (0.6, 0.99)), ((0.79, 0.996), (0.79, 0.99))],
)
def test_the_offered_floors_give_a_knee(floors, lowered):
    strict, kind = PAPER.changed(floors=floors), PAPER.changed(floors=lowered)
    assert suggest_floors(rank(TABLE, strict), strict) == lowered
    assert rank(TABLE, kind)["knee"].any()
    assert suggest_floors(rank(TABLE, kind), kind) is None
    with pytest.raises(fx.FairexplainError, match=r"reached 85\.00% on the first and 99\.90%"):
        recommended(rank(TABLE, strict), strict)


def test_no_floors_are_offered_for_trivially_fair_models():
    ranked = rank(TABLE.assign(trivial=True), PAPER)
    assert suggest_floors(ranked, PAPER) is None
    with pytest.raises(fx.FairexplainError, match="Every candidate is trivially fair"):
        recommended(ranked, PAPER)


def test_a_button_takes_the_offered_floors(loans_study):
    loans_study.update(floors=(0.99, 0.6))
    best = loans_study.candidates["balanced_accuracy"].max()
    page = Page("tradeoffs", study=loans_study.id)
    page.click(f"Lower the floors to {int(100 * best)}% and 60%")
    assert loans_study.spec.floors == (int(100 * best) / 100, 0.6)
    assert "its strongest proxy is" in page.text


def test_excluded_candidates_are_not_shown_as_on_the_front():
    ranked = rank(SCORED, PAPER)
    assert sorted(model_fronts(ranked, PAPER).shown.query("on_front").index) == [1, 2, 3, 4]
    assert sorted(next(overview(ranked, PAPER, "")).shown.index) == [1, 2, 3, 4]


def test_a_presets_model_with_no_knee_says_why():
    models = ("random_forest", "mlp", "sensei")
    spec = PAPER.changed(preset="table-7-adult", models=models, floors=(0.81, 0.7))
    ranked = rank(SCORED.assign(trivial=SCORED["model"] == "mlp"), spec)
    assert published_table(ranked, spec).shown.iloc[:, 2:].to_numpy().tolist() == [
        ["Under the floors; nearest 80.00% / 90.00%", "Not reached; nearest 72.00% / 99.90%"],
        ["All are trivially fair"] * 2,
        ["No trial finished"] * 2,
        ["Under the floors; nearest 80.00% / 90.00%", "Not reached; nearest 72.00% / 99.90%"],
        ["No trial finished"] * 2,
    ]


def test_figures_that_appear_swapped_are_compared_both_ways():
    spec = PAPER.changed(preset="table-7-adult", models=("random_forest",))
    ranked = rank(SCORED.replace({"consistency": {0.999: 0.9995}}), spec)
    assert published_table(ranked, spec).shown.iloc[:, [0, 1, 3]].to_numpy().tolist() == [
        ["Random forest", "72.46% / 99.96%", "Not reached; nearest 72.00% / 99.95%"],
        ["Random forest, if swapped", "76.30% / 99.94%", "72.00% / 99.95%"],
    ]


@pytest.mark.parametrize(("kept", "best"), [(595, "72.00% / 99.17%"), (594, "Not reached")])
def test_a_consistency_that_prints_as_the_published_one_reaches_it(kept, best):
    """German Credit has 600 comparisons, so the paper's 99.17% is 595 of them, or 99.1667%."""
    spec = PAPER.changed(preset="table-7-german", models=("random_forest",))
    ranked = rank(SCORED.query("consistency == 0.999").assign(consistency=kept / 600), spec)
    assert published_table(ranked, spec).shown.iloc[0, 3].startswith(best)


def test_a_preset_takes_the_workers_that_are_set(monkeypatch):
    asked = {}

    def refuse(name, **options):
        asked.update(options)
        raise fx.FairexplainError("Not now.")

    monkeypatch.setattr(api, "run_preset", refuse)
    page = Page("search", dataset="loans")
    page.set("number_input", "Workers", 1)
    page.click("Rerun it")
    assert asked["workers"] == 1


def test_a_pool_is_ready_only_once_every_worker_is_set_up(tmp_path):
    def set_up():
        import os

        time.sleep(0.3)
        (tmp_path / str(os.getpid())).touch()

    with LocalPool(pack(set_up), 2) as pool:
        pool.wait_until_ready(lambda: False)
        assert len(list(tmp_path.glob("[0-9]*"))) == 2
    with LocalPool(pack(time.sleep, 600), 1) as pool:
        pool.wait_until_ready(lambda: True)


def test_people_whose_group_is_missing_are_not_the_base_of_a_candidate_s_impact_ratio():
    random = np.random.default_rng(0)
    group = random.choice(np.array(["a", "b", None]), 2000, p=[0.45, 0.35, 0.2])
    income = random.normal(size=2000) + 2 * pd.isna(group) + 0.5 * (group == "a")
    rows = pd.DataFrame(
        {"group": group, "income": income, "paid": income > random.normal(size=2000)}
    )
    roles = {"target": "paid", "favorable": True, "sensitive": ["group"]}
    study = fx.optimize(rows, models=["logistic"], trials=1, workers=1, **roles)
    model, people = study.model(0), study.rows("validation")
    approved = pd.Series(model.predict(people), people.index).astype(bool)
    rates = approved.groupby(people["group"], observed=True).mean()
    assert approved[people["group"].isna()].mean() > rates.max()
    expected = pytest.approx(rates.min() / rates.max())
    assert study.candidates.loc[0, "impact_ratio"] == expected
    assert study.score(model).scores["impact_ratio"] == expected
    assert fx.audit(model, people).groups["impact_ratio"].min() == expected
