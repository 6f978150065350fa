import csv
import io

import pandas as pd

from fairexplain.present.csv import to_csv
from fairexplain.present.names import file_name


def cells(table):
    return list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"))))


def test_formulas_become_text_and_numbers_stay_numbers():
    texts = ["=1+1", "+x", "-a", "@b", " =c", "-3.5", "<=50K", "é"]
    table = pd.DataFrame({"=head": pd.Categorical(texts), "number": -2})
    assert cells(table) == [
        ["'=head", "number"],
        *([text, "-2"] for text in ["'=1+1", "'+x", "'-a", "'@b", "' =c", "-3.5", "<=50K", "é"]),
    ]


def test_only_a_named_index_is_written():
    table = pd.DataFrame({"a": [1]}, index=["=x"])
    assert cells(table) == [["a"], ["1"]]
    assert cells(table.rename_axis("who")) == [["who", "a"], ["'=x", "1"]]


def test_a_file_name_cannot_leave_its_folder():
    assert file_name("../a/*b*: c", "csv") == "a-b-c.csv"
    assert file_name("..", "csv") == "fairexplain.csv"
