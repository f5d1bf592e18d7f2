"""Puts the routes together, with the limits that keep the server safe to leave running."""

import gc
import ipaddress
import socket
import sys
from collections.abc import Callable, Sequence

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect

from rescorer.errors import RescorerError
from rescorer.runtime.notes import log
from rescorer.runtime.progress import show_progress
from rescorer.version import __version__
from rescorer_plugins.spelling.checking.checker import Checker
from rescorer_plugins.spelling.servers.http import languagetool, page, routes
from rescorer_plugins.spelling.servers.http.lanes import Lanes

MAX_BODY_BYTES = 2 << 20
_MOST_PROBLEMS = 5
_BATCHED_REQUESTS = 40  # The checker can search this many short texts together, one per thread.
_SWITCH_SECONDS = 0.0002


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        raise RescorerError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(
    checker: Checker, listener: socket.socket, origins: Sequence[str], tell: Callable[[str], None]
) -> None:
    host, port = listener.getsockname()[:2]
    name = f"[{host}]" if ":" in host else host
    # Checking the Host header stops DNS rebinding, in which another site's name points at loopback.
    hosts = [name, "localhost"] if ipaddress.ip_address(host).is_loopback else ["*"]
    if hosts == ["*"]:
        log.warning("Anyone who can reach %s can use this server. It has no passwords.", name)
    routes.prepare(checker)
    config = uvicorn.Config(
        application(checker, hosts, origins),
        log_level="error",
        # httptools drops the body of a request that offers an upgrade, as those from Java all do.
        http="h11",
        h11_max_incomplete_event_size=MAX_BODY_BYTES,  # A text may come in the query.
        ws="none",
        timeout_graceful_shutdown=5,
    )
    show_progress(None)
    gc.freeze()  # A full collection over the lexicon and numba would hold up every request.
    # A short request takes the GIL dozens of times. Beside a long one, it would wait 5 ms for each.
    sys.setswitchinterval(_SWITCH_SECONDS)
    tell(f"Serving on http://{name}:{port}/")
    uvicorn.Server(config).run([listener])


def application(checker: Checker, hosts: Sequence[str], origins: Sequence[str]) -> FastAPI:
    # The pages that FastAPI draws from the schema would load scripts from the internet.
    app = FastAPI(title="rescorer", version=__version__, docs_url=None, redoc_url=None)
    scoring, checking = Lanes(), Lanes(_BATCHED_REQUESTS)
    app.include_router(routes.router(checker, scoring, checking))
    app.include_router(languagetool.router(checker, checking))
    app.include_router(page.router)
    # FastAPI lists only the bodies that it parses itself.
    form = languagetool.CheckRequest
    app.openapi()["components"]["schemas"][form.__name__] = form.model_json_schema()
    app.exception_handler(RequestValidationError)(_malformed)
    app.exception_handler(RescorerError)(_refused)
    app.exception_handler(ClientDisconnect)(_left)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    return app


async def _malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    """Answer a request that fails validation.

    Unlike FastAPI's own answer, this does not repeat the input, which may not be valid in JSON.
    """
    if isinstance(error.body, bytes):
        return JSONResponse({"detail": "Send JSON, with Content-Type: application/json."}, 422)
    problems = [
        {"loc": [_printable(str(part)) for part in e["loc"]], "msg": e["msg"], "type": e["type"]}
        for e in error.errors()[:_MOST_PROBLEMS]
    ]
    return JSONResponse({"detail": problems}, 422)


async def _refused(request: Request, error: RescorerError) -> JSONResponse:
    return JSONResponse({"detail": _printable(str(error), 1000)}, 400)


async def _left(request: Request, error: ClientDisconnect) -> Response:
    """End the request of a client that has left, which is no fault. Nobody reads this answer."""
    return Response(status_code=400)


def _printable(text: str, length: int = 100) -> str:
    return text[:length].encode(errors="replace").decode()
