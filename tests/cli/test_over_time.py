"""A review that is repeated from the command line."""

import json
import re

from tests.fairness.monthly import months

RULE = "--score score --threshold 0 --favorable-side above --target repaid --favorable 1".split()  # noqa: SIM905


def test_rows_are_added_and_a_change_fails_the_check(run, tmp_path):
    rows = months([1, 1, 0.75], 2500, seed=0, share=0.5)
    rows["applied"] = rows["applied"].str.replace(r"2024-(..)-15", r"01/\1/2024", regex=True)
    first, later, whole, settings, report = (tmp_path / name for name in "abcde")
    for path, part in ((first, rows[:5000]), (later, rows[5000:]), (whole, rows)):
        part.to_csv(path)
    adding = "add-decisions", first, *RULE, "--sensitive", "group", "--date", "applied"
    assert "Which date is '01/02/2024'" in run(*adding, code=2)
    key = re.search(r"d-\w+", run(*adding, "--date-order", "day", "--period", "month"))[0]
    run("report", key, "-o", report)
    assert "Added 2,500 rows" in run("add-rows", key, later)
    assert "2,500 of these 2,500 rows already" in run("add-rows", key, later, code=2)
    assert "on 7,500 rows" in run("add-rows", key, whole, "--repeats", "skip")
    run("settings", key, "-o", settings)
    stored = run("check", key, "--json", code=1)
    (change,) = (f for f in json.loads(stored)["findings"] if f["finding"] == "change")
    assert (change["status"], change["words"][:10]) == ("flagged", "In 2024-03")
    assert change["words"] in run("check", whole, "--settings", settings, "--json", code=1).replace(
        '\\"', '"'
    )
    assert "Each quarter" in run("audit", key, "--period", "quarter")
    run("report", key, "--previous", report, "-o", report)
    assert "Newly flagged" in report.read_text()
