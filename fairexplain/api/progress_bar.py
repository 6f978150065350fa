"""A progress bar on standard error, for work that runs in the foreground."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from fairexplain.errors import FairexplainError


@contextlib.contextmanager
def progress_bar(title: str, look: Callable[[], tuple[float, str]]) -> Iterator[None]:
    """While the block runs, show what ``look`` returns: a share from 0 to 1, and words."""
    columns = [TextColumn(title, markup=False), BarColumn(), TaskProgressColumn()]
    bar = Progress(*columns, TextColumn("{task.description}"), console=Console(stderr=True))
    task, ended = bar.add_task("", total=1), threading.Event()

    def refresh() -> None:
        with contextlib.suppress(FairexplainError):  # the work itself reports a storage fault
            fraction, words = look()
            bar.update(task, completed=fraction, description=words)

    def poll() -> None:
        while not ended.wait(0.5):
            refresh()

    with bar:
        threading.Thread(target=poll, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            refresh()
