"""What is flagged, inconclusive or passed, and against which group."""

import itertools

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets import variants
from tests.dashboard.pages import Page
from tests.fairness.applicants import ASKED, MODEL, SCORES, applicants, status


def decided(cells, **more):
    """Audit past decisions. Each cell names its groups, and has its people and its approved."""
    rows = [(*cell, k < some) for cell, (size, some) in cells.items() for k in range(size)]
    names = ["race", "sex"][: len(rows[0]) - 1]
    table = pd.DataFrame(rows, columns=[*names, "approved"])
    return fx.audit(None, table, target="approved", favorable=True, sensitive=names, **more)


def reference(audit, attribute="race"):
    return audit.groups.set_index("attribute").query("is_reference").loc[attribute, "group"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"a": (400, 240), "b": (400, 236), "c": (20, 12)}, "passed"),
        ({"a": (400, 240), "b": (400, 236), "c": (20, 7)}, "inconclusive"),
        ({"a": (400, 240), "b": (400, 236), "c": (20, 0)}, "flagged"),
        ({"a": (40, 24), "b": (40, 18)}, "inconclusive"),
        ({"a": (9, 6), "b": (9, 6)}, "inconclusive"),
        ({"a": (400, 240)}, "not applicable"),
    ],
)
def test_only_a_known_figure_that_meets_its_threshold_passes(cells, expected):
    audit = decided(cells)
    assert status(audit, "impact_ratio") == expected
    order = ["flagged", "inconclusive", "passed", "not applicable"]
    assert audit.findings["status"].map(order.index).is_monotonic_increasing


def test_a_small_group_is_not_the_reference_even_if_it_is_stated():
    assert reference(decided({"a": (400, 200), "b": (5, 5)})) == "a"
    assert reference(decided({"a": (20, 10), "b": (1, 1)})) == "a"
    hidden = decided({"a": (400, 320), "b": (400, 160), "c": (3, 1)}, reference={"race": "c"})
    assert (reference(hidden), hidden.impact_ratio) == ("a", 0.5)
    assert status(hidden, "impact_ratio") == "flagged" and '"a" stands in' in " ".join(hidden.notes)
    even = decided({"a": (400, 320), "b": (400, 320), "c": (3, 3)}, reference={"race": "c"})
    assert status(even, "impact_ratio") == "inconclusive"


def test_a_lucky_group_hides_no_disparity_between_large_ones():
    def audited(cells, **more):
        parts = [
            pd.DataFrame({"race": race, "pd": (np.arange(size) + 0.5) / size * 0.3 / rate})
            for race, (size, rate) in cells.items()
        ]
        rows = pd.concat(parts, ignore_index=True).assign(sex="f", default=0)
        asked = ASKED | SCORES | {"sensitive": ["race", "sex"]} | more
        return fx.audit(None, rows, **asked)

    large = {"a": (3000, 0.8), "b": (3000, 0.62)}
    kinds = ["impact_ratio", "significance", "intersections", "wrong_refusals", "score_smd"]
    lucky = audited(large | {"c": (31, 0.81)})
    assert (reference(lucky), lucky.impact_ratio) == ("c", pytest.approx(0.62 / (25 / 31)))
    found = lucky.findings.set_index("finding").loc[kinds]
    assert (found["status"] == "flagged").all()
    assert found.loc["impact_ratio", "figure"] == pytest.approx(0.62 / 0.8)
    stated = audited(large | {"c": (31, 0.81)}, reference={"race": "c"})
    assert status(stated, "impact_ratio") == "inconclusive"


def test_a_group_that_one_weight_outweighs_is_not_the_reference():
    rows = pd.DataFrame({"race": np.repeat([*"abc"], [500, 500, 40]), "weight": 1.0})
    rows["approved"] = rows.index % 10 < rows["race"].map({"a": 8, "b": 6, "c": 5})
    rows.loc[1000, "weight"] = 500
    asked = {"target": "approved", "favorable": True, "sensitive": "race", "weights": "weight"}
    audit = fx.audit(None, rows, **asked)
    assert (reference(audit), audit.impact_ratio) == ("a", pytest.approx(0.75))
    assert status(audit, "impact_ratio") == "flagged"


