"""What earlier formats stored as JSON, tables and pickles, rewritten in the form of format 4.

The migrations call this for a workspace, and importing calls it for an exported study. It reads
plain values alone, and imports tables only where a step needs them.
"""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from sqlite3 import Connection
from typing import Any

from fairexplain.models.stored_rules import EARLIER_ARGUMENTS, upgraded_arguments

Json = dict[str, Any]

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_VALUES = rf"((?:(?:{_QUOTED}|-?\d+(?:\.\d+)?)(?:, |(?=[ .])))+)"
_MARKS = rf"Read {_VALUES}(?: and \d+ more)? in .+ as (?:missing|gaps) \(.+\)\."
_DROPPED_COLUMNS = rf"Dropped [\d,]+ columns?: {_VALUES}\."
_NUMBER = r"Read .+ as numbers, so that (.+) is -?([\d.]+)\."
_FRACTIONS = rf"({_QUOTED}) is shown as percentages, .+"
_FILLED = r"Filled [\d,]+ (?:missing value|gap)s? in .+"
_NO_OUTCOME = r"Dropped ([\d,]+) rows? with no .+\."
_INCOMPLETE = r"Dropped ([\d,]+) rows? with (?:missing values|gaps)\."
_USUAL_MARKS = (
    *("?", "NA", "N/A", "<NA>", "NaN", "null"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
#: The time limit for one person's options, where none was stated.
_USUAL_SECONDS = 5
_UNUSED_HOLDOUT = "The holdout has no outcomes, so the search could not use it."
_UNUSED_WEIGHTS = "The search counts each row once. Audit a candidate to see it under the weights."


def to_format_4(db: Connection) -> None:
    """Rewrite the rows of format 3.

    Rules get a side, notes become data, a time limit becomes a count of work, and a followed
    cohort's limits become the model's.
    """
    _upgrade_datasets(db)
    _upgrade_studies(db)
    _adopt_followed_cohorts(db)
    _upgrade_cohorts(db)
    _upgrade_batches(db)
    _upgrade_settings(db)
    _upgrade_models(db)  # last, since the steps above read the earlier form of their rules


#: By format: what rewrites the rows before that format's script runs.
BEFORE_SCRIPT: dict[int, Callable[[Connection], None]] = {4: to_format_4}


def reading_from_notes(notes: Sequence[str], review: Mapping[str, Any]) -> Json:
    """A table's ``ReadingLog``, of which earlier formats kept only the sentences."""

    def matches(pattern: str) -> list[re.Match[str]]:
        return [found for note in notes if (found := re.fullmatch(pattern, note))]

    def listed(pattern: str) -> list[str]:
        values = []
        for found in matches(pattern):
            with suppress(ValueError, SyntaxError):
                values += ast.literal_eval(f"[{found[1]}]")
        return [str(value) for value in values]

    def count(pattern: str) -> int:
        return sum(int(found[1].replace(",", "") or 0) for found in matches(pattern))

    found: Json = {
        "gap_marks": list(dict.fromkeys([*_USUAL_MARKS, *listed(_MARKS)])),
        "drop": listed(_DROPPED_COLUMNS),
        "gaps": "fill" if matches(_FILLED) else "drop" if matches(_INCOMPLETE) else "keep",
    }
    for number in matches(_NUMBER):
        marks = [mark for mark in ".," if _reads_as(number[1], mark, number[2])]
        if len(marks) == 1:
            found["decimal"] = marks[0]
    return {
        "found": found,
        "fractions": listed(_FRACTIONS),
        "dropped_without_outcome": count(_NO_OUTCOME),
        # An example has such a note too, but no review that dropped the rows.
        "dropped_incomplete": count(_INCOMPLETE) if review.get("gaps") == "drop" else 0,
    }


def search_spec(spec: Json, notes: Sequence[str]) -> Json:
    """A study's specification. ``notes`` are those of its data."""
    if not isinstance(spec.get("champion"), dict):
        return spec
    champion = {name: value for name, value in spec["champion"].items() if name != "changes"}
    unused = {
        "has_unused_holdout": _UNUSED_HOLDOUT in notes,
        "has_unused_weights": _UNUSED_WEIGHTS in notes,
    }
    return spec | unused | {"champion": champion}


def study_archive(manifest: Json) -> Json:
    """The JSON of an exported study of format 1, 2 or 3."""
    notes = manifest["data"]["notes"]
    data = manifest["data"] | {"reading": reading_from_notes(notes, {})}
    upgraded = {"version": 4, "data": data, "spec": search_spec(manifest["spec"], notes)}
    if manifest.get("settings"):
        upgraded["settings"] = json.dumps(_with_work(json.loads(manifest["settings"])))
    return manifest | upgraded


def wrapped_in_pickle(parts: Sequence[Any]) -> tuple[Any, Json]:
    """The estimator and arguments of a wrapped model, which earlier pickles held as a list.

    A pickle cannot be rewritten without running it, so it is upgraded each time that it is read.
    """
    estimator, *arguments = parts
    return estimator, upgraded_arguments(dict(zip(EARLIER_ARGUMENTS, arguments, strict=False)))


def _reads_as(written: str, decimal: str, read: str) -> bool:
    try:
        return float(re.sub(rf"[^\d{decimal}]", "", written).replace(",", ".")) == float(read)
    except ValueError:
        return False


def _rows(db: Connection, query: str, *values: Any) -> list[Any]:
    return db.execute(query, values).fetchall()


def _review(db: Connection, dataset: str) -> Json:
    parts = _rows(
        db, "SELECT content FROM blobs WHERE owner = ? ORDER BY part", f"{dataset}-review"
    )
    return json.loads(b"".join(part["content"] for part in parts) or "{}")


def _upgrade_datasets(db: Connection) -> None:
    for key, text in _rows(db, "SELECT id, about FROM datasets"):
        about = json.loads(text)
        about["reading"] = reading_from_notes(about["notes"], _review(db, key))
        db.execute("UPDATE datasets SET about = ? WHERE id = ?", [json.dumps(about), key])


def _upgrade_studies(db: Connection) -> None:
    query = "SELECT s.id, spec, about FROM studies s JOIN datasets d ON d.id = s.dataset"
    for key, spec, about in _rows(db, query):
        upgraded = search_spec(json.loads(spec), json.loads(about)["notes"])
        db.execute("UPDATE studies SET spec = ? WHERE id = ?", [json.dumps(upgraded), key])


def _upgrade_models(db: Connection) -> None:
    for key, dataset, text in _rows(db, "SELECT id, dataset, about FROM models"):
        about = json.loads(text)
        about["wrap"] = about["wrap"] and upgraded_arguments(about["wrap"])
        if about["holdout"]:
            notes = about["holdout"]["notes"]
            about["holdout"]["reading"] = reading_from_notes(notes, _review(db, dataset))
        db.execute("UPDATE models SET about = ? WHERE id = ?", [json.dumps(about), key])


def _request_settings(about: Json) -> Json:
    """The limits that a cohort was run with, as settings."""
    request = json.loads(about["request"])
    return {"actionable": request.pop("actions"), **request, "must_hold": about["hold"]}


def _with_work(settings: Json) -> Json:
    """Settings with a count of work in place of ``seconds``. The usual limit is the usual work."""
    from fairexplain.recourse.request import WORK_A_SECOND

    settings = dict(settings)
    seconds = settings.pop("seconds", None)
    if seconds not in (None, _USUAL_SECONDS):
        settings["work"] = max(1, round(min(float(seconds) * WORK_A_SECOND, 10**12)))
    return settings


def _without_empty(settings: Json) -> Json:
    return {name: value for name, value in settings.items() if value is not None}


def _adopt_followed_cohorts(db: Connection) -> None:
    """A study's candidates share their settings, so the chosen one's cohort or the newest wins."""
    query = """
        SELECT coalesce(study, model) AS owner, about FROM cohorts c
        WHERE id IN (SELECT cohort FROM followed)
        ORDER BY candidate IS (
            SELECT candidate FROM looks WHERE study = c.study ORDER BY rowid DESC LIMIT 1
        ), created
    """
    for owner, about in _rows(db, query):
        found = _rows(db, "SELECT stated FROM settings WHERE owner = ?", owner)
        stated = json.loads(found[0]["stated"]) if found else {}
        adopted = _without_empty(stated | _request_settings(json.loads(about)))
        db.execute("REPLACE INTO settings VALUES (?, ?)", [owner, json.dumps(adopted)])


def _upgrade_cohorts(db: Connection) -> None:
    for key, model, text in _rows(db, "SELECT id, model, about FROM cohorts"):
        about = json.loads(text)
        settings = {
            **{name: {} for name in ("one_hot", "derived", "special")},
            **about.get("codebook", {}),
            **_request_settings(about),
            **about.get("policy", {}),
            **_decision_settings(db, model, about.get("deciding", {})),
            "sensitive": about.get("sensitive"),
            "rows": about.get("part"),
            "rank_by": about.get("letters_by"),
        }
        upgraded = {
            "settings": _without_empty(_with_work(settings)),
            "peers": about.get("peers", []),
            "checks": about["checks"],
            "has_letters": "letters_by" in about,
        }
        db.execute("UPDATE cohorts SET about = ? WHERE id = ?", [json.dumps(upgraded), key])


def _upgrade_batches(db: Connection) -> None:
    """Mark the cohorts that hold efforts, which were measured against a number's whole range.

    Format 1 also proved the least effort only with the whole set, and took every effort as a sum.
    """
    import numpy as np

    from fairexplain.workspace.frames import frame_from_bytes, frame_to_bytes

    query = "SELECT id, about FROM cohorts WHERE id IN (SELECT cohort FROM batches)"
    for key, text in _rows(db, query):
        about = json.loads(text) | {"has_earlier_efforts": True}
        for row, content in _rows(db, "SELECT rowid, findings FROM batches WHERE cohort = ?", key):
            people = frame_from_bytes(content)
            if "least_proved" in people:
                continue
            if about["settings"]["distance"] == "euclidean":
                about["efforts_are_sums"] = True
            proved = people["status"] == "complete"
            bounds = people["status"].map({"impossible": np.inf, "partial": 0.0, "not_found": 0.0})
            bounds = people["least_effort"].where(proved, bounds)
            content = frame_to_bytes(people.assign(least_proved=proved, least_bound=bounds))
            db.execute("UPDATE batches SET findings = ? WHERE rowid = ?", [content, row])
        db.execute("UPDATE cohorts SET about = ? WHERE id = ?", [json.dumps(about), key])


def _upgrade_settings(db: Connection) -> None:
    existing = {
        key for table in ("models", "studies") for (key,) in _rows(db, f"SELECT id FROM {table}")
    }
    for owner, text in _rows(db, "SELECT owner, stated FROM settings"):
        stated = _decision_settings(db, owner, json.loads(text))
        if _is_deleted(stated.get("challenger"), existing):
            stated |= {"challenger": None, "challenger_threshold": None}
        content = json.dumps(_without_empty(_with_work(stated)))
        db.execute("UPDATE settings SET stated = ? WHERE owner = ?", [content, owner])


def _is_deleted(challenger: str | None, existing: Iterable[str]) -> bool:
    found = re.fullmatch(r"(m-[0-9a-f]{8})|(s-[0-9a-f]{8})(-\d+)?", challenger or "")
    return found is not None and (found[1] or found[2]) not in existing


def _decision_settings(db: Connection, model: str | None, stated: Json) -> Json:
    """A brought model's settings, with any change of its rule written out in full."""
    query = (
        "SELECT m.about, d.about FROM models m JOIN datasets d ON d.id = m.dataset WHERE m.id = ?"
    )
    if not (found := _rows(db, query, model)):
        return stated
    about, data = map(json.loads, found[0])
    added, stated = about["wrap"] or {}, dict(stated)
    if stated.get("target", data["target"]) is None and "favorable" in stated:
        stated.setdefault("favorable_decision", stated.pop("favorable"))  # it named the decision
    if "target" in stated and data["favorable"] is not None:
        stated.setdefault("favorable", data["favorable"])
    threshold = stated.get("threshold", added.get("threshold"))
    if threshold is None or not {"threshold", "favorable_decision"} & stated.keys():
        return stated
    favorable = stated.get("favorable_decision", added.get("favorable"))
    if added.get("threshold") is not None and str(favorable) == str(added["favorable"]):
        favorable, is_mirrored = added["favorable"], added.get("scores_other", False)
    else:
        is_mirrored = bool(re.fullmatch(r"0+(\.0+)?|false", str(favorable).lower()))
        favorable = 0 if is_mirrored and isinstance(favorable, str) else favorable
    rule = {"threshold": threshold, "favorable_side": "above", "favorable_decision": favorable}
    return stated | rule | {"score_of": favorable if is_mirrored else None}
