"""A search that is confined to the stated directions."""

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.present.terminal import as_text
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator
from fairexplain.search.alternatives.levers import PLAIN
from tests.alternatives.planted import READ, ROLES, borrowers, champion
from tests.alternatives.test_levers import PARAMS

HOMES = ["rent", "own", "estate"]


def test_only_a_candidate_that_is_proved_to_keep_them_is_recommended(monkeypatch):
    rows = borrowers(4000)
    rows["home"] = pd.Categorical(np.random.default_rng(0).choice(HOMES, len(rows)))
    saved = fx.open_model(fx.add_model(champion(rows, READ), rows, sensitive="sex", **ROLES))
    with pytest.raises(fx.FairexplainError, match="No column has a direction"):
        fx.alternatives(saved, monotone=True)
    saved.update(
        actionable=[
            fx.Action("income", direction="up"),
            fx.Action(READ[1], direction="down"),
            fx.Action("home", direction="up", order=HOMES),
        ]
    )
    search = {"columns": [*READ, "home"], "trials": 2, "tolerance": 0.05, "workers": 1}
    study = fx.alternatives(saved, monotone=True, **search)
    best = study.recommend()
    assert "proved to keep every stated direction" in study.finding().words

    model, people = study.model(best), rows[:300]
    for name, values in (("income", range(10, 90)), (READ[1], range(22, -2, -1)), ("home", HOMES)):
        changed = pd.concat([people.assign(**{name: value}) for value in values]).astype(
            rows.dtypes
        )
        repays = model.predict_proba(changed)[:, 0].reshape(len(values), -1)
        assert (np.diff(repays, axis=0) >= -1e-12).all()
    study.choose()
    assert "never hurt: higher income" in " ".join(as_text(study.sections()[-1].blocks()).split())

    # The same trial with no constraint is caught by the proof.
    free = AlternativesEvaluator(
        study.data, study.spec.changed(monotone={}), study._evaluator.split
    )
    candidates, boosters = free.evaluate(PLAIN, PARAMS)
    assert not study._evaluator.keeps_directions(free.model(boosters, candidates[0].rule))

    monkeypatch.setattr(AlternativesEvaluator, "keeps_directions", lambda *_: False)
    unproved = fx.open_study(study.id)
    assert (unproved.finding().status, unproved.recommend()) == ("inconclusive", None)
    assert not unproved.candidates["knee"].any()
