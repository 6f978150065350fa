"""The report's section on alternatives: what was tried, what was found, what was chosen and why."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from fairexplain.api.reports.choice import search_facts
from fairexplain.api.reports.pooled import pooled_rows
from fairexplain.api.studies.alternatives import (
    AlternativesStudy,
    champion_groups,
    confirmation_blocks,
    first_look,
    recipe_blocks,
    why_search_is_out_of_date,
)
from fairexplain.api.studies.opening import list_studies, study_of
from fairexplain.case.case import Case
from fairexplain.case.opening import open_case
from fairexplain.datasets.disclosure import FEWEST_PEOPLE
from fairexplain.datasets.groups import describe_bands
from fairexplain.errors import FairexplainError
from fairexplain.present import alternatives as present
from fairexplain.present.blocks import Block, Facts, Notes, Points
from fairexplain.search.alternatives.confirmation import confirmation_in_words
from fairexplain.search.alternatives.levers import TILTED
from fairexplain.search.alternatives.scoring import EvaluationSet, group_rates

_TOO_FEW = (
    "Its figures on the {} rows are left out, since they compare a group of under "
    f"{FEWEST_PEOPLE} people."
)


def searches_of(champion: Case) -> list[AlternativesStudy]:
    """The searches for alternatives to it, the newest first."""
    searches = (study for study in list_studies() if isinstance(study, AlternativesStudy))
    return [study for study in searches if champion.id and study.spec.champion.id == champion.id]


def reported_searches(case: Case) -> list[AlternativesStudy]:
    """The searches with results that bear on the case.

    The first is shown in full: the one that it is a candidate of, or else the newest that is up to
    date, one with a choice before the others.
    """
    origin = study_of(case)
    own = [origin] if isinstance(origin, AlternativesStudy) else []
    found = [study for study in searches_of(case) if len(study.candidates)]
    return own + sorted(found, key=lambda s: (bool(_staleness(case, s)), s.choice is None))


def why_reported_search_is_out_of_date(source: Case | AlternativesStudy) -> str:
    """A sentence, or nothing if the search that a report shows in full has today's settings."""
    if isinstance(source, Case):
        searches = reported_searches(source)
        return " ".join(_staleness(source, searches[0])) if searches else ""
    if source.spec.champion.id is None:
        return ""
    try:
        return why_search_is_out_of_date(open_case(source.spec.champion.id), source)
    except FairexplainError:  # its champion has been deleted
        return ""


def in_short(study: AlternativesStudy, candidate: int | None = None) -> str:
    """For a summary: the test of a chosen candidate, or else the finding."""
    number, champion = study.choice if candidate is None else candidate, study.spec.champion
    if (recorded := first_look(study, number)) is None:
        if _compares_few(study, study._evaluator.validation):
            return f"A search for alternatives is on record. {_TOO_FEW.format('validation')}"
        return f"Alternatives to {champion.name}: {study.finding()}"
    chosen = f"Candidate {number} was chosen as an alternative to {champion.name}."
    if _compares_few(study, study._test_people):
        return f"{chosen} {_TOO_FEW.format('test')}"
    return f"{chosen} {confirmation_in_words(recorded, champion)}"


def summary_of(case: Case) -> list[str]:
    if not (searches := reported_searches(case)):
        return []
    search = searches[0]
    if not _is_origin(case, search):
        # Its figures are of another rule or other groups, and must not stand beside today's.
        is_recorded = search.spec.champion.settings is not None
        stale = _staleness(case, search)
        return stale if stale and is_recorded else [" ".join([*stale, in_short(search)])]
    row = search.candidates.loc[case.candidate]
    return [in_short(search, case.candidate), present.training_note(row)]


def of_case(case: Case) -> Iterator[Block]:
    if not (searches := reported_searches(case)):
        yield "No search for a less discriminatory alternative to this model is on record."
        return
    first, *others = searches
    yield Notes(_staleness(case, first), warnings=True)
    yield from of_study(first, case.candidate if _is_origin(case, first) else first.choice)
    if others:
        yield "Other searches on record, each with its own looks at the test rows:"
        said = ([f"{s.name} ({s.id}).", *_staleness(case, s), in_short(s)] for s in others)
        yield Points([*map(" ".join, said)])


