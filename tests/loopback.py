"""A stand-in for Discord on 127.0.0.1, which a bot reaches over real HTTP and a real WebSocket.

simcord replaces discord.py's transports, so its tests never meet latency, a rate limit or a lost
connection. Here the same backend is served by aiohttp, and discord.py runs whole:

    async with LoopbackDiscord(latency_seconds=0.05, refuse_every=10) as server:
        channel = server.env.create_guild().create_text_channel("general")
        await bot.start(TOKEN)

The gateway serves one shard, checks no token, and looks members up only by their ids.
"""

import asyncio
import io
import itertools
import json
import math
import re
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from unittest import mock

import aiohttp
import discord
import simcord
from aiohttp import web
from discord.gateway import DiscordWebSocket
from simcord.backend import Backend, serializers
from simcord.backend.errors import BackendError
from simcord.http import router
from simcord.intents import prune_guild_create, required_intent
from yarl import URL

TOKEN = "the-only-token-that-loopback-accepts"
API_PATH = "/api/v10"

CLOSE_DISALLOWED_INTENTS = 4014

_SHARED_LIMIT_SECONDS = 0.1


class LoopbackDiscord:
    """The server. While it is open, aiohttp in this process can connect to nothing else.

    Args:
        latency_seconds: How long each HTTP request takes, half on its way in and half out.
        rate_limit: A `RateLimit` for each route, announced in headers as Discord does.
        refuse_every: Answer every nth request to a route with a 429 that no header foretold.
        heartbeat_seconds: How often the bot is asked to send a heartbeat.
        first_response_seconds: How long an interaction waits for its first response.
    """

    def __init__(
        self,
        *,
        latency_seconds=0.0,
        rate_limit=None,
        refuse_every=None,
        heartbeat_seconds=41.25,
        first_response_seconds=3,
    ):
        self.env = _DetachedEnv(first_response_seconds)
        self.backend = self.env.backend
        self.api = Api(self.backend, latency_seconds, RateLimiter(rate_limit, refuse_every))
        self.gateway = Gateway(self.backend, heartbeat_seconds)
        self.url = None
        self.blocked_urls = []
        """Whatever the process tried to reach other than this server."""
        self._cleanup = AsyncExitStack()

    async def __aenter__(self):
        application = web.Application(client_max_size=25 * 2**20)
        application.router.add_route("*", API_PATH + "/{path:.*}", self.api.answer)
        application.router.add_get("/gateway", self.gateway.serve)
        application.router.add_get("/resume", self.gateway.serve)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
        await runner.setup()
        self._cleanup.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        host, port = runner.addresses[0]
        self.url = URL.build(scheme="http", host=host, port=port)
        self.blocked_urls = self._cleanup.enter_context(redirected_to(self.url))
        return self

    async def __aexit__(self, *exception):
        await self._cleanup.aclose()


@contextmanager
def redirected_to(url):
    """Send this process's discord.py to a loopback server, which may be in another process.

    aiohttp can connect to nothing else. Give a list of whatever it tries to.
    """
    blocked_urls = []
    connect = aiohttp.BaseConnector.connect

    async def connect_here_only(connector, request, *arguments, **options):
        """Refuse at the step before aiohttp looks a name up, for requests and WebSockets alike."""
        if (request.url.host, request.url.port) != (url.host, url.port):
            blocked_urls.append(request.url)
            raise RuntimeError(f"{request.url.origin()} is not the loopback server")
        return await connect(connector, request, *arguments, **options)

    with (
        # Webhook and interaction routes are built on `Route.BASE` too.
        mock.patch.object(discord.http.Route, "BASE", str(url.with_path(API_PATH))),
        mock.patch.object(DiscordWebSocket, "DEFAULT_GATEWAY", url.with_scheme("ws") / "gateway"),
        mock.patch.object(aiohttp.BaseConnector, "connect", connect_here_only),
    ):
        yield blocked_urls


