"""Advice that survives a refit, against brute force and against refits made here."""

import itertools

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

import fairexplain as fx
from fairexplain import api
from fairexplain.api.reports.recourse import recourse_of
from fairexplain.case import refits
from fairexplain.case.question import question_of
from fairexplain.cli import main
from fairexplain.errors import FairexplainError, Unstated
from fairexplain.models.refitting import refit
from fairexplain.recourse import survival
from tests.dashboard.pages import Page

READ = ["income", "savings", "debt"]
ACTIONS = [fx.Action("income", direction="up"), fx.Action("savings", direction="up")]
MOST_REFUSED = survival._MOST_REFUSED
ROLES = {"target": "repaid", "favorable": 1}


def draw(count, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(0, 25, (count, 3)), columns=READ)
    merit = (table["income"] + 0.6 * table["savings"] - table["debt"] - 7) / 7
    return table.assign(repaid=(merit + random.logistic(size=count) > 0).astype(int))


TRAIN, PEOPLE = draw(700, 0), draw(80, 1)
ESTIMATORS = {
    "booster": LGBMClassifier(n_estimators=15, learning_rate=0.3, verbose=-1, n_jobs=1),
    "forest": RandomForestClassifier(5, min_samples_leaf=8, random_state=0),
    "linear": LogisticRegression(),
}


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(survival, "_MOST_REFUSED", 30)


def fitted(name, rows=TRAIN):
    return clone(ESTIMATORS[name]).fit(rows[READ], rows["repaid"])


def bring(name="booster", **settings):
    model = fx.wrap(fitted(name), favorable=1, threshold=0.6)
    saved = fx.open_model(fx.add_model(model, TRAIN, holdout=PEOPLE, **ROLES))
    saved.update(actionable=ACTIONS, **settings)
    return saved


def refused(saved):
    return PEOPLE[saved.predict(PEOPLE) == 0]


def raw_score(name, estimator, rows):
    chance = estimator.predict_proba(rows[READ])[:, 1]
    return chance if name == "forest" else np.log(chance / (1 - chance))


@pytest.mark.parametrize(
    ("name", "or_better"),
    [("booster", False), ("booster", True), ("forest", False), ("linear", False)],
)
def test_the_options_are_those_of_brute_force(name, or_better):
    saved = bring(name, survival=0.9, or_better=or_better)
    margin = question_of(saved._case).checks.margin
    models = [saved.model, *margin.refits]
    cuts = np.array([each.threshold for each in models])
    cuts = cuts if name == "forest" else np.log(cuts / (1 - cuts))
    moved = 0
    for _, person in refused(saved).head(4).iterrows():
        axes = range(person["income"], 25), range(person["savings"], 25)
        grid = pd.DataFrame(itertools.product(*axes), columns=READ[:2]).assign(debt=person["debt"])
        mean = np.mean([raw_score(name, each.estimator, grid) for each in models], axis=0)
        works = (saved.predict(grid) == 1) & (mean - cuts.mean() >= margin.level)
        points, own = grid[READ[:2]].to_numpy(), person[READ[:2]].to_numpy()
        if or_better:
            beyond = [np.where(p > own, points >= p, points == own).all(axis=1) for p in points]
            works = np.array([works[each].all() for each in beyond])
        valid = points[works]
        expected = {tuple(p) for p in valid if (valid <= p).all(axis=1).sum() == 1}

        answer = fx.explain(saved, person)
        assert answer.status == ("complete" if expected else "impossible")
        assert answer.route != "enumeration"
        assert set(map(tuple, answer.rows[READ[:2]].to_numpy())) == expected
        if expected:
            plain = fx.explain(
                saved.model, person, data=TRAIN, actionable=ACTIONS, or_better=or_better
            )
            assert answer.plain_effort == pytest.approx(plain.effort().min())
            moved += answer.effort().min() > answer.plain_effort
    assert moved


