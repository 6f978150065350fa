import datetime
import gzip
import io

import pandas as pd
import pytest
from openpyxl import Workbook

import fairexplain as fx
from fairexplain.datasets import limits
from fairexplain.datasets.draft import Draft
from fairexplain.datasets.holdout import inherited_review
from fairexplain.datasets.review import Unclear
from fairexplain.datasets.suggestions import suggestions
from fairexplain.paths import APP_ROOT

CLEAN = """\
age,income,home,owner,status
34,1234.5,Größe,Yes,>50K
51,52000.25,None,No,<=50K
29,-870,rent,Yes,>50K
44,,rent,Yes,<=50K
"""
GERMAN = """\
age;income;home;owner;status
34;1.234,5;Größe;Yes;>50K
51;52.000,25;None;No;<=50K
29;-870;rent;Yes;>50K
44;;rent;Yes;<=50K
"""
SPACED = CLEAN.replace("44,,", '44,"",').replace(",", " ")
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {
        "age": [34, 51, 29, 44],
        "income": [1234.5, 52000.25, -870, None],
        "home": pd.Categorical(["Größe", "None", "rent", "rent"]),
        "owner": pd.Categorical(["Yes", "No", "Yes", "Yes"]),
        "status": pd.Categorical([">50K", "<=50K", ">50K", "<=50K"]),
    }
)


def workbook(**sheets):
    book, content = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CELLS = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()]
SAVED_AS = {
    "clean": (CLEAN, None),
    "tabs": (CLEAN.replace(",", "\t"), None),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "byte-order mark": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), None),
    "utf-16": (CLEAN.replace(",", "\t").encode("utf-16"), None),
    "padded": (CLEAN.replace(",", " , "), None),
    "padded quotes": (CLEAN.replace(",", ", ").replace("rent", '"rent"'), None),
    "spaces": (SPACED, None),
    "aligned": ("\n".join(" " + line.replace(" ", "   ") for line in SPACED.split("\n")), None),
    "numpy": ("# " + SPACED, None),
    "spaces, long title": ("The loans of the year as exported\n" + SPACED, "above the column"),
    "parquet": (EXPECTED.astype({"home": str}).to_parquet(), None),
    "excel": (workbook(Data=CELLS), None),
    "windows": (GERMAN.encode("cp1252"), "Windows-1252"),
    "decimal comma": (GERMAN, "'1.234,5' is 1234.5"),
    "thousands": (CLEAN.replace("52000.25", '"52,000.25"'), "'52,000.25' is 52000.25"),
    "brackets": (CLEAN.replace("-870", "(870)"), "'(870)' is -870"),
    "currency": (CLEAN.replace("-870", "-$870"), "'-$870' is -870"),
    "title": ("Loans, 2024\nExported by,risk,\n\n" + CLEAN, "above the column names"),
    "long title": ("Loans, paid, open, late, sold, lost\n" + CLEAN, "above the column names"),
    "group names": ("Person,,Housing,,Outcome\n" + CLEAN, "above the column names"),
    "units": (f"{HEADER}\n-,EUR,,,\n{BODY}", "holds units"),
    "totals": (CLEAN + "Total,52364.75,,,\nSource: ledger\n", "footer"),
    "empty rows": (CLEAN.replace("29,", ",,,,\n\n29,"), "2 empty rows"),
    "empty row in a sheet": (workbook(Data=[*CELLS[:2], [], *CELLS[2:]]), "1 empty row"),
    "repeated header": (CLEAN.replace("29,", f"{HEADER}\n29,"), "repeated header"),
    "trailing separator": (CLEAN.replace("\n", ",\n"), "no name and no values"),
    "spellings": (CLEAN.replace("rent,Yes,>50K", "rent,YES,>50K."), "'YES' as 'Yes'"),
    "question mark": (CLEAN.replace("44,,", "44,?,"), "'?' in 'income' as missing"),
    "n/a": (CLEAN.replace("44,,", "44,N/A,"), "'N/A' in 'income' as missing"),
    "notes sheet": (workbook(Notes=[["Read me"]], Data=[["Loans"], [], *CELLS]), "not 'Notes'"),
}


