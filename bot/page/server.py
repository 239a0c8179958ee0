"""Serve the page's files and its one API call, /api/compare."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from s2v import Sentence2Vec
from s2v_bot.page.description import describe

MAX_CHARACTERS = 4000
MAX_BYTES = 128_000
MAX_WAITING_REQUESTS = 20
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(models: Mapping[str, Sentence2Vec], host: str, port: int) -> AsyncIterator[str]:
    """Serve the page, and give its address. Port 0 takes a free one."""
    runner = web.AppRunner(_application(models, host), access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        _, bound_port, *_ = runner.addresses[0]
        is_ipv6 = ":" in host
        url_host = f"[{host}]" if is_ipv6 else host
        yield f"http://{url_host}:{bound_port}/"
    finally:
        await runner.cleanup()


def _application(models: Mapping[str, Sentence2Vec], host: str) -> web.Application:
    api = _CompareApi(models)
    application = web.Application(middlewares=[_guard(host)], client_max_size=MAX_BYTES)
    application.add_routes(
        [
            web.get("/", _static_file("index.html", "text/html")),
            web.get("/page.js", _static_file("page.js", "text/javascript")),
            web.get("/page.css", _static_file("page.css", "text/css")),
            web.get("/api/compare", api.answer),
            web.post("/api/compare", api.answer),
        ]
    )
    return application


def _guard(host: str) -> Middleware:
    """Return a middleware that checks the Host header, and adds the security headers."""

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site could point its own name at this machine, and so read the answers.
        if _is_loopback(host) and not _is_loopback(request.url.host or ""):
            return _refusal(HTTPStatus.FORBIDDEN, "Open this page as localhost.")
        response = await handler(request)
        response.headers.update(_SECURITY_HEADERS)
        return response

    return guard


def _static_file(name: str, content_type: str) -> Handler:
    """Return a handler that answers with a file from this folder."""
    content = (Path(__file__).parent / name).read_bytes()

    async def send(_request: web.Request) -> web.Response:
        return web.Response(body=content, content_type=content_type, charset="utf-8")

    return send


class _CompareApi:
    """Answers requests to compare two texts, one at a time, with a short queue."""

    def __init__(self, models: Mapping[str, Sentence2Vec]) -> None:
        self._models = models
        self._queue_slots = asyncio.Semaphore(MAX_WAITING_REQUESTS)
        self._model_lock = asyncio.Lock()

    async def answer(self, request: web.Request) -> web.Response:
        try:
            texts = await _read_texts(request)
        except web.HTTPRequestEntityTooLarge:
            return _refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A request may have up to {MAX_BYTES:,} bytes.",
            )
        if texts is None:
            return _refusal(HTTPStatus.BAD_REQUEST, 'Send two texts, as {"a": "…", "b": "…"}.')
        a, b = texts
        if max(len(a), len(b)) > MAX_CHARACTERS:
            return _refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A text may have up to {MAX_CHARACTERS:,} characters.",
            )
        if self._queue_slots.locked():
            return _refusal(
                HTTPStatus.TOO_MANY_REQUESTS, "Too many comparisons are waiting. Try again."
            )
        async with self._queue_slots, self._model_lock:
            description = await asyncio.to_thread(describe, self._models, a, b)
        return web.json_response(description)


async def _read_texts(request: web.Request) -> tuple[str, str] | None:
    """Return `a` and `b` from a JSON body or the query, or None unless both are texts."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        fields = await request.json() if request.method == "POST" else request.query
        a = fields["a"]
        b = fields["b"]
        if isinstance(a, str) and isinstance(b, str):
            return a, b
    return None


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _refusal(status: HTTPStatus, reason: str) -> web.Response:
    return web.json_response({"error": reason}, status=status)