class _DetachedEnv(simcord.Env):
    """simcord's builders and actors without its hold on the bot: an action returns at once."""

    def __init__(self, first_response_seconds):
        # This client never connects. simcord needs one to build `discord.Message` objects.
        super().__init__(discord.Client(intents=discord.Intents(guilds=True)))
        self.backend = Backend(clock=_WallClock())

        def set_deadline(interaction):
            interaction.initial_response_deadline = self.backend.iso_after(first_response_seconds)

        self._register_dispatch_observer(set_deadline)

    async def _settle_internal(self, **options):
        """Nothing on this side of a socket knows when the bot has finished."""


class _WallClock:
    """The bot reads the real time, so ids and timestamps must follow it too."""

    def now(self):
        return datetime.now(UTC)


class Api:
    """Discord's HTTP API."""

    def __init__(self, backend, latency_seconds, rate_limiter):
        self._backend = backend
        self._latency_seconds = latency_seconds
        self.rate_limiter = rate_limiter
        self.requests_in_flight = 0

    async def answer(self, request):
        self.requests_in_flight += 1
        try:
            body, files = await _read_body(request)
            await asyncio.sleep(self._latency_seconds / 2)
            response = self._respond(request, body, files)
            await asyncio.sleep(self._latency_seconds / 2)
            return response
        finally:
            self.requests_in_flight -= 1

    def _respond(self, request, body, files):
        path = request.path.removeprefix(API_PATH)
        has_token_in_path = path.startswith(("/interactions/", "/webhooks/"))
        if not has_token_in_path and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _json_response({"message": "401: Unauthorized", "code": 0}, status=401)
        if refusal := self.rate_limiter.refusal(request.method, path, request.query_string):
            return refusal
        headers = self.rate_limiter.headers(request.method, path)
        try:
            result = router.dispatch(
                self._backend,
                request.method,
                path,
                json=body,
                params=dict(request.query),
                files=files,
                reason=request.headers.get("X-Audit-Log-Reason"),
            )
        except (router.RouteNotImplemented, router.UnsupportedField):
            raise  # a gap in simcord, for aiohttp to log, and no answer of Discord's
        except BackendError as error:
            return _json_response(error.to_json(), status=error.status, headers=headers)
        if result is None:
            return web.Response(status=204, headers=headers)
        return _json_response(result, headers=headers)


async def _read_body(request):
    """Return a request's JSON, or None, and its files."""
    if request.content_type != "multipart/form-data":
        content = await request.read()
        return (json.loads(content) if content else None), []
    body = None
    files = []
    async for part in await request.multipart():
        content = await part.read()
        if part.name == "payload_json":
            body = json.loads(content)
        else:
            files.append(discord.File(io.BytesIO(content), part.filename))
    return body, files


def _json_response(payload, *, status=200, headers=None):
    """discord.py parses a body only if its content type has no charset, unlike aiohttp's own."""
    body = json.dumps(payload).encode()
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


@dataclass(frozen=True)
class RateLimit:
    """How many requests one route takes in a window, for each channel, server or webhook."""

    requests: int
    seconds: float


@dataclass
class _Window:
    ends_at: float
    requests_left: int

    @property
    def seconds_left(self):
        return max(self.ends_at - time.time(), 0)