def test_intersections_that_are_all_small_have_no_reference():
    audit = decided({race + sex: (20, 10) for race in "abc" for sex in "fm"} | {"df": (12, 12)})
    crossed = audit.groups.query("attribute == 'race & sex'")
    assert not crossed["is_reference"].any() and crossed["impact_ratio"].isna().all()
    found = audit.findings.set_index("finding").loc["intersections"]
    assert found["status"] == "inconclusive" and "nothing to compare" in found["words"]


def test_intersections_stand_apart_and_use_each_stated_reference():
    cells = {"af": (200, 180), "am": (200, 100), "bf": (200, 90), "bm": (200, 160)}
    for stated, group in (({}, "a & f"), ({"race": "b"}, "b & m"), ({"sex": "m"}, "b & m")):
        assert reference(decided(cells, reference=stated), "race & sex") == group
    audit = decided(cells)
    assert audit.impact_ratio == pytest.approx(250 / 280)
    assert audit.demographic_parity_gap == pytest.approx(30 / 400)
    own = audit.groups.set_index("group").loc["b", ["impact_ratio_low", "impact_ratio_high"]]
    assert audit.summary.loc["impact_ratio", ["low", "high"]].tolist() == pytest.approx([*own])
    assert status(audit, "intersections") == "flagged"


@pytest.mark.parametrize("seen", [0, 3, 40])
def test_errors_are_not_passed_where_the_refused_have_hardly_an_outcome(seen):
    rows, asked = applicants(1500), ASKED | SCORES | {"sensitive": "sex"}
    is_refused = rows["pd"] > 0.3
    is_unseen = is_refused & (is_refused.cumsum() > seen)

    def audited(is_unknown):
        return fx.audit(None, rows.assign(default=rows["default"].mask(is_unknown)), **asked)

    of_women = audited(is_unseen & (rows["sex"] == "female"))
    assert status(of_women, "wrong_refusals") == "inconclusive"
    audit = audited(is_unseen)
    assert status(audit, "auc") == status(audit, "calibration") == "inconclusive"
    assert status(audit, "wrong_refusals") == "not applicable"
    assert status(audited(rows.index % 5 > 0), "auc") == "passed"


def test_errors_on_training_rows_are_inconclusive():
    rows, of_errors = applicants(600), ["auc", "calibration", "slices", "wrong_refusals"]
    unknown, seen = (
        fx.audit(MODEL, rows, **ASKED, training_rows=told).findings.set_index("finding")
        for told in (None, True)
    )
    assert unknown.loc["auc", "status"] == "passed"
    assert (seen.loc[of_errors, "status"] == "inconclusive").all()
    assert seen.loc[of_errors, "words"].str.contains("fitted on these rows").all()
    assert seen.drop(of_errors).equals(unknown.drop(of_errors))


def test_many_attributes_that_the_model_reads_get_an_audit(monkeypatch):
    random, sizes = np.random.default_rng(0), dict(zip("abcdef", (5, 4, 2, 2, 2, 2), strict=True))
    rows = pd.DataFrame({name: random.integers(0, size, 60) for name, size in sizes.items()})
    every = np.array([*itertools.product(*map(range, sizes.values()))]).sum(axis=1) > 5
    agreeing = ((rows.sum(axis=1).to_numpy()[:, None] > 5) == every).sum(axis=1) - 1

    def audited():
        return fx.audit(lambda r: r.sum(axis=1) > 5, rows, favorable=True, sensitive=list(sizes))

    exact = audited().consistency
    assert exact == pytest.approx(agreeing.mean() / (len(every) - 1))
    monkeypatch.setattr(variants, "_MOST_ROWS", 0)
    drawn = audited()
    assert drawn.consistency == pytest.approx(exact, abs=0.02)
    assert "of 320 combinations" in drawn.attributes["tried"].iloc[-1]


def test_a_comment_on_the_pairs_stays_with_them():
    saved = fx.open_model(fx.add_model(MODEL, applicants(200), **ASKED))
    saved.update(comments={"pairs": "We read ten."}, criteria={"pair_excess": 0.1})
    page = Page("audit", model=saved.id)
    page.open_tab("Individuals")
    assert page.widget("text_input", "Your comment on the pairs").value == "We read ten."
