"""The standalone bot over real sockets, seen only as Discord sees it."""

import asyncio
import json
import logging
import math
import os
import signal
import time
from contextlib import asynccontextmanager

import aiohttp
import discord
import pytest
from aiohttp import test_utils, web
from loopback import API_PATH, TOKEN, LoopbackDiscord, RateLimit
from world import OTHER, QUESTION, SAME, World, linked, shown

from s2v.errors import ConfigError
from s2v_bot import create_bot
from s2v_bot.standalone import serve

ALSO_SAME = "비밀번호를 잊어버렸어요 재설정은 어떻게 하나요"
PATIENCE_SECONDS = 60
NORMAL_CLOSURE = 1000


async def until(condition):
    """Poll a function, and return its first result that is true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "The bot never got there."
        await asyncio.sleep(0.02)
    return result


@pytest.fixture
async def server():
    """A slow Discord that often says 429. The bot must try no other address."""
    async with LoopbackDiscord(
        latency_seconds=0.02,
        refuse_every=2,
        heartbeat_seconds=0.5,
        first_response_seconds=PATIENCE_SECONDS,  # a busy machine must not fail a test
    ) as server:
        yield server
    assert server.blocked_urls == []


@pytest.fixture
def world(server, config_file):
    """Only its set-up serves here: its own commands expect the answer to be there at once."""
    return World(server.env, config_file)


@pytest.fixture
def bot(config_file):
    return create_bot(config_file)


def logged_errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.fixture
def running(server, bot, caplog):
    """Return a block in which the bot is ready, started as by `s2v run`, and may log no error."""

    @asynccontextmanager
    async def block():
        serving = asyncio.create_task(serve(bot, TOKEN))
        try:
            await until(lambda: bot.is_ready() or serving.done())
            assert not serving.done()
            yield serving
            assert logged_errors(caplog) == []
        finally:
            serving.cancel()
            await asyncio.wait_for(serving, PATIENCE_SECONDS)

    return block


async def slash(world, member, name, **options):
    """Give a slash command, and return the reply once it says something."""
    result = await member.slash(world.general, name, **options)
    await until(lambda: result.response and shown(result.response))
    return result.response


async def search(world):
    return await slash(world, world.bob, "similar", text=QUESTION)


async def search_publicly(world):
    """Give the prefix command in a new channel that is not indexed. Return it and the answer."""
    channel = world.private_channel("questions", world.bob)
    await world.bob.send(channel, f"!similar {QUESTION}")
    await until(lambda: channel.last_message.author.id == world.backend.bot_user.id)
    return channel, channel.last_message


async def index(world):
    """Turn indexing on, and return the reply once it says that all history is read."""
    reply = await slash(world, world.manager, "s2v index on", channel=world.general)
    await until(lambda: "History is read" in shown(reply))
    return reply


async def search_until_found(world, message):
    """Search until a message is the only match. Searching faster would meet the cooldown."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := linked(await search(world))) != [message.id]:
        assert time.monotonic() < deadline, f"The last search found {found}."
        await asyncio.sleep(1)


async def test_the_bot_logs_in_syncs_its_commands_and_sends_heartbeats(server, world, bot, running):
    async with running():
        assert server.gateway.handshakes == ["identified"]
        assert [guild.id for guild in bot.guilds] == [world.guild.id]
        commands = world.manager.available_commands(world.general)
        assert {"similar", "compare", "mydata forget", "s2v index on"} <= set(commands)
        assert server.backend.find_command("similar", None)["name_localizations"]["ko"]

        heartbeats_so_far = len(server.gateway.heartbeats)
        await until(lambda: len(server.gateway.heartbeats) > heartbeats_so_far)
        assert server.gateway.heartbeats[-1] == 2  # READY and GUILD_CREATE
        assert math.isfinite(bot.latency)


async def test_a_rejected_token_is_explained(server, bot):
    with pytest.raises(ConfigError, match="Discord rejected the token") as error:
        await asyncio.wait_for(serve(bot, "hunter2"), PATIENCE_SECONDS)
    assert "hunter2" not in str(error.value)
    assert server.gateway.handshakes == []


async def test_a_refused_intent_is_explained(server, bot):
    server.gateway.approved_intents = discord.Intents.default()
    with pytest.raises(ConfigError, match="The Message Content intent is off"):
        await asyncio.wait_for(serve(bot, TOKEN), PATIENCE_SECONDS)
    assert server.gateway.handshakes == []


