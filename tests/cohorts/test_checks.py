"""Unknown people and unproved efforts give a range, which flags only if both ends agree."""

import numpy as np
import pandas as pd
import pytest

from fairexplain.datasets.policy import Groups
from fairexplain.fairness.criteria import criteria_of
from fairexplain.recourse.actions import Action
from fairexplain.recourse.cohorts.batch import Examined, Explanations
from fairexplain.recourse.cohorts.checks import CHECKS
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.request import Request

EFFORTS = np.linspace(1, 2, 100)


def group(*, no_way=0, unknown=0, more=0.0, slack=0.0):
    """A hundred refused people, whose efforts are ``more`` than usual and ``slack`` over bounds."""
    status = np.repeat(["impossible", "not_found", "complete"], [no_way, unknown, 100])[:100]
    effort = np.where(status == "complete", EFFORTS + more, np.nan)
    bound = np.nan_to_num(effort - slack)
    columns = {"least_effort": effort, "least_bound": bound, "least_proved": not slack}
    return pd.DataFrame({"status": status, **columns})


@pytest.mark.parametrize(
    ("first", "second", "finding", "expected"),
    [
        ({}, {"no_way": 40}, "ways_out", "flagged"),
        ({}, {"unknown": 40}, "ways_out", "inconclusive"),
        ({}, {"no_way": 40, "unknown": 10}, "ways_out", "flagged"),
        ({}, {"unknown": 5}, "ways_out", "passed"),
        ({"unknown": 40}, {"no_way": 40}, "ways_out", "inconclusive"),
        ({"no_way": 40}, {"no_way": 5, "unknown": 36}, "ways_out", "inconclusive"),
        ({"unknown": 100}, {"unknown": 100}, "ways_out", "inconclusive"),
        ({}, {"more": 0.5}, "effort", "flagged"),
        ({}, {"more": 0.5, "slack": 0.6}, "effort", "inconclusive"),
        ({}, {"more": 0.5, "slack": 0.1}, "effort", "flagged"),
        ({"slack": 0.5}, {}, "effort", "inconclusive"),
        ({}, {"slack": 0.5}, "effort", "inconclusive"),
        ({"slack": 0.01}, {"slack": 0.01}, "effort", "passed"),
    ],
)
def test_a_finding_stands_only_if_both_ends_agree(first, second, finding, expected):
    people = pd.concat([group(**first), group(**second)], ignore_index=True)
    rows = people.assign(position=people.index).to_dict("records")
    groups = Groups(pd.DataFrame({"sex": pd.Categorical(np.repeat(["f", "m"], 100))}))
    results = Results(groups, Examined.of([Explanations.of(rows)]), Request((Action("pay"),)))
    check = next(each for each in CHECKS if each.name == finding)
    assert check.finding(results, criteria_of(None)).status == expected
    assert results.gaps["clear"][results.gaps["measure"] != "unknown"].any() == (
        expected == "flagged"
    )
