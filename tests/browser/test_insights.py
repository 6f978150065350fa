import pytest


def test_every_view_of_a_short_study_opens_from_a_link(loans_study, tab):
    tab.open(f"insights?study={loans_study.id}")
    tab.pick("Model", "Random forest")
    tab.see("Trees")
    assert "n_estimators" not in tab.page.inner_text("body")
    tab.click("What mattered", role="tab")
    tab.see("This needs at least 10 finished trials")
    tab.click("Map", role="tab")
    tab.see("1 minus consistency")

    tab.click("Search on?", role="tab")
    tab.see("the last 6")

    tab.click("Compare studies", role="tab")
    tab.see("Each model's knee")
    table = tab.download_csv("Download CSV")
    assert table["model"].tolist() == ["Logistic regression", "Gradient boosting", "Random forest"]
    knees = loans_study.candidates.query("model_knee").set_index("model")
    expected = knees["balanced_accuracy"].reindex(loans_study.spec.models).tolist()
    assert table["balanced_accuracy"].tolist() == pytest.approx(expected, nan_ok=True)
