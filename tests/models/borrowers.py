"""Made-up borrowers, with a column of each kind that a model can be fitted on."""

import numpy as np
import pandas as pd

_random, _COUNT = np.random.default_rng(0), 300
ROWS = pd.DataFrame(
    {
        "net income": _random.integers(10, 100, _COUNT),
        "cards": _random.integers(0, 3, _COUNT),
        "grade": _random.choice([10, 20, 30], _COUNT),
        "postcode": _random.choice([1067, 4109, 80331], _COUNT),
        "home": _random.choice(["own", "rent", "free"], _COUNT),
        "phone": _random.random(_COUNT) < 0.5,
        "sex": _random.choice(["f", "m"], _COUNT),
    }
)
_SCORE = (
    ROWS["net income"] / 20
    + ROWS["cards"]
    + 2 * (ROWS["grade"] == 20)
    + 2 * (ROWS["postcode"] == 1067)
    + 2 * (ROWS["home"] == "own")
    + ROWS["phone"]
    + (ROWS["sex"] == "m")
    + _random.normal(size=_COUNT)
)
DEFAULT = (_SCORE < 6).astype(int).rename("default")
