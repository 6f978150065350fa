"""Random cases asked again under the margin of ``survival``.

The margin is drawn and not fitted, so that it is often the very mean score of a point. The oracle
scores each point under each refit in turn, where the solvers read all of them as one form.
"""

import random
import warnings
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np

from fairexplain.case.question import explainer_of
from fairexplain.case.resolve import resolve_for_one
from fairexplain.errors import FairexplainError
from fairexplain.models.refitting import refit
from fairexplain.recourse.margins import Margin, average_scores
from tests.proofs.cases import Case, Company

#: The share of the cases that are asked again.
WITH_MARGIN = 0.05
REFITS = 2


@dataclass
class CaseWithMargin(Case):
    margin: Margin

    def check(self):
        with mock.patch("fairexplain.case.question._margin", return_value=self.margin):
            return super().check()


def add_margins(cases, seed, share):
    """The cases, some of which are followed by the same question with a margin."""
    dice = random.Random(f"margin {seed}")
    for case in cases:
        yield case
        accepted = case.brute.accepted
        if dice.random() < share and len(case.fitted) == 1 and accepted.any() and not accepted[0]:
            try:
                with warnings.catch_warnings(action="ignore"):
                    again = _with_margin(case, dice)
            except FairexplainError:  # the case itself has shown whether that is a fault
                continue
            yield again


def _with_margin(case, dice):
    arguments = case.arguments
    resolved = resolve_for_one(arguments["model"], arguments, arguments["data"])
    explainer, refits = explainer_of(resolved), _make_refits(resolved, dice)
    means = average_scores(explainer, refits)

    def score(rows):
        return np.min([mean.predict(explainer.data.sets.collapsed(rows)) for mean in means], axis=0)

    scores = score(case.brute.grid.rows)
    level = float(dice.choice(scores[case.brute.accepted]))
    level = level if dice.random() < 0.5 else float(f"{level:.2g}")
    asked = {"survival": dice.uniform(0.5, 0.99)}  # its own, or an earlier margin would be reused
    fields = vars(case) | {
        "corner": "with a margin",
        "arguments": arguments | asked,
        "brute": replace(case.brute, accepted=case.brute.accepted & (scores >= level)),
        "accepts": lambda scored: case.accepts(scored) & (score(scored.rows) >= level),
        "company": Company(case.company.people, case.company.arguments | asked),
    }
    return CaseWithMargin(**fields, margin=Margin(refits, level))


def _make_refits(resolved, dice):
    """Fits to the model's own answers on some rows. With no recipe, its score stands alone."""
    model, frame = resolved.model.without_policy, resolved.whole.expanded.frame
    samples = [frame.sample(frac=0.8, random_state=dice.randrange(1000)) for _ in range(REFITS)]
    try:
        refits = tuple(refit(model, rows, model.predict(rows)) for rows in samples)
        classes = {str(each.classes_) for each in (model, *refits)}
    except FairexplainError:
        return ()
    return refits if len(classes) == 1 else ()