@pytest.mark.parametrize(("content", "note"), SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content, note):
    data = read(content)
    pd.testing.assert_frame_equal(data.frame, EXPECTED)
    assert note in " ".join(data.notes) if note else not data.notes


@pytest.mark.parametrize("name", ["loans.csv", "heart.csv", "wages.csv"])
def test_a_clean_file_reads_as_in_pandas(name):
    expected = pd.read_csv(APP_ROOT / "data" / name, keep_default_na=False, na_values=[""])
    text = dict.fromkeys(expected.select_dtypes(exclude="number"), "category")
    data = fx.load(APP_ROOT / "data" / name)
    pd.testing.assert_frame_equal(data.frame, expected.astype(text))
    assert (data.name, data.notes) == (name.split(".")[0], ())


@pytest.mark.parametrize(
    ("cells", "review", "expected"),
    [
        (["TRUE", "false"], {}, [True, False]),
        (["0", "1", "2"] * 9 + ["3+"], {}, ["0", "1", "2"] * 9 + ["3+"]),
        (["None", "1", "2"], {}, ["None", "1", "2"]),
        (["(1)", "(2)"], {}, ["(1)", "(2)"]),
        (["$5", "€5"], {}, ["$5", "€5"]),
        (["1.234", "2.500"], {}, [1.234, 2.5]),
        (["9007199254740993", "1"], {}, [9007199254740993, 1]),
        (["12345678901234567890", "1"], {}, ["12345678901234567890", "1"]),
        (["31/01/2024", "01/02/2024"], {}, ["2024-01-31", "2024-02-01"]),
        (["01/02/2024", "03/04/2024"], {}, ["01/02/2024", "03/04/2024"]),
        (["007", "12"], {"kinds": {"x": "nominal"}}, ["007", "12"]),
        (["01067", "80331", "0"], {}, ["01067", "80331", "0"]),
        (["007", "0.5", "0"], {}, ["007", "0.5", "0"]),
        (["0", "0.5", "-0.25"], {}, [0, 0.5, -0.25]),
        (["007", "12"], {"kinds": {"x": "numeric"}}, [7, 12]),
        (["NA", "EU"], {"gap_marks": []}, ["NA", "EU"]),
        (["Aa", "AA"], {"merge_spellings": False}, ["Aa", "AA"]),
        (['"two\nlines"', "one"], {}, ["two\nlines", "one"]),
    ],
)
def test_what_a_column_becomes(read, cells, review, expected):
    content = "x,y\n" + "".join(f"{cell},a\n" for cell in cells)
    assert read(content, **review).frame["x"].tolist() == expected


def test_an_excel_number_is_never_read_by_the_decimal_mark_of_text(read):
    day = datetime.datetime(2024, 1, 31)
    frame = read(workbook(S=[["a", "b", "c"], [1.234, "12,5", day], [2.125, "7,25", day]])).frame
    assert frame.iloc[0].tolist() == [1.234, 12.5, "2024-01-31"]


