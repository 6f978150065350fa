"""ARFF, the format of Weka and OpenML, dense or sparse."""

from __future__ import annotations

import re

import pandas as pd

from fairexplain.datasets import limits
from fairexplain.datasets.table import RawTable
from fairexplain.errors import FairexplainError

ARFF_START = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)

#: Declarations that Weka allows, as the parser needs them: it knows no tabs and no dates, and
#: cuts the fraction off an "integer".
_REWRITES = {
    r"^[ \t]*(@relation|@attribute)[ \t]+": r"\1 ",
    r"^(@attribute ('.*?'|\".*?\"|\S+)[ \t]+)date\b.*": r"\1string",
    r"^(@attribute ('.*?'|\".*?\"|\S+)[ \t]+)(integer|real|numeric)\b.*": r"\1numeric",
    r"^(@attribute .*\})[ \t]*(%[^}\n]*)?$": r"\1",
}


def read_arff(content: bytes) -> RawTable:
    """The table in UTF-8 ``content``, with the kinds that it declares."""
    # scikit-learn's copy of liac-arff. The released one hangs on a list of levels with no end.
    from sklearn.externals import _arff

    text = content.decode().replace("\r\n", "\n").replace("\r", "\n")
    head, *body = re.split(r"(?im)^[ \t]*(@data)", text, maxsplit=1)
    for pattern, replacement in _REWRITES.items():
        head = re.sub(pattern, replacement, head, flags=re.IGNORECASE | re.MULTILINE)
    rows, columns = "".join(body).count("\n"), head.lower().count("\n@attribute")
    limits.require_within(rows=rows - 1, columns=columns, size=8 * rows * columns)
    try:
        parsed = _arff.loads("".join([head, *body]))
    except _arff.ArffException as error:
        # Not str(error), which fails where the line holds a percent sign.
        reason = str(error.message).replace("%d", str(error.line), 1)[:200].rstrip(".")
        raise FairexplainError(f"The ARFF file cannot be read: {reason}. Correct it.") from error
    except (ValueError, IndexError) as error:
        raise FairexplainError(
            f"The ARFF file cannot be read ({error}). Check its declarations."
        ) from error
    kinds = dict(parsed["attributes"])
    frame = pd.DataFrame(parsed["data"], columns=list(kinds))
    return RawTable(pd.DataFrame({n: _typed(frame[n], kinds[n]) for n in kinds}), is_text=False)


def _typed(values: pd.Series, kind: str | list[str | None]) -> pd.Series:
    if isinstance(kind, list):
        return values.astype(pd.CategoricalDtype(pd.Index(kind).dropna().unique()))
    if kind == "STRING":
        return values
    numbers = values.astype(float)
    is_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
    return numbers.astype("int64") if is_whole else numbers
