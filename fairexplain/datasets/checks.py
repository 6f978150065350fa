"""Data checks: identifiers, leakage, small groups and the like. They report, and change nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.dates import looks_like_date
from fairexplain.datasets.frames import frame_of, from_frame
from fairexplain.datasets.groups import SMALL_GROUP, group_labels
from fairexplain.datasets.schema import is_among, kind_of
from fairexplain.datasets.table import counted
from fairexplain.errors import listing

#: A column that alone predicts the target this well, in balanced accuracy, gives it away.
LEAK = 0.97
#: Fewer rows than this cannot tell an identifier or a leak from chance.
_LEAST_ROWS = 20
_SAMPLE = 20_000
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key)$|^index$|^unnamed: \d+$)|[a-z](Id|ID)$")


@dataclass(frozen=True)
class Flag:
    """One finding about one column."""

    column: str
    #: A few words, such as "identifier" or "gives the target away".
    problem: str
    #: What was seen, and what to do about it.
    advice: str
    #: Whether a model has nothing to learn from the column, so that dropping it is the remedy.
    useless: bool = False

    def __str__(self) -> str:
        return f"{self.column!r}: {self.problem}. {self.advice}"


def check_data(data: Dataset | pd.DataFrame) -> list[Flag]:
    """List the columns that deserve a second look, each with its problem and a remedy.

    It finds identifiers, free text, dates, constants, a column that gives the target away, missing
    or rare outcomes, and small groups. It changes nothing.
    """
    data = data.collapsed if isinstance(data, Dataset) else from_frame(frame_of(data))
    frame = data.frame
    flags = [_column_flag(frame[name]) for name in data.features]
    found = [flag for flag in flags if flag is not None]
    return [*found, *_target_flags(data), *_small_groups(data)]


def _column_flag(column: pd.Series) -> Flag | None:
    name, known = column.name, column.dropna()
    if known.empty:
        return Flag(name, "empty", "It has no values. Drop it.", useless=True)
    distinct = known.nunique()
    if distinct == 1 and len(known) == len(column):
        return Flag(name, "constant", "Every row has the same value. Drop it.", useless=True)
    is_numeric = kind_of(column) == "numeric"
    texts = [] if is_numeric else [str(value) for value in known.iloc[:: len(known) // 200 + 1]]
    if texts and np.mean([looks_like_date(text) for text in texts]) > 0.9:
        advice = "Each date would be a category. Name it as the date, or drop it."
        return Flag(name, "dates", advice)
    share = distinct / len(known) if len(known) >= _LEAST_ROWS else 0
    if share > 0.5 and texts and np.mean([len(text.split()) for text in texts]) > 3:
        advice = "Nearly every row has its own wording, which these models cannot read. Drop it."
        return Flag(name, "free text", advice, useless=True)
    is_named_so = bool(_ID_NAME.search(name))
    is_counter = is_numeric and share == 1 and known.max() - known.min() == len(known) - 1
    if is_counter or (share > 0.9 and not is_numeric) or (is_named_so and distinct == len(known)):
        advice = (
            "It tells rows apart and describes nobody, so a model can only memorize it. Name it "
            "as the identifier, or drop it."
        )
        return Flag(name, "identifier", advice, useless=True)
    if is_named_so and distinct > _LEAST_ROWS:
        advice = "Its values repeat. Drop it, or keep each one's rows together in a split by group."
        return Flag(name, "identifier", advice)
    if not is_numeric and distinct > 100:
        advice = f"It has {distinct:,}, and a search tells apart only the most common. Group them."
        return Flag(name, "many categories", advice)
    infinite = int(known.isin([np.inf, -np.inf]).sum()) if is_numeric else 0
    if infinite:
        rows = counted(infinite, "row")
        advice = f"A search treats them as missing ({rows}). Check their source."
        return Flag(name, "infinite values", advice)
    return None


def _target_flags(data: Dataset) -> Iterator[Flag]:
    if data.target is None:
        return
    target = data.frame[data.target]
    if missing := int(target.isna().sum()):
        advice = (
            f"It is unknown in {counted(missing, 'row')}, which stay in all but fits and errors."
        )
        yield Flag(data.target, "missing outcomes", advice)
    if target.nunique() < 2:
        yield Flag(
            data.target, "one class", "There is no decision to learn. Choose another target."
        )
        return
    if data.favorable is None and target.nunique() > 2:
        return
    known = data.frame[target.notna()]
    favorable = known[data.target].iloc[0] if data.favorable is None else data.favorable
    truth = is_among(known[data.target], favorable)
    rarer = int(min(truth.sum(), (~truth).sum()))
    if rarer < SMALL_GROUP:
        advice = f"Only {counted(rarer, 'row')} with the rarer outcome: scores will be noisy."
        yield Flag(data.target, "rare outcome", advice)
    rows = known.sample(min(len(known), _SAMPLE), random_state=0)
    for name in data.features:
        score = _alone(rows[name], is_among(rows[data.target], favorable))
        if score >= LEAK:
            yield Flag(
                name,
                "gives the target away",
                f"Alone it predicts {data.target!r} with {score:.1%} balanced accuracy. "
                "Drop it if it is known only after the decision.",
            )


def _alone(values: pd.Series, truth: np.ndarray) -> float:
    """The balanced accuracy of one column, learned on half of the rows and scored on the rest."""
    from sklearn.tree import DecisionTreeClassifier

    learned = np.arange(len(truth)) % 2 == 0
    if len(truth) < _LEAST_ROWS or any(len(set(truth[half])) < 2 for half in (learned, ~learned)):
        return 0.0
    if kind_of(values) == "numeric":
        x = values.rank(method="dense").fillna(-len(values)).to_numpy(float)
    else:
        codes = pd.Series(pd.factorize(values)[0])
        rates = pd.Series(truth[learned]).groupby(codes[learned].to_numpy()).mean()
        x = codes.map(rates).fillna(truth.mean()).to_numpy()
    tree = DecisionTreeClassifier(max_depth=3, class_weight="balanced", random_state=0)
    guess = tree.fit(x[learned, None], truth[learned]).predict(x[~learned, None])
    held_out = truth[~learned]
    return float(guess[held_out].mean() + (~guess[~held_out]).mean()) / 2


def _small_groups(data: Dataset) -> Iterator[Flag]:
    for name, labels in group_labels(data.frame, data.codebook.known(data.sensitive)).items():
        sizes = labels.value_counts()
        small = sizes[sizes < SMALL_GROUP]
        if len(small):
            yield Flag(
                name,
                "groups too small to judge",
                f"Fewer than {SMALL_GROUP} people are in {listing(small.index, 5)}. "
                "Merge groups, or read their rates with care.",
            )
