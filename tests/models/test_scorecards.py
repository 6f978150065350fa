"""Scorecards: tables of points from files, optbinning's objects, and encoders in pipelines."""

import io
import pickletools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairexplain as fx
from fairexplain.api.reasons import attribution_of
from fairexplain.case.opening import open_case
from fairexplain.errors import FairexplainError, Unstated
from fairexplain.models.files import checked_file
from fairexplain.models.snapshots import take_snapshot
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import structure_of
from fairexplain.workspace.pickles import from_pickle, to_pickle

pytestmark = pytest.mark.filterwarnings("ignore:::optbinning")

#: As scorecardpy's ``pd.concat(card).to_csv()`` writes it.
CARD = """\
,,variable,bin,points
basepoints,0,basepoints,,450.0
income,0,income,missing,-5.0
income,1,income,-1.0,-20.0
income,2,income,"[-inf,30000.0)",0.0
income,3,income,"[30000.0,750000.0)",40.0
income,4,income,"[750000.0,inf)",60.0
home,5,home,"rent%,%missing",0.0
home,6,home,"own, no mortgage%,%own",20.0
loans,7,loans,"[-inf,2.0)",20.0
loans,8,loans,"[2.0,inf)",-10.0
"""
PEOPLE = pd.DataFrame(
    {
        "income": [29_999, 30_000, np.nan, -1, 1_000_000, 0],
        "home": ["rent", "own", None, "own, no mortgage", "rent", "own"],
        "loans": [1, 2, 0, 5, 1, 3],
    }
)
TOTALS = [470, 500, 465, 440, 530, 460]
HOMES = ["it's mine", "rent, shared", "with parents", 'a "boat"']


def read(text):
    return checked_file(text if isinstance(text, bytes) else text.encode()).model


def test_reasons_are_in_points_and_a_chance_is_no_cut_off_on_them():
    rows = pd.concat([PEOPLE] * 5, ignore_index=True)
    rows["default"] = (np.tile(TOTALS, 5) < 470).astype(int)
    model = fx.wrap(read(CARD), threshold=480, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, rows, target="default", favorable=0))
    assert attribution_of(open_case(saved.id), rows.iloc[0]).scale == "points"
    with pytest.raises(FairexplainError, match="scores run from 440 to 530"):
        saved.update(threshold=0.3)
    assert saved.threshold == 480


def _as_workbook(table):
    pytest.importorskip("openpyxl")
    table.to_excel(stream := io.BytesIO(), index=False)
    return stream.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda table: CARD,
        lambda table: table.to_csv(sep=";", decimal=",", index=False).encode("utf-8-sig"),
        lambda table: ("Our card\n\n" + table.to_csv(sep="\t", index=False)).encode("utf-16"),
        _as_workbook,
    ],
    ids=["as written", "semicolons", "title and tabs", "workbook"],
)
def test_a_table_of_points_gives_its_totals_however_it_was_saved(save):
    table = pd.read_csv(io.StringIO(CARD))[["variable", "bin", "points"]]
    assert read(save(table)).predict(PEOPLE).tolist() == TOTALS


def test_an_option_may_land_exactly_on_the_cut_off_far_along_an_amount():
    model = fx.wrap(read(CARD), threshold=530, favorable_side="above")
    actions = [fx.Action("income", direction="up", step=1), "home"]
    answer = fx.explain(model, PEOPLE[:1], data=PEOPLE, actionable=actions)
    assert answer.status == "complete"
    assert set(answer.rows["income"]) == {30_000, 750_000}
    assert set(model.scores(answer.rows)) == {530}
    higher = fx.wrap(model, threshold=550.5)
    assert fx.explain(higher, PEOPLE[:1], data=PEOPLE, actionable=actions).status == "impossible"
    # The only person who is approved has 60 points for income, and this one has none.
    assert fx.reasons(model, PEOPLE[:1], data=PEOPLE).codes[
        ["code", "contribution"]
    ].to_numpy().tolist() == [["income", -60]]


