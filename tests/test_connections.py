"""Which reads wait for which, and what becomes of the connections."""

import asyncio
import os
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from postgres import PGBOUNCER, behind_pgbouncer

from s2v.errors import StoreError
from s2v.store.backends.opening import open_database

SETTINGS = "SELECT current_setting('jit'), current_setting('enable_seqscan'), pg_backend_pid()"
SLOW_SETTINGS = f"{SETTINGS} FROM pg_sleep(0.05)"


@pytest.fixture(params=["direct", "pgbouncer"])
def postgres_config(request, config, postgres_server, postgres_url):
    if request.param == "direct":
        yield replace(config, postgres=postgres_url)
        return
    if not PGBOUNCER and not os.environ.get("CI"):
        pytest.skip("needs PgBouncer")
    with behind_pgbouncer(postgres_server, postgres_url) as url:
        yield replace(config, postgres=url)


@asynccontextmanager
async def locked_table(url, table):
    """Make every read of a table wait."""
    import asyncpg  # an extra

    connection = await asyncpg.connect(url)
    try:
        await connection.execute(f"BEGIN; LOCK TABLE {table}")
        yield
    finally:
        await connection.close()


async def test_reads_share_three_connections_that_keep_their_settings(postgres_config):
    async with await open_database(postgres_config) as database:
        results = await asyncio.gather(*(database.read(SLOW_SETTINGS) for _ in range(12)))
    assert {(jit, seqscan) for ((jit, seqscan, _),) in results} == {("off", "off")}
    assert len({process for ((_, _, process),) in results}) == 3


async def test_snapshots_and_bulk_reads_hold_up_no_read(postgres_config, postgres_url):
    async with await open_database(postgres_config) as database, database.snapshot() as pages:
        async with database.write() as session:
            await session.run("INSERT INTO opt_outs VALUES (5)")
        async with locked_table(postgres_url, "texts"), asyncio.timeout(10):
            bulk = asyncio.gather(*(database.read_in_bulk("SELECT 1 FROM texts") for _ in range(5)))
            await asyncio.sleep(0.1)
            assert await database.read("SELECT * FROM opt_outs") == [(5,)]
            assert not bulk.done()
        assert await bulk == [[]] * 5
        assert [rows async for rows in pages("SELECT * FROM opt_outs")] == []


async def test_a_cancelled_read_gives_its_connection_back(postgres_config, postgres_url):
    async with await open_database(postgres_config) as database:
        async with locked_table(postgres_url, "texts"):
            for _ in range(4):
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(database.read("SELECT 1 FROM texts"), 0.05)
        assert await asyncio.wait_for(database.read("SELECT 1 FROM texts"), 10) == []


@pytest.mark.parametrize("store", ["postgres"])
async def test_reads_wait_out_a_restart_and_get_their_settings_again(config, postgres_server):
    async with await open_database(config) as database:
        await asyncio.gather(*(database.read(SLOW_SETTINGS) for _ in range(3)))
        await asyncio.to_thread(postgres_server.stop, "immediate")
        reads = asyncio.gather(*(database.read(SETTINGS) for _ in range(6)))
        await asyncio.to_thread(postgres_server.start)
        assert {(jit, seqscan) for ((jit, seqscan, _),) in await reads} == {("off", "off")}


@pytest.mark.both_stores
@pytest.mark.parametrize("was_used", [False, True])
async def test_a_bulk_read_opens_nothing_after_the_store_is_closed(config, was_used):
    async with await open_database(config) as database:
        if was_used:
            assert await database.read_in_bulk("SELECT count(*) FROM texts") == [(0,)]
    with pytest.raises(StoreError, match="was closed"):
        await database.read_in_bulk("SELECT count(*) FROM texts")
    await database.close()
