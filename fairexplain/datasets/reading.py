"""From the bytes of a file to a table. The content decides the format, whatever the name says."""

from __future__ import annotations

import gzip
import io
import re
import zlib
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.datasets import limits
from fairexplain.datasets.arff import ARFF_START, read_arff
from fairexplain.datasets.delimited import read_delimited
from fairexplain.datasets.excel import read_workbook
from fairexplain.datasets.frames import with_sorted_levels
from fairexplain.datasets.header import SAMPLE_ROWS
from fairexplain.datasets.other_formats import READ_FORMATS, refuse_other_format
from fairexplain.datasets.review import Review, Unclear
from fairexplain.datasets.stata import STATA_START, read_stata
from fairexplain.datasets.table import RawTable
from fairexplain.errors import FairexplainError, RemedyInCode

_GZIP_START = b"\x1f\x8b"
_PARQUET_START = re.compile(rb"PAR1[^ -~\t\r\n]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
#: Windows' code pages for the scripts whose words have no ASCII letter.
_SCRIPTS = {"cp1256": "Arabic", "cp1251": "Cyrillic", "cp1253": "Greek", "cp1255": "Hebrew"}
_BLOCK = 1024**2


@limits.refusing_too_large
def read_table(content: bytes, review: Review) -> RawTable:
    """Read delimited text, ARFF, an Excel workbook, Parquet or Stata, gzipped or not."""
    limits.require_within(size=len(content))
    if content.startswith(_GZIP_START):
        _require_within_limits(content)
        content = gzip.decompress(content)
    refuse_other_format(content)
    if _PARQUET_START.match(content):
        return _read_parquet(content)
    if STATA_START.match(content):
        return read_stata(content)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(content, review)
    _require_within_limits(content)
    return _read_text(content, review)


def _read_parquet(content: bytes) -> RawTable:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        header = pq.read_metadata(pa.BufferReader(content))
        stored = sum(header.row_group(k).total_byte_size for k in range(header.num_row_groups))
        # A repeated value takes next to no room in the file, and at least 4 bytes in memory.
        size = max(stored, 4 * header.num_rows * header.num_columns)
        limits.require_within(rows=header.num_rows, columns=header.num_columns, size=size)
        limits.require_room(cells=max(_parquet_cells(header), stored // 8))
        # Read as dictionaries, a long text that is repeated in every row is held once.
        kinds = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
        schema = header.schema.to_arrow_schema()
        text = [field.name for field in schema if field.type in kinds]
        frame = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text).read().to_pandas()
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise FairexplainError(
            f"The Parquet file is damaged ({error}). Export it again."
        ) from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    notes = []
    # Parquet brings back only categories of text. pandas' own record says which others were any.
    for column in (schema.pandas_metadata or {}).get("columns", ()):
        name = column["name"]
        if (
            column["pandas_type"] == "categorical"
            and name in frame
            and frame[name].dtype != "category"
        ):
            ordered = column["metadata"]["ordered"]
            frame[name] = pd.Categorical(frame[name].convert_dtypes().tolist(), ordered=ordered)
            if ordered:
                notes.append(
                    f"Ordered {name!r} by value, since Parquet keeps no other order of numbers."
                )
    return RawTable(with_sorted_levels(frame), is_text=False, notes=tuple(notes))


def _parquet_cells(header: Any) -> int:
    """Each item of a list counts as a cell, and so do each 8 bytes of a wide value."""
    return sum(
        header.row_group(group).column(k).num_values * max(1, header.schema.column(k).length // 8)
        for group in range(header.num_row_groups)
        for k in range(header.num_columns)
    )


def _require_within_limits(content: bytes) -> None:
    """Count lines, cells and bytes while unpacking, so that too large a file takes no memory."""
    raw = io.BytesIO(content)
    stream = gzip.GzipFile(fileobj=raw) if content.startswith(_GZIP_START) else raw
    size = lines = cells = unbroken = 0
    try:
        while block := stream.read(_BLOCK):
            breaks = block.count(b"\n") or block.count(b"\r")
            size, lines = size + len(block), lines + breaks
            unbroken = 0 if breaks else unbroken + len(block)
            limits.require_within(rows=lines - SAMPLE_ROWS, size=size)
            sample = block[: _BLOCK // 64]
            cells += max(map(sample.count, b",;\t|")) * len(block) // len(sample)
            limits.require_room(size=size, cells=cells)
            if size > limits.MOST_BYTES // 8:  # enough to tell what the whole will come to
                limits.require_within(size=size * len(content) // raw.tell())
            if unbroken > limits.MOST_LINE_BYTES:
                raise FairexplainError(
                    f"The file has a line of over {limits.MOST_LINE_BYTES // 1024**2} MB, which "
                    "is the limit. Export a table with one row a line."
                )
    except (OSError, EOFError, zlib.error) as error:
        raise FairexplainError(f"The gzip file is damaged ({error}). Pack it again.") from error


def _read_text(content: bytes, review: Review) -> RawTable:
    from charset_normalizer import from_bytes

    encodings = [review.encoding] if review.encoding else _USUAL_ENCODINGS
    matches = from_bytes(content, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    # Not best(), which judges by how much like prose the text is, and so can garble sound UTF-8.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or len(_CONTROL.findall(str(match)[:1000])) > 10:
        raise RemedyInCode(
            f"The file is not text in {review.encoding or 'UTF-8, UTF-16 or Windows-1252'}.",
            f"Use {READ_FORMATS}, or set `encoding` in the review.",
            f"Use {READ_FORMATS}, or choose its encoding below.",
        )
    text = str(match).replace("\0", "").encode()
    table = read_arff(text) if ARFF_START.match(text) else read_delimited(text, review)
    notes = []
    if match.encoding == "cp1252" and not review.encoding and not content.isascii():
        _require_western(content[:_BLOCK])
        notes.append("Read the text as Windows-1252.")
    return replace(table, notes=(*notes, *table.notes))


def _require_western(content: bytes) -> None:
    """Ask for the script if most accented letters stand in long runs, as no Western word's do."""
    runs = re.findall(rb"[\xc0-\xff]+", content)
    words = [run for run in runs if len(run) > 3]
    if len(words) > 2 and 2 * sum(map(len, words)) > sum(map(len, runs)):
        raise Unclear(
            "The file is not in UTF-8, and does not say which script it is in. Which reads right?",
            {
                f"{script}: {words[0][:20].decode(code, 'replace')}": {"encoding": code}
                for code, script in (_SCRIPTS | {"cp1252": "Western"}).items()
            },
        )
