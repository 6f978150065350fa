import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets.review import Review, review_from_bytes
from fairexplain.datasets.schema import kind_of

PEOPLE = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "income": [10.0, np.nan, 30.0, 50.0, 70.0],
        "savings": ["low", "high", None, "low", "low"],
        "region": [3, 1, 3, 2, 1],
        "owner": [True, False, True, True, False],
        "sex": ["F", None, "M", "F", "M"],
        "status": ["approved", "refused", "withdrawn", "approved", None],
    },
    index=list("abcde"),
)


def test_a_frame_keeps_its_values_and_index_and_its_text_becomes_categories():
    before = PEOPLE.copy()
    data = fx.load(PEOPLE)
    text = dict.fromkeys(["savings", "sex", "status"], "category")
    pd.testing.assert_frame_equal(data.frame, PEOPLE.astype(text))
    pd.testing.assert_frame_equal(PEOPLE, before)
    assert data.notes == ()


def test_levels_that_cannot_be_stored_become_text():
    frame = pd.DataFrame(
        {
            0: pd.cut([1, 9], [0, 5, 10]),
            "day": pd.to_datetime(["2024-01-31", None]),
            "mixed": [1, "a"],
        }
    )
    data = fx.load(frame)
    assert data.frame.iloc[0].tolist() == ["(0, 5]", "2024-01-31", "1"]
    assert kind_of(data.frame["0"]) == "ordinal"
    assert data.frame["day"].isna().tolist() == [False, True]
    assert len(data.notes) == 4


def test_every_dropped_row_and_column_is_told():
    roles = {"target": "status", "favorable": "Approved", "drop": "id", "sensitive": "sex"}
    assert len(fx.load(PEOPLE, **roles).frame) == 5
    data = fx.load(PEOPLE, **roles, review={"unknown_outcomes": "drop"})
    assert (data.favorable, data.sensitive, len(data.frame)) == ("approved", ("sex",), 4)
    assert data.notes == (
        "Dropped 1 column: 'id'.",
        "Dropped 1 row with no 'status'.",
        "'status' has 3 classes: 'approved' is set against the rest.",
    )
    again = fx.load(data, target="status", favorable="approved")
    assert (again.notes, again.sensitive) == (data.notes, data.sensitive)


def test_an_example_forgets_a_dropped_column():
    data = fx.load("loans", drop=["age", "amount"])
    assert data.sensitive == ("personal_status_sex",)
    assert "amount" not in data.actionable


def test_missing_values_are_dropped_or_filled_but_a_sensitive_value_is_never_made_up():
    assert fx.load(PEOPLE, review={"gaps": "drop"}).frame.index.tolist() == ["a", "d"]
    review = {"gaps": "fill", "unknown_outcomes": "keep"}
    filled = fx.load(PEOPLE, target="status", sensitive=["sex"], review=review).frame
    assert (filled.loc["b", "income"], filled.loc["c", "savings"]) == (30, "low")
    assert filled.columns[filled.isna().any()].tolist() == ["sex", "status"]


def test_a_saved_review_gives_the_same_data(tmp_path):
    review = Review(
        kinds={"region": "nominal"},
        orders={"savings": ("low", "middle", "high")},
        drop=("id",),
        target="status",
        favorable="approved",
        actionable=("savings",),
    )
    (tmp_path / "review.json").write_text(review.to_json())
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    data = fx.load(tmp_path / "people.csv", review=tmp_path / "review.json")
    assert data.frame["savings"].cat.categories.tolist() == ["low", "middle", "high"]
    assert data.frame["region"].cat.categories.tolist() == [1, 2, 3]
    assert [kind_of(data.frame[name]) for name in ("savings", "region")] == ["ordinal", "nominal"]
    assert (data.favorable, data.actionable) == ("approved", ("savings",))
    assert fx.load(PEOPLE, review=review, target="owner").favorable is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "statsu"}, "Did you mean 'status'"),
        ({"target": "status", "favorable": "yes"}, "Choose from 'approved'"),
        ({"favorable": "approved"}, "needs a target"),
        ({"target": "status", "drop": ["status"]}, "cannot be dropped"),
        ({"target": "status", "sensitive": ["status"]}, "cannot also be sensitive"),
        ({"review": {"kinds": {"sex": "numeric"}}}, "cannot be numeric"),
        ({"review": {"kinds": {"savings": "ordinal"}}}, "need an order"),
        ({"review": {"orders": {"savings": ["low"]}}}, "lacks 'high'"),
        ({"review": {"gaps": "guess"}}, "'gaps' cannot be 'guess'"),
        ({"review": {"path": "people.csv"}}, "Unknown review setting"),
        ({"review": {"version": 2}}, "Upgrade"),
        ({"review": "absent.json"}, "Cannot read the review"),
    ],
)
def test_a_mistaken_option_names_its_remedy(options, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.load(PEOPLE, **options)


@pytest.mark.parametrize("content", [b'"review.json"', b"{", b"\xff"])
def test_an_uploaded_review_is_settings_and_never_a_path(content):
    with pytest.raises(fx.FairexplainError, match=r"set of settings|not valid JSON"):
        review_from_bytes(content)


@pytest.mark.parametrize("source", ["adlut", ".", [1, 2], pd.DataFrame()])
def test_what_is_not_a_table_is_refused(source):
    with pytest.raises(fx.FairexplainError):
        fx.load(source)
