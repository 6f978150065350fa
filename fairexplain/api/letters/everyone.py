"""Everyone's letter. A population run finds their ways, and the zip is made from that."""

from __future__ import annotations

import io
import time
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from fairexplain.api.cohorts.cohort import KeptCohort, results_of
from fairexplain.api.cohorts.of_record import cohort_for, cohorts_of, run_settings
from fairexplain.api.letters.writing import letterhead_of, reasons_in
from fairexplain.api.options.reasons import attribution_of
from fairexplain.api.records.arguments import as_record
from fairexplain.api.records.record import Record
from fairexplain.errors import FairexplainError
from fairexplain.paths import write_file
from fairexplain.present.csv import to_csv
from fairexplain.present.letter import letter_html
from fairexplain.present.names import file_name
from fairexplain.recourse.features import Features
from fairexplain.recourse.ways import Ways


def letters(
    model: Any,
    path: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> None:
    """Write a zip with the letter of everyone whom a saved model refuses, and an index of them.

    The work is a kept population run. Called again with the same settings, it goes on from where
    it was stopped.
    """
    record = as_record(model)
    cohort = new_letters_run(record)
    if cohort.status != "finished" and not cohort.progress.is_active:
        cohort.resume(workers=workers, scheduler=scheduler, progress=progress)
    while cohort.progress.is_active:  # the same run was begun elsewhere
        time.sleep(0.2)
    write_file(path, letters_zip(record, cohort))


def new_letters_run(record: Record) -> KeptCohort:
    """The run for these settings, which is made if there is none, but not started."""
    letterhead_of(record)  # refuses a probe
    return letters_run(record) or cohort_for(record, _settings(record))


def letters_run(record: Record) -> KeptCohort | None:
    def asked(about: dict[str, Any]) -> dict[str, Any]:
        """A search's peers move as it goes on, and reasons are worked out only for the zip."""
        words = {n: each for n, each in about.get("codebook", {}).items() if n != "reasons"}
        return about | {"peers": None, "checks": None, "codebook": words}

    wanted = asked(_settings(record))
    return next((each for each in cohorts_of(record) if asked(each.stored.about) == wanted), None)


def letters_zip(record: Record, cohort: KeptCohort) -> bytes:
    """A person whose search failed has no letter, and the index says why."""
    if cohort.status != "finished":
        raise FairexplainError(
            f"The run {cohort.id} is {cohort.status}. Resume it for the letters."
        )
    head, codebook = letterhead_of(record), record.data.codebook
    found = results_of(cohort).findings.people.query("status != 'already_met'")
    people = Features(record.data).refreshed(record.people.iloc[found["position"]])
    codes = attribution_of(record, people).codes
    by_person, labels = dict(iter(codes.groupby("position"))), people.index.astype(str)
    files, content = _file_names(labels), io.BytesIO()
    stored = found.reindex(columns=["ways"])["ways"]
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for place, (ways, own) in enumerate(zip(stored, people.to_dict("records"), strict=True)):
            if pd.notna(ways):
                reasons = reasons_in(by_person.get(place, codes[:0]), own, codebook)
                text = letter_html(head, Ways.from_json(ways), reasons, labels[place], None)
                archive.writestr(files[place], text)
        index = found[["status", "error"]].assign(file=files.where(stored.notna().to_numpy()))
        archive.writestr("index.csv", to_csv(index.set_axis(labels).rename_axis("person")))
    return content.getvalue()


def _settings(record: Record) -> dict[str, Any]:
    return run_settings(record) | {"letters_by": record.settings.total}


def _file_names(labels: pd.Index) -> pd.Index:
    """Labels that would share a file, even by letter case alone, are all numbered."""
    names = pd.Index([file_name(f"letter {label}", "html") for label in labels], dtype=object)
    if names.map(str.lower).is_unique:
        return names
    return pd.Index([file_name(f"letter {k} {label}", "html") for k, label in enumerate(labels, 1)])
