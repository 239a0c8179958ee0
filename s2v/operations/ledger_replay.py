"""Do again, in a restored store, what the ledger lists since its backup.

Doing any of it twice does no harm.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from s2v.app import App
from s2v.records.case import Verdict
from s2v.records.history import Rule
from s2v.records.ids import id_at
from s2v.store import ledger
from s2v.store.ledger import Entry

_NANOSECONDS = 10**9


async def replay(app: App, entries: Sequence[Entry]) -> None:
    redo: dict[str, Callable[..., Awaitable[object]]] = {
        "copies": partial(_erase_copies, app),
        "delete": app.eraser.delete,
        "edit": app.eraser.read_again,
        "expire": app.eraser.expire,
        "forget": app.eraser.forget,
        "log": app.tables.settings.set_log,
        "places": partial(_change_places, app),
        "post": app.tables.posts.disown,
        "resume": app.eraser.resume,
        "retention": app.tables.settings.set_retention,
        "retire": app.answers.retire_again,
        "server": app.eraser.delete_guild,
        "stop suggesting": app.tables.settings.stop_suggesting,
        "suggest": app.tables.settings.suggest_in,
        "verdict": partial(_judge, app),
        "withdraw": app.answers.withdraw_all,
    }
    posts_seen = set()
    for written_at, action, *values in entries:
        if action == "post":  # a growing case is listed at each edit
            if tuple(values) in posts_seen:
                continue
            posts_seen.add(tuple(values))
        if action == "resume" and len(values) == 1:  # format 2 listed only the member
            values.append(id_at(written_at / _NANOSECONDS))
        if action != "backup":
            await redo[action](*values)


async def take_over_opt_outs(app: App, path: Path) -> None:
    """Give a new store the opt-outs in the ledger of one that was lost."""
    database = app.database
    if "runs" in database.meta or not await asyncio.to_thread(path.exists):
        return
    entries = await asyncio.to_thread(
        lambda: [entry for entry in ledger.read(path) if entry[1] in ("forget", "resume")]
    )
    listing, database.ledger = database.ledger, ledger.Ledger(None)
    try:
        await replay(app, entries)
    finally:
        database.ledger = listing


async def _change_places(
    app: App,
    guild_id: int,
    saved_rules: Sequence[Entry],
    erased_ids: Sequence[int],
    deleted_id: int | None,
) -> None:
    rules = {id: Rule(*rule) for id, *rule in saved_rules}
    erased = set(erased_ids)
    await app.eraser.change_rules(guild_id, lambda _: rules, lambda p: p.id in erased, deleted_id)


async def _erase_copies(
    app: App, guild_id: int, erased_ids: Sequence[int], deleted_id: int | None
) -> None:
    erased = set(erased_ids)
    await app.eraser.change_rules(
        guild_id, lambda rules: rules, lambda p: p.id in erased, deleted_id
    )


async def _judge(app: App, guild_id: int, case_id: int, verdict: Verdict | None, at: float) -> None:
    case = await app.tables.cases.get(case_id)
    if case and case.guild_id == guild_id:
        await app.tables.cases.judge(case, verdict, None, at)
