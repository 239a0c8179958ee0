"""A page that compares two sentences. It has models only: no config, no store."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from s2v import Sentence2Vec
from s2v.analysis.comparison import compare
from s2v.text.tokens import morphemes

MAX_CHARACTERS = 4000
MAX_BYTES = 128_000
MAX_WAITING = 20
_WORDS_LOOKED_UP, _NEIGHBOURS = 12, 5
_FILES = {"/": "index.html", "/page.js": "page.js", "/page.css": "page.css"}
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def describe(models: Mapping[str, Sentence2Vec], a: str, b: str) -> dict[str, Any]:
    def nearest(model: Sentence2Vec) -> dict[str, list[dict[str, Any]]]:
        vocabulary, tokens = model.encoder.vocabulary, model.encoder.tokens
        words = {**tokens(a), **tokens(b)}
        known = [word for word in words if word in vocabulary.rows][:_WORDS_LOOKED_UP]
        found = {words[word]: vocabulary.nearest([word], count=_NEIGHBOURS) for word in known}
        return {k: [{"text": word, "score": x} for word, x in near] for k, near in found.items()}

    def sentence(text: str) -> dict[str, Any]:
        # Without a full stop, mecab misreads the last word of chat.
        found = morphemes(f"{text}.")[:-1] if text[-1:].isalpha() else morphemes(text)
        return {"text": text, "morphemes": found}

    return {
        "a": sentence(a),
        "b": sentence(b),
        "models": [
            {"model": name, **asdict(compare(model, a, b)), "nearest": nearest(model)}
            for name, model in models.items()
        ],
    }


@asynccontextmanager
async def serving(models: Mapping[str, Sentence2Vec], host: str, port: int) -> AsyncIterator[str]:
    """Serve the page, and give its address."""
    runner = web.AppRunner(_application(models, host), access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


def _application(models: Mapping[str, Sentence2Vec], host: str) -> web.Application:
    contents = {
        route: (Path(__file__).parent / name).read_bytes() for route, name in _FILES.items()
    }
    turn, places = asyncio.Lock(), asyncio.Semaphore(MAX_WAITING)

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site could point its own name at this machine, and so read the answers.
        if _is_loopback(host) and not _is_loopback(request.url.host or ""):
            return _refusal(403, "Open this page as localhost.")
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    async def file(request: web.Request) -> web.Response:
        kind = _TYPES[_FILES[request.path].rpartition(".")[2]]
        return web.Response(body=contents[request.path], content_type=kind, charset="utf-8")

    async def comparison(request: web.Request) -> web.Response:
        try:
            given = await request.json() if request.method == "POST" else request.query
            a, b = given["a"], given["b"]
        except web.HTTPRequestEntityTooLarge:
            return _refusal(413, f"A request may have up to {MAX_BYTES:,} bytes.")
        except (ValueError, LookupError, TypeError, RecursionError):
            a = b = None
        if not isinstance(a, str) or not isinstance(b, str):
            return _refusal(400, 'Send two texts, as {"a": "…", "b": "…"}.')
        if max(len(a), len(b)) > MAX_CHARACTERS:
            return _refusal(413, f"A text may have up to {MAX_CHARACTERS:,} characters.")
        if places.locked():
            return _refusal(429, "Too many comparisons are waiting. Try again.")
        async with places, turn:
            return web.json_response(await asyncio.to_thread(describe, models, a, b))

    application = web.Application(middlewares=[guarded], client_max_size=MAX_BYTES)
    application.add_routes([web.get(route, file) for route in _FILES])
    application.add_routes(add("/api/compare", comparison) for add in (web.get, web.post))
    return application


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _refusal(status: int, reason: str) -> web.Response:
    return web.json_response({"error": reason}, status=status)
