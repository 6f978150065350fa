"""The commands from a cold start: python -m benchmarks.commands

Each runs in a new process, on the example "cards", and is set beside a process that only imports
the model's own library. Times are CPU seconds, the least of a few runs.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import fairexplain as fx
from benchmarks.common import scratch_workspace, show


def time_python(arguments: list[str], folder: str) -> float:
    """Return the CPU seconds of a new process, which keeps bytecode as an installation does."""
    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(fx.__file__).parents[1]),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": folder,
    }
    command, before = [sys.executable, *arguments], os.times()
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    if "check" not in arguments or ended.returncode != 1:  # which says that a finding is flagged
        ended.check_returncode()
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main(runs: int) -> None:
    cards = fx.open_model("cards")
    cards.update(actionable=[fx.Action("paid_1", direction="up")])
    row = cards.people.index[cards.predict(cards.people) == 1][0]
    commands = ["--help", f"explain cards --row {row}", f"letter cards --row {row}", "audit cards"]
    commands.append("check cards")
    programs = {"import lightgbm": ["-c", "import lightgbm"]}
    programs |= {command: ["-m", "fairexplain", *command.split()] for command in commands}
    with tempfile.TemporaryDirectory() as folder:
        seconds = {
            name: min(time_python(arguments, folder) for _ in range(runs))
            for name, arguments in programs.items()
        }
    show(pd.Series(seconds).to_frame("CPU seconds"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4, help="The first one also fills the caches.")
    with scratch_workspace():
        main(parser.parse_args().runs)
