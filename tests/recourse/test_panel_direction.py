import numpy as np
import pandas as pd

import fairexplain as fx

PAY = np.arange(100)
DATA = fx.load(pd.DataFrame({"pay": PAY, "repaid": (PAY >= 30) * 1}), target="repaid", favorable=1)
MODELS = {
    "default": fx.wrap(lambda rows: (rows["pay"] < 30) * 1, favorable=0),
    "repayment": lambda rows: (rows["pay"] >= 30) * 1,
    "words": fx.wrap(lambda rows: np.where(rows["pay"] < 30, "no", "yes"), favorable="yes"),
}


def test_a_panel_reads_each_model_in_its_own_direction():
    panel = fx.make_panel(DATA, MODELS)
    assert (panel.scores == 1).all(axis=None)
    assert (panel.disagreement == 0).all(axis=None)
    assert panel.confusions["default"].to_numpy().tolist() == [[30, 0], [0, 70]]
    found = fx.explain_panel(panel, DATA.frame.iloc[[25]], actionable=["pay"])
    assert not found.set_aside
    assert found.joint.rows["pay"].tolist() == [30]
