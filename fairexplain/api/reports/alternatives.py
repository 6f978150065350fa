"""The report's section on alternatives: what was tried, what was found, what was chosen and why."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.api.alternatives.study import (
    AlternativesStudy,
    champion_groups,
    confirmation_blocks,
    first_look,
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
    number, champion = study.choice if candidate is None else candidate, study.spec.champion
    if (recorded := first_look(study, number)) is None:
        return f"Alternatives to {champion.name}: {study.finding()}"
    chosen = f"Candidate {number} was chosen as an alternative to {champion.name}."
    return f"{chosen} {confirmation_in_words(recorded)} {champion.caution}".strip()


def summary_of(record: Record) -> list[str]:
    if not (searches := reported_searches(record)):
        return []
    if (search := searches[0]) is not record.study:
        return [" ".join([*_staleness(record, search), in_short(search)])]
    row = search.candidates.loc[record.candidate]
    return [in_short(search, record.candidate), present.training_note(row)]


def of_record(record: Record) -> Iterator[Block]:
    if not (searches := reported_searches(record)):
        yield "No search for a less discriminatory alternative to this model is on record."
        return
    first, *others = searches
    yield Notes(_staleness(record, first), warnings=True)
    yield from of_study(first, record.candidate if first is record.study else first.choice)
    if others:
        yield "Other searches on record, each with its own looks at the test rows:"
        said = ([f"{s.name} ({s.id}).", *_staleness(record, s), in_short(s)] for s in others)
        yield Points([*map(" ".join, said)])


def _staleness(record: Record, search: AlternativesStudy) -> list[str]:
    if search is record.study or search.spec.champion.changes == repr(record.deciding):
        return []
    return ["The search for alternatives had another cut-off or outcome than the model has now."]


def of_study(study: AlternativesStudy, candidate: int | None) -> Iterator[Block]:
    spec = study.spec
    yield (
        "What was tried. Boosters were searched for a higher lowest impact ratio at the champion's "
        "approval rate, and compared with it by AUC on the same rows. None reads a sensitive "
        "column, and none decides by chance."
    )
    yield Facts(_tried(study) | search_facts(study, is_own_split=spec.champion.rows != "unseen"))
    yield Notes(study.notes)
    yield present.groups_table(champion_groups(study), spec)
    yield "What was found."
    yield from present.overview(study.finding(), study.candidates, study.champion, spec, candidate)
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
    yield from () if recorded is None else confirmation_blocks(study, candidate)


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
