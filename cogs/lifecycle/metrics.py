"""`/health` and `/metrics` on loopback. They hold counts and times, and no text or id."""

import asyncio
import math
from collections.abc import Callable, Mapping

from aiohttp import web
from discord.ext import commands, tasks
from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from s2v.app import App
from s2v.errors import ConfigError, StoreError
from s2v_cogs.ingest.live_batches import LiveBatches

_BUCKET_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_HEALTH_TIMEOUT_SECONDS = 5


class _Totals(Collector):
    """The counts of messages written and erased since the start."""

    def __init__(self, app: App) -> None:
        self._app = app

    def collect(self) -> list[CounterMetricFamily]:
        return [
            CounterMetricFamily("s2v_messages_stored", "Messages written", self._app.writer.count),
            CounterMetricFamily("s2v_messages_erased", "Messages erased", self._app.eraser.count),
        ]


class Metrics(commands.Cog, name="s2v metrics"):
    """Serves both pages on one port, for as long as the plugin is loaded."""

    def __init__(
        self,
        bot: commands.Bot,
        app: App,
        port: int,
        queue_depths: Mapping[str, Callable[[], int]],
        batches: LiveBatches,
    ) -> None:
        self._bot = bot
        self._database = app.database
        self._port = port
        self._queue_depths = queue_depths
        indexes = app.indexes
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Totals(app))
        gauges: list[tuple[str, str, Callable[[], float]]] = [
            ("servers", "Servers that this process serves", lambda: len(bot.guilds)),
            ("indexes", "Indexes in memory", lambda: len(indexes)),
            ("index_bytes", "Memory that they take", lambda: indexes.size),
            ("gateway_latency_seconds", "Heartbeat round trip", lambda: bot.latency),
        ]
        for name, description, value in gauges:
            Gauge(f"s2v_{name}", description, registry=registry).set_function(value)
        self._queues = Gauge("s2v_queue_depth", "Work that waits", ["queue"], registry=registry)

        def histogram(name: str, description: str) -> Histogram:
            return Histogram(
                f"s2v_{name}_seconds", description, registry=registry, buckets=_BUCKET_SECONDS
            )

        app.search.on_search = histogram("search", "From a query's vector to its rows").observe
        batches.on_stored = histogram("ingest_lag", "From arrival to being stored").observe
        self._lag = histogram("loop_lag", "How late the event loop wakes")
        application = web.Application(client_max_size=1024)
        application.add_routes(
            [web.get("/health", self._health), web.get("/metrics", self._metrics)]
        )
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)

    async def cog_load(self) -> None:
        port = self._port
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", port).start()
        except (OSError, OverflowError) as error:
            await self._runner.cleanup()
            raise ConfigError(f"Port {port} can't be used: {error}. Change metrics_port.") from None
        self._watch_loop.start()

    async def cog_unload(self) -> None:
        self._watch_loop.cancel()
        await self._runner.cleanup()

    @tasks.loop(seconds=10)
    async def _watch_loop(self) -> None:
        clock = asyncio.get_running_loop().time
        began = clock()
        await asyncio.sleep(0.01)
        self._lag.observe(max(clock() - began - 0.01, 0))

    async def _health(self, _: web.Request) -> web.Response:
        bot = self._bot
        checks = {"discord": bot.is_ready() and not math.isnan(bot.latency), "database": True}
        try:
            async with asyncio.timeout(_HEALTH_TIMEOUT_SECONDS):
                await self._database.ping()
        except (StoreError, TimeoutError):
            checks["database"] = False
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        for name, depth in self._queue_depths.items():
            self._queues.labels(name).set(depth())
        return web.Response(body=generate_latest(self._registry), content_type="text/plain")