@pytest.mark.parametrize(
    ("content", "question", "firsts"),
    [
        ("x;y\n1,234;a\n2,500;b\n", "'1,234' in 'x' (line 2)", [1234, 1.234]),
        ("x,y\n5,a\n6,a\n7,b\nabout 8,b\n", "'about 8' (first on line 5)", [5, "5"]),
        ("39,own\n50,rent\n38,own\n", "Line 1 looks like data", [50, 39]),
        (workbook(A=[["x"], [1]], B=[["x"], [2]]), "several sheets", [1, 2]),
        ("a,own\nb,rent\na,own\nb,own\na,rent\n", "Line 1 looks like data", ["b", "a"]),
        ("full name\nAda Ng\nBo Li\n", "whether spaces", ["Ada", "Ada Ng"]),
        ("All our loans\na b c\n1 2 3\n4 5 6\n7 8 9\n", "could each hold", [1, 1]),
        ('x y\tz\n1 2\t"a"\n3 4\t"b"\n', "whether spaces", [1, "1 2"]),
        ("7|N||5\n8|Y|20|6\n9|N|21|7\n", "Line 1 looks like data", [8, 7]),
        ("7,NA,a\n8,20,b\n9,21,c\n6,22,d\n", "Line 1 looks like data", [8, 7]),
        ("x,y\n" + "".join(f"{n},a\nExempt,b\n" for n in range(5, 17)), "'Exempt'", [5, "5"]),
    ],
    ids=[
        "decimal",
        "stray",
        "header",
        "sheet",
        "header of words",
        "spaces",
        "title",
        "spaces and tabs",
        "gap in the first row",
        "mark in the first row",
        "a frequent word",
    ],
)
def test_an_ambiguous_file_asks_and_takes_each_answer(read, content, question, firsts):
    with pytest.raises(Unclear) as raised:
        read(content)
    assert question in str(raised.value)
    answers = [read(content, **settings) for settings in raised.value.choices.values()]
    assert [data.frame.iloc[0, 0] for data in answers] == firsts


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize(
    "junk", ["|1x3 Cross validator", "4", "4 5", "Made for the bank by its own staff"]
)
def test_a_junk_first_line_is_skipped_where_there_is_no_header(read, junk, separator):
    content = f"{junk}\n" + (BODY if separator == "," else SPACED.split("\n", 1)[1])
    with pytest.raises(Unclear) as raised:
        read(content)
    data = read(content, **raised.value.choices["The file has no column names"])
    pd.testing.assert_frame_equal(data.frame.set_axis(list(EXPECTED), axis=1), EXPECTED)
    assert junk in data.notes[0]


def test_later_rows_with_another_decimal_mark_ask_which_it_is(read):
    data, later = read("x;y\n3,125;0,5\n"), b"x,y\n12.187,0.25\n"
    draft = Draft(later, "later.csv")
    draft.start_over(inherited_review(data))
    draft.change(merge_spellings=False)
    with pytest.raises(Unclear, match=r"'12\.187' in 'x'") as raised:
        draft.whole()
    for choice, expected in zip(raised.value.choices.values(), (12.187, 12187), strict=True):
        draft.change(**choice)
        assert draft.whole().frame["x"].tolist() == [expected]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(-9000, 0, 50), *[365243] * 30], [365243]),
        ([*range(18, 90), *[8888] * 9, 9999], [8888, 9999]),
        ([*range(1, 5)] * 20 + [1111] * 9, [1111]),
        ([*range(1000, 1300), *[1111] * 40], [1111]),
        ([*range(18, 90), 365243], None),
        ([*range(1, 100), *[150] * 40], None),
        ([*range(5000, 5100), *[0] * 400], None),
    ],
)
def test_a_frequent_value_far_from_the_rest_is_suggested_as_a_code(values, codes):
    found = suggestions(fx.load(pd.DataFrame({"x": values})))
    assert [each.entry for each in found] == ([codes] if codes else [])


def test_row_numbers_between_spaces_need_no_name(read):
    frame = read(EXPECTED.to_string()).frame
    pd.testing.assert_frame_equal(frame.drop(columns="Unnamed: 0"), EXPECTED)


def test_a_first_row_with_missing_values_is_no_junk(read):
    assert read("40,?,,,\n" + BODY, header_line=0).frame.iloc[:, 0].tolist() == [40, 34, 51, 29, 44]


def test_a_review_that_names_a_padded_outcome_by_its_number_still_loads(read):
    data = read("x,y\n5,01\n6,02\n", target="y", favorable=1)
    assert data.favorable == "01"
    assert "'01' begin with a zero" in data.notes[0]


