"""Formats that are not read: what each is called, and how to get a table out of it."""

from __future__ import annotations

import re
from collections.abc import Collection

from fairexplain.errors import FairexplainError

READ_FORMATS = "CSV, Excel (.xlsx), Parquet, Stata or ARFF"

_EXPORT = "Export the table as CSV."
_SAVE = "Save it as .xlsx or CSV."
_UNPACK = "Unpack it, and open the table inside."
_SOURCE = "Ask for the table behind it as CSV or Excel."

#: How a file starts, what it then is, and what to do.
_STARTS = [
    (
        rb"\xd0\xcf\x11\xe0",
        "a workbook in the old .xls format, or one locked with a password",
        "Save it as .xlsx or CSV, without a password.",
    ),
    (rb"\$FL[23]@\(#\)|.{200,300}SPSS PORT FILE", "an SPSS file", "Save it as Stata or CSV."),
    (rb"\x00{12}\xc2\xea\x81|HEADER RECORD\*{7}", "a SAS file", _EXPORT),
    (rb"ARROW1\x00|FEA1\x00|\xff{4}..\x00\x00", "a Feather or Arrow file", "Save it as Parquet."),
    (rb"\x89HDF\r\n", "an HDF5 file", _EXPORT),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _EXPORT),
    (rb"RD[ABX][23]\n|X\n\x00\x00\x00[\x02\x03]", "an R data file (RData or RDS)", _EXPORT),
    (rb"SQLite format 3\x00", "an SQLite database", _EXPORT),
    (rb".{8}DUCK.\x00", "a DuckDB database", _EXPORT),
    (rb"\x00\x01\x00\x00Standard (Jet|ACE) DB", "an Access database", _EXPORT),
    (rb"\x80[\x02-\x05]", "a pickle, and opening one can run code", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"ORC[\x00-\x08\x0b-\x0c\x0e-\x1f]|ORC\n.\n", "an ORC file", "Save it as Parquet."),
    (rb"Obj\x01", "an Avro file", "Save it as Parquet."),
    (rb"%PDF-", "a PDF document", _SOURCE),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM.{4}\x00{4}", "an image", _SOURCE),
    (rb"RIFF.{4}WEBP", "an image", _SOURCE),
    (rb"BZh\d1AY&SY", "a bzip2 archive", _UNPACK),
    (rb"\xfd7zXZ", "an xz archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb".{257}ustar(\x00|  \x00)", "a tar archive", _UNPACK),
    (rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:', "JSON", _EXPORT),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b", "HTML or XML", _SAVE),
]
#: A member that only one kind of zip archive has, what that kind is, and what to do.
_MEMBERS = {
    "content.xml": ("an OpenDocument file (.ods)", _SAVE),
    "xl/workbook.bin": ("a binary workbook (.xlsb)", _SAVE),
    "Index/Document.iwa": ("an Apple Numbers file", _SAVE),
    "word/document.xml": ("a Word document", _SOURCE),
    "schema.json": ("a skops model file", "Add it as a model, and give its table here."),
}


def refuse_other_format(content: bytes) -> None:
    for start, name, remedy in _STARTS:
        if re.match(start, content[:1000], re.DOTALL):
            raise _refusal(name, remedy)


def refuse_other_archive(members: Collection[str]) -> None:
    """Refuse a zip archive that is no Excel workbook."""
    for member, (name, remedy) in _MEMBERS.items():
        if member in members:
            raise _refusal(name, remedy)
    if "[Content_Types].xml" not in members:
        raise _refusal("a zip archive", _UNPACK)


def _refusal(name: str, remedy: str) -> FairexplainError:
    return FairexplainError(f"The file is {name}. {remedy} A table is read from {READ_FORMATS}.")
