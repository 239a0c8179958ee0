"""Serve 1,000 servers of uneven size from two processes on one PostgreSQL database.

    python -m benchmarks.shards --data DIR --database postgresql://... [--messages 50000] [--json]

The database must be empty. Server n has 1/n as many messages as the first. Both processes fill
their servers at once, and then both search, with servers chosen in proportion to their size.
The peer is one process that does the same for the first process's servers on SQLite. Linux only.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import asyncpg

from benchmarks.lines import SHARES, read_source
from benchmarks.measuring import in_new_process, megabytes, milliseconds, show, timed_async
from benchmarks.searching import search
from s2v.app import App
from s2v.config import Config, Shards, load_config
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.search.keywords.words import parts_of
from s2v.store.backends.copying import is_empty

SERVERS = 1000
CHANNELS_A_SERVER = 5
AUTHORS_A_SERVER = 500
PAGE_MESSAGES = 100
SEARCHES = 1000
HALVES = [Shards((0, 1, 2, 3), 8), Shards((4, 5, 6, 7), 8)]

_APPLICATION_ID = 1
_SHARD_BIT = 22
"""The bits of a server's id from this one up choose its shard."""
_FIRST_MESSAGE_AT = 1_700_000_000
_SECONDS_BETWEEN_MESSAGES = 20


class Share(NamedTuple):
    """What one process is given."""

    config: Config
    sizes: dict[int, int]
    """How many messages each of its servers has, by the server's id."""
    lines: list[str]
    queries: list[str]


def server_sizes(total):
    """Share the messages out among the servers, and return their counts by server id."""
    ranks = range(1, SERVERS + 1)
    largest = total / sum(1 / rank for rank in ranks)
    return {(5 * rank) << _SHARD_BIT: max(1, round(largest / rank)) for rank in ranks}


def shares(config, data, total):
    """Give each half of the shards its servers, and lines of its own."""
    lines = [line for name in SHARES for line in read_source(data, name)]
    random.Random(0).shuffle(lines)
    for number, shards in enumerate(HALVES):
        own_lines = lines[number :: len(HALVES)]
        yield Share(
            config=replace(config, shards=shards),
            sizes={id: size for id, size in server_sizes(total).items() if shards.own(id)},
            lines=own_lines[SEARCHES : SEARCHES + total],
            queries=[line for line in own_lines[:SEARCHES] if parts_of(line)],
        )


def channel_ids(guild_id):
    return range(guild_id, guild_id + CHANNELS_A_SERVER)


def pages(guild_id, size, lines, read_at):
    """Yield a server's messages, a page of one channel at a time."""
    channels = cycle(channel_ids(guild_id))
    for start in range(0, size, PAGE_MESSAGES):
        channel_id = next(channels)
        place = Place(guild_id, channel_id, channel_id)
        yield [
            Message(
                message_id(guild_id, number),
                place,
                1 + number % AUTHORS_A_SERVER,
                "name",
                next(lines),
                read_at(),
            )
            for number in range(start, min(start + PAGE_MESSAGES, size))
        ]


def message_id(guild_id, number):
    """Return an id that dates a server's nth message, and that no other server has."""
    sent_at = _FIRST_MESSAGE_AT + number * _SECONDS_BETWEEN_MESSAGES
    return id_at(sent_at) + (guild_id >> _SHARD_BIT)


async def fill(share):
    async with await App.open(share.config) as app:
        await app.database.claim(_APPLICATION_ID)
        lines = cycle(share.lines)
        began = time.perf_counter()
        for guild_id, size in share.sizes.items():
            for page in pages(guild_id, size, lines, app.freshness.now):
                await app.writer.store(guild_id, page)
        seconds = time.perf_counter() - began
        return {
            "messages": app.writer.count,
            "stored_per_s": round(sum(share.sizes.values()) / seconds),
        }


async def time_searches(share):
    async with await App.open(share.config) as app:
        await app.database.claim(_APPLICATION_ID)
        queries = share.queries
        await app.encode_queue.query(queries[0])  # so that the model's first use is not timed

        async def timed_search(guild_id, text):
            channels = frozenset(channel_ids(guild_id))
            seconds, _ = await timed_async(search(app, guild_id, text, channels))
            return seconds

        first = [await timed_search(guild_id, queries[0]) for guild_id in share.sizes]
        chosen = random.Random(0).choices(
            list(share.sizes), weights=list(share.sizes.values()), k=len(queries)
        )
        later = [await timed_search(*each) for each in zip(chosen, queries, strict=True)]
        return {
            "first_search_p50_ms": milliseconds(first),
            "first_search_most_ms": milliseconds(first, 100),
            "search_p50_ms": milliseconds(later),
            "search_p95_ms": milliseconds(later, 95),
            "indexes": len(app.indexes),
            "index_mb": round(app.indexes.size / 1e6, 1),
            "process_mb": megabytes(),
        }


def run(task, argument):
    return asyncio.run(task(argument))


async def postgres_bytes(url):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval("SELECT pg_database_size(current_database())")
    finally:
        await connection.close()


async def refuse_a_store(config):
    async with await App.open(config) as app:
        if not await is_empty(app.database):
            raise SystemExit("The database must be empty.")


def measure(config, data, total):
    in_new_process(run, refuse_a_store, config)
    first, second = shares(config, data, total)
    on_sqlite = first._replace(config=replace(first.config, postgres=None))
    report = {"process 1": {}, "process 2": {}, "SQLite": {}}
    for task in (fill, time_searches):
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            running = {
                "process 1": pool.submit(run, task, first),
                "process 2": pool.submit(run, task, second),
            }
        for name, future in running.items():
            report[name] |= future.result()
        report["SQLite"] |= in_new_process(run, task, on_sqlite)
    report["SQLite"]["database_mb"] = round(config.database.stat().st_size / 1e6)
    report["database_mb"] = round(asyncio.run(postgres_bytes(config.postgres)) / 1e6)
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--database", required=True)
    parser.add_argument("--messages", type=int, default=50_000)
    parser.add_argument("--model", default="light")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        config_file = Path(folder, "config.toml")
        config_file.write_text(f"model = {json.dumps(options.model)}")
        config = replace(load_config(config_file), postgres=options.database)
        show(measure(config, options.data, options.messages), options.json)


if __name__ == "__main__":
    main()
