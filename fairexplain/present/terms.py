"""The words on every medium: what each term means, and how each column is headed and written."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from fairexplain.datasets.schema import plain
from fairexplain.metrics import METRICS


@dataclass(frozen=True)
class Heading:
    label: str
    #: The format of numbers, as Python's ``format`` takes it.
    format: str = ""
    meaning: str | None = None
    is_p_value: bool = False

    def text(self, value: Any) -> str:
        value = plain(value)
        if self.is_p_value and value < 0.001:
            return "< 0.001"
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if isinstance(value, int | float):
            if value == math.inf:
                return "unbounded"
            return format(value, self.format or ("," if isinstance(value, int) else ",.6g"))
        return str(value)

    def with_interval(self, value: float, low: float, high: float) -> str:
        if math.isnan(value) or math.isnan(low):
            return "" if math.isnan(value) else self.text(value)
        bounds = f"({self.text(low)} to {self.text(high)})".replace(" ", "\N{NO-BREAK SPACE}")
        return f"{self.text(value)} {bounds}"


TERMS = {
    **{name: metric.definition for name, metric in METRICS.items()},
    "sensitive": "Columns that the decision should not depend on, such as sex or age.",
    "approval_rate": "The share of people who are approved. Approving more also locks fewer out.",
    "trial": "One model fitted with one set of hyperparameters.",
    "candidate": "A fitted model with a decision rule: a threshold and a blend. One trial, "
    "which is one fit, gives several.",
    "front": "The candidates that no other beats on every objective at once.",
    "knee": "The recommended compromise is the knee, where the front bends most. In the wide "
    "space, it is the most consistent candidate within one standard error of that point's "
    "balanced accuracy. With recourse, it is the one that locks out the fewest within a standard "
    "error of that candidate.",
    "floors": "The least that the knee must score. Candidates below them are excluded.",
    "threshold": "The decision is favorable where the model's probability is at least this.",
    "blend": "From 0, the person's own score, to 1, their score averaged over every combination "
    "of sensitive values.",
    "tilt": "A tilt raises the scores of people whose other columns resemble a disfavored group's. "
    "So it leans on that group's proxies, which some lenders may not do, and its score is no "
    "longer a calibrated probability.",
    "unsettled": "How many of those who count as locked out were not proved to be: no way out was "
    "found for them within the budget.",
    "tolerance": "The most AUC that an alternative may give up, against the champion.",
    "trivial": "It gives nearly everyone the same decision, so its consistency means nothing.",
    "reads_sensitive": "A person's own sensitive values can move their decision, which the "
    "law forbids to many lenders and employers.",
    "matrix": "People by whether their decision is correct, and whether it stays the same under "
    "every variant of their sensitive values (strict consistency).",
    "decided_otherwise": "A person is decided otherwise if any other value of the attribute, with "
    "all else the same, changes their decision.",
    "largest_change": "The most that the score moves is for anyone within the data's ranges.",
    "hurt": "An approved person is turned if they lose that at some better value of the column, "
    "with all else the same.",
    "validation_rows": "A fifth of the rows, on which candidates are compared and not fitted. With "
    "cross-validation, every row but the test rows takes its turn.",
    "test_rows": "A fifth of the rows, which the search never sees. Each look at them is recorded, "
    "because choosing again after a look spoils the test.",
    "impact_ratio": "A group's selection rate over that of its reference group.",
    "weighted_ratio": "The impact ratio if each person counts in each group by their probability. "
    "That understates a gap.",
    "refusal_rate": "The share who are refused. Someone who is referred is not.",
    "adverse_ratio": "A group's share refused over that of its reference group.",
    "odds_ratio": "A group's odds of a refusal over those of its reference group, among people "
    "who are alike in the legitimate columns.",
    "reference": "The group that the others are set against. By default, the most often favored of "
    "those that are not small.",
    "p_value": "How often chance alone would give such a gap, adjusted for the number of groups.",
    "score_smd": "The group's mean score less that of its reference group, in pooled standard "
    "deviations. Below 0 is worse.",
    "pairs": "A comparable pair is a refused person beside the most similar approved one of the "
    "reference group. Pairs are examples to read, and no test of fairness.",
    "psi": "The population stability index, on the baseline's deciles or levels, with bins for "
    "new and for missing values. By convention, under 0.1 is no shift and over 0.25 a large one.",
    "new": "The share of people with a value of a kind that the baseline does not have.",
    "bad_rate": "The share of the approved who did not have the favorable outcome.",
    "lowest_impact_ratio": (
        "The lowest selection rate of a group, over that of its reference group."
    ),
    "strength": "Strength is measured on held-out rows, from 0 for a guess to 1 for certainty.",
    "in_headline": "The headline's ratio and gaps are of the attribute with the lowest ratio.",
    "small": "Fewer than 30 people, which is too few to judge by.",
    "effort": "Each change as a share of its variable's usual range, which leaves out the lowest "
    "and the highest 1% of the values, times its relative cost, in one total. A change of "
    "category counts as the whole range unless the categories have an order.",
    "reasons": "Shapley values: each column's share of the difference between this person's score "
    "and the average. They are exact for linear models and trees, and never depend on a seed.",
    "holds": "Advice holds if it still works with the person's sensitive values changed and, in a "
    "study, under a few other candidates from the front.",
    "survival": "Advice survives if it still works once the model is fitted again, by the same "
    "recipe on most of the same rows. The least effort often does not. Name a share, and options "
    "must clear a margin at which about that share does. The first search refits the model 20 "
    "times.",
    "dependable": "An option is dependable if it still works when the person goes further in any "
    "of its changes, up to the limits. More of a good thing can otherwise be refused.",
    "sieve": "Of the options that each row's model gives, how many each column's model accepts "
    "too. The diagonal is the size of its own set.",
    "sieved_union": "Those of the models' own options that the others accept too, less any that "
    "asks more than another of them. Models that are set aside take no part.",
    "joint_set": "The smallest changes that satisfy, at once, the models that are not set aside. "
    "It can hold options that are in no model's own set.",
}

_NAMED = (
    *("attribute", "group", "people", "small", "favored", "changed", "by_construction", "column"),
    *("decision", "model", "threshold", "blend", "knee", "measure", "value", "time", "reason"),
    *("reads_sensitive", "status", "note", "study", "space", "varied", "kind", "values"),
)
_LABELS = {
    **{name: (name.capitalize().replace("_", " "), "") for name in _NAMED},
    **{name: (metric.label, metric.format) for name, metric in METRICS.items()},
    "candidate": ("Candidate", "d"),
    "approval_rate": ("Approval rate", ".1%"),
    "unsettled": ("Not settled", ""),
    "on_front": ("Combined front", ""),
    "excluded": ("Excluded", ""),
    "model_knee": ("Model's knee", ""),
    "trivial": ("Trivially fair", ""),
    "probability": ("Probability", ".2%"),
    "ideal": ("Correct and consistent", ".2%"),
    "unfair": ("Correct, not consistent", ".2%"),
    "fair_error": ("Wrong but consistent", ".2%"),
    "worst": ("Wrong and not consistent", ".2%"),
    "impact_ratio": ("Impact ratio", ".2f"),
    "lowest_impact_ratio": ("Lowest impact ratio", ".2f"),
    "weighted_ratio": ("Ratio by weighting", ".2f"),
    "estimated": ("Estimated", ""),
    "refusal_rate": ("Refusal rate", ".1%"),
    "adverse_ratio": ("Ratio of refusals", ".2f"),
    "adverse_ratio_low": ("Ratio of refusals, at least", ".2f"),
    "adverse_ratio_high": ("Ratio of refusals, at most", ".2f"),
    "odds_ratio": ("Odds ratio after controls", ".2f"),
    "raw_odds_ratio": ("Raw odds ratio", ".2f"),
    "reference": ("Against", ""),
    "strength": ("Strength", ".2f"),
    "effective_size": ("Effective size", ""),
    "with_outcome": ("With an outcome", ""),
    "compared": ("Groups compared", ""),
    "left_out": ("Left out as small", ""),
    "in_headline": ("In the headline", ""),
    "tried": ("Values tried", ""),
    "gaps": ("Missing", ""),
    "is_reference": ("Reference", ""),
    "impact_ratio_low": ("Ratio, at least", ".2f"),
    "impact_ratio_high": ("Ratio, at most", ".2f"),
    "score_smd": ("Score gap (SMD)", ".2f"),
    "psi": ("Stability index", ".3f"),
    "new": ("New values", ".1%"),
    "bad_rate": ("Bad rate", ".1%"),
}
HEADINGS = {name: Heading(*words, TERMS.get(name)) for name, words in _LABELS.items()} | {
    "p_value": Heading("p-value", ".3f", TERMS["p_value"], is_p_value=True),
    "adverse_p_value": Heading("Refusals' p-value", ".3f", TERMS["p_value"], is_p_value=True),
    "score_p_value": Heading("Score gap's p-value", ".3f", TERMS["p_value"], is_p_value=True),
}


def amount(number: float) -> str:
    """A prediction to four digits or so, never with an exponent for being large."""
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
