"""A challenger, decided by its own rule on the champion's people."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case, CaseHolder
from fairexplain.case.evidence import decide
from fairexplain.case.knockouts import require_usable_knockouts
from fairexplain.case.matching import require_own_model
from fairexplain.case.opening import is_case_id, open_case
from fairexplain.case.settings import RULE
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness import summary
from fairexplain.fairness.challenger import Contest
from fairexplain.fairness.direction import ReversedDirection
from fairexplain.fairness.evidence import Evidence
from fairexplain.metrics.metric import Sample
from fairexplain.models.decision import favorable_decision, require_same_scale
from fairexplain.models.wrapped import WrappedModel, name_of, to_model

_HOW_TO_STATE = (
    "State the challenger's own rule: to approve up to a 20% chance of default, "
    'challenger_threshold=0.2 and challenger_side="below" (--challenger-side below).'
)
#: A candidate is flattered where more than this share of the rows shaped it.
_MOST_SEEN = 0.05


def contest(champion: Case, evidence: Evidence, challenger: Any = None) -> Contest:
    """``evidence`` is the champion's. The ``challenger`` is by default the one in its settings."""
    given = champion.settings.challenger if challenger is None else challenger
    if isinstance(given, str) and given not in evidence.frame and is_case_id(given):
        given = open_case(given)
    elif isinstance(given, CaseHolder):
        given = given._case
    rival = on_same_people(champion, evidence, given)
    if not isinstance(given, Case):
        require_usable_knockouts(rival)
        require_own_model(rival)
    decided = decide(rival, rival.people)
    sample = replace(
        evidence.by_attribute,
        decisions=decided.approved,
        referred=decided.referred,
        scores=np.empty(0),
    )
    if decided.scores is not None:
        sample = decided.scores.added_to(sample)
        if rival.model is not None and rival.model.rule is not None:
            require_same_scale(rival.model.rule, decided.scores.values)
    is_insisted = isinstance(given, Case) and given.settings.allow_reversed
    if not (champion.settings.allow_reversed or is_insisted):
        _require_forward(rival, sample, evidence)
    warnings = [*summary.warnings(evidence), *_of_knockouts(champion, rival)]
    if isinstance(given, Case):
        warnings += _of_saved(given, champion, evidence, sample)
    rules = champion.rule_in_words, rival.rule_in_words
    return Contest(evidence, sample, (champion.title, rival.label), rules, tuple(warnings))


def on_same_people(champion: Case, evidence: Evidence, given: Any) -> Case:
    """The challenger as a case of its own, with the champion's people and outcomes."""
    settings, direction = champion.settings, evidence.direction
    good = favorable_decision(direction.outcome, champion.favorable_decision)
    data = replace(evidence.data.expanded, target=direction.target, favorable=good)
    shared = {"identifier": evidence.data.identifier or False, "weights": settings.weights}
    threshold, side = settings.challenger_threshold, settings.challenger_side
    usual_side = None if evidence.scores is None else evidence.scores.side
    if isinstance(given, Case) and given.model is None:
        rule = _rule_of_file(given) | _given(threshold=threshold, favorable_side=side)
        _require_complete(evidence.frame, rule["score"] or rule["decision"])
        return Case("", given.title, None, data).changed(**shared, **rule)
    if isinstance(given, str):
        _require_complete(evidence.frame, given)
        if threshold is not None:
            rule = {"score": given, "threshold": threshold}
            rule["favorable_side"] = side or usual_side or "above"
            # A column cannot state knock-outs of its own, so only the score is challenged.
            rule |= _given(knockouts=settings.knockouts or None)
        elif champion.model is None and settings.threshold is not None:
            raise FairexplainError(f"Give the challenger's threshold: the cut-off on {given!r}.")
        else:
            rule = {"decision": given, "favorable_decision": champion.favorable_decision}
        return Case("", given, None, data).changed(**shared, **rule)
    model = to_model(given)
    if side is None and threshold is not None and model.rule is None and usual_side == "below":
        side = usual_side  # a bare threshold is on the champion's scale
    rule = {"threshold": threshold, "favorable_side": side}
    if side is not None and model.rule is None and model.classes_ is not None:
        is_numbered = set(model.classes_.tolist()) == {0, 1}
        rule["favorable_decision"] = (
            None if is_numbered else favorable_decision(model.favorable, good)
        )
    is_bare_booster = isinstance(model, WrappedModel) and model.output.is_class_0 is not None
    if is_bare_booster and side is None and model.favorable is None and champion.model is not None:
        rule["favorable_decision"] = champion.favorable_decision  # its classes are the champion's
    name = name_of(model)
    if isinstance(given, Case):
        require_own_model(given)
        name = given.title
    return Case("", name, model, data).changed(**shared, **_given(**rule))


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _rule_of_file(file: Case) -> dict[str, Any]:
    settings = file.settings
    rule = {name: getattr(settings, name) for name in (*RULE, "score", "decision")}
    rule |= _given(knockouts=settings.knockouts or None)
    if settings.score is None:
        rule["decision"] = settings.decision or settings.target
        rule["favorable_decision"] = file.favorable_decision
    return rule


