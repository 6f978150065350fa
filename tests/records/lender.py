"""A small scorecard with its data and a holdout."""

from sklearn.linear_model import LogisticRegression

import fairexplain as fx

ROWS = fx.load("loans").frame[["duration", "amount", "age", "housing", "credit_risk"]]
READ, TRAIN, HELD = ["duration", "amount"], ROWS[:700], ROWS[700:760]
MODEL = LogisticRegression().fit(TRAIN[READ], TRAIN["credit_risk"])
DATA = fx.load(TRAIN, target="credit_risk", favorable="good", sensitive=["age"], actionable=READ)
UP = fx.Action("duration", direction="up")


def cut(threshold):
    return fx.wrap(MODEL, favorable="good", threshold=threshold)


PERSON = HELD[cut(0.7).predict(HELD) == "bad"].iloc[0]
