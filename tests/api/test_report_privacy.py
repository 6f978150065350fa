"""A report goes to people who may not see the rows. Each rare cell of these tables is a canary."""

import base64
import hashlib
import io
import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier

import fairexplain as fx
from fairexplain import api
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.disclosure import ColumnValues
from fairexplain.datasets.policy import Groups
from fairexplain.datasets.pooling import pool_groups
from fairexplain.present.blocks import Notes, Table
from fairexplain.present.redaction import WITHHELD, Redactor
from fairexplain.recourse.sentences import Change

ROLES = {"target": "default", "favorable": 0, "sensitive": ["sex", "faith", "age"]}
INPUTS = ["income", "debt", "home"]
RARE = ["Zoroastrian", "jain", "lighthouse", "houseboat", "Quaker", "A. N. Underwriter"]
EXTREME = ["987654321", "987,654,321", "9.87654e+08", "55555.5", "55,555.5", "to 117"]


def applicants(size=400, seed=0):
    random = np.random.default_rng(seed)
    numbers = 41305527 + 7919 * (np.arange(size) + 1000 * seed)
    table = pd.DataFrame(
        {
            "application": [f"APP-{number}" for number in numbers],
            "name": [f"Ann O'Canary{number % 99991}" for number in numbers],
            "phone": numbers * 17,
            "born": pd.to_datetime(numbers % 9973, unit="D").strftime("%d.%m.%Y"),
            "sex": random.choice(["f", "m"], size),
            "faith": random.choice(["north", "south"], size, p=[0.6, 0.4]),
            "age": random.integers(21, 70, size),
            "income": random.normal(52000, 12000, size).round(2),
            "debt": random.integers(0, 8, size).astype(float),
            "home": random.choice(["rent", "own"], size),
        }
    )
    odds = (table["debt"] - 4) / 2 - (table["income"] - 52000) / 9000
    table["pd"] = (1 / (1 + np.exp(-odds))).round(7)
    table["default"] = (random.random(size) < table["pd"]).astype(int)
    table["approved"] = np.where(table["pd"] + random.normal(0, 0.02, size) < 0.5, "yes", "no")
    table.loc[[3, 4, 5], "faith"] = ["Zoroastrian", "jain", "jain"] if seed == 0 else "Quaker"
    table.loc[6, "home"] = "lighthouse" if seed == 0 else "houseboat"
    table.loc[[7, 8, 9], ["income", "debt", "age"]] = [
        [987654321, 1, 30],
        [50123.45, 55555.5, 30],
        [51234.56, 1, 117],
    ]
    return table


def loaded(table, path):
    """Through a file with a title and amounts in dollars, of which reading takes notes."""
    cells = table.assign(income=table["income"].map("${:,.2f}".format))
    path.write_text("Prepared for A. N. Underwriter\n\n" + cells.to_csv(index=False))
    return fx.load(path, identifier="application", **ROLES)


def booster(table):
    rows = table[INPUTS].astype({"home": "category"})
    model = LGBMClassifier(n_estimators=8, num_leaves=4, learning_rate=0.4, verbose=-1, n_jobs=1)
    return model.fit(rows, table["default"])


def files_of(html):
    found = re.findall(r'download="(.*?)\.csv" href="data:text/csv;base64,(.*?)"', html)
    return {name: base64.b64decode(content).decode("utf-8-sig") for name, content in found}


def tables_of(html):
    return {name: pd.read_csv(io.StringIO(text)) for name, text in files_of(html).items()}


def text_of(html):
    return unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL))


def assert_names_nobody(html, *tables):
    text = " ".join([text_of(html), *files_of(html).values()])
    people = pd.concat(tables)
    cells = [*RARE, *EXTREME, "Canary", "APP-", *people["born"], *map(str, people["phone"])]
    cells += pd.to_datetime(people["born"], dayfirst=True).dt.strftime("%Y-%m-%d").tolist()
    assert [cell for cell in cells if cell in text] == []
    numbers = re.findall(r"\d+\.\d+", re.sub(r"(?<=\d),(?=\d{3}\.)", "", text))
    amounts = {*people["income"], *people["pd"]}
    assert [each for each in numbers if len(each) > 6 and float(each) in amounts] == []
    for name, table in tables_of(html).items():
        if "group" in table:
            sizes = table.select_dtypes("integer").filter(["people", "refused", "helped"])
            assert not sizes.isin(range(1, 10)).any(axis=None), name


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    monkeypatch.setattr("fairexplain.api.cohorts.unkept.SURVEY_WORK", 60_000)