class RateLimiter:
    """Decide which requests get a 429.

    discord.py keeps within a limit that headers announce, so it seldom earns a 429 by one. Discord
    also has shared limits, which come without warning, and `refuse_every` stands for those.
    """

    def __init__(self, limit, refuse_every):
        self._limit = limit or RateLimit(requests=1_000_000, seconds=1)
        self._refuse_every = refuse_every
        self._windows = {}
        self._requests_by_route = Counter()
        self._awaiting_retry = set()
        self.refused = []
        """The method and path of each request that got a 429."""

    def refusal(self, method, path, query):
        """Count a request, and return its 429 if it gets one."""
        if path.startswith("/interactions/"):
            return None
        window = self._window(method, path)
        if not window.requests_left:
            return self._refuse(method, path, scope="user", seconds=window.seconds_left)
        if self._meets_shared_limit(method, path, query):
            return self._refuse(method, path, scope="shared", seconds=_SHARED_LIMIT_SECONDS)
        window.requests_left -= 1
        return None

    def headers(self, method, path):
        window = self._window(method, path)
        return {
            "X-RateLimit-Bucket": _route_of(method, path),
            "X-RateLimit-Limit": str(self._limit.requests),
            "X-RateLimit-Remaining": str(window.requests_left),
            "X-RateLimit-Reset": f"{window.ends_at:.3f}",
            "X-RateLimit-Reset-After": f"{window.seconds_left:.3f}",
        }

    def _window(self, method, path):
        segments = path.split("/")
        # A webhook is told from another by its token as well as by its id.
        resource = segments[:4] if path.startswith("/webhooks/") else segments[:3]
        bucket = (_route_of(method, path), *resource)
        if bucket not in self._windows or not self._windows[bucket].seconds_left:
            self._windows[bucket] = _Window(
                ends_at=time.time() + self._limit.seconds,
                requests_left=self._limit.requests,
            )
        return self._windows[bucket]

    def _meets_shared_limit(self, method, path, query):
        """A retry is let through, since discord.py gives up after five tries."""
        request = (method, path, query)
        if request in self._awaiting_retry:
            self._awaiting_retry.remove(request)
            return False
        route = _route_of(method, path)
        self._requests_by_route[route] += 1
        if not self._refuse_every or self._requests_by_route[route] % self._refuse_every:
            return False
        self._awaiting_retry.add(request)
        return True

    def _refuse(self, method, path, *, scope, seconds):
        self.refused.append((method, path))
        headers = {
            **self.headers(method, path),
            "Retry-After": str(math.ceil(seconds)),
            "X-RateLimit-Scope": scope,
            "Via": "1.1 google",  # without it, discord.py takes a 429 for a ban by Cloudflare
        }
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        return _json_response(body, status=429, headers=headers)


def _route_of(method, path):
    return f"{method}:{re.sub('[0-9]+', 'ID', path)}"


class _Connection:
    """One WebSocket. Frames are queued, because the backend emits events without awaiting."""

    def __init__(self, socket, request):
        self.socket = socket
        self.transport = request.transport
        self.resume_url = request.url.with_scheme("ws").with_path("/resume")
        self._frames = asyncio.Queue()

    def send(self, opcode, data=None):
        self.send_frame(json.dumps({"op": opcode, "d": data}))

    def send_frame(self, frame):
        self._frames.put_nowait(frame)

    async def write_frames(self):
        with suppress(ConnectionError):
            while True:
                await self.socket.send_str(await self._frames.get())


class _Session:
    """The events since one IDENTIFY. It outlives its connection, so that a RESUME can replay."""

    def __init__(self, connection, intents, bot_id):
        self._connection = connection
        self._intents = intents
        self._bot_id = bot_id
        self._frames = []

    def dispatch(self, event, payload):
        intent = required_intent(event, payload)
        if intent and not getattr(self._intents, intent):
            return
        payload = dict(payload)
        if event == "GUILD_CREATE":
            prune_guild_create(payload, self._intents, self._bot_id)
        sequence = len(self._frames) + 1
        frame = {"op": DiscordWebSocket.DISPATCH, "t": event, "s": sequence, "d": payload}
        self._frames.append(json.dumps(frame))
        self._connection.send_frame(self._frames[-1])

    def resume(self, connection, last_sequence):
        self._connection = connection
        for frame in self._frames[last_sequence:]:
            connection.send_frame(frame)
        self.dispatch("RESUMED", {})


