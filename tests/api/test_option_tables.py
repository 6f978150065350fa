import io

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import fairexplain as fx
from fairexplain.api.decisions import DecisionTable
from fairexplain.plots.labels import literal
from fairexplain.plots.option_lines import lines_chart
from fairexplain.plots.options import projections_chart
from fairexplain.present.csv import to_csv
from fairexplain.recourse.ranking import Ranking
from tests.awkward import ODD, TAG, VARIABLES, awkward


def test_a_value_that_stays_missing_is_no_change():
    frame = pd.DataFrame({"a": range(4), "b": pd.array([0, 1, 2, None], dtype="Int32")})
    asked = {"data": frame, "desired": True, "actionable": ["a", "b"]}
    answer = fx.explain(lambda rows: rows["a"] >= 2, {"a": 0, "b": None}, **asked)
    assert answer.changed.to_dict("list") == {"a": [True], "b": [False]}


@pytest.fixture(scope="module")
def case():
    frame, model = awkward()
    answer = fx.explain(
        model, frame.iloc[[0]], data=frame, target="pay", desired=">50K", actionable=VARIABLES
    )
    return frame, model, answer


def test_the_marked_table_fills_in_exactly_what_each_option_changes(case):
    *_, answer = case
    table = Ranking.of(answer, {}).marked()
    assert table.loc["Now", [TAG, "grade", "owner"]].tolist() == ["missing", "1", "False"]
    assert table["Effort_"].dropna().is_monotonic_increasing  # the data has an "Effort" of its own
    for option in answer.rows.index:
        filled = table.loc[str(option + 1), VARIABLES].dropna()
        changes = {change.name: str(change.after) for change in answer.changes(option)}
        assert filled.map(str).to_dict() == changes
        assert table.loc[str(option + 1), "Changes"] == len(changes)


def test_costs_reorder_the_options_and_leave_their_numbers(case):
    _, model, answer = case
    usual = Ranking.of(answer, {}).whole_rows()
    dearest = usual["changed"].iloc[0].split("; ")[0]
    costly = Ranking.of(answer, {dearest: 100}).whole_rows()
    assert dearest not in costly["changed"].iloc[0]
    assert costly.drop(columns="effort").sort_values("option").equals(usual.drop(columns="effort"))
    saved = pd.read_csv(io.BytesIO(to_csv(costly)), dtype={"grade": str})
    assert set(model.predict(saved)) == {">50K"}


def test_charts_keep_labels_as_text_in_their_own_order(case):
    ranking = Ranking.of(case[2], {})
    plane = case[2].plot(["grade", TAG])
    assert plane.layout.xaxis.ticktext == ("1", "2", "10")
    assert plane.layout.yaxis.title.text == literal(TAG)
    assert literal(ODD) in plane.layout.yaxis.ticktext
    person = plane.data[-1]
    assert plane.layout.xaxis.ticktext[int(person.x[0])] == "1"
    assert plane.layout.yaxis.ticktext[int(person.y[0])] == "not recorded"

    space = case[2].plot([TAG, "owner", "Effort"]).layout.scene
    assert space.yaxis.ticktext == ("no", "yes")
    assert ODD not in space.xaxis.ticktext
    assert ODD in [text.replace("\N{WORD JOINER}", "") for text in space.xaxis.ticktext]
    assert len(projections_chart(ranking, VARIABLES).data) == 6 * 3
    assert not any(
        "<b>" in mark.text for mark in lines_chart(ranking, VARIABLES).layout.annotations
    )


def test_ten_thousand_options_are_all_listed_and_drawn():
    frame = pd.DataFrame({"a": [0, 30_000, 0], "b": [0, 0, 30_000]})
    model = LinearRegression().fit(frame, frame.sum(axis=1))
    answer = fx.explain(
        model,
        frame.iloc[0],
        data=frame,
        desired=(20_000.5, None),
        actionable=["a", "b"],
        seconds=60,
    )
    ranking = Ranking.of(answer, {"a": 2})
    assert len(ranking.whole_rows()) == len(ranking.marked()) - 1 == 10_000
    assert ranking.whole_rows().iloc[0][["a", "b"]].tolist() == [0, 20_001]
    points = projections_chart(ranking, ["a", "b"]).data[0]
    assert (points.type, len(points.x)) == ("scattergl", 10_000)
    (sample,) = answer.plot().select_traces({"name": "Options (297 of 10,000)"})
    assert ((sample.x + sample.y) == 20_001).all() and np.ptp(sample.x) > 19_000
    assert np.isnan(lines_chart(ranking, ["a", "b"]).data[0].y).sum() == 10_000


def test_a_roster_lists_the_refused_first(case):
    frame, model, _ = case
    decided = DecisionTable.of({"sex": fx.wrap(model)}, frame, fx.load(frame, target="pay"), ">50K")
    refused = frame.index[model.predict(frame) != ">50K"].tolist()
    assert sorted(decided.people.index[: len(refused)]) == refused
    assert decided.refused.sum() == len(refused)
    assert decided.table().columns.tolist() == ["sex_", *frame]
