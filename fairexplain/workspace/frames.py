"""Tables as bytes, for the workspace and for exported studies."""

from __future__ import annotations

import hashlib

import pandas as pd
import pyarrow as pa

from fairexplain.errors import FairexplainError


def fingerprint(frame: pd.DataFrame) -> str:
    """A SHA-256 of the names, types, levels, index and values."""
    levels = [frame[name].cat.categories.tolist() for name in frame.select_dtypes("category")]
    kinds = [(name, str(t), getattr(t, "ordered", None)) for name, t in frame.dtypes.items()]
    values = pd.util.hash_pandas_object(frame).to_numpy().astype("<u8").tobytes()
    return hashlib.sha256(repr((kinds, levels)).encode() + values).hexdigest()


def frame_to_bytes(frame: pd.DataFrame) -> bytes:
    """Arrow's file format, which unlike Parquet keeps categories that are not text."""
    try:
        table = pa.Table.from_pandas(frame)
    except pa.ArrowException as error:
        raise FairexplainError(
            f"Cannot store the data: {error.args[-1]}. Give each column one type of value."
        ) from error
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def frame_from_bytes(content: bytes) -> pd.DataFrame:
    table = pa.ipc.open_file(content).read_all()
    table.validate(full=True)
    return table.to_pandas()
