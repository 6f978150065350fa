"""Reason codes: any knock-outs, then the most adverse Shapley values against accepted people."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import arrays_of, dtypes_of
from fairexplain.datasets.codebook import PLACEHOLDER
from fairexplain.datasets.conditions import parse_condition
from fairexplain.errors import FairexplainError
from fairexplain.models.attribution.permutations import steps_of, walked
from fairexplain.models.attribution.shapley import BACKGROUND, Shapley
from fairexplain.models.base import Model
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.sentences import capitalized, fill_in_values

MOST_CODES = 4
#: The reason of someone who is refused, though no variable sets them behind anybody in the data.
OVERALL = ("overall", "Your details, taken together, do not meet our requirements")
#: A reason under this share of a person's largest is left out, unless it alone would refuse.
_SLIGHT = 0.1
#: The permutations to sample for each person, where the values are not exact.
_WALKS = 60
_PEOPLE_AT_ONCE = 200
_FIRST_DRAW = 2 * BACKGROUND
#: Where nobody is accepted, the share of the data, nearest to acceptance, that stands in.
_NEAREST = 0.1
#: Less than this share of a person's largest contribution is rounding.
_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Attribution:
    """Some people's Shapley values on the model's additive scale."""

    #: One row a person, and one column a variable. They are NaN for someone with no score.
    values: pd.DataFrame
    #: One row for each of a person's most adverse reasons: ``position``, ``code``, ``text``,
    #: ``contribution``, the ``variable`` if the code is no more than that one's name, and
    #: ``is_knockout``.
    codes: pd.DataFrame
    scale: str
    is_exact: bool
    #: False if the data has nobody who is accepted, so that those who come nearest stand in.
    is_against_accepted: bool
    #: For each person, whether they are referred, and so have no reasons.
    is_referred: np.ndarray


@dataclass(frozen=True, eq=False)
class Reference:
    """The people whom a refusal is measured against. They depend on the model and its data only."""

    rows: pd.DataFrame
    are_accepted: bool
    #: One row, or none: of the refused people who were drawn, the one nearest to acceptance.
    borderline: pd.DataFrame


def attribution(model: Model, goal: Goal, table: Features, people: pd.DataFrame) -> Attribution:
    """Attribute people's scores to their variables, and name the reasons. A refusal has one.

    Someone who is knocked out is given the score's reasons only if the score refuses them too.
    """
    reference, shapley = table.remembered(
        ("reference", model, goal), lambda: _prepare(model, goal, table)
    )
    if len(people) and model.has_policy and goal.is_approval(model):
        found = _attribute_decision(reference, shapley, model, goal, table, people)
    else:
        found = _attribute_score(reference, shapley, goal, table, people)
    return replace(found, codes=_word_for_each_person(found.codes, people, table))


def _word_for_each_person(
    codes: pd.DataFrame, people: pd.DataFrame, table: Features
) -> pd.DataFrame:
    """Give each of the owner's reasons the text that fits the person, with their values in it."""
    codebook = table.data.codebook
    varying = {code: r for code, r in codebook.reasons.items() if r.when or "{" in r.text}
    if not varying:
        return codes
    columns = dict.fromkeys(map(str, table.columns), np.full(len(people), np.nan))
    columns |= {str(name): values for name, values in arrays_of(people).items()}
    texts, places = codes["text"].to_numpy(object, copy=True), codes["position"].to_numpy()
    given, is_stated = codes["code"].to_numpy(object), ~codes["is_knockout"].to_numpy(bool)
    is_stated &= pd.isna(codes["variable"].to_numpy())
    for code in varying.keys() & set(given):
        rows = np.flatnonzero(is_stated & (given == code))
        for wording in reversed(varying[code].when):
            is_met = parse_condition(wording.condition).met(columns)
            texts[rows[is_met[places[rows]]]] = wording.text
        for row in rows:
            named = columns.keys() & PLACEHOLDER.findall(texts[row])
            own = {name: columns[name][places[row]] for name in named}
            texts[row] = fill_in_values(texts[row], own, codebook)
    return codes.assign(text=pd.array(texts, dtype=codes["text"].dtype))


def _attribute_decision(
    reference: Reference,
    shapley: Shapley,
    model: Model,
    goal: Goal,
    table: Features,
    people: pd.DataFrame,
) -> Attribution:
    """Put knock-outs before the score's reasons, and leave none for those who are referred."""
    scored = np.flatnonzero(~model.find_unscorable(people))
    found = _attribute_score(reference, shapley, goal, table, people.iloc[scored])
    values = found.values.set_axis(scored).reindex(range(len(people)))
    codes = found.codes.assign(position=scored[found.codes["position"]])
    knocked_out = goal.knockout_reasons(model, people)
    counts = np.array([*map(len, knocked_out)])
    is_in_band = np.zeros(len(people), dtype=bool)
    if model.rule is not None and goal.may_refer(model):
        is_in_band = model.rule.refers(model.scores(people))
    # The most reasons of the score that each person is given.
    room = np.maximum(MOST_CODES - counts, 1)
    room[is_in_band] = 0
    room[scored[(counts[scored] > 0) & goal.met(shapley.model, people.iloc[scored])]] = 0
    codes = _with_knockouts(codes, _knockout_codes(model, table, knocked_out), room)
    return replace(found, values=values, codes=codes, is_referred=is_in_band & (counts == 0))


