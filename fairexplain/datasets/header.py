"""Header detection: telling titles, column names and units from data in the first rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from fairexplain.datasets.review import Review, Unclear
from fairexplain.errors import RemedyInCode, listing

#: A line number, and the cells on that line.
Row = tuple[int, list[str]]

#: The header is looked for among this many rows.
SAMPLE_ROWS = 200
NUMBER = re.compile(r"[-+(]?[\d.,]*\d([eE][-+]?\d+)?\)?")
_NO_NAMES = {"The file has no column names": {"header_line": 0}}


def table_start(rows: list[Row], review: Review, *, spaced: bool = False) -> int:
    """The place of the header among ``rows`` or, if there is none, of the first row of data."""
    lines, table = [line for line, _ in rows], [cells for _, cells in rows]
    if review.header_line == 0:
        places = range(len(table))
        return next(k for k in places if not _is_junk(table[k], table[k + 1 :], review))
    if review.header_line is None:
        place = _likeliest_header(table)
        _require_names(rows[place], table[place + 1 :], review, spaced)
        if spaced and len(rows) > place + 3 and holds_units(table[place + 1 :], review):
            _require_no_title(rows[place], rows[place + 1])
        return place
    if review.header_line not in lines:
        raise RemedyInCode(
            f"Line {review.header_line:,} is empty, or is not among the first {SAMPLE_ROWS} rows.",
            "Set `header_line` to the line with the column names.",
            'Set "Header line" to the line with the column names.',
        )
    return lines.index(review.header_line)


def holds_units(table: list[list[str]], review: Review) -> bool:
    """Whether the first row has words such as "years" above numbers, and nothing like a value."""
    cells, below = _without_marks(table[0], review), table[1:]
    words = sum(bool(_at(cells, place)) for place in _numeric_places(below))
    is_bare = words == _size(cells) and (words > 0 or "-" in table[0])
    return (words > 1 or is_bare) and not _looks_like_data(cells, below)


def extent(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)


def _likeliest_header(table: list[list[str]]) -> int:
    """The fullest row of words before the data begins, of the data's width if there is one."""
    sizes = [_size(cells) for cells in table]
    usual, width = _most_common(sizes), _most_common(map(len, table))
    wide = [place for place, size in enumerate(sizes) if 2 * size > usual]
    of_words = []
    for place in wide:
        if not _looks_like_data(table[place], table[place + 1 :]):
            of_words.append(place)
        elif sizes[place] >= usual:
            break
    # A long title can be cut into more cells than the table has columns.
    fitting = [place for place in of_words if sizes[place] == len(table[place]) == width]
    fullest = max(of_words, key=sizes.__getitem__, default=wide[0])
    return next((place for place in fitting if place >= fullest), fullest)


def _require_names(row: Row, below: list[list[str]], review: Review, spaced: bool) -> None:
    line, cells = row
    if _is_data(cells, below, review):
        raise Unclear(
            f"Line {line} looks like data and not like column names: {listing(cells, 5)}.",
            {"These are the column names": {"header_line": line}, **_NO_NAMES},
        )
    width = _most_common(map(extent, below))
    if width > len(cells) or (spaced and 0 < width < len(cells)):
        raise Unclear(
            f"Line {line} cannot be the column names: the rows below it have {width} cells, and "
            f"it has {len(cells)}: {listing(cells, 5)}. If it is meant to be, give each column "
            "one name.",
            _NO_NAMES,
        )


def _is_data(cells: list[str], below: list[list[str]], review: Review) -> bool:
    """Whether a row has only numbers, gaps and recurring words where the others have numbers."""
    values = _without_marks(cells, review)
    over_numbers = {k: _at(values, k) for k in _numeric_places(below) if _at(values, k).strip(".")}
    numbers = [cell for cell in over_numbers.values() if NUMBER.fullmatch(cell)]
    words = [(k, cell) for k, cell in over_numbers.items() if not NUMBER.fullmatch(cell)]
    others = [row for row in below if row != cells]
    if numbers[:2] == ["0", "1"] and not words:  # as pandas numbers its columns
        return len(set(numbers)) < len(numbers)
    if not all(any(_at(row, k) == word for row in others) for k, word in words):
        return False
    return bool(numbers) or 2 * _recurring(cells, below) > _size(values)


def _require_no_title(first: Row, second: Row) -> None:
    """Between spaces, a title over names looks the same as names over units."""
    if all(any(map(str.isalpha, cell)) for cell in second[1]):
        raise Unclear(
            f"Line {first[0]} and line {second[0]} could each hold the column names.",
            {" ".join(cells)[:60]: {"header_line": line} for line, cells in (first, second)},
        )


def _is_junk(cells: list[str], below: list[list[str]], review: Review) -> bool:
    """Whether a line above the data is a remark or a count, and not a row with missing values."""
    values, width = _without_marks(cells, review), _most_common(map(extent, below))
    if not below:
        return False
    cells_over_numbers = [_at(values, place) for place in _numeric_places(below)]
    are_words = [bool(cell) and not any(map(str.isdigit, cell)) for cell in cells_over_numbers]
    if extent(cells) == width:
        return len(are_words) > 1 and all(are_words) and not _recurring(values, below)
    if any(are_words):
        return True
    is_misfit = extent(cells) == 1 or len(cells) not in {len(row) for row in below}
    return is_misfit and not _recurring(values, below)


def _size(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _most_common(counts: Iterable[int]) -> int:
    return max(Counter(counts).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]


def _at(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _without_marks(cells: list[str], review: Review) -> list[str]:
    marks = {"-", *map(str.lower, review.gap_marks)}
    return ["" if cell.lower() in marks else cell for cell in cells]


def _looks_like_data(cells: list[str], below: list[list[str]]) -> bool:
    """Unlike a name, a value may be a number, and may come again in its column."""
    return any(map(NUMBER.fullmatch, cells)) or _recurring(cells, below) > 0


def _recurring(cells: list[str], below: list[list[str]]) -> int:
    """How many of the cells come again in their column."""
    others = [row for row in below if row != cells]
    return sum(any(_at(row, k) == cell for row in others) for k, cell in enumerate(cells) if cell)


def _numeric_places(table: list[list[str]]) -> list[int]:
    columns = [
        [row[place] for row in table if _at(row, place)]
        for place in range(max(map(len, table), default=0))
    ]
    return [
        place
        for place, cells in enumerate(columns)
        if 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    ]
