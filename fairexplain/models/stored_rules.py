"""Decision rules as releases up to format 3 stored them.

The workspace's migrations use this. It lies below them because a user's own joblib file of a
wrapped model holds the same form, and is read with no workspace.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

#: What those releases stored of a wrapped model besides its estimator, in their order.
EARLIER_ARGUMENTS = (
    "favorable",
    "threshold",
    "features",
    "scores_other",
    "sensitive",
    "saved_with",
    "labels",
    "trained_with",
)


def upgraded_arguments(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A wrapped model's stored arguments in today's form, with the same decisions.

    A threshold was always a least score. That was the estimator's own number, or with
    ``scores_other`` 1 minus that number. For a classifier it was the favorable class's probability.
    """
    if "rule" in stored:
        return {name: value for name, value in stored.items() if name != "estimator"}
    arguments = {name: stored[name] for name in EARLIER_ARGUMENTS if name in stored}
    arguments.setdefault("features", stored.get("feature_names_in_"))
    threshold, is_mirrored = arguments.pop("threshold"), arguments.pop("scores_other", False)
    score_of = arguments["favorable"] if is_mirrored else None
    rule = {"threshold": threshold, "favorable_side": "above", "score_of": score_of}
    return arguments | {"rule": None if threshold is None else rule}