def test_a_brought_model_with_a_holdout_a_challenger_and_a_run(tmp_path):
    table, later = applicants(), applicants(200, seed=1)
    data, holdout = loaded(table, tmp_path / "a.csv"), loaded(later, tmp_path / "b.csv")
    model = fx.wrap(booster(table), favorable=0, threshold=0.5)
    saved = fx.open_model(fx.add_model(model, data, holdout=holdout))
    saved.update(
        challenger="pd",
        challenger_threshold=0.5,
        challenger_side="below",
        actionable=[
            fx.Action("income", direction="up", high=200000, step=1000),
            fx.Action("home", allowed=["own", "lighthouse"]),
        ],
        comments={"impact_ratio": "We call this 'fine'."},
        reasons={"H": {"text": "Home", "columns": "home", "when": {"home == 'lighthouse'": "Far"}}},
    )
    fx.explain_all(saved, keep=True, workers=1)
    html = fx.report(saved)
    assert_names_nobody(html, table, later)

    text, tables, audit = text_of(html), tables_of(html), fx.audit(saved)
    assert "We call this 'fine'." in text and "there are pools in faith" in text
    assert "No recorded scores were checked" in text and "rows that it was not fitted on" in text
    assert "No file is on record" in text and "lightgbm" in text and "torch" not in text
    assert {"swaps-by-group", "shares-of-the-refused-with-95-intervals"} <= tables.keys()
    assert "Quaker" in audit.groups["group"].tolist()

    is_approved = model.predict(holdout.frame) == 0
    groups = tables["groups"].set_index("group")
    pool = groups.loc["south and smaller groups"]
    assert pool["people"] == (later["faith"] != "north").sum()
    assert pool["selection_rate"] == pytest.approx(is_approved[later["faith"] != "north"].mean())
    assert (groups.groupby("attribute")["people"].sum() == len(later)).all()
    bad = (groups["with_outcome"] * (1 - groups["base_rate"])).round()
    assert (groups["false_positive_rate"].isna() == (bad < 10)).all() and (bad < 10).any()

    case = api.open_case(saved.id)
    on_page = api.findings_of(case, api.audit_of(case), api.recourse_of(case)).whole
    assert on_page["words"].tolist() == tables["findings"]["words"].tolist()


def test_scores_and_past_decisions(tmp_path):
    table = applicants(120)
    saved = fx.open_model(fx.add_model(None, loaded(table, tmp_path / "a.csv")))
    saved.update(decision="approved", favorable_decision="yes", reference={"faith": "jain"})
    assert_names_nobody(fx.report(saved), table)
    saved.update(score="pd", favorable_side="below")
    html = fx.report(saved)
    assert_names_nobody(html, table)
    cutoffs = tables_of(html)["other-cut-offs"]
    approved = [(table["pd"] <= cut).sum() for cut in cutoffs["threshold"]]
    assert approved == pytest.approx(cutoffs["approval_rate"] * len(table))
    assert np.diff([0, *approved, len(table)]).min() >= 10


def test_a_candidate_and_a_search_for_alternatives():
    table = applicants(300)
    data = fx.load(table[[*INPUTS, *ROLES["sensitive"], "default"]], **ROLES)
    study = fx.optimize(data, sensitive=["faith"], models=["logistic"], trials=1, workers=1)
    study.choose(0, reason="It is the only one.")
    assert_names_nobody(html := fx.report(study), table)
    assert "smac" in text_of(html) and not re.search("torch|lightgbm|pymoo", text_of(html))

    model = fx.wrap(booster(table), favorable=0, threshold=0.5)
    search = fx.alternatives(model, data, training_rows=False, trials=1, workers=1)
    assert_names_nobody(fx.report(search), table)
    search.choose(0, reason="To see its test rows.")
    assert_names_nobody(fx.report(search), table)


