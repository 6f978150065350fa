"""A saved model over time: its date, the rows that are added to it, and its last report."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api
from tests.case.lender import BELOW, CLASSIFIER, MODEL, READ, ROLES, applicants, risk, saved


def quarter(number, size=300):
    days = pd.date_range(f"2024-{3 * number - 2}-01", periods=90)
    return applicants(size, seed=3 * number).assign(
        applied=np.resize(days.strftime("%d/%m/%Y"), size)
    )


FIRST, SECOND, THIRD = map(quarter, (1, 2, 3))
DATED = {"identifier": "application", "date": "applied"}


def test_no_model_is_given_the_date_unless_it_names_it():
    rows = FIRST[[*READ, "sex", "default"]].assign(applied=20240101 + FIRST.index % 28)
    data = fx.load(rows, target="default", favorable=0, date="applied", sensitive=["sex"])
    seen = set()

    def decide(frame):
        seen.update(frame)
        return (risk(frame) > 0.3) * 1

    fx.audit(decide, data).trend  # noqa: B018
    fx.explain(decide, rows.iloc[0], data=data, actionable=["debt"])
    fx.audit(fx.add_model(decide, data)).groups  # noqa: B018
    assert seen == {*READ, "sex"}
    assert data.features == [*READ, "sex"]  # which are all that a search may read
    reader = LogisticRegression().fit(rows[[*READ, "applied"]], rows["default"])
    assert any("names the date" in note for note in fx.audit(reader, data).notes)


def test_added_rows_give_the_audit_of_all_the_rows_and_lose_nothing(tmp_path):
    model = saved(rows=FIRST, **DATED)
    model.update(owner="Model risk", period="quarter")
    SECOND.to_csv(tmp_path / "second.csv", index=False)
    model.add_rows(tmp_path / "second.csv")
    third = THIRD.drop(columns="default").assign(application=FIRST["application"])  # they come back
    model.add_rows(third.assign(applied=pd.to_datetime(third["applied"], dayfirst=True)))
    again = fx.open_model(model.id)
    whole = fx.load(pd.concat([FIRST, SECOND, third]), **ROLES, **DATED)
    expected = fx.audit(MODEL, whole, period="quarter", bands=again.bands)
    pd.testing.assert_frame_equal(fx.audit(again).periods, expected.periods)
    assert (again._case.baseline, fx.audit(again).notes) == (None, expected.notes)
    assert again.people.index.tolist() == whole.frame.index.tolist()
    assert (again.owner, again.training_rows) == ("Model risk", None)
    again.update(holdout=None)
    assert len(again.people) == len(FIRST)


def test_rows_are_added_to_a_holdout_and_the_data_stays_the_baseline():
    model = saved(rows=FIRST, holdout=SECOND, **DATED)
    model.add_rows(THIRD)
    audit = fx.audit(model, period="quarter")
    assert audit.trend["period"].tolist() == ["2024-Q2", "2024-Q3"]
    assert audit.trend["score_psi"].notna().all()


@pytest.mark.parametrize("dropped", [[], ["applied"], ["application"], ["applied", "application"]])
def test_the_same_rows_never_count_twice_without_a_question(dropped):
    first, second = (rows.drop(columns=dropped) for rows in (FIRST, SECOND))
    model = saved(rows=first, **{role: name for role, name in DATED.items() if name in first})
    model.add_rows(second.assign(default=np.nan))
    for rows in (first, second[::-1]):
        with pytest.raises(api.RepeatedRows, match="300 of these 300 rows"):
            model.add_rows(rows)
    model.add_rows(second, repeats="skip")
    assert model.people["default"].count() == 300
    model.add_rows(pd.concat([second, THIRD.drop(columns=dropped)]), repeats="replace")
    assert model.people["default"].tolist() == pd.concat([FIRST, SECOND, THIRD])["default"].tolist()
    model.add_rows(second.drop(columns="default"), repeats="replace")
    assert model.people["default"].count() == 900
    model.add_rows(second, repeats="keep")
    assert len(model.people) == 1200


@pytest.mark.parametrize("column", ["sex", "income", "applied", "application"])
def test_rows_that_lack_a_column_in_use_are_refused(column):
    model = saved(rows=FIRST, **DATED)
    with pytest.raises(fx.FairexplainError, match=f"lack '{column}'"):
        model.add_rows(SECOND.drop(columns=column))
    assert len(model.people) == len(FIRST)


def test_so_are_rows_that_lack_an_estimated_groups_probability():
    first, second = (rows.assign(p_a=rows["debt"] / 40) for rows in (FIRST, SECOND))
    data = fx.load(first, review={"estimated": {"race": {"a": "p_a", "b": None}}})
    model = saved(rows=data, sensitive=["race"], **DATED)
    with pytest.raises(fx.FairexplainError, match="lack 'p_a'"):
        model.add_rows(second.drop(columns="p_a"))


def test_added_cells_reach_the_model_as_their_file_wrote_them(tmp_path):
    def decide(rows):
        return ((rows["term"] == " 60 months") & (rows["debt"] > 10)) * 1

    paths, tables = [tmp_path / "1.csv", tmp_path / "2.csv"], []
    for path, rows, terms in zip(
        paths, (FIRST, SECOND), (["36", " 60 months"], [" 60 months", "x"]), strict=True
    ):
        tables.append(rows.assign(term=np.resize(terms, len(rows))))
        tables[-1].to_csv(path, index=False)
    model = saved(fx.wrap(decide, favorable=0, given_as={"term": "written"}), paths[0], **DATED)
    model.add_rows(paths[1])
    favored = fx.audit(model).groups.query("attribute == 'sex'")["favored"].sum()
    assert favored == (decide(pd.concat(tables)) == 0).sum()


def test_a_stored_tables_open_dates_are_asked_once_and_the_answer_is_exported(tmp_path):
    first, second = (rows.assign(applied=f"01/0{k}/2024") for k, rows in ((2, FIRST), (3, SECOND)))
    model = saved(rows=first)
    model.update(date="applied", period="month")
    with pytest.raises(fx.FairexplainError, match="Which date is '01/02/2024'") as asked:
        fx.audit(model)
    model.update(**asked.value.choices["Day first: 1 February 2024"])
    model.add_rows(second.assign(application=first["application"]))
    assert fx.audit(model).trend["period"].tolist() == ["2024-02", "2024-03"]
    assert model.identifier == "application"
    model.export_settings(tmp_path / "settings.json")
    other = fx.add_model(MODEL, second, settings=tmp_path / "settings.json")
    assert fx.audit(other).trend["period"].tolist() == ["2024-03"]


def test_a_batch_of_one_day_is_read_in_the_order_that_the_data_showed():
    model = saved(rows=FIRST, **DATED)
    model.add_rows(SECOND[:3].assign(applied="04/05/2024"))
    assert model.people["applied"].iloc[-1] == "2024-05-04"


def tables_in(report):
    links = re.findall(r'download="([^"]+)\.csv" href="data:text/csv;base64,([^"]+)"', report)
    return {name: pd.read_csv(io.BytesIO(base64.b64decode(text))) for name, text in links}


def test_a_report_stands_beside_the_last_and_shows_no_small_period():
    def scored(rows, penalty):
        return rows.assign(pd=np.minimum(risk(rows) + penalty * (rows["sex"] == "f"), 1))

    rows = fx.load(scored(quarter(1, 900), 0), **ROLES, **DATED)
    model = fx.open_model(fx.add_model(None, rows))
    model.update(score="pd", period="quarter", **BELOW)
    last = fx.report(model)
    model.add_rows(pd.concat([scored(quarter(2, 900), 0.3), scored(THIRD[:3], 0)]))
    report = fx.report(model, previous=last)
    before, now = (tables_in(each)["findings"].set_index("finding") for each in (last, report))
    assert now["previous_status"].to_dict() == before["status"].to_dict()
    assert now["previous_figure"].sort_index().equals(before["figure"].sort_index())
    assert re.search("Newly flagged: [^.]*Change over time", report)
    assert "2024-Q3" not in report
    by_period = tables_in(report)["each-quarter"]
    assert {*by_period["period"]} == {"2024-Q1", "2024-Q2"}
    assert "people" not in by_period
    with pytest.raises(fx.FairexplainError, match="no report with findings"):
        fx.report(model, previous="<html></html>")


def test_added_rows_take_their_second_table(tmp_path):
    apart = ["sex", "age"]
    people = pd.concat([FIRST, SECOND[20:]])[["application", *apart]]
    people.to_csv(tmp_path / "people.csv", index=False)
    first, second = (rows.drop(columns=apart) for rows in (FIRST, SECOND))
    model = saved(rows=fx.load(first, join=people, **DATED))
    for without in (model.add_rows, lambda rows: fx.audit(model, rows)):
        with pytest.raises(fx.FairexplainError, match="second table must be joined"):
            without(second)
    model.add_rows(second, join=tmp_path / "people.csv")
    expected = pd.concat([first, second]).merge(people, how="left")
    np.testing.assert_array_equal(model.people["age"], expected["age"])


def test_the_settings_do_not_call_next_quarters_rows_the_training_rows(tmp_path):
    saved(training_rows=True).export_settings(tmp_path / "settings.json")
    worse = SECOND.assign(default=np.resize([0, 0, 1], len(SECOND)))
    later = fx.add_model(CLASSIFIER, worse, settings=tmp_path / "settings.json")
    assert fx.audit(later).findings.set_index("finding").loc["auc", "status"] == "flagged"


@pytest.mark.parametrize(("first", "later"), [("{:06}", "{}"), ("{}", "{:06}")])
def test_rows_are_known_again_whatever_a_spreadsheet_did_to_their_zeros(first, later, tmp_path):
    for name, form in (("first", first), ("later", later)):
        numbers = [form.format(7 * number + 1) for number in range(len(FIRST))]
        FIRST.assign(application=numbers).to_csv(tmp_path / f"{name}.csv", index=False)
    model = saved(rows=tmp_path / "first.csv", **DATED)
    with pytest.raises(api.RepeatedRows, match="300 of these 300 rows"):
        model.add_rows(tmp_path / "later.csv")
    model.add_rows(tmp_path / "later.csv", repeats="keep")
    assert model.people.index.nunique() == 300


def test_a_later_applicants_new_number_and_date_are_no_misspellings():
    rows, later = (each.assign(branch=each["application"]) for each in (FIRST, SECOND))
    model = saved(rows=rows, **DATED)
    model.add_rows(later)
    person = model.people[model.predict(model.people) == 1].iloc[-1]
    assert "spelling" not in " ".join(fx.explain(model, person, actionable=["debt"]).notes)


def test_automatic_bands_stay_as_rows_are_added_and_travel_in_the_settings(tmp_path):
    first = FIRST.assign(years=np.resize(np.arange(20, 50), len(FIRST)))
    later = SECOND.assign(years=np.resize(np.arange(40, 70), len(SECOND)))
    model = fx.open_model(fx.add_model(MODEL, first, **ROLES | {"sensitive": ["years"]}, **DATED))
    model.update(reference={"years": "26 to 31"})
    model.export_settings(tmp_path / "settings.json")
    model.add_rows(later)
    successor = fx.open_model(fx.add_model(MODEL, later, settings=tmp_path / "settings.json"))
    assert model.bands == successor.bands == {"years": (26, 32, 38, 44)}
    assert api.groups_of(model._case, "years")[1] == "26 to under 32"


def test_a_fixed_band_begins_at_nobody_s_own_value():
    rows = FIRST.assign(years=np.random.default_rng(0).uniform(20, 70, len(FIRST)))
    model = fx.open_model(fx.add_model(MODEL, rows, **ROLES | {"sensitive": ["years"]}, **DATED))
    model.add_rows(SECOND.assign(years=80.0))
    edges = model.bands["years"]
    assert not rows["years"].isin(edges).any()
    assert edges == pytest.approx(rows["years"].quantile([0.2, 0.4, 0.6, 0.8]).tolist(), abs=1)


def test_the_notes_on_added_rows_stay_true_once_their_outcomes_come_in():
    model = saved(rows=FIRST, **DATED)
    model.add_rows(SECOND.drop(columns="default"))
    assert "rest on the 300 with a known outcome" in fx.report(model)
    model.add_rows(SECOND, repeats="replace")
    notes = " ".join(model._case.holdout.notes)
    assert "filled in 300 outcomes" in notes
    assert "unknown" not in notes and "Added 0" not in notes


def test_a_form_shows_the_actionable_columns_of_a_settings_file_and_corrects_them():
    model = saved(rows=FIRST, **DATED)
    model.update(actionable=[fx.Action("debt", low=1), fx.Action("income", high=500)])
    settings = api.settings_from_bytes(api.settings_to_bytes(model._case))
    review = settings.table_to_correct
    assert fx.load(SECOND, review=review).actionable == ("debt", "income")
    corrected = fx.load(SECOND, review=review.changed(actionable=["debt"]))
    assert settings.as_corrected(corrected)["actionable"] == [fx.Action("debt", low=1)]
