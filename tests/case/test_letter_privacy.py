"""What a lender's own wording may say of a person."""

import pytest

import fairexplain as fx
from tests.case import lender


def test_no_letter_quotes_an_attribute_that_is_only_monitored():
    model = lender.saved()
    reasons = {"R1": {"text": "Your debt at {age}", "columns": ["debt"]}}
    for wording in ({"template": "{sex}\n\n{reasons}"}, {"reasons": reasons}):
        with pytest.raises(fx.FairexplainError, match="no part in the decision"):
            model.update(**wording)
    model.update(knockouts=[fx.Knockout("age < 21", reason="Too young")], reasons=reasons)
    model.update(knockouts=[])
    with pytest.raises(fx.FairexplainError, match="cannot quote 'age'"):
        fx.letter(model, model.people.iloc[0])