def test_about_the_share_survives_refits_that_were_made_here(monkeypatch):
    monkeypatch.setattr(survival, "_MOST_REFUSED", MOST_REFUSED)
    saved, accepted = bring(), {}
    rate, people = np.mean(saved.predict(TRAIN) == 1), refused(saved)
    others = [fitted("booster", TRAIN.sample(frac=0.9, random_state=k)) for k in range(20)]
    cuts = [np.quantile(each.predict_proba(TRAIN[READ])[:, 1], 1 - rate) for each in others]
    for share in (None, 0.75, 0.95):
        answers = [
            fx.explain(saved, person, survival=share, distance="weighted")
            for _, person in people.iterrows()
        ]
        rows = pd.concat([each.rows.head(1) for each in answers])[READ]
        assert (saved.predict(rows) == 1).all()
        pairs = zip(others, cuts, strict=True)
        accepted[share] = np.mean([m.predict_proba(rows)[:, 1] >= cut for m, cut in pairs])
    assert accepted[None] < 0.65
    assert accepted[0.75] == pytest.approx(0.75, abs=0.08)
    assert accepted[0.95] == pytest.approx(0.95, abs=0.05)


def test_it_refits_once_and_every_way_of_asking_agrees(monkeypatch):
    fits, real = [], refits.refit
    monkeypatch.setattr(refits, "refit", lambda *given: fits.append(1) or real(*given))
    saved = bring(survival=0.85)
    people = refused(saved).head(4)
    efforts = [fx.explain(saved, person).effort().min() for _, person in people.iterrows()]
    fx.explain(saved, people.iloc[0], survival=0.7, max_changes=1)
    assert len(fits) == len(refits.AVERAGED) + len(refits.JUDGES)

    stored = fx.explain_all(saved, keep=True, workers=1)
    assert "85% of the advice survives" in stored.in_words
    assert "more effort" in stored.notes[-1]
    asked = {"data": TRAIN, "target": "repaid", "actionable": ACTIONS, "survival": 0.85}
    unsaved = fx.explain_all(saved.model, people[::-1], training_rows=True, keep=True, **asked)
    for cohort in (stored, unsaved):
        found = cohort.people.loc[people.index, "least_effort"]
        assert found.tolist() == pytest.approx(efforts, nan_ok=True)
    approved = PEOPLE[saved.predict(PEOPLE) == 1]
    barely = approved.iloc[saved.model.scores(approved).argmin()]
    assert fx.explain(saved, barely).status == "already_met"


def test_a_candidates_kept_run_has_the_margin_of_its_answers(loans_study):
    saved = fx.open_model(loans_study.id)
    saved.update(actionable=["duration"], survival=0.95)
    people = fx.explain_all(saved, keep=True, workers=1).people
    advised = people[people["options"] > 0].head(5)
    answers = [fx.explain(saved, saved.people.loc[[label]]) for label in advised.index]
    assert [each.effort().min() for each in answers] == pytest.approx([*advised["least_effort"]])
    assert any(each.effort().min() > each.plain_effort for each in answers)


def test_the_report_measures_it_on_refits_that_did_not_shape_the_advice():
    saved = bring(survival=0.85, refer=0.5)
    case, people = saved._case, PEOPLE[saved.predict(PEOPLE) == 0]
    (shown,) = recourse_of(case).survival
    answers = [fx.explain(saved, person, distance="weighted") for _, person in people.iterrows()]
    rows = pd.concat([each.rows.head(1) for each in answers])[READ]
    unseen = refits.make_refits(case, refits.UNSEEN)
    assert not {*refits.UNSEEN} & {*refits.AVERAGED, *refits.JUDGES}
    assert f"{len(people)} refused people" in shown.note
    values = {figure.label: figure.value for figure in shown.items}
    share = np.mean([each.predict(rows) == 1 for each in unseen])
    assert values["Advice that survives"] == f"{share:.1%}"
    extra = np.nanmedian([a.effort().min() / a.plain_effort - 1 for a in answers if len(a.rows)])
    assert values["Extra effort"] == f"{extra:.1%}"


