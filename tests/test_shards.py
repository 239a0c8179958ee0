"""Several processes on one PostgreSQL database."""

import asyncio
import os
from dataclasses import replace

import pytest
import simcord
from help_desk import ANSWER, HelpDesk
from postgres import PGBOUNCER, behind_pgbouncer
from reviewing import Reviewed
from test_archive import EVERYWHERE, GUILD, found, message, opened
from world import OTHER, QUESTION, SAME, World, query, shown

from s2v import Sentence2Vec
from s2v.app import App
from s2v.config import Shards, load_config
from s2v.errors import ConfigError, StoreError
from s2v.operations.copy_store import copy_store
from s2v.records.message import Place
from s2v.store import migrations
from s2v_bot.commands.run import read_shards
from s2v_bot.standalone import bot_for


@pytest.fixture
def shared(config, postgres_url):
    return replace(config, postgres=postgres_url)


def half(config, number):
    return replace(config, shards=Shards((number,), 2))


def test_shards_are_read_as_ranges_and_lists():
    assert read_shards("0-2, 5", 8) == Shards((0, 1, 2, 5), 8)
    assert (read_shards(None, 2), read_shards(None, None)) == (Shards((0, 1), 2), Shards())
    for typed, count in [("0-3", None), ("8", 8), ("3-1", 8), ("", 8), ("-1", 8), ("0", 10**9)]:
        with pytest.raises(ConfigError, match="--shard"):
            read_shards(typed, count)


async def test_processes_that_start_together_migrate_once_and_share_no_shard(shared):
    first, second = await asyncio.gather(*(App.open(half(shared, n)) for n in (0, 1)))
    async with first, second:
        assert query(shared, "SELECT version FROM s2v_format") == [(len(migrations.MIGRATIONS),)]
        for config, cause in [(half(shared, 1), "same shards"), (shared, "shard count of 2")]:
            with pytest.raises(StoreError, match=cause):
                await App.open(config)


async def test_an_opt_out_in_one_process_holds_in_the_other_at_once(shared):
    async with opened(half(shared, 0)) as first, opened(half(shared, 1)) as second:
        for round in range(1, 6):
            posts = [
                message(first, 100 * round + n, f"{SAME} {n}", author=round) for n in range(30)
            ]
            adding = [first.writer.store(GUILD, [post]) for post in posts]
            await asyncio.gather(*adding[:15], second.eraser.forget(round), *adding[15:])
            assert query(shared, "SELECT 1 FROM messages UNION SELECT 1 FROM vectors") == []
            assert await found(first) == []
        await second.eraser.resume(1, 0)
        await first.writer.store(GUILD, [message(first, 1, SAME, author=1)])
        assert await found(first) == [1]


async def test_indexes_are_dropped_over_the_budget_or_when_idle_and_load_again(app):
    async def search(guild_id):
        results = await app.search.nearest(guild_id, await app.encode_queue.query(SAME), EVERYWHERE)
        return [match.message.id for match in results.matches]

    for guild_id in (1, 2, 3):
        place = Place(guild_id, 100 + guild_id, 10)
        await app.writer.store(guild_id, [message(app, guild_id, SAME, place)])
    assert len(app.indexes) == 0
    await search(1)
    app.indexes.budget = 2 * app.indexes.size
    assert [await search(guild_id) for guild_id in (2, 3, 1, 2)] == [[2], [3], [1], [2]]
    assert len(app.indexes) == 2
    app.indexes.drop_idle()
    await search(2)
    app.indexes.drop_idle()
    assert len(app.indexes) == 1


