"""A search for alternatives, from Python."""

import itertools
import json
import shutil
import zipfile

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, get_scorer, roc_auc_score

import fairexplain as fx
from fairexplain import api
from fairexplain.errors import FairexplainError
from fairexplain.models.files import stored_model
from fairexplain.present.terminal import as_text
from fairexplain.workspace.store import Workspace
from tests.alternatives.planted import READ, ROLES, borrowers, champion, lowest_ratio
from tests.dashboard.pages import Page

CAUTION = "may have been fitted on these rows"


def measured(model, rows):
    approved, good = model.predict(rows[READ]) == 0, rows["default"] == 0
    return {
        "auc": roc_auc_score(good, model.predict_proba(rows[READ])[:, 0]),
        "impact_ratio": lowest_ratio(approved, rows["sex"]),
        "balanced_accuracy": balanced_accuracy_score(good, approved),
        "approval_rate": approved.mean(),
    }


def most_tilted(study):
    return int(study.candidates.query("trained_with_sensitive")["impact_ratio"].idxmax())


def test_listed_scores_are_the_models_own_at_the_champions_approval_rate(study):
    rows, table = study.rows("validation"), study.candidates
    expected = measured(fx.open_model(study.spec.champion.id), rows)
    assert study.champion[[*expected]].to_dict() == pytest.approx(expected)
    assert (table["approval_rate"] - expected["approval_rate"]).abs().max() <= 0.01
    for number in table.drop_duplicates("trial", keep="last").index:
        assert table.loc[number, [*expected]].to_dict() == pytest.approx(
            measured(study.model(number), rows)
        )
    points = table[["auc", "impact_ratio"]].to_numpy()
    beaten = [((points >= p).all(axis=1) & (points > p).any(axis=1)).any() for p in points]
    assert table["on_front"].tolist() == [not each for each in beaten]
    assert get_scorer("roc_auc")(study.model(0), rows, rows["default"]) == pytest.approx(
        table["auc"][0]
    )


def test_it_finds_the_model_without_a_needless_proxy(study):
    best, fresh = study.candidates.loc[study.recommend()], borrowers(20_000, seed=1)
    assert "store spend" in best["dropped"]
    assert not best["trained_with_sensitive"]
    before = measured(fx.open_model(study.spec.champion.id), fresh)
    after = measured(study.model(), fresh.assign(**{"store spend": np.nan}))
    assert before["impact_ratio"] < 0.8 < 0.97 < after["impact_ratio"]
    assert after["auc"] > before["auc"] - 0.005


def test_with_no_disparity_it_recommends_the_champion():
    rows, read = borrowers(5000), READ[:2]
    policy = {"sensitive": ["sex", "age"], "bands": {"age": [25, 62]}, "reference": {"age": 40}}
    model, held = champion(rows[:3000], read), rows[3000:].reset_index(drop=True)
    study = fx.alternatives(
        model, rows[:3000], holdout=held, **ROLES, **policy, tilt=True, trials=2
    )
    assert study.candidates["impact_ratio"].max() > study.champion["impact_ratio"]  # by luck
    assert study.recommend(tolerance=0.5) is None
    assert "Keep the champion" in (words := str(study.finding()))
    assert f"{len(study.candidates)} candidates from" in words
    assert CAUTION not in words
    assert [study.rows(part).index.min() >= 3000 for part in ("validation", "test")] == [True] * 2
    assert len(study.rows("train")) == 3000
    with pytest.raises(FairexplainError, match="Keep the champion"):
        study.model()
    report = fx.report(study)
    assert "Keep the champion" in report
    assert "under 25; 25 to under 62; 62 and over" in report


def test_only_a_whole_search_on_unseen_rows_says_that_the_champion_stands(study, monkeypatch):
    """The champion is given the outcomes' own ranking, which nothing comes near."""

    def after(statement, *values):
        with study._workspace.write() as db:
            db.execute(statement, values)
        found, report = fx.open_study(study.id).finding(), fx.report(study.id)
        assert ("the champion stands" in report) == (found.status == "none found")
        assert ("is inconclusive" in report) == (found.status == "inconclusive")
        return str(found)

    perfect = (study.data.frame["default"] == 0).to_numpy(float)
    said = after("UPDATE champions SET scores = ?", perfect.tobytes())
    assert "may favor the champion, and it has" in said and "needs 20 to judge" in said
    assert "could not be refitted, since a copy with its settings approves other shares" in said
    monkeypatch.setattr("fairexplain.search.alternatives.finding.LEAST_FITS", 4)
    said = after("UPDATE studies SET spec = json_set(spec, '$.champion.rows', 'stated')")
    assert "so the champion stands." in said and "The cheapest clear gain is candidate" in said
    assert "has not run to its end" in after("UPDATE jobs SET state = 'stopped'")
    study = fx.open_study(study.id)
    study.update(tolerance=0.3)
    assert study.candidates.loc[study.recommend(), ["knee", "within_tolerance"]].all()