def test_the_hash_is_that_of_the_file_and_a_failure_is_not_quoted(tmp_path):
    table, file = applicants(60), tmp_path / "model.txt"
    rows = table[["income", "debt"]]
    LGBMClassifier(n_estimators=3, verbose=-1).fit(rows, table["default"]).booster_.save_model(file)
    model = fx.wrap(fx.load_model(file), threshold=0.5, favorable_side="below")
    data = fx.load(table, **ROLES | {"sensitive": []})
    assert hashlib.sha256(file.read_bytes()).hexdigest() in fx.report(fx.add_model(model, data))

    debts = table.set_index("name")["debt"]

    def by_name(rows):
        for name, debt in zip(rows["name"], rows["debt"], strict=True):
            if debt != debts[name]:
                raise LookupError(f"no such debt for {name}, who is jain")
        return (rows["pd"] > 0.5).astype(int)

    saved = fx.open_model(fx.add_model(by_name, data, favorable=0))
    saved.update(actionable=[fx.Action("debt", direction="down", low=0, high=7, step=1)])
    html = fx.report(saved)
    assert "The search failed for" in html and "lightgbm" not in text_of(html)
    assert_names_nobody(html, table)


@pytest.mark.parametrize(
    ("sizes", "pooled"),
    [
        ({"a": 10, "b": 30}, {"a": 10, "b": 30}),
        ({"a": 4, "b": 6, "c": 12}, {"c": 12, "Small groups, pooled": 10}),
        ({"a": 4, "b": 5, "c": 40, "d": 12}, {"c": 40, "d and smaller groups": 21}),
        ({"a": 1, "b": 99}, {"Everyone, pooled": 100}),
    ],
)
def test_a_pool_takes_the_next_smallest_group_until_it_has_ten(sizes, pooled):
    frame = pd.DataFrame({"x": np.repeat([*sizes], [*sizes.values()])})
    groups = Groups.of(frame, ["x"], {}, {})
    found = pool_groups(groups, frame.index)
    assert found.labels["x"].value_counts().to_dict() == pooled
    assert (found is groups) == (sizes == pooled)


@pytest.mark.parametrize(
    ("approved", "status", "figure"),
    [
        ({"a": (400, 500), "b": (36, 60), "d": (9, 9)}, "flagged", np.nan),
        ({"a": (400, 500), "b": (42, 60), "d": (0, 9)}, "passed", np.nan),
        ({"a": (400, 500), "b": (300, 400), **dict.fromkeys("cdefg", (1, 9))}, "passed", np.nan),
        ({"a": (400, 500), "b": (340, 500), **dict.fromkeys("cdefg", (9, 9))}, "passed", 0.85),
        ({"a": (400, 500), "b": (30, 60), "c": (15, 20), "d": (9, 9)}, "flagged", 0.625),
        ({"a": (400, 500), **dict.fromkeys("cdefg", (1, 9))}, "inconclusive", np.nan),
    ],
)
def test_small_groups_set_no_status_through_a_pool(approved, status, figure):
    rows = [(g, int(k < some)) for g, (some, size) in approved.items() for k in range(size)]
    data = fx.load(pd.DataFrame(rows, columns=["g", "ok"]), target="ok", favorable=1, sensitive="g")
    case = api.open_case(fx.add_model(None, data))
    audit = api.audit_of(case)
    found = api.findings_of(case, audit, api.recourse_of(case)).whole.set_index("finding")
    assert found.loc["impact_ratio", "status"] == status
    assert found.loc["impact_ratio", "figure"] == pytest.approx(figure, nan_ok=True)
    assert audit.groups.query("is_reference")["group"].tolist() == ["a"]


@pytest.mark.parametrize("few_approved", [0, 3])
def test_a_pool_spares_the_groups_that_set_the_lowest_ratio(few_approved):
    def finding(approved):
        rows = [(g, int(k < some)) for g, (some, size) in approved.items() for k in range(size)]
        table = pd.DataFrame(rows, columns=["g", "ok"])
        case = api.open_case(
            fx.add_model(None, fx.load(table, target="ok", favorable=1, sensitive="g"))
        )
        found = api.findings_of(case, api.audit_of(case), api.recourse_of(case)).whole
        return found.set_index("finding").loc["impact_ratio"]

    two = {"worst": (39, 100), "best": (55, 110), "few": (few_approved, 3)}
    spared = finding(two | {"middle": (90, 200)})
    assert spared["figure"] == pytest.approx(0.39 / 0.5) and "Pooling" not in spared["words"]
    mixed = finding(two | {"worst": (20, 100)})
    assert mixed["status"] == "flagged" and "the audit's may be lower" in mixed["words"]


