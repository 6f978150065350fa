"""``fairexplain app``"""

import os
from typing import Annotated

import typer


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8501.")] = None,
    host: Annotated[str, typer.Option(help="The name or address to listen on.")] = "127.0.0.1",
    scheduler: Annotated[
        str | None, typer.Option(help="A dask scheduler that visitors may switch jobs to.")
    ] = None,
) -> None:
    """Open the dashboard.

    It answers to localhost, to --host, and to the names in FAIREXPLAIN_ALLOWED_HOSTS.
    """
    from fairexplain.dashboard.server import serve

    if scheduler:
        os.environ["FAIREXPLAIN_SCHEDULER"] = scheduler
    serve(host, port)
