"""Keeping the workspace's files from the machine's other users.

No file is opened here, since closing the database would drop the locks that SQLite holds on it.
"""

from __future__ import annotations

import re
import stat
from contextlib import suppress
from pathlib import Path

#: The names that are the workspace's own: in its folder, in its cache, and for one study there.
_OWN_NAMES = (
    re.compile(r"(workspace|new)\.sqlite.*|new\.lock|unscrubbed-\w+|cache"),
    re.compile(r"s-\w+"),
    re.compile(r"\d+\.fit|\.fairexplain-\w+"),
)
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_private(folder: Path, depth: int = 0) -> bool:
    """Leave the workspace's files to their owner alone, and say whether they are all there is.

    A folder that holds anything else keeps its mode, and so does one that all users share.
    """
    is_own = False
    with suppress(OSError):
        paths = list(folder.iterdir())
        own = [_close(path, depth) for path in paths if _OWN_NAMES[depth].fullmatch(path.name)]
        mode = folder.stat().st_mode
        is_own = sum(own) == len(paths) and not mode & stat.S_ISVTX
        if is_own and mode & _OTHERS:
            folder.chmod(stat.S_IMODE(mode) & ~_OTHERS)
    return is_own


def _close(path: Path, depth: int) -> bool:
    """Make one file or folder private, and say whether all of it is the workspace's."""
    with suppress(OSError):  # it has just gone, or is another user's
        mode = path.stat().st_mode
        if not mode & _OTHERS:
            return True
        if stat.S_ISDIR(mode):
            return depth + 1 < len(_OWN_NAMES) and make_private(path, depth + 1)
        path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
    return True