async def test_a_sharded_bot_leaves_other_shards_alone_and_resharding_encodes_nothing(
    config_file, shared, monkeypatch
):
    config_file.write_text(f'model = "light"\ndatabase = "{shared.postgres}"')
    async with simcord.run(bot_for(replace(shared, shards=Shards((0, 1), 2)))) as env:
        worlds = [World(env, config_file, shard_id=n) for n in (0, 1)]
        for world in worlds:
            world.history(world.general, world.alice, SAME)
            await world.index()
        monkeypatch.setattr(Sentence2Vec, "encode", None)
        await env.bot.unload_extension("s2v_cogs")
        env.backend.remove_guild(worlds[1].guild.id)
        for shards, stored in [(Shards((0, 2), 4), [SAME, SAME]), (Shards((1, 3), 4), [SAME])]:
            async with asyncio.timeout(60):
                await env.restart_bot(bot_for(replace(shared, shards=shards)))
            await env.advance_time(301)
            assert worlds[0].stored() == stored


@pytest.mark.parametrize("store", ["postgres"])
async def test_a_restart_of_the_database_loses_nothing(world, postgres_server, monkeypatch):
    await world.index()
    doomed = await world.alice.send(world.general, OTHER)
    for n, patience in enumerate([30, 0]):
        monkeypatch.setattr("s2v.store.backends.postgres.connections.RECONNECT_ATTEMPTS", patience)
        await asyncio.to_thread(postgres_server.stop, "immediate")
        back = (
            asyncio.get_running_loop().run_in_executor(None, postgres_server.start)
            if patience
            else None
        )
        await world.alice.send(world.general, f"{SAME} {n}")
        if not patience:
            await world.alice.delete(doomed)
        await (back or asyncio.to_thread(postgres_server.start))
    assert world.stored() == [f"{SAME} 0", OTHER]
    await world.env.advance_time(301)
    assert world.stored() == [f"{SAME} 0", f"{SAME} 1"]
    assert len(await world.search(world.bob)) == 2


async def test_a_store_moves_to_postgres_with_everything_in_it(world, config_file, postgres_url):
    review, desk = Reviewed(world), HelpDesk(world)
    await review.start()
    await world.slash(world.manager, "s2v suggest on", channel=desk.help)
    await desk.exchange()
    await review.raid()
    config = load_config(config_file)
    with pytest.raises(StoreError, match="Another s2v process"):
        await copy_store(config, postgres_url)
    await world.env.bot.unload_extension("s2v_cogs")
    assert (await copy_store(config, postgres_url))["messages"] == 6
    with pytest.raises(StoreError, match="holds a store already"):
        await copy_store(config, postgres_url)
    config_file.write_text(f'model = "light"\ndatabase = "{postgres_url}"')
    await world.restart()
    assert ANSWER in shown(await desk.ask())
    assert "Deleted 3" in await review.delete(3)
    assert await world.search(world.bob, QUESTION)


async def test_a_copy_that_differs_is_reported(config, postgres_url, monkeypatch):
    async with opened(config) as app:
        await app.writer.store(GUILD, [message(app, 1, SAME)])

    async def spoil(_, session):
        await session.run("UPDATE messages SET text = 'other'")

    monkeypatch.setattr("s2v.store.backends.postgres.Postgres.after_copy", spoil)
    with pytest.raises(StoreError, match="differs in messages"):
        await copy_store(config, postgres_url)


@pytest.mark.parametrize("password", ["hunter2", "hunter2/x", "hunter2#x"])
async def test_no_error_shows_the_password(config, postgres_server, password):
    url = f"postgresql://s2v:{password}@/absent?host={postgres_server.folder}"
    with pytest.raises(StoreError, match=r"absent|not valid") as error:
        await App.open(config := replace(config, postgres=url))
    assert "hunter2" not in f"{error.value} {config!r}"


@pytest.mark.skipif(not PGBOUNCER and not os.environ.get("CI"), reason="needs PgBouncer")
async def test_the_store_works_through_pgbouncer(config, postgres_server, postgres_url):
    with behind_pgbouncer(postgres_server, postgres_url) as url:
        config = replace(config, postgres=url)
        async with opened(config) as app:
            await app.writer.store(GUILD, [message(app, 1, SAME)])
            assert await found(app) == [1]
            with pytest.raises(StoreError, match="same shards"):
                await App.open(config)
