"""Downloads while work is going on, and work that goes on through clicks."""

import time
import zipfile

import pandas as pd

import fairexplain as fx
from tests.dashboard.applicants import READ, ROWS, points

#: As in a busy browser, which asks for a file long after the page has sent it.
_HOLD_DOWNLOADS = """() => {
    HTMLAnchorElement.prototype.click = function () {
        window.held = this.href;
        delete HTMLAnchorElement.prototype.click;
    };
}"""


def test_a_batch_of_letters_goes_on_through_a_download_which_outlasts_its_progress(tab, tmp_path):
    gate, page, batch = tmp_path / "shut", tab.page, ROWS[["application", *READ]][:12]

    def gated(rows):
        while gate.exists():
            time.sleep(0.02)
        return points(rows)

    model = fx.wrap(gated, threshold=530, favorable_side="above", features=READ)
    saved = fx.open_model(fx.add_model(model, ROWS[:60], target="default", favorable=0))
    saved.update(actionable=[fx.Action("debt", direction="down")])
    refused = batch["application"][points(batch) < 530].tolist()
    tab.open(f"models?model={saved.id}")
    tab.unfold("for a new batch")
    tab.upload("New applicants", "week.csv", batch.to_csv(index=False).encode())

    gate.touch()
    try:
        tab.click("Write their letters")
        page.evaluate(_HOLD_DOWNLOADS)
        tab.click("Download their reason codes")
        page.wait_for_function("window.held")
        tab.see("Writing the letters")
    finally:
        gate.unlink()
    with zipfile.ZipFile(tab.download("Download their letters")) as letters:
        assert pd.read_csv(letters.open("index.csv"))["application"].tolist() == refused
    codes = page.evaluate("async () => (await fetch(window.held)).text()")
    assert [line.partition(",")[0] for line in codes.splitlines()[1:]] == refused