@pytest.mark.parametrize(
    ("cells", "mark", "missing"),
    [
        (["-999.0", "1.5", "-999", "-999.5"], "-999", [0, 2]),
        (["-999,00", "1,5", "-999,000"], "-999", [0, 2]),
        (["-999,000", "1,234.5", "-999"], "-999", [2]),
        (["9,999", "1,234.5", "$9999"], 9999, [0, 2]),
        (["-999", "3"], "-999.0", [0]),
        (["own", "-999.0", "rent"], "-999", [1]),
        (["000", "0", "012"], "0", [1]),
    ],
)
def test_a_missing_mark_matches_every_spelling_of_its_number(read, cells, mark, missing):
    data = read("x;y\n" + "".join(f"{cell};a\n" for cell in cells), gap_marks=[mark, "-1"])
    assert data.frame.index[data.frame["x"].isna()].tolist() == missing
    assert [n for n in data.notes if "No cell" in n] == [
        "No cell matches the missing-value mark '-1'. Check its spelling."
    ]


def test_repeated_names_and_short_rows_are_told(read):
    data = read("a,a,,b\n1,2,3,x\n4,5\n6,7,8,y\n")
    assert list(data.frame) == ["a", "a.1", "Unnamed: 2", "b"]
    assert "'a' is used again" in data.notes[0]
    assert "too few cells in 1 row, from line 3" in data.notes[1]


def test_symbols_in_utf_8_are_not_taken_for_windows_text(read):
    assert read("name,n\nabc,1\n€ 5 x,2\n").frame["name"].tolist() == ["abc", "€ 5 x"]


def test_parquet_keeps_the_order_of_levels(read):
    frame = pd.DataFrame({"x": pd.Categorical(["high", "low"], ["low", "high"], ordered=True)})
    pd.testing.assert_frame_equal(read(frame.to_parquet()).frame, frame)


def test_parquet_keeps_categories_of_numbers(read):
    frame = pd.DataFrame({"x": pd.Categorical([3, None, 1], ordered=True), "y": [7, 5, 7]})
    frame = frame.astype({"y": "category"})
    pd.testing.assert_frame_equal(read(frame.to_parquet()).frame, frame)


def test_a_named_encoding_is_used(read):
    content = "city,n\nМосква,1\n".encode("cp1251")  # noqa: RUF001
    assert read(content, encoding="windows-1251").frame["city"][0] == "Москва"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (CLEAN + "1,2,3,4,5,6\n", "Line 6 has 6 cells"),
        (CLEAN.replace("None", '"None'), "line 3.*quotation mark"),
        (CLEAN.replace("Yes,>", 'Yes,">', 1), "line 2.*quotation mark"),
        (bytes(range(256)) * 4, "not text"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (SAVED_AS["parquet"][0][:-9], "damaged"),
        (SAVED_AS["excel"][0][:-90], "not a readable Excel"),
        (SPACED.replace('""', ""), "line 5 has 4 cells"),
    ],
    ids=range(10),
)
def test_a_broken_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(fx.FairexplainError, match=message):
        read(content)


@pytest.mark.parametrize("kind", ["clean", "gzip", "parquet", "excel"])
@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_COLUMNS", "MOST_BYTES"])
def test_every_format_keeps_the_limits(read, monkeypatch, kind, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(fx.FairexplainError, match="limit"):
        read(SAVED_AS[kind][0])


def test_a_small_file_that_unpacks_beyond_the_limits_is_refused(read, monkeypatch):
    with pytest.raises(fx.FairexplainError, match="5,000,000 rows"):
        read(gzip.compress(b"1,2\n" * 100_000) * 60)
    with pytest.raises(fx.FairexplainError, match="line of over"):
        read(gzip.compress(b"1" * 2**20) * 20)
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    with pytest.raises(fx.FairexplainError, match="once unpacked"):
        read(gzip.compress(CLEAN.encode() * 2000))


def test_a_line_of_counts_is_no_header_above_row_numbers(read):
    text = "6 3\n" + "".join(f"{row} {row * 7 + 20} 1.5\n" for row in range(6))
    with pytest.raises(Unclear):
        read(text)
    assert read(text, header_line=0).frame.shape == (6, 3)
