"""`s2v doctor`"""

import argparse
import asyncio
import os
import shutil
import stat
import sys
from collections.abc import Callable

from s2v import Sentence2Vec
from s2v.config import Config
from s2v.errors import ConfigError, NoStore, S2VError
from s2v.models.transformer.conversion import cached_folder
from s2v.store import migrations
from s2v.store.backends import keys
from s2v.store.backends.opening import open_database
from s2v.store.backends.sqlite import Sqlite, is_encrypted
from s2v.store.backends.sqlite.wiping import has_room_to_rewrite
from s2v_bot.commands.options import Commands, add_config, config_of
from s2v_bot.commands.terminal import show

_LEAST_FREE = 200 * 10**6


def add_to(commands: Commands) -> None:
    doctor = commands.add_parser("doctor", help="check the config, key, database, model and disk")
    add_config(doctor)
    doctor.set_defaults(command=_doctor)


def _doctor(options: argparse.Namespace) -> None:
    """Each check returns what it found, or raises an error that says what to do."""

    def passes(name: str, check: Callable[[Config], str]) -> bool:
        try:
            show(f"ok    {name}: {check(config_of(options))}")
        except (S2VError, OSError) as error:
            show(f"FAIL  {name}: {error}")
            return False
        return True

    checks = {"key": _key, "database": _database, "model": _model, "disk": _disk}
    if not passes("config", _config) or sum(not passes(*each) for each in checks.items()):
        sys.exit(1)


def _config(config: Config) -> str:
    token = "set" if os.environ.get("DISCORD_TOKEN") else "not set here, and `s2v run` needs it"
    return f"valid, with data in {config.data_dir}. DISCORD_TOKEN is {token}."


def _key(config: Config) -> str:
    if config.postgres or not config.encrypt:
        return "only backups use one. Encrypting the store is its disk's job."
    if (
        not keys.from_environment()
        and not config.key_file.exists()
        and not is_encrypted(config.database)
    ):
        return f"the first start will make {config.key_file}."
    _, source = keys.find_key(config, create=False)
    if (
        source != "S2V_KEY"
        and os.name == "posix"
        and stat.S_IMODE(config.key_file.stat().st_mode) & 0o044
    ):
        raise ConfigError(f"Other users can read {source}. Run: chmod 600 {source}")
    return f"found in {source}."


def _database(config: Config) -> str:
    async def check() -> str:
        async with await open_database(config, "guest") as database:
            if problems := await database.problems():
                raise S2VError(
                    f"{database.name} is damaged: {'; '.join(problems)[:300]}. "
                    "Bring back a backup with `s2v restore`."
                )
            if isinstance(database, Sqlite) and database.is_wipe_overdue():
                raise S2VError(
                    f"{database.name} may hold traces of text that was erased days ago. "
                    "Start the bot to wipe them. If it is running, its log says why it can't."
                )
            older = database.version < len(migrations.MIGRATIONS)
            upgrade = " The next start will upgrade it." if older else ""
            return f"{database.name} is sound, with {await database.count():,} messages.{upgrade}"

    try:
        return asyncio.run(check())
    except NoStore:
        replaced = config.database.parent.glob(f"{config.database.name}.before-*")
        if trace := next((path for path in (*replaced, config.ledger) if path.exists()), None):
            raise S2VError(
                f"The store is missing, though {trace} shows that there was one. Bring it back "
                "with `s2v restore`, or start the bot to begin with an empty one."
            ) from None
        return "the first start will make it."


def _model(config: Config) -> str:
    if config.model == "default" and not cached_folder().is_dir():
        return f"the first start will download 480 MB, for {cached_folder()}."
    model = Sentence2Vec(config.model, words=config.words, tokens=config.tokens)
    model.get_vector("확인 check")
    return f"{config.model} loads, with {model.dimensions} dimensions."


def _disk(config: Config) -> str:
    found = []
    for folder in dict.fromkeys([config.data_dir, config.database.parent]):
        there = next(path for path in (folder, *folder.parents) if path.exists())
        if not there.is_dir() or not os.access(there, os.W_OK | os.X_OK):
            raise ConfigError(f"This user can't write in {there}. Change its owner, or data_dir.")
        free = shutil.disk_usage(there).free
        if free < _LEAST_FREE:
            raise ConfigError(f"Only {free / 1e6:,.0f} MB is free for {folder}. Make more room.")
        size = (
            config.database.stat().st_size
            if config.database.exists() and not config.postgres
            else 0
        )
        if there == config.database.parent and not has_room_to_rewrite(config.database, size):
            raise ConfigError(
                f"Wiping erased text needs {2 * size / 1e6:,.0f} MB in {there}. Make more room."
            )
        found.append(f"{free / 1e9:,.1f} GB free for {folder}")
    return ", ".join(found) + "."
