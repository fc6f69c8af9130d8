"""The site: its routes behind the guard, and the server that runs it."""

import signal
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from costcast.web import basket, pages, views
from costcast.web.access import HOSTS, Access
from costcast.web.snapshot import NewestSnapshot
from flows.project.errors import ServiceError
from warehouse.errors import NotPublishedError, UnknownSeriesError

HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
STOP_SECONDS = 5


def create_app(place: Path, access: Access) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.snapshot = NewestSnapshot(place)
    for part in (pages, views, basket):
        app.include_router(part.router)
    for error in (HTTPException, RequestValidationError, UnknownSeriesError, NotPublishedError):
        app.add_exception_handler(error, _refuse)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=basket.MOST_MEGABYTES * 2**20)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        if not access.knows(request.headers.get("host", "")):
            return PlainTextResponse(f"This site does not go by that name. {HOSTS} adds names.", 400, HEADERS)
        if not access.admits(request.headers.get("authorization", "")):
            challenge = {"WWW-Authenticate": 'Basic realm="Costcast", charset="UTF-8"'}
            return PlainTextResponse("Give the password, with any user name.", 401, HEADERS | challenge)
        response = await answer(request)
        response.headers.update(HEADERS)
        return response

    return app


def _refuse(request: Request, error: Any) -> Response:
    """In plain text, which a browser and Excel both show."""
    match error:
        case HTTPException():
            return PlainTextResponse(error.detail, error.status_code, error.headers)
        case RequestValidationError():
            return PlainTextResponse("\n".join(f"{e['loc'][1]}: {e['msg']}." for e in error.errors()), 400)
        case NotPublishedError():
            return PlainTextResponse("Nothing is published yet. This page works after the first run.", 503)
    return PlainTextResponse(str(error), 404)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ServiceError(
            f"The web page cannot listen on port {port} of {host}: {error.strerror}."
        ) from None


def serve_site(place: Path, host: str, port: int, say: Callable[[str], None]) -> None:
    """Until it is told to stop. Port 0 takes any that is free."""
    access = Access.for_host(host)
    with listen(host, port) as listener:
        app = create_app(place, access)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=STOP_SECONDS)
        server = uvicorn.Server(config)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)  # uvicorn raises the signal again once it has stopped
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        locked = ", with the password" if access.password else ""
        say(f"The forecasts are at http://{name}:{listener.getsockname()[1]}/{locked}")
        server.run([listener])
