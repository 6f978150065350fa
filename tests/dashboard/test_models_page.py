"""The decision rule of each kind of model, as Your models shows and changes it."""

import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api
from tests.advice import lender
from tests.dashboard.pages import Page

ROWS = lender.ROWS
ROLES = {"target": "default", "favorable": 0, "sensitive": ["sex"]}
QUESTION = "What should be audited?"


class RuleForm(Page):
    def __init__(self, key):
        self.key = key
        super().__init__("models", model=key)

    def run(self):
        self.app.session_state[f"{self.key}/Change how it decides"] = True
        super().run()

    @property
    def sentence(self):
        fields = (
            ("selectbox", "Score"),
            ("selectbox", "Side of the cut-off"),
            ("text_input", "Cut-off"),
        )
        return tuple(self.widget(*field).value for field in fields)


def points(rows):
    return 1500 - 1000 * rows["used"]


def test_a_rule_is_shown_as_it_was_stated_and_a_cut_off_alone_keeps_its_scale():
    saved = fx.open_model(
        fx.add_model(lender.MODEL, lender.loaded(level_labels={"default": {0: "pays"}}))
    )
    page = RuleForm(saved.id)
    assert page.sentence == ('the chance of "pays"', "above", "60%")
    page.set("text_input", "Cut-off", "70 %")
    page.click("Discard")
    assert page.sentence[-1] == "60%" and saved.threshold == 0.6
    page.set("text_input", "Cut-off", "70 %")
    page.click("Keep this rule")
    assert saved.rule_in_words == 'Approved where the chance of "pays" is at least 70%.'


def test_a_points_model_has_no_rule_of_its_own():
    model = fx.wrap(points, threshold=1200, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, ROWS, **ROLES))
    page = RuleForm(saved.id)
    assert page.sentence == ("the model's score", "above", "1200")
    page.set("text_input", "Cut-off", "")
    assert "it has no rule of its own. Give a cut-off." in page.text
    page.set("text_input", "Cut-off", "1300")
    assert f"It approves {(points(ROWS) >= 1300).sum()} of 900 people" in page.text
    page.click("Keep this rule")
    assert saved.rule_in_words == "Approved where the model's score is at least 1,300."


def test_a_model_that_is_refused_opens_and_can_be_corrected():
    model = fx.wrap(lender.BOOSTER, threshold=0.2, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, ROWS, **ROLES, allow_reversed=True))
    saved.update(allow_reversed=None)
    audit = Page("audit", model=saved.id)
    assert "The direction is reversed" in audit.text and "allow_reversed" not in audit.text
    assert "pages/models.py" in audit.links
    page = RuleForm(saved.id)
    page.set("selectbox", "Side of the cut-off", "below")
    page.click("Keep this rule")
    assert saved.rule_in_words == "Approved where the chance of default is at most 20%."
    assert saved.rule_in_words in Page("audit", model=saved.id).text


def test_insisting_is_on_one_rule():
    saved = fx.open_model(fx.add_model(lender.MODEL, ROWS, **ROLES))
    page = RuleForm(saved.id)
    page.set("selectbox", "Side of the cut-off", "below")
    page.set("checkbox", "The direction is as I mean it", True)
    page.set("text_input", "Cut-off", "50%")
    assert page.widget("button", "Keep this rule").disabled
    page.set("checkbox", "The direction is as I mean it", True)
    page.click("Keep this rule")
    assert (saved.favorable_side, saved.threshold, saved.allow_reversed) == ("below", 0.5, True)
    page.set("selectbox", "Side of the cut-off", "above")
    page.click("Keep this rule")
    assert (saved.favorable_side, saved.allow_reversed) == ("above", False)


def test_several_past_decisions_can_be_favorable():
    rows = ROWS.assign(status=["paid", "settled", "refused"] * 300)
    key = fx.add_model(None, rows, **ROLES)
    page = Page("audit", dataset=key)
    page.set("radio", QUESTION, "Past decisions")
    page.set("selectbox", "Past decisions", "status")
    page.set("multiselect", "Favorable decision", ["paid", "settled"])
    page.click("Start the audit")
    assert page.figures["Selection rate"] == "66.67%"


def test_a_file_with_no_rule_gets_one_and_can_go_back_to_its_past_decisions():
    key = fx.add_model(None, ROWS.rename(columns={"default": "refused"}), sensitive=["sex"])
    page = Page("audit", dataset=key)
    assert not page.figures and not page.app.error
    page.set("radio", QUESTION, "Scores, with a cut-off")
    page.set("selectbox", "Score", "used")
    page.set("selectbox", "Side of the cut-off", "below")
    page.set("text_input", "Cut-off", "20")
    assert "for 20%, that is 0.2" in page.text
    page.set("text_input", "Cut-off", "20%")
    page.click("Start the audit")
    assert page.figures["Selection rate"] == f"{(ROWS['used'] <= 0.2).mean():.2%}"
    page.set("radio", QUESTION, "Past decisions")
    page.set("selectbox", "Past decisions", "refused")
    page.set("selectbox", "Favorable decision", 0)
    page.click("Keep this rule")
    assert page.figures["Selection rate"] == f"{(ROWS['default'] == 0).mean():.2%}"


