"""The paper's experiments, as presets."""

import sys

import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.api.studies import presets
from fairexplain.api.studies.starting import split_for
from fairexplain.present.terminal import as_text
from fairexplain.search.kinds import evaluator_for
from fairexplain.search.presets import PRESETS
from tests.dashboard.pages import Page


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_suits_its_data_and_is_at_full_size(name, monkeypatch):
    monkeypatch.setattr(presets, "start", lambda data, spec, *_, **__: (data, spec))
    data, spec = api.run_preset(name)
    evaluator = evaluator_for(data, spec, split_for(data, spec))
    assert spec.trials_by_model == {m: each.trials for m, each in PRESETS[name].budgets.items()}
    assert set(evaluator.variants.columns) == set(spec.proxy or spec.sensitive)


def test_without_torch_sensei_is_refused_by_its_extra_and_not_offered(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(fx.FairexplainError, match="Install the sensei extra"):
        fx.optimize(fx.load("loans"), models=["logistic", "sensei"], trials=1)
    assert fx.list_studies() == []
    page = Page("search", dataset="loans")
    assert "SenSeI" not in page.widget("multiselect", "Models").options
    assert 'without its "sensei" extra' in page.text


def test_the_published_point_is_on_the_front_and_beside_ours():
    study = api.run_preset("table-7-german", models=["random_forest"], trials=2, workers=1)
    (published,) = (trace for trace in study.plot().data if "published" in trace.name)
    assert (published.x, published.hovertemplate) == ((0.6571,), "65.71% and 99.17%")
    assert "65.71% / 99.17%" in as_text(study.sections()[1].blocks())
