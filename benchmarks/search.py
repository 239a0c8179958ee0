"""Search one large server through the bot's archive, beside a numpy scan of the same vectors.

    python -m benchmarks.search --data DIR --messages 1000000 --json

A search is timed from the query's vector to ten rows read from the encrypted store. No score is
too low to count, which is the hardest case. Queries are corpus lines that are not stored.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.lines import SHARES, read_source
from benchmarks.measuring import in_new_process, megabytes, milliseconds, show, timed, timed_async
from s2v import Sentence2Vec
from s2v.app import App
from s2v.config import load_config
from s2v.records.message import Message, Place
from s2v.records.search import Scope
from s2v.search import stored_vectors
from s2v.search.ranking import repeat_key
from s2v.store.backends.opening import open_database
from s2v.store.tables.messages import Messages

GUILD, QUERIES, TURN, PAGE = 1, 300, 30, 2000
CHANNELS = range(1, 41)
"""Channel n holds 1/n as many messages as the first, which has 23% of them."""
FILTERED = (1, 7, 40)
EVERYWHERE = Scope(frozenset(CHANNELS))


def read_texts(data, count):
    """Return texts that are no repeats of each other, and more as queries."""
    rng = random.Random(0)
    lines = [line for name in SHARES for line in read_source(data, name)]
    rng.shuffle(lines)
    distinct = {}
    for line in lines:
        if len(distinct) < count + QUERIES and (key := repeat_key(line)):
            distinct.setdefault(key, line)
    real = list(distinct.values())[QUERIES:]
    while len(distinct) < count + QUERIES:
        joined = " ".join(rng.sample(real, 2))
        distinct.setdefault(repeat_key(joined), joined)
    texts = list(distinct.values())
    return texts[QUERIES:], texts[:QUERIES], len(real)


@asynccontextmanager
async def opened(config):
    async with await App.open(config) as app:
        await app.database.claim(1)
        yield app


def message(app, id, channel, text):
    place = Place(GUILD, channel, channel)
    return Message(id, place, 1 + id % 5000, "member", text, app.freshness.now())


async def fill(config, texts):
    channels = random.Random(0).choices(CHANNELS, [1 / n for n in CHANNELS], k=len(texts))
    starts = iter(tqdm(range(0, len(texts), PAGE), "Storing", disable=None))
    async with opened(config) as app:

        async def add_pages():
            for start in starts:
                rows = range(start, min(start + PAGE, len(texts)))
                page = [message(app, row + 1, channels[row], texts[row]) for row in rows]
                await app.writer.store(GUILD, page)

        if not await app.tables.messages.get(len(texts)):
            await asyncio.gather(add_pages(), add_pages())


async def read_vectors(config, model, count):
    """Return the stored vectors as float32, and their channels. Row n is message n + 1."""
    database = await open_database(config)
    store = Messages(database, model.fingerprint)
    vectors, channels = np.zeros((count, model.dimensions), np.float32), np.zeros(count, int)
    async for entries in store.entries(GUILD):
        _, ids, places, _, _, text_ids, _ = zip(*entries, strict=True)
        stored, rows = await store.vectors(text_ids), np.array(ids) - 1
        vectors[rows] = stored_vectors.unpack([stored[id] for id in text_ids], model.dimensions)
        channels[rows] = places
    await database.close()
    return vectors, channels


def top_ten(vectors, query):
    scores = vectors @ query
    return np.argpartition(scores, -10)[-10:], scores


async def take_turns(app, vectors, rows_in, queries):
    """Time the scan and the search in each channel, a few queries at a time, so that a busy
    moment slows them alike. Return the times, the ids found, and the true ids."""
    times, found, truth = (defaultdict(list) for _ in range(3))
    for start in range(0, len(queries), TURN):
        for query in queries[start : start + TURN]:
            seconds, (best, scores) = timed(top_ten, vectors, query)
            times["scan"].append(seconds)
            truth[None].append(set(best + 1))
            for channel, rows in rows_in.items():
                truth[channel].append(set(rows[np.argsort(-scores[rows])[:10]] + 1))
        await asyncio.sleep(0.2)  # until numpy's threads stop spinning
        for channel in (None, *rows_in):
            scope = Scope(frozenset([channel])) if channel else EVERYWHERE
            for query in queries[start : start + TURN]:
                seconds, results = await timed_async(app.search.nearest(GUILD, query, scope, 10))
                times[channel].append(seconds)
                found[channel].append({match.message.id for match in results.matches})
    return times, found, truth


def recall(found, truth):
    hits = sum(len(ids & true) for ids, true in zip(found, truth, strict=True))
    return round(hits / sum(map(len, truth)), 4)


async def measure(config, count, texts):
    model = Sentence2Vec(config.model)
    queries = model.encode(texts)
    vectors, channels = await read_vectors(config, model, count)
    rows_in = {channel: np.flatnonzero(channels == channel) for channel in FILTERED}
    async with opened(replace(config, min_score=-1)) as app:
        await app.search.nearest(GUILD, await app.encode_queue.query("load the index"), EVERYWHERE)
        times, found, truth = await take_turns(app, vectors, rows_in, queries)
        report = {
            "p50_ms": milliseconds(times[None]),
            "p95_ms": milliseconds(times[None], 95),
            "baseline_p50_ms": milliseconds(times["scan"]),
            "speedup": round(milliseconds(times["scan"]) / milliseconds(times[None]), 1),
            "recall_at_10": recall(found[None], truth[None]),
        }
        for channel, rows in rows_in.items():
            name = f"channel_of_{100 * len(rows) / count:.1f}%"
            report[f"{name}_p50_ms"] = milliseconds(times[channel])
            report[f"{name}_recall_at_10"] = recall(found[channel], truth[channel])
        new = [message(app, count + n, 1, text) for n, text in enumerate(texts, start=1)]
        added = [(await timed_async(app.writer.store(GUILD, [each])))[0] for each in new]
        deleted = [(await timed_async(app.eraser.delete([each.id])))[0] for each in new]
        report |= {"add_p50_ms": milliseconds(added), "delete_p50_ms": milliseconds(deleted)}
        report["add_most_ms"] = milliseconds(added, 100)
    return report | {"baseline_mb": round(vectors.nbytes / 1e6)}


def start_up(config, text):
    """Do as a restarted bot would, and return when the first answer came, and the memory."""
    import s2v_bot.standalone  # noqa: F401  (with discord.py, which a real start waits for too)

    async def first_answer():
        async with opened(config) as app:
            vector, before = await app.encode_queue.query(text), megabytes()
            await app.search.nearest(GUILD, vector, EVERYWHERE, 10)
            return time.time(), megabytes() - before, megabytes()

    return asyncio.run(first_answer())


def run(folder, options):
    (folder / "config.toml").write_text(f"model = {json.dumps(options.model)}")
    config = load_config(folder / "config.toml")
    texts, queries, real = read_texts(options.data, options.messages)
    asyncio.run(fill(config, texts))
    del texts
    began = time.time()
    answered, index_mb, process_mb = in_new_process(start_up, config, queries[0])
    return {
        "messages": options.messages,
        "real_lines": real,
        "model": options.model,
        **asyncio.run(measure(config, options.messages, queries)),
        "first_answer_s": round(answered - began, 1),
        "index_mb": index_mb,
        "process_mb": process_mb,
        "store_mb": round(config.database.stat().st_size / 1e6),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--model", default="light")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the store here, and reuse it"
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fingerprint = Sentence2Vec(options.model).fingerprint
        folder = (options.keep or Path(scratch)) / f"{fingerprint}-{options.messages}"
        folder.mkdir(parents=True, exist_ok=True)
        show(run(folder, options), options.json)


if __name__ == "__main__":
    main()
