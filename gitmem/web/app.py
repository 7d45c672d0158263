"""The routes: the page and its files, the data of its views, and the one change that it can make."""

import asyncio
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from gitmem.core.problems import GitmemError
from gitmem.web import views
from gitmem.web.guards import guarded

MAX_BODY = 500  # bytes; an answer is an id and a word
_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def application(root: Path, *, read_only: bool, on_crash: Callable[[BaseException], str]) -> ASGIApp:
    """`on_crash` gets an unexpected error, and returns the line to show for it."""
    # No request names a file on disk, and an upgrade cannot give a running server another version's page.
    files = {
        file.relative_to(_STATIC).as_posix(): (file.read_bytes(), _TYPES[file.suffix])
        for file in _STATIC.rglob("*")
        if file.suffix in _TYPES
    }
    threads = ThreadPoolExecutor(40)  # not Starlette's, for which even a second Ctrl-C would wait

    def run(view: views.View, parameters: Mapping[str, str]) -> Response:
        warnings: list[str] = []
        try:
            status, reply = 200, {"data": view(views.Asked(root, warnings.append, parameters, read_only))}
        except GitmemError as error:
            status, reply = 400, {"error": str(error)}
        except Exception as error:
            status, reply = 500, {"error": on_crash(error)}
        return _json(reply | {"warnings": list(dict.fromkeys(warnings))}, status)

    async def static(request: Request) -> Response:
        if not (found := files.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(404)
        return Response(found[0], media_type=found[1])

    async def read(request: Request) -> Response:
        if not (view := views.READERS.get(request.path_params["view"])):
            raise HTTPException(404)
        return await asyncio.wrap_future(threads.submit(run, view, request.query_params))

    async def answer(request: Request) -> Response:
        if read_only:
            raise HTTPException(403, "this page was started with --read-only")
        return await asyncio.wrap_future(threads.submit(run, views.answer, await _fields(request)))

    routes = [
        Route("/", static),
        Route("/static/{name:path}", static),
        Route("/data/{view}", read),
        Route("/answer", answer, methods=["POST"]),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refuse})
    app.router.redirect_slashes = False
    return guarded(app)


async def _fields(request: Request) -> dict[str, str]:
    """A form on another site cannot send JSON, and a script there would need a permission that is never given."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the body must be application/json")
    body = b""
    try:
        async for part in request.stream():
            if len(body := body + part) > MAX_BODY:
                raise HTTPException(413, f"the body is longer than the limit of {MAX_BODY} bytes")
        fields = json.loads(body)
    except (ValueError, ClientDisconnect):
        fields = None
    if not isinstance(fields, dict) or not all(isinstance(value, str) for value in fields.values()):
        raise HTTPException(400, "the body must be a JSON object of strings")
    return fields


def _refuse(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return _json({"error": error.detail, "warnings": []}, error.status_code, error.headers)


def _json(value: object, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(value, default=vars), status, headers, "application/json")
