"""Like things are told apart in words, and a starved model is named."""

import pandas as pd

import fairexplain as fx
from fairexplain import api
from fairexplain.present.names import abbreviate, disambiguate
from fairexplain.present.study import few_trials
from tests.dashboard.pages import Page


def test_a_label_takes_only_the_traits_that_tell_it_from_its_namesakes():
    names = {"d": "loans", "c": "loans", "b": "loans", "a": "heart"}
    traits = {
        "d": ["forest", "seed 1"],
        "c": ["forest", "seed 1"],
        "b": ["forest", "seed 2"],
        "a": ["linear", "seed 3"],
    }
    assert disambiguate(names, traits) == {
        "d": "loans, seed 1, number 2",
        "c": "loans, seed 1, number 1",
        "b": "loans, seed 2",
        "a": "heart",
    }


def test_two_like_searches_are_told_apart_by_what_differs():
    for seed in (1, 2):
        fx.optimize(fx.load("heart"), models=["logistic"], trials=1, seed=seed, workers=1)
    assert list(api.study_labels().values()) == ["heart by Sex, seed 2", "heart by Sex, seed 1"]


def test_a_model_that_a_time_budget_starved_is_named(loans_study):
    spec = loans_study.spec.changed(models=("logistic", "sensei"), seconds=60)
    candidates = pd.DataFrame({"trial": range(363), "model": ["sensei"] + 362 * ["logistic"]})
    (warning,) = few_trials(candidates, spec)
    assert warning.startswith("Too few fits to judge by: SenSeI (1).")
    assert few_trials(candidates, spec.changed(seconds=None)) == []


def test_long_labels_that_begin_alike_keep_every_word_at_which_they_part():
    start = "loans by sex and marital status and age,"
    ends = [f"{space} space, with no blends, seed {n}" for space in ("wide", "paper") for n in "12"]
    labels = {end: f"{start} {end}" for end in ends} | {"short": "heart by Sex"}
    assert list(abbreviate(labels).values()) == [
        "loans … age, wide … seed 1",
        "loans … age, wide … seed 2",
        "loans … age, paper … seed 1",
        "loans … age, paper … seed 2",
        "heart by Sex",
    ]


def test_a_study_is_named_and_described_by_its_columns_labels(loans_study):
    assert loans_study.name == "loans by sex and marital status and age"
    page = Page("tradeoffs", study=loans_study.id)
    assert "nothing but sex and marital status and age changes" in page.text
    assert "personal_status_sex" not in page.text
