"""Serve the page's files and its API: /api/compare, /api/search and /api/files."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from http import HTTPStatus
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from s2v import Sentence2Vec
from s2v.errors import InputError
from s2v_bot.page.description import SearchableFiles, describe

MAX_CHARACTERS = 4000
MAX_BYTES = 128_000
MAX_WAITING_REQUESTS = 20
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(
    models: Mapping[str, Sentence2Vec], files: SearchableFiles | None, host: str, port: int
) -> AsyncIterator[str]:
    """Serve the page, and give its address. Port 0 takes a free one."""
    runner = web.AppRunner(_application(models, files, host), access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        _, bound_port, *_ = runner.addresses[0]
        is_ipv6 = ":" in host
        url_host = f"[{host}]" if is_ipv6 else host
        yield f"http://{url_host}:{bound_port}/"
    finally:
        await runner.cleanup()


def _application(
    models: Mapping[str, Sentence2Vec], files: SearchableFiles | None, host: str
) -> web.Application:
    api = _Api(models, files)
    application = web.Application(middlewares=[_guard(host)], client_max_size=MAX_BYTES)
    application.add_routes(
        [
            web.get("/", _static_file("index.html", "text/html")),
            web.get("/page.js", _static_file("page.js", "text/javascript")),
            web.get("/wording.js", _static_file("wording.js", "text/javascript")),
            web.get("/page.css", _static_file("page.css", "text/css")),
            web.get("/api/compare", api.compare),
            web.post("/api/compare", api.compare),
            web.get("/api/search", api.search),
            web.post("/api/search", api.search),
            web.get("/api/files", api.summarise_files),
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


class _Api:
    """Answers requests to compare or to search, one at a time, with a short queue."""

    def __init__(self, models: Mapping[str, Sentence2Vec], files: SearchableFiles | None) -> None:
        self._models = models
        self._files = files
        self._queue_slots = asyncio.Semaphore(MAX_WAITING_REQUESTS)
        self._model_lock = asyncio.Lock()

    async def compare(self, request: web.Request) -> web.Response:
        return await self._answer(request, ("a", "b"), partial(describe, self._models))

    async def search(self, request: web.Request) -> web.Response:
        if self._files is None:
            return _refusal(HTTPStatus.NOT_FOUND, "To search, start s2v serve with --from FILE.")
        return await self._answer(request, ("text",), self._files.search)

    async def summarise_files(self, _request: web.Request) -> web.Response:
        return web.json_response(self._files.summary if self._files else {"names": [], "texts": 0})

    async def _answer(
        self, request: web.Request, keys: Sequence[str], work: Callable[..., dict[str, Any]]
    ) -> web.Response:
        """Give `work` the request's texts under these keys, off the event loop."""
        try:
            texts = await _read_texts(request, keys)
        except web.HTTPRequestEntityTooLarge:
            return _refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A request may have up to {MAX_BYTES:,} bytes.",
            )
        if texts is None:
            example = ", ".join(f'"{key}": "…"' for key in keys)
            return _refusal(HTTPStatus.BAD_REQUEST, f"Send texts, as {{{example}}}.")
        if max(map(len, texts)) > MAX_CHARACTERS:
            return _refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"A text may have up to {MAX_CHARACTERS:,} characters.",
            )
        if self._queue_slots.locked():
            return _refusal(
                HTTPStatus.TOO_MANY_REQUESTS, "Too many requests are waiting. Try again."
            )
        try:
            async with self._queue_slots, self._model_lock:
                return web.json_response(await asyncio.to_thread(work, *texts))
        except InputError as error:
            return _refusal(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))


async def _read_texts(request: web.Request, keys: Sequence[str]) -> list[str] | None:
    """Return these keys' values from a JSON body or the query, or None unless all are texts."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        fields = await request.json() if request.method == "POST" else request.query
        texts = [fields[key] for key in keys]
        if all(isinstance(text, str) for text in texts):
            return texts
    return None


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _refusal(status: HTTPStatus, reason: str) -> web.Response:
    return web.json_response({"error": reason}, status=status)
