"""Bring a restored store up to date with what the ledger lists since its backup.

Replaying an entry twice does no harm.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from s2v.app import App
from s2v.progress import tracked
from s2v.records.case import Verdict
from s2v.records.enforcement import Action, Automation
from s2v.records.history import Rule
from s2v.records.ids import id_at
from s2v.store import ledger
from s2v.store.ledger import Entry

_NANOSECONDS_A_SECOND = 10**9


class _Action(NamedTuple):
    """A ledger entry, taken apart."""

    written_at_ns: int
    name: str
    arguments: list[Any]


def _action_of(entry: Entry) -> _Action:
    return _Action(written_at_ns=entry[0], name=entry[1], arguments=entry[2:])


async def replay(app: App, entries: Sequence[Entry]) -> None:
    """Do again what each entry lists, in order."""
    handlers = _handlers(app)
    posts_seen = set()
    for written_at_ns, name, arguments in map(_action_of, tracked(entries, "Replaying")):
        if name == "backup":
            continue
        if name == "post":  # a growing case is listed at each edit
            if tuple(arguments) in posts_seen:
                continue
            posts_seen.add(tuple(arguments))
        if name == "resume" and len(arguments) == 1:  # format 2 listed only the member
            arguments.append(id_at(written_at_ns / _NANOSECONDS_A_SECOND))
        await handlers[name](*arguments)


async def take_over_opt_outs(app: App, path: Path) -> None:
    """Give a new store the opt-outs in the ledger of one that was lost."""
    database = app.database
    has_run_before = "runs" in database.meta
    if has_run_before or not await asyncio.to_thread(path.exists):
        return
    entries = await asyncio.to_thread(_opt_out_entries, path)
    own_ledger = database.ledger
    database.ledger = ledger.Ledger(None)  # or each entry would be listed a second time
    try:
        await replay(app, entries)
    finally:
        database.ledger = own_ledger


def _opt_out_entries(path: Path) -> list[Entry]:
    return [entry for entry in ledger.read(path) if _action_of(entry).name in ("forget", "resume")]


def _handlers(app: App) -> dict[str, Callable[..., Awaitable[object]]]:
    """Return what redoes each action. It takes the arguments in the order they are listed."""
    return {
        "automation": partial(_automate, app),
        "bots": app.eraser.take_bots,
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


async def _automate(
    app: App, guild_id: int, on_confirmed_spam: int, on_surest_cases: int, ping_role_id: int | None
) -> None:
    """Set what a server has the bot do about its cases without a click."""
    automation = Automation(Action(on_confirmed_spam), Action(on_surest_cases), ping_role_id)
    await app.tables.settings.set_automation(guild_id, automation)


async def _change_places(
    app: App,
    guild_id: int,
    saved_rules: Sequence[Entry],
    erased_ids: Sequence[int],
    deleted_id: int | None,
) -> None:
    """Set a server's indexing rules, and erase the places that went when they were set."""
    rules = {id: Rule(kind, on, parent_id) for id, kind, on, parent_id in saved_rules}
    erased = set(erased_ids)
    await app.eraser.change_rules(
        guild_id,
        change=lambda _: rules,
        erase=lambda place: place.id in erased,
        deleted_id=deleted_id,
    )


async def _erase_copies(
    app: App, guild_id: int, erased_ids: Sequence[int], deleted_id: int | None
) -> None:
    """Erase the places that held copies in cases, and perhaps no stored message."""
    erased = set(erased_ids)
    await app.eraser.change_rules(
        guild_id,
        change=lambda rules: rules,
        erase=lambda place: place.id in erased,
        deleted_id=deleted_id,
    )


async def _judge(app: App, guild_id: int, case_id: int, verdict: Verdict | None, at: float) -> None:
    """Give a verdict again. The ledger doesn't say whose it was."""
    case = await app.tables.cases.get(case_id)
    if case and case.guild_id == guild_id:
        await app.tables.cases.judge(case, verdict, by=None, now=at)