async def test_history_read_through_429s_is_searched_and_exported(server, world, running):
    (oldest,) = world.history(world.general, world.alice, SAME)
    world.history(world.general, world.bob, *(f"{OTHER} {number}" for number in range(349)))
    async with running():
        assert "350 messages are searchable" in shown(await index(world))
        history = ("GET", f"/channels/{world.general.id}/messages")
        assert history in server.api.rate_limiter.refused

        private_reply = await search(world)
        assert private_reply.ephemeral
        assert linked(private_reply) == [oldest.id]

        _, post = await search_publicly(world)
        assert linked(post) == [oldest.id]

        (export,) = (await slash(world, world.alice, "mydata export")).attachments
        assert SAME in server.backend.cdn.get(export.url).decode()


async def test_a_dropped_connection_resumes_and_replays_what_was_missed(server, world, running):
    deleted, _ = world.history(world.general, world.alice, SAME, OTHER)
    async with running():
        await index(world)
        private_reply = await search(world)
        channel, post = await search_publicly(world)
        assert linked(private_reply) == linked(post) == [deleted.id]

        async with server.gateway.outage(resumable=True):
            missed = await world.alice.send(world.general, ALSO_SAME)
            server.backend.delete_message(world.general.id, deleted.id)

        await until(lambda: SAME not in shown(channel.last_message))
        await until(lambda: SAME not in shown(private_reply))
        assert channel.last_message.id == post.id
        await search_until_found(world, missed)
        assert server.gateway.handshakes == ["identified", "resumed"]


async def test_a_new_session_fetches_what_was_missed_and_never_shows_what_was_deleted(
    server, world, running
):
    deleted, _ = world.history(world.general, world.alice, SAME, OTHER)
    async with running():
        await index(world)
        assert linked(await search(world)) == [deleted.id]

        async with server.gateway.outage(resumable=False):
            missed = await world.alice.send(world.general, ALSO_SAME)
            server.backend.delete_message(world.general.id, deleted.id)
            requests_so_far = len(server.backend.http_requests)

        await until(lambda: len(server.gateway.handshakes) == 3)
        assert server.gateway.handshakes == ["identified", "invalid session", "identified"]
        # The first search comes as soon as Discord could deliver it, before the bot is ready.
        await search_until_found(world, missed)

    bodies = [request.json for request in server.backend.http_requests[requests_so_far:]]
    sent_since_the_outage = json.dumps(bodies, ensure_ascii=False).replace("**", "")
    assert ALSO_SAME in sent_since_the_outage
    assert SAME not in sent_since_the_outage


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
async def test_a_signal_closes_the_connection_and_leaves_nothing_running(server, world, running):
    world.history(world.general, world.alice, SAME)
    tasks_before = asyncio.all_tasks()
    async with running() as serving:
        await index(world)
        await until(lambda: not server.api.requests_in_flight)
        signal.raise_signal(signal.SIGTERM)
        await until(serving.done)
        assert await until(lambda: server.gateway.close_codes) == [NORMAL_CLOSURE]
        await until(lambda: asyncio.all_tasks() <= tasks_before)


async def test_the_server_announces_and_enforces_a_rate_limit():
    async with (
        LoopbackDiscord(rate_limit=RateLimit(requests=1, seconds=3600)) as server,
        aiohttp.ClientSession(headers={"Authorization": f"Bot {TOKEN}"}) as session,
    ):
        url = server.url.with_path(f"{API_PATH}/users/@me")
        async with session.get(url) as allowed:
            assert allowed.status == 200
            assert allowed.headers["X-RateLimit-Remaining"] == "0"
        async with session.get(url) as refused:
            assert refused.status == 429
            assert (await refused.json())["retry_after"] > 0


async def test_no_other_server_can_be_dialled():
    async with (
        test_utils.TestServer(web.Application(), host="127.0.0.1") as other,
        LoopbackDiscord() as server,
        aiohttp.ClientSession() as session,
    ):
        for dial in (session.get, session.ws_connect):
            with pytest.raises(RuntimeError, match="is not the loopback server"):
                await dial(other.make_url("/"))
        assert [url.port for url in server.blocked_urls] == [other.port, other.port]
