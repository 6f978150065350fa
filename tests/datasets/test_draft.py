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