def test_no_page_takes_the_outcomes_for_decisions_or_their_favorable_value_for_another_columns():
    key = fx.add_model(None, ROWS.assign(granted=1 - ROWS["default"]), **ROLES)
    assert Page("report", dataset=key).links == ["pages/audit.py"]
    page = Page("audit", dataset=key)
    assert not page.figures and "Approved where" not in page.text
    page.set("radio", QUESTION, "Past decisions")
    page.set("selectbox", "Past decisions", "granted")
    assert page.widget("selectbox", "Favorable decision").value is None
    page.set("selectbox", "Past decisions", "default")
    page.click("Start the audit")
    assert page.figures["Selection rate"] == f"{(ROWS['default'] == 0).mean():.2%}"
    assert fx.open_model(key).name.startswith("default in ")


def test_several_classes_can_be_favorable():
    grade = ROWS["used"].rank(pct=True).map(lambda share: "ABC"[min(int(3 * share), 2)])
    rows = ROWS[["used", "sex"]].assign(grade=grade)
    model = LogisticRegression(C=100).fit(rows[["used"]], grade)
    saved = fx.open_model(fx.add_model(model, rows, target="grade", favorable="A"))
    page = RuleForm(saved.id)
    page.set("multiselect", "Favorable decision", ["A", "B"])
    page.set("multiselect", "Favorable outcome", ["A", "B"])
    assert f"It approves {(model.predict(rows[['used']]) != 'C').sum()} of" in page.text
    page.click("Keep this rule")
    assert saved.settings.favorable == saved.settings.favorable_decision == ("A", "B")


def test_a_challengers_other_cut_off_is_on_its_own_scale():
    champion = fx.wrap(lender.BOOSTER, threshold=0.2, favorable_side="below")
    saved = fx.open_model(fx.add_model(champion, ROWS, **ROLES))
    rival = fx.add_model(lender.MODEL, ROWS, **ROLES)
    page = Page("audit", model=saved.id)
    page.open_tab("Challenger")
    page.set("selectbox", "Challenger", rival)
    page.set("text_input", "Cut-off", "90%")
    approved = (lender.BOOSTER.predict_proba(ROWS[lender.READ])[:, 0] >= 0.9).sum()
    assert f"default is 0 is at least 90%. It approves {approved} of" in page.text
    page.click("Keep this rule")
    assert (saved.challenger, saved.challenger_threshold) == (rival, 0.9)


def test_a_downloaded_candidate_is_stored_with_the_rule_that_was_previewed(loans_study):
    file = api.checked_file(api.model_to_bytes(loans_study.model(0)))
    case = api.new_case(file.model, fx.load("loans")).changed(threshold=0.9)
    stored = api.open_case(api.store_model(case, file=file))
    assert api.preview_rule(stored) == api.preview_rule(case)


@pytest.mark.parametrize("repeats", [1, 2])
def test_people_are_listed_and_paired_by_their_identifier(repeats):
    rows = ROWS.assign(client=[f"C-{row // repeats}" for row in range(len(ROWS))])
    key = fx.add_model(None, rows, **ROLES)
    fx.open_model(key).update(decision="default")
    page = Page("audit", dataset=key)
    page.set("selectbox", "Identify people by", None)
    if repeats == 2:  # half of its values are repeats, so only its owner can name it
        fx.open_model(key).update(identifier="client")
    else:
        page.set("selectbox", "Identify people by", "client")
    page.open_tab("Individuals")
    assert page.table_with("distance")["refused"].str.startswith("C-").all()
    audit = fx.audit(key)
    for _, pair in audit.pairs.head(10).iterrows():
        assert api.pair_of(audit, pair).loc["default"].tolist() == ["1", "0"]


def test_a_question_is_answered_on_the_page_that_raises_it():
    saved = fx.open_model(fx.add_model(lender.MODEL, ROWS, **ROLES))
    saved.update(given_as={"used": "percentage"})
    page = Page("audit", model=saved.id)
    assert "'used'" in page.text and not page.figures
    page.app.button[0].click()
    page.run()
    assert page.figures
    page = Page("models", model=saved.id)
    page.app.session_state[f"{saved.id}/Its recorded scores, and how it was fitted"] = True
    page.run()
    page.click("Ask me again")
    assert saved.given_as == {}
