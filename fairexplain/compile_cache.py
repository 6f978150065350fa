"""numba's cache on disk, made to survive damage and a full disk by compiling again."""

from __future__ import annotations

import hashlib
import logging
import pickle
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core import caching, serialize


class _Sealed(caching.CompileResultCacheImpl):
    """Stores code with a checksum, since loading damaged machine code would crash the process."""

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return super().get_filename_base(f"{fullname}.sealed", abiflags)

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return self._seal(content), content

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        seal, content = stored
        if seal != self._seal(content):
            return None
        return super().rebuild(context, pickle.loads(content))

    def _seal(self, content: bytes) -> bytes:
        """It covers the source too: after a failed write, the index can name older code."""
        return hashlib.sha256(repr(self.locator.get_source_stamp()).encode() + content).digest()


class HealingCache(caching.FunctionCache):
    """What cannot be read counts as missing, and what cannot be written stays in memory."""

    _impl_class = _Sealed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:  # it reads the index first, which may still be damaged
            warn_unkept(getattr(error, "strerror", None) or "its cache is damaged")


@cache
def warn_unkept(cause: str) -> None:
    """Say, once for each cause, that the wait for the compiler will come again."""
    logging.getLogger("fairexplain").warning(
        f"Compiled code cannot be kept ({cause}), so it is compiled again at each start. Free "
        "some space, or set NUMBA_CACHE_DIR to a folder that you can write to."
    )
