"""Made-up applicants whose outcome depends on sex, with gaps and awkward types."""

import numpy as np
import pandas as pd

import fairexplain as fx
from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.splits import make_split
from fairexplain.models.families.family import Range
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.spec import Spec


def applicants(size=400, seed=0):
    generator = np.random.default_rng(seed)
    sex = generator.choice(["f", "m"], size)
    income = generator.normal(size=size).round(2)
    married = generator.random(size) < 0.6
    frame = pd.DataFrame(
        {
            "sex": pd.Series(sex).mask(generator.random(size) < 0.05),
            "age": generator.integers(18, 80, size),
            "income": pd.Series(income).mask(generator.random(size) < 0.05),
            "role": np.where(married, np.where(sex == "m", "husband", "wife"), "single"),
            "grade": pd.Categorical(generator.integers(1, 4, size), ordered=True),
            "owner": generator.random(size) < 0.5,
            "result": np.where(
                2 * income + 1.5 * (sex == "m") + generator.normal(size=size) > 1, "approved", "no"
            ),
        }
    )
    return fx.load(frame, target="result", favorable="approved")


def evaluator_of(data, **fields):
    spec = Spec.checked(**{"sensitive": ["sex"], "models": ["logistic"], **fields})
    split = make_split(data.frame, Outcome.of(data).truth(data.frame), seed=0, folds=spec.folds)
    return Evaluator(data, spec, split)


def defaults(evaluator, model):
    space = evaluator.spec.space_of(model)
    return {k: p.default if isinstance(p, Range) else p.options[0] for k, p in space.items()}
