"""Stata and ARFF, and the formats that are refused by name."""

import bz2
import gzip
import io
import pickle
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.datasets import limits


def written(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def stata(version=118):
    survey = pd.DataFrame(
        {
            "sex": np.int8([2, 1, 2, -9]),
            "age": np.int8([30, 99, 100, 41]),
            "wage": np.float32([1.5, np.nan, -99.9, 2]),
            "zip": ["01067", "", "80331", "80331"],
            "day": pd.to_datetime(["2024-01-31", None, "2023-05-06", "2023-05-06"]),
            "home": np.int8([1, 2, 3, 77]),
        }
    )
    labels = {
        "sex": {-9: "refused", 1: "male", 2: "female"},
        "age": {99: "not asked"},
        "home": {1: "own", 2: "other", 3: "other"},
    }
    options = {"value_labels": labels, "convert_dates": {"day": "td"}, "version": version}
    content = written(lambda file: survey.to_stata(file, write_index=False, **options))
    day = (pd.Timestamp("2023-05-06") - pd.Timestamp("1960-01-01")).days
    last = np.float64(day).tobytes()
    assert content.count(last + bytes([77])) == 1
    return content.replace(last + bytes([77]), last + bytes([102]))  # the missing code .a


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize("version", [114, 118])
def test_stata_gives_labels_missing_values_and_dates(read, version):
    data = read(stata(version))
    assert cells(data.frame.drop(columns="wage")) == {
        "sex": ["female", "male", "female", "refused"],
        "age": [30, 99, 100, 41],
        "zip": ["01067", None, "80331", "80331"],
        "day": ["2024-01-31", None, "2023-05-06", "2023-05-06"],
        "home": ["own", "other", "other", None],
    }
    assert not data.frame["sex"].cat.ordered
    assert (data.frame["age"] * 2).max() == 200
    assert "99 is 'not asked'" in data.notes[-1]


def test_a_stata_missing_mark_is_a_code_or_a_label(read):
    frame = read(stata(), gap_marks=["-9", "Not asked", "-99.9"], kinds={"home": "numeric"}).frame
    assert frame["sex"].cat.categories.tolist() == ["male", "female"]
    assert frame[["sex", "age", "wage"]].isna().sum().tolist() == [1, 1, 2]
    assert frame["home"].dropna().tolist() == [1, 2, 3]


ARFF = """% People, 100% made up
@RELATION\tpeople
@ATTRIBUTE\t'full age'\tINTEGER
@attribute rate real
@attribute home {own, 'for free', rent} % where they live
@attribute day date "yyyy-MM-dd"
@attribute zip string
@DATA
30,0.5,'for free',2024-01-31,01067
% a remark
41,?,?,?,'80331'
{0 7,3 2023-05-06,4 04109}
"""


@pytest.mark.parametrize(
    "content",
    [ARFF, ARFF.replace("\n", "\r\n").encode("utf-8-sig"), gzip.compress(ARFF.encode())],
    ids=range(3),
)
def test_arff_gives_the_kinds_that_it_declares(read, content):
    assert cells(read(content).frame) == {
        "full age": [30, 41, 7],
        "rate": [0.5, None, 0],
        "home": ["for free", None, "own"],
        "day": ["2024-01-31", None, "2023-05-06"],
        "zip": ["01067", "80331", "04109"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (stata()[:-900], "Stata file cannot be read"),
        (ARFF.replace("41,?,?", "41,?,5%"), "5% not found .* line 11"),
        (ARFF.replace("41,?,?", "41"), "line 11"),
        ("@relation r\n@attribute x {" + "a," * 60, "line 2"),
        (ARFF.split("30,")[0], "empty"),
    ],
    ids=range(5),
)
def test_a_broken_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(fx.FairexplainError, match=message):
        read(content)


@pytest.mark.parametrize("content", [stata(), ARFF], ids=["stata", "arff"])
@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_COLUMNS"])
def test_the_limits_hold(read, monkeypatch, content, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(fx.FairexplainError, match="limit"):
        read(content)


def zipped(file, member):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(member, "a,b\n1,2\n")


def database():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("create table people (age)")
        return db.serialize()


TABLE = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
OTHERS = {
    "Feather": written(TABLE.to_feather),
    "pickle": pickle.dumps([1, 2]),
    "SQLite": database(),
    "NumPy": written(lambda file: np.save(file, TABLE)),
    "zip archive. Unpack": written(lambda file: zipped(file, "people.csv")),
    "OpenDocument": written(lambda file: zipped(file, "content.xml")),
    "bzip2": bz2.compress(b"a,b\n1,2\n"),
    "JSON": TABLE.to_json(orient="records", indent=2),
    "HTML": TABLE.to_html(),
    "old .xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "SPSS": b"$FL2@(#) IBM SPSS STATISTICS",
    "SAS": b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!",
    "RDS": gzip.compress(b"X\n\0\0\0\3\0\4\3\1"),
    "PDF": b"%PDF-1.7\n",
    "image": b"\x89PNG\r\n\x1a\n",
    "not text": np.arange(300).tobytes(),
}


@pytest.mark.parametrize("name", OTHERS)
def test_another_format_is_refused_by_name(read, name):
    with pytest.raises(fx.FairexplainError, match=name):
        read(OTHERS[name])


@pytest.mark.parametrize("name", ["PAR1", "BMI", "ORC", "RDX2", "X"])
def test_a_column_name_is_not_taken_for_a_format(read, name):
    assert list(read(f"{name},b\n1,2\n").frame) == [name, "b"]
