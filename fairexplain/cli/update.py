"""``fairexplain update``"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from fairexplain import api
from fairexplain.cli import common, records


def update(
    key: records.Source,
    candidate: records.Candidate = None,
    threshold: records.Threshold = None,
    sensitive: common.Sensitive = None,
    bands: common.Bands = None,
    reference: common.Reference = None,
    weights: common.Weights = None,
    baseline: common.Baseline = None,
    legitimate: common.Legitimate = None,
    criterion: common.Criterion = None,
    challenger: Annotated[str | None, Option(help="A saved model's id, or a column.")] = None,
    challenger_threshold: records.ChallengerThreshold = None,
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
    review: Annotated[Path | None, Option(help="Take its codebook, such as the labels.")] = None,
    reset: Annotated[
        list[str] | None, Option(metavar="SETTING", help="One to take back. Repeats.")
    ] = None,
) -> None:
    """Keep settings with a saved model, for its audit, its report, its letters and the dashboard.

    A flag of the form NAME=VALUE adds to the entries that are kept. With no flag, list them.
    """
    saved = api.SavedModel(api.open_case(key, candidate))
    entries = common.policy_in(bands, reference) | {
        "criteria": common.criteria_in(criterion),
        "comments": dict(common.assignments(comment or (), "--comment", "FINDING=TEXT")),
    }
    stated: dict[str, Any] = {
        "threshold": threshold,
        "sensitive": sensitive or None,
        "weights": weights,
        "baseline": baseline,
        "legitimate": legitimate or None,
        "challenger": challenger,
        "challenger_threshold": challenger_threshold,
        "purpose": purpose,
        "owner": owner,
        "lender": lender,
        "contact": contact,
        "closing": closing,
        "refusal": refusal,
        "approval": approval,
        **{name: getattr(saved.settings, name) | new for name, new in entries.items() if new},
        **api.as_review(review).entries,
    }
    given = {name: value for name, value in stated.items() if value is not None}
    if changes := dict.fromkeys(reset or ()) | given:
        saved.update(**changes)
    kept = saved.settings.model_dump(mode="json", exclude_defaults=True, warnings=False)
    common.show([saved.id, *(f"{name}: {value}" for name, value in kept.items())])
