"""A progress bar on standard error, for work that runs in the foreground."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

from fairexplain.api.jobs.progress import Progress
from fairexplain.errors import FairexplainError
from fairexplain.text import defuse_line


@contextlib.contextmanager
def progress_bar(title: str, look: Callable[[], Progress]) -> Iterator[None]:
    """While the block runs, show what ``look`` returns."""
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn(defuse_line(title), markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(file=getattr(sys.stderr, "unguarded", sys.stderr)),
    )
    task, ended = bar.add_task("", total=1), threading.Event()

    def refresh() -> None:
        with contextlib.suppress(FairexplainError):  # the work itself reports a storage fault
            now = look()
            bar.update(task, completed=now.fraction, description=defuse_line(now.words))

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
