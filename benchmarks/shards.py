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
from pathlib import Path

from benchmarks.lines import SHARES, read_source
from benchmarks.measuring import in_new_process, megabytes, milliseconds, show, timed_async
from benchmarks.searching import search
from s2v.app import App
from s2v.config import Shards, load_config
from s2v.records.message import Message, Place
from s2v.search.keywords.words import parts_of
from s2v.store.backends.copying import is_empty

SERVERS, PAGE, SEARCHES, CHANNELS = 1000, 100, 1000, 5
HALVES = [Shards((0, 1, 2, 3), 8), Shards((4, 5, 6, 7), 8)]


def sizes(total):
    """By server id, whose bits above the 22nd choose its shard."""
    whole = sum(1 / n for n in range(1, SERVERS + 1))
    return {n * 5 << 22: max(1, round(total / whole / n)) for n in range(1, SERVERS + 1)}


def lines_for(data, total, shards):
    lines = [line for name in SHARES for line in read_source(data, name)]
    random.Random(0).shuffle(lines)
    return lines[HALVES.index(shards) :: 2][: total + SEARCHES]


def own(total, shards):
    return {id: size for id, size in sizes(total).items() if shards.own(id)}


async def fill(config, lines, total):
    async with await App.open(config) as app:
        await app.database.claim(1)
        began, used = time.perf_counter(), 0
        for guild_id, size in own(total, config.shards).items():
            for start in range(0, size, PAGE):
                id = guild_id + start // PAGE % CHANNELS
                place, seen = Place(guild_id, id, id), app.freshness.now()
                page = [
                    Message(
                        guild_id + n, place, n % 500, "name", lines[(used + n) % len(lines)], seen
                    )
                    for n in range(start, min(start + PAGE, size))
                ]
                await app.writer.store(guild_id, page)
            used += size
        return {
            "messages": app.writer.count,
            "stored_per_s": round(used / (time.perf_counter() - began)),
        }


async def time_searches(config, queries, total):
    async with await App.open(config) as app:
        await app.database.claim(1)
        servers = own(total, config.shards)
        await app.encode_queue.query(queries[0])  # so that the model's first use is not timed

        async def timed_search(guild_id, text):
            channels = frozenset(range(guild_id, guild_id + CHANNELS))
            return (await timed_async(search(app, guild_id, text, channels)))[0]

        first = [await timed_search(guild_id, queries[0]) for guild_id in servers]
        chosen = random.Random(0).choices(list(servers), list(servers.values()), k=len(queries))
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


def run(task, *arguments):
    return asyncio.run(task(*arguments))


def on_postgres(url, sql):
    async def fetch():
        connection = await asyncpg.connect(url)
        value = await connection.fetchval(sql)
        await connection.close()
        return value

    import asyncpg

    return asyncio.run(fetch())


async def refuse_a_store(config):
    async with await App.open(config) as app:
        if not await is_empty(app.database):
            raise SystemExit("The database must be empty.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--database", required=True)
    parser.add_argument("--messages", type=int, default=50_000)
    parser.add_argument("--model", default="light")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    total, report = options.messages, {}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "config.toml")).write_text(f"model = {json.dumps(options.model)}")
        shared = replace(load_config(file), postgres=options.database)
        in_new_process(run, refuse_a_store, shared)
        configs = [replace(shared, shards=half) for half in HALVES]
        lines = [lines_for(options.data, total, half) for half in HALVES]
        parts = {
            fill: [each[SEARCHES:] for each in lines],
            time_searches: [list(filter(parts_of, each[:SEARCHES])) for each in lines],
        }
        for task, texts in parts.items():
            with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
                results = list(pool.map(run, [task] * 2, configs, texts, [total] * 2))
            results.append(
                in_new_process(run, task, replace(configs[0], postgres=None), texts[0], total)
            )
            for name, result in zip(["process 1", "process 2", "SQLite"], results, strict=True):
                report[name] = report.get(name, {}) | result
        report["SQLite"]["database_mb"] = round(shared.database.stat().st_size / 1e6)
    report["database_mb"] = round(
        on_postgres(options.database, "SELECT pg_database_size(current_database())") / 1e6
    )
    show(report, options.json)


if __name__ == "__main__":
    main()