def test_decimals_add_up_as_on_paper():
    card = read("variable,bin,points\na,x,10.1\na,y,0\nb,x,20.2\nb,y,0\n")
    assert 10.1 + 20.2 < 30.3
    model = fx.wrap(card, threshold=30.3, favorable_side="above")
    assert model.predict(pd.DataFrame({"a": ["x", "y"], "b": "x"})).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"home": "boat"}, "no bin for 'boat' in 'home'"), ({"loans": np.nan}, "missing value in")],
)
def test_a_value_with_no_bin_is_refused(changes, words):
    with pytest.raises(FairexplainError, match=words):
        read(CARD).predict(PEOPLE.assign(**changes))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[2.0,inf)", "[3.0,inf)", "line 11 .* without a gap"),
        ("[2.0,inf)", "[1.0,inf)", "overlaps"),
        ("[2.0,inf)", "[2.0,9.0)", "must end at inf"),
        ("%,%own", "%,%rent", "'rent' is given a second bin"),
        ("40.0\n", "forty\n", "line 6 .* no number"),
        ("own, no mortgage%,%own", "['a' 'b' ... 'z']", "cut short"),
    ],
)
def test_a_faulty_table_is_refused_by_its_line(old, new, words):
    with pytest.raises(FairexplainError, match=words):
        read(CARD.replace(old, new))


def test_a_table_is_stored_without_any_class_of_this_package(tmp_path):
    (tmp_path / "card.csv").write_text(CARD)
    model = fx.wrap(fx.load_model(tmp_path / "card.csv"), threshold=500, favorable_side="above")
    saved = fx.open_model(fx.add_model(model, PEOPLE))
    assert saved.model.scores(PEOPLE).tolist() == TOTALS
    content = to_pickle(model)
    assert not any("fairexplain." in str(text) for _, text, _ in pickletools.genops(content))
    assert from_pickle(content).scores(PEOPLE).tolist() == TOTALS


@pytest.fixture(scope="module")
def borrowers():
    """The risk is highest in the middle of the amounts, and the age -9 means no file."""
    random, count = np.random.default_rng(0), 1500
    rows = pd.DataFrame(
        {
            "amount": random.integers(0, 1_000_000, count),
            "age": random.choice([-9, np.nan, *range(20, 40)], count),
            "home": random.choice(HOMES, count),
            "grade": random.integers(1, 5, count),
        }
    )
    risk = 2 * rows["amount"].between(300_000, 700_000) + (rows["home"] < "r") - rows["grade"] / 2
    risk += 2 * (rows["age"] == -9) - rows["age"].isna() + (rows["age"] < 28)
    return rows, (risk + random.logistic(size=count) > 0.5).astype(int)


def _binning(rows, **options):
    optbinning = pytest.importorskip("optbinning")
    fitting = {"age": {"special_codes": [-9]}, "amount": {"monotonic_trend": "peak"}}
    return optbinning.BinningProcess(
        list(rows),
        max_n_prebins=5,
        categorical_variables=["grade"],
        binning_fit_params=fitting,
        **options,
    )


def _scorecard(rows, bad, process=None, **options):
    process = process or _binning(rows)
    scaling = {"pdo": 20, "odds": 1, "scorecard_points": 500}
    card = pytest.importorskip("optbinning").Scorecard(
        process, LogisticRegression(), "pdo_odds", scaling, **options
    )
    return card.fit(rows, bad, metric_special="empirical", metric_missing="empirical")


@pytest.fixture(scope="module")
def card(borrowers):
    own = {"age": {"metric_missing": 0.3}}
    process = _binning(borrowers[0], binning_transform_params=own)
    return _scorecard(*borrowers, process, rounding=True)


def require_least_move(model, approves, rows):
    """Set the nearest accepted amount against a walk over a million of them."""
    person = rows[~approves(rows) & rows["amount"].between(450_000, 550_000)]
    person = person[approves(person.assign(amount=0))][:1]
    action = fx.Action("amount", direction="down", low=0, step=1)
    answer = fx.explain(model, person, data=rows, actionable=[action])
    assert (answer.status, answer.route) == ("complete", "branch and bound")
    [found] = answer.rows["amount"]
    coarse = np.arange(found + 1, person["amount"].item(), 997)
    walk = person.iloc[np.zeros(len(coarse) + 1, int)].assign(amount=[found, *coarse])
    assert approves(walk).tolist() == [True] + [False] * len(coarse)


def test_a_scorecard_is_cut_in_points_or_on_its_probability(card, borrowers):
    rows = borrowers[0]
    in_points = fx.wrap(card, threshold=500, favorable_side="above")
    assert (in_points.scores(rows) == card.score(rows)).all()
    require_least_move(in_points, lambda some: card.score(some) >= 500, rows)
    on_chance = fx.wrap(in_points, threshold=0.4, favorable_side="below")
    require_least_move(on_chance, lambda some: card.predict_proba(some)[:, 1] <= 0.4, rows)
    assert (fx.wrap(card).predict(rows) == card.predict(rows)).all()
    assert take_snapshot(card) is not None