@pytest.fixture
def unstarted(monkeypatch):
    """Searches are stored, and run no trial."""
    monkeypatch.setattr("fairexplain.api.studies.study.Study._begin", lambda *_, **__: None)


@pytest.mark.parametrize("more", [{}, {"holdout": "without outcomes"}, {"weights": "age"}])
def test_a_champion_that_may_have_seen_the_rows_is_refitted_on_the_training_rows(unstarted, more):
    rows, weights = borrowers(1500), more.get("weights")
    if "holdout" in more:
        more = {"holdout": borrowers(300, 1).drop(columns="default")}

    def fitted(on):
        forest = RandomForestClassifier(15, random_state=0)
        forest.fit(on[READ], on["default"], sample_weight=weights and on[weights])
        return fx.wrap(forest, favorable=0, threshold=0.7)

    def figures(model, on):
        chance, weight = model.predict_proba(on)[:, 0], weights and on[weights]
        auc = roc_auc_score(on["default"] == 0, chance, sample_weight=weight)
        return pytest.approx([auc, np.average(model.predict(on) == 0, weights=weight)])

    asked = {"champion": fitted(rows), "data": rows, "sensitive": ["sex"], **ROLES, **more}
    study = fx.alternatives(**asked)
    train, validation = (rows.loc[study.rows(part).index] for part in ("train", "validation"))
    assert (study.champion.name, study.spec.models) == ("Champion (refitted)", ("booster",))
    assert study.champion[["auc", "approval_rate"]].tolist() == figures(fitted(train), validation)
    told = fx.alternatives(**asked, training_rows=False).champion
    assert told[["auc", "approval_rate"]].tolist() == figures(fitted(rows), validation)


def test_a_cross_validated_candidate_is_compared_by_the_folds_of_its_own_study(monkeypatch):
    asked = {"sensitive": ["sex"], "models": ["random_forest"], "folds": 2, "blend": False}
    first = fx.optimize(borrowers(800), **ROLES, **asked, trials=1, workers=1)
    monkeypatch.setattr("fairexplain.api.studies.study.Study._begin", lambda *_, **__: None)
    standing = fx.alternatives(first.model(0)).champion
    assert standing["auc"] == pytest.approx(first.candidates["auc"][0], abs=0.005)


def test_the_few_rows_of_a_holdout_that_the_champion_saw_are_left_out(unstarted):
    rows = borrowers(1500).assign(income=lambda t: t["income"] + t.index / 1e4)
    held = rows[990:].assign(age=30)
    study = fx.alternatives(
        champion(rows[:1000], READ), rows[:1000], holdout=held, sensitive=["sex"], **ROLES
    )
    compared = pd.concat([study.rows("validation"), study.rows("test")])
    assert sorted(compared["income"]) == sorted(rows["income"][1000:])


def test_a_saved_function_is_asked_for_its_columns_on_the_page_too(unstarted):
    key = fx.add_model(BY_INCOME, ROWS, sensitive=["sex"], **ROLES)
    page = Page("alternatives", model=key)
    page.click("Search for alternatives")
    assert "Which columns may an alternative read?" in page.text and not fx.list_studies()
    assert fx.alternatives(key, columns=["income"]).spec.champion.rows == "unknown"
    named = fx.add_model(fx.wrap(BY_INCOME, features=READ), ROWS, sensitive=["sex"], **ROLES)
    assert fx.alternatives(named).spec.columns == tuple(READ)