class Gateway:
    """Discord's WebSocket gateway."""

    def __init__(self, backend, heartbeat_seconds):
        self.approved_intents = discord.Intents.all()
        """What the Developer Portal lets the bot ask for."""
        self.handshakes = []
        """How each connection began: "identified", "resumed" or "invalid session"."""
        self.heartbeats = []
        """The sequence number that each heartbeat carried."""
        self.close_codes = []
        """How each connection ended."""
        self._backend = backend
        self._heartbeat_seconds = heartbeat_seconds
        self._connections = set()
        self._sessions = {}
        self._session_numbers = itertools.count(1)
        self._reachable = asyncio.Event()
        self._reachable.set()
        backend.subscribers.append(self._broadcast)

    @asynccontextmanager
    async def outage(self, *, resumable):
        """Cut every connection without a close frame, and hold new ones until the block ends."""
        self._reachable.clear()
        for connection in self._connections:
            connection.transport.abort()
        if not resumable:
            self._sessions.clear()
        try:
            yield
        finally:
            self._reachable.set()

    async def serve(self, request):
        await self._reachable.wait()
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        connection = _Connection(socket, request)
        self._connections.add(connection)
        writing = asyncio.create_task(connection.write_frames())
        interval_milliseconds = round(self._heartbeat_seconds * 1000)
        connection.send(DiscordWebSocket.HELLO, {"heartbeat_interval": interval_milliseconds})
        try:
            async for message in socket:
                if message.type is aiohttp.WSMsgType.TEXT:
                    await self._receive(connection, message.json())
        finally:
            writing.cancel()
            self._connections.remove(connection)
            self.close_codes.append(socket.close_code)
        return socket

    def _broadcast(self, event, payload):
        for session in self._sessions.values():
            session.dispatch(event, payload)

    async def _receive(self, connection, frame):
        match frame["op"]:
            case DiscordWebSocket.HEARTBEAT:
                self.heartbeats.append(frame["d"])
                connection.send(DiscordWebSocket.HEARTBEAT_ACK)
            case DiscordWebSocket.IDENTIFY:
                await self._identify(connection, frame["d"])
            case DiscordWebSocket.RESUME:
                self._resume(connection, frame["d"])
            case DiscordWebSocket.REQUEST_MEMBERS if "user_ids" in frame["d"]:
                self._send_members(frame["d"])
            case opcode:
                raise NotImplementedError(f"The loopback gateway has no opcode {opcode}")

    async def _identify(self, connection, identity):
        intents = discord.Intents(identity["intents"])
        if intents.value & ~self.approved_intents.value:
            await connection.socket.close(code=CLOSE_DISALLOWED_INTENTS)
            return
        backend = self._backend
        session_id = f"session-{next(self._session_numbers)}"
        session = _Session(connection, intents, backend.bot_user.id)
        self._sessions[session_id] = session
        self.handshakes.append("identified")
        ready = {
            "v": 10,
            "user": serializers.user_payload(backend.bot_user),
            "guilds": [{"id": str(guild_id), "unavailable": True} for guild_id in backend.guilds],
            "session_id": session_id,
            "resume_gateway_url": str(connection.resume_url),
            "application": {"id": str(backend.application_id), "flags": 0},
        }
        session.dispatch("READY", ready)
        for guild in backend.guilds.values():
            # discord.py tells a server that is back from one just joined by this field.
            payload = {**serializers.guild_create_payload(backend, guild), "unavailable": False}
            session.dispatch("GUILD_CREATE", payload)

    def _send_members(self, request):
        """Every session gets the answer, and only the one that asked knows its nonce."""
        guild = self._backend.get_guild(int(request["guild_id"]))
        found = [guild.members[id] for id in map(int, request["user_ids"]) if id in guild.members]
        chunk = {
            "guild_id": str(guild.id),
            "members": [serializers.member_payload(self._backend, guild, each) for each in found],
            "chunk_index": 0,
            "chunk_count": 1,
            "nonce": request.get("nonce"),
        }
        self._broadcast("GUILD_MEMBERS_CHUNK", chunk)

    def _resume(self, connection, resumption):
        session = self._sessions.get(resumption["session_id"])
        if session is None:
            self.handshakes.append("invalid session")
            connection.send(DiscordWebSocket.INVALIDATE_SESSION, False)
            return
        self.handshakes.append("resumed")
        session.resume(connection, resumption["seq"])
