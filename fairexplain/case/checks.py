"""The quick checks that a case must pass before any verb computes with it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import Decided, decide
from fairexplain.case.knockouts import require_usable_knockouts
from fairexplain.case.matching import require_own_model
from fairexplain.case.settings import ASKING, BY_ATTRIBUTE, OF_A_BROUGHT_MODEL, RESULT_COLUMNS, RULE
from fairexplain.datasets.arrays import arrays_of, listed
from fairexplain.datasets.codebook import PLACEHOLDER
from fairexplain.datasets.frames import column_named
from fairexplain.datasets.schema import is_among
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.fairness.direction import ReversedDirection, rank_test
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model, spelled
from fairexplain.models.decision import DecisionRule, require_same_scale
from fairexplain.models.recent import RecentResults
from fairexplain.models.searched import SearchedModel
from fairexplain.present.letter import require_template
from fairexplain.recourse.features import require_actionable
from fairexplain.verification.domain import require_directions

#: People are drawn, this many of each outcome, until the direction is plain. Beside each number
#: is the z from which it is plainly right. The first draw settles nearly every real model.
_DRAWS = ((128, 2.0), (1000, 0.0), (10_000, 0.0))
_reliable: RecentResults[None] = RecentResults(16)
_ROWS_COMPARED = 16


def require_applicable(case: Case, names: Collection[str]) -> None:
    """Refuse those of these settings that name something which the case does not have."""
    stated, settings = case.stated, case.settings
    given = set(names) & stated.model_fields_set
    if case.added is not None and given & {"score", "decision"}:
        raise FairexplainError("Give a model or a column of past decisions or scores, not both.")
    if case.added is None:
        _require_file_rule(case, given)
    if "recorded_score" in given:
        _require_recorded_scores(case)
    columns = dict.fromkeys([*listed(case.everyone.columns), *listed(case.whole.frame.columns)])
    for name in sorted(given & {"target", "decision", "score", "weights"}):
        require_known([getattr(settings, name)], columns, f"{name} column")
    if "date" in given and settings.date is not None:
        _require_date(case, columns)
    if "period" in given and settings.date not in case.everyone:
        raise FairexplainError("A period needs dates. Name the column that holds them as the date.")
    if "sensitive" in given:
        require_known(settings.sensitive, [*columns, *settings.estimated], "sensitive column")
    if "legitimate" in given:
        describing = [name for name in columns if name not in settings.sensitive]
        require_known(settings.legitimate, describing, "legitimate column")
    if "monotone" in given:
        require_directions(case.data, settings.monotone, case.orders)
    if "identifier" in given and stated.identifier not in (False, str(settings.identifier)):
        require_known([stated.identifier], case.everyone.columns, "identifier column")
    attributes = [*map(str, settings.sensitive)]
    for name in given & {*BY_ATTRIBUTE}:
        require_known(getattr(stated, name), attributes, f"sensitive attribute in `{name}`")
    if "actionable" in given:
        names = [column_named(action.name, case.data.frame) for action in stated.actionable]
        require_actionable(case.data, names)
    if given & {"template", "reasons"}:
        require_wording(case)
    if "costs" in given:
        actionable = [str(action.name) for action in settings.actionable]
        require_known(stated.costs, actionable, "actionable variable in `costs`")


def require_forward(case: Case) -> None:
    """Refuse a rule that runs against the outcomes, or whose cut-off is on another scale."""
    finding = case.remembered(("direction", _direction_key(case)), lambda: _reversal(case))
    if finding is not None:
        raise ReversedDirection(finding)


def require_reliable(case: Case) -> None:
    """Refuse a model that may not be its owner's, whose knock-outs miss, or that is reversed."""
    require_usable_knockouts(case)
    require_own_model(case)
    settings = case.settings
    # Where the model names no favorable decision, `desired` alone sets the aim.
    if settings.desired is None or settings.favorable_decision is not None:
        require_forward(case)


def require_reliable_once(case: Case, data: Any) -> None:
    """As ``require_reliable``, unless this estimator has just passed on this very ``data``.

    A loop over ``explain`` with ``data`` makes a new case for every person, and the checks would
    take longer than their answer. Some rows are compared, in case the table was edited in place.
    """
    frame, stride = case.whole.frame, len(case.whole.frame) // _ROWS_COMPARED + 1
    cells = {name: repr(values[::stride].tolist()) for name, values in arrays_of(frame).items()}
    key = _direction_key(case), repr(getattr(case.model, "arguments", None)), frame.shape, cells
    subjects = [getattr(each, "estimator", each) for each in (case.added, *case.partners, data)]
    _reliable.get(subjects, key, lambda: require_reliable(case))