def test_a_scorecards_reasons_are_its_points_less_those_of_the_approved(card, borrowers):
    rows = borrowers[0][:200]
    model, points = fx.wrap(card, threshold=500, favorable_side="above"), card.transform(rows)
    lost = (points - points[card.score(rows) >= 500].mean())[card.score(rows) < 500].iloc[0]
    codes = fx.reasons(model, rows.loc[[lost.name]], data=rows).codes
    assert codes["contribution"].tolist() == pytest.approx(lost[codes["code"]].tolist())


@pytest.mark.parametrize(("style", "index"), [("summary", False), ("detailed", True)])
def test_optbinnings_table_gives_its_scores_once_the_codes_are_named(card, borrowers, style, index):
    rows, table = borrowers[0], card.table(style).copy()
    unnamed = fx.wrap(read(table.to_csv(index=index)), threshold=500, favorable_side="above")
    with pytest.raises(Unstated, match="special values of 'age', and"):
        fx.reasons(unnamed, rows[-1:], data=rows)
    table["Bin"] = [
        "-9" if name == "age" and str(own) == "Special" else own
        for name, own in zip(table["Variable"], table["Bin"], strict=True)
    ]
    assert (read(table.to_csv(index=index)).predict(rows) == card.score(rows)).all()


@pytest.mark.parametrize(
    "printed",
    [
        np.array(HOMES, dtype=object),
        [np.str_(each) for each in HOMES],
        pd.array(HOMES, dtype="string"),
        pd.Categorical(HOMES),
    ],
    ids=lambda each: type(each).__name__,
)
def test_levels_are_read_as_numpy_and_pandas_print_them(printed):
    bins = [str(printed), "['tent']", "Special", "Missing"]
    table = pd.DataFrame({"Variable": "home", "Bin": bins, "Points": [7, 3, 1, 2]})
    people = pd.DataFrame({"home": [*HOMES, "tent", None]})
    assert read(table.to_csv()).predict(people).tolist() == [7, 7, 7, 7, 3, 2]


def test_edges_that_were_rounded_past_the_datas_decimals_are_asked_about():
    text = 'Variable,Bin,Points\nrate,"(-inf, 0.13)",60\nrate,"[0.13, inf)",20\nrate,Missing,9\n'
    model = fx.wrap(read(text), threshold=50, favorable_side="above")
    fine, coarse = pd.DataFrame({"rate": [0.05, 0.128, 0.3]}), pd.DataFrame({"rate": [0.1, 0.3]})
    assert len(fx.reasons(model, coarse[-1:], data=coarse).codes)
    with pytest.raises(Unstated, match="show_digits=8") as asked:
        fx.reasons(model, fine[-1:], data=fine)
    [answer] = asked.value.choices.values()
    assert len(fx.reasons(fx.wrap(model, **answer), fine[-1:], data=fine).codes)


def test_a_table_without_its_intercept_is_refused(borrowers):
    card = _scorecard(*borrowers, intercept_based=True)
    with pytest.raises(FairexplainError, match="leaves the intercept out"):
        read(card.table().to_csv())


@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler(), LogisticRegression()],
        [RandomForestClassifier(5, max_depth=4, random_state=0)],
        [HistGradientBoostingClassifier(max_iter=10, learning_rate=0.5)],
    ],
    ids=["linear", "forest", "booster"],
)
def test_binned_amounts_are_proved_without_being_listed(borrowers, steps):
    rows, bad = borrowers
    pipeline = make_pipeline(_binning(rows), *steps).fit(rows, bad)
    model = fx.wrap(pipeline, favorable=0)
    require_least_move(model, lambda some: pipeline.predict(some) == 0, rows)


def test_an_encoder_that_joins_columns_is_a_black_box_that_says_so(borrowers):
    encoders = pytest.importorskip("category_encoders", minversion="2.13")
    rows, bad = borrowers[0][["home", "grade"]], borrowers[1]
    encoder = encoders.TargetEncoder(cols=["home"], composite_cols=[("home", "grade")])
    model = fx.wrap(make_pipeline(encoder, LogisticRegression()).fit(rows, bad), favorable=0)
    with pytest.raises(Opaque, match="mixes columns"):
        structure_of(model)
