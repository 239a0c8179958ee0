"""Kill a process while it writes to the store.

The process reports each step that it has finished. Afterwards the store must hold exactly what
the finished steps left, or that and the whole of the step that was cut short.
"""

import asyncio
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from benchmarks.crashes import stores
from benchmarks.crashes.stores import APPLICATION_ID, FILLED, PLACE, text_of
from benchmarks.crashes.victim import Victim
from s2v.app import App
from s2v.records.history import Gap, Progress
from s2v.store import ledger, migrations
from s2v.store.backends import keys
from s2v.store.backends.sqlite import Sqlite

_LONGEST_WAIT_SECONDS = 0.4
_PAGE_MESSAGES = 100
_NEWEST_ID = 10**6


class Step(NamedTuple):
    """One change to the store. The ledger has the same names for the two that erase."""

    action: str
    target: dict[int, str] | list[int] | int
    """The texts by id to add, the ids to delete, or the author to forget."""


def ingest_steps():
    """Yield a new message and an edit in turn."""
    for number in count():
        new_id = FILLED + 1 + number
        yield Step("add", {new_id: text_of(new_id)})
        edited_id = 1 + number % FILLED
        yield Step("add", {edited_id: text_of(edited_id, version=1 + number // FILLED)})


def backfill_steps():
    for top in count(_NEWEST_ID, -_PAGE_MESSAGES):
        yield Step("page", {id: text_of(id) for id in range(top - _PAGE_MESSAGES, top)})


def erasure_steps():
    """Yield deletions of three scattered messages, and as every tenth step an opt-out."""
    for number in count():
        if number % 10 == 1:
            yield Step("forget", 1 + number // 10)
        else:
            yield Step("delete", [1 + (7 * number + 101 * each) % FILLED for each in range(3)])


def texts_after(texts, steps):
    """Return what a store that held these texts should hold after some steps."""
    for action, target in steps:
        if action == "delete":
            texts = {id: text for id, text in texts.items() if id not in target}
        elif action == "forget":
            texts = {id: text for id, text in texts.items() if stores.author_of(id) != target}
        else:
            texts = texts | target
    return texts


async def take(app, step):
    action, target = step
    if action == "delete":
        await app.eraser.delete(target)
    elif action == "forget":
        await app.eraser.forget(target)
    elif action == "page":
        progress = Progress(PLACE, app.freshness.now(), _NEWEST_ID, Gap(0, min(target)))
        await stores.store(app, target, [progress])
    else:
        await stores.store(app, target)


async def opened(config):
    app = await App.open(config)
    await app.database.claim(APPLICATION_ID)
    return app


async def fill(config):
    async with await opened(config) as app:
        await stores.store(app, stores.first_texts())


def kill_during_steps(steps, folder, kills, rng):
    asyncio.run(fill(stores.new_config(folder / "filled")))
    for _ in range(kills):
        config = stores.fresh_copy(folder / "filled")
        victim = Victim(_take_steps, config, steps)
        finished = victim.kill_after(rng.uniform(0, _LONGEST_WAIT_SECONDS))
        assert victim.was_killed()
        asyncio.run(_check_steps(config, list(islice(steps(), finished + 1))))
        yield "cut short"


async def _take_steps(report, config, steps):
    async with await opened(config) as app:
        for step in steps():
            await take(app, step)
            report()


async def _check_steps(config, steps):
    """Check a store whose process was killed during the last of these steps."""
    first_texts = stores.first_texts()
    allowed = [texts_after(first_texts, steps[:-1]), texts_after(first_texts, steps)]
    async with await opened(config) as app:
        texts = await stores.checked_texts(app.database)
        assert texts in allowed, "a committed change is lost, or an erased message is back"
        if steps[0].action == "page":
            oldest_read = min(id for id in texts if id > FILLED)
            assert (await app.tables.places.cursor(PLACE.id)).gaps == (Gap(0, oldest_read),)
        if steps[0].action == "delete":
            listed = [Step(*entry[1:]) for entry in ledger.read(config.ledger)]
            left = texts_after(first_texts, listed)
            assert left.keys() <= texts.keys(), "an erasure is missing from the ledger"
        await app.rebuild()
        await stores.check_search(app, texts)


def kill_during_upgrade(prepare, upgrade, folder, kills, rng):
    """Kill work that changes how the messages are kept, and must leave them as they are."""
    asyncio.run(prepare(stores.new_config(folder / "old")))
    seconds = Victim(upgrade, stores.fresh_copy(folder / "old")).seconds_to_finish()
    for _ in range(kills):
        config = stores.fresh_copy(folder / "old")
        victim = Victim(upgrade, config)
        report_count = victim.kill_after(rng.uniform(0, seconds))
        asyncio.run(_check_upgrade(config))
        yield "cut short" if report_count == 1 else "had finished"


async def _check_upgrade(config):
    async with await opened(config) as app:
        texts = await stores.checked_texts(app.database)
        assert texts == stores.first_texts(), "a message is lost"
        await app.rebuild()
        await stores.check_search(app, texts)


async def _fill_by_an_older_model(config):
    await fill(config)
    async with await opened(config) as app, app.database.write() as session:
        await session.run("UPDATE texts SET model = 'an older model'")


async def _reencode(report, config):
    async with await opened(config) as app:
        report()
        await app.rebuild()
        report()


async def _fill_in_format_1(config):
    key, _ = keys.find_key(config, create=True)
    async with await Sqlite.open(config.database, key, format=1) as old, old.write() as session:
        await session.run("INSERT INTO places VALUES (10, 1, 10, 0, 1)")
        await session.run("INSERT INTO texts VALUES (1, 1, 'an older model', x'00', x'00')")
        await session.run("INSERT INTO vectors VALUES (1, x'00')")
        sql = "INSERT INTO messages VALUES (?1, ?1, 0, 1, 10, 1, 1, 0, '', ?2)"
        await session.run_many(sql, stores.first_texts().items())


async def _migrate(report, config):
    key, _ = keys.find_key(config, create=False)
    report()
    async with await Sqlite.open(config.database, key, format=len(migrations.MIGRATIONS)):
        report()


PHASES = {
    "ingest": partial(kill_during_steps, ingest_steps),
    "backfill": partial(kill_during_steps, backfill_steps),
    "erasure": partial(kill_during_steps, erasure_steps),
    "re-encoding": partial(kill_during_upgrade, _fill_by_an_older_model, _reencode),
    "migration": partial(kill_during_upgrade, _fill_in_format_1, _migrate),
}
