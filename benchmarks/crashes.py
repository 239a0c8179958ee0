"""Kill a process at random moments while it writes, and check the store after each kill.

    python -m benchmarks.crashes [--kills 100] [--json]

The process says when it has finished a step. Afterwards the store must hold exactly what the
finished steps left, or that and the whole of the step that was cut short.
"""

import argparse
import asyncio
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.measuring import show
from s2v.app import App
from s2v.config import load_config
from s2v.models.blend.whitened import EVERYDAY
from s2v.records.history import Gap, Progress
from s2v.records.message import Message, Place
from s2v.records.search import Scope
from s2v.search import stored_vectors
from s2v.store import ledger
from s2v.store.backends import keys
from s2v.store.backends.sqlite import Sqlite

PHASES = ("ingest", "backfill", "re-encoding", "erasure", "migration")
GUILD, PLACE, AUTHORS, PAGE = 1, Place(1, 10, 10), 40, 100
FILLED, IN_FORMAT_1 = 1500, 30_000
LINES = EVERYDAY.read_text("utf-8").splitlines()


def text_of(id, version=0):
    return f"{LINES[id % len(LINES)]} {LINES[(id // len(LINES) + version) % len(LINES)]}"


def steps(phase):
    """Yield each step: what to do, and to what."""
    for number in count():
        if phase == "ingest":
            yield "add", {FILLED + 1 + number: text_of(FILLED + 1 + number)}
            yield "add", {1 + number % FILLED: text_of(1 + number % FILLED, 1 + number // FILLED)}
        elif phase == "backfill":
            top = 10**6 - number * PAGE
            yield "page", {id: text_of(id) for id in range(top - PAGE, top)}
        elif number % 10 == 1:
            yield "forget", 1 + number // 10
        else:
            yield "delete", [1 + (7 * number + n * 101) % FILLED for n in range(3)]


def after(state, step):
    deed, what = step
    if deed in ("add", "page"):
        return state | what
    gone = what if deed == "delete" else [id for id in state if 1 + id % AUTHORS == what]
    return {id: text for id, text in state.items() if id not in gone}


async def do(app, step):
    deed, what = step
    if deed == "delete":
        await app.eraser.delete(what)
        return
    if deed == "forget":
        await app.eraser.forget(what)
        return
    read_at = app.freshness.now()
    progress = [Progress(PLACE, read_at, 10**6, Gap(0, min(what)))] if deed == "page" else []
    messages = [
        Message(id, PLACE, 1 + id % AUTHORS, "", text, read_at) for id, text in what.items()
    ]
    await app.writer.store(GUILD, messages, progress)


async def work(file, phase):
    """Run in the process that is killed."""
    if phase == "migration":
        print("begun", flush=True)
    async with await App.open(load_config(file)) as app:
        await app.database.claim(1)
        if phase == "re-encoding":
            print("begun", flush=True)
            await app.rebuild()
        elif phase != "migration":
            for step in steps(phase):
                await do(app, step)
                print("done", flush=True)
    time.sleep(60)  # noqa: ASYNC251


async def prepare(config, phase):
    """Fill a store, and return what it holds."""
    if phase == "migration":
        state = {id: text_of(id % FILLED) for id in range(1, IN_FORMAT_1 + 1)}
        key, _ = keys.find_key(config, create=True)
        async with await Sqlite.open(config.database, key, format=1) as old, old.write() as session:
            await session.run("INSERT INTO places VALUES (10, 1, 10, 0, 1)")
            await session.run("INSERT INTO texts VALUES (1, 1, 'an older model', x'00', x'00')")
            await session.run("INSERT INTO vectors VALUES (1, x'00')")
            sql = "INSERT INTO messages VALUES (?1, ?1, 0, 1, 10, 1, 1, 0, '', ?2)"
            await session.run_many(sql, state.items())
        return state
    state = {id: text_of(id) for id in range(1, FILLED + 1)}
    async with await App.open(config) as app:
        await app.database.claim(1)
        await do(app, ("add", state))
        if phase == "re-encoding":
            async with app.database.write() as session:
                await session.run("UPDATE texts SET model = 'an older model'")
    return state


async def check(config, phase, state, finished):
    """Return whether the kill came before the work was over. Fail if anything is amiss."""
    planned = steps(phase)
    for _ in range(finished):
        state = after(state, next(planned))
    allowed = [
        state,
        *([after(state, next(planned))] if phase in ("ingest", "backfill", "erasure") else []),
    ]
    key, _ = keys.find_key(config, create=False)
    async with await Sqlite.open(config.database, key, format=None) as as_left:
        unfinished = phase != "migration" or as_left.version == 1
    async with await App.open(config) as app:
        await app.database.claim(1)
        read = app.database.read
        assert await app.database.problems() == []
        stored = dict(await read("SELECT id, text FROM messages"))
        assert stored in allowed, "a committed change is lost, or an erased message is back"
        assert not await read("SELECT 1 FROM texts WHERE id NOT IN (SELECT text_id FROM messages)")
        assert not await read("SELECT 1 FROM texts WHERE id NOT IN (SELECT text_id FROM vectors)")
        if phase == "backfill" and (old := [id for id in stored if id > FILLED]):
            assert (await app.tables.places.cursor(PLACE.id)).gaps == (Gap(0, min(old)),)
        if phase == "erasure":
            listed = dict.fromkeys(range(1, FILLED + 1), "")
            for _, *step in ledger.read(config.ledger) if config.ledger.exists() else []:
                listed = after(listed, step)
            assert listed.keys() <= stored.keys(), "an erasure is missing from the ledger"
        if phase == "re-encoding":
            unfinished = await app.tables.messages.has_stale(GUILD)
        await app.rebuild()
        await _check_index(app, stored)
    return unfinished


async def _check_index(app, stored):
    entries = [entry async for page in app.tables.messages.entries(GUILD) for entry in page]
    assert {entry[1] for entry in entries} == stored.keys()
    for _, id, _, _, _, text_id, *_ in random.Random(0).sample(entries, min(20, len(entries))):
        vector = await app.encode_queue.query(stored[id])
        (kept,) = stored_vectors.unpack(
            [(await app.tables.messages.vectors([text_id]))[text_id]], len(vector)
        )
        assert np.allclose(kept, vector, atol=1e-3), "a message has another text's vector"
        results = await app.search.nearest(GUILD, vector, Scope(frozenset([PLACE.id])), 1)
        assert results.matches[0].score > 0.999 and not results.partial


def kill_once(phase, rng):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "config.toml")).write_text('model = "light"\n')
        config = load_config(file)
        state = asyncio.run(prepare(config, phase))
        command = [sys.executable, "-m", __spec__.name, "--work", file, phase]
        with subprocess.Popen(
            command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE
        ) as worker:
            # A process that fails takes a while to end, so wait until a step has worked.
            said = worker.stdout.readline()
            assert said.strip() in (b"begun", b"done"), "the process failed"
            time.sleep(rng.uniform(0, 0.012 if phase == "migration" else 0.4))
            assert worker.poll() is None, "the process ended by itself"
            worker.kill()
            finished = (said + worker.stdout.read()).count(b"done")
        return asyncio.run(check(config, phase, state, finished))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        asyncio.run(work(*options.work))
        return
    rng, tally = random.Random(0), Counter()
    for number in range(options.kills):
        phase = PHASES[number % len(PHASES)]
        tally[f"{phase}: killed at work"] += kill_once(phase, rng)
        tally[f"{phase}: passed"] += 1
    show(dict(tally), options.json)


if __name__ == "__main__":
    main()
