"""``fairexplain update``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

from fairexplain import api
from fairexplain.cli import cases, common, letters


def update(
    key: cases.Source,
    candidate: cases.Candidate = None,
    name: Annotated[str | None, Option(help="What lists, pages and reports call it.")] = None,
    *,
    rule_flags: cases.RuleFlags,
    recorded_score: cases.RecordedScore = None,
    training_rows: cases.TrainingRows = None,
    levels: cases.Levels = None,
    iterations: cases.Iterations = None,
    missing: cases.Missing = None,
    given_as: cases.GivenAs = None,
    filled: cases.Filled = None,
    confirmed: cases.ConfirmedColumns = None,
    favorable: common.Favorable = None,
    identifier: common.Identifier = None,
    date: common.Date = None,
    date_order: common.DateOrder = None,
    period: common.Period = None,
    holdout: Annotated[
        str | None, Option(metavar="ROWS", help="Other people to examine. With none, its data.")
    ] = None,
    holdout_favorable: cases.HoldoutFavorable = None,
    join: common.Join = None,
    sensitive: common.Sensitive = None,
    bands: common.Bands = None,
    reference: common.Reference = None,
    weights: common.Weights = None,
    baseline: common.Baseline = None,
    legitimate: common.Legitimate = None,
    monotone: common.Monotone = None,
    criterion: common.Criterion = None,
    challenger: Annotated[str | None, Option(help="A saved model's id, or a column.")] = None,
    challenger_threshold: cases.ChallengerThreshold = None,
    challenger_side: cases.ChallengerSide = None,
    actionable: cases.Actionable = None,
    up: cases.Up = None,
    down: cases.Down = None,
    either: cases.Either = None,
    allow: cases.Allow = None,
    or_better: cases.OrBetter = None,
    survival: cases.Survival = None,
    work: cases.Work = None,
    seed: Annotated[int | None, Option(help="For its audit and its options.")] = None,
    purpose: Annotated[str | None, Option(help="What the model is for.")] = None,
    owner: Annotated[str | None, Option(help="Who answers for it.")] = None,
    comment: Annotated[
        list[str] | None, Option(metavar="FINDING=TEXT", help="A comment on a finding. Repeats.")
    ] = None,
    lender: Annotated[str | None, Option(help="For letters: the sender's name.")] = None,
    contact: Annotated[str | None, Option(help="How a person reaches the sender.")] = None,
    closing: Annotated[str | None, Option(help="A letter's last words.")] = None,
    refusal: Annotated[str | None, Option(help="A refusal, in the sender's words.")] = None,
    approval: Annotated[str | None, Option(help="An approval, in the sender's words.")] = None,
    template: letters.Template = None,
    review: Annotated[Path | None, Option(help="Take its codebook, such as the labels.")] = None,
    reset: Annotated[
        list[str] | None, Option(metavar="SETTING", help="One to take back. Repeats.")
    ] = None,
) -> None:
    """Keep settings with a saved model, for its audit, its report, its letters and the dashboard.

    A flag of the form NAME=VALUE adds to the entries that are kept. With no flag, list them.
    """
    case = api.open_case(key, candidate)
    people = cases.read_other_rows(
        case.described, holdout, holdout_favorable, join, case.settings.identifier
    )
    rule = rule_flags.read()
    allowed = list(common.assignments(allow or (), "--allow", "COLUMN=LEVEL"))
    changes = dict.fromkeys(reset or ()) | rule | common.read_roles(None, favorable, identifier)
    changes |= common.read_dates(date, date_order, period)
    changes |= common.given(
        name=name,
        holdout=False if holdout == common.NONE else people,
        sensitive=sensitive or None,
        weights=weights,
        baseline=baseline,
        legitimate=legitimate or None,
        challenger=challenger,
        challenger_threshold=cases.read_cut_off(challenger_threshold),
        challenger_side=challenger_side,
        actionable=api.with_directions(
            case, actionable, up or (), down or (), either or (), allowed
        ),
        or_better=or_better,
        survival=survival,
        work=work,
        seed=seed,
        purpose=purpose,
        owner=owner,
        lender=lender,
        contact=contact,
        closing=closing,
        refusal=refusal,
        approval=approval,
        template=letters.read_template(template),
        **api.as_review(review).entries,
    )
    fitting = cases.read_fitting(
        recorded_score, training_rows, levels, iterations, missing, given_as, filled, confirmed
    )
    changes |= api.with_answer(case.stated.stated, fitting)
    entries = common.read_groups(bands, reference) | {
        "monotone": common.read_monotone(monotone),
        "criteria": common.read_criteria(criterion),
        "comments": dict(common.assignments(comment or (), "--comment", "FINDING=TEXT")),
    }
    for setting, added in entries.items():
        if added:
            changes[setting] = getattr(case.settings, setting) | added

    updated = api.updated(case, **changes) if changes else case
    if updated.id != case.id:
        common.tell([f"A study's candidate never changes, so this is a new model: {updated.id}."])
    if holdout not in (None, common.NONE):
        cases.tell_of_holdout(updated, "the holdout")
    kept = updated.settings.model_dump(
        mode="json", exclude={"commented_under", "knockouts"}, exclude_defaults=True, warnings=False
    )
    if updated.stated.holdout and updated.holdout is not None:  # it is kept as a digest
        kept["holdout"] = updated.holdout.name
    common.show([updated.id, *(f"{setting}: {value}" for setting, value in kept.items())])
    common.show(f"knockout: {k.condition} ({k.reason})" for k in updated.settings.knockouts)
    cases.show_rule(updated)
    cases.tell_of_side(updated, rule)
    if recorded_score is not None:
        common.show([api.reconciliation_in_words(updated)])
