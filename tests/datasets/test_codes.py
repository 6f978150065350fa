"""Numbers that look like codes are asked about, and quantities are not."""

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.datasets.codes import looks_like_codes
from fairexplain.errors import Unstated
from tests.api.test_direction import printed
from tests.dashboard.pages import Page

RACES = [1, 2, 3, 4, 5, 6, 21, 22, 23, 41]
PEOPLE = pd.DataFrame({"race": RACES * 40, "pay": np.arange(400) % 37, "repaid": [0, 1] * 200})
ASKED = {"target": "repaid", "favorable": 1, "sensitive": ["race"]}


def lender(rows):
    return ((rows["pay"] > 5) & (rows["race"] != 3)) * 1


@pytest.mark.parametrize("size", [200, 20_000])
def test_codes_are_told_from_quantities(size):
    random = np.random.default_rng(0)
    ages = (18 + random.gamma(3, 7, size)).clip(max=95).astype(int)
    codes = {
        "few": random.choice(RACES, size),
        "with gaps": np.where(random.random(size) < 0.1, np.nan, random.choice(RACES, size)),
        "numbered": random.integers(1, 41, size),
        "hundreds": 100 * random.integers(1, 11, size),
        "countries": random.choice(random.integers(4, 900, 30), size),
        "families": random.choice([10 * k + j for k in range(2, 8) for j in (1, 2, 3)], size),
        "age_group": random.integers(1, 14, size),
        "from 31": random.integers(31, 49, size),
        "from 2": random.integers(2, 20, size),
        "from 101": random.integers(101, 121, size),
        "tens": 10 * random.integers(1, 21, size),
        "fives": 5 * random.integers(1, 11, size),
        "area": random.integers(60601, 60625, size),
        "uneven": random.choice(np.arange(20, 60), size, p=np.tile([0.048, 0.002], 20)),
        "ethnicity": ages,
        "country_born": random.integers(101, 121, size),
        "ZIPCode": random.integers(10_000, 99_999, size),
    }
    quantities = {
        "plain": ages,
        "to five": 5 * (ages // 5),
        "midpoints": 5 * (ages // 5) + 2,
        "from birth": random.integers(0, 91, size),
        "with a stray": np.where(np.arange(size) < 2, 999, ages),
        "even": random.integers(18, 76, size),
        "heaped": np.where(random.random(size) < 0.3, 5 * (ages // 5), ages),
        "not given": np.where(random.random(size) < 0.2, 8888, ages),
        "young": random.integers(18, 30, size),
        "AGEP": random.integers(18, 30, size),
        "age_child": random.integers(5, 15, size),
        "cohort": random.integers(1990, 2004, size),
        "lived": random.integers(240, 800, size),
        "pay": random.lognormal(10.5, 0.6, size).round(-3),
        "student_age": random.integers(18, 29, size),
        "AgeInDecades": 10 * random.integers(1, 10, size),
        "born": 2024 - ages,
        "income": random.lognormal(10, 1, size).round(),
        "fractions": random.choice(RACES, size) / 4,
        "two": random.integers(1, 3, size),
    }
    asked = [n for n, v in (codes | quantities).items() if looks_like_codes(pd.Series(v, name=n))]
    assert asked == list(codes)
    assert not any(looks_like_codes(pd.Series(ages[:count])) for count in range(9, 200, 7))


def test_each_verb_asks_and_takes_either_answer():
    def explained(**more):
        data = fx.load(PEOPLE, **ASKED)
        return fx.explain_all(lender, data.frame.head(20), data=data, actionable=["pay"], **more)

    with pytest.raises(Unstated, match="may be codes") as asked:
        fx.audit(lender, PEOPLE, **ASKED)
    each, fifths = asked.value.choices.values()
    audit = fx.audit(lender, PEOPLE, **ASKED, **each)
    expected = lender(PEOPLE).groupby(PEOPLE["race"]).mean()
    assert audit.groups["selection_rate"].tolist() == pytest.approx(expected.tolist())
    assert len(audit.variants_of(0)) == len(explained(**each).groups) == len(RACES)
    assert len(fx.audit(lender, PEOPLE, **ASKED, **fifths).groups) == 5
    for verb in (
        explained,
        lambda: fx.optimize(PEOPLE, **ASKED, trials=1),
        lambda: fx.alternatives(lender, PEOPLE, **ASKED, columns=["pay"], trials=1),
        lambda: fx.report(fx.add_model(lender, PEOPLE, **ASKED)),
    ):
        with pytest.raises(Unstated, match="may be codes"):
            verb()


def test_the_page_and_the_command_can_answer(capsys):
    key = fx.add_model(lender, PEOPLE, **ASKED)
    assert '0.0% of "3"' in printed(capsys, "audit", key, "--bands", "race=each")
    page = Page("audit", model=key)
    page.click("Each value is a group")
    assert page.figures["Lowest impact ratio"] == "0.000"
    assert api.open_case(key).settings.bands == {"race": "each"}


@pytest.mark.parametrize("bands", [None, {"age": [62]}, {"age": "fifths"}])
def test_a_special_code_is_a_group_of_its_own(bands):
    ages = [*range(20, 80)] * 5 + [8888] * 70 + [-1] * 30 + [np.nan] * 10
    review = {"special": {"age": [8888, -1]}, "level_labels": {"age": {8888: "Not given"}}}
    table = pd.DataFrame({"age": ages, "approved": np.arange(len(ages)) % 3 > 0})
    data = fx.load(table, target="approved", favorable=True, sensitive=["age"], review=review)
    groups = fx.audit(None, data, bands=bands, reference={"age": 8888}).groups.set_index("group")
    assert groups["people"].tail(3).to_dict() == {"-1": 30, "Not given": 70, "(missing)": 10}
    assert groups["is_reference"].idxmax() == "Not given"


@pytest.mark.parametrize("code", [8888, 999, -1])
@pytest.mark.parametrize("bands", [None, {"age": [68]}])
def test_an_undeclared_code_is_a_group_and_is_never_tried(code, bands, monkeypatch):
    monkeypatch.setattr("fairexplain.api.studies.study.Study._begin", lambda *_, **__: None)
    table = pd.DataFrame({"age": [*range(20, 80)] * 10 + [code] * 200})
    table = table.assign(pay=table.index % 7, repaid=table.index // 60 % 2)
    asked = {"target": "repaid", "favorable": 1, "sensitive": ["age"], "bands": bands}

    def by_age(rows):
        return ((rows["pay"] > 2) | ~rows["age"].between(68, 100)) * 1

    audit, is_old = fx.audit(by_age, table, **asked), table["age"].between(68, 100)
    assert audit.groups.set_index("group").loc[str(code), "people"] == 200
    assert audit.impact_ratio == pytest.approx(by_age(table)[is_old].mean())
    search = fx.optimize(table, **asked, trials=1)._evaluator
    assert len(set(search.groupings(table)[0][table["age"] == code])) == 1
    assert np.bincount(search.groupings(table)[0])[-1] == 200
    assert code not in {*search.variants.values[0], *audit.variants_of(0)["age"]}
