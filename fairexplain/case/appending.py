"""Adding later rows to the people of a stored model, or of a stored file of decisions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from fairexplain.case.bands import fix_bands
from fairexplain.case.case import Case
from fairexplain.case.evidence import periods_of
from fairexplain.case.opening import current
from fairexplain.case.updating import require_sound, store_changes
from fairexplain.datasets.appending import Repeats, append_rows
from fairexplain.datasets.corrections import with_dates_read
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.holdout import inherited_review
from fairexplain.datasets.joining import HOW_TO_JOIN
from fairexplain.errors import FairexplainError, RemedyInCode, listing
from fairexplain.models.base import spelled
from fairexplain.models.knockouts import columns_of


def add_rows(case: Case, rows: Any, repeats: Repeats | None = None, **stated: Any) -> Case:
    """Keep these rows after its people, with any ``stated`` settings. Its groups stay the same."""
    before = current(case)
    if before.search is not None:
        raise FairexplainError(
            "A study's candidate keeps its study's rows. Add it as a model of your own first."
        )
    if rows is None or rows is False:
        raise FairexplainError("Give the rows to add, as a file or a DataFrame.")
    case = before.changed(**stated)
    require_sound(case, stated)
    settings, later = case.settings, case.changed(holdout=rows).holdout
    assert later is not None
    earlier = _earlier_people(case)
    _require_same_columns(case, earlier, later)
    results = settings.target, settings.recorded_score
    people = append_rows(earlier, later, repeats, identifier=settings.identifier, results=results)
    fixed = fix_bands(case)
    after = case.changed(**fixed).with_people(people)
    if settings.identifier not in (None, after.settings.identifier):
        # It was found by being unique, which it is not once a customer has come back.
        stated["identifier"] = settings.identifier
        after = after.changed(identifier=settings.identifier)
    require_sound(after, [*stated, "holdout"])
    return store_changes(before, after, stated | fixed | {"holdout": people}, extends_people=True)


def _earlier_people(case: Case) -> Dataset:
    """Its people as they are stored, with dates that read one way only."""
    earlier = case.holdout
    if earlier is None:
        data = case.dataset
        earlier = replace(data, notes=(), _reading=data._reading | {"extends_data": True})
    periods_of(case, case.people)  # any question about their dates is one for its settings
    earlier = replace(earlier, target=case.settings.target, date=case.described.date)
    return with_dates_read(earlier, inherited_review(case.described))


def _require_same_columns(case: Case, earlier: Dataset, later: Dataset) -> None:
    """A column that one side lacks would be missing for it, and so change groups or decisions."""
    settings, model, columns = case.settings, case.model, earlier.frame.columns
    read = [] if model is None or model.feature_names_in_ is None else [*model.feature_names_in_]
    needed = [settings.identifier, settings.date, settings.score, settings.decision]
    needed += [settings.weights, *spelled([*read, *columns_of(settings.knockouts)], columns)]
    needed += case.whole.sets.columns([*settings.sensitive, *settings.legitimate])
    estimated = case.whole.codebook.estimated
    needed += [each for name in settings.sensitive for each in estimated.get(name, {}).values()]
    if model is None and case.true_outcome is None:  # the target holds the decisions
        needed.append(settings.target)
    had, has = ({*each.frame, each.identifier} - {None} for each in (earlier, later))
    if absent := [name for name in dict.fromkeys(needed) if name in had - has]:
        raise RemedyInCode(
            f"The rows to add lack {listing(absent)}, which its people have. Add those columns.",
            HOW_TO_JOIN,
            "If they are in a second table, join that to these rows too.",
        )
