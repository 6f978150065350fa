"""Who is locked out under a fit's candidates, against brute force and against ``explain``."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets.splits import Split
from fairexplain.models.families import FAMILIES
from fairexplain.models.searched import OperatingPoint
from fairexplain.recourse import reach
from fairexplain.recourse.request import Request
from fairexplain.search.lockout import LockoutSurvey, Standings, settle_candidates
from fairexplain.search.ranking import candidate_table, rank, suggest_floors
from fairexplain.search.scoring import SCORES
from fairexplain.search.spec import Spec
from tests.search.borrowers import ACTIONS, borrowers, every_change, locked_out_by_brute_force
from tests.search.people import defaults, evaluator_of

RULES = [OperatingPoint(cut, blend) for cut in (0.35, 0.5, 0.7) for blend in (0, 0.5, 1)]
SMALL = {"n_estimators": 8, "max_iter": 20, "epochs": 2}


def fitted(family, request=None, params=None, **fields):
    request = request or Request(ACTIONS)
    evaluator = evaluator_of(borrowers(), recourse=request, floors=(0, 0, 0), **fields)
    usual = {k: SMALL.get(k, value) for k, value in defaults(evaluator, family).items()}
    return evaluator, *evaluator.evaluate(family, usual | (params or {}))


def settled(evaluator, scorer, rules):
    everyone = evaluator.lockout.reaches[0]
    return everyone.people, settle_candidates(everyone, evaluator.model(scorer, rules[0]), rules)


@pytest.mark.parametrize("family", [n for n, each in FAMILIES.items() if each.is_installed])
def test_every_family_threshold_and_blend_agrees_with_brute_force(family):
    evaluator, candidates, scorer = fitted(family)
    # One threshold is someone's own score, so that ties are tried too.
    scores = np.sort(evaluator.model(scorer, OperatingPoint()).scores(evaluator.data.frame))
    rules = [OperatingPoint(cut, blend) for cut in (scores[300], 0.7) for blend in (0, 0.5, 1)]
    people, standings = settled(evaluator, scorer, rules)
    changes, counts = every_change(people), set()
    for rule in rules:
        expected = locked_out_by_brute_force(evaluator.model(scorer, rule), people, changes)
        assert standings[rule].locked_out.tolist() == expected.tolist()
        assert standings[rule].unsettled.sum() <= 1
        counts.add(expected.sum())
    assert len(counts) > 1
    for each in candidates:
        expected = locked_out_by_brute_force(evaluator.model(scorer, each.rule), people, changes)
        assert each.scores["locked_out"] == pytest.approx(expected.groupby(people.sex).mean().max())


@pytest.mark.parametrize(
    ("family", "limits"),
    [
        ("gradient_boosting", {"or_better": True}),
        ("random_forest", {"or_better": True, "max_changes": 1}),
        ("gradient_boosting", {"rules": (fx.AtMost("savings", "debt", plus=2),)}),
        ("logistic", {"max_changes": 1}),
        ("logistic", {"or_better": True}),
    ],
)
def test_further_limits_mean_what_they_do_to_explain(family, limits):
    evaluator, _, scorer = fitted(family, Request(ACTIONS, **limits))
    people, standings = settled(evaluator, scorer, RULES)
    rule = OperatingPoint(0.5, 0.5)
    model, own = evaluator.model(scorer, rule), standings[rule]
    # Those near the edge are the ones whom a limit can lock out.
    nearest = np.argsort(-np.where(own.refused, model.scores(people), -1))[:40:2]
    asked = {"data": evaluator.data, "actionable": ACTIONS, **limits}
    statuses = [fx.explain(model, people.iloc[k], **asked).status for k in nearest]
    assert own.proved[nearest].tolist() == [status == "impossible" for status in statuses]
    assert 0 < own.proved[nearest].sum() < len(nearest) and not own.unsettled.any()


def test_a_network_that_the_kernel_cannot_bound_is_settled_on_a_small_grid():
    evaluator, _, scorer = fitted("mlp", params={"activation": "tanh"})
    people, standings = settled(evaluator, scorer, RULES)
    changes = every_change(people)
    for rule in RULES[::4]:
        expected = locked_out_by_brute_force(evaluator.model(scorer, rule), people, changes)
        assert standings[rule].proved.tolist() == expected.tolist() and expected.any()


def test_someone_whom_the_budget_does_not_settle_counts_as_locked_out(monkeypatch):
    _, exact, _ = fitted("gradient_boosting")
    monkeypatch.setattr(reach, "WORK_A_PERSON", 0)
    evaluator, cut_short, scorer = fitted("gradient_boosting")
    for known, guessed in zip(exact, cut_short, strict=True):
        assert guessed.scores["locked_out"] >= known.scores["locked_out"]
        assert guessed.scores["unsettled"] > known.scores["unsettled"] == 0
    people, standings = settled(evaluator, scorer, RULES)
    truth = locked_out_by_brute_force(evaluator.model(scorer, RULES[0]), people)
    own = standings[RULES[0]]
    assert (own.proved <= truth).all() and (truth <= own.locked_out).all()


def test_with_folds_each_person_is_settled_by_the_fit_that_did_not_see_them():
    evaluator, candidates, _ = fitted("logistic", folds=3)
    frame, rule, parts = evaluator.data.frame, candidates[1].rule, []
    for number, fold in enumerate(evaluator.folds):
        model = evaluator.model(
            FAMILIES["logistic"].fit(fold.training, defaults(evaluator, "logistic"), 42), rule
        )
        model.encoder = fold.encoder
        parts.append(
            locked_out_by_brute_force(model, frame.iloc[evaluator.split.scored_in(number)])
        )
    expected = pd.concat(parts).groupby(frame.sex).mean().max()
    assert candidates[1].scores["locked_out"] == pytest.approx(expected)


def test_a_booster_keeps_the_stated_directions_only_if_its_trial_says_so():
    people = borrowers(60, seed=1).frame
    falls = {}
    for choice in ("none", "stated"):
        stated = {"directions": {"savings": "up", "debt": "down"}}
        evaluator, _, scorer = fitted("gradient_boosting", params={"monotone": choice}, **stated)
        model = evaluator.model(scorer, OperatingPoint())
        falls[choice] = [
            np.diff([model.scores(people.assign(**{name: k})) for k in path], axis=0).min()
            for name, path in (("savings", range(8)), ("debt", range(5, -1, -1)))
        ]
    assert min(falls["stated"]) >= 0 > min(falls["none"])


def survey_of(labels, seed=0):
    spec = SimpleNamespace(recourse=Request(ACTIONS), seed=seed)
    split = Split(part=np.ones(len(labels), np.int8), fold=np.zeros(len(labels), np.int8))
    return LockoutSurvey.draw(borrowers(20), spec, split, "validation", labels.take)


def groups_of(**sizes):
    return pd.DataFrame({"group": np.repeat(list(sizes), list(sizes.values()))})


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ({"a": 200, "b": 30}, [30, 200]),
        ({"a": 200, "b": 40, "c": 20, "d": 15}, [35, 40, 200]),
        ({"a": 200, "b": 40, "c": 3}, [43, 200]),
    ],
)
def test_groups_under_thirty_are_pooled(sizes, expected):
    survey = survey_of(groups_of(**sizes))
    assert sorted(survey.groups["group"].value_counts()) == expected
    assert (survey.weights == 1).all()


def test_a_sample_is_fixed_gives_small_groups_their_places_and_stands_for_all():
    labels = groups_of(large=4000, middle=900, small=100)
    labels["sex"] = np.resize(["f", "m"], len(labels))
    is_stuck = ((labels["group"] == "small") | (np.arange(len(labels)) % 10 == 0)).to_numpy()
    first, shares = survey_of(labels), []
    assert len(first.rows) == 500 and np.array_equal(first.rows, survey_of(labels).rows)
    assert first.groups["group"].value_counts().min() >= 100
    for seed in range(20):
        survey = survey_of(labels, seed)
        stuck = is_stuck[survey.rows]
        table = survey.tabulate(Standings(stuck, stuck, stuck & False)).set_index("group")
        shares.append(table["locked_out"])
    truth = pd.Series(is_stuck).groupby(labels["sex"]).mean()
    assert pd.DataFrame(shares).mean()[truth.index].tolist() == pytest.approx(truth, abs=0.02)


def test_a_sample_grows_rather_than_lose_one_of_many_groups():
    survey = survey_of(groups_of(**{f"g{k}": 200 for k in range(25)}))
    assert survey.groups["group"].value_counts().tolist() == [30] * 25
    assert survey.weights.sum() == pytest.approx(5000, rel=0.1)


def ranked(points, floors=(0.5, 0.5, 0)):
    spec = Spec(sensitive=["sex"], models=["logistic"], recourse=Request(ACTIONS), floors=floors)
    usual = dict.fromkeys([*SCORES, *spec.own_scores, "trial", "threshold", "blend", "trivial"], 0)
    usual |= {"model": "logistic", "standard_error": 0.01, "fairness_error": 0.005}
    names = ("balanced_accuracy", "consistency", "locked_out")
    rows = [
        usual | dict(zip(names, point, strict=True), candidate=k) for k, point in enumerate(points)
    ]
    return rank(candidate_table(rows, spec), spec), spec


def test_the_knee_locks_out_the_fewest_within_a_standard_error_of_the_plain_one():
    plain, within, beaten = (0.8, 0.99, 0.4), (0.791, 0.986, 0.2), (0.79, 0.986, 0.3)
    less_accurate, less_fair = (0.788, 0.99, 0.1), (0.8, 0.984, 0.1)
    points = [plain, within, beaten, less_accurate, less_fair]
    table, _ = ranked(points)
    assert table["plain_knee"].tolist() == [True, False, False, False, False]
    assert table["knee"].tolist() == [False, True, False, False, False]
    assert table["on_front"].tolist() == [True, True, False, True, True]
    table, _ = ranked(points, floors=(0.5, 0.5, 0.85))
    assert table["excluded"].tolist() == [True, True, True, False, False]
    assert suggest_floors(*ranked(points, floors=(0.5, 0.5, 0.95))) == (0.5, 0.5, 0.9)


@pytest.mark.parametrize("objective", ["consistency", "demographic_parity"])
def test_the_second_objectives_error_is_that_of_a_mean_or_of_two_shares(objective):
    evaluator, (unblended, *_), scorer = fitted("logistic", objective=objective)
    people, model = evaluator.lockout.reaches[0].people, evaluator.model(scorer, unblended.rule)
    approved = pd.Series(model.predict(people), people.index)
    if objective == "consistency":
        swapped = people.assign(sex=people["sex"].map({"f": "m", "m": "f"}))
        expected = (approved == model.predict(swapped)).sem(ddof=0)
    else:
        expected = np.hypot(*approved.groupby(people["sex"]).sem(ddof=0))
    assert unblended.scores["fairness_error"] == pytest.approx(expected)
