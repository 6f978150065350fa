"""Whether a record's settings make sense, and what its reader must be warned of."""

from __future__ import annotations

from collections.abc import Collection

from fairexplain import api
from fairexplain.api.audits.evidence import record_evidence
from fairexplain.api.audits.result import Audit
from fairexplain.api.options.checks import question_of
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import AUDITING, DECIDING, REQUESTING, SHAPING
from fairexplain.datasets.codebook_checks import require_fitting
from fairexplain.datasets.policy import weights_in
from fairexplain.datasets.schema import find_level, levels_in
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.direction import SET_FOR_A_MODEL, Direction
from fairexplain.models.one_hot import over_variables
from fairexplain.present.findings import FINDINGS

#: Enough people to show a reversed direction, and few enough not to hold up a page.
_MOST_CHECKED = 20_000
_OF_A_FILE = ("decision", "score", "favorable_side")


def require_sound(record: Record, changed: Collection[str]) -> None:
    """Try the ``changed`` settings as the verbs will, so that no mistake is stored."""
    require_fitting(record.described, changed)
    settings, names = record.settings, set(changed) & record.stated.model_fields_set
    kind, foreign = (
        "A file of past decisions",
        {"rows"} if settings.score else {"threshold", "rows"},
    )
    if record.study is not None:
        kind, foreign = "A study's candidate", {*_OF_A_FILE, "target", "favorable", "baseline"}
    elif record.added is not None:
        kind, foreign = "A model", {*_OF_A_FILE, "rows"}
    if wrong := sorted(names & foreign):
        raise FairexplainError(f"{kind} has no setting {listing(wrong)} to change.")
    columns = [settings.target, settings.decision, *settings.sensitive]
    if names & {"target", "decision", "sensitive"}:
        given = [name for name in columns if name not in (None, record.dataset.target)]
        require_known(given, record.people.columns, "column")
    data = record.data
    if names & {"target", "favorable"} and data.target and data.favorable is not None:
        outcomes = levels_in(data.frame[data.target])
        find_level(data.favorable, outcomes, f"the target {data.target!r}")
    for name in names & {"bands", "reference"}:
        require_known(
            getattr(record.stated, name), settings.sensitive, f"sensitive attribute in `{name}`"
        )
    require_known(settings.comments if "comments" in names else (), FINDINGS, "finding")
    is_audited = names & {*DECIDING, *AUDITING, "challenger", "challenger_threshold"}
    if is_audited and settings.sensitive and (data.favorable is not None or names & {*DECIDING}):
        audit = Audit(record_evidence(record))
        if names & {"challenger", "challenger_threshold"}:
            api.with_challenger(record, audit)
    elif "weights" in names:
        weights_in(record.people, settings.weights)
    if names & {*REQUESTING, *SHAPING, "must_hold"}:
        stated = record.stated.actionable if "actionable" in names else settings.actionable
        free = [name for name in data.features if name not in settings.derived]
        require_known([action.name for action in stated], free, "actionable variable")
        if "costs" in names:
            actionable = [action.name for action in settings.actionable]
            require_known(record.stated.costs, actionable, "actionable variable in `costs`")
        has_goal = settings.desired is not None or data.favorable is not None
        if record.model is not None and settings.actionable and has_goal:
            question_of(record, peers=None if settings.must_hold else ()).adviser()


def warnings_of(record: Record) -> tuple[str, ...]:
    """All that belongs beside any figure about a brought model, and a candidate's cautions."""
    if record.study is not None or record.model is None:
        return record.cautions
    try:
        reversal = _reversal_notes(record)
    except FairexplainError:  # a model that fails says so where its answers are needed
        reversal = []
    used = record.model.trained_with
    tilted = [f"It is tilted: its training used {listing(used)}, which it does not read."]
    return (*reversal, *record.cautions, *record.dropped_rows, *(tilted if used else ()))


def _reversal_notes(record: Record) -> list[str]:
    model, data, people = record.require_model(), record.data, record.people
    wanted = data.favorable if model.favorable is None else model.favorable
    if wanted is None or data.favorable is None or data.target not in people:
        return []
    known = people[people[data.target].notna().to_numpy()]
    rows = known.sample(min(len(known), _MOST_CHECKED), random_state=0)
    if model.classes_ is not None:
        wanted = find_level(wanted, model.classes_.tolist(), "the model's classes")
    decisions = Decisions(over_variables(model, data.features, data.sets), rows, wanted)
    direction = Direction(wanted, data.target, data.favorable, SET_FOR_A_MODEL, data.codebook)
    return direction.reversal_notes(decisions.sample(rows[data.target], data.favorable))