def _knockout_codes(model: Model, table: Features, reasons: list[tuple[str, ...]]) -> pd.DataFrame:
    """A knock-out has the owner's code with the same text, or else its number among them."""
    numbered = [*enumerate(model.knockouts, start=1)]
    codes = {each.reason: f"knock-out {number}" for number, each in reversed(numbered)}
    codes |= {each.text: code for code, each in table.data.codebook.reasons.items()}
    rows = [(codes[text], text, place) for place, own in enumerate(reasons) for text in own]
    found = pd.DataFrame(rows, columns=["code", "text", "position"])
    return found.assign(variable=None, contribution=np.nan, is_knockout=True)


def _with_knockouts(codes: pd.DataFrame, knockouts: pd.DataFrame, room: np.ndarray) -> pd.DataFrame:
    """Each person's knock-outs, then as many other reasons as they have room for."""
    both = pd.concat([knockouts[codes.columns].astype(codes.dtypes), codes], ignore_index=True)
    both = both.drop_duplicates(["position", "code", "text"])
    ranks = (~both["is_knockout"]).groupby(both["position"]).cumsum()
    kept = both[ranks <= room[both["position"].to_numpy()]]
    return kept.sort_values("position", kind="stable", ignore_index=True)


def _attribute_score(
    reference: Reference, shared: Shapley, goal: Goal, table: Features, people: pd.DataFrame
) -> Attribution:
    """The attribution under a model that has no knock-outs, and refers nobody."""
    model, variables = shared.model, list(shared.columns)
    shapley = copy(shared)  # one person's values may fail to add up, which must affect nobody else
    reasons, members = table.remembered(("reasons", variables), lambda: _reasons(table, variables))
    people = _like(people, reference.rows)

    # One call for both, since TreeSHAP walks the whole background in each.
    own, borderline = people[variables], reference.borderline
    if dtypes_of(borderline) != dtypes_of(own):
        borderline = borderline.astype(own.dtypes)
    both = pd.concat([own, borderline], ignore_index=True) if len(own) and len(borderline) else own
    values, to_refusal = np.split(_values(shapley, both), [len(own)])
    # A reason as large as this would alone take the average accepted person to a refusal.
    decisive = abs(to_refusal.sum()) or math.inf
    codes = _most_adverse(reasons, values @ members, _adverse_sign(model, goal, people), decisive)

    unexplained = np.setdiff1d(np.arange(len(people)), codes["position"])
    if len(unexplained):
        unexplained = unexplained[~goal.met(model, people.iloc[unexplained])]
    if len(unexplained):
        more = _by_decision(shapley, goal, people.iloc[unexplained], reasons, members)
        codes = pd.concat([codes, more.assign(position=unexplained[more["position"]])])
        codes = codes.sort_values("position", kind="stable", ignore_index=True)
    return Attribution(
        pd.DataFrame(values, columns=variables),
        codes.assign(is_knockout=False),
        shapley.scale,
        shapley.is_exact,
        reference.are_accepted,
        is_referred=np.zeros(len(people), dtype=bool),
    )


def _prepare(model: Model, goal: Goal, table: Features) -> tuple[Reference, Shapley]:
    """Draw the reference and read the model, which is the same work for every person."""
    scorer = table.without_policy(model)
    reference = draw_reference(scorer, goal, table.scorable(model))
    variables = features_read([scorer])
    shapley = Shapley(scorer, goal.label, variables, reference.rows)
    if shapley.is_exact:  # so that each person's copy has the background read and scored already
        shapley.prepare()
    return replace(reference, borderline=reference.borderline[variables]), shapley


def draw_reference(model: Model, goal: Goal, frame: pd.DataFrame) -> Reference:
    """Draw the accepted people that come first in one fixed shuffle of the data."""
    try:
        return _drawn(model, goal, frame)
    except FairexplainError:  # the data may have missing values that the model does not take
        whole = frame.dropna(subset=features_read([model]))
        if len(whole) in (0, len(frame)):
            raise
        return _drawn(model, goal, whole)


def _drawn(model: Model, goal: Goal, frame: pd.DataFrame) -> Reference:
    order = np.random.default_rng(0).permutation(len(frame))
    is_met = np.zeros(0, dtype=bool)
    while is_met.sum() < BACKGROUND and len(is_met) < len(order):  # a large table is not all asked
        more = order[len(is_met) : max(4 * len(is_met), _FIRST_DRAW)]
        is_met = np.append(is_met, goal.met(model, frame.iloc[more]))
    asked = order[: len(is_met)]
    accepted, refused = frame.iloc[asked[is_met][:BACKGROUND]], frame.iloc[asked[~is_met]]
    if len(refused):
        refused = refused.iloc[_nearest_first(model, goal, refused)]
    if len(accepted):
        return Reference(accepted, True, refused[:1])
    nearest = refused[: min(math.ceil(_NEAREST * len(refused)), BACKGROUND)]
    return Reference(nearest, False, refused[:0])


