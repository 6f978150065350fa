"""The process of a background job: ``python -m fairexplain.api.jobs.background HOME JOB``."""

import sys
from dataclasses import replace

from fairexplain.api.jobs.running import execute
from fairexplain.memory import collect_garbage_less
from fairexplain.workspace import jobs
from fairexplain.workspace.store import Workspace

#: A deletion rewrites the database, which takes minutes if that holds gigabytes.
_LOCK_SECONDS = 3600


def main(home: str, key: str) -> None:
    workspace = replace(Workspace.open(home), lock_seconds=_LOCK_SECONDS)
    with workspace.read() as db:
        job = jobs.get(db, int(key))
    if job is not None:
        execute(workspace, job)


if __name__ == "__main__":
    collect_garbage_less()
    main(*sys.argv[1:])
