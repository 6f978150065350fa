"""An estimated attribute in a saved model: its files, letters, population, searches and report."""

import json
import zipfile

import lightgbm
import numpy as np
import pytest

import fairexplain as fx
from fairexplain.cli import main
from tests.fairness.surnames import REVIEW, lend, lender_rows

INCOME = fx.Action("income", high=56, direction="up")


def booster(rows):
    """A champion that leans on savings, though they say nothing of repaying."""
    model = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=8, verbose=-1)
    return model.fit(rows[["income", "savings"]], (lend(rows) >= 0.5) * 1)


def data_of(rows, review=REVIEW):
    return fx.load(rows, target="repaid", favorable=1, sensitive=["race"], review=review)


@pytest.fixture(scope="module")
def lender():
    rows, is_black = lender_rows(3000)
    return rows, is_black, booster(rows)


@pytest.fixture
def saved(lender):
    rows, model = lender[0], fx.wrap(lender[2], threshold=0.5, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, data_of(rows), training_rows=False))
    saved.update(actionable=[INCOME], reference={"race": "white"})
    return saved


def test_a_settings_file_checks_later_rows_by_it(saved, lender, tmp_path, capsys):
    saved.export_settings(settings := tmp_path / "settings.json")
    assert json.loads(settings.read_text())["table"]["estimated"] == REVIEW["estimated"]
    later = lender_rows(3000, seed=5)[0]
    later.to_csv(rows := tmp_path / "later.csv", index=False)
    lender[2].booster_.save_model(model := tmp_path / "model.txt")
    with pytest.raises(SystemExit) as ended:
        main(["check", str(rows), "--model", str(model), "--settings", str(settings), "--json"])
    said = capsys.readouterr()
    assert ended.value.code == 1, said.err
    finding = json.loads(said.out)["findings"][0]
    assert finding["figure"] == pytest.approx(fx.audit(saved, later).impact_ratio)
    assert "race (estimated)" in finding["words"]


def test_a_function_is_never_given_the_probabilities_even_if_they_are_declared_later():
    rows = lender_rows(400)[0]
    model = fx.wrap(lend, threshold=0.5, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, fx.load(rows, target="repaid", favorable=1)))
    saved.update(**REVIEW, sensitive=["race"])
    assert not any("reads the probabilities" in note for note in fx.audit(saved).notes)
    assert len(fx.reason_codes(saved)) == (lend(rows) < 0.5).sum()
    seen = set()

    def spy(people):
        seen.update(people.columns)
        return lend(people)

    model, data = fx.wrap(spy, threshold=0.5, favorable_side="above"), data_of(rows)
    fx.audit(model, data).tables()
    fx.explain(model, rows.iloc[int(lend(rows).argmin())], data=data, actionable=["income"])
    fx.explain_all(model, rows[:30], data=data, actionable=["income"])
    assert seen == {"income", "savings", "sex"}


def test_no_estimate_reaches_a_letter(saved, lender, tmp_path):
    rows = lender[0][:30]
    texts = []
    for people in (rows, rows.drop(columns=["p_white", "p_black"])):
        fx.letters(saved, tmp_path / "letters.zip", people=people, workers=1)
        with zipfile.ZipFile(tmp_path / "letters.zip") as letters:
            texts.append([letters.read(name).decode() for name in letters.namelist()])
    assert texts[0] == texts[1]
    assert len(texts[0]) > 5
    for setting in (
        {"template": "Dear {p_black}, {reasons}"},
        {"actionable": ["p_black"]},
        {"knockouts": [fx.Knockout("p_black > 0.9", reason="Likely")]},
        {"reasons": {"R1": {"text": "At {p_black}", "columns": ["income"]}}},
    ):
        with pytest.raises(fx.FairexplainError, match="p_black"):
            saved.update(**setting)


def test_a_population_and_its_report_estimate_each_groups_ways_out(saved, lender):
    _, is_black, _ = lender
    cohort = fx.explain_all(saved, keep=True, workers=1)
    status, row = cohort.people["status"][is_black], cohort.groups.set_index("group").loc["black"]
    refused = status[status != "already_met"]
    assert row["refused"] == pytest.approx(len(refused), rel=0.1)
    assert row["way_out_low"] <= (refused == "complete").mean() <= row["way_out_high"]
    assert row["effort_mean"] == pytest.approx(
        cohort.people["least_effort"][is_black].mean(), rel=0.15
    )
    assert (row["estimated"], row["way_out_reference"]) == (True, "white")
    assert np.isnan(row["effort_median"])
    assert set(cohort.actions["attribute"]) == {"Everyone"}
    assert "calibrated" in cohort.notes[0]
    report = fx.report(saved)
    assert f"{row['way_out']:.1%} have one in" in report
    assert "By race (estimated), each figure is from a regression" in report


@pytest.mark.parametrize("likely", [3, 12])
def test_the_report_pools_a_group_that_rests_on_a_few_people(lender, likely):
    """Twelve are enough for a group's rate, and too few of them repaid for its wrong refusals."""
    rows = lender[0][:1000].assign(p_rare=0.15 if likely == 3 else 0.0)
    rows.loc[: likely - 1, "p_rare"] = 0.99
    rows[["p_white", "p_black"]] = rows[["p_white", "p_black"]].mul(1 - rows["p_rare"], axis=0)
    review = {"estimated": {"race": REVIEW["estimated"]["race"] | {"islander": "p_rare"}}}
    saved = fx.open_model(fx.add_model(lender[2], data_of(rows, review)))
    assert "islander" in fx.audit(saved).groups["group"].tolist()
    report = fx.report(saved)
    assert "black and smaller groups" in report
    assert (report.count("islander") == 1) == (likely == 3)  # the settings name it once


def test_alternatives_raise_the_true_ratio_without_reading_the_probabilities(saved, lender):
    study = fx.alternatives(saved, trials=4, tolerance=0.1, tilt=True, workers=1)
    assert study.spec.columns == ("income", "savings")
    assert "Figures by race are estimated" in study.recommendation
    number = study.recommend()
    study.choose(number)
    assert study.confirmation().loc["impact_ratio", "low"] > 0
    fresh, is_black = lender_rows(20_000, seed=9)
    before, after = (
        approved[is_black].mean() / approved[~is_black].mean()
        for approved in (
            lender[2].predict(fresh[["income", "savings"]]),
            study.model(number).predict(fresh),
        )
    )
    assert after > before + 0.1
    assert "race (estimated)" in fx.report(study)
    with pytest.raises(fx.FairexplainError, match="No alternative may read"):
        fx.alternatives(saved, columns=["income", "p_black"])


def test_a_search_for_a_trade_off_neither_varies_nor_reads_them(lender):
    data = data_of(lender[0][:400])
    with pytest.raises(fx.FairexplainError, match="search for alternatives"):
        fx.optimize(data)
    study = fx.optimize(data, sensitive=["sex"], models=["logistic"], trials=1, workers=1)
    assert set(study.model().feature_names_in_) <= {"income", "savings", "sex"}
    audit = fx.audit(study.model(), data, sensitive=["sex", "race"])
    assert audit.groups["estimated"].sum() == 2
