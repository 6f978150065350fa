"""A study with recourse as its third objective, from the search to the report."""

import pandas as pd
import pytest
from typer.testing import CliRunner

import fairexplain as fx
from fairexplain.cli import cli
from tests.search.borrowers import ACTIONS, borrowers, locked_out_by_brute_force


def worst_share(model, people):
    return locked_out_by_brute_force(model, people).groupby(people["sex"]).mean().max()


def test_listed_and_test_scores_are_those_of_the_model_handed_out(recourse_study):
    study = recourse_study
    knee, model = study.candidates.loc[study.recommend()], study.model()
    people = study.rows("validation")
    assert knee["locked_out"] == pytest.approx(worst_share(model, people))
    assert knee["approval_rate"] == pytest.approx((model.predict(people) == 1).mean())
    assert f"up to {knee['locked_out']:.1%} of a group" in study.recommendation
    assert f"approves {knee['approval_rate']:.1%}" in study.recommendation
    assert study.score(model).scores["locked_out"] == pytest.approx(knee["locked_out"])
    assert study.choose()["locked_out"] == pytest.approx(worst_share(model, study.rows("test")))
    tried = study.trials.query("model == 'gradient_boosting'")["hyperparameters"]
    assert {each["monotone"] for each in tried} == {"none", "stated"}


def test_those_listed_as_locked_out_have_no_option_under_the_models_own_settings(recourse_study):
    found, model = recourse_study.lockouts(), recourse_study.model()
    expected = locked_out_by_brute_force(model, recourse_study.rows("validation"))
    assert sorted(found.people.index) == sorted(expected.index[expected])
    assert found.people["proved"].all() and found.people["score"].is_monotonic_decreasing
    assert fx.explain(model, found.rows.iloc[0]).status == "impossible"


def test_the_chart_takes_any_two_objectives_and_colors_by_the_third(recourse_study):
    table = recourse_study.candidates
    figure = recourse_study.plot(["locked_out", "consistency"])
    colored = [trace for trace in figure.data if trace.marker.coloraxis]
    assert colored
    for trace in colored:
        rows = table.loc[[each[0] for each in trace.customdata]]
        assert list(trace.x) == pytest.approx(rows["locked_out"].tolist())
        assert list(trace.marker.color) == pytest.approx(rows["balanced_accuracy"].tolist())
    with pytest.raises(fx.FairexplainError, match="two different objectives"):
        recourse_study.plot(["locked_out", "locked_out"])


def test_an_exported_study_keeps_its_third_objective_and_reports_it(recourse_study, tmp_path):
    tested = recourse_study.choose()
    fx.export_study(recourse_study, tmp_path / "study.fxstudy")
    copy = fx.import_study(tmp_path / "study.fxstudy")
    pd.testing.assert_frame_equal(copy.candidates, recourse_study.candidates)
    assert copy.spec == recourse_study.spec
    insights = copy.insights()
    assert 0 < insights.growth["hypervolume"].max() < 1
    assert "locked_out" in insights.map("logistic")
    report = fx.report(copy)
    assert "between three objectives" in report
    assert f"On the test rows: It locks out up to {tested['locked_out']:.1%}" in report


def test_commands_move_the_third_floor_and_list_who_is_locked_out(recourse_study):
    listed = CliRunner().invoke(cli, ["lockouts", recourse_study.id])
    assert "All 120 validation people were examined" in listed.output
    moved = CliRunner().invoke(cli, ["floors", recourse_study.id, "0.5", "0.5", "0.99"])
    assert "The third floor allows 1.0% of a group" in " ".join(moved.output.split())
    recourse_study.update(floors=(0.6, 0.6))
    assert recourse_study.spec.floors == (0.6, 0.6, 0.99)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"recourse": True}, "what people can change"),
        ({"recourse": "yes"}, "True or False"),
        ({"actionable": ACTIONS}, "Ask for `recourse` too"),
        ({"recourse": True, "actionable": ["sex"]}, "sensitive"),
        ({"recourse": True, "actionable": ["saving"]}, "savings"),
        ({"floors": (0.5, 0.5, 0.5)}, "2 objectives"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(options, said):
    with pytest.raises(fx.FairexplainError, match=said):
        fx.optimize(borrowers(), **options)
    assert not fx.list_studies()
