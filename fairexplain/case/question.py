"""From a case to what recourse is asked: the request, and the cases in which advice must hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairexplain.case.case import Case
from fairexplain.case.evidence import variants_to_try
from fairexplain.case.opening import candidate_case
from fairexplain.case.refits import AVERAGED, JUDGES, make_refits
from fairexplain.case.settings import Affects
from fairexplain.datasets.schema import kind_of, levels_in
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, Unstated
from fairexplain.models.refitting import CannotRefit
from fairexplain.models.searched import SearchedModel
from fairexplain.models.wrapped import to_model
from fairexplain.recourse.actions import Action
from fairexplain.recourse.cohorts.batch import Question
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.margins import Margin
from fairexplain.recourse.request import Request
from fairexplain.recourse.robustness import Adviser, RobustnessChecks
from fairexplain.recourse.survival import fit_margin, for_margin

MOST_PEERS = 3
#: Of this many other models or more, a third shape the advice. Of fewer, all are needed to try it.
_FEWEST_TO_AVERAGE = 6
_GIVE_OTHERS = "Ask for no survival, or let other models stand for refits: `others`, or --other."
#: Numbers that a model looks up, and that lie this far apart, are codes with nothing between them.
_CODES_APART = 3


def explainer_of(case: Case, *, seconds: float | None = None) -> Explainer:
    """The case's explainer, which is prepared once for a loop over people."""

    def prepare() -> Explainer:
        return Explainer(_deciders(case), case.features, replace(request_of(case), seconds=seconds))

    return case.reused(("explainer", seconds), prepare)


def choose_solver(case: Case, others: Any = None, *, seconds: float | None = None) -> Explainer:
    """The explainer whose options are the advice, under ``must_hold`` and ``survival`` too."""
    if case.settings.must_hold or case.settings.survival is not None:
        return adviser_of(case, others, seconds=seconds).solver
    return explainer_of(case, seconds=seconds)


def adviser_of(case: Case, others: Any = None, *, seconds: float | None = None) -> Adviser:
    """The adviser for ``question_of``. It is prepared once, unless the user's models are in it."""

    def prepare() -> Adviser:
        return question_of(case, others, seconds=seconds).adviser()

    if others is not None:
        return prepare()
    return case.reused(("adviser", peers_of(case), seconds), prepare)


def question_of(case: Case, others: Any = None, *, seconds: float | None = None) -> Question:
    """``others`` are further models, or a dict of them by name. By default, a candidate's peers.

    ``seconds`` is a deadline for each person, which no letter or stored run may have.
    """
    given = others
    if others is None:
        others = peer_models(case, peers_of(case))
    if not isinstance(others, Mapping):
        listed = others if isinstance(others, list | tuple) else [others]
        others = {f"other model {number}": each for number, each in enumerate(listed, 1)}
    named = {str(name): case.matched(to_model(each)) for name, each in others.items()}
    checks = RobustnessChecks(
        _variants(case), named, case.settings.must_hold, codebook=case.data.codebook
    )
    request = replace(request_of(case), seconds=seconds)
    if case.settings.survival is not None:
        checks = replace(checks, margin=_margin(case, request, checks, given))
    return Question(_deciders(case), case.features.data, request, checks)


def for_real_decision(case: Case) -> Case:
    """The case aimed at its favorable decision, whatever other outcome is being explored.

    A model with no favorable decision, such as a regression, has only its desired outcome.
    """
    settings, model = case.settings, case.require_model()
    if settings.desired is None or model.favorable is None:
        return case
    if model.classes_ is None and (isinstance(settings.desired, tuple) or settings.tolerance):
        return case
    return case.changed(desired=None, tolerance=None)


