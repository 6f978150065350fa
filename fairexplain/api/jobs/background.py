"""The process of a background job: ``python -m fairexplain.api.jobs.background HOME JOB``."""

import sys

from fairexplain.api.jobs.running import execute
from fairexplain.workspace import jobs
from fairexplain.workspace.store import Workspace


def main(home: str, key: str) -> None:
    workspace = Workspace.open(home)
    with workspace.read() as db:
        job = jobs.get(db, int(key))
    if job is not None:
        execute(workspace, job)


if __name__ == "__main__":
    main(*sys.argv[1:])
