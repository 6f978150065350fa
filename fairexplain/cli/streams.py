"""Standard output and error, guarded so that no command can print what a terminal acts on."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from fairexplain.text import defuse, pin_columns, shorten


class _Guarded(io.TextIOBase):
    """A stream that changes each line on its way to another."""

    def __init__(self, stream: TextIO, change: Callable[[str], str]) -> None:
        #: For a progress bar, which has escape codes of its own to write.
        self.unguarded = stream
        self._change = change

    def write(self, text: str) -> int:
        changed = "\n".join(map(self._change, text.split("\n")))
        if not changed:
            return len(text)
        if self.unguarded.isatty():
            changed = pin_columns(changed)
        encoding = self.unguarded.encoding or "utf-8"
        try:
            self.unguarded.write(changed.encode(encoding, "backslashreplace").decode(encoding))
            self.unguarded.flush()
        except OSError:  # a closed pipe or a full disk, on which Python would fail again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            raise
        return len(text)

    def fileno(self) -> int:
        return self.unguarded.fileno()


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Defuse all that the block prints, and cut the huge values out of its errors and notes."""
    output: Any = _Guarded(sys.stdout, defuse)
    errors: Any = _Guarded(sys.stderr, lambda line: defuse(shorten(line)))
    with redirect_stdout(output), redirect_stderr(errors):
        yield
