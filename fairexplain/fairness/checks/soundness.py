"""The checks of a model as a model: ranking, stability, calibration and where it errs."""

from __future__ import annotations

from scipy.special import ndtr

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.errors import listing
from fairexplain.fairness.changes import measure_shifts
from fairexplain.fairness.checks.common import NO_SCORES, UNSEEN, Measurements, sees_only_approved
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Measurement
from fairexplain.fairness.slices import slices
from fairexplain.fairness.soundness import calibration_p
from fairexplain.fairness.stability import LEVEL_BY_PERIOD, missing_inputs, score_shift, stability
from fairexplain.fairness.summary import FITTED_ON_THESE, measured, summary
from fairexplain.metrics.auc import delong, placements

_NO_OUTCOMES = "It needs true outcomes of both kinds."
_ONLY_APPROVED = f"{UNSEEN}, so that is true of the approved alone."


def measure_auc(evidence: Evidence) -> Measurements:
    if "auc" not in summary(evidence).index:
        return _NO_OUTCOMES if evidence.scored.has("scores") else NO_SCORES
    known, (_, low, high) = evidence.scored.with_score_and_outcome, summary(evidence).loc["auc"]
    auc, error = delong(placements(known), known)
    words = (
        f"The AUC is {auc:.3f} ({low:.3f} to {high:.3f}), and KS {measured(evidence, 'ks'):.3f}."
    )
    p_value = 2 * ndtr((auc - evidence.criteria["auc"]) / (error or 1e-9))
    return [Measurement(auc, p_value, words, _has_few_outcomes(evidence))]


def measure_stability(evidence: Evidence) -> Measurements:
    table, by_period = stability(evidence), measure_shifts(evidence)
    if table is None:
        return by_period or "It needs earlier rows as a baseline, or several periods."
    level = 1 if evidence.periods is None else 1 - LEVEL_BY_PERIOD

    def measured(name: str, psi: float, p_value: float, more: str = "") -> Measurement:
        words = f"Since the baseline, the index of {name} is {psi:.3f}.{more}"
        return Measurement(psi, 2 * p_value / level, words)  # the score is a second family of tests

    shift = score_shift(evidence)
    of_score = f" The score's own is {shift[0]:.3f}." if shift else ""
    found = [measured("the score", *shift)] if shift else []
    for row in table.itertuples():
        new = f" {row.new:.1%} of people have a new value in it." if row.new >= 0.01 else ""
        found.append(measured(evidence.label(row.column), row.psi, row.p_value, new + of_score))
    if lacking := [evidence.label(name) for name in missing_inputs(evidence)]:
        why = f"The baseline lacks {listing(lacking)}, so not all that decides can be compared."
        found.append(Measurement.unknown(why))
    return found + by_period or "The baseline has none of these columns."


def measure_calibration(evidence: Evidence) -> Measurements:
    error = measured(evidence, "calibration_error")
    if error is None:
        return "It needs true outcomes, and scores that are probabilities."
    known = evidence.scored.with_score_and_outcome
    given, seen = known.mean(known.scores), known.mean(known.outcomes)
    words = (
        f"The probabilities lie {100 * error:.1f} points from the observed rates. Their mean is "
        f"{given:.1%}, and {seen:.1%} had the favorable outcome."
    )
    p_value = calibration_p(known)
    return _of_everyone(evidence, [Measurement(error, p_value, words, _has_few_outcomes(evidence))])


def measure_slices(evidence: Evidence) -> Measurements:
    table = slices(evidence)
    if table is None or "accuracy" not in summary(evidence).index:
        return "It needs true outcomes."
    overall = f"{1 - summary(evidence).loc['accuracy', 'value']:.1%}"
    if evidence.decided.known.sum() < 2 * SMALL_GROUP:
        return []
    found = [
        Measurement(
            row.lift,
            row.p_value,
            f"Where {row.rule} ({row.people:,} people), {row.error_rate:.1%} of decisions are "
            f"wrong, against {overall} overall.",
        )
        for row in table.itertuples()
    ] or [Measurement(1.0, 1.0, f"No slice is confirmed to err more than the overall {overall}.")]
    return _of_everyone(evidence, found)


def doubt_training_rows(evidence: Evidence) -> str | None:
    return FITTED_ON_THESE if evidence.is_training_data else None


def doubt_ranking(evidence: Evidence) -> str | None:
    """The AUC within the approved is another figure than that of everyone, and mostly lower."""
    return doubt_training_rows(evidence) or (
        _ONLY_APPROVED if sees_only_approved(evidence) else None
    )


def _of_everyone(evidence: Evidence, found: list[Measurement]) -> list[Measurement]:
    """Errors among the approved can flag a check, but cannot pass it for the refused."""
    if found and sees_only_approved(evidence):
        return [*found, Measurement.unknown(f"{found[0].words} {_ONLY_APPROVED}")]
    return found


def _has_few_outcomes(evidence: Evidence) -> bool:
    return bool(evidence.decided.known.sum() < SMALL_GROUP)