def _nearest_first(model: Model, goal: Goal, rows: pd.DataFrame) -> np.ndarray:
    """Order rows by their score, since a shortfall cannot tell tiny chances apart."""
    score = None if goal.label is None else goal.score(model, rows)
    return np.argsort(goal.shortfall(model, rows) if score is None else -score, kind="stable")


def _reasons(table: Features, variables: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """List the possible reasons, with a matrix that sums the variables' values into theirs.

    A variable with no code is a reason of its own, so that no main reason goes unsaid.
    """
    codebook, sets = table.data.codebook, table.data.sets
    stated = {code: sets.variables(each.columns) for code, each in codebook.reasons.items()}
    loose = [name for name in variables if not any(str(name) in each for each in stated.values())]
    reasons: list[tuple[str, str, str | None]]
    reasons = [(code, each.text, None) for code, each in codebook.reasons.items()]
    reasons += [(str(name), capitalized(codebook.spoken(name)), name) for name in loose]
    members = [[str(name) in each for name in variables] for each in stated.values()]
    members += [[name == each for name in variables] for each in loose]
    listed = pd.DataFrame(reasons, columns=["code", "text", "variable"], dtype=object)
    return listed.astype({"code": str, "text": str}), np.array(members, dtype=float).T


def _adverse_sign(model: Model, goal: Goal, people: pd.DataFrame) -> np.ndarray:
    """The sign of a value that counts against each person: 1 if their prediction is too high."""
    is_high = np.full(len(people), math.isinf(goal.low) and not math.isinf(goal.high))
    if goal.label is None and len(people):
        is_high |= model.predict(people).astype(float) > goal.high
    return np.where(is_high, 1.0, -1.0)


def _most_adverse(
    reasons: pd.DataFrame, sums: np.ndarray, against: np.ndarray, decisive: float
) -> pd.DataFrame:
    """Pick each person's largest adverse reasons, without those too slight to have mattered."""
    harm = sums * against[:, None]
    worst = np.argsort(-harm, axis=1, kind="stable")[:, :MOST_CODES]
    harm = np.take_along_axis(harm, worst, axis=1)
    is_adverse = harm > _NOISE * np.abs(sums).max(axis=1, keepdims=True)
    position, rank = np.nonzero(is_adverse & (harm >= np.minimum(_SLIGHT * harm[:, :1], decisive)))
    picked = worst[position, rank]
    found = reasons.iloc[picked].reset_index(drop=True)
    return found.assign(contribution=sums[position, picked], position=position)


def _by_decision(
    shapley: Shapley, goal: Goal, people: pd.DataFrame, reasons: pd.DataFrame, members: np.ndarray
) -> pd.DataFrame:
    """Find reasons for refusals that the score does not explain, by attributing the decision.

    That happens where a third class wins, or a group has a cut-off of its own. The contributions
    are on no scale of the score, and so are left empty.
    """
    count, parts = len(shapley.columns), []
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_WALKS, 1)), axis=1)
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        some = people.iloc[start : start + _PEOPLE_AT_ONCE][list(shapley.columns)]
        places, walks = np.divmod(np.arange(len(some) * _WALKS), _WALKS)
        others = shapley.background.iloc[walks % len(shapley.background)]
        met = walked(partial(goal.met, shapley.model), some.iloc[places], others, ranks[walks])
        parts.append(steps_of(met, ranks[walks]).reshape(len(some), _WALKS, count).mean(axis=1))
    codes = _most_adverse(reasons, np.vstack(parts) @ members, -np.ones(len(people)), math.inf)
    rest = np.setdiff1d(np.arange(len(people)), codes["position"])
    overall = pd.DataFrame([(*OVERALL, None)] * len(rest), columns=reasons.columns, dtype=object)
    overall = overall.astype(reasons.dtypes).assign(position=rest)
    return pd.concat([codes.drop(columns="contribution"), overall]).assign(contribution=np.nan)


def _values(shapley: Shapley, people: pd.DataFrame) -> np.ndarray:
    values = shapley.exact(people) if len(people) else None
    return _estimated(shapley, people) if values is None else values


def _like(people: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    """Turn people's integer columns into floats, where the background has fractions or NaN."""
    integers = {name for name, dtype in people.dtypes.items() if dtype.kind in "iu"}
    floats = {
        n: dtype for n, dtype in background.dtypes.items() if n in integers and dtype.kind == "f"
    }
    return people.astype(floats) if floats else people


def _estimated(shapley: Shapley, people: pd.DataFrame) -> np.ndarray:
    """Estimate Shapley values by sampling.

    Everyone takes the same walks, so their values do not depend on who else is explained.
    """
    parts = [np.empty((0, len(shapley.columns)))]
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        places = np.arange(len(people))[start : start + _PEOPLE_AT_ONCE]
        walks = np.tile(np.arange(_WALKS), len(places))
        each = shapley.along(people.iloc[places.repeat(_WALKS)], walks)
        parts.append(each.reshape(len(places), _WALKS, -1).mean(axis=1))
    return np.vstack(parts)
