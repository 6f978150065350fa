"""The report's section on alternatives: what was tried, what was found, what was chosen and why."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.api.alternatives.study import (
    AlternativesStudy,
    champion_groups,
    confirmation_blocks,
    recipe_blocks,
)
from fairexplain.api.records.record import Record
from fairexplain.api.reports.choice import search_facts
from fairexplain.api.studies.opening import list_studies
from fairexplain.datasets.policy import band_names
from fairexplain.present import alternatives as present
from fairexplain.present.blocks import Block, Facts, Notes, Points
from fairexplain.search.alternatives.confirmation import confirmation_in_words
from fairexplain.search.alternatives.levers import TILTED


def searches_of(champion: Record) -> list[AlternativesStudy]:
    """The searches for alternatives to it, the newest first."""
    searches = (study for study in list_studies() if isinstance(study, AlternativesStudy))
    return [study for study in searches if champion.id and study.spec.champion.id == champion.id]


def reported_searches(record: Record) -> list[AlternativesStudy]:
    """Those with results that bear on the record. The first is shown in full: the one that it is a
    candidate of, or else the newest with a choice."""
    own = [record.study] if isinstance(record.study, AlternativesStudy) else []
    found = [study for study in searches_of(record) if len(study.candidates)]
    return own + sorted(found, key=lambda study: study.choice is None)


def in_short(study: AlternativesStudy, candidate: int | None = None) -> str:
    """For a summary: the test of a chosen candidate, or else the finding."""
    number = study.choice if candidate is None else candidate
    if number not in study.looks["candidate"].tolist():
        return f"Alternatives to {study.spec.champion.name}: {study.finding()}"
    tested = confirmation_in_words(study.confirmation(number), study.spec.tolerance)
    chosen = f"Candidate {number} was chosen as an alternative to {study.spec.champion.name}."
    return f"{chosen} {tested} {study.spec.champion.caution}".strip()


def of_record(record: Record) -> Iterator[Block]:
    if not (searches := reported_searches(record)):
        yield "No search for a less discriminatory alternative to this model is on record."
        return
    first, *others = searches
    is_candidate = first is record.study
    then = first.spec.champion.threshold
    if not is_candidate and then != record.require_model().threshold:
        earlier = "its own" if then is None else f"{then:g}"
        yield Notes([f"The model had another cut-off at this search: {earlier}."], warnings=True)
    yield from of_study(first, record.candidate if is_candidate else first.choice)
    if others:
        yield "Other searches on record, each with its own looks at the test rows:"
        yield Points([f"{study.name} ({study.id}). {in_short(study)}" for study in others])


def of_study(study: AlternativesStudy, candidate: int | None) -> Iterator[Block]:
    spec = study.spec
    yield (
        "What was tried. Boosters were searched for a higher lowest impact ratio at the champion's "
        "approval rate, and compared with it by AUC on the same rows. None reads a sensitive "
        "column, and none decides by chance."
    )
    yield Facts(_tried(study) | search_facts(study))
    yield Notes(study.notes)
    yield present.groups_table(champion_groups(study), spec)
    yield "What was found."
    yield from present.overview(study.finding(), study.candidates, study.champion, spec, candidate)
    if candidate is None:
        yield "What was chosen. No alternative has been, so the test rows are still closed."
        return
    own = study.looks.query("candidate == @candidate")
    is_advised = candidate == study.recommend()
    which = f"Candidate {candidate}, which is {'the' if is_advised else 'not the'} recommended one"
    if own.empty:
        yield f"What was chosen. This report is on {which.lower()}. It has not been chosen."
    else:
        reason = next((each for each in own["reason"][::-1] if each.strip()), "None")
        when = f"{own['time'].iloc[-1]:%Y-%m-%d %H:%M} UTC"
        yield "What was chosen, and why."
        yield Facts({"Chosen": f"{which}, at {when}", "Reason given": reason})
    if study.choice not in (None, candidate):
        yield f"The study's latest choice is candidate {study.choice}, and not this one."
    yield from recipe_blocks(study, candidate)
    yield from confirmation_blocks(study, candidate) if len(own) else ()


def _tried(study: AlternativesStudy) -> dict[str, str]:
    spec = study.spec
    bands = {name: f" ({'; '.join(band_names(edges))})" for name, edges in spec.bands.items()}
    tilting = (
        "Tilting, which uses the attributes in training"
        if TILTED in spec.models
        else "No tilting: the attributes only helped to choose"
    )
    return {
        "Champion": f"{spec.champion.name}, which approves {spec.champion.approval_rate:.1%}",
        "Its evidence": spec.champion.caution or "The validation and test rows are its holdout.",
        "Attributes": ", ".join(name + bands.get(name, "") for name in spec.sensitive),
        "Columns": ", ".join(spec.columns),
        "Columns that could be dropped": ", ".join(spec.droppable) or "None",
        "Other levers allowed": f"Hyperparameters, monotone constraints and seeds. {tilting}.",
        "Tolerance": f"{spec.tolerance:g} of AUC",
        "Search": f"Bayesian optimization (SMAC with ParEGO), study {study.id}, seed {spec.seed}",
    }
