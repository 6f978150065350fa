"""Each term in plain words, for tooltips."""

_GROUPS = (
    "It is the widest over each sensitive attribute and their intersections. Groups under 30 "
    "people are left out, as long as two others remain."
)

TERMS = {
    "balanced_accuracy": "The mean of two hit rates: among people with the favorable outcome, and "
    "among the rest. Guessing scores 50%.",
    "accuracy": "The share of all decisions that are correct. A threshold that raises balanced "
    "accuracy often lowers this.",
    "consistency": "How often a decision stays the same when only the person's sensitive values "
    "are changed, averaged over people and over every other combination of values.",
    "strict_consistency": "The share of people whose decision no change of sensitive values turns.",
    "affected_consistency": "Consistency among the people who hold one of the two proxy levels. "
    "Nobody else can change.",
    "demographic_parity_gap": "The highest share of favorable decisions in a group, less the "
    f"lowest. {_GROUPS}",
    "equalized_odds_gap": "The widest difference between groups in true or in false positive "
    f"rate. {_GROUPS}",
    "sensitive": "Columns that the decision should not depend on, such as sex or age.",
    "trial": "One model fitted with one set of hyperparameters.",
    "candidate": "A fitted model with a decision rule: a threshold and a blend. One trial, "
    "which is one fit, gives several.",
    "front": "The candidates that no other beats on both objectives at once.",
    "knee": "The recommended compromise: where the front bends most. In the wide space, the most "
    "consistent candidate within one standard error of that point's balanced accuracy.",
    "floors": "The least that the knee must score. Candidates below them are excluded.",
    "threshold": "The decision is favorable where the model's probability is at least this.",
    "blend": "From 0, the person's own score, to 1, their score averaged over every combination "
    "of sensitive values.",
    "trivial": "It gives nearly everyone the same decision, so its consistency means nothing.",
    "reads_sensitive": "A person's own sensitive values can move their decision, which the "
    "law forbids to many lenders and employers.",
    "matrix": "People by whether their decision is correct, and whether it stays the same under "
    "every variant of their sensitive values (strict consistency).",
    "validation_rows": "A fifth of the rows, on which candidates are compared and not fitted. With "
    "cross-validation, every row but the test rows takes its turn.",
    "test_rows": "A fifth of the rows, which the search never sees. Each look at them is recorded, "
    "because choosing again after a look spoils the test.",
    "selection_rate": "The share of people who get the favorable decision.",
    "impact_ratio": "A group's selection rate over the highest among groups that are not small.",
    "lowest_impact_ratio": "The lowest selection rate of a group over the highest.",
    "false_positive_rate": "Of those without the favorable outcome, the share who were favored.",
    "false_negative_rate": "Of those with the favorable outcome, the share who were refused.",
    "auc": "How often a person with the favorable outcome scores above one without. "
    "Guessing gives 0.5.",
    "base_rate": "The share who really had the favorable outcome.",
    "calibration_error": "How far the probabilities lie from the observed rates, on average.",
    "strength": "Strength is measured on held-out rows, from 0 for a guess to 1 for certainty.",
    "in_headline": "The headline gaps leave out a grouping that puts most people in small groups.",
    "small": "Fewer than 30 people, which is too few to judge by.",
    "effort": "Each change as a share of its variable's range, times its relative cost, in one "
    "total. A change of category counts as the whole range unless the categories have an order.",
    "reasons": "Shapley values: each column's share of the difference between this person's score "
    "and the average. They are estimated by sampling, and the whiskers are standard errors.",
    "hamming": "The share of people on whom two models decide differently.",
    "sieve": "Of the options that each row's model gives, how many each column's model accepts "
    "too. The diagonal is the size of its own set.",
    "sieved_union": "Those of the models' own options that all the others accept too, less any "
    "that asks more than another of them.",
    "joint_set": "The smallest changes that satisfy all the models at once. It can hold options "
    "that are in no model's own set.",
}
