"""The words for a model's scores and an audit's columns, on pages, in commands and in reports."""

#: Each figure that is a share from 0 to 1.
SHARES = {
    "selection_rate": "Selection rate",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "false_positive_rate": "False positive rate",
    "false_negative_rate": "False negative rate",
    "consistency": "Consistency",
    "strict_consistency": "Strict consistency",
    "affected_consistency": "Consistency of the affected",
    "base_rate": "Observed rate",
    "mean_score": "Mean probability",
    "calibration_error": "Calibration error",
    "demographic_parity_gap": "Demographic parity gap",
    "equalized_odds_gap": "Equalized odds gap",
    "probability": "Probability",
    "standard_error": "Standard error of balanced accuracy",
    "ideal": "Correct and consistent",
    "unfair": "Correct, not consistent",
    "fair_error": "Wrong but consistent",
    "worst": "Wrong and not consistent",
}
#: Each figure that is read as a plain decimal.
DECIMALS = {
    "impact_ratio": "Impact ratio",
    "lowest_impact_ratio": "Lowest impact ratio",
    "auc": "AUC",
    "strength": "Strength",
}
LABELS = {
    **SHARES,
    **DECIMALS,
    "attribute": "Attribute",
    "group": "Group",
    "people": "People",
    "small": "Small",
    "favored": "Favored",
    "with_outcome": "With an outcome",
    "compared": "Groups compared",
    "left_out": "Left out as small",
    "in_headline": "In the headline",
    "tried": "Values tried",
    "changed": "Changed",
    "by_construction": "By construction",
    "column": "Column",
    "decision": "Decision",
}
