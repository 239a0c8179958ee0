"""Kill `s2v backup`, `restore` and `rekey`.

The store was backed up, and since then has lost some messages and gained others. After a kill it
must open with its key, whole, as it was or as the command should leave it. After the next
erasure, no copy of the messages may be left that the operator doesn't know of. And the command must
work when it is given again.
"""

import asyncio
from functools import partial
from itertools import count, islice

from benchmarks.crashes import stores, writing
from benchmarks.crashes.victim import Victim, die_before_file_step
from s2v.operations.backup import back_up
from s2v.operations.forget import forget
from s2v.operations.rekey import rekey
from s2v.operations.restore import restore
from s2v.store.backends import keys
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite

_ERASURES = list(islice(writing.erasure_steps(), 12))
_ADDITION = next(writing.ingest_steps())
_RESTORED = writing.texts_after(stores.first_texts(), _ERASURES)
_PRESENT = writing.texts_after(_RESTORED, [_ADDITION])
_MEMBER_WITH_NO_MESSAGE = 1000
_SMALLEST_COPY_BYTES = 100_000


def _backup_file(config, name):
    return config.key_file.with_name(f"{name}.backup")


async def _back_up(config):
    """Back up under a name that is new each time, as the command's own names are."""
    earlier = list(config.key_file.parent.glob("*.backup*"))
    await back_up(config, _backup_file(config, f"number-{len(earlier)}"))


async def _restore(config):
    await restore(config, _backup_file(config, "first"), ledgers=[])


def kill_during(command, folder, kills, rng):
    prepared = folder / "prepared"
    asyncio.run(_prepare(stores.new_config(prepared)))
    seconds = Victim(_run, command, stores.fresh_copy(prepared), None).seconds_to_finish()
    for _ in range(kills):
        config = stores.fresh_copy(prepared)
        report_count = Victim(_run, command, config, None).kill_after(rng.uniform(0, seconds))
        asyncio.run(_check(command, config))
        yield "cut short" if report_count == 1 else "had finished"
    for file_step in count():
        config = stores.fresh_copy(prepared)
        if not Victim(_run, command, config, file_step).was_killed():
            return
        asyncio.run(_check(command, config))
        yield "cut before a step on a file"


async def _prepare(config):
    await writing.fill(config)
    await back_up(config, _backup_file(config, "first"))
    async with await writing.opened(config) as app:
        for step in [*_ERASURES, _ADDITION]:
            await writing.take(app, step)


async def _run(report, command, config, fatal_file_step):
    if fatal_file_step is not None:
        die_before_file_step(fatal_file_step, config.key_file.parent)
    report()
    await command(config)
    report()


async def _check(command, config):
    finished = _RESTORED if command is _restore else _PRESENT
    texts = await _stored_texts(config)
    assert texts in (_PRESENT, finished), "a message is lost, or an erased one is back"
    for file in config.key_file.parent.glob("number-*.backup"):
        key, _ = keys.find_key(config, create=False)
        async with await Sqlite.open(file, key, format=None) as backup:
            assert await stores.checked_texts(backup) == _PRESENT, "a backup is not whole"

    await forget(config, _MEMBER_WITH_NO_MESSAGE)
    assert not _unknown_copies(config), f"copies are left: {_unknown_copies(config)}"
    await command(config)
    assert await _stored_texts(config) == finished
    if command is rekey:
        await _restore(config)  # the key of the first backup must not be lost
        assert await _stored_texts(config) == _RESTORED


async def _stored_texts(config):
    async with await open_database(config) as database:
        return await stores.checked_texts(database)


def _unknown_copies(config):
    """Return the large files other than the store, backups, and the store that was replaced."""
    known = [config.database.name, "*.backup", f"{config.database.name}.before-*"]
    return [
        file.name
        for file in config.key_file.parent.rglob("*")
        if file.stat().st_size >= _SMALLEST_COPY_BYTES and not any(map(file.match, known))
    ]


PHASES = {
    "backup": partial(kill_during, _back_up),
    "restore": partial(kill_during, _restore),
    "rekey": partial(kill_during, rekey),
}