def peers_of(case: Case) -> list[int]:
    """A few other candidates: spread along the front, and then the other families' knees."""
    if case.search is None:
        return []
    table, scores = case.search.candidates, case.search.spec.axes
    rest = table[~table["excluded"]].drop(index=case.candidate, errors="ignore")
    front = rest[rest["on_front"]].sort_values(scores).drop_duplicates(scores).index
    spread = np.linspace(0, len(front) - 1, min(len(front), MOST_PEERS)).round().astype(int)
    knees = rest[rest["model_knee"]].sort_values(scores, ascending=False).index
    return list(dict.fromkeys([*front[spread].tolist(), *knees.tolist()]))[:MOST_PEERS]


def peer_models(case: Case, peers: Sequence[int]) -> dict[str, Any]:
    """These candidates of the case's study, by their labels."""
    if case.search is None:
        return {}
    found = (candidate_case(case.search, number) for number in peers)
    return {peer.added_name: peer.added for peer in found}


def _margin(case: Case, request: Request, checks: RobustnessChecks, others: Any) -> Margin:
    """The margin for the case's ``survival``: from its refits, or else from the ``others``."""
    share = case.settings.survival
    assert share is not None
    if case.partners:
        raise FairexplainError("`survival` is about the refits of one model. Give only one.")
    request, tried = for_margin(request), checks if checks.required else RobustnessChecks()

    def fit_on_others(explainer: Explainer, reason: str) -> Margin:
        models = list(checks.others.values())
        third = len(models) // 3 if len(models) >= _FEWEST_TO_AVERAGE else 0
        found = fit_margin(explainer, tried, share, models[:third], models[third:], "other models")
        why = f"The model cannot be refitted, since {reason}, so the other models stand for refits."
        return replace(found, note=f"{why} {found.note}")

    def fit() -> Margin:
        explainer = Explainer(case.require_model(), case.features, request)
        try:
            averaged, judges = make_refits(case, AVERAGED), make_refits(case, JUDGES)
        except CannotRefit as error:
            if not checks.others:
                raise FairexplainError(f"{error} {_GIVE_OTHERS}") from error
            return fit_on_others(explainer, error.reason)
        except Unstated:
            if not checks.others:
                raise
            return fit_on_others(explainer, "its data is not known to be what it was fitted on")
        return fit_margin(explainer, tried, share, averaged, judges)

    if others is not None and checks.others:
        return case.reused(("margin", repr(request), others), fit)
    unasked = case.changed(costs=None, work=None, distance=None, method=None)
    key = unasked.key(Affects.OPTIONS), case.settings.weights, case.settings.training_rows
    return case.remembered(("margin", *key, repr(request), *tried.others), fit)


def request_of(case: Case) -> Request:
    """Its request, in which a code such as 10 or 20 can change only to another, and not to 11.

    A variable with stated limits, or whose values lie close together, keeps its whole grid.
    """
    request, frame, looked_up = case.settings.request, case.features.frame, case.looked_up
    if looked_up.isdisjoint(request.names):
        return request

    def among_codes(action: Action) -> Action:
        limits = action.low, action.high, action.step, action.multiple, action.allowed, action.order
        is_free = all(each is None for each in limits)
        if not (is_free and action.name in looked_up and action.name in frame):
            return action
        is_numeric = kind_of(case.features.columns[action.name]) == "numeric"
        codes = levels_in(frame[action.name]) if is_numeric else ()
        are_apart = len(codes) > 1 and np.median(np.diff(codes)) >= _CODES_APART
        return replace(action, allowed=codes) if are_apart else action

    return replace(request, actions=tuple(map(among_codes, request.actions)))


def _deciders(case: Case) -> Any:
    model = case.require_model()
    return [model, *case.matched_partners] if case.partners else model


def _variants(case: Case) -> Variants | None:
    """Those that an audit tries, or ``None`` if the data has no other values to try."""
    model, data = case.require_model(), case.data
    if isinstance(model, SearchedModel) and model.variants.swap:
        return model.variants
    sensitive = case.settings.sensitive
    varied = [
        name for name in sensitive if name in data.features and data.frame[name].nunique() > 1
    ]
    try:
        return variants_to_try(model, data, varied)
    except FairexplainError:  # there are none, or too many: groups can be compared all the same
        return None
