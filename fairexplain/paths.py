"""Files on disk: those that ship beside the package, and those that a user names."""

from os import PathLike
from pathlib import Path

from fairexplain.errors import FairexplainError, require_type

_PACKAGE = Path(__file__).parent

#: The folder that holds ``app.py``, ``pages/``, ``data/`` and ``.streamlit/``.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent


def read_file(path: str | Path, what: str, most: int = -1) -> bytes:
    """The whole file, or its first ``most`` bytes."""
    require_type(path, str | PathLike, "Give the path of a file")
    try:
        with Path(path).open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise FairexplainError(
            f"Cannot read {what} {str(path)!r}: {error.strerror}. Check the path."
        ) from error


def write_file(path: str | Path, content: bytes) -> None:
    require_type(path, str | PathLike, "Give the path of a file")
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise FairexplainError(
            f"Cannot write {str(path)!r}: {error.strerror}. Choose another path."
        ) from error
