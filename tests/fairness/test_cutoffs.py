import pytest
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx

LOANS = fx.load("loans")


def chance(rows):
    return 1 / (1 + rows["duration"] / 24 + 5 / rows["age"])


def test_each_row_is_the_audit_of_the_model_with_that_cut_off():
    def audited(threshold):
        return fx.audit(fx.wrap(chance, favorable="good", threshold=threshold), LOANS)

    table = audited(0.5).cutoffs
    assert table.loc[table["in_use"], "threshold"].tolist() == [0.5]
    for row in table.iloc[::6].itertuples():
        audit = audited(row.threshold)
        lowest = audit.gaps["lowest_impact_ratio"][:2].min()
        expected = audit.groups.query("attribute == 'age'")["favored"].sum() / 1000
        assert (row.approval_rate, row.impact_ratio) == pytest.approx((expected, lowest))
        assert row.balanced_accuracy == audit.balanced_accuracy
    tree = DecisionTreeClassifier(max_depth=3).fit(
        LOANS.frame[["amount"]], LOANS.frame["credit_risk"]
    )
    own = fx.audit(tree, LOANS)
    assert own.cutoffs.query("in_use")["approval_rate"].tolist() == [own.selection_rate]
    assert fx.audit(None, LOANS).cutoffs is None
