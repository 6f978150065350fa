import io
import zipfile

import pytest
from openpyxl import Workbook

from fairexplain.datasets.review import Unclear


def sheet(rows, merged=(), formats=None, edit=("", "")):
    """``edit`` replaces text in the sheet's XML, to write what openpyxl cannot."""
    book, saved, edited = Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for column, shown in (formats or {}).items():
        for cell in book.active[column]:
            cell.number_format = shown
    for cells in merged:
        book.active.merged_cells.add(cells)
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).decode().replace(*edit))
    return edited.getvalue()


def test_merged_ranges_fill_the_table_but_not_its_title_or_footer(read):
    rows = [
        ["Loans of 2024"],
        ["region", "Amounts", None, "status"],
        [None, "asked", "given"],
        ["North", 10, 8, "good"],
        [None, 20, None, "bad"],
        ["South", 30, 25, "good"],
        [None, 40, 35, "bad"],
        ["Source: ledger"],
    ]
    merged = ["A1:XFD1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "A6:A7", "A8:D8"]
    assert read(sheet(rows, merged)).frame.to_dict("list") == {
        "region": ["North", "North", "South", "South"],
        "asked": [10, 20, 30, 40],
        "given": [8, 20, 25, 35],
        "status": ["good", "bad", "good", "bad"],
    }


def test_a_range_merged_to_the_end_of_the_sheet_adds_nobody(read):
    rows = [["n", "region"], [1, "North"], [2], [3]]
    data = read(sheet(rows, ["B2:B3"], edit=('ref="B2:B3"', 'ref="B2:XFD1048576"')))
    assert data.frame.to_dict("list") == {"n": [1, 2, 3], "region": ["North"] * 3}
    assert data.notes == ("Gave 2 merged cells the value of their range.",)


def test_percent_cells_keep_their_stored_value(read):
    rows = [["rate", "share"], [0.125, 12], ["15%", 15], [1, 20]]
    data = read(sheet(rows, formats={"A": "0.0%", "B": '0"%"'}))
    assert data.frame.to_dict("list") == {"rate": [0.125, 0.15, 1], "share": [12, 15, 20]}
    assert data.notes == (
        "'rate' is shown as percentages, and was read as stored: 12.5% is 0.125.",
    )


def test_codes_keep_the_zeros_that_the_sheet_shows(read):
    content = sheet(
        [["a", "b", "c"], [1067, "007", 5], [80331, 12, 6]], formats={"A": "00000", "C": "0.00"}
    )
    assert read(content).frame.to_dict("list") == {
        "a": ["01067", "80331"],
        "b": ["007", "12"],
        "c": [5, 6],
    }
    assert read(content, kinds={"a": "numeric"}).frame["a"].tolist() == [1067, 80331]


FORMULAS = [["name", "n", "twice"], ["a", 1, 2], ["b", 2, "=1+1"], ["Total", "=SUM(B2:B3)"]]


def test_a_formula_that_was_never_calculated_gets_a_question(read):
    content = sheet(FORMULAS)
    with pytest.raises(Unclear, match=r"'twice' holds formulas .* line 3") as raised:
        read(content)
    (answer,) = raised.value.choices.values()
    assert read(content, **answer).frame["twice"].isna().tolist() == [False, True]
    assert read(content, drop=["twice"]).frame["n"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("stored", "values", "is_doubted"),
    [
        ("><f>1+1</f><v>4</v>", [2, 4], False),
        (' t="str"><f>1+1</f><v></v>', [2], False),
        ("><f>1+1</f><v>0</v>", [2, 0], True),
    ],
)
def test_a_calculated_formula_gives_its_value(read, stored, values, is_doubted):
    data = read(sheet(FORMULAS, edit=("><f>1+1</f><v />", stored)))
    assert data.frame["twice"].dropna().tolist() == values
    assert ("Every formula in 'twice' holds 0" in data.notes[-1]) == is_doubted


def test_a_header_of_two_merged_rows_gives_one_name_a_column(read):
    rows = [["id", "Income", None], [None, "2023", "2024"], [1, 10, 11], [2, 20, 21], [3, 30, 31]]
    frame = read(sheet(rows, ["A1:A2", "B1:C1"])).frame
    assert frame.iloc[0].to_dict() == {"id": 1, "Income 2023": 10, "Income 2024": 11}