def test_a_choice_is_confirmed_on_test_rows_and_every_comparison_has_the_caution(study):
    with pytest.raises(FairexplainError, match="test rows are closed"):
        study.confirmation()
    saved = fx.open_model(study.spec.champion.id)
    study.choose(reason="It needs <b>no</b> store data")
    table, rows = study.confirmation(), study.rows("test")
    assert table["champion"].to_dict() == pytest.approx(measured(saved, rows))
    assert table["candidate"].to_dict() == pytest.approx(measured(study.model(), rows))
    assert table.loc["impact_ratio", "low"] > 0.1
    assert "may have seen" in study.champion.name
    assert "may have seen" in str(table)
    for section in study.sections()[1:3]:
        assert CAUTION in as_text(section.blocks())
    for report in (fx.report(study), fx.report(saved)):
        for part in ("What was tried", "What was found", "The gain is confirmed", CAUTION):
            assert part in report
        assert "It needs &lt;b&gt;no&lt;/b&gt; store data" in report
    study.update(tolerance=0.4)
    assert "a loss of more than 0.005" in fx.report(saved).partition("claim of legal")[0]
    for change, named in (
        ({"threshold": 0.5}, "decision rule"),
        ({"sensitive": ["sex", "age"], "bands": {"age": [33]}}, "bands"),
    ):
        saved.update(**change)
        first_page = fx.report(saved).partition("claim of legal")[0]
        assert "Out of date" in first_page and named in first_page
        assert "The gain is confirmed" not in first_page
    assert len(study.looks) == 1


def test_a_tilted_candidate_is_one_file_that_lightgbm_loads(study, tmp_path):
    model, rows, path = study.model(most_tilted(study)), study.rows("test"), tmp_path / "model.txt"
    fx.save_model(model, path)
    chance = lightgbm.Booster(model_file=path).predict(rows[READ])
    np.testing.assert_array_equal(chance, model.predict_proba(rows)[:, 1])
    loaded = fx.load_model(path)
    for each in (loaded, fx.open_model(fx.add_model(loaded, rows))):
        np.testing.assert_array_equal(each.predict(rows), model.predict(rows))
        assert each.trained_with == ("sex",)
    model.update(threshold=0.5)
    assert "its training used 'sex'" in api.warnings_of(api.open_case(model.id))[-1]
    with pytest.raises(FairexplainError, match="second line is damaged"):
        stored_model(path.read_bytes().replace(b'"threshold":0', b'"threshold":7'))


def test_a_tilted_candidate_is_audited_and_its_options_are_proved(study):
    model, rows = study.model(number := most_tilted(study)), study.rows("validation")
    audited = fx.audit(model).gaps["lowest_impact_ratio"].min()
    assert audited == pytest.approx(study.candidates["impact_ratio"][number])
    person, names, train = rows[model.predict(rows) == 1][:1], READ[:2], study.rows("train")
    answer = fx.explain(model, person, actionable=names)
    ranges = (range(train[name].min(), train[name].max() + 1) for name in names)
    grid = pd.DataFrame(itertools.product(*ranges), columns=names)
    grid = grid[model.predict(grid.assign(**{READ[2]: person[READ[2]].item()})) == 0]
    apart = np.abs(grid.to_numpy() - person[names].to_numpy())
    least = [not ((apart <= p).all(axis=1) & (apart < p).any(axis=1)).any() for p in apart]
    assert (answer.status, answer.route) == ("complete", "branch and bound")
    assert {*answer.rows[names].itertuples(False)} == {*grid[least].itertuples(False)}


def test_it_is_exported_fitted_again_and_resumed(study, home, tmp_path):
    study.choose(number := most_tilted(study))
    rows, path = study.rows("test"), tmp_path / "search.fxstudy"
    expected = study.model(number).predict_proba(rows)
    fx.export_study(study, path)
    shutil.rmtree(home)
    again = fx.import_study(path)
    np.testing.assert_array_equal(again.model(number).predict_proba(rows), expected)
    assert again.confirmation().loc["auc", "candidate"] == pytest.approx(
        roc_auc_score(rows["default"], expected[:, 1])
    )
    again.resume(add_trials=1, workers=1)
    tried = again.trials[["model", "hyperparameters"]].astype(str)
    assert len(tried.drop_duplicates()) == 10
    assert list(again.insights().tried("booster").scores) == ["AUC", "Lowest impact ratio"]

    with zipfile.ZipFile(path) as archive:
        manifest, table = json.loads(archive.read("study.json")), archive.read("data.arrow")
    manifest["champion"]["scores"].pop()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("study.json", json.dumps(manifest))
        archive.writestr("data.arrow", table)
    with pytest.raises(FairexplainError, match="champion does not cover its rows"):
        fx.import_study(path)