def test_a_letter_leads_with_the_way_that_lasts():
    saved = bring(or_better=True)
    saved.update(actionable=ACTIONS[:1])
    answers = ((p, fx.explain(saved, p, survival=0.9)) for _, p in refused(saved).iterrows())
    person, answer = next((p, a) for p, a in answers if (a.effort() > (a.plain_effort or 0)).any())
    way = f"to at least {answer.rows['income'].item()}"
    assert way in fx.letter(saved, person, survival=0.9)
    assert way not in fx.letter(saved, person)


def test_training_rows_are_never_guessed_and_others_stand_in():
    estimator = fitted("booster")
    person = PEOPLE[estimator.predict(PEOPLE[READ]) == 0].iloc[0]
    asked = {"data": fx.load(TRAIN, **ROLES), "actionable": ACTIONS, "survival": 0.9}
    with pytest.raises(Unstated, match="Was it fitted on"):
        fx.explain(estimator, person, **asked)
    with pytest.raises(FairexplainError, match=r"not what it was fitted on.*`others`"):
        fx.explain(estimator, person, training_rows=False, **asked)
    outcomes = np.random.default_rng(0).permutation(TRAIN["repaid"])
    unrelated = asked | {"data": fx.load(TRAIN.assign(repaid=outcomes), **ROLES)}
    with pytest.raises(FairexplainError, match="unlike it"):
        fx.explain(estimator, person, training_rows=True, allow_reversed=True, **unrelated)

    function = fx.wrap(
        lambda rows: estimator.predict_proba(rows[READ])[:, 1], favorable=1, threshold=0.5
    )
    with pytest.raises(FairexplainError, match="does not record how it was fitted"):
        fx.explain(function, person, training_rows=True, **asked)
    others = [fitted("booster", TRAIN.sample(frac=0.9, random_state=k)) for k in range(3)]
    answer = fx.explain(estimator, person, others=others, **asked)
    assert answer.status == "complete" and answer.effort().min() >= answer.plain_effort
    assert "the other models stand for refits" in " ".join(answer.notes)


def test_a_catboost_model_of_the_general_class_is_refitted():
    settings = {"iterations": 5, "depth": 2, "silent": True, "allow_writing_files": False}
    model = pytest.importorskip("catboost").CatBoost(settings).fit(TRAIN[READ], TRAIN["repaid"])
    again = refit(fx.wrap(model), TRAIN[READ], TRAIN["repaid"].to_numpy())
    assert again.predict(PEOPLE[READ]) == pytest.approx(model.predict(PEOPLE[READ]))


def test_a_regression_clears_the_margin_at_both_ends():
    random = np.random.default_rng(0)
    table = TRAIN[READ].assign(income=random.uniform(0, 35, len(TRAIN)).round(2))
    table["pay"] = table["income"] + random.normal(0, 15, len(table))
    model = LinearRegression().fit(table[READ], table["pay"])
    asked = {"data": table, "target": "pay", "desired": (15, 20), "actionable": ["income"]}
    for income in (2, 33):
        person = {"income": income, "savings": 12, "debt": 12}
        answer = fx.explain(model, person, survival=0.95, training_rows=True, **asked)
        assert answer.status == "complete"
        assert 15.05 < model.predict(answer.rows[READ])[0] < 19.95


@pytest.mark.parametrize("share", [0, 1, 85, "most", True])
def test_a_share_lies_between_0_and_1(share):
    with pytest.raises(FairexplainError, match=r"For 85%, give 0\.85"):
        fx.explain(fitted("linear"), PEOPLE.iloc[0], data=TRAIN, survival=share)


def test_the_command_and_the_page_set_it(capsys):
    saved = bring("linear")
    row = str(refused(saved).index[0])
    with pytest.raises(SystemExit, match="0"):
        main(["explain", saved.id, "--row", row, "--survival", "0.9"])
    printed = " ".join("".join(capsys.readouterr()).split())
    assert "with a margin for refits" in printed and "Without the margin" in printed
    page = Page("options", model=saved.id, person=row)
    page.open_settings("Safer advice")
    page.set("number_input", "Advice that survives a refit, in %", 90)
    assert api.open_case(saved.id).settings.survival == 0.9
    assert "Without the margin" in page.text