def _compares_few(study: AlternativesStudy, people: EvaluationSet) -> bool:
    """Whether the study's stored ratios on these rows, which cannot be pooled, rest on a few."""
    rates = group_rates(people, study._search.champion.on(people))
    return bool(rates["impact_ratio"][rates["people"] < FEWEST_PEOPLE].notna().any())


def _is_origin(case: Case, search: AlternativesStudy) -> bool:
    """Whether the case is one of this search's own candidates."""
    return search.id == case.owner


def _staleness(case: Case, search: AlternativesStudy) -> list[str]:
    reason = "" if _is_origin(case, search) else why_search_is_out_of_date(case, search)
    return [reason] if reason else []


def of_study(study: AlternativesStudy, candidate: int | None) -> Iterator[Block]:
    spec = study.spec
    yield (
        "What was tried. Boosters were searched for a higher lowest impact ratio at the champion's "
        "approval rate, and compared with it by AUC on the same rows. No score reads a "
        "sensitive column, and none decides by chance."
    )
    yield Facts(_tried(study) | search_facts(study, is_own_split=spec.champion.rows != "unseen"))
    yield Notes(study.notes)
    audited = candidate if first_look(study, candidate) is None else None  # on validation rows
    yield present.groups_table(champion_groups(study, partial(pooled_rows, study, audited)), spec)
    yield "What was found."
    if _compares_few(study, study._evaluator.validation):
        yield _TOO_FEW.format("validation")
    else:
        yield from present.overview(
            study.finding(), study.candidates, study.champion, spec, candidate
        )
    if candidate is None:
        yield "What was chosen. Nothing has been, and this search has not seen the test rows."
        return
    if (recorded := first_look(study, candidate)) is None:
        yield f"What was chosen. This report is on candidate {candidate}, which has not been."
    else:
        reasons = study.looks.query("candidate == @candidate")["reason"]
        advised = "the recommended one" if recorded["was_recommended"] else "not recommended"
        yield "What was chosen, and why."
        yield Facts(
            {
                "Chosen": f"Candidate {candidate}, at {recorded['time']:%Y-%m-%d %H:%M} UTC",
                "At that time": f"It was {advised}, with a tolerance of {recorded['tolerance']:g}",
                "Reason given": next((each for each in reasons[::-1] if each.strip()), "None"),
            }
        )
    if study.choice not in (None, candidate):
        yield f"The study's latest choice is candidate {study.choice}, and not this one."
    yield from recipe_blocks(study, candidate)
    if recorded is None:
        return
    if _compares_few(study, study._test_people):
        yield _TOO_FEW.format("test")
    else:
        yield from confirmation_blocks(study, candidate, partial(pooled_rows, study, candidate))


def _tried(study: AlternativesStudy) -> dict[str, str]:
    spec = study.spec
    bands = {name: f" ({describe_bands(cut)})" for name, cut in spec.bands.items()}
    bands |= dict.fromkeys(spec.champion.estimated, " (estimated)")
    tilting = (
        "Tilting, which uses the attributes in training"
        if TILTED in spec.models
        else "No tilting: the attributes only helped to choose"
    )
    unseen = (
        "It is stated not to have been fitted on these rows."
        if spec.champion.rows == "stated"
        else "The validation and test rows are its holdout."
    )
    directions = [f"{name} {way}" for name, way in spec.monotone.items()]
    weights = {} if spec.weights is None else {"Sample weights": spec.weights}
    limit = spec.max_locked_out
    limits = {} if limit == 1 else {"Locked out": f"At most {limit:.1%} of any group"}
    return {
        "Champion": f"{spec.champion.name}, which approves {spec.champion.approval_rate:.1%}",
        "Its rule": spec.champion.rule or "Not recorded",
        "Its evidence": spec.champion.caution_on_rows or unseen,
        **weights,
        "Attributes": ", ".join(name + bands.get(name, "") for name in spec.sensitive),
        "Columns": ", ".join(spec.columns),
        **({"Directions to keep": ", ".join(directions)} if directions else {}),
        "Columns that could be dropped": ", ".join(spec.droppable) or "None",
        "Other levers allowed": f"Hyperparameters, monotone constraints and seeds. {tilting}.",
        "Tolerance": f"{spec.tolerance:g} of AUC",
        **limits,
        "Search": f"Bayesian optimization (SMAC with ParEGO), study {study.id}, seed {spec.seed}",
    }
