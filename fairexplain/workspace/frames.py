"""Tables as bytes, for the workspace and for exported studies."""

from __future__ import annotations

import hashlib
import json

import pandas as pd
import pyarrow as pa

from fairexplain.errors import FairexplainError


def fingerprint(frame: pd.DataFrame) -> str:
    """A SHA-256 of the names, types, levels, index and values, the same under any pandas."""
    levels = [frame[name].cat.categories.tolist() for name in frame.select_dtypes("category")]
    kinds = [
        (name, _type_name(values), getattr(values.dtype, "ordered", None))
        for name, values in frame.items()
    ]
    names = [name for name in frame.index.names if name is not None]
    described = repr((kinds, levels, names) if names else (kinds, levels))
    values = pd.util.hash_pandas_object(frame).to_numpy().astype("<u8").tobytes()
    return hashlib.sha256(described.encode() + values).hexdigest()


def _type_name(values: pd.Series) -> str:
    is_text = values.dtype == object and pd.api.types.infer_dtype(values) == "string"
    return "str" if is_text else str(values.dtype)


def frame_to_bytes(frame: pd.DataFrame) -> bytes:
    """Arrow's file format, which unlike Parquet keeps categories that are not text."""
    try:
        table = pa.Table.from_pandas(frame)
    except MemoryError:
        raise
    except pa.ArrowException as error:
        raise FairexplainError(
            f"Cannot store the data: {error.args[-1]}. Give each column one type of value."
        ) from error
    if frame.attrs:  # where later versions of Arrow put them, and earlier ones would drop them
        described = table.schema.pandas_metadata | {"attributes": frame.attrs}
        about = json.dumps(described, default=str, skipkeys=True)
        table = table.replace_schema_metadata({"pandas": about})
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def frame_from_bytes(content: bytes) -> pd.DataFrame:
    table = pa.ipc.open_file(content).read_all()
    table.validate(full=True)
    frame = table.to_pandas()
    frame.attrs = (table.schema.pandas_metadata or {}).get("attributes", {})
    return frame