def warnings_of(case: Case) -> tuple[str, ...]:
    """All that belongs beside any figure about a brought model, and a candidate's cautions."""
    if case.search is not None or case.model is None:
        return case.cautions
    model, rows = case.model, case.whole.sets.expanded(case.people)
    warnings = [*case.remembered("cautions", lambda: _cautions(model, rows)), *case.dropped_rows]
    if used := case.model.trained_with:
        warnings.append(f"It is tilted: its training used {listing(used)}, which it does not read.")
    return tuple(warnings)


def _direction_key(case: Case) -> str:
    names = (
        *RULE,
        "score",
        "decision",
        "target",
        "favorable",
        "allow_reversed",
        "rows",
        "knockouts",
    )
    return repr([getattr(case.settings, name) for name in (*names, *ASKING, "desired")])


def _cautions(model: Model, rows: pd.DataFrame) -> Sequence[str]:
    try:
        return model.cautions_for(rows)
    except FairexplainError:  # rows that lack its columns are refused where it is asked
        return ()


def _require_date(case: Case, columns: Collection[Any]) -> None:
    settings = case.settings
    require_known([settings.date], columns, "date column")
    roles = [getattr(settings, name) for name in RESULT_COLUMNS if name != "date"]
    roles += [*settings.sensitive, *(action.name for action in settings.actionable)]
    if settings.date in roles:
        raise FairexplainError(f"{settings.date!r} has another role, so it cannot be the date.")


def _require_recorded_scores(case: Case) -> None:
    name, tables = case.settings.recorded_score, (case.people, case.whole.frame)
    columns = dict.fromkeys(column for rows in tables for column in rows)
    require_known([name], columns, "column of recorded scores")
    if name == case.settings.target:
        raise FairexplainError(f"{name!r} holds the outcomes. Choose the column of scores.")
    if not any(name in rows and rows[name].notna().any() for rows in tables):
        raise FairexplainError(f"{name!r} is empty. Choose the column with the model's scores.")


def _require_file_rule(case: Case, given: set[str]) -> None:
    settings = case.settings
    if of_a_model := sorted(given.intersection(OF_A_BROUGHT_MODEL)):
        raise FairexplainError(f"There is no model, so {listing(of_a_model)} cannot be stated.")
    if "score_of" in given or settings.threshold == "own":
        raise FairexplainError("A file has no classes and no rule of its own. Give a cut-off.")
    if given & {"threshold", "favorable_side"} and settings.score is None:
        raise FairexplainError(
            "Past decisions have no probability to put a threshold on. Name a column of scores."
        )
    if settings.refer is not None and settings.threshold is not None and settings.favorable_side:
        DecisionRule(settings.threshold, settings.favorable_side, refer=settings.refer)


def _reversal(case: Case) -> str | None:
    """Why the direction of the score is taken to be reversed, or ``None`` if it is not."""
    direction = case.direction
    settings, model = case.settings, case.model
    if settings.knockouts and model is not None and not model.has_scores:
        case = case.changed(knockouts=())  # they could hide that its own decisions are reversed
    rule = None if model is None else model.rule
    if rule is not None and rule.score_of is None:
        decided = _decided(case, case.people.iloc[:: len(case.people) // _DRAWS[0][0] + 1])
        if decided is not None and decided.scores is not None:
            require_same_scale(rule, decided.scores.values)
    if settings.allow_reversed or _was_fitted_to_outcome(case):
        return None
    for rows in _rows_with_outcomes(case):
        sample = _telling_sample(case, rows)
        if sample is None:
            continue
        if finding := direction.reversal(sample):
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


def require_wording(case: Case) -> None:
    """Refuse a faulty template, and wording that quotes an attribute kept only for monitoring."""
    settings, data = case.settings, case.data
    require_template(settings.template, [*map(str, data.features)])
    read = () if case.model is None else case.model.feature_names_in_
    if read is None:  # it may read any column
        return
    deciding = spelled([*read], data.expanded.frame.columns)  # with its knock-outs' columns
    monitored = {*map(str, case.protected)} - {*map(str, data.sets.variables(deciding))}
    reasons = data.codebook.reasons.values()
    texts = [settings.template, *(reason.text for reason in reasons)]
    texts += [wording.text for reason in reasons for wording in reason.when]
    if quoted := sorted(monitored.intersection(PLACEHOLDER.findall(" ".join(texts)))):
        raise FairexplainError(
            f"A letter cannot quote {listing(quoted)}, which is sensitive and has no part in the "
            "decision. Take it out of the template and the reasons' texts."
        )
