"""Files on disk: those that ship beside the package, and those that a user names."""

import errno
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from fairexplain.errors import FairexplainError, require_type
from fairexplain.memory import require_memory, within_memory

_PACKAGE = Path(__file__).parent

#: The folder that holds ``app.py``, ``pages/``, ``data/`` and ``.streamlit/``.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent

#: The codes of an ``OSError`` for a full disk, a full quota, and a limit on the size of files.
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_file(path: str | Path, what: str, most: int = -1) -> bytes:
    """The whole file, or its first ``most`` bytes."""
    require_type(path, str | os.PathLike, "Give the path of a file")
    try:
        with Path(path).open("rb") as file, within_memory(what):
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            if 0 < size < most:
                most = -1  # or all of ``most`` would be set aside
            require_memory(size if most < 0 else min(size, most), what)
            return file.read(most)
    except OSError as error:
        raise FairexplainError(
            f"Cannot read {what} {str(path)!r}: {error.strerror}. Check the path."
        ) from error


def write_file(path: str | Path, content: bytes, mode: int = 0o666) -> None:
    """Write a file whole, or else leave the earlier one as it was.

    A link is followed, and an earlier file passes on its mode. A new one has ``mode``, less the
    umask.
    """
    require_type(path, str | os.PathLike, "Give the path of a file")
    try:
        if _is_stream(Path(path)):
            with Path(path).open("ab") as stream:
                stream.write(content)
        else:
            _write_whole(Path(os.path.realpath(path)), content, mode)
    except OSError as error:
        remedy = "Free some space, or choose" if error.errno in NO_SPACE else "Choose"
        raise FairexplainError(
            f"Cannot write {str(path)!r}: {error.strerror}. {remedy} another path."
        ) from error


def _is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe, or a file that is open already, as ``/dev/stdout`` is."""
    if not path.exists():
        return False
    descriptors = Path("/dev/fd").resolve()
    names = [path, path.parent / path.readlink()] if path.is_symlink() else [path]
    return not path.is_file() or any(name.parent.resolve() == descriptors for name in names)


def _write_whole(path: Path, content: bytes, mode: int) -> None:
    try:
        earlier = path.stat()
    except FileNotFoundError:
        _replace(path, content, mode, None)
        return
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    try:
        _replace(path, content, 0o600, earlier)
    except OSError as error:
        # Its folder takes no new file, or it is mounted by itself in a container.
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY):
            raise
        _overwrite(path, content, earlier.st_size)


def _replace(path: Path, content: bytes, mode: int, earlier: os.stat_result | None) -> None:
    """Write a draft beside the file, and give it the file's name once it is on disk."""
    draft = path.with_name(f".fairexplain-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if earlier is not None:
            with suppress(OSError, AttributeError):  # only where the system allows it
                os.chown(draft, -1, earlier.st_gid)
                os.chown(draft, earlier.st_uid, -1)
            draft.chmod(stat.S_IMODE(earlier.st_mode))
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _overwrite(path: Path, content: bytes, size: int) -> None:
    """Grow a file of ``size`` bytes first, so that a full disk shows before any of it is lost."""
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