def test_a_person_with_many_rows_or_beside_weightless_ones_is_still_one():
    frame = pd.DataFrame({"x": ["a"] * 12 + ["b"] * 20 + ["c"] * 30})
    repeated = frame.set_axis(pd.Index([0] * 12 + [*range(1, 51)], name="customer"))
    weighted = Groups(Groups.of(frame, ["x"], {}, {}).labels, {}, np.arange(62.0) > 10)
    for groups in (Groups.of(repeated, ["x"], {}, {"x": "b"}), weighted):
        assert set(pool_groups(groups, groups.labels.index).labels["x"]) == {
            "b and smaller groups",
            "c",
        }
    assert not ColumnValues([repeated["x"]]).is_common("a")


def report_on_scores(table, **roles):
    data = fx.load(table, target="default", favorable=0, **roles)
    saved = fx.open_model(fx.add_model(None, data))
    saved.update(score="pd", threshold=0.5, favorable_side="below")
    return fx.report(saved)


def test_the_rows_of_a_panel_are_counted_by_person_though_no_identifier_is_named():
    people = applicants(60).replace({"faith": {"Zoroastrian": "north"}})
    panel = people.loc[people.index.repeat(12)].reset_index(drop=True)
    panel["age"] += panel.index % 12 // 6
    html = report_on_scores(panel, sensitive=["faith", "age"])
    assert_names_nobody(html, people)
    assert "rows with the same application are one person, which makes 60" in text_of(html)

    # Nothing shows who is who here, so values are only counted.
    panel = panel[:144].filter(["name", "born", "phone", "sex", "pd", "default"])
    panel["pd"] *= np.linspace(0.9, 0.99, 144)
    html = report_on_scores(panel.rename(columns={"name": "x"}), sensitive=["sex"])
    assert_names_nobody(html, people)
    assert "Each row is counted as one person" in text_of(html)


def test_a_slice_is_not_cut_at_one_persons_number():
    limits = np.array([1000, 1234.56, 2000]).repeat([300, 1, 300])
    table = pd.DataFrame({"limit": limits, "sex": np.resize(["f", "m"], 601), "pd": 0.1})
    table["default"] = (limits > 1500).astype(int)
    for order in (slice(None), slice(None, None, -1)):  # one has that person in the searched half
        text = text_of(report_on_scores(table[order], sensitive=["sex"]))
        assert re.search("limit is over (1,000|about 1,230) ", text)


def test_figures_groups_and_settings_stay_though_cells_are_like_them():
    table = applicants(700)[["age", "income", "debt", "pd", "default"]]
    table["people"] = np.arange(1, 701)
    table["degree"] = np.where(table["pd"] > 0.4, "Bachelor's", "Master's")
    table.loc[0, "degree"] = "Quaker"  # who is not in the sample for recourse
    table["note"] = ["AUC", "Flagged", "95%", "SHA-256", "Everyone", *["ok"] * 695]
    table["score"] = 850 - (500 * table.pop("pd")).round()
    roles = {"target": "default", "favorable": 0, "sensitive": ["degree", "age"]}
    data = fx.load(table, identifier="people", **roles)
    model = fx.wrap(lambda rows: rows["score"] / 1, threshold=625, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, data))
    saved.update(actionable=[fx.Action("score", direction="up", low=355, high=675, step=25)])
    html = fx.report(saved)
    text = " ".join([text_of(html), *files_of(html).values()])
    assert not re.search(r"withheld|about -?\d|left out here|Quaker", text)
    assert '"threshold": 625' in text and '"low": 355' in text and "Bachelor's & " in text
    assert "(only up, not below 355, not above 675, in steps of 25)" in text
    assert "117" not in tables_of(html)["groups"]["group"].str.cat()


def test_a_huge_level_is_cut_short_and_still_withheld_if_rare():
    huge = "L" * 50_000
    words = str(Change("job", huge, "clerk", numeric=False))
    assert len(words) < 200
    redactor = Redactor({"job": ColumnValues([pd.Series([huge, *["clerk"] * 10])])}, Codebook())
    assert redactor.redact(words) == f'change job from {WITHHELD} to "clerk"'


