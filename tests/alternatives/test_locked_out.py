"""A search for alternatives that reports who is locked out, and limits it."""

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

import fairexplain as fx
from fairexplain.api.studies.alternatives import why_search_is_out_of_date
from fairexplain.case.opening import open_case
from fairexplain.cli import cli
from fairexplain.recourse.features import Features
from fairexplain.recourse.reach import Reach
from fairexplain.recourse.request import Request
from fairexplain.search.lockout import settle_model
from tests.search.borrowers import ACTIONS, borrowers, locked_out_by_brute_force

READ = ["history", "savings", "debt", "store"]


def worst_share(model, people):
    is_stuck = locked_out_by_brute_force(model, people) & (model.predict(people) == 0)
    return is_stuck.groupby(people["sex"]).mean().max()


@pytest.fixture
def rows():
    frame = borrowers(2000).frame
    return frame.assign(store=2 * (frame["sex"] == "m") + frame.index % 2)


@pytest.fixture
def champion(rows):
    """It leans on a proxy, refers some, and has two knock-outs, of which one can be cleared."""
    model = LogisticRegression().fit(rows[READ], rows["repaid"])
    model.coef_[0, -1] *= 3
    knockouts = [fx.Knockout("debt > 4", reason="Debt"), fx.Knockout("history < -2", reason="Past")]
    return fx.wrap(model, threshold=0.8, favorable_side="above", refer=0.7, knockouts=knockouts)


def test_it_is_measured_for_each_model_and_limits_the_recommendation(rows, champion, tmp_path):
    roles = {"target": "repaid", "favorable": 1, "sensitive": "sex"}
    saved = fx.open_model(fx.add_model(champion, rows, **roles))
    saved.update(training_rows=False)
    with pytest.raises(fx.FairexplainError, match="what people can change"):
        fx.alternatives(saved, recourse=True)
    saved.update(actionable=ACTIONS)
    study = fx.alternatives(saved, max_locked_out="champion", trials=3, tolerance=0.1, workers=1)
    people = study.rows("validation")
    assert study.champion["locked_out"] == pytest.approx(worst_share(champion, people))
    assert study.spec.max_locked_out == study.champion["locked_out"]
    for number, listed in study.candidates["locked_out"].items():
        assert listed == pytest.approx(worst_share(study.model(number), people))

    study.update(max_locked_out=1)
    best = study.candidates.loc[study.recommend()]
    assert f"locks out up to {best['locked_out']:.1%}" in study.recommendation
    assert study.lockouts().groups["locked_out"].max() == pytest.approx(best["locked_out"])
    tested, test_rows = study.choose()["locked_out"], study.rows("test")
    assert tested == pytest.approx(worst_share(study.model(), test_rows))
    said = f"{tested:.1%} of a group, against the champion's {worst_share(champion, test_rows):.1%}"
    assert said in fx.report(study).replace("&#39;", "'")

    lower = str(best["locked_out"] - 0.001)
    shown = CliRunner().invoke(cli, ["alternatives", study.id, "--max-locked-out", lower])
    assert f"One is candidate {best['candidate']}," in " ".join(shown.output.split())
    assert study.recommend() != best["candidate"]
    fx.export_study(study, tmp_path / "search.fxstudy")
    copy = fx.import_study(tmp_path / "search.fxstudy")
    pd.testing.assert_frame_equal(copy.candidates, study.candidates)

    assert not why_search_is_out_of_date(open_case(saved.id), study)
    saved.update(max_changes=1)
    assert "what may change" in why_search_is_out_of_date(open_case(saved.id), study)


def test_nothing_is_proved_of_a_black_box_and_no_way_out_is_made_up(rows, champion):
    table = Features(fx.load(rows, target="repaid", favorable=1))
    people, hidden = table.frame[:150], fx.wrap(champion.without_policy.predict, favorable=1)
    standings = settle_model(Reach(table, Request(ACTIONS), people), hidden)
    expected = locked_out_by_brute_force(champion.without_policy, people)
    assert standings.unsettled.tolist() == expected.tolist()
    assert expected.any() and not standings.proved.any()


def test_a_search_that_did_not_measure_it_cannot_limit_it(study):
    for limit, said in ((0.2, "did not measure"), ("champion", "did not measure"), ("x", "share")):
        with pytest.raises(fx.FairexplainError, match=said):
            study.update(max_locked_out=limit)


def test_groups_that_are_only_estimated_are_refused(rows, champion):
    chance = 0.1 + 0.8 * (rows["sex"] == "f")
    review = {"estimated": {"gender": {"f": "p_f", "m": "p_m"}}}
    table = rows.drop(columns="sex").assign(p_f=chance, p_m=1 - chance)
    data = fx.load(table, target="repaid", favorable=1, review=review, sensitive=["gender"])
    with pytest.raises(fx.FairexplainError, match="'gender' is only estimated"):
        fx.alternatives(champion, data, recourse=True, actionable=ACTIONS, refit=False)
