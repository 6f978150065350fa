"""The quick checks that a case must pass before any verb computes with it."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import Decided, decide
from fairexplain.case.settings import BY_ATTRIBUTE, RULE
from fairexplain.datasets.arrays import listed
from fairexplain.datasets.frames import column_named
from fairexplain.datasets.schema import is_among
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.fairness.direction import ReversedDirection, rank_test
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model
from fairexplain.models.decision import require_same_scale
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.features import require_actionable

#: People are drawn, this many of each outcome, until the direction is plain. Beside each number
#: is the z from which it is plainly right. The first draw settles nearly every real model.
_DRAWS = ((128, 2.0), (1000, 0.0), (10_000, 0.0))
#: The estimators that were last found to run the right way, each with its rule and outcomes.
_passed: deque[tuple[weakref.ref[Any], Hashable]] = deque(maxlen=16)
_OUTCOMES_COMPARED = 500


def require_applicable(case: Case, names: Collection[str]) -> None:
    """Refuse those of these settings that name something which the case does not have."""
    stated, settings = case.stated, case.settings
    given = set(names) & stated.model_fields_set
    if case.added is not None and given & {"score", "decision"}:
        raise FairexplainError("Give a model or a column of past decisions or scores, not both.")
    if case.added is None:
        _require_file_rule(case, given)
    columns = dict.fromkeys([*listed(case.everyone.columns), *listed(case.whole.frame.columns)])
    for name in sorted(given & {"target", "decision", "score", "weights", "recorded_score"}):
        require_known([getattr(settings, name)], columns, f"{name} column")
    if "sensitive" in given:
        require_known(settings.sensitive, columns, "sensitive column")
    if "legitimate" in given:
        describing = [name for name in columns if name not in settings.sensitive]
        require_known(settings.legitimate, describing, "legitimate column")
    if "identifier" in given and stated.identifier not in (False, str(settings.identifier)):
        require_known([stated.identifier], case.everyone.columns, "identifier column")
    attributes = [*map(str, settings.sensitive)]
    for name in given & {*BY_ATTRIBUTE}:
        require_known(getattr(stated, name), attributes, f"sensitive attribute in `{name}`")
    if "actionable" in given:
        names = [column_named(action.name, case.data.frame) for action in stated.actionable]
        require_actionable(case.data, names)
    if "costs" in given:
        actionable = [str(action.name) for action in settings.actionable]
        require_known(stated.costs, actionable, "actionable variable in `costs`")


def require_forward(case: Case) -> None:
    """Refuse a rule that runs against the outcomes, or whose cut-off is on another scale."""
    finding = case.remembered(("direction", _direction_key(case)), lambda: _reversal(case))
    if finding is not None:
        raise ReversedDirection(finding)


def require_forward_once(case: Case) -> None:
    """As ``require_forward``, unless this estimator has just passed with this rule and outcomes.

    A loop over ``explain`` with ``data`` makes a new case for every person, and the test would
    take longer than their answer.
    """
    frame, target = case.whole.frame, case.settings.target
    outcomes = tuple(frame[target].iloc[:_OUTCOMES_COMPARED].tolist()) if target in frame else ()
    estimator = getattr(case.added, "estimator", case.added)
    key = _direction_key(case), frame.shape, outcomes
    if not any(known() is estimator and passed == key for known, passed in list(_passed)):
        require_forward(case)
        with suppress(TypeError):  # not everything can be held weakly
            _passed.append((weakref.ref(estimator), key))


def warnings_of(case: Case) -> tuple[str, ...]:
    """All that belongs beside any figure about a brought model, and a candidate's cautions."""
    if case.search is not None or case.model is None:
        return case.cautions
    model, rows = case.model, (case.holdout or case.dataset).frame
    warnings = [*case.remembered("cautions", lambda: _cautions(model, rows)), *case.dropped_rows]
    if used := case.model.trained_with:
        warnings.append(f"It is tilted: its training used {listing(used)}, which it does not read.")
    return tuple(warnings)


def _direction_key(case: Case) -> str:
    names = (*RULE, "score", "decision", "target", "favorable", "allow_reversed", "rows")
    return repr([getattr(case.settings, name) for name in names])


def _cautions(model: Model, rows: pd.DataFrame) -> Sequence[str]:
    try:
        return model.cautions_for(rows)
    except FairexplainError:  # rows that lack its columns are refused where it is asked
        return model.cautions


def _require_file_rule(case: Case, given: set[str]) -> None:
    settings = case.settings
    if "score_of" in given or settings.threshold == "own":
        raise FairexplainError("A file has no classes and no rule of its own. Give a cut-off.")
    if given & {"threshold", "favorable_side"} and settings.score is None:
        raise FairexplainError(
            "Past decisions have no probability to put a threshold on. Name a column of scores."
        )


def _reversal(case: Case) -> str | None:
    """Why the direction is taken to be reversed, or ``None`` if it is not."""
    settings, model = case.settings, case.model
    rule = None if model is None else model.rule
    if rule is not None and not 0 <= rule.threshold <= 1:
        decided = _decided(case, case.people.iloc[:: len(case.people) // _DRAWS[0][0] + 1])
        if decided is not None and decided.scores is not None:
            require_same_scale(rule, decided.scores.values)
    if settings.allow_reversed or _was_fitted_to_outcome(case):
        return None
    for rows in _rows_with_outcomes(case):
        sample = _telling_sample(case, rows)
        if sample is None:
            continue
        if finding := case.direction.reversal(sample):
            return finding
        if rank_test(sample)[1] > _DRAWS[0][1]:
            break
    return None


def _rows_with_outcomes(case: Case) -> Iterator[pd.DataFrame]:
    """The people and then the data, since a batch may have too few outcomes to tell."""
    target = case.true_outcome
    if target is None or case.settings.favorable is None:
        return
    if target in case.people:
        yield case.people
    if case.whole.frame is not case.people and target in case.whole.frame:
        yield case.whole.frame


def _telling_sample(case: Case, rows: pd.DataFrame) -> Sample | None:
    """As few of these rows, with their scores, as make the direction plain. Both outcomes occur."""
    outcomes, random = rows[case.settings.target], np.random.default_rng(0)
    is_good = is_among(outcomes, case.settings.favorable)
    is_bad = ~is_good & outcomes.notna().to_numpy()
    good, bad = (random.permutation(np.flatnonzero(each)) for each in (is_good, is_bad))
    if not (len(good) and len(bad)):
        return None
    for size, plainly_right in _DRAWS:
        decided = _decided(case, rows.iloc[np.sort([*good[:size], *bad[:size]])])
        if decided is None:
            return None
        if size >= max(len(good), len(bad)) or rank_test(decided.scored)[1] > plainly_right:
            break
    assert decided is not None
    return decided.scored


def _was_fitted_to_outcome(case: Case) -> bool:
    """Whether a search of this package fitted it, so that its direction is right by design."""
    model, settings = case.model, case.settings
    if not isinstance(model, SearchedModel):
        return False
    return (model.outcome.target, model.outcome.labels) == (settings.target, settings.favorable)


def _decided(case: Case, rows: pd.DataFrame) -> Decided | None:
    """A model that fails on these rows says so where its answers are needed, and not here."""
    inputs = rows.columns.drop(case.settings.target, errors="ignore")
    for tried in (rows, rows.dropna(subset=inputs)):
        with suppress(FairexplainError):
            decided = decide(case, tried)
            _ = decided.scores
            return decided
    return None
