"""The files that pages send to the browser, which the server hands out for a short while.

Streamlit's own store drops a file after two more runs of any page, and a progress bar runs every
second. A browser that is a little slow then finds nothing.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass
from mimetypes import guess_type
from secrets import token_urlsafe
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

_KEPT_SECONDS = 60


@dataclass
class _File:
    name: str
    content: bytes
    is_fetched: bool = False


_files: dict[str, _File] = {}


def offer(name: str, content: str | bytes) -> str:
    """Keep a file in memory, and return its address, which nobody could guess.

    That is relative to the page, since the server may have a base path.
    """
    address = _address(token_urlsafe())
    _files[address] = _File(name, content.encode() if isinstance(content, str) else content)
    expiry = threading.Timer(_KEPT_SECONDS, _files.pop, [address])
    expiry.daemon = True
    expiry.start()
    return address


def is_waiting(address: str) -> bool:
    """Whether the file is still kept, and no browser has asked for it yet."""
    file = _files.get(address)
    return file is not None and not file.is_fetched


def _address(token: str) -> str:
    return f"./sent-file/{token}"


def _serve(request: Request) -> Response:
    file = _files.get(_address(request.path_params["token"]))
    if file is None:
        return PlainTextResponse("This file is no longer kept. Download it again.", 404)
    file.is_fetched = True
    headers = {
        "Content-Disposition": f"attachment; filename*=utf-8''{quote(file.name)}",
        "Cache-Control": "no-store",
    }
    kind = guess_type(file.name)[0] or "application/octet-stream"
    return Response(file.content, headers=headers, media_type=kind)


ROUTE = Route("/{base_path:path}sent-file/{token}", _serve)