def _require_complete(people: pd.DataFrame, column: str) -> None:
    require_known([column], people.columns, "challenger's column")
    if missing := people[column].isna().sum():
        raise FairexplainError(
            f"{column!r} is missing for {missing:,} of the champion's people. Both must have "
            "decided about everyone: leave those rows out."
        )


def _require_forward(rival: Case, sample: Sample, evidence: Evidence) -> None:
    """With no outcomes to go by, a challenger must at least not rank against the champion."""
    if sample.has("outcomes"):
        finding = rival.direction.reversal(sample)
    else:
        everyone = np.ones(len(sample.known), dtype=bool)
        against = replace(sample, outcomes=evidence.decided.decisions, known=everyone)
        finding = rival.direction.reversal(against, against="the champion's decisions")
    if finding is not None:
        raise ReversedDirection(f"Of the challenger: {finding}", _HOW_TO_STATE)


def _of_knockouts(champion: Case, rival: Case) -> Iterator[str]:
    own, other = ({each.parsed for each in case.settings.knockouts} for case in (champion, rival))
    is_recorded = [
        case.model is None and case.settings.threshold is None for case in (champion, rival)
    ]
    if own != other and not any(is_recorded):  # past decisions may hold knock-outs unseen
        yield (
            "The two do not have the same knock-outs, so the differences are not those of their "
            "scores alone."
        )


def _of_saved(rival: Case, champion: Case, evidence: Evidence, sample: Sample) -> Iterator[str]:
    """Warnings that follow from a saved challenger's own people."""
    if rival.search is not None:
        yield from _seen_in_search(rival, evidence.frame)
    elif rival.model is not None and not _are_same_people(rival.people, champion.people):
        own = evidence.by_attribute
        if np.array_equal(own.decisions, sample.decisions) and np.array_equal(
            own.scores, sample.scores
        ):
            raise FairexplainError(
                "These two are one model on different people, and a comparison is of two models "
                "on the same people. To see what changed between two tables, audit each."
            )
        yield "Both are compared on the champion's people, and not on the challenger's own."


def _are_same_people(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    shared = [name for name in one if name in other]
    return len(one) == len(other) and np.array_equal(_hashes(one[shared]), _hashes(other[shared]))


def _seen_in_search(candidate: Case, people: pd.DataFrame) -> Iterator[str]:
    """A warning if these are the people on whom a study's candidate was fitted or picked."""
    search = candidate.search
    assert search is not None
    shared = [name for name in search.data.frame if name in people]
    used = _hashes(pd.concat([search.rows("train"), search.rows("validation")])[shared])
    share = _hashes(people[shared]).isin(used).mean()
    if share > _MOST_SEEN:
        yield (
            f"{share:.0%} of these rows are among those on which the challenger was fitted or "
            "picked, which flatters it. Its own study tests it on other people."
        )


_hashes = partial(pd.util.hash_pandas_object, index=False)
