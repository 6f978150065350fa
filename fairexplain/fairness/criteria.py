"""The thresholds that findings are judged by. Each default is a convention, and no rule of law."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

from fairexplain.errors import FairexplainError, require_known, require_type


@dataclass(frozen=True)
class Criterion:
    label: str
    default: float
    #: Whether a figure must reach it, and not stay within it.
    is_least: bool
    format: str = ".2f"
    most: float = 1.0

    def is_missed(self, figure: float, threshold: float) -> bool:
        return figure < threshold if self.is_least else figure > threshold


CRITERIA = {
    "impact_ratio": Criterion("Impact ratio", 0.8, True),
    "adverse_ratio": Criterion("Ratio of refusals", 2.0, False, most=math.inf),
    "odds_ratio": Criterion("Odds of a refusal after controls", 1.25, False, most=math.inf),
    "significance": Criterion("Significance level", 0.05, True, ".2g"),
    "consistency": Criterion("Consistency", 0.99, True, ".1%"),
    "decided_otherwise": Criterion("Share decided otherwise", 0.01, False, ".1%"),
    "hurt": Criterion("Share whom doing better can hurt", 0.01, False, ".1%"),
    "refusal_gap": Criterion("Gap in wrong refusals", 0.05, False, ".1%"),
    "score_smd": Criterion("Standardized mean difference", 0.2, False, most=math.inf),
    "proxy_strength": Criterion("Proxy strength", 0.5, False),
    "auc": Criterion("AUC", 0.7, True, ".3f"),
    "psi": Criterion("Population stability index", 0.1, False, ".3f", math.inf),
    "change": Criterion("Change over time", 0.05, False, ".3f"),
    "calibration_error": Criterion("Calibration error", 0.05, False, ".1%"),
    "slice_lift": Criterion("A slice's errors, times the overall rate", 1.5, False, most=math.inf),
}
#: Criteria that stored settings may hold, and that judge nothing.
_RETIRED = ("pair_excess",)


def criteria_of(stated: Mapping[str, float] | None) -> dict[str, float]:
    """Every criterion's threshold: the stated one, which is checked, or else its default."""
    require_type(stated, Mapping | None, "`criteria` is a dict, such as {'impact_ratio': 0.9}")
    stated = {name: value for name, value in (stated or {}).items() if name not in _RETIRED}
    require_known(stated, CRITERIA, "criterion")
    for name, value in stated.items():
        if not (isinstance(value, Real) and 0 <= float(value) <= CRITERIA[name].most):
            span = "up" if math.isinf(CRITERIA[name].most) else "to 1"
            raise FairexplainError(
                f"The criterion {name!r} is a number from 0 {span}, not {value!r}."
            )
    return {name: float(stated.get(name, each.default)) for name, each in CRITERIA.items()}
