"""A study's model is audited from its scores, which must agree with asking it row by row."""

import numpy as np
import pytest

import fairexplain as fx
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.models.encoding import Encoder
from fairexplain.models.scorers import Network
from fairexplain.models.searched import OperatingPoint, SearchedModel

LOANS = fx.load("loans")
ROWS = LOANS.frame.head(120)
SENSITIVE = ["personal_status_sex", "age"]
SWAP = {"housing": ("own", "rent")}


def searched(blend, proxy=None):
    inputs = LOANS.frame.drop(columns=[LOANS.target, *(SENSITIVE if proxy else [])])
    encoder, generator = Encoder.fit(inputs), np.random.default_rng(1)
    hidden = generator.normal(size=(encoder.transform(inputs).shape[1], 8)) / 3
    network = Network((hidden, generator.normal(size=(8, 1))), (np.zeros(8), np.zeros(1)), "tanh")
    variants = Variants.of(LOANS.frame, SENSITIVE, proxy=proxy)
    return SearchedModel(encoder, network, variants, Outcome.of(LOANS), OperatingPoint(0.45, blend))


@pytest.mark.parametrize(
    ("blend", "blended_proxy", "asked", "by_construction"),
    [
        (0.0, None, {"values": {"age": [20, 70]}}, False),
        (0.5, None, {"values": {"age": [20, 70]}}, False),
        (0.5, None, {"sensitive": ["personal_status_sex"]}, False),
        (1.0, None, {"sensitive": ["age"]}, True),
        (1.0, None, {"sensitive": ["housing"]}, False),
        (1.0, None, {"proxy": SWAP}, False),
        (0.5, SWAP, {"proxy": SWAP}, False),
        (1.0, SWAP, {"proxy": {"housing": ("rent", "own")}}, True),
        (1.0, SWAP, {"proxy": {"housing": ("own", "for free")}}, False),
        (0.0, SWAP, {}, True),
    ],
)
def test_the_short_cuts_agree_with_asking_the_model(blend, blended_proxy, asked, by_construction):
    model = searched(blend, blended_proxy)
    asked = {"target": LOANS.target, "favorable": "good", "sensitive": SENSITIVE, **asked}
    audit, opaque = fx.audit(model, ROWS, **asked), fx.audit(model.predict, ROWS, **asked)
    assert audit.people.equals(opaque.people)
    assert audit.attributes["consistency"].equals(opaque.attributes["consistency"])
    wanted = model.classes_.tolist().index(asked["favorable"])
    bins = audit.calibration
    mean_score = np.average(bins["mean_score"], weights=bins["people"])
    assert mean_score == pytest.approx(model.predict_proba(ROWS)[:, wanted].mean())
    assert audit.by_construction == by_construction == (opaque.consistency == 1)


@pytest.mark.parametrize("proxy", [None, SWAP])
def test_an_audit_reproduces_the_scores_that_a_study_lists(proxy, loans_study):
    study = loans_study
    if proxy:
        study = fx.optimize(LOANS, models=["logistic"], trials=1, workers=1, proxy=proxy)
    for listed in study.candidates.drop_duplicates(["model", "blend"]).to_dict("records"):
        model, rows = study.model(listed["candidate"]), study.rows("validation")
        audit = fx.audit(model, rows, sensitive=SENSITIVE[::-1], proxy=proxy)
        found = (
            audit.summary["value"].drop(["selection_rate", "impact_ratio", "ks"]).to_dict()
            | audit.matrix
        )
        assert found == {name: listed[name] for name in found}
        assert audit.by_construction == listed["by_construction"]


def test_one_attribute_alone_is_tried_at_the_values_of_the_study():
    model = searched(0.5)
    alone, both = fx.audit(model, ROWS.head(40), sensitive="age"), fx.audit(model, ROWS.head(40))
    assert alone.attributes.iloc[0].equals(both.attributes.iloc[1])
