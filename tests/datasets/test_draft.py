import io

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets import draft as drafts
from fairexplain.datasets.review import Unclear

CONTENT = "id;Applicant age;average;amount;decision\n" + "".join(
    f"{k};{20 + k % 7};{k % 3};1,{k % 5}00;{'approved' if k % 2 else 'refused'}\n"
    for k in range(40)
)


@pytest.fixture
def draft():
    draft = drafts.Draft(CONTENT.encode(), "people.csv")
    with pytest.raises(Unclear) as raised:
        draft.whole()
    draft.change(**raised.value.choices["Decimal comma, as in 1.234,5"])
    draft.whole()
    return draft


def test_roles_are_suggested_and_the_saved_review_gives_the_same_data(draft, tmp_path):
    data = draft.reviewed().data
    assert (data.target, data.favorable) == ("decision", "approved")
    assert (data.sensitive, data.identifier) == (("Applicant age",), "id")
    (tmp_path / "people.csv").write_text(CONTENT)
    (tmp_path / "review.json").write_text(draft.review.to_json())
    loaded = fx.load(tmp_path / "people.csv", review=tmp_path / "review.json")
    pd.testing.assert_frame_equal(loaded.frame, data.frame)
    assert loaded.notes == data.notes


def test_the_last_change_wins_and_does_not_read_the_file_again(draft, monkeypatch):
    monkeypatch.setattr(drafts, "read_table", lambda *_: pytest.fail("it was read again"))
    draft.change(drop=["Applicant age"])
    assert draft.reviewed().data.sensitive == ()
    draft.change(target="Applicant age")
    data = draft.reviewed().data
    assert (data.target, data.favorable, draft.review.drop) == ("Applicant age", None, ())


def test_changing_the_layout_keeps_an_answer_already_given(draft):
    draft.change(header_line=1)
    assert draft.reviewed().data.frame["amount"].max() == 1.4


@pytest.mark.parametrize(
    ("wrong", "is_edited"),
    [("Notes", True), ("Extract", False), ("Extract", True), ("Unpaid", False)],
)
def test_the_roles_outlast_a_wrong_sheet(wrong, is_edited):
    loans = pd.DataFrame({"id": range(60), "repaid": [0, 1, 1] * 20, "debt": [1, 2, 3, 4] * 15})
    loans["branch"] = ["north", "south"] * 30
    sheets = {
        "Loans": loans,
        "Notes": pd.DataFrame({"note": ["a", "b"] * 30, "page": [1, 2, 3] * 20}),
        "Extract": loans[["debt", "branch"]],
        "Unpaid": loans.assign(repaid=[0, 2] * 30),
    }
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as writer:
        for name, rows in sheets.items():
            rows.to_excel(writer, sheet_name=name, index=False)
    draft = drafts.Draft(workbook.getvalue(), "book.xlsx")
    draft.change(sheet="Loans")
    draft.whole()
    draft.change(target="repaid", identifier=None, sensitive=["branch"], actionable=["debt"])
    draft.change(favorable=1)
    chosen = draft.review
    draft.change(sheet=wrong)
    draft.whole()
    if is_edited:
        draft.change(target=None, sensitive=[])
    draft.change(sheet="Loans")
    draft.whole()
    assert draft.review == chosen