@pytest.mark.parametrize("rare", ['the "Ark"', '12" loft', '"', 'it\'s "x"', "C:\\", "two\nlines"])
def test_a_level_is_withheld_whatever_quotes_it_or_its_neighbors_hold(rare):
    homes = pd.Series([rare, "hut", *['6" cabin'] * 10])
    redactor = Redactor({"home": ColumnValues([homes])}, Codebook(), own_words=['" or'])
    said = f'home is "6" cabin", "{rare}" or "hut"'
    expected = f'home is "6" cabin", {WITHHELD} or {WITHHELD}'
    assert redactor.redact(said) == expected
    assert redactor.redact(Notes([said])).items == [expected]
    assert redactor.redact(json.dumps({"to": [rare]})) == f'{{"to": [{WITHHELD}]}}'


def test_a_rare_band_is_withheld_when_it_is_put_into_words():
    sizes = pd.Series(["25 <= ... < 35", *["large"] * 10])
    redactor = Redactor({"size": ColumnValues([sizes])}, Codebook())
    words = str(Change("size", "large", sizes[0], numeric=False))
    assert "25" in words and redactor.redact(words) == f'change size from "large" to {WITHHELD}'


@pytest.mark.parametrize("defaults", [3, 10])
def test_no_equalized_odds_gap_gives_away_a_rate_that_is_blank(defaults):
    table = pd.DataFrame({"sex": np.repeat(["f", "m"], 60), "pd": np.resize([0.1, 0.2, 0.9], 120)})
    table["default"] = np.r_[np.arange(60) < defaults, np.arange(60) < 25].astype(int)
    tables = tables_of(report_on_scores(table, sensitive=["sex"]))
    is_shown = defaults >= 10
    assert tables["groups"]["false_positive_rate"].notna().tolist() == [is_shown, True]
    assert tables["gaps-between-groups"]["equalized_odds_gap"].notna().tolist() == [is_shown]
    assert ("equalized_odds_gap" in tables["headline-figures"]["figure"].tolist()) == is_shown


def test_a_studys_equalized_odds_gaps_are_blank_where_few_have_an_outcome():
    table = applicants(300)[["income", "debt", "sex", "default"]]
    table.loc[table.query("sex == 'f'").index[5:], "default"] = 0
    data = fx.load(table, **ROLES | {"sensitive": ["sex"]})
    study = fx.optimize(data, models=["logistic"], trials=1, workers=1)
    front = tables_of(fx.report(study, 0))["the-front"]
    assert study.candidates["equalized_odds_gap"].notna().all()
    assert front["equalized_odds_gap"].isna().all()
    assert front["demographic_parity_gap"].notna().all()


def test_notes_and_quoted_levels_lose_their_rare_cells():
    table = applicants()
    redactor = Redactor({name: ColumnValues([v]) for name, v in table.items()}, Codebook())
    kept = "In 'income', 1,234 rows are 'Rent.' or \"north\", and it's 12.34% of them."
    cells = [table["name"][0], "gone", 987654321, float(table["income"][0])]
    said = f"'income' has {', '.join(map(repr, cells))}, 9.87654e+08"
    notes = redactor.redact(Notes([kept, said])).items
    assert notes == [kept, f"'income' has {', '.join([WITHHELD] * 5)}"]
    rules = ['faith is "jain"', 'faith is "north"']
    shown = redactor.redact(Table("Slices", pd.DataFrame({"rule": rules}))).csv["rule"]
    assert shown.tolist() == [f"faith is {WITHHELD}", rules[1]]


def test_knockouts_are_on_the_first_page_and_name_nobody(tmp_path):
    table = applicants()
    listed = f'''name == "{table["name"][0]}" or faith in ['Zoroastrian', 'jain']'''
    knockouts = [
        fx.Knockout("debt > 6", "Too much debt"),
        fx.Knockout(listed, "On our list"),
    ]
    saved = fx.open_model(fx.add_model(None, loaded(table, tmp_path / "a.csv")))
    saved.update(score="pd", threshold=0.4, favorable_side="below", refer=0.6, knockouts=knockouts)
    html = fx.report(saved)
    assert_names_nobody(html, table)
    first_page = text_of(html).partition("Result")[0]
    assert all(words in first_page for words in ("debt is above 6", "On our list", "% referred"))
    parts = (
        tables_of(html)["what-each-knock-out-adds"]
        .query("attribute == 'sex'")
        .groupby("knockout")["refused"]
    )
    assert parts.count().tolist() == [2, 0]
