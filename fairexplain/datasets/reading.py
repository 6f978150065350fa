"""From the bytes of a file to a table. The content decides the format, whatever the name says."""

from __future__ import annotations

import csv
import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pandas as pd

from fairexplain.datasets import limits
from fairexplain.datasets.excel import read_workbook
from fairexplain.datasets.review import Review
from fairexplain.datasets.table import SAMPLE_ROWS, Row, Table, find_table
from fairexplain.errors import FairexplainError

#: In order of preference: a comma is the likeliest to stand inside a cell.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1024**2


def read_table(content: bytes, review: Review) -> Table:
    """Read CSV, TSV, either of them gzipped, an Excel workbook or Parquet."""
    limits.require_within(size=len(content))
    if content.startswith(b"PAR1"):
        return _read_parquet(content)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(content, review)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FairexplainError(
            "This workbook is in the old .xls format, or is locked with a password. "
            "Save it as .xlsx or CSV, without a password."
        )
    return _read_text(_unpacked(content), review)


def _read_parquet(content: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        header = pq.read_metadata(pa.BufferReader(content))
        stored = sum(header.row_group(k).total_byte_size for k in range(header.num_row_groups))
        # A repeated value takes next to no room in the file, and at least 4 bytes in memory.
        size = max(stored, 4 * header.num_rows * header.num_columns)
        limits.require_within(rows=header.num_rows, columns=header.num_columns, size=size)
        # Read as dictionaries, a long text that is repeated in every row is held once.
        kinds = (pa.string(), pa.large_string())
        text = [field.name for field in header.schema.to_arrow_schema() if field.type in kinds]
        frame = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text).read().to_pandas()
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise FairexplainError(
            f"The Parquet file is damaged ({error}). Export it again."
        ) from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    return Table(frame.apply(_in_natural_order), is_text=False)


def _in_natural_order(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered:
        return values.cat.reorder_categories(values.cat.categories.sort_values())
    return values


def _unpacked(content: bytes) -> bytes:
    """The text's bytes. A first pass only counts, so that too large a file takes no memory."""
    packed = content.startswith(b"\x1f\x8b")
    raw = io.BytesIO(content)
    stream = gzip.GzipFile(fileobj=raw) if packed else raw
    size = lines = unbroken = 0
    try:
        while block := stream.read(_BLOCK):
            breaks = block.count(b"\n") or block.count(b"\r")
            size, lines = size + len(block), lines + breaks
            unbroken = 0 if breaks else unbroken + len(block)
            limits.require_within(rows=lines - SAMPLE_ROWS, size=size)
            if size > limits.MOST_BYTES // 8:  # enough to tell what the whole will come to
                limits.require_within(size=size * len(content) // raw.tell())
            if unbroken > limits.MOST_LINE_BYTES:
                raise FairexplainError(
                    f"The file has a line of over {limits.MOST_LINE_BYTES // 1024**2} MB, which "
                    "is the limit. Export a table with one row a line."
                )
    except (OSError, EOFError, zlib.error) as error:
        raise FairexplainError(f"The gzip file is damaged ({error}). Pack it again.") from error
    return gzip.decompress(content) if packed else content


def _read_text(content: bytes, review: Review) -> Table:
    from charset_normalizer import from_bytes

    encodings = [review.encoding] if review.encoding else _USUAL_ENCODINGS
    matches = from_bytes(content, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    # Not best(), which judges by how much like prose the text is, and so can garble sound UTF-8.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise FairexplainError(
            f"The file is not text in {review.encoding or 'UTF-8, UTF-16 or Windows-1252'}. Use "
            "CSV, TSV, Excel or Parquet, or set `encoding` in the review."
        )
    text = str(match).replace("\0", "").encode()
    separator = review.separator or max(SEPARATORS, key=lambda mark: _fit(text, mark))
    table = find_table(_rows(text, separator), review)
    notes = []
    if match.encoding == "cp1252" and not review.encoding and not content.isascii():
        notes.append("Read the text as Windows-1252. If letters look wrong, set `encoding`.")
    return replace(table, separator=separator, notes=(*notes, *table.notes))


def _fit(text: bytes, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator cuts into equally many cells, and into how many.

    ``csv.Sniffer`` expects every line to agree, which a title above the header breaks.
    """
    widths: Counter[int] = Counter()
    with suppress(FairexplainError):  # the real reading reports it, if this separator wins
        widths.update(len(cells) for _, cells in islice(_rows(text, separator), SAMPLE_ROWS))
    fits = [(rows, width) for width, rows in widths.items() if width > 1]
    return max(fits, default=(0, 0))


def _rows(text: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, width = 1, 0
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_a_row(cells, separator, width):
                raise csv.Error("a cell runs on over the next rows")
            yield line, cells
            line, width = reader.line_num + 1, len(cells) or width
    except csv.Error as error:
        raise FairexplainError(
            f"Cannot read line {line:,}: {error}. Look there for a quotation mark that is never "
            "closed."
        ) from error


def _swallows_a_row(cells: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines takes in whole rows, as one with an open quote does."""
    inner = [part.count(separator) + 1 for cell in cells for part in cell.splitlines()[1:]]
    return width > 1 and width in inner and (len(cells) != width or set(inner) == {width})
