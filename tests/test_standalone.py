import asyncio
import logging
import os
import signal

import aiohttp
import discord
import pytest
import simcord
from world import QUESTION, SAME, World

from s2v.errors import S2VError, StoreError
from s2v_bot import create_bot
from s2v_bot.standalone import PERMISSIONS, serve


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (discord.LoginFailure(), "rejected the token"),
        (discord.PrivilegedIntentsRequired(None), "Message Content Intent"),
        (aiohttp.ClientConnectionError(), "can't be reached"),
    ],
)
async def test_a_failure_to_start_is_explained(simcord_bot, failure, message):
    async def start(token):
        raise failure

    simcord_bot.start = start
    with pytest.raises(S2VError, match=message) as error:
        await serve(simcord_bot, "hunter2")
    assert "hunter2" not in str(error.value)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_closes_the_store_cleanly(simcord_bot, config, stop):
    async def start(token):
        await simcord_bot.load_extension("s2v_cogs")
        assert (config.data_dir / "s2v.db-wal").exists()
        signal.raise_signal(stop)
        await asyncio.Event().wait()

    simcord_bot.start = start
    await serve(simcord_bot, "token")
    assert simcord_bot.is_closed()
    assert {path.name for path in config.data_dir.iterdir()} <= {"s2v.db", "s2v.db.lock"}


async def test_the_invite_links_permissions_are_enough(config_file, caplog):
    caplog.set_level(logging.INFO)
    async with simcord.run(create_bot(config_file)) as env:
        assert f"permissions={PERMISSIONS.value}" in caplog.text
        assert not PERMISSIONS & discord.Permissions.elevated()
        world = World(env, config_file)
        (own_role,) = [r for r in env.backend.get_guild(world.guild.id).roles.values() if r.managed]
        env.backend.edit_role(world.guild.id, own_role.id, {"permissions": PERMISSIONS.value})
        env.backend.edit_role(world.guild.id, world.guild.id, {"permissions": 0})
        everyday = dict.fromkeys([name for name, on in PERMISSIONS if on], True)
        world.overwrite(world.general, world.everyone, **everyday, use_application_commands=True)
        thread = world.thread(world.general, "t", world.alice)
        (message,) = world.history(thread, world.alice, SAME)
        world.archive_thread(thread)
        await world.index()
        assert await world.search_publicly(world.bob, QUESTION) == [message.id]


async def test_a_test_token_cannot_open_the_real_bots_store(config_file, app):
    with pytest.raises(StoreError, match="belongs to Discord application 1,"):
        async with simcord.run(create_bot(config_file)):
            pass