ROWS = borrowers(600)
MODEL = champion(ROWS, READ)
BY_INCOME = fx.wrap(lambda rows: rows["income"] / 99, favorable=0, threshold=0.5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sensitive": []}, "No sensitive attribute"),
        ({"sensitive": ["sexx"]}, "Did you mean 'sex'"),
        ({"target": None, "favorable": None}, "these rows have none"),
        ({"bands": {"sex": [1]}}, "only numbers can be cut"),
        ({"sensitive": "age", "bands": {"age": [62, 25]}}, "rising numbers"),
        ({"sensitive": "age", "bands": {"age": [200]}}, "two groups of 'age'"),
        ({"bands": {"age": [25]}}, "sensitive attribute in `bands`"),
        ({"reference": {"sex": "x"}}, "'x' does not occur"),
        ({"columns": ["income", "sex"]}, "No alternative may read the sensitive 'sex'"),
        ({"tolerance": -1}, "tolerance=-1"),
        ({"seed": -1}, "seed=-1"),
        ({"holdout": ROWS[:200]}, "100% of the holdout's rows are in the data"),
        ({"holdout": borrowers(200, 1).drop(columns="sex")}, "holdout lacks 'sex'"),
        (
            {"sensitive": "age", "bands": {"age": [40, 75]}, "reference": {"age": 77}},
            "a larger one",
        ),
        ({"holdout": ROWS, "folds": 3}, "holdout already splits"),
        ({"champion": lambda rows: rows["income"] < 50, "columns": READ}, "no probabilities"),
        ({"champion": fx.wrap(MODEL, threshold=0)}, "approves everyone"),
        ({"champion": fx.wrap(MODEL, favorable=1, threshold=0.3)}, "direction is reversed"),
        ({"data": ROWS.assign(race=ROWS.index % 12 * 10), "sensitive": "race"}, "may be codes"),
        ({"champion": BY_INCOME}, "Give them as `columns`"),
        ({"champion": BY_INCOME, "columns": READ, "refit": True}, "cannot be refitted"),
        ({"data": ROWS.assign(weight=ROWS["default"]), "weights": "weight"}, "a weight of 0"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(changes, message):
    arguments = {"champion": MODEL, "data": ROWS, "sensitive": ["sex"], **ROLES} | changes
    with pytest.raises(FairexplainError, match=message):
        fx.alternatives(**arguments, trials=1)
    assert fx.list_studies() == []


def test_a_fit_whose_scores_tie_has_no_candidate_and_has_not_failed(tmp_path):
    rows = borrowers(1000).assign(is_rich=lambda rows: rows["income"] > 50)
    key = fx.add_model(champion(rows, READ), rows, sensitive="sex", training_rows=False, **ROLES)
    study = fx.alternatives(key, columns=["is_rich"], trials=2, workers=1)
    assert study.candidates.empty
    assert study.trials["status"].tolist() == ["finished"] * 2
    assert "failed" not in study.progress.words
    fx.export_study(study, tmp_path / "tied.fxstudy")
    with pytest.raises(fx.FairexplainError, match="too many people share one score"):
        fx.import_study(tmp_path / "tied.fxstudy").finding()


@pytest.mark.parametrize(
    ("low", "high", "confirmed", "said"),
    [
        (0.0, 0.1, True, "confirm the gain of candidate {}."),
        (-0.1, 0.1, True, "but do not rule out that it loses"),
        (-0.2, -0.1, False, "but show that it loses"),
    ],
)
def test_a_finding_follows_the_loss_of_auc_on_the_test_rows(study, low, high, confirmed, said):
    assert study.finding().confirmed is None
    study.choose()
    ends = "json_set(scores, '$.auc_difference_low', ?, '$.auc_difference_high', ?)"
    with Workspace.open().write() as db:
        db.execute(f"UPDATE looks SET scores = {ends}", (low, high))
        db.execute("UPDATE studies SET spec = json_set(spec, '$.champion.rows', 'unseen')")
    found = study.finding()
    assert found.confirmed is confirmed
    assert said.format(study.choice) in found.summary
